"""The hidden layer of `hmm/network/context.py` in floats, with its gradient.

PyTorch would step through the positions in Python, at many times the cost.
"""

from typing import Any, NamedTuple

import numpy as np
import torch

from ...hmm.lattice import Ints, Singles
from ...hmm.network.context import HIDDEN_SIZE, WINDOW
from ...kernels.compiled import kernel, subkernel
from ...words import BOUNDARY


class Context(NamedTuple):
    additions: Singles  # [word, place in the window, unit]
    inputs: Singles  # [word, direction, unit]
    gates: Singles  # [word, direction, unit]


@subkernel
def _add(into: Singles, values: Singles) -> None:
    for unit in range(len(into)):
        into[unit] += values[unit]


@kernel
def _forward(sequence: Ints, context: Context, states: Singles, hidden: Singles) -> None:
    """`states` [direction, position, unit] and `hidden` [position, unit] come as zeros."""
    last = len(sequence) - 1
    for direction, step in enumerate((1, -1)):
        for i in range(1, last):
            position = last - i if direction else i
            word, state = sequence[position], states[direction, position]
            if word != BOUNDARY:
                gate, new = context.gates[word, direction], context.inputs[word, direction]
                following = states[direction, position + step]
                for unit in range(len(state)):
                    following[unit] = state[unit] + gate[unit] * (new[unit] - state[unit])
                _add(hidden[position], state)
    for position in range(1, last):
        for place in range(WINDOW):
            word = sequence[position + place - WINDOW // 2]
            _add(hidden[position], context.additions[word, place])


@kernel
def _backward(
    sequence: Ints, context: Context, states: Singles, hidden: Singles, flow: Singles, into: Context
) -> None:
    """From the gradient `hidden`, add to the gradients `into`. `flow` [unit] is the state's."""
    last = len(sequence) - 1
    for direction in range(2):
        for i in range(last + 1):
            position = i if direction else last - i
            word, state = sequence[position], states[direction, position]
            if word == BOUNDARY:
                flow[:] = 0
                continue
            gate, new = context.gates[word, direction], context.inputs[word, direction]
            of_gate, of_new = into.gates[word, direction], into.inputs[word, direction]
            for unit in range(len(flow)):
                of_gate[unit] += flow[unit] * (new[unit] - state[unit])
            for unit in range(len(flow)):
                of_new[unit] += flow[unit] * gate[unit]
                flow[unit] -= flow[unit] * gate[unit]
            _add(flow, hidden[position])
    for position in range(1, last):
        for place in range(WINDOW):
            word = sequence[position + place - WINDOW // 2]
            _add(into.additions[word, place], hidden[position])


class Hidden(torch.autograd.Function):  # type: ignore[misc]
    """`apply(sequence, *context)` gives [position, unit], before the ReLU."""

    @staticmethod
    def forward(saved: Any, sequence: Ints, *tensors: Any) -> Any:
        context = Context(*(tensor.detach().contiguous().numpy() for tensor in tensors))
        states = np.zeros((2, len(sequence), HIDDEN_SIZE), np.float32)
        hidden = np.zeros_like(states[0])
        saved.inputs = sequence, context, states
        _forward(sequence, context, states, hidden)
        return torch.from_numpy(hidden)

    @staticmethod
    def backward(saved: Any, gradient: Any) -> Any:
        sequence, context, states = saved.inputs
        into, flow = Context(*map(np.zeros_like, context)), np.zeros(HIDDEN_SIZE, np.float32)
        _backward(sequence, context, states, gradient.contiguous().numpy(), flow, into)
        return None, *map(torch.from_numpy, into)
