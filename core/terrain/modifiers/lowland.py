"""The surface that would remain of a terrain without its mountains."""

import numpy as np

from ...graph import Raster
from ...raster.filters import apply_gaussian_blur
from ...raster.resampling import downsample_raster
from ..layers import TerrainLayers

CELLS_PER_LANDSCAPE = 32
PASS_COUNT, SIGMA_CELLS = 14, 2.0
MIN_ALTITUDE_FRACTION = 0.002  # Above the sea, per landscape scale.


def compute_lowland(terrain: TerrainLayers, scale_m: float, sea_level_m: float | None) -> Raster:
    """Return a smooth surface under the valley floors of `terrain`, which covers the world, and above the sea."""
    grid = terrain.grid.with_cell_size(scale_m / CELLS_PER_LANDSCAPE)
    height_m = downsample_raster(terrain.height_m, terrain.grid, grid)
    if sea_level_m is not None:
        height_m = np.maximum(height_m, sea_level_m + MIN_ALTITUDE_FRACTION * scale_m)
    for _ in range(PASS_COUNT):
        height_m = np.minimum(apply_gaussian_blur(height_m, SIGMA_CELLS), height_m)
    return Raster(grid, apply_gaussian_blur(height_m, 1.0))
