"""Poisson disk sampling that is local and independent of order.

The plane is covered with one periodic tile of points, ranked so that every prefix is a Poisson disk set. A point
exists where its priority, its rank over the density there, is at most a threshold. So spacing holds for any density,
and whether a point exists depends only on the cell that contains it.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.float16 import decode_float16
from ..numerics.jit import compile_inline, compile_kernel, hash_coordinates, u32
from .grid import Grid

TILE_SIZE = 160  # In units of the minimum spacing.
# Points per squared spacing in each prefix of the tile, until the minimum spacing is reached. Saturation is at 0.7.
PACKING_DENSITY = 0.42
DARTS_PER_UNIT_AREA = 24
PATCHES_PER_SIDE = 16  # Of the tile. The search of a patch ends at the rank that its peak density allows.
MAX_ESTIMATED_COUNT = 1 << 20
INDEX_TOLERANCE = 1e-9  # In cells. A point on the east or south edge of the world lies outside it.
MIN_DENSITY = 2.0**-24  # The smallest positive float16.
X, Z, RADIUS = range(3)  # Columns of a disk array.
RANK = 2  # The third column of the tile.
# Indexed by the bits of a non-negative float16, which are ordered as its values are.
FLOAT16_VALUES = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)


@dataclass(frozen=True)
class PointPattern:
    """A placement of the tile in the world, and the threshold that selects points from it."""

    seed: int
    spacing_mm: int  # The minimum distance between points, before they are rounded down to millimeters.
    threshold: float

    @property
    def period_mm(self) -> int:
        return TILE_SIZE * self.spacing_mm


@dataclass(frozen=True)
class DensitySummary:
    weighted_area_m2: float  # Each cell has the minimum density of its four corners.
    sample_area_m2: float  # Each cell has the density of its north-west corner.
    maximum: float


def get_min_spacing_mm(radius_m: float) -> int:
    """Return the spacing at which disks of `radius_m` do not overlap, with a margin for rounding."""
    return math.ceil(2000.0 * radius_m) + 2


@compile_kernel
def _throw_darts(bin_heads: IntArray, next_indices: IntArray, points: FloatArray) -> int:
    """Fill `points` by dart throwing (Cook 1986, doi:10.1145/7529.8927) on a torus, with a shrinking spacing."""
    point_count, bin_count, squared_spacing = 0, 1, float(TILE_SIZE * TILE_SIZE)
    for dart in range(DARTS_PER_UNIT_AREA * TILE_SIZE * TILE_SIZE):
        x, z = hash_coordinates(dart, 0, 1) * 2.0**-32, hash_coordinates(dart, 1, 2) * 2.0**-32
        is_accepted = True
        for row_offset in (0, bin_count - 1, 1):
            for column_offset in (0, bin_count - 1, 1):
                if is_accepted:
                    row, column = int(z * bin_count) + row_offset, int(x * bin_count) + column_offset
                    neighbor = bin_heads[
                        row - bin_count * (row >= bin_count), column - bin_count * (column >= bin_count)
                    ]
                    while is_accepted and neighbor >= 0:
                        dx, dz = abs(points[neighbor, X] - x), abs(points[neighbor, Z] - z)
                        dx, dz = min(dx, 1.0 - dx) * TILE_SIZE, min(dz, 1.0 - dz) * TILE_SIZE
                        is_accepted, neighbor = dx * dx + dz * dz >= squared_spacing, next_indices[neighbor]
        if is_accepted:
            points[point_count, X], points[point_count, Z] = x, z
            first_unbinned, point_count = point_count, point_count + 1
            squared_spacing = max(PACKING_DENSITY * TILE_SIZE * TILE_SIZE / (point_count + 1), 1.0)
            if int(TILE_SIZE / np.sqrt(squared_spacing)) > bin_count:
                first_unbinned, bin_count = 0, int(TILE_SIZE / np.sqrt(squared_spacing))
                for row in range(bin_count):
                    for column in range(bin_count):
                        bin_heads[row, column] = -1
            for index in range(first_unbinned, point_count):
                row, column = int(points[index, Z] * bin_count), int(points[index, X] * bin_count)
                next_indices[index], bin_heads[row, column] = bin_heads[row, column], index
    return point_count


@cache
def build_tile() -> tuple[FloatArray, IntArray]:
    """Return the tile's points, grouped by patch and ordered by rank, and the index of each patch's first point.

    A row has the x and z within the patch, as fractions of its side, and the rank.
    """
    points = np.empty((TILE_SIZE * TILE_SIZE, 2))
    points = points[: _throw_darts(np.full((TILE_SIZE, TILE_SIZE), -1), np.empty(len(points), np.int64), points)]
    fractions, patch_indices = np.modf(points * PATCHES_PER_SIDE)
    patches = patch_indices[:, Z] * PATCHES_PER_SIDE + patch_indices[:, X]
    ranks = np.argsort(patches, kind="stable")
    starts = np.searchsorted(patches[ranks], np.arange(PATCHES_PER_SIDE * PATCHES_PER_SIDE + 1))
    return np.column_stack([fractions[ranks], ranks]), starts


@compile_inline
def _get_cell_index(position_mm: int, cells_per_mm: float) -> int:
    return int(position_mm * cells_per_mm + INDEX_TOLERANCE)


@compile_kernel
def _select_points(
    tile: FloatArray, patch_starts: IntArray, patch_mm: int, seed: int, threshold: float, density_bits: IntArray,
    values: FloatArray, first_row: int, first_column: int, cells_per_mm: float, output: FloatArray,
) -> int:  # fmt: skip
    """Fill `output` with rows of x, z and priority, and return their number, which may exceed its length."""
    row_count, column_count = density_bits.shape
    # The seed shifts the tiles to the north-west.
    shift_x_mm = int(hash_coordinates(0, 0, seed) * 2.0**-32 * PATCHES_PER_SIDE * patch_mm)
    shift_z_mm = int(hash_coordinates(1, 0, seed) * 2.0**-32 * PATCHES_PER_SIDE * patch_mm)
    point_count, patch_row = 0, (int(first_row / cells_per_mm) + shift_z_mm) // patch_mm
    while True:
        north_mm = patch_row * patch_mm - shift_z_mm
        start_row = max(_get_cell_index(north_mm, cells_per_mm) - first_row, 0)
        stop_row = min(_get_cell_index(north_mm + patch_mm, cells_per_mm) - first_row + 1, row_count)
        if start_row >= row_count:
            return point_count
        patch_column = (int(first_column / cells_per_mm) + shift_x_mm) // patch_mm
        # Where cells are empty, the search skips all the patches in them, which are many if the cells are large.
        next_row = (int((first_row + stop_row) / cells_per_mm) + shift_z_mm) // patch_mm
        while True:
            west_mm = patch_column * patch_mm - shift_x_mm
            start_column = max(_get_cell_index(west_mm, cells_per_mm) - first_column, 0)
            stop_column = min(_get_cell_index(west_mm + patch_mm, cells_per_mm) - first_column + 1, column_count)
            if start_column >= column_count:
                break
            max_bits = u32(0)
            for row in range(start_row, stop_row):
                for column in range(start_column, stop_column):
                    max_bits = max(max_bits, u32(density_bits[u32(row), u32(column)]))
            if not max_bits:
                next_column = (int((first_column + stop_column) / cells_per_mm) + shift_x_mm) // patch_mm
                patch_column = max(patch_column + 1, next_column)
                continue
            patch = patch_row % PATCHES_PER_SIDE * PATCHES_PER_SIDE + patch_column % PATCHES_PER_SIDE
            for index in range(patch_starts[patch], patch_starts[patch + 1]):
                if tile[index, RANK] > threshold * values[max_bits]:
                    break
                x_mm, z_mm = west_mm + int(tile[index, X] * patch_mm), north_mm + int(tile[index, Z] * patch_mm)
                row = _get_cell_index(z_mm, cells_per_mm) - first_row
                column = _get_cell_index(x_mm, cells_per_mm) - first_column
                if x_mm >= 0 and z_mm >= 0 and 0 <= row < row_count and 0 <= column < column_count:
                    # The hashed fraction breaks ties between tiles.
                    rank = tile[index, RANK] + (hash_coordinates(x_mm, z_mm, seed) + 0.5) * 2.0**-32
                    priority, slot = rank / values[density_bits[row, column]], min(point_count, len(output) - 1)
                    output[slot, X], output[slot, Z], output[slot, RANK] = x_mm / 1000.0, z_mm / 1000.0, priority
                    point_count += priority <= threshold
            patch_column, next_row = patch_column + 1, 0
        patch_row = max(patch_row + 1, next_row)


def _get_cell_density_bits(density: FloatArray) -> IntArray:
    """Return the minimum of each cell's corners in the float16 raster `density`, as bits."""
    bits = density.view(np.uint16)
    bits = np.minimum(bits[:-1], bits[1:])
    return np.minimum(bits[:, :-1], bits[:, 1:])


def measure_density(density: FloatArray, cell_m: float) -> DensitySummary:
    """Summarize the cells of the float16 raster `density`."""
    cell_density = decode_float16(_get_cell_density_bits(density).view(np.float16))
    # A block's sum of float16 values is exact in float64, so its order does not matter.
    weighted_area_m2, sample_area_m2 = (
        float(values.sum(dtype=np.float64)) * cell_m * cell_m
        for values in (cell_density, decode_float16(density[:-1, :-1]))
    )
    return DensitySummary(weighted_area_m2, sample_area_m2, float(cell_density.max(initial=0.0)))


def sample_poisson_disk(pattern: PointPattern, density: FloatArray, grid: Grid) -> FloatArray:
    """Return the points of `pattern` in the cells of `grid`, as rows of x, z and priority.

    `density` is a non-negative float16 raster. Positions are whole millimeters, which exported tables store exactly.
    """
    bits = _get_cell_density_bits(density)
    if not (max_bits := bits.max(initial=0)):
        return np.empty((0, 3))
    # Memory that is never written costs nothing, so the first estimate is generous.
    tile_count = (grid.rows * grid.columns) * (1000.0 * grid.cell_m / pattern.period_mm) ** 2
    points_per_tile = min(pattern.threshold * FLOAT16_VALUES[max_bits], len(build_tile()[0]))
    point_count = min(int(tile_count * points_per_tile) + 64, MAX_ESTIMATED_COUNT)
    while True:
        output = np.empty((point_count + 1, 3))
        point_count = _select_points(
            *build_tile(), pattern.period_mm // PATCHES_PER_SIDE, pattern.seed, pattern.threshold, bits,
            FLOAT16_VALUES, *grid.start_indices, 0.001 / grid.cell_m, output,
        )  # fmt: skip
        if point_count < len(output):
            return output[:point_count].copy()


def find_points_in_cells(points_m: FloatArray, grid: Grid) -> BoolArray:
    """Return which of `points_m` lie in a cell whose north-west corner is a sample of `grid`."""
    rows, columns = (
        np.rint(1000.0 * points_m[:, axis]) * (0.001 / grid.cell_m) + INDEX_TOLERANCE - start
        for axis, start in zip((Z, X), grid.start_indices, strict=True)
    )
    return np.asarray((rows >= 0) & (rows < grid.rows) & (columns >= 0) & (columns < grid.columns))


@compile_kernel
def _mark_overlaps(
    points_m: FloatArray, radius_m: float, disks_m: FloatArray, bins_per_m: float, bucket_heads: IntArray,
    next_indices: IntArray, output: BoolArray,
) -> None:  # fmt: skip
    """`bucket_heads` and `next_indices` are a spatial hash table, whose size is a power of two."""
    bucket_mask = bucket_heads.size - 1
    for index in range(len(points_m)):
        row, column = int(points_m[index, Z] * bins_per_m), int(points_m[index, X] * bins_per_m)
        bucket = (hash_coordinates(0, row, 0) + column) & bucket_mask
        next_indices[index], bucket_heads[bucket] = bucket_heads[bucket], index
    for disk in range(len(disks_m)):
        x_m, z_m, distance_m = disks_m[disk, X], disks_m[disk, Z], disks_m[disk, RADIUS] + radius_m + 1e-9
        for row in range(int((z_m - distance_m) * bins_per_m), int((z_m + distance_m) * bins_per_m) + 1):
            for column in range(int((x_m - distance_m) * bins_per_m), int((x_m + distance_m) * bins_per_m) + 1):
                index = bucket_heads[(hash_coordinates(0, row, 0) + column) & bucket_mask]
                while index >= 0:
                    dx_m, dz_m = points_m[index, X] - x_m, points_m[index, Z] - z_m
                    output[index] |= dx_m * dx_m + dz_m * dz_m < distance_m * distance_m
                    index = next_indices[index]


def find_overlaps(points_m: FloatArray, radius_m: float, disks_m: FloatArray) -> BoolArray:
    """Return which disks of `radius_m` at `points_m` overlap one of `disks_m`, rows of x, z and radius."""
    output = np.zeros(len(points_m), bool)
    if len(points_m) and len(disks_m):
        bin_m = 4.0 * (radius_m + float(disks_m[:, RADIUS].mean()))  # It affects only the speed.
        bucket_heads = np.full(8 << len(points_m).bit_length(), -1, np.int32)
        _mark_overlaps(points_m, radius_m, disks_m, 1 / bin_m, bucket_heads, np.empty(len(output), np.int32), output)
    return output
