"""Relations between a verb group and the phrases around it, by multinomial logistic regression.

Each verb looks right as far as the next verb, and then left until it has its subject. A pair is
described by a few cues. A template joins some cues into a feature, which is hashed to its weights.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from .roles_phrases import (
    COMMA,
    CONJUNCTION,
    EDGE,
    HELD_BY,
    KIND,
    MARGIN,
    OF,
    OPENER,
    PREPOSITION,
    ROLE_HELD,
    SYMBOL,
    TO,
    WH_WORD,
)

NONE, SUBJECT, PASSIVE_SUBJECT, AGENT, OBJECT, INDIRECT_OBJECT, OBLIQUE, COMPLEMENT = range(8)
RELATION_COUNT = 8

CUES = (
    "nothing",
    "verb_kind",
    "verb_opener",
    "verb",
    "before_verb",
    "second_before_verb",
    "after_verb",
    "found",
    "distance",
    "between",
    "verbs_between",
    "kind",
    "opener",
    "noun",
    "before",
    "word_before",
    "second_before",
    "after",
    "word_after",
    "held",
)
CUES_PER_TEMPLATE = 4

# Weights are 16-bit fields, four to a 64-bit word, so that one addition sums four relations.
STEPS_PER_NAT = 128
FIELD_BITS = 16
FIELD_MASK = (1 << FIELD_BITS) - 1

REACH_RIGHT, REACH_LEFT = 7, 18  # in phrases
MAX_PER_VERB = 6

# Columns of a pair. Its features follow.
VERB, ARGUMENT, RELATION, PER_MILLE, FEATURES = range(5)

_SUBJECTS = 1 << SUBJECT | 1 << PASSIVE_SUBJECT


@kernel
def relate(
    phrases: NDArray[np.int32],
    last: int,
    templates: NDArray[np.uint8],
    weights: NDArray[np.int64],
    least_per_mille: int,
    scratch: NDArray[np.int64],
    pairs: NDArray[np.int32],
) -> int:
    """Write the pairs whose relation is sure enough, and return how many there are.

    With `least_per_mille` 0, every pair that was considered is written, for training.

    phrases: [phrase, column] up to `last`. Their ROLE_HELD and HELD_BY are filled in.
    templates: [template, CUES_PER_TEMPLATE] indices into CUES.
    weights: [feature, 2] packed; the number of features is a power of two.
    scratch: [len(CUES)], zeroed.
    pairs: [pair, FEATURES + template], with a row to spare.
    """
    cues = scratch
    count = verbs = 0
    for verb in range(MARGIN, last):
        if phrases[verb, KIND] < TO:
            continue
        verbs += 1
        cues[1] = phrases[verb, KIND]
        cues[2] = phrases[verb, OPENER]
        cues[3] = phrases[verb, SYMBOL]
        cues[4] = phrases[verb - 1, KIND]
        cues[5] = phrases[verb - 2, KIND]
        cues[6] = phrases[verb + 1, KIND]
        found = taken = between = verbs_between = 0
        other, step, reach = verb, 1, REACH_RIGHT
        while taken < MAX_PER_VERB:
            other += step
            reach -= 1
            kind = np.int64(phrases[other, KIND])
            if kind == EDGE or reach < 0 or (step > 0 and kind >= TO):
                if step < 0:
                    break
                other, step, reach, between = verb, -1, REACH_LEFT, 0
                continue
            before = phrases[other - 1, KIND]
            if kind >= TO:
                verbs_between = min(verbs_between + 1, 3)
            elif kind <= WH_WORD:
                between |= 1 << min(kind, PREPOSITION) if kind < WH_WORD else 1 << WH_WORD
            if kind < WH_WORD or kind >= TO:
                continue
            held = phrases[other, ROLE_HELD]
            cues[7] = found
            cues[8] = step * min(step * (other - verb), 6)
            cues[9] = between * step
            cues[10] = verbs_between * step + step
            cues[11] = kind
            cues[12] = phrases[other, OPENER]
            cues[13] = phrases[other, SYMBOL]
            cues[14] = before
            cues[15] = phrases[other - 1, SYMBOL]
            cues[16] = phrases[other - 2, KIND]
            cues[17] = phrases[other + 1, KIND]
            cues[18] = phrases[other + 1, SYMBOL]
            cues[19] = held * 4 + min(verbs - phrases[other, HELD_BY], 3) * (held > 0)
            low = high = 0
            for template in range(len(templates)):
                key = template
                for slot in range(CUES_PER_TEMPLATE):
                    key = key * 65599 + cues[templates[template, slot]]
                feature = (key * 0x2545F4914F6CDD1D >> 40) & (len(weights) - 1)
                pairs[count, FEATURES + template] = feature
                low += weights[feature, 0]
                high += weights[feature, 1]
            relation = best = 0
            for each in range(RELATION_COUNT):
                score = (low if each < 4 else high) >> each % 4 * FIELD_BITS & FIELD_MASK
                if score > best:
                    relation, best = each, score
            per_mille = 0
            if relation != NONE:
                total = 0.0
                for each in range(RELATION_COUNT):
                    score = (low if each < 4 else high) >> each % 4 * FIELD_BITS & FIELD_MASK
                    if best - score < 6 * STEPS_PER_NAT:
                        total += math.exp((score - best) / STEPS_PER_NAT)
                per_mille = int(1000 / total)
                found |= 1 << relation
                taken += 1
                phrases[other, ROLE_HELD], phrases[other, HELD_BY] = relation, verbs
                if step < 0 and found & _SUBJECTS:
                    # Only a conjunct, or the noun of a relative clause, can still come.
                    reach = 0 if before >= TO else 3 if COMMA <= before <= CONJUNCTION else 2
            if per_mille >= least_per_mille:
                pairs[count, VERB], pairs[count, ARGUMENT] = verb, other
                pairs[count, RELATION], pairs[count, PER_MILLE] = relation, per_mille
                count += 1
            if before != PREPOSITION and before != OF:
                between |= 1 << TO
    return count
