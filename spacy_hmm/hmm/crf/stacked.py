"""A CRF on top of the frozen network, which is how the bundled tagger is fine-tuned."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...storage import Stored, frozen
from ..attributes import Keys
from ..emissions import Emissions
from ..labels import Label, unlikeness
from ..lattice import Ints, Lattice
from ..network.context import add_context
from ..network.emissions import OF_LABELS, Network, NetworkEmissions
from ..network.encoder import PRODUCT_BITS
from .rows import Numbers, Units
from .weights import CrfEmissions
from .word_scores import CrfFeatures

# In nats, for a new label that starts as a copy of an old one.
_NEWCOMER_PENALTY = 4
# The arrays of a network tagger that the CRF has for itself.
_OF_TAGGER = ("labels", "common_words", "transitions")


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


def _nearest(label: Label, known: list[Label]) -> int:
    """The known label that is most like it, or 0 if none has its tag or its POS."""
    alike = [
        i
        for i, other in enumerate(known)
        if i and (other.tag == label.tag or other.pos == label.pos)
    ]
    return min(alike, key=lambda i: unlikeness(label, known[i]), default=0)


def frozen_network(base: Emissions, old: list[Label], new: list[Label]) -> Network | None:
    """The base's network, if it has one, for new labels. Each copies the nearest old one."""
    if not isinstance(base, NetworkEmissions | StackedEmissions):
        return None
    stored, sources = base.network.stored, np.array([_nearest(label, old) for label in new])
    arrays = {name: array for name, array in stored.arrays.items() if name not in _OF_TAGGER}
    for name in OF_LABELS:
        arrays[name] = arrays[name][sources]
        arrays[name][sources == 0] = 0
    is_new = np.array([label != old[source] for label, source in zip(new, sources, strict=True)])
    arrays["score_biases"][is_new] -= _NEWCOMER_PENALTY << PRODUCT_BITS
    return Network(Stored("network", stored.meta, arrays), len(new))
