"""Turns the rebuilt checker's odds into probabilities, on text that nothing was trained on."""

import numpy as np
from numpy.typing import NDArray

from ...hmm.tagging import TagModel
from ...plausibility.model import Judge
from ...plausibility.scorer import FRAGMENT_POWER, ORDER, ORDER_BIAS
from ...plausibility.training import (
    FALSE_ALARMS,
    PennText,
    calibrate_on_real_text,
    log_odds,
    odds_by_cause,
)
from .corruption import clashes, salad
from .text import join, lengths, tag

# A sentence is long if it has more tokens than this: as many words, and a closing mark.
_LONG = 8
# The share of long shuffled sentences that must be flagged.
_SALAD_CAUGHT = 0.915
# Context raises words' probabilities far more in so large a model than the defaults suppose.
_UNTAGGED_TERMS = {ORDER_BIAS: 1.7, FRAGMENT_POWER: 2.5}


def _strictest(evidence: NDArray[np.float64], is_long: NDArray[np.bool_]) -> float:
    """The lowest threshold that flags few enough real sentences, and few enough long ones."""
    return max(float(np.quantile(each, 1 - FALSE_ALARMS)) for each in (evidence, evidence[is_long]))


def calibrate(judge: Judge, tagger: TagModel, text: PennText) -> Judge:
    """Set the probability of the "full" method, on real text against spoiled copies.

    Word order gets just as much weight as it needs, which leaves most false alarms to the links.
    """
    random = np.random.default_rng(0)
    is_long = lengths(text.sequence) > _LONG
    salads = join(tag(tagger, text.words, salad(text, is_long, random)) for _ in range(4))
    real, shuffled = odds_by_cause(judge, text), odds_by_cause(judge, salads)
    for order_shift in np.arange(-4, 4, 0.05):
        factors = np.exp(order_shift * (np.arange(real.shape[1]) == ORDER))
        evidence = np.log(real @ factors)
        strictest = _strictest(evidence, is_long)
        if np.mean(np.log(shuffled @ factors) > strictest) >= _SALAD_CAUGHT:
            break
    scales = judge.tagged_scales
    scales = scales.with_terms({ORDER_BIAS: scales.terms[ORDER_BIAS] + order_shift})
    judge = judge.with_parts(tagged_scales=scales.stored)

    spoiled = clashes(judge, text, random)
    is_absurd = spoiled.absurdity > 0.5
    corrupted = log_odds(judge, tag(tagger, text.words, spoiled.sequence))[is_absurd]
    scales = calibrate_on_real_text(
        scales, evidence[spoiled.originals[is_absurd]], corrupted, strictest
    )
    return judge.with_parts(tagged_scales=scales.stored)


def calibrate_untagged(judge: Judge, text: PennText) -> Judge:
    """Set the probability of the "ngram" method, on real text against shuffled copies."""
    scales = judge.untagged_scales.with_terms(_UNTAGGED_TERMS)
    judge = judge.with_parts(untagged_scales=scales.stored)
    is_long = lengths(text.sequence) > _LONG
    mixed = salad(text, is_long, np.random.default_rng(0))
    real, shuffled = (
        log_odds(judge, PennText(text.words, each, None)) for each in (text.sequence, mixed)
    )
    scales = calibrate_on_real_text(scales, real[is_long], shuffled, _strictest(real, is_long))
    return judge.with_parts(untagged_scales=scales.stored)
