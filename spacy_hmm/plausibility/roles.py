"""Who does what to what, from Penn tags and without a parser.

An automaton groups the tags into phrases, a small learned table relates each verb to the phrases
around it, and the relations are then put in one form, with passives turned round.
"""

from collections.abc import Sequence
from enum import IntEnum, IntFlag
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import storage
from ..compiled import kernel
from ..storage import Stored, require
from . import roles_phrases as phrase
from . import roles_relations as relation

KIND = "roles"
BUNDLED = Path(__file__).parents[1] / "data" / "en" / "roles"

# Tag 0 stands for a BOUNDARY, a missing tag and every tag that is not listed.
PENN_TAGS = (
    "",
    *"JJ JJR JJS NN NNS NNP NNPS VB VBD VBG VBN VBP VBZ MD TO RB RBR RBS RP".split(),  # noqa: SIM905
    *"PRP PRP$ WP WP$ WDT WRB DT PDT EX POS IN CC CD UH FW LS SYM".split(),  # noqa: SIM905
    *"ADD AFX GW HYPH NFP XX $ # `` '' , . : -LRB- -RRB-".split(),  # noqa: SIM905
)
_FIRST_NOUN, _LAST_NOUN = PENN_TAGS.index("NN"), PENN_TAGS.index("NNPS")
_COMMA, _CONJUNCTION = PENN_TAGS.index(","), PENN_TAGS.index("CC")
_HYPHEN, _TO = PENN_TAGS.index("HYPH"), PENN_TAGS.index("TO")
_BASE, _GERUND, _PARTICIPLE = (PENN_TAGS.index(tag) for tag in ("VB", "VBG", "VBN"))

# Columns of a link.
ROLE, HEAD, DEPENDENT, MARKER, FLAGS = range(5)

_LEAST_PER_MILLE = 400
# How often, in en_ewt's training trees, an adjective belongs to the last noun of its phrase.
_SURE_OF_ADJECTIVE, _SURE_BEFORE_COMPOUND = 0.97, 0.7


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
    NEGATED = 1
    MODAL = 2
    PASSIVE = 4
    COMPOUND = 8  # the word before the dependent is a noun of the same phrase
    BEFORE_OF = 16  # the dependent is followed by "of"


# The role of each relation; a subject's depends on whether there is an object.
_ROLE_OF = np.array(
    [
        Role.SUBJECT,
        Role.INTRANSITIVE_SUBJECT,
        Role.OBJECT,
        Role.SUBJECT,
        Role.OBJECT,
        Role.INDIRECT_OBJECT,
        Role.PREPOSITIONAL_OBJECT,
        Role.IS_NOUN,
    ]
)
_SUBJECT, _ADJECTIVE, _IS_ADJECTIVE = map(int, (Role.SUBJECT, Role.ADJECTIVE, Role.IS_ADJECTIVE))
_PASSIVE, _COMPOUND, _BEFORE_OF = map(int, (Flag.PASSIVE, Flag.COMPOUND, Flag.BEFORE_OF))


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
    phrases: NDArray[np.int32],
    pairs: NDArray[np.int32],
    links: NDArray[np.int32],
    sureness: NDArray[np.float32],
) -> int:
    """Turn each verb's pairs and each phrase's adjectives into links, and return their number."""
    count = first = mood = 0
    for at in range(phrase.MARGIN, len(phrases) - phrase.MARGIN):
        kind, head = phrases[at, phrase.KIND], phrases[at, phrase.HEAD]
        if phrase.QUANTITY <= kind < phrase.TO:
            sure = _SURE_OF_ADJECTIVE
            for position in range(head - 1, phrases[at, phrase.START] - 1, -1):
                tag = tags[position]
                if 0 < tag < _FIRST_NOUN and tags[position - 1] != _HYPHEN:
                    links[count, ROLE], links[count, MARKER] = _ADJECTIVE, -1
                    links[count, HEAD], links[count, DEPENDENT] = position, head
                    links[count, FLAGS] = (
                        phrases[at, phrase.MOOD] // phrase.DENIES
                        | _COMPOUND * (_FIRST_NOUN <= tags[head - 1] <= _LAST_NOUN)
                        | _BEFORE_OF * (phrases[at + 1, phrase.KIND] == phrase.OF)
                    )
                    sureness[count] = sure
                    count += 1
                elif _FIRST_NOUN <= tag <= _LAST_NOUN:
                    sure = _SURE_BEFORE_COMPOUND
                elif tag != _COMMA and tag != _CONJUNCTION:
                    break
        if kind < phrase.TO:
            mood *= kind != phrase.EDGE
            continue
        # A verb without a tense takes the mood of the verb before: "Can stones eat?"
        opener = tags[phrases[at, phrase.START]]
        mood *= opener == _BASE or _GERUND <= opener <= _PARTICIPLE or opener == _TO
        mood |= phrases[at, phrase.MOOD]
        end, found, subject, verb_mood = first, 0, 0, mood
        while end < len(pairs) and pairs[end, relation.VERB] == at:
            found |= 1 << pairs[end, relation.RELATION]
            verb_mood |= phrases[pairs[end, relation.ARGUMENT], phrase.MOOD]
            if pairs[end, relation.RELATION] == relation.SUBJECT and subject == 0:
                subject = end + 1
            end += 1
        particle = -1
        for other in range(at + 1, at + 3):
            if phrases[other, phrase.KIND] == phrase.PARTICLE:
                particle = phrases[other, phrase.HEAD]
            if not phrase.WH_WORD < phrases[other, phrase.KIND] < phrase.TO:
                break
        for pair in range(first, end):
            related, other = pairs[pair, relation.RELATION], pairs[pair, relation.ARGUMENT]
            role, predicate, marker = _ROLE_OF[related], head, particle
            sure = pairs[pair, relation.PER_MILLE] / 1000
            if related == relation.SUBJECT and found >> relation.OBJECT & 1:
                role = _SUBJECT
            elif related == relation.OBLIQUE:
                if not phrase.PREPOSITION <= phrases[other - 1, phrase.KIND] <= phrase.OF:
                    continue
                marker = phrases[other - 1, phrase.HEAD]
            elif related == relation.COMPLEMENT:
                if subject == 0:
                    continue
                predicate, marker = phrases[other, phrase.HEAD], head
                if tags[predicate] < _FIRST_NOUN:
                    role = _IS_ADJECTIVE
                other = pairs[subject - 1, relation.ARGUMENT]
                sure *= pairs[subject - 1, relation.PER_MILLE] / 1000
            noun = phrases[other, phrase.HEAD]
            links[count, ROLE], links[count, MARKER] = role, marker
            links[count, HEAD], links[count, DEPENDENT] = predicate, noun
            links[count, FLAGS] = (
                verb_mood // phrase.DENIES
                | _PASSIVE * (relation.PASSIVE_SUBJECT <= related <= relation.AGENT)
                | _COMPOUND
                * (
                    noun > phrases[other, phrase.START]
                    and _FIRST_NOUN <= tags[noun - 1] <= _LAST_NOUN
                )
                | _BEFORE_OF * (phrases[other + 1, phrase.KIND] == phrase.OF)
            )
            sureness[count] = sure
            count += 1
        first = end
    return count


class RoleFinder:
    """Finds links in English sentences that have Penn tags."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        classes = stored.array("word_classes", np.uint8)
        self._classes = dict(zip(stored.strings("words"), classes.tolist(), strict=False))
        self._categories = stored.array("categories", np.uint8, 2)
        self._moves = stored.array("moves", np.uint8, 3)
        self._templates = stored.array("templates", np.uint8, 2)
        self._weights = stored.array("weights", np.int64, 2)
        self._validate(classes)

    def _validate(self, classes: NDArray[np.uint8]) -> None:
        categories, moves, features = self._categories, self._moves, len(self._weights)
        require(len(self._classes) == len(classes), "the role finder's words and classes differ")
        require(
            len(categories) == len(PENN_TAGS) and classes.max(initial=0) < categories.shape[1],
            "a tag or a word class has no category",
        )
        require(
            moves.shape[::2] == (phrase.KIND_COUNT, 2)
            and categories.max() < moves.shape[1]
            and moves[:, :, 0].max() < phrase.KIND_COUNT
            and (moves[:, 0] == (phrase.EDGE, phrase.STARTS)).all(),
            "the phrase automaton leads outside its states",
        )
        require(
            self._templates.shape[1] == relation.CUES_PER_TEMPLATE
            and self._templates.max(initial=0) < len(relation.CUES),
            "a role template names no cue",
        )
        require(
            features.bit_count() == 1 and self._weights.shape[1] == 2,
            "the role weights have the wrong shape",
        )

    def __reduce__(self) -> tuple[type["RoleFinder"], tuple[Stored]]:
        return RoleFinder, (self.stored,)

    @staticmethod
    @cache
    def bundled() -> "RoleFinder":
        return RoleFinder(storage.load(BUNDLED, KIND))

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
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The phrases, and the pairs of them that are related. Training needs the rejected too."""
        phrases = np.zeros((len(sequence) + 2 * phrase.MARGIN, phrase.PHRASE_COLUMNS), np.int32)
        last = phrase.group_phrases(
            sequence, tags, word_classes, self._categories, self._moves, phrases
        )
        most = relation.REACH_LEFT + relation.REACH_RIGHT if rejected_too else relation.MAX_PER_VERB
        pairs = np.empty((most * last + 1, relation.FEATURES + len(self._templates)), np.int32)
        least = 0 if rejected_too else _LEAST_PER_MILLE
        cues = np.zeros(len(relation.CUES), np.int64)
        count = relation.relate(phrases, last, self._templates, self._weights, least, cues, pairs)
        return phrases[: last + phrase.MARGIN + 1], pairs[:count]

    def find(
        self, sequence: NDArray[np.int32], tags: NDArray[np.uint8], word_classes: NDArray[np.uint8]
    ) -> Links:
        """Link the words of a batch of sentences.

        sequence: [position] word rows, with BOUNDARY before, between and after the sentences.
        tags: [position] indices into PENN_TAGS.
        word_classes: [word row] from `describe`.
        """
        phrases, pairs = self.pairs(sequence, tags, word_classes)
        table = np.empty((len(pairs) + len(sequence), FLAGS + 1), np.int32)
        sureness = np.empty(len(table), np.float32)
        count = _write_links(tags, phrases, pairs, table, sureness)
        return Links(table[:count], sureness[:count])
