"""Flow routing on the coarse grid: spill heights, one receiver for each cell, and upstream sums.

Unlike the bucket queue of routing/priority_flood.py, a heap has no scale that depends on the global height range,
so a change to the heights leaves the routes of other catchments identical.
"""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.jit import compile_kernel

FLOOD_RISE_M = 1e-9  # Per cell across a depression: far below float32 resolution, and far above that of float64.
SHALLOW_DEPTH_M = 0.05  # The rise is inversely proportional to the depth plus this, so flow follows the deepest line.


@compile_kernel
def _fill_levels(
    level_m: FloatArray, is_open: BoolArray, width: int, heap: IntArray, size: int, order: IntArray, receiver: IntArray
) -> None:
    """Raise `level_m` to the spill heights (Barnes et al. 2014, doi:10.1016/j.cageo.2013.04.024).

    The first `size` cells of `heap` are the outlets, sorted by level and then by index, as the heap is.
    """
    offsets = (-width, -1, 1, width, -width - 1, -width + 1, width - 1, width + 1)
    for rank in range(order.size):
        cell, size = heap[0], size - 1
        order[rank], last, parent = cell, heap[size], 0
        while 2 * parent + 1 < size:
            child = 2 * parent + 1
            left, right = heap[child], heap[child + 1]
            if level_m[right] < level_m[left] or (level_m[right] == level_m[left] and right < left):
                child, left = child + 1, right
            if level_m[last] < level_m[left] or (level_m[last] == level_m[left] and last <= left):
                break
            heap[parent], parent = left, child
        heap[parent] = last
        max_slope, is_outlet = 0.0, receiver[cell] < 0
        for k in range(8):
            neighbor, distance = cell + offsets[k], 1.0 if k < 4 else 1.4142135
            drop_m = level_m[cell] - level_m[neighbor]
            if not is_open[neighbor]:
                if drop_m > max_slope * distance and not is_outlet:
                    max_slope, receiver[cell] = drop_m / distance, neighbor
                continue
            is_open[neighbor], receiver[neighbor] = False, cell
            if drop_m >= 0.0:
                level_m[neighbor] = level_m[cell] + FLOOD_RISE_M * distance * (0.05 + 1.0 / (drop_m + SHALLOW_DEPTH_M))
            child, size = size, size + 1
            while child > 0:
                above = heap[(child - 1) // 2]
                if level_m[above] < level_m[neighbor] or (level_m[above] == level_m[neighbor] and above < neighbor):
                    break
                heap[child], child = above, (child - 1) // 2
            heap[child] = neighbor


@compile_kernel
def _add_upstream_sums(order: IntArray, receiver: IntArray, sums: FloatArray) -> None:
    for rank in range(order.size - 1, -1, -1):
        cell = order[rank]
        if receiver[cell] >= 0:
            sums[receiver[cell]] += sums[cell]


@dataclass(frozen=True, eq=False)
class Drainage:
    spill_m: FloatArray  # The heights with every depression filled.
    receiver: IntArray  # The flat index of the cell that each cell drains to, or -1.
    order: IntArray  # Flat indices, each after its receiver.

    def compute_upstream_sum(self, runoff: FloatArray | BoolArray) -> FloatArray:
        """Return the upstream sum of `runoff`, which must be whole numbers, so that the sum is exact in any order."""
        sums = runoff.astype(np.float64)
        _add_upstream_sums(self.order, self.receiver, sums.ravel())
        return sums

    def trace_downstream(self, cell: int, is_end: BoolArray) -> list[int]:
        """Return the cells from `cell` to the first one of `is_end`, or to the outlet."""
        cells = [cell]
        while self.receiver[cells[-1]] >= 0 and not is_end.flat[cells[-1]]:
            cells.append(int(self.receiver[cells[-1]]))
        return cells


def route_drainage(height_m: FloatArray, is_outlet: BoolArray) -> Drainage:
    """Route every cell to the border or to a cell of `is_outlet`."""
    row_count, column_count = height_m.shape
    level_m = np.pad(height_m.astype(np.float64), 1, constant_values=np.inf)
    is_open = np.pad(~is_outlet[1:-1, 1:-1], 2)
    outlets = np.flatnonzero(~is_open & np.isfinite(level_m))
    heap, order = np.empty((2, height_m.size), np.int64)
    heap[: len(outlets)] = outlets[np.argsort(level_m.ravel()[outlets], kind="stable")]
    receiver = np.full(level_m.shape, -1, np.int64)
    _fill_levels(level_m.ravel(), is_open.ravel(), column_count + 2, heap, len(outlets), order, receiver.ravel())
    # The last element maps the receiver -1 to itself.
    unpadded = np.pad(np.arange(height_m.size).reshape(row_count, column_count), 1, constant_values=-1).ravel()
    return Drainage(level_m[1:-1, 1:-1].astype(np.float32), unpadded[receiver[1:-1, 1:-1]].ravel(), unpadded[order])
