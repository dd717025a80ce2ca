"""The real texts and negative samples that the checker's weights are fitted to.

Some are scored by `small`, a low-resource model, so that the weights suit users' own tables too.
"""

from collections.abc import Iterator

import numpy as np

from ...plausibility.model import Analysis, PennText, PlausibilityModel
from .negatives import bare_clauses, clashes, other_objects, salad
from .text import Sources, join, lengths, select, tag, tag_words
from .weights import ArcExamples, Observed

_SHORTEST_SALAD = 5
_COMVE_COPIES = 5


def _as_transcript(text: PennText) -> PennText:
    """The text without capitals or punctuation, as speech recognisers write it."""
    is_kept = np.array([not word or any(map(str.isalnum, word)) for word in text.words])
    sequence = text.sequence[is_kept[text.sequence]]
    words = [word.lower() for word in text.words]
    return tag(words, select(sequence, lengths(sequence) > 0))


def order_examples(
    model: PlausibilityModel, small: PlausibilityModel, sources: Sources
) -> Iterator[tuple[Analysis, bool]]:
    """Texts, and whether each is word salad."""
    random = np.random.default_rng(0)
    everyday = join([sources.treebank, sources.sensible])
    for scored_by, text in (
        (model, sources.held_out),
        (model, everyday),
        (model, sources.treebank),
        (model, sources.treebank),  # twice, for more weight
        (model, _as_transcript(everyday)),
        (small, sources.treebank),
    ):
        shuffled = salad(text, lengths(text.sequence) >= _SHORTEST_SALAD, random)
        yield scored_by.analyse(text), False
        yield scored_by.analyse(tag(text.words, shuffled)), True


def arc_examples(
    model: PlausibilityModel, small: PlausibilityModel, sources: Sources
) -> ArcExamples:
    random = np.random.default_rng(0)
    everyday = join([sources.treebank, sources.sensible])
    unseen = join([sources.held_out, everyday])
    bare, of_people = (
        tag_words(bare_clauses(model, unseen, random, recast=recast)) for recast in (True, False)
    )
    parts = [Observed.of(model, sources.sensible), Observed.of(model, sources.senseless)]
    count = 2 * len(parts[0].arc_counts)
    pairs = [np.arange(count).reshape(2, -1).T.repeat(_COMVE_COPIES, axis=0)]
    absurdity = [np.zeros(len(pairs[0]))]  # most of these pairs turn on knowledge of the world
    # The number of copies is also the weight of each text.
    for scored_by, text, corrupt, copies in (
        (model, sources.held_out, clashes, 2),
        (model, sources.treebank, clashes, 8),
        (model, sources.sensible, clashes, 5),
        (model, bare, clashes, 3),
        (model, of_people, other_objects, 20),
        (small, everyday, clashes, 2),
    ):
        parts.append(Observed.of(scored_by, text))
        first, count = count, count + len(parts[-1].arc_counts)
        for _ in range(copies):
            negatives = corrupt(model, text, random)
            parts.append(Observed.of(scored_by, tag(text.words, negatives.sequence)))
            copied = count + np.arange(len(negatives.originals))
            pairs.append(np.column_stack([first + negatives.originals, copied]))
            absurdity.append(negatives.absurdity)
            count += len(copied)
    observed = Observed(*map(np.concatenate, zip(*parts, strict=True)))
    return ArcExamples(observed, np.concatenate(pairs), np.concatenate(absurdity))
