"""Reduce any model to a triangle budget.

Solid components are simplified by vertex clustering, and each cluster keeps the vertex with the least quadric error.
Leaves would vanish that way, so a subset of them is enlarged to the area of all.
"""

from dataclasses import replace

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from .mesh import Model
from .mesh_topology import JoinedMesh, find_boundary_edges, find_group_minima, label_connected_vertices

MAX_CELL_COUNT = 1024  # Of the clustering grid, along the model's longest side.
SEARCH_STEP_COUNT = 8
MAX_LEAF_AREA_FRACTION, MAX_LEAF_TRIANGLE_COUNT = 0.02, 64  # A component within both limits is a leaf.
MAX_LEAF_SIZE_FRACTION = 0.45  # Of the size of all leaves together, after enlargement.
MIN_SOLID_BUDGET_FRACTION = 0.35
MAX_TRIM_TRIANGLE_COUNT = 100  # The open side of a smaller component is against another, and needs no protection.
BOUNDARY_PRIORITY = 1e6


class MeshSimplifier:
    """Builds simplified copies of `model`. With `has_leaves`, its small components are treated as foliage."""

    def __init__(self, model: Model, has_leaves: bool) -> None:
        self._model, self._mesh = model, JoinedMesh(model)
        mesh = self._mesh
        self._areas_m2 = np.linalg.norm(mesh.area_vectors_m2, axis=1)
        components = mesh.components[mesh.triangles[:, 0]]
        is_leaf = (np.bincount(components, self._areas_m2) < MAX_LEAF_AREA_FRACTION * self._areas_m2.sum()) & (
            np.bincount(components) <= MAX_LEAF_TRIANGLE_COUNT
        )
        self._is_leaf = is_leaf[components] & has_leaves
        # Larger triangles come first, so that they survive among those that collapse to the same one.
        order = np.argsort(-self._areas_m2, kind="stable")
        self._solid_triangles = mesh.triangles[order[~self._is_leaf[order]]]
        welded = mesh.welded_indices[mesh.triangles]
        is_large = np.bincount(components)[components] > MAX_TRIM_TRIANGLE_COUNT
        self._is_on_boundary = np.isin(mesh.welded_indices, welded[find_boundary_edges(welded) & is_large[:, None]])
        # A chart is a run of triangles that share vertices, and therefore have continuous UVs and normals.
        self._charts = label_connected_vertices(mesh.triangles, len(mesh.points_m))

    def _cluster_vertices(self, cell_count: float) -> tuple[IntArray, IntArray]:
        """Return the cluster of each vertex, and the solid triangles that do not collapse."""
        points_m = self._mesh.points_m
        # Four cells meet at the vertical axis, so a trunk keeps four sides however thin it is.
        cells = np.floor(points_m * (cell_count / max(np.ptp(points_m, axis=0).max(), 1e-9))).astype(np.int64)
        cells -= cells.min(axis=0)
        keys = (self._mesh.components << 33) + cells @ (1 << 22, 1 << 11, 1)
        clusters = np.unique_inverse(keys).inverse_indices
        corners = clusters[self._solid_triangles]
        surviving = np.flatnonzero((corners != np.roll(corners, 1, axis=1)).all(axis=1))
        corners = corners[surviving]
        canonical = np.take_along_axis(corners, (corners.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
        order = np.lexsort(canonical.T)
        is_first = np.diff(canonical[order], axis=0, prepend=-1).any(axis=1)
        return clusters, self._solid_triangles[np.sort(surviving[order[is_first]])]

    def _compute_quadric_errors(self, clusters: IntArray) -> FloatArray:
        """Return the area-weighted sum of squared distances from each vertex to the planes of its cluster."""
        mesh = self._mesh
        normals = mesh.area_vectors_m2 / np.sqrt(self._areas_m2 + 1e-18)[:, None]
        planes = np.column_stack([normals, -np.vecdot(normals, mesh.points_m[mesh.triangles[:, 0]])])
        positions, errors = np.pad(mesh.points_m, ((0, 0), (0, 1)), constant_values=1), np.zeros(len(clusters))
        corner_clusters = clusters[mesh.triangles].ravel()
        for i, j in np.ndindex(4, 4):
            sums = np.bincount(corner_clusters, np.repeat(planes[:, i] * planes[:, j], 3), len(clusters))
            errors += sums[clusters] * positions[:, i] * positions[:, j]
        return errors.round(9)

    def _simplify_solids(self, budget: int, points_m: FloatArray) -> IntArray:
        """Return at most about `budget` triangles, and move their vertices in `points_m`."""
        if len(self._solid_triangles) <= budget:
            return self._solid_triangles
        low, high = 1.0, float(MAX_CELL_COUNT)
        for _ in range(SEARCH_STEP_COUNT):
            middle = (low * high) ** 0.5
            low, high = (middle, high) if len(self._cluster_vertices(middle)[1]) <= budget else (low, middle)
        clusters, triangles = self._cluster_vertices(low)
        if not len(triangles):
            clusters, triangles = self._cluster_vertices(high)
        # A boundary that moved inward would open a gap.
        errors = self._compute_quadric_errors(clusters) - BOUNDARY_PRIORITY * self._is_on_boundary
        target_m = points_m[find_group_minima(clusters, errors)[clusters]]
        # Within a chart, a cluster takes the attributes of the vertex that moves least.
        wedges = np.unique_inverse(self._charts * len(clusters) + clusters).inverse_indices
        triangles = find_group_minima(wedges, np.linalg.norm(target_m - points_m, axis=1))[wedges[triangles]]
        points_m[triangles] = target_m[triangles]
        return triangles

    def _prune_leaves(self, budget: int, points_m: FloatArray) -> IntArray:
        """Return the triangles of a random subset of the leaves, and enlarge those in `points_m`."""
        mesh = self._mesh
        triangles, areas_m2 = mesh.triangles[self._is_leaf], self._areas_m2[self._is_leaf]
        if len(triangles) <= budget:
            return triangles
        low_m, high_m = mesh.component_bounds_m
        leaves = mesh.components[triangles[:, 0]]
        ranks = np.random.default_rng(0).permutation(len(low_m))[leaves]
        is_kept = ranks < max(np.sort(ranks)[budget], ranks.min() + 1)
        crown_m = low_m[leaves].min(axis=0), high_m[leaves].max(axis=0)
        vertices = np.unique(triangles[is_kept])
        low_m, high_m = low_m[mesh.components[vertices]], high_m[mesh.components[vertices]]
        max_scale = MAX_LEAF_SIZE_FRACTION * np.ptp(crown_m, axis=0).max() / ((high_m - low_m).max(axis=1) + 1e-9)
        scale = np.clip(max_scale, 1.0, np.sqrt((areas_m2.sum() + 1e-12) / (areas_m2[is_kept].sum() + 1e-12)))[:, None]
        center_m, half_size_m = (low_m + high_m) / 2, scale * (high_m - low_m) / 2
        # Moving the leaves inward preserves the silhouette.
        moved_center_m = np.clip(center_m, crown_m[0] + 0.7 * half_size_m, crown_m[1] - 0.7 * half_size_m)
        points_m[vertices] = moved_center_m + scale * (points_m[vertices] - center_m)
        return triangles[is_kept]

    def simplify_model(self, budget: int) -> Model:
        """Return a model of about `budget` triangles at most, with the same materials."""
        points_m = self._mesh.points_m.copy()
        solid_fraction = max(1.0 - self._is_leaf.mean(), MIN_SOLID_BUDGET_FRACTION)
        solids = self._simplify_solids(round(budget * solid_fraction), points_m)
        triangles = np.concatenate([solids, self._prune_leaves(max(budget - len(solids), 1), points_m)])
        part_indices = np.searchsorted(self._mesh.vertex_offsets, triangles[:, 0], side="right") - 1
        parts = []
        for part_index in np.unique(part_indices).tolist():
            vertices, corners = np.unique_inverse(triangles[part_indices == part_index])
            part, rows = self._model[part_index], vertices - self._mesh.vertex_offsets[part_index]
            parts.append(
                replace(
                    part,
                    points_m=points_m[vertices],
                    normals=part.normals[rows],
                    uv=part.uv[rows],
                    triangles=corners.reshape(-1, 3),
                    tangents=None if part.tangents is None else part.tangents[rows],
                )
            )
        return parts
