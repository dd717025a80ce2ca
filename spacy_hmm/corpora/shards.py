"""Files of text in pieces that are large enough to be worth a worker's time."""

from collections.abc import Iterable, Iterator

from ..text import Progress, StrPath
from .passages import read_text_blocks

SHARD_SIZE = 8 << 20


def join_blocks(blocks: Iterable[tuple[int, str]], size: int) -> Iterator[tuple[int, str]]:
    """Blocks of at least `size` characters, but for the last. Decompressors give small ones."""
    waiting: list[str] = []
    length = first_line = 0
    for line, block in blocks:
        if not waiting:
            first_line = line
        waiting.append(block)
        length += len(block)
        if length >= size:
            yield first_line, "".join(waiting)
            waiting, length = [], 0
    if waiting:
        yield first_line, "".join(waiting)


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
