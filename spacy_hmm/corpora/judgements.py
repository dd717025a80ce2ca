"""Sentences labelled as making sense or not, and pairs of a better and a worse sentence."""

from collections.abc import Iterator
from typing import NamedTuple

from ..errors import InputError
from ..text import StrPath, expand, source_name
from .records import Record, read_records

_LAYOUTS = [("text", "label"), ("good", "bad")]
_LABELS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "plausible"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "implausible"], False),
}


class Labelled(NamedTuple):
    text: str
    is_plausible: bool


class Pair(NamedTuple):
    good: str
    bad: str


def read_judgements(path: StrPath, *, encoding: str | None = None) -> Iterator[Labelled | Pair]:
    """Rows with `text` and `label`, or `good` and `bad`, from JSON Lines, CSV or TSV files."""
    for file in expand([path]):
        record = None
        for record in read_records(file, _LAYOUTS, encoding=encoding):
            if "good" in record.fields and "label" not in record.fields:
                yield Pair(_sentence(record, "good"), _sentence(record, "bad"))
            else:
                yield Labelled(_sentence(record, "text"), _label(record))
        if record is None:
            raise InputError(source_name(file), None, "the file holds no sentences")


def _sentence(record: Record, key: str) -> str:
    text = record.text(key)
    if not text.strip():
        raise record.error(f"the field {key!r} is empty; give a sentence or remove the row")
    return text


def _label(record: Record) -> bool:
    value = record.value("label")
    label = _LABELS.get(str(value).strip().lower())
    if label is None:
        raise record.error(
            f"the label is {repr(value)[:40]}; write true, yes or 1 for a sentence that makes "
            "sense, and false, no or 0 for one that does not"
        )
    return label
