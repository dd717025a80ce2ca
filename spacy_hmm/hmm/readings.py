"""A tagger's doubts: the probability of each tag, and rival sequences of tags."""

import math
from typing import NamedTuple

import numpy as np

from .lattice import Ints, best_paths, posteriors
from .lexicon import Lexicon
from .tagging import Kept, Rows, TagModel


class TagSequence(NamedTuple):
    tags: list[str]
    # Natural log. With Counted it is of the tags together with the words, as in a textbook.
    log_probability: float
    probability: float  # of the tags, given the words


def tag_probabilities(
    model: TagModel, sequence: Ints, rows: Rows, kept: Kept | None
) -> list[dict[str, float]]:
    """[position] each tag that survives pruning, with its probability, best first."""
    lattice = model.lattice(sequence, rows, kept)
    names, name_of = np.unique(model.names, return_inverse=True)
    cells = lattice.positions() * len(names) + name_of[lattice.labels]
    cells, cell_of = np.unique(cells, return_inverse=True)
    sums = np.bincount(cell_of, posteriors(lattice, model.transitions).nodes).clip(max=1)
    order = np.argsort(-sums, kind="stable")[: np.count_nonzero(sums)]
    positions, tags = np.divmod(cells[order], len(names))
    found: list[dict[str, float]] = [{} for _ in sequence]
    columns = positions.tolist(), names.astype(object)[tags], sums[order].tolist()
    for position, tag, probability in zip(*columns, strict=True):
        found[position][tag] = probability
    return found


def best_sequences(
    model: TagModel, sequence: Ints, rows: Rows, kept: Kept | None, k: int, *, exact: bool = False
) -> list[TagSequence]:
    """The k best paths whose tags [position] differ.

    Of the labels that share a tag at a position, one stands for all: the best path's, or else the
    most probable.
    """
    lattice = model.lattice(sequence, rows, kept, exact=exact)
    positions, best = lattice.positions(), model.best_path(lattice)
    nodes, log_total = posteriors(lattice, model.transitions)
    name_of = np.unique(model.names, return_inverse=True)[1]
    cells = positions * len(model.labels) + name_of[lattice.labels]
    order = np.lexsort((-nodes, lattice.labels != best[positions], cells))
    delegates = lattice.labels[order][np.searchsorted(cells[order], cells)]
    scores = np.where(lattice.labels == delegates, lattice.scores, -np.inf)
    paths = best_paths(lattice._replace(scores=scores), model.transitions, k)
    normaliser = 0.0 if isinstance(model.emissions, Lexicon) else log_total
    return [
        TagSequence(
            [model.names[label] for label in labels],
            score - normaliser,
            min(math.exp(score - log_total), 1.0),
        )
        for labels, score in zip(paths.labels.tolist(), paths.scores.tolist(), strict=True)
    ]
