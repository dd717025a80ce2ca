"""Any discrete hidden Markov model, with states and observations by name."""

import math
import struct
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..drawing.picture import Picture
from ..drawing.states import MAX_STATES, draw_states
from ..drawing.trellis import Route, draw_trellis
from ..errors import SpacyHmmError
from ..storage import frozen
from .lattice import (
    Floats,
    Ints,
    Lattice,
    Transitions,
    best_paths,
    log_total,
    posteriors,
    require_room,
    viterbi,
)

Distribution = Mapping[Any, float]

# Wide enough for thirds typed as 0.333333.
_TOLERANCE = 1e-5
_MOST_CELLS = 1 << 27


class Path(NamedTuple):
    states: list[Any]
    log_probability: float  # natural log, of the states together with the observations

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)


def _mapping(name: str, value: Any) -> dict[Any, Any]:
    if not hasattr(value, "keys"):
        raise SpacyHmmError(f"{name} is a {type(value).__name__}. Give a dict, keyed by name.")
    return dict(value)


def _rows(name: str, table: Any) -> dict[Any, dict[Any, float]]:
    return {key: _mapping(f"{name}[{key!r}]", row) for key, row in _mapping(name, table).items()}


def _probability(name: str, key: Any, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1 + _TOLERANCE):
        raise SpacyHmmError(f"{name} gives {key!r} {value!r}. Give a number from 0 to 1.")
    return float(value)


def _checked(name: str, row: Distribution, numbers: Mapping[Any, int], rest: float = 0) -> Floats:
    """A distribution as an array. `rest` is probability that lies elsewhere."""
    array = np.zeros(len(numbers))
    for key, probability in row.items():
        if key not in numbers:
            raise SpacyHmmError(f"{name} names {key!r}, which has no row in emissions. Add one.")
        array[numbers[key]] = _probability(name, key, probability)
    total = array.sum() + rest
    if abs(total - 1) > _TOLERANCE:
        raise SpacyHmmError(f"{name} sums to {total:g}. Its probabilities must sum to 1.")
    return array


class HiddenMarkovModel:
    """A first-order model. Probabilities that are left out are 0.

    start: state -> probability.
    transitions: state -> next state -> probability.
    emissions: state -> observation -> probability.
    end: state -> probability of stopping, which then counts towards that state's transition row.
    """

    def __init__(
        self,
        start: Distribution,
        transitions: Mapping[Any, Distribution],
        emissions: Mapping[Any, Distribution],
        *,
        end: Distribution | None = None,
    ) -> None:
        self.start = start = _mapping("start", start)
        self.transitions = transitions = _rows("transitions", transitions)
        self.emissions = emissions = _rows("emissions", emissions)
        self.end = end = None if end is None else _mapping("end", end)
        self.states = tuple(dict.fromkeys([*emissions, *transitions, *(end or ())]))
        self.observations = tuple(dict.fromkeys(key for row in emissions.values() for key in row))
        self._state_numbers = {state: i for i, state in enumerate(self.states)}
        self._observation_numbers = {key: i for i, key in enumerate(self.observations)}
        if len(self.states) * (len(self.states) + len(self.observations)) > _MOST_CELLS:
            raise SpacyHmmError(
                f"The tables of {len(self.states):,} states and {len(self.observations):,} "
                "observations would take over 1 GB. Merge the rare ones."
            )

        # Label 0 is the boundary, so a state's label is its number plus one.
        steps = np.ones((len(self.states) + 1,) * 2)
        emitted = np.empty((len(self.observations), len(self.states)))
        steps[1:, 0] = _checked("start", start, self._state_numbers)
        steps[0, 0] = end is None
        for i, state in enumerate(self.states):
            stop = _probability("end", state, (end or {}).get(state, 0))
            row = transitions.get(state, {})
            steps[1:, i + 1] = _checked(f"transitions[{state!r}]", row, self._state_numbers, stop)
            steps[0, i + 1] = 1 if end is None else stop
            row = emissions.get(state, {})
            emitted[:, i] = _checked(f"emissions[{state!r}]", row, self._observation_numbers)
        with np.errstate(divide="ignore"):
            self._transitions = Transitions(frozen(np.log(steps)))
            self._emitted = np.log(emitted)
        self._names = np.fromiter([None, *self.states], object)

    def viterbi(self, observations: Iterable[Hashable]) -> Path:
        """The most probable states."""
        labels, score = viterbi(self._lattice(observations), self._transitions)
        self._require_possible(score)
        return self._path(labels, score)

    def best_paths(self, observations: Iterable[Hashable], k: int) -> list[Path]:
        """The k most probable paths, best first. Impossible paths are left out."""
        paths = best_paths(self._lattice(observations), self._transitions, k)
        return [self._path(labels, score) for labels, score in zip(*paths, strict=True)]

    def log_probability(
        self, observations: Iterable[Hashable], states: Iterable[Hashable]
    ) -> float:
        """The natural log of the probability of these states together with the observations."""
        seen = self._numbers("observation", observations, self._observation_numbers)
        path = self._numbers("state", states, self._state_numbers)
        if len(path) != len(seen):
            raise SpacyHmmError(
                f"There are {len(seen)} observations and {len(path)} states. Give one for each."
            )
        labels = np.pad(path + 1, 1)
        steps = self._transitions.scores[labels[1:], labels[:-1]]
        return float(steps.sum() + self._emitted[seen, path].sum())

    def log_likelihood(self, observations: Iterable[Hashable]) -> float:
        """The natural log of the probability of the observations, over all paths."""
        return log_total(self._lattice(observations), self._transitions)

    def posterior_matrix(self, observations: Iterable[Hashable]) -> Floats:
        """[position, state] each state's probability given all the observations."""
        result = posteriors(self._lattice(observations), self._transitions)
        self._require_possible(result.log_total)
        return result.nodes[1:-1].reshape(-1, len(self.states))

    def posteriors(self, observations: Iterable[Hashable]) -> list[dict[Any, float]]:
        """The rows of `posterior_matrix`, by state name."""
        rows = self.posterior_matrix(observations).tolist()
        return [dict(zip(self.states, row, strict=True)) for row in rows]

    def draw_states(self) -> Picture:
        """The state diagram. It shows itself in Jupyter, and `.save(path)` writes a page."""
        return draw_states(self.start, self.transitions, self.emissions, self.end)

    def draw_trellis(self, observations: Iterable[Hashable], k: int = 3) -> Picture:
        """The k best paths, over each state's probability given the observations."""
        seen = list(observations)
        total = self.log_likelihood(seen)
        paths = self.best_paths(seen, k)
        routes = [Route(path.states, math.exp(path.log_probability - total)) for path in paths]
        return draw_trellis(seen, self.posteriors(seen), routes)

    def _repr_html_(self) -> str | None:
        return self.draw_states().html if len(self.states) <= MAX_STATES else None

    @staticmethod
    def _numbers(what: str, names: Iterable[Hashable], numbers: Mapping[Any, int]) -> Ints:
        names = tuple(names)
        try:
            # Quicker than `np.fromiter`. With one name, `itemgetter` would give no tuple.
            found = itemgetter(*names)(numbers) if len(names) > 1 else [numbers[n] for n in names]
        except KeyError as error:
            raise SpacyHmmError(
                f"The model has no {what} {error.args[0]!r}. Add it to emissions."
            ) from None
        return np.frombuffer(struct.pack(f"{len(found)}i", *found), np.int32)

    @staticmethod
    def _require_possible(log_probability: float) -> None:
        if log_probability == -math.inf:
            raise SpacyHmmError(
                "No path can produce these observations: each has a step with probability 0."
            )

    def _lattice(self, observations: Iterable[Hashable]) -> Lattice:
        seen = self._numbers("observation", observations, self._observation_numbers)
        width = len(self.states)
        nodes = len(seen) * width + 2
        require_room(nodes)
        starts = np.arange(1 - width, nodes + width, width, dtype=np.int32)
        starts[0], starts[-1] = 0, nodes
        labels, scores = np.zeros(nodes, np.int32), np.zeros(nodes)
        labels[1:-1].reshape(-1, width)[:] = np.arange(1, width + 1)
        self._emitted.take(seen, axis=0, out=scores[1:-1].reshape(-1, width), mode="clip")
        return Lattice.first_order(starts, labels, scores)

    def _path(self, labels: Ints, score: float) -> Path:
        return Path(self._names.take(labels[1:-1]).tolist(), float(score))
