"""Co-occurrence counts: how often each noun has filled each slot. New text adds to them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...storage import Stored, require
from .lexicon import CLASS_COUNT, CLASSES, UNIT, Lexicon

KIND = "tallies"
MOST_COUNTED = 255
# What a class's lift is stored as when it fills a slot exactly as often as it fills any other.
LIFT_UNIT = 64

# A slot's shares of the classes start as if it had this many typical fillers.
_PRIOR_FILLERS = 3.0
_NOUN_BITS = 16


class PairCounts(NamedTuple):
    """Distinct pairs [pair], in order."""

    slots: NDArray[np.int64]
    nouns: NDArray[np.int64]
    counts: NDArray[np.float64]


class PairCounter:
    """Counts (slot, noun) pairs, in memory that grows with the number of distinct ones."""

    def __init__(self) -> None:
        self._keys, self._counts = [np.empty(0, np.int64)], [np.empty(0)]  # merged, then waiting
        self._waiting = 0

    def add(self, slots: NDArray[np.integer], nouns: ArrayLike, counts: ArrayLike) -> None:
        """Pairs with an unknown slot are left out."""
        self._keys.append((slots.astype(np.int64) << _NOUN_BITS | np.asarray(nouns))[slots > 0])
        self._counts.append(np.asarray(counts, float)[slots > 0])
        self._waiting += len(slots)
        if self._waiting > len(self._keys[0]):
            self.totals()

    def totals(self) -> PairCounts:
        keys, places = np.unique(np.concatenate(self._keys), return_inverse=True)
        counts = np.bincount(places, np.concatenate(self._counts)).astype(float)
        self._keys, self._counts, self._waiting = [keys], [counts], 0
        return PairCounts(*divmod(keys, 1 << _NOUN_BITS), counts)


class Cooccurrences(NamedTuple):
    starts: NDArray[np.int64]  # [slot + 1] its first pair
    nouns: NDArray[np.uint16]  # [pair] ascending within a slot
    counts: NDArray[np.uint8]  # [pair]
    lifts: NDArray[np.int8]  # [slot, class]
    slot_sizes: NDArray[np.float32]  # [slot] log(1 + count)
    noun_sizes: NDArray[np.float32]  # [noun] log(1 + count)

    def counter(self) -> PairCounter:
        """A counter that starts from these counts."""
        slots, counter = np.repeat(np.arange(len(self.lifts)), np.diff(self.starts)), PairCounter()
        counter.add(slots, self.nouns, self.counts)
        return counter


def read_counts(stored: Stored, lexicon: Lexicon) -> Cooccurrences:
    require(stored.kind == KIND, f"the pair counts are of the kind {stored.kind!r}")
    starts, nouns = stored.array("starts", np.int64), stored.array("nouns", np.uint16)
    counts, lifts = stored.array("counts", np.uint8), stored.array("lifts", np.int8, 2)
    slot_sizes, noun_sizes = (stored.array(f"{of}_sizes", np.float32) for of in ("slot", "noun"))
    slots = len(lexicon.profiles.slots)
    require(
        lifts.shape == (slots, CLASS_COUNT)
        and len(starts) - 1 == len(slot_sizes) == slots
        and len(noun_sizes) == len(lexicon.profiles.nouns) > nouns.max(initial=0)
        and np.isfinite(slot_sizes.sum() + noun_sizes.sum()),
        "the pair counts do not match the lexicon",
    )
    require(
        starts[0] == 0 and (np.diff(starts) >= 0).all() and starts[-1] == len(nouns) == len(counts),
        "a slot's pairs lie outside the counts",
    )
    return Cooccurrences(starts, nouns, counts, lifts, slot_sizes, noun_sizes)


def store_counts(pairs: PairCounts, lexicon: Lexicon) -> Stored:
    slots, nouns, counts = pairs.slots, pairs.nouns, np.minimum(np.ceil(pairs.counts), MOST_COUNTED)
    slot_count, noun_count = len(lexicon.profiles.slots), len(lexicon.profiles.nouns)
    # Many different fillers say more about a class than one filler many times.
    weights, shares = np.sqrt(counts), lexicon.profiles.nouns[:, CLASSES].T.copy()
    totals = [np.bincount(slots, weights * share[nouns] / UNIT, slot_count) for share in shares]
    seen = np.column_stack(totals)  # [slot, class]
    usual = (seen.sum(axis=0) + 1) / (seen.sum() + CLASS_COUNT)
    smoothed = seen + _PRIOR_FILLERS * usual
    lifts = smoothed / smoothed.sum(axis=1, keepdims=True) / usual
    table = Cooccurrences(
        starts=np.searchsorted(slots, np.arange(slot_count + 1)).astype(np.int64),
        nouns=nouns.astype(np.uint16),
        counts=counts.astype(np.uint8),
        lifts=np.minimum(np.rint(LIFT_UNIT * lifts), UNIT).astype(np.int8),
        slot_sizes=np.log1p(np.bincount(slots, counts, slot_count), dtype=np.float32),
        noun_sizes=np.log1p(np.bincount(nouns, counts, noun_count), dtype=np.float32),
    )
    return Stored(KIND, {}, table._asdict())
