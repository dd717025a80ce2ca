"""Lattices, and the decoder's calls on them: the best path, posteriors and the n-best paths.

A lattice has one layer of nodes for each position. Its first and last layers, and those between
sentences, hold one node, whose label is BOUNDARY. A path scores, in nats, the sum of its nodes'
scores and of `transitions[label of a node, state of the node before]`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError
from ..kernels.compiled import kernel
from ..storage import frozen
from .recursions import Layer, Sums, backward_pass, forward_pass, viterbi_pass

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int32]

MOST_PATHS = 10_000
_MOST_PATH_CELLS = 1 << 26
_MOST_NODES = 1 << 28

_viterbi, _forward, _backward = kernel(viterbi_pass), kernel(forward_pass), kernel(backward_pass)


class Lattice(NamedTuple):
    """The layer before position t is cut into `blocks[t]` equal runs, and node i of layer t follows
    the nodes of run `i % blocks[t]`. A first-order model has one run, and its states are labels.
    """

    starts: Ints  # [position + 1] each layer's first node
    labels: Ints  # [node]
    scores: Floats  # [node]
    states: Ints  # [node]
    blocks: Ints  # [position]

    @classmethod
    def first_order(cls, starts: Ints, labels: Ints, scores: Floats) -> "Lattice":
        blocks = np.empty(len(starts) - 1, np.int32)
        blocks.fill(1)
        return cls(starts, labels, scores, labels, blocks)

    @staticmethod
    def lanes() -> int:
        return 1

    def layer(self, position: int) -> Layer:
        at = np.uint64(position)
        first, end = np.int64(self.starts[at]), np.int64(self.starts[at + np.uint64(1)])
        return Layer(first, first, first, end - first, np.int64(self.blocks[at]))

    def positions(self) -> NDArray[np.int64]:
        """The position of each node."""
        return np.repeat(np.arange(len(self.blocks)), np.diff(self.starts))


@dataclass(frozen=True, eq=False)
class Transitions:
    scores: Floats  # [label, state before] read-only
    live_odds: Floats | None = None  # from a trainer that changes the scores, and these with them

    @cached_property
    def odds(self) -> Floats:
        return frozen(np.exp(self.scores) if self.live_odds is None else self.live_odds)


class Paths(NamedTuple):
    labels: Ints  # [path, position] best first
    scores: Floats  # [path]


class Posteriors(NamedTuple):
    nodes: Floats  # [node] the probability that the path goes through it
    log_total: float  # the log of the sum of exp(score) over all paths


def require_room(nodes: int) -> None:
    if nodes > _MOST_NODES:
        raise SpacyHmmError(
            f"The input has {nodes:,} candidate states, and the limit is {_MOST_NODES:,}, which "
            "takes about 8 GB. Pass it in shorter pieces."
        )


def viterbi(lattice: Lattice, transitions: Transitions) -> tuple[Ints, float]:
    """The best path's labels and its score, which is -inf if no path is possible."""
    path = np.empty(len(lattice.blocks), np.int32)
    return path, _viterbi(lattice, transitions.scores, np.empty(len(lattice.labels)), None, path)


def _summed(
    lattice: Lattice, transitions: Transitions, log_inflows: Floats | None = None
) -> tuple[Sums, float]:
    sums, positions = Sums.empty(len(lattice.labels)), len(lattice.blocks)
    tables = transitions.scores, transitions.odds
    return sums, _forward(lattice, positions, *tables, None, sums, log_inflows)


def log_total(lattice: Lattice, transitions: Transitions) -> float:
    """The log of the sum of exp(score) over all paths."""
    return _summed(lattice, transitions)[1]


def log_inflows(lattice: Lattice, transitions: Transitions) -> Floats:
    """[node] the log of the sum of exp(score) over the paths to it, without its own score."""
    found = np.full(len(lattice.labels), -np.inf)
    _summed(lattice, transitions, found)
    return found


def posteriors(
    lattice: Lattice, transitions: Transitions, edges: Floats | None = None
) -> Posteriors:
    """All posteriors are 0 if no path is possible. `edges` collects expected transition counts."""
    sums, total = _summed(lattice, transitions)
    if total == -np.inf:
        return Posteriors(np.zeros(len(lattice.labels)), total)
    edges = np.empty((0, 0)) if edges is None else edges
    _backward(lattice, len(lattice.blocks), transitions.scores, transitions.odds, sums, edges)
    return Posteriors(sums.shares, total)


@kernel
def _best_paths(
    lattice: Lattice, transitions: Floats, best: Floats, back: Ints, taken: Ints, paths: Ints
) -> None:
    """Merge, at each node, the sorted lists of the nodes before it.

    best: [node, rank] scores, at first -inf. back: [node, rank, 2] the node and rank before.
    """
    starts, labels, scores, states, blocks = lattice
    best[0, 0] = 0.0
    for position in range(1, len(blocks)):
        low, high = starts[position - 1], starts[position]
        first, run = low, (high - low) // blocks[position]
        for node in range(high, starts[position + 1]):
            into = transitions[labels[node]]
            for before in range(first, first + run):
                taken[before] = 0
            for rank in range(len(paths)):
                top, source = -np.inf, first
                for before in range(first, first + run):
                    score = best[before, taken[before]] + into[states[before]]
                    if score > top:
                        top, source = score, before
                if top == -np.inf:
                    break
                best[node, rank] = top + scores[node]
                back[node, rank, 0], back[node, rank, 1] = source, taken[source]
                taken[source] += 1
            first = low if first + run == high else first + run
    for path in range(len(paths)):
        node, rank = len(labels) - 1, path
        for position in range(len(blocks) - 1, -1, -1):
            paths[path, position] = labels[node]
            node, rank = back[node, rank, 0], back[node, rank, 1]


def best_paths(lattice: Lattice, transitions: Transitions, k: int) -> Paths:
    """The k best paths, or all that are possible if those are fewer."""
    nodes = len(lattice.labels)
    if not (isinstance(k, int | np.integer) and 1 <= k <= MOST_PATHS):
        raise SpacyHmmError(f"k is {k!r}. Give a whole number from 1 to {MOST_PATHS:,}.")
    if k > _MOST_PATH_CELLS // nodes:
        raise SpacyHmmError(
            f"{k:,} paths through {nodes:,} candidate states would take over 1 GB. Lower k, or "
            "pass one sentence at a time."
        )
    best = np.full((nodes, k), -np.inf)
    back = np.zeros((nodes, k, 2), np.int32)
    paths = np.empty((k, len(lattice.blocks)), np.int32)
    _best_paths(lattice, transitions.scores, best, back, np.empty(nodes, np.int32), paths)
    possible = best[-1] > -np.inf
    return Paths(paths[possible], best[-1, possible])


@kernel
def _pair_nodes(single: Lattice, pair_states: Ints, paired: Lattice) -> None:
    paired.labels[0], paired.scores[0], paired.states[0] = 0, 0.0, pair_states[0, 0]
    for position in range(1, len(single.blocks)):
        low, pair = single.starts[position - 1], paired.starts[position]
        for node in range(single.starts[position], single.starts[position + 1]):
            label = single.labels[node]
            for before in range(low, low + paired.blocks[position]):
                paired.labels[pair], paired.scores[pair] = label, single.scores[node]
                paired.states[pair] = pair_states[single.labels[before], label]
                pair += 1


def second_order(single: Lattice, pair_states: Ints) -> Lattice:
    """A node for each label with each label before it, in state `pair_states[before, label]`.

    The state at a BOUNDARY must not depend on the label before.
    """
    widths = np.diff(single.starts)
    blocks = np.ones_like(widths)
    blocks[1:] = np.where(single.labels[single.starts[1:-1]], widths[:-1], 1)
    ends = np.cumsum(widths * blocks, dtype=np.int64)
    require_room(int(ends[-1]))
    starts = np.zeros_like(single.starts)
    starts[1:] = ends
    labels, states = np.empty((2, starts[-1]), np.int32)
    paired = Lattice(starts, labels, np.empty(starts[-1]), states, blocks)
    _pair_nodes(single, pair_states, paired)
    return paired
