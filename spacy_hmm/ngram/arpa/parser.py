"""The lines of an ARPA file, checked and handed over as arrays."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...text import Progress, StrPath, read_blocks, source_name
from ..decimals import read_decimals
from ..fields import Fields, join_blocks
from ..trie import MAX_ORDER

_BLOCK_SIZE = 1 << 20
_MOST_PREAMBLE_LINES = 1000
_BACKSLASH = ord("\\")
_SIZE_LINE = re.compile(r"ngram ?([0-9]{1,9}) ?= ?([0-9]{1,18})")
# By convention, the log10 of a probability of zero.
_LOG10_OF_ZERO = -99


class Lines(NamedTuple):
    """Some lines of one section."""

    fields: Fields
    words: NDArray[np.int64]  # [line, order] in `fields`
    log10: NDArray[np.float32]
    backoffs: NDArray[np.float32]
    numbers: NDArray[np.int64]  # of the lines in the file


class ArpaParser:
    """Iterating gives each order's lines in turn. `sizes` is complete before the first come."""

    def __init__(self, path: StrPath, encoding: str | None, progress: Progress | None) -> None:
        self.name = source_name(path)
        self.sizes: list[int] = []
        self._blocks = read_blocks(path, encoding=encoding, progress=progress)
        self._order = -1  # of the current section; 0 is the header
        self._listed = 0

    def __iter__(self) -> Iterator[Lines]:
        last_line = None
        for first_line, text in join_blocks(self._blocks, _BLOCK_SIZE):
            fields = Fields.split(text.encode())
            firsts, lengths = fields.lines()
            last_line = first_line + len(firsts) - 1
            lines = np.flatnonzero(lengths)
            firsts, lengths, numbers = firsts[lines], lengths[lines], lines + first_line
            headings = np.flatnonzero(fields.text[fields.starts[firsts]] == _BACKSLASH)
            cuts = np.unique(np.r_[0, headings, headings + 1, len(lines)]).tolist()
            for start, stop in pairwise(cuts):
                part = firsts[start:stop], lengths[start:stop], numbers[start:stop]
                if start not in headings and 1 <= self._order <= len(self.sizes):
                    yield self._parse_ngrams(fields, *part)
                    continue
                for first, length, number in zip(*(each.tolist() for each in part), strict=True):
                    self._parse_other(_line_text(fields, first, length), number)
        if self._order < 0:
            raise self._not_arpa()
        if self._order <= len(self.sizes):
            cause = "the file ends before its \\end\\ line, so it is cut off; copy it again"
            raise InputError(self.name, last_line, cause)

    def _not_arpa(self) -> InputError:
        cause = (
            "this is no ARPA file, as no \\data\\ line opens it; "
            "if it is a binary model, give the ARPA file that it was made from"
        )
        return InputError(self.name, 1, cause)

    def _parse_other(self, line: str, number: int) -> None:
        """The header, the headings, and whatever stands before and after."""
        if self._order < 0:
            if line == "\\data\\":
                self._order = 0
            elif number > _MOST_PREAMBLE_LINES:
                raise self._not_arpa()
        elif self._order > len(self.sizes):
            cause = f"{line!r} stands after the \\end\\ line; keep one model in a file"
            raise InputError(self.name, number, cause)
        elif self._order == 0 and not (self.sizes and line.startswith("\\")):
            self._parse_size(line, number)
        else:
            self._next_section(line, number)

    def _parse_size(self, line: str, number: int) -> None:
        order = len(self.sizes) + 1
        match = _SIZE_LINE.fullmatch(line)
        if not match or int(match[1]) != order:
            raise InputError(self.name, number, f"expected 'ngram {order}=COUNT', not {line!r}")
        if order > MAX_ORDER:
            cause = f"the model has {order}-grams, and the limit is order {MAX_ORDER}"
            raise InputError(self.name, number, cause)
        self.sizes.append(int(match[2]))

    def _next_section(self, line: str, number: int) -> None:
        if self._order and self._listed != self.sizes[self._order - 1]:
            cause = (
                f"the header announces {self.sizes[self._order - 1]:,} {self._order}-grams, "
                f"and {self._listed:,} stand before this line"
            )
            raise InputError(self.name, number, cause)
        self._order, self._listed = self._order + 1, 0
        expected = f"\\{self._order}-grams:" if self._order <= len(self.sizes) else "\\end\\"
        if line != expected:
            raise InputError(self.name, number, f"expected {expected}, not {line}")

    def _parse_ngrams(
        self,
        fields: Fields,
        firsts: NDArray[np.int64],
        lengths: NDArray[np.int64],
        numbers: NDArray[np.int64],
    ) -> Lines:
        order = self._order

        def refuse(wrong: NDArray[np.bool_], cause: str) -> None:
            for line in np.flatnonzero(wrong)[:1]:
                text = _line_text(fields, firsts[line], lengths[line])
                raise InputError(self.name, int(numbers[line]), f"{cause}: {text!r}")

        def decimals(at: NDArray[np.int64]) -> NDArray[np.float32]:
            values = read_decimals(fields.text, fields.starts[at], fields.ends[at])
            return np.where(values == -np.inf, np.float32(_LOG10_OF_ZERO), values)

        has_backoff = lengths == order + 2
        refuse(
            ~has_backoff & (lengths != order + 1),
            f"expected a log10 probability, {order} word{'s' * (order > 1)} and perhaps a back-off",
        )
        log10, backoffs = decimals(firsts), np.zeros(len(firsts), np.float32)
        backoffs[has_backoff] = decimals(firsts[has_backoff] + order + 1)
        refuse(np.isnan(log10), "the log10 probability is not a number")
        refuse(log10 > 0, "the log10 probability is above 0")
        refuse(~np.isfinite(backoffs), "a word is too many, or the back-off is not a number")
        if order == len(self.sizes):
            refuse(backoffs != 0, "an n-gram of the highest order cannot have a back-off")
        self._listed += len(firsts)
        return Lines(fields, firsts[:, None] + np.arange(1, order + 1), log10, backoffs, numbers)


def _line_text(fields: Fields, first: int, length: int) -> str:
    """Enough of a line to recognise it, with single spaces."""
    return " ".join(map(fields.word, range(first, first + min(length, 10))))[:200]
