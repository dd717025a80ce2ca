"""Laying out a treebank for `spacy train`, with settings that suit its language and tags."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import spacy
from spacy.lang.en.stop_words import STOP_WORDS
from spacy.language import Language
from spacy.tokens import Doc

from ..corpora.judgements import read_judgements
from ..corpora.passages import read_texts
from ..corpora.splits import find_splits
from ..corpora.treebanks import read_treebank, write_docs
from ..errors import InputError, SpacyHmmError
from ..plausibility.arguments.finder import PENN_TAGS
from ..text import expand
from . import note

_SENTENCES_PER_DOC = 10
_HELD_OUT_EVERY = 10
# Their default tokenizers need other packages, but they are written with spaces.
_SPACED_LANGUAGES = ("ko", "vi")
_RULE_TOKENIZER = {"@tokenizers": "spacy.Tokenizer.v1"}


class Sources(NamedTuple):
    """What to train on. An empty string is a setting left out."""

    treebank: Path
    lang: str
    corpus: str
    labelled: str
    base: str
    encoding: str | None


def prepare_training(sources: Sources, template: Path, output: Path) -> None:
    """Write train.spacy, dev.spacy, test.spacy, text.txt and config.cfg."""
    _try_reading(sources)
    expand([template])  # refuses a wrong path
    config = spacy.util.load_config(template)
    nlp = _blank_pipeline(sources.lang, config["nlp"])
    splits = _read_splits(sources, nlp)
    checker = config["components"]["semantic_checker"]
    if checker["method"] == "full":
        checker["method"] = _method(nlp, splits["train"])
    for name, docs in splits.items():
        note(f"Wrote {write_docs(docs, output / f'{name}.spacy'):,} words to {output / name}.spacy")
    _write_sentences(splits["train"], output / "text.txt")
    # Otherwise the log's total score would count an attribute that the data lacks as all wrong.
    config["training"]["score_weights"] = {
        f"{name.lower()}_acc": 1.0
        if any(doc.has_annotation(name) for doc in splits["dev"])
        else None
        for name in ("TAG", "POS", "MORPH")
    }
    config["paths"].update(
        train=str(output / "train.spacy"),
        dev=str(output / "dev.spacy"),
        corpus=sources.corpus or str(output / "text.txt"),
        labelled=sources.labelled or None,
        base=sources.base or None,
    )
    config.to_disk(output / "config.cfg", interpolate=False)


def _try_reading(sources: Sources) -> None:
    """`spacy train` would only meet these files after training the tagger."""
    if sources.labelled:
        list(read_judgements(sources.labelled))
    if sources.corpus and next(read_texts([sources.corpus]), None) is None:
        raise InputError(sources.corpus, None, "the corpus holds no text")
    if sources.base not in ("", "bundled"):
        expand([sources.base])


def _write_sentences(docs: list[Doc], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for doc in docs:
            for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc[:]]:
                print(*sentence.text.split(), file=file)


def _blank_pipeline(lang: str, settings: dict[str, Any]) -> Language:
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


def _read_splits(sources: Sources, nlp: Language) -> dict[str, list[Doc]]:
    splits = {
        name: list(
            read_treebank(
                files, nlp.vocab, sentences_per_doc=_SENTENCES_PER_DOC, encoding=sources.encoding
            )
        )
        for name, files in find_splits(sources.treebank).items()
    }
    train, dev, test = splits["train"], splits["dev"], splits["test"]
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


def _method(nlp: Language, train: list[Doc]) -> str:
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
