"""Erosion of a height field whose form must stay: an elevation file, a landmark or an edit."""

from dataclasses import replace

import numpy as np

from ...config.sections.terrain import ErosionSettings
from ...graph import Executor, Raster, StageGraph
from ...numerics.array_types import FloatArray
from ...raster.grid import Grid
from ...raster.resampling import downsample_raster
from ..layers import TerrainLayers
from .detail import declare_detail_level, list_detail_cell_sizes_m
from .levels import DetailLevel
from .multigrid import COARSE_CELL_COUNT
from .parameters import REFERENCE_RELIEF_M, REFERENCE_SCALE_M, ErosionParameters

VALLEY_LEVEL_COUNT = 3  # The coarsest levels lay out the valleys, and take more passes.
BRANCHING_HUMMOCK_GAIN = 3.0  # From an intensity of 1 to 2, uneven ground makes deep valleys branch.


def erode_height_field(
    parameters: ErosionParameters,
    height_m: FloatArray,
    grid: Grid,
    first_cell_m: float,
    intensity: float,
    mask: FloatArray | None = None,
) -> TerrainLayers:
    """Erode `height_m` on levels from `first_cell_m` down to `grid`. Where `mask` is 0, no height changes."""
    graph, stage, origin_grid = StageGraph(), None, Grid(grid.shape[1], grid.shape[0], grid.cell_m)
    for index, cell_m in enumerate(list_detail_cell_sizes_m(first_cell_m, grid.cell_m)):
        level_grid = origin_grid.with_cell_size(cell_m)
        level = DetailLevel(index, level_grid, intensity, 1)
        if index < VALLEY_LEVEL_COUNT:
            excess = min(max(intensity - 1.0, 0.0), 1.0)
            level = replace(level, pass_count=2 + round(excess), hummock_factor=1.0 + BRANCHING_HUMMOCK_GAIN * excess)
        source = Raster(level_grid, downsample_raster(height_m, origin_grid, level_grid))
        stage = declare_detail_level(graph, parameters, level, stage, source)
    terrain: TerrainLayers = Executor().run(graph, graph.add_global("erode result", lambda terrain: terrain, stage))
    sediment_m, wear_m = (
        (terrain.sediment_m, terrain.wear_m) if mask is None else (terrain.sediment_m * mask, terrain.wear_m * mask)
    )
    return replace(terrain, grid=grid, height_m=height_m + (sediment_m - wear_m), sediment_m=sediment_m, wear_m=wear_m)


def make_surface_parameters(
    seed: int, settings: ErosionSettings, height_m: FloatArray, first_cell_m: float
) -> ErosionParameters:
    """Return parameters for a height field whose slopes are true as they are."""
    scale_m = 4 * COARSE_CELL_COUNT * first_cell_m
    relief_m = min(max(float(np.ptp(height_m)), 1.0), scale_m * REFERENCE_RELIEF_M / REFERENCE_SCALE_M)
    return ErosionParameters(seed, settings, scale_m, float(height_m.min()), relief_m)


def erode_surface(seed: int, surface_m: FloatArray, grid: Grid, first_cell_m: float, intensity: float) -> FloatArray:
    """Return the offset that gives `surface_m` valleys and spurs, from cells of `first_cell_m` down to its own."""
    parameters = make_surface_parameters(seed, ErosionSettings(strata=0.0), surface_m, first_cell_m)
    return erode_height_field(parameters, surface_m, grid, first_cell_m, intensity).height_m - surface_m
