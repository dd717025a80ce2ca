"""Sentences labelled as making sense or not, and pairs of a better and a worse sentence."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..errors import InputError
from ..text import StrPath, expand, format_suffix, read_lines, source_name
from .records import JSON_SUFFIXES, TABLE_SUFFIXES, Record, read_records
from .tables import is_row

_LAYOUTS = [("text", "label"), ("good", "bad")]
_LABELS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "plausible"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "implausible"], False),
}
_SAMPLE_ROWS = 20
_TWO_WORDS = re.compile(r"\w \w")
_SEPARATOR = re.compile(r"[\t,;|]")


class Labelled(NamedTuple):
    text: str
    is_plausible: bool

    def labelled(self) -> list["Labelled"]:
        return [self]


class Pair(NamedTuple):
    good: str
    bad: str

    def labelled(self) -> list[Labelled]:
        return [Labelled(self.good, True), Labelled(self.bad, False)]


def holds_judgements(path: StrPath, encoding: str | None) -> bool:
    """Whether a file is meant for `read_judgements`, and not for `read_treebank`."""
    suffix = format_suffix(path)
    if suffix in (".spacy", ".conllu"):
        return False
    rows = list(islice(filter(is_row, read_lines(path, encoding=encoding)), _SAMPLE_ROWS))
    first = rows[0].lstrip().lower() if rows else ""
    names = set(re.split(r'[\s,;|"]+', first))
    if suffix in JSON_SUFFIXES or first.startswith('{"') or any(map(names.issuperset, _LAYOUTS)):
        return True
    # Sentences under a wrong header should get this reader's message, and not pass for tokens.
    phrases = sum(bool(_SEPARATOR.search(row) and _TWO_WORDS.search(row)) for row in rows)
    is_table = suffix in TABLE_SUFFIXES and names.isdisjoint(["word", "token", "form"])
    return is_table and 2 * phrases >= len(rows)


def read_judgements(path: StrPath, *, encoding: str | None = None) -> Iterator[Labelled | Pair]:
    """Rows with `text` and `label`, or `good` and `bad`, from JSON Lines, CSV or TSV files."""
    for file in expand([path]):
        record = None
        for record in read_records(file, _LAYOUTS, encoding=encoding):
            if record.fields.keys() & {"good", "bad"} and "label" not in record.fields:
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
