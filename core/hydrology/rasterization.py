"""Rasterization of segment tables to fields that are continuous where the nearest segment changes."""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.jit import compile_inline, compile_kernel, f32, u32
from ..raster.grid import Grid
from .features import (
    BANK_SLOPE,
    BEND_X,
    BEND_Z,
    CAMBER,
    CATCHMENT,
    DEPTH,
    FLOOR,
    HALF_WIDTH,
    LEVEL,
    MAX_CUT,
    RADIUS,
    REACH,
    REACH_MARGIN_CELLS,
    WALL_SLOPE,
    X,
    Z,
)

MAX_SQUARED_WIDENING = 0.8
VECTOR_LENGTH = 8  # Rows are padded to a multiple of this, which avoids a scalar remainder loop.
_FIELD_COUNT = 11


@dataclass(frozen=True, eq=False)
class ChannelFields:
    """The samples that a channel reaches, as parallel arrays."""

    cells: IntArray  # Flat indices.
    proximity: FloatArray  # 1 on a centerline, and 0 at the end of its reach.
    edge_m: FloatArray  # The distance to the nearest water's edge, negative in the channel.
    # Those of the nearest segment, which are continuous only in and next to the channel.
    half_width_m: FloatArray
    level_m: FloatArray
    depth_m: FloatArray
    catchment_m2: FloatArray
    # Inverse-distance weighted means over all segments.
    mean_half_width_m: FloatArray
    mean_level_m: FloatArray
    bank_slope: FloatArray
    bend_side: FloatArray  # Toward 1 on the inside of a bend, and toward -1 on its outside.


@compile_inline
def _get_index_range(
    start_m: float, end_m: float, reach_m: float, cell_m: float, first: int, count: int
) -> tuple[int, int]:
    low = int(np.ceil((min(start_m, end_m) - reach_m) / cell_m)) - first
    return max(low, 0), min(int(np.floor((max(start_m, end_m) + reach_m) / cell_m)) - first + 1, count)


@compile_kernel
def _draw_channels(
    segments: FloatArray, cell_m: float, first_row: int, first_column: int, min_half_width_m: float, slots: IntArray,
    fields: FloatArray,
) -> None:  # fmt: skip
    """Give each sample that is reached a row of `fields`, and write that row's index to `slots`. Row 0 is unused."""
    slot_count = 0
    for i in range(len(segments)):
        a, b = segments[i, 0], segments[i, 1]
        delta_x, delta_z, reach_m = b[X] - a[X], b[Z] - a[Z], max(a[REACH], b[REACH]) + REACH_MARGIN_CELLS * cell_m
        squared_length = delta_x * delta_x + delta_z * delta_z + 1e-9
        length_m = np.sqrt(squared_length)
        softening_m = max(0.6 * a[HALF_WIDTH], min_half_width_m, 1.2 * length_m)
        top, bottom = _get_index_range(a[Z], b[Z], reach_m, cell_m, first_row, slots.shape[0])
        left, right = _get_index_range(a[X], b[X], reach_m, cell_m, first_column, slots.shape[1])
        inverse_squared_length = 1.0 / squared_length
        # The nearest edge of a widening channel is not abeam. Ignoring that would step the level at every point.
        widening = (max(b[HALF_WIDTH], min_half_width_m) - max(a[HALF_WIDTH], min_half_width_m)) / length_m
        skew = widening / np.sqrt(1.0 - min(widening * widening, MAX_SQUARED_WIDENING))
        for row in range(u32(top), u32(max(bottom, 0))):
            south_m = (row + first_row) * cell_m - a[Z]
            for column in range(u32(left), u32(max(right, 0))):
                east_m = (column + first_column) * cell_m - a[X]
                along = east_m * delta_x + south_m * delta_z + skew * abs(east_m * delta_z - south_m * delta_x)
                t = min(max(along * inverse_squared_length, 0.0), 1.0)
                x, z = east_m - t * delta_x, south_m - t * delta_z
                distance_m = np.sqrt(x * x + z * z)
                proximity = 1.0 - distance_m / (a[REACH] + t * (b[REACH] - a[REACH]) + REACH_MARGIN_CELLS * cell_m)
                if proximity <= 0.0:
                    continue
                half_width_m = max(a[HALF_WIDTH] + t * (b[HALF_WIDTH] - a[HALF_WIDTH]), min_half_width_m)
                if slots[row, column] == 0:
                    slots[row, column] = slot_count = slot_count + 1
                slot = u32(slots[row, column])
                if fields[slot, 0] == 0.0 or distance_m - half_width_m < fields[slot, 1]:
                    fields[slot, 1], fields[slot, 2] = distance_m - half_width_m, half_width_m
                    fields[slot, 3] = a[LEVEL] + t * (b[LEVEL] - a[LEVEL])
                    fields[slot, 4] = a[DEPTH] + t * (b[DEPTH] - a[DEPTH])
                    fields[slot, 5] = a[CATCHMENT]
                fields[slot, 0] = max(fields[slot, 0], proximity)
                x, z = east_m - 0.5 * delta_x, south_m - 0.5 * delta_z
                inverse = 1.0 / (x * x + z * z + softening_m * softening_m)
                weight = proximity * proximity * length_m * softening_m * inverse * inverse
                fields[slot, 6] += weight * half_width_m
                fields[slot, 7] += weight * 0.5 * (a[LEVEL] + b[LEVEL])
                fields[slot, 8] += weight * a[BANK_SLOPE]
                fields[slot, 9] += weight * (x * a[BEND_X] + z * a[BEND_Z]) * np.sqrt(inverse)
                fields[slot, 10] += weight


def rasterize_channels(segments: FloatArray, grid: Grid, min_half_width_m: float) -> ChannelFields:
    """A channel that is narrower than `min_half_width_m` is widened, because it would fall between the samples."""
    slots, fields = np.zeros(grid.shape, np.int32), np.zeros((grid.rows * grid.columns + 1, _FIELD_COUNT))
    _draw_channels(segments, grid.cell_m, *grid.start_indices, min_half_width_m, slots, fields)
    cells = np.flatnonzero(slots != 0)
    records = fields[slots.ravel()[cells]].T.copy()
    return ChannelFields(cells, *records[:6], *(records[6:-1] / records[-1]))


@compile_inline
def _get_ramp(start: FloatArray, end: FloatArray, field: int) -> tuple[float, float]:
    """Return the value of `field` at the `start` of a segment, and its change to the `end`."""
    return f32(start[field]), f32(end[field] - start[field])


@compile_kernel
def _draw_troughs(
    segments: FloatArray, cell_m: float, first_row: int, first_column: int, ground_m: FloatArray, stretch: FloatArray,
    shift_m: FloatArray, cut_m: FloatArray,
) -> None:  # fmt: skip
    for i in range(len(segments)):
        a, b, zero, one = segments[i, 0], segments[i, 1], f32(0), f32(1)
        reach_m = max(a[REACH], b[REACH])
        top, bottom = _get_index_range(a[Z], b[Z], reach_m, cell_m, first_row, cut_m.shape[0])
        left, right = _get_index_range(a[X], b[X], reach_m, cell_m, first_column, cut_m.shape[1])
        # The inner loop vectorizes because it has only float32 locals and no branch.
        delta_x, delta_z, origin_x = f32(b[X] - a[X]), f32(b[Z] - a[Z]), a[X]
        inverse_squared_length = one / (delta_x * delta_x + delta_z * delta_z + f32(1e-9))
        radii_m, reaches_m, max_cuts_m = _get_ramp(a, b, RADIUS), _get_ramp(a, b, REACH), _get_ramp(a, b, MAX_CUT)
        floors_m, cambers_m, wall_slopes = _get_ramp(a, b, FLOOR), _get_ramp(a, b, CAMBER), _get_ramp(a, b, WALL_SLOPE)
        right = min(left + (right - left + VECTOR_LENGTH - 1) // VECTOR_LENGTH * VECTOR_LENGTH, cut_m.shape[1])
        for row in range(u32(top), u32(max(bottom, 0))):
            south_m = f32((row + first_row) * cell_m - a[Z])
            for j in range(right - left):
                column = np.uint64(j + left)
                east_m = f32(np.int32(j + left + first_column) * cell_m - origin_x)
                t = min(max((east_m * delta_x + south_m * delta_z) * inverse_squared_length, zero), one)
                x, z = east_m - t * delta_x, south_m - t * delta_z
                distance_m = np.sqrt(x * x + z * z) * stretch[row, column] + shift_m[row, column]
                radius_m, end_m = radii_m[0] + t * radii_m[1], reaches_m[0] + t * reaches_m[1]
                wall_m, inner = max(distance_m - radius_m, zero), min(distance_m / radius_m, one)
                height_m = floors_m[0] + t * floors_m[1] + (cambers_m[0] + t * cambers_m[1]) * inner * inner
                height_m += (wall_slopes[0] + t * wall_slopes[1]) * wall_m
                fade = max(one - wall_m / (end_m - radius_m), zero)
                depth_m = min(ground_m[row, column] - height_m, max_cuts_m[0] + t * max_cuts_m[1])
                cut_m[row, column] = max(cut_m[row, column], depth_m * fade * (f32(0.4) + f32(0.6) * fade))


def rasterize_troughs(
    segments: FloatArray, grid: Grid, ground_m: FloatArray, stretch: FloatArray, shift_m: FloatArray
) -> FloatArray:
    """Return the greatest depth to which a trough cuts `ground_m`.

    Each sample's distance from the segments is multiplied by `stretch` >= 1, and increased by `shift_m` >= 0.
    """
    cut_m = np.zeros(grid.shape, np.float32)
    _draw_troughs(segments, grid.cell_m, *grid.start_indices, ground_m, stretch, shift_m, cut_m)
    return cut_m
