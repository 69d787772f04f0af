"""Fits a network of rivers and lakes to edited ground, and changes only the water that the edit reaches.

A river first moves up or down with the ground. Where it would then have to climb, it is cut in two. The upper part
spills along the lowest way, through any pools that it fills. The lower part runs dry, unless that water returns to it.
"""

import math
from collections import Counter
from dataclasses import replace
from functools import cache
from operator import attrgetter

import numpy as np

from ...geometry.polyline import compute_tangents, resample_polyline, smooth_polyline, subdivide_polyline
from ...numerics.array_types import BoolArray, FloatArray
from ...raster.filters import dilate_3x3
from ...raster.labeling import get_bounding_window
from ..features import CATCHMENT, DEPTH, HALF_WIDTH, LEVEL, X, Z, make_segments, stack_columns
from ..parameters import HydrologyParameters
from .lake_editing import LakeEditor, PlacedLake
from .spill_search import Outlet, Spill, SpillSearch
from .water_network import SOURCE_TOLERANCE_M, Reach, WaterNetwork

MAX_OBSTACLE_M = 0.6  # A river cuts through a lower obstacle.
LEVEL_TOLERANCE_M = 0.005
INCISION_COEFFICIENT = 0.25  # Of a new course, in meters per square root of the width.
MAX_DETOUR_CUT_M = 15.0  # A river crosses level ground if the way around it needs a deeper cut.
MIN_SOURCE_LENGTH_UNITS = 80.0  # A shorter reach above an obstacle is dropped, and the river starts below it.
MAX_OUTFLOW_ATTEMPTS = 3  # A lake that spills directly over the border or into other water has no outflow.
MIN_GORGE_DEPTH_M, GORGE_SLOPE = 2.5, 0.7  # A deeper cut gets walls.
MAX_SPILLS_PER_REACH = 40  # After this many, on average, rivers cut through all obstacles, so that the fitting ends.


class NetworkEditor:
    """Changes `network` in place. No new course crosses `is_locked`, and it avoids `is_level` if it can."""

    def __init__(
        self, network: WaterNetwork, parameters: HydrologyParameters, fine_cell_m: float, is_locked: BoolArray,
        is_level: BoolArray,
    ) -> None:  # fmt: skip
        self.network, self.parameters = network, parameters
        self.gorges: list[FloatArray] = []  # Tables of troughs along the new courses.
        self._lakes = LakeEditor(network, parameters, fine_cell_m, set(network.lakes))
        self._is_edited, self._is_level = np.zeros(network.grid.shape, bool), is_level
        self._pending: dict[Reach, None] = {}
        # The lakes that may lack an outflow, with a point of their previous one.
        self._open_lakes: dict[int, FloatArray | None] = {}
        self._outflow_counts: Counter[int] = Counter()
        self._remaining_spills = MAX_SPILLS_PER_REACH * (len(network.reaches) + 10)
        self._margin_m = max(network.grid.cell_m, fine_cell_m)

        @cache
        def widen_barrier(cell_count: int, has_level: bool) -> BoolArray:
            if cell_count:
                return dilate_3x3(widen_barrier(cell_count - 1, has_level))
            return is_locked | is_level if has_level else is_locked

        self._widen_barrier = widen_barrier
        self._has_barrier = bool(widen_barrier(0, True).any())

    def get_barrier(self, half_width_m: float, *, has_level: bool, margin_cells: int = 0) -> BoolArray:
        """Return the cells through which a river of `half_width_m` would cut locked ground, or level ground too."""
        cell_count = math.ceil((half_width_m + self._margin_m) / self.network.grid.cell_m)
        return self._widen_barrier(cell_count + margin_cells, has_level)

    def apply_offset(self, offset_m: FloatArray, placed_lakes: list[PlacedLake]) -> None:
        """Add the raster `offset_m` to the ground. `fit_rivers` must follow."""
        network = self.network
        self._is_edited |= (is_edited := offset_m != 0)
        network.ground_m += offset_m
        drained = [lake for lake_id in network.lakes if (lake := self._lakes.drain_lake(lake_id, offset_m))]
        sources = {}
        for lake in drained:
            for outflow in network.list_outflows(lake.lake_id):
                outflow.is_beheaded, sources[lake.lake_id] = True, outflow.points[0]
            network.remove_lake(lake.lake_id)
            self._queue_reaches([reach for reach in network.reaches.values() if reach.lake_id == lake.lake_id])
        placed_ids = [lake_id for lake in placed_lakes for lake_id in self._lakes.place_lake(lake)]
        window = network.grid.crop(*get_bounding_window(is_edited, 2)) if is_edited.any() else None
        for reach in network.list_reaches_in(window) if window else []:
            self._move_reach(reach, offset_m)
        self._open_lakes |= dict.fromkeys(self._submerge_rivers(placed_ids))
        for lake in drained:
            lake_ids = self._lakes.refill_lake(lake)
            self._open_lakes |= {lake_id: sources.get(lake_id) for lake_id in self._submerge_rivers(lake_ids)}

    def _queue_reaches(self, reaches: list[Reach]) -> None:
        self._pending |= dict.fromkeys(reaches)

    def _replace_reaches(self, removed: list[Reach], added: list[Reach]) -> None:
        self._queue_reaches(added + self.network.replace_reaches(removed, added))
        for reach in removed:
            self._pending.pop(reach, None)
            self._open_lakes |= dict.fromkeys(self.network.list_sources(reach), reach.points[0])

    def _move_reach(self, reach: Reach, offset_m: FloatArray) -> None:
        """Let `reach` follow the ground, and cut it where it meets a barrier or new sea."""
        network, points = self.network, reach.points
        if len(points) < 2 or not offset_m.ravel()[network.get_cells(reach)].any():
            return
        east, south = compute_tangents(points[:, X], points[:, Z])
        sides_m = np.array([[-1.3], [0.0], [1.3]]) * points[:, HALF_WIDTH]  # The lower bank holds the water.
        shift_m = network.grid.sample_bilinear(offset_m, points[:, X] + sides_m * south, points[:, Z] - sides_m * east)
        points, cells = points.copy(), network.get_cells(reach)
        shift_m = np.maximum(shift_m.min(axis=0), shift_m[1] - 0.8 * points[:, DEPTH])  # It stays above its bed.
        points[:, LEVEL] = (points[:, LEVEL] + shift_m).round(3)
        is_moved = points[:, LEVEL] != reach.points[:, LEVEL]
        self._is_edited.ravel()[cells[is_moved]] = True
        parts = [reach.with_points(points)]
        if self._has_barrier:
            barrier = self.get_barrier(float(points[:, HALF_WIDTH].max()), has_level=True, margin_cells=1)
            is_barred = barrier.ravel()[cells]
            runs = np.cumsum(~is_barred)  # Each run of barred points has one number.
            parts = self._remove_points(parts[0], is_barred & np.isin(runs, runs[is_barred & is_moved]))
        self._replace_reaches([reach], parts)
        for part in parts:
            self._submerge_in_sea(part)

    def _submerge_in_sea(self, reach: Reach) -> None:
        if (sea_level_m := self.parameters.sea_level_m) is not None:
            self._submerge_reach(
                reach, sea_level_m, ~self.network.is_dry_basin.ravel()[self.network.get_cells(reach)], 0
            )

    def _remove_points(self, reach: Reach, is_removed: BoolArray) -> list[Reach]:
        """Return the parts of `reach` between the removed points. All but the last lack an outlet."""
        starts, stops = np.flatnonzero(np.diff(~is_removed, prepend=False, append=False)).reshape(-1, 2).T
        parts = [
            replace(
                reach if stop == len(is_removed) else Reach(reach.points, "river"),
                points=reach.points[start:stop], is_beheaded=reach.is_beheaded or index > 0,
            )
            for index, (start, stop) in enumerate(zip(starts, stops, strict=True))
        ]  # fmt: skip
        return [part for part in parts if len(part.points) > 1]

    def _submerge_rivers(self, lake_ids: list[int]) -> list[int]:
        network = self.network
        for lake_id in lake_ids:
            for reach in network.list_reaches_in((lake := network.lakes[lake_id]).grid):
                is_inside = network.lake_id.ravel()[network.get_cells(reach)] == lake_id
                self._submerge_reach(reach, lake.level_m, is_inside, lake_id)
        return lake_ids

    def _submerge_reach(self, reach: Reach, level_m: float, is_inside: BoolArray, lake_id: int) -> None:
        """Replace `reach` by its parts above and below a lake or, if `lake_id` is 0, the sea."""
        network, points, outlet = self.network, reach.points, "lake" if lake_id else "sea"
        is_submerged = (points[:, LEVEL] <= level_m + LEVEL_TOLERANCE_M) & is_inside
        is_level = np.abs(points[:, LEVEL] - level_m) <= LEVEL_TOLERANCE_M
        if not is_submerged.any():
            return
        first, last = np.flatnonzero(is_submerged)[[0, -1]]
        if lake_id and len(crossing := np.flatnonzero(is_submerged & (points[:, LEVEL] == round(level_m, 3)))) > 1:
            last = crossing[-1]  # The reach has filled this lake. Beyond the sill, it may pass the shore's cells again.
        is_intact = ~self._is_edited.ravel()[network.get_cells(reach)[[0, -1]]]
        if is_intact[1] and first and is_level[first:].all() and (reach.outlet, reach.lake_id) == (outlet, lake_id):
            return
        if is_intact[0] and reach not in self._pending and lake_id and not first and is_level[: last + 1].all():
            return
        overlap = math.ceil(0.7 * network.grid.cell_m / self.parameters.point_spacing_m)
        upper, lower = points[: min(first + overlap, last) + 1].copy(), points[max(last - overlap, first) :].copy()
        upper[:, LEVEL], parts = np.maximum(upper[:, LEVEL], level_m), []
        if first and points[0, LEVEL] > level_m:
            upper[first:, LEVEL] = level_m
            parts.append(Reach(upper, outlet, lake_id, is_beheaded=reach.is_beheaded))
        # Below a steep dam, an outflow starts to fall before it has left the lake's cells.
        is_outflow = points[last, LEVEL] > level_m - SOURCE_TOLERANCE_M or is_level[first]
        if lake_id and last < len(points) - 1 and is_outflow:
            lower[: len(lower) - (len(points) - 1 - last), LEVEL] = level_m
            parts.append(reach.with_points(lower))
        elif last < len(points) - 2:
            parts.append(reach.with_points(points[last + 1 :], is_beheaded=True))
        self._replace_reaches([reach], parts)

    def fit_rivers(self) -> None:
        """Give each river a level that only falls and an outlet, and each lake that they feed an outflow."""
        network = self.network
        while True:
            if flowing := [reach for reach in self._pending if not reach.is_beheaded]:
                del self._pending[reach := max(flowing, key=attrgetter("mouth_catchment_m2"))]
                self._fit_reach(reach)
            elif self._open_lakes:
                self._add_outflow(lake_id := next(iter(self._open_lakes)), self._open_lakes.pop(lake_id))
            elif beheaded := [reach for reach in network.reaches.values() if reach.is_beheaded]:
                trunks = {reach.trunk for reach in beheaded}
                self._remove_dry_reach(next(reach for reach in beheaded if reach not in trunks))
            else:
                return

    def add_river(self, reach: Reach) -> None:
        """Add `reach`, which may cross lakes and the sea. `fit_rivers` must follow."""
        cells = self.network.get_cells(reach)
        self._is_edited.ravel()[cells] = True
        self._replace_reaches([], [reach])
        self._submerge_in_sea(reach)
        lake_ids = np.setdiff1d(self.network.lake_id.ravel()[cells], 0).tolist()
        self._open_lakes = dict.fromkeys(self._submerge_rivers(lake_ids)) | self._open_lakes

    def _add_outflow(self, lake_id: int, source: FloatArray | None) -> None:
        network = self.network
        if (lake := network.lakes.get(lake_id)) is None:
            return
        if outflows := network.list_outflows(lake_id):
            outflows[0].is_beheaded = False
            return self._queue_reaches(outflows[:1])
        mouths = [r.points[-1] for r in network.reaches.values() if r.lake_id == lake_id and not r.is_beheaded]
        self._outflow_counts[lake_id] += 1
        if (sources := mouths + ([] if source is None else [source])) and self._outflow_counts[
            lake_id
        ] <= MAX_OUTFLOW_ATTEMPTS:
            points = max(sources, key=lambda point: point[HALF_WIDTH])[None].copy()
            points[0, [X, Z, LEVEL]] = *lake.deepest_m, lake.level_m
            self._replace_reaches([], [Reach(points, "river")])

    def _remove_dry_reach(self, reach: Reach) -> None:
        """Remove the beheaded `reach` down to its first tributary, or to where its own catchment feeds a river."""
        mouths = [other.points[-1] for other in self.network.reaches.values() if other.trunk is reach]
        gain_m2 = np.minimum.accumulate(reach.points[::-1, CATCHMENT])[::-1] - reach.points[0, CATCHMENT]
        dry_count = int(np.count_nonzero(gain_m2 < self.parameters.compute_min_catchment_m2(1.0)))
        # The catchments are those of the unedited ground, so they must not put a source on the obstacle's flank.
        max_count = math.ceil(MIN_SOURCE_LENGTH_UNITS * self.parameters.unit_m / self.parameters.point_spacing_m)
        is_edited = self._is_edited.ravel()[self.network.get_cells(reach)][dry_count : dry_count + max_count]
        dry_count += int(np.append(is_edited, False).argmin())
        points = reach.points[min([dry_count, *(reach.find_nearest_point(mouth)[1] for mouth in mouths)]) :]
        self._replace_reaches([reach], [reach.with_points(points, is_beheaded=False)] * (len(points) > 1))

    def _fit_reach(self, reach: Reach) -> None:
        points, level_m = reach.points, reach.points[:, LEVEL]
        lowest_m = np.minimum.accumulate(level_m)
        if self._remaining_spills > 0 and (is_blocked := level_m > lowest_m + MAX_OBSTACLE_M).any():
            return self._split_reach(reach, int(is_blocked.argmax()))
        if (level_m > lowest_m).any():  # The unedited reaches keep their levels.
            is_edited = self._is_edited.ravel()[self.network.get_cells(reach)]
            points = points.copy()
            points[:, LEVEL] = np.maximum(
                lowest_m, np.maximum.accumulate(np.where(is_edited, -np.inf, level_m)[::-1])[::-1]
            )
        if len(points) < 2 or (joined := self._join_outlet(reach, points)) is None:
            self._extend_reach(reach, points)
        elif joined is not reach.points:
            self._replace_reaches([reach], [reach.with_points(joined)])

    def _split_reach(self, reach: Reach, obstacle: int) -> None:
        points, level_m, network = reach.points, reach.points[:, LEVEL], self.network
        hollow = obstacle - 1 - int(level_m[:obstacle][::-1].argmin())
        crest = obstacle + int(np.append(np.diff(level_m[obstacle:]) < 0, True).argmax())
        upper = Reach(points[: hollow + 1], "river")
        is_fed = any(
            other.trunk is reach and reach.find_nearest_point(other.points[-1])[1] <= hollow
            for other in network.reaches.values()
        )
        is_fed |= bool(network.list_sources(reach))
        is_kept = is_fed or crest * self.parameters.point_spacing_m > MIN_SOURCE_LENGTH_UNITS * self.parameters.unit_m
        lower = reach.with_points(points[crest:], is_beheaded=is_kept)
        self._replace_reaches([reach], [upper] * is_kept + [lower] * (len(lower.points) > 1))

    def _join_outlet(self, reach: Reach, points: FloatArray) -> FloatArray | None:
        """Return `points`, or a copy that ends on the outlet of `reach`. None if the water cannot get there."""
        mouth, lake = points[-1], self.network.lakes.get(reach.lake_id)
        if reach.trunk is None:
            level_m = lake.level_m if lake else self.parameters.sea_level_m if reach.outlet == "sea" else None
            is_level = level_m is not None and abs(mouth[LEVEL] - level_m) < LEVEL_TOLERANCE_M
            return points if is_level or reach.outlet == "edge" else None
        gap_m, index = reach.trunk.find_nearest_point(mouth)
        junction = reach.trunk.points[index]
        if gap_m < LEVEL_TOLERANCE_M and junction[LEVEL] == mouth[LEVEL]:
            return points
        if junction[LEVEL] > mouth[LEVEL] + MAX_OBSTACLE_M:
            return None
        points = points.copy() if gap_m < LEVEL_TOLERANCE_M else np.vstack([points, mouth])
        points[:, LEVEL] = np.maximum(points[:, LEVEL], junction[LEVEL])
        points[-1, [X, Z, LEVEL]] = junction[[X, Z, LEVEL]]
        return points

    def find_spill(self, source: Reach | None, mouth: FloatArray, max_level_m: float) -> Spill:
        """Return the lowest way from the point `mouth` that respects as many barriers as it can."""
        network, half_width_m = self.network, float(mouth[HALF_WIDTH])
        start, incision_m = int(network.find_cells(mouth[None])[0]), INCISION_COEFFICIENT * math.sqrt(2 * half_width_m)

        def run_search(is_blocked: BoolArray | None, max_cut_m: float = math.inf) -> Spill | None:
            return SpillSearch(
                network, self.parameters, self._lakes.fixed_ids, source, incision_m, max_level_m, max_cut_m, is_blocked
            ).find_spill(start)

        spill = run_search(None)
        assert spill
        if not self._has_barrier:
            return spill
        path, locked = spill.cells[spill.path_indices[1:]], self.get_barrier(half_width_m, has_level=False)
        barrier = self.get_barrier(half_width_m, has_level=True)
        if barrier.ravel()[path].any() or self._is_level.ravel()[spill.cells].any():
            return run_search(barrier, MAX_DETOUR_CUT_M) or (locked.ravel()[path].any() and run_search(locked)) or spill
        return spill

    def _extend_reach(self, reach: Reach, points: FloatArray) -> None:
        """Continue `points`, which are those of `reach`, to an outlet."""
        network, mouth, max_level_m = self.network, points[-1], math.inf
        self._remaining_spills -= 1
        if not self.parameters.water.lakes:  # The river cuts through a dam, and fills a pit only to its own level.
            max_level_m = float(points[self._count_unedited_points(points) - 1, LEVEL])
        if self._lakes.fixed_ids.intersection(network.list_sources(reach)):
            max_level_m = min(max_level_m, float(points[0, LEVEL]))
        spill = self.find_spill(reach, mouth, max_level_m)
        course, outlet = self.trace_course(spill, mouth), spill.outlet
        points = np.vstack([points, course[1:]])
        upstream = points[: len(points) - len(course) + 1, LEVEL]
        np.maximum(upstream, spill.levels_m[0], out=upstream)
        points[:, LEVEL] = np.minimum.accumulate(points[:, LEVEL])
        self._add_gorge(course)
        source_ids = np.setdiff1d(network.lake_id.ravel()[spill.cells[:1]], 0).tolist()
        pool_ids = self._lakes.add_pools(spill, 2.0 * float(mouth[HALF_WIDTH]))
        self._connect_course([reach], points, outlet)
        self._submerge_rivers([lake_id for lake_id in source_ids + pool_ids if lake_id in network.lakes])
        self._open_lakes = dict.fromkeys([*pool_ids, outlet.lake_id]) | self._open_lakes
        self._queue_reaches([other for other in network.reaches.values() if not network.has_outlet(other)])

    def _count_unedited_points(self, points: FloatArray) -> int:
        """Return the number of `points` without the edited ones at their end, but at least 1."""
        return max(len(np.trim_zeros(~self._is_edited.ravel()[self.network.find_cells(points)], "b")), 1)

    def _connect_course(self, removed: list[Reach], points: FloatArray, outlet: Outlet) -> Reach:
        """Replace `removed` by a river along `points`, which takes over a beheaded river that it ends in."""
        trunk, index = outlet.reach, outlet.point_index
        if trunk is None or not trunk.is_beheaded:
            self._replace_reaches(removed, [reach := Reach(points, outlet.kind, outlet.lake_id, trunk)])
            return reach
        reach = trunk.with_points(np.vstack([points, trunk.points[index + 1 :]]), is_beheaded=False)
        remainder = Reach(trunk.points[: index + 1], "river", trunk=reach, is_beheaded=True)
        self._replace_reaches([*removed, trunk], [remainder] * (index > 0) + [reach])
        return reach

    def trace_course(self, spill: Spill, start: FloatArray) -> FloatArray:
        """Return the points of a smooth channel along the path of `spill`, with the width of the point `start`."""
        grid, outlet = self.network.grid, spill.outlet
        indices = spill.path_indices if len(spill.path_indices) > 1 else np.zeros(2, int)
        z_m, x_m = (index * grid.cell_m for index in np.divmod(spill.cells[indices], grid.columns))
        x_m[0], z_m[0] = start[X], start[Z]
        if outlet.reach:
            x_m[-1], z_m[-1] = outlet.reach.points[outlet.point_index, [X, Z]]
        elif outlet.kind == "edge":
            x_m[-1], z_m[-1] = self.parameters.project_to_border(x_m[-1], z_m[-1])
        radius, (east_m, south_m) = max(start[HALF_WIDTH] / grid.cell_m, 1.0), self.parameters.size_m
        x_m, z_m = smooth_polyline(x_m, radius).clip(0.0, east_m), smooth_polyline(z_m, radius).clip(0.0, south_m)
        nodes = subdivide_polyline(np.column_stack([x_m, z_m, spill.levels_m[indices]]), 1)
        columns = resample_polyline(list(nodes.T), self.parameters.point_spacing_m)
        points = np.tile(start, (len(columns[0]), 1))
        points[:, [X, Z, LEVEL]] = np.column_stack(columns).round(3)
        points[:, LEVEL] = np.maximum(points[:, LEVEL], outlet.level_m)
        points[-1, [X, Z, LEVEL]] = round(x_m[-1], 3), round(z_m[-1], 3), outlet.level_m
        return points

    def _add_gorge(self, course: FloatArray) -> None:
        grid = self.network.grid
        x_m, z_m, half_width_m, level_m = course[:, [X, Z, HALF_WIDTH, LEVEL]].T
        cut_m = np.maximum(grid.sample_bilinear(self.network.ground_m, x_m, z_m) - level_m, 0.0)
        reach_m = 2.0 * half_width_m + 2.0 * cut_m / GORGE_SLOPE
        troughs = stack_columns(x_m, z_m, reach_m, half_width_m, level_m + MAX_OBSTACLE_M, 0.0, GORGE_SLOPE, cut_m)
        self.gorges.append(make_segments(troughs)[cut_m[1:] > MIN_GORGE_DEPTH_M])
