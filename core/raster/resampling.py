"""Bicubic sampling and resampling of rasters."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.jit import compile_inline, compile_kernel, f32, u32
from ..numerics.parallel import map_row_blocks
from .filters import apply_gaussian_blur
from .grid import Grid

# The running sums of a blur carry rounding errors far beyond its radius. Rounding to this step removes them.
BLUR_PRECISION = 2.0**-24


@compile_inline
def _interpolate_cubic(p0: float, p1: float, p2: float, p3: float, t: float) -> float:
    """Evaluate the Catmull-Rom spline from `p1` at `t` = 0 to `p2` at `t` = 1."""
    cubic = f32(3) * (p1 - p2) + p3 - p0
    quadratic = f32(2) * p0 - f32(5) * p1 + f32(4) * p2 - p3
    return p1 + f32(0.5) * t * (p2 - p0 + t * (quadratic + t * cubic))


@compile_kernel
def _sample_cubic(source: FloatArray, columns: FloatArray, rows: FloatArray, output: FloatArray) -> None:
    last_row, last_column = source.shape[0] - 1, source.shape[1] - 1
    for i in range(output.size):
        x = min(max(columns[i], f32(0)), f32(last_column))
        y = min(max(rows[i], f32(0)), f32(last_row))
        column, row = int(x), int(y)
        x, y = x - f32(column), y - f32(row)
        x0, x1 = u32(max(column - 1, 0)), u32(column)
        x2, x3 = u32(min(column + 1, last_column)), u32(min(column + 2, last_column))
        y0, y1 = u32(max(row - 1, 0)), u32(row)
        y2, y3 = u32(min(row + 1, last_row)), u32(min(row + 2, last_row))
        output[i] = _interpolate_cubic(
            _interpolate_cubic(source[y0, x0], source[y0, x1], source[y0, x2], source[y0, x3], x),
            _interpolate_cubic(source[y1, x0], source[y1, x1], source[y1, x2], source[y1, x3], x),
            _interpolate_cubic(source[y2, x0], source[y2, x1], source[y2, x2], source[y2, x3], x),
            _interpolate_cubic(source[y3, x0], source[y3, x1], source[y3, x2], source[y3, x3], x),
            y,
        )


def sample_bicubic(source: FloatArray, grid: Grid, east_m: FloatArray, south_m: FloatArray) -> FloatArray:
    """Sample the raster `source` at arbitrary positions, which are clamped to the edges of `grid`."""
    rows, columns = (indices.astype(f32, copy=False).ravel() for indices in grid.to_indices(east_m, south_m))
    output = np.empty(east_m.shape, f32)
    _sample_cubic(np.ascontiguousarray(source, f32), columns, rows, output.ravel())
    return output


@compile_kernel
def _resample_cubic(
    source: FloatArray, columns: FloatArray, rows: FloatArray, row_cache: FloatArray, output: FloatArray
) -> None:
    """Interpolate horizontally, then vertically. `row_cache` is a ring buffer of four horizontally resampled rows."""
    last_row, last_column = source.shape[0] - 1, source.shape[1] - 1
    last_cached_row = -9
    for i in range(rows.size):
        y = min(max(rows[i], f32(0)), f32(last_row))
        row = int(y)
        for missing_row in range(max(last_cached_row + 1, row - 1), row + 3):
            source_row, cached_row = source[min(max(missing_row, 0), last_row)], row_cache[missing_row & 3]
            for j in range(columns.size):
                x = min(max(columns[j], f32(0)), f32(last_column))
                x1 = int(x)
                x0, x2, x3 = u32(max(x1 - 1, 0)), u32(min(x1 + 1, last_column)), u32(min(x1 + 2, last_column))
                cached_row[j] = _interpolate_cubic(
                    source_row[x0], source_row[u32(x1)], source_row[x2], source_row[x3], x - f32(x1)
                )
        last_cached_row, y, output_row = row + 2, y - f32(row), output[i]
        p0, p1, p2, p3 = (
            row_cache[(row - 1) & 3],
            row_cache[row & 3],
            row_cache[(row + 1) & 3],
            row_cache[(row + 2) & 3],
        )
        for j in range(columns.size):
            output_row[j] = _interpolate_cubic(p0[j], p1[j], p2[j], p3[j], y)


def resample_rows(source: FloatArray, source_grid: Grid, target_grid: Grid, rows: slice) -> FloatArray:
    """Resample `source` to the row block `rows` of `target_grid`. Equals `sample_bicubic`, but several times faster."""
    y, x = source_grid.to_indices(*target_grid.axes_m[::-1])
    output = np.empty((len(y[rows]), len(x)), f32)
    _resample_cubic(np.ascontiguousarray(source, f32), x, y[rows], np.empty((4, len(x)), f32), output)
    return output


def resample_raster(source: FloatArray, source_grid: Grid, target_grid: Grid) -> FloatArray:
    """Resample `source` to `target_grid` as float32. If that is a window of its grid, the result may be a view."""
    source = np.ascontiguousarray(source, f32)
    if source_grid.cell_m == target_grid.cell_m and source_grid.intersect(target_grid) == target_grid.crop(
        np.s_[:], np.s_[:]
    ):
        return np.ascontiguousarray(source[source_grid.get_slices(target_grid)])
    return map_row_blocks(partial(resample_rows, source, source_grid, target_grid), target_grid.shape)


def evaluate_smooth_field(
    evaluate_at: Callable[[FloatArray, FloatArray], FloatArray], grid: Grid, step: int
) -> FloatArray:
    """Return `evaluate_at(east_m, south_m)` on `grid`, interpolated from every `step`-th sample of the world."""
    first_row, first_column = (index // step - 1 for index in grid.start_indices)
    row_count, column_count = (count // step + 5 for count in grid.shape)
    sparse_grid = Grid(column_count, row_count, step * grid.cell_m, 0, first_column, first_row)
    return resample_raster(evaluate_at(*sparse_grid.get_positions_m()), sparse_grid, grid)


def downsample_raster(source: FloatArray, source_grid: Grid, target_grid: Grid) -> FloatArray:
    """Resample `source` to a coarser `target_grid`, with a low-pass filter against aliasing."""
    cell_ratio = target_grid.cell_m / source_grid.cell_m
    return resample_raster(
        apply_gaussian_blur(source, 0.4 * cell_ratio) if cell_ratio > 1.3 else source, source_grid, target_grid
    )


def _map_to_pixels(
    image: FloatArray, world_grid: Grid, target_grid: Grid, align_corners: bool
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return `image`, filtered against aliasing, and the pixel coordinates of the rows and columns of `target_grid`."""
    (row_count, column_count), (width_m, depth_m) = image.shape, world_grid.size_m
    columns_per_m, rows_per_m = (column_count - align_corners) / width_m, (row_count - align_corners) / depth_m
    if (pixels_per_cell := min(columns_per_m, rows_per_m) * target_grid.cell_m) > 1.3:
        image = np.rint(apply_gaussian_blur(image, 0.4 * pixels_per_cell) / BLUR_PRECISION) * BLUR_PRECISION
    (south_m, east_m), pixel_offset = target_grid.axes_m, 0.0 if align_corners else 0.5
    return np.ascontiguousarray(image, f32), south_m * rows_per_m - pixel_offset, east_m * columns_per_m - pixel_offset


def _sample_pixels(image: FloatArray, rows: FloatArray, columns: FloatArray) -> FloatArray:
    """Sample `image` at every combination of the ascending coordinates `rows` and `columns`."""
    output = np.empty((len(rows), len(columns)), f32)
    _resample_cubic(image, columns, rows, np.empty((4, len(columns)), f32), output)
    return output


def resize_to_grid(image: FloatArray, world_grid: Grid, target_grid: Grid, align_corners: bool = False) -> FloatArray:
    """Scale a painted `image` of any size to the extent of `world_grid`, and sample it on `target_grid`.

    With `align_corners`, the centers of the outermost pixels lie on the world's border, as in a heightmap. Otherwise
    their outer edges do. A sample is clamped to the four pixels around it, so a stroke changes no sample elsewhere.
    """
    if image.shape == target_grid.shape and target_grid == world_grid:
        return np.array(image, f32)
    pixels, rows, columns = _map_to_pixels(image, world_grid, target_grid, align_corners)
    row_indices, column_indices = (
        np.clip([np.floor(coordinates), np.ceil(coordinates)], 0, count - 1).astype(np.intp)
        for coordinates, count in zip((rows, columns), pixels.shape, strict=True)
    )

    def sample_rows(block: slice) -> FloatArray:
        corners = np.array([pixels[np.ix_(y[block], x)] for y in row_indices for x in column_indices])
        return np.clip(_sample_pixels(pixels, rows[block], columns), corners.min(axis=0), corners.max(axis=0))

    return map_row_blocks(sample_rows, target_grid.shape)


def resize_heightmap(height_m: FloatArray, grid: Grid) -> FloatArray:
    """Scale `height_m` to the world's `grid`. It is clamped only to its whole range, which keeps summits round."""
    if height_m.shape == grid.shape:
        return np.array(height_m, f32)
    pixels, rows, columns = _map_to_pixels(height_m, grid, grid, align_corners=True)
    resized_m = map_row_blocks(lambda block: _sample_pixels(pixels, rows[block], columns), grid.shape)
    return np.clip(resized_m, pixels.min(), pixels.max())
