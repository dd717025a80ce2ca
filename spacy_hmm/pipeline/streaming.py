"""Annotating any amount of text in flat memory, in one process or several."""

import gc
from collections.abc import Callable, Generator, Iterable
from contextlib import nullcontext
from typing import Any, Generic, TypeVar

from spacy.language import Language
from spacy.tokens import Doc

from ..corpora.passages import Passage, TextBlock
from ..workers import map_in_order, process_pool

Result = TypeVar("Result")
Extract = Callable[[list[Passage], list[Doc]], Result]

# spaCy keeps every word it meets. Past this many, new words last only as long as their block.
_MOST_KEPT_WORDS = 100_000
_BLOCKS_AHEAD = 4  # for each worker


def annotate_blocks(
    blocks: Iterable[TextBlock],
    load: Callable[[], Language],
    extract: Extract[Result],
    workers: int = 1,
) -> Generator[Result, None, None]:
    """What `extract` makes of each block's passages and their Docs, in order.

    It must keep no Doc, whose words may go with the block. For workers, both functions must pickle.
    """
    annotate = _Annotator(load, extract)
    # Docs are short-lived, and each collection of them would also walk all of spaCy and Numba.
    gc.freeze()
    try:
        if workers == 1:
            yield from map(annotate, blocks)
            return
        with process_pool(workers, _start_worker, annotate) as pool:
            yield from map_in_order(pool, _annotate_in_worker, blocks, workers * _BLOCKS_AHEAD)
    finally:
        gc.unfreeze()


class _Annotator(Generic[Result]):
    """A spawned worker loads the pipeline again; a forked one has it."""

    def __init__(self, load: Callable[[], Language], extract: Extract[Result]) -> None:
        self._load, self._extract = load, extract
        self._nlp = load()
        self._nlp("")  # reads the tables and loads the kernels before any worker starts
        self._most_words = len(self._nlp.vocab) + _MOST_KEPT_WORDS

    def __reduce__(self) -> tuple[Any, ...]:
        return _Annotator, (self._load, self._extract)

    def __call__(self, block: TextBlock) -> Result:
        nlp = self._nlp
        passages = list(block.passages(nlp.max_length))
        with nlp.memory_zone() if len(nlp.vocab) > self._most_words else nullcontext():
            return self._extract(passages, list(nlp.pipe(passage.text for passage in passages)))


_worker_annotator: _Annotator[Any]


def _start_worker(annotate: _Annotator[Any]) -> None:
    global _worker_annotator
    _worker_annotator = annotate
    gc.freeze()


def _annotate_in_worker(block: TextBlock) -> Any:
    return _worker_annotator(block)
