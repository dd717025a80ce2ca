"""What a tagger asks of its emission model. A new kind is listed in `tagging.py`."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .lattice import Floats, Ints, Lattice


class Shortlists(Protocol):
    """What every kind of word features holds. They are NamedTuples of arrays [word, ...]."""

    @property
    def labels(self) -> NDArray[np.uint16]:
        """[word, place] the candidate labels, up to the first 0."""

    @property
    def scores(self) -> NDArray[Any]:
        """[word, place] by the word alone."""


class Emissions(Protocol):
    """Scores labels in two steps: once for each word type, then for each token in its context.

    With `exact`, no label is pruned.
    """

    is_generative: bool  # whether a path scores log P(labels, words), with no normalising
    unit: float  # of the shortlists' scores, in nats
    temperature: float  # what scores are divided by to give calibrated probabilities
    prior: Floats  # [label] in nats, for a kept label that is on no shortlist
    transitions: Floats  # [label, state before] in nats

    def knows(self, word: str) -> bool: ...

    def featurize(self, words: Sequence[str], exact: bool) -> Shortlists: ...

    def add_context(self, sequence: Ints, features: Any, nodes: Lattice, exact: bool) -> None:
        """Rescore and prune the nodes in place. `features` are from `featurize`."""
