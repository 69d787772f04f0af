"""The materials of road surfaces and fields. `core/geometry/ground_surfaces.py` describes their attributes."""

from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from . import base, terrain

TRACK_OFFSET_M = 0.8  # From the middle of a road to each wheel track.
COBBLE_SIZE_M = 0.16
BED_WIDTH_M = 1.3
SOIL_COLOR = (0.06, 0.04, 0.024)
ROW_SPACING_M, STRIP_WIDTH_M = 0.9, 7.0


def _build_cutout_shader(
    builder: NodeBuilder, color: SocketExpression, height_m: SocketExpression, opacity: SocketExpression
) -> SocketExpression:
    normal = builder.add_node("ShaderNodeBump", {"Distance": 1.0, "Height": height_m})
    diffuse = builder.add_node("ShaderNodeBsdfDiffuse", {"Color": color, "Normal": normal})
    return opacity.lerp(builder.add_node("ShaderNodeBsdfTransparent"), diffuse)


@base.define_material("road material", "Road", (0.25, 0.2, 0.135))
def get_road_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """Gravel with wheel tracks, or cobbles, between ragged verges."""
    position = builder.read_attribute("flat_m")
    along_m, across_m, inset_m = builder.read_attribute("local_m").separate_xyz()
    cobble_weight, median_weight, opacity = builder.read_attribute("finish").separate_xyz()
    patches, grit = (builder.sample_noise(position, size_m, 3.0, 0.7, noise_dimensions="2D") for size_m in (2.2, 0.16))
    streaks = builder.sample_noise(builder.combine_xyz(0.12 * along_m, across_m, 0), 0.45, 2.0, noise_dimensions="2D")
    road_color = builder.read_uniform("road_color", vector=True)

    center_distance_m = (across_m + 0.7 * (streaks - 0.5)).apply_math("ABSOLUTE")
    tracks = (center_distance_m - TRACK_OFFSET_M).apply_math("ABSOLUTE").smoothstep(0.45, 0.1)
    brightness = streaks.map_range(0.3, 0.7, 0.88, 1.06) * grit.map_range(0.3, 0.7, 0.7, 1.25)
    gravel_color = road_color * tracks.lerp((0.82, 0.78, 0.62), (1.14, 1.1, 0.92)) * brightness

    cell_inputs = {"Vector": position, "Scale": 1 / COBBLE_SIZE_M, "Randomness": 0.7}
    cells = builder.add_node("ShaderNodeTexVoronoi", cell_inputs, voronoi_dimensions="2D")
    domes = cells.smoothstep(0.68, 0.3)
    cobble_color = road_color * (0.98, 0.96, 0.88) * (cells["Color"] @ (0.5, 0.0, 0.0) + 0.7) * (0.55 + 0.5 * domes)
    # Dirt covers the cobbles in patches and toward the edges.
    cobbles = (cobble_weight * inset_m.map_range(-0.2, 0.6) + 1.3 * (patches - 0.5)).smoothstep(0.6, 0.85)
    color = cobbles.lerp(gravel_color, cobble_color) * patches.map_range(0.3, 0.7, 1.1, 0.85)

    raggedness = 1.3 * (patches - 0.5) + 0.7 * (grit - 0.5)
    median = (median_weight * center_distance_m.map_range(0.6, 0.1) + raggedness).smoothstep(0.55, 0.8)
    verge = (inset_m + raggedness).smoothstep(0.15, -0.15)
    soil_color = terrain.sample_map(registry, builder, "Soil Color", builder.add_node("ShaderNodeTexCoord")["UV"])
    grass = median.apply_math("MAXIMUM", verge) * (1.0 - cobble_weight)
    color = grass.lerp(color, soil_color * grit.map_range(0.3, 0.7, 0.45, 1.1))
    # The terrain material draws the bare soil of a cut.
    bank = builder.read_attribute("bank").separate_xyz()[0].map_range(0.0, 0.25)
    opacity -= bank * inset_m.smoothstep(-0.1, -0.7)
    height_m = cobbles.lerp(0.012 * grit - 0.04 * tracks, 0.02 * domes)
    opacity -= cobble_weight * inset_m.map_range(-0.5, -2.0, 0.0, 0.45)
    return _build_cutout_shader(builder, color, height_m, (opacity + raggedness).smoothstep(0.4, 0.6))


def _compute_bed_color(
    builder: NodeBuilder, position: SocketExpression, along_m: SocketExpression, clods: SocketExpression
) -> SocketExpression:
    """Return beds of different vegetables on dark soil."""
    bed_index = (along_m / BED_WIDTH_M).apply_math("FLOOR") + (position @ (0.02, 0.03, 0.0)).apply_math("FLOOR") * 7.0
    hue, density, _ = builder.add_node("ShaderNodeTexWhiteNoise", {"W": bed_index}, noise_dimensions="1D")[
        "Color"
    ].separate_xyz()
    plants = builder.add_node("ShaderNodeTexVoronoi", {"Vector": position, "Scale": 2.6}, voronoi_dimensions="2D")
    is_bed = along_m.apply_math("PINGPONG", BED_WIDTH_M / 2).smoothstep(0.12, 0.22)
    leaves = is_bed * (density - plants).smoothstep(-0.25, -0.1)
    return leaves.lerp(SOIL_COLOR, hue.lerp((0.03, 0.075, 0.035), (0.11, 0.15, 0.025))) * (0.8 + clods)


@base.define_material("field material", "Field", (0.3, 0.26, 0.1))
def get_field_material(_: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """Rows of a crop on wider strips, pasture, or the beds of a garden, inside an unsown margin."""
    position = builder.read_attribute("flat_m")
    along_m, across_m, inset_m = builder.read_attribute("local_m").separate_xyz()
    patches, clods = (
        builder.sample_noise(position, size_m, 3.0, 0.65, noise_dimensions="2D") for size_m in (22.0, 0.5)
    )
    row_weight, is_garden, _unused = builder.read_attribute("crop").separate_xyz()
    across_m += 1.2 * patches
    streaks = builder.sample_noise(
        builder.combine_xyz(0.02 * along_m, across_m, 0), 2.6, 2.0, 0.7, noise_dimensions="2D"
    )
    # Unresolved rows would only add noise.
    row_contrast = terrain.compute_footprint_m(builder).map_range(ROW_SPACING_M, 0.25 * ROW_SPACING_M)
    rows = (across_m.apply_math("PINGPONG", ROW_SPACING_M / 2) / ROW_SPACING_M + 0.4 * (clods - 0.5)).smoothstep(
        0.05, 0.3
    )
    furrows = (1.0 - rows) * row_contrast * row_weight
    strips = across_m.apply_math("PINGPONG", STRIP_WIDTH_M / 2).smoothstep(0.15, 0.7, 0.78, 1.0)
    tufts = builder.sample_noise(position, 5.0, 3.0, 0.75, noise_dimensions="2D")
    brightness = row_weight.map_range(0.0, 0.3).lerp(
        tufts.map_range(0.3, 0.7, 0.68, 1.2), strips * streaks.map_range(0.3, 0.7, 0.82, 1.18)
    ) * clods.map_range(0.3, 0.7, 0.8, 1.2)
    crop_color = builder.read_attribute("tint") * patches.smoothstep(0.35, 0.65).lerp(
        (0.8, 0.9, 0.85), (1.15, 1.05, 1.0)
    )
    color = (0.55 * furrows).lerp(crop_color * brightness, SOIL_COLOR)
    color = is_garden.lerp(color, _compute_bed_color(builder, position, along_m, clods))
    return _build_cutout_shader(
        builder, color, 0.05 * clods - 0.08 * furrows, (inset_m + 1.5 * clods + 0.5 * is_garden).smoothstep(1.2, 1.8)
    )
