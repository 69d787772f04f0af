"""Grass tufts that Geometry Nodes instance around the scene's camera when it is near the ground."""

import bpy

from ....proxies.ground_cover import generate_tuft_geometry
from ....proxies.plants.understory import STRAW_COLOR
from ...data.mesh_arrays import create_mesh_from_arrays, set_attribute
from ...data.registry import DataBlockRegistry
from ...materials import base, terrain
from ...materials.canopy_light import get_foliage_group
from ...nodes import near_ground
from ...nodes.camera_view import cull_points
from ...nodes.expressions import SocketExpression
from ...nodes.node_builder import NodeBuilder
from ...nodes.road_clearance import compute_off_road_mask
from ...nodes.tree_definitions import define_node_group

SPACING_M, DENSE_RADIUS_M = 0.3, 11.4
VIEW_MARGIN_M = 3.0


def create_mesh() -> bpy.types.Mesh:
    vertices, faces, blade_fractions, dryness = generate_tuft_geometry()
    tuft = create_mesh_from_arrays("Grass Tufts", vertices, faces)
    set_attribute(tuft, "along", blade_fractions)
    set_attribute(tuft, "dryness", dryness)
    return tuft


@base.define_material("tuft material", "Grass Tufts", (0.1, 0.18, 0.04))
def get_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    uv = builder.read_attribute("map_uv", "INSTANCER")
    object_info = builder.add_node("ShaderNodeObjectInfo")
    blade_fraction = builder.read_attribute("along")
    dryness = builder.sample_noise(object_info["Location"], 7.0, 3.0, 0.7) + 0.25 * object_info["Random"]
    tint = dryness.smoothstep(0.5, 0.85).lerp((0.6, 0.74, 0.6), (1.1, 0.92, 0.7)) * (0.55 + 0.7 * blade_fraction)
    color = terrain.sample_map(registry, builder, "Color", uv) * tint
    color = builder.read_attribute("dryness").separate_xyz()[0].lerp(color, STRAW_COLOR)
    return builder.add_group(get_foliage_group(registry), {"Color": color, "Transmission": color})


@define_node_group(
    "Tufts",
    {"Tuft": "Geometry", "Terrain": "Object", "Roads": "Object", "Render Ground": "Object"},
    {"Tufts": "Geometry"},
    tree_type="GeometryNodeTree",
)
def get_scatter_group(
    registry: DataBlockRegistry, builder: NodeBuilder, tuft: SocketExpression
) -> list[SocketExpression]:
    """Projects a grid of tufts onto the grass around the camera. Density decreases and size increases with distance"""
    ground_inputs = {"Terrain": tuft["Terrain"], "Spacing": SPACING_M, "Dense Radius": DENSE_RADIUS_M}
    ground_inputs["Render Ground"] = tuft["Render Ground"]
    ground = builder.add_node("GeometryNodeGroup", ground_inputs, node_tree=near_ground.get_near_ground_group(registry))
    u, v, _w = builder.read_named_attribute("UVMap", "FLOAT_VECTOR").separate_xyz()
    grass_weight = (
        builder.read_named_attribute("Grass")
        + 0.8 * builder.read_named_attribute("Mud")
        + 0.25 * builder.read_named_attribute("ForestFloor")
    )
    hit = near_ground.cast_ray_down(builder, ground["Faces"], builder.combine_xyz(u, v, grass_weight))
    store_inputs = {0: cull_points(registry, builder, ground, VIEW_MARGIN_M), "Name": "map_uv", "Value": hit}
    points = builder.add_node("GeometryNodeStoreNamedAttribute", store_inputs, data_type="FLOAT_VECTOR")
    position = builder.add_node("GeometryNodeInputPosition")
    width_scale = ground["Distance"].map_range(8.0, near_ground.RADIUS_M, 1.1, 6.0)
    height_scale = builder.sample_noise(position, 2.5).map_range(0.3, 0.7, 0.3, 1.05) * (0.85 + 0.15 * width_scale)
    instance_inputs = {
        "Points": points,
        "Selection": (builder.read_named_attribute("map_uv", "FLOAT_VECTOR") @ (0, 0, 1)).apply_math(
            "GREATER_THAN", 0.3 + 0.65 * ground["Random"].separate_xyz()[0]
        )
        * compute_off_road_mask(builder, tuft["Roads"]),
        "Instance": tuft,
        "Rotation": ground["Random"] * (0.15, 0.15, 40.0),
        "Scale": builder.combine_xyz(width_scale, width_scale, height_scale),
    }
    return [builder.add_node("GeometryNodeInstanceOnPoints", instance_inputs)]
