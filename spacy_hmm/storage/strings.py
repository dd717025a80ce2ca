"""Strings as one array of bytes: the UTF-8 of each, and after it a byte that UTF-8 never holds."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from ..errors import SpacyHmmError

END_BYTE = 0xFF
_END = "\udcff"  # what "surrogateescape" makes of that byte

Fold = Callable[[str], str]


def pack_strings(strings: Iterable[str], fold: Fold = str) -> NDArray[np.uint8]:
    """`fold`, such as `str.lower`, is called just once, on all the strings joined."""
    parts = [*strings, ""]
    joined = _END.join(parts)
    if joined.count(_END) >= len(parts):
        word = next(word for word in parts if _END in word)
        raise SpacyHmmError(f"The word {word!r} is not valid text. Check the encoding of its file.")
    return np.frombuffer(fold(joined).encode(errors="surrogateescape"), np.uint8)


def unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode(errors="surrogateescape").split(_END)[:-1]
