"""Finds a road that shortens the route between two nodes of a network."""

from dataclasses import dataclass, replace

import numpy as np

from ..numerics.array_types import FloatArray
from .alignments import compute_distances_m, compute_point_key
from .road_graph import RoadGraph
from .road_network import RoadNetwork
from .road_profiles import Profile
from .route_finder import EFFORTS, RouteFinder
from .route_kernels import UNREACHED_COST

EFFORT = replace(EFFORTS[0], greed=2.0, max_state_count=1 << 15)
MAX_COST_PER_M = 2.0
ROAD_COST = 0.8  # Per meter of existing road.


@dataclass(frozen=True, eq=False)
class Shortcut:
    profile: Profile
    route_length_m: float  # With the existing roads at both ends.


def _measure_road_distances_m(network: RoadNetwork, graph: RoadGraph, index: int, max_distance_m: float) -> FloatArray:
    """Return the distance along the roads from the node `index` to each point, or infinity beyond the maximum."""
    distances_m = np.full(len(network.points), np.inf)
    for edge, edge_distances_m in graph.list_nearby_edges(compute_point_key(network.points[index]), max_distance_m):
        np.minimum.at(distances_m, network.find_points(edge.points), edge_distances_m)
    return distances_m


def find_shortcut(
    finder: RouteFinder, network: RoadNetwork, graph: RoadGraph, start: int, end: int, max_length_m: float
) -> Shortcut | None:
    """Return a route of at most `max_length_m`, or None. It uses existing roads, rather than running beside them."""
    parameters, points = finder.parameters, network.points
    start_m, end_m = (_measure_road_distances_m(network, graph, index, max_length_m) for index in (start, end))
    source_costs, target_costs = (
        np.where(
            (near_m < far_m) & (near_m + compute_distances_m(points, points[index]) < max_length_m),
            ROAD_COST * near_m,
            UNREACHED_COST,
        )
        for near_m, far_m, index in ((start_m, end_m, end), (end_m, start_m, start))
    )
    effort = replace(EFFORT, max_estimate=MAX_COST_PER_M * max_length_m)
    profile = finder.find_road(network, source_costs, target_costs, can_ford=False, efforts=(effort,))
    if not profile or profile.max_grade > parameters.max_grade:
        return None
    first, last = network.find_points(profile.points[[0, -1]])
    length_m = float(start_m[first] + len(profile.points) * parameters.spacing_m + end_m[last])
    return Shortcut(profile, length_m) if length_m <= max_length_m else None
