"""The n-gram table, and the kernel that scores with it.

Rows hold all unigrams (the row is the word's id), then all bigrams, and so on, each order sorted by
its words. The n-grams that continue a context are thus neighbours, sorted by their last word.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..errors import SpacyHmmError
from ..storage import Stored, frozen, require

MAX_ORDER = 5
MAX_ROWS = 2**32 - 1

# `value` is the Kneser-Ney adjusted count, or in tables without counts the log10 probability.
ENTRY = np.dtype([("word", "<u4"), ("value", "<f4")])
# For each row below the highest order, and one more: the first row that continues it, the sum of
# the adjusted counts after it, and its back-off weight (as a log10 in tables without counts).
CONTEXT = np.dtype([("first", "<u4"), ("total", "<f4"), ("backoff", "<f4")])

_ABSENT = -1
# Positions searched side by side: enough to keep memory busy, few enough to stay in the L1 cache.
_WINDOW = 512
_POSITION, _LOW, _HIGH, _GUESS, _DENSITY = range(5)
_FRACTION_BITS = 30
_SMALLEST_PROBABILITY = 1e-37
_LOG10_E = np.float32(np.log10(np.e))
_CHECKED_ROWS = 1 << 20


class Scores(NamedTuple):
    """One value for each position of a sequence. Nothing is predicted at the first."""

    log10: NDArray[np.float32]  # the probability of the word after those before it
    unigram_log10: NDArray[np.float32]  # the same without any context
    matched: NDArray[np.uint8]  # the order of the longest n-gram that the model lists


def as_words(records: NDArray[np.void]) -> NDArray[np.uint32]:
    """ENTRY or CONTEXT records as the matrix that is stored."""
    return records.view(np.uint32).reshape(len(records), records.itemsize // 4)


def check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise SpacyHmmError(
            f"The model would have {rows:,} n-grams, and the limit is {MAX_ROWS:,}. Prune it."
        )


@kernel
def _find_rows(
    entries: NDArray[np.void],
    contexts: NDArray[np.void],
    word_count: int,
    ids: NDArray[np.int32],
    rows: NDArray[np.int64],
    searches: NDArray[np.int64],
) -> None:
    """Fill in rows [order, position]: the n-gram of each order that ends there, or _ABSENT.

    Ids are spread evenly, so a search can guess its next row from how far off the last word was.
    All searches of a window take one step before any takes two, without a branch, so that their
    waits for memory overlap. searches: [_WINDOW, 5] scratch. Every index is bounded here, which
    spares loading from reading large tables through.
    """
    for i in range(len(ids)):
        rows[0, i] = min(np.uint32(ids[i]), word_count - 1)
    scale = (1 << 2 * _FRACTION_BITS) // word_count >> _FRACTION_BITS // 2
    for level in range(1, len(rows)):
        rows[level, 0] = _ABSENT
        for start in range(1, len(ids), _WINDOW):
            live = np.int64(0)
            for i in range(start, min(start + _WINDOW, len(ids))):
                rows[level, i] = _ABSENT
                parent = rows[level - 1, i - 1]
                known = np.uint64(parent) < np.uint64(len(contexts) - 1)
                low = np.int64(contexts[parent * known]["first"])
                high = min(np.int64(contexts[(parent + 1) * known]["first"]), len(entries))
                density = min(high - low, word_count) * scale >> _FRACTION_BITS // 2
                searches[live, _POSITION], searches[live, _DENSITY] = i, density
                searches[live, _LOW], searches[live, _HIGH] = low, high
                searches[live, _GUESS] = low + (rows[0, i] * density >> _FRACTION_BITS)
                live += low < high
            while live:
                going_on = np.int64(0)
                for search in range(live):
                    i, density = searches[search, _POSITION], searches[search, _DENSITY]
                    low, high = searches[search, _LOW], searches[search, _HIGH]
                    guess = max(low, min(searches[search, _GUESS], high - 1))
                    gap = rows[0, i] - entries[guess]["word"]
                    rows[level, i] = guess | -np.int64(gap != 0)
                    low += (guess + 1 - low) & (-gap >> 63)
                    high += (guess - high) & ((gap - 1) >> 63)
                    searches[going_on, _POSITION], searches[going_on, _DENSITY] = i, density
                    searches[going_on, _LOW], searches[going_on, _HIGH] = low, high
                    searches[going_on, _GUESS] = guess + (gap * density >> _FRACTION_BITS)
                    going_on += (gap != 0) & (low < high)
                live = going_on


@kernel
def _interpolate(
    entries: NDArray[np.void],
    contexts: NDArray[np.void],
    discounts: NDArray[np.float32],
    total: float,
    floor: float,
    rows: NDArray[np.int64],
    scores: NDArray[np.float32],
    matched: NDArray[np.uint8],
) -> None:
    """Interpolated modified Kneser-Ney (Chen and Goodman 1998), as plain probabilities.

    p(w | h) = (count(hw) - discount) / total(h) + backoff(h) * p(w | shorter h)

    discounts: [order, min(count, 3)]. total, floor: of the unigrams, the sum of the counts and
    each word's share of what discounting freed. scores: [2, position], with and without context.
    """
    for i in range(1, len(matched)):
        count = entries[rows[0, i]]["value"]
        probability = (
            count - discounts[0, np.int64(count > 0) + (count > 1) + (count > 2)]
        ) / total
        probability += floor
        scores[1, i], longest = probability, np.int64(1)
        for level in range(1, len(rows)):
            parent, row = rows[level - 1, i - 1], rows[level, i]
            if np.uint64(parent) < np.uint64(len(contexts)):
                count = entries[max(row, 0)]["value"]
                count -= discounts[level, np.int64(count > 0) + (count > 1) + (count > 2)]
                probability *= contexts[parent]["backoff"]
                probability += count / contexts[parent]["total"] * (row != _ABSENT)
                longest = max(longest, (level + 1) * (row != _ABSENT))
        scores[0, i], matched[i] = max(probability, _SMALLEST_PROBABILITY), longest


@kernel
def _back_off(
    entries: NDArray[np.void],
    contexts: NDArray[np.void],
    rows: NDArray[np.int64],
    scores: NDArray[np.float32],
    matched: NDArray[np.uint8],
) -> None:
    """The ARPA rule, in log10: the longest listed n-gram, and the back-offs of longer contexts."""
    for i in range(1, len(matched)):
        score = scores[1, i] = entries[rows[0, i]]["value"]
        longest = np.int64(1)
        for level in range(1, len(rows)):
            parent, row = rows[level - 1, i - 1], rows[level, i]
            if row != _ABSENT:
                score, longest = entries[row]["value"], level + 1
            elif np.uint64(parent) < np.uint64(len(contexts)):
                score += contexts[parent]["backoff"]
        scores[0, i], matched[i] = score, longest


class Trie:
    """N-grams by word id, with counts or with ready probabilities."""

    def __init__(self, stored: Stored) -> None:
        self.sizes: tuple[int, ...] = tuple(stored.setting("sizes", list))
        self.order = len(self.sizes)
        self.has_counts = stored.setting("has_counts", bool)
        require(
            1 <= self.order <= MAX_ORDER
            and all(type(size) is int and size >= 0 for size in self.sizes)
            and 2 <= self.sizes[0] < 2**31,
            f"{self.sizes} are not the sizes of an n-gram model",
        )
        self.starts = (0, *accumulate(self.sizes))
        entries = stored.array("entries", np.uint32, 2)
        contexts = stored.array("contexts", np.uint32, 2)
        require(entries.shape == (self.starts[-1], 2), "the n-grams are not as many as stated")
        require(contexts.shape == (self.starts[-2] + 1, 3), "the contexts do not fit the n-grams")
        self.entries = frozen(entries.view(ENTRY)[:, 0])
        self.contexts = frozen(contexts.view(CONTEXT)[:, 0])
        if self.has_counts:
            self.discounts = stored.array("discounts", np.float32, 2)
            self.unigram_total = stored.setting("unigram_total", float)
            self._floor = stored.setting("unigram_backoff", float) / self.sizes[0]
            require(self.discounts.shape == (self.order, 4), "the discounts do not fit the order")
            require(
                ((self.discounts >= 0) & (self.discounts <= np.arange(4))).all()
                and min(self.unigram_total, self._floor) > 0,
                "the discounts are out of range",
            )
        self._check_values(self.entries[:_CHECKED_ROWS], self.contexts[:_CHECKED_ROWS])

    def _check_values(self, entries: NDArray[np.void], contexts: NDArray[np.void]) -> None:
        firsts = contexts["first"]
        require(
            (entries["word"] < self.sizes[0]).all()
            and (firsts[:-1] <= firsts[1:]).all()
            and firsts[0] == self.sizes[0]
            and firsts[-1] <= len(self.entries),
            "an n-gram points outside the tables",
        )
        for values in entries["value"], contexts["total"], contexts["backoff"]:
            require(np.isfinite(values).all(), "a figure is not a number")
            require(not self.has_counts or values.min() >= 0, "a count is negative")
        require(not self.has_counts or contexts["total"].min() > 0, "a context has no count")

    def find(self, ids: NDArray[np.int32], order: int | None = None) -> NDArray[np.int64]:
        """[order, position] the row of the n-gram that ends there, or -1."""
        rows = np.empty((order or self.order, len(ids)), np.int64)
        if len(ids):
            searches = np.empty((min(len(ids), _WINDOW), 5), np.int64)
            _find_rows(self.entries, self.contexts, self.sizes[0], ids, rows, searches)
        return rows

    def score(self, rows: NDArray[np.int64]) -> Scores:
        """Scores from the result of `find`."""
        scores = np.empty((2, rows.shape[1]), np.float32)
        scores[:, :1] = self.has_counts  # a probability of 1
        matched = np.zeros(rows.shape[1], np.uint8)
        if self.has_counts:
            unigrams = self.unigram_total, self._floor
            _interpolate(
                self.entries, self.contexts, self.discounts, *unigrams, rows, scores, matched
            )
            np.log(scores, out=scores)  # vectorised on more processors than log10
            scores *= _LOG10_E
        else:
            _back_off(self.entries, self.contexts, rows, scores, matched)
        return Scores(scores[0], scores[1], matched)

    def ngrams(self, order: int, chunk: int) -> Iterator[tuple[slice, NDArray[np.uint32]]]:
        """All n-grams of one order, in turn: their rows, and their ids [n-gram, order]."""
        firsts = self.contexts["first"]
        for start in range(self.starts[order - 1], self.starts[order], chunk):
            span = slice(start, min(start + chunk, self.starts[order]))
            rows = np.arange(span.start, span.stop)
            ngrams = np.empty((len(rows), order), np.uint32)
            for column in reversed(range(order)):
                require(
                    self.starts[column] <= rows.min() and rows.max() < self.starts[column + 1],
                    "an n-gram has no context",
                )
                ngrams[:, column] = self.entries["word"][rows]
                if column:
                    low, high = (bisect_right(firsts, row) for row in (rows[0], rows[-1]))
                    rows = low - 1 + firsts[low:high].searchsorted(rows, side="right")
            require(ngrams.max() < self.sizes[0], "an n-gram has a word that is not listed")
            yield span, ngrams
