"""Basins under the patches of masks.lakes, dug into the coarse terrain."""

import numpy as np

from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import BoolArray, FloatArray
from ..numerics.hashing import derive_seed
from ..raster.distance_transform import compute_distance_transform
from ..raster.filters import dilate
from ..raster.grid import Grid
from ..raster.inpainting import fill_voids
from ..raster.labeling import get_bounding_window, label_components
from ..raster.resampling import resample_raster, resize_to_grid
from ..terrain.constraints import Shoreline, get_guide_grid
from .parameters import HydrologyParameters

MIN_LAKE_CELL_COUNT = 6
MIN_RIM_CELLS = 3.5  # Between a lake and the border or the sea.
RIM_HEIGHT_M, RIM_HEIGHT_UNITS = 0.25, 0.25  # Their sum is the height of the shore above the basin's edge.
RIM_SLOPE = 0.5
DEPTH_PER_WIDTH = 0.04


def _compute_inset_m(
    height_m: FloatArray, grid: Grid, mask: FloatArray, parameters: HydrologyParameters
) -> tuple[FloatArray, BoolArray]:
    """Return the distance inside the irregular shore, and the painted cells."""
    guide_grid = get_guide_grid(grid)
    is_painted = resize_to_grid(mask, grid, guide_grid) > 0.5
    shoreline = Shoreline.from_region(derive_seed(parameters.seed, "shores"), is_painted, guide_grid, 0.4, 4.0)
    painted_m = resample_raster(shoreline.inside_m, guide_grid, grid)
    # The shore moves outward far more than inward, so that what was painted is water.
    shift_m = shoreline.evaluate_on_grid(grid) - painted_m
    inset_m = painted_m + np.maximum(shift_m, 0.22 * shift_m) * smoothstep(painted_m, -5.0 * shoreline.amplitude_m, 0.0)
    clearance_m = grid.compute_border_distance_m(*grid.get_positions_m())
    if parameters.sea_level_m is not None:
        clearance_m = np.minimum(
            clearance_m, compute_distance_transform(height_m < parameters.sea_level_m) * grid.cell_m
        )
    return np.minimum(inset_m + 4.0 * parameters.unit_m, clearance_m - MIN_RIM_CELLS * grid.cell_m), painted_m > 0


def carve_painted_basins(
    height_m: FloatArray, grid: Grid, mask: FloatArray, is_course: BoolArray, parameters: HydrologyParameters
) -> tuple[FloatArray, BoolArray]:
    """Return the heights with a basin under each patch, and those basins. The land is bent to meet their shores."""
    inset_m, is_painted = _compute_inset_m(height_m, grid, mask, parameters)
    labels, height_m = label_components(inset_m > 0), height_m.copy()
    cell_counts = np.bincount(labels.ravel()) * (np.bincount(labels.ravel(), is_painted.ravel()) > 0)
    is_basin = (labels > 0) & (cell_counts >= MIN_LAKE_CELL_COUNT)[labels]
    rim_m = RIM_HEIGHT_M + RIM_HEIGHT_UNITS * parameters.unit_m
    sea_level_m = -np.inf if parameters.sea_level_m is None else parameters.sea_level_m
    for label in np.flatnonzero(cell_counts[1:] >= MIN_LAKE_CELL_COUNT) + 1:
        reach_cells = int(0.8 * np.sqrt(cell_counts[label])) + 6
        window = get_bounding_window(labels == label, reach_cells + 2)
        is_water, ground_m, is_stream = labels[window] == label, height_m[window], is_course[window]
        distance_cells = compute_distance_transform(is_water)
        is_other_lake = dilate(is_basin[window] & ~is_water, 2)
        is_shore = (distance_cells > 0) & (distance_cells < 1.5)
        level_m = float(np.sort(ground_m[is_shore])[np.count_nonzero(is_shore) // 4])
        if (is_stream & is_shore).any():
            level_m = min(level_m, float(ground_m[is_stream & is_shore].max()))
        level_m = max(level_m, sea_level_m + 4.0 * rim_m)
        is_fixed = (distance_cells > reach_cells) | is_other_lake | (ground_m < sea_level_m)
        shift_m = np.where(is_shore, level_m + rim_m - ground_m, np.where(is_fixed, 0.0, np.nan))
        shift_m = fill_voids(shift_m.astype(np.float32))
        shift_m = np.where(is_stream, np.minimum(shift_m, 0.0), shift_m)
        land_m = ground_m + shift_m * smoothstep(distance_cells, reach_cells, 0.3 * reach_cells)
        land_m = np.maximum(land_m, np.minimum(ground_m, sea_level_m + rim_m))  # Lower land would become sea.
        dam_m = level_m + rim_m - RIM_SLOPE * grid.cell_m * np.maximum(distance_cells - 2.5, 0.0)
        land_m = np.where(is_other_lake, land_m, np.maximum(land_m, dam_m - 0.5 * rim_m * is_stream))
        depth_m = 2.0 * rim_m + DEPTH_PER_WIDTH * np.sqrt(cell_counts[label]) * grid.cell_m
        depth_m = min(depth_m, 0.95 * (level_m - sea_level_m))  # A floor below the sea level would be sea.
        bed_m = level_m - lerp(
            -0.6 * rim_m, depth_m, 1.0 - 1.0 / (1.0 + 0.2 * np.maximum(inset_m[window], 0.0) / depth_m)
        )
        height_m[window] = np.where(is_water, bed_m, land_m)
    return height_m, is_basin
