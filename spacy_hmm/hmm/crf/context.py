"""What a word's neighbours add to the scores of the labels on its shortlist."""

import numpy as np

from ...kernels.compiled import kernel
from ...kernels.instructions import CACHE_LINE, LANES, add_lanes, greater, lesser, prefetch
from ..lattice import Floats, Ints
from .features import PAIR_TEMPLATES, Keys, hash_pairs, surroundings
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
from .shortlists import CONTEXT_UNIT, NEIGHBOURS, Bytes

_PAIRS = len(PAIR_TEMPLATES)
POSITIONS_AT_ONCE = MOST_QUERIES // _PAIRS
_AHEAD = 12  # how many positions early a word's context is fetched


@kernel
def add_neighbours(
    sequence: Ints,
    context: Bytes,
    label_parts: Numbers,
    doubt: float,
    totals: Units,
    starts: Ints,
    labels: Ints,
    scores: Floats,
    doubtful: Ints,
) -> int:
    """Add the neighbours' contexts to the nodes, and keep those within `doubt` nats of the best.

    Lists the positions that keep several nodes in `doubtful`, and returns their number.
    """
    width, shared = context.shape[1], context.shape[1] // NEIGHBOURS
    kept = low = np.uint32(0)
    count = 0
    for position in range(len(sequence)):
        coming = sequence[lesser(position + _AHEAD, len(sequence) - 1)]
        for line in range(0, width, CACHE_LINE):
            prefetch(context, coming * width + line)
        high, first = np.uint32(starts[position + 1]), kept
        if high - low == 1:
            labels[kept], scores[kept] = labels[low], 0.0
            kept = np.uint32(kept + 1)
        else:
            words = surroundings(sequence, position)
            for part in range(0, shared, LANES):
                for lane in range(LANES):
                    totals[np.uint64(part + lane)] = 0
                for slot in range(NEIGHBOURS):
                    add_lanes(totals, part, context, words[slot + 1] * width + slot * shared + part)
            top = -np.inf
            for node in range(low, high):
                scores[node] += label_score(totals, 0, label_parts, labels[node]) * CONTEXT_UNIT
                top = greater(top, scores[node])
            for node in range(low, high):
                label, score = labels[node], scores[node]
                labels[kept], scores[kept] = label, score
                kept = np.uint32(kept + (score >= top - doubt))
        doubtful[count] = position
        count += int(kept - first > 1)
        low, starts[position + 1] = high, kept
    return count


@kernel
def add_pairs(
    sequence: Ints,
    paired: Keys,
    rows: SortedRows,
    label_parts: Numbers,
    shared: int,
    queries: Unsigned,
    totals: Units,
    starts: Ints,
    labels: Ints,
    scores: Floats,
    doubtful: Ints,
) -> None:
    """Add the weights of pairs of words to the nodes of the `doubtful` positions."""
    for first in range(0, len(doubtful), POSITIONS_AT_ONCE):
        count = lesser(POSITIONS_AT_ONCE, len(doubtful) - first)
        for part in range(count * shared):
            totals[part] = 0
        for i in range(count):
            words = surroundings(sequence, doubtful[first + i])
            hash_pairs(words, paired, queries[KEY], i * _PAIRS)
            for template in range(_PAIRS):
                queries[TARGET, i * _PAIRS + template] = i * shared
        add_features(rows, shared, queries, count * _PAIRS, totals)
        for i in range(count):
            position = doubtful[first + i]
            for node in range(np.uint32(starts[position]), np.uint32(starts[position + 1])):
                units = label_score(totals, i * shared, label_parts, labels[node])
                scores[node] += units / UNITS_PER_NAT
