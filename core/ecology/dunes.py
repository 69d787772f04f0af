"""Transverse dunes in the biomes that set `dunes_m`. They are an offset that does not depend on edited heights."""

from dataclasses import dataclass

import numpy as np

from ..hydrology.layers import WaterClass, WaterLayers
from ..noise.fractal import FractalNoise
from ..numerics.array_math import bearing_to_vector, lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..raster.filters import apply_gaussian_blur, compute_slope
from ..raster.grid import Grid
from ..raster.resampling import resample_raster, resample_rows, sample_bicubic
from ..raster.window_filters import blur_window, get_tap_radius
from .biome_masks import BiomeMask
from .cover_statistics import Overview
from .length_scales import MIN_RADIUS_CELLS
from .regional_climate import RegionalClimate

WAVELENGTH_PER_HEIGHT, MIN_WAVELENGTH_CELLS = 11.0, 8.0
MIN_RIPPLE_WAVELENGTH_CELLS = 30.0
# In wavelengths.
SMOOTHING_SIGMA = 0.35
WATER_DISTANCES = 0.15, 1.2  # Between these, dunes rise to their full height.

SLOPE_LIMITS = 0.24, 0.1  # Between these, dunes rise to their full height.
BURIED_FRACTION = 0.85  # Of the relief that is finer than a dune.
MAX_EDGE_RADIUS_M = 50.0  # Of the blur at painted biomes, landmarks and water.
WATER_REPULSION = 4.0  # The weight of wet samples in that blur, so that a narrow river counts too.


@dataclass(frozen=True, eq=False)
class DuneField:
    """Maps of the unedited world on `grid`."""

    grid: Grid
    smoothed_height_m: FloatArray
    suitability: FloatArray  # 1 on flat ground far from water.
    climate_fraction: FloatArray  # The weight of the dune biomes that the climate places.
    climate_height_m: FloatArray  # That of their dunes, times that weight.
    heights_m: dict[str, float]  # By biome name.
    wavelength_m: float
    wind_deg: float


def get_wavelength_m(heights_m: dict[str, float], cell_m: float) -> float:
    return max(WAVELENGTH_PER_HEIGHT * max(heights_m.values()), MIN_WAVELENGTH_CELLS * cell_m)


def _get_edge_radius_m(wavelength_m: float, cell_m: float) -> float:
    return max(min(0.5 * wavelength_m, MAX_EDGE_RADIUS_M), MIN_RADIUS_CELLS * cell_m)


def get_dune_halo(wavelength_m: float, cell_m: float) -> int:
    return get_tap_radius(_get_edge_radius_m(wavelength_m, cell_m), cell_m)


def compute_dune_field(
    regional: RegionalClimate, overview: Overview, heights_m: dict[str, float], wavelength_m: float
) -> DuneField:
    grid, overview_grid = regional.grid, overview.climate.grid
    sigma_cells = SMOOTHING_SIGMA * wavelength_m / grid.cell_m

    def blur_biome_values(values: dict[str, float]) -> FloatArray:
        blended = overview.biomes.blend_values(lambda biome: values.get(biome.name, 0.0), 0.0)
        resampled = resample_raster(np.full(overview_grid.shape, blended, np.float32), overview_grid, grid)
        return np.maximum(apply_gaussian_blur(resampled, sigma_cells), 0.0)

    suitability = smoothstep(
        apply_gaussian_blur(compute_slope(regional.height_m, grid.cell_m), sigma_cells), *SLOPE_LIMITS
    )
    suitability *= smoothstep(regional.water_distance_m / wavelength_m, *WATER_DISTANCES)
    return DuneField(
        grid,
        apply_gaussian_blur(regional.height_m, sigma_cells),
        suitability,
        blur_biome_values(dict.fromkeys(heights_m, 1.0)),
        blur_biome_values(heights_m),
        heights_m,
        wavelength_m,
        regional.model.settings.wind_deg,
    )


def _compute_profile(phase: FloatArray) -> FloatArray:
    """Return the periodic height profile at `phase`: a long, rounded stoss slope and a short, straight slip face."""
    cycle_fraction = phase - np.floor(phase)
    return np.minimum(smoothstep(cycle_fraction, -0.05, 0.95) * 1.12, (1.0 - cycle_fraction) / 0.26)


def _compute_dune_pattern(seed: int, field: DuneField, grid: Grid) -> FloatArray:
    """Return heights from 0 to about 1, with crests perpendicular to the wind."""
    east, south = bearing_to_vector(field.wind_deg + 180.0)
    x, z = (axis_m / field.wavelength_m for axis_m in grid.get_positions_m())
    downwind, crosswind = x * east + z * south, z * east - x * south

    def sample_noise(purpose: str, downwind_scale: float, crosswind_scale: float, octaves: int = 2) -> FloatArray:
        return FractalNoise(derive_seed(seed, purpose), 1.0, octaves, persistence=0.35).evaluate_at(
            downwind / downwind_scale, crosswind / crosswind_scale
        )

    # Two wave trains are cross-faded by noise, so that crests terminate and bifurcate.
    primary = _compute_profile(
        downwind + 0.42 * sample_noise("crests", 4.0, 2.2) + 0.9 * sample_noise("sweep", 9.0, 9.0, 1)
    )
    secondary = _compute_profile(1.3 * downwind + 0.35 * crosswind + 0.4 * sample_noise("cross crests", 3.0, 1.6))
    blend_noise = sample_noise("turns", 3.0, 3.0)
    dunes = np.maximum(
        primary * smoothstep(blend_noise, -0.9, 0.4), 0.7 * secondary * smoothstep(blend_noise, 0.6, -0.6)
    )
    if field.wavelength_m > MIN_RIPPLE_WAVELENGTH_CELLS * grid.cell_m:
        ripples = _compute_profile(4.3 * downwind - crosswind + sample_noise("ripples", 0.9, 0.6))
        dunes += 0.07 * ripples * smoothstep(dunes, 0.7, 0.1)
    return dunes


def compute_dunes(
    seed: int,
    field: DuneField,
    block: Grid,
    water: WaterLayers,
    unedited_height_m: FloatArray,
    landmark_weights: dict[str, FloatArray],
    masks: dict[str, BiomeMask],
) -> tuple[FloatArray, FloatArray] | None:
    """Return the height offset and the sand coverage at the samples of `block`, or None if it has no dunes.

    The rasters are on the window of `water`.
    """
    window = water.grid

    def resample_map(values: FloatArray, grid: Grid) -> FloatArray:
        return resample_rows(values, field.grid, grid, slice(None))

    fraction, height_m = resample_map(field.climate_fraction, window), resample_map(field.climate_height_m, window)
    painted = [
        (name, smoothstep(sample_bicubic(mask.values, mask.grid, *window.get_positions_m()), 0.2, 0.75))
        for name, mask in masks.items()
    ]
    for name, alpha in (*painted, *sorted(landmark_weights.items())):
        fraction = lerp(fraction, float(name in field.heights_m), alpha)
        height_m = lerp(height_m, field.heights_m.get(name, 0.0), alpha)
    if fraction.max() < 0.1:
        return None
    radius_m, is_wet = _get_edge_radius_m(field.wavelength_m, window.cell_m), water.water_class != WaterClass.DRY.value
    fraction, height_m, wet_fraction = (
        blur_window(values, window, block, radius_m) for values in (fraction, height_m, is_wet)
    )
    sand = smoothstep(fraction - WATER_REPULSION * wet_fraction, 0.4, 1.0)
    sand *= np.clip(resample_map(field.suitability, block), 0.0, 1.0)
    relief_m = unedited_height_m[window.get_slices(block)] - resample_map(field.smoothed_height_m, block)
    dunes_m = height_m / np.maximum(fraction, 0.1) * _compute_dune_pattern(seed, field, block)
    return sand * (dunes_m - BURIED_FRACTION * relief_m), sand
