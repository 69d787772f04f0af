"""The sun lamp, the sky shader, and the uniforms that pass the lighting settings to every shader."""

import math

import bpy
import numpy as np

from ...core import World
from ...core.config.sections.rendering import EnvironmentSettings
from ...core.numerics.hashing import derive_seed
from ...core.visualization import lighting
from ...core.visualization.distant_terrain import DISTANT_TERRAIN_RADIUS_SPANS
from ..data import cycles_options
from ..data.registry import DataBlockRegistry
from ..data.user_overrides import set_unless_overridden
from ..materials import atmosphere
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import TreeDefinition, define_tree
from ..nodes.uniforms import create_driver, get_uniform, set_uniforms
from . import clouds

AMBIENT_GAIN = 3.7  # Compensates for light from clouds and distant slopes, which is not traced.


def _create_world() -> bpy.types.World:
    world = bpy.data.worlds.new("Landwright Sky")
    cycles_options.set_cycles_options(world, sampling_method="MANUAL", sample_map_resolution=128)
    return world


def _add_sky_nodes(registry: DataBlockRegistry, builder: NodeBuilder) -> None:
    direction = builder.add_node("ShaderNodeTexCoord")["Generated"].apply_math("NORMALIZE")
    camera_position = builder.add_node(
        "ShaderNodeVectorTransform", {0: (0, 0, 0)}, vector_type="POINT", convert_from="CAMERA", convert_to="WORLD"
    )
    # On a planet, the horizon dips below the horizontal.
    altitude_m = builder.add_group(atmosphere.get_altitude_group(registry), {0: camera_position})
    radius_ratio = 1.0 + builder.read_uniform("curve") * (altitude_m - builder.read_uniform("floor_m")).apply_math(
        "MAXIMUM", 0.0
    )
    up = (direction @ altitude_m["Up"] + (1.0 - 1.0 / (radius_ratio * radius_ratio)).apply_math("SQRT")).apply_math(
        "MAXIMUM", 0.0
    )
    x, y, _ = direction.separate_xyz()
    sky_texture = builder.add_node(
        "ShaderNodeTexSky",
        {0: builder.combine_xyz(x, y, up + 0.1).apply_math("NORMALIZE")},
        sky_type="SINGLE_SCATTERING",
        aerosol_density=0.3,
        sun_disc=False,
        altitude=500.0,
        ozone_density=2.5,
        name="Sky",
    )
    clear_color = builder.read_uniform("gray").lerp(
        sky_texture * builder.read_uniform("sky", vector=True), builder.read_uniform("air", vector=True)
    )
    haze_color = builder.add_group(atmosphere.get_air_color_group(registry), {0: direction})
    haze_weight = (up / builder.read_uniform("veil") * -1.0).apply_math("EXPONENT")
    cloud = builder.add_group(clouds.get_sky_clouds_group(registry), {0: builder.combine_xyz(x, y, up)})
    cloudy_color = haze_weight.lerp((cloud["Cover"] * up.smoothstep(0.0, 0.09)).lerp(clear_color, cloud), haze_color)

    def add_background(color: SocketExpression) -> SocketExpression:
        return builder.add_node("ShaderNodeBackground", {"Color": color})

    # Evaluate the clouds only for camera and glossy rays.
    is_camera_ray = builder.add_node("ShaderNodeLightPath")["Is Camera Ray"]
    cloud_weight = (is_camera_ray + is_camera_ray["Is Glossy Ray"]).apply_math(
        "MINIMUM", builder.read_uniform("sky_clouds")
    )
    gain = (is_camera_ray + is_camera_ray["Is Glossy Ray"]).map_range(0.0, 1.0, AMBIENT_GAIN, 1.0)
    ground_level_sky = cloud_weight.lerp(
        add_background(haze_weight.lerp(clear_color, haze_color) * gain), add_background(cloudy_color)
    )
    limb = builder.add_group(atmosphere.get_limb_group(registry), {"Direction": direction, "Eye": camera_position})
    builder.finish_tree(
        "ShaderNodeOutputWorld",
        {"Surface": (limb["Space"] * is_camera_ray).lerp(ground_level_sky, add_background(limb))},
    )
    _add_sky_texture_drivers(sky_texture.socket.node, registry.get("sun"))


_get_sky = define_tree(TreeDefinition("sky", _create_world, _add_sky_nodes))


def _add_sky_texture_drivers(sky_texture: bpy.types.Node, sun: bpy.types.Object) -> None:
    _add_sun_driver(sky_texture, "sun_elevation", -1, "atan2(z, sqrt(x * x + y * y))", sun)
    _add_sun_driver(sky_texture, "sun_rotation", -1, "atan2(x, y)", sun)


def _add_sun_driver(owner: bpy.types.bpy_struct, path: str, index: int, expression: str, sun: bpy.types.Object) -> None:
    """Drive a property with `expression`, in which x, y and z are the direction to `sun`.

    Blender evaluates such simple expressions without Python.
    """
    driver = create_driver(owner, path, index)
    driver.expression = expression
    for axis, name in enumerate("xyz"):
        variable = driver.variables.get(name) or driver.variables.new()
        variable.name, variable.targets[0].id, variable.targets[0].data_path = name, sun, f"matrix_world[2][{axis}]"


def build_sky(registry: DataBlockRegistry, world: World) -> None:
    """Create the sun and the sky, and set the uniforms that depend on `world`. `apply_settings` sets the others."""
    scene, span_m, radius_m = registry.scene, world.grid.span_m, world.recipe.planet.radius_m
    max_height_m = float(world.height_m.max())
    floor_m = max(float(world.height_m.min()), -math.inf if world.sea_level_m is None else world.sea_level_m)
    relief_m = max(max_height_m - floor_m, 0.0)
    uniforms = {
        "span_m": span_m,
        "curve": 1 / radius_m if radius_m else 0.0,
        "floor_m": floor_m,
        "haze_height_m": 0.6 * relief_m + 0.08 * span_m,
        "closing_per_m": 0.0 if radius_m else 1.6 / (DISTANT_TERRAIN_RADIUS_SPANS * span_m),
        "rim_m": min(0.012 * radius_m + 0.14 * relief_m, 0.1 * span_m) + 1.0,
        "space_m": floor_m + relief_m + span_m if radius_m else 1e20,
        "cloud_size_m": min(0.3 * span_m, 5000.0),
        "relief_m": relief_m,
        "exposure": lighting.compute_exposure(world),
        "cloud_offset": np.random.default_rng(derive_seed(world.recipe.seed, "clouds")).uniform(0, 50, 3).tolist(),
    }
    set_uniforms(registry, **uniforms)

    is_new_sun, is_new_sky = registry.get("sun") is None, registry.get("sky") is None
    sun = registry.ensure_object("sun", "Landwright Sun", lambda: bpy.data.lights.new("Landwright Sun", "SUN"))
    set_unless_overridden(sun, location=(0.0, 0.0, max_height_m + 0.1 * span_m))
    sky = _get_sky(registry)
    if is_new_sun or is_new_sky:
        set_uniforms(registry, sun=[0.0, 0.0, 1.0])
        for index, name in enumerate("xyz"):
            _add_sun_driver(scene, '["landwright_sun"]', index, f"{name} / sqrt(x * x + y * y + z * z)", sun)
        if sky_texture := sky.node_tree.nodes.get("Sky"):
            _add_sky_texture_drivers(sky_texture, sun)
    if is_new_sky or scene.world is None:
        if scene.world:
            scene.world.use_fake_user = True  # Otherwise Blender discards the user's world on saving.
        scene.world = sky


def apply_settings(registry: DataBlockRegistry, look: EnvironmentSettings, force: bool) -> None:
    """Apply `look` to the sun and the lighting uniforms. With `force`, changed values replace the user's overrides."""
    scene, preset = registry.scene, lighting.LIGHTING_PRESETS[look.light]
    # In top-down views, the long shadows of a low sun would hide much of the terrain.
    is_sun_raised = get_uniform(scene, "view") in ("map", "orbit") and look.light == "outdoor"
    elevation_deg = look.sun_height_deg or preset.sun_elevation_deg + 17.0 * is_sun_raised
    bearing_deg = look.sun_bearing_deg or get_uniform(scene, "side_light_deg", 150.0)
    if sun := registry.get("sun"):
        set_unless_overridden(
            sun, force, rotation_euler=(math.radians(90 - elevation_deg), 0.0, math.radians(180 - bearing_deg))
        )
        strength = lighting.compute_sun_strength(preset, elevation_deg) * get_uniform(scene, "exposure")
        color = lighting.compute_sun_color(preset, elevation_deg)
        set_unless_overridden(
            sun.data, force, energy=strength, color=color, angle=math.radians(preset.sun_diameter_deg)
        )
    haze, span_m = preset.haze * look.haze, get_uniform(scene, "span_m")
    uniforms = lighting.compute_sky_colors(preset, elevation_deg) | {
        "gray": preset.gray,
        "thin": (0.75, 0.87, 1.0) if preset.gray else (0.55, 0.75, 1.0),
        "haze_per_m": lighting.compute_extinction_per_m(haze, span_m),
        "veil": 0.02 + 0.07 * math.sqrt(haze),
    }
    set_uniforms(registry, **uniforms)
