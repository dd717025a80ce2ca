"""How badly each noun suits the slot that a sentence puts it in.

Several clues are gathered for each link, and a small network weighs them against how far the link
itself can be trusted.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.instructions import CACHE_LINE, lesser, prefetch
from ...storage import Stored, frozen, require
from ..arguments.finder import DEPENDENT, FLAGS, HEAD, MARKER, PENN_TAGS, ROLE, Flag, Links, Role
from .counts import LIFT_UNIT, Tallies
from .lexicon import HABIT_UNIT, HABITS, KINDS, PROFILE_WIDTH, TOPIC, UNIT, Lexicon

KIND = "preferences"

# The clues. A link's partner is another noun of the same verb.
(
    ADMITTED,  # root of the share of the noun's senses that the slot's label admits
    LIFT,  # root of how much more often than usual the corpus has those kinds in the slot
    HABIT,  # the pair's mutual information, as the vectors estimate it
    NO_HABITS,  # 1 where the tables have no such vectors
    RELATEDNESS,  # cosine between the meanings of the head and the noun
    RARITY,  # 1 / (1 + the pair's count)
    SLOT_SIZE,
    STRICTNESS,  # the share of all nouns that the slot's label rules out
    LABELLED,  # 1 if the slot has a label of its own
    NOUN_SIZE,
    ANIMACY,
    CONCRETENESS,
    PARTNER_RELATEDNESS,
    PARTNER_HABIT,  # HABIT of the partner in this slot
    SWAPPED_HABIT,  # HABIT of this noun in the partner's slot
    PARTNER_ADMITTED,  # the partner's own ADMITTED, less 1
    PARTNER_ANIMACY,  # -1 to 1, and 0 without a partner
    PARTNER_FIT,  # HABIT of the partner in its own slot
    SURENESS,
    NEARNESS,
    HAS_MARKER,
    NOUN_GAIN,  # log10 of how much its context raises the noun's n-gram probability
    HEAD_GAIN,
) = range(23)
CLUE_COUNT = 23

# The first row of each kind of context in the network's table of contexts.
_FLAG_SETS = 2 * max(Flag).value
_NOUN_TAGS = len(Role) * _FLAG_SETS
_NEXT_TAGS, _HEAD_TAGS, _AFTER_HEAD_TAGS, CONTEXT_COUNT = (
    _NOUN_TAGS + len(PENN_TAGS) * step for step in (1, 2, 3, 4)
)
CONTEXTS_PER_LINK = 5
HIDDEN_WIDTH = 32
_OUTPUTS = CONTEXT_COUNT + CLUE_COUNT
_FIXED_POINT = np.float32(1 << 18)
MOST_LOG_ODDS = 30.0
_MOST_EXPECTED_KINDS = 3
_REACH = 3
_AHEAD = 8  # how many links early the profiles are fetched
_PER_UNIT, _PER_LIFT, _PER_HABIT = (
    np.float32(1 / unit) for unit in (UNIT**2, UNIT * LIFT_UNIT, HABIT_UNIT**2)
)


class Findings(NamedTuple):
    """What was found of each link. Where its slot is 0, so are its odds: it is not judged."""

    pairs: NDArray[np.int32]  # [link, 2] its slot and its noun
    clues: NDArray[np.float32]  # [link, clue]
    contexts: NDArray[np.int32]  # [link, CONTEXTS_PER_LINK] rows of the table of contexts
    odds: NDArray[np.float32]  # [link] that the noun cannot fill the slot
    unease: NDArray[np.float32]  # [link] how unusual it is there, which ranks sensible sentences


@subkernel
def _dot(
    left: NDArray[np.int8], row: int, right: NDArray[np.int8], other: int, start: int, end: int
) -> np.int32:
    # Unsigned indices and a narrow sum let this compile to a few vector instructions.
    total = np.int32(0)
    for column in range(start, end):
        at = np.uint64(column)
        total = np.int32(total + left[row, at] * right[other, at])
    return total


@kernel
def _compare_profiles(
    pairs: NDArray[np.int32],
    links: NDArray[np.int32],
    slots: NDArray[np.int8],
    nouns: NDArray[np.int8],
    lifts: NDArray[np.int8],
    clues: NDArray[np.float32],
) -> None:
    """Write the clues that compare two profiles. Those of `_look_up` must be there already."""
    for link in range(len(links)):
        coming = lesser(link + _AHEAD, len(links) - 1)
        for column in 0, CACHE_LINE, PROFILE_WIDTH - 1:
            prefetch(slots, pairs[coming, 0] * PROFILE_WIDTH + column)
            prefetch(nouns, pairs[coming, 1] * PROFILE_WIDTH + column)
        prefetch(lifts, pairs[coming, 0] * HABITS)
        slot, noun = pairs[link, 0], pairs[link, 1]
        admitted = abs(_dot(slots, slot, nouns, noun, KINDS, HABITS))
        clues[link, ADMITTED] = math.sqrt(admitted * _PER_UNIT)
        lift = abs(_dot(lifts, slot, nouns, noun, KINDS, HABITS))
        clues[link, LIFT] = math.sqrt(lift * _PER_LIFT)
        clues[link, HABIT] = _dot(slots, slot, nouns, noun, HABITS, TOPIC) * _PER_HABIT
        clues[link, RELATEDNESS] = _dot(slots, slot, nouns, noun, TOPIC, PROFILE_WIDTH) * _PER_UNIT
    for link in range(len(links)):
        # Of the same head's other known nouns, the partner is the one with the earliest role.
        partner = -1
        for other in range(link - _REACH, link + _REACH + 1):
            if 0 <= other < len(links) and links[other, HEAD] == links[link, HEAD]:
                differs = pairs[other, 0] and links[other, ROLE] != links[link, ROLE]
                if differs and (partner < 0 or links[other, ROLE] < links[partner, ROLE]):
                    partner = other
        if partner < 0:
            continue
        slot, noun, rival_slot, rival = (
            pairs[link, 0],
            pairs[link, 1],
            pairs[partner, 0],
            pairs[partner, 1],
        )
        relatedness = _dot(nouns, rival, nouns, noun, TOPIC, PROFILE_WIDTH)
        clues[link, PARTNER_RELATEDNESS] = relatedness * _PER_UNIT
        clues[link, PARTNER_HABIT] = _dot(slots, slot, nouns, rival, HABITS, TOPIC) * _PER_HABIT
        clues[link, SWAPPED_HABIT] = (
            _dot(slots, rival_slot, nouns, noun, HABITS, TOPIC) * _PER_HABIT
        )
        clues[link, PARTNER_ADMITTED] = clues[partner, ADMITTED] - 1
        clues[link, PARTNER_ANIMACY] = 2 * clues[partner, ANIMACY] - 1
        clues[link, PARTNER_FIT] = clues[partner, HABIT]


@kernel
def _look_up(
    pairs: NDArray[np.int32],
    starts: NDArray[np.int64],
    fillers: NDArray[np.uint16],
    counts: NDArray[np.uint8],
    slot_facts: NDArray[np.float32],
    noun_facts: NDArray[np.float32],
    clues: NDArray[np.float32],
) -> None:
    """Write the clues that are stored for a pair, a slot or a noun."""
    for link in range(len(pairs)):
        slot, noun = pairs[link, 0], pairs[link, 1]
        at, size = starts[slot], starts[slot + 1] - starts[slot]
        while size > 1:
            half = size >> 1
            at += half * (fillers[at + half] <= noun)
            size -= half
        clues[link, RARITY] = 1 / (1 + counts[at]) if size and fillers[at] == noun else 1.0
        clues[link, NO_HABITS] = slot_facts[slot, 3]
        for fact in range(3):
            clues[link, SLOT_SIZE + fact] = slot_facts[slot, fact]
            clues[link, NOUN_SIZE + fact] = noun_facts[noun, fact]


@kernel
def _weigh(
    pairs: NDArray[np.int32],
    links: NDArray[np.int32],
    sureness: NDArray[np.float32],
    tags: NDArray[np.uint8],
    gains: NDArray[np.float32],
    weights: NDArray[np.float32],
    clues: NDArray[np.float32],
    contexts: NDArray[np.int32],
    odds: NDArray[np.float32],
    unease: NDArray[np.float32],
) -> None:
    """Add the clues from the sentence, and run the network.

    weights: [row, hidden unit] a row for each context, then for each clue, then for each output.
    """
    for link in range(len(links)):
        if pairs[link, 0] == 0:
            continue
        head, noun = links[link, HEAD], links[link, DEPENDENT]
        clues[link, SURENESS] = sureness[link]
        clues[link, NEARNESS] = 1 / abs(head - noun)
        clues[link, HAS_MARKER] = links[link, MARKER] >= 0
        clues[link, NOUN_GAIN], clues[link, HEAD_GAIN] = gains[noun], gains[head]
        contexts[link, 0] = links[link, ROLE] * _FLAG_SETS + links[link, FLAGS]
        contexts[link, 1] = _NOUN_TAGS + tags[noun]
        contexts[link, 2] = _NEXT_TAGS + tags[noun + 1]
        contexts[link, 3] = _HEAD_TAGS + tags[head]
        contexts[link, 4] = _AFTER_HEAD_TAGS + tags[head + 1]
        # Unlike sums of floats, sums of integers may be reordered, and so get vector instructions.
        log_odds = slight = np.int32(0)
        for unit in range(weights.shape[1]):
            total = np.float32(0)
            for context in range(CONTEXTS_PER_LINK):
                total += weights[np.uint32(contexts[link, context]), unit]
            for clue in range(CLUE_COUNT):
                total += clues[link, clue] * weights[CONTEXT_COUNT + clue, unit]
            total = total * _FIXED_POINT if total > 0 else np.float32(0)
            log_odds = np.int32(log_odds + np.int32(total * weights[_OUTPUTS, unit]))
            slight = np.int32(slight + np.int32(total * weights[_OUTPUTS + 1, unit]))
        odds[link] = math.exp(lesser(float(log_odds / _FIXED_POINT), MOST_LOG_ODDS))
        unease[link] = slight / _FIXED_POINT


class Preferences:
    def __init__(self, stored: Stored) -> None:
        require(stored.kind == KIND, f"the preferences are of the kind {stored.kind!r}")
        self.stored = stored
        self.lexicon = lexicon = Lexicon(stored.part("lexicon"))
        self.tallies = tallies = Tallies(stored.part("tallies"), lexicon)
        self.weights = stored.array("weights", np.float32, 2)
        require(
            self.weights.shape == (CONTEXT_COUNT + CLUE_COUNT + 2, HIDDEN_WIDTH)
            and (np.abs(self.weights) < 1e6).all(),
            "the network has the wrong shape or weights out of range",
        )
        no_habits = np.full(len(lexicon.slots), not lexicon.has_habits, np.float32)
        slot_facts = [tallies.slot_sizes, lexicon.slot_traits / np.float32(UNIT), no_habits]
        noun_facts = [tallies.noun_sizes, lexicon.noun_traits / np.float32(UNIT)]
        self._facts = frozen(np.column_stack(slot_facts)), frozen(np.column_stack(noun_facts))

    @staticmethod
    def assemble(lexicon: Lexicon, tallies: Tallies, weights: NDArray[np.float32]) -> "Preferences":
        parts = {"lexicon": lexicon.stored, "tallies": tallies.stored}
        return Preferences(Stored(KIND, {}, {"weights": weights}, parts))

    def examine(
        self,
        sequence: NDArray[np.int32],
        entries: NDArray[np.uint16],
        tags: NDArray[np.uint8],
        links: Links,
        gains: NDArray[np.float32],
    ) -> Findings:
        lexicon, tallies, (table, sureness) = self.lexicon, self.tallies, links
        pairs = lexicon.resolve(sequence, entries, tags, table)
        clues = np.zeros((len(table), CLUE_COUNT), np.float32)
        contexts = np.zeros((len(table), CONTEXTS_PER_LINK), np.int32)
        odds, unease = np.zeros(len(table), np.float32), np.zeros(len(table), np.float32)
        _look_up(pairs, tallies.starts, tallies.nouns, tallies.counts, *self._facts, clues)
        _compare_profiles(pairs, table, lexicon.slots, lexicon.nouns, tallies.lifts, clues)
        _weigh(pairs, table, sureness, tags, gains, self.weights, clues, contexts, odds, unease)
        return Findings(pairs, clues, contexts, odds, unease)

    def expected_kinds(self, slot: int) -> tuple[str, ...]:
        """The commonest kinds of noun in a slot, among those that its label admits."""
        tallies, lexicon = self.tallies, self.lexicon
        pairs = slice(tallies.starts[slot], tallies.starts[slot + 1])
        seen = tallies.counts[pairs].astype(float) @ lexicon.nouns[tallies.nouns[pairs], :HABITS]
        weights = seen * lexicon.slots[slot, :HABITS]
        commonest = np.argsort(-weights, kind="stable")[:_MOST_EXPECTED_KINDS]
        return tuple(
            lexicon.kinds[kind] for kind in commonest if weights[kind] > weights.sum() / 10
        )
