"""Thermal erosion: material on slopes above the angle of repose moves downhill."""

import numpy as np

from ...numerics.array_types import FloatArray
from ...numerics.jit import compile_inline, compile_kernel, f32

CARDINAL_RATE, DIAGONAL_RATE = f32(0.11), f32(0.055)  # The fraction of the excess drop that moves in one iteration.


@compile_inline
def _compute_inflow(height: float, neighbor: float, limit: float, neighbor_limit: float, distance: float) -> float:
    """Return the excess drop from a neighbor, less that to it. The higher cell's limit applies, so both agree."""
    return max(neighbor - height - distance * neighbor_limit, f32(0)) - max(
        height - neighbor - distance * limit, f32(0)
    )


@compile_kernel
def _relax_slopes(z: FloatArray, limits: FloatArray, output: FloatArray) -> None:
    side, diagonal = f32(1), f32(1.41421356)
    for row in range(1, z.shape[0] - 1):
        north, middle, south, output_row = z[row - 1], z[row], z[row + 1], output[row]
        north_limits, middle_limits, south_limits = limits[row - 1], limits[row], limits[row + 1]
        for i in range(z.shape[1] - 2):
            height, limit = middle[i + 1], middle_limits[i + 1]
            cardinal_sum = _compute_inflow(height, middle[i], limit, middle_limits[i], side)
            cardinal_sum += _compute_inflow(height, middle[i + 2], limit, middle_limits[i + 2], side)
            cardinal_sum += _compute_inflow(height, north[i + 1], limit, north_limits[i + 1], side)
            cardinal_sum += _compute_inflow(height, south[i + 1], limit, south_limits[i + 1], side)
            diagonal_sum = _compute_inflow(height, north[i], limit, north_limits[i], diagonal)
            diagonal_sum += _compute_inflow(height, north[i + 2], limit, north_limits[i + 2], diagonal)
            diagonal_sum += _compute_inflow(height, south[i], limit, south_limits[i], diagonal)
            diagonal_sum += _compute_inflow(height, south[i + 2], limit, south_limits[i + 2], diagonal)
            output_row[i + 1] = height + CARDINAL_RATE * cardinal_sum + DIAGONAL_RATE * diagonal_sum


def apply_thermal_erosion(height_m: FloatArray, max_drop_m: FloatArray, iteration_count: int) -> FloatArray:
    """Move material downhill wherever the ground drops more than `max_drop_m` per cell. The border does not change.

    Musgrave, Kolb and Mace (1989), doi:10.1145/74333.74337.
    """
    source, output = np.array(height_m, f32), np.array(height_m, f32)
    for _ in range(iteration_count):
        _relax_slopes(source, max_drop_m, output)
        source, output = output, source
    return source
