"""The material of the stones and ledges in rivers."""

from ...proxies.rocks import STONE_COLOR
from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from . import base
from .canopy_light import get_understory_group
from .stone import get_stone_group
from .terrain import compute_footprint_m

WET_TINT, MOSS_COLOR = (0.5, 0.46, 0.4), (0.04, 0.065, 0.012)


@base.define_material("shader river rock", "River Rock", STONE_COLOR)
def get_river_rock_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """Dark and glossy near the water, and mossy above it. The attribute "freeboard_m" is the height above the water."""
    geometry = builder.add_node("ShaderNodeNewGeometry")
    patches = builder.sample_noise(geometry, 0.8, 2.0, 0.7)
    wetness = (builder.read_attribute("freeboard_m") + 0.5 * patches).separate_xyz()[0].smoothstep(0.55, 0.4)
    color = builder.read_uniform("models_bedrock", vector=True) * STONE_COLOR * wetness.lerp((1.3, 1.3, 1.3), WET_TINT)
    stone_inputs = {"Position": geometry, "Normal": geometry["Normal"], "Blur": compute_footprint_m(builder)}
    stone = builder.add_group(get_stone_group(registry), stone_inputs | {"Color": color})
    moss = (stone["Normal"] @ (0.0, 0.0, 0.2) - patches).smoothstep(-0.36, -0.26) * (1.0 - wetness)
    diffuse = builder.add_group(get_understory_group(registry), {0: moss.lerp(stone, MOSS_COLOR), 1: stone["Normal"]})
    film = builder.add_node("ShaderNodeBsdfAnisotropic", {"Roughness": 0.25, "Normal": stone["Normal"]})
    return (builder.add_node("ShaderNodeFresnel", {"IOR": 1.33}) * wetness * 0.6).lerp(diffuse, film)
