"""An overlay mesh above the terrain, for painting masks and displaying the concept image. It is never rendered."""

import bpy
import numpy as np
from bpy.types import Image, Material, Object
from mathutils import Vector

from ...core import World
from ...core.geometry.coordinate_systems import points_to_blender
from ...core.geometry.sphere_projection import SphereProjection
from ...core.geometry.terrain_mesh import build_grid_quads
from ...core.numerics.array_types import FloatArray
from ...core.raster.grid import Grid
from ..data.mesh_arrays import create_mesh_from_arrays, set_attribute
from ..data.registry import DataBlockRegistry
from ..nodes.node_builder import NodeBuilder

CELL_COUNT = 192
MASK_COLOR = (1.0, 0.12, 0.45, 1.0)
SOLID_MASK_OPACITY = 0.45
UNDERLAY_OFFSET_CELLS = 0.2


def _create_material() -> Material:
    material = bpy.data.materials.new(".Landwright Canvas")
    material.surface_render_method = "BLENDED"
    builder = NodeBuilder.from_empty_tree(material)
    mask, concept_image = (
        builder.add_node("ShaderNodeTexImage", name=name, extension="EXTEND") for name in ("Mask", "Picture")
    )
    is_painting, opacity = (builder.add_node("ShaderNodeValue", name=name) for name in ("Painting", "Opacity"))
    shader = builder.add_node("ShaderNodeBsdfTransparent")
    for weight, color in (
        (opacity, concept_image),
        (builder.add_node("ShaderNodeRGBToBW", {0: mask}) * is_painting * 0.5, MASK_COLOR),
    ):
        shader = weight.lerp(shader, builder.add_node("ShaderNodeEmission", {0: color}))
    builder.finish_tree("ShaderNodeOutputMaterial", {"Surface": shader})
    return material


def _compute_uv(grid: Grid) -> tuple[FloatArray, FloatArray]:
    """Return each vertex's fraction of the extent of `grid`, eastward and southward."""
    u, v = np.meshgrid(*(np.linspace(0.0, 1.0, round(CELL_COUNT * side_m / grid.span_m) + 1) for side_m in grid.size_m))
    return u, v


def _compute_positions(grid: Grid, world: World | None) -> FloatArray:
    """Return vertices above the highest terrain or water near each, or a plane if `world` is None."""
    (width_m, depth_m), cell_m, (u, v) = grid.size_m, grid.span_m / CELL_COUNT, _compute_uv(grid)
    flat_positions_m = np.column_stack([u.ravel() * width_m, np.zeros(u.size), v.ravel() * depth_m])
    if world:
        surface_m, offsets_m = np.fmax(world.height_m, world.water_m), np.array([-0.8, 0.0, 0.8]) * cell_m
        neighbor_heights_m = [
            grid.sample_bilinear(surface_m, flat_positions_m[:, 0] + x, flat_positions_m[:, 2] + z)
            for x in offsets_m
            for z in offsets_m
        ]
        flat_positions_m[:, 1] = np.max(neighbor_heights_m, axis=0) + 0.3 * cell_m
        flat_positions_m = SphereProjection.from_world(world).project_points(flat_positions_m)
    return points_to_blender(flat_positions_m, grid)


def _create_mesh(grid: Grid, world: World | None) -> bpy.types.Mesh:
    u, v = _compute_uv(grid)
    faces = build_grid_quads(u.shape)
    mesh = create_mesh_from_arrays("Canvas", _compute_positions(grid, world), faces)
    set_attribute(mesh, "UVMap", np.column_stack([u.ravel(), 1.0 - v.ravel()])[faces.ravel()], "CORNER")
    mesh.uv_layers.active = mesh.uv_layers["UVMap"]
    return mesh


def build_overlay(registry: DataBlockRegistry, grid: Grid, world: World | None) -> Object:
    """Create the overlay object or replace its mesh, and return the object."""
    registry.attach_to_scene()
    overlay = registry.set_object_mesh(
        "canvas",
        "Canvas",
        _create_mesh(grid, world),
        lambda: registry.get_or_create("canvas material", _create_material),
    )
    overlay.hide_render, overlay.visible_shadow = True, False
    return overlay


def _create_underlay_material() -> Material:
    """Only solid shading displays this material's image. In the other modes, the overlay's own nodes do."""
    material = bpy.data.materials.new(".Landwright Underlay")
    material.surface_render_method, material.roughness = "BLENDED", 1.0
    builder = NodeBuilder.from_empty_tree(material)
    image_node = builder.create_node("ShaderNodeTexImage", name="Picture", extension="EXTEND")
    builder.finish_tree("ShaderNodeOutputMaterial", {"Surface": builder.add_node("ShaderNodeBsdfTransparent")})
    builder.tree.nodes.active = image_node
    return material


def _show_underlay(registry: DataBlockRegistry, concept_image: Image | None, opacity: float) -> None:
    """Display `concept_image` on a copy of the overlay below it, because solid shading has one image per object."""
    if concept_image is None:
        registry.remove_object("canvas underlay")
        return
    material = registry.get_or_create("canvas underlay material", _create_underlay_material)
    material.node_tree.nodes["Picture"].image, material.diffuse_color = concept_image, (1.0, 1.0, 1.0, opacity)
    mesh = (overlay := registry.get("canvas")).data.copy()
    mesh.materials.clear()
    underlay = registry.set_object_mesh("canvas underlay", "Canvas Underlay", mesh, lambda: material)
    underlay.hide_render, underlay.hide_select, underlay.visible_shadow = True, True, False
    underlay.location.z = -UNDERLAY_OFFSET_CELLS * max(overlay.dimensions) / CELL_COUNT


def show_images(registry: DataBlockRegistry, mask: Image | None, concept_image: Image | None, opacity: float) -> None:
    """Display `mask`, and `concept_image` at `opacity`, on the overlay. Remove the overlay object if both are None."""
    if not (material := registry.get("canvas material")):
        return
    nodes = material.node_tree.nodes
    nodes["Mask"].image, nodes["Picture"].image = mask, concept_image
    nodes["Painting"].outputs[0].default_value = float(mask is not None)
    nodes["Opacity"].outputs[0].default_value = opacity if concept_image else 0.0
    # Solid shading ignores the nodes. It displays the active image, with the alpha of the viewport color.
    nodes.active = nodes["Mask" if mask else "Picture"]
    material.diffuse_color, material.roughness = (1.0, 1.0, 1.0, SOLID_MASK_OPACITY if mask else opacity), 1.0
    _show_underlay(registry, concept_image if mask and registry.get("canvas") else None, opacity)
    if not mask and not concept_image:
        registry.remove_object("canvas")


def update_for_world(registry: DataBlockRegistry, world: World) -> None:
    """Drape the overlay over the new `world` while a mask is being painted. Otherwise remove it."""
    for role in ("canvas underlay", "canvas"):
        if not get_active_mask(registry):
            registry.remove_object(role)
        elif overlay := registry.get(role):
            positions_m = _compute_positions(world.grid, world)
            if len(positions_m) == len(overlay.data.vertices):  # Texture Paint mode forbids replacing the mesh.
                overlay.data.attributes["position"].data.foreach_set("vector", positions_m.astype(np.float32).ravel())
                overlay.data.update()


def intersect_ray(registry: DataBlockRegistry, origin: Vector, direction: Vector) -> tuple[float, float] | None:
    """Intersect a world-space ray with the overlay.

    Return the center of the hit face as fractions of the map's extent (east, south), or None if there is no hit.
    """
    if not registry.is_linked("canvas"):
        return None
    overlay = registry.get("canvas")
    world_to_local = overlay.matrix_world.inverted()
    is_hit, _, _, face_index = overlay.ray_cast(world_to_local @ origin, world_to_local.to_3x3() @ direction)
    if not is_hit:
        return None
    u, v = np.mean(
        [overlay.data.uv_layers[0].uv[loop].vector for loop in overlay.data.polygons[face_index].loop_indices], axis=0
    )
    return float(u), float(1.0 - v)


def get_active_mask(registry: DataBlockRegistry) -> Image | None:
    """Return the mask image if the overlay is in Texture Paint mode, otherwise None."""
    overlay = registry.get("canvas")
    is_painting = overlay is not None and overlay.mode == "TEXTURE_PAINT"
    return registry.get("canvas material").node_tree.nodes["Mask"].image if is_painting else None
