"""Splines as Path3D, markers as Marker3D, and the character at the player start."""

import math

import numpy as np

from ...geometry.water_mesh import SEA_RADIUS_SPANS
from ...numerics.array_types import FloatArray
from ...world import World
from ..formats.godot_scene import make_constructor, sanitize_node_name
from ..level_features import LevelFeatures
from ..name_sanitization import make_unique_names
from ..player_start import PlayerStart
from .project import PlayProject
from .terrain import sample_terrain_m

SPLINE_PARENTS = {"road": "Roads", "river": "Rivers"}
PLAYER_HEIGHT_M, PLAYER_RADIUS_M, EYE_HEIGHT_M, SPAWN_CLEARANCE_M = 1.8, 0.35, 1.7, 0.3
MAX_FLOOR_ANGLE_DEG = 50.0
NEAR_PLANE_M, MAX_CLIP_RATIO = 0.15, 400_000  # Beyond this ratio, the frustum's planes lose their precision.


def _sample_surface_m(world: World, position_m: FloatArray) -> float:
    """Return the height of the terrain at `position_m`, or that of a road above it."""
    heights_m = [sample_terrain_m(world, position_m[:1], position_m[2:])]
    for road in world.roads:
        heights_m.append(road.points[np.hypot(*(road.points - position_m).T[::2]) < road.width_m / 2, 1])
    return float(np.concatenate(heights_m).max())


def _add_player(project: PlayProject, start: PlayerStart) -> None:
    scene, (east, _, south) = project.scene, start.forward
    position_m = project.frame.translate_points(start.position_m)
    position_m[1] = _sample_surface_m(project.world, start.position_m)
    rotation = make_constructor("Vector3", (0, math.atan2(-east, -south), 0))
    scene.add_node("Marker3D", "PlayerStart", position=make_constructor("Vector3", position_m), rotation=rotation)
    scene.add_node(
        "CharacterBody3D",
        "Player",
        position=make_constructor("Vector3", np.add(position_m, (0, SPAWN_CLEARANCE_M, 0))),
        rotation=rotation,
        collision_mask=3,  # The world, and the walls at its border.
        floor_max_angle=math.radians(MAX_FLOOR_ANGLE_DEG),
        floor_snap_length=0.5,
        script=project.link_script("player"),
    )
    shape = scene.add_resource("CapsuleShape3D", radius=PLAYER_RADIUS_M, height=PLAYER_HEIGHT_M)
    center = make_constructor("Vector3", (0, PLAYER_HEIGHT_M / 2, 0))
    scene.add_node("CollisionShape3D", "Shape", "Player", position=center, shape=shape)
    far_m = min(SEA_RADIUS_SPANS * project.world.grid.span_m, MAX_CLIP_RATIO * NEAR_PLANE_M)
    eye = make_constructor("Vector3", (0, EYE_HEIGHT_M, 0))
    scene.add_node("Camera3D", "Camera", "Player", position=eye, fov=55.0, near=NEAR_PLANE_M, far=float(far_m))


def _describe_curve(points_m: FloatArray) -> dict[str, object]:
    """Return the properties of a Curve3D with straight segments: each point follows its two zero handles."""
    data = {
        "points": make_constructor("PackedVector3Array", np.pad(points_m.round(3), ((0, 0), (6, 0)))),
        "tilts": make_constructor("PackedFloat32Array", np.zeros(len(points_m))),
    }
    return {"bake_interval": 1.0, "_data": data, "point_count": len(points_m)}


def add_features(project: PlayProject, features: LevelFeatures) -> None:
    """Godot forbids some characters in a node's name, so the metadata `label` has the exact name."""
    scene, frame = project.scene, project.frame
    for parent in (*SPLINE_PARENTS.values(), "Markers"):
        scene.add_node("Node3D", parent)
    names = make_unique_names((spline.name for spline in features.splines), sanitize_node_name)
    for spline in features.splines:
        curve = scene.add_resource("Curve3D", **_describe_curve(frame.translate_points(spline.points_m)))
        metadata = {"label": spline.name, "widths_m": make_constructor("PackedFloat32Array", spline.widths_m.round(3))}
        scene.add_node("Path3D", names[spline.name], SPLINE_PARENTS[spline.kind], curve=curve, metadata=metadata)
    names = make_unique_names((marker.name for marker in features.markers), sanitize_node_name)
    for marker in features.markers:
        scene.add_node(
            "Marker3D",
            names[marker.name],
            "Markers",
            position=make_constructor("Vector3", frame.translate_points(marker.position_m)),
            gizmo_extents=10.0,
            metadata={"label": marker.name, "kind": marker.kind, "radius_m": float(marker.radius_m)},
        )
    _add_player(project, features.player_start)
