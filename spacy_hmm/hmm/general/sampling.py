"""Drawing sequences from a model."""

from bisect import bisect
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..lattice import Floats
from .parameters import Parameters

_DRAWS_AT_ONCE = 1024


class Sample(NamedTuple):
    observations: list[Any]
    states: list[Any]


def _cumulative(table: Floats) -> list[memoryview]:
    """Rows that end at exactly 1, so that no draw falls past the last possible column."""
    sums = table.cumsum(axis=1)
    return [row.data for row in sums / sums[:, -1:]]


def _uniform_pairs(count: int, random: np.random.Generator) -> Iterator[list[float]]:
    for done in range(0, count, _DRAWS_AT_ONCE):
        yield from random.random((min(count - done, _DRAWS_AT_ONCE), 2)).tolist()


class Sampler:
    def __init__(self, parameters: Parameters) -> None:
        steps = parameters.steps()
        if parameters.arrays.end is None:
            steps[:, 0] = 0
        self._steps, self._emissions = _cumulative(steps), _cumulative(parameters.arrays.emissions)
        self._states, self._observations = parameters.states.all, parameters.observations.all

    def sample(self, length: int, random: np.random.Generator) -> Sample:
        sample, label = Sample([], []), 0
        for step, emission in _uniform_pairs(length, random):
            label = bisect(self._steps[label], step)
            if label == 0:
                break
            symbol = bisect(self._emissions[label - 1], emission)
            sample.states.append(self._states[label - 1])
            sample.observations.append(self._observations[symbol])
        return sample
