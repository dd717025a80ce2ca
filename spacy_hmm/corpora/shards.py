"""Files of text in pieces that are large enough to be worth a worker's time."""

from collections.abc import Iterable, Iterator

from ..ngram.fields import join_blocks
from ..text import Progress, StrPath, read_blocks
from .passages import TextSource, read_texts

SHARD_SIZE = 8 << 20


def text_shards(
    files: Iterable[StrPath], size: int, encoding: str | None, progress: Progress | None
) -> Iterator[str]:
    """About `size` characters of whole lines at a time, from plain text or JSON Lines."""

    def blocks() -> Iterator[tuple[int, str]]:
        for file in files:
            if TextSource.of(file).field:
                texts = read_texts([file], encoding=encoding, progress=progress)
                yield from ((0, text + "\n") for text in texts)
            else:
                yield from read_blocks(file, encoding=encoding, progress=progress)

    return (text for _, text in join_blocks(blocks(), size))
