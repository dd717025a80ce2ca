"""All that depends on one word, summed once: its likely labels, and what it says of neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.instructions import greater, lesser
from ..lattice import Ints, Singles
from .features import SLOTS, WORD_TEMPLATES, Keys, word_feature_key
from .rows import (
    KEY,
    MOST_QUERIES,
    TARGET,
    UNITS_PER_NAT,
    Numbers,
    SortedRows,
    Units,
    Unsigned,
    add_features,
    label_score,
)

Bytes = NDArray[np.int8]

# A word's context is a vector over the shared parts for each slot where it can be a neighbour.
NEIGHBOURS = SLOTS - 1
# The context is kept in bytes, which count two units each.
CONTEXT_UNIT = 2 / UNITS_PER_NAT
WORDS_AT_ONCE = MOST_QUERIES // len(WORD_TEMPLATES)
_HALVINGS = 9  # enough to narrow the usual margins to one unit


@subkernel
def shortlist(
    ranks: Singles, count: int, low: float, top: float, rivals: Singles, best: Any
) -> int:
    """Fill `best` with the options that rank highest, from `top` down to just above `low`.

    Returns how many. It only counts, as that uses vectors and no branches: first to find a floor
    that leaves few options too many, then to give each its place. The first option wins a tie.
    Scratch: `rivals` [2, option] the ranks above the floor, and their options.
    """
    floor = probe = low
    for _ in range(_HALVINGS):
        reached, bar = np.int32(0), np.float32(probe)
        for option in range(count):
            reached = np.int32(reached + (ranks[option] > bar))
        if reached > len(best):
            floor = greater(bar, low)
        elif probe == low:
            break
        else:
            top = probe
        probe = (floor + top) / 2
    kept = np.uint64(0)
    for option in range(count):
        rivals[0, kept], rivals[1, kept] = ranks[option], option
        kept += np.uint64(ranks[option] > floor)
    for i in range(kept):
        place, rank, index = np.int32(0), rivals[0, i], rivals[1, i]
        for other in range(kept):
            wins_tie = (rivals[0, other] == rank) & (rivals[1, other] < index)
            place = np.int32(place + ((rivals[0, other] > rank) | wins_tie))
        if place < len(best):
            best[place] = index
    return lesser(np.int64(kept), len(best))  # type: ignore[no-any-return]


@kernel
def describe_words(
    attributes: Keys,
    rows: SortedRows,
    label_parts: Numbers,
    biases: Units,
    lists: Ints,
    list_starts: Ints,
    listed: Numbers,
    margin: int,
    queries: Unsigned,
    totals: Units,
    ranks: Singles,
    rivals: Singles,
    labels: Numbers,
    scores: Units,
    context: Bytes,
) -> None:
    """Fill `labels` and `scores` [word, place] with the options within `margin` units of the best,
    and `context` [word, neighbour's slot and shared part].

    Scratch: `ranks` [label], `rivals` for `shortlist`, and `totals`, which has WORDS_AT_ONCE runs
    of a context and all the parts.
    """
    own, run = context.shape[1], len(totals) // WORDS_AT_ONCE
    shared = own // NEIGHBOURS
    for first in range(0, len(attributes), WORDS_AT_ONCE):
        window, count = range(lesser(WORDS_AT_ONCE, len(attributes) - first)), 0
        for part in range(len(window) * run):
            totals[part] = 0
        for i in window:
            for template in range(len(WORD_TEMPLATES)):
                slot, attribute = WORD_TEMPLATES[template, 0], WORD_TEMPLATES[template, 1]
                value = attributes[first + i, attribute]
                queries[KEY, count] = word_feature_key(attribute, value, slot)
                queries[TARGET, count] = i * run + ((slot - 1) * shared if slot else own)
                count += value != 0
        add_features(rows, shared, queries, count, totals)
        for i in window:
            word = first + i
            for part in range(own):
                rounded = (totals[np.uint64(i * run + part)] + 1) >> 1
                context[word, part] = lesser(greater(rounded, -127), 127)
            start, end = list_starts[lists[word]], list_starts[lists[word] + 1]
            top = -np.inf
            for option in range(end - start):
                label = listed[np.uint64(start + option)]
                of_parts = label_score(totals, i * run + own, label_parts, label)
                ranks[option] = of_parts + biases[label]
                top = greater(top, ranks[option])
            best = labels[word]
            for place in range(shortlist(ranks, end - start, top - margin, top, rivals, best)):
                option = best[place]
                best[place], scores[word, place] = listed[start + option], ranks[option] - top
