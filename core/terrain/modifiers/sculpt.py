"""Sculpt layers as height offsets on the world's grid."""

import numpy as np

from ...numerics.array_types import FloatArray
from ...numerics.parallel import map_row_blocks
from ...raster.grid import Grid
from ...raster.resampling import resize_to_grid
from ...readers.sculpt_layers import SculptLayer

EXTENT_TOLERANCE_M = 1e-3


def _resample_layer(layer: SculptLayer, grid: Grid) -> FloatArray:
    """Return the offsets of `layer` at the samples of `grid`, and 0 outside the layer."""
    if np.allclose(layer.size_m, grid.size_m, rtol=0, atol=EXTENT_TOLERANCE_M):
        return resize_to_grid(layer.offset_m, grid, grid, align_corners=True)
    row_count, column_count = layer.offset_m.shape
    pixel_grid = Grid(column_count, row_count, 1.0)

    def resample_block(rows: slice) -> FloatArray:
        # From -0.5 to 0.5 across the layer.
        east, south = (
            (position_m - world_m / 2) / layer_m
            for position_m, world_m, layer_m in zip(grid.get_positions_m(rows), grid.size_m, layer.size_m, strict=True)
        )
        offset_m = pixel_grid.sample_bilinear(
            layer.offset_m, (east + 0.5) * (column_count - 1), (south + 0.5) * (row_count - 1)
        )
        return np.where(np.maximum(np.abs(east), np.abs(south)) <= 0.5 + 1e-6, offset_m, 0.0)

    return np.asarray(map_row_blocks(resample_block, grid.shape))


def sum_sculpt_layers(layers: list[SculptLayer], grid: Grid) -> FloatArray:
    """Return the sum of the non-empty list `layers` on `grid`."""
    first, *others = (_resample_layer(layer, grid) for layer in layers)
    return sum(others, first)
