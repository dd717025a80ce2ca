"""Pruning: the few labels that stay candidates for a word, and for a token."""

from typing import Any, NamedTuple

import numpy as np

from ..kernels.compiled import subkernel
from ..kernels.instructions import greater, lesser
from ..storage import Stored, require
from .lattice import Lattice, Singles

_HALVINGS = 9  # enough to narrow the usual margins to one unit
# In nats. Scores relative to a word's best must fit 16 bits.
_WIDEST = 1000


class Pruning(NamedTuple):
    """How far below a word's best label, in nats, another may lie and stay."""

    margin: float  # by the word alone
    beam: float  # with its neighbours
    shortlist: int  # the most labels that a word keeps

    @classmethod
    def open(cls, stored: Stored) -> "Pruning":
        margin, beam = (stored.setting(name, float) for name in ("margin", "doubt"))
        pruning = cls(margin, beam, stored.setting("shortlist", int))
        require(
            all(0 < limit <= _WIDEST for limit in pruning), "the pruning limits are out of range"
        )
        return pruning

    @classmethod
    def none(cls, labels: int) -> "Pruning":
        return cls(_WIDEST, np.inf, labels)

    def settings(self) -> dict[str, Any]:
        return {"margin": self.margin, "doubt": self.beam, "shortlist": self.shortlist}


class Ranking(NamedTuple):
    """Scratch for `shortlist`. The caller fills in `scores`."""

    scores: Singles  # [option]
    kept_scores: Singles  # those above the floor
    kept_options: Singles

    @classmethod
    def empty(cls, options: int) -> "Ranking":
        return cls(*np.empty((3, options), np.float32))


@subkernel
def shortlist(ranking: Ranking, count: int, low: float, top: float, best: Any) -> int:
    """Fill `best` with the options that score highest, from `top` down to just above `low`.

    Returns how many. It only counts, as that uses vectors and no branches: first to find a floor
    that leaves few options too many, then to give each its place. The first option wins a tie.
    """
    scores, kept_scores, kept_options = ranking
    floor = probe = low
    for _ in range(_HALVINGS):
        reached, bar = np.int32(0), np.float32(probe)
        for option in range(count):
            reached = np.int32(reached + (scores[option] > bar))
        if reached > len(best):
            floor = greater(bar, low)
        elif probe == low:
            break
        else:
            top = probe
        probe = (floor + top) / 2
    kept = np.uint64(0)
    for option in range(count):
        kept_scores[kept], kept_options[kept] = scores[option], option
        kept += np.uint64(scores[option] > floor)
    for i in range(kept):
        place, score, index = np.int32(0), kept_scores[i], kept_options[i]
        for other in range(kept):
            wins_tie = (kept_scores[other] == score) & (kept_options[other] < index)
            place = np.int32(place + ((kept_scores[other] > score) | wins_tie))
        if place < len(best):
            best[place] = index
    return lesser(np.int64(kept), len(best))  # type: ignore[no-any-return]


@subkernel
def prune(nodes: Lattice, low: Any, high: Any, beam: float, kept: Any) -> Any:
    """Move the nodes from `low` to `high` that lie within `beam` of their best back to `kept`.

    Returns the new end of the kept nodes.
    """
    labels, scores, top = nodes.labels, nodes.scores, -np.inf
    for node in range(low, high):
        top = greater(top, scores[node])
    for node in range(low, high):
        label, score = labels[node], scores[node]
        labels[kept], scores[kept] = label, score
        kept = np.uint32(kept + (score >= top - beam))
    return kept
