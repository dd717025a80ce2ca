"""Lays out the checker's lexicon: its entries, and the profiles of its nouns and slots."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...plausibility.arguments.finder import Role, RoleFinder
from ...plausibility.model import PennText
from ...plausibility.preferences import lexicon as layout
from ...plausibility.preferences.lexicon import CLASSES, SLOTS_PER_VERB, TOPIC, UNIT, Lexicon
from ...storage import Stored, pack_strings
from ..vectors import WordVectors, unit_rows
from . import knowledge, words
from .knowledge import CLASS_NAMES, classes_named
from .wordnet import ADJECTIVE, NOUN, VERB, Reader, WordNet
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
    admitted: NDArray[np.float32]  # [class]
    is_labelled: bool


class Draft(NamedTuple):
    """A lexicon without embeddings, and what they are learned from."""

    lexicon: Lexicon
    noun_words: list[str]
    hypernyms: list[dict[int, float]]  # the weight of each synset above each noun
    slots: list[Slot]


def _slot(head: str, role: Role, marker: str, label: NDArray[np.float32] | None) -> Slot:
    """Without a label, a slot admits anything."""
    admitted = classes_named("ANY") if label is None else label
    return Slot(head, role, marker, admitted, is_labelled=label is not None)


def _labelled_slots(
    heads: list[str], role: Role, labels: dict[str, NDArray[np.float32]], wordnet: WordNet
) -> list[Slot]:
    admitted = knowledge.spread(labels, wordnet, heads)
    return [
        Slot(head, role, "", classes, head in labels)
        for head, classes in zip(heads, admitted, strict=True)
    ]


def _count_prepositions(
    texts: Sequence[PennText], roles: RoleFinder, verb_of: dict[str, str]
) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text in texts:
        arcs = roles.find(text.sequence, np.asarray(text.tags), roles.featurize(text.words))
        arcs = arcs[arcs["role"] == Role.PREPOSITIONAL_OBJECT]
        heads, markers = (text.sequence[arcs[name]].tolist() for name in ("head", "marker"))
        for (head, marker), count in Counter(zip(heads, markers, strict=True)).items():
            counts[f"{verb_of.get(text.words[head])}+{text.words[marker]}"] += count
    return counts


def _topics(vectors: NDArray[np.float32], basis_from: NDArray[np.float32]) -> NDArray[np.float32]:
    """Unit vectors in the main directions of `basis_from`, which are given equal weight."""
    centre = basis_from.mean(axis=0)
    variances, directions = np.linalg.eigh(np.cov(basis_from.T))
    basis = (directions / variances**0.25)[:, TOPIC.start - TOPIC.stop :]
    return unit_rows((vectors - centre) @ basis) * vectors.any(axis=1, keepdims=True)


def _profiles(classes: NDArray[np.float32], topics: NDArray[np.float32]) -> NDArray[np.int8]:
    profiles = np.zeros((len(classes), layout.PROFILE_WIDTH), np.int8)
    profiles[:, CLASSES], profiles[:, TOPIC] = np.rint(UNIT * classes), np.rint(UNIT * topics)
    return profiles


def _hypernyms(wordnet: WordNet, senses: dict[int, float]) -> dict[int, float]:
    above: dict[int, float] = defaultdict(float)
    for synset, weight in senses.items():
        for ancestor in wordnet.ancestors(synset):
            above[ancestor] += weight
    return above


class _Entries(defaultdict[str, NDArray[np.void]]):
    def __init__(self) -> None:
        super().__init__(lambda: np.zeros((), layout.ENTRY))
        self[""]  # makes row 0, for words that are not listed

    def offer(self, forms: Sequence[str], field: str, row: int) -> None:
        """Give the forms a row, unless they have one."""
        for form in forms:
            self[form][field] = self[form][field] or row

    def add_lemmas(
        self, lemmas: dict[str, list[str]], rows: range, base: str, inflected: str
    ) -> None:
        """A form that is a lemma and an inflection, as "found" is, depends on the field."""
        for lemma, row in zip(lemmas, rows, strict=True):
            self.offer([lemma], base, row)
        for forms, row in zip(lemmas.values(), rows, strict=True):
            self.offer(forms, inflected, row)
            self.offer(forms, base, row)
        for lemma, row in zip(lemmas, rows, strict=True):
            self.offer([lemma], inflected, row)

    def add_names(self, usage: Usage, people: set[str]) -> None:
        """At the start of a sentence a capital says nothing, so "Stone" can be a stone."""
        for form, entry in list(self.items()):
            as_name, as_noun = usage.names[form.title()], usage.nouns[form]
            if as_name <= 3 * as_noun and entry["noun"] != _SOMEBODY:
                entry["opening_name"] = entry["noun"]
                entry["may_be_firm"] = as_name > _OFTEN_A_NAME * as_noun
        for name in sorted(people):
            self[name] = self.get(name.lower(), self[""]).copy()
            self[name][["noun", "name", "opening_name"]] = _SOMEBODY


def _add_is_a_slots(entries: _Entries, slots: list[Slot], classes: NDArray[np.float32]) -> None:
    """A slot for the X of "X is a Y", which all nouns Y of one class share."""
    for entry in entries.values():
        if entry["noun"]:
            entry["is_a"] = len(slots) + classes[entry["noun"]].argmax()
    labels = knowledge.read_labels("is_a.txt")
    slots += [_slot(name, Role.IS_NOUN, "", labels.get(name)) for name in CLASS_NAMES]


def _add_preposition_slots(
    entries: _Entries, slots: list[Slot], verbs: list[str], counts: Counter[str]
) -> NDArray[np.uint16]:
    """A slot for each common or labelled "verb+preposition". Returns them [verb, preposition]."""
    labels = knowledge.read_labels("prepositions.txt")
    markers = knowledge.read_lists("words.txt")["prepositions"]
    table = np.zeros((len(verbs) + 1, len(markers) + 1), np.uint16)
    for column, marker in enumerate(markers, 1):
        entries.offer([marker], "preposition", column)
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
    reader = Reader(wordnet_folder)
    noun_net, verb_net, adjective_net = (WordNet(reader, part) for part in (NOUN, VERB, ADJECTIVE))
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
    classes = words.classes_of_nouns(noun_net, list(nouns), senses, noun_vectors[_FIRST_NOUN:])
    classes = np.vstack([classes_named(""), classes_named("person"), classes])
    entries = _Entries()
    entries.offer(knowledge.read_lists("words.txt")["pronouns"], "noun", _SOMEBODY)
    entries.add_lemmas(nouns, range(_FIRST_NOUN, len(noun_words)), "noun", "noun")
    for word in knowledge.read_lists("words.txt")["vague"]:
        entries[word]["noun"] = 0

    # A verb's slots are found by division, so row 0 takes the place of a whole verb.
    slots = [Slot("", Role.SUBJECT, "", classes_named(""), False)] * SLOTS_PER_VERB
    by_role = [_labelled_slots(list(verbs), *labels, verb_net) for labels in verb_labels.items()]
    slots += [slot for of_verb in zip(*by_role, strict=True) for slot in of_verb]
    verb_rows = range(SLOTS_PER_VERB, len(slots), SLOTS_PER_VERB)
    entries.add_lemmas(verbs, verb_rows, "base_verb", "inflected_verb")

    adjective_rows = range(len(slots), len(slots) + len(adjectives))
    entries.add_lemmas(adjectives, adjective_rows, "adjective", "adjective")
    slots += _labelled_slots(list(adjectives), Role.ADJECTIVE, adjective_labels, adjective_net)

    _add_is_a_slots(entries, slots, classes)
    verb_of = {form: slots[entry["inflected_verb"]].head for form, entry in entries.items()}
    counts = _count_prepositions(texts, roles, verb_of)
    preposition_slots = _add_preposition_slots(entries, slots, list(verbs), counts)
    for number, word in enumerate(words.commonest_words(texts, layout.COMMON_WORDS - 1), 1):
        entries.offer([word], "common_word", number)
    entries.add_names(usage, words.names_of_people(usage, vectors))

    admitted = np.array([slot.admitted for slot in slots])
    common = noun_vectors[_FIRST_NOUN:][[usage.nouns[noun] > _TOPIC_NOUN_COUNT for noun in nouns]]
    noun_traits = [classes @ classes_named("AGENT"), classes @ classes_named("PHYSICAL")]
    slot_traits = [1 - admitted @ classes.mean(axis=0), [slot.is_labelled for slot in slots]]
    arrays = {
        "kinds": pack_strings(CLASS_NAMES),
        "forms": pack_strings(entries),
        "entries": np.array(list(entries.values()))[:, None].view(np.uint16),
        "preposition_slots": preposition_slots,
        "nouns": _profiles(classes, _topics(noun_vectors, common)),
        "slots": _profiles(admitted, _topics(vectors([slot.head for slot in slots]), common)),
        "noun_traits": np.rint(UNIT * np.column_stack(noun_traits)).astype(np.int8),
        "slot_traits": np.rint(UNIT * np.column_stack(slot_traits)).astype(np.int8),
    }
    lexicon = Lexicon(Stored(layout.KIND, {"has_habits": False}, arrays))
    hypernyms = [_hypernyms(noun_net, each) for each in senses]
    return Draft(lexicon, noun_words, [{}, {}, *hypernyms], slots)
