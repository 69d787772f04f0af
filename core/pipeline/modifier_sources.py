"""The rasters that a modifier kind can name in its `sources`. None of them depends on an edit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from ..config.sections.inputs import HeightmapSettings
from ..config.sections.terrain import MountainSettings, ShapeSettings
from ..config.sections.water import WaterSettings
from ..graph import GlobalStage, Raster, Stage, StageGraph
from ..numerics.array_math import compute_quantile
from ..numerics.array_types import ArrayRef
from ..numerics.hashing import derive_seed
from ..raster.distance_transform import compute_signed_distance
from ..raster.grid import Grid
from ..raster.resampling import resample_raster, resize_to_grid
from ..terrain.constraints import GUIDE_CELL_COUNT, Shoreline, get_guide_grid
from ..terrain.layers import TerrainLayers
from ..terrain.modifiers.lowland import compute_lowland
from .terrain_stages import TerrainStages, declare_terrain
from .world_inputs import WorldInputs

type SourceStages = tuple[Stage, Stage] | None  # Rasters for the coarse grid and for the world's.

MOUNTAIN_RELIEF, MOUNTAIN_SPACING = 0.16, 0.25  # Per landscape scale.
FLOOR_SCALE, PEAK_QUANTILE = 0.45, 0.97  # Heights count from the valley floors, and are 1 at this quantile.
WHITE_MASK = ArrayRef(np.ones((4, 4), np.float32))


def _declare_lowland(graph: StageGraph, inputs: WorldInputs, terrain: TerrainStages) -> SourceStages:
    scale_m = inputs.recipe.landscape_scale_m
    lowland = graph.add_global("modifiers lowland", compute_lowland, terrain.coarse, scale_m, inputs.sea_level_m)
    return lowland, lowland


def _declare_mountains(graph: StageGraph, inputs: WorldInputs, _: TerrainStages) -> SourceStages:
    """Heights from 0 to 1 of a second terrain, which is all mountains. Only the blocks that are read are eroded."""
    recipe, scale_m = inputs.recipe, inputs.recipe.landscape_scale_m
    relief_m = MOUNTAIN_RELIEF * scale_m
    recipe = structs.replace(
        recipe, seed=derive_seed(recipe.seed, "painted mountains"), heightmap=HeightmapSettings(),
        water=WaterSettings(lakes=0.0),
        shape=ShapeSettings(relief_m=relief_m, scale_m=scale_m / 2),
        mountains=MountainSettings(peak_spacing_m=MOUNTAIN_SPACING * scale_m),
        erosion=structs.replace(recipe.erosion, strength=1.0, plateau=0.0, rugged_fraction=1.0, age_myr=5.0),
    )  # fmt: skip
    masks = {"masks.mountains": WHITE_MASK}
    terrain = declare_terrain(graph, replace(inputs.without_edits(), recipe=recipe, masks=masks, imported=None))
    floor = graph.add_global("modifiers mountain floor", compute_lowland, terrain.coarse, FLOOR_SCALE * scale_m, None)
    peak_m = graph.add_global("modifiers mountain peak", _measure_peak_m, terrain.coarse, floor)
    return (
        graph.add_global("modifiers coarse mountains", _normalize_heights, terrain.coarse, floor, peak_m),
        graph.add_local("modifiers mountains", _normalize_heights, terrain.fine, floor, peak_m, grid=inputs.grid),
    )


def _measure_peak_m(terrain: TerrainLayers, floor: Raster) -> float:
    return max(compute_quantile(_normalize_heights(terrain, floor, 1.0).values, PEAK_QUANTILE), 1e-3)


def _normalize_heights(terrain: TerrainLayers, floor: Raster, peak_m: float) -> Raster:
    return Raster(terrain.grid, (terrain.height_m - resample_raster(floor.values, floor.grid, terrain.grid)) / peak_m)


def _declare_painted_coast(graph: StageGraph, inputs: WorldInputs, terrain: TerrainStages) -> SourceStages:
    """Meters inside the coast of `masks.land`."""
    if not (mask := inputs.masks.get("masks.land")):
        return None
    coast: GlobalStage = graph.add_global("modifiers coast", _rasterize_coast, terrain.coast, mask, inputs.grid)
    return coast, coast


def _rasterize_coast(coast: Shoreline | None, mask: ArrayRef, world_grid: Grid) -> Raster:
    grid = get_guide_grid(world_grid)
    if coast:
        return Raster(grid, coast.evaluate_on_grid(grid))
    # A frozen world has only the mask.
    distance_cells = compute_signed_distance(resize_to_grid(mask.values, world_grid, grid) > 0.5)
    return Raster(grid, np.clip(distance_cells, -GUIDE_CELL_COUNT, GUIDE_CELL_COUNT) * grid.cell_m)


SOURCE_DECLARATIONS: dict[str, Callable[[StageGraph, WorldInputs, TerrainStages], SourceStages]] = {
    "lowland": _declare_lowland,
    "mountains": _declare_mountains,
    "painted_coast": _declare_painted_coast,
}
