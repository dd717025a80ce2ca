"""Users' text as it is shown: how wide it is, which way it runs, and without live controls."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator

# Terminals obey these, XML forbids most, and the last two ranges reorder the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\ufffe\uffff\u2028-\u202e\u2066-\u2069]")


def _escape_control(match: re.Match[str]) -> str:
    """The escape that JSON would read back as this character."""
    return f"\\u{ord(match[0]):04x}"


def printable(text: str) -> str:
    """One line of text, with each control character but tab written as its escape."""
    return text if text.isprintable() else _CONTROLS.sub(_escape_control, text)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def marked_pieces(text: str, offsets: Iterable[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """Cut a text into pieces, each with whether it lies within the offsets, which may overlap."""
    done = 0
    for start, end in sorted(offsets):
        if start > done:
            yield text[done:start], False
        if end > done:
            yield text[max(start, done) : end], True
            done = end
    if done < len(text):
        yield text[done:], False


def display_width(text: str) -> int:
    """Terminal cells: two for a wide East Asian character, none for a combining mark."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def is_right_to_left(text: str) -> bool:
    """Whether most of the letters belong to a script such as Arabic or Hebrew."""
    directions = [unicodedata.bidirectional(character) for character in text]
    return directions.count("R") + directions.count("AL") > directions.count("L")


def score(plausibility: float) -> str:
    """Rounded down, so that 0.499 does not seem to reach a threshold of 0.5."""
    return f"{math.floor(plausibility * 100) / 100:.2f}"


def percent(probability: float) -> str:
    """Rounded, but never to a certainty that the model does not have."""
    if 0 < probability < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= probability < 1 else f"{probability:.0%}"
