"""Rebuilds the bundled English checker."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..hmm.tagging import TagModel
from ..ngram.building import from_sequences
from ..ngram.model import NgramModel
from ..plausibility.judge import Judge
from ..plausibility.lexicon import Lexicon
from ..plausibility.preferences import CLUE_COUNT, CONTEXT_COUNT, HIDDEN_WIDTH, Preferences
from ..plausibility.roles import PENN_TAGS, RoleFinder
from ..plausibility.scales import GAIN_BINS, Scales
from ..plausibility.tallies import PairCounter, Tallies
from ..plausibility.training import (
    OWN_PAIR_WEIGHT,
    TaggedText,
    calibrate_on_real_text,
    count_pairs,
    log_odds,
)
from .checker_corruption import clashes, lengths, salad, select
from .checker_habits import learn_habits
from .checker_lexicon import draft_lexicon
from .checker_text import Sources, join, read_sources, stretch, tag
from .checker_weights import Observed, fit_links, fit_order
from .checker_words import WordVectors

_NGRAM_BYTES = 10_500_000
_MOST_PAIRS = 1_000_000
# The share of the development treebank's sentences of _LONG words or more that may be flagged.
_FALSE_ALARMS, _LONG = 0.04, 8
_SHORTEST_SALAD = 5
# How many spoiled copies are made of each text, which is also its weight.
_HELD_OUT_COPIES, _TREEBANK_COPIES, _SENSIBLE_COPIES = 2, 8, 5
_COMVE_WEIGHT = 3.0


def count_texts(
    texts: list[TaggedText], lexicon: Lexicon, roles: RoleFinder, weight: float = 1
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
    weights = np.zeros((CONTEXT_COUNT + CLUE_COUNT + 1, HIDDEN_WIDTH), np.float32)
    scales = Scales.assemble(
        np.zeros((tags, GAIN_BINS)), np.zeros((tags,) * 3), plain.spelling_weights, plain.terms
    )
    preferences = Preferences.assemble(lexicon, tallies, weights)
    return judge.with_parts(
        roles=roles.stored, preferences=preferences.stored, tagged_scales=scales.stored
    )


def novice_of(judge: Judge, sources: Sources) -> Judge:
    """A judge as if trained afresh on little text. The same weights must serve such tables too."""
    text = join(stretch(shard, 0, 0.002) for shard in sources.corpus)
    lexicon = judge.preferences.lexicon.without_habits()
    tallies = Tallies.build(*count_texts([text], lexicon, judge.roles, OWN_PAIR_WEIGHT), lexicon)
    ngrams = from_sequences([(text.words, text.sequence)], lowercase=True)
    return unweighted(ngrams, judge.roles, lexicon, tallies)


def as_transcript(tagger: TagModel, text: TaggedText) -> TaggedText:
    """The text without capitals or punctuation, as speech recognisers write it."""
    is_kept = np.array([not word or any(map(str.isalnum, word)) for word in text.words])
    sequence = text.sequence[is_kept[text.sequence]]
    words = [word.lower() for word in text.words]
    return tag(tagger, words, select(sequence, lengths(sequence) > 0))


def order_trials(
    judge: Judge, novice: Judge, tagger: TagModel, sources: Sources
) -> Iterator[tuple[Judge, TaggedText, bool]]:
    random = np.random.default_rng(0)
    everyday = join([sources.treebank, sources.sensible])
    for hearer, text in (
        (judge, sources.held_out),
        (judge, everyday),
        (judge, as_transcript(tagger, everyday)),
        (novice, sources.treebank),
    ):
        long = select(text.sequence, lengths(text.sequence) >= _SHORTEST_SALAD)
        yield hearer, text, False
        yield hearer, tag(tagger, text.words, salad(long, random)), True


def link_trials(
    judge: Judge, novice: Judge, tagger: TagModel, sources: Sources
) -> tuple[Observed, NDArray[np.int64], NDArray[np.float64]]:
    """Sentences, the pairs of them that are a real one and its spoiled copy, and their weights."""
    random = np.random.default_rng(0)
    parts = [Observed.of(judge, sources.sensible), Observed.of(judge, sources.senseless)]
    count = 2 * len(parts[0].link_counts)
    pairs = [np.arange(count).reshape(2, -1).T]
    for hearer, text, copies in (
        (judge, sources.held_out, _HELD_OUT_COPIES),
        (judge, sources.treebank, _TREEBANK_COPIES),
        (judge, sources.sensible, _SENSIBLE_COPIES),
        (novice, join([sources.treebank, sources.sensible]), 2),
    ):
        parts.append(Observed.of(hearer, text))
        originals = count + np.arange(len(parts[-1].link_counts))
        count += len(originals)
        for _ in range(copies):
            spoiled, is_spoiled = clashes(judge, text, random)
            parts.append(Observed.of(hearer, tag(tagger, text.words, select(spoiled, is_spoiled))))
            pairs.append(
                np.column_stack([originals[is_spoiled], count + np.arange(is_spoiled.sum())])
            )
            count += len(pairs[-1])
    importance = np.ones(sum(map(len, pairs)))
    importance[: len(pairs[0])] = _COMVE_WEIGHT
    return Observed.join(parts), np.concatenate(pairs), importance


def calibrate(judge: Judge, tagger: TagModel, text: TaggedText) -> Judge:
    """Set the probability on real text that nothing was trained on, against spoiled copies."""
    spoiled, is_spoiled = clashes(judge, text, np.random.default_rng(0))
    corrupted = log_odds(judge, tag(tagger, text.words, select(spoiled, is_spoiled)))
    real = log_odds(judge, text)
    strictest = float(np.quantile(real[lengths(text.sequence) > _LONG], 1 - _FALSE_ALARMS))
    scales = calibrate_on_real_text(judge.tagged_scales, real[is_spoiled], corrupted, strictest)
    return judge.with_parts(tagged_scales=scales.stored)


def build_checker(
    tagger: TagModel,
    roles: RoleFinder,
    *,
    corpus: Path,
    treebank_train: Path,
    treebank_dev: Path,
    comve_train: Path,
    wordnet: Path,
) -> Judge:
    """The checker for text that `tagger` has tagged. It needs en_core_web_lg for its vectors."""
    sources = read_sources(tagger, corpus, treebank_train, treebank_dev, comve_train)
    shards = ((text.words, text.sequence) for text in sources.corpus)
    ngrams = from_sequences(shards, lowercase=True, max_bytes=_NGRAM_BYTES)
    vectors = WordVectors()
    draft = draft_lexicon(sources.corpus, roles, wordnet, vectors)
    counted = count_texts(sources.corpus, draft.lexicon, roles)
    lexicon = learn_habits(draft, *counted, vectors)

    judge = unweighted(ngrams, roles, lexicon, prune(*counted, lexicon))
    novice = novice_of(judge, sources)
    scales = fit_order(judge.tagged_scales, list(order_trials(judge, novice, tagger, sources)))
    weights, scales = fit_links(scales, *link_trials(judge, novice, tagger, sources))

    # The weights are fitted, so the text that had to be new to the counts can now join them.
    counter = judge.preferences.tallies.counter()
    for text in (sources.treebank, sources.sensible):
        count_pairs(counter, lexicon, roles, text, 1)
    preferences = Preferences.assemble(lexicon, Tallies.build(*counter.totals(), lexicon), weights)
    judge = judge.with_parts(preferences=preferences.stored, tagged_scales=scales.stored)
    return calibrate(judge, tagger, sources.treebank_dev)
