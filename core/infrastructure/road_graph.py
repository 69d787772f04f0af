"""Shortest routes and dead ends in the graph of roads that are split at their nodes."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile

from ..geometry.polyline import compute_arc_length_m
from ..numerics.array_types import FloatArray
from .alignments import Alignment


class RoadGraph:
    """Nodes are point keys."""

    def __init__(self, edges: list[Alignment]) -> None:
        self._edges = edges
        self._stations_m = [compute_arc_length_m(edge.points[:, 0], edge.points[:, 2]) for edge in edges]
        self._neighbors: dict[int, list[tuple[int, float, int]]] = defaultdict(list)
        for index, edge in enumerate(edges):
            (start, end), length_m = edge.end_keys, float(self._stations_m[index][-1])
            self._neighbors[start].append((end, length_m, index))
            self._neighbors[end].append((start, length_m, index))

    def _iter_routes(self, start: int) -> Iterator[tuple[float, int, tuple[int, ...]]]:
        """Yield the length, the end and the edge indices of the shortest route to each node, nearest first."""
        heap: list[tuple[float, int, tuple[int, ...]]] = [(0.0, start, ())]
        visited = set()
        while heap:
            distance_m, node, indices = route = heapq.heappop(heap)
            if node not in visited:
                visited.add(node)
                yield route
                for neighbor, length_m, index in self._neighbors[node]:
                    heapq.heappush(heap, (distance_m + length_m, neighbor, (*indices, index)))

    def find_route(self, start: int, end: int) -> tuple[float, tuple[int, ...]] | None:
        """Return the length and the edge indices of the shortest route, or None if there is none."""
        return next(((length_m, indices) for length_m, node, indices in self._iter_routes(start) if node == end), None)

    def list_nearby_edges(self, start: int, max_distance_m: float) -> list[tuple[Alignment, FloatArray]]:
        """Return the edges of each node within `max_distance_m`, with the distances to their points by that node."""
        edges = []
        for distance_m, node, _ in takewhile(lambda route: route[0] < max_distance_m, self._iter_routes(start)):
            for _, length_m, index in self._neighbors[node]:
                edge, stations_m = self._edges[index], self._stations_m[index]
                edges.append((edge, distance_m + (stations_m if edge.end_keys[0] == node else length_m - stations_m)))
        return edges


def remove_dead_ends(edges: list[Alignment], terminal_keys: set[int]) -> list[Alignment]:
    """Return `edges` without the branches that lead to none of `terminal_keys`. Paths always stay."""
    keyed_edges = [(edge, edge.end_keys) for edge in edges]
    while True:
        degrees = Counter(key for _, keys in keyed_edges for key in keys)
        kept = [
            (edge, keys)
            for edge, keys in keyed_edges
            if edge.road_class == "path" or all(degrees[key] > 1 or key in terminal_keys for key in keys)
        ]
        if len(kept) == len(keyed_edges):
            return [edge for edge, _ in kept]
        keyed_edges = kept
