"""Adapts the network of the unedited world to the edits. Only the stretches that they invalidate are rerouted."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from .alignments import NETWORK_RANK, Alignment, compute_distances_m, compute_point_key, find_runs
from .network_planning import (
    EXISTING_ROAD_COST,
    NetworkPlan,
    NetworkPlanner,
    get_site_keys,
    promote_main_roads,
)
from .parameters import RoadParameters
from .planning_surface import PlanningSurface
from .road_gaps import Gap, find_gaps, list_stubs, refit_edge
from .road_graph import RoadGraph, remove_dead_ends
from .route_finder import EFFORTS, NODE_HEADINGS, find_headings
from .route_kernels import HEADING_COUNT, UNREACHED_COST
from .shortcuts import find_shortcut
from .sites import Site

SETTLED_RADIUS_M = 240.0  # Beyond this distance from its center, a road has no effect on a settlement's streets.
NODE_RADIUS_SEPARATIONS = 5.0  # A road to a node may join the other roads within this distance of it.
MAX_DETOUR_RATIO = 3.0
STUB_TURNS = np.array([-2, 0, 2])


@dataclass(frozen=True, eq=False)
class _Terminal:
    """A point of the network at which a gap ends."""

    index: int
    edge: Alignment  # The one that has the gap.
    direction: FloatArray | None = None  # At the end of a stub: the unit vector into the gap.


class _GapGroups:
    """The sets of terminals that the gaps have disconnected. Gaps that meet at a removed junction share a set."""

    def __init__(self, planner: NetworkPlanner, moved_indices: dict[int, int]) -> None:
        """`moved_indices` has the point of each moved site, by the key of its former position."""
        self._network, self._moved_indices = planner.network, moved_indices
        self._links: list[tuple[_Terminal | int, _Terminal | int]] = []  # An int is the key of a removed junction.

    def _find_terminal(self, edge: Alignment, point_index: int, inward_step: int) -> _Terminal | int:
        key = compute_point_key(edge.points[point_index])
        if (index := self._network.find_point(key)) is None:
            return _Terminal(self._moved_indices[key], edge) if key in self._moved_indices else key
        if not 0 < point_index < len(edge.points) - 1:
            return _Terminal(index, edge)
        offset_m = (edge.points[point_index] - edge.points[point_index - inward_step])[::2]
        return _Terminal(index, edge, offset_m / np.sqrt(np.square(offset_m).sum()))

    def add_gap(self, gap: Gap, obstacles: IntArray) -> None:
        """`obstacles` has, for each point of the gap's edge, the point of a path or a site that blocks it, or -1."""
        obstacles, ends = obstacles[gap.first : gap.last + 1], [self._find_terminal(gap.edge, gap.first, 1)]
        for start, stop in find_runs(obstacles >= 0):
            ends += [_Terminal(int(obstacles[index]), gap.edge) for index in (start, stop - 1)]
        ends.append(self._find_terminal(gap.edge, gap.last, -1))
        self._links += zip(ends[::2], ends[1::2], strict=True)

    def list_groups(self) -> list[list[_Terminal]]:
        """Return the terminals of each set. Those that are not stubs come first."""
        labels = list(range(len(self._links)))
        links_by_key: dict[int, int] = {}
        for index, link in enumerate(self._links):
            for key in (end for end in link if isinstance(end, int)):
                old, new = labels[index], labels[links_by_key.setdefault(key, index)]
                labels = [new if label == old else label for label in labels]
        groups: dict[int, dict[int, _Terminal]] = defaultdict(dict)
        for label, link in zip(labels, self._links, strict=True):
            groups[label] |= {end.index: end for end in link if isinstance(end, _Terminal)}
        return [
            sorted(group.values(), key=lambda terminal: (terminal.direction is not None, terminal.edge.rank))
            for group in groups.values()
        ]


def _connect_terminals(
    planner: NetworkPlanner, root: _Terminal, *others: _Terminal
) -> list[tuple[_Terminal, _Terminal]]:
    """Connect each of `others` to `root`, or to an earlier one's road. Return the pairs that fail."""
    failures = []
    network, first_new_index = planner.network, len(planner.network.points)
    node_radius_m = NODE_RADIUS_SEPARATIONS * planner.parameters.separation_m
    for terminal in others:
        root_m, start_m = (compute_distances_m(network.points, network.points[one.index]) for one in (root, terminal))
        radius_m = min(node_radius_m, 0.4 * root_m[terminal.index])
        is_target = np.arange(len(root_m)) >= first_new_index
        is_continued = root.direction is not None and not is_target.any()
        if root.direction is None or is_continued:
            is_target |= root_m <= (0.0 if is_continued else radius_m)
        headings, source_costs = NODE_HEADINGS, np.where(start_m <= radius_m, start_m, UNREACHED_COST)
        if terminal.direction is not None:
            headings = (find_headings(*terminal.direction[:, None]) + STUB_TURNS) % HEADING_COUNT
            source_costs = np.where(start_m == 0.0, 0.0, UNREACHED_COST)
        road_class = terminal.edge.road_class
        profile = planner.finder.find_road(
            network, source_costs, np.where(is_target, EXISTING_ROAD_COST * root_m, UNREACHED_COST),
            can_ford=road_class == "trail", efforts=EFFORTS[:2], start_headings=headings,
            end_direction=-root.direction if is_continued and root.direction is not None else None,
        )  # fmt: skip
        if profile and profile.max_grade <= planner.parameters.max_grade:
            planner.add_road(profile, road_class)
        else:
            failures.append((terminal, root))
    return failures


def _connect_remotely(planner: NetworkPlanner, terminal: _Terminal, root: _Terminal) -> None:
    """Connect two terminals that have no detour between them, by way of any roads."""
    network, road_class = planner.network, terminal.edge.road_class
    if network.components[terminal.index] != network.components[root.index]:
        planner.connect_points(terminal.index, root.index, road_class)
        return
    # The road is a part of a loop, and would be removed as two dead ends.
    gap_m = float(compute_distances_m(network.points[terminal.index], network.points[root.index]))
    max_length_m = MAX_DETOUR_RATIO * (gap_m + NODE_RADIUS_SEPARATIONS * planner.parameters.separation_m)
    graph = RoadGraph(planner.split_roads())
    if shortcut := find_shortcut(planner.finder, network, graph, terminal.index, root.index, max_length_m):
        planner.add_road(shortcut.profile, road_class)


def _find_settled(edge: Alignment, sites: list[Site]) -> BoolArray:
    centers = np.array([site.point for site in sites]).reshape(-1, 3)
    return np.asarray((compute_distances_m(edge.points[:, None], centers) < SETTLED_RADIUS_M).any(axis=1))


def _restore_edges(planner: NetworkPlanner, plan: NetworkPlan, unedited_surface: PlanningSurface) -> None:
    """Add the valid parts of the edges of `plan` to a network that has the paths and sites, and close their gaps."""
    network, parameters = planner.network, planner.parameters
    # A road of the unedited world must not pass a path, or a site that is new or has moved.
    is_obstacle = np.append(np.ones(len(network.points), bool), False)
    indices_by_name = {site.name: index for site, index in zip(planner.sites, planner.site_indices, strict=True)}
    moved_indices = {}
    for site, key in zip(plan.sites, get_site_keys(plan.sites), strict=True):
        if (index := network.find_point(key)) is not None and network.points[index, 1] == site.y_m:
            is_obstacle[index] = False
        elif site.name in indices_by_name:
            moved_indices[key] = indices_by_name[site.name]
    stubs, gaps = [], []
    for edge in plan.edges:
        conflicts = network.find_conflicts(edge.points[:, 0], edge.points[:, 2])
        obstacles = np.where(is_obstacle[conflicts], conflicts, -1)
        edge, is_invalid = refit_edge(edge, obstacles >= 0, unedited_surface, planner.surface, parameters)
        edge_gaps = (
            find_gaps(edge, is_invalid, _find_settled(edge, planner.sites), parameters) if is_invalid.any() else []
        )
        stubs += list_stubs(edge, edge_gaps)
        gaps += [(gap, obstacles) for gap in edge_gaps]
    for stub in stubs:
        network.add_alignment(stub)
    planner.next_rank = max((edge.rank for edge in plan.edges), default=NETWORK_RANK) + 1
    groups = _GapGroups(planner, moved_indices)
    for gap, obstacles in gaps:
        groups.add_gap(gap, obstacles)
    # A remote connection would join the sides of any gap that is still open, so those come last, shortest first.
    failures = [pair for group in groups.list_groups() if group for pair in _connect_terminals(planner, *group)]
    points = network.points
    failures.sort(key=lambda pair: float(compute_distances_m(points[pair[0].index], points[pair[1].index])))
    for terminal, root in failures:
        _connect_remotely(planner, terminal, root)


def update_network(
    unedited_plan: NetworkPlan | None, unedited_surface: PlanningSurface | None, sites: list[Site],
    paths: list[Alignment], surface: PlanningSurface, parameters: RoadParameters, sea_level_m: float | None,
) -> NetworkPlan:  # fmt: skip
    """Return the network of `sites` and `paths` on `surface`, with as much of `unedited_plan` as is valid."""
    if not sites:
        return NetworkPlan([], paths)
    planner = NetworkPlanner(surface, parameters, sea_level_m)
    for path in paths:
        planner.network.add_alignment(path)
    for site in sites:
        planner.add_site(site, unedited_plan.sites if unedited_plan else [])
    if unedited_plan and unedited_surface:
        _restore_edges(planner, unedited_plan, unedited_surface)
    planner.connect_sites()
    edges = remove_dead_ends(planner.split_roads(), set(get_site_keys(planner.sites)))
    return NetworkPlan(
        planner.sites, edges if unedited_plan else promote_main_roads(edges, planner.sites), planner.notes
    )
