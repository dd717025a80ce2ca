"""JSON Lines that are safe to print."""

import json
from collections.abc import Container
from typing import Any

from ..drawing.lettering import printable
from .inputs import Passage

_encode = json.JSONEncoder(ensure_ascii=False).encode


def to_json(value: Any) -> str:
    return printable(_encode(value))


def opening(passage: Passage, new_keys: Container[str]) -> str:
    """An object left open after the passage's own fields, so that IDs and the like pass through."""
    if passage.record is None:
        return '{"text": ' + to_json(passage.text)
    fields = {key: value for key, value in passage.record.fields.items() if key not in new_keys}
    return to_json(fields or {"text": passage.text})[:-1]
