"""Replaces a generated mesh without destroying what the user has done to it.

The user's layers move to the new mesh. If that cannot preserve everything, the old object is kept as a backup.
"""

import zlib
from collections.abc import Callable

import bpy
from bpy.types import Collection, Mesh, Object

from .mesh_arrays import read_attribute
from .mesh_evaluation import find_multires
from .stored_names import GENERATED_ATTRIBUTES_KEY, GEOMETRY_CHECKSUM_KEY, RESAMPLED_LAYERS_CHECKSUM_KEY
from .user_layers import UserLayers


def _compute_geometry_checksum(mesh: Mesh, are_vertices_movable: bool) -> str:
    """Cover the geometry edits that do not become part of the recipe."""
    positions = b"" if are_vertices_movable else read_attribute(mesh, "position", 3).tobytes()
    return f"{len(mesh.edges)} {len(mesh.polygons)} {zlib.crc32(positions):08x}"


def has_geometry_edits(mesh: Mesh, are_vertices_movable: bool) -> bool:
    return mesh.get(GEOMETRY_CHECKSUM_KEY) not in (None, _compute_geometry_checksum(mesh, are_vertices_movable))


def replace_mesh(
    mesh_object: Object, mesh: Mesh | None, are_vertices_movable: bool, get_backups: Callable[[], Collection]
) -> None:
    """Assign the generated `mesh` to `mesh_object`, or remove the object if `mesh` is None.

    `are_vertices_movable` says that moved vertices alone need no backup.
    """
    old_mesh = mesh_object.data
    generated_names = set((mesh or old_mesh).attributes.keys())
    if mesh:
        mesh[GENERATED_ATTRIBUTES_KEY] = "\n".join(sorted(generated_names))
        mesh[GEOMETRY_CHECKSUM_KEY] = _compute_geometry_checksum(mesh, are_vertices_movable)
    if mesh == old_mesh:
        return
    if GENERATED_ATTRIBUTES_KEY in old_mesh:
        generated_names = set(old_mesh[GENERATED_ATTRIBUTES_KEY].splitlines()) | (generated_names if mesh else set())
    layers, multires = UserLayers(mesh_object, generated_names | {"position"}), find_multires(mesh_object)
    needs_backup = bool(multires) or has_geometry_edits(old_mesh, are_vertices_movable)
    backup, is_lossless = mesh_object.copy() if needs_backup or layers else None, not layers
    if mesh:
        for material in old_mesh.materials:
            mesh.materials.append(material)
        if multires:  # Its displacement is now part of the sculpt, and no API copies it to another mesh.
            mesh_object.modifiers.remove(multires)
        mesh_object.data = mesh
        if layers:
            is_lossless = layers.transfer_to(mesh_object)
            # Layers that are themselves a resampled copy need no further backup.
            mesh[RESAMPLED_LAYERS_CHECKSUM_KEY] = (
                old_mesh.get(RESAMPLED_LAYERS_CHECKSUM_KEY, "")
                if is_lossless
                else UserLayers(mesh_object, generated_names).checksum
            )
    if backup and (needs_backup or not (is_lossless or layers.checksum == old_mesh.get(RESAMPLED_LAYERS_CHECKSUM_KEY))):
        backup.name = old_mesh.name = f"{mesh_object.name} Backup"
        get_backups().objects.link(backup)
    elif backup:
        bpy.data.objects.remove(backup)
    if not mesh:
        bpy.data.objects.remove(mesh_object)
    if not old_mesh.users:
        bpy.data.meshes.remove(old_mesh)
