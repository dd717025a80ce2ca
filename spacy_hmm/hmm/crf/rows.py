"""Sparse rows of weights: one row for each feature, one entry for each part that it bears on.

Adding rows one by one would spend its time on cache misses and on wrong guesses at branches. So
`add_features` takes each step for many features before the next, fetching ahead what that one
reads. A step always writes its result, and keeps it by moving a count on.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import subkernel
from ...kernels.instructions import LANES, add_lanes, lesser, prefetch
from ...storage import Stored, require

# Weights are stored as whole numbers of this fraction of a nat.
UNITS_PER_NAT = 32

KEY, START = range(2)  # the columns of `heads`
MOST_QUERIES = 400

# Its low bits name no slot, so no feature has this key.
_LAST_KEY = 0xFFFFFFFF
_ENTRIES_AT_ONCE = 4
# Unsigned indices spare the test for negative ones.
_ZERO, _ONE, _KEY_BITS = map(np.uint64, (0, 1, 32))

Numbers = NDArray[np.uint16]
Units = NDArray[np.int16]
Unsigned = NDArray[np.uint32]


def part_type(part_count: int) -> type[np.uint8 | np.uint16]:
    return np.uint8 if part_count <= 256 else np.uint16


class SortedRows(NamedTuple):
    """Rows in the order of their 32-bit keys, so that those of one attribute lie together."""

    directory: Unsigned  # [bucket] the first row whose key is in this bucket or a later one
    heads: Unsigned  # [row + 2, 2] KEY and START; the last two keys are above all others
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
            and sizes.all()
            and sizes.sum() == len(parts) == len(weights)
            and (keys[1:] > keys[:-1]).all()
            and parts.max(initial=0) < part_count,
            "the features do not match their weights",
        )
        heads = np.zeros((len(keys) + 2, 2), np.uint32)
        heads[:-2, KEY], heads[-2:, KEY], heads[1:-1, START] = keys, _LAST_KEY, np.cumsum(sizes)
        buckets = np.bincount(keys.astype(np.int64) * len(heads) >> 32, minlength=len(heads))
        return cls((np.cumsum(buckets) - buckets).astype(np.uint32), heads, parts, weights)

    def entries(self) -> tuple[Unsigned, NDArray[np.int64]]:
        """[row] the keys, and [entry] the rows."""
        sizes = np.diff(self.heads[:-1, START])
        return self.heads[:-2, KEY], np.repeat(np.arange(len(sizes)), sizes)


class Queries(NamedTuple):
    """A query adds the row with its key to the totals from its target on. The rest is scratch."""

    keys: Unsigned
    targets: Unsigned
    starts: Unsigned  # of the row's entries
    ends: Unsigned
    whole_starts: Unsigned  # of the rows that begin with every shared part
    whole_targets: Unsigned

    @classmethod
    def empty(cls) -> "Queries":
        return cls(*np.empty((len(cls._fields), MOST_QUERIES), np.uint32))


@subkernel
def is_whole(parts: NDArray[Any], start: int, end: int, shared: int) -> bool:
    """Whether a row begins with every shared part, so that those can be added as a vector."""
    last = parts[lesser(start + shared, end) - 1]
    return (end - start >= shared) & (last == shared - 1)  # type: ignore[no-any-return]


@subkernel
def _find(rows: SortedRows, shared: int, queries: Queries, count: int) -> np.uint64:
    """Keep the queries that have a row, with its start and end. Returns their number."""
    directory, heads, parts, weights = rows
    for i in range(count):
        bucket = queries.starts[i] = queries.keys[i] * np.uint64(len(directory)) >> _KEY_BITS
        prefetch(directory, bucket)
    for i in range(count):
        row = queries.starts[i] = directory[queries.starts[i]]
        prefetch(heads, row * 2)
    found = _ZERO
    for i in range(count):
        key, row = queries.keys[i], np.uint64(queries.starts[i])
        row += np.uint64(heads[row, KEY] < key)
        row += np.uint64(heads[row, KEY] < key)
        while heads[row, KEY] < key:
            row += _ONE
        start, end = heads[row, START], heads[row + _ONE, START]
        queries.starts[found], queries.ends[found] = start, end
        queries.targets[found] = queries.targets[i]
        for entry in start, lesser(np.uint32(start + shared), end):
            prefetch(parts, entry)
            prefetch(weights, entry)
        found += np.uint64(heads[row, KEY] == key)
    return found


@subkernel
def add_features(
    rows: SortedRows, shared: int, queries: Queries, count: int, totals: Units
) -> None:
    """Carry out the first `count` queries."""
    parts, weights = rows.parts, rows.weights
    found = _find(rows, shared, queries, count)
    whole = left = _ZERO
    for i in range(found):
        start, end, target = queries.starts[i], queries.ends[i], queries.targets[i]
        vector = np.uint64(is_whole(parts, start, end, shared))
        queries.whole_starts[whole], queries.whole_targets[whole] = start, target
        whole += vector
        rest = queries.starts[left] = start + vector * np.uint64(shared)
        queries.ends[left], queries.targets[left] = end, target
        left += np.uint64(rest < end)
    for i in range(whole):
        start, target = queries.whole_starts[i], queries.whole_targets[i]
        for part in range(0, shared, LANES):
            add_lanes(totals, target + part, weights, start + part)
    while left:
        unfinished, left = left, _ZERO
        for i in range(unfinished):
            start, end, target = queries.starts[i], queries.ends[i], queries.targets[i]
            for step in range(_ENTRIES_AT_ONCE):
                entry = np.uint64(lesser(start + step, len(parts) - 1))
                totals[target + parts[entry]] += weights[entry] * (start + step < end)
            queries.starts[left] = start + _ENTRIES_AT_ONCE
            queries.ends[left], queries.targets[left] = end, target
            left += np.uint64(start + _ENTRIES_AT_ONCE < end)


@subkernel
def label_score(totals: NDArray[Any], first: int, label_parts: Numbers, label: int) -> Any:
    """The sum of `totals[first + part]` over the label's parts, of which there are at least two."""
    row, at = np.uint32(label), np.uint64(first)
    score = totals[at + label_parts[row, 0]] + totals[at + label_parts[row, 1]]
    for i in range(2, label_parts.shape[1]):
        score += totals[at + label_parts[row, i]]
    return score
