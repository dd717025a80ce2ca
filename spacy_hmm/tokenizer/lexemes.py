"""Quicker equals of the functions with which spaCy works out the attributes of a new word."""

from collections.abc import Callable
from operator import itemgetter
from types import FunctionType
from typing import Any

from spacy.lang import lex_attrs
from spacy.lang.en import lex_attrs as english
from spacy.vocab import Vocab

_NUMBER_WORDS = frozenset([*english._num_words, *english._ordinal_words])
_LONG = 100  # spaCy gives longer words a shape of their own


def _like_english_number(text: str) -> bool:
    return text.lower() in _NUMBER_WORDS if text.isalpha() else bool(english.like_num(text))


def _like_url(text: str) -> bool:
    return not text.isalnum() and lex_attrs.like_url(text)


def _shape(text: str) -> str:
    if text.isascii() and text.isalpha() and len(text) < _LONG:
        if text.islower():
            return "xxxx"[: len(text)]
        if text.istitle():
            return "Xxxxx"[: len(text)]
    return lex_attrs.word_shape(text)


_QUICKER: dict[Callable[[str], Any], Callable[[str], Any]] = {
    lex_attrs.lower: str.lower,
    lex_attrs.prefix: itemgetter(0),
    lex_attrs.suffix: itemgetter(slice(-3, None)),
    lex_attrs.is_alpha: str.isalpha,
    lex_attrs.is_ascii: str.isascii,
    lex_attrs.is_digit: str.isdigit,
    lex_attrs.is_lower: str.islower,
    lex_attrs.is_space: str.isspace,
    lex_attrs.is_title: str.istitle,
    lex_attrs.is_upper: str.isupper,
    lex_attrs.like_url: _like_url,
    lex_attrs.word_shape: _shape,
    english.like_num: _like_english_number,
}


def quicken_lexemes(vocab: Vocab) -> None:
    """Replace those of the vocabulary's getters that are spaCy's own. No value changes."""
    getters = vocab.lex_attr_getters  # type: ignore[attr-defined]
    for attribute, getter in getters.items():
        if isinstance(getter, FunctionType):
            getters[attribute] = _QUICKER.get(getter, getter)
