"""Gullies that follow a surface's gradient sample by sample, for regions that are painted.

Runoff carries any change to the foot of the slope, so eroding a mask's flanks would spread each stroke over them.
Instead an inclined plane is eroded once, and its relief is laid over the surface in the direction of its slope.
"""

from functools import lru_cache

import numpy as np

from ...noise.fractal import FractalNoise, warp_positions
from ...numerics.array_math import bearing_to_vector, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur
from ...raster.grid import Grid
from ...raster.resampling import sample_bicubic
from ..erosion.height_field import erode_surface

TEXTURE_SAMPLES, BORDER_SAMPLES = 128, 16
PLANE_CELL_M, PLANE_SLOPE = 4.0, 0.5
FIRST_LEVEL_CELLS, EROSION_INTENSITY = 2.0, 2.5
ROUGHNESS_SCALE_CELLS, ROUGHNESS_CELLS = 14.0, 0.25  # Starts the gullies.
MEAN_SIGMA_CELLS = 7.0
DIRECTION_COUNT = 6  # Over 180 degrees.
ALIGNMENT_RANGE = 0.83, 1.0  # Of the squared cosine between a direction and the gradient.
WARP_SCALE_CELLS, WARP_CELLS = 45.0, 3.5
MAX_SLOPE = 0.8


@lru_cache(maxsize=2)
def _erode_plane(seed: int) -> FloatArray:
    """Return the relief, in cells, of an eroded plane that rises to the south."""
    sample_count = TEXTURE_SAMPLES + 2 * BORDER_SAMPLES
    grid = Grid(sample_count, sample_count, PLANE_CELL_M)
    plane_m = PLANE_SLOPE * grid.get_positions_m()[1]
    roughness = FractalNoise(seed, ROUGHNESS_SCALE_CELLS * PLANE_CELL_M, 2).evaluate_on_grid(grid)
    relief_m = ROUGHNESS_CELLS * PLANE_CELL_M * roughness
    relief_m += erode_surface(seed, plane_m + relief_m, grid, FIRST_LEVEL_CELLS * PLANE_CELL_M, EROSION_INTENSITY)
    relief_m -= apply_gaussian_blur(relief_m, MEAN_SIGMA_CELLS)
    return relief_m[BORDER_SAMPLES:-BORDER_SAMPLES, BORDER_SAMPLES:-BORDER_SAMPLES] / PLANE_CELL_M


def _mirror_indices(indices: FloatArray) -> FloatArray:
    last = TEXTURE_SAMPLES - 1
    return np.asarray(np.abs(indices - 2 * last * np.floor(indices / (2 * last)) - last))


def compute_gully_relief_m(seed: int, surface_m: FloatArray, grid: Grid, texture_cell_m: float) -> FloatArray:
    """Return gullies and spurs, of zero mean, whose depth is proportional to the slope of the smooth `surface_m`."""
    seed, texture_grid = derive_seed(seed, "gully texture"), Grid(TEXTURE_SAMPLES, TEXTURE_SAMPLES, 1.0)
    south, east = np.gradient(surface_m, grid.cell_m)
    squared_slope = south * south + east * east
    x, z = (axis_m / texture_cell_m for axis_m in grid.get_positions_m())
    x, z = warp_positions(x, z, seed, WARP_SCALE_CELLS, WARP_CELLS, 2)
    relief, squared_weight = np.zeros_like(surface_m), np.full_like(surface_m, 1e-12)
    for index in range(DIRECTION_COUNT):
        along_x, along_z = bearing_to_vector(180.0 * (index + 0.3) / DIRECTION_COUNT)
        weight = smoothstep(np.square(east * along_x + south * along_z) / (squared_slope + 1e-9), *ALIGNMENT_RANGE)
        is_aligned = weight > 0
        aligned_x, aligned_z = x[is_aligned], z[is_aligned]
        across, along = aligned_x * along_z - aligned_z * along_x, aligned_x * along_x + aligned_z * along_z
        texture = sample_bicubic(_erode_plane(seed), texture_grid, _mirror_indices(across), _mirror_indices(along))
        relief[is_aligned] += weight[is_aligned] * texture
        squared_weight += weight * weight
    depth_m = texture_cell_m / PLANE_SLOPE * np.minimum(np.sqrt(squared_slope), MAX_SLOPE)
    return np.asarray(relief / np.sqrt(squared_weight) * depth_m)
