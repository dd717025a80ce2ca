"""Counting the n-grams of files: one map over shards, on any executor, gathered for one merge.

Shards travel to the workers and counts travel back, so workers need no shared disk.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

from ...corpora.count_totals import Summary, refuse_totals_row, summarise
from ...corpora.counts import parse_counts
from ...corpora.shards import SHARD_SIZE, text_shards
from ...text import Progress, StrPath, read_blocks, source_name
from ...workers import Result, Task, map_in_order
from ..fields import Fields, join_blocks
from .counting import Shard, Tally, count_sequence
from .estimation import Settings

# Working memory for each character of a shard, and for each chunk that a tokenizer remembers.
_BYTES_PER_CHARACTER = 80
_BYTES_PER_CHUNK = 1000
# This process holds the text of each shard that is out, and then its counts.
_WAITING_BYTES_PER_CHARACTER = 20

_per_thread = threading.local()


@dataclass(frozen=True)
class Job:
    """Where the counting runs, and how files are read.

    executor: None counts in this process.
    workers: how many shards the executor counts at once.
    is_remote: whether they have memory of their own.
    """

    executor: Executor | None = None
    workers: int = 1
    is_remote: bool = False
    encoding: str | None = None
    progress: Progress | None = None

    def map(self, count: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if self.executor is None:
            return map(count, tasks)
        return map_in_order(self.executor, count, tasks, window=self.workers + 1)

    def memory_each(self, memory: int) -> int:
        """What one worker may use. Local ones share the budget with this process."""
        return memory // (self.workers + 1) if self.executor and not self.is_remote else memory

    def shard_size(self, memory: int) -> int:
        counting = self.memory_each(memory) // _BYTES_PER_CHARACTER
        waiting = memory // (self.workers + 1) // _WAITING_BYTES_PER_CHARACTER
        return max(1, min(SHARD_SIZE, counting, waiting))


class _CountLines(NamedTuple):
    text: str
    file: str
    first_line: int


class _Counted(NamedTuple):
    shard: Shard
    summary: Summary


def _count_pretokenized(text: str, order: int, lowercase: bool) -> Shard:
    return count_sequence(*Fields.split(text.encode()).types(), order=order, lowercase=lowercase)


def _count_raw(text: str, order: int, lowercase: bool, lang: str, most_chunks: int) -> Shard:
    from ...corpora.raw_text import RawTextSplitter, load_tokenizer  # only raw text needs spaCy

    if getattr(_per_thread, "settings", None) != (lang, most_chunks):
        _per_thread.split = RawTextSplitter(load_tokenizer(lang), most_chunks)
        _per_thread.settings = lang, most_chunks
    return count_sequence(*_per_thread.split(text), order=order, lowercase=lowercase)


def _count_lines(lines: _CountLines, lowercase: bool) -> _Counted:
    shard = parse_counts(*lines, lowercase=lowercase)
    return _Counted(shard, summarise(shard, *lines))


def _tally(shards: Iterable[Shard], lowercase: bool) -> Tally:
    tally = Tally(lowercase=lowercase)
    for shard in shards:
        tally.add(shard)
    vars(_per_thread).clear()
    tally.close()
    return tally


def count_text(
    files: Iterable[StrPath], settings: Settings, job: Job, *, lang: str | None, lowercase: bool
) -> Tally:
    """Count text that the tokenizer of `lang` splits, or with None, a sentence of tokens a line."""
    count = partial(_count_pretokenized, order=settings.order, lowercase=lowercase)
    memory = settings.memory
    if lang is not None:
        from ...corpora.raw_text import load_tokenizer

        load_tokenizer(lang)  # fails early, and lets forked workers share spaCy
        memory //= 2  # the other half is the tokenizer's
        most_chunks = job.memory_each(memory) // _BYTES_PER_CHUNK
        count = partial(_count_raw, **count.keywords, lang=lang, most_chunks=most_chunks)
    shards = text_shards(files, job.shard_size(memory), job.encoding, job.progress)
    return _tally(job.map(count, shards), lowercase)


def sum_count_files(
    files: Iterable[StrPath], settings: Settings, job: Job, *, lowercase: bool
) -> Tally:
    """Sum what count files state. `completing.complete` makes that fit for estimation."""

    def tasks() -> Iterator[_CountLines]:
        for file in files:
            blocks = read_blocks(file, encoding=job.encoding, progress=job.progress)
            for first_line, text in join_blocks(blocks, job.shard_size(settings.memory)):
                if not text.isspace():
                    yield _CountLines(text, source_name(file), first_line)

    def shards() -> Iterator[Shard]:
        results = job.map(partial(_count_lines, lowercase=lowercase), tasks())
        for _, of_one_file in groupby(results, lambda result: result.summary.file):
            summaries = []
            for shard, summary in of_one_file:
                summaries.append(summary)
                yield shard
            refuse_totals_row(summaries)

    return _tally(shards(), lowercase)
