"""What is known of English words apart from any corpus counts: their lemmas and their kinds.

A slot is a place that a noun can fill, such as the object of "eat" or the noun after "ripe". Nouns
and slots each have a profile, in three parts that are compared by dot products. Row 0 of both
stands for a word that is not known.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...kernels.hashing import KeyIndex
from ...kernels.instructions import lesser, prefetch
from ...ngram.fields import hash_joined, hash_packed, join_words
from ...storage import Stored, require
from ..arguments.finder import DEPENDENT, HEAD, MARKER, PENN_TAGS, ROLE, Role

KIND = "lexicon"

# A profile's parts. KINDS: a noun's share of each kind, or how far a slot admits each kind.
# HABITS: their product is the pair's mutual information. TOPIC: a unit vector of meaning.
KINDS, HABITS, TOPIC, PROFILE_WIDTH = 0, 48, 80, 128
# What 1.0 is stored as.
UNIT, HABIT_UNIT = 127, 32

# Columns of a word's entry.
(
    NOUN,  # its noun when it is tagged as a common noun,
    NAME,  # as a name in mid-sentence,
    OPENING_NOUN,  # and as a name at the start of a sentence
    BASE_VERB,  # this and the next three are slots
    INFLECTED_VERB,
    ADJECTIVE,
    IS_A,
    PREPOSITION,
    MAY_BE_FIRM,  # 1 for a noun that is also a name, such as "apple"
    COMMON_WORD,  # its number among the commonest words, or 0
) = range(10)
ENTRY_WIDTH = 10
COMMON_WORDS = 256
# A verb's entry is its first slot. Its slots follow in the order of the first three roles.
SLOTS_PER_VERB = 3

_AHEAD = 16  # how many links early the entries are fetched
_FIRM = "institution"
_BASE, _PRESENT, _PROPER, _PROPER_PLURAL = map(PENN_TAGS.index, ("VB", "VBP", "NNP", "NNPS"))
_PREPOSITIONAL, _IS_NOUN = int(Role.PREPOSITIONAL_OBJECT), int(Role.IS_NOUN)


@kernel
def _resolve(
    sequence: NDArray[np.int32],
    entries: NDArray[np.uint16],
    tags: NDArray[np.uint8],
    links: NDArray[np.int32],
    preposition_slots: NDArray[np.uint16],
    admits_firms: NDArray[np.bool_],
    pairs: NDArray[np.int32],
) -> None:
    """Write each link's slot and noun to pairs [link, 2]. Both are 0 if either is not known."""
    for link in range(len(links)):
        for column in HEAD, DEPENDENT:
            coming = links[lesser(link + _AHEAD, len(links) - 1), column]
            prefetch(entries, sequence[coming] * ENTRY_WIDTH)
        role, head, dependent = links[link, ROLE], links[link, HEAD], links[link, DEPENDENT]
        column = NOUN
        if tags[dependent] == _PROPER or tags[dependent] == _PROPER_PLURAL:
            column = NAME if sequence[dependent - 1] else OPENING_NOUN
        noun = entries[sequence[dependent], column]
        column = BASE_VERB if tags[head] == _BASE or tags[head] == _PRESENT else INFLECTED_VERB
        if role > _PREPOSITIONAL:
            column = IS_A if role == _IS_NOUN else ADJECTIVE
        slot = np.int64(entries[sequence[head], column])
        if role == _PREPOSITIONAL:
            preposition = entries[sequence[links[link, MARKER]], PREPOSITION]
            slot = np.int64(preposition_slots[slot // SLOTS_PER_VERB, preposition])
        elif role < _PREPOSITIONAL:
            slot = (slot + role) * (slot > 0) * (role < SLOTS_PER_VERB)
        if admits_firms[slot] and not sequence[dependent - 1]:
            slot *= entries[sequence[dependent], MAY_BE_FIRM] == 0
        pairs[link, 0], pairs[link, 1] = slot * (noun > 0), noun * (slot > 0)


class Lexicon:
    def __init__(self, stored: Stored) -> None:
        require(stored.kind == KIND, f"the lexicon is of the kind {stored.kind!r}")
        self.stored = stored
        self.kinds = stored.strings("kinds")
        self.nouns = stored.array("nouns", np.int8, 2)
        self.slots = stored.array("slots", np.int8, 2)
        self.noun_traits = stored.array("noun_traits", np.int8, 2)  # animacy, concreteness
        self.slot_traits = stored.array("slot_traits", np.int8, 2)  # strictness, has its own label
        self.has_habits = stored.setting("has_habits", bool)
        self._entries = stored.array("entries", np.uint16, 2)
        self._preposition_slots = stored.array("preposition_slots", np.uint16, 2)
        forms = hash_packed(stored.array("forms", np.uint8).tobytes())
        self._forms = KeyIndex(forms)
        require(len(self.kinds) == HABITS and _FIRM in self.kinds, "the lexicon's kinds are wrong")
        require(
            self.nouns.shape[1] == self.slots.shape[1] == PROFILE_WIDTH
            and self.noun_traits.shape == (len(self.nouns), 2)
            and self.slot_traits.shape == (len(self.slots), 2),
            "the lexicon's profiles have the wrong shape",
        )
        require(
            0 < len(forms) == self._forms.count
            and self._entries.shape == (len(forms), ENTRY_WIDTH),
            "the lexicon's entries do not match its words",
        )
        highest = self._entries.max(axis=0).astype(int)
        last_verb = highest[BASE_VERB:ADJECTIVE].max()
        verbs, prepositions = self._preposition_slots.shape
        require(
            highest[:BASE_VERB].max() < len(self.nouns)
            and highest[ADJECTIVE:PREPOSITION].max() < len(self.slots)
            and last_verb + SLOTS_PER_VERB <= min(len(self.slots), verbs * SLOTS_PER_VERB)
            and highest[PREPOSITION] < prepositions
            and self._preposition_slots.max() < len(self.slots),
            "a word of the lexicon points outside its tables",
        )
        self._is_filled = self._entries.any(axis=1)
        self._admits_firms = self.slots[:, self.kinds.index(_FIRM)] > UNIT // 2

    def describe(self, words: Sequence[str]) -> tuple[NDArray[np.uint16], NDArray[np.bool_]]:
        """Each word's entry [word, column], and whether that says anything.

        A person's name is listed with its capital.
        """
        joined = join_words(words)
        rows = self._forms.rows(hash_joined(joined + joined.lower()))
        as_written, lowered = rows[: len(words)], rows[len(words) :]
        rows = np.where(as_written < 0, lowered, as_written)
        # Clipping gives a word that is missing row 0.
        return self._entries.take(rows, 0, mode="clip"), self._is_filled.take(rows, mode="clip")

    def resolve(
        self,
        sequence: NDArray[np.int32],
        entries: NDArray[np.uint16],
        tags: NDArray[np.uint8],
        links: NDArray[np.int32],
    ) -> NDArray[np.int32]:
        """Each link's slot and noun [link, 2]."""
        pairs = np.empty((len(links), 2), np.int32)
        _resolve(sequence, entries, tags, links, self._preposition_slots, self._admits_firms, pairs)
        return pairs

    def without_habits(self) -> "Lexicon":
        """The same words and kinds, without what a corpus taught about their company."""
        slots = self.slots.copy()
        slots[:, HABITS:TOPIC] = 0
        arrays = {**self.stored.arrays, "slots": slots}
        return Lexicon(replace(self.stored, meta={"has_habits": False}, arrays=arrays))
