"""Where `build-ngrams` counts: in this process, in a pool, or on a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from ...cli import note
from ...errors import SpacyHmmError
from ...workers import process_pool
from .files import Job

# Beyond a few workers, reading and gathering in the main process set the pace.
_MOST_DEFAULT_WORKERS = 4
_MEMORY_PER_DEFAULT_WORKER = 512 << 20
_INPUT_PER_DEFAULT_WORKER = 2 << 20


def default_workers(memory: int, input_size: int | None) -> int:
    """As many as the bytes of memory and of input can keep busy."""
    return min(
        _MOST_DEFAULT_WORKERS,
        os.cpu_count() or 1,
        memory // _MEMORY_PER_DEFAULT_WORKER,
        _MOST_DEFAULT_WORKERS if input_size is None else input_size // _INPUT_PER_DEFAULT_WORKER,
    )


@contextmanager
def counting_job(workers: int, scheduler: str | None) -> Iterator[Job]:
    if scheduler:
        with _dask_job(scheduler) as job:
            yield job
    elif workers > 1:
        with process_pool(workers) as pool:
            yield Job(pool, workers)
    else:
        yield Job()


@contextmanager
def _dask_job(address: str) -> Iterator[Job]:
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
            note(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        threads = sum(client.nthreads().values())
        yield Job(client.get_executor(pure=False), max(1, threads), is_remote=True)
    except (KilledWorker, CancelledError, ClosedClientError):
        raise SpacyHmmError(
            "The Dask cluster was lost, or a shard killed every worker that tried it. If they run "
            "out of memory, lower --memory, which makes shards smaller."
        ) from None
    finally:
        client.close()
