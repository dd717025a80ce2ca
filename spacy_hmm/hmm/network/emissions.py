"""Emission scores from the network: a label's score by the word alone, plus that of its context."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...kernels.instructions import greater
from ...storage import Stored, frozen, require
from ..labels import Label
from ..lattice import Floats, Ints, Lattice, Singles
from ..shortlists import Pruning, Ranking, shortlist
from .context import HIDDEN_SIZE, Shorts, add_context
from .encoder import SCORE_BITS, Encoded, Encoder

# The arrays whose first axis is the label, the transitions aside.
OF_LABELS = ("score_weights", "score_biases", "output_weights", "priors")
_UNIT = 1 / (1 << SCORE_BITS)  # in nats


class NetworkFeatures(NamedTuple):
    labels: NDArray[np.uint16]  # [word, place]
    scores: Shorts  # [word, place] relative to the best
    context: NDArray[np.int8]  # [word, CONTEXT_SIZE]


@kernel
def _choose_labels(scores: Shorts, margin: int, ranking: Ranking, into: NetworkFeatures) -> None:
    """Shortlist the labels within `margin` of the best. `scores` [word, label]"""
    options = len(ranking.scores) - 1  # Label 0 is the boundary's.
    for word in range(len(scores)):
        top: Any = np.float32(-np.inf)
        for option in range(options):
            ranking.scores[option] = scores[word, option + 1]
            top = greater(top, ranking.scores[option])
        best = into.labels[word]
        for place in range(shortlist(ranking, options, top - margin, top, best)):
            into.scores[word, place] = ranking.scores[best[place]] - top
            best[place] += 1


class Network:
    """The layers, which give each label a score by the word alone and one by its context."""

    def __init__(self, stored: Stored, label_count: int) -> None:
        self.stored = stored
        self.encode = Encoder(stored, label_count)
        self.temperature = stored.setting("temperature", float)
        self.output = stored.array("output_weights", np.int16, 2)
        self.prior: Floats = stored.array("priors", np.int16) * _UNIT
        require(
            self.output.shape == (label_count, HIDDEN_SIZE)
            and len(self.prior) == label_count
            and 0.1 < self.temperature < 10,
            "the output layer does not match the labels",
        )

    def all_scores(self, sequence: Ints, words: Encoded) -> Singles:
        """[position, label] in nats, without any pruning."""
        positions, count = len(sequence), len(self.output)
        starts = np.arange(positions + 1, dtype=np.int32) * count
        labels = np.tile(np.arange(count, dtype=np.int32), positions)
        scores = words.scores[sequence, :count].ravel() * np.float64(_UNIT)
        nodes = Lattice.first_order(starts, labels, scores)
        add_context(sequence, words.context, self.output, np.inf, nodes)
        return nodes.scores.reshape(positions, count).astype(np.float32)


class NetworkEmissions:
    is_generative = False
    unit = _UNIT

    def __init__(self, stored: Stored, labels: list[Label]) -> None:
        self.network = Network(stored, len(labels))
        self.temperature, self.prior = self.network.temperature, self.network.prior
        self.transitions = frozen(stored.array("transitions", np.int16, 2) * _UNIT)
        self.pruning = Pruning.open(stored)
        self._ranking = Ranking.empty(len(labels))

    def knows(self, word: str) -> bool:
        return self.network.encode.knows(word)

    def featurize(self, words: Sequence[str], exact: bool) -> NetworkFeatures:
        margin, _, places = Pruning.none(len(self.prior)) if exact else self.pruning
        context, scores = self.network.encode(words)
        labels = np.zeros((len(words), places), np.uint16)
        features = NetworkFeatures(labels, np.zeros(labels.shape, np.int16), context)
        _choose_labels(scores, math.ceil(margin / _UNIT), self._ranking, features)
        return features

    def add_context(
        self, sequence: Ints, features: NetworkFeatures, nodes: Lattice, exact: bool
    ) -> None:
        beam = np.inf if exact else self.pruning.beam
        add_context(sequence, features.context, self.network.output, beam, nodes)
