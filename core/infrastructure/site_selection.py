"""Chooses the automatic settlements on the coarse grid of the unedited world."""

import math
from typing import Any

import numpy as np

from ..hydrology.layers import WaterClass, WaterLayers
from ..noise.fractal import FractalNoise
from ..numerics.array_math import compute_quantile, smoothstep
from ..numerics.array_types import BoolArray, FloatArray
from ..numerics.hashing import derive_seed
from ..raster.distance_transform import compute_distance_transform
from ..raster.filters import apply_gaussian_blur, compute_slope
from ..raster.grid import Grid
from ..world import River
from .parameters import POSITION_DECIMALS
from .sites import Site
from .toponyms import SETTLEMENT_NAME_PURPOSE, make_names

# The kinds in order of selection, so that the best sites become towns. The sequence repeats.
KIND_SEQUENCE = (
    *("town", "village", "hamlet", "village", "castle", "hamlet"),
    *("town", "village", "hamlet", "village", "hamlet", "hamlet"),
)
MAX_CELL_COUNT = 512  # Per side.
SITE_RADIUS_M = 45.0
GENTLE_SLOPES = 0.05, 0.3  # The suitability for building falls between these.
MAX_SLOPE = 0.6
MIN_SPACING_M, MIN_SPACING_CELLS = 200.0, 3.0
TOWN_SPACING_FACTOR = 2.0
BORDER_M = 80.0, 320.0
WATER_DISTANCES_M = 30.0, 260.0
MIN_SCORE = 1e-9


def _compute_proximity(is_feature: BoolArray, cell_m: float) -> FloatArray:
    near_m, far_m = WATER_DISTANCES_M
    return smoothstep(compute_distance_transform(is_feature) * cell_m, far_m + 2.0 * cell_m, near_m + cell_m)


def _mark_points(points: list[FloatArray], grid: Grid) -> BoolArray:
    """`points` are rows of a river."""
    is_marked, rows = np.zeros(grid.shape, bool), np.vstack([np.empty((0, 4)), *points])
    is_marked[grid.find_nearest_samples(rows[:, 0], rows[:, 2])] = True
    return is_marked


def _score_water(water_class: np.ndarray, rivers: list[River], grid: Grid) -> FloatArray:
    """Return the attraction of fresh water, fords, confluences, river mouths and sheltered coasts."""
    is_standing = (water_class == WaterClass.SEA) | (water_class == WaterClass.LAKE)
    # A bay has more land than water around it.
    is_harbor = is_standing & (apply_gaussian_blur(is_standing, max(300.0 / grid.cell_m, 3.0)) < 0.4)
    features = (
        (0.8, _mark_points([river.points for river in rivers], grid)),
        (0.3, _mark_points([_select_narrows(river.points) for river in rivers], grid)),
        (1.2, _mark_points([river.points[-1:] for river in rivers if river.into != "edge"], grid)),
        (0.4, is_standing),
        (0.6, is_harbor),
    )
    return np.asarray(sum(weight * _compute_proximity(is_feature, grid.cell_m) for weight, is_feature in features))


def _select_narrows(points: FloatArray) -> FloatArray:
    """Return the rows of a river where it is narrower than somewhere upstream, which suit a crossing."""
    return points[points[:, 3] < 0.85 * np.maximum.accumulate(points[:, 3])]


def _score_passes(height_m: FloatArray, cell_m: float) -> FloatArray:
    """Return 1 on a saddle of the smoothed terrain, where its Hessian has a negative determinant."""
    sigma_m = max(120.0, 2.0 * cell_m)
    gradient: Any = np.gradient(apply_gaussian_blur(height_m, sigma_m / cell_m), cell_m)
    south, east = gradient
    (south_south, south_east), (_, east_east) = np.gradient(south, cell_m), np.gradient(east, cell_m)
    saddle = (south_east * south_east - south_south * east_east) * (sigma_m * sigma_m)
    return smoothstep(saddle, 0.001, 0.01) * smoothstep(south * south + east * east, 0.01, 0.001)


def _score_sites(seed: int, water: WaterLayers, rivers: list[River]) -> tuple[Grid, FloatArray, FloatArray]:
    """Return a grid, and on it the suitability for a village and for a castle."""
    stride = math.ceil((max(water.grid.shape) - 1) / MAX_CELL_COUNT)
    height_m, water_class = water.height_m[::stride, ::stride].copy(), water.water_class[::stride, ::stride]
    grid = Grid(height_m.shape[1], height_m.shape[0], stride * water.grid.cell_m)
    cell_m, is_dry = grid.cell_m, water_class == WaterClass.DRY
    slope = compute_slope(height_m, cell_m)
    is_land = is_dry | (water_class == WaterClass.RIVER)
    flatness = apply_gaussian_blur(smoothstep(slope, *GENTLE_SLOPES[::-1]) * is_land, max(SITE_RADIUS_M / cell_m, 1.0))
    low_m, high_m = (compute_quantile(height_m[is_dry], fraction) for fraction in (0.02, 0.98))
    lowland = 1.0 - 0.92 * smoothstep(height_m, low_m, low_m + max(0.8 * (high_m - low_m), 300.0))
    positions_m = grid.get_positions_m()
    noise = FractalNoise(derive_seed(seed, "settlement sites"), 500.0, 2).evaluate_at(*positions_m)
    score = lowland * (1.0 + 0.15 * noise) * smoothstep(slope, MAX_SLOPE, 0.0)
    score *= smoothstep(
        grid.compute_border_distance_m(*positions_m), *(min(m, m * grid.span_m / 1000) for m in BORDER_M)
    )
    score *= smoothstep(
        compute_distance_transform(~is_dry) * cell_m, 0.6 * WATER_DISTANCES_M[0], 1.5 * WATER_DISTANCES_M[0]
    )
    attraction = 0.5 + _score_water(water_class, rivers, grid) + 1.5 * _score_passes(height_m, cell_m)
    prominence_m = height_m - apply_gaussian_blur(height_m, max(200.0 / cell_m, 2.0))
    summit_flatness = apply_gaussian_blur(smoothstep(slope, 0.45, 0.1) * is_dry, max(25.0 / cell_m, 1.0))
    castle_score = score * summit_flatness * summit_flatness * (0.03 + smoothstep(prominence_m, 0.0, 18.0))
    return grid, score * (flatness * flatness + 0.002) * attraction, castle_score


def select_sites(seed: int, site_count: int, water: WaterLayers, rivers: list[River]) -> list[Site]:
    """Return up to `site_count` sites, each the best one that is far enough from the earlier ones."""
    grid, village_score, castle_score = _score_sites(seed, water, rivers)
    habitable_m2 = np.count_nonzero(village_score > 0.002 * village_score.max()) * grid.cell_m * grid.cell_m
    min_spacing_m = max(MIN_SPACING_M, MIN_SPACING_CELLS * grid.cell_m)
    spacing_m = max(1.25 * math.sqrt(habitable_m2 / site_count), 2.5 * min_spacing_m)
    (east_m, south_m), sites = grid.get_positions_m(), []
    town_separation = np.ones_like(village_score)
    for index, name in enumerate(make_names(seed, SETTLEMENT_NAME_PURPOSE, site_count)):
        kind = KIND_SEQUENCE[index % len(KIND_SEQUENCE)]
        score = {"castle": castle_score, "town": village_score * town_separation}.get(kind, village_score)
        if score.max() < MIN_SCORE:
            break
        x_m, z_m = (round(float(axis_m.flat[score.argmax()]), POSITION_DECIMALS) for axis_m in (east_m, south_m))
        sites.append(Site(name, kind, x_m, z_m))
        window = grid.get_window(x_m, z_m, TOWN_SPACING_FACTOR * spacing_m)[0]
        distance_m = np.sqrt(np.square(east_m[window] - x_m) + np.square(south_m[window] - z_m))
        separation = smoothstep(distance_m, min_spacing_m, spacing_m)
        village_score[window] *= separation * separation
        castle_score[window] *= separation
        if kind == "town":
            town_separation[window] *= 0.02 + 0.98 * smoothstep(distance_m, spacing_m, TOWN_SPACING_FACTOR * spacing_m)
    return sites
