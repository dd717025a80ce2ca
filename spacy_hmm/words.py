"""Words as the models see them, and the sentence splitter that they share.

A batch of sentences is one flat sequence of word rows, with BOUNDARY before, between and after the
sentences, and without whitespace tokens: `0 w w w 0 w w 0`.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .kernels.compiled import kernel

BOUNDARY = 0

# What a model says of words: arrays whose first axis is the word's row.
Rows = tuple[NDArray[Any], ...]

# The kinds of token that matter to the splitter. The last two hold a letter or a digit.
SPACE, BLANK_LINE, STOP, ELLIPSIS, QUOTE, CLOSER, COMMA, SYMBOL, LOWER_WORD, WORD = range(10)

# Columns of the token matrix that `split_sentences` reads.
SENT_START_COLUMN, SPACY_COLUMN = 1, 2

_STRAIGHT_QUOTES = str.maketrans("‘’‚‛ʼ“”„‟", "'''''\"\"\"\"")
_MARK_KINDS = re.compile(
    r"(?P<ellipsis>\.{2,}|…+)|(?P<stop>[.!?‼‽։؟۔।॥።。！？｡]+)|(?P<quote>[\"'«»]+)"
    r"|(?P<closer>[)\]}）」』]+)|(?P<comma>[,;،、，])"
)
_KIND_OF_MARK = {
    "ellipsis": ELLIPSIS,
    "stop": STOP,
    "quote": QUOTE,
    "closer": CLOSER,
    "comma": COMMA,
}


class Sentences(NamedTuple):
    """Split text. A position is an index into `sequence`."""

    sequence: NDArray[np.int32]  # [position] the word's row, or BOUNDARY
    tokens: NDArray[np.int32]  # [position] the token's index in the input; -1 at a BOUNDARY
    doc_positions: NDArray[np.int64]  # [doc + 1] the BOUNDARY before each doc, and the last one


def normalise(words: Iterable[str]) -> list[str]:
    """Compose accents and straighten quotes, so that the way of typing them does not matter."""
    return [
        word if word.isascii() else unicodedata.normalize("NFC", word).translate(_STRAIGHT_QUOTES)
        for word in words
    ]


def lower_case(text: str) -> str:
    """As `str.lower`, which would turn the Turkish İ into an i with a second dot."""
    return text.replace("İ", "i").lower()


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _kind_of_other(word: str) -> int:
    if word.isspace() or not word:
        return BLANK_LINE if word.count("\n") > 1 or "\u2029" in word else SPACE
    if mark := _MARK_KINDS.fullmatch(word):
        return _KIND_OF_MARK[str(mark.lastgroup)]
    if any(map(str.isalnum, word)):
        return LOWER_WORD if word.islower() else WORD
    return SYMBOL


def word_kinds(words: Sequence[str]) -> NDArray[np.uint8]:
    """The kind of each normalised word."""
    kinds = [
        (LOWER_WORD if word.islower() else WORD) if word.isalnum() else _kind_of_other(word)
        for word in words
    ]
    return np.array(kinds, np.uint8)


@kernel
def _split(
    rows: NDArray[np.int32],
    kinds: NDArray[np.uint8],
    columns: NDArray[np.uint64],
    doc_starts: NDArray[np.int64],
    sequence: NDArray[np.int32],
    tokens: NDArray[np.int32],
    doc_positions: NDArray[np.int64],
) -> int:
    """Write the sentences out, and return the number of positions.

    After a stop, a cut waits for the next word, so that stray marks never make a sentence.
    """
    sequence[0], tokens[0] = BOUNDARY, -1
    end = 1
    for doc in range(len(doc_starts) - 1):
        doc_positions[doc] = end - 1
        cut = -1  # where the waiting cut would go
        weak = has_word = False  # a weak cut is dropped before a word in lower case
        for token in range(doc_starts[doc], doc_starts[doc + 1]):
            kind = kinds[rows[token]]
            given = np.int64(columns[token, SENT_START_COLUMN])
            if given > 0 and sequence[end - 1] != BOUNDARY:
                sequence[end], tokens[end] = BOUNDARY, -1
                end += 1
                has_word = False
            if given != 0 or kind == COMMA:
                cut = -1
            if kind <= BLANK_LINE:
                if kind == BLANK_LINE and has_word:
                    cut, weak = end, False
                continue
            if kind >= LOWER_WORD:
                if cut >= 0 and not (weak and kind == LOWER_WORD):
                    for moved in range(end, cut, -1):
                        sequence[moved], tokens[moved] = sequence[moved - 1], tokens[moved - 1]
                    sequence[cut], tokens[cut] = BOUNDARY, -1
                    end += 1
                cut, has_word = -1, True
            elif kind <= ELLIPSIS and has_word:
                cut, weak = end + 1, kind == ELLIPSIS
            elif cut == end and (
                kind == CLOSER
                or (
                    kind == QUOTE
                    and tokens[end - 1] == token - 1
                    and not columns[token - 1, SPACY_COLUMN]
                )
            ):
                cut, weak = end + 1, True
            sequence[end], tokens[end] = rows[token], token
            end += 1
        if sequence[end - 1] != BOUNDARY:
            sequence[end], tokens[end] = BOUNDARY, -1
            end += 1
    doc_positions[len(doc_starts) - 1] = end - 1
    return end


def split_sentences(
    rows: NDArray[np.int32],
    kinds: NDArray[np.uint8],
    columns: NDArray[np.uint64],
    doc_starts: NDArray[np.int64],
) -> Sentences:
    """Split documents at the sentence starts that are given, and by punctuation where none is.

    rows: [token] the word's row, never BOUNDARY.
    kinds: [row] from `word_kinds`.
    columns: [token, attribute] with spaCy's SENT_START and SPACY in columns 1 and 2.
    doc_starts: [doc + 1] each document's first token, and the number of tokens.
    """
    sequence = np.empty(2 * len(rows) + 1, np.int32)
    tokens = np.empty(2 * len(rows) + 1, np.int32)
    doc_positions = np.empty(len(doc_starts), np.int64)
    end = _split(rows, kinds, columns, doc_starts, sequence, tokens, doc_positions)
    return Sentences(sequence[:end], tokens[:end], doc_positions)
