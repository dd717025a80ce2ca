"""Finds the words to blame in sentences that fall below the threshold."""

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel, subkernel
from ..kernels.instructions import greater
from .arguments.finder import DEPENDENT, HEAD, ROLE
from .scorer import LINK_SCALE, LINKS, ORDER, SPELLED, SPELLING, Scales, Weighing, calibrated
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
_LINK = SENTENCE  # Until a fault has its place, this column holds the link that it is for.

Ints = NDArray[np.int32]
Singles = NDArray[np.float32]


@subkernel
def _blame_links(
    links: Ints,
    link_odds: Singles,
    own: range,
    scale: float,
    terms: Singles,
    threshold: float,
    faults: Ints,
) -> bool:
    """Blame both words of the worst link, and of any other that would fail the sentence alone.

    A word that is blamed twice is blamed as a noun, and for its worse link.
    """
    worst = -1
    for link in own:
        if link_odds[link] > (link_odds[worst] if worst >= 0 else 0):
            worst = link
    for column in HEAD, DEPENDENT:
        for link in own:
            if link == worst or calibrated(link_odds[link] * scale, terms) < threshold:
                at, role = links[link, column], links[link, ROLE]
                is_noun, rival = column == DEPENDENT, faults[at, _LINK]
                if rival < 0 or links[rival, column] != at or link_odds[link] > link_odds[rival]:
                    faults[at, _LINK], faults[at, END] = link, at + 1
                    faults[at, REASON] = _NOUN_REASONS[role] if is_noun else _HEAD_REASONS[role]
                    faults[at, OTHER] = links[link, HEAD] if is_noun else -1
    return worst >= 0


@kernel
def _blame(
    sequence: Ints,
    looks: NDArray[np.uint8],
    tags: NDArray[np.uint8],
    links: Ints,
    link_odds: Singles,
    plausibility: Singles,
    odds: NDArray[np.float64],
    ends: Ints,
    bins: NDArray[np.uint8],
    gain_weights: Singles,
    terms: Singles,
    threshold: float,
    faults: Ints,
) -> int:
    """Write each fault in the row of its START, move them together, and return their number.

    Unless its links are the main cause, a sentence's fault is the stretch from its first unknown
    or misplaced word to its last. A word that jars with the one before it misplaces both.
    """
    count = link = end = 0
    for sentence in range(len(ends)):
        start, end, first_link = end + 1, ends[sentence], link
        while link < len(links) and links[link, DEPENDENT] < end:
            link += 1
        if plausibility[sentence] >= threshold:
            continue
        for at in range(start, end):
            faults[at, _LINK], faults[at, END] = -1, 0
        order, spelling = odds[sentence, ORDER], odds[sentence, SPELLING]
        own, scale = range(first_link, link), odds[sentence, LINK_SCALE]
        if not (
            odds[sentence, LINKS] > greater(order, spelling)
            and _blame_links(links, link_odds, own, scale, terms, threshold, faults)
        ):
            first = last = 0
            for at in range(start, end):
                here, following = tags[at], tags[at + 1]
                jar = greater(gain_weights[here, bins[at]], gain_weights[following, bins[at + 1]])
                is_unknown = looks[sequence[at], SPELLED] > KNOWN
                if is_unknown if spelling > order else jar > 0:
                    first, last = first or at, at + 1
            first = first or start
            faults[first, END], faults[first, OTHER] = last or end, -1
            faults[first, REASON] = _UNKNOWN_WORDS if spelling > order else _WORD_ORDER
        for at in range(start, end):
            if faults[at, END]:
                for column in END, REASON, OTHER:
                    faults[count, column] = faults[at, column]
                faults[count, SENTENCE], faults[count, START] = sentence, at
                count += 1
    return count


def blame(
    sequence: Ints,
    looks: NDArray[np.uint8],
    tags: NDArray[np.uint8],
    links: Ints,
    link_odds: Singles,
    weighing: Weighing,
    scales: Scales,
    threshold: float,
) -> Ints:
    """[fault, column] in order, with at least one for each sentence below the threshold."""
    plausibility, odds, ends, _, bins = weighing
    faults = np.empty((len(sequence), OTHER + 1), np.int32)
    count = _blame(
        sequence, looks, tags, links, link_odds, plausibility, odds, ends, bins,
        scales.gain_weights, scales.terms, float(threshold), faults,
    )  # fmt: skip
    return faults[:count]
