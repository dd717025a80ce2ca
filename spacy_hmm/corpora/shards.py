"""Files of text in pieces that are large enough to be worth a worker's time."""

from collections.abc import Iterable, Iterator

from ..ngram.fields import join_blocks
from ..text import Progress, StrPath
from .passages import read_text_blocks

SHARD_SIZE = 8 << 20


def text_shards(
    files: Iterable[StrPath], size: int, encoding: str | None, progress: Progress | None
) -> Iterator[str]:
    """About `size` characters of whole lines at a time, from plain text or JSON Lines."""

    def blocks() -> Iterator[tuple[int, str]]:
        for file in files:
            for block in read_text_blocks(file, encoding=encoding, progress=progress):
                if block.source.field is None:
                    yield block.first_line, block.text
                else:
                    yield from ((block.first_line, text + "\n") for text in block.texts())

    return (text for _, text in join_blocks(blocks(), size))
