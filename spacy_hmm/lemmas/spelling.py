"""The ways to write a lemma that has been found in lower case."""

import re
from collections.abc import Callable

# How a word is written. An ACRONYM is short, and a CODE holds more than letters.
SHAPES = 7
NOT_LISTED, LOWER, TITLE, ACRONYM, UPPER, MIXED, CODE = range(SHAPES)

_LONGEST_ACRONYM = 4
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+(\.\d+)?")


def shape_of(word: str) -> int:
    if word.islower():
        return LOWER
    if word.istitle():
        return TITLE
    if not word.isalpha():
        return CODE if word else NOT_LISTED
    if word.isupper():
        return ACRONYM if len(word) <= _LONGEST_ACRONYM else UPPER
    return MIXED


def without_separators(word: str) -> str:
    return word.replace(",", "") if _THOUSANDS.fullmatch(word) else word


def shared_start(first: str, second: str) -> int:
    """How many characters two strings start with alike."""
    length = min(len(first), len(second))
    while first[:length] != second[:length]:
        length -= 1
    return length


def _as_written(word: str, lemma: str) -> str:
    if word.lower() == lemma:
        return word
    shared = shared_start(word.lower(), lemma)
    return word[:shared] + lemma[shared:]


# Each takes the word, its lemma in lower case, and the dictionary's spelling of that lemma or "".
# Tables hold positions in this list. Training takes the first of those that do equally well.
SPELLINGS: list[Callable[[str, str, str], str]] = [
    lambda word, lemma, listed: listed or _as_written(word, lemma),
    lambda word, lemma, listed: _as_written(word, lemma),
    lambda word, lemma, listed: lemma,
    lambda word, lemma, listed: lemma.capitalize(),
    lambda word, lemma, listed: without_separators(lemma),
    lambda word, lemma, listed: without_separators(_as_written(word, lemma)),
]
