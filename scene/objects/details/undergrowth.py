"""Tussocks, scrub and stones, instanced on the open ground and low cliffs in view of the camera."""

import bpy

from ....proxies.ground_cover import make_ground_cover_patches
from ...data.registry import DataBlockRegistry
from ...materials import base, terrain
from ...nodes import camera_scatter
from ...nodes.expressions import SocketExpression
from ...nodes.node_builder import NodeBuilder
from ...nodes.tree_definitions import define_node_group

LOW_DETAIL_DISTANCE_M, MAX_DISTANCE_M = 330.0, 1700.0
STONE_TINTS = (0.3, 0.33, 0.17), (0.72, 0.68, 0.54)  # Moss, and weathered stone.
CLIFF_SCRUB_COLOR = (0.09, 0.125, 0.03)


def create_mesh() -> bpy.types.Mesh:
    return camera_scatter.create_models_mesh("Undergrowth", make_ground_cover_patches())


@base.define_material("undergrowth material", "Undergrowth", (0.1, 0.18, 0.04))
def get_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    uv, tone = (builder.read_attribute(name, "INSTANCER") for name in ("UVMap", "tone"))
    tint, foliage = (builder.read_attribute(name) for name in ("tint", "foliage"))
    rock_weight = builder.read_attribute("Rock", "INSTANCER").separate_xyz()[0].map_range(0.2, 0.6)
    is_foliage = foliage.separate_xyz()[0].apply_math("GREATER_THAN", 0.5)
    plant_color = rock_weight.lerp(terrain.sample_map(registry, builder, "Color", uv), CLIFF_SCRUB_COLOR) * tone
    geometry = builder.add_node("ShaderNodeNewGeometry")
    weathering = builder.sample_noise(geometry, 1.1, 2.0, 0.7).smoothstep(0.38, 0.6).lerp(*STONE_TINTS)
    color = tint * is_foliage.lerp(terrain.sample_map(registry, builder, "Rock Color", uv) * weathering, plant_color)
    translucent = builder.add_node("ShaderNodeBsdfTranslucent", {"Color": color * is_foliage * 0.5})
    diffuse = builder.add_node("ShaderNodeBsdfDiffuse", {"Color": color})
    return builder.add_node("ShaderNodeAddShader", {0: diffuse, 1: translucent})


def _compute_probabilities(
    builder: NodeBuilder,
    scatter: camera_scatter.CameraScatter,
    flat_position_m: SocketExpression,
    desert: SocketExpression,
    heath: SocketExpression,
) -> tuple[SocketExpression, SocketExpression, SocketExpression]:
    """Return the probabilities of stones, scrub and tussocks at each point."""
    scrub_noise, stone_noise, tussock_noise = builder.sample_noise(scatter.position_m, 42.0, 4.0, 0.68)[
        "Color"
    ].separate_xyz()
    curvature = builder.read_named_attribute("curvature")
    slope_deg = builder.read_named_attribute("slope_deg")
    water = builder.read_named_attribute("Water")
    pool_noise = terrain.sample_pool_noise(builder, flat_position_m)
    pool, pool_margin = (
        pool_noise.apply_math("LESS_THAN", threshold) * builder.read_named_attribute("Mud") for threshold in (0.0, 0.03)
    )
    is_dry, slope_weight = (water + 0.6 * pool).apply_math("LESS_THAN", 0.3), slope_deg.map_range(4.0, 24.0)
    # Keep the dunes of fine grids clear.
    desert_cover = desert * builder.read_uniform("cell_m").map_range(3.0, 8.0, 0.08, 1.0)
    grass = (
        builder.read_named_attribute("Grass")
        + 0.7 * builder.read_named_attribute("Mud")
        + 0.7 * builder.read_named_attribute("ForestFloor")
    ).smoothstep(0.2, 0.8)
    scrub_noise += water.smoothstep(0.0, 0.05, 0.0, 0.1) + 0.15 * pool_margin  # Scrub hides the edges of banks.
    scrub = (
        scrub_noise + 0.09 * slope_weight + 0.2 * builder.read_named_attribute("flow") - 0.12 * curvature
    ).smoothstep(0.6, 0.65, 0.003, 1.0)
    soil = (grass + 0.3 * builder.read_named_attribute("Sediment")) * builder.read_named_attribute(
        "moisture"
    ).smoothstep(0.1, 0.45, 0.2, 1.0)
    scrub = (
        scrub.apply_math("MAXIMUM", heath * scrub_noise.smoothstep(0.48, 0.56, 0.25, 1.0))
        * (soil + 0.25 * desert_cover)
        * is_dry
    )
    relative_altitude = (flat_position_m.separate_xyz()[2] - builder.read_uniform("floor_m")) / builder.read_uniform(
        "relief_m"
    )
    cliff_scrub = (
        builder.read_named_attribute("Rock")
        * relative_altitude.smoothstep(0.55, 0.15)
        * builder.read_named_attribute("moisture").smoothstep(0.15, 0.45)
    )
    scrub += cliff_scrub * (tussock_noise - 0.15 * curvature).smoothstep(0.45, 0.6) * is_dry
    stones = (stone_noise + 0.04 * slope_weight + 0.3 * curvature).smoothstep(0.58, 0.78, 0.002, 0.6)
    stones = stones * (grass + desert_cover + builder.read_named_attribute("Sediment")) * is_dry
    stones += water.smoothstep(0.0, 0.2) * water.smoothstep(1.0, 0.9) * slope_deg.smoothstep(14.0, 28.0)
    tussocks = (
        (tussock_noise + scatter.distance_m.map_range(450.0, 150.0, 0.0, 0.17)).smoothstep(0.48, 0.58, 0.05, 1.0)
        * grass
        + tussock_noise.smoothstep(0.5, 0.6, 0.0, 0.7) * desert_cover
    ) * is_dry
    beach = builder.read_named_attribute("Sand") * (1.0 - desert) * water.apply_math("LESS_THAN", 0.01)
    tussocks += beach * (tussock_noise + scrub_noise).smoothstep(1.02, 1.2, 0.0, 0.7)
    return stones, scrub, tussocks * scatter.distance_m.smoothstep(MAX_DISTANCE_M, 450.0)


@define_node_group(
    "Undergrowth", camera_scatter.SCATTER_INPUTS, camera_scatter.SCATTER_OUTPUTS, tree_type="GeometryNodeTree"
)
def get_scatter_group(
    registry: DataBlockRegistry, builder: NodeBuilder, group_input: SocketExpression
) -> list[SocketExpression]:
    """Scatters scrub in thickets and gullies, stones on ridges and in steep streams, and tussocks between them"""
    scatter = camera_scatter.CameraScatter(
        registry,
        builder,
        group_input,
        density_per_m2=0.09,
        min_distance_m=25.0,
        max_distance_m=MAX_DISTANCE_M,
        scale_exponent=0.6,
    )
    random_selection, random_rotation, random_size = scatter.random_values
    sand = builder.read_named_attribute("Sand").map_range(0.2, 0.6)
    desert = sand * builder.read_named_attribute("moisture").smoothstep(0.4, 0.25)
    flat_position_m = builder.read_named_attribute("flat_m", "FLOAT_VECTOR")
    heath = terrain.compute_heath_mask(builder, flat_position_m) * builder.read_named_attribute("Grass")
    stones, scrub, tussocks = _compute_probabilities(builder, scatter, flat_position_m, desert, heath)
    # At a distance, fewer and larger patches look the same and render faster.
    thinning_factor = scatter.distance_m.map_range(LOW_DETAIL_DISTANCE_M, MAX_DISTANCE_M, 1.0, 4.0)
    random_selection = random_selection * thinning_factor
    is_stone, is_stone_or_scrub, is_selected = (
        random_selection.apply_math("LESS_THAN", threshold)
        for threshold in (stones, stones + scrub, stones + scrub + tussocks)
    )
    dryness = (builder.sample_noise(scatter.position_m, 70.0, 2.0) + 0.2 * random_size).smoothstep(0.58, 0.8)
    scrub_tint = heath.lerp(dryness.lerp((0.36, 0.5, 0.55), (0.7, 0.52, 0.6)), (0.7, 0.54, 0.7))
    scrub_tint = desert.lerp(scrub_tint, (0.25, 0.36, 0.32)) * (0.75 + 0.5 * random_rotation)
    rotation_inputs = {0: scatter.points["Rotation"], 1: builder.combine_xyz(0, 0, 40.0 * random_rotation)}
    rotation = builder.add_node("FunctionNodeRotateRotation", rotation_inputs, rotation_space="LOCAL")
    is_far = (scatter.distance_m * (0.8 + 0.4 * random_rotation)).apply_math("GREATER_THAN", LOW_DETAIL_DISTANCE_M)
    tone = is_stone_or_scrub.lerp(
        sand.lerp(heath.lerp((1.0, 1.0, 1.0), terrain.HEATH_TINT), (0.42, 0.52, 0.42)), scrub_tint
    )
    scale = (0.7 + 0.6 * random_size) * thinning_factor.apply_math("POWER", 0.4)
    model_index = is_stone + is_stone_or_scrub + 3.0 * is_far
    return [scatter.snap_to_ground(scatter.instance_on_points(is_selected, model_index, rotation, scale, tone))]
