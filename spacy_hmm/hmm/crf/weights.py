"""Emission scores from discriminative weights.

All that depends on one word is summed once, in `describe`: a shortlist of its labels, and a vector
over shared parts for each place where it can be a neighbour. A token with one label on its
shortlist then costs nothing. Others cost four vector additions, and only those that are still in
doubt look up their pairs of words.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernels.hashing import MISSING
from ...kernels.instructions import LANES
from ...storage import Stored, frozen, require
from ...words import Rows
from ..lattice import Floats, Ints
from .context import POSITIONS_AT_ONCE, add_neighbours, add_pairs
from .features import PAIRED, WordClasses, spelling_attributes, word_keys
from .parts import Parts
from .rows import UNITS_PER_NAT, SortedRows, room_for_queries
from .shortlists import NEIGHBOURS, WORDS_AT_ONCE, describe_words
from .tag_dictionary import Options

# In nats. Scores relative to a word's best must fit 16 bits.
_WIDEST = 1000


class Pruning(NamedTuple):
    """How far below a word's best label, in nats, another may lie and stay."""

    margin: float  # by the word alone
    doubt: float  # with its neighbours
    shortlist: int  # the most labels that a word keeps


class Weights:
    unit = 1 / UNITS_PER_NAT  # of the scores from `describe`, in nats

    def __init__(self, stored: Stored, label_count: int) -> None:
        self.parts = Parts(
            stored.strings("parts"),
            stored.setting("shared_parts", int),
            stored.array("label_parts", np.uint16, 2),
        )
        names, shared, of_label = self.parts
        self.rows = SortedRows.open(stored, len(names))
        self.biases = stored.array("biases", np.int16)
        require(
            0 < shared <= len(names)
            and shared % LANES == 0
            and len(of_label) == len(self.biases) == label_count
            and of_label.shape[1] >= 2
            and of_label.max() < len(names),
            "the weights do not match the labels",
        )
        self.prior: Floats = self.biases / UNITS_PER_NAT
        self.classes = WordClasses.open(stored)
        self.options = Options.open(stored, label_count)
        margin, doubt = (stored.setting(name, float) for name in ("margin", "doubt"))
        self.pruning = Pruning(margin, doubt, stored.setting("shortlist", int))
        require(
            all(0 < limit <= _WIDEST for limit in self.pruning),
            "the pruning limits are out of range",
        )
        # Neighbours have weights only for the shared parts. Part 0 has none at all.
        self._shared_parts = frozen(of_label * (of_label < shared))
        # Scratch, which threads can share: nothing in it outlives a kernel, and those hold the GIL.
        self._queries = room_for_queries()
        self._word_totals = np.empty(WORDS_AT_ONCE * (NEIGHBOURS * shared + len(names)), np.int16)
        self._totals = np.empty(POSITIONS_AT_ONCE * shared + len(names), np.int16)
        self._ranks = np.empty(label_count, np.float32)
        self._rivals = np.empty((2, label_count), np.float32)

    def knows(self, word: str) -> bool:
        key = word_keys(spelling_attributes([word]))
        return bool(self.classes.index.rows(key)[0] != MISSING)

    def _pruning(self, exact: bool) -> Pruning:
        return Pruning(_WIDEST, np.inf, len(self.biases)) if exact else self.pruning

    def describe(self, words: Sequence[str], exact: bool) -> Rows:
        """Each word's shortlist, its scores, its context, and its attributes that are paired."""
        nats, _, places = self._pruning(exact)
        margin = math.ceil(nats * UNITS_PER_NAT)  # at least one unit, so that the best label stays
        attributes, options = self.classes.attributes(words), self.options
        labels = np.zeros((len(words), places), np.uint16)
        scores = np.zeros((len(words), places), np.int16)
        context = np.empty((len(words), NEIGHBOURS * self.parts.shared), np.int8)
        describe_words(
            attributes, self.rows, self.parts.of_label, self.biases,
            options.lists(attributes), options.starts, options.labels, margin,
            self._queries, self._word_totals, self._ranks, self._rivals,
            labels, scores, context,
        )  # fmt: skip
        return labels, scores, context, attributes.take(PAIRED, axis=1)

    def add_context(
        self, sequence: Ints, described: Rows, nodes: tuple[Ints, Ints, Floats], exact: bool
    ) -> None:
        """Rescore and prune the nodes: their layers' starts, their labels and their scores."""
        _, _, context, paired = described
        parts, doubt = self._shared_parts, self._pruning(exact).doubt
        doubtful = np.empty(len(sequence), np.int32)
        count = add_neighbours(sequence, context, parts, doubt, self._totals, *nodes, doubtful)
        add_pairs(
            sequence, paired, self.rows, parts, self.parts.shared, self._queries, self._totals,
            *nodes, doubtful[:count],
        )  # fmt: skip
