"""Reduce a Blender material to what a game engine's standard material supports: color, cut-out and normal map.

Images that are linked directly to a Principled BSDF are copied. Any other node graph is baked.
"""

from dataclasses import replace

import bpy
import numpy as np
from PIL import Image

from ...core.geometry.mesh import Material
from ...core.numerics.array_types import FloatArray, IntArray
from ...core.raster import image_encoding
from ..data.mesh_arrays import read_array
from .material_baking import BakedMaps, bake_material
from .shader_graphs import get_source_node, list_used_nodes

UNIFORM_TOLERANCE = 0.004  # A baked channel that varies by less is a constant.


def _find_direct_shader(material: bpy.types.Material) -> bpy.types.Node | None:
    """Return the Principled BSDF that is linked to the material's output, if that is all that the output has."""
    nodes = list_used_nodes(material)
    shader = (
        get_source_node(nodes[0].inputs["Surface"]) if nodes and not nodes[0].inputs["Displacement"].is_linked else None
    )
    return shader if shader and shader.type == "BSDF_PRINCIPLED" else None


def _is_plain_image(socket: bpy.types.NodeSocket) -> bool:
    """Return whether an image with the default coordinates is linked to `socket`."""
    node = socket.links[0].from_node if socket.is_linked else None
    return bool(node and node.type == "TEX_IMAGE" and not node.inputs["Vector"].is_linked and not node.mute)


def _has_plain_images(shader: bpy.types.Node) -> bool:
    sockets = [shader.inputs["Base Color"], shader.inputs["Alpha"]]
    if node := get_source_node(shader.inputs["Normal"]):
        strength = node.inputs["Strength"] if node.type == "NORMAL_MAP" else None
        if not strength or strength.is_linked or strength.default_value != 1:
            return False
        if (node.space, getattr(node, "convention", "OPENGL")) != ("TANGENT", "OPENGL"):
            return False
        sockets.append(node.inputs["Color"])
    return all(_is_plain_image(socket) for socket in sockets if socket.is_linked)


def _read_linked_image(socket: bpy.types.NodeSocket, is_color: bool = False) -> IntArray | None:
    """Return the pixels of the image that is linked to `socket`, top row first, or its alpha if that is linked."""
    image = socket.links[0].from_node.image if socket.is_linked else None
    if not image or not all(image.size):
        return None
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    channels = pixels[::-1, :, -1:] if socket.links[0].from_socket.identifier == "Alpha" else pixels[::-1, :, :3]
    rgb = np.broadcast_to(channels, (*pixels.shape[:2], 3))
    return image_encoding.linear_to_srgb(rgb) if is_color and image.is_float else image_encoding.quantize_to_uint8(rgb)


def find_color_attribute(material: bpy.types.Material | None, mesh: bpy.types.Mesh) -> bpy.types.Attribute | None:
    """Return the attribute of `mesh` that is all there is to `material`, or None."""
    names = (
        [node.attribute_name for node in list_used_nodes(material) if node.type == "ATTRIBUTE"] if material else None
    )
    if "tint" in mesh.attributes and (names is None or "tint" in names):  # An edited proxy.
        return mesh.attributes["tint"]
    shader = material and _find_direct_shader(material)
    if not shader or shader.inputs["Alpha"].is_linked or shader.inputs["Normal"].is_linked:
        return None
    node = get_source_node(shader.inputs["Base Color"])
    if not node or node.type not in ("VERTEX_COLOR", "ATTRIBUTE"):
        return None
    name = node.attribute_name if node.type == "ATTRIBUTE" else node.layer_name
    attribute = mesh.attributes.get(name) if name else next(iter(mesh.color_attributes), None)
    is_color = attribute and attribute.data_type in ("FLOAT_COLOR", "BYTE_COLOR", "FLOAT_VECTOR")
    return attribute if is_color and attribute.domain in ("POINT", "CORNER") else None  # type: ignore[union-attr]


def convert_constants(material: bpy.types.Material | None) -> Material:
    """Return `material` without textures. Its color is the viewport's unless a Principled BSDF has a constant one."""
    if material is None:
        return Material("Material", (0.8, 0.8, 0.8), two_sided=True)
    constants = Material(material.name, tuple(material.diffuse_color[:3]), two_sided=not material.use_backface_culling)
    if not (shader := next((node for node in list_used_nodes(material) if node.type == "BSDF_PRINCIPLED"), None)):
        return constants
    color, alpha = shader.inputs["Base Color"], shader.inputs["Alpha"]
    red, green, blue = np.minimum(constants.color if color.is_linked else color.default_value[:3], 1.0).tolist()
    opacity = 1.0 if alpha.is_linked else alpha.default_value
    return replace(
        constants, color=(red, green, blue), roughness=shader.inputs["Roughness"].default_value, opacity=opacity
    )


def _add_textures(
    material: Material, color: IntArray | None, alpha: IntArray | None, normal: IntArray | None
) -> Material:
    if alpha is not None:
        if color is None:
            color = np.tile(image_encoding.linear_to_srgb(np.array(material.color)), (*alpha.shape[:2], 1))
        mask = Image.fromarray(alpha).convert("L").resize((color.shape[1], color.shape[0]))
        color = np.dstack([color, np.asarray(mask)])
    color_png, normal_png = (
        None if pixels is None else image_encoding.encode_png(pixels) for pixels in (color, normal)
    )
    return replace(material, color_png=color_png, normal_png=normal_png, cutout=alpha is not None, repeats=True)


def _add_baked_maps(material: Material, maps: BakedMaps) -> Material:
    def is_varied(pixels: FloatArray) -> bool:
        return bool(np.ptp(pixels, axis=(0, 1)).max() > UNIFORM_TOLERANCE)

    red, green, blue = maps.color[0, 0].clip(0, 1).tolist()
    mask = image_encoding.quantize_to_uint8(maps.alpha) if maps.alpha is not None and is_varied(maps.alpha) else None
    opacity = float(maps.alpha[0, 0, 0].clip(0, 1)) if maps.alpha is not None and mask is None else 1.0
    return _add_textures(
        replace(material, color=(red, green, blue), opacity=opacity),
        image_encoding.linear_to_srgb(maps.color) if is_varied(maps.color) else None,
        mask,
        None if maps.normal is None else image_encoding.quantize_to_uint8(maps.normal),
    )


def _read_uv(material: bpy.types.Material | None, mesh: bpy.types.Mesh, corners: IntArray) -> tuple[str, FloatArray]:
    """Return the name of the UV map that `material` uses, and its values at the loops `corners`."""
    names = [node.uv_map for node in list_used_nodes(material) if node.type == "UVMAP"] if material else []
    # Joined objects may use different UV map names, and have zeros in the other maps.
    for layer in sorted(mesh.uv_layers, key=lambda layer: (layer.name not in names, not layer.active_render)):
        if (uv := read_array(layer.uv, "vector", 2)[corners]).any():
            return layer.name, uv
    return "", np.zeros((*corners.shape, 2))


def convert_material(
    material: bpy.types.Material | None, mesh: bpy.types.Mesh, triangle_indices: IntArray
) -> tuple[Material, FloatArray]:
    """Return the export material of the loop triangles `triangle_indices`, and their UVs, with v = 0 at the bottom."""
    constants = convert_constants(material)
    uv_name, uv = _read_uv(material, mesh, read_array(mesh.loop_triangles, "loops", 3, np.int32)[triangle_indices])
    if material is None or len(list_used_nodes(material)) < 2:
        return constants, uv
    if (shader := _find_direct_shader(material)) and _has_plain_images(shader):
        normal_map = get_source_node(shader.inputs["Normal"])
        color, alpha = _read_linked_image(shader.inputs["Base Color"], True), _read_linked_image(shader.inputs["Alpha"])
        return _add_textures(
            constants, color, alpha, _read_linked_image(normal_map.inputs["Color"]) if normal_map else None
        ), uv
    maps = bake_material(material, mesh, triangle_indices, uv_name, uv)
    return _add_baked_maps(constants, maps), maps.uv
