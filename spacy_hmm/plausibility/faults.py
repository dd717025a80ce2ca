"""Finds the words to blame in sentences that fall below the threshold."""

import numpy as np
from numpy.typing import NDArray

from .roles import DEPENDENT, HEAD, ROLE
from .scales import LINK_SCALE, LINKS, ORDER, SPELLED, SPELLING, Scales, Weighing
from .spelling import KNOWN

REASONS = (
    "unlikely subject",
    "unlikely object",
    "unlikely prepositional object",
    "unlikely noun",
    "unlikely verb",
    "unlikely adjective",
    "unlikely description",
    "word order",
    "unknown words",
)
_WORD_ORDER, _UNKNOWN_WORDS = REASONS.index("word order"), REASONS.index("unknown words")
# By role: the reason given for the noun, and that for its head.
_NOUN_REASONS = np.array([0, 0, 1, 1, 2, 3, 0, 0])
_HEAD_REASONS = np.array([4, 4, 4, 4, 4, 5, 5, 6])

# Columns of a fault. It covers the positions from START up to END. OTHER is the head that a noun
# clashes with, or -1.
SENTENCE, START, END, REASON, OTHER = range(5)
NO_FAULTS = np.empty((0, 5), np.int32)
NO_FAULTS.flags.writeable = False


def blame_links(
    weighing: Weighing,
    scales: Scales,
    links: NDArray[np.int32],
    link_odds: NDArray[np.float32],
    flagged: NDArray[np.bool_],
    threshold: float,
) -> NDArray[np.int64]:
    """Both words of each flagged sentence's worst link, and of any other that would fail it alone.

    Sentences whose main fault is elsewhere are left out.
    """
    odds = weighing.odds
    by_links = flagged & (odds[:, :LINK_SCALE].argmax(axis=1) == LINKS)
    sentences = weighing.ends.searchsorted(links[:, DEPENDENT])
    suspects = (by_links[sentences] & (link_odds > 0)).nonzero()[0]
    suspects = suspects[np.lexsort((-link_odds[suspects], sentences[suspects]))]
    sentences = sentences[suspects]
    guilty = scales.plausibility(link_odds[suspects] * odds[sentences, LINK_SCALE]) < threshold
    guilty[:1] = True
    guilty[1:] |= sentences[1:] != sentences[:-1]
    sentences, links = sentences[guilty], links[suspects[guilty]]
    roles, heads, nouns = links[:, ROLE], links[:, HEAD], links[:, DEPENDENT]
    of_nouns = [sentences, nouns, nouns + 1, _NOUN_REASONS[roles], heads]
    of_heads = [sentences, heads, heads + 1, _HEAD_REASONS[roles], np.full_like(heads, -1)]
    return np.hstack([of_nouns, of_heads]).T


def blame_stretches(
    weighing: Weighing,
    scales: Scales,
    sequence: NDArray[np.int32],
    looks: NDArray[np.uint8],
    tags: NDArray[np.uint8],
    sentences: NDArray[np.intp],
) -> NDArray[np.int64]:
    """In each sentence, the stretch from its first unknown or misplaced word to its last."""
    ends = weighing.ends[sentences]
    sizes = ends - weighing.ends[sentences - 1] * (sentences > 0)  # with the closing BOUNDARY
    starts, firsts = ends - sizes + 1, sizes.cumsum() - sizes
    positions = np.arange(sizes.sum()) + (starts - firsts).repeat(sizes)
    by_spelling = weighing.odds[sentences, SPELLING] > weighing.odds[sentences, ORDER]
    jars = scales.gain_weights[tags[positions], weighing.bins[positions]] > 0
    jars[:-1] |= jars[1:]  # a word jars with the one before it
    is_unknown = looks[sequence[positions], SPELLED] > KNOWN
    marked = np.where(by_spelling.repeat(sizes), is_unknown, jars)
    marked[firsts + sizes - 1] = False
    first = np.minimum.reduceat(np.where(marked, positions, len(sequence)), firsts)
    last = np.maximum.reduceat(marked * positions, firsts)
    first, end = np.where(last > 0, [first, last + 1], [starts, ends])
    reasons = np.where(by_spelling, _UNKNOWN_WORDS, _WORD_ORDER)
    return np.array([sentences, first, end, reasons, np.full_like(first, -1)]).T


def in_order(*faults: NDArray[np.int64]) -> NDArray[np.int32]:
    """Faults by position. A word that is blamed twice keeps its first reason."""
    table = np.concatenate(faults).astype(np.int32)
    return table[np.unique(table[:, START], return_index=True)[1]]
