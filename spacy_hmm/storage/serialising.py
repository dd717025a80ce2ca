"""Tables as one byte string, and in pickles."""

import copyreg
from contextlib import suppress
from functools import reduce
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy as np
import srsly
from numpy.typing import NDArray

from ..errors import TablesError
from .checksums import Entry, array_entry
from .credits import CREDITS_FILE, decode_credits
from .folders import load
from .manifest import MANIFEST, altered, array_files, assemble, cut_off, read_manifest, text_files
from .stored import Source, Stored, require


def to_bytes(stored: Stored) -> bytes:
    arrays = {name: array.tobytes() for name, array in array_files(stored).items()}
    return bytes(srsly.msgpack_dumps(text_files(stored) | arrays))


def from_bytes(data: bytes, kind: str | None) -> Stored:
    try:
        # srsly's own decoders would build arrays of any type that the data names.
        files = srsly.msgpack.unpackb(data, raw=False, object_pairs_hook=dict)
        manifest, credits = files[MANIFEST], decode_credits(files.get(CREDITS_FILE, b""))
    except Exception:  # The unpacker raises many kinds.
        raise cut_off("The data") from None

    def read_array(file: str, description: Entry) -> NDArray[Any]:
        array = np.frombuffer(files[file], description["dtype"]).reshape(description["shape"])
        if array_entry(array) != description:
            raise altered(f"The array {file}")
        return array

    return assemble(read_manifest(manifest, "The data", kind), credits, read_array, None)


def _reduce_to_copy(stored: Stored) -> tuple[Any, ...]:
    return from_bytes, (to_bytes(stored), stored.kind)


def _reopen(source: Source, fingerprint: str) -> Stored:
    whole = load(source.folder, None, verify=False)  # the first loading has done that
    stored = reduce(Stored.part, source.names, whole)
    require(stored.fingerprint == fingerprint, f"{source.folder} has changed since it was opened")
    return stored


def _reduce_for_worker(stored: Stored) -> tuple[Any, ...]:
    """Let a worker process map the same files, where they are still there, instead of a copy."""
    if stored.source:
        with suppress(OSError, TablesError):
            _reopen(stored.source, stored.fingerprint)  # fails here if it would in the worker
            return _reopen, (stored.source, stored.fingerprint)
    return _reduce_to_copy(stored)


copyreg.pickle(Stored, _reduce_to_copy)
ForkingPickler.register(Stored, _reduce_for_worker)
