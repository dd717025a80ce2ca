"""Annotating and formatting any amount of text in flat memory, in one process or several."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from ..workers import map_in_order, process_pool
from . import write
from .inputs import Block, Inputs, Passage
from .pipelines import Recipe
from .progress import progress_bar, size_on_disk

# spaCy keeps every word it meets. Past this many, new words last only as long as their block.
_MOST_KEPT_WORDS = 100_000
_BLOCKS_AHEAD = 4  # for each worker


class Output(NamedTuple):
    text: str
    passages: int
    implausible: int = 0


class Totals(NamedTuple):
    passages: int
    implausible: int


Format = Callable[[list[Passage], list[Doc]], Output]
MakeFormat = Callable[[Language], Format]


class _Job:
    """Turns a block into output. A spawned worker loads the pipeline again; a forked one has it."""

    def __init__(self, recipe: Recipe, make_format: MakeFormat) -> None:
        self._arguments = recipe, make_format
        self._nlp = recipe.load()
        self._format = make_format(self._nlp)
        # This reads the tables and loads the kernels, once, and before any worker starts.
        self._format([Passage("", "", None, 1)], [self._nlp("")])
        self._most_words = len(self._nlp.vocab) + _MOST_KEPT_WORDS
        if isinstance(self._nlp.tokenizer, Tokenizer):
            self._nlp.tokenizer.max_cache_size = 2 * _MOST_KEPT_WORDS

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, self._arguments

    def __call__(self, block: Block) -> Output:
        nlp = self._nlp
        passages = block.passages(nlp.max_length)
        if not passages:
            return Output("", 0)
        with nlp.memory_zone() if len(nlp.vocab) > self._most_words else nullcontext():
            return self._format(passages, list(nlp.pipe(passage.text for passage in passages)))


def stream(inputs: Inputs, recipe: Recipe, make_format: MakeFormat, workers: int) -> Totals:
    """Write the formatted inputs to standard output, in order, and return the totals."""
    job = _Job(recipe, make_format)
    passages = implausible = 0
    size = size_on_disk(inputs.files)
    # Output that scrolls past shows the progress itself.
    hidden = inputs.is_typed or sys.stdout.isatty()
    with ExitStack() as stack:
        # Docs are short-lived, and each collection of them would also walk all of spaCy and Numba.
        gc.freeze()
        stack.callback(gc.unfreeze)
        bar = stack.enter_context(progress_bar("B" if size else " lines", size, hidden=hidden))
        blocks = inputs.blocks(bar.update if size else None)
        outputs: Iterator[Output] = map(job, blocks)
        if workers > 1 and not inputs.is_typed:
            pool = stack.enter_context(process_pool(workers, _start_worker, job))
            outputs = map_in_order(pool, _run_in_worker, blocks, workers * _BLOCKS_AHEAD)
        for output in outputs:
            write(output.text)
            passages += output.passages
            implausible += output.implausible
            if not size:
                bar.update(output.passages)
    return Totals(passages, implausible)


_worker_job: _Job


def _start_worker(job: _Job) -> None:
    global _worker_job
    _worker_job = job
    gc.freeze()


def _run_in_worker(block: Block) -> Output:
    return _worker_job(block)
