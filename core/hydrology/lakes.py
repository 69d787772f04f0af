"""The choice of the depressions that hold lakes, on the coarse grid."""

import math
from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..raster.distance_transform import compute_signed_distance
from ..raster.filters import apply_gaussian_blur, dilate_3x3
from ..raster.grid import Grid
from ..raster.labeling import label_components
from .parameters import HydrologyParameters

MIN_DEPRESSION_DEPTH_M = 1e-3
FREEBOARD_M = 0.02  # Between a lake's level and its spill height.
OUTLET_INCISION_UNITS = 0.45  # The outflow of an eroded basin has lowered the level by this much,
OUTLET_INCISION_FRACTION = 0.15  # or by this fraction of its depth, if that is less.
MIN_CONNECTED_FRACTION = 0.97  # Of the area. An incision that would divide the lake is not made.
MIN_LAKE_SIDE_UNITS = 48.0  # The side of a square of the least area.
MIN_LAKE_SIDE_WIDTHS = 1.5  # Of its river, in whose bed a smaller lake would have no shore.
MIN_LAKE_DEPTH_UNITS = 0.7
MAX_MIN_LAKE_DEPTH_M = 1.5
SHORE_MARGIN_CELLS = 7
SHORE_BLUR_CELLS = 0.85
SWALE_CELL_COUNT = 40  # A line that drains this many cells keeps the spill height across a filled depression.
GRADING_ITERATIONS = 12


@dataclass(frozen=True, eq=False)
class LakeBasin:
    level_m: float
    area_m2: float
    deepest_m: tuple[float, float]  # The x and z of the deepest cell.
    grid: Grid  # A window of the coarse grid.
    shore_distance_m: FloatArray  # Positive outside the lake's cells.


@dataclass(frozen=True, eq=False)
class Depressions:
    """The closed depressions of a terrain. Arrays other than the rasters are indexed by label; label 0 is the rest."""

    labels: IntArray
    depth_m: FloatArray
    cell_counts: IntArray
    max_depths_m: FloatArray

    @classmethod
    def from_depth(cls, depth_m: FloatArray) -> "Depressions":
        is_flooded = depth_m > MIN_DEPRESSION_DEPTH_M
        labels = label_components(is_flooded)
        cell_counts = np.bincount(labels[is_flooded], minlength=1)
        max_depths_m = np.zeros(len(cell_counts), depth_m.dtype)
        np.maximum.at(max_depths_m, labels[is_flooded], depth_m[is_flooded])
        return cls(labels, depth_m, cell_counts, max_depths_m)

    def select_overlapping(self, mask: BoolArray) -> BoolArray:
        """Return whether each depression has a cell in `mask` and is deep enough to hold any water."""
        is_overlapping = np.bincount(self.labels[mask], minlength=len(self.cell_counts)) > 0
        return np.asarray(is_overlapping & (self.max_depths_m > 2.0 * FREEBOARD_M))

    def select_large(self, catchment_m2: FloatArray, cell_m: float, parameters: HydrologyParameters) -> BoolArray:
        """Return whether each depression is wide and deep enough for a lake."""
        if not (amount := parameters.water.lakes):
            return np.zeros(len(self.cell_counts), bool)
        # Erosion makes basins in proportion to water.lakes. On other terrain, the setting selects among them.
        side_m = MIN_LAKE_SIDE_UNITS * parameters.unit_m / (1.0 if parameters.fills_depressions else math.sqrt(amount))
        outflow_m2, is_flooded = np.zeros(len(self.cell_counts)), self.labels > 0
        np.maximum.at(outflow_m2, self.labels[is_flooded], catchment_m2[is_flooded])
        sides_m = np.maximum(
            side_m, MIN_LAKE_SIDE_WIDTHS * parameters.compute_width_m(outflow_m2) * bool(parameters.water.rivers)
        )
        min_depth_m = min(MIN_LAKE_DEPTH_UNITS * parameters.unit_m, MAX_MIN_LAKE_DEPTH_M)
        return np.asarray(
            (self.cell_counts * cell_m * cell_m >= sides_m * sides_m) & (self.max_depths_m >= min_depth_m)
        )


def grade_fills(ground_m: FloatArray, is_filled: BoolArray, catchment_m2: FloatArray, cell_m: float) -> None:
    """Raise, in place, aprons that slope from the rim of each filled depression to the lines that drain it."""
    is_apron = dilate_3x3(is_filled) & (catchment_m2 < SWALE_CELL_COUNT * cell_m * cell_m)
    cells, flat_m, width = np.flatnonzero(np.pad(is_apron[1:-1, 1:-1], 1)), ground_m.ravel(), ground_m.shape[1]
    for _ in range(GRADING_ITERATIONS):
        mean_m = 0.25 * (flat_m[cells - 1] + flat_m[cells + 1] + flat_m[cells - width] + flat_m[cells + width])
        flat_m[cells] = np.maximum(flat_m[cells], mean_m)


def build_lakes(
    depressions: Depressions, is_lake: BoolArray, spill_m: FloatArray, grid: Grid, parameters: HydrologyParameters,
) -> tuple[IntArray, list[LakeBasin]]:  # fmt: skip
    """Return the 1-based lake id of each cell, and the lakes in order of descending area."""
    labels = np.flatnonzero(is_lake)
    labels = labels[np.argsort(-depressions.cell_counts[labels], kind="stable")]
    ids_by_label = np.zeros(len(is_lake), np.uint16)
    ids_by_label[labels] = np.arange(1, len(labels) + 1)
    lake_id = ids_by_label[depressions.labels]
    cells = np.flatnonzero(lake_id)
    cells = cells[np.argsort(lake_id.ravel()[cells], kind="stable")]
    groups = np.split(cells, np.cumsum(depressions.cell_counts[labels]))[:-1]
    max_incision_m = OUTLET_INCISION_UNITS * parameters.unit_m * parameters.fills_depressions
    return lake_id, [_build_basin(cells, depressions.depth_m, spill_m, grid, max_incision_m) for cells in groups]


def get_basin_window(cells: IntArray, grid: Grid) -> tuple[Grid, tuple[IntArray, IntArray]]:
    """Return the window around the flat indices `cells` that has room for their shore, and their indices in it."""
    rows, columns = np.divmod(cells, grid.columns)
    window = grid.crop(
        *(slice(max(i.min() - SHORE_MARGIN_CELLS, 0), i.max() + SHORE_MARGIN_CELLS + 1) for i in (rows, columns))
    )
    return window, (rows - window.first_row, columns - window.first_column)


def make_basin(level_m: float, is_inside: BoolArray, window: Grid, deepest: tuple[int, int]) -> LakeBasin:
    """`deepest` is a row and a column of the whole grid."""
    cell_m = window.cell_m
    distance_m = apply_gaussian_blur(compute_signed_distance(is_inside), SHORE_BLUR_CELLS) * -cell_m
    deepest_m = float(deepest[1] * cell_m), float(deepest[0] * cell_m)
    return LakeBasin(level_m, np.count_nonzero(is_inside) * cell_m * cell_m, deepest_m, window, distance_m)


def _build_basin(
    cells: IntArray, depth_m: FloatArray, spill_m: FloatArray, grid: Grid, max_incision_m: float
) -> LakeBasin:
    window, indices = get_basin_window(cells, grid)
    cell_depths_m, window_depth_m = depth_m.ravel()[cells], np.zeros(window.shape, np.float32)
    window_depth_m[indices], deepest = cell_depths_m, cell_depths_m.argmax()
    incision_m = min(max_incision_m, OUTLET_INCISION_FRACTION * float(cell_depths_m[deepest]))
    parts = label_components(window_depth_m > incision_m)
    is_inside = parts == parts[indices][deepest]
    if np.count_nonzero(is_inside) < MIN_CONNECTED_FRACTION * np.count_nonzero(parts):
        incision_m, is_inside = 0.0, window_depth_m > 0
    level_m = round(float(spill_m[np.divmod(cells, grid.columns)].min()) - max(incision_m, FREEBOARD_M), 3)
    return make_basin(level_m, is_inside, window, divmod(int(cells[deepest]), grid.columns))
