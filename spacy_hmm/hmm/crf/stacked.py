"""A CRF on top of the frozen network, which is how the bundled tagger is fine-tuned."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...storage import Stored, frozen
from ..attributes import Keys
from ..labels import Label
from ..lattice import Ints, Lattice
from ..network.context import add_context
from ..network.emissions import Network
from .rows import Numbers, Units
from .weights import CrfEmissions
from .word_scores import CrfFeatures


class StackedFeatures(NamedTuple):
    labels: Numbers
    scores: Units
    crf_context: NDArray[np.int8]
    paired: Keys
    context: NDArray[np.int8]  # the network's


class StackedEmissions(CrfEmissions):
    """A label scores the sum of what the network and the CRF give it."""

    def __init__(self, stored: Stored, labels: list[Label]) -> None:
        super().__init__(stored, labels)
        self.network = Network(stored.part("network"), len(labels))
        self.temperature = self.network.temperature
        self.prior = self.prior + self.network.prior

    def knows(self, word: str) -> bool:
        return self.network.encode.knows(word) or super().knows(word)

    def featurize(self, words: Sequence[str], exact: bool) -> Any:
        context, scores = self.network.encode(words)
        weights = self.weights._replace(
            biases=frozen(scores[:, : len(self.prior)] + self.weights.biases)
        )
        return StackedFeatures(*self._featurize(words, weights, exact), context)

    def add_context(self, sequence: Ints, features: Any, nodes: Lattice, exact: bool) -> None:
        add_context(sequence, features.context, self.network.output, np.inf, nodes)
        super().add_context(sequence, CrfFeatures(*features[:-1]), nodes, exact)
