"""The zero-product rule: a sentence is plausible if all of its trigrams have been seen.

The rule ignores case and punctuation, so "dog, eats stone" holds a trigram that no trigram of a
language model shows. Its trigrams are therefore counted apart, and kept as hashes.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..fields import EMPTY_HASH, hash_words
from ..kernels.compiled import kernel
from ..kernels.hashing import mix
from ..storage import Stored, require
from ..words import compose
from .vocabulary import search

START = "*"
IGNORED_KEY, BOUNDARY_KEY = EMPTY_HASH, np.uint64(1)

# A stored trigram is its hash with its count in place of the lowest byte. A count that does not
# fit is stored as LARGE_COUNT, and listed in full apart.
COUNT_BITS = np.uint64(8)
LARGE_COUNT = np.uint64(255)


class TrigramCounts(NamedTuple):
    positions: NDArray[np.int64]  # [trigram] where its last word is
    counts: NDArray[np.uint64]  # [trigram] 0 if it was never seen, or was cut off


class Trigram(NamedTuple):
    words: tuple[str, str, str]
    frequency: float


@cache
def _punctuation() -> re.Pattern[str]:
    marks = [mark for mark in map(chr, range(0x10000)) if unicodedata.category(mark)[0] == "P"]
    return re.compile(f"[{re.escape(''.join(marks))}`ʼ\\s]")


def _fold(text: str) -> str:
    return _punctuation().sub("", compose(text).casefold())


def word_keys(words: Sequence[str]) -> NDArray[np.uint64]:
    """The key of each word: IGNORED_KEY for punctuation, else a hash without case."""
    return hash_words(words, _fold)


@kernel
def _hash_trigrams(
    keys: NDArray[np.uint64], positions: NDArray[np.int64], hashes: NDArray[np.uint64]
) -> int:
    count = 0
    first = second = BOUNDARY_KEY
    for i in range(len(keys)):
        if keys[i] == BOUNDARY_KEY:
            first = second = BOUNDARY_KEY
        elif keys[i] != IGNORED_KEY:
            positions[count], hashes[count] = i, mix(mix(first, second), keys[i]) >> COUNT_BITS
            first, second = second, keys[i]
            count += 1
    return count


def trigram_hashes(keys: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
    """The position of each word in a sequence of keys, and the hash of the trigram that it ends."""
    positions, hashes = np.empty(len(keys), np.int64), np.empty(len(keys), np.uint64)
    count = _hash_trigrams(keys, positions, hashes)
    return positions[:count], hashes[:count]


class ExactRule:
    """The counts of the rule's trigrams. Those rarer than `count_cutoff` may be missing."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.word_count = stored.setting("word_count", int)
        self.count_cutoff = stored.setting("count_cutoff", int)
        self.trigrams = stored.array("trigrams", np.uint64)
        self._large = stored.array("large_counts", np.uint64, 2)
        require(len(self._large) == 2, "the large trigram counts are not pairs")
        require(min(self.word_count, self.count_cutoff) > 0, "the corpus has no words")

    def featurize(self, words: Sequence[str]) -> NDArray[np.uint64]:
        """The key of each word. The empty word stands for BOUNDARY."""
        keys = word_keys(words)
        keys[[row for row, word in enumerate(words) if not word]] = BOUNDARY_KEY
        return keys

    def look_up(self, keys: NDArray[np.uint64]) -> TrigramCounts:
        """The trigrams of sentences, given the key of each position."""
        positions, hashes = trigram_hashes(np.array(keys, np.uint64))
        if not len(self.trigrams):
            return TrigramCounts(positions, np.zeros_like(hashes))
        found = self.trigrams.take(self.trigrams.searchsorted(hashes << COUNT_BITS), mode="clip")
        return TrigramCounts(positions, self.counts(found) * (found >> COUNT_BITS == hashes))

    def counts(self, trigrams: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """The full counts of stored trigrams."""
        counts: NDArray[np.uint64] = trigrams & LARGE_COUNT
        large = np.flatnonzero(counts == LARGE_COUNT)
        rows = search(self._large[0], trigrams[large])
        require((rows >= 0).all(), "a trigram has no count")
        counts[large] = self._large[1, rows]
        return counts

    def explain(self, words: Sequence[str]) -> list[Trigram]:
        """Each trigram of one sentence, with its count over the corpus's word count."""
        positions, counts = self.look_up(word_keys(words))
        padded = [START, START, *(_fold(words[position]) for position in positions)]
        return [
            Trigram((padded[i], padded[i + 1], padded[i + 2]), count / self.word_count)
            for i, count in enumerate(counts.tolist())
        ]

    def accepts(self, words: Sequence[str]) -> bool:
        """Whether the product of one sentence's frequencies is above zero."""
        return bool(self.look_up(word_keys(words)).counts.all())
