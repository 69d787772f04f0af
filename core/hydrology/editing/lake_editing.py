"""The lakes of an edited network: those that an edit touches, those that the user has placed, and new pools."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ...graph.equality import is_equal
from ...numerics.array_types import BoolArray, FloatArray, IntArray
from ...raster.filters import dilate_3x3
from ...raster.labeling import label_components
from ..lakes import FREEBOARD_M, LakeBasin, get_basin_window, make_basin
from ..parameters import HydrologyParameters
from .spill_search import Outlet, Spill, SpillSearch
from .water_network import WaterNetwork

MIN_POOL_DEPTH_M = 0.6
MIN_POOL_CELL_COUNT = 4  # Of the coarse grid or the world's, whichever are larger.
MIN_POOL_SIDE_WIDTHS = 1.5
MIN_RISE_M = 0.05  # A pool that stands this far above a lake replaces it.
PLACED_FREEBOARD_M = 0.6  # Below the rim of a placed lake that has no elevation.
MAX_LAKE_ID = 65521  # A prime that fits the rasters' uint16.
SHORE_EDIT_CELLS = 3  # A lake that keeps its level keeps its shore beyond this distance from an edit.


@dataclass(frozen=True, eq=False)
class PlacedLake:
    """The modifier `lake`, whose basin is already in the ground."""

    cells: IntArray  # Flat indices of the basin and its rim.
    center_cells: IntArray
    level_m: float | None


@dataclass(frozen=True, eq=False)
class DrainedLake:
    lake_id: int
    basin: LakeBasin
    is_inside: BoolArray  # On the basin's grid, as is the next.
    is_edited: BoolArray
    max_level_m: float


@dataclass(eq=False)
class LakeEditor:
    network: WaterNetwork
    parameters: HydrologyParameters
    fine_cell_m: float
    used_ids: set[int]  # With those of removed lakes, to which a reach may still refer.
    fixed_ids: set[int] = field(default_factory=set)  # Placed lakes, which no river raises.

    def drain_lake(self, lake_id: int, offset_m: FloatArray) -> DrainedLake | None:
        """Return the state of a lake that `offset_m` touches, or None. The ground must include the offset."""
        network, basin = self.network, self.network.lakes[lake_id]
        slices = network.grid.get_slices(basin.grid)
        if not (is_edited := offset_m[slices] != 0).any():
            return None
        is_inside = network.lake_id[slices] == lake_id
        if not (dilate_3x3(is_inside) & is_edited).any():
            return None
        is_shore, ground_m = dilate_3x3(is_inside) & ~is_inside, network.ground_m[slices]
        # The unedited shore holds the lake, whatever the coarse grid shows of it.
        np.maximum(ground_m, basin.level_m, out=ground_m, where=is_shore & ~is_edited)
        rise_m = max(float(offset_m[slices][is_shore].min()), 0.0) if is_shore.any() else 0.0
        return DrainedLake(lake_id, basin, is_inside, is_edited, round(basin.level_m + rise_m, 3))

    def refill_lake(self, lake: DrainedLake) -> list[int]:
        """Fill what remains of the basin of `lake`, and return the ids of its parts. The largest keeps the id."""
        network, window = self.network, lake.basin.grid
        lake_ids: list[int] = []
        labels = label_components(
            lake.is_inside & (network.ground_m[network.grid.get_slices(window)] < lake.max_level_m)
        )
        counts = np.bincount(labels[labels > 0])
        for label in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
            cells = network.to_cells(labels == label, window)
            deepest = int(cells[network.ground_m.ravel()[cells].argmin()])
            level_m, cells = self._flood_basin(deepest, cells, lake.max_level_m, FREEBOARD_M)
            is_remnant = not lake_ids and level_m == lake.basin.level_m and len(cells) >= 0.5 * counts.sum() > 0
            if is_remnant or self._is_large(cells, level_m, 0.0):
                lake_ids.append(self._add_lake(cells, level_m, 0 if lake_ids else lake.lake_id))
            if is_remnant:
                self._restore_shore(lake)
        return lake_ids

    def _restore_shore(self, lake: DrainedLake) -> None:
        basin, is_near = self.network.lakes[lake.lake_id], lake.is_edited
        if shared := basin.grid.intersect(lake.basin.grid):
            for _ in range(SHORE_EDIT_CELLS):
                is_near = dilate_3x3(is_near)
            old, new = lake.basin.grid.get_slices(shared), basin.grid.get_slices(shared)
            np.copyto(basin.shore_distance_m[new], lake.basin.shore_distance_m[old], where=~is_near[old])
        if is_equal(replace(basin, area_m2=lake.basin.area_m2, deepest_m=lake.basin.deepest_m), lake.basin):
            self.network.lakes[lake.lake_id] = replace(lake.basin, deepest_m=basin.deepest_m)

    def place_lake(self, lake: PlacedLake) -> list[int]:
        ground_m = self.network.ground_m.ravel()
        deepest = int(lake.center_cells[ground_m[lake.center_cells].argmin()])
        if lake.level_m is None:
            region = set(lake.cells.tolist())
            level_m, cells = self._flood_basin(deepest, lake.cells, math.inf, PLACED_FREEBOARD_M, region)
        else:
            level_m, cells = self._flood_basin(deepest, lake.cells, round(lake.level_m, 3), FREEBOARD_M)
        lake_ids = [self._add_lake(cells, level_m)] if len(cells) else []
        self.fixed_ids.update(lake_ids)
        return lake_ids

    def _flood_basin(
        self, deepest: int, cells: IntArray, max_level_m: float, freeboard_m: float, region: set[int] | None = None
    ) -> tuple[float, IntArray]:
        """Return the level and the cells of the water around `deepest`, one of the basin's `cells`, within `region`."""
        network = self.network
        ground_m = network.ground_m.ravel()

        def find_rim(cell: int, height_m: float) -> Outlet | None:
            return Outlet("rim", height_m) if height_m >= max_level_m or (region and cell not in region) else None

        # The rivers in the basin are about to be submerged.
        reach_ids, network.reach_id.ravel()[cells] = network.reach_id.ravel()[cells], 0
        spill = SpillSearch(network, self.parameters, set(), find_other_outlet=find_rim).find_spill(deepest)
        network.reach_id.ravel()[cells] = reach_ids
        assert spill
        spill_m = float(spill.levels_m[0])
        level_m = max_level_m if spill_m >= max_level_m - 1e-3 else round(spill_m - freeboard_m, 3)
        flooded = spill.cells[:-1][spill.levels_m[:-1] == spill_m]
        parts = self._split_pool(flooded[ground_m[flooded] < level_m], np.array([deepest]))
        return level_m, parts[0] if parts else cells[:0]

    def add_pools(self, spill: Spill, width_m: float) -> list[int]:
        """Make a lake of each large pool on the path of `spill`, in place of the lakes that it covers."""
        network, lake_ids = self.network, []
        ground_m, cells, levels_m = network.ground_m.ravel(), spill.cells[:-1], spill.levels_m[:-1]
        starts = np.flatnonzero(np.diff(levels_m, prepend=np.inf))
        for pool, level_m in zip(np.split(cells, starts[1:]), levels_m[starts].tolist(), strict=False):
            if len(pool) < MIN_POOL_CELL_COUNT:
                continue
            submerged = pool[ground_m[pool] < level_m]
            if not network.lake_id.ravel()[submerged].any() and not self._is_large(submerged, level_m, width_m):
                continue  # Then neither is any part of it.
            for part in self._split_pool(submerged, spill.cells[spill.path_indices]):
                old_ids = np.setdiff1d(network.lake_id.ravel()[part], 0).tolist()
                if old_ids:
                    if all(network.lakes[old_id].level_m > level_m - MIN_RISE_M for old_id in old_ids):
                        continue
                elif not (self.parameters.water.lakes and self._is_large(part, level_m, width_m)):
                    continue
                for old_id in old_ids:
                    network.remove_lake(old_id)
                lake_ids.append(self._add_lake(part, level_m))
        return lake_ids

    def _is_large(self, cells: IntArray, level_m: float, width_m: float) -> bool:
        cell_m = self.network.grid.cell_m
        side_m = max(math.sqrt(MIN_POOL_CELL_COUNT) * max(cell_m, self.fine_cell_m), MIN_POOL_SIDE_WIDTHS * width_m)
        is_wide = len(cells) * cell_m * cell_m >= side_m * side_m
        return is_wide and level_m - float(self.network.ground_m.ravel()[cells].min()) >= MIN_POOL_DEPTH_M

    def _split_pool(self, cells: IntArray, seeds: IntArray) -> list[IntArray]:
        """Return the connected parts of `cells` that contain one of `seeds`."""
        if not len(cells):
            return []
        window, indices = get_basin_window(cells, self.network.grid)
        is_inside = np.zeros(window.shape, bool)
        is_inside[indices] = True
        labels = label_components(is_inside)[indices]
        return [cells[labels == label] for label in np.unique(labels[np.isin(cells, seeds)])]

    def _allocate_id(self, cell: int) -> int:
        """Return an unused id that depends on `cell`. With a counter, one new lake would invalidate the later ones."""
        lake_id = cell % MAX_LAKE_ID + 1
        while lake_id in self.used_ids:
            lake_id = lake_id % MAX_LAKE_ID + 1
        self.used_ids.add(lake_id)
        return lake_id

    def _add_lake(self, cells: IntArray, level_m: float, lake_id: int = 0) -> int:
        network = self.network
        window, indices = get_basin_window(cells, network.grid)
        is_inside = np.zeros(window.shape, bool)
        is_inside[indices] = True
        deepest = int(cells[network.ground_m.ravel()[cells].argmin()])
        lake_id = lake_id or self._allocate_id(deepest)
        network.lakes[lake_id] = make_basin(level_m, is_inside, window, divmod(deepest, network.grid.columns))
        network.lake_id.ravel()[cells] = lake_id
        return lake_id
