"""How badly each noun suits the slot that a sentence puts it in.

A small network reads each arc's features and the tags around it, and gives two outputs. `odds` are
those that the noun cannot fill the slot. `atypicality` ranks sentences that do make sense.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...kernels.instructions import lesser
from ...storage import Stored, require
from ..arguments.finder import PENN_TAGS, Flag, Records, Role
from . import features as feature
from .counts import PairCounts, read_counts, store_counts
from .features import FEATURE_COUNT, featurize_pairs
from .lexicon import CLASSES, Lexicon

KIND = "preferences"

# The network's weights have a row for each context, then each feature, then each output. The
# contexts are a role with its flags, and four tags. These are the first rows of each.
_FLAG_SETS = 2 * max(Flag).value
_NOUN_TAG, _AFTER_NOUN, _HEAD_TAG, _AFTER_HEAD, CONTEXT_COUNT = (
    len(Role) * _FLAG_SETS + len(PENN_TAGS) * step for step in range(5)
)
_LOG_ODDS, _ATYPICALITY, ROW_COUNT = (CONTEXT_COUNT + FEATURE_COUNT + step for step in range(3))
CONTEXTS_PER_ARC, HIDDEN_WIDTH = 5, 32
MOST_LOG_ODDS = 30.0

_FIXED_POINT = np.float32(1 << 18)
_MOST_EXPECTED_CLASSES = 3


class Inputs(NamedTuple):
    """What the network was given."""

    features: NDArray[np.float32]  # [arc, feature]
    contexts: NDArray[np.int32]  # [arc, CONTEXTS_PER_ARC] rows of the weights


@kernel
def _run_network(
    arcs: Records,
    tags: NDArray[np.uint8],
    log_ratios: NDArray[np.float32],
    has_embeddings: bool,
    weights: NDArray[np.float32],
    inputs: Inputs,
) -> None:
    """Complete the inputs, and write: outputs = W_out relu(sum of W[contexts] + features W)."""
    for index in range(len(arcs)):
        arc, features, contexts = arcs[index], inputs.features[index], inputs.contexts[index]
        arc["odds"] = arc["atypicality"] = 0
        if arc["slot"] == 0:
            continue
        head, noun = arc["head"], arc["dependent"]
        features[feature.NO_EMBEDDINGS] = not has_embeddings
        features[feature.CONFIDENCE] = arc["confidence"]
        features[feature.NEARNESS] = 1 / abs(head - noun)
        features[feature.HAS_MARKER] = arc["marker"] >= 0
        features[feature.NOUN_LOG_RATIO] = log_ratios[noun]
        features[feature.HEAD_LOG_RATIO] = log_ratios[head]
        contexts[0] = arc["role"] * _FLAG_SETS + arc["flags"]
        contexts[1], contexts[2] = _NOUN_TAG + tags[noun], _AFTER_NOUN + tags[noun + 1]
        contexts[3], contexts[4] = _HEAD_TAG + tags[head], _AFTER_HEAD + tags[head + 1]
        # Unlike sums of floats, sums of integers may be reordered, and so get vector instructions.
        log_odds = atypicality = np.int32(0)
        for unit in range(weights.shape[1]):
            hidden = np.float32(0)
            for context in range(CONTEXTS_PER_ARC):
                hidden += weights[np.uint32(contexts[context]), unit]
            for column in range(FEATURE_COUNT):
                hidden += features[column] * weights[CONTEXT_COUNT + column, unit]
            hidden = hidden * _FIXED_POINT if hidden > 0 else np.float32(0)
            log_odds = np.int32(log_odds + np.int32(hidden * weights[_LOG_ODDS, unit]))
            atypicality = np.int32(atypicality + np.int32(hidden * weights[_ATYPICALITY, unit]))
        arc["odds"] = math.exp(lesser(float(log_odds / _FIXED_POINT), MOST_LOG_ODDS))
        arc["atypicality"] = atypicality / _FIXED_POINT


class Preferences:
    def __init__(self, stored: Stored) -> None:
        require(stored.kind == KIND, f"the preferences are of the kind {stored.kind!r}")
        self.lexicon = Lexicon(stored.part("lexicon"))
        self.counts = read_counts(stored.part("tallies"), self.lexicon)
        self.weights = stored.array("weights", np.float32, 2)
        require(
            self.weights.shape == (ROW_COUNT, HIDDEN_WIDTH) and (np.abs(self.weights) < 1e6).all(),
            "the network has the wrong shape or weights out of range",
        )

    def score(
        self, arcs: Records, tags: NDArray[np.uint8], log_ratios: NDArray[np.float32]
    ) -> Inputs:
        """Fill in the outputs of arcs that the lexicon has resolved. An unknown slot gets zeros."""
        features = np.zeros((len(arcs), FEATURE_COUNT), np.float32)
        inputs = Inputs(features, np.zeros((len(arcs), CONTEXTS_PER_ARC), np.int32))
        featurize_pairs(arcs, self.lexicon.profiles, self.counts, features)
        _run_network(arcs, tags, log_ratios, self.lexicon.has_embeddings, self.weights, inputs)
        return inputs

    def noun_class(self, noun: int) -> str:
        return self.lexicon.class_names[int(self.lexicon.profiles.nouns[noun, CLASSES].argmax())]

    def expected_classes(self, slot: int) -> tuple[str, ...]:
        """The commonest classes of noun in a slot, among those that its label admits."""
        seen, profiles, names = self.counts, self.lexicon.profiles, self.lexicon.class_names
        pairs = slice(seen.starts[slot], seen.starts[slot + 1])
        totals = seen.counts[pairs].astype(float) @ profiles.nouns[seen.nouns[pairs], CLASSES]
        weights = totals * profiles.slots[slot, CLASSES]
        commonest = np.argsort(-weights, kind="stable")[:_MOST_EXPECTED_CLASSES]
        return tuple(names[each] for each in commonest if weights[each] > weights.sum() / 10)


def store_preferences(lexicon: Lexicon, pairs: PairCounts, weights: NDArray[np.float32]) -> Stored:
    parts = {"lexicon": lexicon.stored, "tallies": store_counts(pairs, lexicon)}
    return Stored(KIND, {}, {"weights": weights}, parts)
