"""A blur of any radius whose result at a sample depends neither on distant samples nor on the window."""

import numpy as np

from ..numerics.array_types import FloatArray
from .grid import Grid
from .resampling import resample_raster
from .window_filters import crop_with_padding, filter_padded, make_biweight_kernel

MAX_RADIUS_CELLS = 32.0  # A wider kernel runs on every second sample of the world.
ANTIALIAS_RADIUS_CELLS = 2.5
MIN_HALVED_SAMPLES = 4


def apply_compact_blur(values: FloatArray, grid: Grid, radius_m: float) -> FloatArray:
    """Return the weighted mean of `values` within about `radius_m`. Beyond `grid`, the edge's slope continues."""
    if radius_m <= grid.cell_m:
        return values
    if radius_m <= MAX_RADIUS_CELLS * grid.cell_m or min(grid.shape) < MIN_HALVED_SAMPLES:
        weights = make_biweight_kernel(min(radius_m, MAX_RADIUS_CELLS * grid.cell_m), grid.cell_m)
        padded = crop_with_padding(values, grid, grid, len(weights) // 2, extrapolate=True)
        return filter_padded(padded, weights, weights)
    row, column = grid.start_indices
    halved = apply_compact_blur(values, grid, ANTIALIAS_RADIUS_CELLS * grid.cell_m)[row % 2 :: 2, column % 2 :: 2]
    halved_grid = Grid(halved.shape[1], halved.shape[0], 2.0 * grid.cell_m, 0, (column + 1) // 2, (row + 1) // 2)
    blurred = apply_compact_blur(np.ascontiguousarray(halved), halved_grid, radius_m)
    return resample_raster(blurred, halved_grid, grid)
