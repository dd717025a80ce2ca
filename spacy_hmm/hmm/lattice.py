"""The decoder: Viterbi, forward-backward and k best over additive scores in nats.

A lattice has one layer of nodes for each position. Its first and last layers, and those between
sentences, hold one node, whose label is BOUNDARY. A path scores the sum of its nodes' scores and of
`transitions[label of a node, state of the node before]`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError
from ..kernels.compiled import kernel, subkernel
from ..kernels.instructions import greater
from ..storage import frozen

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int32]

MOST_PATHS = 10_000
_MOST_PATH_CELLS = 1 << 26
_MOST_NODES = 1 << 28
# A sum of products this small may have lost terms to underflow, and is redone in logs.
_UNDERFLOW = 1e-250
_VECTOR_RUN = 8  # Shorter runs gain nothing from vectors.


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


@subkernel
def _runs(starts: Ints, blocks: Ints, position: int) -> tuple[int, int, int]:
    """The bounds of the layer before `position`, and the length of its runs."""
    low, high = np.int64(starts[position - 1]), np.int64(starts[position])
    run = high - low if blocks[position] == 1 else (high - low) // blocks[position]
    return low, high, run  # type: ignore[return-value]


@subkernel
def _are_consecutive(states: Ints, low: int, high: int) -> bool:
    """If so, their transitions lie side by side, and can be read as vectors."""
    gaps = 0
    for node in range(low + 1, high):
        gaps += states[np.uint64(node)] != states[np.uint64(node - 1)] + 1
    return gaps == 0


@kernel
def _viterbi(
    starts: Ints,
    labels: Ints,
    scores: Floats,
    states: Ints,
    blocks: Ints,
    transitions: Floats,
    best: Floats,
    path: Ints,
) -> float:
    """Fill `path` [position] with the best labels, and return their score."""
    total = best[0] = 0.0
    for position in range(1, len(blocks)):
        low, high, run = _runs(starts, blocks, position)
        first, in_a_row = low, run >= _VECTOR_RUN and _are_consecutive(states, low, high)
        for node in range(high, starts[position + 1]):
            into = transitions[np.uint32(labels[node])]
            top, shift = -np.inf, states[np.uint64(first)] - first
            for before in range(np.uint64(first), np.uint64(first + run)):
                state = np.int64(before) + shift if in_a_row else states[before]
                top = greater(best[before] + into[np.uint64(state)], top)
            best[node] = top + scores[node]
            first = low if first + run == high else first + run
        # Starting afresh where all paths meet keeps rounding the same alone and in a batch.
        if starts[position + 1] == high + 1:
            total += best[high]
            best[high] = 0.0
    # Finding the steps of one path again is quicker than noting those of every node.
    node = starts[len(blocks) - 1]
    path[0] = labels[0]
    for position in range(len(blocks) - 1, 0, -1):
        low, high, run = _runs(starts, blocks, position)
        first = low if blocks[position] == 1 else low + (node - high) % blocks[position] * run
        path[position] = labels[node]
        into, top, node = transitions[np.uint32(labels[node])], -np.inf, first
        for before in range(first, first + run):
            score = best[np.uint32(before)] + into[np.uint32(states[np.uint32(before)])]
            node = before if score > top else node
            top = greater(score, top)
    return total


def viterbi(lattice: Lattice, transitions: Transitions) -> tuple[Ints, float]:
    """The best path's labels and its score, which is -inf if no path is possible."""
    path = np.empty(len(lattice.blocks), np.int32)
    return path, _viterbi(*lattice, transitions.scores, np.empty(len(lattice.labels)), path)


@subkernel
def _log_inflow(alpha: Floats, states: Ints, into: Floats, first: int, last: int) -> float:
    peak = -np.inf
    for before in range(first, last):
        peak = max(peak, alpha[before] + into[states[before]])
    if peak == -np.inf:
        return peak
    total = 0.0
    for before in range(first, last):
        total += math.exp(alpha[before] + into[states[before]] - peak)
    return peak + math.log(total)


@kernel
def _forward(lattice: Lattice, transitions: Floats, odds: Floats, work: Floats) -> float:
    """Return the log total. `work` [3, node] gets each node's log forward score relative to its
    layer's best, the exponential of that, and the sum that flows into the node.
    """
    starts, labels, scores, states, blocks = lattice
    alpha, share, inflow = work[0], work[1], work[2]
    log_total, alpha[0], share[0] = 0.0, 0.0, 1.0
    for position in range(1, len(blocks)):
        low, high, run = _runs(starts, blocks, position)
        first, peak = low, -np.inf
        for node in range(high, starts[position + 1]):
            into, total = odds[labels[node]], 0.0
            for before in range(np.uint32(first), np.uint32(first + run)):
                total += share[before] * into[np.uint32(states[before])]
            inflow[node] = total
            if total > _UNDERFLOW:
                alpha[node] = scores[node] + math.log(total)
            else:
                into = transitions[labels[node]]
                alpha[node] = scores[node] + _log_inflow(alpha, states, into, first, first + run)
            peak = max(peak, alpha[node])
            first = low if first + run == high else first + run
        if peak == -np.inf:
            return peak
        log_total += peak
        for node in range(high, starts[position + 1]):
            alpha[node] -= peak
            share[node] = math.exp(alpha[node]) if alpha[node] else 1.0
    return log_total


@kernel
def _backward(
    lattice: Lattice, transitions: Floats, odds: Floats, work: Floats, gamma: Floats, edges: Floats
) -> None:
    """Pass each node's posterior `gamma` back to the nodes before it, by their part of its inflow.

    Each edge's posterior is also added to `edges` [label, state], unless that is empty.
    """
    starts, labels, _, states, blocks = lattice
    alpha, share, inflow = work[0], work[1], work[2]
    for position in range(len(blocks) - 1, 0, -1):
        low, high, run = _runs(starts, blocks, position)
        first = low
        if starts[position + 1] == high + 1:
            gamma[high] = 1.0  # Exactly, so that rounding is the same alone and in a batch.
        for node in range(high, starts[position + 1]):
            label, exact = labels[node], inflow[node] <= _UNDERFLOW
            if gamma[node] > 0:
                into = transitions[label]
                scale = gamma[node] / inflow[node]
                if exact:
                    scale = _log_inflow(alpha, states, into, first, first + run)
                for before in range(np.uint32(first), np.uint32(first + run)):
                    state = np.uint32(states[before])
                    if exact:
                        edge = gamma[node] * math.exp(alpha[before] + into[state] - scale)
                    else:
                        edge = scale * share[before] * odds[label, state]
                    gamma[before] += edge
                    if len(edges):
                        edges[label, state] += edge
            first = low if first + run == high else first + run


def log_total(lattice: Lattice, transitions: Transitions) -> float:
    """The log of the sum of exp(score) over all paths."""
    work = np.empty((3, len(lattice.labels)))
    return _forward(lattice, transitions.scores, transitions.odds, work)


def posteriors(
    lattice: Lattice, transitions: Transitions, edges: Floats | None = None
) -> Posteriors:
    """All posteriors are 0 if no path is possible. `edges` collects expected transition counts."""
    arrays = lattice, transitions.scores, transitions.odds, np.empty((3, len(lattice.labels)))
    total = _forward(*arrays)
    gamma = np.zeros(len(lattice.labels))
    if total > -np.inf:
        gamma[-1] = 1.0
        _backward(*arrays, gamma, np.empty((0, 0)) if edges is None else edges)
    return Posteriors(gamma, total)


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
        low, high, run = _runs(starts, blocks, position)
        first = low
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
