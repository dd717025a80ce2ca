"""Emission scores from discriminative weights.

All that depends on one word is summed once, in `describe`: a shortlist of its labels, and a vector
over shared parts for each place where it can be a neighbour. A token with one label on its
shortlist then costs nothing. Others cost four vector additions, and only those that are still in
doubt look up their pairs of words.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel, subkernel
from ..hashing import MISSING
from ..storage import Stored, require
from .features import (
    ATTRIBUTES,
    OFFSETS,
    PAIR_TEMPLATES,
    PAIRED,
    Keys,
    WordClasses,
    neighbour,
    pair_key,
    spelling_attributes,
    word_feature_key,
    word_keys,
)
from .lattice import Floats, Ints
from .options import Options
from .parts import Parts
from .rows import (
    KEY,
    START,
    UNITS_PER_NAT,
    Numbers,
    SortedRows,
    add_row,
    find_rows,
    label_score,
    shortlist,
)

Units = NDArray[np.int16]
Bytes = NDArray[np.int8]

# A neighbour's sums are cached in bytes, which count this many units.
_CONTEXT_STEP = 2


class Pruning(NamedTuple):
    """How far below a word's best label, in nats, another may lie and stay."""

    margin: float = 10.0  # by the word alone
    doubt: float = 6.0  # with its neighbours
    beam: float = 5.0  # with the pairs of words too
    shortlist: int = 32  # the most labels that a word keeps


@kernel
def _describe(
    attributes: Keys,
    rows: SortedRows,
    label_parts: Numbers,
    biases: Units,
    options: tuple[Ints, Ints, Numbers],
    margin: float,
    totals: Units,
    keys: NDArray[np.uint32],
    ranks: Ints,
    labels: Numbers,
    scores: Units,
    context: Bytes,
) -> None:
    """Fill `labels` and `scores` [word, place], and `context` [word, slot - 1, shared part].

    `totals` [slot, part] comes and goes as zeros. `ranks` has room for labels and for attributes.
    """
    _, heads, parts, weights = rows
    lists, list_starts, listed = options
    shared = context.shape[2]
    for word in range(len(attributes)):
        for attribute in range(ATTRIBUTES):
            keys[attribute] = word_feature_key(attribute, attributes[word, attribute], 0)
        find_rows(rows, keys, ATTRIBUTES, ranks)
        for attribute in range(ATTRIBUTES):
            for row in range(ranks[attribute], len(heads)):
                slot = heads[row, KEY] ^ keys[attribute]
                if slot >= len(OFFSETS):
                    break
                add_row(
                    totals[slot], parts, weights, heads[row, START], heads[row + 1, START], shared
                )

        own, first, top = totals[0], list_starts[lists[word]], -np.inf
        count = list_starts[lists[word] + 1] - first
        for option in range(count):
            label = listed[first + option]
            ranks[option] = label_score(own, label_parts, label) + biases[label]
            top = max(top, float(ranks[option]))
        for place in range(shortlist(ranks, count, top - margin, labels[word])):
            option = labels[word, place]
            labels[word, place], scores[word, place] = listed[first + option], ranks[option] - top
        for part in range(len(own)):
            own[part] = 0
        for slot in range(1, len(OFFSETS)):
            sums, cached = totals[slot], context[word, slot - 1]
            for part in range(shared):
                cached[part] = min(max((np.int32(sums[part]) + 1) >> 1, -127), 127)
                sums[part] = 0


@subkernel
def _rescore(
    nodes: tuple[Ints, Floats],
    low: int,
    high: int,
    kept: int,
    totals: Units,
    label_parts: Numbers,
    unit: float,
    beam: float,
) -> int:
    """Add `totals` to the nodes, and move those in the beam down to `kept`. Returns their end."""
    labels, scores = nodes
    top = -np.inf
    for node in range(np.uint32(low), np.uint32(high)):
        scores[node] += label_score(totals, label_parts, labels[node]) * unit
        top = max(top, scores[node])
    for node in range(np.uint32(low), np.uint32(high)):
        label, score = labels[node], scores[node]
        labels[np.uint32(kept)], scores[np.uint32(kept)] = label, score
        kept += score >= top - beam
    return kept


@kernel
def _add_context(
    sequence: Ints,
    context: Bytes,
    paired: Keys,
    rows: SortedRows,
    label_parts: Numbers,
    doubt: float,
    beam: float,
    totals: Units,
    keys: NDArray[np.uint32],
    found: Ints,
    starts: Ints,
    nodes: tuple[Ints, Floats],
) -> int:
    """Add the neighbours' scores to the nodes, and prune them. Returns how many are left."""
    _, heads, parts, weights = rows
    labels, scores = nodes
    kept = low = 0
    shared = context.shape[2]
    for position in range(len(sequence)):
        high, first = starts[position + 1], kept
        if high - low == 1:
            labels[kept], scores[kept] = labels[low], 0.0
            kept += 1
        else:
            before = context[neighbour(sequence, position, OFFSETS[1]), 0]
            after = context[neighbour(sequence, position, OFFSETS[2]), 1]
            far_before = context[neighbour(sequence, position, OFFSETS[3]), 2]
            far_after = context[neighbour(sequence, position, OFFSETS[4]), 3]
            for part in range(shared):
                totals[part] = before[part] + after[part] + far_before[part] + far_after[part]
            unit = _CONTEXT_STEP / UNITS_PER_NAT
            kept = _rescore(nodes, low, high, first, totals, label_parts, unit, doubt)
        if kept - first > 1:
            for part in range(shared):
                totals[part] = 0
            for template in range(len(PAIR_TEMPLATES)):
                keys[template] = pair_key(sequence, position, paired, template)
            find_rows(rows, keys, len(PAIR_TEMPLATES), found)
            for template in range(len(PAIR_TEMPLATES)):
                row = found[template]
                if heads[row, KEY] == keys[template]:
                    add_row(
                        totals, parts, weights, heads[row, START], heads[row + 1, START], shared
                    )
            kept = _rescore(nodes, first, kept, first, totals, label_parts, 1 / UNITS_PER_NAT, beam)
        low, starts[position + 1] = high, kept
    return kept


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
            and len(of_label) == len(self.biases) == label_count
            and of_label.shape[1] >= 2
            and of_label.max() < len(names),
            "the weights do not match the labels",
        )
        self.prior: Floats = self.biases / UNITS_PER_NAT
        self.classes = WordClasses.open(stored)
        self.options = Options.open(stored, label_count)
        margin, doubt, beam = (stored.setting(name, float) for name in ("margin", "doubt", "beam"))
        self.pruning = Pruning(margin, doubt, beam, stored.setting("shortlist", int))
        require(
            all(0 < limit <= 1000 for limit in self.pruning), "the pruning limits are out of range"
        )

    def knows(self, word: str) -> bool:
        key = word_keys(spelling_attributes([word]))
        return bool(self.classes.index.rows(key)[0] != MISSING)

    def _pruning(self, exact: bool) -> Pruning:
        return Pruning(np.inf, np.inf, np.inf, len(self.biases)) if exact else self.pruning

    def describe(self, words: Sequence[str], exact: bool) -> tuple[NDArray[Any], ...]:
        names, shared, of_label = self.parts
        margin, _, _, places = self._pruning(exact)
        attributes = self.classes.attributes(words)
        options = self.options.lists(attributes), self.options.starts, self.options.labels
        totals = np.zeros((len(OFFSETS), len(names)), np.int16)
        ranks = np.empty(len(of_label) + ATTRIBUTES, np.int32)
        keys = np.empty(ATTRIBUTES, np.uint32)
        described = (
            np.zeros((len(words), places), np.uint16),
            np.zeros((len(words), places), np.int16),
            np.empty((len(words), len(OFFSETS) - 1, shared), np.int8),
        )
        _describe(
            attributes, self.rows, of_label, self.biases, options, margin * UNITS_PER_NAT, totals,
            keys, ranks, *described,
        )  # fmt: skip
        return *described, attributes.take(PAIRED, axis=1)

    def add_context(
        self,
        sequence: Ints,
        described: tuple[NDArray[Any], ...],
        nodes: tuple[Ints, Ints, Floats],
        exact: bool,
    ) -> int:
        names, _, of_label = self.parts
        _, _, context, paired = described
        _, doubt, beam, _ = self._pruning(exact)
        scratch = (
            np.zeros(len(names), np.int16),
            np.empty(len(PAIR_TEMPLATES), np.uint32),
            np.empty(len(PAIR_TEMPLATES), np.int32),
        )
        return _add_context(
            sequence,
            context,
            paired,
            self.rows,
            of_label,
            doubt,
            beam,
            *scratch,
            nodes[0],
            nodes[1:],
        )
