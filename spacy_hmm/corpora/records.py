"""Rows with named fields, from JSON Lines, CSV or TSV."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ..errors import InputError
from ..text import StrPath, read_lines, source_name
from .tables import SEPARATORS, is_row, read_rows, split_line

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv")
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


class Header(NamedTuple):
    """The first row of a table."""

    names: Sequence[str]
    separator: str
    text: str  # as it was in the file

    @property
    def width(self) -> int:
        """Without the empty columns that a spreadsheet may add."""
        return max(position for position, key in enumerate(self.names, 1) if key)

    def record(self, cells: Sequence[str], file: str, line: int) -> Record | None:
        """None for an empty row, and for the header, which comes again where files were joined."""
        if not any(cells) or [*map(str.lower, cells)] == [*map(str.lower, self.names)]:
            return None
        if len(cells) < self.width or any(cells[len(self.names) :]):
            cause = (
                f"the header has {self.width} columns, but this row has {len(cells)}; "
                f"a text that holds {self.separator!r} or a line break needs quotes around it"
            )
            raise InputError(file, line, cause)
        return Record(dict(zip(self.names, cells, strict=False)), file, line)


def find_header(line: str, layouts: Sequence[tuple[str, ...]]) -> Header | None:
    """The line as a header, if it has each name of one of the layouts once, in any case."""
    for separator in SEPARATORS:
        names = split_line(line, separator)
        lowered = [key.lower() for key in names]
        if any(all(lowered.count(key) == 1 for key in layout) for layout in layouts):
            return Header(names, separator, line)
    return None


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
            header = find_header(line.lower(), layouts)
            if header is None:
                wanted = ", or ".join(" and ".join(map(repr, layout)) for layout in layouts)
                cause = f"the first row must be a header that names {wanted}, each once"
                raise InputError(name, number, f"{cause}; it is {line[:60]!r}")
            width = len(header.names)
            table = read_rows(lines, header.separator, name, number + 1, width=width, strict=True)
            yield from filter(None, (header.record(row.cells, name, row.number) for row in table))
