"""What the splitter needs to know of each word type. It is worked out once for a type."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import words as kind
from ..kernels.compiled import kernel, subkernel
from ..words import code_points, lower_case, normalise, word_kinds

# A token's role. Whitespace comes first, then the marks that always belong to the word before.
SPACE, LINE_BREAK, BLANK_LINE, PERIOD, STOP, ELLIPSIS, COMMA, COLON, CLOSER, EMOTICON = range(10)
QUOTE, APOSTROPHE, BRACKET, BULLET, SYMBOL, WORD = range(10, 16)

# A word's case. MIXED is for "iPhone" and for addresses. A LABEL has one or two digits, as the
# numbers of a list do.
CASELESS, LOWER, MIXED, LABEL, NUMBER, INITIAL, CAPITALISED, CAPITALS = range(8)

# A word's final period. A tokenizer keeps it on what it takes for an abbreviation, and leaves it
# by mistake after a combining accent or before a footnote mark.
NO_PERIOD, KEPT_PERIOD, STRAY_PERIOD = range(3)

# What may come after a period: a word in lower case, a number, a capitalised word that seldom opens
# sentences, a bracket, or a word that mostly does open them.
BEFORE_LOWER, BEFORE_NUMBER, BEFORE_NAME, BEFORE_BRACKET, BEFORE_OPENER = range(5)

# How a word is used in running text, in steps of half a nat. All are 0 for an unknown word.
USAGE = np.dtype(
    [
        ("opens", "u1"),  # the odds that it is the first word of a sentence
        ("ends", "u1"),  # the odds that a stop comes after it
        ("lowered", "u1"),  # the odds of its lower-case spelling against this one
        ("abbreviates", "u1"),  # the evidence that a period after it is no full stop
        ("runs_on", "u1", BEFORE_OPENER),  # the same, by what comes after the period
    ]
)
# `opens` of a word that starts sentences as often as not.
OPENER = 12
TRAITS = np.dtype(
    [
        ("key", "u4"),  # a hash of the word in lower case, without a final period
        ("suffix", "u4"),  # a hash of its last two letters
        ("length", "i4"),
        ("role", "u1"),
        ("case", "u1"),
        ("shape", "u1"),  # the case, the length and the marks inside
        ("period", "u1"),
        *USAGE.descr,
    ]
)
Traits = NDArray[np.void]

_DOT, _SQUARE_BRACKET, _ZERO, _NINE, _AT, _SLASH, _COLON, _SEMICOLON = map(ord, ".[09@/:;")
# A word's form is its length, up to _LONG, or else one of the others.
_LONG, _DOTTED, _LONG_AND_DOTTED, _ADDRESS = range(4, 8)
_FNV_BASIS, _FNV_PRIME = 0x811C9DC5, 0x01000193
_ROLE_OF_KIND = {kind.STOP: STOP, kind.ELLIPSIS: ELLIPSIS, kind.COMMA: COMMA, kind.CLOSER: CLOSER}
_EMOTICON = re.compile(r"[:;=].*|.*[:;=]|\^_*\^|>>+|[-_=*~]{3,}|[\u200d\ufe0f]")
_BULLET = re.compile(r"[-–*+•‣◦▪■●○·]|#+")
_ACCENT_AND_PERIOD = re.compile(r"[\u0300-\u036f]\.")


def _whitespace_role(space: str) -> int:
    breaks = space.count("\n") or space.count("\r") or space.count("\u2028")
    return BLANK_LINE if breaks > 1 or "\u2029" in space else LINE_BREAK if breaks else SPACE


def _mark_role(mark: str, its_kind: int) -> int:
    if its_kind == kind.SPACE:
        return _whitespace_role(mark)
    if its_kind == kind.QUOTE:
        return APOSTROPHE if mark == "'" else QUOTE
    if its_kind != kind.SYMBOL:
        return PERIOD if mark == "." else _ROLE_OF_KIND[its_kind]
    if mark in ":：":
        return COLON
    if _BULLET.fullmatch(mark):
        return BULLET
    category = unicodedata.category(mark[0])
    if category in ("So", "Sk") or _EMOTICON.fullmatch(mark):
        return EMOTICON
    return BRACKET if category == "Ps" else SYMBOL


@subkernel
def hash_letters(letters: NDArray[np.uint32] | list[int], start: int, end: int) -> int:
    """FNV-1a. Stored tables depend on its exact values."""
    state = _FNV_BASIS
    for at in range(start, end):
        state = (state ^ letters[at]) * _FNV_PRIME & 0xFFFFFFFF
    return state


@subkernel
def _case(letters: NDArray[np.uint32], lowered: NDArray[np.uint32], is_lower: bool) -> int:
    capitals = 0
    for at in range(len(letters)):
        capitals += letters[at] != lowered[at]
    if _ZERO <= letters[0] <= _NINE:
        return LABEL if len(letters) <= 2 and _ZERO <= letters[-1] <= _NINE else NUMBER
    if letters[0] == lowered[0]:
        return LOWER if is_lower else MIXED if capitals else CASELESS
    if len(letters) == 1:
        return INITIAL
    return CAPITALS if capitals > 1 and letters[-1] != lowered[-1] else CAPITALISED


@subkernel
def _form(letters: NDArray[np.uint32]) -> int:
    form = min(len(letters), _LONG)
    for at in range(1, len(letters)):
        if letters[at] == _AT or letters[at - 1] == letters[at] == _SLASH:
            return _ADDRESS
        if letters[at] == _DOT:
            form = _DOTTED if len(letters) <= len("a.k.a") else _LONG_AND_DOTTED
    return form


@kernel
def _spell(
    letters: NDArray[np.uint32], lowered: NDArray[np.uint32], kinds: NDArray[np.uint8], out: Traits
) -> None:
    """Fill in what follows from the spelling. The words lie end to end, and `out` has lengths."""
    end = 0
    for row in range(len(out)):
        word, start = out[row], end
        stem = end = start + word["length"]
        if 0 < word["length"] <= len(":-D") and letters[start] in (_COLON, _SEMICOLON):
            word["role"] = EMOTICON
        elif kinds[row] >= kind.LOWER_WORD:
            if letters[end - 1] == _DOT:
                stem, word["period"] = end - 1, KEPT_PERIOD
            for at in range(end - 2, start, -1):
                if letters[at] == _DOT and letters[at + 1] == _SQUARE_BRACKET:
                    stem, word["period"] = at, STRAY_PERIOD
            case = _case(letters[start:stem], lowered[start:stem], kinds[row] == kind.LOWER_WORD)
            form = _form(letters[start:stem])
            word["role"], word["case"] = WORD, MIXED if form == _ADDRESS else case
            word["shape"] = word["case"] + (CAPITALS + 1) * form
        word["key"] = hash_letters(lowered, start, stem)
        word["suffix"] = hash_letters(lowered, max(start, stem - 2), stem)


def spelling_traits(written: Sequence[str]) -> Traits:
    """[word] the traits of words as they were written, with no usage yet."""
    words = normalise(written)
    kinds, text = word_kinds(words), "".join(words)
    traits = np.zeros(len(words), TRAITS)
    traits["length"] = list(map(len, words))
    _spell(code_points(text), code_points(lower_case(text)), kinds, traits)
    marks = np.flatnonzero(kinds < kind.LOWER_WORD)
    traits["role"][marks] = [_mark_role(words[row], int(kinds[row])) for row in marks.tolist()]
    for row in np.flatnonzero(traits["period"]).tolist():
        if _ACCENT_AND_PERIOD.fullmatch(written[row][-2:]) and traits["case"][row] != INITIAL:
            traits["period"][row] = STRAY_PERIOD
    return traits


def usage_keys(traits: Traits) -> NDArray[np.uint32]:
    """[word] what usage is listed by: the key, with the case in its lowest three bits."""
    keys: NDArray[np.uint32] = traits["key"] & ~np.uint32(CAPITALS) | traits["case"]
    return keys
