"""The one reader of delimited tables, as spreadsheets and scripts write them."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import InputError

SEPARATORS = ("\t", ",", ";", "|")
EXCEL_SEPARATOR_HINT = re.compile(r"sep=.")
_QUOTED = re.compile(r'"(?:[^"]|"")+"')


class Row(NamedTuple):
    cells: list[str]  # without the spaces around them
    number: int  # of its first line
    text: str  # as it was in the file


def read_rows(lines: Iterable[str], separator: str, name: str, first: int = 1) -> Iterator[Row]:
    """Every row, blank ones too. A space as the separator stands for any run of white space."""
    lines = iter(lines)
    number = first
    for line in lines:
        taken = [line]
        if separator == " ":
            cells = line.split()
        elif separator in "\t|":
            # Spreadsheets quote these cells and scripts do not, so only whole quotes count.
            cells = [_unquoted(cell) for cell in line.split(separator)]
        else:
            cells = _csv_cells(_continued(taken, lines), separator, name, number)
        if not (number == 1 and EXCEL_SEPARATOR_HINT.fullmatch(line)):
            yield Row([cell.strip() for cell in cells], number, "\n".join(taken))
        number += len(taken)


def _csv_cells(lines: Iterable[str], separator: str, name: str, number: int) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        cause = f"this row is not valid CSV ({error}); is a quote left open, or not doubled?"
        raise InputError(name, number, cause) from None


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _continued(taken: list[str], lines: Iterator[str]) -> Iterator[str]:
    """A row's first line, and then as many as the `csv` module asks for, which join `taken`."""
    yield taken[0] + "\n"
    for line in lines:
        taken.append(line)
        yield line + "\n"
