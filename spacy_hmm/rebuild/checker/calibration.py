"""Turns the rebuilt checker's odds into probabilities, on text that nothing was trained on."""

import numpy as np
from numpy.typing import NDArray

from ...plausibility.calibration import FALSE_ALARMS, Floats, fit_to_labels, log_odds
from ...plausibility.model import PennText, PlausibilityModel
from ...plausibility.scorer import SentenceScorer
from .negatives import clashes, salad
from .text import join, lengths, tag

# A sentence is long if it has more tokens than this: as many words, and a closing mark.
_LONG = 8
# The share of long shuffled sentences that must be flagged.
_SALAD_CAUGHT = 0.915
# Context raises words' probabilities far more in so large a model than the defaults suppose.
_UNTAGGED_ORDER_BIAS = 1.7


def _strictest(evidence: Floats, is_long: NDArray[np.bool_]) -> float:
    """The lowest threshold that flags few enough real sentences, and few enough long ones."""
    return max(float(np.quantile(each, 1 - FALSE_ALARMS)) for each in (evidence, evidence[is_long]))


def _fit(
    scorer: SentenceScorer, real: Floats, negatives: Floats, strictest: float
) -> SentenceScorer:
    """Fit the log-odds of real sentences and negative samples, but flag none below `strictest`."""
    evidence = np.concatenate([real, negatives])
    scorer = fit_to_labels(scorer, evidence, np.arange(len(evidence)) < len(real))
    slope, offset = scorer.parameters.slope, scorer.parameters.offset
    return scorer.with_parameters(offset=min(offset, -slope * strictest))


def calibrate(model: PlausibilityModel, text: PennText) -> PlausibilityModel:
    """Set the probability of the "full" method, on real text against negative samples.

    Word order gets just as much weight as it needs, which leaves most false alarms to the arcs.
    """
    random = np.random.default_rng(0)
    is_long = lengths(text.sequence) > _LONG
    salads = join(tag(text.words, salad(text, is_long, random)) for _ in range(4))
    scores = model.analyse(text).sentences, model.analyse(salads).sentences
    for shift in np.arange(-4, 4, 0.05):
        real, shuffled = (np.log(each["odds"] + np.expm1(shift) * each["order"]) for each in scores)
        strictest = _strictest(real, is_long)
        if np.mean(shuffled > strictest) >= _SALAD_CAUGHT:
            break
    order_bias = model.tagged_scorer.parameters.order_bias + shift
    scorer = model.tagged_scorer.with_parameters(order_bias=order_bias)
    model = model.with_scorer(scorer)

    negatives = clashes(model, text, random)
    is_absurd = negatives.absurdity > 0.5
    absurd = log_odds(model, tag(text.words, negatives.sequence))[is_absurd]
    originals = real[negatives.originals[is_absurd]]
    return model.with_scorer(_fit(scorer, originals, absurd, strictest))


def calibrate_untagged(model: PlausibilityModel, text: PennText) -> PlausibilityModel:
    """Set the probability of the "ngram" method, on real text against shuffled copies."""
    scorer = model.untagged_scorer.with_parameters(order_bias=_UNTAGGED_ORDER_BIAS)
    model, is_long = model.with_scorer(scorer), lengths(text.sequence) > _LONG
    sequences = text.sequence, salad(text, is_long, np.random.default_rng(0))
    real, shuffled = (log_odds(model, PennText(text.words, each, None)) for each in sequences)
    strictest = _strictest(real, is_long)
    return model.with_scorer(_fit(scorer, real[is_long], shuffled, strictest))
