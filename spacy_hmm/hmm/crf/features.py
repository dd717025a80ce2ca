"""What the discriminative tagger sees of a word and its neighbours.

Stored weights are keyed by these hashes, so a change here is a change of the table format.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.hashing import MISSING, KeyIndex, find, mix
from ...kernels.instructions import lesser
from ...storage import Stored, frozen, require
from ...words import code_points, lower_case

Keys = NDArray[np.uint64]

# Columns of the attribute matrix. A value of 0 means that the word lacks the attribute.
WORD, CASED_WORD, SHAPE, LENGTH, FIRST_PIECE, LAST_PIECE, ENDING, KIND = range(8)
PREFIX, PREFIXES = 8, 5
SUFFIX, SUFFIXES = PREFIX + PREFIXES, 6
INNER, INNERS = SUFFIX + SUFFIXES, 6
CLASS, CLASSES = INNER + INNERS, 4
ATTRIBUTES = CLASS + CLASSES

# The slots: where a word stands relative to the one being tagged.
SELF, BEFORE, AFTER, FAR_BEFORE, FAR_AFTER = range(5)
SLOTS = 5

_NEAR = [WORD, SHAPE, KIND, SUFFIX, SUFFIX + 1, SUFFIX + 2, CLASS + 1, CLASS + 2]
_FAR = [WORD, KIND]
# [template, 2] the slot and the attribute
WORD_TEMPLATES = frozen(
    np.array(
        [
            (slot, attribute)
            for slot, attributes in enumerate([range(ATTRIBUTES), _NEAR, _NEAR, _FAR, _FAR])
            for attribute in attributes
        ],
        np.int32,
    )
)

# The attributes that are joined across words, and so are kept with each cached word.
PAIRED = (WORD, KIND, SHAPE)
_WORD, _KIND, _SHAPE = range(len(PAIRED))
# [template, 4] two slots, each with an index into PAIRED
PAIR_TEMPLATES = frozen(
    np.array(
        [
            (BEFORE, _WORD, SELF, _WORD),
            (SELF, _WORD, AFTER, _WORD),
            (BEFORE, _KIND, SELF, _WORD),
            (SELF, _WORD, AFTER, _KIND),
            (BEFORE, _SHAPE, SELF, _SHAPE),
            (FAR_BEFORE, _KIND, BEFORE, _KIND),
            (AFTER, _KIND, FAR_AFTER, _KIND),
            (BEFORE, _KIND, AFTER, _KIND),
            (SELF, _SHAPE, AFTER, _SHAPE),
            (BEFORE, _WORD, SELF, _KIND),
            (SELF, _KIND, AFTER, _WORD),
        ],
        np.uint8,
    )
)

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
def word_feature_key(attribute: int, value: np.uint64, slot: int) -> np.uint64:
    """32 bits, of which the lowest three are the slot: an attribute's rows then lie together."""
    return mix(value, attribute) >> np.uint64(35) << np.uint64(3) | np.uint64(slot)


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


@kernel
def _add_classes(
    keys: Keys, slots: NDArray[np.int32], classes: NDArray[np.uint16], attributes: Keys
) -> None:
    for word in range(len(attributes)):
        row = find(keys, slots, short_key(attributes[word, WORD]))
        if row != MISSING:
            for column in range(CLASSES):
                attributes[word, CLASS + column] = classes[row, column]
            if classes[row, 0]:
                attributes[word, KIND] = classes[row, 0]


class WordClasses:
    """Groups of words that behave alike. Class 0 is none.

    The first column says which tags a word takes; the others are clusters, if there are any.
    """

    def __init__(self, keys: NDArray[np.uint32], classes: NDArray[np.uint16]) -> None:
        self.keys = keys  # [word] from `word_keys`, all different
        self.classes = frozen(classes)  # [word, CLASSES]
        self.index = KeyIndex(keys.astype(np.uint64))

    @classmethod
    def open(cls, stored: Stored) -> "WordClasses":
        keys, classes = stored.array("class_keys", np.uint32), stored.array("classes", np.uint16, 2)
        require(classes.shape == (len(keys), CLASSES), "the words do not match their classes")
        return cls(keys, classes)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"class_keys": self.keys, "classes": self.classes}

    def attributes(self, words: Sequence[str]) -> Keys:
        """[word, attribute]"""
        attributes = spelling_attributes(words)
        _add_classes(self.index.keys, self.index.slots, self.classes, attributes)
        return attributes


@subkernel
def surroundings(sequence: NDArray[np.int32], position: int) -> tuple[int, ...]:
    """[slot] a word and its neighbours, which are BOUNDARY beyond the sentence."""
    at, one, two = np.uint32(position), np.uint32(1), np.uint32(2)
    before, after = sequence[at - one], sequence[at + one]
    far_before = sequence[at - (two if before else one)]
    far_after = sequence[at + (two if after else one)]
    return sequence[at], before, after, far_before, far_after


@subkernel
def hash_pairs(words: tuple[int, ...], paired: Keys, keys: NDArray[Any], at: int) -> None:
    """Write a key for each pair template, from `keys[at]` on. `words` are the `surroundings`."""
    for template in range(len(PAIR_TEMPLATES)):
        first = paired[np.uint32(words[PAIR_TEMPLATES[template, 0]]), PAIR_TEMPLATES[template, 1]]
        second = paired[np.uint32(words[PAIR_TEMPLATES[template, 2]]), PAIR_TEMPLATES[template, 3]]
        key = word_feature_key(ATTRIBUTES + template, mix(first, second), SLOTS)
        keys[np.uint64(at + template)] = key
