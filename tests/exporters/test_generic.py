"""Tests of the generic export target."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.export_readers import read_directory_files, read_heights, read_instances, read_json, stitch_tiles
from helpers.recipes import make_small_recipe
from helpers.world_queries import sample_world_raster
from landwright.core import Recipe, export, generate
from scipy.spatial.transform import Rotation


@pytest.mark.parametrize(("sample_count", "aspect_ratio", "tile_count"), [(129, 1, 4), (101, 0.6, 5), (65, 2.3, 1)])
def test_exported_heights_weights_maps_and_instances_match_the_world(sample_count, aspect_ratio, tile_count, tmp_path):
    world = generate(
        make_small_recipe(
            samples=sample_count, grid__aspect=aspect_ratio, export__tiles=tile_count, export__maps={"data": True}
        )
    )
    export(world, tmp_path)
    raw, height_m = read_heights(tmp_path)
    assert height_m == pytest.approx(world.height_m, abs=np.ptp(height_m) / 65535)
    assert (stitch_tiles(tmp_path, "height/Height") == raw).all()
    for layer in read_json(tmp_path / "World.json")["layers"]:
        assert (stitch_tiles(tmp_path, f"weight/{layer}") == world.weights[layer]).all()
    for entry in read_json(tmp_path / "maps/Maps.json")["maps"]:
        low, high = entry["range_scaled"]
        values = low + stitch_tiles(tmp_path, "maps/" + entry["files"][0]["file"].split("_")[0]) / 65535 * (high - low)
        assert values == pytest.approx(world.maps[entry["map"]].astype(float), abs=(high - low) / 65535)

    asset_names, table = read_instances(tmp_path)
    world_order, export_order = np.lexsort(world.instances.position_m.T), np.lexsort(table[:, :3].T)
    assert (table[export_order, :3] == world.instances.position_m[world_order]).all()
    assert (asset_names[export_order] == np.array(list(world.assets))[world.instances.asset[world_order]]).all()
    euler_rotations = Rotation.from_euler("xyz", table[:, 7:10], degrees=True)
    assert (Rotation.from_quat(table[:, 3:7]).inv() * euler_rotations).magnitude().max() < 1e-4
    file_index = read_json(tmp_path / "instances/Instances_index.json")
    listed_tiles = np.repeat(
        [entry["tile"] for entry in file_index["files"]], [entry["count"] for entry in file_index["files"]], axis=0
    )
    assert (table[:, [0, 2]] // file_index["tile_size"] == listed_tiles).all()
    assert all("convention" in read_json(path) for path in tmp_path.rglob("*.json"))


def test_exported_recipe_reproduces_the_export(world, tmp_path):
    export(world, tmp_path / "a")
    export(generate(Recipe.load(tmp_path / "a/Recipe.toml")), tmp_path / "b")
    assert read_directory_files(tmp_path / "a") == read_directory_files(tmp_path / "b")


def test_one_fifth_of_the_height_range_quantizes_to_13107(world, tmp_path):
    height_m = np.full_like(world.height_m, 120)
    height_m[0, :2] = 100, 200
    export(replace(world, height_m=height_m), tmp_path)
    assert read_heights(tmp_path)[0][5, 5] == 13107


def test_empty_instance_tiles_are_written_with_a_header(tmp_path):
    export(
        generate(
            make_small_recipe(samples=33, scatter__trees__count=0, scatter__bushes__count=0, scatter__rocks__count=0)
        ),
        tmp_path,
    )
    assert [path.read_text().count("\n") for path in tmp_path.glob("instances/*.csv")] == [1] * 16


def test_asset_names_with_special_characters_round_trip_through_csv(tmp_path):
    asset_name = 'Fels, "groß" %s'
    export(generate(make_small_recipe(samples=33, scatter__rocks__assets=[asset_name])), tmp_path)
    assert (read_instances(tmp_path)[0] == asset_name).sum() == 200


def test_target_name_is_case_insensitive(world, tmp_path):
    export(world, tmp_path / "a", "Generic")
    export(world, tmp_path / "b", "generic")
    assert read_directory_files(tmp_path / "a") == read_directory_files(tmp_path / "b")


def test_auxiliary_maps_are_tiled_and_decodable_from_their_metadata(world, tmp_path):
    biome = (world.height_m > np.median(world.height_m)) * np.uint8(2)
    world = replace(world, maps=world.maps | {"biome": biome}, biomes=["Marsh", "Unused", "Tundra"])
    enabled_maps = dict.fromkeys(("color", "normal", "biome", "density", "water"), True)
    export(replace(world, recipe=world.recipe.changed({"export.maps": enabled_maps})), tmp_path)
    entries = {entry["map"]: entry for entry in read_json(tmp_path / "maps/Maps.json")["maps"]}
    assert "moisture" not in entries and entries["biome"]["legend"] == world.biomes

    def read_map(name):
        return stitch_tiles(tmp_path, "maps/" + entries[name]["files"][0]["file"].split("_")[0])

    assert (read_map("biome") == biome).all() and read_map("biome").dtype == np.uint8
    color = read_map("color") / 255
    linear = np.where(color <= 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4)
    assert np.abs(linear - world.color).max() < 0.005
    assert np.abs(read_map("normal") / 127.5 - 1 - world.normals[..., [0, 2, 1]] * (1, -1, 1)).max() < 0.005
    density_key = next(name for name in world.maps if name.endswith("_density"))
    max_density = entries[density_key]["range_scaled"][1]
    assert np.abs(read_map(density_key) / 255 * max_density - world.maps[density_key]).max() < max_density / 500
    depth_m = read_map("water_depth_m") / 65535 * entries["water_depth_m"]["range_scaled"][1]
    assert np.abs(depth_m - np.fmax(world.water_m - world.height_m, 0)).max() < 0.001
    assert not read_map("shore_distance_m")[np.isnan(world.water_m)].any() and read_map("shore_distance_m").any()
    x, _, z, _ = max(world.rivers, key=lambda river: len(river.points)).points.T
    east, north = (sample_world_raster(world, read_map("water_flow")[..., channel] - 128.0, x, z) for channel in (0, 1))
    assert np.mean(east * np.gradient(x) - north * np.gradient(z) > 0) > 0.9
