"""The one versioned table format: a JSON manifest and NumPy arrays. See docs/format.md."""

from .folders import BUNDLED, load, load_bundled, save
from .manifest import MANIFEST
from .serialising import from_bytes, to_bytes
from .stored import Stored, frozen, require
from .strings import pack_strings

__all__ = [
    "BUNDLED",
    "MANIFEST",
    "Stored",
    "from_bytes",
    "frozen",
    "load",
    "load_bundled",
    "pack_strings",
    "require",
    "save",
    "to_bytes",
]
