"""Negative samples: corrupted copies of real sentences, which show what nonsense looks like."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...plausibility.arguments.finder import PENN_TAGS, Flag, Role
from ...plausibility.model import PennText, PlausibilityModel
from ...plausibility.preferences.lexicon import CLASSES, UNIT, Profiles
from ...words import BOUNDARY
from .text import lengths, select

# The changes that make a clash, and how often each is drawn.
_NOUN, _HEAD, _SWAP = range(3)
_RATES = (1.0, 1.3, 4.0)
_ANIMACY, _CONCRETENESS = range(2)  # columns of `noun_traits`
_COMMON_NOUNS = [PENN_TAGS.index("NN"), PENN_TAGS.index("NNS")]
_LEAST_CONFIDENCE = 0.8
_FIELDS = "role", "head", "dependent", "marker", "flags", "slot", "noun"
# Rare words stand in more often than they occur, since nonsense is seldom made of light words.
_FLATTEN = 0.5
_CONCRETE_BONUS = 2.0
# Most random changes leave a sentence sensible, so some copies take the worst of several.
_TRIES, _PICKY_SHARE = 5, 0.5
_CLINGING_SHARE, _STOP_STAYS_SHARE = 0.85, 0.7
_LIGHT_VERBS = {"be", "is", "are", "was", "were", "been", "am", "'s", "has", "have", "had"}

Indices = NDArray[np.integer]
Floats = NDArray[np.float64]


class Negatives(NamedTuple):
    sequence: NDArray[np.int32]
    originals: Indices  # [sentence] the one that it is a copy of
    absurdity: Floats  # [sentence] from 0 to 1, a guess at whether it is nonsense

    @staticmethod
    def of(sequence: NDArray[np.int32], changed: Indices, absurdity: Floats) -> "Negatives":
        """The changed sentences of a sequence, without the others."""
        is_changed = np.isin(np.arange(len(lengths(sequence))), changed)
        return Negatives(select(sequence, is_changed), changed, absurdity)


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


def _is_usable(arcs: NDArray[np.void]) -> NDArray[np.bool_]:
    is_known = (arcs["slot"] > 0) & (arcs["confidence"] > _LEAST_CONFIDENCE)
    return np.asarray(is_known & (arcs["flags"] & Flag.NEGATED == 0))


def bare_clauses(
    model: PlausibilityModel, text: PennText, random: np.random.Generator, *, recast: bool
) -> list[list[str]]:
    """The text's subjects, verbs and objects with nothing around them, active or passive.

    Real sentences are seldom so plain, and so say little of how far their arcs can be trusted.
    With `recast`, nouns for people stand in for names and pronouns. Without, only clauses whose
    subject is such a noun already are kept.
    """
    words, sequence, _ = text
    analysis = model.analyse(text)
    role, head, noun, marker, flags, slots, nouns = (analysis.arcs[name] for name in _FIELDS)
    lexicon, tags = model.preferences.lexicon, analysis.tokens.tags
    usable = _is_usable(analysis.arcs) & (marker < 0) & (flags & Flag.BEFORE_OF == 0)
    is_common = np.isin(tags[noun], _COMMON_NOUNS)
    is_person = lexicon.profiles.nouns[nouns, lexicon.class_names.index("person")] > 0.8 * UNIT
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
        agent, patient = (words[rows[arc]].lower() for arc in (subjects[head[at]], at))
        tag = random.choice(["VBD", "VBD", "VBN", "VBN", "VBZ"])
        if verb := forms.get((slots[at], tag), "").lower():
            was = "were" if PENN_TAGS[tags[noun[at]]] == "NNS" else "was"
            active = [agent, verb, "the", patient]
            passive = [patient, was, verb, "by", "the", agent]
            clauses.append(["The", *(passive if tag == "VBN" else active), "."])
    return clauses


def _donors(
    groups: Indices, words: Indices, appeal: Floats, random: np.random.Generator
) -> Indices:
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


def other_objects(
    model: PlausibilityModel, text: PennText, random: np.random.Generator
) -> Negatives:
    """Copies whose object is another that the verb takes: less typical, but not nonsense."""
    analysis = model.analyse(text)
    arcs = analysis.arcs[(analysis.arcs["role"] == Role.OBJECT) & (analysis.arcs["slot"] > 0)]
    positions, nouns = arcs["dependent"], arcs["noun"]
    groups = arcs["slot"] * len(PENN_TAGS) + analysis.tokens.tags[positions]
    donors = _donors(groups, nouns, np.ones(len(nouns)), random)[:, 0]
    differs = nouns[donors] != nouns
    changed = text.sequence.copy()
    changed[positions[differs]] = text.sequence[positions[donors[differs]]]
    originals = np.unique(analysis.sentences["end"].searchsorted(positions[differs]))
    return Negatives.of(changed, originals, np.zeros(len(originals)))


def _replacements(
    profiles: Profiles, slots: Indices, nouns: Indices, random: np.random.Generator
) -> tuple[tuple[Indices, Indices], Floats]:
    """Pick one of each item's pairs [item, try], and say how far the labels object to it."""
    products = profiles.slots[slots, CLASSES].astype(np.int16) * profiles.nouns[nouns, CLASSES]
    objections = (1 - products.sum(axis=-1) / UNIT**2).clip(0, 1)
    is_picky = random.random(len(objections)) < _PICKY_SHARE
    picks = np.arange(len(objections)), (objections > 0.8).argmax(axis=1) * is_picky
    return picks, objections[picks]


def _race(
    rates: Floats, sentences: Indices, random: np.random.Generator
) -> tuple[Indices, Indices]:
    """Draw one change and arc in each sentence, in proportion to rates [change, arc]."""
    change, arc = np.nonzero(rates)
    order = np.lexsort((random.exponential(1 / rates[change, arc]), sentences[arc]))
    winners = order[np.unique(sentences[arc[order]], return_index=True)[1]]
    return change[winners], arc[winners]


def clashes(model: PlausibilityModel, text: PennText, random: np.random.Generator) -> Negatives:
    """Copies with one noun or head replaced, or with a subject and an object swapped."""
    words, sequence, _ = text
    analysis = model.analyse(text)
    profiles, tags = model.preferences.lexicon.profiles, analysis.tokens.tags
    arcs = analysis.arcs[_is_usable(analysis.arcs)]
    role, head, noun, marker, flags, slots, nouns = (arcs[name] for name in _FIELDS)
    is_common = np.isin(tags[noun], _COMMON_NOUNS)

    concreteness = 1 + _CONCRETE_BONUS * profiles.noun_traits[nouns, _CONCRETENESS] / UNIT
    groups = 2 * tags[noun].astype(int) + (sequence[noun - 1] == BOUNDARY)
    donors = _donors(groups, nouns, concreteness, random)
    picks, noun_absurdity = _replacements(profiles, slots[:, None], nouns[donors], random)
    new_noun = noun[donors[picks]]
    donors = _donors(role * len(PENN_TAGS) + tags[head], slots, np.ones(len(slots)), random)
    picks, head_absurdity = _replacements(profiles, slots[donors], nouns[:, None], random)
    new_head = head[donors[picks]]

    other = np.arange(len(head))
    objects = {head[at]: at for at in np.flatnonzero((role == Role.OBJECT) & is_common)}
    for at in np.flatnonzero((role == Role.SUBJECT) & is_common):
        other[at] = objects.get(head[at], at)
    # Swapping two nouns makes nonsense mostly where just one of them can act.
    animacy = profiles.noun_traits[nouns, _ANIMACY] / UNIT
    swap_absurdity = abs(animacy - animacy[other])

    is_plain = flags & (Flag.COMPOUND | Flag.BEFORE_OF) == 0
    is_light = np.array([word.lower() in _LIGHT_VERBS for word in words])[sequence[head]]
    rates = np.array(
        [is_common * (0.3 + is_plain), (marker < 0) | (role > Role.ADJECTIVE), swap_absurdity]
    )
    rates *= np.where(role == Role.PREPOSITIONAL_OBJECT, 0.25, 1) * np.where(is_light, 0.1, 1)
    sentences = analysis.sentences["end"].searchsorted(noun)
    change, arc = _race(rates * np.array(_RATES)[:, None], sentences, random)

    changed = sequence.copy()
    at = arc[change == _NOUN]
    changed[noun[at]] = sequence[new_noun[at]]
    at = arc[change == _HEAD]
    changed[head[at]] = sequence[new_head[at]]
    at = arc[change == _SWAP]
    changed[noun[at]], changed[noun[other[at]]] = sequence[noun[other[at]]], sequence[noun[at]]
    _mend_articles(words, changed)
    absurdity = np.array([noun_absurdity, head_absurdity, swap_absurdity])[change, arc]
    return Negatives.of(changed, sentences[arc], absurdity)
