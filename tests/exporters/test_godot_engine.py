"""The `godot` export, run headless in the Godot 4 program that the environment variable GODOT names.

The test of import_world.gd also needs GODOT_TERRAIN3D, the path of the plugin's directory addons/terrain_3d.
"""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers.export_readers import read_json
from helpers.recipes import make_small_recipe
from helpers.reference_importers import read_exr_channel
from landwright.core import Recipe, export, generate
from landwright.core.exporters import write_export
from landwright.core.exporters.asset_models import make_generated_asset_model
from landwright.core.exporters.play.terrain import sample_terrain_m
from landwright.core.world import Instances, Roadway
from scipy.ndimage import morphological_gradient

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not os.environ.get("GODOT"), reason="needs the variable GODOT")]
SCRIPT_DIRECTORY = Path(__file__).parents[1] / "helpers/godot"
ADVERSARIAL_NAME = 'a"]\n[node name="B" type="Node"]\n\\ $x %s ../é山@:'
BRIDGE_APPROACH_POINT_COUNT = 5
# Terrain3D 1.0 itself calls a function that Godot 4.5 deprecated.
ERROR_PATTERN = "ERROR|WARNING(?!: instance_reset_physics_interpolation)"


def run_godot(project_directory, *arguments, error_pattern=ERROR_PATTERN):
    """Run Godot, and assert that it reports no error or warning."""
    command = [os.environ["GODOT"], "--headless", "--path", str(project_directory), *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900, check=False)
    output = result.stdout + result.stderr
    assert not result.returncode and not re.search(error_pattern, output), output[-6000:]


def probe_world(project_directory, **request):
    """Return the response of probe_world.gd. A fixed frame rate runs the physics as fast as possible."""
    shutil.copy(SCRIPT_DIRECTORY / "probe_world.gd", project_directory)
    (project_directory / "request.json").write_text(json.dumps(request, default=np.ndarray.tolist))
    run_godot(project_directory, "--fixed-fps", "60", "--script", "res://probe_world.gd")
    return read_json(project_directory / "response.json")


def sample_exported_vertices(directory, world, count=300):
    """Return random inner vertices of Height.exr, in Godot's coordinates."""
    metadata, height_m = read_json(directory / "Import.json"), read_exr_channel(directory / "Height.exr")
    row, column = np.random.default_rng(0).integers(1, np.subtract(world.grid.shape, 1), (count, 2)).T
    x, z = (np.column_stack([column, row]) + metadata["import_position"]).T * metadata["vertex_spacing"]
    return np.column_stack([x, height_m[row, column], z])


def make_vertical_rays(points_m, length_m=100):
    return points_m[:, None] + np.outer([0.5, -0.5], [0, length_m, 0])


def assert_hits_on_ground(directory, world, hits, points_m):
    """Jolt rounds heights to 8 bits within each block of a few cells, so the tolerance follows the local relief."""
    x, _, z = (points_m - read_json(directory / "Import.json")["north_west"]).T
    relief_m = morphological_gradient(world.height_m, 7)[world.grid.find_nearest_samples(x, z)]
    errors_m = np.abs([hit["position"][1] if hit else np.nan for hit in hits] - points_m[:, 1])
    print(f"Height error: median {np.median(errors_m):.4f} m, maximum {errors_m.max():.4f} m.")
    assert len(hits) and (errors_m < 0.005 + relief_m / 510).all()


def assert_player_stands_at_start(directory, response):
    start_m = read_json(directory / "Level.json")["player_start"]["position"]
    assert response["player"]["is_on_floor"] and response["player"]["position"] == pytest.approx(start_m, abs=0.6)


def test_default_world_has_exact_ground_and_meets_the_triangle_budget(tmp_path):
    export(world := generate(Recipe.preset("highlands")), tmp_path, "godot")
    points_m = sample_exported_vertices(tmp_path, world)
    viewpoints_m = np.add(points_m[:12], (0, 1.7, 0))
    response = probe_world(tmp_path / "play", terrain_rays=make_vertical_rays(points_m), viewpoints=viewpoints_m)
    assert_hits_on_ground(tmp_path, world, response["terrain_hits"], points_m)
    assert_player_stands_at_start(tmp_path, response)
    metadata = read_json(tmp_path / "Import.json")
    for viewpoint_m, drawn in zip(viewpoints_m, response["drawn"], strict=True):
        assert drawn["triangles"] < 5_000_000
        assert drawn["terrain_area_m2"] == pytest.approx(np.prod(world.grid.size_m))
        distances_m = np.linalg.norm(world.instances.position_m + metadata["north_west"] - viewpoint_m, axis=1)
        for index, asset in enumerate(metadata["assets"]):
            is_near = distances_m[world.instances.asset == index] < 0.4 * asset["lods"][-1]["max_distance_m"]
            assert is_near.sum() <= drawn["instances"].get(asset["name"], 0) <= asset["count"]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_character_walks_the_longest_road_and_every_bridge(seed, tmp_path):
    export(world := generate(Recipe.preset("kingdom").changed({"seed": seed})), tmp_path, "godot")
    longest = max(world.roads, key=lambda road: np.linalg.norm(np.diff(road.points, axis=0), axis=1).sum())
    bridges = [
        road.points[max(span.first - BRIDGE_APPROACH_POINT_COUNT, 0) : span.last + BRIDGE_APPROACH_POINT_COUNT + 1]
        for road in world.roads
        for span in road.spans
        if span.kind == "bridge"
    ]
    corner_m = read_json(tmp_path / "Import.json")["north_west"]
    routes = [points + corner_m for points in (longest.points, *bridges, *(points[::-1] for points in bridges))]
    response = probe_world(tmp_path / "play", routes=routes)
    print(f"Walked {[round(walk['length_m']) for walk in response['walks']]} m.")
    assert bridges and len(response["walks"]) == len(routes)
    assert [walk for walk in response["walks"] if walk["remaining_m"] > 1.5 or walk["max_depth_m"] > 0.2] == []
    assert_player_stands_at_start(tmp_path, response)
    markers = {node["label"] for node in response["nodes"] if node["type"] == "Marker3D"}
    assert markers == {settlement.name for settlement in world.settlements}


@pytest.fixture(scope="module")
def named_world():
    """An oblong island with one instance of each kind on dry land, and names that look like scene syntax."""
    modifier = {"kind": "raise", "name": ADVERSARIAL_NAME, "points_m": [[40, 20]], "height_m": 1}
    world = generate(make_small_recipe("island", samples=145, grid__aspect=0.7, modifiers=[modifier]))
    assets = {ADVERSARIAL_NAME: "tree", "Rock": "rock", "Barn": "building", "Bush": "bush"}
    row, column = np.argwhere(np.isnan(world.water_m))[[100, 700, 1300, 1900]].T
    position_m = np.column_stack([column * world.grid.cell_m, world.height_m[row, column], row * world.grid.cell_m])
    instances = Instances(np.arange(4), position_m, np.tile([0.0, 0.6, 0.0, 0.8], (4, 1)), np.full(4, 1.5))
    points_m = position_m[3] + np.outer(np.arange(2, 9), [3.0, 0.0, 4.0])
    road = Roadway("path", 3.0, "junction:0", "junction:1", points_m, [], ADVERSARIAL_NAME)
    return replace(world, assets=assets, instances=instances, roads=[road])


def make_instance_rays(directory, world):
    return make_vertical_rays(world.instances.position_m + read_json(directory / "Import.json")["north_west"])


def assert_features_match_level_json(directory, response):
    level = read_json(directory / "Level.json")
    expected = {("Marker3D", marker["name"]): [marker["position"]] for marker in level["markers"]}
    expected |= {("Path3D", one["name"]): [point["position"] for point in one["points"]] for one in level["splines"]}
    actual = {(node["type"], node["label"]): node["points"] for node in response["nodes"] if node["type"] != "Node3D"}
    assert actual.keys() == expected.keys() >= {("Marker3D", ADVERSARIAL_NAME), ("Path3D", ADVERSARIAL_NAME)}
    assert all(np.allclose(actual[key], points_m, atol=0.002) for key, points_m in expected.items())


def test_project_keeps_names_and_collides_by_kind(named_world, tmp_path):
    cutout_model = [
        replace(part, material=replace(part.material, cutout=True, normal_png=part.material.color_png))
        for part in make_generated_asset_model("Rock", "rock", "natural").main_model
    ]
    write_export(named_world, tmp_path, "godot", {"Rock": cutout_model})
    points_m = sample_exported_vertices(tmp_path, named_world)
    points_m = points_m[points_m[:, 1] < named_world.sea_level_m]  # These rays pass through the water.
    rays = np.concatenate([make_instance_rays(tmp_path, named_world), make_vertical_rays(points_m, 1000)])
    response = probe_world(tmp_path / "play", rays=rays)
    assert_features_match_level_json(tmp_path, response)
    parents = [hit["path"].split("/")[0] for hit in response["hits"]]
    assert parents[:4] == ["Instances", "Instances", "Instances", "Terrain"]
    assert_hits_on_ground(tmp_path, named_world, response["hits"][4:], points_m)


def test_collision_matches_the_ground_between_samples(named_world, tmp_path):
    export(named_world, tmp_path, "godot")
    x, z = np.random.default_rng(0).uniform(0, named_world.grid.size_m, (500, 2)).T
    points_m = np.column_stack([x, sample_terrain_m(named_world, x, z), z])
    points_m += read_json(tmp_path / "Import.json")["north_west"]
    hits = probe_world(tmp_path / "play", terrain_rays=make_vertical_rays(points_m))["terrain_hits"]
    assert_hits_on_ground(tmp_path, named_world, hits, points_m)


def test_editor_opens_the_project_and_changes_no_exported_file(named_world, tmp_path):
    contents = {path: path.read_bytes() for path in export(named_world, tmp_path, "godot")}
    run_godot(tmp_path / "play", "--import")
    run_godot(tmp_path / "play", "--editor", "res://World.tscn", "--quit-after", "100")
    assert [path for path, content in contents.items() if path.read_bytes() != content] == []


@pytest.mark.parametrize(
    ("preset", "overrides", "region_m"),
    [
        ("volcano", {"look__light": "overcast", "models__style": "simple"}, None),
        ("highlands", {"grid__size_m": 64, "export__models": "no", "look__clouds": "none"}, None),
        ("continent", {"planet__radius_m": 30_000}, None),
        ("highlands", {}, (512, 512, 576, 800)),
    ],
)
def test_unusual_worlds_load(preset, overrides, region_m, tmp_path):
    world = generate(make_small_recipe(preset, samples=65, **overrides), region_m=region_m)
    export(world, tmp_path, "godot")
    assert probe_world(tmp_path / "play")["player"]["is_on_floor"]


@pytest.mark.skipif(not os.environ.get("GODOT_TERRAIN3D"), reason="needs the variable GODOT_TERRAIN3D")
def test_import_script_builds_a_terrain_3d_scene_that_starts_without_warnings(named_world, tmp_path):
    export(named_world, directory := tmp_path / "world", "godot")
    shutil.rmtree(directory / "play")
    shutil.copytree(os.environ["GODOT_TERRAIN3D"], tmp_path / "addons/terrain_3d")
    (plugin_directory := tmp_path / "addons/importer").mkdir()
    shutil.copy(SCRIPT_DIRECTORY / "import_plugin.gd", plugin_directory)
    (plugin_directory / "plugin.cfg").write_text(
        '[plugin]\nname=""\ndescription=""\nauthor=""\nversion=""\nscript="import_plugin.gd"\n'
    )
    (tmp_path / "Main.tscn").write_text(
        '[gd_scene format=3]\n[node name="Main" type="Node3D"]\n[node name="Camera" type="Camera3D" parent="."]\n'
    )
    settings = 'config_version=5\n[application]\nrun/main_scene="res://Main.tscn"\n'
    (tmp_path / "project.godot").write_text(settings)
    run_godot(tmp_path, "--import")
    (tmp_path / "project.godot").write_text(
        f'{settings}[editor_plugins]\nenabled=PackedStringArray("res://addons/importer/plugin.cfg")\n'
    )
    run_godot(tmp_path, "--editor", error_pattern="SCRIPT ERROR")  # Terrain3D cannot draw its thumbnails headless.
    points_m, metadata = sample_exported_vertices(directory, named_world), read_json(directory / "Import.json")
    rays, corner_m = make_instance_rays(directory, named_world)[:3], np.insert(metadata["import_position_m"], 1, 0)
    response = probe_world(tmp_path, height_queries=points_m, rays=rays, corner=corner_m)
    terrain = response["terrain_3d"]
    assert terrain["vertex_spacing"] == pytest.approx(named_world.grid.cell_m)
    assert [index * metadata["region_size"] for index in terrain["corner_region"]] == metadata["import_position"]
    assert terrain["heights_m"] == pytest.approx(points_m[:, 1], abs=0.01)
    assert terrain["lod_counts"] == [len(asset["lods"]) for asset in metadata["assets"]]
    assert terrain["lod0_ranges_m"] == pytest.approx([one["lods"][0]["max_distance_m"] for one in metadata["assets"]])
    assert all(hit["path"].startswith("InstanceCollision/") for hit in response["hits"])
    assert_features_match_level_json(directory, response)
