"""Lakes and the sea in a window of the fine grid: their extent, and the shores that hold the lakes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..graph import Raster
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..raster.grid import Grid
from ..raster.resampling import resample_rows
from .lakes import SHORE_MARGIN_CELLS, LakeBasin
from .parameters import HydrologyParameters

MARGIN_COARSE_CELLS = 0.9  # A lake may cover ground this far outside its coarse outline,
MARGIN_FINE_CELLS = 0.75  # or this far, if that is more.
SILL_HEIGHT_M = 0.06
SILL_SLOPES = 0.12, 0.35  # Toward the lake, and away from it.
BENCH_HEIGHT_COEFFICIENT = 0.1  # The height of the wave-cut band in meters, per square root of the fetch in meters.
BENCH_SLOPE_FRACTION = 0.3
BENCH_LENGTH_UNITS = 110.0  # Benches alternate with uncut shores.
MIN_LAKE_DEPTH_M = 0.1  # At the sample nearest to the deepest point, so that every grid shows the lake.


@dataclass(frozen=True, eq=False)
class StandingWater:
    """Water stands wherever the ground is below `level_m`, which is -inf beyond every lake and without a sea."""

    level_m: FloatArray
    lake_id: IntArray


def _sample_lakes(
    lakes: dict[int, LakeBasin], grid: Grid
) -> Iterator[tuple[int, LakeBasin, tuple[slice, slice], FloatArray]]:
    """Yield each lake's id, basin and slices of `grid`, and the distance there to the limit of its water."""
    for lake_id, lake in lakes.items():
        ratio = lake.grid.cell_m / grid.cell_m
        rows, columns = (
            slice(max(math.ceil(start * ratio) - first, 0), max(math.floor((start + count - 1) * ratio) + 1 - first, 0))
            for start, count, first in zip(lake.grid.start_indices, lake.grid.shape, grid.start_indices, strict=True)
        )
        if min((window := grid.crop(rows, columns)).shape):
            margin_m = max(MARGIN_COARSE_CELLS * lake.grid.cell_m, MARGIN_FINE_CELLS * grid.cell_m)
            distance_m = resample_rows(lake.shore_distance_m, lake.grid, window, slice(None))
            yield lake_id, lake, (rows, columns), distance_m - margin_m


def sample_dry_basins(dry_basins: Raster, grid: Grid) -> BoolArray:
    """Return where land below the sea level stays dry."""
    return np.asarray(dry_basins.values[dry_basins.grid.find_nearest_samples(*grid.get_positions_m())] > 0.5)


def compute_standing_water(
    lakes: dict[int, LakeBasin], grid: Grid, sea_level_m: float | None, dry_basins: Raster | None
) -> StandingWater:
    level_m = np.full(grid.shape, -np.inf if sea_level_m is None else sea_level_m, np.float32)
    if dry_basins:
        level_m[sample_dry_basins(dry_basins, grid)] = -np.inf
    ids, nearest_m = np.zeros(grid.shape, np.uint16), np.zeros(grid.shape, np.float32)
    for lake_id, lake, slices, distance_m in _sample_lakes(lakes, grid):
        is_inside = distance_m < nearest_m[slices]
        level_m[slices][is_inside], ids[slices][is_inside] = lake.level_m, lake_id
        np.minimum(nearest_m[slices], distance_m, out=nearest_m[slices])
    return StandingWater(level_m, ids)


def cut_benches(height_m: FloatArray, lakes: dict[int, LakeBasin], grid: Grid, parameters: HydrologyParameters) -> None:
    """Flatten, in place, the band around each lake's level that its waves reach. The shoreline does not move."""
    for _, lake, slices, distance_m in _sample_lakes(lakes, grid):
        band_m = BENCH_HEIGHT_COEFFICIENT * math.sqrt(math.sqrt(lake.area_m2))
        above_m = height_m[slices] - np.float32(lake.level_m)
        exposure = parameters.sample_noise(
            "benches", BENCH_LENGTH_UNITS * parameters.unit_m, *grid.crop(*slices).get_positions_m(), 2
        )
        extent_m = band_m * np.clip(1.0 + 1.3 * exposure, 0.1, 2.0)
        weight = smoothstep(np.abs(above_m), 1.6 * extent_m, 0.2 * extent_m) * smoothstep(exposure, -0.6, 0.2)
        weight *= smoothstep(np.abs(distance_m), 0.6 * SHORE_MARGIN_CELLS * lake.grid.cell_m, 0.0)
        height_m[slices] -= above_m * lerp(0.0, 1.0 - BENCH_SLOPE_FRACTION, weight)


def close_shores(height_m: FloatArray, lakes: dict[int, LakeBasin], grid: Grid, standing: StandingWater) -> None:
    """Raise, in place, the fine ground that would drain a lake through its coarse rim."""
    for lake_id, lake, slices, distance_m in _sample_lakes(lakes, grid):
        inner_slope, outer_slope = SILL_SLOPES
        sill_m = lake.level_m + SILL_HEIGHT_M + inner_slope * np.minimum(distance_m, 0.0)
        sill_m -= outer_slope * np.maximum(distance_m - min(grid.cell_m, lake.grid.cell_m), 0.0)
        weight = smoothstep(np.abs(distance_m), 2.5 * lake.grid.cell_m, lake.grid.cell_m)
        is_other_water = (height_m[slices] < standing.level_m[slices]) & (standing.lake_id[slices] != lake_id)
        height_m[slices] += np.maximum(sill_m - height_m[slices], 0.0) * weight * ~is_other_water


def ensure_wet_lakes(height_m: FloatArray, lakes: dict[int, LakeBasin], grid: Grid) -> None:
    """Lower, in place, the sample at each lake's deepest point if it is dry."""
    for lake in lakes.values():
        row, column = (
            round(position_m / grid.cell_m) - start
            for position_m, start in zip(lake.deepest_m[::-1], grid.start_indices, strict=True)
        )
        if 0 <= row < grid.rows and 0 <= column < grid.columns and height_m[row, column] >= np.float32(lake.level_m):
            height_m[row, column] = lake.level_m - MIN_LAKE_DEPTH_M
