"""A trained tagger at the level of arrays: words in, labels out."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError
from ..kernels.compiled import kernel
from ..kernels.instructions import lesser, prefetch
from ..storage import Stored, frozen, pack_strings, require
from ..words import BOUNDARY
from .counted.emissions import CountedEmissions
from .crf.stacked import StackedEmissions
from .crf.weights import CrfEmissions
from .emissions import Emissions, Shortlists
from .labels import MOST_LABELS, Label, compatibility, having_features, known_fields
from .lattice import Floats, Ints, Lattice, Transitions, second_order, viterbi
from .network.emissions import NetworkEmissions

KIND = "tagger"

# By the name that tables give them.
_EMISSIONS: dict[str, Callable[[Stored, list[Label]], Emissions]] = {
    "counts": CountedEmissions,
    "weights": CrfEmissions,
    "network": NetworkEmissions,
    "stacked": StackedEmissions,
}
_AHEAD = 16  # how many positions early a shortlist is fetched


class Kept(NamedTuple):
    """What is fixed before decoding."""

    annotations: list[Label]
    annotated: Ints  # [position] the annotation's number; 0 where nothing is fixed


class _Constraints(NamedTuple):
    # [strictness, annotation, label] first with MORPH, then by TAG and POS alone. A MORPH is often
    # partial or of other conventions, so it only chooses among the labels on a shortlist.
    allowed: NDArray[np.bool_]
    fallbacks: Ints  # [annotation, place] the likeliest allowed labels
    prior: Floats  # [label]


@kernel
def _list_nodes(
    sequence: Ints, word_labels: NDArray[Any], word_scores: NDArray[Any], unit: float, into: Lattice
) -> None:
    """A node for each label on each word's shortlist, which ends at label 0."""
    starts, labels, scores = into.starts, into.labels, into.scores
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
def _restrict(free: Lattice, annotated: Ints, constraints: _Constraints, into: Lattice) -> None:
    """Keep the nodes that fit each annotation, or if none does, take the annotation's fallbacks."""
    allowed, fallbacks, prior = constraints
    node = into.starts[0] = 0
    for position, annotation in enumerate(annotated):
        for fits in allowed:
            if node == into.starts[position]:
                for old in range(free.starts[position], free.starts[position + 1]):
                    if fits[annotation, free.labels[old]]:
                        into.labels[node], into.scores[node] = free.labels[old], free.scores[old]
                        node += 1
        if node == into.starts[position] or into.scores[node - 1] == -np.inf:
            for label in fallbacks[annotation]:
                if annotation and allowed[0, annotation, label]:
                    into.labels[node], into.scores[node] = label, prior[label]
                    node += 1
        into.starts[position + 1] = node


def _empty_lattice(positions: int, width: int) -> Lattice:
    starts, most = np.empty(positions + 1, np.int32), positions * width
    return Lattice.first_order(starts, np.empty(most, np.int32), np.empty(most))


def stored_tagger(
    emissions: str,
    labels: Sequence[Label],
    arrays: dict[str, NDArray[Any]],
    parts: dict[str, Stored] | None = None,
    **meta: Any,
) -> Stored:
    packed = pack_strings(value for label in labels for value in label)
    return Stored(KIND, {"emissions": emissions, **meta}, {"labels": packed, **arrays}, parts or {})


class TagModel:
    """Labels, transitions and an emission model.

    With `exact`, no label is pruned. Pass the same value to `featurize` and to the decoding.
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
        self.fields = known_fields(self.labels)
        require(self.fields, "the labels are empty")
        self.names = [label[self.fields[0]] for label in self.labels]
        kind = stored.setting("emissions", str)
        require(kind in _EMISSIONS, f"{kind!r} is not a kind of emissions")
        self.emissions = _EMISSIONS[kind](stored, self.labels)
        scores = self.emissions.transitions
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

    @cached_property
    def tempered_transitions(self) -> Transitions:
        return Transitions(frozen(self.transitions.scores / self.emissions.temperature))

    def common_words(self) -> list[str]:
        """Words that are worth featurizing before they are met, commonest first."""
        return self.stored.strings("common_words")

    def featurize(self, words: Sequence[str], *, exact: bool = False) -> Any:
        """All that depends on a word alone, as the emission model's own `Shortlists`."""
        return self.emissions.featurize(words, exact)

    def lattice(
        self, sequence: Ints, features: Shortlists, kept: Kept | None = None, *, exact: bool = False
    ) -> Lattice:
        width = features.labels.shape[1]
        nodes = _empty_lattice(len(sequence), width)
        _list_nodes(sequence, features.labels, features.scores, self.emissions.unit, nodes)
        if kept is not None:
            free, nodes = nodes, _empty_lattice(len(sequence), width + 1)
            _restrict(free, kept.annotated, self._constraints(kept.annotations, width), nodes)
        self.emissions.add_context(sequence, features, nodes, exact)
        labels, scores = nodes.labels[: nodes.starts[-1]], nodes.scores[: nodes.starts[-1]]
        lattice = Lattice(nodes.starts, labels, scores, labels, nodes.blocks)
        return lattice if self._pair_states is None else second_order(lattice, self._pair_states)

    def decode(
        self, sequence: Ints, features: Shortlists, kept: Kept | None = None, *, exact: bool = False
    ) -> Ints:
        """[position] the best label; 0 at a BOUNDARY."""
        return self.best_path(self.lattice(sequence, features, kept, exact=exact))

    def best_path(self, lattice: Lattice) -> Ints:
        path, score = viterbi(lattice, self.transitions)
        if score == -np.inf and len(path) > 1:
            raise SpacyHmmError(
                "A sentence has no possible sequence of tags: it has a word, or needs a step from "
                "tag to tag, that the training data lacks. Train with smoothing=true."
            )
        return path

    def _constraints(self, annotations: list[Label], width: int) -> _Constraints:
        """Narrow the labels by each field in turn, skipping a value that no label can have."""
        allowed = np.ones((len(annotations), len(self.labels)), bool)
        allowed[1:, 0] = False
        for fits in (
            compatibility([Label(tag=known.tag) for known in annotations], self.labels),
            compatibility([Label(pos=known.pos) for known in annotations], self.labels),
            having_features(annotations, self.labels),
        ):
            looser, narrowed = allowed, allowed & fits
            allowed = np.where(narrowed.any(axis=1, keepdims=True), narrowed, allowed)
        ranking = np.where(allowed, -self.emissions.prior, np.inf)
        fallbacks = np.argsort(ranking, kind="stable")[:, :width].astype(np.int32, order="C")
        return _Constraints(np.stack([allowed, looser]), fallbacks, self.emissions.prior)
