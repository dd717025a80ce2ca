"""Annotated words, as every treebank reader yields them, and the Docs that they make."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, tee
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import DEP, HEAD, LEMMA, MORPH, POS, SENT_START, TAG
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import InputError

UNIVERSAL_TAGS = frozenset(IDS) - {"", "EOL", "CONJ"}
NO_FEATURES = "_"
_is_feature_list = lru_cache(4096)(re.compile(r"[^=|]+=[^=|]+(?:\|[^=|]+=[^=|]+)*").fullmatch)


class Word(NamedTuple):
    """One word of a sentence. An empty string is a missing annotation."""

    text: str
    space: bool = True
    tag: str = ""
    pos: str = ""
    morph: str = ""
    """NO_FEATURES where the word is known to have none."""
    lemma: str = ""
    dep: str = ""
    head: int = 0
    """The head's position less this word's: 0 for the root, and where `dep` is missing."""


Sentence = list[Word]
"""An empty one stands where a file marks a new paragraph or document."""


def make_doc(vocab: Vocab, sentences: Sequence[Sentence]) -> Doc:
    """One Doc with the sentences' words, boundaries and annotations."""
    texts, spaces, tags, pos, morphs, lemmas, deps, heads = zip(
        *chain.from_iterable(sentences), strict=True
    )
    starts = np.cumsum([0, *map(len, sentences)])[:-1]
    doc = Doc(vocab, words=list(texts), spaces=list(spaces))
    columns = {
        TAG: _ids(tags, vocab.strings.add),
        POS: _ids(pos, IDS.__getitem__),
        MORPH: _ids(morphs, vocab.morphology.add),
        LEMMA: _ids(lemmas, vocab.strings.add),
        DEP: _ids(deps, vocab.strings.add),
        HEAD: np.array(heads, np.int64).view(np.uint64),
    }
    table: Any = np.array(list(columns.values()), np.uint64)
    doc.from_array(list(columns), table.T)
    # Set last: spaCy derives boundaries from heads, which is wrong where heads are missing.
    is_start: Any = np.full(len(doc), -1, np.int64)
    is_start[starts] = 1
    return doc.from_array([SENT_START], is_start.view(np.uint64))


def _ids(values: Sequence[str], intern: Callable[[str], int]) -> np.ndarray:
    ids = {value: intern(value) if value else 0 for value in set(values)}
    return np.fromiter(map(ids.__getitem__, values), np.uint64, len(values))


def check_features(features: str, file: str, line: int) -> None:
    """Refuse what is not written as Universal Dependencies writes FEATS."""
    if not _is_feature_list(features):
        cause = f"the features {features[:40]!r} are not written like Case=Nom|Number=Sing"
        raise InputError(file, line, cause)


def with_universal_tags(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    """Where a file's only tags are universal ones, they are its POS too."""
    ahead, sentences = tee(sentences)
    universal = all(not w.tag or w.tag in UNIVERSAL_TAGS for words in ahead for w in words)
    del ahead  # or tee would keep every sentence for it
    for words in sentences:
        yield [word._replace(pos=word.pos or word.tag) for word in words] if universal else words


def only_words(gold: Doc) -> Doc:
    """A new Doc with only the words and spaces of this one."""
    return Doc(gold.vocab, gold.to_array("ORTH").tolist(), gold.to_array("SPACY").tolist())


def without_tags(gold: Doc) -> Doc:
    """A new Doc with only the words, spaces and sentence boundaries of this one."""
    doc = only_words(gold)
    starts: Any = gold.to_array([SENT_START])
    return doc.from_array([SENT_START], starts) if len(doc) else doc
