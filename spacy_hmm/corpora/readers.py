"""Corpus readers for training configs, named by pyproject.toml's `spacy_readers` entry points.

Each returns what spaCy's own readers do: a function from a pipeline to its Examples.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.training import Example

from ..errors import SpacyHmmError
from .annotated import without_tags
from .judgements import Labelled, Pair, read_judgements
from .passages import read_texts
from .treebanks import read_treebank

Reader = Callable[[Language], Iterable[Example]]


def treebank_reader(
    path: str | Path | None,
    sentences_per_doc: int = 10,
    gold_tokens: bool = False,
    syntactic_words: bool = False,
    encoding: str | None = None,
    paragraphs: bool = False,
) -> Reader:
    """Annotated files, as `read_treebank` takes them.

    The pipeline gets the raw text or, with `gold_tokens`, the file's own words.
    """

    def read(nlp: Language) -> Iterator[Example]:
        for gold in read_treebank(
            _required(path),
            nlp.vocab,
            sentences_per_doc=sentences_per_doc,
            paragraphs=paragraphs,
            syntactic_words=syntactic_words,
            encoding=encoding,
        ):
            yield Example(without_tags(gold) if gold_tokens else nlp.make_doc(gold.text), gold)

    return read


def text_reader(
    path: str | Path | None, field: str | None = None, encoding: str | None = None
) -> Reader:
    """Plain text or JSON Lines, one passage a line."""

    def read(nlp: Language) -> Iterator[Example]:
        for text in read_texts([_required(path)], field=field, encoding=encoding):
            doc = nlp.make_doc(text)
            yield Example(doc, doc.copy())

    return read


def judgements_reader(path: str | Path | None, encoding: str | None = None) -> Reader:
    """Labelled sentences and pairs, as the checker's scorer and calibration take them."""

    def read(nlp: Language) -> Iterator[Example]:
        return judged_examples(nlp, read_judgements(_required(path), encoding=encoding))

    return read


def judged_examples(nlp: Language, judgements: Iterable[Labelled | Pair]) -> Iterator[Example]:
    """The label is `cats["plausible"]`. A pair shares `user_data["plausibility_pair"]`."""
    for number, judgement in enumerate(judgements):
        for sentence in judgement.labelled():
            doc = nlp.make_doc(sentence.text)
            reference = doc.copy()
            reference.cats["plausible"] = float(sentence.is_plausible)
            if isinstance(judgement, Pair):
                reference.user_data["plausibility_pair"] = number
            yield Example(doc, reference)


def _required(path: str | Path | None) -> str | Path:
    if not path:
        raise SpacyHmmError("A corpus has no path. Set it in the config, as in --paths.train FILE.")
    return path
