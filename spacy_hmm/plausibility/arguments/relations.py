"""Relations between a verb group and the chunks around it, by multinomial logistic regression.

Each verb looks right as far as the next verb, and then left until it has its subject. A pair's
attributes are packed into three integers. A template is a mask that picks some of the attributes,
and what it picks is hashed to a feature, which has a weight for each relation.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.instructions import greater, lesser
from .chunks import COMMA, CONJUNCTION, EDGE, MARGIN, OF, PREPOSITION, TO, WH_WORD

NONE, SUBJECT, PASSIVE_SUBJECT, AGENT, OBJECT, INDIRECT_OBJECT, OBLIQUE, COMPLEMENT = range(8)
RELATION_COUNT = 8

# The attributes' widths in bits, highest first. The verb and the argument each have a context.
CONTEXT_BITS = {
    "second_before": 5,
    "before": 5,
    "word_before": 12,
    "kind": 5,
    "opener": 12,
    "tag": 6,
    "class": 6,
    "after": 5,
}
PATH_BITS = {
    "word_after": 12,
    "verb_passed": 12,  # the opener of the last verb group passed, or 1 if no verb follows
    "found": 8,  # the relations that the verb has so far
    "between": 11,  # the kinds of marker passed, and whether a bare noun phrase was
    "earlier_relation": 3,  # of the argument, to an earlier verb
    "verbs_back": 2,  # to that verb
    "distance": 3,
    "verbs_between": 2,
    "leftwards": 1,
}

# Weights are 16-bit fields, four to an integer, so that one addition sums four relations.
STEPS_PER_NAT = 128
FIELD_MASK = 0xFFFF

REACH_RIGHT, REACH_LEFT = 7, 18  # in chunks
MAX_PER_VERB = 6

# `verb` and `argument` are chunks.
PAIR = np.dtype([(name, np.int32) for name in ("verb", "argument", "relation", "per_mille")])

_SUBJECTS = 1 << SUBJECT | 1 << PASSIVE_SUBJECT
_BARE_NOUN = 1 << WH_WORD + 1
# [steps below the best score] A relation that is 6 nats behind does not count.
_ODDS_OF_LEAD = np.append(np.exp(-np.arange(6 * STEPS_PER_NAT) / STEPS_PER_NAT), 0)
_PATH_WIDTHS = tuple(PATH_BITS.values())


class Classifier(NamedTuple):
    templates: NDArray[np.int64]  # [template, 3] masks: the verb's context, the argument's, path
    weights: NDArray[np.int64]  # [feature, 2] packed; the number of features is a power of two


@subkernel
def _context(chunks: NDArray[np.void], at: int) -> Any:
    """A chunk's attributes of CONTEXT_BITS, none of them from another sentence."""
    before, chunk = chunks[at - 1], chunks[at]
    packed = chunks[at - 2]["kind"] * (before["kind"] != EDGE) << 5 | before["kind"]
    packed = (packed << 12 | before["word"]) << 5 | chunk["kind"]
    packed = (packed << 12 | chunk["opener"]) << 12 | chunk["word"]
    return packed << 5 | chunks[at + 1]["kind"]


@subkernel
def _path(attributes: tuple[Any, ...]) -> int:
    """Pack the attributes of PATH_BITS, which are given in its order."""
    packed = 0
    for index in range(len(_PATH_WIDTHS)):
        packed = packed << _PATH_WIDTHS[index] | attributes[index]
    return packed


@subkernel
def _score(low: int, high: int, relation: int) -> int:
    """One relation's field. `low` holds relations 0 to 3, and `high` 4 to 7."""
    return (low if relation < 4 else high) >> relation % 4 * 16 & FIELD_MASK


@subkernel
def _classify(
    classifier: Classifier, verb: int, argument: int, path: int, features: NDArray[np.int32]
) -> tuple[int, Any]:
    """The likeliest relation and its probability per mille, 0 for NONE. Writes the features."""
    templates, weights = classifier
    low = high = 0
    for template in range(len(templates)):
        key = (verb & templates[template, 0]) * 0x2545F4914F6CDD1D
        key += (argument & templates[template, 1]) * 0x5851F42D4C957F2D
        # Every template has the direction, which is the path's last bit.
        key += (path & (templates[template, 2] | 1)) * 0x369DEA0F31A53F85
        feature = np.uint64((key >> 44) + template * 4099 & len(weights) - 1)
        features[template] = feature
        low, high = low + weights[feature, 0], high + weights[feature, 1]
    # An argmax without branches: the relation rides in the three bits below its score.
    top, last = 0, RELATION_COUNT - 1
    for each in range(RELATION_COUNT):
        top = greater(top, _score(low, high, each) << 3 | last - each)
    best, relation = top >> 3, last - (top & last)
    if relation == NONE:
        return NONE, 0
    total = 0.0
    for each in range(RELATION_COUNT):
        total += _ODDS_OF_LEAD[lesser(best - _score(low, high, each), len(_ODDS_OF_LEAD) - 1)]
    return relation, np.int64(1000 / total)


@kernel
def relate(
    chunks: NDArray[np.void],
    classifier: Classifier,
    least_per_mille: int,
    pairs: NDArray[np.void],
    features: NDArray[np.int32],
) -> int:
    """Write the pairs whose relation is likely enough, and return how many there are.

    With `least_per_mille` 0, every pair that was considered is written, for training.

    chunks: [chunk]; `relation` and `verb` are filled in.
    pairs: [pair], with one to spare.
    features: [pair, template] for training, or else one row that is written over.
    """
    count = verbs = 0
    for verb in range(MARGIN, len(chunks)):
        if chunks[verb]["kind"] < TO:
            continue
        verbs += 1
        of_verb = _context(chunks, verb)
        found = taken = between = verbs_between = passed = leftwards = distance = 0
        reach = REACH_RIGHT
        while taken < MAX_PER_VERB:
            distance += 1
            other = verb - distance if leftwards else verb + distance
            chunk = chunks[other]
            kind = chunk["kind"]
            if kind == EDGE or distance > reach or (kind >= TO and not leftwards):
                if leftwards:
                    break
                leftwards, reach, distance, between = 1, REACH_LEFT, 0, 0
                passed = 1 if kind == EDGE else 0
            elif kind >= TO:
                verbs_between, passed = lesser(verbs_between + 1, 3), chunk["opener"]
            elif kind < WH_WORD:
                between |= 1 << (PREPOSITION if kind == OF else kind)
            else:
                word_after, earlier = np.int64(chunks[other + 1]["word"]), chunk["relation"]
                verbs_back = lesser(verbs - chunk["verb"], 3) if earlier != NONE else 0
                history = word_after, passed, found, between, np.int64(earlier), verbs_back
                path = _path((*history, lesser(distance, 6), verbs_between, leftwards))
                of_argument, row = _context(chunks, other), lesser(count, len(features) - 1)
                relation, chance = _classify(classifier, of_verb, of_argument, path, features[row])
                pair = pairs[count]  # A rejected pair is written over by the next.
                pair["verb"], pair["argument"] = verb, other
                pair["relation"], pair["per_mille"] = relation, chance
                count += chance >= least_per_mille
                before = chunks[other - 1]["kind"]
                if kind == WH_WORD:
                    between |= 1 << WH_WORD
                elif not PREPOSITION <= before < WH_WORD:
                    between |= _BARE_NOUN
                if relation != NONE:
                    found, taken = found | 1 << relation, taken + 1
                    chunk["relation"], chunk["verb"] = relation, verbs
                    if leftwards and found & _SUBJECTS:
                        # Only a conjunct, or the noun of a relative clause, can still come.
                        reach = distance + 2 + (COMMA <= before <= CONJUNCTION)
    return count
