"""The global stage of a generated terrain: its shape, eroded on the multigrid up to the coarse grid."""

from dataclasses import dataclass, replace

import numpy as np

from ..config.sections.terrain import ErosionSettings
from ..graph import Raster
from ..graph.rasters import crop_rasters
from ..noise.fractal import FractalNoise
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..raster.filters import apply_gaussian_blur, compute_slope
from ..raster.grid import Grid
from ..raster.resampling import resample_raster
from ..routing.flow_accumulation import accumulate_flow_mfd
from ..routing.priority_flood import fill_depressions
from .base_heightfield import BaseHeightFunction, apply_terraces
from .constraints import enforce_coastline
from .erosion import coast
from .erosion.deposition import compute_fan_thickness_m
from .erosion.detail import erode_window
from .erosion.lake_basins import carve_lake_basins
from .erosion.levels import DetailLevel
from .erosion.multigrid import MULTIGRID_LEVELS, LevelState, refine_level
from .erosion.parameters import ErosionParameters
from .erosion.stream_power import IncisionResult, incise_valleys, make_outlets
from .layers import TerrainLayers

GLACIAL_SEA_DEPTH_FRACTION = 0.2  # Rivers cut to a lower sea, as in the ice ages; today's drowns their mouths.
MAX_UPLIFT_GAIN = 2.0
# Of the gullies on the coarse grid, in hard and in the softest rock.
INTENSITIES, PASS_COUNTS = (1.0, 2.5), (2.0, 3.5)
HUMMOCK_FACTOR = 3.0  # On even ground, these gullies would run straight and parallel.
DOME_WIDTH_FRACTION = 0.04  # Of the landscape scale.
SUMMIT_SURFACE_PASS_COUNT = 12
REGIONAL_SMOOTHING_CELLS = 1.2
MIN_RANGE_SLOPE, MAX_MASKED_SLOPES = 0.55, (0.13, 3.13)  # Regional slopes in a range, and outside and inside it.
MIN_COASTAL_SLOPE = 0.06
COASTAL_PLAIN_SCALE_FRACTION, COASTAL_PLAIN_FLATTENING = 0.4, 0.8
COASTAL_PLAIN_ALTITUDES, COASTAL_PLAIN_THRESHOLDS = (0.4, 0.15), (-0.45, 0.05)
REGION_WIDTH_FRACTION, MIN_REGION_ALTITUDE = 1 / 28, 0.02
ERODED_HEIGHT_FRACTION, MIN_UPLIFT_GAIN = 0.9, 0.6
HALF_SHAPE_MATURITY = 0.25
SUMMIT_SURFACE_WIDTH_CELLS = 3.0


@dataclass(frozen=True, eq=False)
class CoarseTerrain:
    layers: TerrainLayers  # With a margin.
    submersion: Raster  # The depth in meters below the sea, or below the spill level of a depression.


def make_erosion_parameters(base: BaseHeightFunction, settings: ErosionSettings, scale_m: float) -> ErosionParameters:
    base_m, sea_level_m, base_level_m = base.shape.base_m, base.sea_level_m, None
    if base.guides.coast:
        base_level_m = sea_level_m
    elif sea_level_m is not None and sea_level_m > base_m:
        base_level_m = sea_level_m - GLACIAL_SEA_DEPTH_FRACTION * (sea_level_m - base_m)
    return ErosionParameters(base.seed, settings, scale_m, base_m, base.shape.relief_m, base_level_m)


def _compute_initial_height_m(parameters: ErosionParameters, base: BaseHeightFunction, grid: Grid) -> FloatArray:
    return lerp(base.compute_height_m(grid), parameters.base_m + parameters.relief_m, parameters.settings.plateau)


def _make_initial_state(parameters: ErosionParameters, base: BaseHeightFunction, grid: Grid) -> LevelState:
    height_m, slope_factor = _compute_initial_height_m(parameters, base, grid), parameters.slope_factor
    regional_slope = apply_gaussian_blur(compute_slope(height_m, grid.cell_m), REGIONAL_SMOOTHING_CELLS)
    if ranges := base.guides.ranges:
        # The middle of a painted range is level and must become mountains; what is not painted must not.
        mask = ranges.evaluate_at(*grid.get_positions_m())
        regional_slope = np.clip(
            regional_slope, MIN_RANGE_SLOPE * slope_factor * mask, slope_factor * lerp(*MAX_MASKED_SLOPES, mask)
        )
    if base.guides.coast:
        regional_slope = np.maximum(regional_slope, MIN_COASTAL_SLOPE * slope_factor)
    elif parameters.base_level_m is not None:
        # Some coasts are plains, and on others the mountains stand in the sea.
        noise = FractalNoise(
            derive_seed(parameters.seed, "coastal plains"), COASTAL_PLAIN_SCALE_FRACTION * parameters.scale_m
        )
        lowland = smoothstep((height_m - parameters.base_level_m) / parameters.relief_m, *COASTAL_PLAIN_ALTITUDES)
        regional_slope *= (
            1.0
            - COASTAL_PLAIN_FLATTENING * smoothstep(noise.evaluate_on_grid(grid), *COASTAL_PLAIN_THRESHOLDS) * lowland
        )
    return LevelState(grid, height_m, regional_slope)


def _restore_coastline(base: BaseHeightFunction, state: LevelState) -> LevelState:
    """Move a prescribed coast back to its position, from which each level's warp moves it."""
    if base.guides.coast is None or base.sea_level_m is None:
        return state
    inside_m = base.guides.coast.evaluate_on_grid(state.grid)
    height_m = np.where(inside_m > 0, state.height_m, base.compute_seabed_m(inside_m))
    return replace(state, height_m=enforce_coastline(height_m, inside_m, base.sea_level_m, base.grid.span_m))


def _match_target_relief(parameters: ErosionParameters, base: BaseHeightFunction, state: LevelState) -> LevelState:
    """Scale each region toward its prescribed height, and the steepness of its rivers with it."""
    floor_m = parameters.base_m if parameters.base_level_m is None else parameters.base_level_m
    above_m, target_m = (np.maximum(m - floor_m, 0.0) for m in (state.height_m, base.compute_height_m(state.grid)))
    mean_m, target_mean_m = (
        apply_gaussian_blur(values_m, REGION_WIDTH_FRACTION * parameters.scale_m / state.grid.cell_m)
        + MIN_REGION_ALTITUDE * parameters.relief_m
        for values_m in (above_m, target_m)
    )
    gain = np.clip(ERODED_HEIGHT_FRACTION * target_mean_m / mean_m, MIN_UPLIFT_GAIN, MAX_UPLIFT_GAIN)
    return LevelState(state.grid, state.height_m + (gain - 1.0) * above_m, state.regional_slope * np.sqrt(gain))


def _apply_uplift(parameters: ErosionParameters, grid: Grid, height_m: FloatArray, summit: float) -> FloatArray:
    """Scale `height_m` so that the lowest ground is at the base, and the summit at `summit` times the relief."""
    interior_m, base_level_m = height_m[grid.interior], parameters.base_level_m
    floor_m, low_m = (parameters.base_m, float(interior_m.min())) if base_level_m is None else (base_level_m,) * 2
    relief_m, target_m = float(interior_m.max()) - low_m, (parameters.base_m + parameters.relief_m - floor_m) * summit
    if min(relief_m, target_m) <= 0:
        return height_m
    above_m = height_m - low_m
    return floor_m + above_m + (min(target_m / relief_m, MAX_UPLIFT_GAIN) - 1.0) * np.maximum(above_m, 0.0)


def _apply_dome_uplift(parameters: ErosionParameters, grid: Grid, height_m: FloatArray, summit: float) -> FloatArray:
    """Like `_apply_uplift`, but mostly as a broad dome. Scaling would steepen every slope past its threshold."""
    scaled_m = _apply_uplift(parameters, grid, height_m, summit)
    uplift_m = np.maximum(scaled_m - height_m, 0.0)
    dome_m = apply_gaussian_blur(uplift_m, DOME_WIDTH_FRACTION * parameters.scale_m / grid.cell_m)
    summit_index = np.unravel_index(scaled_m[grid.interior].argmax(), scaled_m[grid.interior].shape)
    gain = float(uplift_m[grid.interior][summit_index]) / max(float(dome_m[grid.interior][summit_index]), 1e-3)
    return _apply_uplift(parameters, grid, scaled_m + (gain * dome_m - uplift_m), summit)


def _solve_multigrid(parameters: ErosionParameters, base: BaseHeightFunction) -> IncisionResult:
    for level in MULTIGRID_LEVELS:
        grid = level.get_grid(base.grid, parameters.scale_m)
        if level is MULTIGRID_LEVELS[0]:
            state = _make_initial_state(parameters, base, grid)
            parent_shape_m = state.height_m
        else:
            parent_grid, state = state.grid, refine_level(parameters, state, level, grid)
            if not level.is_last:
                # Young land still shows the octaves of the shape that the previous level could not resolve.
                shape_m = _compute_initial_height_m(parameters, base, grid)
                octaves_m, parent_shape_m = shape_m - resample_raster(parent_shape_m, parent_grid, grid), shape_m
                state = replace(
                    state, height_m=state.height_m + octaves_m / (1.0 + parameters.maturity / HALF_SHAPE_MATURITY)
                )
        incision = incise_valleys(parameters, _restore_coastline(base, state), level)
        state = replace(state, height_m=incision.height_m)
        if base.guides.ranges and not level.is_last:
            state = _match_target_relief(parameters, base, state)
        uplift = _apply_uplift if level is MULTIGRID_LEVELS[0] else _apply_dome_uplift
        state = replace(state, height_m=uplift(parameters, grid, state.height_m, base.summit))
    return incision._replace(height_m=state.height_m)


def _compute_wear_m(height_m: FloatArray) -> FloatArray:
    """Return the depth below a surface that is draped over the crests."""
    surface_m = height_m
    for _ in range(SUMMIT_SURFACE_PASS_COUNT):
        surface_m = np.maximum(apply_gaussian_blur(surface_m, SUMMIT_SURFACE_WIDTH_CELLS), height_m)
    return surface_m - height_m


def _dissect_slopes(parameters: ErosionParameters, terrain: TerrainLayers, ice_cover: FloatArray) -> TerrainLayers:
    """Run the processes of the local levels on the coarse grid. Troughs are too young for such large gullies."""
    grid, base_level_m = terrain.grid, parameters.base_level_m
    submersion_m = np.zeros_like(terrain.height_m) if base_level_m is None else base_level_m - terrain.height_m
    intensity, pass_count = (lerp(*values, parameters.softness).item() for values in (INTENSITIES, PASS_COUNTS))
    level = DetailLevel(
        -1, grid, intensity, round(pass_count), planes_floors=True, hummock_factor=HUMMOCK_FACTOR, rockfall=1.0
    )
    eroded = erode_window(parameters, level, grid, terrain, None, Raster(grid, submersion_m))
    return replace(eroded, height_m=lerp(eroded.height_m, terrain.height_m, smoothstep(ice_cover, 0.0, 0.5)))


def _shape_coast(
    parameters: ErosionParameters, base: BaseHeightFunction, grid: Grid, height_m: FloatArray, coast_amount: float
) -> FloatArray:
    if (sea_level_m := base.sea_level_m) is None:
        return height_m
    height_m = coast.erode_coast(parameters, grid, height_m, sea_level_m, coast_amount, base.guides.coast is None)
    if base.shape.falloff != "none" and sea_level_m > parameters.base_m:
        height_m = coast.submerge_border(parameters, grid, height_m, sea_level_m)
    return coast.fill_isolated_pools(parameters, grid, base.enforce_coastline(grid, height_m), sea_level_m)


def generate_coarse_terrain(
    parameters: ErosionParameters,
    base: BaseHeightFunction,
    lake_amount: float,
    coast_amount: float,
) -> CoarseTerrain:
    grid, strength = (
        MULTIGRID_LEVELS[-1].get_grid(base.grid, parameters.scale_m),
        min(parameters.settings.strength, 1.0),
    )
    if strength:
        smooth_base = base.without_terraces()  # Erosion would remove the steps, so they are cut afterward.
        incision = _solve_multigrid(parameters, smooth_base)
        wear_m = _compute_wear_m(incision.height_m)
        sediment_m = compute_fan_thickness_m(parameters, incision, wear_m, grid.cell_m)
        terrain = TerrainLayers(grid, incision.height_m + sediment_m, sediment_m, wear_m, incision.catchment_m2)
        terrain = _dissect_slopes(parameters, terrain, incision.ice_cover)
        height_m = _apply_uplift(parameters, grid, terrain.height_m, base.summit)
        sediment_m, wear_m = terrain.sediment_m, terrain.wear_m
        if strength < 1:
            height_m = lerp(smooth_base.compute_height_m(grid), height_m, strength)
        if base.shape.terraces:
            level = apply_terraces(parameters.compute_altitude(height_m), base.shape)
            height_m = parameters.base_m + parameters.relief_m * level
        height_m = _shape_coast(parameters, base, grid, height_m, coast_amount)
        if lake_amount:
            height_m = carve_lake_basins(
                parameters, grid, incision._replace(height_m=height_m), lake_amount, base.sea_level_m
            )
            if parameters.base_level_m is None and strength == 1:
                height_m = _apply_uplift(parameters, grid, height_m, base.summit)
        height_m = np.maximum(height_m, parameters.base_m)
        sediment_m, wear_m = sediment_m * strength, wear_m * strength
    else:
        height_m = base.enforce_coastline(grid, base.compute_height_m(grid))
        sediment_m = wear_m = np.zeros_like(height_m)
    drainage = fill_depressions(height_m, make_outlets(parameters, height_m))
    water_level_m = np.maximum(drainage.height_m, -np.inf if base.sea_level_m is None else base.sea_level_m)
    catchment_m2 = np.array(accumulate_flow_mfd(drainage, grid.cell_m * grid.cell_m))
    layers = TerrainLayers(grid, height_m, sediment_m, wear_m, catchment_m2)
    return CoarseTerrain(layers, Raster(grid, water_level_m - height_m))


def crop_margin(terrain: TerrainLayers) -> TerrainLayers:
    window = replace(terrain.grid, margin=0)
    cropped: TerrainLayers = crop_rasters(terrain, terrain.grid, window, copy=True)
    return cropped
