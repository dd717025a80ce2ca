"""spaCy's keys for many strings at once, so that lists of words share the cache of the Docs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel, subkernel

_MULTIPLIER, _SHIFT, _SEED = map(np.uint64, (0xC6A4A7935BD1E995, 47, 1))


@subkernel
def _fold(value: np.uint64) -> np.uint64:
    return value ^ value >> _SHIFT


@subkernel
def _little_endian(text: NDArray[np.uint8], start: int, end: int) -> np.uint64:
    number = np.uint64(0)
    for at in range(end - 1, start - 1, -1):
        number = number << np.uint64(8) | np.uint64(text[np.uint64(at)])
    return number


@kernel
def _murmur(text: NDArray[np.uint8], ends: NDArray[np.int64], keys: NDArray[np.uint64]) -> None:
    """MurmurHash64A of each word. One byte lies between a word's end and the next one's start."""
    start = 0
    for word, end in enumerate(ends):
        key = _SEED ^ np.uint64(end - start) * _MULTIPLIER
        while end - start >= 8:
            block = _fold(_little_endian(text, start, start + 8) * _MULTIPLIER) * _MULTIPLIER
            key, start = (key ^ block) * _MULTIPLIER, start + 8
        if start < end:
            key = (key ^ _little_endian(text, start, end)) * _MULTIPLIER
        keys[word], start = _fold(_fold(key) * _MULTIPLIER), end + 1


def hash_strings(words: Sequence[str]) -> NDArray[np.uint64]:
    """As `spacy.strings.hash_string` of each, without a call for each."""
    text = np.frombuffer(("\0".join(words) + "\0").encode(), np.uint8)
    ends = np.flatnonzero(text == 0)[: len(words)]
    if len(words) and ends[-1] != len(text) - 1:  # A word holds the separator.
        ends = np.cumsum([len(word.encode()) + 1 for word in words]) - 1
    keys = np.empty(len(words), np.uint64)
    _murmur(text, ends, keys)
    return keys
