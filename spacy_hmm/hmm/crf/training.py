"""Training a linear-chain CRF by Adagrad with feature dropout, on pruned lattices.

A word whose annotation is partial or missing may take any label that fits it: the gradient is the
posteriors over the fitting paths less those over all paths.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.hashing import MISSING, mix
from ...kernels.instructions import LANES, add_lanes, greater, lesser
from ...storage import frozen
from ...words import BOUNDARY
from ..attributes import ATTRIBUTES, CLASS
from ..lattice import Floats, Ints, Lattice, Singles, Transitions, posteriors
from ..shortlists import Ranking, shortlist
from .features import SELF, WORD_TEMPLATES, window
from .rows import Numbers, is_whole, label_score
from .tag_dictionary import LabelLists

_LOCAL_WEIGHT = 0.25
_BEAM = 7.0
_MOST_NODES = 8
# Smaller gradients are skipped. Most words are soon certain, and most weights stay 0.
_LEAST_GRADIENT = 0.01


class Examples(NamedTuple):
    sequence: Ints  # [position]
    annotated: Ints  # [position]
    allowed: NDArray[np.bool_]  # [annotation, label]
    sure_labels: Ints  # [annotation] its only label, or 0
    list_of: Ints  # [row] the word's list of labels
    lists: LabelLists
    word_features: Ints  # [row, word template] or MISSING
    pair_features: Ints  # [position, pair template] or MISSING
    word_counts: Ints  # [row] in any letter case
    feature_counts: Ints  # [feature]


class TrainedRows(NamedTuple):
    """Sparse rows of weights, as in `SortedRows`, with the sums of their squared gradients."""

    starts: Ints  # [feature + 1]
    parts: Numbers  # [entry]
    weights: Singles  # [entry]
    squares: Singles  # [entry]


class Steps(NamedTuple):
    """The weights of transitions and of labels themselves."""

    initial: Floats  # [label, label before] what the weights add to
    # In each view, the weight of a transition is in the cell `into[label] + out_of[before]`.
    into: Ints  # [view, label]
    out_of: Ints  # [view, label]
    weights: Singles  # [cell] the first ones are the labels' biases
    squares: Singles  # [cell]


class Parameters(NamedTuple):
    rows: TrainedRows
    steps: Steps
    label_parts: Numbers  # [label, any]
    shared: int  # the number of shared parts


class Minibatch(NamedTuple):
    positions: Ints  # [step] in the examples
    features: Ints  # [step, any] those that survive the noise, then MISSING
    offsets: Singles  # [step, label] the frozen network's scores, or one row of zeros
    lattice: Lattice
    fitting_scores: Floats  # [node] -inf for labels that go against the annotation


class Noise(NamedTuple):
    """The chances that a word in training goes without some of its features."""

    dropout: float  # each one
    alone: float  # all those of its neighbours, so that shortlists are sound
    unpaired: float  # at least the pairs of words, which are only looked up for ambiguous tokens
    unknown: float  # those that no other word has; divided by the word's count


@subkernel
def _uniform(state: np.uint64, draw: int) -> float:
    return np.int64(mix(state, draw + 2) >> np.uint64(48)) / 65536


@subkernel
def _adagrad(weights: Singles, squares: Singles, index: int, gradient: float, rate: float) -> None:
    squares[index] += gradient * gradient
    weights[index] += rate * gradient / math.sqrt(squares[index])


@subkernel
def _draw_features(examples: Examples, position: int, noise: Noise, seed: int, out: Ints) -> None:
    """`out` gets the word's features that survive the noise, then MISSING."""
    words, count, random = len(WORD_TEMPLATES), 0, mix(seed, position)
    around = window(examples.sequence, position)
    sightings = examples.word_counts[around[SELF]]
    unknown = _uniform(random, -1) * sightings < noise.unknown
    draw = _uniform(random, -2)
    seen = ATTRIBUTES if draw < noise.alone else words if draw < noise.unpaired else len(out) - 1
    for template in range(seen):
        if template < words:
            feature = examples.word_features[around[WORD_TEMPLATES[template, 0]], template]
        else:
            feature = examples.pair_features[position, template - words]
        if unknown and (template == CLASS or examples.feature_counts[feature] <= sightings):
            feature = MISSING
        out[count] = feature
        count += (feature != MISSING) & (_uniform(random, template) >= noise.dropout)
    out[count] = MISSING


@subkernel
def _sum_rows(model: Parameters, features: Ints, totals: Singles) -> None:
    """`totals` [part] gets the sum of the features' rows."""
    rows, shared = model.rows, model.shared
    for part in range(len(totals)):
        totals[part] = 0.0
    for feature in features:
        if feature == MISSING:
            break
        start, end = rows.starts[feature], rows.starts[feature + 1]
        if is_whole(rows.parts, start, end, shared):
            for part in range(0, shared, LANES):
                add_lanes(totals, part, rows.weights, start + part)
            start += shared
        for entry in range(np.uint32(start), np.uint32(end)):
            totals[rows.parts[entry]] += rows.weights[entry]


@kernel
def _list_candidates(
    examples: Examples,
    noise: Noise,
    seed: int,
    model: Parameters,
    totals: Singles,
    ranking: Ranking,
    batch: Minibatch,
) -> None:
    """Fill the batch with each word's features and its best labels, of which one always fits."""
    starts, labels, scores = batch.lattice.starts, batch.lattice.labels, batch.lattice.scores
    lists, label_parts, biases = examples.lists, model.label_parts, model.steps.weights
    for step, position in enumerate(batch.positions):
        first, row, count = starts[step], examples.sequence[position], 1
        number, annotation = examples.list_of[row], examples.annotated[position]
        options = lists.labels[lists.starts[number] : lists.starts[number + 1]]
        allowed, fitting = examples.allowed[annotation], examples.sure_labels[annotation]
        sure = fitting != 0
        labels[first], scores[first], batch.features[step, 0] = 0, 0.0, MISSING
        if row != BOUNDARY and len(options) == 1:
            labels[first] = options[0]
        elif row != BOUNDARY:
            _draw_features(examples, position, noise, seed, batch.features[step])
            _sum_rows(model, batch.features[step], totals)
            offsets = batch.offsets[lesser(step, len(batch.offsets) - 1)]
            top = best_fit = -np.inf
            for i, label in enumerate(options):
                score = label_score(totals, 0, label_parts, label) + biases[label] + offsets[label]
                ranking.scores[i], top = score, greater(top, score)
                if not sure and allowed[label] and score > best_fit:
                    best_fit, fitting = score, label
            places = labels[first : first + _MOST_NODES]
            count = shortlist(ranking, len(options), top - _BEAM, top, places)
            for node in range(first, first + count):
                labels[node], scores[node] = options[labels[node]], ranking.scores[labels[node]]
                fitting = 0 if labels[node] == fitting else fitting
            if fitting:
                score = (
                    label_score(totals, 0, label_parts, fitting)
                    + biases[fitting]
                    + offsets[fitting]
                )
                labels[first + count], scores[first + count] = fitting, score
                count += 1
        fits = False
        for node in range(first, first + count):
            fits |= allowed[labels[node]]
        for node in range(first, first + count):
            keeps = allowed[labels[node]] or not fits
            batch.fitting_scores[node] = scores[node] if keeps else -np.inf
        starts[step + 1] = first + count


@kernel
def _add_local_gradients(
    starts: Ints, scores: Floats, fitting_scores: Floats, gradients: Floats
) -> None:
    """Also ask each word's scores to be right without the transitions, as pruning sees them so."""
    for step in range(len(starts) - 1):
        first, last = starts[step], starts[step + 1]
        total = fitting = 0.0
        for node in range(first, last):
            odds = math.exp(greater(scores[node] - scores[first], -50.0))
            total += odds
            fitting += odds * (fitting_scores[node] > -np.inf)
        for node in range(first, last):
            odds = math.exp(greater(scores[node] - scores[first], -50.0))
            gradients[node] += (
                _LOCAL_WEIGHT * odds * ((fitting_scores[node] > -np.inf) / fitting - 1 / total)
            )


@kernel
def _score_edges(lattice: Lattice, steps: Steps, scores: Floats, odds: Floats) -> None:
    """Bring the transitions that this lattice uses up to date."""
    starts, labels = lattice.starts, lattice.labels
    for step in range(1, len(starts) - 1):
        for label in labels[starts[step] : starts[step + 1]]:
            for before in labels[starts[step - 1] : starts[step]]:
                score = steps.initial[label, before]
                for view in range(len(steps.into)):
                    score += steps.weights[steps.into[view, label] + steps.out_of[view, before]]
                if score != scores[label, before]:
                    scores[label, before], odds[label, before] = score, math.exp(score)


@kernel
def _update_edges(lattice: Lattice, steps: Steps, wanted: Floats, got: Floats, rate: float) -> None:
    """Follow the difference of two counts of transitions [label, before], and clear them."""
    starts, labels = lattice.starts, lattice.labels
    for step in range(1, len(starts) - 1):
        for label in labels[starts[step] : starts[step + 1]]:
            for before in labels[starts[step - 1] : starts[step]]:
                gradient = wanted[label, before] - got[label, before]
                wanted[label, before] = got[label, before] = 0.0
                for view in range(len(steps.into) if abs(gradient) > _LEAST_GRADIENT else 0):
                    cell = steps.into[view, label] + steps.out_of[view, before]
                    _adagrad(steps.weights, steps.squares, cell, gradient, rate)


@kernel
def _update_words(
    batch: Minibatch,
    gradients: Floats,
    model: Parameters,
    rate: float,
    by_part: Singles,
    active: Ints,
) -> None:
    """Follow `gradients` [node]. `by_part` comes and goes as zeros."""
    rows, steps, label_parts, shared = model
    lattice, features = batch.lattice, batch.features
    for step in range(len(features)):
        count = 0
        for node in range(lattice.starts[step], lattice.starts[step + 1]):
            label, gradient = lattice.labels[node], gradients[node]
            if abs(gradient) > _LEAST_GRADIENT:
                _adagrad(steps.weights, steps.squares, label, gradient, rate)
                for part in label_parts[label]:
                    if part:
                        active[count] = part
                        count += by_part[part] == 0
                        by_part[part] += gradient
        for part in active[:count]:
            if abs(by_part[part]) < _LEAST_GRADIENT:
                by_part[part] = 0
        for feature in features[step]:
            if feature == MISSING or count == 0:
                break
            start, end = rows.starts[feature], rows.starts[feature + 1]
            if is_whole(rows.parts, start, end, shared):
                for part in active[:count]:
                    if part < shared and by_part[part]:
                        _adagrad(rows.weights, rows.squares, start + part, by_part[part], rate)
                start += shared
            for entry in range(np.uint32(start), np.uint32(end)):
                if by_part[rows.parts[entry]]:
                    _adagrad(rows.weights, rows.squares, entry, by_part[rows.parts[entry]], rate)
        for part in active[:count]:
            by_part[part] = 0


class Trainer:
    """Updates the model in place, a few sentences at a time."""

    def __init__(
        self, examples: Examples, model: Parameters, frozen_scores: Callable[[Ints], Singles] | None
    ) -> None:
        """frozen_scores: what a network adds to the labels' scores, given a sequence of words."""
        self.examples, self.model = examples, model
        zeros = np.zeros((1, len(model.label_parts)), np.float32)
        self._offsets = frozen_scores or (lambda _: zeros)
        shape = model.steps.initial.shape
        self._scores, self._odds = np.zeros(shape), np.ones(shape)
        self._wanted, self._got = np.zeros(shape), np.zeros(shape)
        self._transitions = Transitions(frozen(self._scores), self._odds)
        self._ranking = Ranking.empty(len(model.label_parts))
        parts = max(int(model.label_parts.max()) + 1, model.shared)
        self._totals, self._by_part = np.zeros((2, parts), np.float32)
        self._active = np.empty((_MOST_NODES + 1) * model.label_parts.shape[1] + 1, np.int32)

    def update(self, positions: Ints, rate: float, noise: Noise, seed: int) -> float:
        """One update on whole sentences. Returns their loss in nats before it."""
        examples, model = self.examples, self.model
        templates = len(WORD_TEMPLATES) + examples.pair_features.shape[1]
        features = np.empty((len(positions), templates + 1), np.int32)
        starts, most = np.zeros(len(positions) + 1, np.int32), len(positions) * (_MOST_NODES + 1)
        roomy = Lattice.first_order(starts, np.empty(most, np.int32), np.empty(most))
        offsets = self._offsets(examples.sequence[positions])
        batch = Minibatch(positions, features, offsets, roomy, np.empty(most))
        _list_candidates(examples, noise, seed, model, self._totals, self._ranking, batch)
        lattice = Lattice.first_order(starts, roomy.labels[: starts[-1]], roomy.scores)
        fitting = lattice._replace(scores=batch.fitting_scores)

        _score_edges(lattice, model.steps, self._scores, self._odds)
        got = posteriors(lattice, self._transitions, self._got)
        wanted = posteriors(fitting, self._transitions, self._wanted)
        _update_edges(lattice, model.steps, self._wanted, self._got, rate)
        gradients = wanted.nodes - got.nodes
        _add_local_gradients(starts, lattice.scores, fitting.scores, gradients)
        _update_words(batch, gradients, model, rate, self._by_part, self._active)
        return got.log_total - wanted.log_total
