"""How loops are compiled.

Kernels go without Numba's runtime. They cannot allocate, so callers pass the outputs in.
In return they count no references and compile in about half the time.
"""

import gc
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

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
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def subkernel(function: Function) -> Function:
    """Let kernels call a function, which is compiled into them."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))
