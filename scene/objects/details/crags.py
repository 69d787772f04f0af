"""Outcrops instanced on the cliffs in view of the camera: blocks, ledges and overhangs finer than a cell."""

import bpy

from ....proxies.outcrops import OUTCROP_COUNT, make_outcrops
from ...data.registry import DataBlockRegistry
from ...materials import atmosphere, base, terrain
from ...materials.canopy_light import get_cliff_light_group
from ...materials.stone import MEAN_STAIN_TINT, blend_by_distance, get_stone_group
from ...nodes import camera_scatter
from ...nodes.expressions import SocketExpression
from ...nodes.node_builder import NodeBuilder
from ...nodes.tree_definitions import define_node_group

LEVEL_DISTANCES, MAX_DISTANCE = (40.0, 130.0), 450.0  # In half widths of an outcrop.
BEDDING_NORMAL = (0.1, 0.06, 1.0)  # As in the terrain material.
SNOW_TINT = (0.5, 0.52, 0.56)


def create_mesh() -> bpy.types.Mesh:
    return camera_scatter.create_models_mesh("Crags", make_outcrops())


@base.define_material("crag material", "Crags", (0.2, 0.19, 0.18))
def get_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """Return the cliffs' stone, colored by the maps at the instance's position, with snow or moss on its ledges."""
    uv, tone = (builder.read_attribute(name, "INSTANCER") for name in ("UVMap", "tone"))
    rock, lava, snow, grass = (
        builder.read_attribute(name, "INSTANCER").separate_xyz()[0] for name in ("Rock", "Lava", "Snow", "Grass")
    )
    geometry = builder.add_node("ShaderNodeNewGeometry")
    map_colors = (terrain.sample_map(registry, builder, name, uv) for name in ("Rock Color", "Color"))
    base_color = (rock + lava).map_range(0.85, 1.0).lerp(*map_colors) * tone * builder.read_attribute("tint")
    inputs = {"Normal": geometry["Normal"], "Position": geometry, "Blur": terrain.compute_footprint_m(builder)}
    stone = builder.add_group(get_stone_group(registry), inputs | {"Color": base_color})
    ledge = geometry["Normal"] @ atmosphere.UP - 1.6 * stone["Height"]
    moss_cover, snow_cover = (
        (ledge + weight.map_range(0.0, 0.4, -1.2, offset)).smoothstep(0.75, 0.75 + width)
        for weight, offset, width in ((grass, 0.0, 0.2), (snow, 0.06, 0.07))
    )
    color = moss_cover.lerp(stone, stone * (0.6, 0.72, 0.3))
    snow_color = builder.read_uniform("snow_color", vector=True) * SNOW_TINT
    color = snow_cover.lerp(color, snow_color * ledge.map_range(0.6, 1.1, 0.45, 1.0))
    normal = (0.45 * snow_cover).lerp(stone["Normal"], geometry["Normal"])
    detailed = builder.add_group(get_cliff_light_group(registry), {"Color": color, "Normal": normal})
    far_snow_cover = (geometry["Normal"] @ atmosphere.UP + snow.map_range(0.0, 0.4, -1.2, 0.3)).smoothstep(0.6, 0.9)
    far_color = far_snow_cover.lerp(base_color * MEAN_STAIN_TINT, snow_color)
    return blend_by_distance(builder, inputs["Blur"], detailed, far_color)


@define_node_group("Crags", camera_scatter.SCATTER_INPUTS, camera_scatter.SCATTER_OUTPUTS, tree_type="GeometryNodeTree")
def get_scatter_group(
    registry: DataBlockRegistry, builder: NodeBuilder, group_input: SocketExpression
) -> list[SocketExpression]:
    """Embeds outcrops in steep rock and lava, and sparsely in convex grass slopes"""
    scatter = camera_scatter.CameraScatter(
        registry,
        builder,
        group_input,
        density_per_m2=0.04,
        min_distance_m=1.0,
        max_distance_m=2600.0,
        scale_exponent=0.5,
    )
    random_selection, random_model, random_size = scatter.random_values
    rock, snow, grass, lava, water, slope_deg, curvature = map(
        builder.read_named_attribute, ("Rock", "Snow", "Grass", "Lava", "Water", "slope_deg", "curvature")
    )
    band_noise = builder.sample_noise(scatter.position_m * (1.0, 1.0, 2.0), 60.0, 2.0) + 0.3 * curvature
    jitter = builder.sample_noise(scatter.position_m, 9.0, 0.0)["Color"] - 0.5
    wall_weight = slope_deg.smoothstep(45.0, 62.0)
    probability = (
        (rock + snow * wall_weight).smoothstep(0.6, 0.9)
        * slope_deg.smoothstep(24.0, 40.0)
        * (0.5 * band_noise.smoothstep(0.44, 0.56)).apply_math("MAXIMUM", wall_weight)
    )
    spur_weight = grass * curvature.smoothstep(0.08, 0.3) * slope_deg.smoothstep(18.0, 32.0)
    probability += spur_weight * (band_noise + jitter @ (0.4, 0.0, 0.0)).smoothstep(
        0.62, 0.68, 0.0, 0.9
    ) + 0.25 * lava.smoothstep(0.6, 1.0)
    # The beds stay nearly level, and lean back a little on a gentle slope.
    outward = scatter.points["Normal"] * (1.0, 1.0, 0.4) + jitter * 0.9
    rotation = builder.add_node(
        "FunctionNodeAxesToRotation",
        {0: outward, 1: jitter * 0.5 + BEDDING_NORMAL},
        primary_axis="Y",
        secondary_axis="Z",
    )
    # Outcrops shrink on sharp summits, where they would protrude, and before they can contain the camera.
    scale = (1.8 + 4.2 * random_size * random_size) * probability.map_range(0.0, 0.8, 0.45, 1.0)
    scale *= curvature.map_range(0.2, 0.9, 1.0, 0.35) * scatter.distance_m.map_range(300.0, 1500.0, 1.0, 0.7)
    scale = scale.apply_math("MINIMUM", 0.4 * scatter.camera_distance_m / scatter.length_scale)
    near_level, far_level = (
        (scatter.distance_m / scale).apply_math("GREATER_THAN", limit) for limit in LEVEL_DISTANCES
    )
    # At a distance, the smallest outcrops cover only a few pixels.
    is_resolved = (scatter.distance_m / scale).apply_math("LESS_THAN", MAX_DISTANCE)
    return [
        scatter.instance_on_points(
            random_selection.apply_math("LESS_THAN", probability * water.smoothstep(0.2, 0.0)) * is_resolved,
            (random_model * OUTCROP_COUNT).apply_math("FLOOR") + OUTCROP_COUNT * (near_level + far_level),
            rotation,
            scale,
            0.9 + 0.3 * (random_model * 37.0).apply_math("FRACT"),
        )
    ]
