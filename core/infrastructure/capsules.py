"""Tables of capsules: line segments with a radius, and further values. Roads, squares and lots are drawn as these."""

import math
from typing import Any

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.jit import compile_inline, compile_kernel
from ..raster.grid import Grid

X0, Z0, X1, Z1, RADIUS = range(5)
# The further columns of a bed.
Y0, Y1, RANK, HAS_BED = range(5, 9)  # Under a bridge, the ground is only cut.
# Rise over run. Both steepen with the distance from the bed, so that they meet the ground on any hillside.
CUT_SLOPE, FILL_SLOPE, STEEPENING_PER_M = 0.9, 0.62, 0.035


def make_capsules(starts_m: FloatArray, ends_m: FloatArray, radius_m: Any, *values: Any) -> FloatArray:
    """`starts_m` and `ends_m` are rows of x and z. The others are columns or scalars."""
    columns = (np.broadcast_to(column, len(starts_m)) for column in (radius_m, *values))
    return np.column_stack([starts_m, ends_m, *columns]).astype(np.float64)


def select_capsules(reach_m: float, capsules: FloatArray, window: Grid) -> FloatArray | None:
    """Return the rows that come within about `reach_m` of `window`, or None if there are none."""
    for axis_m, start, end in zip(window.axes_m, (Z0, X0), (Z1, X1), strict=True):
        margin_m = capsules[:, RADIUS] + (reach_m + window.cell_m)
        capsules = capsules[
            (np.minimum(capsules[:, start], capsules[:, end]) - margin_m <= axis_m[-1])
            & (np.maximum(capsules[:, start], capsules[:, end]) + margin_m >= axis_m[0])
        ]
    return capsules if len(capsules) else None


@compile_inline
def _find_samples(
    capsule: Any, reach_m: float, cell_m: float, first_row: int, first_column: int, shape: Any
) -> tuple[int, int, int, int]:
    """Return the start and stop row and column of a window's samples around `capsule`."""
    margin_m = capsule[RADIUS] + reach_m
    return (
        max(int((min(capsule[Z0], capsule[Z1]) - margin_m) / cell_m) - first_row, 0),
        min(int((max(capsule[Z0], capsule[Z1]) + margin_m) / cell_m) + 1 - first_row, shape[0]),
        max(int((min(capsule[X0], capsule[X1]) - margin_m) / cell_m) - first_column, 0),
        min(int((max(capsule[X0], capsule[X1]) + margin_m) / cell_m) + 1 - first_column, shape[1]),
    )


@compile_inline
def _project_point(capsule: Any, x_m: float, z_m: float) -> tuple[float, float]:
    """Return the position of the nearest point along the segment, from 0 to 1, and the distance to it."""
    delta_x, delta_z = capsule[X1] - capsule[X0], capsule[Z1] - capsule[Z0]
    east_m, south_m = x_m - capsule[X0], z_m - capsule[Z0]
    t = min(max((east_m * delta_x + south_m * delta_z) / (delta_x * delta_x + delta_z * delta_z + 1e-9), 0.0), 1.0)
    east_m, south_m = east_m - t * delta_x, south_m - t * delta_z
    return t, math.sqrt(east_m * east_m + south_m * south_m)


@compile_kernel
def grade_to_capsules(
    beds: FloatArray, first_row: int, first_column: int, cell_m: float, reach_m: float, buffers: FloatArray,
    height_m: FloatArray,
) -> None:  # fmt: skip
    """Change `height_m` in place. `buffers` holds seven rasters of infinity."""
    ceiling_m, negated_floor_m, priority = buffers[0], buffers[1], buffers[2]
    bed_m, is_bridged, ceiling_run_m, floor_run_m = buffers[3], buffers[4], buffers[5], buffers[6]
    for index in range(len(beds)):
        bed = beds[index]
        top, bottom, left, right = _find_samples(bed, reach_m, cell_m, first_row, first_column, height_m.shape)
        for row in range(top, bottom):
            for column in range(left, right):
                t, distance_m = _project_point(bed, (column + first_column) * cell_m, (row + first_row) * cell_m)
                run_m = max(distance_m - bed[RADIUS], 0.0)
                if run_m > reach_m:
                    continue
                y_m, steepening = bed[Y0] + t * (bed[Y1] - bed[Y0]), STEEPENING_PER_M * run_m
                high_m, low_m = y_m + run_m * (CUT_SLOPE + steepening), y_m - run_m * (FILL_SLOPE + steepening)
                if high_m < ceiling_m[row, column]:
                    ceiling_m[row, column], ceiling_run_m[row, column] = high_m, run_m
                if bed[HAS_BED]:
                    if run_m == 0.0:
                        is_bridged[row, column] = 0.0
                    if low_m > -negated_floor_m[row, column]:
                        negated_floor_m[row, column], floor_run_m[row, column] = -low_m, run_m
                if run_m == 0.0 and bed[RANK] * 1e4 + distance_m < priority[row, column]:
                    priority[row, column] = bed[RANK] * 1e4 + distance_m
                    bed_m[row, column] = y_m
    for row in range(height_m.shape[0]):
        for column in range(height_m.shape[1]):
            high_m, low_m = ceiling_m[row, column], -negated_floor_m[row, column]
            if bed_m[row, column] < math.inf:
                supported_m = max(height_m[row, column], low_m) if is_bridged[row, column] else math.inf
                height_m[row, column] = min(supported_m, bed_m[row, column])
            elif low_m > high_m:  # Between two roads that are too near for their slopes. It meets both beds.
                t = ceiling_run_m[row, column] / (ceiling_run_m[row, column] + floor_run_m[row, column])
                height_m[row, column] = high_m + t * (low_m - high_m)
            else:
                height_m[row, column] = min(max(height_m[row, column], low_m), high_m)


@compile_kernel
def measure_capsule_distance(
    capsules: FloatArray, first_row: int, first_column: int, cell_m: float, reach_m: float, distance_m: FloatArray
) -> None:
    """Lower `distance_m` to the signed distance from the nearest capsule, where that is at most `reach_m`."""
    for index in range(len(capsules)):
        capsule = capsules[index]
        top, bottom, left, right = _find_samples(capsule, reach_m, cell_m, first_row, first_column, distance_m.shape)
        for row in range(top, bottom):
            for column in range(left, right):
                gap_m = _project_point(capsule, (column + first_column) * cell_m, (row + first_row) * cell_m)[1]
                if gap_m - capsule[RADIUS] <= min(reach_m, distance_m[row, column]):
                    distance_m[row, column] = gap_m - capsule[RADIUS]
