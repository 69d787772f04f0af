"""The local levels of the multigrid. Each halves the cell size, and is solved in blocks.

The same levels erode a generated terrain below its coarse grid, and any other height field.
"""

from dataclasses import replace

import numpy as np

from ...graph import WINDOW, LocalStage, Raster, Stage, StageGraph, Window
from ...noise.fractal import warp_positions
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import BoolArray, FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur, dilate_3x3, equalize_directions
from ...raster.grid import Grid
from ...raster.resampling import resample_raster, sample_bicubic
from ...routing.pit_removal import remove_pits
from ...routing.priority_flood import fill_depressions, make_border_outlets
from ..layers import TerrainLayers
from .alluvium import compute_alluvium_m
from .debris_flows import simulate_debris_flows
from .gullies import incise_gullies, make_runoff_m2
from .levels import DetailLevel
from .parameters import ErosionParameters
from .talus import compute_rockfall_m
from .thermal import apply_thermal_erosion
from .weathering import (
    FULL_WEATHERING_INTENSITY,
    SurfaceState,
    assess_surface,
    compute_crag_relief_m,
    compute_ledge_relief_m,
    compute_stone_relief_m,
    compute_weathering_offset_m,
)

HALO_CELLS, OVERLAP_CELLS = 20, 16
PARENT_PADDING_CELLS = 4  # Covers the warp and the bicubic kernel.
MIN_CELL_RATIO = 1.4  # A level with cells less than this much wider than the target's takes the target's.
WARP_CELLS, WARP_SCALE_CELLS = 0.8, 17.0  # Hides the parent's grid.
PARENT_SHARPENING = 0.06  # Keeps the finest relief as strong as it is without `equalize_directions`.
MIN_SUBMERSION_CELLS = 0.02  # Ground that is this far under water is an outlet.
DEBRIS_SLOPES = 0.3, 0.8  # Over this range, a slope starts to release debris flows.
DEBRIS_ERODIBILITY = 0.03
DEBRIS_RELEASE_PROBABILITY = 0.6  # Per square of 2 x 2 steep cells.
CRITICAL_SLOPE_FRACTIONS = 0.2, 0.8  # The range of a debris flow's critical slope, relative to the talus slope.
SOIL_REPOSE_FACTOR, MAX_ROCK_SLOPE = 1.15, 3.5
THERMAL_ITERATION_COUNT = 4
CREEP_WIDTH_CELLS = 2.5
DEBRIS_GULLY_FACTORS = 0.4, 1.6  # Of the erodibility, on the least and on the most gullied ground.
DEBRIS_RUNOUT_FRACTION = 0.8  # A flow settles where its slope falls below this fraction of the regional slope.
STEEP_SOIL_SLOPES, STEEP_SOIL_ROCKINESS = (0.9, 1.25), 0.2  # Such soil is thin, and does not slide to its repose.


def list_detail_cell_sizes_m(first_cell_m: float, target_cell_m: float) -> list[float]:
    """Return the cell sizes from `first_cell_m` down. The last is `target_cell_m`."""
    if first_cell_m < MIN_CELL_RATIO * target_cell_m:
        return [target_cell_m]
    return [first_cell_m, *list_detail_cell_sizes_m(first_cell_m / 2, target_cell_m)]


def _refine_terrain(
    seed: int, window: Grid, parent: TerrainLayers | None, source_m: FloatArray | None
) -> TerrainLayers:
    """Resample `parent` to `window`. With `source_m`, only its sediment and wear carry over."""
    if parent is None:
        assert source_m is not None
        return TerrainLayers.from_heights(window, source_m)
    cell_m, layers_m = window.cell_m, (parent.sediment_m, parent.wear_m)
    warped_m = warp_positions(*window.get_positions_m(), seed, WARP_SCALE_CELLS * cell_m, WARP_CELLS * cell_m)
    if source_m is None:
        height_m = sample_bicubic(equalize_directions(parent.height_m, PARENT_SHARPENING), parent.grid, *warped_m)
        sediment_m, wear_m = (np.maximum(resample_raster(values, parent.grid, window), 0.0) for values in layers_m)
    else:
        sediment_m, wear_m = (np.maximum(sample_bicubic(values, parent.grid, *warped_m), 0.0) for values in layers_m)
        height_m = source_m + (sediment_m - wear_m)
    return TerrainLayers(
        window, height_m, sediment_m, wear_m, resample_raster(parent.catchment_m2, parent.grid, window)
    )


def _move_material(terrain: TerrainLayers, change_m: FloatArray) -> TerrainLayers:
    """Add `change_m` to the heights. A gain is sediment; a loss takes the sediment first, and then bedrock."""
    sediment_m = terrain.sediment_m + change_m
    wear_m = terrain.wear_m - np.minimum(sediment_m, 0.0)
    return TerrainLayers(
        terrain.grid, terrain.height_m + change_m, np.maximum(sediment_m, 0.0), wear_m, terrain.catchment_m2
    )


def _compute_mass_wasting_m(
    parameters: ErosionParameters, seed: int, terrain: TerrainLayers, surface: SurfaceState, intensity: float
) -> FloatArray:
    """Return the height change by debris flows and by slides at the angle of repose."""
    slope, slope_factor = surface.slope, max(parameters.slope_factor, 1.0)
    talus_slope, release = parameters.talus_slope * slope_factor, smoothstep(slope / slope_factor, *DEBRIS_SLOPES)
    erodibility = release * lerp(*DEBRIS_GULLY_FACTORS, surface.gullying) * (DEBRIS_ERODIBILITY * intensity)
    erodibility *= 0.5 + parameters.settings.sediment
    min_slope, max_slope = (fraction * talus_slope for fraction in CRITICAL_SLOPE_FRACTIONS)
    critical_slope = np.clip(DEBRIS_RUNOUT_FRACTION * surface.regional_slope, min_slope, max_slope)
    release *= DEBRIS_RELEASE_PROBABILITY
    change_m, _ = simulate_debris_flows(seed, terrain.grid, terrain.height_m, release, erodibility, critical_slope)
    is_rock = np.maximum(
        surface.rock_exposure, STEEP_SOIL_ROCKINESS * smoothstep(slope / slope_factor, *STEEP_SOIL_SLOPES)
    )
    max_rock_slope = MAX_ROCK_SLOPE * slope_factor * (1.0 + parameters.settings.strata)
    max_drop_m = lerp(SOIL_REPOSE_FACTOR * talus_slope, max_rock_slope, is_rock) * terrain.grid.cell_m
    settled_m = apply_thermal_erosion(terrain.height_m + change_m, max_drop_m, THERMAL_ITERATION_COUNT)
    return change_m + min(intensity, 1.0) * (settled_m - terrain.height_m - change_m)


def _find_sinks(height_m: FloatArray) -> BoolArray:
    return np.asarray(height_m <= -dilate_3x3(-height_m))


def erode_window(
    parameters: ErosionParameters,
    level: DetailLevel,
    window: Grid,
    parent: TerrainLayers | None,
    source: Raster | None,
    submersion: Raster | None,
) -> TerrainLayers:
    """Run the processes of `level` in `window`, whose border stays at the height of `parent`.

    With a `source`, the result is that height field less the wear plus the sediment, and keeps its depressions.
    Otherwise the dry land drains to the border, and to where `submersion` is positive.
    """
    seed, cell_m = derive_seed(parameters.seed, f"detail {level.index}"), window.cell_m
    terrain = _refine_terrain(seed, window, parent, source.values if source else None)
    if level.rockfall and parameters.softness < 1:
        terrain = _move_material(terrain, level.rockfall * compute_rockfall_m(parameters, terrain))
    surface = assess_surface(parameters, seed, terrain)
    offset_m = compute_weathering_offset_m(parameters, seed, terrain, surface, level, source is None)
    if source:
        terrain = _move_material(terrain, np.minimum(offset_m, 0.0))
    else:
        terrain = replace(terrain, height_m=terrain.height_m + offset_m)
    terrain = _move_material(terrain, _compute_mass_wasting_m(parameters, seed, terrain, surface, level.intensity))

    if submersion:
        is_outlet = (
            resample_raster(submersion.values, submersion.grid, window) > MIN_SUBMERSION_CELLS * submersion.grid.cell_m
        )
    else:
        is_outlet = _find_sinks(terrain.height_m)
    outlet_m = np.where(is_outlet, terrain.height_m, make_border_outlets(terrain.height_m))
    runoff_m2 = make_runoff_m2(terrain.catchment_m2, cell_m, cell_m / parent.grid.cell_m if parent else 1.0)
    drainage = fill_depressions(terrain.height_m, outlet_m)
    height_m, catchment_m2, drainage = incise_gullies(parameters, level, surface, drainage, outlet_m, runoff_m2)
    if parameters.softness and not (source or level.is_last):  # Deep soil creeps off the summits and spurs.
        rounded_m = np.minimum(apply_gaussian_blur(height_m, CREEP_WIDTH_CELLS), height_m)
        height_m = lerp(height_m, rounded_m, parameters.softness)
    terrain = replace(terrain, catchment_m2=catchment_m2)
    height_m += compute_ledge_relief_m(parameters, window, height_m, surface, level.intensity)
    height_m += compute_crag_relief_m(parameters, seed, terrain, surface, level.intensity)
    change_m = remove_pits(height_m, outlet_m, drainage) - terrain.height_m
    if level.is_last:
        change_m += min(level.intensity / FULL_WEATHERING_INTENSITY, 1.0) * compute_stone_relief_m(
            parameters, seed, window, surface
        )
    wear_m = np.maximum(-change_m, 0.0)
    eroded = _move_material(terrain, -wear_m)
    if not source:  # What stands out of a generated terrain is bedrock, not sediment.
        return replace(eroded, height_m=terrain.height_m + change_m)
    if level.pass_count == 1:  # The load of the finest gullies is left to the streams.
        return eroded
    return _move_material(eroded, compute_alluvium_m(parameters, drainage, wear_m, surface.slope, cell_m))


def declare_detail_level(
    graph: StageGraph,
    parameters: ErosionParameters | Stage,
    level: DetailLevel,
    parent: Stage | None,
    source: Raster | None = None,
    submersion: Stage | None = None,
) -> LocalStage:
    """Declare the stage that runs `erode_window` on the blocks of `level`."""
    return graph.add_local(
        f"erode level {level.index}", erode_window, parameters, level, WINDOW, Window(parent, PARENT_PADDING_CELLS),
        Window(source), Window(submersion, 2), grid=level.grid, halo=HALO_CELLS, overlap=OVERLAP_CELLS,
        cost=6.0 + 2.0 * level.pass_count,
    )  # fmt: skip
