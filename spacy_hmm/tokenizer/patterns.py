"""Where in a string an affix rule cannot match, read off the rule's own regular expression.

spaCy tries about a hundred alternatives at every character of a new word. Whatever is not
understood here counts as able to match anywhere, so any rule stays right.
"""

import re
import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from string import ascii_letters
from typing import Any, NamedTuple

# The parser behind `re.compile`. It gives a pattern as a list of (operation, argument).
_parser = import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_LETTER_CODES = frozenset(map(ord, ascii_letters))
_FIRST_LETTER, _LAST_LETTER = ord("A"), ord("z")


class Reach(NamedTuple):
    """Bounds on where a match starts."""

    skipped: str  # no match starts in a run of these characters at the start of the string
    repeated: str  # a match of unbounded length holds only these characters
    width: int  # any other match starts at most this far from the end of the string


def _may_be_letter(operation: Any, argument: Any) -> bool:
    if operation is _parser.LITERAL:
        return argument in _LETTER_CODES
    if operation is _parser.RANGE:
        return bool(argument[0] <= _LAST_LETTER and argument[1] >= _FIRST_LETTER)
    if operation is _parser.IN:
        return any(_may_be_letter(*member) for member in argument)
    return True


def _may_start_among_letters(items: Any) -> bool:
    """Whether a match may start at an ASCII letter that has only such letters before it."""
    for operation, argument in items:
        if operation is _parser.BRANCH:
            return any(map(_may_start_among_letters, argument[1]))
        if operation is not _parser.ASSERT:
            return _may_be_letter(operation, argument)
        if not _may_start_among_letters(argument[1]):
            return False
    return True


def _literals(items: Any) -> str | None:
    """The characters of a pattern such as `\\.\\.+`, or None if it holds anything but literals."""
    found = ""
    for operation, argument in items:
        if operation is _parser.LITERAL:
            found += chr(argument)
        elif operation is _parser.MAX_REPEAT and (inner := _literals(argument[2])):
            found += inner
        else:
            return None
    return found


def _from_the_end(items: Any) -> tuple[str, int]:
    """`repeated` and `width` of a Reach."""
    is_branch = len(items) == 1 and items[0][0] is _parser.BRANCH
    repeated, width = "", 0
    for choice in items[0][1][1] if is_branch else [items]:
        if not choice or choice[-1] != (_parser.AT, _parser.AT_END):
            return "", sys.maxsize
        longest = choice.getwidth()[1]
        if longest >= _parser.MAXREPEAT - 1 and (characters := _literals(choice[:-1])):
            repeated += characters
        else:
            width = max(width, longest)
    # `$` also matches before a last line end.
    return repeated + "\n", width


@lru_cache(maxsize=16)
def _reach_of_pattern(pattern: str) -> Reach:
    items = _parser.parse(pattern)
    return Reach("" if _may_start_among_letters(items) else ascii_letters, *_from_the_end(items))


def reach_of(rule: Callable[..., Any] | None) -> Reach | None:
    """The bounds for a pattern's `search` or `finditer`, and None for any other rule."""
    pattern = getattr(rule, "__self__", None)
    if not isinstance(pattern, re.Pattern) or pattern.flags != re.UNICODE:
        return None
    return (
        _reach_of_pattern(pattern.pattern) if rule in (pattern.search, pattern.finditer) else None
    )
