"""Tables as a folder: mapped when they are loaded, and saved all or nothing."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..errors import TablesError
from .checksums import Entry, array_entry, chunks_of
from .manifest import (
    ARRAY_FILE,
    MANIFEST,
    altered,
    array_files,
    assemble,
    cut_off,
    listed_files,
    manifest_of,
    read_manifest,
)
from .stored import REMEDY, Stored

# The English tables that come with the package, in a folder for each kind.
BUNDLED = Path(__file__).parents[1] / "data" / "en"


def _map_array(path: Path, description: Entry, verify: bool) -> NDArray[Any]:
    if not path.is_file():
        raise TablesError(f"{path} is missing, or belongs to other tables. {REMEDY}")
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")
    except OSError:
        raise
    except Exception:  # NumPy's header parser raises many kinds.
        raise cut_off(path) from None
    is_plain = mapped.flags.c_contiguous and mapped.flags.aligned
    if not is_plain or array_entry(mapped, None if verify else description["crc32"]) != description:
        raise altered(path)
    return np.asarray(mapped)


def load(path: str | os.PathLike[str], kind: str | None, *, verify: bool = True) -> Stored:
    """Check and memory-map the tables in a folder. A `kind` of None takes any.

    Without `verify`, checksums are taken on trust, and no array is read until it is used.
    """
    folder = Path(path).absolute()
    if not (folder / MANIFEST).is_file():
        raise TablesError(
            f"There are no tables at {path}: {MANIFEST} is missing. Give the folder that they "
            "were saved to."
        )
    entry = read_manifest((folder / MANIFEST).read_bytes(), folder / MANIFEST, kind)
    return assemble(entry, lambda file, about: _map_array(folder / file, about, verify), folder)


def load_bundled(kind: str) -> Stored:
    return load(BUNDLED / kind, kind)


def _earlier_files(folder: Path) -> set[str]:
    """The arrays of the tables that a folder holds now. Only these may be deleted."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError, RecursionError):
        return set()
    if not (isinstance(manifest, dict) and manifest.keys() & {"fingerprint", "tables"}):
        raise TablesError(
            f"{folder / MANIFEST} belongs to another program, and saving here would replace it. "
            "Give a folder of its own."
        )
    with suppress(TypeError, KeyError, AttributeError):
        return set(filter(ARRAY_FILE.fullmatch, listed_files(manifest["tables"])))
    return set()


@contextmanager
def _durable(path: Path) -> Iterator[BinaryIO]:
    """A new file, which is on the disk when the block ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _write_array(path: Path, array: NDArray[Any]) -> None:
    """Unlike `np.save`, this never brings all of a mapped array into memory."""
    with _durable(path) as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.writelines(chunk.data for chunk in chunks_of(array))


def save(stored: Stored, path: str | os.PathLike[str]) -> None:
    """Write tables to a folder, all or nothing. Other files in the folder stay."""
    folder = Path(path)
    exists = folder.is_dir()
    if folder.exists() and not exists:
        raise TablesError(f"Tables are saved as a folder, and {path} is a file. Give another path.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    files, earlier = array_files(stored), _earlier_files(folder)
    scratch = Path(tempfile.mkdtemp(prefix=".saving-", dir=folder if exists else folder.parent))
    try:
        staged = scratch / "tables"  # Unlike its parent, it gets the user's usual permissions.
        staged.mkdir()
        for name, array in files.items():
            _write_array(staged / name, array)
        with _durable(staged / MANIFEST) as file:
            file.write(manifest_of(stored))
        if not exists:
            staged.rename(folder)
            return
        # The old tables stay whole until the manifest, which comes last, is replaced.
        for name in [*files, MANIFEST]:
            (staged / name).replace(folder / name)
        for name in earlier - files.keys():
            with suppress(PermissionError):  # Windows keeps a file that is mapped.
                (folder / name).unlink(missing_ok=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
