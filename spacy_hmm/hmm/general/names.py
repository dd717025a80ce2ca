"""The names of states and observations, and sequences of them as numbers."""

import json
import struct
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import Enum
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import SpacyHmmError

Longs = NDArray[np.int64]

_BATCH_OBSERVATIONS = 1 << 18


class _Missing(Enum):
    MISSING = "MISSING"

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__


# Stands for an observation that was not made. Every state gives it probability 1.
MISSING = _Missing.MISSING


class Batch(NamedTuple):
    """Sequences of numbers, end to end."""

    symbols: Longs  # [position]
    ends: Longs  # [sequence]

    def spans(self) -> Iterator[slice]:
        ends = self.ends.tolist()
        return map(slice, [0, *ends], ends)


class Names:
    """Distinct values, numbered in order. Among observations, MISSING takes the next number."""

    def __init__(self, noun: str, names: Iterable[Hashable]) -> None:
        self.noun = noun
        self.all = tuple(names.tolist() if isinstance(names, np.ndarray) else names)
        self.numbers = {name: number for number, name in enumerate(self.all)}
        if MISSING in self.numbers:
            raise SpacyHmmError(f"MISSING cannot name a model's {noun}. Leave it out.")
        if len(self.numbers) < len(self.all):
            twice = next(name for i, name in enumerate(self.all) if self.numbers[name] != i)
            raise SpacyHmmError(f"Two {noun}s are named {twice!r}. Give each its own name.")
        self._known = self.numbers | ({MISSING: len(self)} if noun == "observation" else {})
        self._are_numbers = all(
            isinstance(name, int | np.integer) and name == i for i, name in enumerate(self.all)
        )
        self._by_label = np.fromiter([None, *self.all], object, len(self) + 1)

    def __len__(self) -> int:
        return len(self.all)

    def of_labels(self, labels: NDArray[np.int32]) -> list[Any]:
        """Label 0 is the boundary's, so a name's label is its number plus one."""
        return self._by_label.take(labels).tolist()  # type: ignore[no-any-return]

    def encode(self, names: Iterable[Hashable]) -> Longs:
        if self._are_numbers and _is_integer_array(names):
            numbers: Longs = names.astype(np.int64)  # type: ignore[attr-defined]
            # Without their sign, negative numbers are the largest.
            worst = numbers.view(np.uint64).argmax() if len(numbers) else None
            if worst is not None and not 0 <= numbers[worst] < len(self.all):
                raise self._unknown(names[worst].item())  # type: ignore[index]
            return numbers
        listed = self.listed(names)
        try:
            # Quicker than `np.fromiter`. With one name, `itemgetter` would give no tuple.
            known = self._known
            found = itemgetter(*listed)(known) if len(listed) > 1 else [known[n] for n in listed]
        except KeyError as error:
            raise self._unknown(error.args[0]) from None
        except TypeError as error:
            raise SpacyHmmError(
                f"A sequence holds something that is no {self.noun} ({error}). Give one flat "
                "sequence here, and several only to fit and the methods that end in _many."
            ) from None
        return np.frombuffer(bytearray(struct.pack(f"{len(found)}q", *found)), np.int64)

    def batches(self, sequences: Iterable[Iterable[Hashable]]) -> Iterator[Batch]:
        """Whole sequences, in batches of a bounded size unless one sequence is larger."""
        if isinstance(sequences, str):
            raise SpacyHmmError("sequences is one string. Give a list of them, such as [text].")
        held: list[Any] = []
        ends, end = [], 0
        for sequence in sequences:
            # Copied, since a generator may fill one array again and again.
            held.append(sequence.copy() if _is_integer_array(sequence) else self.listed(sequence))  # type: ignore[attr-defined]
            end += len(held[-1])
            ends.append(end)
            if end + len(ends) >= _BATCH_OBSERVATIONS:
                yield self._batch(held, ends)
                held, ends, end = [], [], 0
        if held:
            yield self._batch(held, ends)

    def require_several(self, sequences: object) -> None:
        """Refuse one sequence that would pass for many of length 1, which have no transitions."""
        if isinstance(sequences, np.ndarray) and sequences.shape[1:] == (1,) and sequences.size > 1:
            raise SpacyHmmError(
                f"sequences has the shape {sequences.shape}, and each row is a sequence. "
                "Give a column X as [X.ravel()]."
            )
        items = sequences if isinstance(sequences, list | tuple | np.ndarray) else ()
        if len(items) > 1 and all(isinstance(each, str) and each in self.numbers for each in items):
            raise SpacyHmmError(f"sequences is one sequence of {self.noun}s. Put it in a list.")

    def _batch(self, sequences: list[Any], ends: list[int]) -> Batch:
        if {*map(type, sequences)} == {np.ndarray}:
            joined: Any = np.concatenate(sequences)
        else:
            joined = [name for sequence in sequences for name in self.listed(sequence)]
        return Batch(self.encode(joined), np.array(ends, np.int64))

    def listed(self, names: Any) -> Sequence[Any]:
        if isinstance(names, np.ndarray) and names.ndim != 1:
            raise SpacyHmmError(
                f"A sequence of {self.noun}s has the shape {names.shape}. Give one axis: flatten a "
                "column with .ravel(), and pass rows to the methods that end in _many."
            )
        if isinstance(names, np.ma.MaskedArray):
            masked = np.ma.getmaskarray(names).tolist()
            return [MISSING if gap else x for x, gap in zip(names.tolist(), masked, strict=True)]
        if isinstance(names, np.ndarray):
            return names.tolist() if names.dtype.kind in "iuU" else tuple(names)
        try:
            items = iter(names)
        except TypeError:
            raise SpacyHmmError(
                f"{names!r} is not a sequence of {self.noun}s. Put it in a list, and where several "
                "sequences are expected, put a single one in a list too."
            ) from None
        return tuple(names if isinstance(names, list | tuple) else items)

    def _unknown(self, name: Hashable) -> SpacyHmmError:
        other = ", or pass MISSING in its place" if MISSING in self._known else ""
        return SpacyHmmError(f"The model has no {self.noun} {name!r}. Add it to emissions{other}.")

    def to_json(self) -> list[str]:
        return [json.dumps(name, default=self._plain) for name in self.all]

    def _plain(self, name: object) -> object:
        if isinstance(name, np.integer | np.floating | np.bool_):
            return name.item()
        raise SpacyHmmError(
            f"The {self.noun} {name!r} cannot be saved. Name {self.noun}s by strings, numbers, "
            "None or tuples of those."
        )

    @classmethod
    def from_json(cls, noun: str, texts: Iterable[str]) -> "Names":
        return cls(noun, (_hashable(json.loads(text)) for text in texts))


def _is_integer_array(value: object) -> bool:
    return type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "iu"


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
