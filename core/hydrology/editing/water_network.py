"""The rivers and lakes of a world as a graph that an edit can change, with the coarse ground on which it routes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...graph import Bounds
from ...numerics.array_types import BoolArray, FloatArray, IntArray
from ...raster.grid import Grid
from ..features import CATCHMENT, HALF_WIDTH, LEVEL, X, Z
from ..lakes import LakeBasin
from ..layers import WaterClass, WaterLayers

SOURCE_TOLERANCE_M = 0.03  # A river that starts this close to a lake's level, and near it, drains it.
MARGIN_CELLS = 4.0  # Of a window, within which other bounds count as intersecting it.
SOURCE_LEVEL = 4  # The column of `WaterNetwork.reach_table` after the bounds.


@dataclass(eq=False)
class Reach:
    """One river. An edit replaces it and never modifies its points."""

    points: FloatArray  # Rows with the columns of a channel table.
    outlet: str  # "sea", "edge", "lake" or "river".
    lake_id: int = 0  # Of the outlet.
    trunk: "Reach | None" = None  # The outlet. None if that has been removed.
    is_beheaded: bool = False  # It has lost its source, and runs dry unless other water enters it.

    @cached_property
    def bounds_m(self) -> FloatArray:
        """West, north, east and south, including the width."""
        positions_m, margin_m = self.points[:, :2], 2.0 * self.points[:, HALF_WIDTH].max()
        return np.concatenate([positions_m.min(axis=0) - margin_m, positions_m.max(axis=0) + margin_m])

    @cached_property
    def mouth_catchment_m2(self) -> float:
        return float(self.points[-1, CATCHMENT])

    def with_points(self, points: FloatArray, *, is_beheaded: bool | None = None) -> "Reach":
        return replace(self, points=points, is_beheaded=self.is_beheaded if is_beheaded is None else is_beheaded)

    def find_nearest_point(self, point: FloatArray) -> tuple[float, int]:
        """Return the distance to the nearest of the points, and its index."""
        squares_m2 = np.square(self.points[:, X] - point[X]) + np.square(self.points[:, Z] - point[Z])
        return float(np.sqrt(squares_m2.min())), int(squares_m2.argmin())


@dataclass(eq=False)
class WaterNetwork:
    grid: Grid
    ground_m: FloatArray  # The surface of each river counts as ground.
    lake_id: IntArray
    reach_id: IntArray  # The key in `reaches` of the river through each cell. Any other key but 0 marks a bed.
    is_dry_basin: BoolArray
    reaches: dict[int, Reach]
    lakes: dict[int, LakeBasin]
    next_reach_id: int = 1
    # By key in `reaches`: the bounds and the level of the source. They are NaN for any other key.
    reach_table: FloatArray = field(default_factory=lambda: np.empty((0, SOURCE_LEVEL + 1)))
    reach_keys: dict[Reach, int] = field(default_factory=dict)
    reach_cells: dict[Reach, IntArray] = field(default_factory=dict)  # The result of `find_cells` for its points.

    @classmethod
    def from_water(
        cls, water: WaterLayers, rivers: Iterable[tuple[FloatArray, str]], lakes: dict[int, LakeBasin],
        is_dry_basin: BoolArray,
    ) -> "WaterNetwork":  # fmt: skip
        """`water` is on the coarse grid. `rivers` has the channel table and the `River.into` of each."""
        ground_m = np.where(water.water_class == WaterClass.RIVER, water.surface_m, water.height_m).astype(np.float64)
        reach_id = -(water.water_class == WaterClass.RIVER).astype(np.int32)
        network = cls(water.grid, ground_m, water.lake_id.copy(), reach_id, is_dry_basin, {}, lakes)
        links = [(points, *into.partition(":")[::2]) for points, into in rivers]
        reaches = [Reach(points, outlet) for points, outlet, _ in links]
        for reach, (_, outlet, index) in zip(reaches, links, strict=True):
            reach.lake_id = int(index) + 1 if outlet == "lake" else 0
            reach.trunk = reaches[int(index)] if outlet == "river" else None
            network.add_reach(reach)
        return network

    def copy(self) -> "WaterNetwork":
        """Return a network that shares only the points and the lake basins with this one."""
        clones = {reach: Reach.__new__(Reach) for reach in self.reaches.values()}
        for reach, clone in clones.items():
            vars(clone).update(vars(reach), trunk=reach.trunk and clones[reach.trunk])
        return replace(
            self, ground_m=self.ground_m.copy(), lake_id=self.lake_id.copy(), reach_id=self.reach_id.copy(),
            reaches={key: clones[reach] for key, reach in self.reaches.items()}, lakes=dict(self.lakes),
            reach_table=self.reach_table.copy(), reach_keys={clones[r]: key for key, r in self.reaches.items()},
            reach_cells={clone: self.reach_cells[reach] for reach, clone in clones.items()},
        )  # fmt: skip

    def find_cells(self, points: FloatArray) -> IntArray:
        """Return the flat index of the cell that is nearest to each of `points`."""
        rows, columns = self.grid.find_nearest_samples(points[:, X], points[:, Z])
        return np.asarray(rows * self.grid.columns + columns)

    def get_cells(self, reach: Reach) -> IntArray:
        """Return `find_cells(reach.points)`."""
        return self.reach_cells[reach] if reach in self.reach_cells else self.find_cells(reach.points)

    def add_reach(self, reach: Reach) -> None:
        key, cells, ground_m = self.next_reach_id, self.find_cells(reach.points), self.ground_m.ravel()
        self.reaches[key], self.reach_keys[reach], self.reach_cells[reach] = reach, key, cells
        self.next_reach_id += 1
        if key >= len(self.reach_table):
            self.reach_table = np.pad(self.reach_table, ((0, key + 1), (0, 0)), constant_values=np.nan)
        self.reach_table[key] = *reach.bounds_m, reach.points[0, LEVEL]
        self.reach_id.ravel()[cells] = key
        is_land = self.lake_id.ravel()[cells] == 0
        ground_m[cells[is_land]] = np.inf
        np.minimum.at(ground_m, cells[is_land], reach.points[is_land, LEVEL])

    def replace_reaches(self, removed: list[Reach], added: list[Reach]) -> list[Reach]:
        """Return the tributaries of `removed`, which now join those of `added` that pass their mouths, if any."""
        for key in filter(None, (self.reach_keys.pop(reach, None) for reach in removed)):
            del self.reaches[key]
            self.reach_table[key] = np.nan
        for reach in added:
            self.add_reach(reach)
        tributaries = [reach for reach in self.reaches.values() if reach.trunk in removed]
        for tributary in tributaries:
            mouth = tributary.points[-1]
            max_gap_m = 0.5 * self.grid.cell_m + mouth[HALF_WIDTH]
            gaps_m = {reach: reach.find_nearest_point(mouth)[0] for reach in added}
            trunks = (reach for reach in sorted(added, key=gaps_m.__getitem__) if gaps_m[reach] <= max_gap_m)
            tributary.trunk = next((reach for reach in trunks if not self.drains_into(reach, tributary)), None)
        return tributaries

    def _select_reaches(self, is_selected: BoolArray) -> list[Reach]:
        return [self.reaches[key] for key in is_selected.nonzero()[0].tolist()]

    def list_reaches_in(self, window: Grid) -> list[Reach]:
        """Return the reaches whose bounds intersect `window`, on any grid."""
        return self._select_reaches(intersect_bounds(self.reach_table, window))

    def _is_outflow(self, reach: Reach, lake_id: int) -> bool:
        """`reach` starts at the level of the lake."""
        west_m, north_m, east_m, south_m = get_padded_bounds_m(self.lakes[lake_id].grid)
        x_m, z_m = reach.points.item(0, X), reach.points.item(0, Z)
        return reach.lake_id != lake_id and west_m <= x_m <= east_m and north_m <= z_m <= south_m

    def list_outflows(self, lake_id: int) -> list[Reach]:
        is_level = np.abs(self.reach_table[:, SOURCE_LEVEL] - self.lakes[lake_id].level_m) < SOURCE_TOLERANCE_M
        return [reach for reach in self._select_reaches(is_level) if self._is_outflow(reach, lake_id)]

    def list_sources(self, reach: Reach) -> list[int]:
        """Return the ids of the lakes that `reach` drains."""
        level_m = reach.points.item(0, LEVEL)
        return [
            lake_id
            for lake_id, lake in self.lakes.items()
            if abs(level_m - lake.level_m) < SOURCE_TOLERANCE_M and self._is_outflow(reach, lake_id)
        ]

    def list_downstream(self, reaches: list[Reach]) -> list[Reach]:
        """Return `reaches` and all that they drain into, through lakes too."""
        visited, stack = dict.fromkeys(reaches), list(reaches)
        while stack:
            reach = stack.pop()
            receivers = self.list_outflows(reach.lake_id) if reach.lake_id in self.lakes else [reach.trunk]
            stack += (unvisited := [receiver for receiver in receivers if receiver and receiver not in visited])
            visited |= dict.fromkeys(unvisited)
        return list(visited)

    def drains_into(self, reach: Reach, other: Reach) -> bool:
        return other in self.list_downstream([reach])

    def has_outlet(self, reach: Reach) -> bool:
        return reach.outlet in ("sea", "edge") or reach.lake_id in self.lakes or reach.trunk is not None

    def find_lake_cells(self, lake_id: int) -> IntArray:
        window = self.lakes[lake_id].grid
        return self.to_cells(self.lake_id[self.grid.get_slices(window)] == lake_id, window)

    def to_cells(self, mask: BoolArray, window: Grid) -> IntArray:
        """Return the flat indices of the true samples of `mask`, which is on `window`."""
        rows, columns = np.nonzero(mask)
        return np.asarray((rows + window.first_row) * self.grid.columns + columns + window.first_column)

    def remove_lake(self, lake_id: int) -> None:
        self.lake_id.ravel()[self.find_lake_cells(lake_id)] = 0
        del self.lakes[lake_id]

    def list_rivers(self) -> list[tuple[FloatArray, str]]:
        """Return the channel table and the `River.into` of each river."""
        lake_names = {lake_id: f"lake:{index}" for index, lake_id in enumerate(self.lakes)}
        river_names = {reach: f"river:{index}" for index, reach in enumerate(self.reaches.values())}
        return [
            (reach.points, river_names[reach.trunk] if reach.trunk else lake_names.get(reach.lake_id, reach.outlet))
            for reach in self.reaches.values()
        ]


def get_bounds_m(window: Grid) -> FloatArray:
    """Return the west, north, east and south of `window`."""
    return np.array(get_padded_bounds_m(window, 0.0))


def get_padded_bounds_m(window: Grid, margin_cells: float = MARGIN_CELLS) -> Bounds:
    (row, column), (width_m, depth_m), margin_m = window.start_indices, window.size_m, margin_cells * window.cell_m
    west_m, north_m = column * window.cell_m, row * window.cell_m
    return west_m - margin_m, north_m - margin_m, west_m + width_m + margin_m, north_m + depth_m + margin_m


def intersect_bounds(bounds_m: FloatArray, window: Grid) -> BoolArray:
    """Return whether each row of west, north, east and south comes within MARGIN_CELLS of `window`."""
    west_m, north_m, east_m, south_m = get_padded_bounds_m(window)
    is_near = (bounds_m[:, 0] <= east_m) & (bounds_m[:, 2] >= west_m)
    return np.asarray(is_near & (bounds_m[:, 1] <= south_m) & (bounds_m[:, 3] >= north_m))
