"""Atmospheric haze, evaluated analytically in surface and sky shaders. A volume would render many times slower.

The density decays exponentially with altitude, so its integral along a straight ray has a closed form.
"""

from ..data.registry import DataBlockRegistry
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import define_node_group

UP = (0.0, 0.0, 1.0)


@define_node_group("Globe", {"Position": "Vector"}, {"Altitude": "Float", "Up": "Vector"})
def get_altitude_group(
    _: DataBlockRegistry, builder: NodeBuilder, position: SocketExpression
) -> list[SocketExpression]:
    """Altitude above the sphere and the local up vector, numerically stable as the curvature approaches 0"""
    curvature = builder.read_uniform("curve")
    radial_term = 2.0 * (position @ UP) + curvature * (position @ position)
    return [
        radial_term / (1.0 + (1.0 + curvature * radial_term).apply_math("SQRT")),
        (position * curvature + UP).apply_math("NORMALIZE"),
    ]


@define_node_group("Air Color", {"Direction": "Vector"}, {"Color": "Color"})
def get_air_color_group(
    _: DataBlockRegistry, builder: NodeBuilder, direction: SocketExpression
) -> list[SocketExpression]:
    """In-scattered color of optically thick air, which is brighter toward the sun"""
    sun_weight = (direction @ builder.read_uniform("sun", vector=True)).map_range(-0.6, 1.0).apply_math("POWER", 2.5)
    return [sun_weight.lerp(builder.read_uniform("air", vector=True), builder.read_uniform("glow", vector=True))]


@define_node_group("Haze", {"Surface": "Shader"}, {"Surface": "Shader"})
def get_haze_group(
    registry: DataBlockRegistry, builder: NodeBuilder, surface: SocketExpression
) -> list[SocketExpression]:
    """Blends a surface with the air color. Optical depth increases with distance and decreases with altitude"""
    geometry = builder.add_node("ShaderNodeNewGeometry")
    distance_m, curvature = builder.add_node("ShaderNodeCameraData")["View Distance"], builder.read_uniform("curve")
    altitude_m = builder.add_group(get_altitude_group(registry), {"Position": geometry})
    scale_height_m = builder.read_uniform("haze_height_m")
    # The surface curves away under a long ray, which therefore leaves the haze layer sooner.
    curvature_slope = (0.25 * distance_m * curvature).apply_math(
        "MINIMUM", 0.8 * (scale_height_m * curvature).apply_math("SQRT")
    )
    relative_rise = (
        distance_m * (geometry["Incoming"] @ altitude_m["Up"] + curvature_slope) / scale_height_m
    ).apply_math("MAXIMUM", -20.0)
    relative_rise = relative_rise + 0.01 * relative_rise.apply_math("COMPARE", 0.0, 0.004)
    relative_density = (
        ((builder.read_uniform("floor_m") - altitude_m) / scale_height_m)
        .apply_math("MINIMUM", 0.0)
        .apply_math("EXPONENT")
    )
    optical_depth = (
        builder.read_uniform("haze_per_m")
        * distance_m
        * relative_density
        * (1.0 - (relative_rise * -1.0).apply_math("EXPONENT"))
        / relative_rise
    )
    optical_depth = optical_depth + (distance_m * builder.read_uniform("closing_per_m")).apply_math("POWER", 3.0)
    opacity = 1.0 - (optical_depth * -1.0).apply_math("EXPONENT")
    # Short wavelengths scatter most, so optically thin haze is bluer than thick haze.
    color = builder.add_group(get_air_color_group(registry), {0: geometry["Incoming"] * -1.0}) * opacity.lerp(
        builder.read_uniform("thin", vector=True), (1, 1, 1)
    )
    camera_opacity = opacity * builder.add_node("ShaderNodeLightPath")["Is Camera Ray"]
    return [camera_opacity.lerp(surface, builder.add_node("ShaderNodeEmission", {"Color": color}))]


@define_node_group("Rim", {"Direction": "Vector", "Eye": "Vector"}, {"Color": "Color", "Space": "Float"})
def get_limb_group(
    registry: DataBlockRegistry, builder: NodeBuilder, direction: SocketExpression
) -> list[SocketExpression]:
    """Color of a planet's atmosphere seen from above, and a factor that reaches 1 when the camera is in space"""
    camera_position, thickness_m = direction["Eye"], builder.read_uniform("rim_m")
    radial_projection_m = (camera_position + builder.combine_xyz(0, 0, 1.0 / builder.read_uniform("curve"))) @ direction
    min_altitude_m = builder.add_group(
        get_altitude_group(registry), {0: camera_position - direction * radial_projection_m.apply_math("MINIMUM", 0.0)}
    )
    relative_altitude = ((min_altitude_m - builder.read_uniform("floor_m")) / thickness_m).apply_math("MAXIMUM", 0.0)
    transmittance = builder.combine_xyz(
        *(
            ((relative_altitude * -1.0).apply_math("EXPONENT") * -extinction).apply_math("EXPONENT")
            for extinction in (0.7, 1.5, 3.2)
        )
    )
    daylight = (min_altitude_m["Up"] @ builder.read_uniform("sun", vector=True)).smoothstep(-0.45, 0.15)
    color = (1.0 - transmittance) * builder.add_group(get_air_color_group(registry), {0: direction}) * daylight
    space_factor = (
        builder.add_group(get_altitude_group(registry), {0: camera_position}) / builder.read_uniform("space_m")
    ).smoothstep(0.7, 1.0)
    return [color, space_factor]
