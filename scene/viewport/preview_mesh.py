"""The low-resolution mesh that live mode displays while the world is out of date. It is excluded from renders."""

import bpy
import numpy as np

from ...core.geometry.terrain_mesh import build_grid_quads
from ...core.raster import image_encoding
from ...core.visualization.preview import Preview
from ..data.mesh_arrays import create_mesh_from_arrays, set_attribute
from ..data.registry import DataBlockRegistry
from ..data.stored_names import HIDDEN_BY_PREVIEW_KEY
from ..nodes.node_builder import NodeBuilder


def _create_material(image: bpy.types.Image) -> bpy.types.Material:
    material = bpy.data.materials.new(".Landwright Preview")
    builder = NodeBuilder.from_empty_tree(material)
    image_node = builder.create_node("ShaderNodeTexImage", image=image, extension="EXTEND")
    builder.finish_tree(
        "ShaderNodeOutputMaterial", {"Surface": builder.create_node("ShaderNodeBsdfDiffuse", {"Color": image_node})}
    )
    builder.tree.nodes.active = image_node
    return material


def _create_grid_mesh(shape: tuple[int, ...]) -> bpy.types.Mesh:
    faces, (v, u) = build_grid_quads(shape), (np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1))
    mesh = create_mesh_from_arrays("Preview", np.zeros((u.size, 3)), faces)
    set_attribute(mesh, "UVMap", np.column_stack([u.ravel(), 1.0 - v.ravel()])[faces.ravel()], "CORNER")
    mesh.uv_layers.active, mesh["shape"] = mesh.uv_layers["UVMap"], shape
    return mesh


def show_preview(registry: DataBlockRegistry, preview: Preview) -> None:
    """Create or update the preview object, and hide the generated objects that it replaces."""
    registry.attach_to_scene()
    image = registry.pack_image(
        "preview image", ".Landwright Preview", image_encoding.encode_png(preview.colors), "Preview.png"
    )
    shape = preview.colors.shape[:2]
    if not registry.is_linked("preview") or tuple(registry.get("preview").data["shape"]) != shape:
        registry.set_object_mesh(
            "preview",
            "Preview",
            _create_grid_mesh(shape),
            lambda: registry.get_or_create("preview material", lambda: _create_material(image)),
        )
    preview_object = registry.get("preview")
    preview_object.hide_render = preview_object.hide_select = True
    preview_object.data.attributes["position"].data.foreach_set("vector", preview.positions.astype(np.float32).ravel())
    preview_object.data.update()
    for role in registry.list_roles(""):
        if role.startswith(("terrain", "water", "sea", "points ", "distant", "tufts", "roads", "fields", "bridges")):
            scene_object = registry.get(role)
            if isinstance(scene_object, bpy.types.Object) and scene_object.visible_get():
                scene_object[HIDDEN_BY_PREVIEW_KEY] = True
                scene_object.hide_set(True)


def hide_preview(registry: DataBlockRegistry) -> None:
    """Remove the preview object, and unhide the objects that it replaced."""
    if registry.get("preview"):
        registry.remove_object("preview")
    for scene_object in registry.scene.objects:
        if scene_object.pop(HIDDEN_BY_PREVIEW_KEY, False):
            for layer in (layer for layer in registry.scene.view_layers if scene_object.name in layer.objects):
                scene_object.hide_set(False, view_layer=layer)
