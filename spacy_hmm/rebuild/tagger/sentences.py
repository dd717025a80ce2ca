"""Sentences as the teacher reads them, and as the network's training text is put together."""

from sys import intern
from typing import Any, NamedTuple

from numpy.typing import NDArray
from spacy.tokens import Doc

from ...hmm.labels import Label
from ...words import normalise

CANDIDATES = 4

# A sentence's words, each with the space before it, if it has one.
Spaced = list[str]


def spaced(doc: Doc) -> Spaced:
    spaces = ["", *(token.whitespace_ for token in doc)]
    words = normalise(token.text for token in doc)
    return [intern(space + word) for space, word in zip(spaces, words, strict=False)]


def unspaced(sentence: Spaced) -> list[str]:
    return [word.lstrip() for word in sentence]


class SoftLabels(NamedTuple):
    """Each word's likeliest labels, best first."""

    labels: NDArray[Any]  # [word, CANDIDATES]
    probabilities: NDArray[Any]  # [word, CANDIDATES]


class Word(NamedTuple):
    text: str
    label: Label  # the likeliest one
    target: int  # its row in the soft labels

    def spelled(self, text: str) -> "Word":
        return Word(text, self.label, self.target)


Sentence = list[Word]
