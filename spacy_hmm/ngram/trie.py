"""The n-gram table.

Rows hold all unigrams (the row is the word's id), then all bigrams, and so on, each order sorted by
its words. The n-grams that continue a context are thus neighbours, sorted by their last word.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError
from ..storage import Stored, frozen, require
from .scoring import SEARCH, WINDOW, Scores, Table, score_positions

KIND = "ngrams"
MAX_ORDER = 5
MAX_ROWS = 2**32 - 1

# `value` is the Kneser-Ney adjusted count, or in tables without counts the log10 probability.
ENTRY = np.dtype([("word", "<u4"), ("value", "<f4")])
# For each row below the highest order, and one more: the first row that continues it, the sum of
# the adjusted counts after it, and its back-off weight (as a log10 in tables without counts).
CONTEXT = np.dtype([("first", "<u4"), ("total", "<f4"), ("backoff", "<f4")])

_LOG10_E = np.float32(np.log10(np.e))
_CHECKED_ROWS = 1 << 20
# Scratch, which threads can share: nothing in it outlives a kernel, and those hold the GIL.
_SEARCHES = np.empty(WINDOW, SEARCH)


def as_words(records: NDArray[np.void]) -> NDArray[np.uint32]:
    """ENTRY or CONTEXT records as the matrix that is stored."""
    return records.view(np.uint32).reshape(len(records), records.itemsize // 4)


def check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise SpacyHmmError(
            f"The model would have {rows:,} n-grams, and the limit is {MAX_ROWS:,}. Prune it."
        )


class Trie:
    """N-grams by word id, with counts or with ready probabilities."""

    def __init__(self, stored: Stored) -> None:
        require(stored.kind == KIND, f"they are {stored.kind} tables, not n-grams")
        self.sizes: tuple[int, ...] = tuple(stored.setting("sizes", list))
        self.order = len(self.sizes)
        self.has_counts = stored.setting("has_counts", bool)
        self.lists_unknown = self.has_counts or stored.setting("lists_unknown", bool)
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
        discounts, total, floor = frozen(np.empty((0, 4), np.float32)), 0.0, 0.0
        if self.has_counts:
            discounts = stored.array("discounts", np.float32, 2)
            total = stored.setting("unigram_total", float)
            floor = stored.setting("unigram_backoff", float) / self.sizes[0]
            require(discounts.shape == (self.order, 4), "the discounts do not fit the order")
            in_range = ((discounts >= 0) & (discounts <= np.arange(4))).all()
            require(in_range and min(total, floor) > 0, "the discounts are out of range")
        self.table = Table(self.entries, self.contexts, self.sizes[0], discounts, total, floor)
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

    def score(self, ids: NDArray[np.int32], order: int | None = None) -> Scores:
        """Score each position with n-grams of at most `order`, by default the model's."""
        rows = np.empty((order or self.order, len(ids)), np.int64)
        both = np.empty((2, len(ids)), np.float32)
        scores = Scores(both[0], both[1], rows)
        score_positions(self.table, ids, _SEARCHES, rows, scores.log10, scores.unigram_log10)
        if self.has_counts:
            np.log(both, out=both)  # vectorised on more processors than log10
            both *= _LOG10_E
        return scores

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
