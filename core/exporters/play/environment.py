"""The sun, the sky and the haze, from the recipe's look."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...raster.image_encoding import linear_to_srgb
from ...visualization import lighting
from ..formats.godot_scene import Expression, make_constructor
from ..player_start import PlayerStart
from .project import PlayProject

# From the scene's light values to Godot's, matched by eye in the Compatibility renderer.
SUN_GAIN, AMBIENT_GAIN, SKY_GAIN, HAZE_GAIN = 0.072, 0.62, 0.9, 0.7
SIDE_LIGHT_DEG = 110.0  # From the player's heading.
SHADOW_DISTANCE_M, SHADOW_SPLITS_M = 1500.0, (20.0, 80.0, 300.0)
BACKGROUND_SKY, AMBIENT_COLOR, FILMIC_TONE_MAPPING = 2, 2, 2  # Enum values of Environment.


def _make_color(linear: ArrayLike) -> Expression:
    return make_constructor("Color", [*(linear_to_srgb(np.asarray(linear, float)) / 255).round(3), 1])


def add_environment(project: PlayProject, start: PlayerStart) -> None:
    world, scene, look = project.world, project.scene, project.world.recipe.look
    preset, exposure = lighting.LIGHTING_PRESETS[look.light], lighting.compute_exposure(world)
    elevation_deg = look.sun_height_deg or preset.sun_elevation_deg
    bearing_deg = look.sun_bearing_deg or math.degrees(math.atan2(start.forward[0], -start.forward[2])) + SIDE_LIGHT_DEG
    colors = {name: np.array(color) for name, color in lighting.compute_sky_colors(preset, elevation_deg).items()}
    horizon_color = SKY_GAIN * colors["air"]
    sky_colors = {
        "zenith_color": horizon_color * (1.0 if preset.gray else (0.1, 0.3, 0.75)),
        "horizon_color": horizon_color,
        "glow_color": SKY_GAIN * colors["glow"],
        "cloud_light_color": np.minimum(
            SKY_GAIN * colors["cloud_light"], 1.3 * colors["cloud_light"] / colors["cloud_light"].max()
        ),
        "cloud_shade_color": SKY_GAIN * colors["cloud_shade"],
    }
    material = project.add_material(
        "sky",
        **{name: make_constructor("Vector3", color) for name, color in sky_colors.items()},
        cloud_cover=0.0 if look.clouds == "none" else max(float(look.cloud_cover), preset.gray),
    )
    environment = scene.add_resource(
        "Environment",
        background_mode=BACKGROUND_SKY,
        sky=scene.add_resource("Sky", sky_material=material, radiance_size=2),
        ambient_light_source=AMBIENT_COLOR,
        ambient_light_color=_make_color(0.5 * (colors["air"] + colors["air"].mean())),
        ambient_light_energy=AMBIENT_GAIN * exposure * (1.0 + 2.0 * preset.gray),
        tonemap_mode=FILMIC_TONE_MAPPING,
        tonemap_white=4.0,
        fog_enabled=True,
        fog_light_color=_make_color(horizon_color * (0.4, 0.62, 0.95)),
        fog_density=HAZE_GAIN * lighting.compute_extinction_per_m(preset.haze * look.haze, world.grid.span_m),
        fog_sky_affect=0.0,
    )
    scene.add_node("WorldEnvironment", "Environment", environment=environment)
    scene.add_node(
        "DirectionalLight3D",
        "Sun",
        rotation=make_constructor("Vector3", np.radians((-elevation_deg, 180 - bearing_deg, 0))),
        light_color=_make_color(lighting.compute_sun_color(preset, elevation_deg)),
        light_energy=SUN_GAIN * lighting.compute_sun_strength(preset, elevation_deg) * exposure,
        shadow_enabled=True,
        shadow_opacity=1.0 - 0.7 * preset.gray,
        **{f"directional_shadow_split_{n}": end_m / SHADOW_DISTANCE_M for n, end_m in enumerate(SHADOW_SPLITS_M, 1)},
        directional_shadow_max_distance=SHADOW_DISTANCE_M,
    )
