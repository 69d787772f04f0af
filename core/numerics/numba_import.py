"""Imports numba with the least start-up time: without SciPy, and without its compiler until a kernel needs compiling.

numba would load SciPy only to test whether BLAS is available. That costs about 0.5 s of CPU time per process, and no
kernel uses BLAS. Afterwards SciPy imports as usual, and other libraries' kernels can still use linear algebra; only
their `np.convolve` and `np.correlate` run without BLAS.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def _block_import(module_name: str) -> Iterator[None]:
    """Make importing `module_name` raise ModuleNotFoundError in this context, unless it is already loaded."""
    if module_name in sys.modules:
        yield
        return
    sys.modules[module_name] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[module_name]


with _block_import("scipy"):
    import numba
    from numba.core import event
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Loads a cached kernel with numba's runtime alone. The base class first spends 0.4 s on the compiler's tables."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if kernel := self._load_overload(signature, target_context):
                return kernel
        with _block_import("scipy"):
            importlib.import_module("numba.np.arraymath")  # Runs the BLAS test, which compiling would run next.
        return None


__all__ = ["KernelCache", "event", "numba"]
