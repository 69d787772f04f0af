"""Sampling of the ground layers' PBR sets. They share three atlases, because EEVEE allows few images in a material."""

from typing import Any

import bpy

from ...core.ground_textures import ATLAS_NAMES, GROUND_TEXTURES, PADDING_PX, TILE_SIZE_PX, get_atlas_path
from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import define_node_group

FADE_FOOTPRINTS = 1 / 12, 1 / 45  # Of the tile's size. Between these pixel sizes, a texture fades in from its mean.
TEXTURE_INPUTS = {"UV": "Vector", "Tile": "Float", "Mean": "Vector", "Blur": "Float"}
TEXTURE_OUTPUTS = {"Tint": "Vector", "Slope": "Vector", "Height": "Float", "Roughness": "Float"}


def _get_atlas(registry: DataBlockRegistry, name: str) -> bpy.types.Image:
    def create_image() -> bpy.types.Image:
        image, path = bpy.data.images.new(f"Landwright Ground {name}", 1, 1), get_atlas_path(name)
        registry.set_image_content(image, path.read_bytes(), f"{image.name}{path.suffix}")
        image.colorspace_settings.is_data = name != "Color"
        return image

    atlas: bpy.types.Image = registry.get_or_create(f"shader ground {name.lower()}", create_image)
    return atlas


@define_node_group("Ground Texture", TEXTURE_INPUTS, TEXTURE_OUTPUTS)
def _get_texture_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Samples one tile of the ground atlases. Tint is the color over its mean, and Blur is a pixel's size in tiles"""
    (u, v, _), pitch_px = inputs["UV"].separate_xyz(), TILE_SIZE_PX + 2 * PADDING_PX
    row_px = (inputs["Tile"] + 1.0) * pitch_px - PADDING_PX - v.apply_math("FRACT") * TILE_SIZE_PX
    uv = builder.combine_xyz(u, 1.0 - row_px / (pitch_px * len(GROUND_TEXTURES)), 0.0)
    color, normal, surface = (
        builder.add_node("ShaderNodeTexImage", {0: uv}, image=_get_atlas(registry, name)) for name in ATLAS_NAMES
    )
    fade, (height, roughness, _) = inputs["Blur"].smoothstep(*FADE_FOOTPRINTS), surface.separate_xyz()
    slope = (normal - 0.5) * (2.0, 2.0, 0.0) * fade
    return [fade.lerp((1, 1, 1), color / inputs["Mean"]), slope, (height - 0.5) * fade, roughness]


def sample_ground_texture(
    registry: DataBlockRegistry, builder: NodeBuilder, layer_name: str, position_m: SocketExpression,
    footprint_m: SocketExpression, scale: Any = 1.0,
) -> SocketExpression:  # fmt: skip
    """Return the outputs of the layer's texture, enlarged by `scale`, at the X and Y of `position_m`."""
    texture = GROUND_TEXTURES[layer_name]
    size_m, tile_index = texture.size_m * scale, list(GROUND_TEXTURES).index(layer_name)
    inputs = {"UV": position_m / size_m, "Tile": tile_index, "Mean": texture.mean_color, "Blur": footprint_m / size_m}
    return builder.add_group(_get_texture_group(registry), inputs)


@define_node_group(
    "Rock Face",
    {"Position": "Vector", "Normal": "Vector", "Blur": "Float", "Scale": "Float"},
    TEXTURE_OUTPUTS,
)
def get_rock_face_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Projects the rock texture along the axis that is nearest to Normal, enlarged by Scale"""
    east, north, up = inputs["Normal"].apply_math("ABSOLUTE").separate_xyz()
    is_top = up.apply_math("GREATER_THAN", 1.2 * east.apply_math("MAXIMUM", north))
    tangent = east.apply_math("GREATER_THAN", north).lerp((1, 0, 0), (0, 1, 0))
    tangent, bitangent = is_top.lerp(tangent, (1, 0, 0)), is_top.lerp((0.1, 0.06, 1), (0, 1, 0))  # The beds dip.
    position_m = builder.combine_xyz(inputs["Position"] @ tangent, inputs["Position"] @ bitangent, 0.0)
    texture = sample_ground_texture(registry, builder, "Rock", position_m, inputs["Blur"], inputs["Scale"])
    along, across, _ = texture["Slope"].separate_xyz()
    return [texture["Tint"], along * tangent + across * bitangent, texture["Height"], texture["Roughness"]]
