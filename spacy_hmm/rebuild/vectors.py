"""The pretrained pipeline's word vectors."""

from collections.abc import Sequence

import numpy as np
import spacy
from numpy.typing import NDArray

from .inputs import PRETRAINED


class WordVectors:
    def __init__(self) -> None:
        self._vectors = spacy.load(PRETRAINED).vocab.vectors

    def __contains__(self, word: str) -> bool:
        return bool(self._vectors.find(key=word) >= 0)

    def __call__(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors [word, dimension], or zeros."""
        rows = np.array([self._vectors.find(key=word) for word in words])
        return unit_rows(self._vectors.data[rows] * (rows >= 0)[:, None])


def unit_rows(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))
