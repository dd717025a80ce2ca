"""Tables as a folder: mapped when they are loaded, and saved all or nothing."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..errors import TablesError
from ..staging import leftovers, staging
from .checksums import Entry, array_entry, chunks_of
from .credits import CREDITS_FILE, DATA, decode_credits, is_bundled
from .manifest import (
    ARRAY_FILE,
    MANIFEST,
    altered,
    array_files,
    assemble,
    cut_off,
    listed_files,
    read_manifest,
    text_files,
)
from .stored import REMEDY, Stored

# The English tables that come with the package, in a folder for each kind.
BUNDLED = DATA / "en"

# In a scratch folder: every file that its save may add to the folder of tables, or leave unused.
_JOURNAL = "journal"


def _read(path: Path) -> bytes:
    """A file that is missing or cannot be read has no bytes."""
    with suppress(OSError):
        return path.read_bytes()
    return b""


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
    manifest = read_manifest((folder / MANIFEST).read_bytes(), folder / MANIFEST, kind)
    credits = decode_credits(_read(folder / CREDITS_FILE))
    return assemble(
        manifest, credits, lambda file, about: _map_array(folder / file, about, verify), folder
    )


def load_bundled(kind: str) -> Stored:
    return load(BUNDLED / kind, kind)


def _files_in_use(folder: Path) -> set[str]:
    """The files that a folder's manifest lists. Only these may be deleted."""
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
        credits = [CREDITS_FILE] if manifest.get("credited") else []
        return {*listed_files(manifest["tables"]), *credits}
    return set()


def _delete_unused(folder: Path, scratch: Path) -> None:
    """Delete the files of a save's journal that the manifest does not list, however far it got."""
    journal = _read(scratch / _JOURNAL).decode(errors="replace").split()
    for name in set(journal) - _files_in_use(folder):
        if ARRAY_FILE.fullmatch(name) or name == CREDITS_FILE:
            with suppress(OSError):  # Windows keeps a file that is mapped.
                (folder / name).unlink()


def _holds(path: Path, array: NDArray[Any]) -> bool:
    """Whether a file has just this array in it."""
    with suppress(OSError, TablesError):
        mapped = _map_array(path, array_entry(array, "unchecked"), verify=False)
        return all(map(np.array_equal, chunks_of(mapped), chunks_of(array)))
    return False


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


def prepare(path: str | os.PathLike[str]) -> set[str]:
    """Refuse a place that is not for tables, and clear what killed saves left there.

    Returns the files of the tables that it holds.
    """
    folder = Path(path)
    if folder.exists() and not folder.is_dir():
        raise TablesError(f"Tables are saved as a folder, and {path} is a file. Give another path.")
    in_use = _files_in_use(folder)
    for scratch in leftovers(folder):
        _delete_unused(folder, scratch)
    list(leftovers(folder.parent))  # where a folder's first save is staged
    return in_use


def save(stored: Stored, path: str | os.PathLike[str]) -> None:
    """Write tables to a folder, all or nothing. Other files stay, and so do unchanged ones."""
    folder, earlier = Path(path), prepare(path)
    exists = folder.is_dir()
    folder.parent.mkdir(parents=True, exist_ok=True)
    texts = text_files(stored)
    if is_bundled(folder):
        texts.pop(CREDITS_FILE, None)  # theirs lie beside them
    # Files that are loaded are mapped, and Windows forbids replacing those.
    arrays = {name: a for name, a in array_files(stored).items() if not _holds(folder / name, a)}
    texts = {name: text for name, text in texts.items() if _read(folder / name) != text}
    with staging(folder if exists else folder.parent) as scratch:
        staged = scratch / "tables"
        staged.mkdir()
        for name, array in arrays.items():
            _write_array(staged / name, array)
        for name, text in texts.items():
            with _durable(staged / name) as file:
                file.write(text)
        if not exists:
            staged.rename(folder)
            return
        (scratch / _JOURNAL).write_text("\n".join([*earlier, *arrays, *texts]), "utf-8")
        try:
            # The old tables stay whole until the manifest, which comes last, is replaced.
            for name in [*arrays, *texts]:
                (staged / name).replace(folder / name)
        finally:
            _delete_unused(folder, scratch)
