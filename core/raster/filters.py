"""Neighborhood filters on rasters: Gaussian blur, slope and dilation."""

import math

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.jit import compile_kernel, f32
from ..numerics.parallel import for_each_row_block, map_row_blocks
from .stencils import compute_gradient_rows


@compile_kernel
def _blur_columns(source: FloatArray, radius: float, output: FloatArray) -> None:
    """Apply a box filter along each column. The fractional part of `radius` weights the two end samples."""
    row_count, column_count = source.shape
    integer_radius = int(radius)
    end_weight, scale = radius - integer_radius, 1.0 / (2.0 * radius + 1.0)
    sums = np.zeros(column_count)
    for row in range(-integer_radius, integer_radius + 1):
        source_row = source[min(max(row, 0), row_count - 1)]
        for column in range(column_count):
            sums[column] += source_row[column]
    for row in range(row_count):
        trailing, outgoing = source[max(row - integer_radius - 1, 0)], source[max(row - integer_radius, 0)]
        leading = source[min(row + integer_radius + 1, row_count - 1)]
        for column in range(column_count):
            output[row, column] = (sums[column] + end_weight * (trailing[column] + leading[column])) * scale
            sums[column] += np.float64(leading[column]) - outgoing[column]


def apply_gaussian_blur(source: FloatArray | BoolArray, sigma_cells: float) -> FloatArray:
    """Approximate a Gaussian blur with three box filters. The cost is independent of `sigma_cells`.

    Wells (1986), doi:10.1109/TPAMI.1986.4767776.
    """
    radius = math.sqrt(sigma_cells * sigma_cells + 0.25) - 0.5

    def blur_and_transpose(values: FloatArray | BoolArray) -> FloatArray:
        """Blur `values` along its rows and transpose it, in row blocks that fit in the CPU cache."""
        output = np.empty(values.shape[::-1], f32)

        def blur_rows(rows: slice) -> None:
            buffer_a = np.array(values[rows].T, f32, order="C")
            buffer_b = np.empty_like(buffer_a)
            for pass_output, pass_input in ((buffer_b, buffer_a), (buffer_a, buffer_b), (buffer_b, buffer_a)):
                _blur_columns(pass_input, radius, pass_output)
            output[:, rows] = buffer_b

        for_each_row_block(blur_rows, values.shape)
        return output

    return blur_and_transpose(blur_and_transpose(source))


def compute_slope(height_m: FloatArray, cell_m: float) -> FloatArray:
    """Return the gradient magnitude of `height_m`, as rise over run."""

    def compute_rows(rows: slice) -> FloatArray:
        south, east = compute_gradient_rows(height_m, cell_m, rows)
        return np.sqrt(south * south + east * east)

    return map_row_blocks(compute_rows, height_m.shape)


def dilate_3x3(values: IntArray | BoolArray | FloatArray) -> np.ndarray:
    """Return the maximum of each 3 x 3 neighborhood of `values`."""
    for _ in range(2):
        output = values.copy(order="K")
        np.maximum(output[1:], values[:-1], out=output[1:])
        np.maximum(output[:-1], values[1:], out=output[:-1])
        values = output.T
    return values


def dilate(values: BoolArray | FloatArray, radius_cells: int) -> np.ndarray:
    """Return the maximum of `values` within `radius_cells` rows and columns of each sample."""
    for _ in range(radius_cells):
        values = dilate_3x3(values)
    return values


def equalize_directions(values: FloatArray, sharpening: float) -> FloatArray:
    """Return `values` without their checkerboard component, less `sharpening` times their Laplacian.

    A square grid holds higher frequencies along its diagonals than along its axes, which shows when it is enlarged.
    The sharpening gives back in all directions what the diagonals lose. The border stays.
    """
    vertical, horizontal = np.diff(values, 2, axis=0), np.diff(values[1:-1], 2, axis=1)
    output = values.copy()
    output[1:-1, 1:-1] -= np.diff(vertical, 2, axis=1) / 16 + sharpening * (vertical[:, 1:-1] + horizontal)
    return output
