"""Words as UTF-8 bytes: hashing and splitting them without making Python strings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError
from ..kernels.compiled import kernel, subkernel
from ..kernels.hashing import KeyIndex, mix
from ..storage import frozen

# Packed words each end in a byte that UTF-8 never holds, as in `storage.pack_strings`.
WORD_END, WORD_END_BYTE = "\udcff", 0xFF
# The hash of a line end and of the empty word. It sorts first, as BOUNDARY does.
EMPTY_HASH = np.uint64(0)

TAB, NEWLINE, SPACE = b"\t\n "
# What KenLM splits on. Other white space, such as a no-break space, is part of a word.
SEPARATORS = b" \t\n\r\0"
_SEPARATOR_BITS = sum(1 << byte for byte in SEPARATORS)

_FNV_OFFSET = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)


def join_words(words: Iterable[str]) -> str:
    """One string, which can be folded in one call, with WORD_END after each word."""
    parts = [*words, ""]
    joined = WORD_END.join(parts)
    if joined.count(WORD_END) >= len(parts):
        word = next(word for word in parts if WORD_END in word)
        raise SpacyHmmError(f"The word {word!r} is not valid text. Check the encoding of its file.")
    return joined


def encode(joined: str) -> NDArray[np.uint8]:
    return np.frombuffer(joined.encode(errors="surrogateescape"), np.uint8)


def decode(packed: NDArray[np.uint8]) -> str:
    return packed.tobytes().decode(errors="surrogateescape")


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return decode(packed).split(WORD_END)[:-1]


@subkernel
def _add_byte(state: np.uint64, byte: int) -> np.uint64:
    return (state ^ np.uint64(byte)) * _FNV_PRIME


@kernel
def _hash_packed(packed: NDArray[np.uint8], hashes: NDArray[np.uint64]) -> None:
    """FNV-1a of each word, scrambled so that the order of hashes says nothing about the words."""
    word, state = np.int64(0), _FNV_OFFSET
    for i in range(len(packed)):
        if packed[i] != WORD_END_BYTE:
            state = _add_byte(state, packed[i])
        else:
            hashes[word] = EMPTY_HASH if state == _FNV_OFFSET else mix(state, state)
            word, state = word + 1, _FNV_OFFSET


def hash_packed(packed: bytes) -> NDArray[np.uint64]:
    hashes = np.empty(packed.count(WORD_END_BYTE), np.uint64)
    _hash_packed(np.frombuffer(packed, np.uint8), hashes)
    return hashes


def hash_joined(joined: str) -> NDArray[np.uint64]:
    """The hash of each word in the result of `join_words`."""
    return hash_packed(joined.encode(errors="surrogateescape"))


def hash_words(words: Iterable[str]) -> NDArray[np.uint64]:
    return hash_joined(join_words(words))


@kernel
def _copy_spans(
    text: NDArray[np.uint8],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    packed: NDArray[np.uint8],
) -> None:
    written = 0
    for span in range(len(starts)):
        for i in range(starts[span], ends[span]):
            packed[written] = text[i]
            written += 1
        packed[written] = WORD_END_BYTE
        written += 1


def pack_spans(
    text: NDArray[np.uint8], starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> NDArray[np.uint8]:
    """The given stretches of `text` as packed words."""
    packed = np.empty(int((ends - starts).sum()) + len(starts), np.uint8)
    _copy_spans(frozen(text), starts, ends, packed)
    return packed


def word_spans(packed: NDArray[np.uint8]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each packed word starts and ends."""
    ends = np.flatnonzero(packed == WORD_END_BYTE)
    return np.append(0, ends + 1)[:-1], ends


def select_words(packed: NDArray[np.uint8], rows: NDArray[np.integer]) -> NDArray[np.uint8]:
    starts, ends = word_spans(packed)
    return pack_spans(packed, starts[rows], ends[rows])


@kernel
def _split_fields(
    text: NDArray[np.uint8],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    hashes: NDArray[np.uint64],
) -> int:
    """Split at SEPARATORS, hashing as `_hash_packed` does. Returns the number of fields."""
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


class Fields(NamedTuple):
    """Lines split on white space. The end of a line is one more field, an empty one."""

    text: NDArray[np.uint8]
    starts: NDArray[np.int64]  # [field] offset in `text`
    ends: NDArray[np.int64]
    hashes: NDArray[np.uint64]

    @classmethod
    def split(cls, lines: bytes) -> "Fields":
        """Split whole lines, the last of which ends in a line end too."""
        text = np.frombuffer(lines, np.uint8)
        most = np.count_nonzero(text <= SPACE) + lines.count(NEWLINE)
        starts, ends = np.empty((2, most), np.int64)
        hashes = np.empty(most, np.uint64)
        count = _split_fields(text, starts, ends, hashes)
        return cls(text, starts[:count], ends[:count], hashes[:count])

    def lines(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each line's first field, and its number of fields without the line end."""
        line_ends = np.flatnonzero(self.hashes == EMPTY_HASH)
        firsts = np.append(0, line_ends + 1)[:-1]
        return firsts, line_ends - firsts

    def pack(self, fields: NDArray[np.int64]) -> NDArray[np.uint8]:
        return pack_spans(self.text, self.starts[fields], self.ends[fields])

    def word(self, field: int) -> str:
        return decode(self.text[self.starts[field] : self.ends[field]])

    def types(self) -> tuple[list[str], NDArray[np.int32]]:
        """The distinct words, the empty one first, and each field's row among them."""
        index = KeyIndex(np.array([EMPTY_HASH]), len(self.hashes) // 16)
        rows = index.add(self.hashes)
        examples = np.empty(index.count, np.int64)
        examples[rows] = np.arange(len(rows))
        return ["", *unpack_words(self.pack(examples[1:]))], rows


def join_blocks(blocks: Iterable[tuple[int, str]], size: int) -> Iterator[tuple[int, str]]:
    """Blocks of at least `size` characters, but for the last. Decompressors give small ones."""
    waiting: list[str] = []
    length = first_line = 0
    for line, block in blocks:
        if not waiting:
            first_line = line
        waiting.append(block)
        length += len(block)
        if length >= size:
            yield first_line, "".join(waiting)
            waiting, length = [], 0
    if waiting:
        yield first_line, "".join(waiting)
