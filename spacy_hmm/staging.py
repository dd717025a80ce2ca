"""Scratch folders in which output is written before it takes its place."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".saving-"


@contextmanager
def _owning(scratch: Path) -> Iterator[bool]:
    """Whether the folder's lock was free. The system frees it when its holder dies."""
    from filelock import FileLock  # slow to import

    lock = FileLock(f"{scratch}.lock", timeout=0)
    with ExitStack() as stack:
        # Timeout is an OSError. Where a file system has no locks, saves work and leftovers stay.
        with suppress(OSError, NotImplementedError):
            lock.acquire()
            stack.callback(_unlink, Path(lock.lock_file))
            stack.callback(lock.release)
        yield lock.is_locked


def _unlink(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def leftovers(folder: Path) -> Iterator[Path]:
    """The scratch folders of killed saves. Each is deleted once the caller has seen it."""
    for scratch in list(folder.glob(f"{_PREFIX}*")):
        if scratch.is_dir():
            with _owning(scratch) as is_abandoned:
                if is_abandoned:
                    yield scratch
                    shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A new scratch folder in `folder`, which is first cleared of leftovers."""
    list(leftovers(folder))
    scratch = folder / f"{_PREFIX}{uuid.uuid4().hex[:12]}"
    with _owning(scratch):  # before it exists, so that nobody takes it for a leftover
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
