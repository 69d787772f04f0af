"""Render a village from the air and from its street, a bridge and a switchback, and draw both styles of map.

Each camera follows a rule, so that the script works for any seed of the preset `kingdom`.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import mathutils
import numpy as np
from landwright.addon import headless
from landwright.core import Recipe, World, generate
from landwright.core.cartography import write_map
from landwright.core.geometry.coordinate_systems import points_to_blender
from landwright.core.geometry.draping import sample_ground_m
from landwright.core.geometry.polyline import compute_arc_length_m
from landwright.core.numerics.array_types import FloatArray
from landwright.core.world import Settlement
from PIL import Image

IMAGE_DIRECTORY = Path(__file__).resolve().parents[1] / "docs/images"
DEFAULT_SEED = 811
MAP_STYLES = {"map-parchment": "parchment", "map-topographic": "topographic"}
MAP_DPI, MAX_WIDTH_PX = 100, 1200
ALL_HEADINGS_DEG = np.arange(0.0, 360.0, 20.0)
SIDE_LIGHT_DEG, SUN_HEIGHT_DEG = 120.0, 33.0  # The default sun is too low to reach a street.
BRIDGE_LENGTH_M, HAIRPIN_LENGTH_M = 45.0, 160.0


@dataclass(frozen=True)
class Pose:
    position_m: FloatArray  # In export coordinates.
    target_m: FloatArray
    lens_mm: float = 35.0


def list_tree_positions_m(world: World) -> FloatArray:
    is_tree = np.array([kind == "tree" for kind in world.assets.values()])
    return world.instances.position_m[is_tree[world.instances.asset]]


def measure_occlusion(world: World, start_m: FloatArray, target_m: FloatArray) -> float:
    """Return a cost for the ground and the trees between two points."""
    line_m, trees_m = np.linspace(start_m, target_m, 20)[:-2], list_tree_positions_m(world)
    trees_m = trees_m[np.linalg.norm(trees_m - target_m, axis=1) < np.linalg.norm(start_m - target_m) + 30.0, None]
    is_in_crown = (np.linalg.norm((trees_m - line_m)[..., ::2], axis=2) < 8.0) & (line_m[:, 1] < trees_m[..., 1] + 15.0)
    is_outside = not ((start_m[::2] > 0) & (start_m[::2] < world.grid.size_m)).all()
    return float(
        50 * (line_m[:, 1] < sample_ground_m(world, line_m[:, ::2]) + 1.0).sum() + is_in_crown.sum() + 500 * is_outside
    )


def find_clearest_pose(
    world: World, target_m: FloatArray, distance_m: float, pitch_deg: float, headings_deg: FloatArray
) -> Pose:
    """`headings_deg` run from east toward south, from the target to the camera. The first is preferred."""
    angles = np.radians(headings_deg)
    offsets = np.column_stack([np.cos(angles), np.full(len(angles), math.tan(math.radians(pitch_deg))), np.sin(angles)])
    return Pose(min(target_m + distance_m * offsets, key=lambda one: measure_occlusion(world, one, target_m)), target_m)


def select_village(world: World) -> Settlement:
    return max(world.settlements, key=lambda one: (one.kind == "village", len(one.buildings)))


def find_aerial_pose(world: World) -> Pose:
    village = select_village(world)
    return find_clearest_pose(world, np.array(village.position_m), 1.7 * village.radius_m, 28.0, ALL_HEADINGS_DEG)


def find_street_pose(world: World) -> Pose:
    """Return the view along a road that has the most houses in it, with nearer ones counting for more."""
    village = select_village(world)
    houses_m = np.array([building.center_m for building in village.buildings])

    def score_pose(pose: Pose) -> float:
        offsets_m, forward = houses_m - pose.position_m[::2], (pose.target_m - pose.position_m)[::2]
        distances_m = np.linalg.norm(offsets_m, axis=1)
        return float(np.sum((offsets_m @ forward > 0.8 * distances_m * np.linalg.norm(forward)) / (distances_m + 25.0)))

    poses = (
        Pose(points[index] + np.array([0, 1.9, 0]), points[index + 4] + np.array([0, 2.6, 0]), 28.0)
        for road in world.roads
        if np.linalg.norm(road.points - village.position_m, axis=1).min() < village.radius_m
        for points in (road.points, road.points[::-1])
        for index in range(0, len(points) - 4, 2)
    )
    return max(poses, key=score_pose)


def find_bridge_pose(world: World) -> Pose:
    """Return a view from the side of the bridge whose length is nearest to BRIDGE_LENGTH_M."""
    decks = [
        road.points[span.first : span.last + 1] for road in world.roads for span in road.spans if span.kind == "bridge"
    ]
    deck = min(decks, key=lambda points: abs(np.linalg.norm(points[-1] - points[0]) - BRIDGE_LENGTH_M))
    east_m, _, south_m = deck[-1] - deck[0]
    headings_deg = math.degrees(math.atan2(south_m, east_m)) + np.array([65.0, 115, 245, 295, 90, 270, 45, 225])
    target_m = deck[len(deck) // 2] - np.array([0, 1.0, 0])
    return find_clearest_pose(world, target_m, 0.8 * math.hypot(east_m, south_m) + 8.0, 7.0, headings_deg)


def iter_hairpins(world: World) -> Iterator[tuple[float, FloatArray]]:
    """Yield stretches of road, each with a score for turning back while it climbs, on ground that trees do not hide."""
    from scipy.spatial import KDTree

    trees = KDTree(list_tree_positions_m(world)[:, ::2])
    for road in world.roads:
        station_m = compute_arc_length_m(*road.points[:, ::2].T)
        for start, end in list(enumerate(np.searchsorted(station_m, station_m + HAIRPIN_LENGTH_M)))[::3]:
            if end < len(station_m) and road.road_class != "street":
                points, chord_m = road.points[start : end + 1], road.points[end] - road.points[start]
                tree_count = trees.query_ball_point(points.mean(axis=0)[::2], 45.0, return_length=True)
                yield abs(chord_m[1]) / (np.linalg.norm(chord_m[::2]) + 10.0) / (1.0 + tree_count / 80.0), points


def find_switchback_pose(world: World) -> Pose:
    """Return a view of the tightest hairpin, preferably from downhill."""
    target_m = max(iter_hairpins(world), key=lambda hairpin: hairpin[0])[1].mean(axis=0)
    angles = np.radians(ALL_HEADINGS_DEG)
    ground_m = sample_ground_m(world, target_m[::2] + 60.0 * np.column_stack([np.cos(angles), np.sin(angles)]))
    return find_clearest_pose(world, target_m, 115.0, 12.0, ALL_HEADINGS_DEG[ground_m.argsort()[:8]])


POSE_FINDERS = {
    "village-air": find_aerial_pose,
    "village-street": find_street_pose,
    "bridge": find_bridge_pose,
    "switchback": find_switchback_pose,
}


def select_sun_bearing_deg(world: World, pose: Pose) -> float:
    """Return the bearing of a side light, on the side from which more of it reaches the target."""
    east_m, _, south_m = pose.target_m - pose.position_m
    bearings = math.atan2(east_m, -south_m) + np.radians([SIDE_LIGHT_DEG, -SIDE_LIGHT_DEG, 150.0, -150.0])

    def measure_shadow(bearing: float) -> float:
        sun_m = pose.target_m + 200.0 * np.array(
            [math.sin(bearing), math.tan(math.radians(SUN_HEIGHT_DEG)), -math.cos(bearing)]
        )
        return measure_occlusion(world, sun_m, pose.target_m)

    return math.degrees(min(bearings, key=measure_shadow)) % 360.0 or 360.0


def render_views(world: World, names: list[str], directory: Path) -> None:
    """Write a PNG for each of `names`, which are keys of POSE_FINDERS."""
    with headless.open_scene(world) as scene:
        scene.render.compositor_device, scene.render.use_persistent_data = "CPU", True
        scene.landwright.look.sun_height_deg, camera = SUN_HEIGHT_DEG, scene.camera
        camera.rotation_mode, camera.data.clip_start, camera.data.shift_y = "XYZ", 0.3, 0.0
        for name in names:
            pose = POSE_FINDERS[name](world)
            position_m, target_m = points_to_blender(np.array([pose.position_m, pose.target_m]), world.grid)
            camera.location, camera.data.lens = position_m, pose.lens_mm
            camera.rotation_euler = mathutils.Vector(target_m - position_m).to_track_quat("-Z", "Y").to_euler()
            scene.landwright.look.sun_bearing_deg = select_sun_bearing_deg(world, pose)
            scene.render.filepath = str(directory / f"{name}.png")
            bpy.ops.render.render(write_still=True)


def write_figures(world: World, names: list[str], output_directory: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        for name in set(names) & set(MAP_STYLES):
            recipe = world.recipe.changed({"map.style": MAP_STYLES[name], "map.dpi": MAP_DPI})
            write_map(replace(world, recipe=recipe), Path(directory, f"{name}.png"))
        if view_names := [name for name in names if name in POSE_FINDERS]:
            render_views(world, view_names, Path(directory))
        for name in names:
            image = Image.open(Path(directory, f"{name}.png")).convert("RGB")
            image.thumbnail((MAX_WIDTH_PX, image.height), Image.Resampling.LANCZOS)
            image.save(output_directory / f"{name}.jpg", quality=75 if name in MAP_STYLES else 88, optimize=True)


def main() -> None:
    parser, valid_names = argparse.ArgumentParser(description=__doc__), [*POSE_FINDERS, *MAP_STYLES]
    parser.add_argument("names", nargs="*", choices=valid_names, help="the images to write (default: all)")
    parser.add_argument("--seed", type=int, default=DEFAULT_SEED)
    parser.add_argument("--samples", type=int, default=4, help="per pixel")
    parser.add_argument("--out", type=Path, default=IMAGE_DIRECTORY, help="an existing directory")
    arguments = parser.parse_args()
    settings = {"seed": arguments.seed, "picture.view": "aerial", "picture.samples": arguments.samples}
    recipe = Recipe.preset("kingdom").changed(settings | {"picture.width": 720, "picture.height": 405})
    write_figures(generate(recipe), arguments.names or valid_names, arguments.out)


if __name__ == "__main__":
    main()
