"""The places where a sentence may end.

A gap is all that lies between two words: marks, whitespace, and a period on the first word. So
"etc." and "etc" + "." make the same gap, and stray marks never make a sentence of their own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel, subkernel
from ..kernels.hashing import mix
from .traits import (
    BEFORE_BRACKET,
    BEFORE_LOWER,
    BEFORE_NAME,
    BEFORE_NUMBER,
    BEFORE_OPENER,
    BLANK_LINE,
    BRACKET,
    BULLET,
    CLOSER,
    COMMA,
    ELLIPSIS,
    EMOTICON,
    INITIAL,
    KEPT_PERIOD,
    LABEL,
    LINE_BREAK,
    LOWER,
    MIXED,
    NUMBER,
    OPENER,
    PERIOD,
    QUOTE,
    SPACE,
    STOP,
    WORD,
    Traits,
    hash_letters,
)

# How the marks end the words before them. An ENCLOSED stop has a quote or a bracket after it.
UNMARKED, CONTINUED, ABBREVIATED, FULL_STOP, EXCLAIMED, ENCLOSED, TRAILING_OFF = range(7)

# The line that ends in a gap: none, one that may have been wrapped, or one that ends by choice.
SAME_LINE, FULL_LINE, BROKEN_LINE = range(3)

GAP = np.dtype(
    [
        # Tokens. Where there is no such word, `before` is `left` and `after` is `right`.
        ("before", "i4"),
        ("left", "i4"),
        ("cut", "i4"),  # where the next sentence would start
        ("right", "i4"),
        ("after", "i4"),
        ("first", "i4"),  # the first word since a break
        ("words", "i4"),  # how many there have been since then
        # Hashes of the marks before the cut and from it on, and of the roles of the former.
        ("closing", "u4"),
        ("opening", "u4"),
        ("roles", "u4"),
        ("earlier", "u4"),  # `roles` of the gap before `left`
        ("later", "u1"),  # the role of the token after `right`
        ("ending", "u1"),
        ("line", "u1"),
        ("follower", "u1"),  # one of the BEFORE_ classes
        ("runs_on", "i1"),  # the evidence, in half nats, that a period only abbreviates
        ("is_spaced", "?"),
        ("is_quoted", "?"),
        ("is_bracketed", "?"),
    ],
    align=True,
)
Gaps = NDArray[np.void]

# Lines of these many characters may have been wrapped, where no line has shown the width.
_NARROWEST_WRAP, _WIDEST_WRAP = 50, 110
SURE_ABBREVIATION = 4  # half nats
_SQUARE_BRACKET = hash_letters([ord("[")], 0, 1)


class Text(NamedTuple):
    """Documents end to end."""

    traits: Traits  # [row]
    rows: NDArray[np.int32]  # [token]
    spaces: NDArray[np.bool_]  # [token] whether a space follows
    doc_starts: NDArray[np.int64]  # [doc + 1] each one's first token, and the number of tokens


@subkernel
def _role(text: Text, token: int) -> int:
    return text.traits[text.rows[token]]["role"]  # type: ignore[no-any-return]


@subkernel
def _is_footnote(text: Text, token: int, end: int) -> bool:
    """Whether a number in square brackets starts here."""
    return (
        text.traits[text.rows[token]]["key"] == _SQUARE_BRACKET
        and token + 2 < end
        and LABEL <= text.traits[text.rows[token + 1]]["case"] <= NUMBER
        and _role(text, token + 2) == CLOSER
    )


@subkernel
def _place_cut(text: Text, gap: np.void) -> None:
    """Cut after the last mark that belongs to the left word, and after any whitespace there."""
    left, right = gap["left"], gap["right"]
    limit, gap["is_spaced"] = right, False  # Marks that touch the right word are its own.
    for token in range(right - 1, left - 1, -1):
        if not gap["is_spaced"] and (text.spaces[token] or _role(text, token) <= BLANK_LINE):
            limit, gap["is_spaced"] = token + 1, True
    cut, touches, is_new_line = left + 1, gap["is_spaced"], False
    for token in range(left + 1, right):
        role = _role(text, token)
        touches = touches and not text.spaces[token - 1] and role > BLANK_LINE
        closes = touches or PERIOD <= role <= EMOTICON or (role == QUOTE and gap["is_quoted"])
        if is_new_line and role > COMMA:
            closes = False
        if role == QUOTE:
            gap["is_quoted"] = token >= limit or not closes
        if role == LINE_BREAK or (closes and token < limit):
            cut, touches = token + 1, gap["is_spaced"] and role != LINE_BREAK
        is_new_line |= role == LINE_BREAK
    while _role(text, cut) <= BLANK_LINE:
        cut += 1
    gap["cut"] = cut


@subkernel
def _ending_with(ending: int, role: int) -> int:
    """How the marks end, with one more."""
    if role == PERIOD:
        return TRAILING_OFF if ending in (FULL_STOP, TRAILING_OFF) else FULL_STOP
    if role == STOP:
        return EXCLAIMED
    if role == ELLIPSIS:
        return TRAILING_OFF
    if role == COMMA:
        return CONTINUED
    return ENCLOSED if ending >= FULL_STOP and role != EMOTICON and role != BULLET else ending


@subkernel
def _read_marks(text: Text, gap: np.void) -> None:
    closing = opening = roles = np.uint64(0)
    ending, period = UNMARKED, text.traits[text.rows[gap["left"]]]["period"]
    last_key = last_role = -1
    if period:
        ending = ABBREVIATED if period == KEPT_PERIOD else FULL_STOP
        closing = roles = mix(0, PERIOD)
        last_key = last_role = PERIOD
    token = gap["left"] + 1
    while token < gap["right"]:
        mark = text.traits[text.rows[token]]
        role, key = mark["role"], PERIOD if mark["role"] == PERIOD else mark["key"]
        if _is_footnote(text, token, gap["right"]):
            token += 2
        elif role > BLANK_LINE:
            if role in (BRACKET, CLOSER):
                gap["is_bracketed"] = role == BRACKET
            if token >= gap["cut"]:
                opening = opening or mix(role, key)
            else:
                ending = _ending_with(ending, role)
                closing = closing if key == last_key else mix(closing, key)
                roles = roles if role == last_role else mix(roles, role)
                last_key, last_role = key, role
        token += 1
    gap["closing"], gap["opening"], gap["roles"], gap["ending"] = closing, opening, roles, ending


@subkernel
def _weigh_period(text: Text, gap: np.void) -> None:
    left, right = text.traits[text.rows[gap["left"]]], text.traits[text.rows[gap["right"]]]
    if _role(text, gap["cut"]) == BRACKET:
        gap["follower"] = BEFORE_BRACKET
    elif right["case"] == LOWER:
        gap["follower"] = BEFORE_LOWER
    elif LABEL <= right["case"] <= NUMBER:
        gap["follower"] = BEFORE_NUMBER
    else:
        gap["follower"] = BEFORE_OPENER if right["opens"] >= OPENER else BEFORE_NAME
    if not ABBREVIATED <= gap["ending"] <= FULL_STOP:
        gap["runs_on"] = 0
    elif gap["follower"] != BEFORE_OPENER:
        gap["runs_on"] = left["runs_on"][gap["follower"]]
    else:  # A strong opener outweighs an abbreviation: "in the U.S. The", but "Mr. Lay".
        evidence = np.int64(left["abbreviates"]) - 3 * (np.int64(right["opens"]) - OPENER)
        gap["runs_on"] = max(evidence, 0 if gap["ending"] == FULL_STOP else -10)


@subkernel
def _is_break(gap: np.void) -> bool:
    """Whether a sentence seems to end here, before any weights have had their say."""
    is_stop = gap["ending"] >= FULL_STOP and gap["runs_on"] < SURE_ABBREVIATION
    return bool(is_stop or gap["line"] == BROKEN_LINE)


@subkernel
def _look_ahead(text: Text, gap: np.void, end: int) -> None:
    gap["after"], gap["later"] = gap["right"], SPACE
    for token in range(gap["right"] + 1, min(gap["right"] + 6, end)):
        role = _role(text, token)
        if role == BLANK_LINE:
            break
        if role > BLANK_LINE and gap["later"] == SPACE:
            gap["later"] = role
        if role == WORD:
            gap["after"] = token
            break
    if text.traits[text.rows[gap["right"]]]["period"]:
        gap["later"] = PERIOD


@subkernel
def _line_kind(width: int, wrapped_width: int) -> int:
    """`width` includes the next word. `wrapped_width` is of a line that ran on, or 0."""
    narrowest = wrapped_width * 3 // 4 if wrapped_width else _NARROWEST_WRAP
    return FULL_LINE if narrowest <= width <= max(_WIDEST_WRAP, 2 * wrapped_width) else BROKEN_LINE


@subkernel
def _is_plain(left: np.void, right: np.void) -> bool:
    """Whether two adjacent words are surely in one sentence, as most are."""
    return bool(right["case"] <= LOWER and left["case"] != MIXED and not left["period"])


@subkernel
def _is_candidate(text: Text, gap: np.void) -> bool:
    left, right = text.traits[text.rows[gap["left"]]], text.traits[text.rows[gap["right"]]]
    if gap["ending"] >= ABBREVIATED or gap["line"] != SAME_LINE:
        return True
    if not gap["is_spaced"]:
        return False
    if right["case"] >= INITIAL or right["case"] == MIXED or left["case"] == MIXED:
        return True
    if right["case"] >= LABEL and left["case"] != LOWER:
        return True
    return bool(gap["ending"] != CONTINUED and (gap["closing"] or gap["opening"]))


@subkernel
def _scan(text: Text, start: int, end: int, gaps: Gaps) -> int:
    """Write the gaps of a passage between two certain boundaries, and return their number."""
    traits, rows = text.traits, text.rows
    before = left = first = -1
    count = words = width = line_width = wrapped_width = earlier = 0
    is_quoted = is_bracketed = False
    token = start - 1
    while (token := token + 1) < end:
        word = traits[rows[token]]
        if word["role"] == LINE_BREAK:
            line_width, width = max(width, line_width, 1), 0
            continue
        width += word["length"] + text.spaces[token]
        if word["role"] != WORD:
            is_quoted ^= left < 0 and word["role"] == QUOTE
            token += 2 * _is_footnote(text, token, end)
            continue
        if left < 0:
            left = first = token
        elif token == left + 1 and _is_plain(traits[rows[left]], word):
            earlier = 0
        else:
            gap = gaps[count]
            gap["before"], gap["left"], gap["right"] = before, left, token
            gap["first"], gap["words"], gap["earlier"] = first, words, earlier
            gap["is_quoted"], gap["is_bracketed"], gap["line"] = is_quoted, is_bracketed, SAME_LINE
            _place_cut(text, gap)
            _read_marks(text, gap)
            _weigh_period(text, gap)
            is_quoted, is_bracketed, earlier = gap["is_quoted"], gap["is_bracketed"], gap["roles"]
            if line_width:
                gap["line"] = _line_kind(line_width + word["length"], wrapped_width)
                if word["case"] == LOWER and gap["cut"] == token:
                    wrapped_width = line_width
            if _is_break(gap):
                first, words = token, 0
            if _is_candidate(text, gap):
                _look_ahead(text, gap, end)
                count += 1
        before, left, words, line_width = left, token, words + 1, 0
    return count


@kernel
def _find_gaps(
    traits: Traits,
    rows: NDArray[np.int32],
    spaces: NDArray[np.bool_],
    doc_starts: NDArray[np.int64],
    starts: NDArray[np.int8],
    gaps: Gaps,
) -> int:
    text, count = Text(traits, rows, spaces, doc_starts), 0
    for doc in range(len(doc_starts) - 1):
        start, end = doc_starts[doc], doc_starts[doc + 1]
        has_text = after_blank_line = False
        for token in range(start, end + 1):
            role = _role(text, token) if token < end else SPACE
            is_due = token == start or (after_blank_line and role > BLANK_LINE)
            if token < end and is_due and starts[token] == 0:
                starts[token] = 1
            if token == end or starts[token] > 0:
                count += _scan(text, start, token, gaps[count:])
                start, has_text, after_blank_line = token, False, False
            if role > BLANK_LINE:
                has_text, after_blank_line = True, False
            elif role == BLANK_LINE:
                after_blank_line = has_text
    return count


def find_gaps(text: Text, starts: NDArray[np.int8]) -> Gaps:
    """The gaps where a sentence may end, and has not been ended already.

    starts: [token] 1 where a sentence starts, -1 where none does, and 0 where that is open. The
    certain ones are filled in: at the start of a document, and after a blank line.
    """
    gaps = np.empty(len(text.rows), GAP)
    return gaps[: _find_gaps(*text, starts, gaps)]


def open_gaps(text: Text) -> Gaps:
    """The gaps of text in which no start is set."""
    return find_gaps(text, np.zeros(len(text.rows), np.int8))
