"""Sorting rows of word ids in memory, and summing the counts of equal rows."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Keys = NDArray[np.uint32]


class Block(NamedTuple):
    """N-grams with figures that can be summed. Columns that `values` lacks count as zero."""

    keys: Keys  # [row, column]
    values: NDArray[np.int64]  # [row, figure]

    @staticmethod
    def of(keys: Keys, figures: Mapping[int, ArrayLike]) -> "Block":
        """From the values of some figures, by their columns."""
        values = np.zeros((len(keys), max(figures) + 1), np.int64)
        for figure, column in figures.items():
            values[:, figure] = column
        return Block(keys, values)

    @property
    def rows(self) -> int:
        return len(self.keys)

    def slice(self, start: int, stop: int | None = None) -> "Block":
        return Block(self.keys[start:stop], self.values[start:stop])

    def select(self, mask: NDArray[np.bool_]) -> "Block":
        return Block(self.keys.compress(mask, axis=0), self.values.compress(mask, axis=0))

    def column(self, figure: int) -> NDArray[np.int64]:
        if figure < self.values.shape[1]:
            return self.values[:, figure]
        return np.zeros(self.rows, np.int64)


def concatenate(blocks: Sequence[Block]) -> Block:
    keys = np.concatenate([block.keys for block in blocks])
    values = np.zeros((len(keys), max(block.values.shape[1] for block in blocks)), np.int64)
    start = 0
    for block in blocks:
        values[start : start + block.rows, : block.values.shape[1]] = block.values
        start += block.rows
    return Block(keys, values)


def pack_columns(columns: Iterable[Keys], width: int) -> NDArray[np.uint64]:
    """Each row as one integer that sorts as the row does, with `width` bits for each column."""
    first, *others = columns
    packed = first.astype(np.uint64)
    for column in others:
        packed <<= np.uint64(width)
        packed |= column
    return packed


def sort_order(keys: Keys) -> NDArray[np.int64]:
    """The stable order that sorts rows.

    NumPy sorts plain integers many times faster than it sorts indices or records. So each pass
    packs as many columns as fit, with the row's place, into one integer: last columns first.
    """
    order = places = np.arange(len(keys))
    index_bits = len(keys).bit_length()
    width = max(1, int(keys.max(initial=0)).bit_length())
    step = (64 - index_bits) // width
    for stop in range(keys.shape[1], 0, -step):
        packed = pack_columns(keys.T[max(0, stop - step) : stop], width)
        packed = packed if order is places else packed.take(order)
        packed <<= np.uint64(index_bits)
        packed |= places.view(np.uint64)
        packed.sort()
        packed &= np.uint64((1 << index_bits) - 1)
        order = packed.view(np.int64) if order is places else order.take(packed.view(np.int64))
    return order


def group_starts(keys: Keys) -> NDArray[np.bool_]:
    """Which of sorted rows differ from the row before."""
    is_first = np.zeros(len(keys), bool)
    is_first[:1] = True
    for column in keys.T:
        is_first[1:] |= column[1:] != column[:-1]
    return is_first


def sum_sorted(block: Block) -> Block:
    """One row for each distinct key of sorted rows."""
    firsts = np.flatnonzero(group_starts(block.keys))
    return Block(block.keys.take(firsts, axis=0), np.add.reduceat(block.values, firsts))


def sort_and_sum(block: Block) -> Block:
    """One row for each distinct key, in order."""
    order = sort_order(block.keys)
    return sum_sorted(Block(block.keys.take(order, axis=0), block.values.take(order, axis=0)))


def whole_contexts(blocks: Iterator[Block], rows: int) -> Iterator[Block]:
    """Sorted n-grams again, in blocks of about `rows` that never part those of one context.

    Unigrams, which all have the empty context, are parted anywhere.
    """
    waiting: list[Block] = []
    waiting_rows = 0
    for block in blocks:
        if waiting_rows + block.rows >= rows:
            last_context = block.keys[-1, :-1].tolist()
            cut = block.rows - 1
            if last_context:
                cut = bisect_left(block.keys, last_context, key=lambda key: key[:-1].tolist())
            if cut:
                yield concatenate([*waiting, block.slice(0, cut)])
                block, waiting, waiting_rows = block.slice(cut), [], 0
        waiting.append(block)
        waiting_rows += block.rows
    if waiting:
        yield concatenate(waiting)
