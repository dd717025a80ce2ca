"""Lays out the checker's lexicon: its entries, and the profiles of its nouns and slots."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...plausibility.arguments.finder import Role, RoleFinder
from ...plausibility.preferences import lexicon as layout
from ...plausibility.preferences.lexicon import (
    HABITS,
    PROFILE_WIDTH,
    SLOTS_PER_VERB,
    TOPIC,
    UNIT,
    Lexicon,
)
from ...plausibility.training import PennText
from ...storage import Stored, pack_strings
from ..vectors import WordVectors, unit_rows
from . import knowledge, words
from .knowledge import KIND_NAMES, kinds_named
from .wordnet import ADJECTIVE, NOUN, VERB, WordNet
from .words import Usage

_LEAST_NOUN_COUNT, _LEAST_VERB_COUNT, _LEAST_ADJECTIVE_COUNT = 3, 10, 10
_LEAST_PREPOSITION_COUNT = 40
# Nouns that are commoner than this choose the directions of the topic vectors.
_TOPIC_NOUN_COUNT = 20
# The noun that stands for any person who is named or referred to.
_SOMEBODY = 1
_FIRST_NOUN = _SOMEBODY + 1
# A noun with its capital is taken for a name too if it is one in this share of its uses.
_OFTEN_A_NAME = 0.1


class Slot(NamedTuple):
    head: str
    role: Role
    marker: str
    admitted: NDArray[np.float32]  # [kind]
    is_labelled: bool


class Draft(NamedTuple):
    """A lexicon without habits, and what they are learned from."""

    lexicon: Lexicon
    noun_words: list[str]
    noun_classes: list[dict[int, float]]  # the weight of each synset above each noun
    slots: list[Slot]


def _slot(head: str, role: Role, marker: str, label: NDArray[np.float32] | None) -> Slot:
    """Without a label, a slot admits anything."""
    admitted = kinds_named("ANY") if label is None else label
    return Slot(head, role, marker, admitted, is_labelled=label is not None)


def _labelled_slots(
    heads: list[str], role: Role, labels: dict[str, NDArray[np.float32]], wordnet: WordNet
) -> list[Slot]:
    admitted = knowledge.spread(labels, wordnet, heads)
    return [
        Slot(head, role, "", kinds, head in labels)
        for head, kinds in zip(heads, admitted, strict=True)
    ]


def _count_prepositions(
    texts: Sequence[PennText], roles: RoleFinder, verb_of: dict[str, str]
) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text in texts:
        links = roles.find(text.sequence, np.asarray(text.tags), *roles.describe(text.words))
        chosen = links.role == Role.PREPOSITIONAL_OBJECT
        heads, markers = (text.sequence[at[chosen]].tolist() for at in (links.head, links.marker))
        for (head, marker), count in Counter(zip(heads, markers, strict=True)).items():
            counts[f"{verb_of.get(text.words[head])}+{text.words[marker]}"] += count
    return counts


def _topics(vectors: NDArray[np.float32], basis_from: NDArray[np.float32]) -> NDArray[np.float32]:
    """Unit vectors in the main directions of `basis_from`, which are given equal weight."""
    centre = basis_from.mean(axis=0)
    variances, directions = np.linalg.eigh(np.cov(basis_from.T))
    basis = (directions / variances**0.25)[:, TOPIC - PROFILE_WIDTH :]
    return unit_rows((vectors - centre) @ basis) * vectors.any(axis=1, keepdims=True)


def _profiles(kinds: NDArray[np.float32], topics: NDArray[np.float32]) -> NDArray[np.int8]:
    profiles = np.zeros((len(kinds), PROFILE_WIDTH), np.int8)
    profiles[:, :HABITS], profiles[:, TOPIC:] = np.rint(UNIT * kinds), np.rint(UNIT * topics)
    return profiles


def _noun_classes(wordnet: WordNet, senses: list[dict[int, float]]) -> list[dict[int, float]]:
    classes = []
    for weights in senses:
        above: dict[int, float] = defaultdict(float)
        for synset, weight in weights.items():
            for ancestor in wordnet.ancestors(synset):
                above[ancestor] += weight
        classes.append(above)
    return classes


class _Entries(defaultdict[str, NDArray[np.uint16]]):
    def __init__(self) -> None:
        super().__init__(lambda: np.zeros(layout.ENTRY_WIDTH, np.uint16))
        self[""]  # makes row 0, for words that are not listed

    def offer(self, forms: Sequence[str], column: int, row: int) -> None:
        """Give the forms a row, unless they have one."""
        for form in forms:
            self[form][column] = self[form][column] or row

    def add_lemmas(
        self, lemmas: dict[str, list[str]], rows: range, base_column: int, inflected_column: int
    ) -> None:
        """A form that is a lemma and an inflection, as "found" is, depends on the column."""
        for lemma, row in zip(lemmas, rows, strict=True):
            self.offer([lemma], base_column, row)
        for forms, row in zip(lemmas.values(), rows, strict=True):
            self.offer(forms, inflected_column, row)
            self.offer(forms, base_column, row)
        for lemma, row in zip(lemmas, rows, strict=True):
            self.offer([lemma], inflected_column, row)

    def add_names(self, usage: Usage, people: set[str]) -> None:
        """At the start of a sentence a capital says nothing, so "Stone" can be a stone."""
        for form, entry in list(self.items()):
            as_name, as_noun = usage.names[form.title()], usage.nouns[form]
            if as_name <= 3 * as_noun and entry[layout.NOUN] != _SOMEBODY:
                entry[layout.OPENING_NOUN] = entry[layout.NOUN]
                entry[layout.MAY_BE_FIRM] = as_name > _OFTEN_A_NAME * as_noun
        for name in sorted(people):
            self[name] = self.get(name.lower(), self[""]).copy()
            self[name][[layout.NOUN, layout.NAME, layout.OPENING_NOUN]] = _SOMEBODY


def _add_is_a_slots(entries: _Entries, slots: list[Slot], kinds: NDArray[np.float32]) -> None:
    """A slot for the X of "X is a Y", which all nouns Y of one kind share."""
    for entry in entries.values():
        if entry[layout.NOUN]:
            entry[layout.IS_A] = len(slots) + kinds[entry[layout.NOUN]].argmax()
    labels = knowledge.read_labels("classes.txt")
    slots += [_slot(kind, Role.IS_NOUN, "", labels.get(kind)) for kind in KIND_NAMES]


def _add_preposition_slots(
    entries: _Entries, slots: list[Slot], verbs: list[str], counts: Counter[str]
) -> NDArray[np.uint16]:
    """A slot for each common or labelled "verb+preposition". Returns them [verb, preposition]."""
    labels = knowledge.read_labels("prepositions.txt")
    markers = knowledge.read_lists("words.txt")["prepositions"]
    table = np.zeros((len(verbs) + 1, len(markers) + 1), np.uint16)
    for column, marker in enumerate(markers, 1):
        entries.offer([marker], layout.PREPOSITION, column)
        for row, verb in enumerate(verbs, 1):
            key = f"{verb}+{marker}"
            if counts[key] >= _LEAST_PREPOSITION_COUNT or key in labels:
                table[row, column] = len(slots)
                slots.append(_slot(verb, Role.PREPOSITIONAL_OBJECT, marker, labels.get(key)))
    return table


def draft_lexicon(
    texts: Sequence[PennText], roles: RoleFinder, wordnet_folder: Path, vectors: WordVectors
) -> Draft:
    usage = Usage.of(texts)
    noun_net, verb_net, adjective_net = (
        WordNet(wordnet_folder, part) for part in (NOUN, VERB, ADJECTIVE)
    )
    verb_labels = knowledge.read_verb_labels()
    adjective_labels = knowledge.read_labels("adjectives.txt")
    nouns = words.forms_of_lemmas(
        noun_net, usage.nouns, vectors, _LEAST_NOUN_COUNT, knowledge.everyday_nouns(noun_net)
    )
    nouns |= words.unlisted_nouns([noun_net, verb_net, adjective_net], usage.nouns, vectors)
    verbs = words.forms_of_lemmas(
        verb_net, usage.verbs, vectors, _LEAST_VERB_COUNT, set(verb_labels[Role.SUBJECT])
    )
    adjectives = words.forms_of_lemmas(
        adjective_net, usage.adjectives, vectors, _LEAST_ADJECTIVE_COUNT, set(adjective_labels)
    )
    adjectives |= {word: [] for word in adjective_labels if word not in adjectives}

    senses = words.noun_senses(noun_net, nouns)
    noun_words = ["", "someone", *nouns]
    noun_vectors = vectors(noun_words)
    kinds = words.kinds_of_nouns(noun_net, list(nouns), senses, noun_vectors[_FIRST_NOUN:])
    kinds = np.vstack([kinds_named(""), kinds_named("person"), kinds])
    entries = _Entries()
    entries.offer(knowledge.read_lists("words.txt")["pronouns"], layout.NOUN, _SOMEBODY)
    entries.add_lemmas(nouns, range(_FIRST_NOUN, len(noun_words)), layout.NOUN, layout.NOUN)
    for word in knowledge.read_lists("words.txt")["vague"]:
        entries[word][layout.NOUN] = 0

    # A verb's slots are found by division, so row 0 takes the place of a whole verb.
    slots = [Slot("", Role.SUBJECT, "", kinds_named(""), False)] * SLOTS_PER_VERB
    by_role = [_labelled_slots(list(verbs), *labels, verb_net) for labels in verb_labels.items()]
    slots += [slot for of_verb in zip(*by_role, strict=True) for slot in of_verb]
    verb_rows = range(SLOTS_PER_VERB, len(slots), SLOTS_PER_VERB)
    entries.add_lemmas(verbs, verb_rows, layout.BASE_VERB, layout.INFLECTED_VERB)

    adjective_rows = range(len(slots), len(slots) + len(adjectives))
    entries.add_lemmas(adjectives, adjective_rows, layout.ADJECTIVE, layout.ADJECTIVE)
    slots += _labelled_slots(list(adjectives), Role.ADJECTIVE, adjective_labels, adjective_net)

    _add_is_a_slots(entries, slots, kinds)
    verb_of = {form: slots[entry[layout.INFLECTED_VERB]].head for form, entry in entries.items()}
    counts = _count_prepositions(texts, roles, verb_of)
    preposition_slots = _add_preposition_slots(entries, slots, list(verbs), counts)
    for number, word in enumerate(words.commonest_words(texts, layout.COMMON_WORDS - 1), 1):
        entries.offer([word], layout.COMMON_WORD, number)
    entries.add_names(usage, words.names_of_people(usage, vectors))

    admitted = np.array([slot.admitted for slot in slots])
    common = noun_vectors[_FIRST_NOUN:][[usage.nouns[noun] > _TOPIC_NOUN_COUNT for noun in nouns]]
    noun_traits = [kinds @ kinds_named("AGENT"), kinds @ kinds_named("PHYSICAL")]
    slot_traits = [1 - admitted @ kinds.mean(axis=0), [slot.is_labelled for slot in slots]]
    arrays = {
        "kinds": pack_strings(KIND_NAMES),
        "forms": pack_strings(entries),
        "entries": np.array(list(entries.values())),
        "preposition_slots": preposition_slots,
        "nouns": _profiles(kinds, _topics(noun_vectors, common)),
        "slots": _profiles(admitted, _topics(vectors([slot.head for slot in slots]), common)),
        "noun_traits": np.rint(UNIT * np.column_stack(noun_traits)).astype(np.int8),
        "slot_traits": np.rint(UNIT * np.column_stack(slot_traits)).astype(np.int8),
    }
    lexicon = Lexicon(Stored(layout.KIND, {"has_habits": False}, arrays))
    return Draft(lexicon, noun_words, [{}, {}, *_noun_classes(noun_net, senses)], slots)
