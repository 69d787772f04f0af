"""The catchments of ground that was painted after the terrain stage computed them."""

from dataclasses import replace

import numpy as np

from ..graph import Raster
from ..graph.blocks import get_covering_window
from ..numerics.array_math import lerp
from ..numerics.array_types import BoolArray, FloatArray
from ..raster.filters import dilate_3x3
from ..raster.grid import Grid
from ..terrain.fine_terrain import add_catchment
from ..terrain.layers import TerrainLayers
from .layers import WaterClass, WaterLayers
from .network import Hydrology

HALO = 24


def mask_catchments(hydrology: Hydrology, catchment_m2: FloatArray, is_changed: BoolArray) -> Raster:
    """Return the coarse `catchment_m2` at and next to the cells `is_changed`, and 0 elsewhere."""
    catchment_m2 = np.minimum(catchment_m2, hydrology.max_dry_catchment_m2)
    return Raster(hydrology.terrain.grid, (catchment_m2 * dilate_3x3(is_changed)).astype(np.float32))


def select_catchments(catchments: Raster, window: Grid) -> Raster | None:
    grid = get_covering_window(catchments.grid, window, 2)
    values = catchments.values[catchments.grid.get_slices(grid)]
    return Raster(grid, values) if values.any() else None


def update_catchments(water: WaterLayers, coarse: Raster) -> WaterLayers:
    """Route the flow over the final ground again, wherever the result of `mask_catchments` is positive."""
    inflow = replace(TerrainLayers.from_heights(coarse.grid, coarse.values), catchment_m2=coarse.values)
    routed_m2 = add_catchment(TerrainLayers.from_heights(water.grid, water.height_m), inflow).catchment_m2
    weight = coarse.grid.sample_bilinear(coarse.values > 0, *water.grid.get_positions_m()).astype(np.float32)
    return replace(
        water, catchment_m2=lerp(water.catchment_m2, routed_m2, weight * (water.water_class != WaterClass.RIVER))
    )
