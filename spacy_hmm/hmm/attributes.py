"""Hashes of a word's spelling.

Stored weights are keyed by these hashes, so a change here is a change of the table format.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel, subkernel
from ..kernels.hashing import mix
from ..kernels.instructions import lesser
from ..words import code_points, lower_case

Keys = NDArray[np.uint64]

# Columns of the attribute matrix. A value of 0 means that the word lacks the attribute.
WORD, CASED_WORD, SHAPE, LENGTH, FIRST_PIECE, LAST_PIECE, ENDING, KIND = range(8)
PREFIX, PREFIXES = 8, 5
SUFFIX, SUFFIXES = PREFIX + PREFIXES, 6
INNER, INNERS = SUFFIX + SUFFIXES, 6
CLASS, CLASSES = INNER + INNERS, 4
ATTRIBUTES = CLASS + CLASSES

_DIGIT, _SYMBOL, _CASELESS, _HYPHEN, _SPACE = map(ord, "0☺o- ")
_FIRST_HANGUL, _LAST_HANGUL, _HANGUL_FINALS = 0xAC00, 0xD7A3, 28
_SHAPE_RUNS = 6


@cache
def _character_shapes() -> NDArray[np.uint16]:
    """[code point] a stand-in for the character's class. ASCII marks stand for themselves."""
    stand_ins = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "0", "Sc": "$", "Pd": "-"}
    stand_ins |= dict.fromkeys(["Lo", "Lm", "Mn", "Mc"], "o")
    shapes = [
        stand_ins.get(unicodedata.category(character), character if character < "\x80" else "☺")
        for character in map(chr, range(1 << 16))
    ]
    return np.frombuffer("".join(shapes).encode("utf-16-le"), np.uint16)


@subkernel
def _hash_syllables(codes: NDArray[np.uint32], row: Keys) -> None:
    """Where a character is a syllable, those near the ends tell, as do their last consonants."""
    last = len(codes) - 1
    row[INNER] = mix(codes[lesser(1, last)], 0)
    for i in range(lesser(len(codes), INNERS // 2)):
        code = codes[last - i]
        if i:
            row[INNER + 2 * i] = mix(code, codes[last - 1])
        if _FIRST_HANGUL <= code <= _LAST_HANGUL:
            rest = row[SUFFIX + i - 1] if i else np.uint64(0)
            row[INNER + 2 * i + 1] = mix((code - _FIRST_HANGUL) % _HANGUL_FINALS, rest)


@kernel
def _hash_spellings(
    cased: NDArray[np.uint32],
    lower: NDArray[np.uint32],
    starts: NDArray[np.int64],
    shapes: NDArray[np.uint16],
    attributes: Keys,
) -> None:
    """Fill `attributes` [word, attribute] from the code points of all the words, joined."""
    zero = np.uint64(0)
    for word in range(len(attributes)):
        row, start, length = attributes[word], starts[word], starts[word + 1] - starts[word]
        whole = shape = piece = suffix = np.uint64(1)
        previous = runs = 0
        for i in range(length):
            code = cased[start + i]
            kind = shapes[code] if code < len(shapes) else _SYMBOL
            letter = _DIGIT if kind == _DIGIT and length > 1 else lower[start + i]
            if (kind == _HYPHEN) | (kind == _SPACE):
                row[FIRST_PIECE] = whole if row[FIRST_PIECE] == zero else row[FIRST_PIECE]
                piece = zero
            whole, piece = mix(whole, letter), mix(piece, letter)
            if i < PREFIXES:
                row[PREFIX + i] = whole
            if i < SUFFIXES:
                suffix = row[SUFFIX + i] = mix(suffix, lower[start + length - 1 - i])
            if kind != previous and runs < _SHAPE_RUNS:
                shape, runs = mix(shape, kind), runs + 1
            previous = kind
        if previous == _CASELESS:
            _hash_syllables(lower[start : start + length], row)
        row[WORD], row[SHAPE], row[LENGTH] = whole, shape, mix(shape, lesser(length, 8))
        row[CASED_WORD] = mix(whole, shape)
        row[LAST_PIECE] = zero if piece == whole else piece
        row[ENDING] = row[KIND] = mix(shape, row[SUFFIX + 1])


def spelling_attributes(words: Sequence[str]) -> Keys:
    """[word, attribute] without the classes."""
    text = "".join(words)
    # No character grows in lower case, and only the final sigma depends on the next one.
    lower = lower_case(text).replace("ς", "σ")
    codes = code_points(text + lower)
    starts = np.array([0, *accumulate(map(len, words))], np.int64)
    attributes = np.zeros((len(words), ATTRIBUTES), np.uint64)
    _hash_spellings(codes, codes[len(text) :], starts, _character_shapes(), attributes)
    return attributes


@subkernel
def short_key(value: Any) -> Any:
    """The 32 bits of a WORD or a CASED_WORD by which tables list it."""
    return value >> np.uint64(32)


def word_keys(attributes: Keys) -> Keys:
    """[word] what names the word in any letter case."""
    return short_key(attributes[:, WORD])  # type: ignore[no-any-return]
