"""The water material. Shallows near the camera are transparent. Elsewhere the color of the bed is computed.

The point attribute "detail" holds the weight, the aeration and the sheet mask of `objects.river_detail`.
"""

from typing import Any

from bpy.types import NodeTree

from ...core.visualization.water_maps import MAX_FLOW_M_S
from ...core.visualization.water_textures import MAX_ENCODED_DEPTH_M, MAX_ENCODED_SHORE_DISTANCE_M, SOLID_SHADING_COLOR
from ..data.registry import DataBlockRegistry
from ..nodes.expressions import NodeFactory, SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import define_node_group
from ..nodes.uniforms import create_driver
from . import base
from .canopy_light import get_understory_group
from .ground_textures import sample_ground_texture

FLOW_CYCLE_S = 2.5  # Time for which a pattern is advected before it is cross-faded to a new one.
SWELL_TILE_M, CHOP_TILE_M, FOAM_TILE_M = 173.0, 21.0, 24.0  # No simple ratios, to hide the repetition.
CHOP_FADE_M, SWELL_FADE_M = (1200.0, 80.0), (3200.0, 100.0)  # Distances of zero and of full amplitude.
RIPPLE_TILE_M, BUBBLE_TILE_M, RIPPLE_FADE_M = 4.7, 5.9, (110.0, 25.0)
TRANSPARENCY_FADE_M, TRANSPARENCY_DEPTHS_M = (160.0, 60.0), (1.1, 0.15)
WET_BED_TINT = (0.6, 0.7, 0.62)  # Internal reflection traps part of the light that the bed returns.
XY_MASK = (1.0, 1.0, 0.0)


def _sample_image(
    registry: DataBlockRegistry, builder: NodeFactory, name: str, uv: SocketExpression, **properties: Any
) -> SocketExpression:
    return builder.add_node("ShaderNodeTexImage", {0: uv}, image=registry.get(f"image {name}"), **properties)


def _sample_tile(
    registry: DataBlockRegistry, name: str, uv: SocketExpression, fade: SocketExpression
) -> SocketExpression:
    """Sample the tiling image `name`, centered to [-0.5, 0.5] and multiplied by `fade`.

    Where `fade` is 0, one texel is read instead of a footprint that spans many tiles.
    """
    return (_sample_image(registry, uv.builder, name, uv * fade.apply_math("GREATER_THAN", 0.0)) - 0.5) * fade


def _rotate_z(vector: SocketExpression, angle: Any) -> SocketExpression:
    return vector.builder.add_node("ShaderNodeVectorRotate", {"Vector": vector, "Angle": angle}, rotation_type="Z_AXIS")


def _compute_large_world_weight(builder: NodeBuilder) -> SocketExpression:
    """Return a weight that reaches 1 in worlds so large that lakes are shaded like small seas."""
    return builder.read_uniform("water_coast_scale").map_range(1.0, 2.5)


def _declare_floats(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "Float")


@define_node_group("Water Clock", {}, _declare_floats("Seconds"))
def _get_clock_group(registry: DataBlockRegistry, builder: NodeBuilder, _: SocketExpression) -> list[SocketExpression]:
    """Seconds since frame 0, multiplied by the wave speed"""
    seconds = builder.add_node("ShaderNodeValue", label="Seconds")
    driver = create_driver(seconds.socket, "default_value")
    for name in ("fps", "fps_base"):
        variable = driver.variables.new()
        variable.name, variable.type = name, "CONTEXT_PROP"
        variable.targets[0].context_property, variable.targets[0].data_path = "ACTIVE_SCENE", f"render.{name}"
    # Blender evaluates simple expressions natively, even if Python scripts are disabled.
    driver.expression = "frame * fps_base / fps"
    return [seconds * builder.read_uniform("waves_speed")]


@define_node_group(
    "Water Maps",
    {},
    {"Place": "Vector", "Flow": "Vector"}
    | _declare_floats("Depth", "Shore", "Salt", "Surf", "Rapids", "Riffle", "Distance"),
    shared=False,
)
def _get_maps_group(registry: DataBlockRegistry, builder: NodeBuilder, _: SocketExpression) -> list[SocketExpression]:
    """Samples the world's water maps. Outside their extent, the values blend to deep sea"""
    position = builder.read_attribute("flat_m") * XY_MASK
    uv = position / builder.read_uniform("water_extent_m", vector=True) + 0.5
    outside_weight = (
        (uv - 0.5)
        .apply_math("ABSOLUTE")
        .apply_math("SUBTRACT", 0.5)
        .apply_math("MAXIMUM", 0.0)
        .apply_math("LENGTH")
        .smoothstep(0.0, 0.05)
    )
    uv = uv.apply_math("MAXIMUM", 0.0).apply_math("MINIMUM", 1.0)
    water = _sample_image(registry, builder, "Water", uv, extension="EXTEND", interpolation="Cubic")
    depth, shore, salinity = outside_weight.lerp(water, (1.0, 1.0, 1.0)).separate_xyz()
    flow = _sample_image(registry, builder, "Flow", uv, extension="EXTEND")
    velocity = (flow - 0.5) * (2 * MAX_FLOW_M_S, 2 * MAX_FLOW_M_S, 0.0)
    # Add detail finer than the maps to fresh water: shoals along the banks, and riffles between pools.
    coast_scale = builder.read_uniform("water_coast_scale")
    shoal, riffle, _unused = builder.sample_noise(position / coast_scale, 17.0, 4.0, 0.65, noise_dimensions="2D")[
        "Color"
    ].separate_xyz()
    shore_m = shore * shore * MAX_ENCODED_SHORE_DISTANCE_M
    is_flowing = velocity.apply_math("LENGTH").smoothstep(0.27, 0.45) * (1.0 - salinity)
    shoal_weight = (shoal - shore_m * 0.035).smoothstep(0.36, 0.5, 0.0, 0.88) * (1.0 - salinity) * (1.0 - is_flowing)
    # At grazing angles detail is lost, so increase the effective distance.
    geometry = builder.add_node("ShaderNodeNewGeometry")
    grazing_factor = ((geometry["Normal"] @ geometry["Incoming"]).apply_math("ABSOLUTE") * 5.0).map_range(
        0.0, 1.0, 2.0, 1.0
    )
    distance_m = (
        builder.add_node("ShaderNodeCameraData")["View Distance"] * grazing_factor / builder.read_uniform("waves_size")
    )
    depth_m, rapids = depth * depth * MAX_ENCODED_DEPTH_M * (1.0 - shoal_weight), flow.separate_xyz()[2]
    depth_m *= 1.0 + 1.5 * is_flowing * shore_m.smoothstep(10.0, 3.0)  # Filtering the map flattens a narrow channel.
    detail_weight, _aeration, sheet = builder.read_attribute("detail").separate_xyz()
    return [
        position,
        velocity,
        detail_weight.map_range(0.0, 1.0, depth_m, builder.read_attribute("depth_m").apply_math("MAXIMUM", 0.0)),
        shore_m,
        salinity,
        water["Alpha"],
        rapids * detail_weight.map_range(0.0, 1.0, 1.0, 0.25) * (1.0 - sheet),
        riffle.smoothstep(0.42, 0.58),
        distance_m,
    ]


@define_node_group(
    "Water Pattern",
    {"Place": "Vector", "Flow": "Vector"} | _declare_floats("Seconds", "Distance"),
    {"Chop": "Vector", "Swell": "Vector"} | _declare_floats("Lace", "Crest", "Gust"),
    shared=False,
)
def _get_pattern_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Advects the wave and foam textures along the flow

    Two copies, half a cycle apart, are cross-faded (Vlachos 2010, "Water flow in Portal 2").
    """
    wave_scale, seconds = builder.read_uniform("waves_size"), inputs["Seconds"]
    heading = builder.read_uniform("water_heading")  # In this group, +x is downwind.
    position, flow = (
        _rotate_z(vector / wave_scale, 0.0 - heading) for vector in (inputs["Place"], inputs["Flow"] * FLOW_CYCLE_S)
    )
    patch_noise = builder.sample_noise(
        position * (0.6, 1.0, 1.0), 260.0, detail=3.0, roughness=0.6, noise_dimensions="2D"
    )
    variation = builder.read_uniform("waves_variation")
    position += (patch_noise["Color"] - 0.5) * variation * 45.0
    cycles = seconds / FLOW_CYCLE_S + patch_noise * 9.0  # Vary the phase spatially, or the entire sea would pulse.
    first_phase, second_phase = cycles.apply_math("FRACT"), (cycles + 0.5).apply_math("FRACT")
    advected_positions = (
        position - flow * (first_phase - 0.5),
        position - flow * (second_phase - 0.5) + (7.7, 11.3, 0.0),
    )
    blend_weight = (first_phase * 2.0 - 1.0).apply_math("ABSOLUTE")
    # Restore the variance that blending two patterns removes.
    gain = (blend_weight * blend_weight + (1.0 - blend_weight) * (1.0 - blend_weight)).apply_math("INVERSE_SQRT")
    near_weight = inputs["Distance"].smoothstep(*CHOP_FADE_M)
    swell_weight = inputs["Distance"].smoothstep(*SWELL_FADE_M)
    ripple_weight = inputs["Distance"].smoothstep(*RIPPLE_FADE_M)

    def sample_advected(name: str, tile_m: float, fade: SocketExpression) -> SocketExpression:
        samples = (_sample_tile(registry, name, advected / tile_m, fade) for advected in advected_positions)
        return blend_weight.lerp(*samples) * gain

    chop = sample_advected("Waves", CHOP_TILE_M, near_weight * (1.0 - 0.45 * ripple_weight))
    chop += sample_advected("Waves", RIPPLE_TILE_M, 0.75 * ripple_weight)
    # Blur the foam along the flow, so that fast water has streaks.
    foam_streaks = [
        sum(_sample_tile(registry, "Foam", (advected + flow * lag) / FOAM_TILE_M, near_weight) for lag in (0.0, 0.05))
        for advected in advected_positions
    ]
    foam = blend_weight.lerp(*foam_streaks) * (gain * (0.46 - 0.15 * ripple_weight))
    foam += sample_advected("Foam", BUBBLE_TILE_M, 0.6 * ripple_weight)
    # Two crossing wave trains interfere, so crests rise and fall as they travel.
    wave_train_uvs = [
        _rotate_z(position, angle) / tile_m - builder.combine_xyz(seconds * (speed_m_s / tile_m), 0.0, 0.0)
        for angle, tile_m, speed_m_s in ((0.2, SWELL_TILE_M, 3.0), (-0.4, 0.57 * SWELL_TILE_M, 2.2))
    ]
    swell = _sample_tile(registry, "Waves", wave_train_uvs[0], swell_weight) + _sample_tile(
        registry, "Waves", wave_train_uvs[1], swell_weight
    )
    crest = (
        (_sample_tile(registry, "Foam", wave_train_uvs[0], swell_weight) + 0.5)
        * (_sample_tile(registry, "Foam", wave_train_uvs[1], swell_weight) + 0.5)
    ).separate_xyz()[1]
    # Fade gusts with distance, where their patches would resemble very large waves.
    gust = 1.0 + patch_noise.smoothstep(0.3, 0.7, -1.0, 0.7) * variation * inputs["Distance"].smoothstep(
        16_000.0, 3000.0
    )
    coarse_foam = _sample_tile(registry, "Foam", position / (5.3 * FOAM_TILE_M), swell_weight) * (1.0 - near_weight)
    return [
        _rotate_z(chop, heading),
        _rotate_z(swell, heading),
        (foam + coarse_foam).separate_xyz()[0] + 0.5,
        crest,
        gust,
    ]


@define_node_group(
    "Water Foam",
    _declare_floats("Shore", "Salt", "Surf", "Rapids", "Crest", "Gust", "Seconds", "Distance"),
    _declare_floats("Cover"),
)
def _get_foam_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Fraction of the surface that foam covers: surf, whitecaps and rapids"""
    shore_m, strength = inputs["Shore"] / builder.read_uniform("waves_size"), builder.read_uniform("waves_strength")
    position = builder.read_attribute("flat_m") / builder.read_uniform("water_coast_scale")
    phase_noise, surge_noise, breaker_noise = builder.sample_noise(position, 55.0, detail=3.0, noise_dimensions="2D")[
        "Color"
    ].separate_xyz()
    # Each breaker has a sharp front and a trail of foam. Without gaps, breakers would resemble contour lines.
    breaker_phase = (shore_m.apply_math("SQRT") * 0.7 + inputs["Seconds"] / 7.0 + phase_noise * 2.6).apply_math("FRACT")
    breaker = (
        breaker_phase.smoothstep(0.0, 0.07)
        * breaker_phase.map_range(1.0, 0.0).apply_math("POWER", 2.0)
        * breaker_noise.smoothstep(0.4, 0.62)
    )
    surf_zone = (shore_m / surge_noise.map_range(0.3, 0.7, 10.0, 52.0)).smoothstep(1.0, 0.15)
    swash = (shore_m / surge_noise.map_range(0.3, 0.7, 1.5, 6.5)).smoothstep(1.0, 0.1) * surge_noise.smoothstep(
        0.38, 0.62, 0.35, 0.55
    )
    # The foam texture is not resolved at a distance, so coarser noise breaks up the surf line.
    coarse_noise = builder.sample_noise(position, 5.0, 3.0, 0.75, noise_dimensions="2D").smoothstep(
        0.36, 0.64, 0.45, 1.15
    )
    surf = (
        breaker * inputs["Distance"].smoothstep(3000.0, 300.0, 0.55, 1.1) + 0.16 * breaker_noise.smoothstep(0.4, 0.6)
    ) * surf_zone + swash
    surf *= inputs["Distance"].map_range(300.0, 1200.0, 1.0, coarse_noise)
    whitecaps = (inputs["Crest"] + inputs["Gust"] * strength * 0.08).map_range(0.96, 1.12, 0.0, 0.75)
    sea_foam = surf * inputs["Surf"] * strength.map_range(0.0, 1.0, 0.3, 1.0) + whitecaps
    # Foam in rapids forms streaks parallel to the banks.
    streak_position = position * (0.06, 0.06, 0.03) + builder.combine_xyz(
        0.0, 0.0, inputs["Shore"].apply_math("SQRT") * 1.2 / builder.read_uniform("water_coast_scale")
    )
    rapids_noise = builder.sample_noise(streak_position, 1.0, detail=5.0, roughness=0.8).map_range(
        0.38, 0.66, 0.05, 1.1
    )
    return [
        (sea_foam * inputs["Salt"].smoothstep(0.96, 1.0) + inputs["Rapids"] * rapids_noise)
        * builder.read_uniform("waves_foam")
        * 2.0
    ]


@define_node_group(
    "Water Color",
    {"Place": "Vector"} | _declare_floats("Depth", "Shore", "Salt", "Distance", "Lace") | {"Chop": "Vector"},
    {"Color": "Color", "Transmittance": "Color"},
    shared=False,
)
def _get_color_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Bed color, attenuated by water that absorbs red most. Fresh water is more turbid than the sea"""
    salinity, position, large_world_weight = inputs["Salt"], inputs["Place"], _compute_large_world_weight(builder)
    deep_color = builder.read_uniform("water_deep", vector=True)
    sand_color = builder.read_uniform("water_bed", vector=True)
    near_weight = inputs["Distance"].smoothstep(400.0, 40.0)
    # Waves refract the view of the bed, and focus the light into a pattern like that of the foam.
    bed_position = position + inputs["Chop"] * inputs["Depth"].map_range(0.0, 1.5, 0.0, 0.5)
    gravel = sample_ground_texture(registry, builder, "Sediment", bed_position, inputs["Distance"] * 0.0011, 2.5)
    caustics = inputs["Lace"].smoothstep(0.55, 1.0, 0.9, 1.5)
    # Reefs and seagrass on the sand, with edges as sharp as the camera resolves.
    weed = builder.sample_noise(
        position / builder.read_uniform("water_coast_scale"), 55.0, 6.0, 0.72, noise_dimensions="2D"
    )
    weed = (weed + inputs["Depth"].map_range(0.2, 3.0, -0.1, 0.0)).smoothstep(0.46, 0.56)
    sea_bed_tint = weed.lerp((0.4, 0.62, 0.52), (0.12, 0.25, 0.23))
    bed_color = sand_color * salinity.lerp(gravel["Tint"] * caustics * (0.38, 0.37, 0.29), sea_bed_tint)
    # Distant rivers are viewed at an oblique angle, so less of the bed is visible.
    path_m = (inputs["Depth"] + inputs["Shore"] * 0.025) / builder.read_uniform("waves_clarity")
    clarity = near_weight + 0.7 * large_world_weight * (1.0 - near_weight)
    freshwater_attenuation = clarity.lerp((-5.0, -3.0, -2.6), (-1.9, -0.9, -0.9)) * inputs["Shore"].smoothstep(
        0.0, 5.0, 0.5, 1.0
    )
    red, green, blue = (salinity.lerp(freshwater_attenuation, (-0.9, -0.19, -0.13)) * path_m).separate_xyz()
    transmittance = builder.combine_xyz(
        red.apply_math("EXPONENT"), green.apply_math("EXPONENT"), blue.apply_math("EXPONENT")
    )
    lake_tint = large_world_weight.lerp((0.42, 0.42, 0.4), (0.45, 0.55, 0.4))
    inland_tint = inputs["Depth"].smoothstep(1.5, 6.0).lerp((0.9, 0.8, 0.55), lake_tint)
    scattered_color = deep_color * salinity.lerp(
        inland_tint,
        inputs["Shore"].smoothstep(0.0, MAX_ENCODED_SHORE_DISTANCE_M).lerp((0.9, 0.95, 0.8), (0.6, 0.6, 0.7)),
    )
    natural_color = scattered_color + (bed_color - scattered_color) * transmittance
    # Color styles other than natural provide the water color in the color map.
    style_color = _sample_image(
        registry,
        builder,
        "Color",
        builder.add_node("ShaderNodeUVMap").apply_math("MAXIMUM", -1.0).apply_math("MINIMUM", 2.0),
        extension="CLIP",
    )
    return [
        (style_color["Alpha"] * builder.read_uniform("water_painted")).lerp(natural_color, style_color),
        transmittance,
    ]


@define_node_group(
    "Water Waves",
    dict.fromkeys(("Place", "Chop", "Swell"), "Vector")
    | _declare_floats("Gust", "Shore", "Salt", "Rapids", "Riffle", "Speed", "Distance"),
    {"Normal": "Vector", "Soft Normal": "Vector", "Roughness": "Float"},
)
def _get_waves_group(
    registry: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression
) -> list[SocketExpression]:
    """Perturbs the normal. Waves too distant to resolve are converted to roughness, which prevents specular aliasing"""
    salinity, distance_m = inputs["Salt"], inputs["Distance"]
    agitation = inputs["Speed"].map_range(0.25, 1.3, 0.07, 0.52) + inputs["Rapids"] * 0.9
    # Wind roughens small lakes in patches and large ones in streaks. Water near the shore stays smooth.
    open_water, large_world_weight = inputs["Shore"].smoothstep(8.0, 50.0), _compute_large_world_weight(builder)
    position = _rotate_z(inputs["Place"], 0.0 - builder.read_uniform("water_heading")) / builder.read_uniform(
        "water_coast_scale"
    )
    streaks = builder.sample_noise(position * (0.35, 1.0, 0.0), 40.0, 5.0, 0.7, noise_dimensions="2D").smoothstep(
        0.45, 0.65
    )
    wind_streaks = large_world_weight * open_water * streaks
    agitation += (
        inputs["Gust"].smoothstep(0.9, 1.4, 0.0, 0.3) * (1.0 - large_world_weight) * open_water + 0.4 * wind_streaks
    )
    amplitude = builder.read_uniform("waves_strength") * inputs["Gust"]
    chop = amplitude * agitation.apply_math("MAXIMUM", salinity * 0.75)
    swell = (
        amplitude
        * salinity.apply_math("MAXIMUM", 0.3 * large_world_weight * open_water)
        * inputs["Shore"].smoothstep(0.0, 50.0, 0.25, 0.85)
    )
    # Where the textures have faded out, longer ripples still distort the reflections.
    ripples = builder.sample_noise(position, 2.5, 2.0, 0.6, noise_dimensions="2D")["Color"] - 0.5
    ripples *= (
        amplitude
        * large_world_weight
        * distance_m.smoothstep(500.0, 1500.0)
        * ((0.03 + 0.04 * wind_streaks) * distance_m.smoothstep(5000.0, 1500.0, 0.2, 1.0) + 0.1 * salinity)
    )
    east, north, _ = (inputs["Chop"] * chop + inputs["Swell"] * swell + ripples).separate_xyz()
    unresolved_amplitude = chop * distance_m.smoothstep(*CHOP_FADE_M, 1.0, 0.0) + swell * distance_m.smoothstep(
        *SWELL_FADE_M, 1.0, 0.0
    )
    geometry = builder.add_node("ShaderNodeNewGeometry")
    # Use the "up" attribute, because the mesh normals tilt toward the banks.
    world_up = builder.add_node(
        "ShaderNodeVectorTransform", {0: builder.read_attribute("up")}, convert_from="OBJECT", convert_to="WORLD"
    )
    up = world_up.apply_math("NORMALIZE")
    east_axis = builder.apply_math("CROSS_PRODUCT", (0.0, 1.0, 0.0), up).apply_math("NORMALIZE")
    # At grazing angles, wave fronts mask their backs, so distant riffles reflect the sky instead of the banks.
    riffles = (
        inputs["Speed"].map_range(0.25, 0.7)
        * (1.0 - salinity)
        * distance_m.smoothstep(15.0, 150.0, 0.0, 0.09)
        * amplitude
    )
    riffles *= inputs["Riffle"] * (1.0 - 0.5 * large_world_weight)
    view_bias = geometry["Incoming"] * (
        (chop + swell) * 0.07
        + riffles
        + distance_m.smoothstep(100.0, 400.0, 0.0, 0.02 * (1.0 - large_world_weight) + 0.04 * wind_streaks)
        * (1.0 - salinity)
    )
    tilt = east_axis * east + up.apply_math("CROSS_PRODUCT", east_axis) * north
    return [
        (up + tilt + view_bias).apply_math("NORMALIZE"),
        (up + tilt * 0.35).apply_math("NORMALIZE"),
        (unresolved_amplitude * 0.06 + chop * 0.012 + 0.0004 + 0.004 * large_world_weight).apply_math("SQRT"),
    ]


@define_node_group("Water Sheet", _declare_floats("Seconds"), _declare_floats("Streaks"))
def _get_sheet_group(_: DataBlockRegistry, builder: NodeBuilder, seconds: SocketExpression) -> list[SocketExpression]:
    """Noise in vertical streaks that descend from the lip of a waterfall"""
    position = builder.read_attribute("lip_m") + builder.combine_xyz(0.0, 0.0, seconds * 4.0)
    octaves = builder.read_attribute("detail").separate_xyz()[2].apply_math("CEIL") * 4.0  # None outside the sheets.
    return [builder.sample_noise(position * (1.0, 1.0, 0.09), 0.3, octaves, 0.9).map_range(0.34, 0.66)]


# With transparent shadows, EEVEE would run the full shader for each shadow map texel.
@base.define_material("water material", "Water", SOLID_SHADING_COLOR, use_transparent_shadow=False)
def get_water_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    # Without a top-level image node, Solid shading displays a data map from inside a group.
    builder.add_node("ShaderNodeTexImage", image=registry.get("image Solid Water"), label="For Solid Shading")
    maps = builder.add_group(_get_maps_group(registry))
    outputs_by_name = {
        "Seconds": builder.add_group(_get_clock_group(registry)),
        "Speed": maps["Flow"].apply_math("LENGTH"),
    }

    def connect_group(tree: NodeTree) -> SocketExpression:
        """Add the group `tree`, and link each input to the earlier output of the same name."""
        names = [item.name for item in tree.interface.items_tree if item.in_out == "INPUT"]
        return register_outputs(builder.add_group(tree, {name: outputs_by_name[name] for name in names}))

    def register_outputs(expression: SocketExpression) -> SocketExpression:
        outputs_by_name.update(
            {socket.name: SocketExpression(builder, socket) for socket in expression.socket.node.outputs}
        )
        return expression

    register_outputs(maps)
    foam_pattern = connect_group(_get_pattern_group(registry))["Lace"]
    _, aeration, sheet = builder.read_attribute("detail").separate_xyz()
    foam_pattern = sheet.map_range(0.0, 1.0, foam_pattern, connect_group(_get_sheet_group(registry)))
    foam_coverage = connect_group(_get_foam_group(registry)) + aeration * builder.read_uniform("waves_foam") * 2.0
    color = connect_group(_get_color_group(registry))
    waves = connect_group(_get_waves_group(registry))
    foam = (foam_coverage - (1.0 - foam_pattern)).smoothstep(-0.1, 0.45) * foam_coverage.smoothstep(0.0, 0.2)
    # A sheet's streaks overlap, so their edges are soft.
    foam += ((foam_coverage + foam_pattern * 0.8).map_range(0.35, 1.45) - foam) * sheet
    # Where the foam pattern is not resolved, reduce the opacity to avoid solid white areas.
    foam += (foam_coverage.map_range(0.05, 1.4, 0.0, 0.7) * foam_coverage.smoothstep(0.0, 0.8) - foam) * maps[
        "Distance"
    ].smoothstep(1200.0, 4000.0)
    # The per-vertex depth fades out the straight intersections with the terrain's triangles.
    depth_m = maps["Depth"].apply_math("MINIMUM", builder.read_attribute("depth_m").separate_xyz()[0])
    is_opaque = builder.read_attribute("opaque").separate_xyz()[0]
    near_weight = maps["Distance"].smoothstep(*TRANSPARENCY_FADE_M) * builder.read_uniform("natural")
    near_weight *= 1.0 - maps["Salt"]  # The terrain has no sea bed with reefs.
    opacity = ((depth_m / near_weight.map_range(0.0, 1.0, 1.0, 0.25)) - foam_pattern * 0.05).smoothstep(0.0, 0.22)
    clear_weight = (depth_m / builder.read_uniform("waves_clarity")).smoothstep(*TRANSPARENCY_DEPTHS_M)
    clear_weight = clear_weight.apply_math("MAXIMUM", 0.85 * sheet) * near_weight * (1.0 - foam) * (1.0 - is_opaque)
    # Wave slopes affect the reflections, but hardly the light that is scattered inside the water.
    foam_color = foam_pattern.map_range(0.15, 0.9).lerp((0.26, 0.33, 0.33), (0.66, 0.69, 0.69))
    diffuse_color = foam.lerp(color + foam_coverage * (0.03, 0.055, 0.05), foam_color)
    diffuse = builder.add_group(get_understory_group(registry), {0: diffuse_color, "Normal": waves["Soft Normal"]})
    filter_color = color["Transmittance"] * depth_m.smoothstep(0.0, 0.15).lerp((1.0, 1.0, 1.0), WET_BED_TINT)
    body = clear_weight.lerp(diffuse, builder.add_node("ShaderNodeBsdfTransparent", {"Color": filter_color}))
    specular_inputs = {"Color": (1.0, 1.0, 1.0, 1.0), "Roughness": waves["Roughness"], "Normal": waves}
    specular = builder.add_node("ShaderNodeBsdfAnisotropic", specular_inputs, distribution="GGX")
    # Cycles inverts the index on a back face, such as the inside of a falling sheet.
    is_front = 1.0 - builder.add_node("ShaderNodeNewGeometry")["Backfacing"]
    reflectance = builder.add_node("ShaderNodeFresnel", {"IOR": 1.33, "Normal": waves}) * (1.0 - foam) * is_front
    return opacity.apply_math("MAXIMUM", is_opaque).lerp(
        builder.add_node("ShaderNodeBsdfTransparent"), reflectance.lerp(body, specular)
    )


@base.define_material("shader spray", "Spray", (0.8, 0.8, 0.8))
def get_spray_material(registry: DataBlockRegistry, builder: NodeBuilder) -> SocketExpression:
    """Droplets scatter light in all directions, so they are shaded like the level foam below them."""
    return builder.add_group(get_understory_group(registry), {"Color": (0.8, 0.82, 0.82, 1.0), "Normal": (0, 0, 1)})
