"""Whole-grid arrays that persist between runs, so that a run assembles only the blocks that it has changed."""

from typing import Any

import numpy as np

from ..graph import Mosaic
from ..numerics.array_types import IntArray
from ..numerics.parallel import map_parallel
from ..patches.tile_checksums import TILE_SIZE, WorldChecksums, get_tile_counts, update_tile_checksums
from ..patches.world_rasters import get_rasters, replace_rasters
from ..raster.grid import Grid
from ..world import World


class _RasterBuffer:
    def __init__(self, mosaic: Mosaic) -> None:
        template = next(values for _, values in mosaic.blocks if values is not None)
        self.grid = mosaic.window
        self.values = np.empty(self.grid.shape + template.shape[2:], template.dtype)
        self.tile_checksums: IntArray = np.zeros(get_tile_counts(self.grid.shape), np.uint32)
        self._blocks: dict[Grid, Any] = {}  # The arrays that were last written, by extent.

    def write_blocks(self, mosaic: Mosaic) -> None:
        is_changed = np.zeros(self.tile_checksums.shape, bool)
        for extent, values in mosaic.blocks:
            if self._blocks.get(extent, self) is not values:
                window = self.grid.get_slices(extent)
                self.values[window], self._blocks[extent] = 0 if values is None else values, values
                is_changed[*(slice(axis.start // TILE_SIZE, -(-axis.stop // TILE_SIZE)) for axis in window)] = True
        if is_changed.any():
            self.tile_checksums = update_tile_checksums(self.tile_checksums, self.values, is_changed)


class RasterBuffers:
    """Each world that it returns shares its rasters with the next, which overwrites them."""

    def __init__(self) -> None:
        self._buffers: dict[str, _RasterBuffer] = {}

    def assemble_world(self, world: World) -> World:
        """Return `world`, whose rasters may each be a Mosaic, with arrays instead."""
        rasters = get_rasters(world)
        mosaics = {name: raster for name, raster in rasters.items() if isinstance(raster, Mosaic)}
        reusable = {name: old for name, old in self._buffers.items() if old.grid == world.grid}
        self._buffers = {name: reusable.get(name) or _RasterBuffer(mosaic) for name, mosaic in mosaics.items()}
        map_parallel(lambda name: self._buffers[name].write_blocks(mosaics[name]), mosaics)
        return replace_rasters(world, rasters | {name: buffer.values for name, buffer in self._buffers.items()})

    def compute_checksums(self, world: World) -> WorldChecksums:
        """Return the checksums of `world`, without reading those of its rasters that are buffers."""
        rasters = get_rasters(world)
        return WorldChecksums.from_world(
            world,
            {
                name: buffer.tile_checksums
                for name, buffer in self._buffers.items()
                if rasters.get(name) is buffer.values
            },
        )
