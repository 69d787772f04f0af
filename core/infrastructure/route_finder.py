"""Finds one road between two sets of points of a network."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.polyline import resample_polyline, subdivide_polyline
from ..numerics.array_math import bearing_to_vector
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.parallel import raise_if_cancelled
from ..raster.distance_transform import compute_distance_transform
from ..raster.filters import compute_slope
from ..raster.grid import Grid
from . import route_kernels as kernels
from .alignments import compute_distances_m, compute_point_keys
from .parameters import POSITION_DECIMALS, WATER_CLEARANCE_M, RoadParameters
from .planning_surface import WET, PlanningSurface
from .road_network import RoadNetwork
from .road_profiles import Profile, fit_profile, measure_grades, pin_landings
from .route_kernels import HEADING_COUNT, UNREACHED_COST

DIRECTIONS = np.array([bearing_to_vector(360 * heading / HEADING_COUNT) for heading in range(HEADING_COUNT)])
MAX_TURN = HEADING_COUNT // 8  # Per step.
NODE_HEADINGS = np.arange(0, HEADING_COUNT, HEADING_COUNT // 16)
COARSE_CELL_STEPS = 3
COARSE_WATER_COST = 0.4 * kernels.WATER_COST  # A road may pass a wet cell without crossing its water.
OPEN_WATER_COST_PER_M = 2.0 * kernels.SPAN_COST_PER_M  # Times the distance from the shore: half as much as the span.
SOURCE_SEPARATIONS = 1.15  # The length of a road's first segment.
MAX_SOURCE_COUNT = 4000
STEEP_END_COST, STEEP_END_SEPARATIONS = 500.0, 4.0


@dataclass(frozen=True)
class SearchEffort:
    grade_fraction: float  # Of the design grade. Smoothing shortens a route, and the profile needs some freedom.
    greed: float
    corridor_slack: float
    max_state_count: int
    max_estimate: float = UNREACHED_COST  # No search starts if the coarse cost is higher.


EFFORTS = (
    SearchEffort(0.907, 1.9, 1.3, 1 << 16),
    SearchEffort(0.876, 2.5, 1.6, 1 << 19),
    SearchEffort(0.742, 4.0, 3.0, 1 << 20),
    SearchEffort(0.742, 12.0, 3.0, 1 << 21),  # Across a high range, the estimate is far too low.
)


@dataclass(frozen=True, eq=False)
class CoarseCosts:
    grid: Grid
    height_m: FloatArray
    unit_cost: FloatArray


def find_headings(east: FloatArray, south: FloatArray) -> IntArray:
    """Return the index of the row of DIRECTIONS that is nearest to each vector."""
    return np.asarray((DIRECTIONS[:, 0] * east[:, None] + DIRECTIONS[:, 1] * south[:, None]).argmax(axis=1))


def smooth_route(vertices_m: FloatArray, spacing_m: float) -> FloatArray:
    """Return evenly spaced rows of x and z along a smooth curve. It keeps the directions of both end segments."""
    vertices_m = vertices_m.copy()
    vertices_m[2:-2] = 0.25 * (vertices_m[1:-3] + vertices_m[3:-1]) + 0.5 * vertices_m[2:-2]
    curve_m = subdivide_polyline(vertices_m, 3)
    return np.column_stack(resample_polyline(list(curve_m.T), spacing_m)).round(POSITION_DECIMALS)


def _approaches_itself(vertices: FloatArray, separation_m: float) -> bool:
    """Return whether two vertices are too near that lie farther apart along the route than the search checks."""
    lag = kernels.CHECKED_ANCESTOR_COUNT
    return bool(np.triu(compute_distances_m(vertices[:-lag, None], vertices[lag:]) < separation_m).any())


class RouteFinder:
    def __init__(self, surface: PlanningSurface, parameters: RoadParameters) -> None:
        self.surface, self.parameters = surface, parameters
        max_turn = min(int(parameters.step_m / parameters.min_radius_m / math.tau * HEADING_COUNT), MAX_TURN)
        turns = {sign * max(round(max_turn * fraction), 1) for fraction in (0.125, 0.4, 1.0) for sign in (1, -1)}
        self._turns = np.array(sorted({0, *turns}), np.int64)

    @cached_property
    def _coarse(self) -> CoarseCosts:
        surface = self.surface
        stride = max(round(COARSE_CELL_STEPS * self.parameters.step_m / surface.grid.cell_m), 1)
        rows, columns = (np.arange(0, count - 1 + stride, stride).clip(0, count - 1) for count in surface.grid.shape)
        grid, samples = Grid(len(columns), len(rows), stride * surface.grid.cell_m), np.ix_(rows, columns)
        height_m = np.maximum(surface.height_m[samples], surface.water_level_m[samples])
        wet_counts = surface.flags & WET
        for axis, indices in enumerate((rows, columns)):
            wet_counts = np.add.reduceat(wet_counts, np.maximum(indices - stride // 2, 0), axis, np.int32)
        slope = compute_slope(height_m, grid.cell_m).astype(np.float64)
        linear_cost, squared_cost = kernels.ESTIMATED_SLOPE_COSTS
        unit_cost = 1.0 + slope * (linear_cost + squared_cost * slope) + COARSE_WATER_COST / stride**2 * wet_counts
        if (is_open_water := wet_counts >= stride * stride).any():
            shore_distance_m = grid.cell_m * compute_distance_transform(~is_open_water).astype(np.float64)
            unit_cost += OPEN_WATER_COST_PER_M * np.minimum(shore_distance_m, grid.span_m)
        border_m = surface.grid.compute_border_distance_m(*grid.get_positions_m())
        unit_cost += kernels.BORDER_COST * np.clip(1.0 - border_m / kernels.BORDER_M, 0.0, 1.0)
        return CoarseCosts(grid, height_m.astype(np.float64), unit_cost)

    def _rasterize_costs(self, points: FloatArray, costs: FloatArray) -> FloatArray:
        """Return, at the coarse samples around `points`, the lowest sum of `costs` and the distance."""
        grid, x_m, z_m = self._coarse.grid, points[:, 0], points[:, 2]
        raster = np.full(grid.shape, UNREACHED_COST)
        for rows, columns, _ in grid.compute_bilinear_weights(x_m, z_m):
            grade_length_m = (self._coarse.height_m[rows, columns] - points[:, 1]) / self.parameters.max_grade
            gaps_m2 = (
                np.square(columns * grid.cell_m - x_m)
                + np.square(rows * grid.cell_m - z_m)
                + grade_length_m * grade_length_m
            )
            np.minimum.at(raster, (rows, columns), costs + np.sqrt(gaps_m2))
        return raster

    def _list_sources(
        self, network: RoadNetwork, source_costs: FloatArray, start_headings: IntArray
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """Return the point index, the heading and the first state of each way to leave the network."""
        indices = np.flatnonzero((source_costs < UNREACHED_COST) & network.is_joinable)
        indices = indices[np.argsort(source_costs[indices], kind="stable")[:MAX_SOURCE_COUNT]]
        is_node = ~network.tangents[indices].any(axis=1)
        # Half of the sides suffice. Their position selects them, as an index changes with every edit elsewhere.
        nodes, sides = indices[is_node], indices[~is_node & (compute_point_keys(network.points[indices]) % 2 == 0)]
        east, south = network.tangents[sides].T
        normals = find_headings(-south, east)
        indices = np.concatenate([nodes.repeat(len(start_headings)), sides, sides])
        headings = np.concatenate([np.tile(start_headings, len(nodes)), normals, normals + HEADING_COUNT // 2])
        headings %= HEADING_COUNT
        length_m = SOURCE_SEPARATIONS * self.parameters.separation_m
        starts_m, y_m = network.points[indices, ::2], network.points[indices, 1]
        x_m, z_m = (starts_m + length_m * DIRECTIONS[headings]).T
        offset_m = self.surface.sample_height_m(x_m, z_m) - y_m
        unit_cost = 1.0 + kernels.EARTHWORK_COST * offset_m * offset_m
        unit_cost += kernels.WATER_COST * self.surface.has_flag(WET, x_m, z_m)
        cost = source_costs[indices] + length_m * unit_cost + np.abs(offset_m) / self.parameters.max_grade
        is_free = (network.find_conflicts(x_m, z_m) < 0) & (self.surface.grid.compute_border_distance_m(x_m, z_m) > 0)
        for t in (0.5, 1.0):
            level_m = self.surface.sample_water_level_m(*(starts_m + t * length_m * DIRECTIONS[headings]).T)
            max_rise_m = self.parameters.design_grade * max(t * length_m - self.parameters.landing_m, 0.0)
            is_free &= level_m + WATER_CLEARANCE_M <= y_m + max_rise_m + kernels.MAX_WATER_DEFICIT_M
        states = np.column_stack([x_m, y_m, z_m, cost, cost, y_m, np.zeros_like(cost)])
        return indices[is_free], headings[is_free], states[is_free]

    def search_vertices(
        self, network: RoadNetwork, source_costs: FloatArray, target_costs: FloatArray, effort: SearchEffort,
        start_headings: IntArray = NODE_HEADINGS, end_direction: FloatArray | None = None,
    ) -> FloatArray | None:  # fmt: skip
        """Return the rows of x, y and z of a route, or None. The costs are per point of `network`.

        The route leaves a node in one of `start_headings`, and arrives along the unit vector `end_direction`, if any.
        """
        raise_if_cancelled()
        surface, parameters, coarse = self.surface, self.parameters, self._coarse
        indices, headings, sources = self._list_sources(network, source_costs, start_headings)
        target_costs = np.where(network.is_joinable, target_costs, UNREACHED_COST)
        is_target, grade = target_costs < UNREACHED_COST, effort.grade_fraction * parameters.design_grade
        if not len(indices) or not is_target.any():
            return None
        cost_to_go = self._rasterize_costs(network.points[is_target], target_costs[is_target])
        start_cost = self._rasterize_costs(sources, sources[:, kernels.COST])
        kernels.compute_cost_to_go(
            coarse.height_m, coarse.unit_cost, coarse.grid.cell_m, grade, start_cost, effort.corridor_slack, cost_to_go
        )
        if (start_cost + cost_to_go).min() >= effort.max_estimate:
            return None
        states = np.empty((effort.max_state_count, sources.shape[1]))
        links = np.empty((effort.max_state_count, kernels.IS_DONE + 1), np.int32)
        states[: len(sources)], links[: len(sources)] = sources, 0
        links[: len(sources), kernels.HEADING] = headings
        # A source's cost is weighted like the estimate, which would otherwise favor the sources near the target.
        states[: len(sources), kernels.COST] += (effort.greed - 1.0) * source_costs[indices]
        end_east, end_south = (0.0, 0.0) if end_direction is None else end_direction.tolist()
        state, target = kernels.search_route(
            surface.height_m, surface.water_level_m, surface.flags, surface.grid.cell_m, cost_to_go, coarse.grid.cell_m,
            network.points, target_costs, network.nearest, network.index_cell_m, DIRECTIONS, self._turns,
            parameters.step_m, parameters.separation_m, grade, parameters.max_grade, end_east, end_south, effort.greed,
            len(sources), states, links, np.zeros(2 * effort.max_state_count, np.int32),
        )  # fmt: skip
        if state < 0:
            return None
        chain = [state]
        while chain[-1] >= len(sources):
            chain.append(int(links[chain[-1], kernels.PARENT]))
        vertices = [network.points[indices[chain[-1]]], states[chain[::-1], :3], network.points[target]]
        if end_direction is not None:
            vertices.insert(2, vertices[2] - 0.5 * parameters.separation_m * np.array([end_east, 0.0, end_south]))
        return np.vstack(vertices)

    def find_road(
        self, network: RoadNetwork, source_costs: FloatArray, target_costs: FloatArray, *, can_ford: bool,
        efforts: tuple[SearchEffort, ...] = EFFORTS, start_headings: IntArray = NODE_HEADINGS,
        end_direction: FloatArray | None = None,
    ) -> Profile | None:  # fmt: skip
        """Return the first road that meets the limits, else the best one, or None if there is no route."""
        candidates = []
        for effort in efforts:
            vertices = self.search_vertices(network, source_costs, target_costs, effort, start_headings, end_direction)
            if vertices is None:
                continue
            positions_m = smooth_route(vertices[:, ::2], self.parameters.spacing_m)
            pinned_m = pin_landings(positions_m, vertices[0, 1], vertices[-1, 1], self.parameters.landing_m)
            profile = fit_profile(positions_m, pinned_m, self.surface, self.parameters, can_ford=can_ford)
            is_looped = _approaches_itself(vertices, self.parameters.separation_m)
            if profile.max_grade <= self.parameters.max_grade and not is_looped:
                return profile
            candidates.append(((is_looped, profile.max_grade), profile))
            # A junction's height may be out of reach, as just below a bridge, so the next search prefers another.
            distances_m = compute_distances_m(network.points, profile.points[measure_grades(profile.points).argmax()])
            penalty = STEEP_END_COST * (distances_m < STEEP_END_SEPARATIONS * self.parameters.separation_m)
            source_costs, target_costs = source_costs + penalty, target_costs + penalty
        return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else None
