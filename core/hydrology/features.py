"""Rivers and lakes as vector data, which the local stages rasterize.

A segment table has the shape (segment, 2 ends, column). Its first columns are X, Z and REACH, in meters.
"""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from .lakes import LakeBasin

X, Z, REACH = range(3)  # A segment has no effect beyond REACH plus REACH_MARGIN_CELLS of the grid that it is drawn on.
# Channels. BEND is a vector toward the center of curvature, of length 1 in a tight bend.
HALF_WIDTH, LEVEL, DEPTH, CATCHMENT, BANK_SLOPE, BEND_X, BEND_Z, CHANNEL_COLUMN_COUNT = range(3, 11)
# Troughs: the surface is FLOOR on the segment, rises by CAMBER within RADIUS, and by WALL_SLOPE beyond it. The ground
# is cut toward it by at most MAX_CUT, and the cut fades from RADIUS to REACH, so that a wall keeps the ground's relief.
RADIUS, FLOOR, CAMBER, WALL_SLOPE, MAX_CUT, TROUGH_COLUMN_COUNT = range(3, 9)
REACH_MARGIN_CELLS = 2.0


@dataclass(frozen=True, eq=False)
class WaterFeatures:
    channels: FloatArray
    floodplains: FloatArray  # Troughs that the rivers have cut at their earlier positions.
    notches: FloatArray  # Troughs that lower the slopes and gullies beside the rivers.
    deltas: FloatArray  # Troughs with negated heights.
    distributaries: FloatArray  # Troughs in the deltas.
    lakes: dict[int, LakeBasin]  # By lake id.

    def select_window(self, window: Grid) -> "WaterFeatures | None":
        """Return the features that reach `window`, or None if there are none."""
        channels, floodplains, notches, deltas, distributaries = tables = [
            select_segments(table, window)
            for table in (self.channels, self.floodplains, self.notches, self.deltas, self.distributaries)
        ]
        (north_m, south_m), (west_m, east_m) = _get_extent_m(window)
        lakes = {
            lake_id: lake
            for lake_id, lake in self.lakes.items()
            for (top_m, bottom_m), (left_m, right_m) in [_get_extent_m(lake.grid)]
            if top_m <= south_m and bottom_m >= north_m and left_m <= east_m and right_m >= west_m
        }
        if not lakes and not any(map(len, tables)):
            return None
        return WaterFeatures(channels, floodplains, notches, deltas, distributaries, lakes)


def _get_extent_m(grid: Grid) -> list[tuple[float, float]]:
    return [
        (start * grid.cell_m, (start + count - 1) * grid.cell_m)
        for start, count in zip(grid.start_indices, grid.shape, strict=True)
    ]


def compute_segment_ranges_m(segments: FloatArray, column: int, cell_m: float) -> tuple[FloatArray, FloatArray]:
    """Return the least and the greatest X or Z that each row of the table `segments` reaches on a grid of `cell_m`."""
    reach_m = np.maximum(segments[:, 0, REACH], segments[:, 1, REACH]) + REACH_MARGIN_CELLS * cell_m
    start_m, end_m = segments[:, 0, column], segments[:, 1, column]
    return np.minimum(start_m, end_m) - reach_m, np.maximum(start_m, end_m) + reach_m


def select_segments(segments: FloatArray, window: Grid) -> FloatArray:
    """Return the rows of the table `segments` that reach `window`."""
    for column, (low_m, high_m) in zip((Z, X), _get_extent_m(window), strict=True):
        min_m, max_m = compute_segment_ranges_m(segments, column, window.cell_m)
        segments = segments[(min_m <= high_m) & (max_m >= low_m)]
    return segments


def make_segments(points: FloatArray) -> FloatArray:
    """Return the segment table of the polyline `points`, or of several of equal length along a first axis."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2).reshape(-1, 2, points.shape[-1])


def stack_columns(*columns: FloatArray | float) -> FloatArray:
    """Return the broadcast `columns` along a new last axis."""
    table = np.empty((*np.broadcast(*columns).shape, len(columns)))
    for index, column in enumerate(columns):
        table[..., index] = column
    return table


def join_segments(tables: list[FloatArray], column_count: int) -> FloatArray:
    return np.concatenate([np.empty((0, 2, column_count)), *tables])
