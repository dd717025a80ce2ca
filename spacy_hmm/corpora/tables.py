"""The one reader of delimited tables, as spreadsheets and scripts write them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..errors import InputError
from ..text import MAX_LINE_LENGTH

SEPARATORS = ("\t", ",", ";", "|")
_EXCEL_SEPARATOR_HINT = re.compile(r"sep=.")
_QUOTED = re.compile(r'"(?:[^"]|"")+"')


class Row(NamedTuple):
    cells: Sequence[str]  # without the spaces around them
    number: int  # of its first line
    text: str  # as it was in the file


def is_row(line: str) -> bool:
    """False for the lines that a spreadsheet adds to a table: empty rows, and "sep=;"."""
    return bool(line.strip(" \t,;")) and not _EXCEL_SEPARATOR_HINT.fullmatch(line)


def split_line(line: str, separator: str) -> Sequence[str]:
    return next(read_rows([line], separator, "", first=0)).cells


def read_rows(
    lines: Iterable[str],
    separator: str,
    name: str,
    first: int = 1,
    *,
    width: int | None = None,
    strict: bool = False,
) -> Iterator[Row]:
    """Every row, blank ones too. A space as the separator stands for any run of white space.

    Only in a table of known `width` may a quoted cell hold line breaks. A quote that CSV cannot
    account for is text, unless the table is `strict` and has commas or semicolons.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    lines, number = iter(lines), first
    for line in lines:
        taken, cells = [line], None
        if '"' in line and separator != " ":
            source = _continued(taken, lines if width else ())
            reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells = next(reader)
            except csv.Error as error:
                if strict and separator in ",;":
                    cause = f"this is not valid CSV ({error}); is a quote left open or not doubled?"
                    raise InputError(name, number, cause) from None
        if cells and not _is_unquoted(taken, separator, width):
            yield Row([cell.strip() for cell in cells], number, "\n".join(taken))
        elif number != 1 or not _EXCEL_SEPARATOR_HINT.fullmatch(line):
            for at, text in enumerate(taken, number):
                yield Row(_plain_cells(text, separator), at, text)
        number += len(taken)


def _continued(taken: list[str], lines: Iterable[str]) -> Iterator[str]:
    """A row's first line, and then as many as the `csv` module asks for, which join `taken`."""
    yield taken[0].replace("\r", " ") + "\n"
    for line in lines:
        taken.append(line)
        yield line.replace("\r", " ") + "\n"


def _is_unquoted(lines: list[str], separator: str, width: int | None) -> bool:
    """Scripts write tabs and bars without quoting, so lines that fit as they stand are rows."""
    if separator not in "\t|" or width == 1:
        return False
    return width is None or all(line.count(separator) + 1 == width for line in lines if line)


def _plain_cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    cells = (cell.strip() for cell in line.split(separator))
    return [c[1:-1].replace('""', '"').strip() if _QUOTED.fullmatch(c) else c for c in cells]
