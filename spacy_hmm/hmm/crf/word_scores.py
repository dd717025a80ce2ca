"""All that depends on one word, summed once: its likely labels, and what it says of neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.instructions import greater, lesser
from ..attributes import Keys
from ..lattice import Ints
from ..shortlists import Ranking, shortlist
from .features import SLOTS, WORD_TEMPLATES, word_feature_key
from .rows import (
    MOST_QUERIES,
    UNITS_PER_NAT,
    Numbers,
    Queries,
    SortedRows,
    Units,
    add_features,
    label_score,
)
from .tag_dictionary import LabelLists

# A word's context is a vector over the shared parts for each slot where it can be a neighbour.
NEIGHBOURS = SLOTS - 1
# The context is kept in bytes, which count two units each.
CONTEXT_UNIT = 2 / UNITS_PER_NAT
WORDS_AT_ONCE = MOST_QUERIES // len(WORD_TEMPLATES)


class Weights(NamedTuple):
    rows: SortedRows
    label_parts: Numbers  # [label, any]
    shared: int  # Neighbours have weights for this many of the first parts.
    biases: Units  # [word, label], or one row for all words


class CrfFeatures(NamedTuple):
    labels: Numbers  # [word, place]
    scores: Units  # [word, place] relative to the best
    context: NDArray[np.int8]  # [word, neighbour's slot and shared part]
    paired: Keys  # [word, PAIRED]


class Scratch(NamedTuple):
    queries: Queries
    totals: Units
    ranking: Ranking


@subkernel
def _sum_features(attributes: Keys, weights: Weights, scratch: Scratch, stride: int) -> None:
    """For each word, `stride` totals: its context, then its own score for each part."""
    queries, totals, shared, count = scratch.queries, scratch.totals, weights.shared, 0
    for part in range(len(attributes) * stride):
        totals[part] = 0
    for word in range(len(attributes)):
        for template in range(len(WORD_TEMPLATES)):
            slot, attribute = WORD_TEMPLATES[template, 0], WORD_TEMPLATES[template, 1]
            value = attributes[word, attribute]
            queries.keys[count] = word_feature_key(attribute, value, slot)
            queries.targets[count] = word * stride + (slot - 1 if slot else NEIGHBOURS) * shared
            count += value != 0
    add_features(weights.rows, shared, queries, count, totals)


@kernel
def score_words(
    attributes: Keys,
    list_of: Ints,
    lists: LabelLists,
    weights: Weights,
    margin: int,
    scratch: Scratch,
    into: CrfFeatures,
) -> None:
    """Fill in each word's context, and the labels of its list within `margin` units of the best."""
    totals, scores = scratch.totals, scratch.ranking.scores
    own, stride = into.context.shape[1], len(totals) // WORDS_AT_ONCE
    for first in range(0, len(attributes), WORDS_AT_ONCE):
        last = lesser(first + WORDS_AT_ONCE, len(attributes))
        _sum_features(attributes[first:last], weights, scratch, stride)
        for word in range(first, last):
            at = (word - first) * stride
            for part in range(own):
                rounded = (totals[np.uint64(at + part)] + 1) >> 1
                into.context[word, part] = lesser(greater(rounded, -127), 127)
            start, end = lists.starts[list_of[word]], lists.starts[list_of[word] + 1]
            biases, top = weights.biases[lesser(word, len(weights.biases) - 1)], -np.inf
            for option in range(end - start):
                label = lists.labels[np.uint64(start + option)]
                of_parts = label_score(totals, at + own, weights.label_parts, label)
                scores[option] = of_parts + biases[label]
                top = greater(top, scores[option])
            best = into.labels[word]
            for place in range(shortlist(scratch.ranking, end - start, top - margin, top, best)):
                into.scores[word, place] = scores[best[place]] - top
                best[place] = lists.labels[start + best[place]]
