"""The default estimator: weights trained to tell labels apart, as a linear-chain CRF."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ...errors import SpacyHmmError
from ...storage import pack_strings
from ...words import BOUNDARY, CLOSER, STOP, word_kinds
from ..labels import (
    TaggedText,
    common_words,
    compatibility,
    known_fields,
    label_set,
    likeliest_labels,
)
from ..lattice import Floats, Ints, Singles
from ..shortlists import Pruning
from ..tagging import TagModel, stored_tagger
from .feature_index import index_features, tag_classes, usual_shares
from .inheritance import Inheritance, inherit
from .parts import choose_parts, transition_views
from .rows import UNITS_PER_NAT
from .tag_dictionary import build_dictionary
from .training import Examples, Noise, Parameters, Steps, TrainedRows, Trainer
from .weights import CrfEmissions

_MOST_EPOCHS = 1000
_BATCH_POSITIONS = 200


class Schedule(NamedTuple):
    most_epochs: int = 20  # unless the user sets a number
    rate: float = 0.2
    damping: float = 0.1  # Adagrad's first sum of squares
    firmness: float = 0.0  # added to that for each weight of a row that the base already has
    rehearsal: float = 0.0  # added too, times the share of ordinary tokens that have the feature
    noise: Noise = Noise(dropout=0.3, alone=0.1, unpaired=0.3, unknown=0.25)
    joining: float = 0.15  # the chance of dropping a boundary that no stop marks
    least_weight: float = 0.05  # in nats, times the fourth root of the feature's count
    pruning: Pruning = Pruning(margin=7.0, beam=4.0, shortlist=16)


# Where many labels share a tag, more of them must stay to keep the right one.
_WIDE = Pruning(margin=10.0, beam=6.0, shortlist=32)
# A label with more parts has more weights to overfit with.
_SEVERAL_FIELDS = Schedule(noise=Schedule().noise._replace(dropout=0.42), pruning=_WIDE)
# Small steps, so that what the base knows is not lost.
_FINE_TUNING = Schedule(
    most_epochs=6,
    rate=0.25,
    damping=3.0,
    firmness=2.0,
    rehearsal=100_000,
    least_weight=0.0,
    pruning=_WIDE,
)


def _units(nats: Floats | Singles) -> NDArray[np.int16]:
    return np.asarray(np.rint(nats.clip(-100, 100) * UNITS_PER_NAT), np.int16)


def _initial_steps(start: Inheritance, base: TagModel | None, damping: float) -> Steps:
    labels, old = start.labels, start.sources
    views = transition_views(labels)
    sizes = views.max(axis=1, keepdims=True) + 1
    ends = len(labels) + np.cumsum(sizes**2)[:, None]
    into = (ends - sizes**2 + views * sizes).astype(np.int32)
    weights = np.zeros(ends[-1, 0], np.float32)
    initial = np.zeros((len(labels), len(labels)))
    if base is not None:
        known = (old > 0) | (np.arange(len(labels)) == 0)
        initial = base.transitions.scores[np.ix_(old, old)] * np.outer(known, known)
        if isinstance(base.emissions, CrfEmissions):
            weights[: len(labels)] = base.emissions.weights.biases[0, old] * known / UNITS_PER_NAT
    return Steps(initial, into, views, weights, np.full_like(weights, damping))


def _batches(sequence: Ints, random: np.random.Generator) -> Iterator[Ints]:
    """The positions of shuffled sentences, a few at a time."""
    bounds = np.flatnonzero(sequence == BOUNDARY)
    order = random.permutation(len(bounds) - 1)
    lengths = np.diff(bounds)[order]
    ends = np.cumsum(lengths)
    shuffled = np.repeat(bounds[order] + 1 - ends + lengths, lengths) + np.arange(ends[-1])
    positions = np.concatenate([[0], shuffled]).astype(np.int32)
    cuts = ends[np.searchsorted(ends, np.arange(0, ends[-1], _BATCH_POSITIONS))]
    cuts = np.unique([0, *cuts, ends[-1]])
    for start, end in pairwise(cuts):
        yield positions[start : end + 1]


def _with_joins(text: TaggedText, chance: float, random: np.random.Generator) -> TaggedText:
    """Run some sentences without a final stop into the next, as the splitter will at run time."""
    kinds = word_kinds(text.words)[text.sequence]
    unmarked = (text.sequence == BOUNDARY) & ~np.roll((kinds >= STOP) & (kinds <= CLOSER), 1)
    keep = ~(unmarked & (random.random(len(kinds)) < chance))
    keep[[0, -1]] = True
    return TaggedText(text.words, text.sequence[keep], text.annotations, text.annotated[keep])


@dataclass(frozen=True)
class Discriminative:
    """epochs: passes over the examples; 0 chooses by their size. seed: of shuffling and dropout."""

    epochs: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.epochs <= _MOST_EPOCHS:
            raise SpacyHmmError(
                f"epochs is {self.epochs}. Give a number from 1 to {_MOST_EPOCHS}, or 0 to choose "
                "by the size of the data."
            )
        if not 0 <= self.seed < 1 << 32:
            raise SpacyHmmError(f"seed is {self.seed}. Give a number from 0 to {(1 << 32) - 1}.")

    def __call__(self, text: TaggedText, base: TagModel | None = None) -> TagModel:
        several_fields = len(known_fields(text.annotations)) > 1
        afresh = _SEVERAL_FIELDS if several_fields else Schedule()
        schedule = _FINE_TUNING if base else afresh
        if base and base.emissions.is_generative:
            raise SpacyHmmError(
                "The base tagger was trained with Counted, which Discriminative cannot fine-tune. "
                "Leave out base, and train on the old and new examples together."
            )
        old = base.emissions if base and isinstance(base.emissions, CrfEmissions) else None
        random = np.random.default_rng(self.seed)
        text = _with_joins(text, schedule.joining, random)
        old_words = base.common_words() if base else []
        start = (
            inherit(base, text) if base else Inheritance(label_set(text), np.empty(0, int), None)
        )
        labels, network = start.labels, start.network
        likeliest = likeliest_labels(text, labels)
        counts = np.bincount(likeliest, minlength=len(labels))
        parts = choose_parts(labels, counts, old.parts if old else None)
        classes = tag_classes(text, labels, likeliest, old.classes if old else None)
        attributes = classes.attributes(text.words)
        # A few examples must not close a word that the network knows more uses of.
        inherited = (old.dictionary if old else None, base.labels) if base else None
        dictionary = build_dictionary(attributes, text.sequence, likeliest, labels, inherited)
        index = index_features(text, likeliest, attributes, parts, old)
        allowed = compatibility(text.annotations, labels)
        examples = Examples(
            text.sequence,
            text.annotated,
            allowed,
            np.where(allowed.sum(axis=1) == 1, allowed.argmax(axis=1), 0).astype(np.int32),
            dictionary.list_numbers(attributes),
            dictionary.lists,
            index.of_word,
            index.of_pair,
            index.word_counts,
            index.feature_counts,
        )
        # Weights are trained under dropout, and scaled down for use without it.
        survival = np.float32(1 - schedule.noise.dropout)
        weights = index.initial / survival
        known = np.add.reduceat(np.append(weights != 0, False), index.starts[:-1], dtype=int)
        stiffness = schedule.damping + schedule.firmness * known
        if old_words:
            stiffness += schedule.rehearsal * usual_shares(index.keys, classes, old_words)
        squares = np.repeat(stiffness, np.diff(index.starts))
        rows = TrainedRows(index.starts, index.parts, weights, squares.astype(np.float32))
        steps = _initial_steps(start, base, schedule.damping + schedule.rehearsal / 4)
        model = Parameters(rows, steps, parts.of_label, parts.shared)
        scores = partial(network.all_scores, words=network.encode(text.words)) if network else None
        self._train(Trainer(examples, model, scores), schedule, random)

        views = (
            steps.weights[into[:, None] + out_of]
            for into, out_of in zip(steps.into, steps.out_of, strict=True)
        )
        common = common_words(text.words, text.sequence, old_words)
        arrays: dict[str, NDArray[Any]] = {
            "transitions": _units(sum(views, steps.initial)),
            "biases": _units(steps.weights[: len(labels)]),
            "parts": pack_strings(parts.names),
            "label_parts": parts.of_label,
            "common_words": pack_strings(common),
            **index.arrays(weights * survival, parts, schedule.least_weight),
            **classes.arrays(),
            **dictionary.arrays(),
        }
        meta = {"shared_parts": parts.shared, **schedule.pruning.settings()}
        if network:
            below = {"network": network.stored}
            return TagModel(stored_tagger("stacked", labels, arrays, below, **meta))
        return TagModel(stored_tagger("weights", labels, arrays, **meta))

    def _train(self, trainer: Trainer, schedule: Schedule, random: np.random.Generator) -> None:
        """Leave the weights at their mean over the later epochs."""
        sequence = trainer.examples.sequence
        epochs = self.epochs or min(max(1_900_000 // len(sequence), 6), schedule.most_epochs)
        averaged = epochs - epochs // 3
        learned = trainer.model.rows.weights, trainer.model.steps.weights
        sums = [np.zeros_like(weights) for weights in learned]
        progress = tqdm(range(epochs), "Training hmm_tagger", unit="epoch", delay=1)
        for epoch in progress:
            seed = int(random.integers(1 << 62))
            loss = sum(
                trainer.update(batch, schedule.rate, schedule.noise, seed)
                for batch in _batches(sequence, random)
            )
            progress.set_postfix(loss=f"{loss / len(sequence):.3f}", refresh=False)
            if epoch >= epochs - averaged:
                for total, weights in zip(sums, learned, strict=True):
                    total += weights
        for total, weights in zip(sums, learned, strict=True):
            np.divide(total, averaged, out=weights)
