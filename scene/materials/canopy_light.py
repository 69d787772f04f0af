"""Shaders for the surfaces in and under a canopy.

Most of the light in a forest has passed through several leaves. The preview traces one diffuse bounce, and EEVEE
none, so these shaders add an estimate of the rest.
"""

from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import define_node_group
from .atmosphere import UP

SCATTERED_LIGHT = (1.25, 0.95, 0.66)  # Multiplies the color of the air, which follows the lighting preset.
FADE_DISTANCES_M = (35.0, 220.0)  # Farther away, the haze lightens the shadows.
DAPPLE_SIZE_M = 3.5  # Of the lighter and darker patches under gaps and crowns.
CLIFF_LIGHT_GAIN = (2.3, 2.0, 1.7)  # Relative to the light under a canopy.
LEAF_TRANSMITTANCE = (0.7, 0.68, 0.25)  # Relative to the reflectance.


@define_node_group("Canopy Light", {"Surface": "Shader", "Color": "Color", "Normal": "Vector"}, {"Surface": "Shader"})
def _get_light_group(_: DataBlockRegistry, builder: NodeBuilder, surface: SocketExpression) -> list[SocketExpression]:
    """Adds the light that a canopy scatters, most of which comes from above and from the side of the sun"""
    fade = builder.add_node("ShaderNodeCameraData")["View Distance"].map_range(*FADE_DISTANCES_M, 1.0, 0.0)
    direction = (builder.read_uniform("sun", vector=True) + UP).apply_math("NORMALIZE")
    dapples = builder.sample_noise(builder.add_node("ShaderNodeNewGeometry"), DAPPLE_SIZE_M, 0.0, noise_dimensions="2D")
    strength = (surface["Normal"] @ direction).map_range(-0.3, 1.0, 0.3, 1.15) * dapples.map_range(0.3, 0.7, 0.55, 1.3)
    radiance = surface["Color"] * builder.read_uniform("air", vector=True) * SCATTERED_LIGHT
    emission = builder.add_node("ShaderNodeEmission", {"Color": radiance, "Strength": strength})
    # Cycles skips the nodes of a shader whose weight is 0.
    faded_emission = builder.add_node("ShaderNodeMixShader", {0: fade, 2: emission})
    return [builder.add_node("ShaderNodeAddShader", {0: surface, 1: faded_emission})]


@define_node_group("Understory", {"Color": "Color", "Normal": "Vector"}, {"Surface": "Shader"})
def get_understory_group(
    registry: DataBlockRegistry, builder: NodeBuilder, color: SocketExpression
) -> list[SocketExpression]:
    """A diffuse surface that also receives the light which a canopy scatters"""
    inputs = {"Color": color, "Normal": color["Normal"]}
    diffuse = builder.add_node("ShaderNodeBsdfDiffuse", inputs)
    return [builder.add_group(_get_light_group(registry), {"Surface": diffuse, **inputs})]


@define_node_group("Foliage", {"Color": "Color", "Transmission": "Color"}, {"Surface": "Shader"})
def get_foliage_group(
    registry: DataBlockRegistry, builder: NodeBuilder, color: SocketExpression
) -> list[SocketExpression]:
    """A translucent leaf that also receives the light which a canopy scatters"""
    diffuse = builder.add_node("ShaderNodeBsdfDiffuse", {"Color": color})
    translucent = builder.add_node("ShaderNodeBsdfTranslucent", {"Color": color["Transmission"] * LEAF_TRANSMITTANCE})
    surface = builder.add_node("ShaderNodeAddShader", {0: diffuse, 1: translucent})
    normal = builder.add_node("ShaderNodeNewGeometry")["Normal"]
    return [builder.add_group(_get_light_group(registry), {"Surface": surface, "Color": color, "Normal": normal})]


@define_node_group("Cliff Light", {"Color": "Color", "Normal": "Vector"}, {"Surface": "Shader"})
def get_cliff_light_group(
    registry: DataBlockRegistry, builder: NodeBuilder, color: SocketExpression
) -> list[SocketExpression]:
    """A diffuse surface that also receives the light which sunlit slopes reflect between its blocks"""
    diffuse = builder.add_node("ShaderNodeBsdfDiffuse", {"Color": color, "Normal": color["Normal"]})
    normal = (color["Normal"] + UP) * (0.3, 0.3, 0.5)  # The side of the sun matters less than under a canopy.
    inputs = {"Surface": diffuse, "Color": color * CLIFF_LIGHT_GAIN, "Normal": normal}
    return [builder.add_group(_get_light_group(registry), inputs)]
