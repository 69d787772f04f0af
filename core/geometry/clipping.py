"""Clipping of polylines and polygons to a rectangle whose north-west corner is the origin."""

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray


def _insert_crossings(points: FloatArray, column: int, limit: float, sign: int) -> tuple[FloatArray, BoolArray]:
    """Insert a point where `points[:, column]` crosses `limit`. Also return where `sign` * the excess is at most 0."""
    excess = sign * (points[:, column] - limit)
    indices = np.flatnonzero(excess[:-1] * excess[1:] < 0)
    t = (excess[indices] / (excess[indices] - excess[indices + 1]))[:, None]
    crossings = points[indices] + t * (points[indices + 1] - points[indices])
    crossings[:, column] = limit
    return np.insert(points, indices + 1, crossings, axis=0), np.insert(excess <= 0, indices + 1, True)


def _list_borders(size: tuple[float, float], columns: tuple[int, int]) -> list[tuple[int, float, int]]:
    return [
        border for column, side in zip(columns, size, strict=True) for border in ((column, 0, -1), (column, side, 1))
    ]


def clip_polyline(points: FloatArray, size: tuple[float, float], columns: tuple[int, int]) -> list[FloatArray]:
    """Return the parts of `points` inside the rectangle. `columns` hold x and z; the others are interpolated."""
    parts = [points]
    for border in _list_borders(size, columns):
        parts = [
            extended[start:stop]
            for extended, is_inside in (_insert_crossings(part, *border) for part in parts)
            for start, stop in np.flatnonzero(np.diff(is_inside, prepend=False, append=False)).reshape(-1, 2)
            if stop - start > 1
        ]
    return parts


def clip_polygon(ring: FloatArray, size: tuple[float, float]) -> FloatArray:
    """Return `ring`, rows of x and z, clipped by Sutherland-Hodgman. Separate parts stay joined along the border."""
    for border in _list_borders(size, (0, 1)):
        extended, is_inside = _insert_crossings(np.concatenate([ring, ring[:1]]), *border)
        ring = extended[:-1][is_inside[:-1]]
    return ring


def compute_signed_area(ring: FloatArray) -> float:
    """Return the area of `ring`, whose sign is that of its winding."""
    x, z = ring.T
    return float(np.sum(x * np.roll(z, -1) - z * np.roll(x, -1))) / 2


def compute_polygon_area(ring: FloatArray) -> float:
    return abs(compute_signed_area(ring))
