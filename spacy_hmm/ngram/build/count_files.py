"""Count files: Web 1T, and Google Books versions 2 and 3.

Web 1T:  n-gram TAB count
v2:      n-gram TAB year TAB count TAB volumes
v3:      n-gram, and for each year TAB year,count,volumes
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...fields import NEWLINE, SPACE, TAB, Fields
from ...kernels.compiled import kernel, subkernel
from ...words import BOUNDARY
from ..decimals import read_digits
from ..sorting import Block, sort_and_sum
from ..trie import MAX_ORDER
from ..vocabulary import MARKS, START_MARK, UNKNOWN
from .counting import COUNT, Shard, sort_words

_STARTS = (START_MARK, "<S>", "_START_")
_MARKS = {**MARKS, **dict.fromkeys([*_STARTS, "</S>", "_END_"], BOUNDARY), "<UNK>": UNKNOWN}
# Google Books lists each n-gram again with parts of speech, and as a dependency.
_TAG = "(?:NOUN|VERB|ADJ|ADV|PRON|DET|ADP|NUM|CONJ|PRT|X|ROOT|\\.)"
_TAGGED = re.compile(f".+_{_TAG}|_{_TAG}_|.+=>.+")
# Wider than the formats: counts that a spreadsheet has saved must be refused, not read as text.
_COUNT_LINE = re.compile(r'[^\t]{0,300}[\t;,]"?[0-9]([0-9\s,.;"+eE]*[0-9"])?[\s;,]*')

_SAMPLE_LENGTH = 400
_IF_TEXT = "for plain text, use --format text"
_COMMA = ord(",")
_MALFORMED = -1.0
_FIRST_YEAR = 1000
# Far above any real count, and far enough below what floats and sums of them hold exactly.
_MOST_COUNT = 1e14


class CountLines(NamedTuple):
    """Whole lines of a count file."""

    text: str
    file: str
    first_line: int


def looks_like_counts(lines: list[str]) -> bool:
    """Whether at least half of some lines end in counts. The parser refuses the others."""
    matches = sum(bool(_COUNT_LINE.fullmatch(line[:_SAMPLE_LENGTH])) for line in lines)
    return matches > 0 and 2 * matches >= len(lines)


@subkernel
def _sum_figures(text: NDArray[np.uint8], at: int, end: int) -> tuple[float, bool]:
    """The count in the figures from the tab at `at` to `end`, and whether they have years."""
    total = first = 0.0
    figure, inner = 0, TAB  # `inner` separates the three figures of a year
    while at < end:
        if figure == 1 and text[at] == _COMMA:
            inner = _COMMA
        stop, value = read_digits(text, at + 1, 0.0)
        if stop == at + 1 or text[at] != (inner if figure % 3 else TAB):
            return _MALFORMED, False
        total += value if figure % 3 == 1 else 0
        first = first if figure else value
        at, figure = stop, figure + 1
    if figure == 1:
        return first, False
    is_whole = figure == 3 or (inner == _COMMA and figure % 3 == 0)
    # Only the year tells v3's "1999,7,1" from a count with thousands separators.
    return (total if is_whole and first >= _FIRST_YEAR else _MALFORMED), True


@kernel
def _part_lines(
    text: NDArray[np.uint8],
    ngrams: NDArray[np.uint8],
    counts: NDArray[np.float64],
    has_years: NDArray[np.bool_],
) -> int:
    """Copy each line's n-gram, and read its count: 0 on a blank line. Returns the bytes copied."""
    at = copied = 0
    for line in range(len(counts)):
        tab, end = -1, at  # `end` follows the last byte that is not white space
        start = at
        while text[at] != NEWLINE:
            tab = at if tab < 0 and text[at] == TAB else tab
            end = at + 1 if text[at] > SPACE else end
            at += 1
        counts[line], has_years[line] = (0.0 if end == start else _MALFORMED), False
        if start < tab < end:
            counts[line], has_years[line] = _sum_figures(text, tab, end)
            for i in range(start, tab):
                ngrams[copied] = text[i]
                copied += 1
        ngrams[copied] = NEWLINE
        at, copied = at + 1, copied + 1
    return copied


def parse_counts(shard: CountLines, *, lowercase: bool) -> Shard:
    """The n-grams of whole lines, by order, with their years summed."""
    text, file, first_line = shard

    def refuse(wrong: NDArray[np.bool_], cause: str) -> None:
        for line in np.flatnonzero(wrong)[:1].tolist():
            shown = text.split("\n")[line][:80]
            raise InputError(file, first_line + line, f"{cause}: {shown!r}")

    data = np.frombuffer(text.encode(), np.uint8)
    ngrams = np.empty_like(data)
    counts, has_years = np.empty(text.count("\n")), np.empty(text.count("\n"), bool)
    fields = Fields.split(ngrams[: _part_lines(data, ngrams, counts, has_years)].tobytes())
    firsts, lengths = fields.lines()
    refuse(
        (counts < 0) | ((counts > 0) & (lengths == 0)),
        "expected an n-gram, a tab, and then a whole count (Web 1T), or year, count and volumes "
        f"(Google Books); {_IF_TEXT}",
    )
    refuse(counts >= _MOST_COUNT, "the count is too large to be real")
    refuse(lengths > MAX_ORDER, f"the n-gram has more than {MAX_ORDER} words; {_IF_TEXT}")

    words, rows = fields.types()
    shard_words, ids = sort_words(words, _MARKS, lowercase)
    is_tagged = np.array([_TAGGED.fullmatch(word) is not None for word in words])
    is_start = np.array([word in _STARTS for word in words])
    is_end = (ids == BOUNDARY) & ~is_start
    blocks = {}
    for order in np.unique(lengths[counts > 0]).tolist():
        lines = np.flatnonzero((lengths == order) & (counts > 0))
        types = rows[firsts[lines, None] + np.arange(order)]
        left_out = is_tagged[types].any(axis=1) & has_years[lines]
        # Sentences are counted by their ends, and no n-gram may reach across one.
        left_out |= is_start[types[:, min(1, order - 1) :]].any(axis=1)
        left_out |= is_end[types[:, :-1]].any(axis=1)
        blocks[order] = sort_and_sum(Block.of(ids[types], {COUNT: counts[lines]}).select(~left_out))
    return Shard(shard_words, blocks)
