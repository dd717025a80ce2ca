"""The one place where Docs become arrays."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ORTH, SENT_START, SPACY
from spacy.strings import StringStore
from spacy.tokens import Doc

from ..kernels.hashing import KeyIndex
from ..words import normalise, split_sentences, word_kinds

# The column of the first extra attribute. ORTH, SENT_START and SPACY come before it.
FIRST_EXTRA_COLUMN = 3

_CACHE_BYTES = 40 << 20
_MOST_CACHED_WORDS = 1 << 17
# Keeps a model's scratch arrays small, and in the processor's cache.
_WORDS_AT_ONCE = 1024

# A batch's rows are only valid until the next read, so whoever reads one holds this until done
# with it. Kernels hold the GIL, so one lock for all caches costs threads nothing.
reading = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=reading.acquire, after_in_parent=reading.release, after_in_child=reading.release
    )

# What a model works out from words alone: a NamedTuple of arrays whose first axis is the word.
Features = TypeVar("Features", bound=tuple[NDArray[Any], ...])


@dataclass(slots=True)
class Batch(Generic[Features]):
    """Docs as one flat sequence of sentences. Tokens are counted through all the Docs."""

    sequence: NDArray[np.int32]  # [position] the word's row, or BOUNDARY
    tokens: NDArray[np.int32]  # [position] the token; -1 at a BOUNDARY
    doc_positions: NDArray[np.int64]  # [doc + 1] the BOUNDARY before each Doc, and the last one
    doc_starts: list[int]  # [doc + 1] each Doc's first token, and the number of tokens
    columns: NDArray[np.uint64]  # [token, attribute]
    token_rows: NDArray[np.int32]  # [token] the word's row; whitespace has rows too
    kinds: NDArray[np.uint8]  # [row] from `word_kinds`
    lengths: NDArray[np.int32]  # [row] in characters, as written
    features: Features  # [row, ...]


class WordCache(Generic[Features]):
    """Reads Docs for one model, and remembers each word's features, within a bound.

    `common_words` are featurized at once, so that the first Docs are as quick as later ones.
    """

    def __init__(
        self,
        featurize: Callable[[list[str]], Features],
        extra_attributes: Sequence[int] = (),
        common_words: Sequence[str] = (),
    ) -> None:
        self._featurize = featurize
        self._attributes = [ORTH, SENT_START, SPACY, *extra_attributes]
        self._features = featurize([""])
        boundary = (word_kinds([""]), np.zeros(1, np.int32), *self._features)
        row_bytes = sum(array.nbytes for array in boundary)
        self._capacity = min(max(_CACHE_BYTES // row_bytes, 2), _MOST_CACHED_WORDS)
        self._arrays: tuple[NDArray[Any], ...] = boundary
        self._cached = 1
        # The empty string, which no token has, is spaCy's string 0, and so gets BOUNDARY's row.
        self._index = KeyIndex(np.zeros(1, np.uint64), self._capacity)
        common_words = common_words[: self._capacity // 3]
        by_key = dict(zip(map(StringStore().__getitem__, common_words), common_words, strict=True))
        self._index.add(np.fromiter(by_key, np.uint64))
        self._add_new_words(by_key)

    def read(self, docs: Sequence[Doc]) -> Batch[Features]:
        """Read one or more Docs that share a Vocab. Hold `reading` while you use the result."""
        attributes = self._attributes
        arrays: list[NDArray[Any]] = [doc.to_array(attributes) for doc in docs]
        columns = arrays[0] if len(docs) == 1 else np.concatenate(arrays)
        return self.read_columns(columns, [0, *accumulate(map(len, docs))], docs[0].vocab.strings)

    def read_columns(
        self, columns: NDArray[np.uint64], doc_starts: list[int], strings: StringStore
    ) -> Batch[Features]:
        if self._cached > self._capacity * 7 // 8:
            self._forget_recent_words()
        rows = self._index.add(columns[:, 0].copy())
        self._add_new_words(strings)
        kinds, lengths = self._arrays[:2]
        sentences = split_sentences(rows, kinds, columns, np.array(doc_starts, np.int64))
        return Batch(*sentences, doc_starts, columns, rows, kinds, lengths, self._features)

    def _forget_recent_words(self) -> None:
        """Common words turn up early, so the older half is the one worth keeping."""
        self._cached = self._capacity // 2
        self._index.reset(self._index.keys[: self._cached], self._capacity)
        if len(self._arrays[0]) > self._capacity:
            self._resize(self._capacity)

    def _add_new_words(self, strings: StringStore | dict[int, str]) -> None:
        first, last = self._cached, self._index.count
        if first == last:
            return
        try:
            if last > len(self._arrays[0]):
                self._resize(max(last, self._capacity))
            for start in range(first, last, _WORDS_AT_ONCE):
                keys = self._index.keys[start : min(start + _WORDS_AT_ONCE, last)].tolist()
                written = list(map(strings.__getitem__, keys))
                words = normalise(written)
                columns = word_kinds(words), list(map(len, written)), *self._featurize(words)
                for array, new in zip(self._arrays, columns, strict=True):
                    array[start : start + len(words)] = new
        except BaseException:
            self._index.reset(self._index.keys[:first], self._capacity)
            raise
        self._cached = last

    def _resize(self, length: int) -> None:
        arrays = tuple(np.empty((length, *old.shape[1:]), old.dtype) for old in self._arrays)
        for array, old in zip(arrays, self._arrays, strict=True):
            array[: self._cached] = old[: self._cached]
        self._arrays = arrays
        self._features = tuple.__new__(type(self._features), arrays[2:])


class Spellings(NamedTuple):
    words: NDArray[np.object_]  # [row] normalised


def read_words(docs: Sequence[Doc], extra_attributes: Sequence[int] = ()) -> Batch[Spellings]:
    """Read Docs for training, which needs the words themselves."""
    return WordCache(lambda words: Spellings(np.array(words, object)), extra_attributes).read(docs)
