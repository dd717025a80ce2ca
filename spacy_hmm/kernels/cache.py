"""Numba's cache of compiled kernels, made so that no fault in it can stop or mislead a run.

Numba offers no public way to do this, so pyproject.toml bounds its version.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Each entry says what it was compiled for, and has a checksum.

    Damaged machine code would crash the process. And Numba writes the index before the entry, so
    after a full disk the index can point to the code of an earlier release.
    """

    def save(self, key: Any, data: Any) -> None:
        entry = dumps(((self._version, self._source_stamp, key), data))
        super().save(key, (zlib.crc32(entry), entry))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # Unpickling raises many kinds.
            checksum, entry = super().load(key)
            if zlib.crc32(entry) == checksum:
                made_for, data = pickle.loads(entry)
                return data if made_for == (self._version, self._source_stamp, key) else None
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


class KernelCache(FunctionCache):  # type: ignore[misc]
    """What cannot be read is compiled afresh, and what cannot be written is only kept in memory."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)
