"""An atlas of unique UVs for any mesh, and the tangents that a normal map needs."""

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..raster.normals import normalize_or_up
from .mesh_topology import label_connected_vertices

MAX_PADDING_FRACTION = 0.004  # Of the atlas's side, around each chart.


def _pack_rectangles(sizes: FloatArray) -> FloatArray:
    """Return the corners of rectangles that are arranged in shelves, within about a square."""
    shelf_width = max(1.05 * np.sqrt(sizes.prod(axis=1).sum()), sizes[:, 0].max())
    corners, x, y, next_y = np.empty_like(sizes), 0.0, 0.0, 0.0
    for index in np.argsort(-sizes[:, 1], kind="stable").tolist():
        if x + sizes[index, 0] > shelf_width:
            x, y = 0.0, next_y
        corners[index] = x, y
        x, next_y = x + sizes[index, 0], max(next_y, y + sizes[index, 1])
    return corners


def unwrap_triangles(points_m: FloatArray, triangles: IntArray, face_normals: FloatArray) -> FloatArray:
    """Return UVs from 0 to 1, [triangle, corner, 2].

    A chart is a connected set of triangles whose `face_normals` are nearest to the same axis, projected along it.
    """
    axes = np.abs(face_normals).argmax(axis=1)
    is_negative = np.take_along_axis(face_normals, axes[:, None], axis=1)[:, 0] < 0
    wedges, corners = np.unique_inverse(6 * triangles + (2 * axes + is_negative)[:, None])
    charts = label_connected_vertices(corners, len(wedges))[corners]
    uv_axes = (axes[:, None] + np.where(is_negative[:, None], (2, 1), (1, 2))) % 3  # No chart is mirrored.
    uv_m = np.take_along_axis(points_m[triangles], uv_axes[:, None], axis=2).astype(float)
    low_m, high_m = (np.full((charts.max() + 1, 2), limit) for limit in (np.inf, -np.inf))
    np.minimum.at(low_m, charts, uv_m)
    np.maximum.at(high_m, charts, uv_m)
    side_m = np.sqrt((high_m - low_m).prod(axis=1).sum()) + 1e-6
    padding_m = side_m * min(MAX_PADDING_FRACTION, 0.2 / np.sqrt(len(low_m)))
    uv_m += (_pack_rectangles(high_m - low_m + 2 * padding_m) + padding_m - low_m)[charts]
    return np.asarray(uv_m / (uv_m.max(axis=(0, 1)) + padding_m))


def compute_uv_areas(corner_uv: FloatArray) -> FloatArray:
    """Return the signed area of each triangle of `corner_uv`, [triangle, corner, 2]."""
    (u1, u2), (v1, v2) = (corner_uv[:, 1:] - corner_uv[:, :1]).T
    return np.asarray(u1 * v2 - u2 * v1) / 2


def compute_vertex_tangents(
    points_m: FloatArray, normals: FloatArray, uv: FloatArray, triangles: IntArray
) -> FloatArray:
    """Return `MeshPart.tangents`. Triangles with mirrored and unmirrored UVs must not share a vertex."""
    edges_m, (v1, v2) = (
        points_m[triangles[:, 1:]] - points_m[triangles[:, :1]],
        (uv[triangles[:, 1:], 1] - uv[triangles[:, :1], 1]).T,
    )
    signs = np.where(compute_uv_areas(uv[triangles]) > 0, 1.0, -1.0)
    tangents, handedness = np.zeros(points_m.shape), np.ones(len(points_m))
    np.add.at(
        tangents, triangles, ((edges_m[:, 0] * v2[:, None] - edges_m[:, 1] * v1[:, None]) * signs[:, None])[:, None]
    )
    handedness[triangles] = -signs[:, None]  # Negated, because v increases toward the bottom of the image.
    return np.column_stack([normalize_or_up(tangents - normals * np.vecdot(tangents, normals)[:, None]), handedness])
