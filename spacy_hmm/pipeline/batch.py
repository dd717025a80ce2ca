"""The one place where Docs become arrays."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, chain
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ORTH, SENT_START, SPACY
from spacy.strings import StringStore
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..kernels.hashing import KeyIndex
from ..sentences.gaps import Text
from ..sentences.model import Splitter, default_splitter
from ..words import SENT_START_COLUMN, SPACY_COLUMN, Sentences, lay_out, normalise, word_kinds
from .orths import hash_strings

# The first columns of every batch. A model's extra attributes come after them.
SENTENCE_ATTRIBUTES = (ORTH, SENT_START, SPACY)
FIRST_EXTRA_COLUMN = len(SENTENCE_ATTRIBUTES)

_CACHE_BYTES = 72 << 20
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

Columns = NDArray[np.uint64]
Arrays = tuple[NDArray[Any], ...]
# What a model works out from words alone: a NamedTuple of arrays whose first axis is the word.
Features = TypeVar("Features", bound=Arrays)


@dataclass(slots=True)
class Batch(Generic[Features]):
    """Docs as one flat sequence of sentences. Tokens are counted through all the Docs."""

    sequence: NDArray[np.int32]  # [position] the word's row, or BOUNDARY
    tokens: NDArray[np.int32]  # [position] the token; -1 at a BOUNDARY
    doc_positions: NDArray[np.int64]  # [doc + 1] the BOUNDARY before each Doc, and the last one
    doc_starts: list[int]  # [doc + 1] each Doc's first token, and the number of tokens
    columns: Columns  # [token, attribute] as the Docs had them
    starts: NDArray[np.int8]  # [token] SENT_START as it was given or found: 1 or -1
    token_rows: NDArray[np.int32]  # [token] the word's row; whitespace has rows too
    kinds: NDArray[np.uint8]  # [row] from `word_kinds`
    lengths: NDArray[np.int32]  # [row] in characters, as written
    features: Features  # [row, ...]


class RowCache:
    """Gives each word a row, and remembers what `featurize` says of it, within a bound.

    `featurize` takes words as they were written. `common_words` are featurized at once, so that the
    first Docs are as quick as later ones.
    """

    def __init__(
        self, featurize: Callable[[list[str]], Arrays], common_words: Sequence[str] = ()
    ) -> None:
        self._featurize = featurize
        self.arrays = featurize([""])  # each [row, ...]
        row_bytes = sum(array.nbytes for array in self.arrays)
        self._capacity = min(max(_CACHE_BYTES // row_bytes, 2), _MOST_CACHED_WORDS)
        self._cached = 1
        # The empty string, which no token has, is spaCy's string 0, and so gets BOUNDARY's row.
        self._index = KeyIndex(np.zeros(1, np.uint64), self._capacity)
        common_words = common_words[: self._capacity // 3]
        by_key = dict(zip(map(StringStore().__getitem__, common_words), common_words, strict=True))
        self._index.add(np.fromiter(by_key, np.uint64))
        self._add_new_words(by_key)

    def look_up(self, orths: NDArray[np.uint64], strings: StringStore) -> NDArray[np.int32]:
        """Each word's row in `arrays`, until the next call."""
        rows = self._rows(orths.copy())
        self._add_new_words(strings)
        return rows

    def _look_up_words(self, words: Sequence[str]) -> NDArray[np.int32]:
        orths = hash_strings(words)
        rows = self._rows(orths)
        new = np.flatnonzero(rows >= self._cached)
        self._add_new_words(
            dict(zip(orths[new].tolist(), map(words.__getitem__, new.tolist()), strict=True))
        )
        return rows

    def _rows(self, orths: NDArray[np.uint64]) -> NDArray[np.int32]:
        if self._cached > self._capacity * 7 // 8:
            self._forget_recent_words()
        return self._index.add(orths)

    def _forget_recent_words(self) -> None:
        """Common words turn up early, so the older half is the one worth keeping."""
        self._cached = self._capacity // 2
        self._index.reset(self._index.keys[: self._cached], self._capacity)
        if len(self.arrays[0]) > self._capacity:
            self._resize(self._capacity)

    def _add_new_words(self, strings: StringStore | dict[int, str]) -> None:
        first, last = self._cached, self._index.count
        if first == last:
            return
        try:
            if last > len(self.arrays[0]):
                self._resize(max(last, self._capacity))
            for start in range(first, last, _WORDS_AT_ONCE):
                keys = self._index.keys[start : min(start + _WORDS_AT_ONCE, last)].tolist()
                columns = self._featurize(list(map(strings.__getitem__, keys)))
                for array, new in zip(self.arrays, columns, strict=True):
                    array[start : start + len(keys)] = new
        except BaseException:
            self._index.reset(self._index.keys[:first], self._capacity)
            raise
        self._cached = last

    def _resize(self, length: int) -> None:
        arrays = tuple(np.empty((length, *old.shape[1:]), old.dtype) for old in self.arrays)
        for array, old in zip(arrays, self.arrays, strict=True):
            array[: self._cached] = old[: self._cached]
        self.arrays = arrays


def read_arrays(docs: Sequence[Doc], attributes: Any) -> tuple[Columns, list[int]]:
    """[token, attribute] of one or more Docs, and each one's first token and then their number."""
    arrays: list[NDArray[Any]] = [doc.to_array(attributes) for doc in docs]
    columns = arrays[0] if len(docs) == 1 else np.concatenate(arrays)
    return columns, [0, *accumulate(map(len, docs))]


class SplitterCache(RowCache):
    """Splits Docs' columns into sentences with one splitter. Hold `reading` while you use it."""

    def __init__(self, splitter: Splitter) -> None:
        super().__init__(lambda words: (splitter.featurize(words),))
        self._splitter = splitter

    def text(self, columns: Columns, doc_starts: Sequence[int], strings: StringStore) -> Text:
        rows = self.look_up(columns[:, 0], strings)
        spaces = columns[:, SPACY_COLUMN].astype(np.bool_)
        return Text(self.arrays[0], rows, spaces, np.array(doc_starts, np.int64))

    def starts(
        self, columns: Columns, doc_starts: Sequence[int], strings: StringStore
    ) -> NDArray[np.int8]:
        """[token] SENT_START, with 1 or -1 wherever it was not set."""
        starts = columns[:, SENT_START_COLUMN].astype(np.int8)
        self._splitter.split(self.text(columns, doc_starts, strings), starts)
        return starts


@cache
def _default_splitter_cache(lang: str) -> SplitterCache:
    return SplitterCache(default_splitter(lang))


def sentence_starts(columns: Columns, doc_starts: Sequence[int], vocab: Vocab) -> NDArray[np.int8]:
    """[token] SENT_START, with the answer of an untrained `hmm_senter` wherever it was not set."""
    starts = columns[:, SENT_START_COLUMN].astype(np.int8)
    if np.count_nonzero(starts) == len(starts):
        return starts
    with reading:
        return _default_splitter_cache(vocab.lang).starts(columns, doc_starts, vocab.strings)


class WordCache(RowCache, Generic[Features]):
    """Reads Docs for one model, and remembers what `featurize` says of each normalised word."""

    def __init__(
        self,
        featurize: Callable[[list[str]], Features],
        extra_attributes: Sequence[int] = (),
        common_words: Sequence[str] = (),
    ) -> None:
        def of_written(written: list[str]) -> Arrays:
            words = normalise(written)
            lengths = np.fromiter(map(len, written), np.int32, len(written))
            return word_kinds(words), lengths, *featurize(words)

        super().__init__(of_written, common_words)
        self._features_type = type(featurize([""]))
        self._attributes = [*SENTENCE_ATTRIBUTES, *extra_attributes]

    def read(self, docs: Sequence[Doc]) -> Batch[Features]:
        """Read one or more Docs that share a Vocab. Hold `reading` while you use the result."""
        return self.read_columns(*read_arrays(docs, self._attributes), docs[0].vocab)

    def read_columns(
        self, columns: Columns, doc_starts: list[int], vocab: Vocab
    ) -> Batch[Features]:
        rows = self.look_up(columns[:, 0], vocab.strings)
        kinds, lengths = self.arrays[:2]
        starts = sentence_starts(columns, doc_starts, vocab)
        sentences = lay_out(rows, kinds, starts, np.array(doc_starts, np.int64))
        return Batch(
            *sentences, doc_starts, columns, starts, rows, kinds, lengths, self._features()
        )

    def read_lists(self, sentences: Sequence[Sequence[str]]) -> tuple[Sentences, Features]:
        """Read lists of words, each as one sentence. Hold `reading` while you use the result."""
        rows = self._look_up_words(list(chain.from_iterable(sentences)))
        bounds = np.fromiter(accumulate(map(len, sentences), initial=0), np.int64)
        return lay_out(rows, self.arrays[0], np.zeros(len(rows), np.int8), bounds), self._features()

    def _features(self) -> Features:
        return tuple.__new__(self._features_type, self.arrays[2:])


class Spellings(NamedTuple):
    words: NDArray[np.object_]  # [row] normalised


def read_words(docs: Sequence[Doc], extra_attributes: Sequence[int] = ()) -> Batch[Spellings]:
    """Read Docs for training, which needs the words themselves."""
    return WordCache(lambda words: Spellings(np.array(words, object)), extra_attributes).read(docs)
