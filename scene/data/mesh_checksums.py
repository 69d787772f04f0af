"""Checksums that tell whether the user has edited a generated mesh: the terrain ("sculpt") or points ("instances")."""

import zlib

import numpy as np
from bpy.types import Mesh, Object

from ...core.numerics.array_types import FloatArray
from .mesh_arrays import read_attribute
from .mesh_evaluation import evaluate_mesh, find_multires
from .registry import DataBlockRegistry
from .stored_names import MESH_CHECKSUM_KEY

# The registry role prefix of each edit kind.
ROLE_PREFIXES = {"sculpt": "terrain", "instances": "points "}


def read_transforms(mesh: Mesh) -> FloatArray:
    """Return one row per vertex: position (3), rotation (4) and scale (1). Missing attributes are omitted."""
    columns = (("position", 3), ("rotation", 4), ("scale", 1))
    return np.hstack([read_attribute(mesh, name, width) for name, width in columns if name in mesh.attributes])


def _compute_checksum(mesh_object: Object) -> str:
    with evaluate_mesh(mesh_object) as mesh:
        return f"{zlib.crc32(read_transforms(mesh).tobytes() if len(mesh.vertices) else b''):08x}"


def list_editable_objects(registry: DataBlockRegistry, kind: str) -> list[Object]:
    """Return the generated objects of the edit `kind` that are linked to the scene."""
    roles = [role for role in registry.list_roles(ROLE_PREFIXES[kind]) if role == "terrain" or kind == "instances"]
    return [registry.get(role) for role in roles if registry.is_linked(role)]


def compute_checksums(registry: DataBlockRegistry) -> list[str]:
    """Return the current checksum of each editable mesh."""
    return [
        _compute_checksum(mesh_object)
        for kind in ROLE_PREFIXES
        for mesh_object in list_editable_objects(registry, kind)
    ]


def store_checksums(registry: DataBlockRegistry) -> None:
    """Record the current state of each editable mesh as the baseline for edit detection."""
    for mesh_object in (mesh_object for kind in ROLE_PREFIXES for mesh_object in list_editable_objects(registry, kind)):
        mesh_object.data[MESH_CHECKSUM_KEY] = _compute_checksum(mesh_object)


def clear_checksums(registry: DataBlockRegistry, kind: str) -> None:
    """Remove the baseline checksums of the meshes of `kind`, so that their edits are no longer detected."""
    for mesh_object in list_editable_objects(registry, kind):
        mesh_object.data.pop(MESH_CHECKSUM_KEY, None)


def is_unedited(mesh_object: Object) -> bool:
    """Return whether the mesh has a baseline checksum and still matches it, with its shape keys applied."""
    # Multiresolution displacement can only be read by an evaluation, which is too slow for a checksum.
    return not find_multires(mesh_object) and mesh_object.data.get(MESH_CHECKSUM_KEY) == _compute_checksum(mesh_object)


def list_edited_objects(registry: DataBlockRegistry, kind: str) -> list[Object]:
    """Return the objects of `kind` whose mesh has a baseline checksum and no longer matches it."""
    return [
        mesh_object
        for mesh_object in list_editable_objects(registry, kind)
        if MESH_CHECKSUM_KEY in mesh_object.data and not is_unedited(mesh_object)
    ]
