"""Rows with named fields, from JSON Lines, CSV or TSV."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ..errors import InputError
from ..text import StrPath, read_lines, source_name
from .tables import EXCEL_SEPARATOR_HINT, SEPARATORS, Row, read_rows

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Record(NamedTuple):
    """One row, and where it came from."""

    fields: dict[str, Any]
    file: str
    line: int

    def error(self, cause: str) -> InputError:
        return InputError(self.file, self.line, cause)

    def value(self, key: str) -> Any:
        if key not in self.fields:
            present = ", ".join(map(repr, list(self.fields)[:10])) or "none"
            raise self.error(f"there is no field {key!r}; the fields are: {present}")
        return self.fields[key]

    def text(self, key: str) -> str:
        value = self.value(key)
        if not isinstance(value, str):
            raise self.error(f"the field {key!r} must be a string, but is {json.dumps(value)[:40]}")
        if not value.isascii() and _SURROGATE.search(value):
            raise self.error(f"the field {key!r} holds half of a surrogate pair, which is no text")
        return value


def parse_json_line(line: str, file: str, number: int) -> Record:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = f"this is not JSON ({getattr(error, 'msg', error)}); each line must hold one object"
        raise InputError(file, number, cause) from None
    if not isinstance(fields, dict):
        raise InputError(file, number, 'each line must hold one JSON object, like {"text": "..."}')
    return Record(fields, file, number)


def read_records(
    path: StrPath, layouts: Sequence[tuple[str, ...]], *, encoding: str | None = None
) -> Iterator[Record]:
    """The rows of a JSON Lines file, or of a table whose header has the names of one layout."""
    name = source_name(path)
    lines = read_lines(path, encoding=encoding)
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith(("{", "[")):
            rows = enumerate(chain([line], lines), number)
            yield from (parse_json_line(row, name, at) for at, row in rows if row.strip())
        elif is_row(line):
            separator, header = _header(line, layouts, name, number)
            yield from _table_records(read_rows(lines, separator, name, number + 1), header, name)


def is_row(line: str) -> bool:
    """False for the lines that a spreadsheet adds to a table: empty rows, and "sep=;"."""
    return bool(line.strip(" \t,;")) and not EXCEL_SEPARATOR_HINT.fullmatch(line)


def _header(
    line: str, layouts: Sequence[tuple[str, ...]], name: str, number: int
) -> tuple[str, list[str]]:
    for separator in SEPARATORS:
        header = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
        if any(all(header.count(key) == 1 for key in layout) for layout in layouts):
            return separator, header
    wanted = ", or ".join(" and ".join(map(repr, layout)) for layout in layouts)
    cause = f"the first row must be a header that names {wanted}, each once; it is {line[:60]!r}"
    raise InputError(name, number, cause)


def _table_records(rows: Iterable[Row], header: list[str], name: str) -> Iterator[Record]:
    width = max(position for position, key in enumerate(header, 1) if key)
    for cells, number, _ in rows:
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if len(cells) < width or any(cells[len(header) :]):
            cause = (
                f"the header has {width} columns, but this row has {len(cells)}; "
                "a text that holds the separator or a line break needs quotes around it"
            )
            raise InputError(name, number, cause)
        yield Record(dict(zip(header, cells, strict=False)), name, number)
