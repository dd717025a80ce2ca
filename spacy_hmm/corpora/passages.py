"""Running text, one passage a line: plain, or in a field of JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import InputError
from ..text import (
    BLOCK_SIZE,
    MAX_LINE_LENGTH,
    Progress,
    StrPath,
    expand,
    format_suffix,
    read_blocks,
    source_name,
)
from .records import JSON_SUFFIXES, Record, parse_json_line

_OBJECT = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')


class Passage(NamedTuple):
    text: str
    line: str  # as it was in the file
    record: Record | None
    number: int  # of the line, counted on through all the files


class TextSource(NamedTuple):
    """A file of passages."""

    name: str
    field: str | None  # of JSON Lines, which holds the text; None for plain text
    line_end: str = "\n"


class TextBlock(NamedTuple):
    """Whole lines of a file, each with its line end, which a worker can parse by itself."""

    source: TextSource
    first_line: int
    text: str
    lines_in_earlier_files: int = 0

    def passages(self, max_length: int = MAX_LINE_LENGTH) -> Iterator[Passage]:
        """The lines that are not blank."""
        name, field, line_end = self.source
        for number, line in enumerate(self.text.split(line_end), self.first_line):
            if not line or line.isspace():
                continue
            text, record = line, None
            if field is not None:
                record = parse_json_line(line, name, number)
                text = record.text(field)
            if len(text) > max_length:
                cause = f"the text is longer than this pipeline's {max_length:,} characters"
                raise InputError(name, number, cause)
            yield Passage(text, line, record, self.lines_in_earlier_files + number)

    def texts(self) -> Iterator[str]:
        """The passages that are not blank."""
        return (passage.text for passage in self.passages() if passage.text.strip())


def read_text_blocks(
    path: StrPath,
    size: int = BLOCK_SIZE,
    *,
    field: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Iterator[TextBlock]:
    """One file in blocks of about `size` bytes.

    It is JSON Lines if a field is asked for, or its suffix or its first line says so.
    """
    suffix, start = format_suffix(path), ""
    for first_line, text in read_blocks(path, size, encoding=encoding, progress=progress):
        if not start:
            start = text.lstrip()
            if suffix in JSON_SUFFIXES or (suffix != ".txt" and _OBJECT.match(start)):
                field = "text" if field is None else field
        yield TextBlock(TextSource(source_name(path), field), first_line, text)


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
