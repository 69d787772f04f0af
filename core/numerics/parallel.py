"""Thread-pool helpers that process a raster in fixed row blocks."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

ROW_BLOCK_SAMPLE_COUNT = 1 << 16  # Small enough that a row block's temporaries fit in the CPU cache.
POOL_THREAD_PREFIX = "landwright-pool"
cancellation_checks: list[
    Callable[[], None]
] = []  # Called before each raster pass; a callback cancels the job by raising.
type ProgressCallback = Callable[[float, str], None]  # Receives the completed fraction and a message.


def get_thread_count() -> int:
    """Return the number of CPU cores available to this process."""
    return os.process_cpu_count() or 1


def raise_if_cancelled() -> None:
    """Call the `cancellation_checks`."""
    for check_cancelled in cancellation_checks:
        check_cancelled()


def iter_parallel[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Apply `function` to `items` in a thread pool, and yield the results in order. Pools do not nest."""
    items = list(items)
    thread_count = min(get_thread_count(), len(items))
    if thread_count < 2 or threading.current_thread().name.startswith(POOL_THREAD_PREFIX):
        yield from map(function, items)
        return
    with ThreadPoolExecutor(thread_count, POOL_THREAD_PREFIX) as pool:
        yield from pool.map(function, items)


def map_parallel[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return the list of the results of `iter_parallel`."""
    return list(iter_parallel(function, items))


def for_each_row_block(process_rows: Callable[[slice], object], shape: tuple[int, ...]) -> None:
    """Call `process_rows` in parallel on each row block of a raster. Blocks depend on `shape`, not the core count."""
    raise_if_cancelled()
    block_height = max(1, ROW_BLOCK_SAMPLE_COUNT // shape[1])
    blocks = [slice(start, min(start + block_height, shape[0])) for start in range(0, shape[0], block_height)]
    if shape[0] < 2 * block_height:  # Threads would cost more than they save on a partial second block.
        for rows in blocks:
            process_rows(rows)
    else:
        map_parallel(process_rows, blocks)


def add_halo(rows: slice, halo: int) -> tuple[slice, slice]:
    """Return the row block `rows` extended by `halo` rows on each side, and the slice that crops it back to `rows`."""
    first_row = max(rows.start - halo, 0)
    return slice(first_row, rows.stop + halo), slice(rows.start - first_row, rows.stop - first_row)


def map_row_blocks(compute_rows: Callable[[slice], Any], shape: tuple[int, ...], dtype: Any = np.float32) -> Any:
    """Assemble a raster of `shape` and `dtype` from the row blocks that `compute_rows` returns."""
    output = np.empty(shape, dtype)
    for_each_row_block(lambda rows: output.__setitem__(rows, compute_rows(rows)), shape)
    return output
