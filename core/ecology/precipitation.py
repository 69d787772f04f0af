"""Orographic precipitation: more on windward slopes and downwind of the sea, less in rain shadows."""

import numpy as np

from ..config.sections.biomes import ClimateSettings
from ..numerics.array_math import bearing_to_vector, smoothstep
from ..numerics.array_types import FloatArray
from ..raster.filters import apply_gaussian_blur
from ..raster.grid import Grid
from ..raster.resampling import sample_bicubic

UPWIND_STEP_COUNT = 14
# In units of the landscape scale.
SURFACE_SIGMA, SEA_SIGMA, SHADOW_SIGMA = 0.012, 0.016, 0.02
BARRIER_STEP, SEA_STEP = 0.03, 0.02
LIFT_UPWIND, LIFT_DOWNWIND = 0.03, 0.04
MIN_RELIEF = 0.03


def compute_precipitation(
    surface_m: FloatArray, sea_fraction: FloatArray, grid: Grid, landscape_scale_m: float, settings: ClimateSettings
) -> FloatArray:
    """Return a signed moisture offset for each sample, computed from the land and sea `surface_m` upwind of it."""
    scale_cells = landscape_scale_m / grid.cell_m
    surface_m = apply_gaussian_blur(surface_m, SURFACE_SIGMA * scale_cells)
    sea_fraction = apply_gaussian_blur(sea_fraction, SEA_SIGMA * scale_cells)
    relief_m = max(float(surface_m.max() - surface_m.min()), MIN_RELIEF * landscape_scale_m)
    (east_m, south_m), (upwind_east, upwind_south) = grid.get_positions_m(), bearing_to_vector(settings.wind_deg)
    barrier_height_m, upwind_sea_fraction = np.zeros_like(surface_m), np.zeros_like(surface_m)

    def sample_upwind(values: FloatArray, distance: float) -> FloatArray:
        distance_m = distance * landscape_scale_m
        return sample_bicubic(values, grid, east_m + upwind_east * distance_m, south_m + upwind_south * distance_m)

    for step in range(1, UPWIND_STEP_COUNT + 1):
        falloff = 1.0 - step / (UPWIND_STEP_COUNT + 1)
        rise_m = sample_upwind(surface_m, BARRIER_STEP * step) - surface_m
        barrier_height_m = np.maximum(barrier_height_m, rise_m * falloff)
        upwind_sea_fraction += sample_upwind(sea_fraction, SEA_STEP * step) * (2.0 * falloff / UPWIND_STEP_COUNT)
    lift_m = sample_upwind(surface_m, -LIFT_DOWNWIND) - sample_upwind(surface_m, LIFT_UPWIND)
    shadow = smoothstep(apply_gaussian_blur(barrier_height_m, SHADOW_SIGMA * scale_cells) / relief_m, 0.0, 0.3)
    orographic_offset = 0.6 * np.clip(lift_m / relief_m, 0.0, 0.4) - 0.55 * shadow + 0.08
    return settings.rain_shadow * orographic_offset + 0.14 * upwind_sea_fraction
