"""The kinds of evidence that a sentence is nonsense, and their sum.

Each kind gives the odds of nonsense for its cause, and the odds add up. Each is a mean, so that a
sentence is not the worse for being long. docs/code-map.md lists where a new kind goes.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel, subkernel
from ..words import BOUNDARY
from .arguments.finder import Records
from .scorer import MOST_LOG_RATIO, RATIO_BINS, TAG_STEP, SentenceScorer, calibrated
from .spelling import KNOWN, NOT_A_WORD

CAUSES = "order", "spelling", "clash"
# A sentence's words lie from `start` up to `end`, the BOUNDARY after it. `odds` is the sum of the
# causes' odds, before calibration. `arc_scale` turns an arc's own odds into its share of `clash`.
SENTENCE = np.dtype(
    [(name, np.float64) for name in (*CAUSES, "odds", "arc_scale")]
    + [(name, np.int32) for name in ("start", "end", "first_arc", "end_arc")]
    + [("plausibility", np.float32)],
    align=True,
)

# A mean starts from this many neutral items, which keeps fragments from extreme scores.
NEUTRAL_POSITIONS, NEUTRAL_WORDS, NEUTRAL_ARCS = 4, 1, 2
FULL_SENTENCE = 7  # words; order matters less in a shorter one

_BINS_PER_LOG10 = (RATIO_BINS - 2) / (2 * MOST_LOG_RATIO)


class Tokens(NamedTuple):
    """What the evidence is drawn from."""

    sequence: NDArray[np.int32]  # [position] the word's row, or BOUNDARY
    tags: NDArray[np.uint8]  # [position] all 0 in untagged text
    log10: NDArray[np.float32]  # [position] the n-gram probability
    log_ratios: NDArray[np.float32]  # [position] that, less the unigram's
    bins: NDArray[np.uint8]  # [position] of the log ratio; `score_sentences` fills them in
    spellings: NDArray[np.uint8]  # [row] the word's class of spelling
    common: NDArray[np.uint8]  # [row] its number among the commonest words, or 0


@subkernel
def order_features(tokens: Tokens, at: Any) -> tuple[Any, Any, Any, Any]:
    """Indices into the ratio weights, the tag weights and, twice, the word weights.

    Training calls this from Python, with an array of positions.
    """
    word, last_word = tokens.sequence[at], tokens.sequence[at - 1]
    tag, last_tag = tokens.tags[at], tokens.tags[at - 1]
    trigram = tokens.tags[at - 2] * (last_word != BOUNDARY), last_tag, tag
    after_word, before_word = (0, tokens.common[last_word], tag), (1, tokens.common[word], last_tag)
    return (tag, tokens.bins[at]), trigram, after_word, before_word


@subkernel
def _order_odds(tokens: Tokens, positions: range, words: int, scorer: SentenceScorer) -> float:
    """exp(mean weight of the positions' features + bias), less for a fragment."""
    parameters, total = scorer.parameters, 0.0
    for at in positions:
        ratio, trigram, after_word, before_word = order_features(tokens, at)
        steps = scorer.word_weights[after_word] + scorer.word_weights[before_word]
        total += scorer.ratio_weights[ratio] + TAG_STEP * (scorer.tag_weights[trigram] + steps)
    total += NEUTRAL_POSITIONS * parameters.neutral_order
    odds = math.exp(total / (len(positions) + NEUTRAL_POSITIONS) + parameters.order_bias)
    if words < FULL_SENTENCE:
        odds *= (words / FULL_SENTENCE) ** parameters.fragment_power
    return odds


@subkernel
def _spelling_odds(tokens: Tokens, positions: range, words: int, scorer: SentenceScorer) -> float:
    """exp(mean weight of the words' classes of spelling + bias)."""
    total = 0.0
    for at in positions:
        total += scorer.spelling_weights[tokens.spellings[tokens.sequence[at]]]
    return math.exp(total / (words + NEUTRAL_WORDS) + scorer.parameters.spelling_bias)


@subkernel
def _clipped(log_ratio: float) -> float:
    is_within = abs(log_ratio) < MOST_LOG_RATIO
    return log_ratio if is_within else math.copysign(MOST_LOG_RATIO, log_ratio)


@subkernel
def _clash_odds(
    tokens: Tokens, positions: range, arcs: Records, scorer: SentenceScorer
) -> tuple[Any, float]:
    """Mean odds of the arcs * exp(mean wording + mean atypicality + bias), and one arc's scale."""
    parameters, wording, known = scorer.parameters, 0.0, 0
    for at in positions:
        if tokens.bins[at]:
            of_ratio = parameters.ratio_weight * _clipped(tokens.log_ratios[at])
            wording += of_ratio + parameters.log10_weight * tokens.log10[at]
            known += 1
    total, atypicality, judged = np.float64(parameters.neutral_odds), 0.0, NEUTRAL_ARCS
    for index in range(len(arcs)):
        total += arcs[index]["odds"]
        atypicality += arcs[index]["atypicality"]
        judged += arcs[index]["odds"] > 0
    scale = math.exp(wording / known + atypicality / judged + parameters.clash_bias) / judged
    return total * scale, scale


@subkernel
def _score(
    sentence: Any, tokens: Tokens, arcs: Records, words: int, scorer: SentenceScorer
) -> None:
    positions = range(sentence["start"], sentence["end"] + 1)  # The end is predicted too.
    sentence["order"] = _order_odds(tokens, positions, words, scorer)
    sentence["spelling"] = _spelling_odds(tokens, positions, words, scorer)
    sentence["clash"], sentence["arc_scale"] = _clash_odds(tokens, positions, arcs, scorer)
    sentence["odds"] = sentence["order"] + sentence["spelling"] + sentence["clash"]
    sentence["plausibility"] = calibrated(sentence["odds"], scorer.parameters)


@kernel
def score_sentences(
    tokens: Tokens, arcs: Records, scorer: SentenceScorer, sentences: Records
) -> int:
    """Write `sentences` [sentence] of SENTENCE, and return their number."""
    count = arc = words = 0
    start = 1
    for at in range(1, len(tokens.sequence)):
        spelling = tokens.spellings[tokens.sequence[at]]
        ratio_bin = int((_clipped(tokens.log_ratios[at]) + MOST_LOG_RATIO) * _BINS_PER_LOG10 + 1.5)
        tokens.bins[at] = ratio_bin if spelling <= KNOWN else 0
        words += spelling != NOT_A_WORD
        if tokens.sequence[at] == BOUNDARY:
            sentence, first_arc = sentences[count], arc
            while arc < len(arcs) and arcs[arc]["dependent"] < at:
                arc += 1
            sentence["start"], sentence["end"] = start, at
            sentence["first_arc"], sentence["end_arc"] = first_arc, arc
            _score(sentence, tokens, arcs[first_arc:arc], words, scorer)
            count, start, words = count + 1, at + 1, 0
    return count
