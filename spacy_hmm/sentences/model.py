"""The splitter's tables, and the sentence starts that they give."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel
from ..storage import Stored, load_bundled, require
from .features import FEATURES, hash_features, layout_odds, prior
from .gaps import Gaps, Text, find_gaps
from .traits import USAGE, Traits, spelling_traits, usage_keys

KIND = "senter"
WEIGHT_UNIT = 1 / 24  # nats


@kernel
def _decide(
    traits: Traits,
    rows: NDArray[np.int32],
    gaps: Gaps,
    weights: NDArray[np.int8],
    hashes: NDArray[np.uint64],
    starts: NDArray[np.int8],
) -> None:
    """Settle every start that is still open. `hashes` [FEATURES] is scratch."""
    mask = np.uint64(len(weights) - 1)
    for gap in gaps:
        hash_features(traits, rows, gap, hashes)
        learned = 0
        for feature in range(FEATURES):
            learned += weights[hashes[feature] & mask]
        odds = prior(traits, rows, gap) + layout_odds(traits, rows, gap) + learned * WEIGHT_UNIT
        if odds > 0 and starts[gap["cut"]] == 0:
            starts[gap["cut"]] = 1
    for token in range(len(starts)):
        starts[token] = starts[token] or -1


class Splitter:
    """Finds where sentences start. docs/format.md describes the tables."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.keys = stored.array("word_keys", np.uint32)
        self.usage = stored.array("usage", np.uint8, 2)
        self.weights = stored.array("weights", np.int8)
        require(self.usage.shape == (len(self.keys), USAGE.itemsize), "usage does not fit words")
        require((self.keys[1:] > self.keys[:-1]).all(), "the words are out of order")
        require(len(self.weights).bit_count() == 1, "the weights do not number a power of two")

    @classmethod
    def from_arrays(
        cls, keys: NDArray[np.uint32], usage: NDArray[np.uint8], weights: NDArray[np.int8]
    ) -> "Splitter":
        return cls(Stored(KIND, {}, {"word_keys": keys, "usage": usage, "weights": weights}))

    @classmethod
    def untrained(cls) -> "Splitter":
        """The punctuation rules alone."""
        usage = np.zeros((0, USAGE.itemsize), np.uint8)
        return cls.from_arrays(np.zeros(0, np.uint32), usage, np.zeros(1, np.int8))

    def featurize(self, words: Sequence[str]) -> Traits:
        """[word] the traits of words as they were written, not normalised."""
        return self.with_usage(spelling_traits(words))

    def with_usage(self, traits: Traits) -> Traits:
        """Fill in the usage of the words that the tables list."""
        if len(self.keys):
            keys = usage_keys(traits)
            found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            usage = traits.view(np.uint8).reshape(-1, traits.itemsize)[:, -USAGE.itemsize :]
            usage[:] = self.usage[found] * (self.keys[found] == keys)[:, None]
        return traits

    def split(self, text: Text, starts: NDArray[np.int8]) -> None:
        """Turn each 0 of `starts` [token] into 1, where a sentence starts, or else into -1."""
        gaps, scratch = find_gaps(text, starts), np.empty(FEATURES, np.uint64)
        _decide(text.traits, text.rows, gaps, self.weights, scratch, starts)


@cache
def default_splitter(lang: str) -> Splitter:
    """The bundled tables for English, and the rules alone for any other language."""
    return Splitter(load_bundled(KIND)) if lang == "en" else Splitter.untrained()
