"""A model's words. Ids follow the words' hashes, so they are the same however a corpus is cut up,
and the words that follow any context are spread evenly over them."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.hashing import KeyIndex
from ..storage import Stored, require
from ..words import lower_case, normalise
from .fields import (
    WORD_END_BYTE,
    encode,
    hash_joined,
    hash_words,
    join_words,
    select_words,
    unpack_words,
    word_spans,
)

UNKNOWN = 1
START_MARK, END_MARK, UNKNOWN_MARK = "<s>", "</s>", "<unk>"

# The words with the ids BOUNDARY and UNKNOWN. In place of a hash, each has its id.
RESERVED_WORDS = ("", UNKNOWN_MARK)

_MOST_INDEXED_WORDS = 1 << 18
_CASE_SAMPLE_BYTES = 1 << 16
# An uncased model may still hold a few placeholders such as NUM.
_STRAY_CASE_SHARE = 0.01

Search = Callable[[NDArray[np.uint64]], NDArray[np.signedinteger]]


def search(hashes: NDArray[np.uint64], queries: NDArray[np.uint64]) -> NDArray[np.int64]:
    """The row of each query among sorted hashes, or -1."""
    if not len(hashes):
        return np.full(len(queries), -1)
    rows = hashes.searchsorted(queries)
    rows[hashes.take(rows, mode="clip") != queries] = -1
    return rows


def join_as_stored(words: Sequence[str], *, lowercase: bool) -> str:
    """As `join_words`. Tables in lower case also hold their words normalised."""
    return lower_case(join_words(normalise(words))) if lowercase else join_words(words)


def _searcher(hashes: NDArray[np.uint64]) -> Search:
    """A hash table is quicker, but each process would build its own, however large."""
    return partial(search, hashes) if len(hashes) > _MOST_INDEXED_WORDS else KeyIndex(hashes).rows


def _or_unknown(found: NDArray[np.signedinteger]) -> NDArray[np.int32]:
    ids: NDArray[np.int32] = np.abs(found, dtype=np.int32)  # Not found is -1, and UNKNOWN is 1.
    return ids


def _not_ascii(packed: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The rows of the words that may have another normalised spelling."""
    offsets = np.flatnonzero((packed > 0x7F) & (packed != WORD_END_BYTE))
    return np.unique(word_spans(packed)[1].searchsorted(offsets))


def stored_bytes(packed: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The most that each word can take up in a Vocabulary: its text, its hash and an alias."""
    starts, ends = word_spans(packed)
    sizes = ends + 1 - starts + 8
    sizes[_not_ascii(packed)] += 12
    return sizes


class Vocabulary:
    """Word ids, straight from memory-mapped arrays."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.hashes = stored.array("hashes", np.uint64)
        self.packed = stored.array("words", np.uint8)
        self.lowercased = stored.setting("lowercased", bool)
        self._alias_hashes = stored.array("alias_hashes", np.uint64)
        self._alias_ids = stored.array("alias_ids", np.int32)
        require(self.hashes[:2].tolist() == [0, 1], "the reserved words are missing")
        first = self.hashes[:_MOST_INDEXED_WORDS]
        require((first[:-1] < first[1:]).all(), "the words are out of order")
        require(len(self._alias_hashes) == len(self._alias_ids), "some spellings have no word")
        require(
            ((self._alias_ids > UNKNOWN) & (self._alias_ids < len(self))).all(),
            "a spelling is of a word that is not listed",
        )

    @classmethod
    def build(
        cls, hashes: NDArray[np.uint64], packed: NDArray[np.uint8], *, lowercased: bool
    ) -> "Vocabulary":
        """From sorted hashes and their words, which begin with RESERVED_WORDS."""
        # Words are kept as written, but the checker asks for them with straight quotes.
        ids = _not_ascii(packed)
        spellings = hash_words(normalise(unpack_words(select_words(packed, ids))))
        unlisted = search(hashes, spellings) < 0
        alias_hashes, firsts = np.unique(spellings[unlisted], return_index=True)
        arrays: dict[str, NDArray[Any]] = {
            "hashes": hashes,
            "words": packed,
            "alias_hashes": alias_hashes,
            "alias_ids": ids[unlisted][firsts].astype(np.int32),
        }
        return cls(Stored("vocabulary", {"lowercased": lowercased}, arrays))

    def __len__(self) -> int:
        return len(self.hashes)

    def words(self) -> list[str]:
        """The word with each id."""
        words = unpack_words(self.packed)
        require(len(words) == len(self), "the words do not fit their hashes")
        return words

    def ids_as_written(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Ids of words that are treated only as the training text was."""
        joined = join_as_stored(words, lowercase=self.lowercased)
        return _or_unknown(self._search(hash_joined(joined)))

    def ids(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Ids of normalised words, whatever case and quotes the model's own words have."""
        joined = join_words(words)
        fold, has_strays = self._case
        found = self._search_spellings(fold(joined))
        if has_strays:
            as_written = self._search_spellings(joined)
            found = np.where(as_written < 0, found, as_written)
        return _or_unknown(found)

    def _search_spellings(self, joined: str) -> NDArray[np.signedinteger]:
        hashes = hash_joined(joined)
        found = self._search(hashes)
        if len(self._alias_ids):
            search_aliases, ids = self._aliases
            found = np.maximum(found, ids.take(search_aliases(hashes)))
        return found

    @cached_property
    def _search(self) -> Search:
        return _searcher(self.hashes)

    @cached_property
    def _aliases(self) -> tuple[Search, NDArray[np.int32]]:
        """The last id, which a failed search picks, is -1 too."""
        return _searcher(self._alias_hashes), np.append(self._alias_ids, np.int32(-1))

    @cached_property
    def _case(self) -> tuple[Callable[[str], str], bool]:
        """What puts words into the model's case, and whether a few of its words are in another."""
        if self.lowercased:
            return lower_case, False
        sample = unpack_words(self.packed[:_CASE_SAMPLE_BYTES])[len(RESERVED_WORDS) :]
        for fold in (lower_case, str.upper):
            strays = sum(fold(word) != word for word in sample)
            if strays <= _STRAY_CASE_SHARE * len(sample):
                return fold, strays > 0
        return str, False


class GrowingVocabulary:
    """The words of all shards. Each has a number, in order of arrival, until ids can be given."""

    def __init__(self) -> None:
        self.hashes = np.arange(len(RESERVED_WORDS), dtype=np.uint64)
        self._numbers = np.arange(len(RESERVED_WORDS), dtype=np.uint32)
        self._packed = [encode(join_words(RESERVED_WORDS))]

    def add(self, hashes: NDArray[np.uint64], packed: NDArray[np.uint8]) -> NDArray[np.uint32]:
        """The numbers of distinct words, which come sorted by hash."""
        places = self.hashes.searchsorted(hashes)
        numbers = self._numbers.take(places, mode="clip")
        new = np.flatnonzero(self.hashes.take(places, mode="clip") != hashes)
        if len(new):
            numbers[new] = len(self.hashes) + np.arange(len(new))
            self.hashes = np.insert(self.hashes, places[new], hashes[new])
            self._numbers = np.insert(self._numbers, places[new], numbers[new])
            self._packed.append(select_words(packed, new))
        return numbers

    def ids(self) -> NDArray[np.uint32]:
        """The id that each number stands for."""
        ids = np.empty_like(self._numbers)
        ids[self._numbers] = np.arange(len(ids))
        return ids

    def packed(self) -> NDArray[np.uint8]:
        """The words in the order of their ids."""
        return select_words(np.concatenate(self._packed), self._numbers)
