"""Rebuilds the bundled English checker."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..hmm.tagging import TagModel
from ..ngram.building import from_sequences
from ..ngram.model import NgramModel
from ..plausibility.judge import Judge
from ..plausibility.lexicon import COMMON_WORDS, Lexicon
from ..plausibility.preferences import CLUE_COUNT, CONTEXT_COUNT, HIDDEN_WIDTH, Preferences
from ..plausibility.roles import PENN_TAGS, RoleFinder
from ..plausibility.scales import FRAGMENT_POWER, GAIN_BINS, ORDER, ORDER_BIAS, Scales
from ..plausibility.tallies import PairCounter, Tallies
from ..plausibility.training import (
    OWN_PAIR_WEIGHT,
    TaggedText,
    calibrate_on_real_text,
    count_pairs,
    log_odds,
    odds_by_cause,
)
from .checker_corruption import bare_clauses, clashes, lengths, other_objects, salad, select
from .checker_habits import learn_habits
from .checker_lexicon import draft_lexicon
from .checker_text import Sources, join, read_sources, stretch, tag, tag_words
from .checker_weights import Observed, Trials, fit_links, fit_order
from .checker_words import WordVectors

_NGRAM_BYTES = 9_500_000
_LEAST_COUNTS = (1, 1, 25)  # word order is judged mostly by bigrams
_MOST_PAIRS = 850_000
# The share of the development treebank's sentences of _LONG words or more that may be flagged.
_FALSE_ALARMS, _LONG = 0.04, 8
# Context raises words' probabilities far more in so large a model than the defaults suppose.
_UNTAGGED_TERMS = {ORDER_BIAS: 1.7, FRAGMENT_POWER: 2.5}
_SHORTEST_SALAD = 5
_COMVE_COPIES = 5
# The share of shuffled sentences of _LONG words or more that must be flagged.
_SALAD_CAUGHT = 0.915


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
        (judge, sources.treebank),
        (judge, sources.treebank),
        (judge, as_transcript(tagger, everyday)),
        (novice, sources.treebank),
    ):
        long = select(text.sequence, lengths(text.sequence) >= _SHORTEST_SALAD)
        yield hearer, text, False
        yield hearer, tag(tagger, text.words, salad(text.words, long, random)), True


def link_trials(judge: Judge, novice: Judge, tagger: TagModel, sources: Sources) -> Trials:
    random = np.random.default_rng(0)
    everyday = join([sources.treebank, sources.sensible])
    unseen = join([sources.held_out, everyday])
    bare, of_people = (
        tag_words(tagger, bare_clauses(judge, unseen, random, recast=recast))
        for recast in (True, False)
    )
    parts = [Observed.of(judge, sources.sensible), Observed.of(judge, sources.senseless)]
    count = 2 * len(parts[0].link_counts)
    pairs = [np.arange(count).reshape(2, -1).T.repeat(_COMVE_COPIES, axis=0)]
    absurdity = [np.zeros(len(pairs[0]))]  # most of these pairs turn on knowledge of the world
    # The number of copies is also the weight of each text.
    for hearer, text, spoil, copies in (
        (judge, sources.held_out, clashes, 2),
        (judge, sources.treebank, clashes, 8),
        (judge, sources.sensible, clashes, 5),
        (judge, bare, clashes, 3),
        (judge, of_people, other_objects, 20),
        (novice, everyday, clashes, 2),
    ):
        parts.append(Observed.of(hearer, text))
        first, count = count, count + len(parts[-1].link_counts)
        for _ in range(copies):
            spoiled = spoil(judge, text, random)
            parts.append(Observed.of(hearer, tag(tagger, text.words, spoiled.sequence)))
            copied = count + np.arange(len(spoiled.originals))
            pairs.append(np.column_stack([first + spoiled.originals, copied]))
            absurdity.append(spoiled.absurdity)
            count += len(copied)
    return Trials(Observed.join(parts), np.concatenate(pairs), np.concatenate(absurdity))


def _strictest(evidence: NDArray[np.float64], is_long: NDArray[np.bool_]) -> float:
    """The lowest threshold that flags few enough real sentences, and few enough long ones."""
    return max(
        float(np.quantile(each, 1 - _FALSE_ALARMS)) for each in (evidence, evidence[is_long])
    )


def calibrate(judge: Judge, tagger: TagModel, text: TaggedText) -> Judge:
    """Set the probability on real text that nothing was trained on, against spoiled copies.

    Word order gets just as much weight as it needs, which leaves most false alarms to the links.
    """
    random = np.random.default_rng(0)
    is_long = lengths(text.sequence) > _LONG
    salads = join(
        tag(tagger, text.words, salad(text.words, select(text.sequence, is_long), random))
        for _ in range(4)
    )
    real, shuffled = odds_by_cause(judge, text), odds_by_cause(judge, salads)
    for order_shift in np.arange(-4, 4, 0.05):
        factors = np.exp(order_shift * (np.arange(real.shape[1]) == ORDER))
        evidence = np.log(real @ factors)
        strictest = _strictest(evidence, is_long)
        if np.mean(np.log(shuffled @ factors) > strictest) >= _SALAD_CAUGHT:
            break
    scales = judge.tagged_scales
    scales = scales.with_terms({ORDER_BIAS: scales.terms[ORDER_BIAS] + order_shift})
    judge = judge.with_parts(tagged_scales=scales.stored)

    spoiled = clashes(judge, text, random)
    is_absurd = spoiled.absurdity > 0.5
    corrupted = log_odds(judge, tag(tagger, text.words, spoiled.sequence))[is_absurd]
    scales = calibrate_on_real_text(
        scales, evidence[spoiled.originals[is_absurd]], corrupted, strictest
    )
    return judge.with_parts(tagged_scales=scales.stored)


def calibrate_untagged(judge: Judge, text: TaggedText) -> Judge:
    """Set the probability of the "ngram" method, on real text against shuffled copies."""
    scales = judge.untagged_scales.with_terms(_UNTAGGED_TERMS)
    judge = judge.with_parts(untagged_scales=scales.stored)
    is_long = lengths(text.sequence) > _LONG
    mixed = salad(text.words, select(text.sequence, is_long), np.random.default_rng(0))
    real, shuffled = (
        log_odds(judge, TaggedText(text.words, each, None)) for each in (text.sequence, mixed)
    )
    scales = calibrate_on_real_text(scales, real[is_long], shuffled, _strictest(real, is_long))
    return judge.with_parts(untagged_scales=scales.stored)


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
    ngrams = from_sequences(
        shards, lowercase=True, min_counts=_LEAST_COUNTS, max_bytes=_NGRAM_BYTES
    )
    vectors = WordVectors()
    draft = draft_lexicon(sources.corpus, roles, wordnet, vectors)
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
