"""Hashes, and a hash table that kernels can read."""

import numpy as np
from numpy.typing import NDArray

from .compiled import kernel, subkernel
from .instructions import prefetch

MISSING = -1

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_AHEAD = 24  # how many queries early each step of a look-up is fetched


@subkernel
def mix(first: int | np.integer, second: int | np.integer) -> np.uint64:
    """One hash of two integers, in order. Stored tables depend on its exact values."""
    state = (np.uint64(first) * _GOLDEN_RATIO + np.uint64(second) + _GOLDEN_RATIO) * _SCRAMBLE
    return state ^ (state >> _HALF)


@subkernel
def _home(slots: NDArray[np.int32], key: np.uint64) -> np.int64:
    return np.int64((key * _GOLDEN_RATIO) >> _HALF) & len(slots) - 1


@subkernel
def _slot_of(keys: NDArray[np.uint64], slots: NDArray[np.int32], key: np.uint64) -> int:
    """The slot that holds `key`, or else the free slot where it belongs."""
    slot = _home(slots, key)
    while slots[slot] != MISSING and keys[slots[slot]] != key:
        slot = (slot + 1) & len(slots) - 1
    return slot  # type: ignore[return-value]


@subkernel
def find(keys: NDArray[np.uint64], slots: NDArray[np.int32], key: np.uint64) -> int:
    """The row of `key` in a KeyIndex, or MISSING."""
    return slots[_slot_of(keys, slots, key)]  # type: ignore[no-any-return]


@kernel
def _look_up(
    keys: NDArray[np.uint64],
    slots: NDArray[np.int32],
    count: int,
    queries: NDArray[np.uint64],
    rows: NDArray[np.int32],
) -> int:
    """Fill in `rows`, adding new keys while `keys` has room. Returns the new count."""
    for i in range(len(queries)):
        if i + 2 * _AHEAD < len(queries):
            prefetch(slots, _home(slots, queries[i + 2 * _AHEAD]))
            prefetch(keys, slots[_home(slots, queries[i + _AHEAD])])
        slot = _slot_of(keys, slots, queries[i])
        if slots[slot] == MISSING and count < len(keys):
            keys[count] = queries[i]
            slots[slot] = count
            count += 1
        rows[i] = slots[slot]
    return count


class KeyIndex:
    """Numbers uint64 keys in the order of their first appearance.

    Kernels read it with `find(index.keys, index.slots, key)`.
    """

    def __init__(self, keys: NDArray[np.uint64], capacity: int = 0) -> None:
        self.reset(keys, capacity)

    def reset(self, keys: NDArray[np.uint64], capacity: int = 0) -> None:
        """Hold only `keys`, with room for `capacity` in all."""
        capacity = max(capacity, len(keys)) + 1
        self.keys = np.zeros(capacity, np.uint64)
        self.slots = np.full(1 << (2 * capacity).bit_length(), MISSING, np.int32)
        self.count = 0
        self.add(keys.copy())

    def add(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The row of each key. New keys get the next rows."""
        rows = np.empty(len(keys), np.int32)
        self.count = _look_up(self.keys, self.slots, self.count, keys, rows)
        while self.count == len(self.keys):
            self.reset(self.keys, 4 * self.count)
            self.count = _look_up(self.keys, self.slots, self.count, keys, rows)
        return rows

    def rows(self, keys: NDArray[np.uint64]) -> NDArray[np.int32]:
        """The row of each key, or MISSING."""
        rows = np.empty(len(keys), np.int32)
        _look_up(self.keys, self.slots, len(self.keys), keys, rows)
        return rows
