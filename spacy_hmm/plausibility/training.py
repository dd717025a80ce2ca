"""Training a judge on the user's text, and calibrating it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError
from ..ngram.build.estimation import from_sequences
from ..ngram.model import NgramModel
from ..words import BOUNDARY
from .arguments.finder import RoleFinder
from .model import Judge, load_bundled
from .preferences.counts import PairCounter, Tallies
from .preferences.lexicon import Lexicon
from .preferences.model import Preferences
from .scorer import LINK_SCALE, OFFSET, SLOPE, SPELLING, SPELLING_BIAS, Scales

# The user's text is what will be checked, so a pair in it outweighs one in the base's corpus.
OWN_PAIR_WEIGHT = 8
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


class PennText(NamedTuple):
    words: list[str]  # [row] normalised; row 0 is ""
    sequence: NDArray[np.int32]  # [position] the word's row, or BOUNDARY
    tags: NDArray[np.uint8] | None  # [position] indices into PENN_TAGS


def count_pairs(
    counter: PairCounter, lexicon: Lexicon, roles: RoleFinder, text: PennText, weight: float
) -> None:
    """Count the text's links, each by how sure it is."""
    if text.tags is None:
        raise SpacyHmmError("Preferences are learned from tagged text, and this text has no tags.")
    links = roles.find(text.sequence, text.tags, *roles.describe(text.words))
    entries, _ = lexicon.describe(text.words)
    pairs = lexicon.resolve(text.sequence, entries, text.tags, links.table)
    counter.add(pairs, weight * links.sureness)


def learn(base: Judge | None, ngrams: NgramModel, batches: Iterable[PennText]) -> Judge:
    """A judge for the "full" method, which has counted who does what to what in English text.

    Starting afresh drops all that the bundled tables learned of which words go together. Their
    word classes, their labels and their way of weighing evidence stay.
    """
    if base is not None and base.knows_roles:
        lexicon, counter = base.preferences.lexicon, base.preferences.tallies.counter()
    else:
        base = load_bundled()
        lexicon, counter = base.preferences.lexicon.without_habits(), PairCounter()
    for batch in batches:
        count_pairs(counter, lexicon, base.roles, batch, OWN_PAIR_WEIGHT)
    tallies = Tallies.build(*counter.totals(), lexicon)
    preferences = Preferences.assemble(lexicon, tallies, base.preferences.weights)
    return base.with_parts(ngrams=ngrams.stored, preferences=preferences.stored)


def shuffled(sequence: NDArray[np.int32], random: np.random.Generator) -> NDArray[np.int32]:
    """The same sentences, each with its words in a random order."""
    is_word = sequence != BOUNDARY
    return sequence[
        np.argsort(np.cumsum(~is_word) + is_word * random.uniform(0.1, 0.9, len(sequence)))
    ]


def odds_by_cause(judge: Judge, text: PennText) -> NDArray[np.float64]:
    """Each sentence's odds of being nonsense [sentence, cause], before calibration."""
    rows = judge.describe(text.words, tagged=text.tags is not None)
    return judge.hear(text.sequence, rows, text.tags).weighing.odds[:, :LINK_SCALE]


def log_odds(judge: Judge, text: PennText) -> NDArray[np.float64]:
    return np.asarray(np.log(odds_by_cause(judge, text).sum(axis=1)))


def _fit_logistic(
    inputs: NDArray[np.float64],
    is_plausible: NDArray[np.bool_],
    before: NDArray[np.float64],
    pull: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Logistic regression with a Gaussian prior around `before`, by damped Newton steps."""

    def loss(terms: NDArray[np.float64]) -> float:
        margins = np.where(is_plausible, 1, -1) * (inputs @ terms)
        return float(np.logaddexp(0, margins).sum() + pull @ (terms - before) ** 2 / 2)

    terms = before
    for _ in range(_NEWTON_STEPS):
        predicted = (1 + np.tanh(inputs @ terms / 2)) / 2
        gradient = inputs.T @ (predicted - ~is_plausible) + pull * (terms - before)
        curvature = (inputs.T * predicted * (1 - predicted)) @ inputs + np.diag(pull)
        step = np.linalg.solve(curvature, gradient)
        terms = min((terms - step / 4**damping for damping in range(8)), key=loss)
    return terms


def fit_calibration(
    scales: Scales, evidence: NDArray[np.float64], is_plausible: NDArray[np.bool_]
) -> Scales:
    """Refit the slope and the offset of the log-odds. The order of any two scores stays."""
    inputs = np.column_stack([evidence, np.ones(len(evidence))])
    before = scales.terms[[SLOPE, OFFSET]].astype(float)
    slope, offset = _fit_logistic(inputs, is_plausible, before, _PULL)
    if not _SLOPES[0] <= slope <= _SLOPES[1]:
        before[0] = slope = np.clip(slope, *_SLOPES)
        offset = _fit_logistic(inputs, is_plausible, before, _PULL_WITH_SLOPE_FIXED)[1]
    return scales.with_terms({SLOPE: slope, OFFSET: offset.clip(-_LARGEST_OFFSET, _LARGEST_OFFSET)})


def calibrate_on_real_text(
    scales: Scales, real: NDArray[np.float64], corrupted: NDArray[np.float64], strictest: float
) -> Scales:
    """Fit the log-odds of real and corrupted sentences, but flag none that is below `strictest`."""
    evidence = np.concatenate([real, corrupted])
    scales = fit_calibration(scales, evidence, np.arange(len(evidence)) < len(real))
    return scales.with_terms({OFFSET: min(scales.terms[OFFSET], -scales.terms[SLOPE] * strictest)})


def learn_order(ngrams: NgramModel, sample: PennText) -> Judge:
    """A judge for the "ngram" method, calibrated on a sample of the model's training text.

    A model flatters the text that it has seen. So a stand-in is built from most of the sample, and
    the rest is scored as it is and shuffled. Too small a sample leaves the default calibration.
    """
    judge = Judge.from_ngrams(ngrams)
    boundaries = np.flatnonzero(sample.sequence == BOUNDARY)
    held_out = int(_HELD_OUT_SHARE * (len(boundaries) - 1))
    if held_out < _FEWEST_HELD_OUT:
        return judge
    cut = boundaries[-held_out - 1]
    seen, unseen = sample.sequence[: cut + 1], sample.sequence[cut:]
    stand_in = Judge.from_ngrams(
        from_sequences(
            [(sample.words, seen)], order=ngrams.order, lowercase=ngrams.vocabulary.lowercased
        )
    )
    real = PennText(sample.words, unseen, None)
    # In a language with many forms of each word, unknown words are normal.
    scales = judge.untagged_scales
    spelling = np.log(np.quantile(odds_by_cause(stand_in, real)[:, SPELLING], 0.99))
    excess = max(spelling - _MOST_SPELLING_LOG_ODDS, 0)
    scales = scales.with_terms({SPELLING_BIAS: scales.terms[SPELLING_BIAS] - excess})
    stand_in = stand_in.with_parts(untagged_scales=scales.stored)
    evidence = log_odds(stand_in, real)
    salad = real._replace(sequence=shuffled(unseen, np.random.default_rng(0)))
    # Other text is further from the corpus than the sample is, so stay as lenient as the default.
    strictest = max(float(np.quantile(evidence, 1 - FALSE_ALARMS)), 0)
    scales = calibrate_on_real_text(scales, evidence, log_odds(stand_in, salad), strictest)
    return judge.with_parts(untagged_scales=scales.stored)


def recalibrate(judge: Judge, text: PennText, labels: NDArray[np.bool_]) -> Judge:
    """Refit the probability to sentences that are labelled True where they make sense.

    With tags this calibrates the "full" method, and without them "ngram".
    """
    labels = np.asarray(labels, bool)
    evidence = log_odds(judge, text)
    if len(labels) != len(evidence):
        raise SpacyHmmError(f"There are {len(labels)} labels for {len(evidence)} sentences.")
    if labels.all() or not labels.any():
        raise SpacyHmmError(
            f"Calibration needs both plausible and implausible sentences, and {labels.sum()} of "
            f"these {len(labels)} are labelled plausible. Add some of the other kind."
        )
    name = "untagged_scales" if text.tags is None else "tagged_scales"
    scales: Scales = getattr(judge, name)
    return judge.with_parts(**{name: fit_calibration(scales, evidence, labels).stored})
