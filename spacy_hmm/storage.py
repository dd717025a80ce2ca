"""The one versioned table format: a JSON manifest and NumPy arrays. See docs/format.md."""

import hashlib
import json
import mmap
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import srsly
from numpy.typing import DTypeLike, NDArray

from .errors import TablesError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# The English tables that come with the package, in a folder for each kind.
BUNDLED = Path(__file__).parent / "data" / "en"

_ARRAY_FILE = re.compile(r"[\w.-]+\.[0-9a-f]{8}\.npy")
_CHUNK_BYTES = 1 << 20
_MAPPED_CHUNK_BYTES = 1 << 24
# UTF-8 never holds this byte, so it can end any string.
_STRING_END = b"\xff"
_STRAY_BYTE = re.compile("[\udc80-\udcfe]")
_REMEDY = "Restore the tables from a copy, or build them again."

Value = TypeVar("Value")
Scalar = TypeVar("Scalar", bound=np.generic)
Entry = dict[str, Any]


def require(condition: object, what: str) -> None:
    """Refuse tables unless `condition` holds. `what` says what is wrong with them."""
    if not condition:
        raise TablesError(f"The tables are inconsistent: {what}. {_REMEDY}")


def frozen(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A contiguous read-only view. Trained and loaded tables then share one compiled kernel."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def pack_strings(strings: Iterable[str]) -> NDArray[np.uint8]:
    """Strings as one array, for `Stored.strings`."""
    return np.frombuffer(b"".join([text.encode() + _STRING_END for text in strings]), np.uint8)


@dataclass(frozen=True, eq=False)
class Stored:
    """A model's tables: JSON settings, named arrays, and the tables of its parts."""

    kind: str
    meta: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    parts: Mapping[str, "Stored"] = field(default_factory=dict)
    # The folder that the arrays are mapped from, and the part names that lead here.
    source: tuple[Path, tuple[str, ...]] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        arrays = {name: frozen(array) for name, array in self.arrays.items()}
        object.__setattr__(self, "arrays", arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (to_bytes(self), self.kind)

    def array(self, name: str, dtype: DTypeLike, ndim: int = 1) -> NDArray[Any]:
        require(name in self.arrays, f"the array {name!r} is missing")
        array = self.arrays[name]
        require(
            array.dtype == dtype and array.ndim == ndim,
            f"{name!r} is {array.ndim}-dimensional {array.dtype}, "
            f"not {ndim}-dimensional {np.dtype(dtype)}",
        )
        return array

    def strings(self, name: str) -> list[str]:
        text = self.array(name, np.uint8).tobytes().decode(errors="surrogateescape")
        require(not _STRAY_BYTE.search(text), f"{name!r} is not UTF-8")
        return text.split("\udcff")[:-1]

    def setting(self, name: str, expected: type[Value]) -> Value:
        value = self.meta.get(name)
        fits = isinstance(value, expected) and not (expected is int and isinstance(value, bool))
        require(fits, f"the setting {name!r} is not a {expected.__name__}")
        return value  # type: ignore[return-value]

    def part(self, name: str) -> "Stored":
        require(name in self.parts, f"the part {name!r} is missing")
        return self.parts[name]

    @cached_property
    def entry(self) -> Entry:
        """What the manifest says of these tables."""
        return {
            "kind": self.kind,
            "meta": dict(self.meta),
            "arrays": {
                name: {
                    "dtype": array.dtype.str,
                    "shape": list(array.shape),
                    "crc32": _crc(_chunks(array)),
                }
                for name, array in self.arrays.items()
            },
            "parts": {name: part.entry for name, part in self.parts.items()},
        }

    @cached_property
    def fingerprint(self) -> str:
        """The same for equal tables, in any process."""
        return _digest(self.entry)


def _chunks(array: NDArray[Any]) -> Iterator[NDArray[np.uint8]]:
    """An array's bytes in turn. A mapped file may be very large, so its pages are let go again."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    is_mapped = isinstance(owner, mmap.mmap) and memoryview(owner).readonly
    data = array.reshape(-1).view(np.uint8)
    for start in range(0, len(data), _MAPPED_CHUNK_BYTES):
        yield data[start : start + _MAPPED_CHUNK_BYTES]
        if is_mapped and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)


def _crc(chunks: Iterable[Any]) -> str:
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:08x}"


def _digest(entry: Entry) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()[:16]


def _file_name(names: tuple[str, ...], description: Entry) -> str:
    """Files are named by their content, so that saving never writes over one that is in use."""
    return ".".join([*names, description["crc32"], "npy"])


def _files(stored: Stored, names: tuple[str, ...] = ()) -> dict[str, NDArray[Any]]:
    files = {
        _file_name((*names, name), stored.entry["arrays"][name]): array
        for name, array in stored.arrays.items()
    }
    for name, part in stored.parts.items():
        files |= _files(part, (*names, name))
    return files


def _manifest(stored: Stored) -> str:
    manifest = {
        "format": FORMAT_VERSION,
        "fingerprint": stored.fingerprint,
        "tables": stored.entry,
    }
    # The standard library's JSON writes floats exactly; srsly's rounds them.
    return json.dumps(manifest, indent=1, allow_nan=False) + "\n"


def _altered(where: object) -> TablesError:
    return TablesError(f"{where} is altered: its contents differ from what was saved. {_REMEDY}")


def _cut_off(where: object) -> TablesError:
    return TablesError(f"{where} is cut off or damaged. {_REMEDY}")


def _read_manifest(text: bytes, where: object, kind: str | None) -> Entry:
    try:
        manifest = json.loads(text)
        version = int(manifest["format"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise _cut_off(where) from None
    if version > FORMAT_VERSION:
        raise TablesError(
            f"{where} has format version {version}, newer than the version {FORMAT_VERSION} that "
            "this release reads. Upgrade spacy-hmm."
        )
    entry = manifest.get("tables")
    if version < 1 or not isinstance(entry, dict) or manifest.get("fingerprint") != _digest(entry):
        raise _altered(where)
    if kind not in (None, entry.get("kind")):
        raise TablesError(
            f"{where} is mismatched: it holds {entry.get('kind')} tables, and {kind} tables are "
            "needed here. Check the path."
        )
    return entry


def _assemble(
    entry: Entry,
    read_array: Callable[[str, Entry], NDArray[Any]],
    folder: Path | None,
    names: tuple[str, ...] = (),
) -> Stored:
    try:
        arrays = {}
        for name, description in entry["arrays"].items():
            file = _file_name((*names, name), description)
            require(_ARRAY_FILE.fullmatch(file), f"{file!r} is not the name of an array")
            require(np.dtype(description["dtype"]).kind in "biuf", f"{file} does not hold numbers")
            arrays[name] = read_array(file, description)
        parts = {
            name: _assemble(part, read_array, folder, (*names, name))
            for name, part in entry["parts"].items()
        }
        stored = Stored(entry["kind"], dict(entry["meta"]), arrays, parts)
    except TablesError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
        raise _altered(folder or "The data") from None
    vars(stored).update(entry=entry, source=folder and (folder, names))
    return stored


def _map_array(path: Path, description: Entry, verify: bool) -> NDArray[Any]:
    if not path.is_file():
        raise TablesError(f"{path} is missing, or belongs to other tables. {_REMEDY}")
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")
    except OSError:
        raise
    except Exception:  # NumPy's header parser raises many kinds.
        raise _cut_off(path) from None
    checksum = description["crc32"]
    if verify:
        # Reading the file instead of the map leaves its pages out of this process's memory.
        with path.open("rb") as file:
            file.seek(mapped.offset)
            checksum = _crc(iter(lambda: file.read(_CHUNK_BYTES), b""))
    found = {"dtype": mapped.dtype.str, "shape": list(mapped.shape), "crc32": checksum}
    if found != description or not (mapped.flags.c_contiguous and mapped.flags.aligned):
        raise _altered(path)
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
    entry = _read_manifest((folder / MANIFEST).read_bytes(), folder / MANIFEST, kind)
    return _assemble(entry, lambda file, about: _map_array(folder / file, about, verify), folder)


def load_bundled(kind: str) -> Stored:
    return load(BUNDLED / kind, kind)


def _listed_files(entry: Entry, names: tuple[str, ...] = ()) -> Iterator[str]:
    for name, description in entry["arrays"].items():
        yield _file_name((*names, name), description)
    for name, part in entry["parts"].items():
        yield from _listed_files(part, (*names, name))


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
        return set(filter(_ARRAY_FILE.fullmatch, _listed_files(manifest["tables"])))
    return set()


def save(stored: Stored, path: str | os.PathLike[str]) -> None:
    """Write tables to a folder, all or nothing. Other files in the folder stay."""
    folder = Path(path)
    exists = folder.is_dir()
    if folder.exists() and not exists:
        raise TablesError(f"Tables are saved as a folder, and {path} is a file. Give another path.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    files, earlier = _files(stored), _earlier_files(folder)
    scratch = Path(tempfile.mkdtemp(prefix=".saving-", dir=folder if exists else folder.parent))
    try:
        staged = scratch / "tables"  # Unlike its parent, it gets the user's usual permissions.
        staged.mkdir()
        for name, content in (files | {MANIFEST: _manifest(stored).encode()}).items():
            with (staged / name).open("wb") as file:
                if isinstance(content, bytes):
                    file.write(content)
                else:
                    header = np.lib.format.header_data_from_array_1_0(content)
                    np.lib.format.write_array_header_1_0(file, header)
                    file.writelines(chunk.data for chunk in _chunks(content))
                file.flush()
                os.fsync(file.fileno())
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


def to_bytes(stored: Stored) -> bytes:
    arrays = {name: array.tobytes() for name, array in _files(stored).items()}
    return bytes(srsly.msgpack_dumps({MANIFEST: _manifest(stored).encode(), **arrays}))


def from_bytes(data: bytes, kind: str | None) -> Stored:
    try:
        # srsly's own decoders would build arrays of any type that the data names.
        files = srsly.msgpack.unpackb(data, raw=False, object_pairs_hook=dict)
        manifest = files[MANIFEST]
    except Exception:  # The unpacker raises many kinds.
        raise _cut_off("The data") from None

    def read_array(file: str, description: Entry) -> NDArray[Any]:
        if _crc([files[file]]) != description["crc32"]:
            raise _altered(f"The array {file}")
        return np.frombuffer(files[file], description["dtype"]).reshape(description["shape"])

    return _assemble(_read_manifest(manifest, "The data", kind), read_array, None)


def _reopen(folder: Path, names: tuple[str, ...], fingerprint: str) -> Stored:
    stored = load(folder, None, verify=False)  # the parent process has done that
    for name in names:
        stored = stored.part(name)
    require(stored.fingerprint == fingerprint, f"{folder} has changed since it was opened")
    return stored


def _reduce_for_worker(stored: Stored) -> tuple[Any, ...]:
    """Let a worker process map the same files, where they are still there, instead of a copy."""
    if stored.source:
        folder, names = stored.source
        with suppress(OSError, KeyError, TablesError):
            entry = _read_manifest((folder / MANIFEST).read_bytes(), folder, None)
            for name in names:
                entry = entry["parts"][name]
            if entry == stored.entry:
                return _reopen, (folder, names, stored.fingerprint)
    return stored.__reduce__()


ForkingPickler.register(Stored, _reduce_for_worker)
