"""Undoes Set Origin on the generated objects, which shifts every vertex and would otherwise read as an edit."""

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core import World
from ...core.geometry.coordinate_systems import points_from_blender, points_to_blender
from ...core.geometry.sphere_projection import SphereProjection
from ...core.numerics.array_types import FloatArray
from ..data.mesh_arrays import read_attribute
from ..data.mesh_checksums import list_edited_objects, read_transforms
from ..data.mesh_replacement import has_geometry_edits
from ..data.registry import DataBlockRegistry
from ..data.stored_names import ASSET_NAME_KEY
from ..data.water_objects import list_water_roles
from .instance_points import TRANSFORM_COLUMN_COUNT, compute_generated_transforms
from .sculpting import get_tolerance_m

MIN_SHIFTED_VERTEX_COUNT = 4  # Fewer may have been moved together by hand.


def _find_generated_positions(mesh_object: Object, world: World) -> FloatArray | None:
    """Return where each vertex was generated, if the mesh's attributes tell."""
    mesh = mesh_object.data
    if "flat_m" in mesh.attributes:
        flat_m = read_attribute(mesh, "flat_m", 3)
        if not world.recipe.planet.radius_m:
            return flat_m
        projection = SphereProjection.from_world(world)
        return points_to_blender(projection.project_points(points_from_blender(flat_m, world.grid)), world.grid)
    if mesh_object.get(ASSET_NAME_KEY) not in world.assets or not len(mesh.vertices):
        return None
    current, generated = read_transforms(mesh), compute_generated_transforms(world, mesh_object[ASSET_NAME_KEY])[1]
    if current.shape[1] != TRANSFORM_COLUMN_COUNT or not len(generated):
        return None
    # An instance is recognized by its random rotation and scale.
    current_keys, keys = (np.ascontiguousarray(rows[:, 3:] + 0.0).view("V20").ravel() for rows in (current, generated))
    order = np.argsort(keys)
    return generated[order[np.minimum(np.searchsorted(keys[order], current_keys), len(keys) - 1)], :3]


def _reset_origin(mesh_object: Object, world: World) -> None:
    """Move a translation that most vertices share from the mesh to the object. The scene looks the same."""
    if mesh_object.mode == "EDIT" or (generated_m := _find_generated_positions(mesh_object, world)) is None:
        return
    mesh, tolerance_m = mesh_object.data, get_tolerance_m(world.grid)
    positions_m = read_attribute(mesh, "position", 3)
    shift_m = np.median(positions_m - generated_m, axis=0)
    is_unmoved = (np.abs(positions_m - shift_m - generated_m) <= tolerance_m).all(axis=1)
    if np.abs(shift_m).max() <= tolerance_m or is_unmoved.sum() < max(MIN_SHIFTED_VERTEX_COUNT, len(positions_m) / 2):
        return
    inverse_shift = Matrix.Translation(-shift_m)
    mesh.transform(inverse_shift, shape_keys=True)
    # Without the rounding error, unedited vertices match their checksum and their table rows again.
    restored_m = np.where(is_unmoved[:, None], generated_m, positions_m - shift_m).astype(np.float32)
    mesh.attributes["position"].data.foreach_set("vector", restored_m.ravel())
    mesh.update()
    for user in bpy.data.user_map(subset=[mesh], value_types={"OBJECT"})[mesh]:
        user.matrix_basis = user.matrix_basis @ Matrix.Translation(shift_m)
        for child in user.children:
            child.matrix_parent_inverse = inverse_shift @ child.matrix_parent_inverse


def list_changed_objects(registry: DataBlockRegistry) -> list[Object]:
    waters = [registry.get(role) for role in list_water_roles(registry) if registry.is_linked(role)]
    edited_waters = [water for water in waters if has_geometry_edits(water.data, are_vertices_movable=False)]
    return [*list_edited_objects(registry, "sculpt"), *list_edited_objects(registry, "instances"), *edited_waters]


def reset_origins(mesh_objects: list[Object], world: World) -> None:
    for mesh_object in mesh_objects:
        _reset_origin(mesh_object, world)
    bpy.context.view_layer.update()
