"""The way of water from one cell to an outlet. The cost is that of the cells that it floods, not of the grid.

Visiting the lowest neighbor first descends each slope, fills each depression, and leaves it at its lowest pass.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any

import numpy as np

from ...numerics.array_types import BoolArray, FloatArray, IntArray
from ..features import LEVEL
from ..parameters import HydrologyParameters
from .water_network import Reach, WaterNetwork

BARRIER_FREEBOARD_M = 0.3  # Water passes a barrier this far below it.
JUNCTION_TOLERANCE_M, SEA_TOLERANCE_M = 0.05, 1e-3


class BestFirstSearch:
    """Iterates over the cells that are connected to `start`, the one with the lowest key first.

    `get_key` returns None for an impassable cell. The caller must stop at the border, or make it impassable.
    """

    def __init__(self, start: int, column_count: int, get_key: Callable[[int], float | None]) -> None:
        self._start, self._width, self._get_key, self._parents = start, column_count, get_key, {start: -1}

    def __iter__(self) -> Iterator[int]:
        width, parents, get_key, heap = self._width, self._parents, self._get_key, [(0.0, 0, self._start)]
        offsets = -width, -1, 1, width, -width - 1, -width + 1, width - 1, width + 1
        while heap:
            yield (cell := heappop(heap)[2])
            for offset in offsets:
                if cell + offset not in parents:
                    parents[neighbor := cell + offset] = cell
                    if (key := get_key(neighbor)) is not None:
                        heappush(heap, (key, len(parents), neighbor))  # Equal keys are visited breadth first.

    def trace_path(self, cell: int) -> IntArray:
        """Return the cells from the start to `cell`."""
        cells = [cell]
        while (cell := self._parents[cell]) >= 0:
            cells.append(cell)
        return np.array(cells[::-1])


@dataclass(frozen=True)
class Outlet:
    kind: str  # As Reach.outlet.
    level_m: float
    lake_id: int = 0
    reach: Reach | None = None
    point_index: int = 0  # Of `reach`.


@dataclass(frozen=True, eq=False)
class Spill:
    cells: IntArray  # In the order of their visit.
    levels_m: FloatArray  # Of the water when it reached each. They never rise, and a constant run is a pool.
    path_indices: IntArray  # Of the cells from the start to the outlet.
    outlet: Outlet


@dataclass(eq=False)
class SpillSearch:
    network: WaterNetwork
    parameters: HydrologyParameters
    fixed_lake_ids: set[int]  # Water that backs up to one of these lakes cuts through its dam instead.
    source: Reach | None = None  # Water that drains into it is no outlet.
    incision_m: float = 0.0  # Of the water below ground that has no bed yet.
    max_level_m: float = math.inf  # The water cuts through higher ground.
    max_cut_m: float = math.inf  # The search fails if it would cut deeper.
    is_blocked: BoolArray | None = None
    find_other_outlet: Callable[[int, float], Outlet | None] | None = None  # Takes a cell and its height.

    def __post_init__(self) -> None:
        network = self.network
        # A memoryview reads single elements quicker than an array does.
        self._ground_m: Any = network.ground_m.ravel().data
        self._lake_id, self._reach_id = network.lake_id.ravel().data, network.reach_id.ravel().data
        self._validity: dict[Reach | int, bool] = {}
        self._last_column, self._last_row = (
            min(round(side_m / network.grid.cell_m), count - 1)
            for side_m, count in zip(self.parameters.size_m, network.grid.shape[::-1], strict=True)
        )

    def find_spill(self, start: int) -> Spill | None:
        """Return None if the blocked cells enclose `start`, or if the cut would exceed `max_cut_m`."""
        network, heights_m, sea_level_m = self.network, {}, self.parameters.sea_level_m
        ground_m, lake_ids, reach_ids = self._ground_m, self._lake_id, self._reach_id
        max_sea_floor_m = -math.inf if sea_level_m is None else sea_level_m + SEA_TOLERANCE_M
        column_count, last_column = network.grid.columns, self._last_column
        last_row_start = self._last_row * column_count
        search = BestFirstSearch(start, column_count, self._get_surface_m if self.is_blocked is None else self._get_key)
        for cell in search:
            lake_id = lake_ids[cell]
            height_m = network.lakes[lake_id].level_m if lake_id else ground_m[cell]
            if height_m - self.max_level_m > self.max_cut_m:
                return None
            if is_dry := not (lake_id or reach_ids[cell]):
                height_m -= self.incision_m
            if height_m > self.max_level_m:
                height_m = self.max_level_m
            heights_m[cell] = height_m
            is_interior = column_count <= cell < last_row_start and 0 < cell % column_count < last_column
            if is_dry and is_interior and ground_m[cell] >= max_sea_floor_m and not self.find_other_outlet:
                continue  # Most cells cannot be an outlet.
            if outlet := self._find_outlet(cell, height_m, lake_id):
                heights_m[cell] = outlet.level_m
                return self._make_spill(heights_m, search.trace_path(cell), outlet)
            if lake_id in self.fixed_lake_ids:
                self.max_level_m = height_m
        return None

    @staticmethod
    def _make_spill(heights_m: dict[int, float], path: IntArray, outlet: Outlet) -> Spill:
        cells = np.fromiter(heights_m, np.int64)
        levels_m = np.maximum.accumulate(np.fromiter(heights_m.values(), np.float64)[::-1])[::-1].round(3)
        order = cells.argsort()
        return Spill(cells, levels_m, order[cells[order].searchsorted(path)], outlet)

    def _get_surface_m(self, cell: int) -> float:
        lake_id = self._lake_id[cell]
        height_m: float = self.network.lakes[lake_id].level_m if lake_id else self._ground_m[cell]
        return height_m

    def _get_key(self, cell: int) -> float | None:
        assert self.is_blocked is not None
        if not self.is_blocked.item(cell):
            return self._get_surface_m(cell)
        self.max_level_m = min(self.max_level_m, self._get_surface_m(cell) - BARRIER_FREEBOARD_M)
        return None

    def _find_outlet(self, cell: int, height_m: float, lake_id: int) -> Outlet | None:
        network, sea_level_m = self.network, self.parameters.sea_level_m
        if self.find_other_outlet and (outlet := self.find_other_outlet(cell, height_m)):
            return outlet
        is_below_sea = sea_level_m is not None and self._ground_m[cell] < sea_level_m + SEA_TOLERANCE_M and not lake_id
        if sea_level_m is not None and is_below_sea and not network.is_dry_basin.item(cell):
            return Outlet("sea", sea_level_m)
        if lake_id and self._is_independent(lake_id):
            return Outlet("lake", network.lakes[lake_id].level_m, lake_id)
        if (reach := network.reaches.get(self._reach_id[cell])) and self._is_independent(reach):
            indices = np.flatnonzero(network.get_cells(reach) == cell)
            index = int(indices[reach.points[indices, LEVEL].argmin()])
            if (level_m := float(reach.points[index, LEVEL])) <= height_m + JUNCTION_TOLERANCE_M:
                return Outlet("river", level_m, reach=reach, point_index=index)
        row, column = divmod(cell, network.grid.columns)
        if 0 < row < self._last_row and 0 < column < self._last_column:
            return None
        return Outlet("edge", height_m if sea_level_m is None or is_below_sea else max(height_m, sea_level_m))

    def _is_independent(self, water: Reach | int) -> bool:
        """Return whether a reach or a lake drains without `source`."""
        if water not in self._validity:
            network, is_reach = self.network, isinstance(water, Reach)
            reaches = network.list_downstream([water] if isinstance(water, Reach) else network.list_outflows(water))
            # A river that waits for an outlet may yet need that of `source`, unless it lies below an obstacle.
            is_waiting = is_reach and not reaches[0].is_beheaded and not all(map(network.has_outlet, reaches))
            self._validity[water] = self.source not in reaches and not is_waiting
        return self._validity[water]
