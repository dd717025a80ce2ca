"""How loops are compiled.

Kernels go without Numba's runtime. They cannot allocate, so callers pass the outputs in.
In return they count no references, which saves up to a tenth of their time. That option and the
dispatcher's parts that are replaced here are private, so pyproject.toml bounds Numba's version.
"""

import gc
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.extending import register_jitable

from ..errors import SpacyHmmError
from .cache import KernelCache

if config.DISABLE_JIT:
    raise SpacyHmmError(
        "NUMBA_DISABLE_JIT is set, and spacy-hmm's loops run only when they are compiled. Unset it."
    )

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


@cache
def _source_checksum(module: str) -> int:
    return zlib.crc32(Path(str(sys.modules[module].__file__)).read_bytes())


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes so many objects that collecting them would add a tenth to its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls and that allocates nothing."""
    # Numba names its cache by the function, and only notices changes to the function's own file.
    # A kernel also holds the subkernels and constants of the modules that it imports from.
    imported = {str(getattr(value, "__module__", "")) for value in function.__globals__.values()}
    ours = [module for module in imported if module.startswith("spacy_hmm.")]
    function.__qualname__ += f"_{sum(map(_source_checksum, ours)):x}"
    dispatcher = njit(**_OPTIONS)(function)
    dispatcher.compile = _collector_paused()(dispatcher.compile)
    # Numba raises where no cache folder is writable. Compiling on every start still works.
    with suppress(RuntimeError):
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def subkernel(function: Function) -> Function:
    """Let kernels call a function, which is compiled into them."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))
