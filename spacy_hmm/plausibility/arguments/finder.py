"""Who does what to what, from Penn tags and without a parser.

An automaton groups the tags into chunks, a small learned table relates each verb to the chunks
around it, and the relations then become arcs, with passives turned round.
"""

from collections.abc import Sequence
from enum import IntEnum, IntFlag
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...storage import Stored, require
from ...words import lower_case
from . import chunks as chunk
from . import relations as relation
from .tags import ADJECTIVES, restore_verbs
from .tags import PENN_TAGS as PENN_TAGS

KIND = "roles"

# An arc leads from its `head` to its `dependent`, which is always the noun. These and the `marker`
# are positions; a subject's or an object's marker is the verb's particle, or -1. `confidence` is
# the probability that the arc is right. The selectional preferences fill in the other fields.
ARC = np.dtype(
    [(name, np.int32) for name in ("role", "head", "dependent", "marker", "flags", "slot", "noun")]
    + [(name, np.float32) for name in ("confidence", "odds", "atypicality")]
)

_LEAST_PER_MILLE = 550
# How often, in en_ewt's training trees, an adjective belongs to the last noun of its chunk.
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
    NEGATED = chunk.NEGATES
    MODAL = chunk.HEDGES
    PASSIVE = 4
    COMPOUND = chunk.COMPOUNDS  # the word before the dependent is a noun of the same chunk
    BEFORE_OF = chunk.FOLLOWS_WITH_OF  # the dependent is followed by "of"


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

Records = NDArray[np.void]


@kernel
def _write_arcs(tags: NDArray[np.uint8], chunks: Records, pairs: Records, arcs: Records) -> int:
    """Turn each chunk's adjectives and each verb's pairs into arcs, and return their number."""
    count = end = mood = 0
    for at in range(len(chunks)):
        own = chunks[at]
        kind, flags = own["kind"], own["flags"]
        if kind < chunk.TO:
            mood = flags & chunk.MOOD if kind == chunk.EDGE else mood
            for position in range(own["modifiers"], own["head"] * (kind >= chunk.QUANTITY)):
                arc, in_compound = arcs[count], flags & chunk.COMPOUNDS
                arc["role"], arc["marker"], arc["flags"] = _ADJECTIVE, -1, flags
                arc["head"], arc["dependent"] = position, own["head"]
                arc["confidence"] = _SURE_IN_COMPOUND if in_compound else _SURE_OF_ADJECTIVE
                count += ADJECTIVES >> tags[position] & 1
            continue

        # What holds for all of this verb's arcs.
        mood = (mood if flags & chunk.TENSELESS else 0) | flags & chunk.MOOD
        first, subject, has_object, flags = end, -1, False, mood
        while end < len(pairs) and pairs[end]["verb"] == at:
            pair = pairs[end]
            has_object |= pair["relation"] == relation.OBJECT
            flags |= chunks[pair["argument"]]["flags"] & chunk.NEGATES
            if pair["relation"] == relation.SUBJECT and subject < 0:
                subject = end
            end += 1
        particle = chunks[at + 1 + (chunk.WH_WORD < chunks[at + 1]["kind"] < chunk.TO)]

        for index in range(first, end):
            pair = pairs[index]
            related, noun = pair["relation"], chunks[pair["argument"]]
            role, head, confidence = _ROLE_OF[related], own["head"], pair["per_mille"] / 1000
            marker = particle["head"] if particle["kind"] == chunk.PARTICLE else -1
            if related == relation.SUBJECT and has_object:
                role = _SUBJECT
            elif related == relation.OBLIQUE:
                preposition = chunks[pair["argument"] - 1]
                if not chunk.PREPOSITION <= preposition["kind"] <= chunk.OF:
                    continue
                marker = preposition["head"]
            elif related == relation.COMPLEMENT:
                if subject < 0:
                    continue
                head, marker, pair = noun["head"], head, pairs[subject]
                role = _IS_ADJECTIVE if ADJECTIVES >> tags[head] & 1 else role
                noun, confidence = chunks[pair["argument"]], confidence * pair["per_mille"] / 1000
            passive = _PASSIVE * (relation.PASSIVE_SUBJECT <= related <= relation.AGENT)
            arc = arcs[count]
            arc["role"], arc["head"], arc["dependent"] = role, head, noun["head"]
            arc["marker"], arc["flags"] = marker, flags | passive | noun["flags"] & _OF_NOUN
            arc["confidence"] = confidence
            count += 1
    return count


class Pairs(NamedTuple):
    chunks: Records
    pairs: Records
    features: NDArray[np.int32]  # [pair, template], if the rejected pairs were asked for


class RoleFinder:
    """Finds arcs in English sentences that have Penn tags."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        words, classes = stored.strings("words"), stored.array("word_classes", np.uint8)
        self._categories = categories = stored.array("categories", np.uint8, 2)
        self._moves = moves = stored.array("moves", np.int16, 3)
        templates, weights = (stored.array(name, np.int64, 2) for name in ("templates", "weights"))
        require(len(words) == len(classes), "the role finder's words and classes differ")
        require(
            len(categories) == len(PENN_TAGS) and classes.max(initial=0) < categories.shape[1],
            "a tag or a word class has no category",
        )
        require(
            moves.shape[::2] == (chunk.KIND_COUNT, 2)
            and categories.max() < moves.shape[1]
            and np.isin(moves[:, :, 0], range(chunk.KIND_COUNT)).all()
            and (moves[:, 0] == (chunk.EDGE, chunk.STARTS | chunk.HEADS)).all(),
            "the chunker leads outside its states",
        )
        require(
            len(weights).bit_count() == 1 and (weights.shape[1], templates.shape[1]) == (2, 3),
            "the role weights or their templates have the wrong shape",
        )
        self._classes = dict(zip(words, classes.tolist(), strict=True))
        self._classifier = relation.Classifier(templates, weights)

    def featurize(self, words: Sequence[str]) -> NDArray[np.uint8]:
        """The class of each word type."""
        classes = map(self._classes.get, map(lower_case, words), repeat(0))
        return np.fromiter(classes, np.uint8, len(words))

    def pairs(
        self,
        sequence: NDArray[np.int32],
        tags: NDArray[np.uint8],
        word_classes: NDArray[np.uint8],
        *,
        rejected_too: bool = False,
    ) -> Pairs:
        """The chunks, and the pairs of them that are related. Training needs the rejected too."""
        chunks = np.zeros(len(sequence) + 2 * chunk.MARGIN, chunk.CHUNK)
        end = chunk.find_chunks(sequence, tags, word_classes, self._categories, self._moves, chunks)
        chunks = chunks[: end + chunk.MARGIN]
        most = relation.REACH_LEFT + relation.REACH_RIGHT if rejected_too else relation.MAX_PER_VERB
        pairs, templates = np.empty(most * end + 1, relation.PAIR), self._classifier.templates
        features = np.empty((len(pairs) if rejected_too else 1, len(templates)), np.int32)
        least = 0 if rejected_too else _LEAST_PER_MILLE
        count = relation.relate(chunks, self._classifier, least, pairs, features)
        return Pairs(chunks, pairs[:count], features[:count])

    def find(
        self, sequence: NDArray[np.int32], tags: NDArray[np.uint8], word_classes: NDArray[np.uint8]
    ) -> Records:
        """[arc] of ARC, in the order of their sentences.

        sequence: [position] word rows, with BOUNDARY before, between and after the sentences.
        tags: [position] indices into PENN_TAGS.
        word_classes: [word row] from `featurize`.
        """
        tags = tags.copy()
        restore_verbs(tags)
        chunks, pairs, _ = self.pairs(sequence, tags, word_classes)
        arcs = np.empty(len(pairs) + len(sequence), ARC)
        return arcs[: _write_arcs(tags, chunks, pairs, arcs)]
