"""Rebuilds the bundled English checker."""

import numpy as np

from ... import storage
from ...ngram.model import NgramModel
from ...plausibility.arguments.finder import PENN_TAGS, RoleFinder
from ...plausibility.model import PlausibilityModel
from ...plausibility.preferences.counts import PairCounts
from ...plausibility.preferences.lexicon import Lexicon
from ...plausibility.preferences.model import HIDDEN_WIDTH, ROW_COUNT, store_preferences
from ...plausibility.scorer import default_scorer
from ...plausibility.training import OWN_PAIR_WEIGHT, count_pairs
from ..inputs import Inputs
from ..vectors import WordVectors
from .calibration import calibrate, calibrate_untagged
from .embeddings import learn_embeddings
from .examples import arc_examples, order_examples
from .lexicon import draft_lexicon
from .text import Sources, join, read_sources, stretch
from .weights import fit_arcs, fit_order

_NGRAM_BYTES = 9_500_000
_LEAST_COUNTS = (1, 1, 25)  # word order is judged mostly by bigrams
_MOST_PAIRS = 850_000
_LOW_RESOURCE_SHARE = 0.002


def _pruned(pairs: PairCounts) -> PairCounts:
    """Keep the commonest pairs, and among equals those of small slots, where each says most."""
    slot_sizes = np.bincount(pairs.slots, pairs.counts)[pairs.slots]
    kept = np.sort(np.argsort(-pairs.counts * slot_sizes**-0.2, kind="stable")[:_MOST_PAIRS])
    return PairCounts._make(column[kept] for column in pairs)


def _unweighted(
    ngrams: NgramModel, roles: RoleFinder, lexicon: Lexicon, pairs: PairCounts
) -> PlausibilityModel:
    """A model that gives features, but has no fitted weights yet."""
    weights = np.zeros((ROW_COUNT, HIDDEN_WIDTH), np.float32)
    return PlausibilityModel.from_ngrams(ngrams).with_parts(
        roles=roles.stored,
        preferences=store_preferences(lexicon, pairs, weights),
        tagged_scales=default_scorer(ngrams.order, len(PENN_TAGS)).stored,
    )


def _low_resource(model: PlausibilityModel, sources: Sources) -> PlausibilityModel:
    """A model as if trained afresh on little text. The same weights must serve such tables too."""
    text = join(stretch(shard, 0, _LOW_RESOURCE_SHARE) for shard in sources.corpus)
    lexicon = model.preferences.lexicon.without_embeddings()
    pairs = count_pairs([text], lexicon, model.roles, OWN_PAIR_WEIGHT)
    ngrams = NgramModel.from_sequences([(text.words, text.sequence)], lowercase=True)
    return _unweighted(ngrams, model.roles, lexicon, pairs)


def build_checker(inputs: Inputs) -> PlausibilityModel:
    """The checker for the bundled tagger and role finder, as they now lie on disk."""
    roles = RoleFinder(storage.load_bundled("checker").part("roles"))
    sources = read_sources(inputs)
    shards = ((text.words, text.sequence) for text in sources.corpus)
    ngrams = NgramModel.from_sequences(
        shards, lowercase=True, min_counts=_LEAST_COUNTS, max_bytes=_NGRAM_BYTES
    )
    vectors = WordVectors()
    draft = draft_lexicon(sources.corpus, roles, inputs.wordnet, vectors)
    pairs = count_pairs(sources.corpus, draft.lexicon, roles)
    lexicon = learn_embeddings(draft, pairs, vectors)

    model = _unweighted(ngrams, roles, lexicon, _pruned(pairs))
    small = _low_resource(model, sources)
    scorer = fit_order(model.tagged_scorer, order_examples(model, small, sources))
    model, small = model.with_scorer(scorer), small.with_scorer(scorer)
    weights, scorer = fit_arcs(scorer, arc_examples(model, small, sources))

    # The weights are fitted, so the text that had to be new to the counts can now join them.
    unseen, counter = [sources.treebank, sources.sensible], model.preferences.counts.counter()
    pairs = count_pairs(unseen, lexicon, roles, counter=counter)
    model = model.with_parts(preferences=store_preferences(lexicon, pairs, weights))
    model = calibrate(model.with_scorer(scorer), sources.treebank_dev)
    return calibrate_untagged(model, sources.treebank_dev)
