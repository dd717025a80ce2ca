"""Who does what to what, from Penn tags and without a parser.

An automaton groups the tags into phrases, a small learned table relates each verb to the phrases
around it, and the relations are then put in one form, with passives turned round.
"""

from collections.abc import Sequence
from enum import IntEnum, IntFlag
from functools import cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import storage
from ...kernels.compiled import kernel
from ...storage import Stored, require
from . import chunks as phrase
from . import relations as relation
from .tags import ADJECTIVES, restore_verbs
from .tags import PENN_TAGS as PENN_TAGS

KIND = "roles"

# Columns of a link.
ROLE, HEAD, DEPENDENT, MARKER, FLAGS = range(5)
_LINK = np.dtype([(name, np.int32) for name in ("role", "head", "dependent", "marker", "flags")])

_LEAST_PER_MILLE = 550
# How often, in en_ewt's training trees, an adjective belongs to the last noun of its phrase.
_SURE_OF_ADJECTIVE, _SURE_IN_COMPOUND = 0.96, 0.69


class Role(IntEnum):
    SUBJECT = 0  # of a verb with an object; also the agent of a passive
    INTRANSITIVE_SUBJECT = 1
    OBJECT = 2  # also the subject of a passive
    INDIRECT_OBJECT = 3
    PREPOSITIONAL_OBJECT = 4  # the marker is the preposition
    ADJECTIVE = 5  # the head is the adjective
    IS_ADJECTIVE = 6  # "X is Y": the head is Y, and the marker is the verb
    IS_NOUN = 7


class Flag(IntFlag):
    NEGATED = phrase.NEGATES
    MODAL = phrase.HEDGES
    PASSIVE = 4
    COMPOUND = phrase.COMPOUNDS  # the word before the dependent is a noun of the same phrase
    BEFORE_OF = phrase.FOLLOWS_WITH_OF  # the dependent is followed by "of"


_ROLES = {
    relation.SUBJECT: Role.INTRANSITIVE_SUBJECT,
    relation.PASSIVE_SUBJECT: Role.OBJECT,
    relation.AGENT: Role.SUBJECT,
    relation.OBJECT: Role.OBJECT,
    relation.INDIRECT_OBJECT: Role.INDIRECT_OBJECT,
    relation.OBLIQUE: Role.PREPOSITIONAL_OBJECT,
    relation.COMPLEMENT: Role.IS_NOUN,
}
# Kernels compile faster with plain numbers than with enums.
_ROLE_OF = np.array([_ROLES.get(each, -1) for each in range(relation.RELATION_COUNT)])
_SUBJECT, _ADJECTIVE, _IS_ADJECTIVE = map(int, (Role.SUBJECT, Role.ADJECTIVE, Role.IS_ADJECTIVE))
_PASSIVE, _OF_NOUN = int(Flag.PASSIVE), int(Flag.COMPOUND | Flag.BEFORE_OF)


class Links(NamedTuple):
    """Links in the order of their sentences. Heads, dependents and markers are positions.

    The dependent is always the noun. The marker of a subject or an object is the verb's particle,
    or -1.
    """

    table: NDArray[np.int32]  # [link, column]
    sureness: NDArray[np.float32]  # [link] the probability that it is right

    @property
    def role(self) -> NDArray[np.int32]:
        return self.table[:, ROLE]

    @property
    def head(self) -> NDArray[np.int32]:
        return self.table[:, HEAD]

    @property
    def dependent(self) -> NDArray[np.int32]:
        return self.table[:, DEPENDENT]

    @property
    def marker(self) -> NDArray[np.int32]:
        return self.table[:, MARKER]

    @property
    def flags(self) -> NDArray[np.int32]:
        return self.table[:, FLAGS]


@kernel
def _write_links(
    tags: NDArray[np.uint8],
    phrases: NDArray[np.void],
    pairs: NDArray[np.void],
    links: NDArray[np.void],
    sureness: NDArray[np.float32],
) -> int:
    """Turn each phrase's adjectives and each verb's pairs into links, and return their number."""
    count = end = mood = 0
    for at in range(len(phrases)):
        own = phrases[at]
        kind, flags = own["kind"], own["flags"]
        if kind < phrase.TO:
            mood = flags & phrase.MOOD if kind == phrase.EDGE else mood
            for position in range(own["modifiers"], own["head"] * (kind >= phrase.QUANTITY)):
                link = links[count]
                link["role"], link["marker"], link["flags"] = _ADJECTIVE, -1, flags
                link["head"], link["dependent"] = position, own["head"]
                sureness[count] = (
                    _SURE_IN_COMPOUND if flags & phrase.COMPOUNDS else _SURE_OF_ADJECTIVE
                )
                count += ADJECTIVES >> tags[position] & 1
            continue

        # What holds for all of this verb's links.
        mood = (mood if flags & phrase.TENSELESS else 0) | flags & phrase.MOOD
        first, subject, has_object, flags = end, -1, False, mood
        while end < len(pairs) and pairs[end]["verb"] == at:
            pair = pairs[end]
            has_object |= pair["relation"] == relation.OBJECT
            flags |= phrases[pair["argument"]]["flags"] & phrase.NEGATES
            if pair["relation"] == relation.SUBJECT and subject < 0:
                subject = end
            end += 1
        particle = phrases[at + 1 + (phrase.WH_WORD < phrases[at + 1]["kind"] < phrase.TO)]

        for index in range(first, end):
            pair = pairs[index]
            related, noun, sure = (
                pair["relation"],
                phrases[pair["argument"]],
                pair["per_mille"] / 1000,
            )
            role, head = _ROLE_OF[related], own["head"]
            marker = particle["head"] if particle["kind"] == phrase.PARTICLE else -1
            if related == relation.SUBJECT and has_object:
                role = _SUBJECT
            elif related == relation.OBLIQUE:
                preposition = phrases[pair["argument"] - 1]
                if not phrase.PREPOSITION <= preposition["kind"] <= phrase.OF:
                    continue
                marker = preposition["head"]
            elif related == relation.COMPLEMENT:
                if subject < 0:
                    continue
                head, marker, pair = noun["head"], head, pairs[subject]
                role = _IS_ADJECTIVE if ADJECTIVES >> tags[head] & 1 else role
                noun, sure = phrases[pair["argument"]], sure * pair["per_mille"] / 1000
            passive = _PASSIVE * (relation.PASSIVE_SUBJECT <= related <= relation.AGENT)
            link = links[count]
            link["role"], link["head"], link["dependent"] = role, head, noun["head"]
            link["marker"], link["flags"] = marker, flags | passive | noun["flags"] & _OF_NOUN
            sureness[count] = sure
            count += 1
    return count


class Pairs(NamedTuple):
    phrases: NDArray[np.void]
    pairs: NDArray[np.void]
    features: NDArray[np.int32]  # [pair, template], if the rejected pairs were asked for


class RoleFinder:
    """Finds links in English sentences that have Penn tags."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        classes = stored.array("word_classes", np.uint8)
        self._classes = dict(zip(stored.strings("words"), classes.tolist(), strict=False))
        self._categories = stored.array("categories", np.uint8, 2)
        self._moves = stored.array("moves", np.int16, 3)
        self._templates = stored.array("templates", np.int64, 2)
        self._weights = stored.array("weights", np.int64, 2)
        self._validate(classes)

    def _validate(self, classes: NDArray[np.uint8]) -> None:
        categories, moves, features = self._categories, self._moves, len(self._weights)
        require(
            len(self.stored.strings("words")) == len(classes),
            "the role finder's words and classes differ",
        )
        require(
            len(categories) == len(PENN_TAGS) and classes.max(initial=0) < categories.shape[1],
            "a tag or a word class has no category",
        )
        require(
            moves.shape[::2] == (phrase.KIND_COUNT, 2)
            and categories.max() < moves.shape[1]
            and np.isin(moves[:, :, 0], range(phrase.KIND_COUNT)).all()
            and (moves[:, 0] == (phrase.EDGE, phrase.STARTS | phrase.HEADS)).all(),
            "the phrase automaton leads outside its states",
        )
        require(
            features.bit_count() == 1
            and (self._weights.shape[1], self._templates.shape[1]) == (2, 3),
            "the role weights or their templates have the wrong shape",
        )

    def __reduce__(self) -> tuple[type["RoleFinder"], tuple[Stored]]:
        return RoleFinder, (self.stored,)

    @staticmethod
    @cache
    def bundled() -> "RoleFinder":
        return RoleFinder(storage.load_bundled(KIND))

    def describe(self, words: Sequence[str]) -> tuple[NDArray[np.uint8]]:
        """The class of each word type."""
        classes = map(self._classes.get, map(str.lower, words), repeat(0))
        return (np.fromiter(classes, np.uint8, len(words)),)

    def pairs(
        self,
        sequence: NDArray[np.int32],
        tags: NDArray[np.uint8],
        word_classes: NDArray[np.uint8],
        *,
        rejected_too: bool = False,
    ) -> Pairs:
        """The phrases, and the pairs of them that are related. Training needs the rejected too."""
        phrases = np.zeros(len(sequence) + 2 * phrase.MARGIN, phrase.PHRASE)
        end = phrase.group_phrases(
            sequence, tags, word_classes, self._categories, self._moves, phrases
        )
        phrases = phrases[: end + phrase.MARGIN]
        most = relation.REACH_LEFT + relation.REACH_RIGHT if rejected_too else relation.MAX_PER_VERB
        pairs = np.empty(most * end + 1, relation.PAIR)
        features = np.empty((len(pairs) if rejected_too else 1, len(self._templates)), np.int32)
        least = 0 if rejected_too else _LEAST_PER_MILLE
        count = relation.relate(phrases, self._templates, self._weights, least, pairs, features)
        return Pairs(phrases, pairs[:count], features[:count])

    def find(
        self, sequence: NDArray[np.int32], tags: NDArray[np.uint8], word_classes: NDArray[np.uint8]
    ) -> Links:
        """Link the words of a batch of sentences.

        sequence: [position] word rows, with BOUNDARY before, between and after the sentences.
        tags: [position] indices into PENN_TAGS.
        word_classes: [word row] from `describe`.
        """
        tags = tags.copy()
        restore_verbs(tags)
        phrases, pairs, _ = self.pairs(sequence, tags, word_classes)
        table = np.empty((len(pairs) + len(sequence), FLAGS + 1), np.int32)
        sureness = np.empty(len(table), np.float32)
        count = _write_links(tags, phrases, pairs, np.frombuffer(table, _LINK), sureness)
        return Links(table[:count], sureness[:count])
