"""Tagged text as `word/TAG` lines."""

from collections.abc import Iterable, Iterator

from ..errors import InputError
from .annotated import Sentence, Word, with_universal_tags


def is_slashed(line: str) -> bool:
    """Whether most of the line's items are written `word/TAG`."""
    items = line.split()
    return 2 * sum("/" in item[1:-1] for item in items) > len(items)


def parse_slashed(lines: Iterable[str], name: str) -> Iterator[Sentence]:
    """One sentence a line. The tag follows the last slash, so a word may hold slashes."""
    numbered = ((number, line.split()) for number, line in enumerate(lines, 1))
    return with_universal_tags(
        [_slashed_word(item, name, number) for item in items] for number, items in numbered if items
    )


def _slashed_word(item: str, name: str, number: int) -> Word:
    text, _, tag = item.rpartition("/")
    if not text or not tag:
        cause = f"{item[:40]!r} is not written word/TAG; write word/_ for a word without a tag"
        raise InputError(name, number, cause)
    # The Penn Treebank writes a slash inside a word as \/.
    return Word(text.replace("\\/", "/"), tag=tag if tag != "_" else "")
