"""Fits the splitter's weights to known sentence starts, by logistic regression over the prior."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel
from .features import FEATURES, hash_features, prior
from .gaps import Gaps, Text, open_gaps
from .model import WEIGHT_UNIT, Splitter
from .traits import Traits
from .usage import learn_usage

_WEIGHTS = 1 << 19
_RATES = (0.3, 0.3, 0.3, 0.2, 0.1)  # one for each epoch
_FIRST_SQUARE = 1.0  # AdaGrad's sums start here, so that one example moves a weight only so far
_LEAST_COUNT = 2


class Samples(NamedTuple):
    """Gaps to learn from."""

    hashes: NDArray[np.uint64]  # [gap, feature]
    priors: NDArray[np.float64]  # [gap] nats
    is_boundary: NDArray[np.bool_]  # [gap]


@kernel
def _tabulate(
    traits: Traits,
    rows: NDArray[np.int32],
    gaps: Gaps,
    hashes: NDArray[np.uint64],
    priors: NDArray[np.float64],
) -> None:
    for at in range(len(gaps)):
        hash_features(traits, rows, gaps[at], hashes[at])
        priors[at] = prior(traits, rows, gaps[at])


def samples_of(text: Text, is_start: NDArray[np.bool_], gaps: Gaps | None = None) -> Samples:
    """`is_start`: [token]. A start anywhere in a gap counts, since the cut is placed by rule."""
    gaps = open_gaps(text) if gaps is None else gaps
    hashes, priors = np.empty((len(gaps), FEATURES), np.uint64), np.empty(len(gaps))
    _tabulate(text.traits, text.rows, gaps, hashes, priors)
    sentence_of = np.cumsum(is_start)
    return Samples(hashes, priors, sentence_of[gaps["left"]] != sentence_of[gaps["right"]])


@kernel
def _descend(
    samples: Samples,
    order: NDArray[np.int64],
    rate: float,
    weights: NDArray[np.float64],
    squares: NDArray[np.float64],
) -> None:
    """One pass of AdaGrad on the log loss."""
    mask = np.uint64(len(weights) - 1)
    for gap in order:
        odds = samples.priors[gap]
        for feature in samples.hashes[gap]:
            odds += weights[feature & mask]
        error = samples.is_boundary[gap] - 1 / (1 + np.exp(-odds))
        for feature in samples.hashes[gap]:
            squares[feature & mask] += error * error
            weights[feature & mask] += rate * error / np.sqrt(squares[feature & mask])


def fit_weights(samples: Samples, start: Splitter) -> Splitter:
    """The tables `start`, with their weights fitted further."""
    weights = np.resize(start.weights * WEIGHT_UNIT, max(_WEIGHTS, len(start.weights)))
    squares, random = np.full(len(weights), _FIRST_SQUARE), np.random.default_rng(0)
    for rate in _RATES:
        _descend(samples, random.permutation(len(samples.priors)), rate, weights, squares)
    rounded = np.rint(weights / WEIGHT_UNIT).clip(-127, 127).astype(np.int8)
    return Splitter.from_arrays(start.keys, start.usage, rounded)


def train(text: Text, is_start: NDArray[np.bool_], base: Splitter) -> Splitter:
    """Learn from text and its sentence starts [token]. The words that `base` lists stay so."""
    keys, usage = learn_usage(text, _LEAST_COUNT)
    keys, firsts = np.unique(np.concatenate([base.keys, keys]), return_index=True)
    start = Splitter.from_arrays(keys, np.concatenate([base.usage, usage])[firsts], base.weights)
    text = text._replace(traits=start.with_usage(text.traits.copy()))
    return fit_weights(samples_of(text, is_start), start)
