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

# The columns of `heads` are the first two. A query adds the row with its KEY, whose entries run
# from START to END, to the totals from its TARGET on. The last two fields list whole rows.
KEY, START, END, TARGET, _WHOLE_START, _WHOLE_TARGET = range(6)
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


def room_for_queries() -> Unsigned:
    """[field, query] for `add_features`."""
    return np.empty((_WHOLE_TARGET + 1, MOST_QUERIES), np.uint32)


@subkernel
def is_whole(parts: NDArray[Any], start: int, end: int, shared: int) -> bool:
    """Whether a row begins with every shared part, so that those can be added as a vector."""
    last = parts[lesser(start + shared, end) - 1]
    return (end - start >= shared) & (last == shared - 1)  # type: ignore[no-any-return]


@subkernel
def _find(rows: SortedRows, shared: int, queries: Unsigned, count: int) -> np.uint64:
    """Keep the queries that have a row, with its START and END. Returns their number."""
    directory, heads, parts, weights = rows
    for i in range(count):
        bucket = queries[START, i] = queries[KEY, i] * np.uint64(len(directory)) >> _KEY_BITS
        prefetch(directory, bucket)
    for i in range(count):
        row = queries[START, i] = directory[queries[START, i]]
        prefetch(heads, row * 2)
    found = _ZERO
    for i in range(count):
        key, row = queries[KEY, i], np.uint64(queries[START, i])
        row += np.uint64(heads[row, KEY] < key)
        row += np.uint64(heads[row, KEY] < key)
        while heads[row, KEY] < key:
            row += _ONE
        start, end = heads[row, START], heads[row + _ONE, START]
        queries[START, found], queries[END, found] = start, end
        queries[TARGET, found] = queries[TARGET, i]
        for entry in start, lesser(np.uint32(start + shared), end):
            prefetch(parts, entry)
            prefetch(weights, entry)
        found += np.uint64(heads[row, KEY] == key)
    return found


@subkernel
def add_features(
    rows: SortedRows, shared: int, queries: Unsigned, count: int, totals: Units
) -> None:
    """Carry out the first `count` of `queries` [field, query], which have a KEY and a TARGET."""
    _, _, parts, weights = rows
    found = _find(rows, shared, queries, count)
    whole = left = _ZERO
    for i in range(found):
        start, end, target = queries[START, i], queries[END, i], queries[TARGET, i]
        vector = np.uint64(is_whole(parts, start, end, shared))
        queries[_WHOLE_START, whole], queries[_WHOLE_TARGET, whole] = start, target
        whole += vector
        rest = queries[START, left] = start + vector * np.uint64(shared)
        queries[END, left], queries[TARGET, left] = end, target
        left += np.uint64(rest < end)
    for i in range(whole):
        start, target = queries[_WHOLE_START, i], queries[_WHOLE_TARGET, i]
        for part in range(0, shared, LANES):
            add_lanes(totals, target + part, weights, start + part)
    while left:
        unfinished, left = left, _ZERO
        for i in range(unfinished):
            start, end, target = queries[START, i], queries[END, i], queries[TARGET, i]
            for step in range(_ENTRIES_AT_ONCE):
                entry = np.uint64(lesser(start + step, len(parts) - 1))
                totals[target + parts[entry]] += weights[entry] * (start + step < end)
            queries[START, left] = start + _ENTRIES_AT_ONCE
            queries[END, left], queries[TARGET, left] = end, target
            left += np.uint64(start + _ENTRIES_AT_ONCE < end)


@subkernel
def label_score(totals: NDArray[Any], first: int, label_parts: Numbers, label: int) -> Any:
    """The sum of `totals[first + part]` over the label's parts, of which there are at least two."""
    row, at = np.uint32(label), np.uint64(first)
    score = totals[at + label_parts[row, 0]] + totals[at + label_parts[row, 1]]
    for i in range(2, label_parts.shape[1]):
        score += totals[at + label_parts[row, i]]
    return score
