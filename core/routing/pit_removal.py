"""Restores the drainage of a surface after a small change, in one pass over its earlier topological order."""

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.jit import compile_kernel, f32, u32
from .priority_flood import MIN_RELATIVE_RISE, UNREACHED, DrainageSurface


@compile_kernel
def _raise_pits(target: FloatArray, is_outlet: BoolArray, order: IntArray, width: int, z: FloatArray) -> None:
    for cell in order:
        lowest = min(z[u32(cell - 1)], z[u32(cell + 1)])
        for neighbor in (cell - width, cell + width):
            lowest = min(lowest, min(z[u32(neighbor - 1)], min(z[u32(neighbor)], z[u32(neighbor + 1)])))
        floor = lowest + f32(MIN_RELATIVE_RISE) * (abs(lowest) + f32(1))
        z[u32(cell)] = target[u32(cell)] if is_outlet[u32(cell)] else max(target[u32(cell)], floor)


def remove_pits(height_m: FloatArray, outlet_m: FloatArray, drainage: DrainageSurface) -> FloatArray:
    """Return `height_m`, with each cell raised above one neighbor that precedes it in `drainage`.

    It costs a fraction of `fill_depressions`, and fills as little where `height_m` is close to that surface.
    """
    target_m, is_outlet = np.pad(np.asarray(height_m, f32), 1), np.pad(outlet_m != UNREACHED, 1)
    result_m = np.full(target_m.shape, UNREACHED)
    _raise_pits(target_m.ravel(), is_outlet.ravel(), drainage.order, target_m.shape[1], result_m.ravel())
    return result_m[1:-1, 1:-1]
