"""Deterministic elementwise math and reductions.

Results must be bit-identical on every machine, so arithmetic upstream of the scatter stage uses only
+ - * / and sqrt, which IEEE 754 specifies exactly. Scalars are Python floats, because a NumPy float64
scalar would promote a float32 array.
"""

import math

import numpy as np

from .array_types import FloatArray


def smoothstep(values: np.ndarray, start: float | FloatArray, end: float | FloatArray) -> FloatArray:
    """Return the cubic Hermite step of `values`: 0 at `start` and 1 at `end`. `start` may exceed `end`."""
    t = np.asarray((values - start) / (end - start))
    linear_term = -2.0 * t.clip(0.0, 1.0, out=t)  # In place, because this is the most frequently called function.
    linear_term += 3.0
    t *= t
    t *= linear_term
    return t


def lerp(start: float | FloatArray, end: float | FloatArray, t: float | FloatArray) -> FloatArray:
    """Interpolate linearly from `start` at `t` = 0 to `end` at `t` = 1, without clamping."""
    return np.asarray(start + (end - start) * t)


def sum_fixed_point(values: FloatArray) -> float:
    """Sum `values`, which must be of order 1, in fixed point, so that the result is independent of summation order."""
    return int((values * 4096.0).astype(np.int64).sum()) / 4096.0


def compute_quantile(values: FloatArray, fraction: float) -> float:
    """Return the element of `values` below which `fraction` of them lie, or 0 if there is none."""
    return float(np.quantile(values, fraction, method="lower")) if values.size else 0.0


def degrees_to_slope(angle_deg: float) -> float:
    """Return tan(`angle_deg`) rounded to 6 decimals, because math libraries differ in the last bit."""
    return round(math.tan(math.radians(angle_deg)), 6)


def bearing_to_vector(bearing_deg: float) -> tuple[float, float]:
    """Return the (east, south) unit vector of `bearing_deg`, rounded as in `degrees_to_slope`."""
    bearing_rad = math.radians(bearing_deg)
    return round(math.sin(bearing_rad), 6), round(-math.cos(bearing_rad), 6)
