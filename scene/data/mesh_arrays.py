"""Bulk transfer of NumPy arrays into and out of Blender meshes."""

from typing import Any

import bpy
import numpy as np

from ...core.geometry.coordinate_systems import points_to_blender
from ...core.geometry.terrain_mesh import SurfaceMesh
from ...core.numerics.array_types import FloatArray, IntArray
from ...core.raster.grid import Grid

# Blender's attribute data type and the name of its value field, by component count.
ATTRIBUTE_TYPES = {
    1: ("FLOAT", "value"),
    2: ("FLOAT2", "vector"),
    3: ("FLOAT_VECTOR", "vector"),
    4: ("QUATERNION", "value"),
}
# The value field, the component count and the NumPy type, by data type.
ITEM_LAYOUTS: dict[str, tuple[str, int, type]] = {
    **{data_type: (field, count, np.float32) for count, (data_type, field) in ATTRIBUTE_TYPES.items()},
    "INT": ("value", 1, np.int32),
    "INT32_2D": ("value", 2, np.int32),
}
# Bulk access covers a whole attribute. Access to single elements is quicker only for less than this part of it.
MIN_ITEM_ACCESS_RATIO = 500


def create_mesh_from_arrays(
    name: str, vertices: FloatArray, faces: IntArray | None = None, smooth: bool = True
) -> bpy.types.Mesh:
    """Create a mesh from `vertices`, of shape (n, 3), and `faces`, which has one row of vertex indices per face."""
    mesh = bpy.data.meshes.new(name)
    if not len(vertices):  # An empty mesh has no position attribute.
        return mesh
    mesh.vertices.add(len(vertices))
    mesh.attributes["position"].data.foreach_set("vector", np.ascontiguousarray(vertices, np.float32).ravel())
    if faces is not None and len(faces):
        mesh.loops.add(faces.size)
        mesh.attributes[".corner_vert"].data.foreach_set("value", np.ascontiguousarray(faces, np.int32).ravel())
        mesh.polygons.add(len(faces))
        mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32))
        if not smooth:
            mesh.shade_flat()
    mesh.update(calc_edges=True)
    return mesh


def set_attribute(mesh: bpy.types.Mesh, name: str, values: FloatArray, domain: str = "POINT") -> None:
    """Add a float32 attribute to `mesh`. Its data type follows from the number of columns in `values`."""
    data_type, field_name = ATTRIBUTE_TYPES[1 if values.ndim == 1 else values.shape[1]]
    mesh.attributes.new(name, data_type, domain).data.foreach_set(
        field_name, np.ascontiguousarray(values, np.float32).ravel()
    )


def compute_map_uv(grid: Grid, vertices: FloatArray) -> FloatArray:
    """Return the UVs that map each sample to the center of its pixel in the full-resolution maps."""
    extent_m = np.array([grid.columns, grid.rows], np.float32) * grid.cell_m
    return (vertices[:, :2] / extent_m + 0.5).astype(np.float32)


def _set_map_uv(mesh: bpy.types.Mesh, grid: Grid, vertices: FloatArray, faces: IntArray) -> None:
    set_attribute(mesh, "UVMap", compute_map_uv(grid, vertices).take(faces.ravel(), axis=0), "CORNER")
    mesh.uv_layers.active = mesh.uv_layers["UVMap"]
    mesh.uv_layers["UVMap"].active_render = True


def create_surface_mesh(name: str, surface: SurfaceMesh, uv_positions_m: FloatArray | None = None) -> bpy.types.Mesh:
    """Create the projected mesh of `surface`, with its unprojected positions in the attribute "flat_m".

    UVs are computed from `uv_positions_m`, which defaults to the unprojected positions.
    """
    mesh = create_mesh_from_arrays(name, points_to_blender(surface.points_m, surface.grid), surface.triangles)
    flat_m = points_to_blender(surface.flat_m, surface.grid)
    set_attribute(mesh, "flat_m", flat_m)
    _set_map_uv(mesh, surface.grid, flat_m if uv_positions_m is None else uv_positions_m, surface.triangles)
    return mesh


def read_attribute(mesh: bpy.types.Mesh, name: str, component_count: int) -> FloatArray:
    """Return the point attribute `name` as a float32 array of shape (vertex count, `component_count`)."""
    values = np.empty((len(mesh.vertices), component_count), np.float32)
    if len(values):
        mesh.attributes[name].data.foreach_get("vector" if component_count == 3 else "value", values.ravel())
    return values


def read_array(items: Any, field: str, component_count: int, dtype: type = np.float32) -> np.ndarray:
    """Return the property `field` of each of `items`, with shape (len(items), component_count)."""
    values: np.ndarray = np.empty((len(items), component_count), dtype)
    items.foreach_get(field, values.ravel())
    return values


def read_vertex_normals(mesh: bpy.types.Mesh) -> FloatArray:
    return read_array(mesh.vertex_normals, "vector", 3)


def read_attribute_rows(mesh: bpy.types.Mesh, name: str, indices: IntArray) -> np.ndarray:
    """Return the elements `indices` of the attribute `name`, one row each."""
    items, (field, component_count, dtype) = mesh.attributes[name].data, ITEM_LAYOUTS[mesh.attributes[name].data_type]
    if len(indices) * MIN_ITEM_ACCESS_RATIO > len(items):
        return np.asarray(read_array(items, field, component_count, dtype)[indices])
    values = [getattr(items[index], field) for index in indices.tolist()]
    return np.array(values, dtype).reshape(len(indices), component_count)


def write_attribute_rows(mesh: bpy.types.Mesh, name: str, indices: IntArray, values: np.ndarray) -> None:
    """Assign `values` to the elements `indices` of the attribute `name`."""
    items, (field, component_count, dtype) = mesh.attributes[name].data, ITEM_LAYOUTS[mesh.attributes[name].data_type]
    if len(indices) * MIN_ITEM_ACCESS_RATIO > len(items):
        all_values = read_array(items, field, component_count, dtype)
        all_values[indices] = values.reshape(len(indices), component_count)
        items.foreach_set(field, all_values.ravel())
        return
    for index, value in zip(indices.tolist(), values.tolist(), strict=True):
        setattr(items[index], field, value)


def read_triangles(mesh: bpy.types.Mesh) -> np.ndarray:
    """Return the vertex indices of the triangulated `mesh`, with shape (n, 3)."""
    return read_array(mesh.loop_triangles, "vertices", 3, np.int32)
