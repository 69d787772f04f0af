"""Plans the roads between the settlements."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.parallel import map_parallel
from ..raster.labeling import label_components
from .alignments import NETWORK_RANK, Alignment, compute_distances_m, compute_point_keys, split_at_nodes
from .pair_batches import select_batch
from .parameters import ROAD_WIDTHS_M, RoadParameters
from .planning_surface import WET, PlanningSurface
from .road_gaps import MAX_REFIT_CHANGE_M
from .road_graph import RoadGraph
from .road_network import RoadNetwork
from .road_profiles import Profile
from .route_finder import RouteFinder
from .route_kernels import UNREACHED_COST
from .shortcuts import Shortcut, find_shortcut
from .sites import Site, place_site

EXISTING_ROAD_COST = 0.6  # Per meter. That of a new road is at least 1.
MAX_FAILURE_COUNT = 2  # Of the searches from one settlement.
# Two neighbors get a second connection if the network's route is this much longer than the straight line.
MIN_DETOUR_RATIO, MAX_SHORTCUT_RATIO = 2.0, 0.7
SHORTCUT_NEIGHBOR_COUNT = 3


@dataclass(frozen=True, eq=False)
class NetworkPlan:
    sites: list[Site] = field(default_factory=list)
    edges: list[Alignment] = field(default_factory=list)  # Split at their nodes.
    notes: list[str] = field(default_factory=list)


def get_site_keys(sites: list[Site]) -> list[int]:
    keys: list[int] = compute_point_keys(np.array([site.point for site in sites]).reshape(-1, 3)).tolist()
    return keys


class NetworkPlanner:
    def __init__(self, surface: PlanningSurface, parameters: RoadParameters, sea_level_m: float | None) -> None:
        self.surface, self.parameters, self._sea_level_m = surface, parameters, sea_level_m
        self.network, self.finder = RoadNetwork(parameters), RouteFinder(surface, parameters)
        self.sites: list[Site] = []
        self.notes: list[str] = []
        self.site_indices: list[int] = []  # Into the network's points.
        self.next_rank = NETWORK_RANK

    def add_site(self, site: Site, unedited_sites: list[Site]) -> None:
        """Add `site` on dry ground, or on a path that passes it."""
        if (placed := place_site(site, self.surface, self.parameters)) is None:
            position = self.parameters.format_position(site.x_m, site.z_m)
            self.notes.append(f"{site.name} is omitted: there is no dry ground near {position}.")
            return
        for other in unedited_sites:
            if (other.x_m, other.z_m) == (placed.x_m, placed.z_m) and abs(other.y_m - placed.y_m) <= MAX_REFIT_CHANGE_M:
                placed = replace(placed, y_m=other.y_m)
        for other in self.sites:
            if compute_distances_m(other.point, placed.point) < self.parameters.min_site_distance_m:
                self.notes.append(f"{site.name} is omitted: it is too near to {other.name}.")
                return
        if (index := self.network.find_conflicts(np.array([placed.x_m]), np.array([placed.z_m]))[0]) >= 0:
            x_m, y_m, z_m = self.network.points[index].tolist()
            placed = replace(placed, x_m=x_m, y_m=y_m, z_m=z_m)
        self.sites.append(placed)
        self.site_indices.append(self.network.add_node(placed.point))

    def add_road(self, profile: Profile, road_class: str) -> None:
        road = Alignment(road_class, ROAD_WIDTHS_M[road_class], self.next_rank, profile.points, profile.support)
        self.network.add_alignment(road)
        self.next_rank += 1

    def _find_connection(self, start: int, end: int, road_class: str) -> Profile | None:
        """Return a road from the component of the point `start` toward the point `end`."""
        network = self.network
        is_source = network.components == network.components[start]
        start_m, end_m = (compute_distances_m(network.points, network.points[index]) for index in (start, end))
        # A road of a third component is joined only where it is in the way.
        end_m *= np.where(network.components == network.components[end], EXISTING_ROAD_COST, 2.0)
        return self.finder.find_road(
            network, np.where(is_source, EXISTING_ROAD_COST * start_m, UNREACHED_COST),
            np.where(is_source, UNREACHED_COST, end_m), can_ford=road_class == "trail",
        )  # fmt: skip

    def connect_points(self, start: int, end: int, road_class: str) -> bool:
        """Add roads until the two points of the network are connected. Return whether they are."""
        while self.network.components[start] != self.network.components[end]:
            if not (profile := self._find_connection(start, end, road_class)):
                return False
            self.add_road(profile, road_class)
        return True

    def _is_obstructed(self, profile: Profile, point_count: int) -> bool:
        """Return whether `profile` meets a road that was added after the network had `point_count` points."""
        return bool((self.network.find_conflicts(*profile.points.T[::2]) >= point_count).any())

    def _label_landmasses(self, points: FloatArray) -> list[int]:
        if self._sea_level_m is None:
            return [0] * len(points)
        labels = label_components((self.surface.height_m > self._sea_level_m) | (self.surface.flags & WET == 0))
        site_labels: list[int] = labels[self.surface.grid.find_nearest_samples(points[:, 0], points[:, 2])].tolist()
        return site_labels

    def _connect_batch(self, tasks: list[tuple[int, int, str]]) -> list[bool]:
        """Return `connect_points` for each of `tasks`. Their first searches run at once."""
        network, point_count, results = self.network, len(self.network.points), []
        for task, profile in zip(tasks, map_parallel(lambda task: self._find_connection(*task), tasks), strict=True):
            if profile and not self._is_obstructed(profile, point_count):
                first, last = network.components[network.find_points(profile.points[[0, -1]])]
                if first != last:
                    self.add_road(profile, task[2])
            results.append(profile is not None and self.connect_points(*task))
        return results

    def connect_sites(self) -> None:
        """Join the sites of each landmass, nearest pairs first (Kruskal), and the hamlets last."""
        indices, sites, network = self.site_indices, self.sites, self.network
        if len(set(network.components[indices].tolist())) < 2:
            return
        points = network.points[indices]
        landmasses, distances_m = self._label_landmasses(points), compute_distances_m(points[:, None], points)
        is_hamlet = np.array([site.kind == "hamlet" for site in sites])
        later, earlier = np.tril_indices(len(sites), -1)
        pairs = np.column_stack([later, earlier])[np.argsort(distances_m[later, earlier], kind="stable")]
        pairs = pairs[np.equal(*np.array(landmasses)[pairs.T])]
        failure_counts = np.zeros(len(sites), int)  # By the first site of each component.
        is_trail = is_hamlet[pairs].any(axis=1)
        for road_class, is_selected in (("lane", ~is_trail), ("trail", is_trail)):
            pending: IntArray = pairs[is_selected]
            while len(pending):
                batch, pending = select_batch(pending, network.components[indices], failure_counts < MAX_FAILURE_COUNT)
                results = self._connect_batch([(indices[start], indices[end], road_class) for start, end in batch])
                components = network.components[indices]
                for (start, _), is_connected in zip(batch, results, strict=True):
                    failure_counts[(components == components[start]).argmax()] += not is_connected
        self._report_unconnected_sites(landmasses)

    def _report_unconnected_sites(self, landmasses: list[int]) -> None:
        groups = list(zip(landmasses, self.network.components[self.site_indices].tolist(), strict=True))
        largest = {landmass: component for (landmass, component), _ in reversed(Counter(groups).most_common())}
        self.notes += [
            f"No road within roads.max_grade = {self.parameters.max_grade:g} reaches {site.name}, at "
            f"{self.parameters.format_position(site.x_m, site.z_m)}. Move it, or raise the limit."
            for site, (landmass, component) in zip(self.sites, groups, strict=True)
            if component != largest[landmass]
        ]

    def split_roads(self) -> list[Alignment]:
        return split_at_nodes(self.network.alignments, get_site_keys(self.sites))

    def add_shortcuts(self) -> None:
        """Close loops between neighboring settlements."""
        if len(indices := self.site_indices) < 3:
            return
        network, graph = self.network, RoadGraph(self.split_roads())
        points, tree_point_count = network.points[indices], len(network.points)
        distances_m, keys = compute_distances_m(points[:, None], points), compute_point_keys(points).tolist()
        neighbors = np.argsort(distances_m, axis=1, kind="stable")[:, 1 : SHORTCUT_NEIGHBOR_COUNT + 1].tolist()
        unique_pairs = {(min(one, other), max(one, other)) for one, row in enumerate(neighbors) for other in row}
        pairs = sorted(unique_pairs, key=lambda pair: (distances_m[pair], pair))

        def get_max_length_m(pair: tuple[int, int]) -> float:
            length_m = (graph.find_route(keys[pair[0]], keys[pair[1]]) or (0.0,))[0]
            return MAX_SHORTCUT_RATIO * length_m if length_m > MIN_DETOUR_RATIO * distances_m[pair] else 0.0

        def search_pair(pair: tuple[int, int]) -> Shortcut | None:
            if not (max_length_m := get_max_length_m(pair)):
                return None
            return find_shortcut(self.finder, network, graph, indices[pair[0]], indices[pair[1]], max_length_m)

        # Most searches fail, so all run at once on the tree. One is repeated if an earlier shortcut is in its way.
        for pair, shortcut in zip(pairs, map_parallel(search_pair, pairs), strict=True):
            if shortcut and self._is_obstructed(shortcut.profile, tree_point_count):
                shortcut = search_pair(pair)
            if shortcut and shortcut.route_length_m <= get_max_length_m(pair):
                self.add_road(shortcut.profile, "trail" if "hamlet" in (self.sites[i].kind for i in pair) else "lane")
                graph = RoadGraph(self.split_roads())


def promote_main_roads(edges: list[Alignment], sites: list[Site]) -> list[Alignment]:
    """Make main roads of the routes from each town to its two nearest towns or castles."""
    seats = [site for site in sites if site.kind in ("town", "castle")]
    lanes = [edge for edge in edges if edge.road_class != "trail"]
    graph, keys, promoted = RoadGraph(lanes), get_site_keys(seats), set[Alignment]()
    for index, seat in enumerate(seats):
        order = np.argsort(compute_distances_m(np.array([other.point for other in seats]), seat.point), kind="stable")
        for other in order[1:3] if seat.kind == "town" else ():
            promoted.update(lanes[i] for i in (graph.find_route(keys[index], keys[other]) or (0.0, ()))[1])
    return [
        replace(edge, road_class="main", width_m=ROAD_WIDTHS_M["main"])
        if edge in promoted and edge.road_class == "lane"
        else edge
        for edge in edges
    ]


def plan_network(
    sites: list[Site], surface: PlanningSurface, parameters: RoadParameters, sea_level_m: float | None
) -> NetworkPlan:
    """Return the network of the automatic `sites` in the unedited world."""
    planner = NetworkPlanner(surface, parameters, sea_level_m)
    for site in sites:
        planner.add_site(site, [])
    planner.connect_sites()
    planner.add_shortcuts()
    return NetworkPlan(planner.sites, promote_main_roads(planner.split_roads(), planner.sites), planner.notes)
