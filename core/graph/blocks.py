"""The division of a grid into blocks that are fixed in world coordinates, and arithmetic on windows."""

import itertools
import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from ..raster.grid import Grid

BLOCK_SIZE = 256  # Samples per side. A block's rasters fit in the CPU cache.
type BlockIndex = tuple[int, int]  # Row, column.


def get_index_ranges(grid: Grid) -> list[range]:
    """Return the world indices of the rows and of the columns of `grid`."""
    return [range(start, start + count) for start, count in zip(grid.start_indices, grid.shape, strict=True)]


def _make_window(rows: range, columns: range, cell_m: float) -> Grid:
    return Grid(len(columns), len(rows), cell_m, 0, columns.start, rows.start)


def get_covering_window(grid: Grid, window: Grid, padding: int = 0) -> Grid:
    """Return the part of `grid` that covers `window`, whose cell size may differ, plus `padding` samples per side.

    Where `window` lies outside `grid`, this is the nearest row or column.
    """
    scale = window.cell_m / grid.cell_m
    rows, columns = (
        range(
            min(max(math.floor(inner[0] * scale + 1e-6) - padding, outer[0]), outer[-1]),
            min(max(math.ceil(inner[-1] * scale - 1e-6) + padding, outer[0]), outer[-1]) + 1,
        )
        for inner, outer in zip(get_index_ranges(window), get_index_ranges(grid), strict=True)
    )
    return _make_window(rows, columns, grid.cell_m)


@dataclass(frozen=True)
class BlockLayout:
    """Blocks start at multiples of `block_size`. The outer ones also take the margin and any narrow remainder."""

    grid: Grid
    block_size: int
    overlap: int = 0  # Samples that the extents of two neighboring blocks share.

    @cached_property
    def _borders(self) -> list[list[int]]:
        size = self.block_size
        return [
            [indices.start, *range(size, count - max(size // 4, self.overlap), size), indices.stop]
            for indices, count in zip(get_index_ranges(self.grid), (self.grid.rows, self.grid.columns), strict=True)
        ]

    @property
    def block_count(self) -> int:
        return math.prod(len(borders) - 1 for borders in self._borders)

    def get_block(self, index: BlockIndex, halo: int = 0) -> Grid:
        """Return the grid of the block `index`, extended by `halo` samples per side and clipped to `grid`."""
        (rows, columns), (row, column) = self._borders, index
        top, bottom = max(rows[row] - halo, rows[0]), min(rows[row + 1] + halo, rows[-1])
        left, right = max(columns[column] - halo, columns[0]), min(columns[column + 1] + halo, columns[-1])
        return Grid(right - left, bottom - top, self.grid.cell_m, 0, left, top)

    def get_extent(self, index: BlockIndex) -> Grid:
        """Return the grid on which the result of the block `index` is stored."""
        return self.get_block(index, self.overlap // 2)

    def find_blocks(self, window: Grid) -> list[BlockIndex]:
        """Return the blocks whose extents intersect `window`, in row-major order."""
        rows, columns = (
            range(
                max(bisect_right(borders, indices.start - self.overlap // 2) - 1, 0),
                min(bisect_left(borders, indices.stop + self.overlap // 2), len(borders) - 1),
            )
            for borders, indices in zip(self._borders, get_index_ranges(window), strict=True)
        )
        return list(itertools.product(rows, columns))
