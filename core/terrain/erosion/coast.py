"""Wave erosion: cliffs on steep headlands, beaches in gentle bays, and a shelf offshore."""

from dataclasses import dataclass

import numpy as np

from ...noise.fractal import FractalNoise
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur, compute_slope
from ...raster.grid import Grid
from ...raster.labeling import label_components
from .parameters import ErosionParameters


@dataclass(frozen=True)
class CoastParameters:
    """Lengths are those of the reference landscape, and fractions are of the relief."""

    exposure_smoothing_m: float = 80.0
    headland_slopes: tuple[float, float] = (0.2, 0.46)
    cliff_height_fraction: float = 0.24
    beach_height_fraction: float = 0.045
    fixed_coast_beach_fraction: float = 0.012
    beach_flattening: float = 0.78
    platform_slope_factor: float = 0.06
    shore_noise_scale_m: float = 68.0
    border_depth_m: float = 4.0
    min_sea_area_m2: float = 2100.0
    exposure_noise: float = 0.1
    headland_count: float = 7.0  # Per landscape scale.
    slope_smoothing_cells: float = 4.0
    cliff_exposures: tuple[float, float] = (0.1, 0.5)  # The fraction of sea in the surroundings.
    cliff_noise: float = 0.15
    swash_fraction: float = 0.8  # These three are relative to the height of the beach.
    beach_noise_fraction: float = 0.07
    backshore_fraction: float = 1.5
    shelf_depth_fractions: tuple[float, float] = (0.25, 0.9)  # Of the sea's depth.
    cliff_face_fraction: float = 0.024  # The range of heights over which the platform turns into the cliff.
    min_cliff_face_cells: float = 0.8
    filled_pool_height_m: float = 0.05


COAST = CoastParameters()


def erode_coast(
    parameters: ErosionParameters, grid: Grid, height_m: FloatArray, sea_level_m: float, amount: float, has_cliffs: bool
) -> FloatArray:
    """Return `height_m` shaped by waves, for water.coast = `amount`. Only cliffs move the coastline."""
    p, relief_m, cells_per_m = COAST, parameters.relief_m, parameters.length_factor / grid.cell_m
    above_m = height_m - sea_level_m
    exposure = apply_gaussian_blur(above_m < 0, p.exposure_smoothing_m * cells_per_m)
    exposure += p.exposure_noise * FractalNoise(
        derive_seed(parameters.seed, "cliffs"), parameters.scale_m / p.headland_count, 2
    ).evaluate_on_grid(grid)
    slope = apply_gaussian_blur(compute_slope(np.maximum(above_m, 0.0), grid.cell_m), p.slope_smoothing_cells)
    noise = FractalNoise(derive_seed(parameters.seed, "coastline"), p.shore_noise_scale_m * parameters.length_factor, 3)
    shore_noise = noise.evaluate_on_grid(grid)
    # Waves reach headlands most, and cut back all ground that is lower than the top of the cliff.
    cliff_m = (
        smoothstep(slope, *p.headland_slopes)
        * smoothstep(exposure, *p.cliff_exposures)
        * (1.0 + p.cliff_noise * shore_noise)
    )
    cliff_m *= amount * has_cliffs * p.cliff_height_fraction * relief_m
    beach_m = (p.beach_height_fraction if has_cliffs else p.fixed_coast_beach_fraction) * relief_m
    above_m = lerp(above_m, apply_gaussian_blur(above_m, 1.0), smoothstep(above_m, p.swash_fraction * beach_m, 0.0))
    above_m += shore_noise * (p.beach_noise_fraction * beach_m) * smoothstep(np.abs(above_m), beach_m, 0.0)
    depth_m = max(sea_level_m - parameters.base_m, 1e-3)
    outside_surf = np.where(
        above_m > 0,
        smoothstep(above_m, 0.0, p.backshore_fraction * beach_m),
        smoothstep(-above_m / depth_m, *p.shelf_depth_fractions),
    )
    shore_m = above_m * lerp(1.0 - p.beach_flattening * min(2.0 * amount, 1.0), 1.0, outside_surf)
    face_m = max(
        p.cliff_face_fraction * relief_m, p.min_cliff_face_cells * grid.cell_m * min(parameters.slope_factor, 1.0)
    )
    is_standing = np.maximum(smoothstep(above_m, cliff_m - face_m, cliff_m), smoothstep(cliff_m, face_m, 0.0))
    platform_m = np.minimum(shore_m, 0.0) + p.platform_slope_factor * np.minimum(
        np.maximum(above_m, 0.0) - cliff_m, 0.0
    )
    return sea_level_m + lerp(platform_m, shore_m, is_standing)


def submerge_border(parameters: ErosionParameters, grid: Grid, height_m: FloatArray, sea_level_m: float) -> FloatArray:
    """Keep an island off the border, wherever erosion has moved its coast."""
    inward_m = np.maximum(grid.compute_border_distance_m(*grid.get_positions_m()) - 2.0 * grid.cell_m, 0.0)
    depth_m = min(COAST.border_depth_m * parameters.length_factor, sea_level_m - parameters.base_m)
    return np.minimum(height_m, sea_level_m - depth_m + inward_m)


def fill_isolated_pools(
    parameters: ErosionParameters, grid: Grid, height_m: FloatArray, sea_level_m: float
) -> FloatArray:
    """Fill the small areas below sea level that the sea does not reach."""
    labels, cell_m = label_components(height_m < sea_level_m), grid.cell_m / parameters.length_factor
    is_small = np.bincount(labels.ravel()) * (cell_m * cell_m) < COAST.min_sea_area_m2
    is_small[0] = False
    return np.where(is_small[labels], np.float32(sea_level_m + COAST.filled_pool_height_m), height_m)
