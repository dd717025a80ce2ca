"""Where shards are counted: in this process, in a pool, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import NamedTuple

from ...corpora.shards import SHARD_SIZE
from ...errors import SpacyHmmError
from ...workers import Result, Task, map_in_order, process_pool

# Working memory for each character of a shard.
_BYTES_PER_CHARACTER = 80
# This process holds the text of each shard that is out, and then its counts.
_WAITING_BYTES_PER_CHARACTER = 20
# Beyond a few workers, reading and gathering in the main process set the pace.
_MOST_DEFAULT_WORKERS = 4
_MEMORY_PER_DEFAULT_WORKER = 512 << 20
_INPUT_PER_DEFAULT_WORKER = 2 << 20


class Workers(NamedTuple):
    executor: Executor | None = None  # None counts in this process
    number: int = 1  # of the shards that are counted at once
    is_remote: bool = False  # whether they have memory of their own

    def map(self, count: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if self.executor is None:
            return map(count, tasks)
        return map_in_order(self.executor, count, tasks, window=self.number + 1)

    def memory_each(self, memory: int) -> int:
        """What one worker may use. Local ones share the budget with this process."""
        return memory // (self.number + 1) if self.executor and not self.is_remote else memory

    def shard_size(self, memory: int) -> int:
        counting = self.memory_each(memory) // _BYTES_PER_CHARACTER
        waiting = memory // (self.number + 1) // _WAITING_BYTES_PER_CHARACTER
        return max(1, min(SHARD_SIZE, counting, waiting))


def default_workers(memory: int, input_size: int | None) -> int:
    """As many as the bytes of memory and of input can keep busy."""
    return min(
        _MOST_DEFAULT_WORKERS,
        os.cpu_count() or 1,
        memory // _MEMORY_PER_DEFAULT_WORKER,
        _MOST_DEFAULT_WORKERS if input_size is None else input_size // _INPUT_PER_DEFAULT_WORKER,
    )


@contextmanager
def local_workers(number: int) -> Iterator[Workers]:
    if number > 1:
        with process_pool(number) as pool:
            yield Workers(pool, number)
    else:
        yield Workers()


@contextmanager
def dask_workers(address: str, notify: Callable[[str], object]) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
    except ImportError:
        raise SpacyHmmError(
            "--scheduler needs Dask. Install this package with the extra 'dask'."
        ) from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SpacyHmmError(
            f"No Dask scheduler answers at {address}. Check the address. Dask says: {error}"
        ) from None
    try:
        if not client.nthreads():
            notify(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        threads = sum(client.nthreads().values())
        yield Workers(client.get_executor(pure=False), max(1, threads), is_remote=True)
    except (KilledWorker, CancelledError, ClosedClientError):
        raise SpacyHmmError(
            "The Dask cluster was lost, or a shard killed every worker that tried it. If they run "
            "out of memory, lower --memory, which makes shards smaller."
        ) from None
    finally:
        client.close()
