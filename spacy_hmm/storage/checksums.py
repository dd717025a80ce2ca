"""Checksums of arrays, and fingerprints of whole tables."""

import hashlib
import json
import mmap
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The manifest's account of some tables, or of one array.
Entry = dict[str, Any]

_CHUNK_BYTES = 1 << 22


def chunks_of(array: NDArray[Any]) -> Iterator[NDArray[np.uint8]]:
    """An array's bytes in turn. A mapped file may be very large, so its pages are let go again."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    is_mapped = isinstance(owner, mmap.mmap) and memoryview(owner).readonly
    data = array.reshape(-1).view(np.uint8)
    for start in range(0, len(data), _CHUNK_BYTES):
        yield data[start : start + _CHUNK_BYTES]
        if is_mapped and hasattr(mmap, "MADV_DONTNEED"):
            owner.madvise(mmap.MADV_DONTNEED)


def array_entry(array: NDArray[Any], checksum: str | None = None) -> Entry:
    """Unless its checksum is given, the array is read through."""
    crc = 0
    for chunk in () if checksum else chunks_of(array):
        crc = zlib.crc32(chunk.data, crc)
    return {"dtype": array.dtype.str, "shape": list(array.shape), "crc32": checksum or f"{crc:08x}"}


def fingerprint_of(entry: Entry) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()[:16]
