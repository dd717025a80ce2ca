"""A model's probabilities: checked, read by name, and stored."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...errors import SpacyHmmError, TablesError
from ...storage import Stored, frozen, pack_strings
from ...storage.stored import REMEDY
from ..lattice import Floats
from .names import Names

KIND = "hmm"

Distribution = Mapping[Any, float]

# Wide enough for thirds typed as 0.333333.
_TOLERANCE = 1e-5
_MOST_CELLS = 1 << 27


class Arrays(NamedTuple):
    start: Floats  # [state]
    transitions: Floats  # [state, next state]
    emissions: Floats  # [state, observation]
    end: Floats | None  # [state] the probability of stopping


class Table(Mapping[Any, Any]):
    """A read-only view of an array, with one level of names for each axis."""

    def __init__(self, array: Floats, *axes: Names) -> None:
        self._array, self._axes = array, axes

    def __getitem__(self, name: Hashable) -> Any:
        found = self._array[self._axes[0].numbers[name]]
        return Table(found, *self._axes[1:]) if found.ndim else float(found)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._axes[0].all)

    def __len__(self) -> int:
        return len(self._array)

    def __repr__(self) -> str:
        return repr(dict(self))


def require_cells(states: int, observations: int) -> None:
    if states * (states + observations) > _MOST_CELLS:
        raise SpacyHmmError(
            f"The tables of {states:,} states and {observations:,} observations would take over "
            "1 GB. Merge the rare ones."
        )


def _normalised(counts: Floats, fallback: ArrayLike) -> Floats:
    """Rows that sum to 1. A row without any count takes the fallback's values."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), fallback)


@dataclass(frozen=True, eq=False)
class Parameters:
    """Every row is a distribution. Stopping counts towards a state's row of transitions."""

    states: Names
    observations: Names
    arrays: Arrays

    def __post_init__(self) -> None:
        count, (start, transitions, emissions, end) = len(self.states), self.arrays
        require_cells(count, len(self.observations))
        self._check_entries("start", start, self.states)
        self._check_entries("transitions", transitions, self.states, self.states)
        self._check_entries("emissions", emissions, self.states, self.observations)
        if end is not None:
            self._check_entries("end", end, self.states)
        self._check_sums("start", start.sum())
        self._check_sums("transitions", transitions.sum(axis=1) + (0 if end is None else end))
        self._check_sums("emissions", emissions.sum(axis=1))
        arrays = Arrays._make(None if array is None else frozen(array) for array in self.arrays)
        object.__setattr__(self, "arrays", arrays)

    def _row_name(self, table: str, index: Iterable[int]) -> str:
        return table + "".join(f"[{self.states.all[row]!r}]" for row in index)

    def _check_entries(self, table: str, array: Floats, *axes: Names) -> None:
        if array.shape != tuple(map(len, axes)):
            wanted = " by ".join(f"{len(axis):,} {axis.noun}s" for axis in axes)
            raise SpacyHmmError(f"{table} has the shape {array.shape}. Give {wanted}.")
        is_valid = (array >= 0) & (array <= 1 + _TOLERANCE)
        if not is_valid.all():
            index = np.unravel_index(is_valid.argmin(), array.shape)
            row = self._row_name(table, map(int, index[:-1]))
            raise _no_probability(row, axes[-1].all[index[-1]], float(array[index]))

    def _check_sums(self, table: str, sums: Floats) -> None:
        for index in np.argwhere(abs(sums - 1) > _TOLERANCE)[:1]:
            raise SpacyHmmError(
                f"{self._row_name(table, index)} sums to {sums[tuple(index)]:g}. Its probabilities "
                "must sum to 1."
            )

    def steps(self) -> Floats:
        """[label, next label] start, transitions and end in one. Label 0 is the boundary.

        Without an end state, a sequence of a given length stops for certain after any state.
        """
        start, transitions, _, end = self.arrays
        steps = np.ones((len(start) + 1,) * 2)
        steps[0, 1:], steps[1:, 1:] = start, transitions
        if end is not None:
            steps[0, 0], steps[1:, 0] = 0, end
        return steps

    @classmethod
    def from_counts(
        cls,
        states: Names,
        observations: Names,
        steps: Floats,
        emissions: Floats,
        *,
        has_end: bool,
        earlier: "Parameters | None" = None,
    ) -> "Parameters":
        """Ratios of counts, whose `steps` are laid out as by the method of that name.

        A row without any count stays as it was `earlier`, or else is uniform.
        """
        first = 0 if has_end else 1
        old_steps = np.ones_like(steps) if earlier is None else earlier.steps()
        old_emissions = np.ones_like(emissions) if earlier is None else earlier.arrays.emissions
        start = _normalised(steps[0, 1:], _normalised(old_steps[0, 1:], 0))
        onward = _normalised(steps[1:, first:], _normalised(old_steps[1:, first:], 0))
        emissions = _normalised(emissions, _normalised(old_emissions, 0))
        end = onward[:, 0] if has_end else None
        return cls(states, observations, Arrays(start, onward[:, 1 - first :], emissions, end))

    @classmethod
    def from_arrays(
        cls,
        tables: Iterable[ArrayLike | None],
        states: Iterable[Hashable] | None,
        observations: Iterable[Hashable] | None,
    ) -> "Parameters":
        """`tables` are in the order of `Arrays`. Axes without names are numbered."""
        given = dict(zip(Arrays._fields, tables, strict=True))
        end = given.pop("end")
        start, transitions, emissions = (_floats(*named) for named in given.items())
        if start.ndim != 1 or emissions.ndim != 2:
            raise SpacyHmmError(
                f"start has the shape {start.shape} and emissions {emissions.shape}. Give "
                "[state] and [state, observation]."
            )
        if isinstance(states, set | frozenset) or isinstance(observations, set | frozenset):
            raise SpacyHmmError("A set of names has no order. Give a list, in the tables' order.")
        return cls(
            Names("state", range(len(start)) if states is None else states),
            Names(
                "observation", range(emissions.shape[1]) if observations is None else observations
            ),
            Arrays(start, transitions, emissions, None if end is None else _floats("end", end)),
        )

    @classmethod
    def from_dicts(
        cls,
        start: Distribution,
        transitions: Mapping[Any, Distribution],
        emissions: Mapping[Any, Distribution],
        end: Distribution | None,
    ) -> "Parameters":
        start = _dict("start", start)
        transitions, emissions = _rows("transitions", transitions), _rows("emissions", emissions)
        end = None if end is None else _dict("end", end)
        states = Names("state", dict.fromkeys([*emissions, *transitions, *(end or ())]))
        emitted = dict.fromkeys(name for row in emissions.values() for name in row)
        observations = Names("observation", emitted)
        require_cells(len(states), len(observations))

        def table(name: str, rows: Mapping[Any, Distribution], columns: Names) -> Floats:
            filled = [_filled(f"{name}[{s!r}]", rows.get(s, {}), columns) for s in states.all]
            return np.reshape(filled, (len(states), len(columns)))

        arrays = Arrays(
            _filled("start", start, states),
            table("transitions", transitions, states),
            table("emissions", emissions, observations),
            None if end is None else _filled("end", end, states),
        )
        return cls(states, observations, arrays)

    def to_stored(self) -> Stored:
        arrays = {name: array for name, array in self.arrays._asdict().items() if array is not None}
        arrays["states"] = pack_strings(self.states.to_json())
        arrays["observations"] = pack_strings(self.observations.to_json())
        return Stored(KIND, {}, arrays)

    @classmethod
    def from_stored(cls, stored: Stored) -> "Parameters":
        """The arrays are copied, so the files may change afterwards."""
        arrays = Arrays(
            stored.array("start", np.float64).copy(),
            stored.array("transitions", np.float64, 2).copy(),
            stored.array("emissions", np.float64, 2).copy(),
            stored.array("end", np.float64).copy() if "end" in stored.arrays else None,
        )
        states, observations = stored.strings("states"), stored.strings("observations")
        try:
            names = Names.from_json("state", states), Names.from_json("observation", observations)
            return cls(*names, arrays)
        except (ValueError, TypeError, RecursionError) as error:
            cause = str(error).partition(". ")[0]
            raise TablesError(f"The tables are inconsistent: {cause}. {REMEDY}") from None


def _no_probability(row: str, name: Hashable, value: object) -> SpacyHmmError:
    return SpacyHmmError(f"{row} gives {name!r} {value!r}. Give a number from 0 to 1.")


def _floats(name: str, table: Any) -> Floats:
    try:
        return np.array(table, np.float64, order="C")
    except (TypeError, ValueError):
        raise SpacyHmmError(f"{name} is no array of numbers. Give rows of one length.") from None


def _dict(name: str, value: Any) -> dict[Any, Any]:
    if not hasattr(value, "keys"):
        raise SpacyHmmError(
            f"{name} is a {type(value).__name__}. Give a dict, keyed by name, or use from_arrays."
        )
    return dict(value)


def _rows(name: str, table: Any) -> dict[Any, dict[Any, float]]:
    return {key: _dict(f"{name}[{key!r}]", row) for key, row in _dict(name, table).items()}


def _filled(name: str, row: Distribution, columns: Names) -> Floats:
    array = np.zeros(len(columns))
    for key, probability in row.items():
        if key not in columns.numbers:
            raise SpacyHmmError(f"{name} names {key!r}, which has no row in emissions. Add one.")
        if not isinstance(probability, Real):
            raise _no_probability(name, key, probability)
        array[columns.numbers[key]] = probability
    return array
