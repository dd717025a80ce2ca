"""Calibration: the slope and the offset that turn a sentence's log-odds into a probability.

A limit is the log-odds above which a sentence is flagged.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..ngram.model import NgramModel
from ..ngram.vocabulary import UNKNOWN
from ..words import BOUNDARY
from .arguments.finder import Records
from .model import PennText, PlausibilityModel, WordFeatures
from .preferences.features import RARITY
from .sampling import sample_sentences
from .scorer import SentenceScorer
from .spelling import KNOWN

# The share of held-out real sentences that are flagged, unless the user asks for another.
FALSE_ALARMS = 0.04

# Spelling alone may come this near to the limit in one real sentence of a hundred.
_SPELLING_MARGIN = 1.0
# Unasked, a base gets no stricter than this, in logits. It must still serve other text.
_MOST_TIGHTENING = 1.0
# Real text varies more than a model's own samples, and may be from another domain. So samples get
# half the false alarms, and the limit rises until this share of their long shuffles passes.
_SHUFFLES_MISSED, _LONG = 0.02, 8
# Text whose limit is this far below that of the model's own samples has been seen by the model.
_MOST_FLATTERY = 0.5
_SHORTEST_DUPLICATE = 6  # tokens
# The counts have about three in four of the pairs in new text.
_MOST_PAIRS_SEEN = 0.95
# A calibration is pulled towards the one before, so that a few labels cannot derail it.
_PULL, _PULL_WITH_SLOPE_FIXED = np.array([[1.0, 0.05], [1e12, 0.05]])
_NEWTON_STEPS = 20
_SLOPES = (0.05, 20.0)
_LARGEST_OFFSET = 100.0

Floats = NDArray[np.float64]


class Target(NamedTuple):
    """The share of real sentences that should score below a threshold."""

    rate: float = FALSE_ALARMS
    threshold: float = 0.5
    is_asked_for: bool = False


def shuffled(sequence: NDArray[np.int32], random: np.random.Generator) -> NDArray[np.int32]:
    """The same sentences, each with its words in a random order."""
    is_word = sequence != BOUNDARY
    places = np.cumsum(~is_word) + is_word * random.uniform(0.1, 0.9, len(sequence))
    return sequence[np.argsort(places)]


def log_odds(model: PlausibilityModel, text: PennText) -> Floats:
    """[sentence] of being nonsense, before calibration."""
    return np.asarray(np.log(model.analyse(text).sentences["odds"]))


def unseen_scores(model: PlausibilityModel, text: PennText) -> Records:
    """The scores of a text's sentences, but for those that the model seems to have seen.

    A model flatters the text that it was made from, and corpora repeat themselves.
    """
    sentences, _, arcs, (features, _), _ = model.analyse(text)
    judged, order = arcs["slot"] > 0, model.ngrams.order
    if judged.any() and np.mean(features[judged, RARITY] < 1) > _MOST_PAIRS_SEEN:
        return sentences[:0]
    ids = model.ngrams.word_ids(text.words)[text.sequence]
    is_new = (model.ngrams.trie.score(ids).rows[-1] < 0) | (ids == UNKNOWN)
    new_so_far, starts, ends = np.cumsum(is_new), sentences["start"], sentences["end"]
    # A sentence's first words have too short a history for the longest n-grams.
    is_seen = new_so_far[ends] == new_so_far[np.minimum(starts + max(order - 3, -1), ends)]
    is_long = ends - starts >= _SHORTEST_DUPLICATE
    # New text, too, often has only words or pairs of words that are known.
    if is_seen.mean() > (0.99 if order < 3 else 0.8):
        return sentences[:0]
    return np.asarray(sentences[~(is_seen & is_long & (order >= 3))])


def _limit(odds: Floats, rate: float) -> float:
    """The log-odds that at most `rate` of these odds exceed, midway between two of them."""
    evidence = np.log(odds.clip(min=1e-30))
    last_passed = np.quantile(evidence, 1 - rate, method="higher")
    return float(last_passed + evidence[evidence > last_passed].min(initial=last_passed + 2)) / 2


def _with_limit(scorer: SentenceScorer, limit: float, target: Target) -> SentenceScorer:
    threshold = np.clip(target.threshold, 1e-6, 1 - 1e-6)
    offset = np.log(1 / threshold - 1) - scorer.parameters.slope * limit
    return scorer.with_parameters(offset=np.clip(offset, -_LARGEST_OFFSET, _LARGEST_OFFSET))


def fit_offset(scorer: SentenceScorer, odds: Floats, target: Target) -> SentenceScorer:
    """Move a scorer that is calibrated already, to suit real sentences with these odds."""
    limit, parameters = _limit(odds, target.rate), scorer.parameters
    if not target.is_asked_for:
        limit = max(limit, -(parameters.offset + _MOST_TIGHTENING) / parameters.slope)
    return _with_limit(scorer, limit, target)


def _sampled_limit(model: PlausibilityModel, rate: float, missed: float = 0) -> float:
    """The limit of word order that flags `rate` of the model's own samples.

    It rises until the share `missed` of their long shuffles passes.
    """
    random, size = np.random.default_rng(0), model.ngrams.sizes[0]
    sequence = sample_sentences(model.ngrams.trie, random)
    blank: tuple[Any, ...] = model.featurize([""], tagged=False)
    words = WordFeatures(*(array.repeat(size) for array in blank))
    words.ids[:], words.spellings[1:] = np.arange(size), KNOWN
    sentences = model.predict(sequence, words, None).sentences
    salads = model.predict(shuffled(sequence, random), words, None).sentences
    salads = salads[salads["end"] - salads["start"] >= _LONG]
    limit = _limit(sentences["order"], rate) if len(sentences) else 0.0
    return max(limit, _limit(salads["order"], 1 - missed)) if missed and len(salads) else limit


def _guess_spelling(ngrams: NgramModel) -> float:
    """The log-odds of spelling that one real sentence in a hundred will exceed.

    The more of a model's probability lies in its rarer half, the more of new text is unknown. The
    line is fitted to the development sets of five treebanks and to encyclopaedia text.
    """
    log10 = ngrams.score_sequence(np.arange(ngrams.sizes[0], dtype=np.int32)).unigram_log10[1:]
    rare_share = (10.0 ** np.sort(log10)[: len(log10) // 2]).sum(dtype=float)
    return float(-9 + 40 * min(rare_share, 0.32))


def _with_causes(
    scorer: SentenceScorer, order_limit: float, usual_spelling: float
) -> tuple[SentenceScorer, float]:
    """A scorer whose spelling keeps clear of the limit, and the shift of its log-odds.

    In a language with many forms of each word, unknown words are normal.
    """
    shift = order_limit - max(usual_spelling + _SPELLING_MARGIN, 0)
    return scorer.with_parameters(spelling_bias=scorer.parameters.spelling_bias + shift), shift


def fit_to_samples(model: PlausibilityModel, target: Target) -> SentenceScorer:
    """Calibrate the default weights of "ngram" on nothing but the n-grams."""
    missed = min(_SHUFFLES_MISSED * FALSE_ALARMS / target.rate, 0.5)
    limit = _sampled_limit(model, target.rate / 2, missed) if model.ngrams.order > 1 else 0.0
    scorer, _ = _with_causes(model.untagged_scorer, limit, _guess_spelling(model.ngrams))
    return _with_limit(scorer, limit, target)


def fit_to_text(model: PlausibilityModel, real: Records, target: Target) -> SentenceScorer:
    """Calibrate the default weights of "ngram" on the scores of held-out sentences."""
    limit = _limit(real["order"], target.rate) if model.ngrams.order > 1 else 0.0
    usual_spelling = _limit(real["spelling"], target.rate / 4)
    scorer, shift = _with_causes(model.untagged_scorer, limit, usual_spelling)
    odds = real["order"] + real["spelling"] * np.exp(shift)
    return _with_limit(scorer, _limit(odds, target.rate), target)


def is_flattered(model: PlausibilityModel, real: Records) -> bool:
    """Whether text scores so well that the model has seen it, which pruning can hide."""
    least = _sampled_limit(model, FALSE_ALARMS) - _MOST_FLATTERY if model.ngrams.order > 1 else None
    return least is not None and _limit(real["order"], FALSE_ALARMS) < least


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
