"""The parent of the handles, which makes them follow the terrain's transform.

It is a child of the terrain and in no collection, because Blender draws a line from each child to a visible parent.
"""

from collections.abc import Iterable

import bpy
from bpy.types import Object, Scene
from mathutils import Matrix

from ...scene.data.registry import DataBlockRegistry
from ...scene.data.stored_names import HANDLE_PARENT_KEY


def is_world_frame(scene: Scene, parent: Object | None) -> bool:
    """Return whether the location of a child of `parent` counts as a position in the world."""
    if not parent or parent.get(HANDLE_PARENT_KEY) is True:
        return True
    terrain = DataBlockRegistry(scene).get("terrain")
    return bool(terrain) and parent in (terrain, terrain.parent)


def get_path_matrix(curve_object: Object) -> Matrix:
    """Return the transform from a path's curve to the world. A curve of the user's own does not follow the terrain."""
    is_attached = curve_object.parent and curve_object.parent.get(HANDLE_PARENT_KEY) is True
    return curve_object.matrix_basis if is_attached else curve_object.matrix_world


def get_cursor_position_m(scene: Scene) -> tuple[float, float]:
    """Return the east and north of the 3D cursor in the world, which the user may have moved."""
    terrain = DataBlockRegistry(scene).get("terrain")
    position_m = (terrain.matrix_world.inverted_safe() if terrain else Matrix()) @ scene.cursor.location
    return round(position_m.x, 2), round(position_m.y, 2)


def _ensure_parent(terrain: Object) -> Object:
    parent = terrain.get(HANDLE_PARENT_KEY)
    if not parent or parent.parent != terrain:  # A copy of the terrain refers to the original's.
        parent = terrain[HANDLE_PARENT_KEY] = bpy.data.objects.new(".Landwright Handles", None)
        parent.parent, parent[HANDLE_PARENT_KEY] = terrain, True
    return parent


def attach_to_terrain(scene: Scene, handles: Iterable[Object]) -> None:
    """Make `handles` follow the terrain, except those that the user has parented to another object."""
    if terrain := DataBlockRegistry(scene).get("terrain"):
        for handle in handles:
            if is_world_frame(scene, handle.parent) and handle.parent != (parent := _ensure_parent(terrain)):
                handle.parent, handle.matrix_parent_inverse = parent, Matrix()
