"""The Viterbi, forward and backward recursions (Rabiner 1989), for any layout of a lattice.

Each is compiled for the layout that calls it. A tagger's `Lattice` lists a few nodes for each
position, and is read a node at a time. A `DenseLattice` has every label everywhere, and is read a
vector of nodes at a time. Scores are in nats, odds are their exponentials, and tables of steps are
indexed by [label, state before].
"""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from ..kernels.compiled import subkernel
from ..kernels.vectors import any_above, if_above, lanes_of, read, write

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int32]

# A sum of products this small may have lost terms to underflow, and is redone in logs.
_UNDERFLOW = 1e-250
_NOTHING = -0.0  # Unlike 0.0, adding this changes no float, so it takes no instruction.
# Products of probabilities are scaled up again once they have shrunk to this.
_RESCALE = 1e-150
_NEGLIGIBLE = 50.0  # nats; a term this far below another is lost in the rounding of their sum


class Layer(NamedTuple):
    """Where the nodes of one position begin, and how they follow those before."""

    node: Any  # in the arrays that a recursion fills
    label: Any  # in the lattice's labels and states
    score: Any  # in the lattice's scores
    width: Any  # how many nodes there are
    blocks: Any  # the layer before has this many equal runs; node i follows run `i % blocks`


class Layout(Protocol):
    """A named tuple. `lanes` says how many of its nodes are read at once."""

    @property
    def labels(self) -> _Ints: ...
    @property
    def states(self) -> _Ints: ...
    @property
    def scores(self) -> _Floats: ...
    @staticmethod
    def lanes() -> int: ...
    def layer(self, position: int) -> Layer: ...


class Sums(NamedTuple):
    """[node] what the forward pass leaves for the backward one. Each layer has its own scale."""

    inflows: _Floats  # the sum over the paths to the node
    shares: _Floats  # the same with the node's own odds; after the backward pass, its posterior
    log_shares: _Floats  # only where the next layer may need them

    @classmethod
    def empty(cls, nodes: int) -> "Sums":
        return cls(np.empty(nodes), np.empty(nodes), np.empty(nodes))


def _layer(lattice: Layout, position: int) -> Layer:
    return lattice.layer(position)


@overload(_layer, strict=False, jit_options={"forceinline": True, "no_cfunc_wrapper": True})  # type: ignore[untyped-decorator]
def _compiled_layer(lattice: Any, position: Any) -> Any:
    """Numba does not call the methods of a named tuple by itself."""
    return lattice.instance_class.layer


@subkernel
def viterbi_pass(
    lattice: Layout, steps: _Floats, best: _Floats, sources: NDArray[np.int16] | None, path: _Ints
) -> float:
    """Fill `path` [position] with the best labels, and return their score.

    best: [node] room for the score of the best path to each.
    sources: [position, place in the layer] room for back pointers. Without it, the steps of the one
    path are found again from `best`, which is quicker where nodes are read one at a time.
    """
    labels, states, scores = lattice.labels, lattice.states, lattice.scores
    lanes, layer, total = lanes_of(lattice), _layer(lattice, 0), 0.0
    for i in range(layer.width):
        write(best, layer.node + i, -np.inf if i else 0.0)
    for position in range(1, len(path)):
        before, layer = layer, _layer(lattice, position)
        first, run = 0, before.width if layer.blocks == 1 else before.width // layer.blocks
        for i in range(0, layer.width, lanes):
            label, top, source = read(labels, layer.label + i, 1), -np.inf, 0.0
            for j in range(first, first + run):
                step = read(steps, (label, read(states, before.label + j, 1)), lanes)
                score = read(best, before.node + j, 1) + step
                if sources is not None:
                    source = if_above(score, top, j, source)
                top = if_above(score, top, score, top)
            write(best, layer.node + i, top + read(scores, layer.score + i, lanes))
            if sources is not None:
                write(sources, (position, i), source)
            first = 0 if first + run == before.width else first + run
        # Starting afresh where all paths meet keeps rounding the same alone and in a batch.
        if layer.width == 1:
            total += read(best, layer.node, 1)
            write(best, layer.node, 0.0)
    total += read(best, layer.node, 1)

    place = path[0] = 0
    for position in range(len(path) - 1, 0, -1):
        label = path[position] = read(labels, layer.label + place, 1)
        before = _layer(lattice, position - 1)
        if sources is not None:
            place = read(sources, (position, place), 1)
        else:
            first, run, top = 0, before.width, -np.inf
            if layer.blocks > 1:
                run //= layer.blocks
                first = place % layer.blocks * run
            place = first
            for j in range(first, first + run):
                step = read(steps, (label, read(states, before.label + j, 1)), 1)
                score = read(best, before.node + j, 1) + step
                place = j if score > top else place
                top = if_above(score, top, score, top)
        layer = before
    return total  # type: ignore[no-any-return]


@subkernel
def _log_inflow(
    states: _Ints, steps: _Floats, logs: _Floats, label: int, before: Layer, first: int, run: int
) -> float:
    """The log of the inflow to a label from a run of nodes, with no underflow."""
    peak, total = -np.inf, 0.0
    for j in range(first, first + run):
        step = read(steps, (label, read(states, before.label + j, 1)), 1)
        score = read(logs, before.node + j, 1) + step
        if score > peak:
            total = 1.0 if score > peak + _NEGLIGIBLE else 1.0 + total * math.exp(peak - score)
            peak = score
        elif score > peak - _NEGLIGIBLE:
            total += math.exp(score - peak)
    return peak + math.log(total)


@subkernel
def forward_pass(
    lattice: Layout,
    positions: int,
    steps: _Floats,
    step_odds: _Floats,
    node_odds: _Floats | None,
    sums: Sums,
    log_inflows: _Floats | None,
) -> float:
    """Fill `sums`, and return the log of the sum of exp(score) over all paths.

    node_odds: the exponentials of the lattice's scores, if these and the steps are probabilities.
    With them, a layer takes logs only when its sums have grown small.
    log_inflows: [node] room for the logs of the inflows, unscaled. Only without `node_odds`.
    """
    labels, states, scores = lattice.labels, lattice.states, lattice.scores
    inflows, shares, logs = sums
    lanes, layer = lanes_of(lattice), _layer(lattice, 0)
    log_scale, has_logs = 0.0, True
    for i in range(layer.width):
        write(shares, layer.node + i, 0.0 if i else 1.0)
        write(logs, layer.node + i, -np.inf if i else 0.0)
    for position in range(1, positions):
        before, layer = layer, _layer(lattice, position)
        first, run = 0, before.width if layer.blocks == 1 else before.width // layer.blocks
        least = 1.0  # of the inflows to possible nodes
        for i in range(0, layer.width, lanes):
            label, inflow = read(labels, layer.label + i, 1), _NOTHING
            for j in range(first, first + run):
                step = read(step_odds, (label, read(states, before.label + j, 1)), lanes)
                inflow += read(shares, before.node + j, 1) * step
            write(inflows, layer.node + i, inflow)
            if node_odds is not None:
                odds = read(node_odds, layer.score + i, lanes)
                write(shares, layer.node + i, inflow * odds)
                least = if_above(least, inflow, if_above(odds, 0.0, inflow, least), least)
            first = 0 if first + run == before.width else first + run

        if node_odds is not None:
            if not any_above(_RESCALE, least):
                has_logs = False
                continue
            if not has_logs and any_above(_UNDERFLOW, least):
                for j in range(before.width):
                    node = before.node + j
                    logs[node] = scores[before.score + j] + math.log(inflows[node])
            has_logs = True
        # Go through logs, to scale the layer so that its largest share is 1.
        peak = -np.inf
        for i in range(layer.width):
            score, log_inflow = read(scores, layer.score + i, 1), -np.inf
            if read(inflows, layer.node + i, 1) >= _UNDERFLOW:
                log_inflow = math.log(read(inflows, layer.node + i, 1))
            elif score > -np.inf or log_inflows is not None:
                label, first = labels[layer.label + i], i % layer.blocks * run
                log_inflow = _log_inflow(states, steps, logs, label, before, first, run)
            if log_inflows is not None:
                write(log_inflows, layer.node + i, log_scale + log_inflow)
            write(logs, layer.node + i, score + log_inflow)
            peak = if_above(score + log_inflow, peak, score + log_inflow, peak)
        if peak == -np.inf:
            return peak
        log_scale += peak
        for node in range(layer.node, layer.node + layer.width):
            log_share = read(logs, node, 1) - peak
            write(logs, node, log_share)
            write(shares, node, math.exp(log_share) if log_share else 1.0)
    return log_scale + math.log(shares[layer.node])


@subkernel
def backward_pass(
    lattice: Layout, positions: int, steps: _Floats, step_odds: _Floats, sums: Sums, edges: _Floats
) -> None:
    """Pass each node's posterior back to the nodes before it, by their part of its inflow.

    Each edge's posterior is also added to `edges` [label, state], unless that is empty.
    """
    labels, states = lattice.labels, lattice.states
    inflows, shares, logs = sums
    # Layer by layer, posteriors replace the shares, and posteriors over inflows the inflows.
    posteriors, ratios = shares, inflows
    lanes, before = lanes_of(lattice), _layer(lattice, positions - 1)
    for position in range(positions - 1, 0, -1):
        layer, before = before, _layer(lattice, position - 1)
        run = before.width if layer.blocks == 1 else before.width // layer.blocks
        if layer.width == 1 or position == positions - 1:
            # Exactly, so that rounding is the same alone and in a batch.
            write(posteriors, layer.node, 1.0)
        underflowed = 0.0
        for node in range(layer.node, layer.node + layer.width, lanes):
            posterior, inflow = read(posteriors, node, lanes), read(inflows, node, lanes)
            write(ratios, node, posterior / if_above(_UNDERFLOW, inflow, np.inf, inflow))
            underflowed += if_above(_UNDERFLOW, inflow, posterior, 0.0)
        for block in range(layer.blocks):
            for j in range(block * run, block * run + run, lanes):
                state, share = (
                    read(states, before.label + j, 1),
                    read(shares, before.node + j, lanes),
                )
                i, posterior = block, _NOTHING
                while i < layer.width:
                    step = read(labels, layer.label + i, 1), state
                    edge = read(ratios, layer.node + i, 1) * share * read(step_odds, step, lanes)
                    posterior += edge
                    if len(edges):
                        write(edges, step, read(edges, step, lanes) + edge)
                    i += layer.blocks
                write(posteriors, before.node + j, posterior)
        if not any_above(underflowed, 0.0):
            continue
        # Nodes whose inflow underflowed have passed on nothing yet, and do it in logs.
        for i in range(layer.width):
            whole, label = posteriors[layer.node + i], labels[layer.label + i]
            if whole > 0 and ratios[layer.node + i] == 0:
                first = i % layer.blocks * run
                log_inflow = _log_inflow(states, steps, logs, label, before, first, run)
                for j in range(first, first + run):
                    node, state = before.node + j, states[before.label + j]
                    part = whole * math.exp(logs[node] + steps[label, state] - log_inflow)
                    posteriors[node] += part
                    if len(edges):
                        edges[label, state] += part
