"""The local stages that bring a terrain to the world's grid."""

from dataclasses import replace

import numpy as np

from ..numerics.array_math import lerp
from ..raster.grid import Grid
from ..raster.resampling import resample_raster
from ..routing.flow_accumulation import accumulate_flow_mfd
from ..routing.priority_flood import fill_depressions, make_border_outlets
from .base_heightfield import BaseHeightFunction
from .erosion.detail import MIN_CELL_RATIO, list_detail_cell_sizes_m
from .erosion.gullies import make_runoff_m2
from .erosion.levels import DetailLevel
from .erosion.multigrid import COARSE_CELL_COUNT
from .erosion.parameters import ErosionParameters
from .layers import TerrainLayers

MARGIN_CELLS = 12  # A level's fixed border lies outside the world.
# The first level branches the valleys of the coarse grid, in two passes. Creep damps the finer forms more and more.
LEVEL_INTENSITIES = 1.6, 0.9, 0.52, 0.38, 0.32
FIRST_HUMMOCK_FACTOR = 3.0
# At full strength on finer levels, the ribs that talus leaves standing would shrink to blisters.
ROCKFALL_LEVEL_COUNT, FINE_ROCKFALL = 2, 0.55


def list_detail_levels(world_grid: Grid, scale_m: float, strength: float) -> list[DetailLevel]:
    """Return the levels between the coarse grid and `world_grid`."""
    coarse_cell_m = scale_m / COARSE_CELL_COUNT
    if coarse_cell_m < MIN_CELL_RATIO * world_grid.cell_m:
        return []
    return [
        DetailLevel(
            index,
            world_grid.with_cell_size(cell_m, MARGIN_CELLS * cell_m),
            min(strength, 1.0) * LEVEL_INTENSITIES[min(index, len(LEVEL_INTENSITIES) - 1)],
            1 if index else 2,
            keeps_rivers=True,
            is_last=cell_m == world_grid.cell_m,
            planes_floors=True,
            hummock_factor=1.0 if index else FIRST_HUMMOCK_FACTOR,
            rockfall=min(strength, 1.0) * (1.0 if index < ROCKFALL_LEVEL_COUNT else FINE_ROCKFALL),
        )
        for index, cell_m in enumerate(list_detail_cell_sizes_m(coarse_cell_m / 2, world_grid.cell_m))
    ]


def finish_terrain(
    parameters: ErosionParameters, base: BaseHeightFunction, window: Grid, last_level: TerrainLayers
) -> TerrainLayers:
    """Return the last level's terrain on `window`, with the prescribed coast."""
    height_m, *others = (
        resample_raster(values, last_level.grid, window)
        for values in (last_level.height_m, last_level.sediment_m, last_level.wear_m, last_level.catchment_m2)
    )
    if (strength := parameters.settings.strength) < 1:  # The coarse grid lacks the shape's finest octaves.
        coarse_cell_m = parameters.scale_m / COARSE_CELL_COUNT
        height_m = height_m + lerp(
            base.compute_height_m(window) - base.compute_height_m(window, coarse_cell_m), 0.0, strength
        )
    height_m = np.maximum(height_m, parameters.base_m)
    # Cubic resampling overshoots.
    return TerrainLayers(
        window, base.enforce_coastline(window, height_m), *(np.maximum(values, 0.0) for values in others)
    )


def sample_uneroded_terrain(base: BaseHeightFunction, window: Grid) -> TerrainLayers:
    return TerrainLayers.from_heights(window, base.enforce_coastline(window, base.compute_height_m(window)))


def add_catchment(terrain: TerrainLayers, coarse: TerrainLayers | None = None) -> TerrainLayers:
    """Return `terrain` with its catchment areas. `coarse` gives the inflow across the border of a window."""
    grid = terrain.grid
    drainage = fill_depressions(terrain.height_m, make_border_outlets(terrain.height_m))
    runoff_m2 = (
        make_runoff_m2(
            resample_raster(coarse.catchment_m2, coarse.grid, grid), grid.cell_m, grid.cell_m / coarse.grid.cell_m
        )
        if coarse
        else grid.cell_m * grid.cell_m
    )
    return replace(terrain, catchment_m2=np.array(accumulate_flow_mfd(drainage, runoff_m2)))
