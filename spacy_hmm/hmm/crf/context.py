"""What a word's neighbours add to the scores of the labels on its shortlist."""

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...kernels.instructions import CACHE_LINE, LANES, add_lanes, lesser, prefetch
from ..attributes import Keys
from ..lattice import Ints, Lattice
from ..shortlists import prune
from .features import PAIR_TEMPLATES, hash_pairs, window
from .rows import MOST_QUERIES, UNITS_PER_NAT, Numbers, Queries, Units, add_features, label_score
from .word_scores import CONTEXT_UNIT, NEIGHBOURS, Weights

_PAIRS = len(PAIR_TEMPLATES)
POSITIONS_AT_ONCE = MOST_QUERIES // _PAIRS
_AHEAD = 12  # how many positions early a word's context is fetched


@kernel
def add_neighbours(
    sequence: Ints,
    context: NDArray[np.int8],
    label_parts: Numbers,
    beam: float,
    totals: Units,
    nodes: Lattice,
    ambiguous: Ints,
) -> int:
    """Add the neighbours' contexts to the nodes, and keep those within `beam` nats of the best.

    Lists the positions that keep several nodes in `ambiguous`, and returns their number.
    """
    starts, labels, scores = nodes.starts, nodes.labels, nodes.scores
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
            words = window(sequence, position)
            for part in range(0, shared, LANES):
                for lane in range(LANES):
                    totals[np.uint64(part + lane)] = 0
                for slot in range(NEIGHBOURS):
                    add_lanes(totals, part, context, words[slot + 1] * width + slot * shared + part)
            for node in range(low, high):
                scores[node] += label_score(totals, 0, label_parts, labels[node]) * CONTEXT_UNIT
            kept = prune(nodes, low, high, beam, kept)
        ambiguous[count] = position
        count += int(kept - first > 1)
        low, starts[position + 1] = high, kept
    return count


@kernel
def add_pairs(
    sequence: Ints,
    paired: Keys,
    weights: Weights,
    queries: Queries,
    totals: Units,
    nodes: Lattice,
    ambiguous: Ints,
) -> None:
    """Add the weights of pairs of words to the nodes of the `ambiguous` positions."""
    starts, labels, scores = nodes.starts, nodes.labels, nodes.scores
    rows, label_parts, shared = weights.rows, weights.label_parts, weights.shared
    for first in range(0, len(ambiguous), POSITIONS_AT_ONCE):
        count = lesser(POSITIONS_AT_ONCE, len(ambiguous) - first)
        for part in range(count * shared):
            totals[part] = 0
        for i in range(count):
            words = window(sequence, ambiguous[first + i])
            hash_pairs(words, paired, queries.keys, i * _PAIRS)
            for template in range(_PAIRS):
                queries.targets[i * _PAIRS + template] = i * shared
        add_features(rows, shared, queries, count * _PAIRS, totals)
        for i in range(count):
            position = ambiguous[first + i]
            for node in range(np.uint32(starts[position]), np.uint32(starts[position + 1])):
                units = label_score(totals, i * shared, label_parts, labels[node])
                scores[node] += units / UNITS_PER_NAT
