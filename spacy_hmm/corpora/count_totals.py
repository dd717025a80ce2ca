"""Refusing a spreadsheet's totals row, which a count file would take for the word "Total".

It is known by its name, by being the file's first or last line, and by a count that reaches those
of all the other lines together. Workers see one shard each, so they send back a `Summary`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..ngram.build.counting import COUNT, Shard
from .counts import parse_counts

_NAME = re.compile(r" *(grand |sub-?)?(totals?|sum):? *\t", re.IGNORECASE)


class Line(NamedTuple):
    text: str
    number: int


class Summary(NamedTuple):
    """A shard's first and last lines that are not blank, and the sum of its counts."""

    file: str
    first: Line
    last: Line
    occurrences: float


def summarise(shard: Shard, text: str, file: str, first_line: int) -> Summary:
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())

    def line_at(offset: int) -> Line:
        line = text[text.rfind("\n", 0, offset) + 1 : text.index("\n", offset) + 1]
        return Line(line, first_line + text.count("\n", 0, offset))

    return Summary(file, line_at(start), line_at(end), _occurrences(shard))


def refuse_totals_row(summaries: Sequence[Summary]) -> None:
    """`summaries` are those of one whole file, in order."""
    file = summaries[0].file
    for line in summaries[0].first, summaries[-1].last:
        if _NAME.match(line.text):
            count = _occurrences(parse_counts(line.text, file, line.number, lowercase=False))
            if 0 < sum(summary.occurrences for summary in summaries) - count <= count:
                cause = (
                    f"{line.text.strip()[:80]!r} seems to be a totals row; remove it, "
                    "or if it counts a word, move it between two other lines"
                )
                raise InputError(file, line.number, cause)


def _occurrences(shard: Shard) -> float:
    return sum(float(block.column(COUNT).sum(dtype=float)) for block in shard.ngrams.values())
