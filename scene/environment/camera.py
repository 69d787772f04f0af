"""The scene camera, placed automatically from the terrain until the user overrides it."""

import math

import bpy
from mathutils import Matrix, Quaternion, Vector

from ...core import World
from ...core.config.sections.rendering import RenderSettings
from ...core.geometry.coordinate_systems import directions_to_blender, points_to_blender
from ...core.geometry.water_mesh import SEA_RADIUS_SPANS
from ...core.visualization import camera_placement
from ..data.registry import DataBlockRegistry
from ..data.user_overrides import is_overridden, set_unless_overridden
from ..nodes.uniforms import set_uniforms


def _pose_to_transform(world: World, pose: camera_placement.CameraPose) -> tuple[Vector, Quaternion]:
    """Return the location and rotation of `pose` in Blender's coordinate system."""
    backward = Vector(directions_to_blender(pose.position_m - pose.target_m)).normalized()
    right = Vector(directions_to_blender(pose.up)).cross(backward).normalized()
    rotation = Matrix((right, backward.cross(right), backward)).transposed().to_quaternion()
    return Vector(points_to_blender(pose.position_m, world.grid)), rotation


def _fit_clipping(camera: bpy.types.Object, world: World, view: str, location: Vector) -> None:
    """Fit the clipping distances and the display size of a camera at `location` to `world`, unless overridden."""
    span_m = world.grid.span_m
    visible_radius_m = (2.0 if camera.data.type == "ORTHO" else math.sqrt(2) * SEA_RADIUS_SPANS) * span_m
    set_unless_overridden(
        camera.data,
        display_size=min(span_m / 100, 1000.0),
        clip_start=0.3 if view == "ground" else min(span_m / 1000, 10.0),
        clip_end=visible_radius_m + math.dist(location, (0.0, 0.0, float(world.height_m.min()))),
    )


def build_camera(
    registry: DataBlockRegistry,
    world: World,
    picture_settings: RenderSettings,
    pose: camera_placement.CameraPose | None,
) -> None:
    """Create the camera if needed and move it to `pose`, which defaults to that of `picture_settings.view`.

    A camera that the user has moved, animated, parented or constrained, or whose lens they have changed, keeps its
    pose. Only its clipping distances follow the world.
    """
    is_new, scene, span_m = not registry.is_linked("camera"), registry.scene, world.grid.span_m
    camera = registry.ensure_object("camera", "Landwright Camera", lambda: bpy.data.cameras.new("Landwright Camera"))
    if is_new or scene.camera is None:
        scene.camera = camera
    has_overrides = is_overridden(camera, "location", "rotation_euler") or is_overridden(
        camera.data, "lens", "type", "ortho_scale"
    )
    if has_overrides or camera.parent or camera.constraints:
        _fit_clipping(camera, world, picture_settings.view, camera.matrix_world.translation)
        return
    pose = pose or camera_placement.compute_camera_pose(
        world, picture_settings.view, picture_settings.height / picture_settings.width
    )
    location, rotation = _pose_to_transform(world, pose)
    set_unless_overridden(camera, location=tuple(location), rotation_euler=tuple(rotation.to_euler()))
    set_unless_overridden(
        camera.data,
        type="ORTHO" if pose.orthographic_size_m else "PERSP",
        lens=pose.lens_mm,
        ortho_scale=pose.orthographic_size_m or span_m,
    )
    _fit_clipping(camera, world, picture_settings.view, location)
    # The gap in the clouds is centered on the middle ground of a low view, and on the subject of a high view.
    is_low_view = picture_settings.view in ("lowlands", "ground")
    gap_center_m = pose.focus_m + (pose.position_m - pose.focus_m) * 0.55 * is_low_view
    gap_location_m = points_to_blender(gap_center_m, world.grid).tolist()
    summit_direction = Vector(directions_to_blender(pose.focus_m - pose.position_m)).normalized() * is_low_view
    set_uniforms(
        registry,
        view=picture_settings.view,
        clearing_m=gap_location_m,
        summit=list(summit_direction),
        side_light_deg=pose.sun_bearing_deg,
    )
