"""Updates the changed part of the terrain mesh in place, with the same result as building it again."""

import bpy
import numpy as np

from ...core import World
from ...core.geometry import terrain_mesh
from ...core.geometry.coordinate_systems import points_to_blender
from ...core.numerics.array_types import BoolArray, IntArray
from ...core.patches.tile_checksums import RasterWindow
from ...core.patches.world_rasters import get_rasters
from ..data.mesh_arrays import (
    compute_map_uv,
    create_mesh_from_arrays,
    read_attribute_rows,
    read_vertex_normals,
    write_attribute_rows,
)
from ..data.mesh_replacement import has_geometry_edits
from ..data.stored_names import GENERATED_ATTRIBUTES_KEY

CORNERS_PER_QUAD = 6
# For each corner of a quad whose diagonal changes to 1-3 or to 0-2, the old corner that had its edge.
TO_FLIPPED_EDGES, TO_UNFLIPPED_EDGES = (1, 4, 2, 3, 5, 0), (5, 0, 2, 3, 1, 4)
DIAGONAL_CORNER = 2


def get_attribute_rasters(world: World) -> dict[str, str]:
    """Return the name of each raster that the mesh has as a point attribute, by the attribute's name."""
    return {name: f"weights/{name}" for name in world.weights} | {name: f"maps/{name}" for name in world.maps}


def to_attribute_values(samples: np.ndarray) -> np.ndarray:
    """Convert uint8 weights to fractions."""
    return samples / np.float32(255) if samples.dtype == np.uint8 else samples


class _MeshGrid:
    """The terrain mesh's vertices and quads, both indexed in row-major order."""

    def __init__(self, world: World) -> None:
        rows, columns = terrain_mesh.get_mesh_sample_indices(world.grid, world.recipe.grid.mesh_step)
        self._rows, self._columns = rows.ravel(), columns.ravel()
        self.shape = rows.size, columns.size

    def select_vertices(self, windows: list[RasterWindow]) -> BoolArray:
        is_selected = np.zeros(self.shape, bool)
        for rows, columns in windows:
            top, bottom = self._rows.searchsorted([rows.start, rows.stop])
            left, right = self._columns.searchsorted([columns.start, columns.stop])
            is_selected[top:bottom, left:right] = True
        return is_selected

    def get_samples(self, vertices: IntArray) -> tuple[IntArray, IntArray]:
        rows, columns = np.divmod(vertices, self.shape[1])
        return self._rows[rows], self._columns[columns]

    def find_quads(self, is_selected: BoolArray) -> tuple[IntArray, IntArray]:
        """Return the indices of the quads with a selected vertex, and their vertices as in `build_grid_quads`."""
        is_in_column = is_selected[:-1] | is_selected[1:]
        indices, width = np.flatnonzero(is_in_column[:, :-1] | is_in_column[:, 1:]), self.shape[1]
        return indices, (indices + indices // (width - 1))[:, None] + [0, width, width + 1, 1]


def _can_patch(mesh: bpy.types.Mesh, grid: _MeshGrid, world: World) -> bool:
    generated_names = set(mesh.get(GENERATED_ATTRIBUTES_KEY, "").splitlines())
    has_user_corner_data = any(
        attribute.domain == "CORNER" and not attribute.is_internal and attribute.name not in generated_names
        for attribute in mesh.attributes
    )
    return (
        not (mesh.shape_keys or has_user_corner_data or has_geometry_edits(mesh, are_vertices_movable=True))
        and not (world.recipe.planet.cut_ocean and world.sea_level_m is not None)
        and len(mesh.vertices) == grid.shape[0] * grid.shape[1]
        and all(name in mesh.attributes for name in generated_names)
        and {name for name in generated_names if _is_scalar(mesh, name)} == set(get_attribute_rasters(world))
    )


def _is_scalar(mesh: bpy.types.Mesh, name: str) -> bool:
    return bool(mesh.attributes[name].data_type == "FLOAT")


def _flip_diagonals(mesh: bpy.types.Mesh, grid: _MeshGrid, world: World, indices: IntArray, quads: IntArray) -> bool:
    """Triangulate the quads `indices` for the new heights. Return False if the mesh's faces are not as generated."""
    vertices, local_quads = np.unique(quads, return_inverse=True)
    old_flat_m = read_attribute_rows(mesh, "flat_m", vertices)
    was_flipped = terrain_mesh.should_flip_diagonal(old_flat_m[local_quads, 2])
    is_flipped = terrain_mesh.should_flip_diagonal(world.height_m[grid.get_samples(quads)])
    changed = np.flatnonzero(is_flipped != was_flipped)
    if not len(changed):
        return True
    corners = (indices[changed, None] * CORNERS_PER_QUAD + np.arange(CORNERS_PER_QUAD)).ravel()
    old_vertices, new_vertices = (
        terrain_mesh.split_quads(local_quads[changed], flags[changed]).ravel() for flags in (was_flipped, is_flipped)
    )
    if not np.array_equal(read_attribute_rows(mesh, ".corner_vert", corners).ravel(), vertices[old_vertices]):
        return False
    edges = read_attribute_rows(mesh, ".corner_edge", corners).reshape(-1, CORNERS_PER_QUAD)
    edges = np.where(is_flipped[changed, None], edges[:, TO_FLIPPED_EDGES], edges[:, TO_UNFLIPPED_EDGES])
    diagonals = vertices[new_vertices].reshape(-1, CORNERS_PER_QUAD)[:, [0, DIAGONAL_CORNER]]
    write_attribute_rows(mesh, ".corner_vert", corners, vertices[new_vertices])
    write_attribute_rows(mesh, ".corner_edge", corners, edges.ravel())
    write_attribute_rows(mesh, ".edge_verts", edges[:, DIAGONAL_CORNER], np.sort(diagonals))
    write_attribute_rows(mesh, "UVMap", corners, compute_map_uv(world.grid, old_flat_m[new_vertices]))
    for _ in range(2):  # Unlike `Mesh.update`, flipping a face discards Blender's cached map from vertices to faces.
        mesh.polygons[0].flip()
    return True


def _write_heights(mesh: bpy.types.Mesh, grid: _MeshGrid, world: World, quads: IntArray) -> None:
    """Write the positions and normals of the vertices of `quads`."""
    is_written = np.zeros(grid.shape, bool)
    is_written.ravel()[quads] = True
    # The normals of a small mesh, one ring larger, take far less time than those of the whole terrain.
    vertices, local_quads = np.unique(grid.find_quads(is_written)[1], return_inverse=True)
    height_m = world.height_m[samples := grid.get_samples(vertices)]
    triangles = terrain_mesh.triangulate_quads(local_quads, height_m)
    surface = terrain_mesh.build_mesh_from_samples(world, samples, height_m, triangles)
    positions_m = points_to_blender(surface.points_m, world.grid)
    normals = read_vertex_normals(temporary_mesh := create_mesh_from_arrays("Terrain Patch", positions_m, triangles))
    bpy.data.meshes.remove(temporary_mesh)
    is_inner = is_written.ravel()[vertices]
    attributes = {"position": positions_m, "flat_m": points_to_blender(surface.flat_m, world.grid)}
    for name, values in (attributes | {"rest_normal": normals}).items():
        write_attribute_rows(mesh, name, vertices[is_inner], values[is_inner])


def patch_terrain_mesh(mesh: bpy.types.Mesh, world: World, changed_windows: dict[str, list[RasterWindow]]) -> bool:
    """Update `mesh`, whose unedited vertices match `world` outside `changed_windows`.

    Return False, with `mesh` unchanged, if it has to be built again.
    """
    grid = _MeshGrid(world)
    if not _can_patch(mesh, grid, world):
        return False
    indices, quads = grid.find_quads(grid.select_vertices(changed_windows.get("height_m", [])))
    if len(indices):
        if not _flip_diagonals(mesh, grid, world, indices, quads):
            return False
        _write_heights(mesh, grid, world, quads)
    rasters = get_rasters(world)
    for name, raster_name in get_attribute_rasters(world).items():
        if windows := changed_windows.get(raster_name):
            vertices = np.flatnonzero(grid.select_vertices(windows))
            samples = rasters[raster_name][grid.get_samples(vertices)]
            write_attribute_rows(mesh, name, vertices, to_attribute_values(samples))
    mesh.update()
    return True
