"""The licence and credits that go with the bundled tables, and with whatever derives from them."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"
CREDITS_FILE = "LICENSE-TABLES.md"
LICENCE = "CC BY-SA 4.0"
HEADING = "# Licence of these spacy-hmm tables"

# Format 1 recorded no credits, so the tables that came with that release are known by their
# fingerprints: the tagger, the checker, and its five parts.
BUNDLED_IN_FORMAT_1 = {
    "5fc644e88c9474c8",
    "14e1da9e96711754",
    "3ba0d360e216a40e",
    "ac8c789b8b3913cc",
    "bb7cd686f153589e",
    "b2024c61fe4adc65",
    "7bd8111296110fe3",
}

_NOTICE = f"""{HEADING}

These tables are, hold or were trained from the tables that come with spacy-hmm. Those are licensed
under Creative Commons Attribution-ShareAlike 4.0 International (CC BY-SA 4.0):
https://creativecommons.org/licenses/by-sa/4.0/legalcode

If you share these tables, share them under that licence, and keep this notice with them.
"""


def is_bundled(folder: Path) -> bool:
    return folder.resolve().is_relative_to(DATA.resolve())


@cache
def bundled_credits() -> str:
    """The notice, and then each file of credits that lies beside the bundled tables."""
    files = sorted(path.name for path in DATA.iterdir() if "credits" in path.name.lower())
    texts = [f"\n--- {name} ---\n\n{(DATA / name).read_text('utf-8').strip()}\n" for name in files]
    return "".join([_NOTICE, *texts])


def decode_credits(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n")


def merge_credits(texts: Iterable[str]) -> str:
    """One text. Tables can derive from those of several releases, whose credits differ."""
    merged = ""
    for text in sorted(texts, key=len, reverse=True):
        merged += "" if text in merged else text
    return merged
