"""Learning selectional preferences from tagged text."""

from collections.abc import Iterable

import numpy as np

from ..ngram.model import NgramModel
from .arguments.finder import RoleFinder
from .model import PennText, PlausibilityModel, load_bundled
from .preferences.counts import PairCounter, PairCounts
from .preferences.lexicon import Lexicon
from .preferences.model import store_preferences

# The user's text is what will be checked, so a pair in it outweighs one in the base's corpus.
OWN_PAIR_WEIGHT = 8


def count_pairs(
    texts: Iterable[PennText],
    lexicon: Lexicon,
    roles: RoleFinder,
    weight: float = 1,
    counter: PairCounter | None = None,
) -> PairCounts:
    """Count the texts' arcs, each by its confidence, on top of what the counter has."""
    counter = counter or PairCounter()
    for text in texts:
        tags, (entries, _) = np.asarray(text.tags), lexicon.featurize(text.words)
        arcs = roles.find(text.sequence, tags, roles.featurize(text.words))
        lexicon.resolve(arcs, text.sequence, entries, tags)
        counter.add(arcs["slot"], arcs["noun"], weight * arcs["confidence"])
    return counter.totals()


def learn_preferences(
    base: PlausibilityModel | None, ngrams: NgramModel, texts: Iterable[PennText]
) -> PlausibilityModel:
    """A model for the "full" method, which has counted who does what to what in English text.

    Starting afresh drops all that the bundled tables learned of which words go together. Their
    semantic classes, their labels and their weights stay.
    """
    if base is not None and base.knows_roles:
        lexicon, counter = base.preferences.lexicon, base.preferences.counts.counter()
    else:
        base = load_bundled()
        lexicon, counter = base.preferences.lexicon.without_embeddings(), PairCounter()
    pairs = count_pairs(texts, lexicon, base.roles, OWN_PAIR_WEIGHT, counter)
    preferences = store_preferences(lexicon, pairs, base.preferences.weights)
    return base.with_parts(ngrams=ngrams.stored, preferences=preferences)
