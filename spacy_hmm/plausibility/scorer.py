"""Weighs a sentence's word order, its spelling and its links into one probability.

Each of the three gives the odds that the sentence is nonsense for that cause, and the odds add up.
Each is a mean, so that a sentence is not the worse for being long.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel, subkernel
from ..storage import Stored, require
from ..words import BOUNDARY
from .arguments.finder import DEPENDENT, PENN_TAGS
from .preferences.lexicon import COMMON_WORDS
from .preferences.model import Findings
from .spelling import CLASS_COUNT, KNOWN, NOT_A_WORD

KIND = "scales"

# Columns of a word's looks: its class of spelling, and its number among the commonest words.
SPELLED, COMMON = range(2)
# The causes, and a last column for the links' share of the odds per unit of their own odds.
ORDER, SPELLING, LINKS, LINK_SCALE = range(4)

# A word's gain is the log10 of its probability in context over that without. Bin 0 is for unknown
# words, and the others divide the gains from -MOST_GAIN to MOST_GAIN.
MOST_GAIN, GAIN_BINS = 3.0, 128
# A mean starts from this many neutral items, which keeps fragments from extreme scores.
NEUTRAL_POSITIONS, NEUTRAL_WORDS, NEUTRAL_LINKS = 4, 1, 2
# The weights of tags and common words are stored as multiples of this.
TAG_STEP = 0.25

# The entries of `terms`.
(
    NEUTRAL_ORDER,  # the weight of a neutral position
    NEUTRAL_ODDS,  # the odds of the neutral links together
    ORDER_BIAS,
    SPELLING_BIAS,
    LINKS_BIAS,
    GAIN_WEIGHT,  # this and the next scale the links' odds by how typical the wording is
    LOG10_WEIGHT,
    SLOPE,  # this and the next calibrate the log-odds
    OFFSET,
    FRAGMENT_POWER,  # how fast order stops mattering below FULL_SENTENCE words
) = range(10)
TERM_COUNT = 10
FULL_SENTENCE = 7

_BITS_PER_LOG10 = math.log2(10)
_BINS_PER_GAIN = (GAIN_BINS - 2) / (2 * MOST_GAIN)
_LARGEST_WEIGHT = 150.0


class Weighing(NamedTuple):
    plausibility: NDArray[np.float32]  # [sentence]
    odds: NDArray[np.float64]  # [sentence, column] before calibration
    ends: NDArray[np.int32]  # [sentence] the BOUNDARY after it
    surprisal: NDArray[np.float32]  # [position] in bits
    bins: NDArray[np.uint8]  # [position] the bin of its gain


@subkernel
def calibrated(odds: Any, terms: NDArray[np.float32]) -> Any:
    """The plausibility of a sentence with these odds against it."""
    return 1 / (1 + math.exp(np.float64(terms[OFFSET])) * odds ** terms[SLOPE])


@kernel
def _weigh(
    sequence: NDArray[np.int32],
    looks: NDArray[np.uint8],
    tags: NDArray[np.uint8],
    log10: NDArray[np.float32],
    gains: NDArray[np.float32],
    links: NDArray[np.int32],
    link_odds: NDArray[np.float32],
    link_unease: NDArray[np.float32],
    gain_weights: NDArray[np.float32],
    tag_weights: NDArray[np.int8],
    word_weights: NDArray[np.int8],
    spelling_weights: NDArray[np.float32],
    terms: NDArray[np.float32],
    plausibility: NDArray[np.float32],
    odds: NDArray[np.float64],
    ends: NDArray[np.int32],
    bins: NDArray[np.uint8],
) -> int:
    """Fill in a Weighing, and return the number of sentences."""
    sentence = link = start = words = known = 0
    order = spelling = typicality = 0.0
    for at in range(1, len(sequence)):
        word_class, gain_bin = looks[sequence[at], SPELLED], 0
        if word_class <= KNOWN:
            gain = gains[at] if abs(gains[at]) < MOST_GAIN else math.copysign(MOST_GAIN, gains[at])
            gain_bin = int((gain + MOST_GAIN) * _BINS_PER_GAIN + 1.5)
            typicality += terms[GAIN_WEIGHT] * gain + terms[LOG10_WEIGHT] * log10[at]
            known += 1
        bins[at] = gain_bin
        before = tags[at - 2] * (at - 1 > start)
        steps = (
            tag_weights[before, tags[at - 1], tags[at]]
            + word_weights[0, looks[sequence[at - 1], COMMON], tags[at]]
            + word_weights[1, looks[sequence[at], COMMON], tags[at - 1]]
        )
        order += gain_weights[tags[at], gain_bin] + TAG_STEP * steps
        spelling += spelling_weights[word_class]
        words += word_class != NOT_A_WORD
        if sequence[at] == BOUNDARY:
            total, unease, judged = np.float64(terms[NEUTRAL_ODDS]), 0.0, NEUTRAL_LINKS
            while link < len(links) and links[link, DEPENDENT] < at:
                total += link_odds[link]
                unease += link_unease[link]
                judged += link_odds[link] > 0
                link += 1
            order += NEUTRAL_POSITIONS * terms[NEUTRAL_ORDER]
            order = math.exp(order / (at - start + NEUTRAL_POSITIONS) + terms[ORDER_BIAS])
            if words < FULL_SENTENCE:
                order *= (words / FULL_SENTENCE) ** terms[FRAGMENT_POWER]
            spelling = math.exp(spelling / (words + NEUTRAL_WORDS) + terms[SPELLING_BIAS])
            scale = math.exp(typicality / known + unease / judged + terms[LINKS_BIAS]) / judged
            odds[sentence, ORDER], odds[sentence, SPELLING] = order, spelling
            odds[sentence, LINKS], odds[sentence, LINK_SCALE] = total * scale, scale
            plausibility[sentence] = calibrated(order + spelling + total * scale, terms)
            ends[sentence] = at
            sentence, start, words, known = sentence + 1, at, 0, 0
            order = spelling = typicality = 0.0
    return sentence


def _as_steps(weights: NDArray[np.floating]) -> NDArray[np.int8]:
    return np.asarray(np.rint(weights / TAG_STEP).clip(-127, 127), np.int8)


class Scales:
    """The weights for one method. Those for untagged text have one tag, 0."""

    def __init__(self, stored: Stored, *, tagged: bool) -> None:
        require(stored.kind == KIND, f"the scales are of the kind {stored.kind!r}")
        self.stored = stored
        self.gain_weights = stored.array("gain_weights", np.float32, 2)  # [tag, bin]
        self.tag_weights = stored.array("tag_weights", np.int8, 3)  # [tag, next tag, next again]
        # [the tag follows or precedes, common word, tag]
        self.word_weights = stored.array("word_weights", np.int8, 3)
        self.spelling_weights = stored.array("spelling_weights", np.float32)  # [class]
        self.terms = stored.array("terms", np.float32)
        self._weights = (
            self.gain_weights,
            self.tag_weights,
            self.word_weights,
            self.spelling_weights,
            self.terms,
        )
        tags = len(PENN_TAGS) if tagged else 1
        shapes = [
            (tags, GAIN_BINS),
            (tags, tags, tags),
            (2, COMMON_WORDS, tags),
            (CLASS_COUNT,),
            (TERM_COUNT,),
        ]
        require([array.shape for array in self._weights] == shapes, "the scales are misshapen")
        require(
            all((np.abs(array) < _LARGEST_WEIGHT).all() for array in self._weights)
            and self.terms[NEUTRAL_ODDS] >= 0,
            "a weight of the scales is out of range",
        )

    @staticmethod
    def assemble(
        gain_weights: NDArray[np.floating],
        tag_weights: NDArray[np.floating],
        word_weights: NDArray[np.floating],
        spelling_weights: NDArray[np.floating],
        terms: NDArray[np.floating],
    ) -> "Scales":
        arrays: dict[str, NDArray[Any]] = {
            "gain_weights": gain_weights.astype(np.float32),
            "tag_weights": _as_steps(tag_weights),
            "word_weights": _as_steps(word_weights),
            "spelling_weights": spelling_weights.astype(np.float32),
            "terms": terms.astype(np.float32),
        }
        return Scales(Stored(KIND, {}, arrays), tagged=len(gain_weights) > 1)

    def with_terms(self, changes: dict[int, float]) -> "Scales":
        terms = self.terms.copy()
        terms[list(changes)] = list(changes.values())
        stored = replace(self.stored, arrays={**self.stored.arrays, "terms": terms})
        return Scales(stored, tagged=len(self.gain_weights) > 1)

    def plausibility(self, odds: NDArray[np.floating]) -> NDArray[np.float64]:
        """What a sentence would get with just these odds against it."""
        return np.asarray(calibrated(odds.astype(float), self.terms))

    def weigh(
        self,
        sequence: NDArray[np.int32],
        looks: NDArray[np.uint8],
        tags: NDArray[np.uint8],
        log10: NDArray[np.float32],
        gains: NDArray[np.float32],
        links: NDArray[np.int32],
        findings: Findings,
    ) -> Weighing:
        plausibility = np.empty(len(sequence), np.float32)
        odds = np.empty((len(sequence), LINK_SCALE + 1))
        ends = np.empty(len(sequence), np.int32)
        bins = np.zeros(len(sequence), np.uint8)
        evidence = (sequence, looks, tags, log10, gains, links, findings.odds, findings.unease)
        count = _weigh(*evidence, *self._weights, plausibility, odds, ends, bins)
        surprisal = log10 * -_BITS_PER_LOG10
        return Weighing(plausibility[:count], odds[:count], ends[:count], surprisal, bins)


def untagged_scales(order: int) -> Scales:
    """Scales for any n-gram model. In real text, context mostly makes words likelier."""
    gains = np.linspace(-MOST_GAIN, MOST_GAIN, GAIN_BINS - 1)
    gain_weights = np.append(0, -12 * gains.clip(-1.2, 1.5))[None]
    spelling_weights = np.array([0, 0, 12, 0, 15, 9])
    terms = np.zeros(TERM_COUNT)
    terms[[NEUTRAL_ORDER, ORDER_BIAS, SPELLING_BIAS, SLOPE]] = -3, 0.2, -8, 1.5
    if order == 1:  # knows nothing of context
        terms[[NEUTRAL_ORDER, ORDER_BIAS]] = 0, -3
    return Scales.assemble(
        gain_weights, np.zeros((1, 1, 1)), np.zeros((2, COMMON_WORDS, 1)), spelling_weights, terms
    )
