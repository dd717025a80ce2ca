"""Running text, one passage a line: plain, or in a field of JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..text import BLOCK_SIZE, Progress, StrPath, expand, format_suffix, read_blocks, source_name
from .records import JSON_SUFFIXES, Record, parse_json_line

_OBJECT = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')
_DEFAULT_FIELD = "text"


@dataclass(frozen=True)
class TextSource:
    """A file of passages. `field` names the JSON field that holds the text; None if plain."""

    name: str
    field: str | None

    @classmethod
    def of(cls, path: StrPath, field: str | None, start: str) -> "TextSource":
        """A file is JSON Lines if a field is asked for, or its suffix or its `start` says so."""
        suffix = format_suffix(path)
        if field is None and (
            suffix in JSON_SUFFIXES or (suffix != ".txt" and _OBJECT.match(start))
        ):
            field = _DEFAULT_FIELD
        return cls(source_name(path), field)

    def parse(self, line: str, number: int) -> tuple[str, Record | None]:
        """The text of a line that is not blank, and its whole record if it has one."""
        if self.field is None:
            return line, None
        record = parse_json_line(line, self.name, number)
        return record.text(self.field), record


class TextBlock(NamedTuple):
    """Whole lines of a file, not yet parsed. Each ends in a line feed."""

    source: TextSource
    first_line: int
    text: str

    def lines(self) -> list[str]:
        return self.text[:-1].split("\n")

    def texts(self) -> Iterator[str]:
        """The passages that are not blank."""
        for number, line in enumerate(self.lines(), self.first_line):
            if line.strip():
                text, _ = self.source.parse(line, number)
                if text.strip():
                    yield text


def read_text_blocks(
    path: StrPath,
    size: int = BLOCK_SIZE,
    *,
    field: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Iterator[TextBlock]:
    """One file in blocks of about `size` bytes. Its first line that is not blank tells its kind."""
    start = ""
    for first_line, text in read_blocks(path, size, encoding=encoding, progress=progress):
        if not start:
            start = text.lstrip()
            source = TextSource.of(path, field, start)
        yield TextBlock(source, first_line, text)


def read_texts(
    paths: Iterable[StrPath],
    *,
    field: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Iterator[str]:
    """The passages of these files and folders that are not blank."""
    for path in expand(paths):
        for block in read_text_blocks(path, field=field, encoding=encoding, progress=progress):
            yield from block.texts()
