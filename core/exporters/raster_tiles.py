"""Raster tiles: the mapping from the pixels of an exported image to the samples of the world's grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..raster.grid import Grid
from ..raster.interpolation import resample_bilinear
from ..world import World


@dataclass(frozen=True)
class RasterTile:
    """The pixel positions of one image, as fractional indices into the world's grid. The first row is northmost."""

    rows: FloatArray
    columns: FloatArray
    suffix: str = ""  # Appended to the file stem.
    tile_index: tuple[int, int] = (0, 0)

    @classmethod
    def from_grid(cls, world: World, output_grid: Grid) -> Self:
        """Return one tile for `output_grid`, anchored at the north-west corner and clamped to the world's edges."""
        world_grid = world.grid
        spacing = output_grid.cell_m / world_grid.cell_m
        return cls(
            np.minimum(np.arange(output_grid.rows) * spacing, world_grid.rows - 1),
            np.minimum(np.arange(output_grid.columns) * spacing, world_grid.columns - 1),
        )

    @property
    def window(self) -> tuple[slice, slice]:
        """The row and column slices of the world's grid that the tile covers."""
        return np.s_[int(self.rows[0]) : int(self.rows[-1]) + 1, int(self.columns[0]) : int(self.columns[-1]) + 1]

    def sample_bilinear(self, values: np.ndarray) -> np.ndarray:
        """Resample `values` at the tile's pixels, preserving the dtype. Instance heights use the same interpolation."""
        if all(positions[0] % 1 == 0 and (np.diff(positions) == 1).all() for positions in (self.rows, self.columns)):
            return values[self.window]
        resampled = resample_bilinear(values, self.rows, self.columns)
        rounded = resampled if values.dtype.kind == "f" else np.rint(resampled, out=resampled)
        return rounded.astype(values.dtype, copy=False)

    def sample_nearest(self, values: np.ndarray) -> np.ndarray:
        """Resample categorical `values`, which must not be interpolated."""
        return values[np.ix_(*(np.rint(positions).astype(np.int64) for positions in (self.rows, self.columns)))]


class CumulativeWeights:
    """Layer weights stored as cumulative sums. Rounding these after resampling keeps the total at exactly 255."""

    def __init__(self, world: World) -> None:
        self._cumulative_sums = [np.zeros(world.grid.shape, np.uint8)]
        for weight in world.weights.values():
            self._cumulative_sums.append(self._cumulative_sums[-1] + weight.astype(np.uint8))

    def sample_layers(self, tile: RasterTile, layer_indices: Sequence[int]) -> list[IntArray]:
        """Return the uint8 weights of each of `layer_indices` at the pixels of `tile`."""
        required_indices = {index + offset for index in layer_indices for offset in (0, 1)}
        sums = {index: tile.sample_bilinear(self._cumulative_sums[index]) for index in required_indices}
        return [sums[index + 1] - sums[index] for index in layer_indices]


def make_raster_tiles(world: World) -> list[RasterTile]:
    """Return the recipe's tiles at the world's resolution. Adjacent tiles share a row or column."""
    tile_count_x, tile_count_y = world.tile_counts
    width, height = (world.grid.columns - 1) // tile_count_x, (world.grid.rows - 1) // tile_count_y
    return [
        RasterTile(
            ty * height + np.arange(height + 1.0), tx * width + np.arange(width + 1.0), f"_x{tx}_y{ty}", (tx, ty)
        )
        for ty, tx in np.ndindex(tile_count_y, tile_count_x)
    ]
