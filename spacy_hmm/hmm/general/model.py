"""Any discrete hidden Markov model, with states and observations by name."""

import math
import os
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ... import storage
from ...drawing.picture import Picture
from ...drawing.states import MAX_STATES, draw_states
from ...drawing.trellis import Route, draw_trellis
from ...errors import SpacyHmmError
from ..lattice import Floats, Lattice, Transitions, best_paths, log_inflows, require_room
from .dense import DenseDecoder, require_possible
from .learning import Seed, baum_welch, count_labelled, random_parameters, require_whole
from .names import Batch, Longs
from .parameters import KIND, Arrays, Distribution, Parameters, Table
from .sampling import Sample, Sampler

Observations = Iterable[Hashable]
Model = TypeVar("Model", bound="HiddenMarkovModel")


class Path(NamedTuple):
    states: list[Any]
    log_probability: float  # natural log, of the states together with the observations

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)


class HiddenMarkovModel:
    """A first-order model, which never changes. Probabilities that are left out are 0.

    start: state -> probability.
    transitions: state -> next state -> probability.
    emissions: state -> observation -> probability.
    end: state -> probability of stopping, which then counts towards that state's transition row.
    """

    # Of a model that `fit` gave: the log likelihood of its sequences after each round.
    history: tuple[float, ...] = ()

    def __init__(
        self,
        start: Distribution,
        transitions: Mapping[Any, Distribution],
        emissions: Mapping[Any, Distribution],
        *,
        end: Distribution | None = None,
    ) -> None:
        self._parameters = Parameters.from_dicts(start, transitions, emissions, end)

    @classmethod
    def _of(cls: type[Model], parameters: Parameters) -> Model:
        model = cls.__new__(cls)
        model._parameters = parameters
        return model

    @classmethod
    def from_arrays(
        cls: type[Model],
        start: ArrayLike,
        transitions: ArrayLike,
        emissions: ArrayLike,
        end: ArrayLike | None = None,
        *,
        states: Iterable[Hashable] | None = None,
        observations: Iterable[Hashable] | None = None,
    ) -> Model:
        """From tables with a row for each state. Names that are not given are 0, 1, ..."""
        tables = start, transitions, emissions, end
        return cls._of(Parameters.from_arrays(tables, states, observations))

    @classmethod
    def from_labelled(
        cls: type[Model],
        sequences: Iterable[Iterable[tuple[Hashable, Hashable]]],
        smoothing: float = 0.0,
        *,
        end: bool = False,
    ) -> Model:
        """Count sequences of (observation, state) pairs, adding `smoothing` to every count."""
        return cls._of(count_labelled(sequences, smoothing, end))

    @classmethod
    def random(
        cls: type[Model],
        states: int | Iterable[Hashable],
        observations: int | Iterable[Hashable],
        *,
        end: bool = False,
        seed: Seed = 0,
    ) -> Model:
        """A start for `fit`. Give the names of the states and observations, or how many."""
        return cls._of(random_parameters(states, observations, end, seed))

    @classmethod
    def from_disk(cls: type[Model], path: str | os.PathLike[str]) -> Model:
        return cls._of(Parameters.from_stored(storage.load(path, KIND)))

    def to_disk(self, path: str | os.PathLike[str]) -> None:
        storage.save(self._parameters.to_stored(), path)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_decoder", "_sampler")}

    @property
    def states(self) -> tuple[Any, ...]:
        return self._parameters.states.all

    @property
    def observations(self) -> tuple[Any, ...]:
        return self._parameters.observations.all

    @property
    def arrays(self) -> Arrays:
        """The tables, read-only, in the order of `states` and `observations`."""
        return self._parameters.arrays

    @property
    def start(self) -> Distribution:
        return Table(self.arrays.start, self._parameters.states)

    @property
    def transitions(self) -> Mapping[Any, Distribution]:
        return Table(self.arrays.transitions, self._parameters.states, self._parameters.states)

    @property
    def emissions(self) -> Mapping[Any, Distribution]:
        return Table(self.arrays.emissions, self._parameters.states, self._parameters.observations)

    @property
    def end(self) -> Distribution | None:
        return None if self.arrays.end is None else Table(self.arrays.end, self._parameters.states)

    def fit(
        self: Model,
        sequences: Iterable[Observations],
        iterations: int = 100,
        tolerance: float = 1e-4,
        *,
        progress: bool = True,
    ) -> Model:
        """A new model, by Baum-Welch from this one. See its `history`.

        It stops early once a round gains less than `tolerance` in log likelihood, unless that is 0.
        """
        self._parameters.observations.require_several(sequences)
        fitted, history = baum_welch(self._parameters, sequences, iterations, tolerance, progress)
        model = self._of(fitted)
        model.history = tuple(history)
        return model

    def sample(self, length: int, seed: Seed = None) -> Sample:
        """Random observations and their states: `length` of them, unless the end state comes."""
        require_whole("length", length, 0)
        return self._sampler.sample(length, np.random.default_rng(seed))

    def viterbi(self, observations: Observations) -> Path:
        """The most probable states."""
        labels, scores = self._decoder.viterbi(self._alone(observations))
        require_possible(scores)
        return Path(self._parameters.states.of_labels(labels), scores.item())

    def viterbi_many(self, sequences: Iterable[Observations]) -> list[Path]:
        paths: list[Path] = []
        for batch in self._parameters.observations.batches(sequences):
            labels, scores = self._decoder.viterbi(batch)
            require_possible(scores, len(paths))
            states = self._parameters.states.of_labels(labels)
            paths += map(Path, [states[span] for span in batch.spans()], scores.tolist())
        return paths

    def best_paths(self, observations: Observations, k: int) -> list[Path]:
        """The k most probable paths, best first. Impossible paths are left out."""
        lattice = self._listed(self._parameters.observations.encode(observations))
        paths, scores = best_paths(lattice, Transitions(storage.frozen(self._decoder.steps)), k)
        states = self._parameters.states.of_labels(paths[:, 1:-1])
        return list(map(Path, states, scores.tolist()))

    def log_probability(self, observations: Observations, states: Iterable[Hashable]) -> float:
        """The natural log of the probability of these states together with the observations."""
        seen = self._parameters.observations.encode(observations)
        path = self._parameters.states.encode(states)
        if len(path) != len(seen):
            raise SpacyHmmError(
                f"There are {len(seen)} observations and {len(path)} states. Give one for each."
            )
        labels = np.pad(path + 1, 1)
        steps = self._decoder.steps[labels[1:], labels[:-1]]
        return float(steps.sum() + self._decoder.emitted[seen, path].sum())

    def log_likelihood(self, observations: Observations) -> float:
        """The natural log of the probability of the observations, over all paths."""
        return self._decoder.log_likelihoods(self._alone(observations)).item()

    def log_likelihood_many(self, sequences: Iterable[Observations]) -> list[float]:
        batches = self._parameters.observations.batches(sequences)
        return [each for batch in batches for each in self._decoder.log_likelihoods(batch).tolist()]

    def posterior_matrix(self, observations: Observations) -> Floats:
        """[position, state] each state's probability given all the observations."""
        matrix, scores = self._decoder.posteriors(self._alone(observations))
        require_possible(scores)
        return matrix

    def posterior_matrix_many(self, sequences: Iterable[Observations]) -> list[Floats]:
        matrices: list[Floats] = []
        for batch in self._parameters.observations.batches(sequences):
            matrix, scores = self._decoder.posteriors(batch)
            require_possible(scores, len(matrices))
            matrices += [matrix[span] for span in batch.spans()]
        return matrices

    def posteriors(self, observations: Observations) -> list[dict[Any, float]]:
        """The rows of `posterior_matrix`, by state name."""
        rows, states = self.posterior_matrix(observations).tolist(), self.states
        return [dict(zip(states, row, strict=True)) for row in rows]

    def log_forward(self, observations: Observations) -> Floats:
        """[position, state] log P(the observations up to here, and this state here)."""
        seen = self._parameters.observations.encode(observations)
        return self._log_inflows(seen, self._decoder.steps) + self._decoder.emitted[seen]

    def log_backward(self, observations: Observations) -> Floats:
        """[position, state] log P(the observations after here and the end, given this state)."""
        seen = self._parameters.observations.encode(observations)
        return self._log_inflows(seen[::-1], self._decoder.steps.T)[::-1]

    def draw_states(self) -> Picture:
        """The state diagram. It shows itself in Jupyter, and `.save(path)` writes a page."""
        return draw_states(self.start, self.transitions, self.emissions, self.end)

    def draw_trellis(self, observations: Observations, k: int = 3) -> Picture:
        """The k best paths, over each state's probability given the observations."""
        seen = list(self._parameters.observations.listed(observations))
        total = self.log_likelihood(seen)
        paths = self.best_paths(seen, k)
        routes = [Route(path.states, math.exp(path.log_probability - total)) for path in paths]
        return draw_trellis(seen, self.posteriors(seen), routes)

    def _repr_html_(self) -> str | None:
        return self.draw_states().html if len(self.states) <= MAX_STATES else None

    @cached_property
    def _decoder(self) -> DenseDecoder:
        return DenseDecoder(self._parameters)

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._parameters)

    def _alone(self, observations: Observations) -> Batch:
        symbols = self._parameters.observations.encode(observations)
        return Batch(symbols, np.array([len(symbols)], np.int64))

    def _listed(self, seen: Longs) -> Lattice:
        """The lattice with all its nodes written out."""
        width = len(self.states)
        nodes = len(seen) * width + 2
        require_room(nodes)
        starts = np.arange(1 - width, nodes + width, width, dtype=np.int32)
        starts[0], starts[-1] = 0, nodes
        labels = np.tile(np.arange(1, width + 1, dtype=np.int32), len(seen))
        scores = self._decoder.emitted[seen].ravel()
        return Lattice.first_order(starts, np.pad(labels, 1), np.pad(scores, 1))

    def _log_inflows(self, seen: Longs, steps: Floats) -> Floats:
        found = log_inflows(self._listed(seen), Transitions(storage.frozen(steps)))
        return found[1:-1].reshape(-1, len(self.states))
