"""Convert meshes to heightmaps by casting vertical rays."""

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...core import InputError
from ...core.numerics.array_types import FloatArray
from ..data.mesh_arrays import read_attribute, read_triangles
from ..data.mesh_evaluation import evaluate_mesh

BLOCKOUT_SAMPLES = 513  # Along the longer side.
MIN_UNSCALED_WIDTH_M = 64.0


def cast_vertical_rays(vertices: FloatArray, triangles: np.ndarray, points: FloatArray) -> FloatArray:
    """Return the z of the highest surface at each (x, y) in `points`, or NaN where the ray misses. Z is up."""
    # The tree has float32 coordinates. Relative to the center, they resolve the shift below for a mesh of any position.
    center = np.append(0.5 * (vertices.min(axis=0) + vertices.max(axis=0))[:2], 0.0)
    tree, max_z = BVHTree.FromPolygons((vertices - center).tolist(), triangles.tolist()), float(vertices[:, 2].max())
    # A ray exactly on the mesh boundary can miss, so all rays are shifted slightly toward the center.
    points = (points - center[:2]) * (1.0 - 1e-6)
    hits = (tree.ray_cast((x, y, max_z + 1.0), (0.0, 0.0, -1.0))[0] for x, y in points.tolist())
    return np.array([hit.z if hit else np.nan for hit in hits], np.float32)


def rasterize_blockout(mesh_object: Object, width_m: float) -> tuple[FloatArray, float]:
    """Return the heightmap of `mesh_object` as seen from above, and its cell size in meters.

    A mesh narrower than MIN_UNSCALED_WIDTH_M is scaled uniformly to `width_m`.
    """
    matrix = np.array(mesh_object.matrix_world)
    # The scene's own evaluation skips the modifiers of a hidden object.
    with evaluate_mesh(mesh_object, [modifier for modifier in mesh_object.modifiers if modifier.show_viewport]) as mesh:
        vertices, triangles = (
            read_attribute(mesh, "position", 3) @ matrix[:3, :3].T + matrix[:3, 3],
            read_triangles(mesh),
        )
    if not len(triangles) or np.ptp(vertices[:, :2], axis=0).min() <= 0:
        raise InputError(f"The mesh {mesh_object.name} has no faces that are visible from above.")
    if (mesh_width_m := np.ptp(vertices[:, 0])) < MIN_UNSCALED_WIDTH_M:
        vertices *= width_m / mesh_width_m
    min_m, max_m = vertices.min(axis=0), vertices.max(axis=0)
    cell_m = float((max_m - min_m)[:2].max()) / (BLOCKOUT_SAMPLES - 1)
    columns, rows = (max(round(side_m / cell_m), 1) + 1 for side_m in (max_m - min_m)[:2])
    x, y = np.meshgrid(np.linspace(min_m[0], max_m[0], columns), np.linspace(max_m[1], min_m[1], rows))
    height_m = cast_vertical_rays(vertices, triangles, np.column_stack([x.ravel(), y.ravel()])).reshape(rows, columns)
    return np.nan_to_num(height_m, nan=float(min_m[2])), float(max_m[0] - min_m[0]) / (columns - 1)
