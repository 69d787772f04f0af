"""Smoothing, arc lengths and resampling of polylines."""

import numpy as np

from ..numerics.array_types import FloatArray


def smooth_polyline(values: FloatArray, radius: float) -> FloatArray:
    """Apply a moving average of `radius` points twice. Odd reflection at both ends preserves the end values."""
    padding = min(int(radius), len(values) - 1)
    for _ in range(2 if padding else 0):
        prefix, suffix = 2 * values[0] - values[padding:0:-1], 2 * values[-1] - values[::-1][1 : padding + 1]
        sums = np.concatenate([(0.0,), prefix, values, suffix]).cumsum()
        values = (sums[2 * padding + 1 :] - sums[: -2 * padding - 1]) / (2 * padding + 1)
    return values


def compute_arc_length_m(x_m: FloatArray, z_m: FloatArray) -> FloatArray:
    """Return the arc length from the first point to each point."""
    return np.concatenate([[0.0], np.cumsum(np.sqrt(np.square(np.diff(x_m)) + np.square(np.diff(z_m))))])


def compute_remaining_length_m(x_m: FloatArray, z_m: FloatArray) -> FloatArray:
    """Return the arc length from each point to the last point."""
    return compute_arc_length_m(x_m[::-1], z_m[::-1])[::-1]


def resample_polyline(channels: list[FloatArray], step_m: float) -> list[FloatArray]:
    """Resample the per-point `channels` at equal arc length intervals of about `step_m`. The first two are x and z."""
    arc_length_m = compute_arc_length_m(channels[0], channels[1])
    segment_count = max(round(arc_length_m[-1] / step_m), 1)
    stations_m = np.arange(segment_count + 1) * (arc_length_m[-1] / segment_count)
    return [np.interp(stations_m, arc_length_m, channel) for channel in channels]


def subdivide_polyline(points: FloatArray, pass_count: int) -> FloatArray:
    """Cut the corners of the rows `points` (Chaikin's scheme). Each pass doubles the rows, and keeps both ends."""
    for _ in range(pass_count):
        quarters = 0.25 * np.diff(points, axis=0)
        inner = np.stack([points[:-1] + quarters, points[1:] - quarters], axis=1).reshape(-1, points.shape[1])
        points = np.concatenate([points[:1], inner[1:-1], points[-1:]])
    return points


def compute_differences(values: FloatArray) -> FloatArray:
    """Return what np.gradient does for a line of `values`, in a fraction of its time."""
    differences = np.empty_like(values)
    differences[1:-1] = 0.5 * (values[2:] - values[:-2])
    differences[0], differences[-1] = values[1] - values[0], values[-1] - values[-2]
    return differences


def compute_tangents(x_m: FloatArray, z_m: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the east and south components of the unit tangent at each point."""
    east_m, south_m = compute_differences(x_m), compute_differences(z_m)
    length_m = np.sqrt(east_m * east_m + south_m * south_m) + 1e-9
    return east_m / length_m, south_m / length_m
