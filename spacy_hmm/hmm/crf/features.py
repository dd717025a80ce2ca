"""The CRF's feature templates, and the word classes that they use.

Stored weights are keyed by these hashes, so a change here is a change of the table format.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...kernels.compiled import kernel, subkernel
from ...kernels.hashing import MISSING, KeyIndex, find, mix
from ...storage import Stored, frozen, require
from ..attributes import (
    ATTRIBUTES,
    CLASS,
    CLASSES,
    KIND,
    SHAPE,
    SUFFIX,
    WORD,
    Keys,
    short_key,
    spelling_attributes,
)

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


@subkernel
def word_feature_key(attribute: int, value: np.uint64, slot: int) -> np.uint64:
    """32 bits, of which the lowest three are the slot: an attribute's rows then lie together."""
    return mix(value, attribute) >> np.uint64(35) << np.uint64(3) | np.uint64(slot)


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
def window(sequence: NDArray[np.int32], position: int) -> tuple[int, ...]:
    """[slot] a word and its neighbours, which are BOUNDARY beyond the sentence."""
    at, one, two = np.uint32(position), np.uint32(1), np.uint32(2)
    before, after = sequence[at - one], sequence[at + one]
    far_before = sequence[at - (two if before else one)]
    far_after = sequence[at + (two if after else one)]
    return sequence[at], before, after, far_before, far_after


@subkernel
def hash_pairs(words: tuple[int, ...], paired: Keys, keys: NDArray[Any], at: int) -> None:
    """Write a key for each pair template, from `keys[at]` on. `words` are the `window`."""
    for template in range(len(PAIR_TEMPLATES)):
        first = paired[np.uint32(words[PAIR_TEMPLATES[template, 0]]), PAIR_TEMPLATES[template, 1]]
        second = paired[np.uint32(words[PAIR_TEMPLATES[template, 2]]), PAIR_TEMPLATES[template, 3]]
        key = word_feature_key(ATTRIBUTES + template, mix(first, second), SLOTS)
        keys[np.uint64(at + template)] = key
