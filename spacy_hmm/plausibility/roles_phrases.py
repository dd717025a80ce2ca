"""Phrases: runs of tags that an automaton groups into noun phrases, verb groups and markers."""

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..words import BOUNDARY

# The automaton's states. A phrase's kind is the state in which it ends.
EDGE, STOP, MARK, COMMA, CONJUNCTION, SUBORDINATOR, PARTICLE, PREPOSITION, OF = range(9)
# From here, phrases that can be an argument of a verb.
WH_WORD, ADJECTIVES, HYPHENATED, DETERMINER, NUMBER, PRONOUN, ARTICLE, MODIFIED = range(9, 17)
QUANTITY, NOUNS, NAME = range(17, 20)
# From here, verb groups.
TO, MODAL, DO, HAVE, BE, GET, ACTIVE, PASSIVE = range(20, 28)
KIND_COUNT = 28

# What a token does to the phrase at hand. A token that starts a phrase is also its head so far.
STARTS, HEADS, DENIES, HEDGES = 1, 2, 4, 8

# Columns of a phrase. OPENER and SYMBOL say what its first token and its head are.
KIND, START, HEAD, OPENER, SYMBOL, MOOD, ROLE_HELD, HELD_BY = range(8)
PHRASE_COLUMNS = 8

# Empty phrases at both ends, so that looking at a phrase's neighbours needs no bounds check.
MARGIN = 3


@kernel
def group_phrases(
    sequence: NDArray[np.int32],
    tags: NDArray[np.uint8],
    word_classes: NDArray[np.uint8],
    categories: NDArray[np.uint8],
    moves: NDArray[np.uint8],
    phrases: NDArray[np.int32],
) -> int:
    """Run the automaton, and return the index of the last phrase: the last BOUNDARY.

    sequence, tags: [position].
    word_classes: [word row].
    categories: [tag, word class] the automaton's input; 0 is the BOUNDARY.
    moves: [state, category, 2] the next state and the action.
    phrases: [position + 2 * MARGIN, column], zeroed.
    """
    last = MARGIN - 1
    for position in range(len(sequence)):
        tag, word_class = tags[position], word_classes[sequence[position]]
        category = categories[tag, word_class] * (sequence[position] != BOUNDARY)
        state = phrases[last, KIND]
        action = moves[state, category, 1]
        symbol = tag * 256 + word_class
        if action & STARTS:
            last += 1
            phrases[last, START], phrases[last, OPENER] = position, symbol
        if action & (STARTS | HEADS):
            phrases[last, HEAD], phrases[last, SYMBOL] = position, symbol
        phrases[last, KIND] = moves[state, category, 0]
        phrases[last, MOOD] |= action & (DENIES | HEDGES)
    return last
