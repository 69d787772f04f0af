"""The terrain of an elevation file: as it is, or eroded."""

import numpy as np

from ..config.sections.terrain import ErosionSettings
from ..numerics.array_math import sum_fixed_point
from ..numerics.array_types import FloatArray
from ..raster.filters import apply_gaussian_blur
from ..raster.grid import Grid
from ..raster.resampling import downsample_raster, resample_raster, resize_heightmap
from ..readers import Elevation
from .base_heightfield import BaseHeightFunction
from .erosion.height_field import erode_height_field, make_surface_parameters
from .erosion.multigrid import COARSE_CELL_COUNT
from .fine_terrain import add_catchment
from .layers import TerrainLayers

BLOCKOUT_CELL_COUNT = 64  # Across the first level of a surface that has no valleys yet.
BLOCKOUT_INTENSITY = 1.55  # Such a surface gets its valleys from erosion alone.
MAX_BLOCKOUT_ROUGHNESS = 0.3
MAX_COARSE_CELL_COUNT = 1024


def _is_blockout(height_m: FloatArray, grid: Grid) -> bool:
    """Return whether the fine relief is small compared with the slopes."""
    coarse_m = downsample_raster(height_m, grid, grid.with_cell_size(grid.span_m / COARSE_CELL_COUNT))
    smooth_m = apply_gaussian_blur(coarse_m, 2.0)
    fine_m, broad_m = (sum_fixed_point(np.abs(values_m)) for values_m in (coarse_m - smooth_m, np.diff(smooth_m)))
    return fine_m <= MAX_BLOCKOUT_ROUGHNESS * broad_m


def load_terrain(
    base: BaseHeightFunction, elevation: Elevation, scale: float, erosion: ErosionSettings
) -> TerrainLayers:
    """Return `elevation` on the world's grid. The result's catchment areas are not final."""
    grid = base.grid
    height_m = resize_heightmap(elevation.height_m, grid) * (scale if elevation.size_m else 1.0)
    if ranges := base.guides.ranges:  # Painted mountains stand on the file's land.
        height_m += ranges.evaluate_at(*grid.get_positions_m()) * (base.compute_height_m(grid) - base.shape.base_m)
    return erode_imported_terrain(base.seed, erosion, base.enforce_coastline(grid, height_m), grid)


def erode_imported_terrain(
    seed: int, erosion: ErosionSettings, height_m: FloatArray, grid: Grid, mask: FloatArray | None = None
) -> TerrainLayers:
    """Erode the user's `height_m`, from valleys down if it has none yet. Where `mask` is 0, no height changes."""
    if not erosion.strength:
        return TerrainLayers.from_heights(grid, height_m)
    is_blockout = _is_blockout(height_m, grid)
    cell_count, intensity = (BLOCKOUT_CELL_COUNT, BLOCKOUT_INTENSITY) if is_blockout else (COARSE_CELL_COUNT, 1.0)
    first_cell_m = max(grid.span_m / cell_count, grid.cell_m)
    parameters = make_surface_parameters(seed, erosion, height_m, first_cell_m)
    return erode_height_field(parameters, height_m, grid, first_cell_m, intensity * erosion.strength, mask)


def get_coarse_grid(grid: Grid) -> Grid:
    """Return the coarse grid of a terrain that is given on `grid`."""
    return grid.with_cell_size(max(grid.span_m / MAX_COARSE_CELL_COUNT, grid.cell_m))


def downsample_terrain(terrain: TerrainLayers) -> TerrainLayers:
    """Return `terrain` on its coarse grid, with catchment areas."""
    grid = terrain.grid
    coarse_grid = get_coarse_grid(grid)
    height_m, sediment_m, wear_m = (
        resample_raster(values, grid, coarse_grid) for values in (terrain.height_m, terrain.sediment_m, terrain.wear_m)
    )
    return add_catchment(
        TerrainLayers(coarse_grid, height_m, np.maximum(sediment_m, 0.0), np.maximum(wear_m, 0.0), height_m)
    )
