"""The terrain material: one node group samples the maps, one shades each layer, and one blends the layers.

The color map provides the base color. A layer adds only detail finer than the maps: noise, and near the camera its
tileable texture.
"""

from typing import Any

from ...core.ground_textures import GROUND_TEXTURES
from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import define_node_group
from . import atmosphere, base
from .canopy_light import get_cliff_light_group, get_understory_group
from .ground_textures import get_rock_face_group, sample_ground_texture
from .stone import get_stone_group

LAYER_INPUTS = {"Color": "Color", "Normal": "Vector", "Position": "Vector", "Blur": "Float"}
LAYER_OUTPUTS = {"Surface": "Shader"}
HEATH_TINT = (0.62, 0.54, 0.62)  # Multiplies the grass color.
# Between these pixel sizes, a layer's shader fades from its near version to its far one. Cycles skips the other.
NEAR_FADE_FOOTPRINTS_M, GRASS_FADE_FOOTPRINTS_M = (0.12, 0.24), (0.28, 0.45)
SHEEN_FOOTPRINT_M, SHEEN_WEIGHT = 0.03, 0.1
CUT_REACH_M, SUBSOIL_TINT = 7.0, (0.56, 0.47, 0.32)  # The tint multiplies the road's color.
# The layers above Grass, from bottom to top.
UPPER_LAYERS = ("Forest Floor", "Scree", "Sand", "Mud", "Rock", "Lava", "Road", "Snow")


def sample_map(registry: DataBlockRegistry, builder: NodeBuilder, name: str, uv: SocketExpression) -> SocketExpression:
    """Sample the world's map image `name` at `uv`."""
    return builder.add_node("ShaderNodeTexImage", {0: uv}, image=registry.get(f"image {name}"), extension="EXTEND")


def compute_footprint_m(builder: NodeBuilder) -> SocketExpression:
    """Return the size in meters of the smallest feature that the camera resolves at the shading point."""
    return builder.add_node("ShaderNodeCameraData")["View Distance"] * 0.0011


def _sample_fractal(
    builder: NodeBuilder,
    inputs: SocketExpression,
    size_m: Any,
    roughness: float,
    position_3d: SocketExpression | None = None,
    max_octaves: float = 8.0,
) -> SocketExpression:
    """Sample noise with as many octaves as the camera resolves. Without `position_3d` it is 2D, which is faster."""
    octaves = (size_m / inputs["Blur"]).apply_math("LOGARITHM", 2.0).map_range(0.0, max_octaves, 0.0, max_octaves)
    return builder.sample_noise(
        position_3d or inputs["Position"], size_m, octaves, roughness, noise_dimensions="3D" if position_3d else "2D"
    )


def _sample_voronoi(
    builder: NodeBuilder, position: SocketExpression, size_m: Any, **properties: Any
) -> SocketExpression:
    return builder.add_node("ShaderNodeTexVoronoi", {"Vector": position, "Scale": 1.0 / size_m}, **properties)


def _compute_detail_fade(inputs: SocketExpression, size_m: Any) -> SocketExpression:
    """Return 1 where features of `size_m` are resolved, falling to 0 where they are too small."""
    return inputs["Blur"].map_range(size_m, 0.25 * size_m)


def _build_diffuse_outputs(
    builder: NodeBuilder, color: SocketExpression, normal: SocketExpression, height_m: SocketExpression | None = None
) -> list[SocketExpression]:
    """Return a layer's outputs: a diffuse BSDF, bump mapped if `height_m` is provided."""
    normal = normal.apply_math("NORMALIZE")
    if height_m:
        normal = builder.add_node("ShaderNodeBump", {"Distance": 1.0, "Height": height_m, "Normal": normal})
    return [builder.add_node("ShaderNodeBsdfDiffuse", {"Color": color, "Normal": normal})]


def _add_sheen(
    builder: NodeBuilder, inputs: SocketExpression, diffuse: SocketExpression, roughness: SocketExpression
) -> SocketExpression:
    """Add a specular reflection near the camera to `diffuse`, a Diffuse BSDF whose normal it shares."""
    normal = diffuse.socket.node.inputs["Normal"].links[0].from_socket
    glossy = builder.add_node("ShaderNodeBsdfAnisotropic", {"Roughness": roughness * 0.7, "Normal": normal})
    return (inputs["Blur"].map_range(SHEEN_FOOTPRINT_M, 0.0) * (1.0 - roughness) * SHEEN_WEIGHT).lerp(diffuse, glossy)


def _sample_layer_texture(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression, layer_name: str, warp: SocketExpression
) -> SocketExpression:
    """`warp` is a noise's color. It bends the rows of tiles, which would show as a pattern."""
    return sample_ground_texture(registry, builder, layer_name, inputs["Position"] + warp, inputs["Blur"])


def _compute_earthworks(
    registry: DataBlockRegistry, builder: NodeBuilder, uv: SocketExpression, downhill: SocketExpression
) -> SocketExpression:
    """Return the weight of bare soil on the steep ground above a road, and half as much below one.

    `downhill` is the horizontal part of the normal, as east and north.
    """
    reach = builder.read_uniform("pixel", vector=True) * (CUT_REACH_M / builder.read_uniform("cell_m"))
    cut, fill = (sample_map(registry, builder, "Extras", uv + downhill * reach * side)["Alpha"] for side in (1.0, -0.8))
    return (2.0 * cut + 0.7 * fill).apply_math("MINIMUM", 1.0) * downhill.apply_math("LENGTH").map_range(0.25, 0.5)


@define_node_group(
    "Maps",
    {},
    LAYER_INPUTS | dict.fromkeys(("Rock Color", "Snow Color"), "Color") | dict.fromkeys(UPPER_LAYERS, "Float"),
    False,
)
def _get_maps_group(registry: DataBlockRegistry, builder: NodeBuilder, _: SocketExpression) -> list[SocketExpression]:
    """Samples the world's full-resolution maps, with noise that hides the texel boundaries"""
    coordinates = builder.add_node("ShaderNodeTexCoord")
    cell_m = builder.read_uniform("cell_m")
    is_natural = builder.read_uniform("natural")
    position = builder.read_attribute("flat_m")
    footprint_m = compute_footprint_m(builder)
    octaves = (3.0 * cell_m / footprint_m).apply_math("LOGARITHM", 2.0).map_range(0.0, 3.0, 0.0, 3.0)
    edge_noise = builder.sample_noise(position, 3.0 * cell_m, octaves, 0.6) - 0.5
    uv = coordinates["UV"] + builder.read_uniform("pixel", vector=True) * (2.4, 1.8, 0.0) * edge_noise * is_natural

    east, north, up = (sample_map(registry, builder, "Normal", coordinates["UV"]) * 2.0 - 1.0).separate_xyz()
    east_axis, north_axis, rest_normal = (
        builder.read_attribute(name) for name in ("map_east", "map_north", "rest_normal")
    )
    map_normal = (
        east * east_axis
        + north * north_axis
        + up * builder.add_group(atmosphere.get_altitude_group(registry), {0: coordinates["Object"]})["Up"]
    )
    # Add the change that sculpting has made to the mesh normal.
    sculpted_normal = map_normal.apply_math("NORMALIZE") + coordinates["Normal"] - rest_normal.apply_math("NORMALIZE")
    normal = builder.add_node(
        "ShaderNodeVectorTransform",
        {0: sculpted_normal},
        vector_type="NORMAL",
        convert_from="OBJECT",
        convert_to="WORLD",
    )

    layers, extras = sample_map(registry, builder, "Layers", uv), sample_map(registry, builder, "Extras", uv)
    (rock, snow, scree), (sand, mud, lava) = layers.separate_xyz(), extras.separate_xyz()
    far_weight = footprint_m.map_range(0.1, 0.5)
    # Steep slopes expose rock, and near the camera a wall holds no snow.
    snow_weight = snow * up.map_range(0.95, 0.7, 1.0, 0.66) * (up + far_weight).smoothstep(0.35, 0.6)
    # Near the camera, shallow water shows its bed, where the color map has the water's color.
    dampness = sample_map(registry, builder, "Damp", uv) + 0.5 * edge_noise
    bed = dampness.smoothstep(0.55, 0.9) * footprint_m.smoothstep(0.4, 0.2) * is_natural
    earthworks = _compute_earthworks(registry, builder, uv, builder.combine_xyz(east, north, 0.0)) * is_natural
    bare_weight = scree.apply_math("MAXIMUM", bed * (1.0 - sand)).apply_math("MAXIMUM", earthworks)
    weights = (layers["Alpha"], bare_weight, sand, mud, rock + snow, lava, extras["Alpha"], snow_weight)
    edge_widths = (0.3, 0.06, 0.25, 0.12, 0.05, 0.1, 0.2, far_weight.map_range(0.0, 1.0, 0.02, 0.15))
    # At a boundary, the stones show first. Snow buries them.
    stones = sample_ground_texture(registry, builder, "Sediment", position, footprint_m, 2.0)["Height"]
    soil_threshold, snow_threshold = (
        (0.5 + offset).map_range(0.1, 0.9, 0.1, 0.9) for offset in (1.8 * edge_noise - 0.8 * stones, 1.3 * edge_noise)
    )
    thresholds = [snow_threshold if name == "Snow" else soil_threshold for name in UPPER_LAYERS]
    layer_masks = [
        weight.smoothstep(
            (threshold - edge_width).apply_math("MAXIMUM", 0.02), (threshold + edge_width).apply_math("MINIMUM", 0.98)
        )
        * is_natural
        for weight, threshold, edge_width in zip(weights, thresholds, edge_widths, strict=True)
    ]

    # Where a texel blends layers, restore each layer's color, so that their boundary can be sharp.
    color, rock_color = sample_map(registry, builder, "Color", uv), sample_map(registry, builder, "Rock Color", uv)
    color = bed.lerp(color, builder.read_uniform("water_bed", vector=True) * sand.map_range(0.0, 0.5, 0.75, 1.3))
    snow_free_color = (snow.map_range(0.0, 0.12) * is_natural).lerp(color, rock_color)
    soil_color = (rock.map_range(0.1, 0.8, 0.0, 0.8) * is_natural).lerp(
        snow_free_color, sample_map(registry, builder, "Soil Color", uv)
    )
    subsoil_weight = earthworks.smoothstep(0.0, 0.3) * layer_masks[UPPER_LAYERS.index("Scree")]
    soil_color = subsoil_weight.lerp(soil_color, builder.read_uniform("road_color", vector=True) * SUBSOIL_TINT)
    wetness_factor = dampness.smoothstep(0.25, 0.6, 1.0, 0.62)
    wetness_factor = is_natural.lerp((1, 1, 1), wetness_factor)
    snow_color = snow.map_range(0.9, 1.0).lerp(builder.read_uniform("snow_color", vector=True), color)
    return [
        soil_color * wetness_factor,
        normal,
        position,
        footprint_m,
        rock.map_range(0.4, 0.95).lerp(rock_color, snow_free_color) * wetness_factor,
        snow_color,
        *layer_masks,
    ]


def compute_heath_mask(builder: NodeBuilder, flat_position_m: SocketExpression) -> SocketExpression:
    """Return 1 where bracken and heather replace the grass, and 0 elsewhere."""
    return builder.sample_noise(
        flat_position_m + 400.0, 45.0 * builder.read_uniform("cell_m"), 5.0, 0.68, noise_dimensions="2D"
    ).smoothstep(0.54, 0.6)


@define_node_group("Grass", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_grass_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Grass with lush and dry patches, tussocks and heath"""
    cell_m, is_natural = builder.read_uniform("cell_m"), builder.read_uniform("natural")
    patches = _sample_fractal(builder, inputs, 70.0 * cell_m, 0.66, max_octaves=3.0)
    swales = _sample_fractal(builder, inputs, 11.0 * cell_m, 0.72, max_octaves=3.0)
    tussocks = _sample_fractal(builder, inputs, 1.3 * cell_m, 0.7, max_octaves=3.0)
    tint = (patches + 0.35 * tussocks).smoothstep(0.58, 0.78).lerp((0.66, 0.76, 0.7), (1.42, 1.1, 0.95))
    tint *= tussocks.map_range(0.3, 0.66, 0.72, 1.18)
    tint *= (
        (swales + 0.35 * tussocks - 0.3 * patches).smoothstep(0.55, 0.59).lerp((1, 1, 1), (0.66, 0.66, 0.62))
    )  # Rushes.
    tint *= compute_heath_mask(builder, inputs["Position"]).lerp((1, 1, 1), HEATH_TINT)
    # Upright blades receive more light from a low sun than the ground does. A coarse grid omits the swales' relief.
    sunward_tilt = 0.12 + (tussocks - 0.5) * 0.7 + (swales - 0.5) * cell_m.map_range(3.0, 9.0, 0.0, 1.2)
    color = inputs * is_natural.lerp((1, 1, 1), tint)
    normal = inputs["Normal"] + builder.read_uniform("sun", vector=True) * (sunward_tilt * is_natural)

    blades = _sample_layer_texture(registry, builder, inputs, "Grass", builder.combine_xyz(patches, swales, 0.0) * 2.0)
    # At middle distances, the enlarged texture stands for clumps and worn spots.
    position = inputs["Position"] + builder.combine_xyz(patches, swales, 0.0) * 9.0
    clumps = sample_ground_texture(registry, builder, "Grass", position, inputs["Blur"], 5.3)
    clump_weight = inputs["Blur"].map_range(0.0, 0.03, 0.2, 1.0) * is_natural
    detail = is_natural.lerp((1, 1, 1), blades["Tint"]) * clump_weight.lerp((1, 1, 1), clumps["Tint"] * 0.9)
    slope = blades["Slope"] * (0.6 * is_natural) + clumps["Slope"] * (0.6 * clump_weight)
    (near,), (far,) = (
        _build_diffuse_outputs(builder, color * detail, normal + slope),
        _build_diffuse_outputs(builder, color, normal),
    )
    return [inputs["Blur"].map_range(*GRASS_FADE_FOOTPRINTS_M).lerp(near, far)]


@define_node_group("Forest Floor", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_forest_floor_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Moss and litter. At a distance it shows a canopy pattern, which fills the gaps between trees"""
    patches = builder.sample_noise(inputs["Position"], 5.0, 3.0, 0.6, noise_dimensions="2D")
    texture = _sample_layer_texture(registry, builder, inputs, "ForestFloor", patches["Color"] * 0.8)
    # The map's color stands for the canopy. Under the trees, the litter has its own.
    floor_color = inputs["Blur"].smoothstep(0.03, 0.16).lerp(GROUND_TEXTURES["ForestFloor"].mean_color, inputs)
    floor_color *= patches.smoothstep(0.44, 0.56).lerp((0.42, 0.8, 0.42), (0.95, 0.9, 0.85)) * texture["Tint"]
    crowns = _sample_voronoi(builder, inputs["Position"], 11.0, voronoi_dimensions="2D")
    far_weight = inputs["Blur"].smoothstep(0.5, 1.5)
    canopy_tint = crowns.map_range(0.15, 0.75, 1.15, 0.3) * (crowns["Color"] * 0.35 + (0.65, 0.8, 0.7))
    crown_normal_offset = (inputs["Position"] - crowns["Position"]) * (0.13, 0.13, 0.0)
    normal = (inputs["Normal"] + texture["Slope"]).apply_math("NORMALIZE")
    floor = builder.add_group(get_understory_group(registry), {"Color": floor_color, "Normal": normal})
    (canopy,) = _build_diffuse_outputs(
        builder,
        inputs * far_weight.lerp((0.7, 0.85, 0.65), canopy_tint),
        inputs["Normal"] + crown_normal_offset * far_weight,
    )
    return [inputs["Blur"].map_range(*NEAR_FADE_FOOTPRINTS_M).lerp(floor, canopy)]


@define_node_group("Scree", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_scree_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Loose stones, with downslope streaks"""
    cell_m, position, footprint_m = builder.read_uniform("cell_m"), inputs["Position"], inputs["Blur"]
    streaks = _sample_fractal(builder, inputs, 5.0 * cell_m, 0.75, position * (1.0, 1.0, 0.2), 3.0)
    # Enlarge the texture in steps, so that its stones cover a few pixels at this distance.
    exponent = (footprint_m * 20.0).apply_math("LOGARITHM", 3.0).apply_math("CEIL").apply_math("MAXIMUM", 1.0)
    scale = builder.apply_math("POWER", 3.0, exponent) * 1.1
    stones = sample_ground_texture(registry, builder, "Sediment", position + streaks["Color"], footprint_m, scale)
    gravel = sample_ground_texture(registry, builder, "Sediment", position, footprint_m)
    # A coarse grid resolves no gullies, so its smooth slopes need procedural rills.
    grooves = (
        (streaks["Color"] @ (0.0, 1.0, 0.0) - 0.5)
        .apply_math("ABSOLUTE")
        .smoothstep(0.0, 0.04, cell_m.map_range(4.0, 9.0, 1.0, 0.5), 1.0)
    )
    stone_weight = footprint_m.map_range(0.004, 0.015)
    gravel_weight = (stones["Height"] * stone_weight).smoothstep(0.12, 0.04)  # Between the stones.
    tint = gravel_weight.lerp((1, 1, 1), gravel["Tint"]) * stone_weight.lerp((0.7, 0.7, 0.7), stones["Tint"] * 0.85)
    rills = (streaks["Color"] - 0.5) * footprint_m.map_range(0.0, 0.15, 0.3, 1.6)
    (diffuse,) = _build_diffuse_outputs(
        builder,
        inputs * tint * grooves * streaks.map_range(0.35, 0.65, 0.55, 1.15),
        inputs["Normal"] + rills + stones["Slope"] * stone_weight + gravel["Slope"] * gravel_weight,
    )
    return [_add_sheen(builder, inputs, diffuse, gravel["Roughness"])]


@define_node_group("Rock", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_rock_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Jointed blocks, cracks, ledges and tilted strata"""
    position, size_m = inputs["Position"], 9.0 * builder.read_uniform("cell_m")
    crags = _sample_fractal(builder, inputs, size_m, 0.62, position * (1.0, 1.0, 0.6), 3.0)
    stains = _sample_fractal(builder, inputs, 1.6 * size_m, 0.68, position * (1.0, 1.0, 0.35) + 77.0, 4.0)
    warped_position = position + (stains - 0.5) * size_m * 0.5
    blocks = _sample_voronoi(builder, warped_position * (1.0, 1.0, 0.45), 0.55 * size_m)
    # Each block shows another part of the texture.
    face_inputs = {"Position": position + blocks["Color"] * size_m, "Normal": inputs["Normal"], "Blur": inputs["Blur"]}
    face = builder.add_group(get_rock_face_group(registry), face_inputs | {"Scale": size_m / 5.0})
    strata_height_m = position @ (0.1, 0.06, 1.0) + (stains - 0.5) * size_m * 0.35
    strata_inputs = {"W": strata_height_m / size_m, "Scale": 1.8, "Detail": 3.0, "Roughness": 0.85}
    strata = (
        builder.add_node("ShaderNodeTexNoise", strata_inputs, noise_dimensions="1D") - 0.5
    ) * builder.read_uniform("strata")
    # Normals have little effect in shadow, so hollows and joints also darken the albedo.
    hollows = crags.map_range(0.36, 0.58, 0.45, 1.1) * blocks.map_range(0.6, 0.9, 1.0, 0.6)
    brightness = (1.0 + 1.7 * strata) * hollows * (blocks["Color"] @ (0.3, 0.0, 0.0) + 0.77) * face["Tint"]
    tint = stains.smoothstep(0.35, 0.65).lerp((0.66, 0.7, 0.72), (1.3, 1.18, 0.98))
    tint *= builder.sample_noise(position * (1.0, 1.0, 2.5), 9.0 * size_m, 1.0).smoothstep(0.38, 0.62, 0.68, 1.15)
    facets = (blocks["Color"] - 0.5) * 0.7 + face["Slope"] + builder.combine_xyz(0, 0, 1.5 * strata)
    # Ledges on the steeper faces: the top is tilted toward the light, and the wall below is darkened.
    ledge_phase = (strata_height_m / (0.3 * size_m) + 3.0 * crags + blocks["Color"] @ (0.0, 0.5, 0.0)).apply_math(
        "FRACT"
    )
    ledge_weight = (
        inputs["Normal"].separate_xyz()[2].smoothstep(0.85, 0.68)
        * stains.smoothstep(0.62, 0.48)
        * _compute_detail_fade(inputs, 0.09 * size_m)
    )
    brightness *= 1.0 - 0.62 * ledge_weight * ledge_phase.smoothstep(0.55, 0.9)
    facets += builder.combine_xyz(0, 0, 0.9 * ledge_weight * ledge_phase.smoothstep(0.35, 0.1))
    (far,) = _build_diffuse_outputs(
        builder, inputs * tint * brightness, inputs["Normal"] + facets, crags * size_m * 0.7
    )
    # Near the camera, blocks and ledges are geometry, and this is the recessed rock between them.
    stone = builder.add_group(get_stone_group(registry), {name: inputs[name] for name in LAYER_INPUTS})
    near = builder.add_group(get_cliff_light_group(registry), {"Color": stone * 0.62, "Normal": stone["Normal"]})
    return [inputs["Blur"].map_range(*NEAR_FADE_FOOTPRINTS_M).lerp(near, far)]


@define_node_group("Sand", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_sand_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Wind ripples, desert pavement, tide lines, and dune crests that a coarse grid cannot resolve"""
    position = inputs["Position"]
    cell_m = builder.read_uniform("cell_m")
    wind = builder.read_uniform("wind", vector=True)
    spacing_m, altitude_m = 5.0 * cell_m, position.separate_xyz()[2] - builder.read_uniform("floor_m")
    drifts = _sample_fractal(builder, inputs, 2.0 * cell_m, 0.7)
    stains = _sample_fractal(builder, inputs, 16.0 * cell_m, 0.72)
    texture = _sample_layer_texture(registry, builder, inputs, "Sand", builder.sample_noise(position, 5.0)["Color"])
    inland, coarse_grid_weight = altitude_m.smoothstep(1.5, 4.0), cell_m.map_range(3.0, 8.0)
    # Dune profile: a long windward slope up to the crest, then a short slip face.
    phase_noise = builder.sample_noise(position, 2.4 * spacing_m, 1.5, noise_dimensions="2D")
    dune_phase = (position @ wind / spacing_m + 2.0 * phase_noise).apply_math("FRACT")
    slip_face = dune_phase.smoothstep(0.68, 0.7) * dune_phase.smoothstep(1.0, 0.85)
    dunes = (
        stains.smoothstep(0.52, 0.45)
        * inland
        * coarse_grid_weight
        * inputs["Normal"].separate_xyz()[2].smoothstep(0.9, 0.97)
    )
    normal_offset = (
        wind
        * (0.8 * slip_face - dune_phase.smoothstep(0.0, 0.4, 0.0, 0.25) * dune_phase.apply_math("LESS_THAN", 0.69))
        * dunes
    )
    pavement = (
        (stains + 0.25 * drifts).smoothstep(0.64, 0.68)
        * coarse_grid_weight.map_range(0.0, 1.0, 0.3, 1.0)
        * altitude_m.map_range(0.0, 4.0, 0.3)
    )
    tide_noise = builder.add_node(
        "ShaderNodeTexNoise", {"W": altitude_m + 1.2 * stains, "Scale": 3.0}, noise_dimensions="1D"
    )
    tide_darkening = (tide_noise + 0.3 * drifts).smoothstep(0.68, 0.76, 0.0, 0.3) + altitude_m.smoothstep(
        0.5, 0.1, 0.0, 0.2
    )
    brightness = (
        drifts.map_range(0.3, 0.7, 0.8, 1.04)
        * (1.0 - 0.25 * dunes * slip_face)
        * (1.0 - tide_darkening * (1.0 - inland))
    )
    tint = pavement.lerp(
        inland.lerp((0.95, 1.0, 0.88), (1, 1, 1)), drifts.map_range(0.35, 0.65, 0.7, 1.2) * (0.55, 0.56, 0.62)
    )
    surface_roughness = (drifts["Color"] - 0.5) * (0.25 + 1.2 * pavement)
    return _build_diffuse_outputs(
        builder,
        inputs * tint * brightness * texture["Tint"],
        inputs["Normal"] + normal_offset + surface_roughness + texture["Slope"],
    )


def sample_pool_noise(builder: NodeBuilder, flat_position_m: SocketExpression) -> SocketExpression:
    """Return a noise value that is negative inside marsh pools."""
    return (
        builder.sample_noise(flat_position_m, 9.0 * builder.read_uniform("cell_m"), 4.0, 0.62, noise_dimensions="2D")
        - 0.42
    )


@define_node_group("Mud", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_mud_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Sedge tussocks, with dark pools between them"""
    pool_noise = sample_pool_noise(builder, inputs["Position"])
    sedge = _sample_fractal(builder, inputs, 1.5 * builder.read_uniform("cell_m"), 0.7)
    tint = pool_noise.smoothstep(0.03, 0.2).lerp((0.9, 1.1, 0.8), (1.9, 1.5, 1.2)) * sedge.map_range(0.3, 0.7, 0.7, 1.3)
    texture = _sample_layer_texture(registry, builder, inputs, "Mud", sedge["Color"] * 0.3)
    tint = pool_noise.smoothstep(0.025, 0.0).lerp(tint, (0.55, 0.45, 0.4))  # Wet peat around each pool.
    (land_shader,) = _build_diffuse_outputs(
        builder,
        inputs * tint * texture["Tint"],
        inputs["Normal"] + texture["Slope"] + (sedge["Color"] - 0.5) + builder.read_uniform("sun", vector=True) * 0.12,
    )
    land_shader = _add_sheen(builder, inputs, land_shader, texture["Roughness"])
    # Shallow, sheltered pools reflect clouds poorly: use the peat color at the edge and sky blue inside.
    pool_edge_noise = pool_noise + 0.05 * (sedge - 0.5)
    pool_color = pool_edge_noise.smoothstep(0.0, -0.045).lerp(
        inputs * 0.45, builder.read_uniform("water_deep", vector=True) * (1.7, 0.45, 0.2)
    )
    geometry = builder.add_node("ShaderNodeNewGeometry")
    pool_normal = (geometry["Normal"] + (sedge["Color"] - 0.5) * 0.35 + geometry["Incoming"] * 0.1).apply_math(
        "NORMALIZE"
    )
    pool_shader = builder.add_node(
        "ShaderNodeBsdfPrincipled", {"Base Color": pool_color, "Roughness": 0.06, "Normal": pool_normal}
    )
    return [
        (pool_edge_noise.smoothstep(0.0, -0.015) * inputs["Normal"].separate_xyz()[2].smoothstep(0.99, 0.997)).lerp(
            land_shader, pool_shader
        )
    ]


@define_node_group("Lava", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_lava_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Solidified, fractured lava crust"""
    clinker = _sample_fractal(builder, inputs, 5.0 * builder.read_uniform("cell_m"), 0.75)
    texture = _sample_layer_texture(registry, builder, inputs, "Lava", clinker["Color"] * 0.3)
    return _build_diffuse_outputs(
        builder,
        inputs * clinker.map_range(0.3, 0.7, 0.5, 1.5) * texture["Tint"],
        inputs["Normal"] + (clinker["Color"] - 0.5) * 2.2 + texture["Slope"],
    )


@define_node_group("Road", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_road_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Compacted gravel"""
    patches = builder.sample_noise(inputs["Position"], 2.0, 2.0, noise_dimensions="2D")
    texture = _sample_layer_texture(registry, builder, inputs, "Road", patches["Color"] * 0.3)
    color = inputs * patches.map_range(0.3, 0.7, 0.8, 1.2) * texture["Tint"]
    return _build_diffuse_outputs(builder, color, inputs["Normal"] + texture["Slope"])


@define_node_group("Snow", LAYER_INPUTS, LAYER_OUTPUTS)
def _get_snow_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Snowdrifts over buried rock, with downslope flutes"""
    size_m = 9.0 * builder.read_uniform("cell_m")
    drifts = _sample_fractal(builder, inputs, size_m, 0.55, inputs["Position"] * (1.0, 1.0, 0.35), 4.0)
    texture = _sample_layer_texture(registry, builder, inputs, "Snow", drifts["Color"] * 3.0)
    tint = drifts.smoothstep(0.32, 0.58).lerp((0.38, 0.45, 0.58), (0.8, 0.8, 0.8))
    tint *= inputs["Blur"].map_range(0.05, 0.4, 0.72, 1.0)  # Near the camera, sunlit snow would lose its relief.
    return _build_diffuse_outputs(
        builder, inputs * tint * texture["Tint"], inputs["Normal"] + texture["Slope"], drifts * size_m * 0.6
    )


LAYER_GROUPS = dict(
    zip(
        ("Grass", *UPPER_LAYERS),
        (
            _get_grass_group,
            _get_forest_floor_group,
            _get_scree_group,
            _get_sand_group,
            _get_mud_group,
            _get_rock_group,
            _get_lava_group,
            _get_road_group,
            _get_snow_group,
        ),
        strict=True,
    )
)


@define_node_group(
    "Layers",
    dict.fromkeys(LAYER_GROUPS, "Shader") | {f"{name} Share": "Float" for name in UPPER_LAYERS} | {"Plain": "Color"},
    LAYER_OUTPUTS,
)
def _get_blend_group(
    _: DataBlockRegistry, builder: NodeBuilder, layer_inputs: SocketExpression
) -> list[SocketExpression]:
    """Blends the layers from bottom to top. Any shader can be connected to a layer's input"""
    surface = layer_inputs["Grass"]
    for name in UPPER_LAYERS:
        surface = layer_inputs[f"{name} Share"].lerp(surface, layer_inputs[name])
    # Diffuse bounces cannot show the detail, so they use a cheaper shader.
    is_diffuse_ray = builder.add_node("ShaderNodeLightPath")["Is Diffuse Ray"]
    return [is_diffuse_ray.lerp(surface, builder.add_node("ShaderNodeBsdfDiffuse", {"Color": layer_inputs["Plain"]}))]


@base.define_material("terrain material", "Terrain", (0.2, 0.26, 0.12))
def get_terrain_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    base_color = sample_map(registry, builder, "Color", builder.add_node("ShaderNodeTexCoord")["UV"])
    maps = builder.add_group(_get_maps_group(registry))
    layer_inputs = {f"{name} Share": maps[name] for name in UPPER_LAYERS} | {"Plain": base_color}
    for name, get_group in LAYER_GROUPS.items():
        color = maps[f"{name} Color" if name in ("Rock", "Snow") else "Color"]
        layer_inputs[name] = builder.add_group(
            get_group(registry), {input_name: maps[input_name] for input_name in LAYER_INPUTS} | {"Color": color}
        )
    return builder.add_group(_get_blend_group(registry), layer_inputs)
