"""Spoiled copies of real sentences, from which the checker learns what nonsense looks like."""

import numpy as np
from numpy.typing import NDArray

from ..plausibility.judge import Judge
from ..plausibility.lexicon import HABITS, UNIT
from ..plausibility.roles import PENN_TAGS, Flag, Role
from ..plausibility.training import TaggedText, shuffled
from ..words import BOUNDARY

Sequence = NDArray[np.int32]

_NOUN, _HEAD, _SWAP = range(3)
_SHARES = (0.5, 0.3, 0.2)
_COMMON_NOUNS = [PENN_TAGS.index("NN"), PENN_TAGS.index("NNS")]
_LEAST_SURENESS = 0.8
# Rare words stand in more often than they occur, since nonsense is seldom made of light words.
_FLATTEN = 0.5
_CONCRETE_BONUS = 2.0
# Most random changes leave a sentence sensible, so some copies take the worst of several.
_TRIES, _PICKY_SHARE = 4, 0.6


def select(sequence: Sequence, sentences: NDArray[np.bool_]) -> Sequence:
    """The chosen sentences of a sequence."""
    sentence_of = np.cumsum(sequence == BOUNDARY)[:-1] - 1
    return np.append(sequence[:1], sequence[1:][sentences[sentence_of]])


def lengths(sequence: Sequence) -> NDArray[np.intp]:
    return np.diff(np.flatnonzero(sequence == BOUNDARY)) - 1


def salad(sequence: Sequence, random: np.random.Generator) -> Sequence:
    """Shuffled sentences. Half keep their last token, which is mostly a stop, in its place."""
    is_last = np.roll(sequence == BOUNDARY, -1) & (sequence != BOUNDARY)
    moves = ~(is_last & (random.random(len(sequence)) < 0.5))
    mixed = sequence.copy()
    mixed[moves] = shuffled(sequence[moves], random)
    return mixed


def _donors(
    groups: NDArray[np.integer],
    words: NDArray[np.integer],
    appeal: NDArray[np.floating],
    random: np.random.Generator,
) -> NDArray[np.intp]:
    """For each item, several others of its group [item, try]."""
    donors = np.empty((len(groups), _TRIES), np.intp)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        counts = np.bincount(words[members])[words[members]]
        chances = appeal[members] * counts ** (_FLATTEN - 1)
        donors[members] = random.choice(members, (len(members), _TRIES), p=chances / chances.sum())
    return donors


def _mend_articles(words: list[str], sequence: Sequence) -> None:
    """Make "a" and "an" agree with the next word, so that they give nothing away."""
    before_vowel = np.roll(np.array([word[:1].lower() in "aeiou" for word in words])[sequence], -1)
    for a, an in (("a", "an"), ("A", "An")):
        if a in words and an in words:
            rows = words.index(a), words.index(an)
            is_article = np.isin(sequence, rows)
            sequence[is_article] = np.take(rows, before_vowel[is_article])


def clashes(
    judge: Judge, text: TaggedText, random: np.random.Generator
) -> tuple[Sequence, NDArray[np.bool_]]:
    """Copies with one noun or head replaced, or two nouns swapped, and which sentences have one."""
    words, sequence, _ = text
    hearing = judge.hear(sequence, judge.describe(words), text.tags)
    lexicon, tags = judge.preferences.lexicon, hearing.tags
    usable = (hearing.findings.pairs[:, 0] > 0) & (hearing.links.sureness > _LEAST_SURENESS)
    usable &= hearing.links.flags & Flag.NEGATED == 0
    role, head, noun, marker, flags = hearing.links.table[usable].T
    slots, nouns = hearing.findings.pairs[usable].T
    is_common = np.isin(tags[noun], _COMMON_NOUNS)
    is_plain = is_common & (flags & (Flag.COMPOUND | Flag.BEFORE_OF) == 0)
    is_light = np.isin(sequence[head], [row for row, word in enumerate(words) if _is_light(word)])
    can_swap = (head == np.roll(head, -1)) & (role + np.roll(role, -1) == Role.OBJECT)
    can_swap &= is_common & np.roll(is_common, -1) & (role != Role.INTRANSITIVE_SUBJECT)

    concreteness = 1 + _CONCRETE_BONUS * lexicon.noun_traits[nouns, 1] / UNIT
    noun_groups = 2 * tags[noun].astype(int) + (sequence[noun - 1] == BOUNDARY)
    noun_donors = _donors(noun_groups, nouns, concreteness, random)
    head_donors = _donors(role * len(PENN_TAGS) + tags[head], slots, np.ones(len(slots)), random)

    def worst(donors: NDArray[np.intp], *pairs: NDArray[np.int32]) -> NDArray[np.intp]:
        fits = (
            lexicon.slots[pairs[0], :HABITS].astype(int) * lexicon.nouns[pairs[1], :HABITS]
        ).sum(-1)
        is_picky = random.random(len(donors)) < _PICKY_SHARE
        return donors[np.arange(len(donors)), (fits > UNIT**2 / 4).argmin(axis=1) * is_picky]

    new_noun = noun[worst(noun_donors, slots[:, None], nouns[noun_donors])]
    new_head = head[worst(head_donors, slots[head_donors], nouns[:, None])]

    # A race of exponential clocks picks one change in each sentence.
    is_main = np.where(role == Role.PREPOSITIONAL_OBJECT, 0.25, 1) * np.where(is_light, 0.1, 1)
    rates = is_main * np.array(
        [is_common * (0.3 + is_plain), (marker < 0) | (role > Role.ADJECTIVE), 8 * can_swap]
    )
    change, link = np.nonzero(rates)
    clocks = random.exponential(size=len(link)) / rates[change, link] / np.take(_SHARES, change)
    sentence = hearing.weighing.ends.searchsorted(noun[link])
    order = np.lexsort((clocks, sentence))
    winners = order[np.unique(sentence[order], return_index=True)[1]]
    change, link = change[winners], link[winners]

    spoiled = sequence.copy()
    at = link[change == _NOUN]
    spoiled[noun[at]] = sequence[new_noun[at]]
    at = link[change == _HEAD]
    spoiled[head[at]] = sequence[new_head[at]]
    at = link[change == _SWAP]
    spoiled[noun[at]], spoiled[noun[at + 1]] = sequence[noun[at + 1]], sequence[noun[at]]
    _mend_articles(words, spoiled)
    is_spoiled = np.zeros(len(hearing.weighing.ends), bool)
    is_spoiled[sentence[winners]] = True
    return spoiled, is_spoiled


def _is_light(verb: str) -> bool:
    return verb.lower() in {
        "be",
        "is",
        "are",
        "was",
        "were",
        "been",
        "am",
        "'s",
        "has",
        "have",
        "had",
    }
