"""Conversion of the user's custom models to arrays for the exporters, with the transforms that the scene applies."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core import World
from ...core.exporters import export_meshes
from ...core.exporters.name_sanitization import sanitize_file_stem
from ...core.geometry.coordinate_systems import directions_from_blender, points_to_blender
from ...core.geometry.mesh import MeshPart, Model, Models
from ...core.geometry.sphere_projection import SphereProjection
from ...core.geometry.uv_mapping import compute_uv_areas, compute_vertex_tangents
from ...core.numerics.array_types import FloatArray, IntArray
from ...core.raster.normals import normalize_or_up
from ..data.mesh_arrays import create_mesh_from_arrays, read_array
from ..data.mesh_evaluation import evaluate_temporary_object
from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.instancing import compute_member_index
from ..nodes.node_builder import NodeBuilder
from ..objects import instances
from ..objects.models import is_default_proxy
from . import material_conversion
from .instancers import list_instancers
from .shader_graphs import COORDINATE_ATTRIBUTES


@contextmanager
def _evaluate_nodes(
    points: FloatArray, build_nodes: Callable[[NodeBuilder, SocketExpression], SocketExpression]
) -> Iterator[bpy.types.Mesh]:
    """Yield the mesh that the Geometry Nodes from `build_nodes` produce from `points`."""
    builder, group_input = NodeBuilder.create_group(
        "Landwright Scratch", "GeometryNodeTree", {"Points": "Geometry"}, {"Mesh": "Geometry"}
    )
    mesh = create_mesh_from_arrays("Landwright Scratch", points)
    try:
        tree = builder.finish_tree("NodeGroupOutput", {0: build_nodes(builder, group_input)})
        temporary_object = bpy.data.objects.new("Landwright Scratch", mesh)
        temporary_object.modifiers.new("Scratch", "NODES").node_group = tree
        with evaluate_temporary_object(temporary_object) as evaluated_mesh:
            yield evaluated_mesh
    finally:
        bpy.data.batch_remove([mesh, builder.tree])


def _convert_part(mesh: bpy.types.Mesh, triangle_indices: IntArray, material: bpy.types.Material | None) -> MeshPart:
    """Convert the loop triangles `triangle_indices` to a mesh part with `material`."""
    corners = read_array(mesh.loop_triangles, "loops", 3, np.int32)[triangle_indices]
    vertex_indices = read_array(mesh.loops, "vertex_index", 1, np.int32)[corners, 0]
    points_m = directions_from_blender(read_array(mesh.vertices, "co", 3)[vertex_indices])
    normals = normalize_or_up(directions_from_blender(read_array(mesh.corner_normals, "vector", 3)[corners]))
    if color_attribute := material_conversion.find_color_attribute(material, mesh):
        values = read_array(
            color_attribute.data, *(("vector", 3) if color_attribute.data_type == "FLOAT_VECTOR" else ("color", 4))
        )
        colors = values[vertex_indices if color_attribute.domain == "POINT" else corners, :3]
        return export_meshes.bake_vertex_colors(
            points_m, normals, colors, material_conversion.convert_constants(material)
        )
    export_material, uv = material_conversion.convert_material(material, mesh, triangle_indices)
    uv = uv * (1, -1) + (0, 1)
    is_mirrored = np.repeat(compute_uv_areas(uv)[:, None] > 0, 3, axis=1)
    vertices, indices = np.unique(
        np.dstack([points_m, normals, uv, is_mirrored]).reshape(-1, 9), axis=0, return_inverse=True
    )
    arrays = vertices[:, :3], vertices[:, 3:6], vertices[:, 6:8], indices.reshape(-1, 3)
    return MeshPart(*arrays, export_material, compute_vertex_tangents(*arrays) if export_material.normal_png else None)


def _store_texture_coordinates(builder: NodeBuilder, geometry: SocketExpression) -> SocketExpression:
    """Store each mesh's own Object and Generated coordinates, which realizing the instances would change."""
    position = builder.add_node("GeometryNodeInputPosition")
    bounds = builder.add_node("GeometryNodeFieldMinAndMax", {"Value": position}, data_type="FLOAT_VECTOR")
    generated = (position - (bounds["Min"] + bounds["Max"]) * 0.5) / (bounds["Max"] - bounds["Min"]) + 0.5
    for name, value in {"Object": position, "Generated": generated}.items():
        inputs = {0: geometry, "Name": COORDINATE_ATTRIBUTES[name], "Value": value}
        geometry = builder.add_node("GeometryNodeStoreNamedAttribute", inputs, data_type="FLOAT_VECTOR")
    return geometry


def _convert_model(source: bpy.types.Object | bpy.types.Collection, apply_transform: bool = True) -> Model:
    """Convert `source` with its modifiers applied and its instances realized.

    With `apply_transform`, an object's rotation and scale are applied too.
    """

    def build_source_geometry(builder: NodeBuilder, _: SocketExpression) -> SocketExpression:
        if isinstance(source, bpy.types.Collection):
            geometry = builder.add_node("GeometryNodeCollectionInfo", {"Collection": source})
        else:
            object_info = builder.add_node("GeometryNodeObjectInfo", {"Object": source, "As Instance": True})
            transform = {"Rotation": object_info["Rotation"], "Scale": object_info["Scale"]} if apply_transform else {}
            geometry = builder.add_node("GeometryNodeTransform", {0: object_info["Geometry"], **transform})
        return builder.add_node("GeometryNodeRealizeInstances", {0: _store_texture_coordinates(builder, geometry)})

    with _evaluate_nodes(np.zeros((0, 3)), build_source_geometry) as mesh:
        material_indices = read_array(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0]
        materials = dict(enumerate(mesh.materials))
        return [
            _convert_part(mesh, np.flatnonzero(material_indices == material_index), materials.get(material_index))
            for material_index in np.unique(material_indices).tolist()
        ]


def _compute_member_indices(world: World, instance_indices: IntArray) -> IntArray:
    """Return the index with which the instancing nodes select a collection member, for each of `instance_indices`."""

    def store_member_index(builder: NodeBuilder, points: SocketExpression) -> SocketExpression:
        inputs = {"Geometry": points, "Name": "pick", "Value": compute_member_index(builder)}
        return builder.add_node("GeometryNodeStoreNamedAttribute", inputs, data_type="INT")

    projected_positions_m = SphereProjection.from_world(world).project_points(
        world.instances.position_m[instance_indices]
    )
    with _evaluate_nodes(points_to_blender(projected_positions_m, world.grid), store_member_index) as mesh:
        return read_array(mesh.attributes["pick"].data, "value", 1, np.int32)[:, 0]


def _get_natural_sort_key(member: bpy.types.ID) -> list[Any]:
    """Return a key for Blender's natural sort order of names, in which 2 precedes 10."""
    return [int(token) if token.isdecimal() else token for token in re.split(r"(\d+)", member.name.lower())]


def collect_model_overrides(scene: bpy.types.Scene, world: World) -> tuple[World, Models]:
    """Return `world` with its assets reindexed, and the models that the scene displays instead of the default proxies.

    With Pick One, each member of a collection becomes a separate asset.
    """
    registry, models = DataBlockRegistry(scene), {}
    inputs_by_asset = {entry.asset: entry.model_inputs for entry in reversed(list_instancers(registry))}
    assets: dict[str, str] = {}
    asset_indices = np.zeros(len(world.instances), np.int32)
    for asset_index, (name, kind) in enumerate(world.assets.items()):
        instance_indices = np.flatnonzero(world.instances.asset == asset_index)
        proxy, *sources, pick_one = inputs_by_asset.get(name, [None] * 4)
        asset_indices[instance_indices] = len(assets)
        custom_object, collection = (
            source if source and instances.can_instance_model(registry, source) else None for source in sources
        )
        members = sorted([*collection.children, *collection.objects], key=_get_natural_sort_key) if collection else []
        if members and pick_one and len(instance_indices):
            asset_indices[instance_indices] += _compute_member_indices(world, instance_indices) % len(members)
            for member in members:
                variant_name = f"{name}_{sanitize_file_stem(member.name)}"
                while variant_name in assets or variant_name in world.assets:
                    variant_name += "_"
                assets[variant_name], models[variant_name] = kind, _convert_model(member)
            continue
        assets[name] = kind
        if members or custom_object:
            models[name] = _convert_model(collection if members else custom_object)
        elif proxy and not is_default_proxy(registry, proxy, name, kind, world.recipe.models.style):
            models[name] = _convert_model(proxy, apply_transform=False)
    return replace(world, assets=assets, instances=replace(world.instances, asset=asset_indices)), models
