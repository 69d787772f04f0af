"""Materials of the proxy models. Colors come from vertex attributes and from attributes of the instancing point."""

from bpy.types import Material

from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import define_node_group
from . import base
from .canopy_light import get_foliage_group, get_understory_group
from .stone import MEAN_STAIN_TINT, blend_by_distance, get_stone_group
from .terrain import compute_footprint_m

BARK_DISTANCE_M = 90.0  # Beyond it, furrows are smaller than a pixel.
VIEWPORT_COLORS = {"tree": (0.09, 0.22, 0.06), "bush": (0.16, 0.27, 0.07), "rock": (0.3, 0.28, 0.26)}


@define_node_group("Proxy Snow", {"Color": "Color"}, {"Color": "Color"})
def _get_snow_group(
    registry: DataBlockRegistry, builder: NodeBuilder, color: SocketExpression
) -> list[SocketExpression]:
    """Adds snow to upward-facing surfaces. Coverage increases with the instance's snow attribute"""
    snow_amount = builder.read_attribute("snow", "INSTANCER").separate_xyz()[0] * builder.read_uniform("models_snow")
    normal_z = builder.add_node("ShaderNodeNewGeometry")["Normal"].separate_xyz()[2]
    accumulation = normal_z * 0.45 + builder.read_attribute("drift").separate_xyz()[0] * 0.5 + snow_amount * 0.7
    # At a distance, patches would alias to single white pixels, so blend to a uniform coverage.
    far_weight = builder.add_node("ShaderNodeCameraData")["View Distance"].smoothstep(400.0, 1500.0)
    coverage = (
        accumulation.smoothstep(0.9, 1.25) * snow_amount.smoothstep(0.0, 0.15) * (1.0 - far_weight)
        + 0.22 * snow_amount * snow_amount * far_weight
    )
    return [coverage.lerp(color, (0.74, 0.77, 0.82))]


def _compute_tone_offset(builder: NodeBuilder) -> SocketExpression:
    return (builder.read_attribute("tone", "INSTANCER") * (builder.read_uniform("models_variety") * 2.0)).apply_math(
        "MAXIMUM", -0.75
    )


@define_node_group("Bark", {"Color": "Color"}, {"Color": "Color", "Normal": "Vector"})
def _get_bark_group(_: DataBlockRegistry, builder: NodeBuilder, color: SocketExpression) -> list[SocketExpression]:
    """Furrows and lichen, in the coordinates of the attribute bark"""
    plates = builder.sample_noise(builder.read_attribute("bark"), 1.0, 3.0, 0.62)
    height = (plates - 0.5).apply_math("ABSOLUTE").smoothstep(-0.03, 0.1)
    stains = builder.sample_noise(builder.add_node("ShaderNodeNewGeometry"), 0.3, 3.0, 0.75)
    tint = stains.smoothstep(0.45, 0.65).lerp((0.95, 0.9, 0.85), (1.15, 1.3, 1.15)) * stains.smoothstep(0.33, 0.43, 0.4)
    return [
        color * tint * height.map_range(0.0, 1.0, 0.35, 1.2),
        builder.add_node("ShaderNodeBump", {"Strength": 0.8, "Distance": 0.02, "Height": height}),
    ]


def _build_plant_shader(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    foliage, tint = builder.read_attribute("foliage").separate_xyz()[0], builder.read_attribute("tint")
    tinted = tint * (_compute_tone_offset(builder) * foliage.apply_math("CEIL") + 1.0)
    leaf_inputs = {"Color": builder.add_group(_get_snow_group(registry), {0: tinted}), "Transmission": tinted * foliage}
    leaves = builder.add_group(get_foliage_group(registry), leaf_inputs)
    bark = builder.add_group(_get_bark_group(registry), {0: tint})
    wood = builder.add_group(get_understory_group(registry), {"Color": bark, "Normal": bark["Normal"]})
    has_bark = builder.read_attribute("bark").apply_math("LENGTH").apply_math("GREATER_THAN", 0.0)
    is_near = builder.add_node("ShaderNodeCameraData")["View Distance"].apply_math("LESS_THAN", BARK_DISTANCE_M)
    light_path = builder.add_node("ShaderNodeLightPath")
    detailed = (has_bark * is_near * light_path["Is Camera Ray"]).lerp(leaves, wood)
    # Most diffuse rays from a crown end in the same crown, where they need neither tone nor snow.
    plain = builder.add_group(get_foliage_group(registry), {"Color": tint, "Transmission": tint * foliage})
    return light_path["Is Diffuse Ray"].lerp(detailed, plain)


def _build_rock_shader(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """The cliffs' stone, with moss on its upper faces."""
    geometry = builder.add_node("ShaderNodeNewGeometry")
    patches = builder.sample_noise(geometry, 0.9, 2.0, 0.7)
    brightness = 1.65 * (_compute_tone_offset(builder).separate_xyz()[1] + 1.0)
    color = builder.read_attribute("tint") * builder.read_uniform("models_bedrock", vector=True) * brightness
    far_color = builder.add_group(_get_snow_group(registry), {0: color * MEAN_STAIN_TINT})
    stone_inputs = {"Position": geometry, "Normal": geometry["Normal"], "Blur": compute_footprint_m(builder)}
    stone = builder.add_group(get_stone_group(registry), stone_inputs | {"Color": color})
    moss = (stone["Normal"] @ (0.0, 0.0, 0.16) - patches).smoothstep(-0.36, -0.28, 0.0, 0.8)
    color = builder.add_group(_get_snow_group(registry), {0: stone * moss.lerp((1, 1, 1), (0.6, 0.72, 0.3))})
    detailed = builder.add_group(get_understory_group(registry), {"Color": color, "Normal": stone["Normal"]})
    return blend_by_distance(builder, stone_inputs["Blur"], detailed, far_color)


def _sample_masonry(builder: NodeBuilder, pattern: SocketExpression) -> tuple[SocketExpression, SocketExpression]:
    """Return the color factor and the relief of the units of `pattern`. They vary in size if its Z is negative."""
    u, v, signed_contrast = pattern.separate_xyz()
    variation = signed_contrast.apply_math("LESS_THAN", 0.0) * 0.8 + 0.2
    bend_u, bend_v, grain = (
        builder.sample_noise(pattern, 1.3, 3.0, 0.6, noise_dimensions="2D")["Color"] - 0.5
    ).separate_xyz()

    def sample_offset(position: SocketExpression) -> SocketExpression:
        """Noise along one axis changes the units' sizes, and keeps their joints straight."""
        return builder.sample_noise(builder.combine_xyz(position, 0.4, 0.0), 1.6, 0.0, noise_dimensions="2D") - 0.5

    v += (sample_offset(v) * 1.8 + bend_v * 0.9) * variation
    row = v.apply_math("FLOOR")
    u += row * 0.5 + (sample_offset(u + row * 13.7) * 2.2 + bend_u * 0.5) * variation
    position = builder.combine_xyz(u, v, 0.0)
    unit = builder.add_node("ShaderNodeTexWhiteNoise", {"Vector": position.apply_math("FLOOR")}, noise_dimensions="2D")
    brightness, hue, relief = unit["Color"].separate_xyz()
    offset_u, offset_v, _ = (position.apply_math("FRACTION") - 0.5).apply_math("ABSOLUTE").separate_xyz()
    joint = variation * 0.14 + 0.05
    face = (offset_u.smoothstep(0.52, 0.5 - 0.6 * joint) * offset_v.smoothstep(0.52, 0.5 - joint)).smoothstep(0.1, 0.8)
    color = hue.lerp((0.92, 0.98, 1.08), (1.1, 1.0, 0.86)) * (brightness * 0.75 + grain * 1.1 + 0.62)
    return face.lerp((0.45, 0.44, 0.42), color), face * (relief * 0.8 + grain * 2.0 + 0.7)


@base.define_material("shader building", "Building", (0.45, 0.36, 0.28))
def get_masonry_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """Draw the stones, tiles or planks of the attribute "pattern" on the tint, with a weathering per instance."""
    pattern, local_m = builder.read_attribute("pattern"), builder.add_node("ShaderNodeTexCoord")["Object"]
    instance_random = builder.add_node("ShaderNodeObjectInfo")["Random"]
    warmth, age = ((instance_random * factor).apply_math("FRACT") for factor in (17.0, 131.0))
    stains = builder.sample_noise((local_m + instance_random * 40.0) * (1.0, 1.0, 0.45), 1.8, 4.0, 0.75)
    units, relief = _sample_masonry(builder, pattern)
    contrast = pattern.separate_xyz()[2].apply_math("ABSOLUTE")
    color = builder.read_attribute("tint") * contrast.lerp((1.0, 1.0, 1.0), units)
    color *= warmth.lerp((0.88, 1.0, 1.14), (1.12, 0.96, 0.74))
    streaks = builder.sample_noise((local_m + instance_random * 40.0) * (1.0, 1.0, 0.1), 0.35, 2.0, 0.7)
    color *= (streaks + stains * 0.7 + age * 0.12).smoothstep(0.85, 1.15).lerp((1.0, 1.0, 1.0), (0.55, 0.53, 0.48))
    color *= stains.map_range(0.3, 0.7, 0.7, 1.15) * instance_random.map_range(0.0, 1.0, 0.78, 1.18)
    upward = builder.add_node("ShaderNodeNewGeometry")["Normal"].separate_xyz()[2].smoothstep(0.2, 0.5)
    moss = (stains["Color"] @ (0.0, 1.0, 0.0) + 0.22 * age).smoothstep(0.55, 0.8) * upward * contrast
    damp = (local_m.separate_xyz()[2] + 3.0 * stains).smoothstep(2.7, 1.3)
    color = (0.8 * moss).lerp(color, (0.075, 0.07, 0.035)) * damp.lerp((1.0, 1.0, 1.0), (0.68, 0.68, 0.55))
    normal = builder.add_node("ShaderNodeBump", {"Distance": 0.02 * contrast, "Height": relief})
    # Between walls, as under trees, much of the light in the shade has bounced more than once.
    color = builder.add_group(_get_snow_group(registry), {0: color})
    return builder.add_group(get_understory_group(registry), {"Color": color, "Normal": normal})


_MATERIAL_GETTERS = {
    kind: base.define_material(f"shader {kind}", kind.title(), color)(
        _build_rock_shader if kind == "rock" else _build_plant_shader
    )
    for kind, color in VIEWPORT_COLORS.items()
}


def get_proxy_material(registry: DataBlockRegistry, kind: str) -> Material:
    """Return the material for proxies of `kind` that have no masonry pattern. Among buildings, that is the hedge."""
    return _MATERIAL_GETTERS["bush" if kind == "building" else kind](registry)
