"""Estimating a model: from labelled sequences by counting, and from others by Baum-Welch."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from numbers import Real
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np

from ...errors import SpacyHmmError
from ...progress import progress_bar
from .dense import DenseDecoder, require_possible
from .names import MISSING, Batch, Names
from .parameters import Parameters, require_cells

Seed = int | np.random.Generator | None

_MOST_HELD_BYTES = 1 << 26


def require_whole(name: str, value: object, least: int) -> None:
    if not (isinstance(value, int | np.integer) and value >= least):
        raise SpacyHmmError(f"{name} is {value!r}. Give a whole number from {least} up.")


def _require_amount(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise SpacyHmmError(f"{name} is {value!r}. Give a number from 0 up.")


def _nothing_to_learn() -> SpacyHmmError:
    return SpacyHmmError("The sequences hold no observation. Give at least one that is not empty.")


def count_labelled(
    sequences: Iterable[Iterable[tuple[Hashable, Hashable]]], smoothing: float, has_end: bool
) -> Parameters:
    """`smoothing` is added to every count."""
    _require_amount("smoothing", smoothing)
    labels: dict[Hashable, int] = {}
    stepped: Counter[tuple[int, int]] = Counter()
    emitted: Counter[tuple[Hashable, Hashable]] = Counter()
    for number, sequence in enumerate(sequences):
        try:
            # A string of two letters would unpack as a pair.
            pairs: list[Any] = [() if isinstance(pair, str) else tuple(pair) for pair in sequence]
            path = [labels.setdefault(state, len(labels) + 1) for _, state in pairs]
            emitted.update(pairs)
        except (TypeError, ValueError):
            raise SpacyHmmError(
                f"sequences[{number}] is not a list of (observation, state) pairs. Give a list of "
                "such lists."
            ) from None
        stepped.update(pairwise([0, *path, 0]))
    seen = {pair: count for pair, count in emitted.items() if pair[0] is not MISSING}
    if not seen:
        raise _nothing_to_learn()
    states = Names("state", labels)
    observations = Names("observation", dict.fromkeys(name for name, _ in seen))
    require_cells(len(states), len(observations))
    steps = np.full((len(states) + 1,) * 2, float(smoothing))
    for step, count in stepped.items():
        steps[step] += count
    emissions = np.full((len(states), len(observations)), float(smoothing))
    for (name, state), count in seen.items():
        emissions[states.numbers[state], observations.numbers[name]] += count
    return Parameters.from_counts(states, observations, steps, emissions, has_end=has_end)


def _count_or_names(noun: str, given: Any) -> Any:
    if not isinstance(given, Iterable):
        require_whole(f"{noun}s", given, 1)
        return range(given)
    # The order of a set of strings differs from run to run, and would undo the seed.
    return sorted(given, key=repr) if isinstance(given, set | frozenset) else Names(noun, given).all


def random_parameters(
    states: int | Iterable[Hashable],
    observations: int | Iterable[Hashable],
    has_end: bool,
    seed: Seed,
) -> Parameters:
    """Each row is drawn uniformly from all distributions."""
    rows, columns = _count_or_names("state", states), _count_or_names("observation", observations)
    require_cells(len(rows), len(columns))
    draw = np.random.default_rng(seed).standard_exponential
    return Parameters.from_counts(
        Names("state", rows),
        Names("observation", columns),
        draw((len(rows) + 1, len(rows) + 1)),
        draw((len(rows), len(columns))),
        has_end=has_end,
    )


class _Corpus:
    """Batches that are read once and kept in a file, to be gone through in every round."""

    def __init__(self, batches: Iterable[Batch], file: IO[bytes]) -> None:
        self._file = file
        self._sizes = [
            (file.write(symbols.astype(np.int32).data), file.write(ends.data))
            for symbols, ends in batches
        ]
        if not any(symbol_bytes for symbol_bytes, _ in self._sizes):
            raise _nothing_to_learn()

    def __iter__(self) -> Iterator[Batch]:
        self._file.seek(0)
        for symbol_bytes, end_bytes in self._sizes:
            symbols = np.frombuffer(self._file.read(symbol_bytes), np.int32)
            ends = np.frombuffer(self._file.read(end_bytes), np.int64)
            yield Batch(symbols.astype(np.int64), ends.copy())


def _improved(parameters: Parameters, corpus: _Corpus) -> tuple[float, Parameters]:
    """The log likelihood of the corpus, and the parameters that one round makes of these."""
    decoder = DenseDecoder(parameters)
    counts, total, done = decoder.zero_counts(), 0.0, 0
    for batch in corpus:
        totals = decoder.count(batch, counts)
        require_possible(totals, done)
        total, done = total + float(totals.sum()), done + len(totals)
    labels = len(parameters.states) + 1
    return total, Parameters.from_counts(
        parameters.states,
        parameters.observations,
        counts.steps[:labels, :labels].T,
        counts.emissions[: len(parameters.observations), 1:labels].T,
        has_end=parameters.arrays.end is not None,
        earlier=parameters,
    )


def baum_welch(
    parameters: Parameters,
    sequences: Iterable[Iterable[Hashable]],
    iterations: int,
    tolerance: float,
    progress: bool,
) -> tuple[Parameters, list[float]]:
    """The fitted parameters, and the log likelihood after each round."""
    require_whole("iterations", iterations, 1)
    _require_amount("tolerance", tolerance)
    history = []
    with (
        SpooledTemporaryFile(_MOST_HELD_BYTES) as file,
        progress_bar(" rounds", iterations, title="Baum-Welch", hidden=not progress) as bar,
    ):
        corpus = _Corpus(parameters.observations.batches(sequences), file)
        total, following = _improved(parameters, corpus)
        for left in reversed(range(iterations)):
            before, parameters = total, following
            if left:
                total, following = _improved(parameters, corpus)
            else:
                totals = map(DenseDecoder(parameters).log_likelihoods, corpus)
                total = sum(float(each.sum()) for each in totals)
            history.append(total)
            bar.set_postfix_str(f"log likelihood {total:,.2f}", refresh=False)
            bar.update()
            if tolerance and total - before < tolerance:
                break
    return parameters, history
