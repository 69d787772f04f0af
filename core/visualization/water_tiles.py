"""The inland water of the scene as square tiles, so that a live edit of a large world rebuilds only a few of them."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ..geometry import water_mesh
from ..geometry.terrain_mesh import SurfaceMesh
from ..numerics.array_types import IntArray
from ..patches.tile_checksums import TILE_SIZE, RasterWindow, compute_digest
from ..world import Lake, World

SOURCE_RASTERS = ("height_m", "water_m")
MAX_UNTILED_CELLS, MIN_TILE_CELLS, MAX_TILE_COUNT = 1024, 256, 16  # Per side.
HALO_CELLS = 2 * water_mesh.MAX_UNDRAPED_STEP  # A vertex depends on those of the adjacent quads.
LAKE_MARGIN_CELLS = 64  # A lake may have detached samples outside its outline.


@dataclass(frozen=True, eq=False)
class WaterTile:
    index: tuple[int, int] | None  # Row and column. None if the tile is the whole world.
    window: RasterWindow  # Of its cells. It may extend beyond the grid.
    lakes: list[Lake]  # Those that may have a sample in it.

    def _pad_window(self, cell_count: int) -> RasterWindow:
        rows, columns = (slice(max(axis.start - cell_count, 0), axis.stop + cell_count + 1) for axis in self.window)
        return rows, columns

    def compute_source_digest(self, world: World, tile_checksums: list[IntArray]) -> str:
        """Return a hash of all that `build_mesh` reads. `tile_checksums` are those of `SOURCE_RASTERS`."""
        recipe, window = world.recipe, self._pad_window(HALO_CELLS + world.recipe.grid.mesh_step)
        rows, columns = (slice(axis.start // TILE_SIZE, -(-axis.stop // TILE_SIZE)) for axis in window)
        levels_m = sorted(float(lake.level_m) for lake in self.lakes)
        settings = self.index, recipe.grid, recipe.planet, world.sea_level_m, levels_m
        return compute_digest([checksums[rows, columns] for checksums in tile_checksums], *settings)

    def build_mesh(self, world: World) -> SurfaceMesh | None:
        """Return the triangles of the whole world's mesh that lie in the tile, or None if there are none."""
        grid, step, window = world.grid, world.recipe.grid.mesh_step, self._pad_window(HALO_CELLS)
        # A coarse terrain mesh occludes parts of a level river. From a distance, draping is the smaller artifact.
        if water_mesh.needs_draping(grid, step):
            mesh = water_mesh.build_draped_water_mesh(replace(world, lakes=self.lakes), step, window)
        else:
            mesh = water_mesh.build_inland_water_mesh(world, step, window)
        if mesh is None or self.index is None:
            return mesh
        is_inside = np.ones(len(mesh.flat_m), bool)
        for indices, axis in zip(mesh.nearest_samples, self.window, strict=True):
            is_inside &= (indices >= axis.start) & (indices <= axis.stop)
        first, second, third = is_inside[mesh.triangles.T]
        triangles = mesh.triangles[first & second & third]
        return mesh.select_triangles(triangles) if len(triangles) else None


def list_water_tiles(world: World) -> list[WaterTile]:
    grid = world.grid
    if (cell_count := max(grid.shape) - 1) <= MAX_UNTILED_CELLS:
        return [WaterTile(None, np.s_[0 : grid.rows, 0 : grid.columns], world.lakes)]
    size = MIN_TILE_CELLS * math.ceil(cell_count / (MIN_TILE_CELLS * MAX_TILE_COUNT))
    lakes: dict[tuple[int, ...], list[Lake]] = {}
    for lake in world.lakes:
        ranges = (
            range(int(cells.min() - LAKE_MARGIN_CELLS) // size, int(cells.max() + LAKE_MARGIN_CELLS) // size + 1)
            for cells in lake.outline.T[::-1] / grid.cell_m
        )
        for index in product(*ranges):
            lakes.setdefault(index, []).append(lake)
    return [
        WaterTile(index, np.s_[top : top + size, left : left + size], lakes.get(index, []))
        for top, left in product(range(0, grid.rows - 1, size), range(0, grid.columns - 1, size))
        for index in [(top // size, left // size)]
    ]
