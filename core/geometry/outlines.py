"""Outlines of regions and simplification of polylines. No bpy, no numba."""

import numpy as np

from ..numerics.array_types import FloatArray

CELLS_PER_OFFSET, MAX_OUTLINE_CELLS, MAX_OUTLINE_POINTS = 16, 192, 100


def _compute_segment_distances(positions: FloatArray, start: FloatArray, end: FloatArray) -> FloatArray:
    offsets, direction = positions - start, end - start
    t = np.clip(np.vecdot(offsets, direction) / np.maximum(np.vecdot(direction, direction), 1e-12), 0.0, 1.0)
    return np.asarray(np.linalg.norm(offsets - t[..., None] * direction, axis=-1))


def simplify_polyline(points: FloatArray, tolerance: float) -> FloatArray:
    """Return a subset of `points`, with both ends, that passes within `tolerance` of all (Douglas-Peucker)."""
    is_kept = np.zeros(len(points), bool)
    is_kept[[0, -1]] = True
    while len(kept := np.flatnonzero(is_kept)) < len(points):  # Each pass splits every segment that deviates.
        segments = np.cumsum(is_kept[:-1]) - 1
        distances = _compute_segment_distances(points[:-1], points[kept[segments]], points[kept[segments + 1]])
        farthest = np.flatnonzero(distances == np.maximum.reduceat(distances, kept[:-1])[segments])
        if not len(farthest := farthest[distances[farthest] > tolerance]):
            break
        is_kept[farthest[np.diff(segments[farthest], prepend=-1) > 0]] = True
    return points[is_kept]


def trace_contour(values: FloatArray, level: float) -> FloatArray:
    """Return the contour of `values` at `level` (marching squares), with shape (segments, 2, (column, row))."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    row_count, column_count = values.shape
    start = np.stack([values[y : row_count - 1 + y, x : column_count - 1 + x] for x, y in corners], axis=-1) - level
    end = np.roll(start, -1, axis=-1)
    # A cell has an even number of crossed edges, so consecutive crossings form its segments.
    rows, columns, edges = crossings = np.nonzero((start < 0) != (end < 0))
    t = start[crossings] / (start[crossings] - end[crossings])
    offsets = corners[edges] + t[:, None] * (corners[(edges + 1) % 4] - corners[edges])
    return np.asarray(np.column_stack([columns, rows]) + offsets).reshape(-1, 2, 2)


def trace_offset_outline(points_m: FloatArray, is_closed: bool, offset_m: float) -> FloatArray:
    """Return the segments at the distance `offset_m` from a point, a polyline or, with `is_closed`, a polygon.

    The shape is (segments, 2, 2). It is empty if `offset_m` is too small to resolve at the polyline's extent.
    """
    extent_m = float(np.ptp(points_m, axis=0).max()) + 2 * offset_m
    cell_m = max(offset_m / CELLS_PER_OFFSET, extent_m / MAX_OUTLINE_CELLS)
    if offset_m <= cell_m:
        return np.empty((0, 2, 2))
    if len(points_m) > MAX_OUTLINE_POINTS:
        points_m = simplify_polyline(points_m, cell_m / 2)
    low_m, high_m = points_m.min(axis=0) - offset_m - cell_m, points_m.max(axis=0) + offset_m + 2 * cell_m
    x, y = np.meshgrid(*(np.arange(low, high, cell_m) for low, high in zip(low_m, high_m, strict=True)))
    positions_m, distance_m, is_inside = np.stack([x, y], axis=-1), np.full(x.shape, np.inf), np.zeros(x.shape, bool)
    ends_m = np.vstack([points_m[1:], points_m[:1] if is_closed else points_m[-1:]])
    for start, end in zip(points_m, ends_m, strict=True):
        distance_m = np.minimum(distance_m, _compute_segment_distances(positions_m, start, end))
        if is_closed and start[1] != end[1]:
            crossing_x = start[0] + (y - start[1]) * (end[0] - start[0]) / (end[1] - start[1])
            is_inside ^= ((start[1] > y) != (end[1] > y)) & (x < crossing_x)
    return np.asarray(low_m + cell_m * trace_contour(np.where(is_inside, 0.0, distance_m), offset_m))
