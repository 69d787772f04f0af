"""The attributes, vertex groups and shape keys that the user has added to a generated mesh.

They are transferred to the mesh that replaces it by horizontal position, so they survive a change of resolution.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Attribute, Mesh, Object

from ...core.numerics.array_types import FloatArray, IntArray
from .mesh_arrays import read_array, read_attribute
from .mesh_evaluation import evaluate_mesh

SCULPT_ATTRIBUTES = (".sculpt_mask", ".sculpt_face_set")  # Other names with a dot are topology or selection.
SHAPE_KEY_PROPERTIES = ("slider_max", "slider_min", "value", "mute", "vertex_group", "interpolation", "lock_shape")
DTYPES = {"FLOAT": np.float32, "INT": np.int32, "BOOLEAN": np.bool_}
POSITION_TOLERANCE_M = 0.01


@dataclass(frozen=True)
class _AttributeValues:
    data_type: str
    domain: str
    field: str
    values: np.ndarray


def _read_values(attribute: Attribute) -> _AttributeValues:
    properties = attribute.data[0].bl_rna.properties
    field = "color_srgb" if attribute.data_type == "BYTE_COLOR" else None  # The stored bytes, so it is lossless.
    field = field or next(name for name in ("color", "vector", "value") if name in properties)
    values = read_array(attribute.data, field, properties[field].array_length or 1, DTYPES[properties[field].type])
    return _AttributeValues(attribute.data_type, attribute.domain, field, values)


def _compute_element_positions(mesh: Mesh, domain: str) -> FloatArray:
    """Return the x and y of each element of `domain`."""
    vertices_m = read_attribute(mesh, "position", 3)[:, :2]
    if domain == "POINT":
        return vertices_m
    if domain == "EDGE":
        return np.asarray(vertices_m[read_array(mesh.edges, "vertices", 2, np.int32)].mean(axis=1))
    centers_m = read_array(mesh.polygons, "center", 3)[:, :2]
    if domain == "FACE":
        return centers_m
    corner_counts = read_array(mesh.polygons, "loop_total", 1, np.int32)[:, 0]
    corners_m = vertices_m[read_array(mesh.loops, "vertex_index", 1, np.int32)[:, 0]]
    return 0.75 * corners_m + 0.25 * np.repeat(centers_m, corner_counts, axis=0)  # Distinct for each face.


class UserLayers:
    """A snapshot of the layers of `mesh_object` whose names are not in `generated_names`."""

    def __init__(self, mesh_object: Object, generated_names: set[str]) -> None:
        self._mesh = mesh = mesh_object.data
        attributes = [
            attribute
            for attribute in mesh.attributes
            if attribute.name not in generated_names
            and (not attribute.name.startswith(".") or attribute.name in SCULPT_ATTRIBUTES)
            and len(attribute.data)
        ]
        self._has_strings = any(attribute.data_type == "STRING" for attribute in attributes)  # No bulk access.
        self._attributes = {entry.name: _read_values(entry) for entry in attributes if entry.data_type != "STRING"}
        self._group_names = mesh_object.vertex_groups.keys()
        # NaN marks a vertex that is not in the group.
        self._weights = np.full((len(self._group_names), len(mesh.vertices)), np.nan, np.float32)
        for vertex in mesh.vertices if self._group_names else ():
            for membership in vertex.groups:
                self._weights[membership.group, vertex.index] = membership.weight
        self._key_offsets_m: list[FloatArray] = []  # From the evaluated surface, which the new mesh already has.
        if mesh.shape_keys:
            with evaluate_mesh(mesh_object) as mixed_mesh:
                mixed_m = read_attribute(mixed_mesh, "position", 3)
            self._key_offsets_m = [read_array(key.data, "co", 3) - mixed_m for key in mesh.shape_keys.key_blocks]

    def __bool__(self) -> bool:
        return bool(self._attributes or self._group_names or self._key_offsets_m or self._has_strings)

    @cached_property
    def checksum(self) -> str:
        arrays = [self._weights, *self._key_offsets_m, *(entry.values for entry in self._attributes.values())]
        return f"{zlib.crc32(b''.join(array.tobytes() for array in arrays)):08x}"

    def transfer_to(self, mesh_object: Object) -> bool:
        """Add the layers to the new mesh of `mesh_object`, and return whether no value was lost."""
        from scipy.spatial import KDTree

        mesh, is_lossless = mesh_object.data, not self._has_strings
        source_indices: dict[str, IntArray] = {}
        for domain in {"POINT", *(entry.domain for entry in self._attributes.values())}:
            old_m, new_m = (_compute_element_positions(each, domain) for each in (self._mesh, mesh))
            if not (len(old_m) and len(new_m)):
                return False
            tree = KDTree(old_m, balanced_tree=False, compact_nodes=False)  # Much quicker to build on a regular grid.
            distances_m, source_indices[domain] = tree.query(new_m, workers=-1)
            is_lossless &= len(np.unique(source_indices[domain][distances_m < POSITION_TOLERANCE_M])) == len(old_m)
        for name, entry in self._attributes.items():
            values = entry.values[source_indices[entry.domain]].ravel()
            mesh.attributes.new(name, entry.data_type, entry.domain).data.foreach_set(entry.field, values)
        for name in ("active_color_name", "default_color_name"):
            setattr(mesh.attributes, name, getattr(self._mesh.attributes, name))
        self._transfer_vertex_groups(mesh_object, source_indices["POINT"])
        if self._key_offsets_m:
            self._transfer_shape_keys(mesh_object, source_indices["POINT"])
        return bool(is_lossless)

    def _transfer_vertex_groups(self, mesh_object: Object, source_indices: IntArray) -> None:
        for name, weights in zip(self._group_names, self._weights[:, source_indices], strict=True):
            group, members = mesh_object.vertex_groups.new(name=name), np.flatnonzero(~np.isnan(weights))
            for index, weight in zip(members.tolist(), weights[members].tolist(), strict=True):
                group.add((index,), weight, "REPLACE")

    def _transfer_shape_keys(self, mesh_object: Object, source_indices: IntArray) -> None:
        mesh, old_keys = mesh_object.data, self._mesh.shape_keys
        surface_m = read_attribute(mesh, "position", 3)
        new_blocks: dict[str, Any] = {}
        for old_block, offset_m in zip(old_keys.key_blocks, self._key_offsets_m, strict=True):
            new_blocks[old_block.name] = block = mesh_object.shape_key_add(name=old_block.name, from_mix=False)
            block.data.foreach_set("co", (surface_m + offset_m[source_indices]).ravel())
            for name in SHAPE_KEY_PROPERTIES:
                setattr(block, name, getattr(old_block, name))
        for old_block in old_keys.key_blocks:
            new_blocks[old_block.name].relative_key = new_blocks[old_block.relative_key.name]
        mesh.vertices.foreach_set("co", (surface_m + self._key_offsets_m[0][source_indices]).ravel())
        mesh.shape_keys.use_relative, mesh.shape_keys.eval_time = old_keys.use_relative, old_keys.eval_time
        if old_animation := old_keys.animation_data:
            animation = mesh.shape_keys.animation_data_create()
            animation.action = old_animation.action
            if old_animation.action:
                animation.action_slot = old_animation.action_slot
            for driver in old_animation.drivers:
                animation.drivers.from_existing(src_driver=driver)
        mesh.update()
