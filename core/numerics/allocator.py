"""Control of glibc's allocator, which keeps the memory of freed blocks. Elsewhere these functions do nothing."""

import ctypes
import sys
from functools import cache
from typing import Any

# The parameters of `mallopt`: M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD.
RETENTION_SIZES_BYTES = {-1: 64 << 20, -2: 16 << 20, -3: 16 << 20}


@cache
def _load_glibc() -> Any:
    library = ctypes.CDLL(None) if sys.platform == "linux" else None
    return library if hasattr(library, "gnu_get_libc_version") else None


def release_free_memory() -> None:
    """Return the heap's free pages to the system. A whole raster is mapped separately, so it cannot reuse them."""
    if glibc := _load_glibc():
        glibc.malloc_trim(0)


def retain_free_memory() -> None:
    """Make this process reuse the pages of a block's temporaries. Faulting in new ones can double a kernel's time."""
    if glibc := _load_glibc():
        for parameter, size_bytes in RETENTION_SIZES_BYTES.items():
            glibc.mallopt(parameter, size_bytes)
