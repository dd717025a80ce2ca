"""Phrases: runs of tags that an automaton groups into noun phrases, verb groups and markers."""

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...words import BOUNDARY

# The automaton's states. A phrase's kind is the state in which it ends.
EDGE, STOP, MARK, COMMA, CONJUNCTION, SUBORDINATOR, PARTICLE, PREPOSITION, OF = range(9)
# From here, phrases that can be an argument of a verb.
WH_WORD, ADJECTIVES, HYPHENATED, DETERMINER, NUMBER, PRONOUN, ARTICLE, MODIFIED = range(9, 17)
QUANTITY, NOUNS, NAME = range(17, 20)
# From here, verb groups.
TO, MODAL, DO, HAVE, BE, GET, ACTIVE, PASSIVE = range(20, 28)
KIND_COUNT = 28

# What a token does besides changing the state. The first three become flags of its phrase, and the
# fourth of the phrase before; they have the values of the links' flags.
NEGATES, HEDGES, COMPOUNDS, FOLLOWS_WITH_OF = 1, 2, 8, 16
STARTS, HEADS = 32, 64
CLOSES_MODIFIERS = 128  # adjectives up to here describe another noun: "the old man's car"
TENSELESS = 256  # a verb group that takes the mood of the one before: "Can stones eat?"
MOOD = NEGATES | HEDGES

# `start`, `modifiers` and `head` are positions. `opener` and `word` hold the tag and the class of
# the first token and of the head. `held` is the phrase's latest relation, and the verb's number.
_FIELDS = "kind", "start", "modifiers", "head", "opener", "word", "flags", "held"
PHRASE = np.dtype([(name, np.int32) for name in _FIELDS])
CLASS_BITS = 6

# Empty phrases at both ends, so that looking at a phrase's neighbours needs no bounds check.
MARGIN = 2


@kernel
def group_phrases(
    sequence: NDArray[np.int32],
    tags: NDArray[np.uint8],
    word_classes: NDArray[np.uint8],
    categories: NDArray[np.uint8],
    moves: NDArray[np.int16],
    phrases: NDArray[np.void],
) -> int:
    """Run the automaton, and return the number of phrases, the first margin included.

    sequence, tags: [position].
    word_classes: [word row].
    categories: [tag, word class] the automaton's input; 0 is the BOUNDARY.
    moves: [state, category, 2] the next state and the action.
    phrases: [position + 2 * MARGIN] of PHRASE, zeroed.
    """
    last, state = MARGIN - 1, EDGE
    for position in range(len(sequence)):
        row = sequence[position]
        tag, word_class = tags[position] * (row != BOUNDARY), word_classes[row]
        category = categories[tag, word_class] * (row != BOUNDARY)
        state, action = moves[state, category, 0], moves[state, category, 1]
        phrase, word = phrases[last], tag << CLASS_BITS | word_class
        if action & STARTS:
            phrase["flags"] |= action & FOLLOWS_WITH_OF
            last += 1
            phrase = phrases[last]
            phrase["start"], phrase["modifiers"], phrase["opener"] = position, position, word
        if action & HEADS:
            phrase["head"], phrase["word"] = position, word
            phrase["flags"] &= ~COMPOUNDS
        if action & CLOSES_MODIFIERS:
            phrase["modifiers"] = position + 1
        phrase["kind"] = state
        phrase["flags"] |= action & (MOOD | COMPOUNDS | TENSELESS)
    return last + 1
