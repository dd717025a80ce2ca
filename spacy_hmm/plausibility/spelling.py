"""Tells words that a model lacks, such as names, from strings that are not words at all."""

from collections.abc import Sequence
from operator import ne
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.hashing import MISSING, KeyIndex
from ..ngram.model import NgramModel
from ..storage import require
from ..words import code_points, lower_case

# The classes of word. An ODD one is unknown, and has character trigrams that known words lack.
NOT_A_WORD, KNOWN, NEW, NEW_NAME, ODD, ODD_NAME = range(6)
CLASS_COUNT = 6

_MOST_MODEL_WORDS = 30_000
_USUAL_SHARE = 0.7
# Trigrams are taken from a word with a space at either end.
_ORDER = 3
_CODE_BITS = 21  # enough for any code point


def usual_trigrams(ngrams: NgramModel) -> list[str]:
    """The character trigrams of the model's commonest words."""
    words = ngrams.vocabulary.words()
    log10 = ngrams.score_sequence(np.arange(len(words), dtype=np.int32)).unigram_log10
    commonest = (words[row] for row in np.argsort(-log10, kind="stable")[:_MOST_MODEL_WORDS])
    spaced = (f" {lower_case(word)} " for word in commonest if word.isalpha())
    return sorted({word[i : i + _ORDER] for word in spaced for i in range(len(word) - _ORDER + 1)})


def _keys(text: str) -> NDArray[Any]:
    """The code points of each trigram of a text, side by side."""
    codes = code_points(text).astype(np.uint64)
    return (codes[:-2] << _CODE_BITS | codes[1:-1]) << _CODE_BITS | codes[2:]


class SpellingModel:
    def __init__(self, trigrams: Sequence[str]) -> None:
        require(all(len(each) == _ORDER for each in trigrams), "a trigram has a wrong length")
        self._usual = KeyIndex(_keys("".join(trigrams))[::_ORDER], 4 * len(trigrams))

    def classify(self, words: Sequence[str], is_known: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """The class of each word. Only words made of letters count."""
        classes = np.frombuffer(bytearray(map(str.isalpha, words)), np.uint8)
        rows = (classes > is_known).nonzero()[0]
        if len(rows):
            unknown = [words[row] for row in rows.tolist()]
            lowered = list(map(lower_case, unknown))
            is_name = np.frombuffer(bytes(map(ne, unknown, lowered)), np.uint8)
            # The trigrams that span two words are never usual.
            is_usual = self._usual.rows(_keys(f" {' '.join(lowered)} ")) != MISSING
            lengths = np.array(list(map(len, lowered)))
            usual = np.add.reduceat(is_usual, (lengths + 1).cumsum() - lengths - 1, dtype=int)
            classes[rows] = np.where(usual < _USUAL_SHARE * lengths, ODD, NEW) + is_name
        return classes
