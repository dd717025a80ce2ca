"""The decoder on lattices that have every state at every position, and so need not be listed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import SpacyHmmError
from ...kernels.compiled import kernel, subkernel
from ...kernels.vectors import VECTOR_LANES, lanes_of, read, write
from ..lattice import Floats, Ints, require_room
from ..recursions import Layer, Sums, backward_pass, forward_pass, viterbi_pass
from .names import Batch, Longs
from .parameters import Parameters

# Masks of a position that say where its nodes are kept.
_EVERY_LAYER, _LAST_TWO_LAYERS = -1, 1


class DenseLattice(NamedTuple):
    """One sequence between two boundaries. Each layer has all labels, the boundary's too, padded to
    whole vectors. Those that cannot be there score -inf.
    """

    symbols: Longs  # [position - 1]
    labels: Ints  # [padded label] 0, 1, ...
    states: Ints  # the same
    scores: Floats  # [symbol, padded label] flattened; the last row is the boundary's
    width: int  # how many labels there are
    kept: int  # _EVERY_LAYER or _LAST_TWO_LAYERS

    @staticmethod
    def lanes() -> int:
        return VECTOR_LANES

    def layer(self, position: int) -> Layer:
        stride, row = len(self.labels), len(self.scores) - len(self.labels)
        if 0 < position <= len(self.symbols):
            row = read(self.symbols, position - 1, 1) * stride
        return Layer((position & self.kept) * stride, 0, row, self.width, 1)


class Counts(NamedTuple):
    """Expected counts, by padded label."""

    steps: Floats  # [label, label before]
    emissions: Floats  # [symbol, label]


class _Tables(NamedTuple):
    """A vector's lanes lie side by side in memory, which sets the order of each table of steps."""

    steps: Floats  # [label, label before] in nats, in Fortran order
    odds_into: Floats  # the same as probabilities
    odds_from: Floats  # those again, in C order
    node_odds: Floats  # the lattice's scores as probabilities


@subkernel
def _part(whole: DenseLattice, start: int, end: int) -> DenseLattice:
    symbols, labels, states, scores, width, kept = whole
    return DenseLattice(symbols[start:end], labels, states, scores, width, kept)


@subkernel
def _forward(lattice: DenseLattice, tables: _Tables, sums: Sums) -> float:
    steps, odds_into, _, node_odds = tables
    return forward_pass(lattice, len(lattice.symbols) + 2, steps, odds_into, node_odds, sums, None)


@kernel
def _viterbi_each(
    whole: DenseLattice,
    ends: Longs,
    steps: Floats,
    best: Floats,
    sources: NDArray[np.int16],
    paths: Ints,
    totals: Floats,
) -> None:
    """paths: [1 + position + 1] each path's labels, at the places of its symbols."""
    start = 0
    for sequence, end in enumerate(ends):
        path, earlier = paths[start : end + 2], paths[start]
        totals[sequence] = viterbi_pass(_part(whole, start, end), steps, best, sources, path)
        paths[start], start = earlier, end  # A boundary was written over the path before.


@kernel
def _forward_each(
    whole: DenseLattice, ends: Longs, tables: _Tables, sums: Sums, totals: Floats
) -> None:
    start = 0
    for sequence, end in enumerate(ends):
        totals[sequence] = _forward(_part(whole, start, end), tables, sums)
        start = end


@kernel
def _forward_backward_each(
    whole: DenseLattice,
    ends: Longs,
    tables: _Tables,
    sums: Sums,
    totals: Floats,
    counts: Counts,
    matrix: Floats,
) -> None:
    """Add to `counts`, or if they are empty, fill `matrix` [position, state] with posteriors.

    The matrix needs room for one more vector after its last row.
    """
    start, lanes, stride = 0, lanes_of(whole), len(whole.labels)
    for sequence, end in enumerate(ends):
        lattice = _part(whole, start, end)
        totals[sequence] = _forward(lattice, tables, sums)
        if totals[sequence] == -np.inf:
            return
        backward_pass(lattice, end - start + 2, tables.steps, tables.odds_from, sums, counts.steps)
        for position in range(start, end):
            node = (position - start + 1) * stride
            if len(counts.steps):
                for label in range(0, whole.width, lanes):
                    cell = whole.symbols[position], label
                    posterior = read(sums.shares, node + label, lanes)
                    write(counts.emissions, cell, read(counts.emissions, cell, lanes) + posterior)
            else:
                # What runs over the end of a row, the next row writes over.
                for state in range(0, whole.width - 1, lanes):
                    write(matrix, (position, state), read(sums.shares, node + 1 + state, lanes))
        start = end


def require_possible(scores: Floats, first: int | None = None) -> None:
    """`first` is the number of the batch's first sequence, where the user gave several."""
    worst = scores.argmin()
    if scores[worst] == -np.inf:
        which = "these observations" if first is None else f"sequences[{first + worst}]"
        raise SpacyHmmError(f"No path can produce {which}: each has a step with probability 0.")


class DenseDecoder:
    """Each call gives a score for each sequence of a batch, which is -inf if that is impossible.
    Working memory is that of the longest sequence.
    """

    def __init__(self, parameters: Parameters) -> None:
        emissions = parameters.arrays.emissions
        self._width = width = len(emissions) + 1
        self._stride = stride = -(-width // VECTOR_LANES) * VECTOR_LANES
        odds = np.zeros((stride, stride))
        odds[:width, :width] = parameters.steps()
        # After the observations come MISSING and the boundary.
        emitted = np.zeros((emissions.shape[1] + 2, stride))
        emitted[:-2, 1:width], emitted[-2, 1:width], emitted[-1, 0] = emissions.T, 1, 1
        with np.errstate(divide="ignore"):
            self._tables = _Tables(np.log(odds).T, odds.T, odds.T.copy(), emitted.ravel())
            self._scores = np.log(emitted).ravel()
        self._labels = np.arange(stride, dtype=np.int32)
        self._no_counts = Counts(np.empty((0, 0)), np.empty((0, 0)))
        self.steps: Floats = self._tables.steps[:width, :width]  # [label, label before] in nats
        self.emitted: Floats = self._scores.reshape(-1, stride)[:, 1:width]  # [symbol, state]

    def _whole(self, batch: Batch, kept: int) -> DenseLattice:
        labels = self._labels
        return DenseLattice(batch.symbols, labels, labels, self._scores, self._width, kept)

    def _layers(self, batch: Batch) -> int:
        """How many the longest sequence has."""
        longest = len(batch.symbols)
        if len(batch.ends) > 1:
            longest = int(np.diff(batch.ends, prepend=0).max())
        require_room(longest * (self._width - 1))
        return longest + 2

    def viterbi(self, batch: Batch) -> tuple[Ints, Floats]:
        """[position] the labels of the best paths, and [sequence] their scores."""
        sources = np.empty((self._layers(batch), self._stride), np.int16)
        paths, totals = np.empty(len(batch.symbols) + 2, np.int32), np.empty(len(batch.ends))
        whole, best = self._whole(batch, _LAST_TWO_LAYERS), np.empty(2 * self._stride)
        _viterbi_each(whole, batch.ends, self._tables.steps, best, sources, paths, totals)
        return paths[1:-1], totals

    def log_likelihoods(self, batch: Batch) -> Floats:
        whole, sums = self._whole(batch, _LAST_TWO_LAYERS), Sums.empty(2 * self._stride)
        totals = np.empty(len(batch.ends))
        _forward_each(whole, batch.ends, self._tables, sums, totals)
        return totals

    def posteriors(self, batch: Batch) -> tuple[Floats, Floats]:
        """[position, state], and the likelihoods. Both stop at the first impossible sequence."""
        sums, positions = self._sums(batch), len(batch.symbols)
        matrix = np.empty((positions + VECTOR_LANES, self._width - 1))
        return matrix[:positions], self._forward_backward(batch, sums, self._no_counts, matrix)

    def zero_counts(self) -> Counts:
        stride = self._stride
        return Counts(np.zeros((stride, stride)), np.zeros((len(self.emitted), stride)))

    def count(self, batch: Batch, counts: Counts) -> Floats:
        """Add to `counts`, and give the likelihoods. Both stop at the first impossible sequence."""
        return self._forward_backward(batch, self._sums(batch), counts, np.empty((0, 0)))

    def _sums(self, batch: Batch) -> Sums:
        return Sums.empty(self._layers(batch) * self._stride)

    def _forward_backward(self, batch: Batch, sums: Sums, counts: Counts, matrix: Floats) -> Floats:
        whole, totals = self._whole(batch, _EVERY_LAYER), np.zeros(len(batch.ends))
        _forward_backward_each(whole, batch.ends, self._tables, sums, totals, counts, matrix)
        return totals
