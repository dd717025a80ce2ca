"""Words and sentences as the models see them.

A batch of sentences is one flat sequence of word rows, with BOUNDARY before, between and after the
sentences, and without whitespace tokens: `0 w w w 0 w w 0`.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .kernels.compiled import kernel

BOUNDARY = 0

# The kinds of token. The last two hold a letter or a digit.
SPACE, STOP, ELLIPSIS, QUOTE, CLOSER, COMMA, SYMBOL, LOWER_WORD, WORD = range(9)

# Columns of a batch's token matrix, after ORTH.
SENT_START_COLUMN, SPACY_COLUMN = 1, 2

_STRAIGHT_QUOTES = str.maketrans("‘’‚‛ʼ“”„‟", "'''''\"\"\"\"")
# Text up to the 30th accent in a row, which is the limit of Unicode's stream-safe format.
_STREAM_SAFE = re.compile(r".*?[^\w\x00-\x7f]{30}|.+", re.DOTALL)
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


def compose(text: str) -> str:
    """NFC in linear time. `unicodedata` takes quadratic time to sort a stack of accents."""
    if len(text) <= 30:
        return unicodedata.normalize("NFC", text)
    return "".join([unicodedata.normalize("NFC", part) for part in _STREAM_SAFE.findall(text)])


def normalise(words: Iterable[str]) -> list[str]:
    """Compose accents and straighten quotes, so that the way of typing them does not matter."""
    return [word if word.isascii() else compose(word).translate(_STRAIGHT_QUOTES) for word in words]


def lower_case(text: str) -> str:
    """As `str.lower`, which would turn the Turkish İ into an i with a second dot."""
    return text.replace("İ", "i").lower()


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _kind_of_other(word: str) -> int:
    if word.isspace() or not word:
        return SPACE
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
def _lay_out(
    rows: NDArray[np.int32],
    kinds: NDArray[np.uint8],
    starts: NDArray[np.int8],
    doc_starts: NDArray[np.int64],
    sequence: NDArray[np.int32],
    tokens: NDArray[np.int32],
    doc_positions: NDArray[np.int64],
) -> int:
    """Write the sentences out, and return the number of positions."""
    sequence[0], tokens[0], doc_positions[0] = BOUNDARY, -1, 0
    end = 1
    for doc in range(1, len(doc_starts)):
        for token in range(doc_starts[doc - 1], doc_starts[doc]):
            if kinds[rows[token]] != SPACE:
                sequence[end], tokens[end] = rows[token], token
                end += 1
            is_last = token + 1 == doc_starts[doc] or starts[token + 1] > 0
            if is_last and sequence[end - 1] != BOUNDARY:
                sequence[end], tokens[end] = BOUNDARY, -1
                end += 1
        doc_positions[doc] = end - 1
    return end


def lay_out(
    rows: NDArray[np.int32],
    kinds: NDArray[np.uint8],
    starts: NDArray[np.int8],
    doc_starts: NDArray[np.int64],
) -> Sentences:
    """Documents as one flat sequence of sentences.

    rows: [token] the word's row, never BOUNDARY.
    kinds: [row] from `word_kinds`.
    starts: [token] 1 where a sentence starts.
    doc_starts: [doc + 1] each document's first token, and the number of tokens.
    """
    sequence = np.empty(2 * len(rows) + 1, np.int32)
    tokens = np.empty(2 * len(rows) + 1, np.int32)
    doc_positions = np.empty(len(doc_starts), np.int64)
    end = _lay_out(rows, kinds, starts, doc_starts, sequence, tokens, doc_positions)
    return Sentences(sequence[:end], tokens[:end], doc_positions)
