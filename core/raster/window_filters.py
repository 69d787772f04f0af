"""Convolution on a window of a raster. Kernels have compact support, so a result never depends on the window."""

import math
from typing import Any

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray
from ..numerics.jit import compile_kernel, f32
from .grid import Grid

RADIUS_PER_SIGMA = 2.65  # Of the biweight kernel.


def get_tap_radius(radius_m: float, cell_m: float) -> int:
    """Return the number of samples on each side that a kernel of `radius_m` reads."""
    return max(math.ceil(radius_m / cell_m - 1e-6) - 1, 0)


def make_biweight_kernel(radius_m: float, cell_m: float, *, is_derivative: bool = False) -> FloatArray:
    """Return the weights of a bell that is zero from `radius_m` on, or those that give the smoothed rise over run."""
    tap_radius = get_tap_radius(radius_m, cell_m)
    offsets_m = np.arange(-tap_radius, tap_radius + 1) * cell_m
    weights = np.square(1.0 - np.square(offsets_m / radius_m))
    moments = offsets_m if is_derivative else 1.0
    return np.asarray(weights * moments / math.fsum(weights * moments * moments), f32)


def crop_with_padding(
    values: FloatArray | BoolArray, window: Grid, block: Grid, padding: int, *, extrapolate: bool = False
) -> FloatArray:
    """Return the float32 samples of `block` and `padding` more on each side, from `values` on `window`.

    Beyond the window, the edge is replicated. With `extrapolate`, its slope continues instead.
    """
    slices = window.get_slices(block)
    cropped = np.ascontiguousarray(
        values[tuple(slice(max(axis.start - padding, 0), axis.stop + padding) for axis in slices)], f32
    )
    missing = [
        (max(padding - axis.start, 0), max(axis.stop + padding - count, 0))
        for axis, count in zip(slices, window.shape, strict=True)
    ]
    if not any(map(any, missing)):
        return cropped
    options: Any = {"mode": "reflect", "reflect_type": "odd"} if extrapolate else {"mode": "edge"}
    return np.asarray(np.pad(cropped, missing, **options))


@compile_kernel
def _apply_separable_kernel(
    source: FloatArray, south_weights: FloatArray, east_weights: FloatArray, row_sums: FloatArray, output: FloatArray
) -> None:
    for row in range(output.shape[0]):
        for column in range(row_sums.size):
            row_sums[column] = 0.0
        for tap in range(south_weights.size):
            source_row, weight = source[row + tap], south_weights[tap]
            for column in range(row_sums.size):
                row_sums[column] += weight * source_row[column]
        output_row = output[row]
        for tap in range(east_weights.size):
            shifted_sums, weight = row_sums[tap:], east_weights[tap]
            for column in range(output_row.size):
                output_row[column] += weight * shifted_sums[column]


def filter_padded(padded: FloatArray, south_weights: FloatArray, east_weights: FloatArray) -> FloatArray:
    """Correlate `padded` with a separable kernel. The result is smaller by the kernel's radius on each side."""
    output = np.zeros((padded.shape[0] - len(south_weights) + 1, padded.shape[1] - len(east_weights) + 1), f32)
    _apply_separable_kernel(padded, south_weights, east_weights, np.empty(padded.shape[1], f32), output)
    return output


def blur_window(values: FloatArray | BoolArray, window: Grid, block: Grid, radius_m: float) -> FloatArray:
    """Return the weighted mean of `values` within `radius_m` along each axis, at the samples of `block`."""
    if not values.any():
        return np.zeros(block.shape, f32)
    weights = make_biweight_kernel(radius_m, window.cell_m)
    return filter_padded(crop_with_padding(values, window, block, len(weights) // 2), weights, weights)
