"""Relations between a verb group and the phrases around it, by multinomial logistic regression.

Each verb looks right as far as the next verb, and then left until it has its subject. A pair is
described by cues, packed into three integers. A template is a mask that picks some of the cues, and
what it picks is hashed to a feature, which has a weight for each relation.
"""

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.instructions import greater, lesser
from .chunks import COMMA, CONJUNCTION, EDGE, MARGIN, OF, PREPOSITION, TO, WH_WORD

NONE, SUBJECT, PASSIVE_SUBJECT, AGENT, OBJECT, INDIRECT_OBJECT, OBLIQUE, COMPLEMENT = range(8)
RELATION_COUNT = 8

# The cues' widths in bits, highest first. The verb and the argument are each seen in their context.
CONTEXT_CUES = {
    "second_before": 5,
    "before": 5,
    "word_before": 12,
    "kind": 5,
    "opener": 12,
    "tag": 6,
    "class": 6,
    "after": 5,
}
PATH_CUES = {
    "word_after": 12,
    "verb_passed": 12,  # the opener of the last verb group passed, or 1 if no verb follows
    "found": 8,  # the relations that the verb has so far
    "between": 11,  # the kinds of marker passed, and whether a bare noun phrase was
    "held": 5,  # the argument's relation to an earlier verb, and how many verbs back
    "distance": 3,
    "verbs_between": 2,
    "leftwards": 1,
}

# Weights are 16-bit fields, four to an integer, so that one addition sums four relations.
STEPS_PER_NAT = 128
FIELD_MASK = 0xFFFF

REACH_RIGHT, REACH_LEFT = 7, 18  # in phrases
MAX_PER_VERB = 6

# `verb` and `argument` are phrases.
PAIR = np.dtype([(name, np.int32) for name in ("verb", "argument", "relation", "per_mille")])

_SUBJECTS = 1 << SUBJECT | 1 << PASSIVE_SUBJECT
_BARE_NOUN = 1 << WH_WORD + 1
# [steps below the best score] A relation that is 6 nats behind does not count.
_ODDS_OF_LEAD = np.append(np.exp(-np.arange(6 * STEPS_PER_NAT) / STEPS_PER_NAT), 0)


@subkernel
def _context(phrases: NDArray[np.void], at: int) -> int:
    """The CONTEXT_CUES of a phrase, none of them from another sentence."""
    before, phrase = phrases[at - 1], phrases[at]
    cues = phrases[at - 2]["kind"] * (before["kind"] != EDGE) << 5 | before["kind"]
    cues = (cues << 12 | before["word"]) << 5 | phrase["kind"]
    cues = (cues << 12 | phrase["opener"]) << 12 | phrase["word"]
    return cues << 5 | phrases[at + 1]["kind"]  # type: ignore[no-any-return]


@subkernel
def _score(low: int, high: int, relation: int) -> int:
    return (low if relation < 4 else high) >> relation % 4 * 16 & FIELD_MASK


@subkernel
def _likeliest(low: int, high: int) -> tuple[int, int]:
    """The best of eight packed scores' relation, and its probability per mille; 0 for NONE."""
    top = 0  # the best score, above three bits of its relation, flipped so the first wins a tie
    for each in range(RELATION_COUNT):
        top = greater(top, _score(low, high, each) << 3 | 7 - each)
    best, relation = top >> 3, 7 - (top & 7)
    if relation == NONE:
        return NONE, 0
    total = 0.0
    for each in range(RELATION_COUNT):
        total += _ODDS_OF_LEAD[lesser(best - _score(low, high, each), len(_ODDS_OF_LEAD) - 1)]
    return relation, np.int64(1000 / total)  # type: ignore[return-value]


@kernel
def relate(
    phrases: NDArray[np.void],
    templates: NDArray[np.int64],
    weights: NDArray[np.int64],
    least_per_mille: int,
    pairs: NDArray[np.void],
    features: NDArray[np.int32],
) -> int:
    """Write the pairs whose relation is sure enough, and return how many there are.

    With `least_per_mille` 0, every pair that was considered is written, for training.

    phrases: [phrase]; `held` is filled in.
    templates: [template, 3] masks of the verb's context, the argument's and the path.
    weights: [feature, 2] packed; the number of features is a power of two.
    pairs: [pair], with one to spare.
    features: [pair, template] for training, or else one row that is written over.
    """
    count = verbs = 0
    for verb in range(MARGIN, len(phrases)):
        if phrases[verb]["kind"] < TO:
            continue
        verbs += 1
        of_verb = _context(phrases, verb)
        found = taken = between = verbs_between = passed = leftwards = distance = 0
        reach = REACH_RIGHT
        while taken < MAX_PER_VERB:
            distance += 1
            other = verb - distance if leftwards else verb + distance
            phrase = phrases[other]
            kind = phrase["kind"]
            if kind == EDGE or distance > reach or (kind >= TO and not leftwards):
                if leftwards:
                    break
                leftwards, reach, distance, between = 1, REACH_LEFT, 0, 0
                passed = 1 if kind == EDGE else 0
            elif kind >= TO:
                verbs_between, passed = lesser(verbs_between + 1, 3), phrase["opener"]
            elif kind < WH_WORD:
                between |= 1 << (PREPOSITION if kind == OF else kind)
            else:
                of_argument, held = _context(phrases, other), phrase["held"]
                # The PATH_CUES, in their order.
                held = held and held % 8 * 4 + lesser(verbs - held // 8, 3)
                path = ((phrases[other + 1]["word"] << 12 | passed) << 8 | found) << 11 | between
                path = (((path << 5 | held) << 3 | lesser(distance, 6)) << 2 | verbs_between) << 1
                low = high = 0  # the packed scores of relations 0 to 3, and 4 to 7
                row = lesser(count, len(features) - 1)
                for template in range(len(templates)):
                    key = (of_verb & templates[template, 0]) * 0x2545F4914F6CDD1D
                    key += (of_argument & templates[template, 1]) * 0x5851F42D4C957F2D
                    key += (path & templates[template, 2] | leftwards) * 0x369DEA0F31A53F85
                    feature = np.uint64((key >> 44) + template * 4099 & len(weights) - 1)
                    features[row, template] = feature
                    low, high = low + weights[feature, 0], high + weights[feature, 1]
                relation, per_mille = _likeliest(low, high)
                # A rejected pair is written over by the next.
                pair = pairs[count]
                pair["verb"], pair["argument"] = verb, other
                pair["relation"], pair["per_mille"] = relation, per_mille
                count += per_mille >= least_per_mille
                before = phrases[other - 1]["kind"]
                if kind == WH_WORD:
                    between |= 1 << WH_WORD
                elif not PREPOSITION <= before < WH_WORD:
                    between |= _BARE_NOUN
                if relation != NONE:
                    found, taken = found | 1 << relation, taken + 1
                    phrase["held"] = verbs * 8 + relation
                    if leftwards and found & _SUBJECTS:
                        # Only a conjunct, or the noun of a relative clause, can still come.
                        reach = distance + 2 + (COMMA <= before <= CONJUNCTION)
    return count
