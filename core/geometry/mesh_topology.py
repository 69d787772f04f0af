"""The parts of a model as one indexed mesh, with its connected components."""

from functools import cached_property

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from .mesh import Model

WELD_DISTANCE_M = 1e-4


def label_equal_rows(values: np.ndarray) -> IntArray:
    """Return a label for each row, from 0, which equal rows share. It is several times faster than `np.unique`."""
    order, labels = np.lexsort(values.T), np.empty(len(values), np.int64)
    labels[order] = np.cumsum(np.diff(values[order], axis=0, prepend=values[order[:1]]).any(axis=1))
    return labels


def label_connected_vertices(triangles: IntArray, vertex_count: int) -> IntArray:
    """Return a label for each vertex, from 0. Vertices have the same label if `triangles` connect them."""
    parents = np.arange(vertex_count)
    while (np.ptp(roots := parents[triangles], axis=1) > 0).any():
        np.minimum.at(parents, roots.ravel(), np.repeat(roots.min(axis=1), 3))
        while ((grandparents := parents[parents]) != parents).any():
            parents = grandparents
    return np.unique_inverse(parents).inverse_indices


def find_boundary_edges(triangles: IntArray) -> np.ndarray:
    """Return whether the edge from each corner to the previous one belongs to no other of `triangles`."""
    edges = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=-1))
    _, _, edge_indices, face_counts = np.unique_all(edges[..., 0] * (triangles.max() + 1) + edges[..., 1])
    return np.asarray(face_counts[edge_indices] == 1)


def find_group_minima(groups: IntArray, values: FloatArray) -> IntArray:
    """Return, for each distinct value of `groups` in ascending order, the index of its smallest value."""
    order = np.lexsort((values, groups))
    return order[np.diff(groups[order], prepend=-1) > 0]


class JoinedMesh:
    """The concatenated vertices and triangles of all parts of a model."""

    def __init__(self, model: Model) -> None:
        self.vertex_offsets = np.cumsum([0, *(len(part.points_m) for part in model)])
        self.points_m = np.concatenate([part.points_m for part in model], dtype=float)
        self.triangles = np.concatenate(
            [part.triangles + offset for part, offset in zip(model, self.vertex_offsets, strict=False)]
        )

    @cached_property
    def welded_indices(self) -> IntArray:
        """An index for each vertex, which coincident vertices share."""
        return label_equal_rows(np.rint(self.points_m / WELD_DISTANCE_M))

    @cached_property
    def components(self) -> IntArray:
        """The connected component of each vertex. Coincident vertices count as connected."""
        welded = self.welded_indices
        return label_connected_vertices(welded[self.triangles], int(welded.max()) + 1)[welded]

    @cached_property
    def area_vectors_m2(self) -> FloatArray:
        """The normal of each triangle, with its area as the length."""
        a, b, c = self.points_m[self.triangles.T]
        return 0.5 * np.cross(b - a, c - a)

    @cached_property
    def component_bounds_m(self) -> tuple[FloatArray, FloatArray]:
        """The minimum and the maximum corner of each component."""
        order = np.argsort(self.components, kind="stable")
        starts = np.flatnonzero(np.diff(self.components[order], prepend=-1))
        return np.minimum.reduceat(self.points_m[order], starts), np.maximum.reduceat(self.points_m[order], starts)

    def compute_section(self, height_m: float) -> tuple[FloatArray, IntArray]:
        """Return the points at which edges cross the plane y = `height_m`, and their components."""
        first, second = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        is_below = self.points_m[:, 1] < height_m
        is_crossing = is_below[first] != is_below[second]
        start_m, end_m = self.points_m[first[is_crossing]], self.points_m[second[is_crossing]]
        t = (height_m - start_m[:, 1]) / (end_m - start_m)[:, 1]
        return start_m + t[:, None] * (end_m - start_m), self.components[first[is_crossing]]
