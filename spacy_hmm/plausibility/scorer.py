"""The sentence scorer's weights. `evidence.py` holds the formulas that they go into."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import subkernel
from ..storage import Stored, require
from .preferences.lexicon import COMMON_WORDS
from .spelling import CLASS_COUNT

KIND = "scales"

# A word's log ratio is the log10 of its probability in context over that without. Bin 0 is for
# unknown words, and the others divide the ratios from -MOST_LOG_RATIO to MOST_LOG_RATIO.
MOST_LOG_RATIO, RATIO_BINS = 3.0, 128
# The weights of tags and common words are stored as multiples of this.
TAG_STEP = 0.25

_LARGEST_WEIGHT = 150.0


class Parameters(NamedTuple):
    neutral_order: float = 0  # the weight of a neutral position
    neutral_odds: float = 0  # the odds of the neutral arcs together
    order_bias: float = 0
    spelling_bias: float = 0
    clash_bias: float = 0
    ratio_weight: float = 0  # this and the next scale the arcs' odds by how typical the wording is
    log10_weight: float = 0
    slope: float = 0  # this and the next calibrate the log-odds
    offset: float = 0
    fragment_power: float = 0  # how fast order stops mattering in a short sentence


class SentenceScorer(NamedTuple):
    """The weights for one method. Those for untagged text have one tag, 0."""

    ratio_weights: NDArray[np.float32]  # [tag, bin]
    tag_weights: NDArray[np.int8]  # [tag, next tag, next again]
    word_weights: NDArray[np.int8]  # [the tag follows or precedes, common word, tag]
    spelling_weights: NDArray[np.float32]  # [class]
    parameters: Parameters

    def with_parameters(self, **changes: Any) -> "SentenceScorer":
        values = np.array(self.parameters._replace(**changes), np.float32)
        return self._replace(parameters=Parameters(*values))

    @property
    def stored(self) -> Stored:
        arrays: dict[str, NDArray[Any]] = {
            "gain_weights": self.ratio_weights,
            "tag_weights": self.tag_weights,
            "word_weights": self.word_weights,
            "spelling_weights": self.spelling_weights,
            "terms": np.array(self.parameters, np.float32),
        }
        return Stored(KIND, {}, arrays)


@subkernel
def calibrated(odds: Any, parameters: Parameters) -> Any:
    """The plausibility of a sentence with these odds against it."""
    return 1 / (1 + math.exp(np.float64(parameters.offset)) * odds**parameters.slope)


def read_scorer(stored: Stored, tags: int) -> SentenceScorer:
    require(stored.kind == KIND, f"the sentence scorer is of the kind {stored.kind!r}")
    ratios, terms = stored.array("gain_weights", np.float32, 2), stored.array("terms", np.float32)
    of_tags, of_words = (stored.array(f"{of}_weights", np.int8, 3) for of in ("tag", "word"))
    spelling = stored.array("spelling_weights", np.float32)
    require(
        [ratios.shape, of_tags.shape, of_words.shape] == order_shapes(tags)
        and (len(spelling), len(terms)) == (CLASS_COUNT, len(Parameters._fields)),
        "the sentence scorer is misshapen",
    )
    require(
        all((np.abs(array) < _LARGEST_WEIGHT).all() for array in (ratios, spelling, terms))
        and Parameters(*terms).neutral_odds >= 0,
        "a weight of the sentence scorer is out of range",
    )
    return SentenceScorer(ratios, of_tags, of_words, spelling, Parameters(*terms))


def order_shapes(tags: int) -> list[tuple[int, ...]]:
    """The shapes of the ratio, tag and word weights."""
    return [(tags, RATIO_BINS), (tags, tags, tags), (2, COMMON_WORDS, tags)]


def default_scorer(order: int, tags: int = 1) -> SentenceScorer:
    """Weights for any n-gram model of this order. In real text, context makes words likelier."""
    ratios = np.linspace(-MOST_LOG_RATIO, MOST_LOG_RATIO, RATIO_BINS - 1)
    of_ratios = np.tile(np.append(0, -12 * ratios.clip(-1.2, 1.5)), (tags, 1)).astype(np.float32)
    of_tags, of_words = (np.zeros(shape, np.int8) for shape in order_shapes(tags)[1:])
    spelling = np.array([0, 0, 12, 0, 15, 9], np.float32)
    parameters = Parameters(neutral_order=-3, spelling_bias=-8, slope=1.5, fragment_power=2.5)
    # Unigrams know nothing of context, so they never object to an order.
    parameters = parameters._replace(order_bias=0.2 if order > 1 else -30)
    return SentenceScorer(of_ratios, of_tags, of_words, spelling, parameters)
