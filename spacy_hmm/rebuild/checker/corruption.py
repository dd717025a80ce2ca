"""Spoiled copies of real sentences, from which the checker learns what nonsense looks like."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...plausibility.arguments.finder import PENN_TAGS, Flag, Role
from ...plausibility.model import Judge
from ...plausibility.preferences.lexicon import HABITS, UNIT, Lexicon
from ...plausibility.training import PennText
from ...words import BOUNDARY
from .text import hear, lengths, select

# The changes that make a clash, and how often each is drawn.
_NOUN, _HEAD, _SWAP = range(3)
_RATES = (1.0, 1.3, 4.0)
_ANIMACY, _CONCRETENESS = range(2)  # columns of `noun_traits`
_COMMON_NOUNS = [PENN_TAGS.index("NN"), PENN_TAGS.index("NNS")]
_LEAST_SURENESS = 0.8
# Rare words stand in more often than they occur, since nonsense is seldom made of light words.
_FLATTEN = 0.5
_CONCRETE_BONUS = 2.0
# Most random changes leave a sentence sensible, so some copies take the worst of several.
_TRIES, _PICKY_SHARE = 5, 0.5
_CLINGING_SHARE, _STOP_STAYS_SHARE = 0.85, 0.7
_LIGHT_VERBS = {"be", "is", "are", "was", "were", "been", "am", "'s", "has", "have", "had"}


class Spoiled(NamedTuple):
    sequence: NDArray[np.int32]
    originals: NDArray[np.intp]  # [sentence] the one that it is a copy of
    absurdity: NDArray[np.float64]  # [sentence] from 0 to 1, a guess at whether it is nonsense

    @staticmethod
    def of(
        sequence: NDArray[np.int32], changed: NDArray[np.intp], absurdity: NDArray[np.float64]
    ) -> "Spoiled":
        """The changed sentences of a sequence, without the others."""
        is_changed = np.isin(np.arange(len(lengths(sequence))), changed)
        return Spoiled(select(sequence, is_changed), changed, absurdity)


def salad(
    text: PennText, chosen: NDArray[np.bool_], random: np.random.Generator
) -> NDArray[np.int32]:
    """The chosen sentences, shuffled. Most marks cling to their words, as if split at spaces."""
    words, sequence = text.words, select(text.sequence, chosen)
    is_mark = np.array([not word[:1].isalnum() or word == "n't" for word in words])[sequence]
    is_hyphen = np.array([word == "-" for word in words])[sequence]
    is_word = sequence != BOUNDARY
    sentence = np.cumsum(~is_word)
    clings = (is_mark | np.roll(is_hyphen, 1)) & is_word & np.roll(is_word, 1)
    clings &= (random.random(sentence[-1] + 1) < _CLINGING_SHARE)[sentence]
    places = random.uniform(0.1, 0.9, len(sequence))[np.cumsum(~clings) - 1]
    is_stop = is_mark & np.roll(~is_word, -1)
    places[is_stop & (random.random(len(sequence)) < _STOP_STAYS_SHARE)] = 0.95
    return sequence[np.argsort(sentence + is_word * places, kind="stable")]


def bare_clauses(
    judge: Judge, text: PennText, random: np.random.Generator, *, recast: bool
) -> list[list[str]]:
    """The text's subjects, verbs and objects with nothing around them, active or passive.

    Real sentences are seldom so plain, and so say little of how far their links can be trusted.
    With `recast`, nouns for people stand in for names and pronouns. Without, only clauses whose
    subject is such a noun already are kept.
    """
    words, sequence, _ = text
    hearing = hear(judge, text)
    role, head, noun, marker, flags = hearing.links.table.T
    slots, nouns = hearing.findings.pairs.T
    lexicon, tags = judge.preferences.lexicon, hearing.tags
    usable = (slots > 0) & (marker < 0) & (hearing.links.sureness > _LEAST_SURENESS)
    usable &= flags & (Flag.NEGATED | Flag.BEFORE_OF) == 0
    is_common = np.isin(tags[noun], _COMMON_NOUNS)
    is_person = lexicon.nouns[nouns, lexicon.kinds.index("person")] > 0.8 * UNIT
    people, counts = np.unique(sequence[noun[is_person & is_common]], return_counts=True)
    people = random.choice(people, len(noun), p=counts**_FLATTEN / (counts**_FLATTEN).sum())
    rows = np.where(is_common, sequence[noun], people)
    is_subject = usable & (role == Role.SUBJECT) & (recast | is_person & is_common)
    subjects = {head[at]: at for at in np.flatnonzero(is_subject)}
    objects = np.flatnonzero(usable & (role == Role.OBJECT) & is_common)
    forms = {(slots[at], PENN_TAGS[tags[head[at]]]): words[sequence[head[at]]] for at in objects}
    clauses = []
    for at in objects:
        if head[at] not in subjects or words[sequence[head[at]]].lower() in _LIGHT_VERBS:
            continue
        agent, patient = (words[rows[link]].lower() for link in (subjects[head[at]], at))
        tag = random.choice(["VBD", "VBD", "VBN", "VBN", "VBZ"])
        if verb := forms.get((slots[at], tag), "").lower():
            was = "were" if PENN_TAGS[tags[noun[at]]] == "NNS" else "was"
            active = [agent, verb, "the", patient]
            passive = [patient, was, verb, "by", "the", agent]
            clauses.append(["The", *(passive if tag == "VBN" else active), "."])
    return clauses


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


def _mend_articles(words: list[str], sequence: NDArray[np.int32]) -> None:
    """Make "a" and "an" agree with the next word, so that they give nothing away."""
    before_vowel = np.roll(np.array([word[:1].lower() in "aeiou" for word in words])[sequence], -1)
    for a, an in (("a", "an"), ("A", "An")):
        if a in words and an in words:
            rows = words.index(a), words.index(an)
            is_article = np.isin(sequence, rows)
            sequence[is_article] = np.take(rows, before_vowel[is_article])


def other_objects(judge: Judge, text: PennText, random: np.random.Generator) -> Spoiled:
    """Copies whose object is another that the verb takes: less typical, but not nonsense."""
    hearing = hear(judge, text)
    chosen = np.flatnonzero(
        (hearing.links.role == Role.OBJECT) & (hearing.findings.pairs[:, 0] > 0)
    )
    positions, (slots, nouns) = hearing.links.dependent[chosen], hearing.findings.pairs[chosen].T
    donors = _donors(
        slots * len(PENN_TAGS) + hearing.tags[positions], nouns, np.ones(len(nouns)), random
    )[:, 0]
    differs = nouns[donors] != nouns
    spoiled = text.sequence.copy()
    spoiled[positions[differs]] = text.sequence[positions[donors[differs]]]
    originals = np.unique(hearing.weighing.ends.searchsorted(positions[differs]))
    return Spoiled.of(spoiled, originals, np.zeros(len(originals)))


def _replacements(
    lexicon: Lexicon,
    slots: NDArray[np.int32],
    nouns: NDArray[np.int32],
    random: np.random.Generator,
) -> tuple[tuple[NDArray[np.intp], NDArray[np.intp]], NDArray[np.float64]]:
    """Pick one of each item's pairs [item, try], and say how far the labels object to it."""
    products = lexicon.slots[slots, :HABITS].astype(np.int16) * lexicon.nouns[nouns, :HABITS]
    objections = (1 - products.sum(axis=-1) / UNIT**2).clip(0, 1)
    is_picky = random.random(len(objections)) < _PICKY_SHARE
    picks = np.arange(len(objections)), (objections > 0.8).argmax(axis=1) * is_picky
    return picks, objections[picks]


def _race(
    rates: NDArray[np.floating], sentences: NDArray[np.intp], random: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Draw one change and link in each sentence, in proportion to rates [change, link]."""
    change, link = np.nonzero(rates)
    order = np.lexsort((random.exponential(1 / rates[change, link]), sentences[link]))
    winners = order[np.unique(sentences[link[order]], return_index=True)[1]]
    return change[winners], link[winners]


def clashes(judge: Judge, text: PennText, random: np.random.Generator) -> Spoiled:
    """Copies with one noun or head replaced, or with a subject and an object swapped."""
    words, sequence, _ = text
    hearing = hear(judge, text)
    lexicon, tags = judge.preferences.lexicon, hearing.tags
    usable = (hearing.findings.pairs[:, 0] > 0) & (hearing.links.sureness > _LEAST_SURENESS)
    usable &= hearing.links.flags & Flag.NEGATED == 0
    role, head, noun, marker, flags = hearing.links.table[usable].T
    slots, nouns = hearing.findings.pairs[usable].T
    is_common = np.isin(tags[noun], _COMMON_NOUNS)

    concreteness = 1 + _CONCRETE_BONUS * lexicon.noun_traits[nouns, _CONCRETENESS] / UNIT
    groups = 2 * tags[noun].astype(int) + (sequence[noun - 1] == BOUNDARY)
    donors = _donors(groups, nouns, concreteness, random)
    picks, noun_absurdity = _replacements(lexicon, slots[:, None], nouns[donors], random)
    new_noun = noun[donors[picks]]
    donors = _donors(role * len(PENN_TAGS) + tags[head], slots, np.ones(len(slots)), random)
    picks, head_absurdity = _replacements(lexicon, slots[donors], nouns[:, None], random)
    new_head = head[donors[picks]]

    other = np.arange(len(head))
    objects = {head[at]: at for at in np.flatnonzero((role == Role.OBJECT) & is_common)}
    for at in np.flatnonzero((role == Role.SUBJECT) & is_common):
        other[at] = objects.get(head[at], at)
    # Swapping two nouns makes nonsense mostly where just one of them can act.
    animacy = lexicon.noun_traits[nouns, _ANIMACY] / UNIT
    swap_absurdity = abs(animacy - animacy[other])

    is_plain = flags & (Flag.COMPOUND | Flag.BEFORE_OF) == 0
    is_light = np.array([word.lower() in _LIGHT_VERBS for word in words])[sequence[head]]
    rates = np.array(
        [is_common * (0.3 + is_plain), (marker < 0) | (role > Role.ADJECTIVE), swap_absurdity]
    )
    rates *= np.where(role == Role.PREPOSITIONAL_OBJECT, 0.25, 1) * np.where(is_light, 0.1, 1)
    sentences = hearing.weighing.ends.searchsorted(noun)
    change, link = _race(rates * np.array(_RATES)[:, None], sentences, random)

    spoiled = sequence.copy()
    at = link[change == _NOUN]
    spoiled[noun[at]] = sequence[new_noun[at]]
    at = link[change == _HEAD]
    spoiled[head[at]] = sequence[new_head[at]]
    at = link[change == _SWAP]
    spoiled[noun[at]], spoiled[noun[other[at]]] = sequence[noun[other[at]]], sequence[noun[at]]
    _mend_articles(words, spoiled)
    absurdity = np.array([noun_absurdity, head_absurdity, swap_absurdity])[change, link]
    return Spoiled.of(spoiled, sentences[link], absurdity)
