"""Bake a material's color, alpha and normals with Cycles, in a temporary scene.

A material that depends on UVs alone is baked on a square, and the model keeps its UVs. So is a cut-out with images,
because thousands of leaf cards share them. Any other is baked on the model, into a new atlas.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import InputError
from ...core.geometry.uv_mapping import compute_uv_areas, unwrap_triangles
from ...core.numerics.array_types import FloatArray, IntArray
from ..data.mesh_arrays import create_mesh_from_arrays, read_array
from . import shader_graphs

MIN_SIZE_PX, MAX_SIZE_PX, UNIFORM_SIZE_PX, PIXELS_PER_M = 256, 2048, 4, 128
MARGIN_PX = 8
TARGET_UV_NAME = "Landwright Bake"
SQUARE_CORNERS = np.array([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)])
ATTRIBUTE_FIELDS = {
    "FLOAT": ("value", 1),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}


@dataclass(frozen=True)
class BakedMaps:
    """Linear RGB images, top row first."""

    uv: FloatArray  # [triangle, corner, 2], with v = 0 at the bottom.
    color: FloatArray
    alpha: FloatArray | None
    normal: FloatArray | None


def _choose_size_px(area_m2: float, min_size_px: float = MIN_SIZE_PX) -> int:
    return min(2 ** math.ceil(math.log2(max(PIXELS_PER_M * math.sqrt(area_m2), min_size_px))), MAX_SIZE_PX)


def _find_shared_mapping(nodes: list[bpy.types.Node]) -> Matrix | None:
    """Return the transform from UVs to the coordinates of all textures, if they are images and share one."""
    if any(map(shader_graphs.is_procedural_texture, nodes)):
        return None
    transforms = []
    for node in (node for node in nodes if node.type == "TEX_IMAGE"):
        source, transform = shader_graphs.get_source_node(node.inputs["Vector"]), Matrix.Identity(4)
        if source and source.type == "MAPPING" and source.vector_type == "POINT" and not source.mute:
            vector, location, rotation, scale = source.inputs
            if location.is_linked or rotation.is_linked or scale.is_linked:
                return None
            transform = Matrix.LocRotScale(location.default_value, rotation.default_value, scale.default_value)
            source = shader_graphs.get_source_node(vector)
        if source and source.type not in ("TEX_COORD", "UVMAP"):
            return None
        transforms.append(transform)
    return transforms[0] if transforms and all(one == transforms[0] for one in transforms) else None


def _add_uv_layer(mesh: bpy.types.Mesh, name: str, uv: FloatArray) -> None:
    mesh.attributes.new(name, "FLOAT2", "CORNER").data.foreach_set("vector", uv.astype(np.float32).ravel())


def _create_square(source: bpy.types.Mesh, source_uv: FloatArray, side_m: float) -> bpy.types.Mesh:
    """Return a square with `source_uv` in each UV map of `source`, and the mean of each of its other attributes."""
    square = create_mesh_from_arrays(
        "Landwright Scratch", np.pad(SQUARE_CORNERS * side_m, ((0, 0), (0, 1))), np.arange(4)[None]
    )
    for name in source.uv_layers.keys() or ["UVMap"]:
        _add_uv_layer(square, name, source_uv)
    for attribute in source.attributes:
        if attribute.data_type in ATTRIBUTE_FIELDS and attribute.name not in square.attributes and len(attribute.data):
            field, component_count = ATTRIBUTE_FIELDS[attribute.data_type]
            mean = read_array(attribute.data, field, component_count).mean(axis=0)
            square.attributes.new(attribute.name, attribute.data_type, "POINT").data.foreach_set(
                field, np.tile(mean, 4)
            )
    square.attributes.default_color_name = source.attributes.default_color_name
    _add_uv_layer(square, TARGET_UV_NAME, SQUARE_CORNERS)
    return square


@contextmanager
def _open_bake_scene(mesh: bpy.types.Mesh, material_name: str) -> Iterator[None]:
    """Within the block, the bake operator acts on `mesh`, which is removed afterward."""
    scene, target = bpy.data.scenes.new("Landwright Scratch"), bpy.data.objects.new("Landwright Scratch", mesh)
    try:
        try:
            scene.render.engine = "CYCLES"
        except TypeError:
            raise InputError(f"Enable the Cycles add-on, which bakes the material {material_name!r}.") from None
        scene.cycles.samples, scene.cycles.use_denoising, scene.frame_current = (
            1,
            False,
            bpy.context.scene.frame_current,
        )
        scene.collection.objects.link(target)
        (view_layer,) = scene.view_layers
        view_layer.pass_alpha_threshold = 0.0
        view_layer.update()
        selection = {"active_object": target, "object": target, "selected_objects": [target], "edit_object": None}
        with bpy.context.temp_override(scene=scene, view_layer=view_layer, **selection):
            yield
    finally:
        bpy.data.scenes.remove(scene)
        bpy.data.batch_remove([target, mesh])


def _bake_channel(
    mesh: bpy.types.Mesh, material: bpy.types.Material, channel: Literal["color", "alpha", "normal"], size_px: int
) -> FloatArray:
    image = bpy.data.images.new("Landwright Scratch", size_px, size_px, alpha=True, float_buffer=True, is_data=True)
    try:
        with shader_graphs.copy_for_baking(material, channel) as copy:
            node = copy.node_tree.nodes.new("ShaderNodeTexImage")
            node.image, node.select, copy.node_tree.nodes.active = image, True, node
            mesh.materials.clear()
            mesh.materials.append(copy)
            bake_type = "NORMAL" if channel == "normal" else "EMIT"
            bpy.ops.object.bake(
                type=bake_type, uv_layer=TARGET_UV_NAME, margin=MARGIN_PX, margin_type="EXTEND", use_clear=True
            )
        pixels = np.empty((size_px, size_px, 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
    finally:
        bpy.data.images.remove(image)
    if (is_covered := pixels[..., 3] > 0).any():
        pixels[~is_covered] = pixels[is_covered].mean(axis=0)  # Otherwise black would bleed into the mipmaps.
    return pixels[::-1, :, :3]


def bake_material(
    material: bpy.types.Material, mesh: bpy.types.Mesh, triangle_indices: IntArray, uv_name: str, uv: FloatArray
) -> BakedMaps:
    """Bake `material` for the loop triangles `triangle_indices`, which have `uv` in the UV map `uv_name`."""
    nodes = shader_graphs.list_used_nodes(material)
    images = [node.image for node in nodes if node.type == "TEX_IMAGE" and node.image]
    has_alpha = any(map(shader_graphs.has_transparency, nodes))
    has_normals = (
        any(node.type in ("BUMP", "NORMAL_MAP") for node in nodes) or nodes[0].inputs["Displacement"].is_linked
    )
    uv_names = {node.uv_map or uv_name for node in nodes if node.type == "UVMAP"} | {uv_name}
    needs_atlas = any(map(shader_graphs.depends_on_surface, nodes)) or len(uv_names) > 1
    area_m2 = float(read_array(mesh.loop_triangles, "area", 1)[triangle_indices].sum())
    image_size_px = max((max(image.size) for image in images), default=0)
    if needs_atlas and not (has_alpha and images):
        loops, triangles = (
            read_array(mesh.loop_triangles, name, 3, np.int32)[triangle_indices] for name in ("loops", "vertices")
        )
        faces = read_array(mesh.loop_triangles, "polygon_index", 1, np.int32)[triangle_indices, 0]
        uv = unwrap_triangles(
            read_array(mesh.vertices, "co", 3), triangles, read_array(mesh.polygon_normals, "vector", 3)[faces]
        )
        loop_uv, size_px = np.zeros((len(mesh.loops), 2)), _choose_size_px(2 * area_m2, max(image_size_px, MIN_SIZE_PX))
        loop_uv[loops] = uv  # The faces of other materials cover no pixel.
        _add_uv_layer(target := mesh.copy(), TARGET_UV_NAME, loop_uv)
    else:
        if mapping := _find_shared_mapping(nodes):  # One period is enough.
            matrix, size_px = np.array(mapping)[:2], _choose_size_px(0.0, max(image_size_px, UNIFORM_SIZE_PX))
            scale, offset = matrix[:, :2].T, matrix[:, 3]
        else:
            is_uniform = not any(node.type.startswith("TEX_") or node.type == "UVMAP" for node in nodes)
            size_px = UNIFORM_SIZE_PX if is_uniform else _choose_size_px(area_m2, max(image_size_px, MIN_SIZE_PX))
            scale = np.diag(1 / np.maximum(np.ptp(uv, axis=(0, 1)), 1e-6))
            offset = -uv.min(axis=(0, 1)) @ scale
        uv = uv @ scale + offset
        side_m = math.sqrt((area_m2 + 1e-6) / (np.abs(compute_uv_areas(uv)).sum() + 1e-6))
        target = _create_square(mesh, (SQUARE_CORNERS - offset) @ np.linalg.pinv(scale), side_m)
    target.uv_layers[uv_name or 0].active_render = True
    target.uv_layers.active = target.uv_layers[TARGET_UV_NAME]
    with _open_bake_scene(target, material.name):
        return BakedMaps(
            uv,
            _bake_channel(target, material, "color", size_px),
            _bake_channel(target, material, "alpha", size_px) if has_alpha else None,
            _bake_channel(target, material, "normal", size_px) if has_normals else None,
        )
