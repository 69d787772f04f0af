"""The streets of a settlement. Each leaves the center or a road, and follows the ground until it meets another."""

from itertools import compress

import numpy as np

from ..geometry.polyline import compute_tangents
from ..numerics.array_types import FloatArray
from .alignments import ON_GROUND, STREET_RANK, Alignment
from .parameters import ROAD_WIDTHS_M
from .planning_surface import LOCKED, WET
from .road_profiles import fit_profile, pin_landings
from .route_finder import DIRECTIONS, NODE_HEADINGS, find_headings, smooth_route
from .route_kernels import HEADING_COUNT
from .street_update import Baseline, find_edited_starts, restore_streets
from .surroundings import Surroundings

MIN_GAP_M = 25.0  # Between two streets: room for houses on both.
MIN_START_GAP_M = 38.0  # Between the starts of two streets.
TURNS = np.array([0, -3, 3, -7, 7, -12, 12])  # Per step, in heading units.
MAX_EARTHWORK_M = 2.5
MIN_STEP_COUNT = 2
CANDIDATE_FRACTION = 0.35  # Of the points of a road.
MIN_JUNCTION_COSINE = 0.7
END_POINT_COUNT, MIN_USED_FRACTION = 4, 0.8  # A street that is used for less of its length ends past its last door.


class _StreetBuilder:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings, self._parameters = surroundings, surroundings.parameters
        self._gap_m = max(MIN_GAP_M, self._parameters.separation_m)
        self._points, self._is_joinable = surroundings.site.point[None], np.ones(1, bool)
        self._start_positions_m: list[list[float]] = []
        self.streets: list[Alignment] = []
        for road in surroundings.roads:
            self._add_points(road)

    def _add_points(self, road: Alignment) -> None:
        is_near = (
            self._surroundings.compute_distance_m(*road.points.T[::2])
            < self._surroundings.style.radius_m + 2.0 * self._gap_m
        )
        self._points = np.concatenate([self._points, road.points[is_near]])
        self._is_joinable = np.concatenate([self._is_joinable, road.is_joinable[is_near]])

    def _compute_gaps_m2(self, x_m: float, z_m: float) -> FloatArray:
        return np.asarray(np.square(self._points[:, 0] - x_m) + np.square(self._points[:, 2] - z_m))

    def _compute_offsets_m(self, x_m: FloatArray, y_m: FloatArray | float, z_m: FloatArray) -> FloatArray:
        """Return the height of the ground above `y_m`, or infinity where no street may be."""
        surroundings = self._surroundings
        height_m, flags = surroundings.surface.sample_ground(x_m, z_m)
        is_free = flags & (WET | LOCKED) == 0
        is_free &= surroundings.compute_margin_m(x_m, z_m) > 0.5 * self._gap_m
        is_free &= surroundings.compute_distance_m(x_m, z_m) < surroundings.style.radius_m
        return np.where(is_free, height_m - y_m, np.inf)

    def list_starts(
        self, points: FloatArray, headings: np.ndarray
    ) -> list[tuple[float, int, list[float], list[float]]]:
        """Return the distance from the center, the heading and the first two vertices of the streets that may start."""
        x_m, z_m = (points[:, ::2] + 1.15 * self._gap_m * DIRECTIONS[headings]).T
        is_level = np.abs(self._compute_offsets_m(x_m, points[:, 1], z_m)) < MAX_EARTHWORK_M + 1.0
        columns = (
            self._surroundings.compute_distance_m(*points.T[::2]),
            headings,
            points,
            np.column_stack([x_m, points[:, 1], z_m]),
        )
        return list(zip(*(column[is_level].tolist() for column in columns), strict=True))

    def _extend_street(self, vertices: list[list[float]], heading: int) -> bool:
        """Append to `vertices` until the street is blocked. Return whether it ends on another road."""
        step_m, (x_m, y_m, z_m) = self._parameters.step_m, vertices[-1]
        max_rise_m = 0.8 * self._parameters.max_grade * step_m
        turns = TURNS[np.abs(TURNS) * (self._parameters.min_radius_m / step_m) <= HEADING_COUNT / 6.3]
        # A steady bend keeps the streets of a plain from being straight.
        bend = 7.0 * self._surroundings.hash_to_uniform("street bend", np.array([x_m]), np.array([z_m]))[0] - 3.5
        total_turn = 0
        while len(vertices) * step_m < 1.3 * self._surroundings.style.radius_m and abs(total_turn) < HEADING_COUNT // 3:
            next_x_m, next_z_m = (np.array([x_m, z_m]) + step_m * DIRECTIONS[(heading + turns) % HEADING_COUNT]).T
            offsets_m = self._compute_offsets_m(next_x_m, y_m, next_z_m)
            best = int((np.square(offsets_m) + 0.01 * np.square(turns - bend)).argmin())
            if abs(offsets_m[best]) > max_rise_m + MAX_EARTHWORK_M:
                return False
            gaps_m2 = self._compute_gaps_m2(next_x_m[best], next_z_m[best])
            if gaps_m2.min() < self._gap_m**2:
                point = self._points[index := gaps_m2.argmin()]
                east_m, south_m = point[0] - x_m, point[2] - z_m
                ahead_m = east_m * DIRECTIONS[heading, 0] + south_m * DIRECTIONS[heading, 1]
                is_ahead = ahead_m > MIN_JUNCTION_COSINE * np.sqrt(east_m * east_m + south_m * south_m)
                if is_joined := bool(is_ahead and self._is_joinable[index] and abs(point[1] - y_m) < MAX_EARTHWORK_M):
                    vertices.append(point.tolist())
                return is_joined
            heading, total_turn = (heading + turns[best]) % HEADING_COUNT, total_turn + turns[best]
            x_m, y_m, z_m = next_x_m[best], y_m + min(max(offsets_m[best], -max_rise_m), max_rise_m), next_z_m[best]
            vertices.append([x_m, y_m, z_m])
        return False

    def add_street(self, heading: int, start: list[float], second: list[float]) -> Alignment | None:
        parameters, surface = self._parameters, self._surroundings.surface
        offsets_m = ((x_m - second[0], z_m - second[2]) for x_m, z_m in self._start_positions_m)
        if any(east_m * east_m + south_m * south_m < MIN_START_GAP_M**2 for east_m, south_m in offsets_m):
            return None
        if self._compute_gaps_m2(second[0], second[2]).min() < self._gap_m**2:
            return None
        is_joined = self._extend_street(vertices := [start, second], heading)
        if len(vertices) < 2 + MIN_STEP_COUNT and not is_joined:
            return None
        positions_m = smooth_route(np.array(vertices)[:, ::2], parameters.spacing_m)
        pinned_m = pin_landings(positions_m, start[1], vertices[-1][1] if is_joined else np.nan, parameters.landing_m)
        profile = fit_profile(positions_m, pinned_m, surface, parameters)
        if (
            profile.max_grade > parameters.max_grade
            or profile.max_cut_m > 2.0 * MAX_EARTHWORK_M
            or (profile.support != ON_GROUND).any()
        ):
            return None
        rank = self.streets[-1].rank + 1 if self.streets else STREET_RANK
        self.append_street(Alignment("street", ROAD_WIDTHS_M["street"], rank, profile.points, profile.support))
        self._start_positions_m.append(second[::2])
        return self.streets[-1]

    def append_street(self, street: Alignment) -> None:
        self.streets.append(street)
        self._add_points(street)

    def list_road_starts(self, road: Alignment) -> list[tuple[float, int, list[float], list[float]]]:
        x_m, _, z_m = road.points.T
        is_start = road.is_joinable & (self._surroundings.hash_to_uniform("streets", x_m, z_m) < CANDIDATE_FRACTION)
        is_start[[0, -1]] = False
        east, south = (component[is_start] for component in compute_tangents(x_m, z_m))
        headings = np.concatenate([find_headings(-south, east), find_headings(south, -east)])
        return self.list_starts(np.tile(road.points[is_start], (2, 1)), headings)


def plan_streets(surroundings: Surroundings, baseline: Baseline | None) -> list[Alignment]:
    """Return the streets, which start as near to the center as they can. Those of `baseline` stay if they can."""
    builder = _StreetBuilder(surroundings)
    for kept_street in restore_streets(surroundings, baseline) if baseline else ():
        builder.append_street(kept_street)
    starts = builder.list_starts(np.tile(surroundings.site.point, (len(NODE_HEADINGS), 1)), NODE_HEADINGS)
    for road in surroundings.roads + builder.streets:
        starts += builder.list_road_starts(road)
    if baseline and starts:
        first_points, second_points = np.array([start[2:] for start in starts]).swapaxes(0, 1)
        starts = list(compress(starts, find_edited_starts(first_points, second_points, surroundings, baseline)))
    starts.sort(reverse=True)
    while starts and len(builder.streets) < surroundings.style.max_street_count:
        if street := builder.add_street(*starts.pop()[1:]):
            starts = sorted(starts + builder.list_road_starts(street), reverse=True)
    return builder.streets


def trim_streets(streets: list[Alignment], roads: list[Alignment], doors_m: FloatArray) -> list[Alignment]:
    """Return `streets` without their ends that serve neither one of `doors_m` nor a later street."""
    if not streets:
        return []
    points_m = np.concatenate([road.points[:, ::2] for road in streets + roads])
    starts = np.cumsum([0, *(len(street.points) for street in streets)])
    is_used = np.zeros(len(points_m), bool)
    gaps_m2 = np.square(doors_m[:, :1] - points_m[:, 0]) + np.square(doors_m[:, 1:] - points_m[:, 1])
    is_used[gaps_m2.argmin(axis=1)] = True
    trimmed = []
    for street, start in zip(streets[::-1], starts[-2::-1].tolist(), strict=True):
        point_count = len(street.points)
        if len(indices := np.flatnonzero(is_used[start : start + point_count])):
            if (stop := int(indices[-1]) + END_POINT_COUNT) < MIN_USED_FRACTION * point_count:
                point_count = stop
            trimmed.append(street.select_points(0, point_count))
            is_used |= (points_m[:, None] == trimmed[-1].points[[0, -1], ::2]).all(axis=2).any(axis=1)
    return trimmed[::-1]
