"""What the sentence adds to the scores of a word's labels.

    state[t + 1] = state[t] + gate * (input - state[t])     once forwards and once backwards
    hidden[t]    = relu(both states + the additions of the words at t - 1, t and t + 1)
    score        = hidden[t] · output[label]

The gates, inputs and additions depend on one word each, so a token costs no matrix product.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.instructions import CACHE_LINE, lesser, prefetch
from ...kernels.shorts import LARGEST_SHORT, clip, dot, full, load, store
from ...words import BOUNDARY
from ..lattice import Ints, Lattice
from ..shortlists import prune

HIDDEN_SIZE, WINDOW = 128, 3
FORWARDS, BACKWARDS = range(2)
# A word's context is its addition for each place in the window, then its inputs, then its gates.
INPUTS = WINDOW * HIDDEN_SIZE
GATES = INPUTS + 2 * HIDDEN_SIZE
CONTEXT_SIZE = GATES + 2 * HIDDEN_SIZE

# How many bits lie after the point. A state has those of the hidden layer and those of a gate.
HIDDEN_BITS, GATE_BITS, WEIGHT_BITS = 4, 7, 12
_HALF_A_STEP = 1 << GATE_BITS - 1  # starts a state, so that shifting it rounds to the nearest
_NATS = 1 / (1 << HIDDEN_BITS + WEIGHT_BITS)
_AHEAD = 48  # how many positions early a word's context is fetched

Bytes = NDArray[np.int8]
Shorts = NDArray[np.int16]


@subkernel
def _units(context: Bytes, word: int, start: int) -> Any:
    return load(context, word * CONTEXT_SIZE + start, HIDDEN_SIZE)


@subkernel
def _value(state: Any) -> Any:
    return state >> full(HIDDEN_SIZE, GATE_BITS)


@subkernel
def _next_state(state: Any, context: Bytes, word: int, direction: int) -> Any:
    gate = _units(context, word, GATES + direction * HIDDEN_SIZE)
    return state + gate * (_units(context, word, INPUTS + direction * HIDDEN_SIZE) - _value(state))


@subkernel
def _run_backwards(sequence: Ints, context: Bytes, start: int, ahead: Shorts) -> None:
    """Fill `ahead` [word in the sentence, unit] for the sentence after the boundary at `start`."""
    end = start + 1
    while sequence[end] != BOUNDARY:
        end += 1
    state = full(HIDDEN_SIZE, _HALF_A_STEP)
    for position in range(end - 1, start, -1):
        store(ahead, (position - start) * HIDDEN_SIZE, _value(state))
        state = _next_state(state, context, sequence[position], BACKWARDS)


@kernel
def _score(
    sequence: Ints, context: Bytes, output: Shorts, beam: float, ahead: Shorts, nodes: Lattice
) -> None:
    starts, labels, scores = nodes.starts, nodes.labels, nodes.scores
    kept = low = np.uint32(0)
    state, start, last = full(HIDDEN_SIZE, _HALF_A_STEP), 0, len(sequence) - 1
    for position, word in enumerate(sequence):
        coming = sequence[lesser(position + _AHEAD, last)] * CONTEXT_SIZE
        for line in range(0, CONTEXT_SIZE, CACHE_LINE):
            prefetch(context, coming + line)
        high = np.uint32(starts[position + 1])
        if word == BOUNDARY:
            state, start = full(HIDDEN_SIZE, _HALF_A_STEP), position
            if position < last:
                _run_backwards(sequence, context, start, ahead)
        else:
            if high - low > 1:
                hidden = _value(state) + load(ahead, (position - start) * HIDDEN_SIZE, HIDDEN_SIZE)
                for place in range(WINDOW):
                    neighbour = sequence[position + place - WINDOW // 2]
                    hidden = hidden + _units(context, neighbour, place * HIDDEN_SIZE)
                hidden = clip(hidden, full(HIDDEN_SIZE, 0), full(HIDDEN_SIZE, LARGEST_SHORT))
                for node in range(low, high):
                    weights = load(output, labels[node] * HIDDEN_SIZE, HIDDEN_SIZE)
                    scores[node] += dot(hidden, weights) * _NATS
            state = _next_state(state, context, word, FORWARDS)
        kept = prune(nodes, low, high, beam, kept)
        low, starts[position + 1] = high, kept


def add_context(
    sequence: Ints, context: Bytes, output: Shorts, beam: float, nodes: Lattice
) -> None:
    """Add to the nodes' scores, and keep those within `beam` nats of their position's best."""
    _score(sequence, context, output, beam, np.empty((len(sequence), HIDDEN_SIZE), np.int16), nodes)
