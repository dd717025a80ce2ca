"""A model's words. Ids follow the words' hashes, so they are the same however a corpus is cut up,
and the words that follow any context are spread evenly over them."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..fields import Spans, hash_packed, hash_words, select_words
from ..kernels.hashing import KeyIndex
from ..storage import Stored, require
from ..storage.strings import END_BYTE, Fold, pack_strings, unpack_strings
from ..words import BOUNDARY, lower_case, normalise

UNKNOWN = 1
START_MARK, END_MARK, UNKNOWN_MARK = "<s>", "</s>", "<unk>"
MARKS = {START_MARK: BOUNDARY, END_MARK: BOUNDARY, UNKNOWN_MARK: UNKNOWN}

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


def pack_as_stored(words: Sequence[str], lowercase: bool) -> NDArray[np.uint8]:
    """Tables in lower case also hold their words normalised."""
    return pack_strings(normalise(words), lower_case) if lowercase else pack_strings(words)


def _or_unknown(found: NDArray[np.signedinteger]) -> NDArray[np.int32]:
    ids: NDArray[np.int32] = np.abs(found, dtype=np.int32)  # Not found is -1, and UNKNOWN is 1.
    return ids


def _not_ascii(packed: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The rows of the words that may have another normalised spelling."""
    offsets = np.flatnonzero((packed > 0x7F) & (packed != END_BYTE))
    return np.unique(Spans.of_packed(packed).ends.searchsorted(offsets))


def stored_bytes(packed: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The most that each word can take up in a Vocabulary: its text, its hash and an alias."""
    _, starts, ends = Spans.of_packed(packed)
    sizes = ends + 1 - starts + 8
    sizes[_not_ascii(packed)] += 12
    return sizes


def store_vocabulary(
    hashes: NDArray[np.uint64], packed: NDArray[np.uint8], *, lowercased: bool
) -> Stored:
    """From sorted hashes and their words, which begin with RESERVED_WORDS."""
    # Words are kept as written, but the checker asks for them with straight quotes.
    ids = _not_ascii(packed)
    spellings = hash_words(normalise(unpack_strings(select_words(packed, ids))))
    unlisted = search(hashes, spellings) < 0
    alias_hashes, firsts = np.unique(spellings[unlisted], return_index=True)
    arrays: dict[str, NDArray[Any]] = {"hashes": hashes, "words": packed}
    arrays |= {"alias_hashes": alias_hashes, "alias_ids": ids[unlisted][firsts].astype(np.int32)}
    return Stored("vocabulary", {"lowercased": lowercased}, arrays)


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

    def __len__(self) -> int:
        return len(self.hashes)

    def words(self) -> list[str]:
        """The word with each id."""
        words = unpack_strings(self.packed)
        require(len(words) == len(self), "the words do not fit their hashes")
        return words

    def ids_as_written(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Ids of words that are treated only as the training text was."""
        return _or_unknown(self._search(hash_packed(pack_as_stored(words, self.lowercased))))

    def ids(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Ids of normalised words, whatever case and quotes the model's own words have."""
        fold, has_strays = self._case
        found = self._search_spellings(hash_words(words, fold))
        if has_strays:
            as_written = self._search_spellings(hash_words(words))
            found = np.where(as_written < 0, found, as_written)
        return _or_unknown(found)

    def _search_spellings(self, hashes: NDArray[np.uint64]) -> NDArray[np.signedinteger]:
        found = self._search(hashes)
        if len(self._alias_ids):
            aliases = search(self._alias_hashes, hashes)
            found = np.where(aliases < 0, found, self._alias_ids.take(aliases))
        return found

    @cached_property
    def _search(self) -> Search:
        """A hash table is quicker, but each process would build its own, however large."""
        is_large = len(self) > _MOST_INDEXED_WORDS
        return partial(search, self.hashes) if is_large else KeyIndex(self.hashes).rows

    @cached_property
    def _case(self) -> tuple[Fold, bool]:
        """What puts words into the model's case, and whether a few of its words are in another."""
        if self.lowercased:
            return lower_case, False
        sample = unpack_strings(self.packed[:_CASE_SAMPLE_BYTES])[len(RESERVED_WORDS) :]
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
        self._packed = [pack_strings(RESERVED_WORDS)]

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

    def map(self, function: Callable[[list[str]], NDArray[np.uint64]]) -> NDArray[np.uint64]:
        """What `function` gives for the word with each id. It gets a shard's words at a time."""
        values = np.concatenate([function(unpack_strings(packed)) for packed in self._packed])
        return values.take(self._numbers)
