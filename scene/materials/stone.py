"""The stone that cliffs, outcrops, scree and boulders share."""

from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import define_node_group
from .ground_textures import get_rock_face_group

TEXTURE_SCALES = 2.3, 0.47  # Their ratio is far from an integer, so that the two tilings do not align.
MEAN_STAIN_TINT = (0.56, 0.53, 0.49)
FADE_FOOTPRINTS_M = 0.25, 0.4
STAIN_SIZE_M = 5.0
STAIN_TINTS = (0.34, 0.34, 0.35), (0.76, 0.7, 0.61)  # Where water runs down, and where the rock has weathered.


@define_node_group(
    "Stone",
    {"Color": "Color", "Normal": "Vector", "Position": "Vector", "Blur": "Float"},
    {"Color": "Color", "Normal": "Vector", "Height": "Float"},
)
def get_stone_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """The rock texture at two scales, with vertical stains"""
    face_inputs = {name: inputs[name] for name in ("Position", "Normal", "Blur")}
    coarse, fine = (
        builder.add_group(get_rock_face_group(registry), face_inputs | {"Scale": scale}) for scale in TEXTURE_SCALES
    )
    stains = builder.sample_noise(inputs["Position"] * (1.0, 1.0, 0.22), STAIN_SIZE_M, 3.0, 0.7)
    tint = (stains + 0.3 * coarse["Height"]).smoothstep(0.38, 0.62).lerp(*STAIN_TINTS)
    return [
        inputs * tint * coarse["Tint"] * fine["Tint"],
        (inputs["Normal"].apply_math("NORMALIZE") + coarse["Slope"] + fine["Slope"] * 0.8).apply_math("NORMALIZE"),
        coarse["Height"] + 0.4 * fine["Height"],
    ]


def blend_by_distance(
    builder: NodeBuilder, footprint_m: SocketExpression, detailed: SocketExpression, far_color: SocketExpression
) -> SocketExpression:
    """Return the shader `detailed` near the camera, and a plain one at a distance and for diffuse rays."""
    is_diffuse_ray = builder.add_node("ShaderNodeLightPath")["Is Diffuse Ray"]
    far_weight = (footprint_m + is_diffuse_ray).map_range(*FADE_FOOTPRINTS_M)
    return far_weight.lerp(detailed, builder.add_node("ShaderNodeBsdfDiffuse", {"Color": far_color}))
