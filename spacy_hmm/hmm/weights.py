"""Emission scores from discriminative weights.

All that depends on one word is summed once, in `describe`: a shortlist of its labels, and a vector
over shared parts for each place where it can be a neighbour. A token then costs four vector
additions and a look-up for each pair of words, or nothing if its shortlist has one label.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel, subkernel
from ..hashing import MISSING, KeyIndex, find
from ..storage import Stored, require
from .features import (
    CLASSES,
    OFFSETS,
    PAIR_TEMPLATES,
    PAIRED,
    WORD_TEMPLATES,
    Keys,
    WordClasses,
    feature_key,
    neighbour,
    pair_key,
    spelling_attributes,
    word_keys,
)
from .lattice import Floats, Ints
from .options import Options
from .parts import Parts

# Weights are stored as whole numbers of this fraction of a nat.
UNITS_PER_NAT = 128

Units = NDArray[np.int16]
Numbers = NDArray[np.uint16]


class Pruning(NamedTuple):
    shortlist: int  # the most labels that a word keeps
    margin: float  # nats below the best label, by the word alone
    beam: float  # nats below the best label, with the neighbours


PRUNING = Pruning(shortlist=32, margin=10.0, beam=5.0)


@subkernel
def add_row(
    totals: NDArray[Any], parts: Numbers, weights: NDArray[Any], start: int, end: int, shared: int
) -> None:
    """Add one feature's weights. A row that begins with every shared part is added as a vector."""
    if end - start >= shared and parts[start + shared - 1] == shared - 1:
        dense = weights[start:]
        for part in range(shared):
            totals[part] += dense[part]
        start += shared
    for entry in range(np.uint32(start), np.uint32(end)):
        totals[parts[entry]] += weights[entry]


@subkernel
def label_score(totals: NDArray[Any], label_parts: Numbers, label: int) -> Any:
    parts = label_parts[np.uint32(label)]
    score = totals[parts[0]]
    for i in range(1, len(parts)):
        score += totals[parts[i]]
    return score


@subkernel
def shortlist(scores: NDArray[Any], margin: float, best: NDArray[Any]) -> int:
    """Fill `best` with the indices within `margin` of the top score, in order. Returns how many."""
    floor = scores[0]
    for index in range(1, len(scores)):
        floor = max(floor, scores[index])
    floor, count = floor - margin, 0
    for index in range(len(scores)):
        score = scores[index]
        if score > floor:
            place = min(count, len(best) - 1)
            while place and scores[best[place - 1]] < score:
                best[place] = best[place - 1]
                place -= 1
            best[place] = index
            count = min(count + 1, len(best))
            if count == len(best):
                floor = scores[best[count - 1]]
    return count


@kernel
def _sum_words(
    attributes: Keys,
    keys: Keys,
    slots: Ints,
    starts: Ints,
    parts: Numbers,
    weights: Units,
    found: Ints,
    own: Units,
    context: Units,
) -> None:
    """Sum each word's weights into `own` [word, part] and `context` [word, slot, shared part]."""
    for word in range(len(attributes)):
        # Looking all rows up before using any lets their cache misses overlap.
        for template in range(len(WORD_TEMPLATES)):
            value = attributes[word, WORD_TEMPLATES[template, 1]]
            found[template] = find(keys, slots, feature_key(template, value)) if value else MISSING
        for template in range(len(WORD_TEMPLATES)):
            row, slot = found[template], WORD_TEMPLATES[template, 0]
            if row != MISSING:
                totals = context[word, slot - 1] if slot else own[word]
                add_row(totals, parts, weights, starts[row], starts[row + 1], context.shape[2])


@kernel
def _shortlist_words(
    own: Units,
    lists: Ints,
    list_starts: Ints,
    listed: Numbers,
    label_parts: Numbers,
    biases: Units,
    margin: float,
    ranks: Ints,
    labels: Numbers,
    scores: Floats,
) -> None:
    """Fill `labels` and `scores` [word, place] with each word's best options by itself."""
    for word in range(len(own)):
        options = listed[list_starts[lists[word]] : list_starts[lists[word] + 1]]
        for i in range(len(options)):
            ranks[i] = label_score(own[word], label_parts, options[i]) + biases[options[i]]
        for place in range(shortlist(ranks[: len(options)], margin, labels[word])):
            option = labels[word, place]
            labels[word, place], scores[word, place] = (
                options[option],
                ranks[option] / UNITS_PER_NAT,
            )


@kernel
def _add_context(
    sequence: Ints,
    context: Units,
    paired: Keys,
    keys: Keys,
    slots: Ints,
    rows: Ints,
    parts: Numbers,
    weights: Units,
    label_parts: Numbers,
    beam: float,
    totals: Units,
    starts: Ints,
    labels: Ints,
    scores: Floats,
) -> int:
    """Add the neighbours' scores to the nodes, and drop those outside the beam. Returns the rest."""
    kept, low, shared = 0, 0, context.shape[2]
    for position in range(len(sequence)):
        high, floor = starts[position + 1], -np.inf
        if high - low > 1:
            before = context[neighbour(sequence, position, OFFSETS[1]), 0]
            after = context[neighbour(sequence, position, OFFSETS[2]), 1]
            far_before = context[neighbour(sequence, position, OFFSETS[3]), 2]
            far_after = context[neighbour(sequence, position, OFFSETS[4]), 3]
            for part in range(shared):
                totals[part] = before[part] + after[part] + far_before[part] + far_after[part]
            for template in range(len(PAIR_TEMPLATES)):
                row = find(keys, slots, pair_key(sequence, position, paired, template))
                if row != MISSING:
                    add_row(totals, parts, weights, rows[row], rows[row + 1], shared)
            for node in range(np.uint32(low), np.uint32(high)):
                scores[node] += label_score(totals, label_parts, labels[node]) / UNITS_PER_NAT
                floor = max(floor, scores[node] - beam)
        for node in range(np.uint32(low), np.uint32(high)):
            labels[kept], scores[kept] = labels[node], scores[node]
            kept += scores[node] >= floor
        low, starts[position + 1] = high, kept
    return kept


class Weights:
    """Sparse rows of weights: one row for each feature, one entry for each part that it bears on."""

    def __init__(self, stored: Stored, label_count: int) -> None:
        self.keys = stored.array("feature_keys", np.uint32)
        self.rows = stored.array("feature_starts", np.int32)
        self.entry_parts = stored.array("entry_parts", np.uint16)
        self.entry_weights = stored.array("entry_weights", np.int16)
        self.biases = stored.array("biases", np.int16)
        self.parts = Parts(
            stored.strings("parts"),
            stored.setting("shared_parts", int),
            stored.array("label_parts", np.uint16, 2),
        )
        classes = stored.array("classes", np.uint16, 2)
        self.classes = WordClasses(stored.array("class_keys", np.uint32), classes)
        self.options = Options(
            stored.array("closed_keys", np.uint32),
            stored.array("option_starts", np.int32),
            stored.array("option_labels", np.uint16),
        )
        self._index = KeyIndex(self.keys.astype(np.uint64))
        self._check(label_count)
        self.prior: Floats = self.biases / UNITS_PER_NAT

    def _check(self, label_count: int) -> None:
        names, shared, of_label = self.parts
        rows, entries = self.rows, len(self.entry_parts)
        require(
            len(rows) == len(self.keys) + 1 == self._index.count + 1
            and rows[0] == 0
            and rows[-1] == entries == len(self.entry_weights)
            and (rows[1:] >= rows[:-1]).all(),
            "the features do not match their weights",
        )
        require(
            0 < shared <= len(names)
            and self.entry_parts.max(initial=0) < len(names)
            and of_label.size
            and of_label.max() < len(names),
            "a weight or a label has a part that does not exist",
        )
        require(
            len(of_label) == label_count and len(self.biases) == label_count,
            "the weights do not match the labels",
        )
        starts, listed = self.options.starts, self.options.labels
        sizes = np.diff(starts.astype(np.int64))
        require(
            len(sizes) == len(self.options.keys) + 1
            and (starts[0], starts[-1]) == (0, len(listed))
            and 0 < sizes.min() <= sizes.max() < label_count
            and 0 < listed.min() <= listed.max() < label_count,
            "the closed words do not match their labels",
        )
        require(
            self.classes.classes.shape == (self.classes.index.count, CLASSES)
            and self.classes.index.count == len(self.classes.keys),
            "the words do not match their classes",
        )

    def knows(self, word: str) -> bool:
        key = word_keys(spelling_attributes([word]))
        return bool(self.classes.index.rows(key)[0] != MISSING)

    def describe(self, words: Sequence[str], exact: bool) -> tuple[NDArray[Any], ...]:
        names, shared, of_label = self.parts
        attributes = self.classes.attributes(words)
        own = np.zeros((len(words), len(names)), np.int16)
        context = np.zeros((len(words), len(OFFSETS) - 1, shared), np.int16)
        found = np.empty(len(WORD_TEMPLATES), np.int32)
        _sum_words(attributes, *self._table(), found, own, context)
        size, margin = (len(of_label), np.inf) if exact else PRUNING[:2]
        labels, scores = np.zeros((len(words), size), np.uint16), np.zeros((len(words), size))
        ranks = np.empty(len(of_label), np.int32)
        options = self.options.lists(attributes), self.options.starts, self.options.labels
        margin *= UNITS_PER_NAT
        _shortlist_words(own, *options, of_label, self.biases, margin, ranks, labels, scores)
        return labels, scores, context, attributes.take(PAIRED, axis=1)

    def add_context(
        self,
        sequence: Ints,
        rows: tuple[NDArray[Any], ...],
        nodes: tuple[Ints, Ints, Floats],
        exact: bool,
    ) -> int:
        totals = np.zeros(len(self.parts.names), np.int16)
        beam = np.inf if exact else PRUNING.beam
        return _add_context(
            sequence, rows[2], rows[3], *self._table(), self.parts.of_label, beam, totals, *nodes
        )

    def _table(self) -> tuple[Keys, Ints, Ints, Numbers, Units]:
        return self._index.keys, self._index.slots, self.rows, self.entry_parts, self.entry_weights
