"""Exact Euclidean distance transforms of boolean masks."""

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.jit import compile_kernel, f32
from ..numerics.parallel import for_each_row_block

INFINITE_DISTANCE = 1e6  # Finite sentinel for an infinite distance.


@compile_kernel
def _compute_lower_envelope(
    squared_distance: FloatArray,
    start_row: int,
    stop_row: int,
    vertices: IntArray,
    boundaries: FloatArray,
    row_values: FloatArray,
) -> None:
    """Apply the 1D squared distance transform to each row in place. The last three arguments are work buffers."""
    for row in range(start_row, stop_row):
        top = -1
        for column in range(squared_distance.shape[1]):
            row_values[column] = squared_distance[row, column]
            if row_values[column] >= INFINITE_DISTANCE * INFINITE_DISTANCE * 0.5:
                continue
            intersection = -1e30
            while top >= 0:
                vertex = vertices[top]
                intersection = (row_values[column] + column * column - row_values[vertex] - vertex * vertex) / (
                    2.0 * (column - vertex)
                )
                if intersection > boundaries[top]:
                    break
                top -= 1
            top += 1
            vertices[top], boundaries[top] = column, intersection if top else -1e30
        for column in range(squared_distance.shape[1] - 1, -1, -1):
            if top >= 0:
                while boundaries[top] > column:
                    top -= 1
                vertex = vertices[top]
                squared_distance[row, column] = row_values[vertex] + (column - vertex) * (column - vertex)


def compute_distance_transform(mask: BoolArray) -> FloatArray:
    """Return the distance in cells to the nearest true sample of `mask`, or INFINITE_DISTANCE if there is none.

    Felzenszwalb and Huttenlocher (2012), doi:10.4086/toc.2012.v008a019.
    """
    squared_distance = np.where(mask, f32(0), f32(INFINITE_DISTANCE * INFINITE_DISTANCE))
    for _ in range(2):
        squared_distance = np.ascontiguousarray(squared_distance.T)

        def transform_rows(rows: slice, squared_distance: FloatArray = squared_distance) -> None:
            width = squared_distance.shape[1]
            _compute_lower_envelope(
                squared_distance, rows.start, rows.stop, np.empty(width, np.int64), np.empty(width), np.empty(width)
            )

        for_each_row_block(transform_rows, squared_distance.shape)
    return np.sqrt(squared_distance)


def compute_signed_distance(mask: BoolArray) -> FloatArray:
    """Return the distance in cells to the boundary of `mask`: positive inside, negative outside."""
    return np.where(mask, compute_distance_transform(~mask) - 0.5, 0.5 - compute_distance_transform(mask))
