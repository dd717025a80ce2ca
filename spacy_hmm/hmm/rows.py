"""Sparse rows of weights: one row for each feature, one entry for each part that it bears on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import prefetch, subkernel
from ..storage import Stored, require
from .lattice import Ints

# Weights are stored as whole numbers of this fraction of a nat.
UNITS_PER_NAT = 32
KEY, START = 0, 1
# Its low bits name no slot, so no feature has this key.
_LAST_KEY = 0xFFFFFFFF

Numbers = NDArray[np.uint16]


def part_type(part_count: int) -> type[np.uint8 | np.uint16]:
    return np.uint8 if part_count <= 256 else np.uint16


class SortedRows(NamedTuple):
    """Rows in the order of their 32-bit keys, so that one look-up finds keys that lie together."""

    directory: Ints  # [bucket] the first row whose key is in this bucket or a later one
    heads: NDArray[np.uint32]  # [row + 1, 2] KEY and START; the last key is above all others
    parts: NDArray[Any]  # [entry]
    weights: NDArray[np.int8]  # [entry]

    @classmethod
    def open(cls, stored: Stored, part_count: int) -> "SortedRows":
        keys = stored.array("feature_keys", np.uint32)
        sizes = stored.array("feature_sizes", np.uint16)
        parts = stored.array("entry_parts", part_type(part_count))
        weights = stored.array("entry_weights", np.int8)
        require(
            len(keys) == len(sizes)
            and sizes.sum() == len(parts) == len(weights)
            and (keys[1:] > keys[:-1]).all()
            and parts.max(initial=0) < part_count,
            "the features do not match their weights",
        )
        heads = np.zeros((len(keys) + 1, 2), np.uint32)
        heads[:-1, KEY], heads[-1, KEY], heads[1:, START] = keys, _LAST_KEY, np.cumsum(sizes)
        buckets = np.bincount(keys.astype(np.int64) * len(heads) >> 32, minlength=len(heads))
        return cls((np.cumsum(buckets) - buckets).astype(np.int32), heads, parts, weights)

    def entries(self) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """[row] the keys, and [entry] the rows."""
        sizes = np.diff(self.heads[:, START])
        return self.heads[:-1, KEY], np.repeat(np.arange(len(sizes)), sizes)


@subkernel
def find_rows(rows: SortedRows, keys: NDArray[np.uint32], count: int, found: Ints) -> None:
    """For each of the first `count` keys, the first row whose key is that or greater.

    Each step is taken for all the keys before the next, so that their cache misses overlap.
    """
    directory, heads, parts, weights = rows
    for i in range(count):
        found[i] = np.int64(keys[i]) * len(directory) >> 32
        prefetch(directory, found[i])
    for i in range(count):
        found[i] = directory[np.uint32(found[i])]
        prefetch(heads, found[i] * heads.shape[1])
    for i in range(count):
        row = np.uint32(found[i])
        row += np.uint32(heads[row, KEY] < keys[i])  # the usual case, without a branch
        while heads[row, KEY] < keys[i]:
            row += np.uint32(1)
        found[i] = row
        prefetch(parts, np.int64(heads[row, START]))
        prefetch(weights, np.int64(heads[row, START]))


@subkernel
def add_row(
    totals: NDArray[Any],
    parts: NDArray[Any],
    weights: NDArray[Any],
    start: int,
    end: int,
    shared: int,
) -> None:
    """Add one feature's weights. A row that begins with every shared part is added as a vector."""
    if end - start >= shared and parts[start + shared - 1] == shared - 1:
        for part in range(shared):
            totals[part] += weights[np.uint64(start + part)]
        start += shared
    for entry in range(np.uint32(start), np.uint32(end)):
        totals[parts[entry]] += weights[entry]


@subkernel
def label_score(totals: NDArray[Any], label_parts: Numbers, label: int) -> Any:
    """The sum over the label's parts, of which there are at least two, counting padding."""
    row = np.uint32(label)
    score = totals[label_parts[row, 0]] + totals[label_parts[row, 1]]
    for i in range(2, label_parts.shape[1]):
        score += totals[label_parts[row, i]]
    return score


@subkernel
def shortlist(scores: NDArray[Any], count: int, floor: float, best: NDArray[Any]) -> int:
    """Fill `best` with the indices of the top scores above `floor`, in order. Returns how many."""
    listed = 0
    for index in range(count):
        score = scores[index]
        if score > floor:
            place = min(listed, len(best) - 1)
            while place and scores[best[place - 1]] < score:
                best[place] = best[place - 1]
                place -= 1
            best[place] = index
            listed = min(listed + 1, len(best))
            if listed == len(best):
                floor = float(scores[best[listed - 1]])
    return listed
