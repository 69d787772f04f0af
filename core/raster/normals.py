"""Unit normals and tangents in export axes (x east, y up, z south). Does not import numba.

Gradients are (south, east) pairs of slopes, as rise over run.
"""

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from .stencils import compute_gradient_rows

UP = np.array([0.0, 1.0, 0.0])


def normalize_or_up(vectors: FloatArray) -> FloatArray:
    """Normalize `vectors`. Zero vectors become the up vector, because importers reject non-unit normals."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(length > 1e-12, vectors / np.maximum(length, 1e-12), UP.astype(vectors.dtype))


def sample_gradients(
    height_m: FloatArray, cell_m: float, rows: IntArray, columns: IntArray, radius: int
) -> tuple[FloatArray, FloatArray]:
    """Return the gradients at the samples `rows`, `columns`, by central differences over `radius` samples per side."""
    row_count, column_count = height_m.shape
    west, east = np.maximum(columns - radius, 0), np.minimum(columns + radius, column_count - 1)
    north, south = np.maximum(rows - radius, 0), np.minimum(rows + radius, row_count - 1)
    south_rise_m = (height_m[south, columns] - height_m[north, columns]) / (south - north)
    east_rise_m = (height_m[rows, east] - height_m[rows, west]) / (east - west)
    return south_rise_m.astype(np.float32) / cell_m, east_rise_m.astype(np.float32) / cell_m


def gradients_to_normals(slope_south: FloatArray, slope_east: FloatArray) -> FloatArray:
    """Return the unit normals of a height field with these slopes, with the components in a new last axis."""
    length = np.sqrt(1.0 + slope_east * slope_east + slope_south * slope_south)
    return np.stack([-slope_east / length, 1.0 / length, -slope_south / length], axis=-1)


def gradients_to_tangents(slope_east: FloatArray) -> FloatArray:
    """Return the eastward unit tangents of a height field with the slope `slope_east`."""
    return normalize_or_up(np.stack([np.ones_like(slope_east), slope_east, np.zeros_like(slope_east)], axis=-1))


def compute_normal_rows(height_m: FloatArray, cell_m: float, rows: slice) -> FloatArray:
    """Return the unit normals of `height_m` in the row block `rows`."""
    return gradients_to_normals(*compute_gradient_rows(height_m, cell_m, rows))


def compute_corner_normals(vertices_m: FloatArray, triangles: IntArray, smooth: bool) -> FloatArray:
    """Return unit normals, [triangle, corner, 3]: the face's, or with `smooth` the vertex's area-weighted mean."""
    corners_m = vertices_m[triangles]
    face_normals = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    normals = np.repeat(face_normals[:, None], 3, axis=1)
    if smooth:
        vertex_normals = np.zeros(vertices_m.shape)
        np.add.at(vertex_normals, triangles, normals)
        normals = vertex_normals[triangles]
    return normalize_or_up(normals)
