"""Running a function over a stream in other processes, in flat memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from .errors import SpacyHmmError

Task = TypeVar("Task")
Result = TypeVar("Result")


@contextmanager
def process_pool(
    workers: int, start: Callable[..., object] | None = None, *arguments: Any
) -> Iterator[Executor]:
    """Processes that end with this one, and leave Ctrl-C to it. Each first calls `start`."""
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(start, arguments))
    try:
        yield pool
    except BrokenProcessPool:
        raise SpacyHmmError(
            "A worker process was killed, perhaps for lack of memory. Try fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(start: Callable[..., object] | None, arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if start:
        start(*arguments)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def map_in_order(
    executor: Executor, function: Callable[[Task], Result], tasks: Iterable[Task], window: int
) -> Iterator[Result]:
    """Unlike `executor.map`, this reads only `window` tasks ahead."""
    pending: deque[Future[Result]] = deque()
    for task in tasks:
        pending.append(executor.submit(function, task))
        if len(pending) >= window:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
