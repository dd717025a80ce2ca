"""What is known of English words apart from any corpus counts: lemmas and semantic classes.

A slot is a place that a noun can fill, such as the object of "eat" or the noun after "ripe". Nouns
and slots each have a profile, in three parts that are compared by dot products. Row 0 of both
stands for a word that is not known.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...fields import hash_packed
from ...kernels.compiled import kernel
from ...kernels.hashing import KeyIndex
from ...kernels.instructions import lesser, prefetch
from ...storage import Stored, pack_strings, require
from ...words import lower_case
from ..arguments.finder import PENN_TAGS, Records, Role

KIND = "lexicon"

CLASS_COUNT, PROFILE_WIDTH = 48, 128
# A profile's parts.
CLASSES = slice(0, CLASS_COUNT)  # a noun's share of each class, or how far a slot admits each
EMBEDDING = slice(CLASS_COUNT, 80)  # a slot's times a noun's is their pointwise mutual information
TOPIC = slice(80, PROFILE_WIDTH)  # a unit vector of meaning
# What 1.0 is stored as.
UNIT, EMBEDDING_UNIT = 127, 32

_FIELDS = (
    *("noun", "name", "opening_name"),  # its noun, by its tag and its place in the sentence
    *("base_verb", "inflected_verb", "adjective", "is_a"),  # its slots
    "preposition",  # its column of `preposition_slots`
    "may_be_firm",  # 1 for a noun that is also a name, such as "apple"
    "common_word",  # its number among the commonest words, or 0
)
ENTRY = np.dtype([(name, np.uint16) for name in _FIELDS])
COMMON_WORDS = 256
# A verb's entry is its first slot. Its slots follow in the order of the first three roles.
SLOTS_PER_VERB = 3

_AHEAD = 16  # how many arcs early the entries are fetched
_FIRM = "institution"
_BASE, _PRESENT, _PROPER, _PROPER_PLURAL = map(PENN_TAGS.index, ("VB", "VBP", "NNP", "NNPS"))
_PREPOSITIONAL, _IS_NOUN = int(Role.PREPOSITIONAL_OBJECT), int(Role.IS_NOUN)


class Profiles(NamedTuple):
    nouns: NDArray[np.int8]  # [noun, PROFILE_WIDTH]
    slots: NDArray[np.int8]  # [slot, PROFILE_WIDTH]
    noun_traits: NDArray[np.int8]  # [noun, 2] animacy and concreteness
    slot_traits: NDArray[np.int8]  # [slot, 2] strictness, and whether it has a label of its own


@kernel
def _resolve(
    arcs: Records,
    sequence: NDArray[np.int32],
    entries: Records,
    tags: NDArray[np.uint8],
    preposition_slots: NDArray[np.uint16],
    admits_firms: NDArray[np.bool_],
) -> None:
    for index in range(len(arcs)):
        arc, coming = arcs[index], arcs[lesser(index + _AHEAD, len(arcs) - 1)]
        prefetch(entries, sequence[coming["head"]])
        prefetch(entries, sequence[coming["dependent"]])
        head, dependent = entries[sequence[arc["head"]]], entries[sequence[arc["dependent"]]]
        role, head_tag, noun_tag = arc["role"], tags[arc["head"]], tags[arc["dependent"]]
        noun, opens_sentence = dependent["noun"], not sequence[arc["dependent"] - 1]
        if noun_tag in (_PROPER, _PROPER_PLURAL):
            noun = dependent["opening_name"] if opens_sentence else dependent["name"]
        verb = head["base_verb"] if head_tag in (_BASE, _PRESENT) else head["inflected_verb"]
        slot = verb + role if verb and role < SLOTS_PER_VERB else 0
        if role == _PREPOSITIONAL:
            preposition = entries[sequence[arc["marker"]]]["preposition"]
            slot = preposition_slots[verb // SLOTS_PER_VERB, preposition]
        elif role > _PREPOSITIONAL:
            slot = head["is_a"] if role == _IS_NOUN else head["adjective"]
        is_firm = opens_sentence and dependent["may_be_firm"] > 0 and admits_firms[slot]
        is_known = slot > 0 and noun > 0 and not is_firm
        arc["slot"], arc["noun"] = slot * is_known, noun * is_known


class Lexicon:
    def __init__(self, stored: Stored) -> None:
        require(stored.kind == KIND, f"the lexicon is of the kind {stored.kind!r}")
        self.stored = stored
        self.class_names = names = stored.strings("kinds")
        self.has_embeddings = stored.setting("has_habits", bool)
        self.profiles = Profiles(*(stored.array(name, np.int8, 2) for name in Profiles._fields))
        nouns, slots, noun_traits, slot_traits = self.profiles
        self._preposition_slots = stored.array("preposition_slots", np.uint16, 2)
        entries = stored.array("entries", np.uint16, 2)
        forms = hash_packed(stored.array("forms", np.uint8))
        self._forms = KeyIndex(forms)
        require(len(names) == CLASS_COUNT and _FIRM in names, "the semantic classes are wrong")
        require(
            nouns.shape[1] == slots.shape[1] == PROFILE_WIDTH
            and (noun_traits.shape, slot_traits.shape) == ((len(nouns), 2), (len(slots), 2)),
            "the lexicon's profiles have the wrong shape",
        )
        require(
            0 < len(forms) == self._forms.count and entries.shape == (len(forms), len(_FIELDS)),
            "the lexicon's entries do not match its words",
        )
        top = dict(zip(_FIELDS, entries.max(axis=0).tolist(), strict=True))
        verb_slots = max(top["base_verb"], top["inflected_verb"]) + SLOTS_PER_VERB
        verbs, prepositions = self._preposition_slots.shape
        require(
            max(top["noun"], top["name"], top["opening_name"]) < len(nouns)
            and verb_slots <= min(len(slots), verbs * SLOTS_PER_VERB)
            and top["preposition"] < prepositions
            and max(top["adjective"], top["is_a"], self._preposition_slots.max()) < len(slots),
            "a word of the lexicon points outside its tables",
        )
        self._entries, self._is_filled = entries.view(ENTRY)[:, 0], entries.any(axis=1)
        self._admits_firms = slots[:, names.index(_FIRM)] > UNIT // 2

    def featurize(self, words: Sequence[str]) -> tuple[Records, NDArray[np.bool_]]:
        """Each word's ENTRY, and whether that says anything.

        A person's name is listed with its capital.
        """
        forms = pack_strings([*words, *map(lower_case, words)])
        as_written, lowered = self._forms.rows(hash_packed(forms)).reshape(2, -1)
        rows = np.where(as_written < 0, lowered, as_written)
        # Clipping gives a word that is missing row 0.
        return self._entries.take(rows, mode="clip"), self._is_filled.take(rows, mode="clip")

    def resolve(
        self, arcs: Records, sequence: NDArray[np.int32], entries: Records, tags: NDArray[np.uint8]
    ) -> None:
        """Fill in each arc's `slot` and `noun`. Both are 0 if either is not known."""
        _resolve(arcs, sequence, entries, tags, self._preposition_slots, self._admits_firms)

    def without_embeddings(self) -> "Lexicon":
        """The same words and classes, without what a corpus taught about their company."""
        slots = self.profiles.slots.copy()
        slots[:, EMBEDDING] = 0
        arrays = {**self.stored.arrays, "slots": slots}
        return Lexicon(replace(self.stored, meta={"has_habits": False}, arrays=arrays))
