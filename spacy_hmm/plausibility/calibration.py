"""Calibration: the slope and the offset that turn a sentence's log-odds into a probability."""

import numpy as np
from numpy.typing import NDArray

from ..ngram.model import NgramModel
from ..words import BOUNDARY
from .model import PennText, PlausibilityModel
from .scorer import SentenceScorer

# Calibration keeps the share of held-out sentences that are flagged below this.
FALSE_ALARMS = 0.04

_HELD_OUT_SHARE = 0.15
_FEWEST_HELD_OUT = 50
_MOST_SPELLING_LOG_ODDS = -1.0
# A calibration is pulled towards the one before, so that a few labels cannot derail it.
_PULL, _PULL_WITH_SLOPE_FIXED = np.array([[1.0, 0.05], [1e12, 0.05]])
_NEWTON_STEPS = 20
_SLOPES = (0.05, 20.0)
_LARGEST_OFFSET = 100.0

Floats = NDArray[np.float64]


def shuffled(sequence: NDArray[np.int32], random: np.random.Generator) -> NDArray[np.int32]:
    """The same sentences, each with its words in a random order."""
    is_word = sequence != BOUNDARY
    places = np.cumsum(~is_word) + is_word * random.uniform(0.1, 0.9, len(sequence))
    return sequence[np.argsort(places)]


def log_odds(model: PlausibilityModel, text: PennText) -> Floats:
    """[sentence] of being nonsense, before calibration."""
    return np.asarray(np.log(model.analyse(text).sentences["odds"]))


def _fit_logistic(
    inputs: Floats, is_real: NDArray[np.bool_], prior: Floats, pull: Floats
) -> Floats:
    """Logistic regression with a Gaussian prior of precision `pull`, by damped Newton steps."""

    def loss(weights: Floats) -> float:
        margins = np.where(is_real, 1, -1) * (inputs @ weights)
        return float(np.logaddexp(0, margins).sum() + pull @ (weights - prior) ** 2 / 2)

    weights = prior
    for _ in range(_NEWTON_STEPS):
        predicted = (1 + np.tanh(inputs @ weights / 2)) / 2
        gradient = inputs.T @ (predicted - ~is_real) + pull * (weights - prior)
        curvature = (inputs.T * predicted * (1 - predicted)) @ inputs + np.diag(pull)
        step = np.linalg.solve(curvature, gradient)
        weights = min((weights - step / 4**damping for damping in range(8)), key=loss)
    return weights


def fit_to_labels(
    scorer: SentenceScorer, evidence: Floats, is_plausible: NDArray[np.bool_]
) -> SentenceScorer:
    """Refit the calibration to sentences with these log-odds. The order of any two stays."""
    inputs = np.column_stack([evidence, np.ones(len(evidence))])
    prior = np.array([scorer.parameters.slope, scorer.parameters.offset], float)
    slope, offset = _fit_logistic(inputs, is_plausible, prior, _PULL)
    if not _SLOPES[0] <= slope <= _SLOPES[1]:
        prior[0] = slope = np.clip(slope, *_SLOPES)
        _, offset = _fit_logistic(inputs, is_plausible, prior, _PULL_WITH_SLOPE_FIXED)
    offset = offset.clip(-_LARGEST_OFFSET, _LARGEST_OFFSET)
    return scorer.with_parameters(slope=slope, offset=offset)


def fit_to_negatives(
    scorer: SentenceScorer, real: Floats, negatives: Floats, strictest: float
) -> SentenceScorer:
    """Fit the log-odds of real sentences and negative samples, but flag none below `strictest`."""
    evidence = np.concatenate([real, negatives])
    scorer = fit_to_labels(scorer, evidence, np.arange(len(evidence)) < len(real))
    slope, offset = scorer.parameters.slope, scorer.parameters.offset
    return scorer.with_parameters(offset=min(offset, -slope * strictest))


def calibrate_ngrams(ngrams: NgramModel, sample: PennText) -> PlausibilityModel:
    """A model for the "ngram" method, calibrated on a sample of its training text.

    A model flatters the text that it has seen. So a stand-in is built from most of the sample, and
    the rest is scored as it is and shuffled. Too small a sample leaves the default calibration.
    """
    model = PlausibilityModel.from_ngrams(ngrams)
    boundaries = np.flatnonzero(sample.sequence == BOUNDARY)
    held_out = int(_HELD_OUT_SHARE * (len(boundaries) - 1))
    if held_out < _FEWEST_HELD_OUT:
        return model
    cut = boundaries[-held_out - 1]
    seen, real = sample.sequence[: cut + 1], PennText(sample.words, sample.sequence[cut:], None)
    lowercase = ngrams.vocabulary.lowercased
    smaller = NgramModel.from_sequences(
        [(sample.words, seen)], order=ngrams.order, lowercase=lowercase
    )
    stand_in, scorer = PlausibilityModel.from_ngrams(smaller), model.untagged_scorer
    # In a language with many forms of each word, unknown words are normal.
    spelling = np.log(np.quantile(stand_in.analyse(real).sentences["spelling"], 0.99))
    excess = max(spelling - _MOST_SPELLING_LOG_ODDS, 0)
    scorer = scorer.with_parameters(spelling_bias=scorer.parameters.spelling_bias - excess)
    stand_in = stand_in.with_scorer(scorer)
    evidence = log_odds(stand_in, real)
    salad = real._replace(sequence=shuffled(real.sequence, np.random.default_rng(0)))
    # Other text is further from the corpus than the sample is, so stay as lenient as the default.
    strictest = max(float(np.quantile(evidence, 1 - FALSE_ALARMS)), 0)
    return model.with_scorer(
        fit_to_negatives(scorer, evidence, log_odds(stand_in, salad), strictest)
    )
