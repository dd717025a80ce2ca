"""How often each noun has filled each slot. New text adds to these counts."""

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...storage import Stored, require
from .lexicon import HABITS, UNIT, Lexicon

KIND = "tallies"
MOST_COUNTED = 255
# What a kind's lift is stored as when it fills a slot exactly as often as it fills any other.
LIFT_UNIT = 64

# A slot's shares of the kinds start as if it had this many typical fillers.
_PRIOR_FILLERS = 3.0
_NOUN_BITS = 16


@kernel
def _add_kinds(
    slots: NDArray[np.int64],
    nouns: NDArray[np.int64],
    weights: NDArray[np.float64],
    profiles: NDArray[np.int8],
    totals: NDArray[np.float64],
) -> None:
    """Add each pair's weight to totals [slot, kind], shared among its noun's kinds."""
    for pair in range(len(slots)):
        for kind in range(HABITS):
            totals[slots[pair], kind] += weights[pair] * profiles[nouns[pair], kind] / UNIT


class PairCounter:
    """Counts (slot, noun) pairs, in memory that grows with the number of distinct ones."""

    def __init__(self) -> None:
        self._keys = np.empty(0, np.int64)
        self._counts = np.empty(0, np.float64)
        self._waiting: list[tuple[NDArray[np.int64], NDArray[np.float64]]] = []
        self._waiting_pairs = 0

    def add(self, pairs: NDArray[np.integer], counts: float | NDArray[np.number]) -> None:
        """Count pairs [pair, 2] of a slot and a noun. Those with an unknown slot are left out."""
        known = pairs[:, 0] > 0
        keys = pairs[:, 0].astype(np.int64) << _NOUN_BITS | pairs[:, 1].astype(np.int64)
        self._waiting.append((keys[known], np.broadcast_to(counts, len(keys))[known].astype(float)))
        self._waiting_pairs += len(keys)
        if self._waiting_pairs > len(self._keys):
            self._merge()

    def _merge(self) -> None:
        keys, counts = map(
            np.concatenate, zip((self._keys, self._counts), *self._waiting, strict=True)
        )
        self._keys, places = np.unique(keys, return_inverse=True)
        self._counts = np.bincount(places, counts).astype(float)
        self._waiting, self._waiting_pairs = [], 0

    def totals(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The distinct pairs [pair, 2] in order, and their counts."""
        self._merge()
        return np.column_stack(divmod(self._keys, 1 << _NOUN_BITS)), self._counts


class Tallies:
    def __init__(self, stored: Stored, lexicon: Lexicon) -> None:
        require(stored.kind == KIND, f"the tallies are of the kind {stored.kind!r}")
        self.stored = stored
        self.starts = stored.array("starts", np.int64)  # [slot + 1] its first pair
        self.nouns = stored.array("nouns", np.uint16)  # [pair] ascending within a slot
        self.counts = stored.array("counts", np.uint8)  # [pair]
        self.lifts = stored.array("lifts", np.int8, 2)  # [slot, kind]
        self.slot_sizes = stored.array("slot_sizes", np.float32)  # [slot] log(1 + count)
        self.noun_sizes = stored.array("noun_sizes", np.float32)  # [noun] log(1 + count)
        slots = len(lexicon.slots)
        require(
            self.lifts.shape == (slots, HABITS)
            and len(self.starts) - 1 == len(self.slot_sizes) == slots
            and len(self.noun_sizes) == len(lexicon.nouns) > self.nouns.max(initial=0)
            and np.isfinite(self.slot_sizes.sum() + self.noun_sizes.sum()),
            "the tallies do not match the lexicon",
        )
        require(
            self.starts[0] == 0
            and (self.starts[1:] >= self.starts[:-1]).all()
            and self.starts[-1] == len(self.nouns) == len(self.counts),
            "a slot's pairs lie outside the tallies",
        )

    @staticmethod
    def build(pairs: NDArray[np.int64], counts: NDArray[np.float64], lexicon: Lexicon) -> "Tallies":
        """Tallies of the result of `PairCounter.totals`."""
        slots, nouns = pairs.T.copy()
        counts = np.minimum(np.ceil(counts), MOST_COUNTED)
        slot_count, noun_count = len(lexicon.slots), len(lexicon.nouns)
        # Many different fillers say more about a kind than one filler many times.
        kinds = np.zeros((slot_count, HABITS))
        _add_kinds(slots, nouns, np.sqrt(counts), lexicon.nouns, kinds)
        usual = (kinds.sum(axis=0) + 1) / (kinds.sum() + HABITS)
        shares = kinds + _PRIOR_FILLERS * usual
        lifts = shares / shares.sum(axis=1, keepdims=True) / usual
        arrays = {
            "starts": np.searchsorted(slots, np.arange(slot_count + 1)).astype(np.int64),
            "nouns": nouns.astype(np.uint16),
            "counts": counts.astype(np.uint8),
            "lifts": np.minimum(np.rint(LIFT_UNIT * lifts), UNIT).astype(np.int8),
            "slot_sizes": np.log1p(np.bincount(slots, counts, slot_count), dtype=np.float32),
            "noun_sizes": np.log1p(np.bincount(nouns, counts, noun_count), dtype=np.float32),
        }
        return Tallies(Stored(KIND, {}, arrays), lexicon)

    def counter(self) -> PairCounter:
        """A counter that goes on from these counts."""
        slots = np.repeat(np.arange(len(self.lifts)), np.diff(self.starts))
        counter = PairCounter()
        counter.add(np.column_stack([slots, self.nouns]), self.counts)
        return counter
