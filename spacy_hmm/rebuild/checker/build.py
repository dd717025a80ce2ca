"""Rebuilds the bundled English checker."""

import numpy as np
from numpy.typing import NDArray

from ... import storage
from ...hmm.tagging import TagModel
from ...ngram.build.estimation import from_sequences
from ...ngram.model import NgramModel
from ...plausibility.arguments.finder import PENN_TAGS, RoleFinder
from ...plausibility.model import Judge
from ...plausibility.preferences.counts import PairCounter, Tallies
from ...plausibility.preferences.lexicon import COMMON_WORDS, Lexicon
from ...plausibility.preferences.model import CLUE_COUNT, CONTEXT_COUNT, HIDDEN_WIDTH, Preferences
from ...plausibility.scorer import GAIN_BINS, Scales
from ...plausibility.training import OWN_PAIR_WEIGHT, PennText, count_pairs
from ..inputs import Inputs
from ..vectors import WordVectors
from .calibration import calibrate, calibrate_untagged
from .embeddings import learn_habits
from .examples import link_trials, order_trials
from .lexicon import draft_lexicon
from .text import Sources, join, read_sources, stretch
from .weights import fit_links, fit_order

_NGRAM_BYTES = 9_500_000
_LEAST_COUNTS = (1, 1, 25)  # word order is judged mostly by bigrams
_MOST_PAIRS = 850_000
_NOVICE_SHARE = 0.002


def count_texts(
    texts: list[PennText], lexicon: Lexicon, roles: RoleFinder, weight: float = 1
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    counter = PairCounter()
    for text in texts:
        count_pairs(counter, lexicon, roles, text, weight)
    return counter.totals()


def prune(pairs: NDArray[np.int64], counts: NDArray[np.float64], lexicon: Lexicon) -> Tallies:
    """Keep the commonest pairs, and among equals those of small slots, where each says most."""
    slot_sizes = np.bincount(pairs[:, 0], counts)[pairs[:, 0]]
    kept = np.sort(np.argsort(-counts * slot_sizes**-0.2, kind="stable")[:_MOST_PAIRS])
    return Tallies.build(pairs[kept], counts[kept], lexicon)


def unweighted(ngrams: NgramModel, roles: RoleFinder, lexicon: Lexicon, tallies: Tallies) -> Judge:
    """A judge that gathers evidence, but cannot yet weigh it."""
    judge = Judge.from_ngrams(ngrams)
    tags, plain = len(PENN_TAGS), judge.untagged_scales
    weights = np.zeros((CONTEXT_COUNT + CLUE_COUNT + 2, HIDDEN_WIDTH), np.float32)
    scales = Scales.assemble(
        np.zeros((tags, GAIN_BINS)),
        np.zeros((tags,) * 3),
        np.zeros((2, COMMON_WORDS, tags)),
        plain.spelling_weights,
        plain.terms,
    )
    preferences = Preferences.assemble(lexicon, tallies, weights)
    return judge.with_parts(
        roles=roles.stored, preferences=preferences.stored, tagged_scales=scales.stored
    )


def novice_of(judge: Judge, sources: Sources) -> Judge:
    """A judge as if trained afresh on little text. The same weights must serve such tables too."""
    text = join(stretch(shard, 0, _NOVICE_SHARE) for shard in sources.corpus)
    lexicon = judge.preferences.lexicon.without_habits()
    tallies = Tallies.build(*count_texts([text], lexicon, judge.roles, OWN_PAIR_WEIGHT), lexicon)
    ngrams = from_sequences([(text.words, text.sequence)], lowercase=True)
    return unweighted(ngrams, judge.roles, lexicon, tallies)


def build_checker(inputs: Inputs) -> Judge:
    """The checker for the bundled tagger and role finder, as they now lie on disk."""
    tagger = TagModel(storage.load_bundled("tagger"))
    roles = RoleFinder(storage.load_bundled("roles"))
    sources = read_sources(tagger, inputs)
    shards = ((text.words, text.sequence) for text in sources.corpus)
    ngrams = from_sequences(
        shards, lowercase=True, min_counts=_LEAST_COUNTS, max_bytes=_NGRAM_BYTES
    )
    vectors = WordVectors()
    draft = draft_lexicon(sources.corpus, roles, inputs.wordnet, vectors)
    counted = count_texts(sources.corpus, draft.lexicon, roles)
    lexicon = learn_habits(draft, *counted, vectors)

    judge = unweighted(ngrams, roles, lexicon, prune(*counted, lexicon))
    novice = novice_of(judge, sources)
    scales = fit_order(judge.tagged_scales, list(order_trials(judge, novice, tagger, sources)))
    judge, novice = (each.with_parts(tagged_scales=scales.stored) for each in (judge, novice))
    weights, scales = fit_links(scales, link_trials(judge, novice, tagger, sources))

    # The weights are fitted, so the text that had to be new to the counts can now join them.
    counter = judge.preferences.tallies.counter()
    for text in (sources.treebank, sources.sensible):
        count_pairs(counter, lexicon, roles, text, 1)
    preferences = Preferences.assemble(lexicon, Tallies.build(*counter.totals(), lexicon), weights)
    judge = judge.with_parts(preferences=preferences.stored, tagged_scales=scales.stored)
    judge = calibrate(judge, tagger, sources.treebank_dev)
    return calibrate_untagged(judge, sources.treebank_dev)
