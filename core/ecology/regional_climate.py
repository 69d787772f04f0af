"""Global stage: the height range and the long-range climate maps, from the unedited coarse terrain and water."""

from dataclasses import dataclass

import numpy as np

from ..config.sections.biomes import ClimateSettings
from ..hydrology.layers import WaterClass, WaterLayers
from ..noise.fractal import FractalNoise
from ..numerics.array_math import smoothstep
from ..numerics.array_types import BoolArray, FloatArray
from ..numerics.hashing import derive_seed
from ..raster.distance_transform import compute_distance_transform
from ..raster.filters import compute_slope
from ..raster.grid import Grid
from ..raster.resampling import resample_raster
from ..raster.terrain_attributes import compute_sky_view_factor
from ..raster.window_filters import blur_window, crop_with_padding
from .height_range import HeightRange
from .length_scales import EDIT_RADIUS_M, MIN_PATCH_CELLS, RIPARIAN_PER_LANDSCAPE
from .precipitation import compute_precipitation

MAX_CELL_COUNT = 384  # Of the regional grid, along its longer side.
SMOOTH_CELL_COUNT = 96  # Of the grid for precipitation, per landscape scale.
# In units of the landscape scale.
CONCAVITY_RADIUS, CONCAVITY_DEPTH = 0.052, 1 / 128
WATER_RADIUS = 0.042
WETLAND_RADIUS, WETLAND_WATER_DISTANCE = 0.021, 1 / 18
HORIZON_DISTANCES = tuple(distance / 256 for distance in (2, 3, 5, 8, 13, 21, 34))

SEA_RADIUS_M, MIN_SEA_RADIUS_CELLS, MAX_SEA_RADIUS_CELLS = 58.0, 2.2, 8.0
ASPECT_COOLING_C = 1.5  # Of a slope of 45 degrees that faces north.


@dataclass(frozen=True)
class ClimateModel:
    """The scalars that relate a position and a height to the climate."""

    settings: ClimateSettings
    world_size_m: tuple[float, float]
    landscape_scale_m: float
    sea_level_m: float | None
    height_range: HeightRange  # Of the unedited terrain.

    def compute_temperature_c(self, height_m: FloatArray, grid: Grid, northness: FloatArray | float) -> FloatArray:
        southness = grid.axes_m[0][:, None] / self.world_size_m[1] - 0.5
        cooling_c = np.maximum(height_m - self.height_range.min_land_m, 0.0) * (self.settings.lapse_c / 1000.0)
        base_temperature_c = self.settings.temperature_c + self.settings.latitude_c * southness
        return np.asarray(base_temperature_c - cooling_c - ASPECT_COOLING_C * northness)


@dataclass(frozen=True, eq=False)
class RegionalClimate:
    """Maps on `grid`, which covers the world. Those that no stage of this world reads are None."""

    model: ClimateModel
    grid: Grid
    height_m: FloatArray
    moisture: FloatArray
    sky_view: FloatArray
    water_distance_m: FloatArray
    sea_proximity: FloatArray | None  # Positive near the sea.
    fresh_water_proximity: FloatArray | None  # Only where the riparian zone is too wide to follow edits.
    wetland_suitability: FloatArray | None  # Positive on wide, low, flat terrain near water.


def find_fresh_water(water: WaterLayers) -> BoolArray:
    return np.asarray((water.water_class == WaterClass.LAKE.value) | (water.water_class == WaterClass.RIVER.value))


def _compute_wetland_suitability(
    height_m: FloatArray, water_distance_m: FloatArray, grid: Grid, landscape_scale_m: float
) -> FloatArray:
    is_dry = water_distance_m > 0.5 * grid.cell_m
    slope = blur_window(compute_slope(height_m, grid.cell_m) * is_dry, grid, grid, WETLAND_RADIUS * landscape_scale_m)
    dry_slopes = np.sort(slope[is_dry])
    lower_quartile_slope = float(dry_slopes[len(dry_slopes) // 4]) if len(dry_slopes) else 0.0
    flatness = 1.0 - slope / min(max(0.75 * lower_quartile_slope, 0.006), 0.06)
    return np.maximum(flatness - np.square(water_distance_m / (WETLAND_WATER_DISTANCE * landscape_scale_m)), -4.0)


def compute_regional_climate(
    seed: int,
    water: WaterLayers,
    world_size_m: tuple[float, float],
    landscape_scale_m: float,
    sea_level_m: float | None,
    base_moisture: float,
    moisture_scale_m: float,
    settings: ClimateSettings,
) -> RegionalClimate:
    """Return the regional climate. Moisture varies around `base_moisture`, in regions of size `moisture_scale_m`."""
    is_wet, span_m = water.water_class != WaterClass.DRY.value, max(world_size_m)
    height_range = HeightRange.from_heights(water.height_m, is_wet)
    model = ClimateModel(settings, world_size_m, landscape_scale_m, sea_level_m, height_range)
    grid = water.grid.with_cell_size(max(water.grid.cell_m, span_m / MAX_CELL_COUNT))

    def resample_map(values: FloatArray) -> FloatArray:
        return resample_raster(values, water.grid, grid)

    def compute_proximity(mask: BoolArray, radius_m: float) -> FloatArray:
        return resample_map(blur_window(mask, water.grid, water.grid, radius_m))

    height_m, is_sea = resample_map(water.height_m), water.water_class == WaterClass.SEA.value
    water_distance_m = resample_map(np.minimum(compute_distance_transform(is_wet) * water.grid.cell_m, 2.0 * span_m))
    depth_m = blur_window(height_m, grid, grid, CONCAVITY_RADIUS * landscape_scale_m) - height_m
    moisture_scale_m = max(moisture_scale_m, MIN_PATCH_CELLS * grid.cell_m)
    moisture = FractalNoise(derive_seed(seed, "moisture"), moisture_scale_m, 5, persistence=0.55).evaluate_on_grid(grid)
    moisture = base_moisture - 0.05 + 0.17 * moisture
    moisture += 0.1 * np.clip(depth_m / (CONCAVITY_DEPTH * landscape_scale_m), -1.0, 1.0)
    moisture += 0.14 * smoothstep(compute_proximity(is_wet, WATER_RADIUS * landscape_scale_m), 0.0, 0.15)
    if settings.biomes:
        smooth_grid = grid.with_cell_size(max(landscape_scale_m, 0.5 * span_m) / SMOOTH_CELL_COUNT)
        surface_m = np.where(is_sea, water.surface_m, water.height_m)
        precipitation = compute_precipitation(
            resample_raster(surface_m, water.grid, smooth_grid),
            resample_raster(is_sea.astype(np.float32), water.grid, smooth_grid),
            smooth_grid,
            landscape_scale_m,
            settings,
        )
        evaporation = 0.3 * smoothstep(model.compute_temperature_c(height_m, grid, 0.0), 15.0, 25.0)
        moisture += resample_raster(precipitation, smooth_grid, grid) - evaporation
    distances_cells = sorted({max(round(step * landscape_scale_m / grid.cell_m), 1) for step in HORIZON_DISTANCES})
    sea_radius_m = water.grid.cell_m * min(
        max(SEA_RADIUS_M / water.grid.cell_m, MIN_SEA_RADIUS_CELLS), MAX_SEA_RADIUS_CELLS
    )
    riparian_radius_m = RIPARIAN_PER_LANDSCAPE * landscape_scale_m
    has_wide_riparian_zone = riparian_radius_m > EDIT_RADIUS_M
    return RegionalClimate(
        model=model,
        grid=grid,
        height_m=height_m,
        moisture=moisture,
        sky_view=compute_sky_view_factor(
            crop_with_padding(height_m, grid, grid, distances_cells[-1]), grid.cell_m, distances_cells
        ),
        water_distance_m=water_distance_m,
        sea_proximity=None if sea_level_m is None else compute_proximity(is_sea, sea_radius_m),
        fresh_water_proximity=(
            compute_proximity(find_fresh_water(water), riparian_radius_m) if has_wide_riparian_zone else None
        ),
        wetland_suitability=(
            _compute_wetland_suitability(height_m, water_distance_m, grid, landscape_scale_m)
            if settings.biomes
            else None
        ),
    )
