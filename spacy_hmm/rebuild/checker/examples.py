"""The real and spoiled texts that the checker's weights are fitted to.

Some are heard by a novice, a judge that has seen little text, so that the weights suit users' own
tables too.
"""

from collections.abc import Iterator

import numpy as np

from ...hmm.tagging import TagModel
from ...plausibility.model import Judge
from ...plausibility.training import PennText
from .corruption import bare_clauses, clashes, other_objects, salad
from .text import Sources, join, lengths, select, tag, tag_words
from .weights import LinkTrials, Observed, OrderTrial

_SHORTEST_SALAD = 5
_COMVE_COPIES = 5


def _as_transcript(tagger: TagModel, text: PennText) -> PennText:
    """The text without capitals or punctuation, as speech recognisers write it."""
    is_kept = np.array([not word or any(map(str.isalnum, word)) for word in text.words])
    sequence = text.sequence[is_kept[text.sequence]]
    words = [word.lower() for word in text.words]
    return tag(tagger, words, select(sequence, lengths(sequence) > 0))


def order_trials(
    judge: Judge, novice: Judge, tagger: TagModel, sources: Sources
) -> Iterator[OrderTrial]:
    random = np.random.default_rng(0)
    everyday = join([sources.treebank, sources.sensible])
    for hearer, text in (
        (judge, sources.held_out),
        (judge, everyday),
        (judge, sources.treebank),
        (judge, sources.treebank),  # twice, for more weight
        (judge, _as_transcript(tagger, everyday)),
        (novice, sources.treebank),
    ):
        shuffled = salad(text, lengths(text.sequence) >= _SHORTEST_SALAD, random)
        yield OrderTrial(hearer, text, is_salad=False)
        yield OrderTrial(hearer, tag(tagger, text.words, shuffled), is_salad=True)


def link_trials(judge: Judge, novice: Judge, tagger: TagModel, sources: Sources) -> LinkTrials:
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
    return LinkTrials(Observed.join(parts), np.concatenate(pairs), np.concatenate(absurdity))
