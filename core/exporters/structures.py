"""The bridges, as a format-independent model."""

from ..geometry.bridge_mesh import build_bridge_mesh
from ..geometry.coordinate_systems import CoordinateSystem
from ..geometry.mesh import Material, Model
from ..raster.normals import compute_corner_normals
from ..world import World
from .export_meshes import bake_vertex_colors


def make_structure_models(world: World, frame: CoordinateSystem) -> dict[str, Model]:
    """Return the models by name, positioned in the world like the water."""
    if (mesh := build_bridge_mesh(world)) is None:
        return {}
    corners_m = frame.translate_points(mesh.vertices_m)[mesh.triangles]
    normals = compute_corner_normals(mesh.vertices_m, mesh.triangles, False)
    return {"Bridges": [bake_vertex_colors(corners_m, normals, mesh.colors[mesh.triangles], Material("Bridges"))]}
