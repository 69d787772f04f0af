"""Compilation and caching of numba kernels, and the inline functions that kernels in several modules share.

numba invalidates a cached kernel only when the kernel's own file changes. Shared inline functions are
therefore defined here, and this file's checksum is part of the cache directory's name.
"""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np

from .cache_paths import get_cache_directory
from .numba_import import KernelCache, event, numba

# Casts for kernels: an uncast literal would promote the arithmetic to 64 bits, and an unsigned index
# skips the negative-index check.
f32: Any = np.float32
u32: Any = np.uint32

# A cached kernel records its module name, so each import name of the package needs a separate cache.
CACHE_DIRECTORY = Path(
    os.environ.get("NUMBA_CACHE_DIR") or get_cache_directory(),
    f"kernels-{zlib.crc32(Path(__file__).read_bytes() + __name__.encode()):08x}",
)


@contextmanager
def redirect_kernel_cache() -> Iterator[None]:
    """Cache the kernels declared in this context in CACHE_DIRECTORY, without affecting other libraries' kernels."""
    config: Any = numba.config
    previous_directory, config.CACHE_DIR = config.CACHE_DIR, str(CACHE_DIRECTORY)
    try:
        yield
    finally:
        config.CACHE_DIR = previous_directory


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call. It releases the GIL. Fast math is off, because it is not reproducible."""
    kernel = numba.njit(nogil=True, error_model="numpy")(function)
    with redirect_kernel_cache():
        kernel._cache = KernelCache(function)
    return cast(Function, kernel)


def compile_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` for calls from kernels only. It is inlined, so that the callers' loops can vectorize."""
    options = {"error_model": "numpy", "forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


@contextmanager
def on_compile(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` whenever a cache miss in this context starts the compilation of a kernel."""

    class CompileListener(event.Listener):
        def on_start(self, _: object) -> None:
            callback()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", CompileListener()):
        yield


@compile_inline
def hash_coordinates(column: Any, row: Any, seed: Any) -> Any:
    """Return a 32-bit hash of `column`, `row` and `seed`. The casts prevent numba's promotion to 64 bits."""
    bits = u32(u32(u32(column) * u32(0x8DA6B343)) + u32(u32(row) * u32(0xD8163841)))
    bits = u32(bits ^ u32(seed))
    bits = u32(u32(bits ^ u32(bits >> u32(16))) * u32(0x7FEB352D))
    bits = u32(u32(bits ^ u32(bits >> u32(15))) * u32(0x846CA68B))
    return u32(bits ^ u32(bits >> u32(16)))
