"""A region's water, instances and exported files."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import reference_importers
from helpers.export_readers import read_directory_files, read_heights, read_json
from helpers.recipes import make_small_recipe
from helpers.world_queries import sample_world_raster
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.cli import main
from landwright.core import export, freeze_world
from landwright.core.geometry.clipping import clip_polygon, compute_polygon_area
from landwright.core.pipeline.region import crop_world, snap_region
from landwright.core.worker.worker_backend import WorkerBackend
from landwright.core.world import Lake, River


def crop_to_region(world, region_m):
    return crop_world(world, snap_region(region_m, world.grid))


@settings(max_examples=8)
@given(st.integers(1, 2046), st.integers(1, 2046))
def test_adjacent_regions_partition_the_water_and_instances_of_the_world(world, east_m, south_m):
    east_m, south_m = (min(max(8 * (bound_m // 8), 16), 2032) for bound_m in (east_m, south_m))
    regions = [
        crop_to_region(world, (west, north, east, south))
        for west, east in ((0, east_m), (east_m, 2048))
        for north, south in ((0, south_m), (south_m, 2048))
    ]

    def measure_world(part):
        length_m = sum(np.hypot(*np.diff(river.points[:, ::2], axis=0).T).sum() for river in part.rivers)
        return len(part.instances), length_m, sum(compute_polygon_area(lake.outline) for lake in part.lakes)

    totals, expected = np.sum(list(map(measure_world, regions)), axis=0), measure_world(world)
    assert totals[0] == expected[0] and totals[1:] == pytest.approx(expected[1:], rel=1e-3)


def test_a_river_that_leaves_a_region_and_returns_keeps_its_connections(world):
    def make_river(into, *positions_m):
        return River(np.array([(x, 100.0 - index, z, 2.0) for index, (x, z) in enumerate(positions_m)]), into)

    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    rivers = [
        make_river("lake:0", (900, 900), (950, 950)),
        make_river("lake:1", (100, 100), (100, 700), (300, 700), (300, 300), (300, 200)),
        make_river("river:1", (200, 300), (300, 300)),
    ]
    lakes = [Lake(99.0, 950 + 50 * square, []), Lake(96.0, 200 * square + (300, 0), [20 * square + (440, 50)])]
    region = crop_to_region(replace(world, rivers=rivers, lakes=lakes), (80, 16, 400, 400))
    assert [river.into for river in region.rivers] == ["edge", "lake:0", "river:1"]
    assert region.rivers[0].points.tolist() == [[20, 100, 84, 2], [20, 99.5, 384, 2]]
    assert [(compute_polygon_area(lake.outline), lake.islands) for lake in region.lakes] == [(100 * 184, [])]


def test_a_polygon_outside_the_rectangle_is_empty():
    assert not len(clip_polygon(np.array([(5.0, 5), (6, 5), (6, 6)]), (2, 2)))


@pytest.mark.parametrize(
    ("target", "size_m"),
    [(target, (201, 90)) for target in ("unreal", "unity", "godot", "gltf")]
    + [("godot", (16, 16)), pytest.param("usd", (201, 90), marks=pytest.mark.blender)],
)
def test_each_target_exports_a_region(target, size_m, island, tmp_path):
    start_m = np.maximum(np.floor(island.rivers[0].points[0, ::2] / 8) * 8 - np.divide(size_m, 2), 0)
    region = crop_to_region(island, (*start_m, *start_m + size_m))
    region = replace(region, assets={"Boulder": "rock"}, instances=region.instances[region.instances.asset == 0][:3])
    export(region, tmp_path, target)
    x, y, z = reference_importers.IMPORTERS[target](tmp_path).terrain_points.T
    is_inside = (x <= region.grid.size_m[0]) & (z <= region.grid.size_m[1])
    west_m, north_m = read_json(tmp_path / "Import.json")["origin_m"]
    assert np.abs(y - sample_world_raster(island, island.height_m, x + west_m, z + north_m))[is_inside].max() < 0.02


def test_the_command_exports_a_region_snapped_outward(tmp_path, capsys, pipeline):
    recipe = make_small_recipe(samples=65, export__maps={"water": True, "normal": True}, export__geotiff=True)
    (tmp_path / "r.toml").write_text(recipe.to_toml(), "utf-8")
    arguments = ["generate", str(tmp_path / "r.toml"), "--out", str(tmp_path / "w"), "--json"]
    assert main([*arguments, "--region", "100,650,1275,1024"]) == 0
    metadata, expected_m = read_json(tmp_path / "w/World.json"), pipeline.run(recipe).height_m[20:33, 3:41]
    assert (metadata["origin_m"], metadata["size_m"]) == ([96, 640], [1184, 384])
    assert read_heights(tmp_path / "w")[1] == pytest.approx(expected_m, abs=0.01)
    assert 0 < json.loads(capsys.readouterr().out)["walkable_fraction"] <= 1


@pytest.mark.parametrize("is_frozen", [False, True])
@pytest.mark.slow
def test_the_worker_process_exports_the_same_region(is_frozen, blender, tmp_path, pipeline):
    from landwright.addon import session

    world = pipeline.run(make_small_recipe(samples=65))
    export(freeze_world(world) if is_frozen else world, tmp_path / "full")
    arguments = ["generate", str(tmp_path / "full/Recipe.toml"), "--region", "96,640,1280,1024", "--out"]
    assert main([*arguments, str(tmp_path / "local")]) == 0
    assert main([*arguments, str(tmp_path / "worker")], WorkerBackend(session.get_worker())) == 0
    assert read_directory_files(tmp_path / "worker") == read_directory_files(tmp_path / "local")
    assert read_heights(tmp_path / "worker")[1] == pytest.approx(world.height_m[20:33, 3:41], abs=0.01)


@pytest.mark.parametrize("text", ["1,2,3", "a,b,c,d", "0,0,nan,9", "90,0,9,90", "0,0,3000,90", "-9,0,90,90", "0,0,1,1"])
def test_an_invalid_region_gives_one_error(text, tmp_path, capsys):
    assert main(["generate", f"--region={text}", "--out", str(tmp_path / "w")]) == 2
    assert f"region {text} must" in capsys.readouterr().err and not (tmp_path / "w").exists()


def test_the_walkable_fraction_counts_dry_land_under_30_degrees(world):
    east_m, south_m = world.grid.get_positions_m()
    height_m = 0.57 * east_m + 0.02 * np.maximum(east_m - 512, 0)
    water_m = np.where((east_m > 1024) | (south_m > 100), np.float32(9000), np.float32(np.nan))
    assert replace(world, height_m=height_m, water_m=water_m).walkable_fraction == pytest.approx(0.5, abs=0.01)
