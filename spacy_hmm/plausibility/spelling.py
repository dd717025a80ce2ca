"""Tells words that a model lacks, such as names, from strings that are not words at all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..ngram.model import NgramModel

# The classes of word. An ODD one is unknown, and has runs of letters that known words lack.
NOT_A_WORD, KNOWN, NEW, NEW_NAME, ODD, ODD_NAME = range(6)
CLASS_COUNT = 6
LETTER_RUNS = 1 << 18

_MOST_MODEL_WORDS = 30_000
_ODD_SHARE = 0.3


def _letter_runs(words: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A hash of each character with its two neighbours, and where each word's hashes start."""
    letters = np.frombuffer(f" {' '.join(words)} ".encode("utf-32-le", "replace"), np.uint32)
    letters = letters.astype(np.int64)
    hashes = ((letters[:-2] * 61 + letters[1:-1]) * 61 + letters[2:]) % (LETTER_RUNS - 1) + 1
    is_gap = letters[1:-1] == ord(" ")
    hashes[is_gap] = 0
    return hashes, np.append(0, np.flatnonzero(is_gap) + 1)


def usual_letter_runs(ngrams: NgramModel) -> NDArray[np.bool_]:
    """Which runs of three letters occur in the model's commonest words."""
    words = ngrams.vocabulary.words()
    log10 = ngrams.score_sequence(np.arange(len(words), dtype=np.int32)).unigram_log10
    commonest = (words[row] for row in np.argsort(-log10, kind="stable")[:_MOST_MODEL_WORDS])
    usual = np.zeros(LETTER_RUNS, bool)
    usual[_letter_runs([word.lower() for word in commonest if word.isalpha()])[0]] = True
    usual[0] = True
    return usual


def classify(
    words: Sequence[str], is_known: NDArray[np.bool_], usual: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """The class of each word. Only words made of letters count."""
    classes = np.fromiter(map(str.isalpha, words), np.uint8, len(words))
    rows = (classes > is_known).nonzero()[0]
    if len(rows):
        new = [words[row] for row in rows.tolist()]
        lowered = [word.lower() for word in new]
        hashes, starts = _letter_runs(lowered)
        is_odd = np.add.reduceat(~usual[hashes] - _ODD_SHARE * (hashes > 0), starts) > 0
        is_name = np.fromiter(map(str.__ne__, new, lowered), bool, len(new))
        classes[rows] = NEW + is_name + (ODD - NEW) * is_odd
    return classes
