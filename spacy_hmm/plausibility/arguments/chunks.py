"""The chunker: an automaton that groups tags into noun phrases, verb groups and markers."""

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel
from ...words import BOUNDARY

# The automaton's states. A chunk's kind is the state in which it ends.
EDGE, STOP, MARK, COMMA, CONJUNCTION, SUBORDINATOR, PARTICLE, PREPOSITION, OF = range(9)
# From here, chunks that can be an argument of a verb.
WH_WORD, ADJECTIVES, HYPHENATED, DETERMINER, NUMBER, PRONOUN, ARTICLE, MODIFIED = range(9, 17)
QUANTITY, NOUNS, NAME = range(17, 20)
# From here, verb groups.
TO, MODAL, DO, HAVE, BE, GET, ACTIVE, PASSIVE = range(20, 28)
KIND_COUNT = 28

# What a token does besides changing the state. The first three become flags of its chunk, and the
# fourth of the chunk before; they have the values of the arcs' flags.
NEGATES, HEDGES, COMPOUNDS, FOLLOWS_WITH_OF = 1, 2, 8, 16
STARTS, HEADS = 32, 64
CLOSES_MODIFIERS = 128  # adjectives up to here describe another noun: "the old man's car"
TENSELESS = 256  # a verb group that takes the mood of the one before: "Can stones eat?"
MOOD = NEGATES | HEDGES

# `start`, `modifiers` and `head` are positions. `opener` and `word` hold the tag and the class of
# the first token and of the head. `relation` is the chunk's latest, to the `verb`th verb group.
_FIELDS = "kind", "start", "modifiers", "head", "opener", "word", "flags", "relation", "verb"
CHUNK = np.dtype([(name, np.int32) for name in _FIELDS])
CLASS_BITS = 6

# Empty chunks at both ends, so that looking at a chunk's neighbours needs no bounds check.
MARGIN = 2


@kernel
def find_chunks(
    sequence: NDArray[np.int32],
    tags: NDArray[np.uint8],
    word_classes: NDArray[np.uint8],
    categories: NDArray[np.uint8],
    moves: NDArray[np.int16],
    chunks: NDArray[np.void],
) -> int:
    """Run the automaton, and return the number of chunks, the first margin included.

    sequence, tags: [position].
    word_classes: [word row].
    categories: [tag, word class] the automaton's input; 0 is the BOUNDARY.
    moves: [state, category, 2] the next state and the action.
    chunks: [position + 2 * MARGIN] of CHUNK, zeroed.
    """
    last, state = MARGIN - 1, EDGE
    for position in range(len(sequence)):
        row = sequence[position]
        tag, word_class = tags[position] * (row != BOUNDARY), word_classes[row]
        category = categories[tag, word_class] * (row != BOUNDARY)
        state, action = moves[state, category, 0], moves[state, category, 1]
        chunk, word = chunks[last], tag << CLASS_BITS | word_class
        if action & STARTS:
            chunk["flags"] |= action & FOLLOWS_WITH_OF
            last += 1
            chunk = chunks[last]
            chunk["start"], chunk["modifiers"], chunk["opener"] = position, position, word
        if action & HEADS:
            chunk["head"], chunk["word"] = position, word
            chunk["flags"] &= ~COMPOUNDS
        if action & CLOSES_MODIFIERS:
            chunk["modifiers"] = position + 1
        chunk["kind"] = state
        chunk["flags"] |= action & (MOOD | COMPOUNDS | TENSELESS)
    return last + 1
