"""Kept until the lexicon imports `spacy_hmm.fields`."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .. import fields


def join_words(words: Iterable[str]) -> str:
    return "".join(word + "\udcff" for word in words)


def hash_packed(packed: bytes) -> NDArray[np.uint64]:
    return fields.hash_packed(np.frombuffer(packed, np.uint8))


def hash_joined(joined: str) -> NDArray[np.uint64]:
    return hash_packed(joined.encode(errors="surrogateescape"))
