"""Tells words that a model lacks, such as names, from strings that are not words at all."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..ngram.model import NgramModel

# The classes of word. An ODD one is unknown, and has runs of letters that known words lack.
NOT_A_WORD, KNOWN, NEW, NEW_NAME, ODD, ODD_NAME = range(6)
CLASS_COUNT = 6

_MOST_MODEL_WORDS = 30_000
_USUAL_SHARE = 0.7

Run = tuple[str, ...]


def _letter_runs(word: str) -> Iterator[Run]:
    """Each letter with its two neighbours."""
    return zip(f" {word}", word, f"{word[1:]} ", strict=False)


def usual_letter_runs(ngrams: NgramModel) -> list[str]:
    """The runs of three letters in the model's commonest words."""
    words = ngrams.vocabulary.words()
    log10 = ngrams.score_sequence(np.arange(len(words), dtype=np.int32)).unigram_log10
    commonest = (words[row] for row in np.argsort(-log10, kind="stable")[:_MOST_MODEL_WORDS])
    runs = {run for word in commonest if word.isalpha() for run in _letter_runs(word.lower())}
    return sorted(map("".join, runs))


def _class_of_unknown(word: str, usual: frozenset[Run]) -> int:
    lowered = word.lower()
    is_odd = sum(map(usual.__contains__, _letter_runs(lowered))) < _USUAL_SHARE * len(lowered)
    return (ODD if is_odd else NEW) + (word != lowered)


def classify(
    words: Sequence[str], is_known: NDArray[np.bool_], usual: frozenset[Run]
) -> NDArray[np.uint8]:
    """The class of each word. Only words made of letters count."""
    classes = np.frombuffer(bytearray(map(str.isalpha, words)), np.uint8)
    for row in (classes > is_known).nonzero()[0].tolist():
        classes[row] = _class_of_unknown(words[row], usual)
    return classes
