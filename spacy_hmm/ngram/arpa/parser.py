"""The lines of an ARPA file, checked and handed over as arrays."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...corpora.shards import join_blocks
from ...errors import InputError
from ...fields import Fields
from ...storage.credits import HEADING
from ...text import Progress, StrPath, read_blocks, source_name
from ..decimals import read_decimals
from ..trie import MAX_ORDER

_BLOCK_SIZE = 1 << 20
_BACKSLASH = ord("\\")
_DATA_LINE = re.compile(r"^[ \t]*\\data\\[ \t]*\n", re.MULTILINE)
_IRSTLM_MARK = re.compile(r"\s*([iq]ARPA)\b")
_SIZE_LINE = re.compile(r"ngram ?([0-9]{1,9}) ?= ?([0-9]{1,18})")
# By convention, the log10 of a probability of zero.
_LOG10_OF_ZERO = -99


class Ngrams(NamedTuple):
    """N-grams of one order, as the file lists them."""

    words: NDArray[Any]  # [n-gram, order] as fields, or later as ids
    log10: NDArray[np.float32]
    backoffs: NDArray[np.float32]
    numbers: NDArray[np.int64]  # of their lines in the file


class _Lines(NamedTuple):
    """Lines that are not blank."""

    firsts: NDArray[np.int64]  # the first field of each
    lengths: NDArray[np.int64]
    numbers: NDArray[np.int64]

    def text(self, fields: Fields, line: int) -> str:
        """Enough of a line to recognise it, with single spaces."""
        shown = self.firsts[line] + np.arange(min(self.lengths[line], 10))
        return " ".join(map(fields.spans.word, shown))[:200]


def looks_like_arpa(start: str) -> bool:
    """Whether the start of a file holds an ARPA header, after whatever preamble."""
    ends = (match.end() for match in _DATA_LINE.finditer(start)) if "\\data\\" in start else ()
    return any(start[end : end + 100].lstrip().startswith("ngram") for end in ends)


class ArpaParser:
    """Iterating gives each order's n-grams in turn, in at least one part, with their fields."""

    def __init__(self, path: StrPath, encoding: str | None, progress: Progress | None) -> None:
        self.name = source_name(path)
        self.credits = ""
        self._sizes: list[int] = []
        self._blocks = read_blocks(path, encoding=encoding, progress=progress)
        self._order = 0  # of the current section; 0 is the header
        self._listed = 0

    def __iter__(self) -> Iterator[tuple[Fields, Ngrams]]:
        for first_line, text in self._after_preamble():
            fields = Fields.split(text.encode())
            firsts, lengths = fields.lines()
            last_line = first_line + len(firsts) - 1
            filled = np.flatnonzero(lengths)
            initials = fields.spans.text[fields.spans.starts[firsts[filled]]]
            # Each part but the first starts with a heading.
            for part, rows in enumerate(np.split(filled, np.flatnonzero(initials == _BACKSLASH))):
                lines = _Lines(firsts[rows], lengths[rows], rows + first_line)
                done = 0
                while done < len(rows) and (not self._in_section or (part and not done)):
                    self._parse_other(lines.text(fields, done), int(lines.numbers[done]))
                    done += 1
                if self._in_section:
                    yield fields, self._parse_ngrams(fields, _Lines(*(a[done:] for a in lines)))
        if self._order <= len(self._sizes):
            cause = "the file ends before its \\end\\ line, so it is cut off; copy it again"
            raise InputError(self.name, last_line, cause)

    @property
    def _in_section(self) -> bool:
        return 1 <= self._order <= len(self._sizes)

    def _after_preamble(self) -> Iterator[tuple[int, str]]:
        blocks = join_blocks(self._blocks, _BLOCK_SIZE)
        for first_line, text in blocks:
            data = _DATA_LINE.search(text)
            if first_line == 1:
                self._read_preamble(text[: data.start()] if data else text)
            if data:
                yield first_line + text.count("\n", 0, data.end()), text[data.end() :]
                yield from blocks
                return
        cause = (
            "this is no ARPA file, as it has no \\data\\ line; "
            "if it is a binary model, give the ARPA file that it was made from"
        )
        raise InputError(self.name, 1, cause)

    def _read_preamble(self, text: str) -> None:
        if mark := _IRSTLM_MARK.match(text):
            cause = (
                f"this is IRSTLM's {mark[1]} format, whose figures are not ARPA's probabilities; "
                "convert it with `compile-lm --text yes IN OUT.arpa`"
            )
            raise InputError(self.name, text.count("\n", 0, mark.end()) + 1, cause)
        if text.startswith(f"# {HEADING}"):
            self.credits = re.sub("(?m)^# ?", "", text)

    def _parse_other(self, line: str, number: int) -> None:
        """The header, the headings, and whatever stands after the end."""
        if self._order > len(self._sizes):
            cause = f"{line!r} stands after the \\end\\ line; keep one model in a file"
            raise InputError(self.name, number, cause)
        if self._order == 0 and not (self._sizes and line.startswith("\\")):
            self._parse_size(line, number)
        else:
            self._next_section(line, number)

    def _parse_size(self, line: str, number: int) -> None:
        order = len(self._sizes) + 1
        match = _SIZE_LINE.fullmatch(line)
        if not match or int(match[1]) != order:
            raise InputError(self.name, number, f"expected 'ngram {order}=COUNT', not {line!r}")
        if order > MAX_ORDER:
            cause = f"the model has {order}-grams, and the limit is order {MAX_ORDER}"
            raise InputError(self.name, number, cause)
        self._sizes.append(int(match[2]))

    def _next_section(self, line: str, number: int) -> None:
        if self._order and self._listed != self._sizes[self._order - 1]:
            cause = (
                f"the header announces {self._sizes[self._order - 1]:,} {self._order}-grams, "
                f"and {self._listed:,} stand before this line"
            )
            raise InputError(self.name, number, cause)
        self._order, self._listed = self._order + 1, 0
        expected = f"\\{self._order}-grams:" if self._order <= len(self._sizes) else "\\end\\"
        if line != expected:
            raise InputError(self.name, number, f"expected {expected}, not {line}")

    def _parse_ngrams(self, fields: Fields, lines: _Lines) -> Ngrams:
        order, (firsts, lengths, numbers) = self._order, lines

        def refuse(wrong: NDArray[np.bool_], cause: str) -> None:
            for line in np.flatnonzero(wrong)[:1]:
                text = lines.text(fields, line)
                raise InputError(self.name, int(numbers[line]), f"{cause}: {text!r}")

        def decimals(at: NDArray[np.int64]) -> NDArray[np.float32]:
            values = read_decimals(fields.spans.take(at))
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
        if order == len(self._sizes):
            refuse(backoffs != 0, "an n-gram of the highest order cannot have a back-off")
        self._listed += len(firsts)
        return Ngrams(firsts[:, None] + np.arange(1, order + 1), log10, backoffs, numbers)
