"""The manifest and the files that it lists, whether they lie in a folder or in a byte string."""

import json
import re
from collections.abc import Callable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import TablesError
from .checksums import Entry, fingerprint_of
from .credits import BUNDLED_IN_FORMAT_1, CREDITS_FILE, bundled_credits, is_bundled
from .stored import REMEDY, Source, Stored, require

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
ARRAY_FILE = re.compile(r"[\w.-]+\.[0-9a-f]{8}\.npy")


class Manifest(NamedTuple):
    entry: Entry
    credited: list[str]  # the parts that come under the credits, by their dotted names


def altered(where: object) -> TablesError:
    return TablesError(f"{where} is altered: its contents differ from what was saved. {REMEDY}")


def cut_off(where: object) -> TablesError:
    return TablesError(f"{where} is cut off or damaged. {REMEDY}")


def _file_name(names: tuple[str, ...], description: Entry) -> str:
    """Files are named by their content, so that saving never writes over one that is in use."""
    return ".".join([*names, description["crc32"], "npy"])


def listed_files(entry: Entry, names: tuple[str, ...] = ()) -> dict[str, tuple[str, ...]]:
    """For each array's file, the names of the parts that hold the array, and then its own."""
    files = {
        _file_name((*names, name), description): (*names, name)
        for name, description in entry["arrays"].items()
    }
    for name, part in entry["parts"].items():
        files |= listed_files(part, (*names, name))
    return files


def array_files(stored: Stored) -> dict[str, NDArray[Any]]:
    return {
        file: reduce(Stored.part, parts, stored).arrays[name]
        for file, (*parts, name) in listed_files(stored.entry).items()
    }


def _credited(stored: Stored, names: tuple[str, ...] = ()) -> Iterator[str]:
    if stored.credits:
        yield ".".join(names)
    for name, part in stored.parts.items():
        yield from _credited(part, (*names, name))


def text_files(stored: Stored) -> dict[str, bytes]:
    """The credits, if there are any, and last the manifest."""
    manifest = {
        "format": FORMAT_VERSION,
        "fingerprint": stored.fingerprint,
        "credited": list(_credited(stored)),
        "tables": stored.entry,
    }
    files = {CREDITS_FILE: stored.all_credits.encode()} if manifest["credited"] else {}
    # The standard library's JSON writes floats exactly; srsly's rounds them.
    return files | {MANIFEST: json.dumps(manifest, indent=1, allow_nan=False).encode() + b"\n"}


def read_manifest(text: bytes, where: object, kind: str | None) -> Manifest:
    """`where` is what messages call the manifest."""
    try:
        manifest = json.loads(text)
        version = int(manifest["format"])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise cut_off(where) from None
    if version > FORMAT_VERSION:
        raise TablesError(
            f"{where} has format version {version}, newer than the version {FORMAT_VERSION} that "
            "this release reads. Upgrade spacy-hmm."
        )
    entry: Entry = manifest.get("tables")
    is_intact = isinstance(entry, dict) and manifest.get("fingerprint") == fingerprint_of(entry)
    credited = manifest.get("credited", [])
    if version < 1 or not is_intact or not isinstance(credited, list):
        raise altered(where)
    if kind not in (None, entry.get("kind")):
        raise TablesError(
            f"{where} is mismatched: it holds {entry.get('kind')} tables, and {kind} tables are "
            "needed here. Check the path."
        )
    return Manifest(entry, credited)


def assemble(
    manifest: Manifest,
    credits: str,
    read_array: Callable[[str, Entry], NDArray[Any]],
    folder: Path | None,
) -> Stored:
    """The tables of a manifest. `read_array` takes a file's name and its array's entry."""

    def tables(entry: Entry, names: tuple[str, ...]) -> Stored:
        arrays = {}
        for name, description in entry["arrays"].items():
            file = _file_name((*names, name), description)
            require(ARRAY_FILE.fullmatch(file), f"{file!r} is not the name of an array")
            require(np.dtype(description["dtype"]).kind in "biuf", f"{file} does not hold numbers")
            arrays[name] = read_array(file, description)
        parts = {name: tables(part, (*names, name)) for name, part in entry["parts"].items()}
        is_credited = (
            ".".join(names) in manifest.credited
            or (folder is not None and is_bundled(folder))
            or fingerprint_of(entry) in BUNDLED_IN_FORMAT_1
        )
        own_credits = (credits or bundled_credits()) if is_credited else ""
        stored = Stored(entry["kind"], dict(entry["meta"]), arrays, parts, own_credits)
        # Filling the cached entry in spares reading every array again for its checksum.
        vars(stored).update(entry=entry, source=folder and Source(folder, names))
        return stored

    try:
        return tables(manifest.entry, ())
    except TablesError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
        raise altered(folder or "The data") from None
