"""The ground and water on which roads and settlements are planned: the world's samples, thinned on fine grids."""

from dataclasses import dataclass

import numpy as np

from ..graph.rasters import crop_rasters
from ..hydrology.layers import WaterClass, WaterLayers
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.jit import compile_kernel
from ..raster.filters import dilate_3x3
from ..raster.grid import Grid

MAX_THINNED_CELL_M = 4.0
MAX_STRIDE = 8
NO_WATER_M = -1e6
WET, LOCKED = 1, 2  # Flags. WET includes the samples beside the water, which must not be filled.
BANK_CELLS = 3  # Beyond the WET samples, the ground this near cannot be cut below the water.


def flatten_positions(values_m: FloatArray) -> FloatArray:
    """Return a copy of the one array type for which the kernels on positions are compiled."""
    return values_m.astype(np.float64, order="C").ravel()


@compile_kernel
def _sample_ground(
    height_m: FloatArray, flags: IntArray, cell_m: float, first_row: int, first_column: int, x_m: FloatArray,
    z_m: FloatArray, output_m: FloatArray, output_flags: IntArray,
) -> None:  # fmt: skip
    """A kernel, because a settlement's layout makes hundreds of calls for a few points each."""
    for i in range(len(x_m)):
        z = min(max(z_m[i] / cell_m - first_row, 0.0), flags.shape[0] - 1.0)
        x = min(max(x_m[i] / cell_m - first_column, 0.0), flags.shape[1] - 1.0)
        row, column = min(int(z), flags.shape[0] - 2), min(int(x), flags.shape[1] - 2)
        z, x = z - row, x - column
        north_m = height_m[row, column] * (1.0 - x) + height_m[row, column + 1] * x
        south_m = height_m[row + 1, column] * (1.0 - x) + height_m[row + 1, column + 1] * x
        output_m[i] = north_m * (1.0 - z) + south_m * z
        output_flags[i] = (
            flags[row, column] | flags[row, column + 1] | flags[row + 1, column] | flags[row + 1, column + 1]
        )


@dataclass(frozen=True, eq=False)
class PlanningSurface:
    grid: Grid
    height_m: FloatArray
    water_level_m: FloatArray  # Of the highest water nearby, or NO_WATER_M.
    flags: IntArray

    def sample_height_m(self, x_m: FloatArray, z_m: FloatArray) -> FloatArray:
        return self.sample_ground(x_m, z_m)[0]

    def sample_water_level_m(self, x_m: FloatArray, z_m: FloatArray) -> FloatArray:
        return self.water_level_m[self.grid.find_nearest_samples(x_m, z_m)].astype(np.float64)

    def sample_bank_level_m(self, x_m: FloatArray, z_m: FloatArray) -> FloatArray:
        """Return the level below which wet ground cannot be cut: that of the water a cell farther upstream."""
        offsets_m = self.grid.cell_m * np.array([[-1.0, -1.0, 1.0, 1.0], [-1.0, 1.0, -1.0, 1.0]])[..., None]
        return np.asarray(self.sample_water_level_m(x_m + offsets_m[0], z_m + offsets_m[1]).max(axis=0))

    def has_flag(self, flag: int, x_m: FloatArray, z_m: FloatArray) -> BoolArray:
        """Return whether any of the four samples around each position has `flag`."""
        return np.asarray(self.sample_ground(x_m, z_m)[1] & flag > 0)

    def sample_ground(self, x_m: FloatArray, z_m: FloatArray) -> tuple[FloatArray, IntArray]:
        """Return the height at each position, and the flags of the four samples around it."""
        height_m, flags = np.empty(x_m.shape), np.empty(x_m.shape, np.uint8)
        _sample_ground(
            self.height_m, self.flags, self.grid.cell_m, *self.grid.start_indices, flatten_positions(x_m),
            flatten_positions(z_m), height_m.ravel(), flags.ravel(),
        )  # fmt: skip
        return height_m, flags

    def crop_around(self, x_m: float, z_m: float, radius_m: float) -> "PlanningSurface":
        """Return a copy of the square of half side `radius_m`. This surface must cover the world."""
        window = self.grid.crop(*self.grid.get_window(x_m, z_m, radius_m + 2.0 * self.grid.cell_m)[0])
        surface: PlanningSurface = crop_rasters(self, self.grid, window, copy=True)
        return surface


def get_stride(cell_m: float) -> int:
    return min(max(int(MAX_THINNED_CELL_M / cell_m), 1), MAX_STRIDE)


def get_halo(cell_m: float) -> int:
    return get_stride(cell_m) + BANK_CELLS


def sample_block(water: WaterLayers, is_locked: BoolArray | None, block: Grid) -> PlanningSurface:
    """Return the part of the planning surface within `block`."""
    stride = get_stride(block.cell_m)
    level_m = np.where(water.water_class != WaterClass.DRY, water.surface_m, np.float32(NO_WATER_M))
    flags = np.zeros(water.grid.shape, np.uint8)
    if (level_m > NO_WATER_M).any():
        for iteration in range(stride + BANK_CELLS):
            # A bridge clears the water under it, not that of a steep river several cells upstream.
            level_m = np.where(flags & WET > 0, level_m, dilate_3x3(level_m))
            if iteration == stride // 2:
                flags[level_m > NO_WATER_M] = WET
    if is_locked is not None:
        flags[dilate_3x3(is_locked)] |= LOCKED
    first_row, first_column = (-(-start // stride) for start in block.start_indices)
    rows, columns = (
        slice(part.start + -start % stride, part.stop, stride)
        for part, start in zip(water.grid.get_slices(block), block.start_indices, strict=True)
    )
    height_m = water.height_m[rows, columns].copy()
    grid = Grid(height_m.shape[1], height_m.shape[0], stride * block.cell_m, 0, first_column, first_row)
    return PlanningSurface(grid, height_m, level_m[rows, columns].copy(), flags[rows, columns].copy())


def join_blocks(blocks: list[PlanningSurface]) -> PlanningSurface:
    """Return the surface of the world from its `blocks`, in row-major order."""
    last = blocks[-1].grid
    grid = Grid(last.first_column + last.columns, last.first_row + last.rows, last.cell_m)
    rasters = {name: np.empty(grid.shape, getattr(blocks[0], name).dtype) for name in vars(blocks[0]) if name != "grid"}
    for block in blocks:
        for name, values in rasters.items():
            values[grid.get_slices(block.grid)] = getattr(block, name)
    return PlanningSurface(grid, **rasters)
