"""Rasters that stay in a BlockStore, and read the part that is indexed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..numerics.array_types import IntArray
from ..raster.grid import Grid
from .block_store import BlockStore
from .blocks import BlockLayout
from .rasters import Mosaic

# The dtype and the channel axes of each raster of a result, by its key. None is the key of a result that is one raster.
type RasterTypes = dict[str | None, tuple[str, tuple[int, ...]]]


def list_raster_types(result: Any) -> RasterTypes:
    rasters = result if isinstance(result, dict) else {None: result}
    return {key: (values.dtype.str, values.shape[2:]) for key, values in rasters.items() if hasattr(values, "dtype")}


@dataclass(frozen=True, eq=False)
class StoredRaster:
    """Takes one or two slices, or two index arrays. NumPy cannot convert it, so nothing loads it whole by mistake."""

    store: BlockStore
    array_name: str
    layout: BlockLayout
    key: str | None
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise TypeError(f"The raster of shape {self.shape} is on disk. Index a window of it.")

    def __getitem__(self, index: Any) -> np.ndarray:
        rows, columns = index if isinstance(index, tuple) else (index, slice(None))
        if not isinstance(rows, slice):
            return self._read_samples(*np.broadcast_arrays(rows, columns))
        return self._read_ranges(range(*rows.indices(self.shape[0])), range(*columns.indices(self.shape[1])))

    def _read_ranges(self, rows: range, columns: range) -> np.ndarray:
        output = np.empty((len(rows), len(columns), *self.shape[2:]), self.dtype)
        # In strips, because the window of a strided index may not fit in memory.
        strip_indices = np.array(rows) // self.layout.block_size
        for start, count in zip(*np.unique(strip_indices, return_index=True, return_counts=True)[1:], strict=True):
            output[start : start + count] = self._read_window(rows[start : start + count], columns)
        return output

    def _read_window(self, rows: range, columns: range) -> np.ndarray:
        layout = self.layout
        window = layout.grid.crop(slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1))
        results = {index: self.store.read_cached_block(self.array_name, index) for index in layout.find_blocks(window)}
        blocks = [
            (layout.get_extent(index), result if self.key is None else (result or {}).get(self.key))
            for index, result in results.items()
        ]
        if (values := Mosaic(window, blocks, layout.overlap).assemble_result()) is None:
            return np.zeros((len(rows), len(columns), *self.shape[2:]), self.dtype)
        return np.asarray(values[:: rows.step, :: columns.step])

    def _read_samples(self, rows: IntArray, columns: IntArray) -> np.ndarray:
        output = np.empty((rows.size, *self.shape[2:]), self.dtype)
        keys = (rows // self.layout.block_size * self.shape[1] + columns // self.layout.block_size).ravel()
        order = np.argsort(keys, kind="stable")
        for group in np.split(order, np.unique(keys[order], return_index=True)[1])[1:]:
            group_rows, group_columns = rows.flat[group], columns.flat[group]
            top, left = int(group_rows.min()), int(group_columns.min())
            values = self._read_window(range(top, group_rows.max() + 1), range(left, group_columns.max() + 1))
            output[group] = values[group_rows - top, group_columns - left]
        return output.reshape(rows.shape + self.shape[2:])


@dataclass(frozen=True, eq=False)
class StoredMosaic:
    """Stands for the Mosaic of a whole stage whose result is a raster or a dict of rasters."""

    store: BlockStore
    array_name: str
    layout: BlockLayout
    raster_types: RasterTypes

    @property
    def window(self) -> Grid:
        return self.layout.grid

    def assemble_result(self) -> Any:
        rasters = {
            key: StoredRaster(self.store, self.array_name, self.layout, key, np.dtype(dtype), self.window.shape + axes)
            for key, (dtype, axes) in self.raster_types.items()
        }
        return rasters.get(None, rasters)
