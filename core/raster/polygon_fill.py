"""Rasterizes polygons by the even-odd rule."""

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.array_types import FloatArray, IntArray
from .grid import Grid


def fill_polygons(sides_m: FloatArray, values: ArrayLike, grid: Grid) -> IntArray:
    """Return at each sample the XOR of the values of the polygons that contain it.

    `sides_m` has a row of x0, z0, x1 and z1 for each side of each polygon, and `values` a byte for each side.
    """
    (south_m, east_m), (x0_m, z0_m, x1_m, z1_m) = grid.axes_m, sides_m.T
    starts, stops = np.sort(np.searchsorted(south_m, [z0_m, z1_m]), axis=0)
    indices = np.repeat(np.arange(len(sides_m)), stops - starts)
    rows = np.arange(len(indices)) + (stops - np.cumsum(stops - starts))[indices]
    x_m = x0_m[indices] + (south_m[rows] - z0_m[indices]) * (x1_m - x0_m)[indices] / (z1_m - z0_m)[indices]
    toggles = np.zeros((grid.rows, grid.columns + 1), np.uint8)
    side_values = np.broadcast_to(values, len(sides_m)).astype(np.uint8)
    np.bitwise_xor.at(toggles, (rows, np.searchsorted(east_m, x_m)), side_values[indices])
    return np.bitwise_xor.accumulate(toggles[:, :-1], axis=1)
