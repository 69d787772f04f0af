"""The alignments of the recipe's `paths`: followed as drawn, or routed through their points."""

from itertools import pairwise

import numpy as np

from ..config.sections.roads import Road
from ..geometry.clipping import clip_polyline
from ..geometry.polyline import compute_arc_length_m, resample_polyline
from ..numerics.array_types import FloatArray
from .alignments import ON_GROUND, PATH_RANK, Alignment
from .parameters import POSITION_DECIMALS, RoadParameters
from .planning_surface import PlanningSurface
from .road_network import RoadNetwork
from .road_profiles import fit_profile
from .route_finder import EFFORTS, NODE_HEADINGS, RouteFinder, find_headings, smooth_route
from .route_kernels import HEADING_COUNT, UNREACHED_COST
from .sites import Site, place_site

MAX_POINT_COUNT = 200_000  # Of one path.
MAX_EARTHWORK_M = 24.0  # The deepest cut of a followed path, at full grading.
SMOOTHING_M = 60.0  # At full grading.
MIN_WAYPOINT_SEPARATIONS = 6.0
ONWARD_TURNS = np.array([-8, -4, 0, 4, 8])  # At a waypoint.


def describe_path(index: int, name: str) -> str:
    return f"paths[{index}] ({name})" if name else f"paths[{index}]"


def _select_waypoints(points_m: FloatArray, min_distance_m: float) -> FloatArray:
    """Drop the points that only tessellate a curve, and those too near each other to turn between them."""
    import shapely

    waypoints_m = [points_m[0]]
    if np.diff(compute_arc_length_m(*points_m.T)).min() < min_distance_m:
        points_m = shapely.get_coordinates(shapely.simplify(shapely.LineString(points_m), 0.3 * min_distance_m))
    for point_m in points_m[1:-1]:
        if min(np.square(point_m - other_m).sum() for other_m in (waypoints_m[-1], points_m[-1])) > min_distance_m**2:
            waypoints_m.append(point_m)
    return np.array([*waypoints_m, points_m[-1]])


def _route_path(points_m: FloatArray, finder: RouteFinder, label: str, notes: list[str]) -> FloatArray:
    """Return rows of x and z through the waypoints `points_m`. A leg without a route is straight."""
    parameters, network = finder.parameters, RoadNetwork(finder.parameters)
    sites = [
        place_site(Site("", "", x_m, z_m), finder.surface, parameters) or Site("", "", x_m, z_m)
        for x_m, z_m in _select_waypoints(points_m, MIN_WAYPOINT_SEPARATIONS * parameters.separation_m).tolist()
    ]
    vertices_m, headings = [sites[0].point[None, ::2]], NODE_HEADINGS
    for start, end in pairwise(sites):
        indices = network.add_node(start.point), network.add_node(end.point)
        sources, targets = (np.where(np.arange(len(network.points)) == index, 0.0, UNREACHED_COST) for index in indices)
        routes = (finder.search_vertices(network, sources, targets, effort, headings) for effort in EFFORTS)
        if (route := next((route for route in routes if route is not None), None)) is None:
            position = parameters.format_position(end.x_m, end.z_m)
            notes.append(
                f"{label}: no route within roads.max_grade reaches its point at {position}, so that leg is straight."
            )
            x_m, z_m = resample_polyline(list(np.array([start.point, end.point]).T[::2]), parameters.step_m)
            route = np.column_stack([x_m, x_m, z_m])
        vertices_m.append(route[1:, ::2])
        headings = (find_headings(*np.diff(route[-2:, ::2], axis=0).T) + ONWARD_TURNS) % HEADING_COUNT
        network.add_alignment(Alignment("path", 0.0, PATH_RANK, route, np.full(len(route), ON_GROUND)))
        network.tangents[:] = 0.0
    return smooth_route(np.concatenate(vertices_m), parameters.spacing_m)


def _join_roads(positions_m: FloatArray, roads: list[Alignment], parameters: RoadParameters) -> FloatArray:
    """Move one of `positions_m` onto each of `roads` where the two meet. Return the heights on their beds, else NaN."""
    import shapely

    pinned_m = np.full(len(positions_m), np.nan)
    line, points = shapely.LineString(positions_m), shapely.points(positions_m)
    for road in reversed(roads):
        road_line = shapely.LineString(road.points[:, [0, 2, 1]])
        reach_m = parameters.get_bed_half_width_m(road.width_m) + max(0.6 * parameters.cell_m, parameters.spacing_m)
        shapely.prepare(road_line)
        if not shapely.dwithin(road_line, line, reach_m):
            continue
        indices = np.flatnonzero(shapely.dwithin(road_line, points, reach_m))
        feet = shapely.line_interpolate_point(road_line, shapely.line_locate_point(road_line, points[indices]))
        pinned_m[indices], gaps_m = shapely.get_z(feet), shapely.distance(feet, points[indices])
        for run in np.split(np.arange(len(indices)), np.flatnonzero(np.diff(indices) > 1) + 1):
            if len(run):
                index = indices[run[gaps_m[run].argmin()]]
                junction = road.points[np.square(road.points[:, ::2] - positions_m[index]).sum(axis=1).argmin()]
                pinned_m[index] = junction[1]
                # The shift fades out along the path, so that its points stay evenly spaced.
                shift_m = junction[::2] - positions_m[index]
                weight = 1.0 - np.abs(np.arange(len(positions_m)) - index) * (parameters.spacing_m / (8.0 * reach_m))
                positions_m += np.maximum(weight, 0.0)[:, None] * shift_m
    return pinned_m


def align_paths(
    paths: tuple[Road, ...], first_index: int, existing_roads: list[Alignment], surface: PlanningSurface,
    parameters: RoadParameters,
) -> tuple[list[Alignment], list[str]]:  # fmt: skip
    """Return the alignments of `paths` from `first_index` on, and notes. Each joins the earlier roads that it meets."""
    finder, alignments = RouteFinder(surface, parameters), list[Alignment]()
    notes: list[str] = []
    for index, path in enumerate(paths[first_index:], first_index):
        points_m = np.array([parameters.to_export_position_m(*point_m) for point_m in path.points_m])
        for part_m in clip_polyline(points_m, parameters.size_m, (0, 1)):
            if (length_m := compute_arc_length_m(*part_m.T)[-1]) < 0.01:
                continue
            note_count = len(notes)
            if is_routed := path.routed and length_m > MIN_WAYPOINT_SEPARATIONS * parameters.separation_m:
                part_m = _route_path(part_m, finder, describe_path(index, path.name), notes)
            step_m = max(min(parameters.spacing_m, 0.5 * length_m), length_m / MAX_POINT_COUNT)
            positions_m = np.column_stack(resample_polyline(list(part_m.T), step_m))
            pinned_m = _join_roads(positions_m, existing_roads + alignments, parameters)
            max_earthwork_m, smoothing_m = path.grading * MAX_EARTHWORK_M, path.grading * SMOOTHING_M
            if path.routed:  # The search has limited the earthworks, unless it has failed.
                max_earthwork_m, smoothing_m = (
                    np.inf if is_routed and len(notes) == note_count else MAX_EARTHWORK_M,
                    0.0,
                )
            profile = fit_profile(
                positions_m.round(POSITION_DECIMALS), pinned_m, surface, parameters,
                max_earthwork_m=max_earthwork_m, smoothing_m=smoothing_m,
            )  # fmt: skip
            alignments.append(
                Alignment("path", path.width_m, PATH_RANK + index, profile.points, profile.support, path.name)
            )
    return alignments, notes
