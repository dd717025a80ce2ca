"""What a tagger makes of a text: tag probabilities, the n-best sequences, and missing fields."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .emissions import Shortlists
from .labels import Label, TaggedText, compatibility
from .lattice import Ints, Lattice, Transitions, best_paths, log_total, posteriors
from .tagging import Kept, TagModel


class TagSequence(NamedTuple):
    tags: list[str]
    # Of the best path of labels that gives the tags, which is what ranks them; in nats. With
    # Counted it is of the path together with the words, as in a textbook.
    log_probability: float
    probability: float  # of the tags given the words, over all such paths, as in `tag_probs`


def completed(text: TaggedText, base: TagModel) -> TaggedText:
    """Let the base fill in the fields that annotated words lack, such as the POS of a Penn tag."""
    is_full = all(known[field] for known in text.annotations[1:] for field in base.fields)
    if is_full or base.emissions.is_generative:
        return text
    kept = Kept(text.annotations, text.annotated)
    guesses = base.decode(text.sequence, base.featurize(text.words), kept)
    codes = text.annotated.astype(np.int64) << 16 | guesses
    pairs, pair_of, counts = np.unique(codes, return_inverse=True, return_counts=True)
    commonest = {pair >> 16: pair & 0xFFFF for pair in pairs[np.argsort(counts)].tolist()}
    fits = compatibility(text.annotations, base.labels)
    numbers, filled = {Label(): 0}, []
    for number, guess in (divmod(pair, 1 << 16) for pair in pairs.tolist()):
        # A value that the base lacks goes with one guess throughout, so as to make one new label.
        rest = base.labels[guess if fits[number, guess] else commonest[number]]
        known = text.annotations[number]
        filled.append(
            Label(*(a or b for a, b in zip(known, rest, strict=True))) if number else known
        )
    annotated = np.array([numbers.setdefault(label, len(numbers)) for label in filled], np.int32)
    return TaggedText(text.words, text.sequence, list(numbers), annotated[pair_of])


def _calibrated(
    model: TagModel, sequence: Ints, features: Shortlists, kept: Kept | None
) -> tuple[Lattice, Transitions]:
    """Every label on the words' shortlists, with scores that give calibrated probabilities."""
    lattice = model.lattice(sequence, features, kept, exact=True)
    scores = lattice.scores / model.emissions.temperature
    return lattice._replace(scores=scores), model.tempered_transitions


def _only(lattice: Lattice, allowed: NDArray[np.bool_]) -> Lattice:
    return lattice._replace(scores=np.where(allowed, lattice.scores, -np.inf))


def tag_probabilities(
    model: TagModel, sequence: Ints, features: Shortlists, kept: Kept | None
) -> list[dict[str, float]]:
    """[position] each tag on the word's shortlist, with its probability, best first."""
    lattice, transitions = _calibrated(model, sequence, features, kept)
    names, name_of = np.unique(model.names, return_inverse=True)
    cells = lattice.positions() * len(names) + name_of[lattice.labels]
    cells, cell_of = np.unique(cells, return_inverse=True)
    sums = np.bincount(cell_of, posteriors(lattice, transitions).nodes).clip(max=1)
    order = np.argsort(-sums, kind="stable")[: np.count_nonzero(sums)]
    positions, tags = np.divmod(cells[order], len(names))
    found: list[dict[str, float]] = [{} for _ in sequence]
    columns = positions.tolist(), names.astype(object)[tags], sums[order].tolist()
    for position, tag, probability in zip(*columns, strict=True):
        found[position][tag] = probability
    return found


def best_sequences(
    model: TagModel,
    sequence: Ints,
    features: Shortlists,
    kept: Kept | None,
    k: int,
    *,
    exact: bool = False,
) -> list[TagSequence]:
    """The k best sequences of tags [position]. The first is the one that decoding gives.

    To find them, one label stands for all that share its tag at a position: the best path's, or
    else the most probable.
    """
    lattice, transitions = model.lattice(sequence, features, kept, exact=exact), model.transitions
    positions, best = lattice.positions(), model.best_path(lattice)
    nodes, total = posteriors(lattice, transitions)
    name_of = np.unique(model.names, return_inverse=True)[1]
    # A kept tag is shown whichever label is chosen, even if the model has no such tag.
    is_free = np.ones(len(sequence), bool)
    if kept is not None:
        is_free = np.array([not known[model.fields[0]] for known in kept.annotations])
        is_free = is_free[kept.annotated]
    tags = name_of[lattice.labels] * is_free[positions]
    cells = positions * len(model.labels) + tags
    order = np.lexsort((-nodes, lattice.labels != best[positions], cells))
    is_delegate = lattice.labels == lattice.labels[order][np.searchsorted(cells[order], cells)]
    paths, scores = best_paths(_only(lattice, is_delegate), transitions, k)

    wide, softened = _calibrated(model, sequence, features, kept)
    wide_positions, wide_total = wide.positions(), log_total(wide, softened)
    normaliser = 0.0 if model.emissions.is_generative else total
    sequences = []
    for path, score in zip(paths, scores.tolist(), strict=True):
        fits = (name_of[wide.labels] == name_of[path][wide_positions]) | ~is_free[wide_positions]
        probability = min(math.exp(log_total(_only(wide, fits), softened) - wide_total), 1.0)
        names = [model.names[label] for label in path.tolist()]
        sequences.append(TagSequence(names, score - normaliser, probability))
    return sequences
