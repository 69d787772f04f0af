"""Overdeepened reaches of the main valleys. Erosion by rivers leaves no depression, so lakes need these."""

import math
from dataclasses import dataclass

import numpy as np

from ...noise.fractal import FractalNoise
from ...numerics.array_math import smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur, compute_slope
from ...raster.grid import Grid
from .parameters import ErosionParameters
from .stream_power import IncisionResult


@dataclass(frozen=True)
class LakeBasinParameters:
    """Lengths are those of the reference landscape."""

    catchment_lengths_m: tuple[float, float] = (120.0, 600.0)  # Over this range of sqrt(area), a valley qualifies.
    floor_smoothing_m: float = 25.0
    relief_smoothing_m: float = 145.0
    max_floor_slope: float = 0.3
    border_fractions: tuple[float, float] = (0.08, 0.22)  # The distance from the border, relative to the world.
    sea_clearance_m: float = 50.0
    radii_m: tuple[float, float] = (110.0, 270.0)  # Of the largest basin, at water.lakes = 0 and 1.
    spacing_radii: float = 2.6
    min_depth_fraction: float = 0.03  # Of the radius. The valley's own drop is added.
    wall_height_depths: float = 3.0  # Ground that is this many depths above the floor is not lowered.
    min_scored_relief: float = 0.25  # These two bound the score on plains and on level floors.
    min_scored_slope: float = 0.05
    site_noise_count: float = 5.0  # Features per landscape scale.
    site_noise: float = 0.4
    max_sea_fraction: float = 0.02
    heights_above_sea_m: tuple[float, float] = (0.35, 2.5)
    radius_decay: float = 0.5
    drop_fraction: float = 0.9
    max_drop_slope: float = 0.1
    outline_noise: float = 0.3
    outline_scale_radii: float = 1.5
    taper_radii: tuple[float, float] = (1.25, 0.1)


LAKE_BASINS = LakeBasinParameters()


def get_lake_count(amount: float, area_m2: float, scale_m: float) -> int:
    """Return the number of basins for water.lakes = `amount`, in a world of `area_m2`."""
    return math.ceil(amount * (4.0 + 8.0 * amount) * max(area_m2 / (scale_m * scale_m), 1.0) - 1e-6)


def _score_sites(
    parameters: ErosionParameters, grid: Grid, incision: IncisionResult, floor_slope: FloatArray, slope: FloatArray
) -> FloatArray:
    """Return a score that favors level reaches of large valleys between high ground, where ice was thickest."""
    p, length_factor = LAKE_BASINS, parameters.length_factor
    relief = apply_gaussian_blur(slope, p.relief_smoothing_m * length_factor / grid.cell_m)
    score = smoothstep(np.sqrt(incision.catchment_m2) / length_factor, *p.catchment_lengths_m)
    score *= (
        (p.min_scored_relief + relief)
        / (p.min_scored_slope + floor_slope)
        * (floor_slope < p.max_floor_slope)
        * (1.0 + incision.ice_cover)
    )
    border_distance_m = grid.compute_border_distance_m(*grid.get_positions_m())
    score *= smoothstep(border_distance_m / min(*grid.size_m, parameters.scale_m), *p.border_fractions)
    noise = FractalNoise(derive_seed(parameters.seed, "lake sites"), parameters.scale_m / p.site_noise_count)
    return score * (1.0 + p.site_noise * noise.evaluate_on_grid(grid))


def carve_lake_basins(
    parameters: ErosionParameters,
    grid: Grid,
    incision: IncisionResult,
    amount: float,
    sea_level_m: float | None,
) -> FloatArray:
    """Return the heights with a smooth trough in each chosen reach, so that its lake drowns the side valleys."""
    p, length_factor, height_m = LAKE_BASINS, parameters.length_factor, incision.height_m.copy()
    slope, cells_per_m = compute_slope(height_m, grid.cell_m), length_factor / grid.cell_m
    floor_slope = apply_gaussian_blur(slope, p.floor_smoothing_m * cells_per_m)
    score = _score_sites(parameters, grid, incision, floor_slope, slope)
    if sea_level_m is not None:
        score *= apply_gaussian_blur(height_m < sea_level_m, p.sea_clearance_m * cells_per_m) < p.max_sea_fraction
        score *= smoothstep((height_m - sea_level_m) / length_factor, *p.heights_above_sea_m)
    east_m, south_m = grid.get_positions_m()
    count = get_lake_count(amount, grid.size_m[0] * grid.size_m[1], parameters.scale_m)
    for index in range(count):
        site = np.unravel_index(score.argmax(), score.shape)
        if score[site] <= 0:
            break
        rank = index * get_lake_count(amount, 0.0, 1.0) / count
        radius_m = (
            (p.radii_m[0] + amount * (p.radii_m[1] - p.radii_m[0]))
            * length_factor
            / (1 + p.radius_decay * math.sqrt(rank))
        )
        depth_m = radius_m * (
            p.min_depth_fraction * min(parameters.slope_factor, 1.0)
            + p.drop_fraction * min(float(floor_slope[site]), p.max_drop_slope)
        )
        half_side = math.ceil(p.spacing_radii * radius_m / grid.cell_m)
        window = tuple(slice(max(int(i) - half_side, 0), int(i) + half_side + 1) for i in site)
        x, z = ((axis_m[window] - float(axis_m[site])) / radius_m for axis_m in (east_m, south_m))
        radii, floor_m, ground_m = np.sqrt(x * x + z * z), float(height_m[site]), height_m[window]
        score[window] *= radii > p.spacing_radii
        radii *= 1.0 + p.outline_noise * FractalNoise(
            derive_seed(parameters.seed, f"lake {index}"), p.outline_scale_radii, 2
        ).evaluate_at(x, z)
        lowering_m = depth_m * smoothstep(radii, *p.taper_radii)
        lowering_m *= smoothstep(ground_m - floor_m, p.wall_height_depths * depth_m, 0.0)
        if sea_level_m is not None:  # A floor below sea level would pass for sea.
            lowering_m = np.minimum(lowering_m, 0.9 * np.maximum(ground_m - sea_level_m, 0.0))
        ground_m -= lowering_m
    return height_m
