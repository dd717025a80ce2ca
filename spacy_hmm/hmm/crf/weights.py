"""Emission scores from the CRF's weights.

All that depends on one word is summed once, in `featurize`: a shortlist of its labels, and a vector
over shared parts for each place where it can be a neighbour. A token with one label on its
shortlist then costs nothing. Others cost four vector additions, and only those that are still
ambiguous look up their pairs of words.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...kernels.hashing import MISSING
from ...kernels.instructions import LANES
from ...storage import Stored, frozen, require
from ..attributes import spelling_attributes, word_keys
from ..labels import Label, known_fields
from ..lattice import Floats, Ints, Lattice
from ..shortlists import Pruning, Ranking
from .context import POSITIONS_AT_ONCE, add_neighbours, add_pairs
from .features import PAIRED, WordClasses
from .parts import Parts
from .rows import UNITS_PER_NAT, Queries, SortedRows
from .tag_dictionary import TagDictionary
from .word_scores import NEIGHBOURS, WORDS_AT_ONCE, CrfFeatures, Scratch, Weights, score_words

# Trained weights are surer than they are right, and more so where a label's fields repeat each
# other. Dividing scores by these mends that on development data, and changes no best path.
_TEMPERATURE_OF_ONE_FIELD, _TEMPERATURE_OF_SEVERAL = 1.15, 1.6


class CrfEmissions:
    is_generative = False
    unit = 1 / UNITS_PER_NAT

    def __init__(self, stored: Stored, labels: list[Label]) -> None:
        self.transitions = frozen(stored.array("transitions", np.int16, 2) / UNITS_PER_NAT)
        several = len(known_fields(labels)) > 1
        self.temperature = _TEMPERATURE_OF_SEVERAL if several else _TEMPERATURE_OF_ONE_FIELD
        self.parts = Parts(
            stored.strings("parts"),
            stored.setting("shared_parts", int),
            stored.array("label_parts", np.uint16, 2),
        )
        names, shared, of_label = self.parts
        biases = stored.array("biases", np.int16)
        require(
            0 < shared <= len(names)
            and shared % LANES == 0
            and len(of_label) == len(biases) == len(labels)
            and of_label.shape[1] >= 2
            and of_label.max() < len(names),
            "the weights do not match the labels",
        )
        self.weights = Weights(SortedRows.open(stored, len(names)), of_label, shared, biases[None])
        self.prior: Floats = biases / UNITS_PER_NAT
        self.classes = WordClasses.open(stored)
        self.dictionary = TagDictionary.open(stored, len(labels))
        self.pruning = Pruning.open(stored)
        # Neighbours have weights only for the shared parts. Part 0 has none at all.
        self._of_context = self.weights._replace(label_parts=frozen(of_label * (of_label < shared)))
        # Scratch, which threads can share: nothing in it outlives a kernel, and those hold the GIL.
        totals = np.empty(WORDS_AT_ONCE * (NEIGHBOURS * shared + len(names)), np.int16)
        self._scratch = Scratch(Queries.empty(), totals, Ranking.empty(len(labels)))
        self._totals = np.empty(POSITIONS_AT_ONCE * shared + len(names), np.int16)

    def knows(self, word: str) -> bool:
        key = word_keys(spelling_attributes([word]))
        return bool(self.classes.index.rows(key)[0] != MISSING)

    def _pruning(self, exact: bool) -> Pruning:
        return Pruning.none(len(self.prior)) if exact else self.pruning

    def featurize(self, words: Sequence[str], exact: bool) -> CrfFeatures:
        return self._featurize(words, self.weights, exact)

    def _featurize(self, words: Sequence[str], weights: Weights, exact: bool) -> CrfFeatures:
        nats, _, places = self._pruning(exact)
        margin = math.ceil(nats * UNITS_PER_NAT)  # at least one unit, so that the best label stays
        attributes = self.classes.attributes(words)
        features = CrfFeatures(
            np.zeros((len(words), places), np.uint16),
            np.zeros((len(words), places), np.int16),
            np.empty((len(words), NEIGHBOURS * self.parts.shared), np.int8),
            attributes.take(PAIRED, axis=1),
        )
        list_of, lists = self.dictionary.list_numbers(attributes), self.dictionary.lists
        score_words(attributes, list_of, lists, weights, margin, self._scratch, features)
        return features

    def add_context(
        self, sequence: Ints, features: CrfFeatures, nodes: Lattice, exact: bool
    ) -> None:
        weights, totals, beam = self._of_context, self._totals, self._pruning(exact).beam
        ambiguous = np.empty(len(sequence), np.int32)
        count = add_neighbours(
            sequence, features.context, weights.label_parts, beam, totals, nodes, ambiguous
        )
        queries = self._scratch.queries
        add_pairs(sequence, features.paired, weights, queries, totals, nodes, ambiguous[:count])
