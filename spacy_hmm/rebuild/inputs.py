"""Where the public data lies, and whether all that a part needs is there."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

PARTS = ("senter", "tagger", "lemmatizer", "roles", "checker")
# The spaCy pipeline that gives word vectors, and labels plain text to learn from.
PRETRAINED = "en_core_web_lg"
CORPUS_NAMES = (
    *("coco-captions", "commonvoice", "enwiki-01", "fiction-01", "fiction-02", "genericskb"),
    *("gsm8k-questions", "recipes", "simplewiki", "storybooks", "tatoeba", "wordnet-examples"),
)
DOCUMENT_NAMES = (
    *("ami-meetings", "beige-book", "business-central-docs", "congress-press", "court-opinions"),
    *("gsa-blogs", "kubernetes-community", "medquad", "oanc-biomed", "oanc-government"),
    *("oanc-slate", "oanc-travel", "opensource-com", "openstax-biology", "openstax-business"),
    *("openstax-physics", "openstax-society", "python-peps", "recipes-baking"),
    *("selfdialogue-culture", "selfdialogue-sports", "senate-press", "sgd"),
    *("sourcegraph-handbook", "stackexchange", "whitehouse-briefings", "wikinews"),
)

_INSTALLERS = {
    **dict.fromkeys(
        ("torch", "transformers", "scipy", "sklearn", "nltk", "conllu"),
        'pip install -e ".[rebuild]"',
    ),
    PRETRAINED: f"python -m spacy download {PRETRAINED}",
}


@dataclass(frozen=True)
class Inputs:
    data: Path  # holds treebanks/, corpus/, documents/ and plausibility/
    masc: Path
    wordnet: Path
    work: Path  # where slow stages keep their results

    def treebank(self, split: str) -> Path:
        return self.data / "treebanks" / "en_ewt" / f"{split}.conllu.xz"

    def held_out_treebanks(self) -> list[Path]:
        return [self.treebank("dev"), *sorted(self.data.glob("treebanks/en_*/test.conllu.xz"))]

    def corpus(self, name: str) -> Path:
        return self.data / "corpus" / f"{name}.txt.xz"

    def documents(self, name: str) -> Path:
        return self.data / "documents" / f"{name}.txt.xz"

    def plain_texts(self) -> list[Path]:
        folders = self.data / "corpus", self.data / "documents"
        return [path for folder in folders for path in sorted(folder.glob("*.txt.xz"))]

    def masc_texts(self) -> list[Path]:
        return sorted(self.masc.glob("*/*.txt"))

    def comve_train(self) -> Path:
        return self.data / "plausibility" / "comve.train.pairs.jsonl"

    def missing(self, parts: Collection[str]) -> Iterator[str]:
        """A remedy for each lack. A rebuild would meet some of them only after half an hour."""
        files = [self.treebank("train"), self.treebank("dev"), *map(self.corpus, CORPUS_NAMES)]
        if "senter" in parts or "tagger" in parts:
            files += map(self.documents, DOCUMENT_NAMES)
        if "checker" in parts:
            files.append(self.comve_train())
        for path in files:
            if not path.is_file():
                yield f"{path} does not exist. See docs/rebuilding.md for the data folder."
        if "tagger" in parts and not self.masc_texts():
            yield f"{self.masc} holds no MASC texts. Give the unzipped masc_tagged as --masc."
        if "lemmatizer" in parts or "checker" in parts:
            for name, package in ("data.noun", "base"), ("index.sense", "sense-index"):
                if not (self.wordnet / name).is_file():
                    yield (
                        f"{self.wordnet} lacks {name}. Give WordNet 3.0's folder as --wordnet, "
                        f"or install Debian's wordnet-{package}."
                    )


def missing_modules() -> Iterator[str]:
    """A remedy for each module that a rebuild needs and that is not installed."""
    for module, command in _INSTALLERS.items():
        if not find_spec(module):
            yield f"{module} is not installed. Run: {command}"
