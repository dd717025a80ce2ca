"""The features of an arc, from the lexicon's profiles and the co-occurrence counts."""

import math

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.instructions import CACHE_LINE, lesser, prefetch
from ..arguments.finder import Records
from .counts import LIFT_UNIT, Cooccurrences
from .lexicon import (
    CLASS_COUNT,
    CLASSES,
    EMBEDDING,
    EMBEDDING_UNIT,
    PROFILE_WIDTH,
    TOPIC,
    UNIT,
    Profiles,
)

FEATURE_COUNT = 23
# Of the pair. ADMITTED: root of the share of the noun's senses that the slot's label admits.
# LIFT: root of how much more often than usual the corpus has those classes in the slot.
# PMI: by the embeddings, if there are any. RELATEDNESS: of the topics. RARITY: 1 / (1 + count).
ADMITTED, LIFT, PMI, NO_EMBEDDINGS, RELATEDNESS, RARITY = range(6)
# Of the slot, and of the noun. STRICTNESS is the share of all nouns that the label rules out.
SLOT_SIZE, STRICTNESS, LABELLED, NOUN_SIZE, ANIMACY, CONCRETENESS = range(6, 12)
# Of the partner, another noun of the same verb; all 0 without one. First with the two swapped,
PARTNER_RELATEDNESS, SWAPPED_PARTNER_PMI, SWAPPED_PMI = range(12, 15)
# and then the partner's own features.
PARTNER_ADMITTED, PARTNER_ANIMACY, PARTNER_PMI = range(15, 18)
# Of the sentence. A log ratio is of a word's n-gram probability in context to that without.
CONFIDENCE, NEARNESS, HAS_MARKER, NOUN_LOG_RATIO, HEAD_LOG_RATIO = range(18, FEATURE_COUNT)

_PARTNER_REACH = 3  # in arcs
_AHEAD = 8  # how many arcs early the profiles are fetched
_PER_UNIT, _PER_LIFT, _PER_PMI = 1 / np.array([UNIT**2, UNIT * LIFT_UNIT, EMBEDDING_UNIT**2], "f4")


@subkernel
def _dot(left: NDArray[np.int8], right: NDArray[np.int8], part: slice) -> np.int32:
    # Unsigned indices and a narrow sum let this compile to a few vector instructions.
    total = np.int32(0)
    for column in range(part.start, part.stop):
        total = np.int32(total + left[np.uint64(column)] * right[np.uint64(column)])
    return total


@subkernel
def _count(seen: Cooccurrences, slot: int, noun: int) -> int:
    """A binary search without branches."""
    at, size = seen.starts[slot], seen.starts[slot + 1] - seen.starts[slot]
    while size > 1:
        half = size >> 1
        at += half * (seen.nouns[at + half] <= noun)
        size -= half
    return seen.counts[at] if size and seen.nouns[at] == noun else 0


@subkernel
def _partner(arcs: Records, index: int) -> int:
    """Of the same head's other known nouns, the arc with the earliest role, or -1."""
    arc, partner = arcs[index], -1
    for other in range(index - _PARTNER_REACH, index + _PARTNER_REACH + 1):
        if 0 <= other < len(arcs) and arcs[other]["head"] == arc["head"]:
            role = arcs[other]["role"]
            is_earliest = partner < 0 or role < arcs[partner]["role"]
            if arcs[other]["slot"] and role != arc["role"] and is_earliest:
                partner = other
    return partner


@kernel
def featurize_pairs(
    arcs: Records, profiles: Profiles, seen: Cooccurrences, features: NDArray[np.float32]
) -> None:
    """Write the features [arc, feature] of each pair, of its slot, its noun and its partner."""
    nouns, slots, noun_traits, slot_traits = profiles
    # A loop of its own, so that the processor waits for the memory of many arcs at once.
    for index in range(len(arcs)):
        slot, noun, own = arcs[index]["slot"], arcs[index]["noun"], features[index]
        own[RARITY] = 1 / (1 + _count(seen, slot, noun))
        own[SLOT_SIZE], own[NOUN_SIZE] = seen.slot_sizes[slot], seen.noun_sizes[noun]
        own[STRICTNESS], own[LABELLED] = slot_traits[slot, 0] / UNIT, slot_traits[slot, 1] / UNIT
        own[ANIMACY], own[CONCRETENESS] = noun_traits[noun, 0] / UNIT, noun_traits[noun, 1] / UNIT
    for index in range(len(arcs)):
        arc, coming = arcs[index], arcs[lesser(index + _AHEAD, len(arcs) - 1)]
        for column in 0, CACHE_LINE, PROFILE_WIDTH - 1:
            prefetch(slots, coming["slot"] * PROFILE_WIDTH + column)
            prefetch(nouns, coming["noun"] * PROFILE_WIDTH + column)
        prefetch(seen.lifts, coming["slot"] * CLASS_COUNT)
        slot, noun, own = slots[arc["slot"]], nouns[arc["noun"]], features[index]
        own[ADMITTED] = math.sqrt(abs(_dot(slot, noun, CLASSES)) * _PER_UNIT)
        own[LIFT] = math.sqrt(abs(_dot(seen.lifts[arc["slot"]], noun, CLASSES)) * _PER_LIFT)
        own[PMI] = _dot(slot, noun, EMBEDDING) * _PER_PMI
        own[RELATEDNESS] = _dot(slot, noun, TOPIC) * _PER_UNIT
    for index in range(len(arcs)):
        partner = _partner(arcs, index)
        if partner >= 0:
            arc, other = arcs[index], arcs[partner]
            noun, other_noun, own = nouns[arc["noun"]], nouns[other["noun"]], features[index]
            own[PARTNER_RELATEDNESS] = _dot(noun, other_noun, TOPIC) * _PER_UNIT
            own[SWAPPED_PARTNER_PMI] = _dot(slots[arc["slot"]], other_noun, EMBEDDING) * _PER_PMI
            own[SWAPPED_PMI] = _dot(slots[other["slot"]], noun, EMBEDDING) * _PER_PMI
            own[PARTNER_ADMITTED] = features[partner, ADMITTED] - 1
            own[PARTNER_ANIMACY] = 2 * features[partner, ANIMACY] - 1
            own[PARTNER_PMI] = features[partner, PMI]
