"""Sorted runs of n-grams on disk, and their merge."""

import sys
import tempfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..sorting import Block, concatenate, sort_and_sum

# Runs are merged in groups first where each would get fewer rows of memory than this.
_ROWS_PER_RUN = 1000
_LEAST_GROUP = 8
_LEAST_BUFFER_ROWS = 16


class Scratch:
    """A temporary file of arrays. It has no name, so not even a killed build leaves it behind."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self.size = 0

    def __del__(self) -> None:
        # Closing flushes, which fails again on the full disk that ended the build.
        with suppress(OSError, AttributeError):
            self._file.close()

    def write(self, array: NDArray[Any], offset: int | None = None) -> int:
        """Write at `offset`, by default at the end. Returns the offset."""
        offset = self.size if offset is None else offset
        self._file.seek(offset)
        self._file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        self.size = max(self.size, offset + array.nbytes)
        return offset

    def read(self, offset: int, rows: int, row: np.dtype[Any]) -> NDArray[Any]:
        self._file.seek(offset)
        return np.fromfile(self._file, row, rows)

    def mapped(self, dtype: DTypeLike) -> NDArray[Any]:
        """The whole file as one array, which outlives this object."""
        self._file.flush()
        return np.memmap(self._file, dtype, mode="r") if self.size else np.empty(0, dtype)


class _Matrix:
    """A matrix that lies in a Scratch."""

    def __init__(self, scratch: Scratch, array: NDArray[Any]) -> None:
        self._scratch, self._offset = scratch, scratch.write(array)
        self.rows, self._row = len(array), np.dtype((array.dtype, array.shape[1:]))

    def read(self, start: int, most_rows: int) -> NDArray[Any]:
        offset = self._offset + start * self._row.itemsize
        return self._scratch.read(offset, min(most_rows, self.rows - start), self._row)


@dataclass
class Run:
    """Distinct n-grams in order. With `ids`, the stored keys are numbers that stand for those."""

    scratch: Scratch = field(default_factory=Scratch)
    ids: NDArray[np.uint32] | None = None
    rows: int = 0
    _blocks: list[tuple[_Matrix, _Matrix]] = field(default_factory=list)

    def append(self, block: Block) -> None:
        if block.rows:
            values = block.values.astype(np.min_scalar_type(block.values.max()))
            self._blocks.append((_Matrix(self.scratch, block.keys), _Matrix(self.scratch, values)))
            self.rows += block.rows

    def blocks(self, most_rows: int = sys.maxsize) -> Iterator[Block]:
        """The blocks as they were appended, cut into pieces of `most_rows`."""
        for all_keys, values in self._blocks:
            for start in range(0, values.rows, most_rows):
                keys = all_keys.read(start, most_rows)
                keys = keys if self.ids is None else self.ids.take(keys)
                yield Block(keys, values.read(start, most_rows).astype(np.int64))


class Runs(list[Run]):
    """Runs that share one file, which goes when they do."""

    def __init__(self) -> None:
        super().__init__()
        self._scratch = Scratch()

    def start(self) -> Run:
        self.append(Run(self._scratch))
        return self[-1]

    def add(self, block: Block) -> None:
        self.start().append(block)


class _Reader:
    """The next rows of a run."""

    def __init__(self, run: Run, rows: int) -> None:
        self._rows = rows
        self._blocks = run.blocks(rows)
        self.buffer = next(self._blocks)
        self.unread = run.rows - self.buffer.rows

    def take_through(self, last: list[int] | None) -> Block:
        """The rows up to the key `last`, or all that are buffered."""
        keys = self.buffer.keys
        cut = len(keys) if last is None else bisect_right(keys, last, key=np.ndarray.tolist)
        taken, self.buffer = self.buffer.slice(0, cut), self.buffer.slice(cut)
        if self.unread and self.buffer.rows < self._rows:
            more = next(self._blocks)
            self.unread -= more.rows
            self.buffer = concatenate([self.buffer, more])
        return taken


def merge(runs: Sequence[Run], rows: int) -> Iterator[Block]:
    """All runs as one, with the figures of equal n-grams summed. About `rows` are held at once."""
    runs = [run for run in runs if run.rows]
    group = max(_LEAST_GROUP, rows // _ROWS_PER_RUN)
    while len(runs) > group:
        merged = Runs()
        for start in range(0, len(runs), group):
            run = merged.start()
            for block in merge(runs[start : start + group], rows):
                run.append(block)
        runs = merged
    # Buffers in proportion to the runs reach about equally far.
    total = sum(run.rows for run in runs)
    readers = [_Reader(run, max(_LEAST_BUFFER_ROWS, rows * run.rows // total // 2)) for run in runs]
    del runs  # so that a run's file can go as soon as it has been read
    while readers:
        # No row that is still on disk can come before this key.
        last = min((each.buffer.keys[-1].tolist() for each in readers if each.unread), default=None)
        yield sort_and_sum(concatenate([reader.take_through(last) for reader in readers]))
        readers = [reader for reader in readers if reader.buffer.rows]
