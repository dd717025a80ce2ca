"""Sorting rows of word ids in memory, and summing the counts of equal rows."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..kernels.compiled import kernel

Keys = NDArray[np.uint32]


class Block(NamedTuple):
    """N-grams with figures that can be summed. Columns that `values` lacks count as zero."""

    keys: Keys  # [row, column]
    values: NDArray[np.int64]  # [row, figure]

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


def figures(*columns: ArrayLike) -> NDArray[np.int64]:
    """Columns side by side, for `Block.values`."""
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.int64, casting="unsafe")


def concatenate(blocks: Sequence[Block]) -> Block:
    keys = np.concatenate([block.keys for block in blocks])
    values = np.zeros((len(keys), max(block.values.shape[1] for block in blocks)), np.int64)
    start = 0
    for block in blocks:
        values[start : start + block.rows, : block.values.shape[1]] = block.values
        start += block.rows
    return Block(keys, values)


@kernel
def _pack(
    keys: Keys,
    order: NDArray[np.int64],
    first: int,
    stop: int,
    width: int,
    index_bits: int,
    packed: NDArray[np.uint64],
) -> None:
    """Each row's columns from `first` to `stop`, `width` bits each, then its place in `order`."""
    for i in range(len(order)):
        digits = 0
        for column in range(first, stop):
            digits = digits << width | keys[order[i], column]
        packed[i] = digits << index_bits | i


def sort_order(keys: Keys) -> NDArray[np.int64]:
    """The stable order that sorts rows.

    NumPy sorts plain integers many times faster than it sorts indices or records. So each pass
    packs as many columns as fit, with the row's place, into one integer: last columns first.
    """
    order = np.arange(len(keys))
    index_bits = len(keys).bit_length()
    width = max(1, int(keys.max(initial=0)).bit_length())
    step = (64 - index_bits) // width
    for stop in range(keys.shape[1], 0, -step):
        packed = np.empty(len(keys), np.uint64)
        _pack(keys, order, max(0, stop - step), stop, width, index_bits, packed)
        packed.sort()
        packed &= np.uint64((1 << index_bits) - 1)
        places = packed.view(np.int64)
        order = places if stop == keys.shape[1] else order.take(places)
    return order


@kernel
def _sum_neighbours(keys: Keys, values: NDArray[np.int64]) -> int:
    """Sum equal neighbours in place, and return the number of rows left."""
    last = 0
    for row in range(1, len(keys)):
        differs = 0
        for column in range(keys.shape[1]):
            differs |= keys[row, column] != keys[last, column]
        if_same = differs - 1  # a mask, since a branch here cannot be predicted
        for figure in range(values.shape[1]):
            values[last + differs, figure] = values[row, figure] + (values[last, figure] & if_same)
        last += differs
        for column in range(keys.shape[1]):
            keys[last, column] = keys[row, column]
    return min(last + 1, len(keys))


def sum_sorted(keys: Keys, values: NDArray[np.int64]) -> Block:
    """One row for each distinct key of sorted rows. `values` is used up."""
    keys = np.require(keys, requirements=["C", "OWNDATA"])
    rows = _sum_neighbours(keys, values)
    # Views would keep the rows that were summed away in memory.
    return Block(keys[:rows].copy(), values[:rows].copy())


def sort_and_sum(block: Block) -> Block:
    """One row for each distinct key, in order."""
    keys = np.ascontiguousarray(block.keys)
    order = sort_order(keys)
    return sum_sorted(keys.take(order, axis=0), block.values.take(order, axis=0))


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
