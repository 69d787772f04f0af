"""Writer for binary glTF 2.0 (GLB)."""

import json
import struct
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from ...geometry.mesh import Material, MeshPart, Model, Models
from ...numerics.array_types import FloatArray
from ...version import VERSION
from ...world import Instances
from .lazy_files import LazyFiles

INSTANCING_EXTENSION = "EXT_mesh_gpu_instancing"
SHAPE_EXTENSION, BODY_EXTENSION = "OMI_physics_shape", "OMI_physics_body"
# Enum values from the glTF specification.
ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER = 34962, 34963
COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
CLAMP_TO_EDGE, REPEAT, LINEAR, LINEAR_MIPMAP_LINEAR = 33071, 10497, 9729, 9987


class GlbDocument:
    """Builder for a GLB file with one scene."""

    def __init__(self) -> None:
        self._arrays: dict[str, list[Any]] = defaultdict(list)
        self._buffer_chunks: list[Any] = []
        self._buffer_length = 0
        self._material_indices: dict[Material, int] = {}
        self._root_indices: list[int] = []
        self._extension_names: set[str] = set()
        self._shapes: list[dict[str, Any]] = []

    def _append_entry(self, array_name: str, **entry: Any) -> int:
        """Append `entry` to the top-level array `array_name`, and return its index."""
        self._arrays[array_name].append(entry)
        return len(self._arrays[array_name]) - 1

    def _add_buffer_view(self, data: bytes | memoryview, **view_properties: int) -> int:
        view_index = self._append_entry(
            "bufferViews", buffer=0, byteOffset=self._buffer_length, byteLength=len(data), **view_properties
        )
        self._buffer_chunks += [data, bytes(-len(data) % 4)]
        self._buffer_length += len(data) + -len(data) % 4
        return view_index

    def _add_accessor(
        self, values: np.ndarray, dtype: str = "<f4", include_bounds: bool = False, **view_properties: int
    ) -> int:
        values = np.ascontiguousarray(values, dtype)
        return self._append_entry(
            "accessors",
            bufferView=self._add_buffer_view(values.data.cast("B"), **view_properties),
            componentType=COMPONENT_TYPES[dtype],
            count=len(values),
            type="SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}",
            **({"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()} if include_bounds else {}),
        )

    def _add_texture(self, png: bytes, name: str, repeats: bool) -> dict[str, int]:
        wrap_mode = REPEAT if repeats else CLAMP_TO_EDGE
        sampler_index = self._append_entry(
            "samplers", magFilter=LINEAR, minFilter=LINEAR_MIPMAP_LINEAR, wrapS=wrap_mode, wrapT=wrap_mode
        )
        image_index = self._append_entry(
            "images", name=name, bufferView=self._add_buffer_view(png), mimeType="image/png"
        )
        return {"index": self._append_entry("textures", source=image_index, sampler=sampler_index)}

    def _get_or_add_material(self, material: Material) -> int:
        if material not in self._material_indices:
            color = (1.0, 1.0, 1.0) if material.color_png else material.color
            pbr_properties: dict[str, Any] = {
                "baseColorFactor": [*color, material.opacity],
                "metallicFactor": 0.0,
                "roughnessFactor": material.roughness,
            }
            optional_properties = {}
            if material.color_png:
                pbr_properties["baseColorTexture"] = self._add_texture(
                    material.color_png, f"{material.name}_Color", material.repeats
                )
            if material.normal_png:
                optional_properties["normalTexture"] = self._add_texture(
                    material.normal_png, f"{material.name}_Normal", material.repeats
                )
            self._material_indices[material] = self._append_entry(
                "materials",
                name=material.name,
                pbrMetallicRoughness=pbr_properties,
                alphaMode="MASK" if material.cutout else "BLEND" if material.opacity < 1 else "OPAQUE",
                doubleSided=material.two_sided,
                **optional_properties,
            )
        return self._material_indices[material]

    def _build_primitive(self, part: MeshPart) -> dict[str, Any]:
        attributes: dict[str, FloatArray] = {"POSITION": part.points_m, "NORMAL": part.normals, "TEXCOORD_0": part.uv}
        if part.tangents is not None:
            attributes["TANGENT"] = part.tangents
        return {
            "attributes": {
                name: self._add_accessor(values, include_bounds=name == "POSITION", target=ARRAY_BUFFER)
                for name, values in attributes.items()
            },
            "indices": self._add_accessor(
                part.triangles.ravel(), "<u2" if len(part.points_m) < 0xFFFF else "<u4", target=ELEMENT_ARRAY_BUFFER
            ),
            "material": self._get_or_add_material(part.material),
        }

    def add_mesh(self, name: str, model: Model) -> int:
        return self._append_entry("meshes", name=name, primitives=[self._build_primitive(part) for part in model])

    def add_node(self, name: str, is_root: bool = True, **properties: Any) -> int:
        """Add a node, and return its index. One that is not a root belongs to a parent, or is a level of detail."""
        self._extension_names.update(properties.get("extensions", ()))
        node_index = self._append_entry("nodes", name=name, **properties)
        self._root_indices += [node_index] * is_root
        return node_index

    def add_group(self, name: str, children: list[int], **properties: Any) -> None:
        """Add a root node with `children`, unless there are none: glTF forbids empty arrays."""
        if children:
            self.add_node(name, children=children, **properties)

    def add_collider(self, name: str, shape_type: str, parameters: dict[str, Any], **properties: Any) -> int:
        """Add a node with a shape of OMI_physics_shape, for `add_static_body`."""
        self._shapes.append({"type": shape_type, shape_type: parameters})
        self._extension_names.add(SHAPE_EXTENSION)
        extensions = {BODY_EXTENSION: {"collider": {"shape": len(self._shapes) - 1}}}
        return self.add_node(name, is_root=False, extensions=extensions, **properties)

    def add_static_body(self, colliders: list[int]) -> None:
        self.add_group("Collision", colliders, extensions={BODY_EXTENSION: {"motion": {"type": "static"}}})

    def add_model(self, name: str, model: Model, instances: Instances | None = None) -> int | None:
        """Add a root node for `model`, and return its mesh's index. Do nothing if `model` or `instances` is empty."""
        if not model or (instances is not None and not len(instances)):
            return None
        properties: dict[str, Any] = {"mesh": (mesh_index := self.add_mesh(name, model))}
        if instances is not None:
            scale = np.repeat(instances.scale[:, None], 3, axis=1)
            attributes = {"TRANSLATION": instances.position_m, "ROTATION": instances.rotation, "SCALE": scale}
            accessors = {semantic: self._add_accessor(values) for semantic, values in attributes.items()}
            properties["extensions"] = {INSTANCING_EXTENSION: {"attributes": accessors}}
        self.add_node(name, **properties)
        return mesh_index

    def to_bytes(self) -> bytes:
        root: dict[str, Any] = {"asset": {"version": "2.0", "generator": f"Landwright {VERSION}"}, **self._arrays}
        binary_chunks = []
        if self._extension_names:
            root["extensionsUsed"] = sorted(self._extension_names)
        if self._shapes:
            root["extensions"] = {SHAPE_EXTENSION: {"shapes": self._shapes}}
        if self._root_indices:
            root |= {"scene": 0, "scenes": [{"nodes": self._root_indices}]}
        if self._buffer_length:
            root["buffers"] = [{"byteLength": self._buffer_length}]
            binary_chunks = [struct.pack("<I4s", self._buffer_length, b"BIN"), *self._buffer_chunks]
        json_chunk = json.dumps(root, separators=(",", ":")).encode()
        json_chunk += b" " * (-len(json_chunk) % 4)
        file_length = 20 + len(json_chunk) + sum(map(len, binary_chunks))
        header = struct.pack("<4sIII4s", b"glTF", 2, file_length, len(json_chunk), b"JSON")
        return b"".join([header, json_chunk, *binary_chunks])


def encode_models(models: Models) -> bytes:
    """Return a GLB file with one node for each of `models`."""
    document = GlbDocument()
    for name, model in models.items():
        document.add_model(name, model)
    return document.to_bytes()


def make_model_files(stem: str, model: Model) -> LazyFiles:
    """Return the file `<stem>.glb`. Its mesh is named after the last path component of `stem`."""
    return {f"{stem}.glb": lambda: encode_models({PurePosixPath(stem).name: model})}
