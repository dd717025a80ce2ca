"""All that depends on one word, summed once: its likely labels, and what it says of neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel, subkernel
from ..instructions import greater, lesser
from .features import SLOTS, WORD_TEMPLATES, Keys, word_feature_key
from .lattice import Ints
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


@subkernel
def shortlist(scores: NDArray[Any], count: int, floor: float, best: NDArray[Any]) -> int:
    """Fill `best` with the indices of the top scores above `floor`, in order. Returns how many."""
    listed = 0
    for index in range(count):
        score = scores[index]
        if score > floor:
            place = lesser(listed, len(best) - 1)
            while place and scores[best[place - 1]] < score:
                best[place] = best[place - 1]
                place -= 1
            best[place] = index
            listed = lesser(listed + 1, len(best))
            if listed == len(best):
                floor = float(scores[best[listed - 1]])
    return listed


@kernel
def describe_words(
    attributes: Keys,
    rows: SortedRows,
    label_parts: Numbers,
    biases: Units,
    lists: Ints,
    list_starts: Ints,
    listed: Numbers,
    margin: float,
    queries: Unsigned,
    totals: Units,
    ranks: Ints,
    labels: Numbers,
    scores: Units,
    context: Bytes,
) -> None:
    """Fill `labels` and `scores` [word, place] with the options within `margin` units of the best,
    and `context` [word, neighbour's slot and shared part].

    Scratch: `ranks` [label], and `totals`, with WORDS_AT_ONCE runs of a context and all the parts.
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
            top = -(1 << 31)
            for option in range(end - start):
                label = listed[np.uint64(start + option)]
                rank = label_score(totals, i * run + own, label_parts, label) + biases[label]
                ranks[option], top = rank, greater(top, rank)
            for place in range(shortlist(ranks, end - start, top - margin, labels[word])):
                option = labels[word, place]
                labels[word, place] = listed[start + option]
                scores[word, place] = ranks[option] - top
