"""The whole job, from files to saved tables: what `spacy-hmm build-ngrams` runs.

Shards travel to the workers and counts travel back, so workers need no shared disk.
"""

import errno
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ... import storage
from ...corpora.shards import join_blocks, text_shards
from ...errors import SpacyHmmError
from ...fields import Fields
from ...progress import progress_bar, size_on_disk
from ...text import Progress, StrPath, format_suffix, read_blocks, source_name
from ..arpa.reader import read_arpa
from ..arpa.writer import write_arpa
from .completing import complete
from .count_files import CountLines, parse_counts
from .counting import Shard, Tally, count_sequence
from .inputs import Format, find_inputs, only_text
from .output import check_output
from .tables import Settings, estimate
from .workers import Workers, dask_workers, default_workers, local_workers

# Working memory for each chunk of text that a tokenizer remembers.
_BYTES_PER_CHUNK = 1000

_per_thread = threading.local()


def _count_text(text: str, order: int, lowercase: bool, lang: str | None, chunks: int) -> Shard:
    if lang is None:
        return count_sequence(Fields.split(text.encode()).types(), order, lowercase)
    from ...corpora.raw_text import RawTextSplitter, load_tokenizer  # only raw text needs spaCy

    if getattr(_per_thread, "settings", None) != (lang, chunks):
        _per_thread.split = RawTextSplitter(load_tokenizer(lang), chunks)
        _per_thread.settings = lang, chunks
    return count_sequence(_per_thread.split(text), order, lowercase)


@dataclass(frozen=True)
class Build:
    """The options of `build-ngrams`, as docs/ngrams.md explains them. Sizes are in bytes.

    lang: None for pretokenized text.
    notify: is told of files that are left out, and of waiting for a cluster.
    """

    paths: Sequence[StrPath]
    output: StrPath
    order: int | None = None
    lang: str | None = "en"
    lowercase: bool | None = None
    min_counts: Sequence[int] = (1,)
    max_bytes: int | None = None
    memory: int = 2 << 30
    workers: int | None = None
    scheduler: str | None = None
    input_format: Format | None = None
    encoding: str | None = None
    notify: Callable[[str], object] = print

    def run(self) -> storage.Stored:
        """Build the tables and write them to `output`."""
        order = Settings.order if self.order is None else self.order
        settings = Settings(order, False, self.min_counts, self.max_bytes, self.memory)
        as_arpa = format_suffix(self.output) == ".arpa"
        check_output(self.output, self.paths, as_arpa=as_arpa)
        kind, files = find_inputs(
            self.paths, self.output, self.input_format, self.encoding, self.notify
        )
        try:
            tables = self._import(files) if kind == "arpa" else self._build(kind, files, settings)
            (write_arpa if as_arpa else storage.save)(tables, self.output)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise SpacyHmmError(
                f"{error.strerror}. Nothing was changed at {self.output}. Make room there and in "
                f"{tempfile.gettempdir()}, or set TMPDIR to a folder on a larger disk."
            ) from None
        return tables

    def _import(self, files: list[StrPath]) -> storage.Stored:
        if self.order or self.lowercase or self.max_bytes or max(self.min_counts) > 1:
            raise SpacyHmmError(
                "An ARPA model has no counts, so it is taken as it is. "
                "Leave out --order, --lowercase, --min-count and --max-size."
            )
        with progress_bar("B", size_on_disk(files), title="Reading") as bar:
            return read_arpa(files[0], self.encoding, bar.update)

    def _build(self, kind: Format, files: list[StrPath], settings: Settings) -> storage.Stored:
        is_raw = kind == "text" and self.lang is not None
        settings = replace(settings, lowercase=is_raw if self.lowercase is None else self.lowercase)
        tally, size = Tally(settings.rows), size_on_disk(files)
        pool = local_workers(self.workers or default_workers(self.memory, size))
        count = self._shards_of_counts if kind == "counts" else self._shards_of_text
        with (
            dask_workers(self.scheduler, self.notify) if self.scheduler else pool as workers,
            progress_bar("B", size, title="Counting") as bar,
        ):
            tally.gather(count(files, settings, workers, bar.update))
        vars(_per_thread).clear()
        with progress_bar(" n-grams", title="Merging") as bar:
            tally.progress = bar.update
            if kind == "counts":
                settings = self._fit_order(settings, tally.highest_order)
                complete(tally, settings.order)
            return estimate(tally, settings)

    def _shards_of_text(
        self, files: list[StrPath], settings: Settings, workers: Workers, progress: Progress
    ) -> Iterator[Shard]:
        memory = settings.memory
        if self.lang is not None:
            from ...corpora.raw_text import load_tokenizer

            load_tokenizer(self.lang)  # fails early, and lets forked workers share spaCy
            memory //= 2  # the other half is the tokenizer's
        chunks = workers.memory_each(memory) // _BYTES_PER_CHUNK
        count = partial(_count_text, order=settings.order, lowercase=settings.lowercase)
        shards = text_shards(files, workers.shard_size(memory), self.encoding, progress)
        if self.input_format is None and size_on_disk(files) is None:
            shards = only_text(shards)
        return workers.map(partial(count, lang=self.lang, chunks=chunks), shards)

    def _shards_of_counts(
        self, files: list[StrPath], settings: Settings, workers: Workers, progress: Progress
    ) -> Iterator[Shard]:
        size = workers.shard_size(settings.memory)
        read = partial(read_blocks, encoding=self.encoding, progress=progress)
        shards = (
            CountLines(text, source_name(file), first_line)
            for file in files
            for first_line, text in join_blocks(read(file), size)
        )
        return workers.map(partial(parse_counts, lowercase=settings.lowercase), shards)

    def _fit_order(self, settings: Settings, highest: int) -> Settings:
        if not highest:
            raise SpacyHmmError(
                "The count files hold no usable n-grams. Lines with tags such as _NOUN are left "
                "out, because they repeat the counts of the plain lines."
            )
        if self.order and self.order > highest:
            raise SpacyHmmError(
                f"--order is {self.order}, and the count files go up to {highest}-grams only. "
                "Add the other files, or leave --order out."
            )
        order = min(settings.order, highest)
        return replace(settings, order=order, min_counts=self.min_counts[:order])
