"""Running text, one passage a line or row: plain, or in a field of JSON Lines or of a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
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
from .records import JSON_SUFFIXES, TABLE_SUFFIXES, Header, Record, find_header, parse_json_line
from .tables import SEPARATORS, Row, is_row, read_rows, split_line

_OBJECT = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')
_PROSE = re.compile(r"[,;|] ")
_NAME = re.compile(r"([^\W\d]\w*( \w+)?)?")  # of a column
_DEFAULT_FIELD = "text"
_MOST_TITLE_ROWS = 10


class Passage(NamedTuple):
    text: str
    line: str  # as it was in the file; a row of a table may have several
    record: Record | None
    number: int  # of the line, counted on through all the files
    is_json: bool


class TextSource(NamedTuple):
    """A file of passages."""

    name: str
    field: str | None  # that holds the text; None if the whole line or row is the text
    header: Header | None = None  # None for plain text and JSON Lines


class TextBlock(NamedTuple):
    """Whole lines of a file, each with its line feed, which a worker can parse by itself."""

    source: TextSource
    first_line: int
    text: str
    rows: Sequence[Row] = ()  # the same text, where a passage need not be one line
    lines_in_earlier_files: int = 0

    def passages(self, max_length: int = MAX_LINE_LENGTH) -> Iterator[Passage]:
        """The lines or rows that are not blank."""
        name, field, header = self.source
        lines = enumerate(self.text.split("\n"), self.first_line)
        for cells, number, line in self.rows or (((), *each) for each in lines):
            if not line or line.isspace():
                continue
            record, is_json = None, field is not None and header is None
            if is_json:
                record = parse_json_line(line, name, number)
            elif header and not (record := header.record(cells, name, number)):
                continue
            text = record.text(field) if record and field is not None else line
            if len(text) > max_length:
                cause = f"the text is longer than this pipeline's {max_length:,} characters"
                raise InputError(name, number, cause)
            yield Passage(text, line, record, self.lines_in_earlier_files + number, is_json)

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
    keep_returns: bool = False,
) -> Iterator[TextBlock]:
    """One file in blocks of about `size` bytes. Its suffix or its first line tells its kind."""
    name, suffix = source_name(path), format_suffix(path)
    blocks = read_blocks(
        path, size, encoding=encoding, progress=progress, keep_returns=keep_returns
    )
    first_line, start = next(dropwhile(lambda block: block[1].isspace(), blocks), (1, ""))
    texts = chain([(first_line, start)], blocks) if start else iter(())
    if suffix in JSON_SUFFIXES or (suffix != ".txt" and _OBJECT.match(start)):
        field = _DEFAULT_FIELD if field is None else field
    elif suffix != ".txt" and start:
        top = list(islice(filter(is_row, start.split("\n")), _MOST_TITLE_ROWS)) or [""]
        if table := _as_table(name, top, field, is_named_so=suffix in TABLE_SUFFIXES):
            return _table_blocks(texts, table, top[0], first_line, size)
    return (TextBlock(TextSource(name, field), *block) for block in texts)


def _as_table(name: str, top: list[str], field: str | None, is_named_so: bool) -> TextSource | None:
    """What the `top` rows show. Without a table's suffix, only a clear header makes it one."""
    wanted = (_DEFAULT_FIELD if field is None else field).lower()
    header, *below = (find_header(line, [(wanted,)]) for line in top)
    if header and (is_named_so or (header.width > 1 and not _PROSE.search(top[0]))):
        return TextSource(name, next(key for key in header.names if key.lower() == wanted), header)
    if not is_named_so:
        return None
    if field is not None or any(each and each.width > 1 for each in below):
        cause = f"the first row must be a header that names {wanted!r}; it is {top[0][:60]!r}"
        raise InputError(name, None, cause)
    separator = max(SEPARATORS, key=top[0].count)
    names = split_line(top[0], separator)
    if names[1:] and names[-1] and all(map(_NAME.fullmatch, names)) and not _PROSE.search(top[0]):
        return TextSource(name, None, Header(names, separator, top[0]))
    return TextSource(name, None)


def _table_blocks(
    texts: Iterable[tuple[int, str]], source: TextSource, top: str, first_line: int, size: int
) -> Iterator[TextBlock]:
    """A block ends where its lines did, so that a pipe is answered as its rows arrive."""
    separator = source.header.separator if source.header else max(SEPARATORS, key=top.count)
    width, last_line = len(split_line(top, separator)), 0

    def lines() -> Iterator[str]:
        nonlocal last_line
        for number, text in texts:
            last_line = number + text.count("\n") - 1
            yield from text[:-1].split("\n")

    rows: list[Row] = []
    length, strict = 0, source.header is not None
    for row in read_rows(lines(), separator, source.name, first_line, width=width, strict=strict):
        rows.append(row)
        length += len(row.text)
        if length >= size or row.number + row.text.count("\n") == last_line:
            yield TextBlock(source, rows[0].number, "".join(r.text + "\n" for r in rows), rows)
            rows, length = [], 0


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
