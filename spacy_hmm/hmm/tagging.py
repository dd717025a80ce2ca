"""A trained tagger at the level of arrays: words in, labels out."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError
from ..kernels.compiled import kernel
from ..kernels.instructions import lesser, prefetch
from ..storage import Stored, frozen, pack_strings, require
from ..words import BOUNDARY, Rows
from .counted.emissions import Lexicon
from .crf.rows import UNITS_PER_NAT, Numbers
from .crf.weights import Weights
from .labels import MOST_LABELS, Label, compatibility
from .lattice import Floats, Ints, Lattice, Transitions, second_order, viterbi

KIND = "tagger"

# Trained weights are surer than they are right, and more so where a label's fields repeat each
# other. Dividing scores by these mends that on development data, and changes no best path.
_TEMPERATURE_OF_ONE_FIELD, _TEMPERATURE_OF_SEVERAL = 1.15, 1.6
_AHEAD = 16  # how many positions early a shortlist is fetched


class Kept(NamedTuple):
    """What is fixed before decoding."""

    annotations: list[Label]
    annotated: Ints  # [position] the annotation's number; 0 where nothing is fixed


@kernel
def _list_nodes(
    sequence: Ints,
    word_labels: Numbers,
    word_scores: NDArray[Any],
    unit: float,
    starts: Ints,
    labels: Ints,
    scores: Floats,
) -> None:
    """A node for each label on each word's shortlist, which ends at label 0."""
    node = starts[0] = 0
    for position in range(len(sequence)):
        row = np.uint32(sequence[position])
        coming = sequence[lesser(position + _AHEAD, len(sequence) - 1)] * word_labels.shape[1]
        prefetch(word_labels, coming)
        prefetch(word_scores, coming)
        if row == BOUNDARY:
            labels[node], scores[node] = 0, 0.0
            node += 1
        else:
            for place in range(word_labels.shape[1]):
                if word_labels[row, place] == 0:
                    break
                labels[node], scores[node] = word_labels[row, place], word_scores[row, place] * unit
                node += 1
        starts[position + 1] = node


@kernel
def _restrict(
    free: tuple[Ints, Ints, Floats],
    annotated: Ints,
    allowed: NDArray[np.bool_],
    fallbacks: Ints,
    prior: Floats,
    fixed: tuple[Ints, Ints, Floats],
) -> None:
    """Keep the nodes that fit each annotation, or if none does, take the annotation's fallbacks."""
    starts, labels, scores = fixed
    node = starts[0] = 0
    for position in range(len(annotated)):
        for old in range(free[0][position], free[0][position + 1]):
            if allowed[annotated[position], free[1][old]]:
                labels[node], scores[node] = free[1][old], free[2][old]
                node += 1
        if node == starts[position] or scores[node - 1] == -np.inf:
            for label in fallbacks[annotated[position]]:
                if annotated[position] and allowed[annotated[position], label]:
                    labels[node], scores[node] = label, prior[label]
                    node += 1
        starts[position + 1] = node


def stored_tagger(
    emissions: str, labels: Sequence[Label], arrays: dict[str, NDArray[Any]], **meta: Any
) -> Stored:
    packed = pack_strings(value for label in labels for value in label)
    return Stored(KIND, {"emissions": emissions, **meta}, {"labels": packed, **arrays})


class TagModel:
    """Labels, transitions, and emission scores from either counts or weights.

    With `exact`, no label is pruned. Pass the same value to `describe` and to the decoding.
    """

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        values = stored.strings("labels")
        self.labels = [Label(*values[i : i + 3]) for i in range(0, len(values) - 2, 3)]
        count = len(self.labels)
        require(
            1 < count <= 2 * MOST_LABELS + 1 and self.labels[0] == Label(), "the labels are invalid"
        )
        # A label goes by its tag, or by the first of the other fields where there are no tags.
        self.fields = [i for i, field in enumerate(zip(*self.labels, strict=True)) if any(field)]
        require(self.fields, "the labels are empty")
        self.names = [label[self.fields[0]] for label in self.labels]
        self.emissions: Weights | Lexicon
        if stored.setting("emissions", str) == "weights":
            self.emissions = Weights(stored, count)
            scores = frozen(stored.array("transitions", np.int16, 2) / UNITS_PER_NAT)
        else:
            self.emissions = Lexicon(stored, count)
            scores = stored.array("transitions", np.float64, 2)
        require(
            len(scores) == count <= scores.shape[1] and (scores < 500).all(),
            "the transitions do not match the labels",
        )
        self.transitions = Transitions(scores)
        self._pair_states = None
        if "pair_states" in stored.arrays:
            states = self._pair_states = stored.array("pair_states", np.int32, 2)
            require(
                states.shape == (count, count)
                and 0 <= states.min() <= states.max() < len(scores.T),
                "a pair of labels has a state that does not exist",
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return TagModel, (self.stored,)

    @property
    def temperature(self) -> float:
        """What scores are divided by to give honest probabilities."""
        if isinstance(self.emissions, Lexicon):
            return 1.0
        return _TEMPERATURE_OF_SEVERAL if len(self.fields) > 1 else _TEMPERATURE_OF_ONE_FIELD

    @cached_property
    def tempered_transitions(self) -> Transitions:
        if self.temperature == 1:
            return self.transitions
        return Transitions(frozen(self.transitions.scores / self.temperature))

    def common_words(self) -> list[str]:
        """Words that are worth describing before they are met, commonest first."""
        return self.stored.strings("common_words")

    def describe(self, words: Sequence[str], *, exact: bool = False) -> Rows:
        """Arrays whose first axis is the word. The first two are its shortlist and its scores."""
        return self.emissions.describe(words, exact)

    def lattice(
        self, sequence: Ints, rows: Rows, kept: Kept | None = None, *, exact: bool = False
    ) -> Lattice:
        width = rows[0].shape[1]
        nodes = self._empty_nodes(len(sequence), width)
        _list_nodes(sequence, rows[0], rows[1], self.emissions.unit, *nodes)
        if kept is not None:
            allowed = self._allowed(kept.annotations)
            ranking = np.where(allowed, -self.emissions.prior, np.inf)
            fallbacks = np.argsort(ranking, kind="stable")[:, :width].astype(np.int32, order="C")
            free, nodes = nodes, self._empty_nodes(len(sequence), width + 1)
            _restrict(free, kept.annotated, allowed, fallbacks, self.emissions.prior, nodes)
        if isinstance(self.emissions, Weights):
            self.emissions.add_context(sequence, rows, nodes, exact)
        starts, labels, scores = nodes
        lattice = Lattice.first_order(starts, labels[: starts[-1]], scores[: starts[-1]])
        return lattice if self._pair_states is None else second_order(lattice, self._pair_states)

    def decode(
        self, sequence: Ints, rows: Rows, kept: Kept | None = None, *, exact: bool = False
    ) -> Ints:
        """[position] the best label; 0 at a BOUNDARY."""
        return self.best_path(self.lattice(sequence, rows, kept, exact=exact))

    def best_path(self, lattice: Lattice) -> Ints:
        path, score = viterbi(lattice, self.transitions)
        if score == -np.inf and len(path) > 1:
            raise SpacyHmmError(
                "A sentence has no possible sequence of tags: it has a word, or needs a step from "
                "tag to tag, that the training data lacks. Train with smoothing=true."
            )
        return path

    @staticmethod
    def _empty_nodes(positions: int, width: int) -> tuple[Ints, Ints, Floats]:
        most = positions * width
        return np.empty(positions + 1, np.int32), np.empty(most, np.int32), np.empty(most)

    def _allowed(self, annotations: list[Label]) -> NDArray[np.bool_]:
        """[annotation, label] by each field in turn, skipping a value that no label can have."""
        allowed = np.ones((len(annotations), len(self.labels)), bool)
        for field in Label._fields:
            wanted = [Label(**{field: getattr(known, field)}) for known in annotations]
            narrowed = allowed & compatibility(wanted, self.labels)
            allowed = np.where(narrowed.any(axis=1, keepdims=True), narrowed, allowed)
        allowed[1:, 0] = False
        return allowed
