"""The kernel that finds n-grams in the table of `trie.py`, and scores with them.

Its time goes on waiting for memory. So it works through a window of positions one small step at a
time, each step fetching what the next will read, and the waits of all positions overlap. Indices
are unsigned to spare the test for negative ones, and all are bounded here: loading does not have to
read large tables through.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel, subkernel
from ..kernels.instructions import greater, lesser, prefetch

ABSENT = -1
WINDOW = 256
# One search among the rows `low` to `last`. `density` is their number per word id, in fixed point.
SEARCH = np.dtype([(name, np.int64) for name in ("position", "low", "last", "density", "guess")])

_FRACTION_BITS = 30
_GUESSES = 2
# Keeps a long chain of small back-offs from ending in a probability of zero.
_TINY = np.float32(1e-37)
_ONE, _MOST_DISCOUNTED = np.uint64(1), np.uint64(3)


class Table(NamedTuple):
    """What scoring reads. Without counts, there are no discounts, and the floats are zero."""

    entries: NDArray[np.void]  # [row] ENTRY
    contexts: NDArray[np.void]  # [row below the highest order + 1] CONTEXT
    word_count: int
    discounts: NDArray[np.float32]  # [order, min(count, 3)]
    unigram_total: float
    floor: float  # each word's share of what the unigrams' discounts free


class Scores(NamedTuple):
    """One value for each position of a sequence. Nothing is predicted at the first."""

    log10: NDArray[np.float32]  # the probability of the word after those before it
    unigram_log10: NDArray[np.float32]  # the same without any context
    rows: NDArray[np.int64]  # [order, position] the n-gram that ends there, or ABSENT


@subkernel
def _start_searches(
    table: Table,
    words: NDArray[np.int64],
    parents: NDArray[np.int64],
    window: range,
    searches: NDArray[np.void],
) -> np.uint64:
    """Set up a search at each position whose context is continued. Returns their number."""
    entries, contexts, word_count = table.entries, table.contexts, table.word_count
    scale = (1 << _FRACTION_BITS + 15) // word_count
    none = np.uint64(len(contexts) - 1)
    count = np.uint64(0)
    for i in window:
        parent = lesser(np.uint64(parents[i - _ONE]), none)
        low = np.int64(contexts[parent].first)
        stop = np.int64(lesser(contexts[lesser(parent + _ONE, none)].first, len(entries)))
        search = searches[count]
        search.position, search.low, search.last = i, low, stop - 1
        search.density = lesser(stop - low, np.int64(word_count)) * scale >> 15
        search.guess = low + (words[i] * search.density >> _FRACTION_BITS)
        prefetch(entries, search.guess)
        count += np.uint64(low < stop)
    return count


@subkernel
def _search(
    table: Table,
    words: NDArray[np.int64],
    searches: NDArray[np.void],
    count: np.uint64,
    found: NDArray[np.int64],
) -> None:
    """Ids are spread evenly, so how far off a row's word is says how far off the row is."""
    entries, contexts = table.entries, table.contexts
    for _ in range(_GUESSES):
        for k in range(count):
            search = searches[k]
            gap = words[np.uint64(search.position)] - entries[np.uint64(search.guess)].word
            step = gap * search.density + (1 << _FRACTION_BITS - 1) >> _FRACTION_BITS
            search.guess = greater(search.low, lesser(search.guess + step, search.last))
            prefetch(entries, search.guess)
    for k in range(count):
        search = searches[k]
        row, word = search.guess, words[np.uint64(search.position)]
        # The guess is seldom more than one row off, and the first step needs no branch.
        row -= (entries[np.uint64(row)].word > word) & (row > search.low)
        while (entries[np.uint64(row)].word > word) & (row > search.low):
            row -= 1
        row += (entries[np.uint64(row)].word < word) & (row < search.last)
        while (entries[np.uint64(row)].word < word) & (row < search.last):
            row += 1
        found[np.uint64(search.position)] = row if entries[np.uint64(row)].word == word else ABSENT
        prefetch(contexts, lesser(row, len(contexts) - 1))


@subkernel
def _discounted(count: np.float32, discounts: NDArray[np.float32], level: int) -> np.float32:
    column = lesser(np.uint64(np.int64(count)), _MOST_DISCOUNTED)
    return np.float32(count - discounts[level, column])


@kernel
def score_positions(
    table: Table,
    ids: NDArray[np.int32],
    searches: NDArray[np.void],
    rows: NDArray[np.int64],
    p: NDArray[np.float32],
    unigram_p: NDArray[np.float32],
) -> None:
    """With counts, interpolated Kneser-Ney probabilities; without, ARPA's log10s.

    Kneser-Ney:  p(w | h) = (count(hw) - discount) / total(h) + backoff(h) * p(w | shorter h)
    ARPA:        p(w | h) = value(hw) if it is listed, else backoff(h) + p(w | shorter h)

    searches: [WINDOW] scratch. rows: [order, position] the n-gram that ends there, or ABSENT.
    p, unigram_p: [position] with and without context.
    """
    entries, contexts, word_count, discounts, unigram_total, floor = table
    words, none = rows[0], np.uint64(len(contexts) - 1)
    for start in range(0, len(ids), WINDOW):
        stop = np.uint64(lesser(start + WINDOW, len(ids)))
        for i in range(np.uint64(start), stop):
            words[i] = lesser(np.uint32(ids[i]), word_count - 1)
            prefetch(contexts, words[i])
            value = entries[np.uint64(words[i])].value
            if len(discounts):
                value = np.float32(_discounted(value, discounts, 0) / unigram_total + floor)
            p[i] = unigram_p[i] = value
        window = range(np.uint64(greater(start, 1)), stop)
        for level in range(1, len(rows)):
            parents, found = rows[level - 1], rows[level]
            for i in range(np.uint64(start), stop):
                found[i] = ABSENT
            count = _start_searches(table, words, parents, window, searches)
            _search(table, words, searches, count, found)
            for i in window:
                context = contexts[lesser(np.uint64(parents[i - _ONE]), none)]
                listed = found[i] != ABSENT
                value = entries[np.uint64(greater(found[i], 0))].value
                if len(discounts):
                    share = _discounted(value, discounts, level) / context.total
                    p[i] = p[i] * context.backoff + share * listed + _TINY
                else:
                    p[i] = value if listed else p[i] + context.backoff
    if len(ids):
        p[0] = unigram_p[0] = len(discounts) > 0  # certain, since nothing is predicted there
