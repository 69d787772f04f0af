"""The regular sample grid: conversion between raster indices and world positions."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..numerics.array_types import FloatArray, IntArray


def find_nearest_divisor(number: int, target: float, max_divisor: int = 64) -> int:
    """Return the divisor of `number`, at most `max_divisor`, that is closest to `target`."""
    return min((n for n in range(1, max_divisor + 1) if number % n == 0), key=lambda n: abs(n - target))


@dataclass(frozen=True)
class Grid:
    """A grid of square cells, padded by `margin` samples per side. Positions count from the world's north-west corner.

    A window of a larger grid has that grid's indices of its first sample in `first_column` and `first_row`.
    """

    columns: int
    rows: int
    cell_m: float
    margin: int = 0
    first_column: int = 0
    first_row: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        """The (row, column) shape of a raster, including the margin."""
        return self.rows + 2 * self.margin, self.columns + 2 * self.margin

    @property
    def size_m(self) -> tuple[float, float]:
        """The (east, south) extent, excluding the margin."""
        return (self.columns - 1) * self.cell_m, (self.rows - 1) * self.cell_m

    @property
    def span_m(self) -> float:
        """The length of the longer side, rounded so that it is independent of the sample count."""
        return round(max(self.size_m), 6)

    @property
    def interior(self) -> tuple[slice, slice]:
        """The slices that crop the margin from a raster."""
        return np.s_[self.margin : self.margin + self.rows, self.margin : self.margin + self.columns]

    @property
    def start_indices(self) -> tuple[int, int]:
        """The world (row, column) index of a raster's element [0, 0]."""
        return self.first_row - self.margin, self.first_column - self.margin

    def crop(self, rows: slice, columns: slice) -> "Grid":
        """Return the grid of `raster[rows, columns]`."""
        row_range, column_range = range(self.shape[0])[rows], range(self.shape[1])[columns]
        start_row, start_column = self.start_indices
        return Grid(
            len(column_range), len(row_range), self.cell_m, 0,
            start_column + column_range.start, start_row + row_range.start,
        )  # fmt: skip

    def intersect(self, other: "Grid") -> "Grid | None":
        """Return the samples that this grid shares with `other`, which has the same cell size, or None."""
        rows, columns = (slice(max(part.start, 0), max(part.stop, 0)) for part in self.get_slices(other))
        shared = self.crop(rows, columns)
        return shared if shared.rows and shared.columns else None

    def get_slices(self, window: "Grid") -> tuple[slice, slice]:
        """Return the slices that select `window`, which must lie within this grid, from a raster."""
        row, column = (inner - outer for inner, outer in zip(window.start_indices, self.start_indices, strict=True))
        return np.s_[row : row + window.shape[0], column : column + window.shape[1]]

    def to_indices(self, east_m: FloatArray, south_m: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the fractional (row, column) raster indices of the positions."""
        start_row, start_column = self.start_indices
        return south_m / self.cell_m - start_row, east_m / self.cell_m - start_column

    def find_nearest_samples(self, east_m: FloatArray, south_m: FloatArray) -> tuple[IntArray, IntArray]:
        """Return the (row, column) raster indices of the sample that is nearest to each position."""
        rows, columns = (
            np.minimum(np.maximum(np.rint(index).astype(np.int64), 0), count - 1)  # Quicker than `clip`.
            for index, count in zip(self.to_indices(east_m, south_m), self.shape, strict=True)
        )
        return rows, columns

    def with_cell_size(self, cell_m: float, margin_m: float = 0.0) -> "Grid":
        """Return a grid with spacing `cell_m` that covers at least the same extent, plus `margin_m` per side."""
        column_count, row_count = (max(3, math.ceil(side_m / cell_m - 1e-6) + 1) for side_m in self.size_m)
        return Grid(column_count, row_count, cell_m, math.ceil(margin_m / cell_m - 1e-6))

    def get_window(self, x_m: float, z_m: float, radius_m: float) -> tuple[tuple[slice, slice], "Grid"]:
        """Return the slices of the square of half side `radius_m` around (`x_m`, `z_m`), and a grid of that shape."""
        rows, columns = (
            slice(
                *(
                    min(max(int(bound_m / self.cell_m), 0), count)
                    for bound_m in (center_m - radius_m, center_m + radius_m + 2 * self.cell_m)
                )
            )
            for center_m, count in ((z_m, self.rows), (x_m, self.columns))
        )
        return (rows, columns), Grid(columns.stop - columns.start, rows.stop - rows.start, self.cell_m)

    @property
    def axes_m(self) -> list[FloatArray]:
        """The south coordinate of each row, and the east coordinate of each column."""
        return [
            ((np.arange(count) + start) * self.cell_m).astype(np.float32)
            for count, start in zip(self.shape, self.start_indices, strict=True)
        ]

    def get_positions_m(self, rows: slice = slice(None)) -> tuple[FloatArray, FloatArray]:
        """Return the east and south coordinates of the samples in the row block `rows`."""
        south_m, east_m = self.axes_m
        east_m, south_m = np.meshgrid(east_m, south_m[rows])
        return east_m, south_m

    def compute_bilinear_weights(
        self, east_m: FloatArray, south_m: FloatArray
    ) -> list[tuple[IntArray, IntArray, FloatArray]]:
        """Return the row, column and bilinear weight of the four samples around each position."""
        row_count, column_count = self.shape
        y, x = self.to_indices(east_m, south_m)
        x, y = np.clip(x, 0, column_count - 1), np.clip(y, 0, row_count - 1)
        column, row = np.minimum(x.astype(np.int64), column_count - 2), np.minimum(y.astype(np.int64), row_count - 2)
        x, y = x - column, y - row
        return [(row + i, column + j, (y if i else 1 - y) * (x if j else 1 - x)) for i in (0, 1) for j in (0, 1)]

    def sample_bilinear(self, values: Any, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
        """Sample the raster `values` at the positions with bilinear interpolation, as game engines do."""
        a, b, c, d = (
            values[row, column] * weight for row, column, weight in self.compute_bilinear_weights(east_m, south_m)
        )
        return np.asarray(a + b + c + d)

    def compute_border_distance_m(self, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
        """Return the signed distance from each position to the nearest border; negative outside the grid."""
        width_m, depth_m = self.size_m
        return np.minimum(np.minimum(east_m, width_m - east_m), np.minimum(south_m, depth_m - south_m))
