"""Running text, one passage a line: plain, or in a field of JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..text import Progress, StrPath, expand, format_suffix, read_lines, source_name
from .records import Record, parse_json_line

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_OBJECT = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')
DEFAULT_FIELD = "text"


@dataclass(frozen=True)
class TextSource:
    """A file of passages. `field` names the JSON field that holds the text; None if plain."""

    name: str
    field: str | None

    @classmethod
    def of(cls, path: StrPath, field: str | None = None, start: str = "") -> "TextSource":
        """A file is JSON Lines if a field is asked for, or its suffix or its `start` says so."""
        suffix = format_suffix(path)
        if field is None and (
            suffix in _JSON_SUFFIXES or (suffix != ".txt" and _OBJECT.match(start))
        ):
            field = DEFAULT_FIELD
        return cls(source_name(path), field)

    def parse(self, line: str, number: int) -> tuple[str, Record | None]:
        """The line's text, and its whole record if it has one."""
        if self.field is None or not line.strip():
            return line, None
        record = parse_json_line(line, self.name, number)
        return record.text(self.field), record


def read_texts(
    paths: Iterable[StrPath],
    *,
    field: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Iterator[str]:
    """The passages of these files and folders that are not blank."""
    for path in expand(paths):
        source = None
        for number, line in enumerate(read_lines(path, encoding=encoding, progress=progress), 1):
            if line and not line.isspace():
                source = source or TextSource.of(path, field, line)
                text, _ = source.parse(line, number)
                if text and not text.isspace():
                    yield text
