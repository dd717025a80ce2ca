"""Emission scores from counts: a row of log probabilities for each known word and each suffix."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...storage import Stored, require
from ...words import lower_case
from ..labels import Label
from ..lattice import Floats, Ints, Lattice

LONGEST_SUFFIX = 7
_LARGEST_SCORE = 500


def suffix_of(word: str, length: int, lower: Callable[[str], str] = lower_case) -> str:
    """The end of a word, marked by how the word begins. Length 0 gives the mark alone."""
    first = word[:1]
    mark = "A" if first.isupper() else "0" if first.isdigit() else "a"
    return mark + lower(word[len(word) - length :])


class CountedFeatures(NamedTuple):
    labels: NDArray[np.uint16]  # [word, place]
    scores: Floats  # [word, place] log P(word | label)


class CountedEmissions:
    """Rows are for the words, then for the suffixes, and the last is for any other word."""

    is_generative = True
    unit = temperature = 1.0

    def __init__(self, stored: Stored, labels: list[Label]) -> None:
        self.transitions = stored.array("transitions", np.float64, 2)
        # Tables of format 1 list İ as Python lowers it.
        self._lower: Callable[[str], str] = (
            lower_case if "folds_dotted_i" in stored.meta else str.lower
        )
        words, suffixes = stored.strings("words"), stored.strings("suffixes")
        self._words = {word: row for row, word in enumerate(words)}
        self._suffixes = {suffix: row for row, suffix in enumerate(suffixes, len(words))}
        self._other = len(words) + len(suffixes)
        self._starts = stored.array("row_starts", np.int32)
        self._labels = stored.array("entry_labels", np.uint16)
        self._scores = stored.array("entry_scores", np.float64)
        widths = np.diff(self._starts.astype(np.int64))
        require(
            len(widths) == self._other + 1
            and self._starts[0] == 0
            and self._starts[-1] == len(self._labels) == len(self._scores)
            and 0 < widths.min() <= widths.max() < len(labels),
            "the words do not match their emissions",
        )
        require(
            0 < self._labels.min() <= self._labels.max() < len(labels)
            # Only the one entry of the last row may be impossible.
            and (np.abs(self._scores[: -1 if widths[-1] == 1 else None]) < _LARGEST_SCORE).all()
            and self._scores[-1] < _LARGEST_SCORE,
            "an emission is invalid",
        )
        self._places = np.arange(widths.max())
        self.prior: Floats = np.zeros(len(labels))

    def knows(self, word: str) -> bool:
        return word in self._words or self._lower(word) in self._words

    def _row(self, word: str) -> int:
        row = self._words.get(word, self._words.get(self._lower(word)))
        if row is not None:
            return row
        longest = suffix_of(word, min(len(word), LONGEST_SUFFIX), self._lower)
        for start in range(1, len(longest) + 1):
            row = self._suffixes.get(longest[0] + longest[start:])
            if row is not None:
                return row
        return self._other

    def featurize(self, words: Sequence[str], exact: bool) -> CountedFeatures:
        rows = np.fromiter(map(self._row, words), np.int64, len(words))
        entries = self._starts[rows, None] + self._places
        labels = self._labels.take(entries, mode="clip") * (entries < self._starts[rows + 1, None])
        return CountedFeatures(labels, self._scores.take(entries, mode="clip"))

    def add_context(self, sequence: Ints, features: object, nodes: Lattice, exact: bool) -> None:
        """A word depends on its own label alone."""
