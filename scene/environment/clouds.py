"""Cumulus clouds from one density function: ray marched in the sky shader with a shadow-casting disc, or as a volume.

In cloud space, the base of the cloud layer is at height 0 and the unit of length is the cloud width.
"""

import math
from collections.abc import Callable
from functools import partial

import bpy
import numpy as np

from ...core.config.sections.rendering import EnvironmentSettings
from ...core.geometry.coordinate_systems import directions_to_blender
from ...core.geometry.sphere_projection import SphereProjection
from ...core.geometry.terrain_mesh import build_grid_quads
from ..data import cycles_options
from ..data.mesh_arrays import create_mesh_from_arrays
from ..data.registry import DataBlockRegistry
from ..data.user_overrides import set_unless_overridden
from ..materials import atmosphere
from ..nodes.expressions import SocketExpression
from ..nodes.node_builder import NodeBuilder
from ..nodes.tree_definitions import TreeDefinition, define_node_group, define_tree
from ..nodes.uniforms import get_uniform, set_uniforms

LAYER_THICKNESS = 0.42
RAY_STEP_COUNT = 8
SHADOW_RADIUS_SPANS, VOLUME_RADIUS_SPANS = 12.0, 4.0


@define_node_group("Cloud Shape", {"Position": "Vector", "Detail": "Float"}, {"Density": "Float"})
def get_density_group(_: DataBlockRegistry, builder: NodeBuilder, position: SocketExpression) -> list[SocketExpression]:
    """Signed cloud density, positive inside. Clouds have a flat base and a rounded top"""
    height = position @ (0.0, 0.0, 1.0 / LAYER_THICKNESS)
    noise = builder.sample_noise(
        position + builder.read_uniform("cloud_offset", vector=True), 1.0, position["Detail"], 0.56
    )
    return [noise - builder.read_uniform("cloud_level") - 0.17 * height * height]


@define_node_group("Sky Clouds", {"Direction": "Vector"}, {"Color": "Color", "Cover": "Float"})
def get_sky_clouds_group(
    registry: DataBlockRegistry, builder: NodeBuilder, direction: SocketExpression
) -> list[SocketExpression]:
    """Ray marches the low-frequency cloud density, adds detail noise, and takes one lighting sample toward the sun"""
    x, y, up = direction.separate_xyz()
    sun = builder.read_uniform("sun", vector=True).apply_math("ADD", (0.0, 0.0, 0.45)).apply_math("NORMALIZE")
    # Noise that depends only on the direction hides the banding of the ray steps.
    fine_noise, fine_noise_sunward = (
        builder.sample_noise(sample_direction * (1.0, 1.0, 1.5), 0.045, detail, 0.62)
        for sample_direction, detail in ((direction, 5.0), (direction + sun * 0.012, 3.0))
    )
    coarse_noise, coarse_noise_sunward = (
        builder.sample_noise(sample_direction * (1.0, 1.0, 1.7), 0.11, 1.0)
        for sample_direction in (direction, direction + sun * 0.03)
    )
    # Project onto a dome, because on a plane distant clouds would be foreshortened to lines.
    dome_position = builder.combine_xyz(x, y, 0.0) / (up.apply_math("MAXIMUM", 0.0) + 0.16)
    cirrus_noise = builder.sample_noise(
        dome_position * (1.0, 0.45, 0.0) + builder.read_uniform("cloud_offset", vector=True), 1.3, 6.0, 0.62
    )
    # Cumulus clusters where the cirrus noise is low.
    density_offset = (fine_noise - 0.5) * 0.27 + (coarse_noise - 0.5) * 0.12 + (0.47 - cirrus_noise) * 0.45
    # Reduce the density behind the view's summit, because snow has no contrast against a cloud.
    summit_distance = ((direction - builder.read_uniform("summit", vector=True)) * (1.0, 1.0, 1.5)).apply_math("LENGTH")
    density_offset -= summit_distance.smoothstep(0.24, 0.03, 0.0, 0.2) * builder.read_uniform("cloud_level").map_range(
        0.4, 0.5
    )

    def sample_density(position: SocketExpression) -> SocketExpression:
        return builder.add_group(get_density_group(registry), {"Position": position, "Detail": 2.0}) + density_offset

    start, step = dome_position * 1.75, (0.7 * dome_position + atmosphere.UP) * (0.8 * LAYER_THICKNESS / RAY_STEP_COUNT)
    start += step * (fine_noise - 0.5) * 3.0  # Jitter, to prevent banding in low clouds.
    max_density = sample_density(start)
    transmittance = max_density.smoothstep(-0.05, 0.07, 1.0, 0.0)
    transmittance_sum = transmittance
    for step_index in range(1, RAY_STEP_COUNT):
        step_density = sample_density(start + step * step_index)
        max_density = max_density.apply_math("MAXIMUM", step_density)
        transmittance = transmittance * step_density.smoothstep(-0.03, 0.09, 1.0, 0.0)
        transmittance_sum = transmittance_sum + transmittance
    hit_position = start + step * (
        (transmittance_sum - transmittance * RAY_STEP_COUNT) / (1.0 - transmittance).apply_math("MAXIMUM", 0.001)
    )
    occlusion = (
        sample_density(hit_position + sun * 0.16).map_range(-0.09, 0.12)
        + (fine_noise_sunward - fine_noise) * 3.0
        + (coarse_noise_sunward - coarse_noise) * 2.6
    )
    light = (occlusion.apply_math("MAXIMUM", 0.0) * -2.4).apply_math("EXPONENT") * (
        hit_position @ atmosphere.UP
    ).map_range(0.0, 0.1, 0.35, 1.0)
    cumulus_cover, cirrus_cover = max_density.smoothstep(-0.025, 0.07), cirrus_noise.smoothstep(0.48, 0.85, 0.0, 0.17)
    cover = cumulus_cover + cirrus_cover * (1.0 - cumulus_cover)
    light = 0.7 + (light - 0.7) * cumulus_cover / cover.apply_math("MAXIMUM", 0.001)
    return [
        light.lerp(builder.read_uniform("cloud_shade", vector=True), builder.read_uniform("cloud_light", vector=True)),
        cover,
    ]


@define_node_group("Cloud Space", {"Position": "Vector"}, {"Position": "Vector", "Clearing": "Float"})
def _get_cloud_space_group(
    registry: DataBlockRegistry, builder: NodeBuilder, position: SocketExpression
) -> list[SocketExpression]:
    """Converts a position to cloud space. Clearing lowers the density so that sunlight reaches the camera target"""
    size_m, (x, y, _) = builder.read_uniform("cloud_size_m"), position.separate_xyz()
    height_m = builder.add_group(atmosphere.get_altitude_group(registry), {0: position}) - builder.read_uniform(
        "cloud_base_m"
    )
    sun_ray_distance_m = (
        (position - builder.read_uniform("clearing_m", vector=True))
        .apply_math("CROSS_PRODUCT", builder.read_uniform("sun", vector=True))
        .apply_math("LENGTH")
    )
    return [
        builder.combine_xyz(x, y, height_m) / size_m,
        (sun_ray_distance_m / builder.read_uniform("span_m")).smoothstep(0.15, 0.4, 0.2, 0.0),
    ]


def _build_shadow_shader(registry: DataBlockRegistry, builder: NodeBuilder) -> dict[str, SocketExpression]:
    geometry = builder.add_node("ShaderNodeNewGeometry")
    cloud_position = builder.add_group(_get_cloud_space_group(registry), {0: geometry})
    is_camera_ray = builder.add_node("ShaderNodeLightPath")["Is Camera Ray"]
    density = (
        builder.add_group(
            get_density_group(registry), {"Position": cloud_position * (1, 1, 0), "Detail": 2.0 + 4.0 * is_camera_ray}
        )
        - cloud_position["Clearing"]
    )
    # 0 beyond the planet's limb.
    facing = (geometry["Normal"] @ geometry["Incoming"] * (1.0 - geometry["Backfacing"])).smoothstep(0.3, 0.6)
    daylight = (geometry["Normal"] @ builder.read_uniform("sun", vector=True)).smoothstep(-0.3, 0.4)
    emission = builder.add_node(
        "ShaderNodeEmission", {"Color": builder.read_uniform("cloud_light", vector=True) * daylight}
    )
    opacity = (
        density.smoothstep(-0.01, 0.06, 0.0, 0.7) * (1.0 - is_camera_ray)
        + density.smoothstep(-0.02, 0.16) * is_camera_ray * facing
    )
    return {"Surface": opacity.lerp(builder.add_node("ShaderNodeBsdfTransparent"), emission)}


def _build_volume_shader(registry: DataBlockRegistry, builder: NodeBuilder) -> dict[str, SocketExpression]:
    cloud_position = builder.add_group(_get_cloud_space_group(registry), {0: builder.add_node("ShaderNodeNewGeometry")})
    height = cloud_position @ atmosphere.UP
    signed_density = (
        builder.add_group(get_density_group(registry), {"Position": cloud_position, "Detail": 6.0})
        - cloud_position["Clearing"]
    )
    edge_fade = (
        (cloud_position * (1, 1, 0)).apply_math("LENGTH")
        * builder.read_uniform("cloud_size_m")
        / builder.read_uniform("span_m")
    ).smoothstep(2.5, VOLUME_RADIUS_SPANS, 1.0, 0.0)
    density = (
        signed_density.map_range(0.0, 0.04)
        * height.map_range(0.0, 0.03)
        * edge_fade
        * 28.0
        / builder.read_uniform("cloud_size_m")
    )
    # Emission approximates multiple scattering, which would be slow to trace.
    emission = height.map_range(0.0, LAYER_THICKNESS, 0.0, 0.4).lerp(
        builder.read_uniform("cloud_shade", vector=True), builder.read_uniform("cloud_light", vector=True)
    )
    inputs = {
        "Color": (1, 1, 1, 1),
        "Density": density,
        "Emission Color": emission,
        "Emission Strength": density * 0.45,
    }
    return {"Volume": builder.add_node("ShaderNodeVolumePrincipled", inputs)}


def _define_material(
    role: str, name: str, build_shader: Callable[[DataBlockRegistry, NodeBuilder], dict[str, SocketExpression]]
) -> Callable[[DataBlockRegistry], bpy.types.Material]:
    def create_material() -> bpy.types.Material:
        material = bpy.data.materials.new(name)
        material.use_transparent_shadow = True
        cycles_options.set_cycles_options(material, emission_sampling="NONE", volume_step_rate=0.035)
        return material

    def add_nodes(registry: DataBlockRegistry, builder: NodeBuilder) -> None:
        builder.finish_tree("ShaderNodeOutputMaterial", build_shader(registry, builder))

    return define_tree(TreeDefinition(role, create_material, add_nodes))


_get_shadow_material = _define_material("shader cloud sheet", "Landwright Cloud Shadows", _build_shadow_shader)
_get_volume_material = _define_material("shader cloud volume", "Landwright Clouds", _build_volume_shader)


def _create_layer_mesh(scene: bpy.types.Scene, is_volume: bool) -> bpy.types.Mesh:
    """Return a disc at the cloud base, projected onto the planet. With `is_volume`, return the closed slab above it."""
    planet_radius_m = 1 / get_uniform(scene, "curve") if get_uniform(scene, "curve") else 0.0
    disc_radius_m = min(
        (VOLUME_RADIUS_SPANS if is_volume else SHADOW_RADIUS_SPANS) * get_uniform(scene, "span_m"),
        2.0 * planet_radius_m or math.inf,
    )
    x, y = np.meshgrid(*[np.linspace(-disc_radius_m, disc_radius_m, 97 if planet_radius_m else 9)] * 2)
    square_to_disc = np.maximum(np.abs(x), np.abs(y)) / np.maximum(np.hypot(x, y), 1e-9)
    flat_positions_m = np.stack(
        [x * square_to_disc, np.full_like(x, get_uniform(scene, "cloud_base_m")), y * square_to_disc], axis=-1
    )
    faces = build_grid_quads(x.shape)
    if is_volume:
        vertex_indices = np.arange(x.size).reshape(x.shape)
        boundary = np.concatenate(
            [vertex_indices[0, :-1], vertex_indices[:-1, -1], vertex_indices[-1, :0:-1], vertex_indices[:0:-1, 0]]
        )
        side_faces = np.column_stack(
            [np.roll(boundary, -1), boundary, boundary + x.size, np.roll(boundary, -1) + x.size]
        )
        faces = np.concatenate([faces[:, ::-1], faces + x.size, side_faces])
        flat_positions_m = np.stack(
            [
                flat_positions_m,
                flat_positions_m + np.array([0, LAYER_THICKNESS * get_uniform(scene, "cloud_size_m"), 0]),
            ]
        )
    return create_mesh_from_arrays(
        "Clouds",
        directions_to_blender(SphereProjection(planet_radius_m).project_points(flat_positions_m.reshape(-1, 3))),
        faces,
    )


def apply_settings(registry: DataBlockRegistry, look: EnvironmentSettings) -> None:
    """Set the cloud uniforms and objects from `look`. Unused objects are hidden, which preserves the user's edits."""
    scene, view = registry.scene, get_uniform(registry.scene, "view")
    is_overcast = look.light == "overcast"
    cloud_mode = (
        "none"
        if not (look.cloud_cover or is_overcast)
        else "simple"
        if is_overcast and look.clouds != "none"
        else look.clouds
    )
    is_space_view = view == "orbit" and bool(get_uniform(scene, "curve"))
    # On a small planet, a layer above the peaks would be too far from the surface.
    base_height_m = (
        0.6 * get_uniform(scene, "relief_m")
        if is_space_view
        else get_uniform(scene, "relief_m") + 0.4 * get_uniform(scene, "cloud_size_m")
    )
    set_uniforms(registry, cloud_base_m=get_uniform(scene, "floor_m") + base_height_m + 1.0)
    set_uniforms(
        registry,
        cloud_level=0.36 if is_overcast else 0.68 - 0.36 * look.cloud_cover,
        sky_clouds=float(cloud_mode == "simple"),
    )
    for role, name, is_volume in (("cloud sheet", "Cloud Shadows", False), ("cloud volume", "Clouds", True)):
        is_visible = cloud_mode == ("volumetric" if is_volume else "simple") and not is_overcast and view != "map"
        if is_visible:
            layer_object = registry.set_object_mesh(
                role,
                name,
                _create_layer_mesh(scene, is_volume),
                partial(_get_volume_material if is_volume else _get_shadow_material, registry),
            )
            if not is_volume:
                set_unless_overridden(
                    layer_object,
                    visible_camera=is_space_view,
                    visible_diffuse=False,
                    visible_glossy=False,
                    visible_transmission=False,
                )
            set_unless_overridden(layer_object, hide_select=True)
        if layer_object := registry.get(role):
            # The shadow disc would occlude the terrain in Solid shading.
            set_unless_overridden(
                layer_object, hide_render=not is_visible, hide_viewport=not (is_visible and is_volume)
            )
