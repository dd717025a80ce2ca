"""Words as UTF-8 bytes: splitting, hashing and selecting them without making Python strings."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .kernels.compiled import kernel, subkernel
from .kernels.hashing import KeyIndex, mix
from .storage import frozen
from .storage.strings import END_BYTE, Fold, pack_strings, unpack_strings

# The hash of a line end and of the empty word. It sorts first, as BOUNDARY does.
EMPTY_HASH = np.uint64(0)

TAB, NEWLINE, SPACE = b"\t\n "
# What KenLM splits on. Other white space, such as a no-break space, is part of a word.
SEPARATORS = b" \t\n\r\0"
_SEPARATOR_BITS = sum(1 << byte for byte in SEPARATORS)

_FNV_OFFSET = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)


@subkernel
def _add_byte(state: np.uint64, byte: int) -> np.uint64:
    return (state ^ np.uint64(byte)) * _FNV_PRIME


@kernel
def _hash_packed(packed: NDArray[np.uint8], hashes: NDArray[np.uint64]) -> None:
    """FNV-1a of each word, scrambled so that the order of hashes says nothing about the words."""
    word, state = np.int64(0), _FNV_OFFSET
    for i in range(len(packed)):
        if packed[i] != END_BYTE:
            state = _add_byte(state, packed[i])
        else:
            hashes[word] = EMPTY_HASH if state == _FNV_OFFSET else mix(state, state)
            word, state = word + 1, _FNV_OFFSET


def hash_packed(packed: NDArray[np.uint8]) -> NDArray[np.uint64]:
    hashes = np.empty(packed.tobytes().count(END_BYTE), np.uint64)
    _hash_packed(packed, hashes)
    return hashes


def hash_words(words: Iterable[str], fold: Fold = str) -> NDArray[np.uint64]:
    return hash_packed(pack_strings(words, fold))


class Spans(NamedTuple):
    """Stretches of a text, by their offsets in it."""

    text: NDArray[np.uint8]  # read-only
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of_packed(cls, packed: NDArray[np.uint8]) -> "Spans":
        ends = np.flatnonzero(packed == END_BYTE)
        return cls(frozen(packed), np.append(0, ends + 1)[:-1], ends)

    def take(self, rows: NDArray[np.integer]) -> "Spans":
        return Spans(self.text, self.starts.take(rows), self.ends.take(rows))

    def pack(self) -> NDArray[np.uint8]:
        packed = np.empty(int((self.ends - self.starts).sum()) + len(self.starts), np.uint8)
        _copy_spans(self, packed)
        return packed

    def word(self, row: int) -> str:
        return self.text[self.starts[row] : self.ends[row]].tobytes().decode()


@kernel
def _copy_spans(spans: Spans, packed: NDArray[np.uint8]) -> None:
    written = 0
    for span in range(len(spans.starts)):
        for i in range(spans.starts[span], spans.ends[span]):
            packed[written] = spans.text[i]
            written += 1
        packed[written] = END_BYTE
        written += 1


def select_words(packed: NDArray[np.uint8], rows: NDArray[np.integer]) -> NDArray[np.uint8]:
    return Spans.of_packed(packed).take(rows).pack()


@kernel
def _split_fields(spans: Spans, hashes: NDArray[np.uint64]) -> int:
    """Split at SEPARATORS, hashing as `_hash_packed` does. Returns the number of fields."""
    text, starts, ends = spans
    count = start = 0
    state = _FNV_OFFSET
    for i in range(len(text)):
        byte = text[i]
        if byte > SPACE or not _SEPARATOR_BITS >> byte & 1:
            state = _add_byte(state, byte)
            continue
        if start < i:
            starts[count], ends[count], hashes[count] = start, i, mix(state, state)
            count += 1
        if byte == NEWLINE:
            starts[count], ends[count], hashes[count] = i, i, EMPTY_HASH
            count += 1
        start, state = i + 1, _FNV_OFFSET
    return count


def example_of_each(rows: NDArray[np.integer], count: int) -> NDArray[np.int64]:
    """For each of `count` rows, a place where `rows` holds it. Unlike `np.unique`, no sorting."""
    examples = np.empty(count, np.int64)
    examples[rows] = np.arange(len(rows))
    return examples


class Fields(NamedTuple):
    """Lines split on white space. The end of a line is one more field, an empty one."""

    spans: Spans
    hashes: NDArray[np.uint64]

    @classmethod
    def split(cls, lines: bytes) -> "Fields":
        """Split whole lines, the last of which ends in a line end too."""
        text = np.frombuffer(lines, np.uint8)
        most = np.count_nonzero(text <= SPACE) + lines.count(NEWLINE)
        starts, ends = np.empty((2, most), np.int64)
        hashes = np.empty(most, np.uint64)
        count = _split_fields(Spans(text, starts, ends), hashes)
        return cls(Spans(text, starts[:count], ends[:count]), hashes[:count])

    def lines(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each line's first field, and its number of fields without the line end."""
        line_ends = np.flatnonzero(self.hashes == EMPTY_HASH)
        firsts = np.append(0, line_ends + 1)[:-1]
        return firsts, line_ends - firsts

    def types(self) -> tuple[list[str], NDArray[np.int32]]:
        """The distinct words, the empty one first, and each field's row among them."""
        index = KeyIndex(np.array([EMPTY_HASH]), len(self.hashes) // 16)
        rows = index.add(self.hashes)
        examples = self.spans.take(example_of_each(rows, index.count)[1:])
        return ["", *unpack_strings(examples.pack())], rows
