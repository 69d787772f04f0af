"""Cropping and assembly of stage results.

A result is a raster, or a dataclass, dict or tuple of results. A raster is an array whose first two axes have the
grid's shape. A dataclass field named `grid` follows the rasters; any other value must be the same in every block.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from typing import Any

import numpy as np

from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..numerics.parallel import map_parallel
from ..raster.grid import Grid
from .blocks import get_covering_window
from .equality import is_equal

MAX_SERIAL_PIECE_COUNT = 16  # Starting threads takes longer than copying so few blocks.


@dataclass(frozen=True, eq=False)
class Raster:
    """One array with its grid."""

    grid: Grid
    values: Any


def _get_children(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, dict):
        return value
    if type(value) is tuple:
        return dict(enumerate(value))
    if is_dataclass(value) and not isinstance(value, Grid):
        return {name: getattr(value, name) for name in _list_field_names(value.__class__)}
    return None


@cache
def _list_field_names(dataclass_type: Any) -> list[str]:
    return [field.name for field in fields(dataclass_type) if field.init]


def _replace_children(value: Any, children: dict[Any, Any], window: Grid) -> Any:
    if isinstance(value, dict):
        return children
    if isinstance(value, tuple):
        return tuple(children.values())
    return replace(value, **(children | {"grid": window} if "grid" in children else children))


def _is_raster(value: Any, grid: Grid) -> bool:
    return isinstance(value, np.ndarray) and value.shape[:2] == grid.shape


def crop_rasters(value: Any, grid: Grid, window: Grid, *, copy: bool = False) -> Any:
    """Return `value` with its rasters cropped from `grid` to `window`, as views or, with `copy`, as copies."""
    if grid == window:
        return value
    slices = grid.get_slices(window)

    def crop_value(value: Any) -> Any:
        if _is_raster(value, grid):
            return value[slices].copy() if copy else value[slices]
        if children := _get_children(value):
            return _replace_children(value, {key: crop_value(child) for key, child in children.items()}, window)
        return value

    return crop_value(value)


@dataclass(frozen=True, eq=False)
class _Placement:
    """Where a block goes in a window."""

    source: tuple[slice, slice]  # Of the block's rasters.
    target: tuple[slice, slice]
    row_key: int  # The same for all blocks of one row.


class Mosaic:
    """The blocks that cover `window`. The cache compares mosaics, so a cache hit copies nothing.

    `blocks` lists the extent and the result of each block that intersects `window`, in row-major order.
    """

    def __init__(self, window: Grid, blocks: list[tuple[Grid, Any]], overlap: int = 0) -> None:
        self.window, self.blocks, self.overlap = window, blocks, overlap

    @property
    def shape(self) -> tuple[int, int]:
        return self.window.shape

    def __eq__(self, other: object) -> bool:
        """Return whether both have the same values within `window`."""
        return (
            isinstance(other, Mosaic)
            and (self.window, self.overlap, len(self.blocks)) == (other.window, other.overlap, len(other.blocks))
            and all(map(self._is_block_equal, self.blocks, other.blocks))
        )

    __hash__ = None  # type: ignore[assignment]

    def _is_block_equal(self, *blocks: tuple[Grid, Any]) -> bool:
        (extent, value), (other_extent, other_value) = blocks
        if extent != other_extent or value is other_value:
            return extent == other_extent
        grid = get_covering_window(extent, self.window)
        return is_equal(crop_rasters(value, extent, grid), crop_rasters(other_value, extent, grid))

    @cached_property
    def _placements(self) -> list[_Placement]:
        return [
            _Placement(extent.get_slices(grid), self.window.get_slices(grid), extent.first_row)
            for extent, _ in self.blocks
            for grid in [get_covering_window(extent, self.window)]
        ]

    def assemble_result(self) -> Any:
        """Return one result with contiguous rasters. A raster that is None or absent in a block is zero there."""
        if len(self.blocks) == 1 and self.blocks[0][0] == self.window:
            return self.blocks[0][1]
        return self._merge_values([value for _, value in self.blocks], self._merge_arrays)

    def split_result(self) -> Any:
        """Like `assemble_result`, with a Mosaic in place of each raster."""
        extents = [extent for extent, _ in self.blocks]
        return self._merge_values(
            [value for _, value in self.blocks],
            lambda arrays, _: Mosaic(self.window, list(zip(extents, arrays, strict=True)), self.overlap),
        )

    def _merge_values(self, values: list[Any], merge_arrays: Callable[[list[Any], np.ndarray], Any]) -> Any:
        index = next((index for index, value in enumerate(values) if value is not None), None)
        if index is None:
            return None
        if _is_raster(template := values[index], self.blocks[index][0]):
            return merge_arrays(values, template)
        if (first_children := _get_children(template)) is None:
            return template
        children = [_get_children(value) or {} for value in values]
        all_keys = set().union(*children)
        keys = list(first_children) if len(first_children) == len(all_keys) else sorted(all_keys)
        merged = {key: self._merge_values([child.get(key) for child in children], merge_arrays) for key in keys}
        return _replace_children(template, merged, self.window)

    def _merge_arrays(self, arrays: list[Any], template: np.ndarray) -> np.ndarray:
        if len(arrays) == 1:
            return np.ascontiguousarray(template[self._placements[0].source])
        output = np.empty(self.window.shape + template.shape[2:], template.dtype)
        pieces = [
            (placement, template.dtype.type(0) if array is None else array[placement.source])
            for placement, array in zip(self._placements, arrays, strict=True)
        ]
        block_rows = [list(row) for _, row in groupby(pieces, lambda piece: piece[0].row_key)]
        if not self.overlap:

            def copy_row(row: list[tuple[_Placement, Any]]) -> None:
                for placement, values in row:
                    output[placement.target] = values

            map_parallel(copy_row, block_rows if len(pieces) > MAX_SERIAL_PIECE_COUNT else [pieces])
            return output
        strips = []
        for row in block_rows:
            placement = row[0][0]
            strip = np.empty(output[placement.target[0]].shape, template.dtype)
            self._blend_pieces(strip, row, axis=1)
            strips.append((placement, strip))
        self._blend_pieces(output, strips, axis=0)
        return output

    def _blend_pieces(self, output: np.ndarray, pieces: list[tuple[_Placement, Any]], axis: int) -> None:
        """Write `pieces` in order along `axis`, and cross-fade each with its predecessor where they overlap."""
        previous_stop, prefix = 0, (slice(None),) * axis
        for placement, values in pieces:
            span = placement.target[axis]
            target, shared_count, previous_stop = output[*prefix, span], previous_stop - span.start, span.stop
            if shared_count <= 0:
                target[...] = values
                continue
            shared = target[*prefix, :shared_count]
            previous = shared.copy()
            target[...] = values
            weight = _get_fade_weights(self.overlap)[placement.source[axis].start :][:shared_count]
            weight = weight.reshape(-1, *[1] * (output.ndim - axis - 1))
            is_float = output.dtype.kind == "f"
            shared[...] = lerp(previous, shared, weight) if is_float else np.where(weight < 0.5, previous, shared)


@cache
def _get_fade_weights(overlap: int) -> FloatArray:
    return smoothstep(np.arange(overlap, dtype=np.float32), -0.5, overlap - 0.5)
