"""Bilinear resampling of rasters. Blender's process imports this module, so it must not load numba."""

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.parallel import map_row_blocks
from .grid import Grid


def _interpolate_axis(values: np.ndarray, positions: FloatArray, axis: int) -> FloatArray:
    """Interpolate linearly along `axis`. Exact at integer `positions`, and monotonic in `values`."""
    index = positions.astype(np.int64)
    t = (positions - index).astype(np.float32).reshape(-1, *[1] * (values.ndim - axis - 1))
    return np.asarray(values.take(index, axis) * (1 - t) + values.take(index + 1, axis, mode="clip") * t)


def resample_bilinear(values: np.ndarray, rows: FloatArray, columns: FloatArray) -> FloatArray:
    """Sample `values` at every combination of the ascending fractional indices `rows` and `columns`.

    Axes after the second are channels. For scattered positions, use `Grid.sample_bilinear`.
    """
    first_column = int(columns[0])
    strip = values[:, first_column : int(columns[-1]) + 2]
    return map_row_blocks(
        lambda row_block: _interpolate_axis(_interpolate_axis(strip, rows[row_block], 0), columns - first_column, 1),
        (len(rows), len(columns), *values.shape[2:]),
        np.promote_types(values.dtype, np.float32),
    )


def find_fractional_indices(positions: np.ndarray, known_positions: np.ndarray) -> FloatArray:
    """Return the fractional index of each of `positions` in the ascending `known_positions`, clamped to its ends."""
    return np.asarray(np.interp(positions, known_positions, np.arange(len(known_positions))))


def interpolate_to_grid(values: FloatArray, rows: np.ndarray, columns: np.ndarray, grid: Grid) -> FloatArray:
    """Bilinearly interpolate `values`, which lie at the indices `rows` and `columns`, to every sample of `grid`."""
    return resample_bilinear(
        values,
        find_fractional_indices(np.arange(grid.rows), rows),
        find_fractional_indices(np.arange(grid.columns), columns),
    )
