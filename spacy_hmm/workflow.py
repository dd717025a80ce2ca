"""The steps of project.yml around `spacy train`: laying out a treebank, and packaging."""

import hashlib
import tempfile
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import srsly
from spacy.cli.package import package
from spacy.lang.en.stop_words import STOP_WORDS
from spacy.language import Language
from spacy.tokens import Doc

from .corpora.judgements import read_judgements
from .corpora.passages import read_texts
from .corpora.splits import find_splits
from .corpora.treebanks import read_treebank, write_docs
from .errors import InputError, SpacyHmmError
from .pipeline.configs import untrainable
from .pipes import CHECKER, LEMMATIZER, SENTER, TAGGER
from .plausibility.arguments.tags import PENN_TAGS
from .storage.credits import CREDITS_FILE, LICENCE
from .text import StrPath, expand, expand_inputs
from .tokenizer import REGISTERED_NAME

_HELD_OUT_EVERY = 10
# Their default tokenizers need other packages, but they are written with spaces.
_SPACED_LANGUAGES = ("ko", "vi")
_RULE_TOKENIZER = {"@tokenizers": REGISTERED_NAME}


Note = Callable[[str], object]


def verify_assets(project: Path, treebank: Path) -> None:
    """Check the treebank's files among a project.yml's assets.

    spaCy carries on after a failed download or a wrong checksum.
    """
    for asset in srsly.read_yaml(project).get("assets", []):
        path = project.parent / asset["dest"]
        if path.resolve().parent != treebank.resolve():
            continue
        if not path.is_file():
            cause = (
                "this asset is missing. Fetch it with `python -m spacy project assets`, or "
                "name your own treebank: `python -m spacy project run all . --vars.treebank DIR`"
            )
            raise InputError(path, None, cause)
        checksum = hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
        if checksum != asset["checksum"]:
            cause = (
                f"its MD5 is {checksum}, and {project.name} expects {asset['checksum']}. "
                "Fetch it again with `python -m spacy project assets`"
            )
            raise InputError(path, None, cause)


def prepare_training(
    treebank: Path,
    template: Path,
    output: Path,
    *,
    lang: str = "en",
    corpus: StrPath | None = None,
    labelled: StrPath | None = None,
    base: StrPath | None = None,
    encoding: str | None = None,
    note: Note = print,
) -> None:
    """Write train.spacy, dev.spacy, test.spacy, text.txt and config.cfg, from the `template`.

    The settings are those of project.yml. `note` is told of each choice that has to be made.
    """
    files = find_splits(treebank, note)
    written = [output / name for name in ("train.spacy", "dev.spacy", "test.spacy", "config.cfg")]
    inputs = [*chain(*files.values()), *filter(None, [corpus, labelled])]
    expand_inputs(inputs, *written, *([] if corpus else [output / "text.txt"]))
    if corpus and output.resolve().is_relative_to(Path(corpus).resolve()):
        raise InputError(corpus, None, f"{output} would become part of the corpus; move the text")
    # `spacy train` would only meet these files after training the tagger.
    if labelled:
        list(read_judgements(labelled))
    if corpus and next(read_texts([corpus]), None) is None:
        raise InputError(corpus, None, "the corpus holds no text")
    expand([template, base] if base and base != "bundled" else [template])  # refuses a wrong path
    config = spacy.util.load_config(template)
    nlp = _blank_pipeline(lang, config["nlp"], note)
    splits = _read_splits(files, nlp, encoding, note)
    _fit_components(config, nlp, splits["train"], base, note)
    for name, docs in splits.items():
        note(f"Wrote {write_docs(docs, output / f'{name}.spacy'):,} words to {output / name}.spacy")
    if not corpus:
        _write_sentences(splits["train"], output / "text.txt")
    # Otherwise the log would show an attribute that the data lacks as all wrong.
    config["training"]["score_weights"] = config["training"].get("score_weights", {}) | {
        f"{name.lower()}_acc": 1.0
        if all(any(doc.has_annotation(name) for doc in docs) for docs in splits.values())
        else None
        for name in ("TAG", "POS", "MORPH", "LEMMA")
    }
    config["paths"].update(
        train=str(output / "train.spacy"),
        dev=str(output / "dev.spacy"),
        corpus=str(corpus or output / "text.txt"),
        labelled=str(labelled) if labelled else None,
        base=str(base) if base else None,
    )
    config.to_disk(output / "config.cfg", interpolate=False)


def build_package(pipeline: Path, output: Path, name: str, version: str) -> None:
    """`spacy package --force`, which by itself keeps an earlier build's README and its scores."""
    expand([pipeline / "meta.json"])  # refuses a wrong path
    meta = _credited_meta(pipeline)
    prefix = meta["lang"] + "_"
    (output / f"{prefix}{name.removeprefix(prefix)}-{version}/README.md").unlink(missing_ok=True)
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        meta_path = Path(scratch, "meta.json")
        srsly.write_json(meta_path, meta)
        package(pipeline, output, meta_path, name=name, version=version, force=True, silent=False)


def _credited_meta(pipeline: Path) -> dict[str, Any]:
    """The pipeline's meta, with the licence of any tables that derive from the bundled ones."""
    meta: dict[str, Any] = srsly.read_json(pipeline / "meta.json")
    if notice := min(pipeline.glob(f"*/{CREDITS_FILE}"), default=None):
        where = notice.relative_to(pipeline).as_posix()
        source = {"name": f"spacy-hmm's tables ({LICENCE}; credits in {where})", "license": LICENCE}
        meta["license"] = meta.get("license") or LICENCE
        meta["sources"] = [*(meta.get("sources") or []), source]
    return meta


def _fit_components(
    config: dict[str, Any], nlp: Language, train: list[Doc], base: StrPath | None, note: Note
) -> None:
    """Settle what depends on the data. The template may lack any component, or rename it."""
    lacking, tokenised = untrainable(train), nlp.make_doc(train[0].text)
    for name in list(config["nlp"]["pipeline"]):
        settings = config["components"][name]
        factory, start = settings.get("factory"), config["initialize"]["components"].get(name, {})
        if factory in lacking:
            note(f"The training data has no {lacking[factory]}, so {name} is left out.")
            config["nlp"]["pipeline"].remove(name)
            del config["components"][name]
            config["initialize"]["components"].pop(name, None)
        elif factory == CHECKER and settings["method"] == "full":
            settings["method"] = _method(nlp, train, note)
        if factory in (TAGGER, LEMMATIZER) and tokenised.has_annotation("TAG"):
            settings["overwrite"] = True  # the Japanese and Korean tokenizers annotate
        if (
            factory in (SENTER, LEMMATIZER)
            and base
            and (base == "bundled" or Path(base, name).is_dir())
        ):
            start["base"] = str(base)


def _write_sentences(docs: list[Doc], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for doc in docs:
            for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc[:]]:
                print(*sentence.text.split(), file=file)


def _blank_pipeline(lang: str, settings: dict[str, Any], note: Note) -> Language:
    """Find a language class and a tokenizer that work here, and write them to `settings`."""
    try:
        spacy.util.get_lang_class(lang)
    except ImportError:
        note(f'spaCy has no language "{lang}", so its multilingual tokenizer, "xx", is used.')
        lang = "xx"
    settings["lang"] = lang
    try:
        return spacy.blank(lang)
    except ImportError as error:
        if lang not in _SPACED_LANGUAGES:
            raise SpacyHmmError(f'spaCy cannot tokenise "{lang}" yet. {error}') from None
    note(f'spaCy\'s tokenizer for "{lang}" is not installed, so text is split at spaces and marks.')
    settings["tokenizer"] = _RULE_TOKENIZER
    return spacy.blank(lang, config={"nlp": {"tokenizer": _RULE_TOKENIZER}})


def _read_splits(
    splits: dict[str, list[Path]], nlp: Language, encoding: str | None, note: Note
) -> dict[str, list[Doc]]:
    train, dev, test = (
        list(
            read_treebank(
                files, nlp.vocab, sentences_per_doc=10, paragraphs=True, encoding=encoding
            )
        )
        for files in splits.values()
    )
    # Training is not steered by the dev set, so either held-out set can stand in for the other.
    if dev and not test:
        note("There is no test file, so the dev set is evaluated instead.")
    elif test and not dev:
        note("There is no dev file, so the training log shows scores on the test set.")
    elif not dev and len(train) >= _HELD_OUT_EVERY:
        note("There is no dev or test file, so a tenth of the data is held out for evaluation.")
        dev = train[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY]
        del train[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY]
    elif not dev:
        note("There is too little data to hold any out: all scores are on the training data.")
        dev = train
    return {"train": train, "dev": dev or test, "test": test or dev}


def _method(nlp: Language, train: list[Doc], note: Note) -> str:
    """The "full" method reads English roles from Penn tags."""
    if nlp.lang != "en":
        note('The checker will use the method "ngram": "full" knows only English.')
        return "ngram"
    tags = np.concatenate([doc.to_array("TAG") for doc in train])
    penn = np.array([nlp.vocab.strings[tag] for tag in PENN_TAGS if tag], np.uint64)
    if tags.any() and np.isin(tags[tags > 0], penn).mean() >= 0.9:
        return "full"
    words = [token.lower_ for doc in train[:500] for token in doc if token.is_alpha]
    # These make up half of English text, and seldom a tenth of any other language's.
    if len(words) >= 1000 and sum(word in STOP_WORDS for word in words) < 0.2 * len(words):
        raise SpacyHmmError(
            "This treebank does not look like English. Give its language, as in --vars.lang pt, "
            "or xx for any."
        )
    note('The checker will use the method "ngram": "full" needs Penn Treebank tags.')
    return "ngram"
