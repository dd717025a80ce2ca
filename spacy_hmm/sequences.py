"""Lists of words as the flat sequences that the models take."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .errors import SpacyHmmError
from .words import BOUNDARY

_SENTENCES_PER_SHARD = 50_000

# A list of words that starts with the empty one, and a flat sequence of its rows.
Words = tuple[list[str], NDArray[np.int32]]


def as_sequence(sentences: Iterable[Sequence[str]]) -> Words:
    """Lists of words as one flat sequence. Empty words are left out."""
    rows, sequence = {"": BOUNDARY}, [BOUNDARY]
    for sentence in sentences:
        if isinstance(sentence, str):
            raise SpacyHmmError(
                f"Give each sentence as a list of words, such as {sentence.split()[:5]}."
            )
        sequence += [rows.setdefault(word, len(rows)) for word in sentence if word]
        sequence.append(BOUNDARY)
    return list(rows), np.array(sequence, np.int32)


def as_sequences(sentences: Iterable[Sequence[str]]) -> Iterator[Words]:
    """Lists of words as flat sequences, a shard at a time."""
    remaining = iter(sentences)
    while shard := list(islice(remaining, _SENTENCES_PER_SHARD)):
        yield as_sequence(shard)
