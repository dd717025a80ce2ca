"""Progress bars, on standard error if that is a terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from .text import STDIN, StrPath


def size_on_disk(files: Sequence[StrPath]) -> int | None:
    """Bytes, unless a pipe makes that unknown."""
    if any(file == STDIN or not Path(file).is_file() for file in files):
        return None
    return sum(Path(file).stat().st_size for file in files)


def progress_bar(
    unit: str, total: int | None = None, *, title: str | None = None, hidden: bool = False
) -> "tqdm[NoReturn]":
    tqdm.monitor_interval = 0  # its thread would make forking unsafe
    disable = True if hidden else None  # None: unless on a terminal
    return tqdm(desc=title, unit=unit, total=total, unit_scale=True, delay=0.5, disable=disable)
