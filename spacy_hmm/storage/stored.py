"""Tables in memory, and the checks that a model makes as it reads them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..errors import TablesError
from .checksums import Entry, array_entry, fingerprint_of
from .credits import merge_credits
from .strings import unpack_strings

REMEDY = "Restore the tables from a copy, or build them again."

_STRAY_BYTE = re.compile("[\udc80-\udcfe]")

Value = TypeVar("Value")
Scalar = TypeVar("Scalar", bound=np.generic)


def require(condition: object, what: str) -> None:
    """Refuse tables unless `condition` holds. `what` says what is wrong with them."""
    if not condition:
        raise TablesError(f"The tables are inconsistent: {what}. {REMEDY}")


def frozen(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A contiguous read-only view. Trained and loaded tables then share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class Source(NamedTuple):
    """Where the arrays of loaded tables are mapped from."""

    folder: Path
    names: tuple[str, ...]  # of the parts that lead from the folder's tables to these


@dataclass(frozen=True, eq=False)
class Stored:
    """A model's tables: JSON settings, named arrays, and the tables of its parts.

    credits: the licence that these tables come under, if any. It is no part of the fingerprint.
    """

    kind: str
    meta: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    parts: Mapping[str, "Stored"] = field(default_factory=dict)
    credits: str = field(default="", repr=False)
    source: Source | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        arrays = {name: frozen(array) for name, array in self.arrays.items()}
        object.__setattr__(self, "arrays", arrays)

    def array(self, name: str, dtype: DTypeLike, ndim: int = 1) -> NDArray[Any]:
        require(name in self.arrays, f"the array {name!r} is missing")
        array = self.arrays[name]
        require(
            array.dtype == dtype and array.ndim == ndim,
            f"{name!r} is {array.ndim}-dimensional {array.dtype}, "
            f"not {ndim}-dimensional {np.dtype(dtype)}",
        )
        return array

    def strings(self, name: str) -> list[str]:
        strings = unpack_strings(self.array(name, np.uint8))
        require(not _STRAY_BYTE.search("".join(strings)), f"{name!r} is not UTF-8")
        return strings

    def setting(self, name: str, expected: type[Value]) -> Value:
        value = self.meta.get(name)
        fits = isinstance(value, expected) and not (expected is int and isinstance(value, bool))
        require(fits, f"the setting {name!r} is not a {expected.__name__}")
        return value  # type: ignore[return-value]

    def part(self, name: str) -> "Stored":
        require(name in self.parts, f"the part {name!r} is missing")
        return self.parts[name]

    @property
    def all_credits(self) -> str:
        """Those of these tables and of their parts."""
        return merge_credits([self.credits, *(part.all_credits for part in self.parts.values())])

    def derived_from(self, *bases: "Stored") -> "Stored":
        """These tables, with the credits of those that they were learned from."""
        credits = merge_credits([self.credits, *(base.all_credits for base in bases)])
        return self if credits == self.credits else replace(self, credits=credits)

    @cached_property
    def entry(self) -> Entry:
        """What the manifest says of these tables."""
        return {
            "kind": self.kind,
            "meta": dict(self.meta),
            "arrays": {name: array_entry(array) for name, array in self.arrays.items()},
            "parts": {name: part.entry for name, part in self.parts.items()},
        }

    @cached_property
    def fingerprint(self) -> str:
        """The same for equal tables, in any process."""
        return fingerprint_of(self.entry)
