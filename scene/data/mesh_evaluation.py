"""Evaluation of objects in a temporary scene, which leaves the user's scene and its visibility settings alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import bpy
from bpy.types import Mesh, Modifier, Object


@contextmanager
def open_mesh(mesh_object: Object) -> Iterator[Mesh]:
    """Yield the object's mesh, or a temporary copy in Edit Mode, where the original's attributes read as empty."""
    if mesh_object.mode != "EDIT":
        yield mesh_object.data
        return
    mesh_object.update_from_editmode()
    try:
        yield (mesh_copy := mesh_object.data.copy())
    finally:
        bpy.data.meshes.remove(mesh_copy)


@contextmanager
def evaluate_temporary_object(temporary_object: Object) -> Iterator[Mesh]:
    """Yield the evaluated mesh of `temporary_object`, which must be in no scene, and remove both afterward."""
    scene, temporary_blocks = bpy.data.scenes.new("Landwright Scratch"), [temporary_object]
    try:
        scene.frame_current = bpy.context.scene.frame_current
        scene.collection.objects.link(temporary_object)
        scene.view_layers[0].update()
        # Copy the mesh, because the attributes of a mesh in Edit Mode read as empty.
        evaluated_object = temporary_object.evaluated_get(scene.view_layers[0].depsgraph)
        temporary_blocks.append(bpy.data.meshes.new_from_object(evaluated_object))
        yield temporary_blocks[-1]
    finally:
        bpy.data.scenes.remove(scene)
        bpy.data.batch_remove(temporary_blocks)


@contextmanager
def evaluate_mesh(
    mesh_object: Object, modifiers: Sequence[Modifier] = (), prepare: Callable[[Object], None] | None = None
) -> Iterator[Mesh]:
    """Yield the mesh of `mesh_object` with its shape keys and only `modifiers` applied, in object space.

    `prepare` receives the temporary copy of the object before it is evaluated.
    """
    with open_mesh(mesh_object) as mesh:
        if not (mesh.shape_keys or modifiers or prepare):
            yield mesh
            return
        object_copy, names = mesh_object.copy(), {modifier.name for modifier in modifiers}
        object_copy.data, object_copy.hide_viewport = mesh, False
        for modifier in list(object_copy.modifiers):
            if modifier.name not in names:
                object_copy.modifiers.remove(modifier)
            elif modifier.type == "MULTIRES":
                modifier.levels = modifier.total_levels  # The viewport level may hide sculpted detail.
        if prepare:
            prepare(object_copy)
        with evaluate_temporary_object(object_copy) as evaluated_mesh:
            yield evaluated_mesh


def find_multires(mesh_object: Object) -> Modifier | None:
    """Return the object's Multiresolution modifier if it has levels, which may hold sculpted detail."""
    return next((entry for entry in mesh_object.modifiers if entry.type == "MULTIRES" and entry.total_levels), None)
