"""The labels that each word may take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...kernels.hashing import KeyIndex
from ...storage import Stored, frozen, require
from ..attributes import CASED_WORD, Keys, short_key
from ..labels import Label, compatibility
from ..lattice import Ints

# A word is closed once the Good-Turing chance that it has a label not yet seen is below this.
_UNSEEN_CHANCE = 1 / 40
# A closed word's rarer labels are mostly slips in the annotation.
_LEAST_SHARE = 0.001


def _keys(attributes: Keys) -> Keys:
    return short_key(attributes[:, CASED_WORD])  # type: ignore[no-any-return]


class LabelLists(NamedTuple):
    starts: Ints  # [list + 1]
    labels: NDArray[np.uint16]  # [entry]


class TagDictionary:
    """A closed word takes only the labels listed for it. List 0, of all labels, is for the rest."""

    def __init__(self, keys: NDArray[np.uint32], starts: Ints, labels: NDArray[np.uint16]) -> None:
        self.keys = keys  # [closed word]
        self.lists = LabelLists(frozen(starts), frozen(labels))
        self.index = KeyIndex(keys.astype(np.uint64))

    @classmethod
    def open(cls, stored: Stored, label_count: int) -> "TagDictionary":
        keys = stored.array("closed_keys", np.uint32)
        starts = stored.array("option_starts", np.int32)
        labels = stored.array("option_labels", np.uint16)
        sizes = np.diff(starts.astype(np.int64))
        require(
            len(sizes) == len(keys) + 1
            and (starts[0], starts[-1]) == (0, len(labels))
            and 0 < sizes.min() <= sizes.max() < label_count
            and 0 < labels.min() <= labels.max() < label_count,
            "the closed words do not match their labels",
        )
        return cls(keys, starts, labels)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "closed_keys": self.keys,
            "option_starts": self.lists.starts,
            "option_labels": self.lists.labels,
        }

    def list_numbers(self, attributes: Keys) -> Ints:
        """[word] the number of its list."""
        return self.index.rows(_keys(attributes)) + np.int32(1)

    def pairs(self) -> NDArray[np.int64]:
        """[entry, 2] each closed word's key with each of its labels."""
        keys = np.repeat(self.keys, np.diff(self.lists.starts[1:]))
        return np.stack([keys, self.lists.labels[self.lists.starts[1] :]], axis=1).astype(np.int64)


def build_dictionary(
    attributes: Keys,
    sequence: Ints,
    likeliest: Ints,
    labels: Sequence[Label],
    inherited: tuple[TagDictionary | None, Sequence[Label]] | None,
) -> TagDictionary:
    """Close the well-known words. When adapting, the same words stay closed and gain labels."""
    keys = _keys(attributes).astype(np.int64)[sequence[likeliest > 0]]
    codes, counts = np.unique(keys << 16 | likeliest[likeliest > 0], return_counts=True)
    if inherited is None:
        word_of = np.unique(codes >> 16, return_inverse=True)[1]
        totals, once = (np.bincount(word_of, x)[word_of] for x in (counts, counts == 1))
        codes = codes[(once + 1 <= _UNSEEN_CHANCE * totals) & (counts >= _LEAST_SHARE * totals)]
    else:
        old, old_label_set = inherited
        old_keys, old_labels = old.pairs().T if old else np.empty((2, 0), np.int64)
        entries, extensions = np.nonzero(compatibility(old_label_set, labels)[old_labels])
        codes = np.union1d(
            old_keys[entries] << 16 | extensions, codes[np.isin(codes >> 16, old_keys)]
        )
    closed, firsts = np.unique(codes >> 16, return_index=True)
    starts = np.concatenate([[0], np.append(firsts, len(codes)) + len(labels) - 1])
    listed = np.concatenate([np.arange(1, len(labels)), codes & 0xFFFF])
    return TagDictionary(
        closed.astype(np.uint32), starts.astype(np.int32), listed.astype(np.uint16)
    )
