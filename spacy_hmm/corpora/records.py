"""Rows with named fields, from JSON Lines, CSV or TSV."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ..errors import InputError
from ..text import StrPath, read_lines, source_name

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SEPARATORS = ("\t", ",", ";", "|")
_QUOTED = re.compile(r'"(?:[^"]|"")+"')
_SURROGATE = re.compile("[\ud800-\udfff]")
EXCEL_SEPARATOR_HINT = re.compile(r"sep=.")


@dataclass(frozen=True)
class Record:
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
    lines = enumerate(read_lines(path, encoding=encoding), 1)
    for number, line in lines:
        if line.lstrip().startswith(("{", "[")):
            rows = chain([(number, line)], lines)
            yield from (parse_json_line(row, name, at) for at, row in rows if row.strip())
            return
        if is_row(line):
            separator, header = _header(line, layouts, name, number)
            yield from _table_records(lines, separator, header, name)
            return


def is_row(line: str) -> bool:
    """False for the lines that a spreadsheet adds to a table: empty rows, and "sep=;"."""
    return bool(line.strip(" \t,;")) and not EXCEL_SEPARATOR_HINT.fullmatch(line)


def _header(
    line: str, layouts: Sequence[tuple[str, ...]], name: str, number: int
) -> tuple[str, list[str]]:
    for separator in _SEPARATORS:
        header = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
        if any(all(header.count(key) == 1 for key in layout) for layout in layouts):
            return separator, header
    wanted = ", or ".join(" and ".join(map(repr, layout)) for layout in layouts)
    cause = f"the first row must be a header that names {wanted}, each once; it is {line[:60]!r}"
    raise InputError(name, number, cause)


def _table_records(
    lines: Iterable[tuple[int, str]], separator: str, header: list[str], name: str
) -> Iterator[Record]:
    rows = (
        ((number, split_unquoting(line, separator)) for number, line in lines)
        if separator == "\t"
        else _csv_rows(lines, separator, name)
    )
    width = max(position for position, key in enumerate(header, 1) if key)
    for number, cells in rows:
        cells = [cell.strip() for cell in cells]
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if len(cells) < width or any(cells[len(header) :]):
            cause = (
                f"the header has {width} columns, but this row has {len(cells)}; "
                f"a text that holds {separator!r} or a line break needs quoted CSV or JSON Lines"
            )
            raise InputError(name, number, cause)
        yield Record(dict(zip(header, cells, strict=False)), name, number)


def split_unquoting(line: str, separator: str) -> list[str]:
    """Spreadsheets quote TSV cells and scripts do not, so only a wholly quoted cell is unquoted."""
    return [
        cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell
        for cell in line.split(separator)
    ]


def _csv_rows(
    lines: Iterable[tuple[int, str]], separator: str, name: str
) -> Iterator[tuple[int, list[str]]]:
    row_lines: list[int] = []

    def feed() -> Iterator[str]:
        for number, line in lines:
            row_lines.append(number)
            yield line + "\n"

    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
            yield row_lines[0], cells
            row_lines.clear()
    except csv.Error as error:
        cause = f"this row is not valid CSV ({error}); is a quote left open, or not doubled?"
        raise InputError(name, row_lines[0], cause) from None
