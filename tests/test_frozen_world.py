"""Frozen worlds, from Python and the command line."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from helpers.assertions import assert_hydrology_invariants, assert_same_arrays, assert_world_invariants
from helpers.edited_water import find_changed_water, sculpt_stored_water
from helpers.export_readers import read_directory_files
from helpers.recipes import make_small_recipe
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from landwright.cli import main
from landwright.core import InputError, Recipe, World, export, freeze_world, generate
from landwright.core.frozen.settings import find_later_indices
from landwright.core.readers.sculpt_layers import Sculpt, SculptLayer, encode_sculpt
from landwright.core.storage.array_patches import decode_patch, encode_patch
from landwright.core.world import River
from PIL import Image
from scipy.spatial import KDTree

MESA = {"kind": "mesa", "east_m": -500.0, "north_m": -400.0, "radius_m": 150.0, "height_m": 60.0}
ROAD = {"points_m": [[-900.0, -700.0], [-600.0, -750.0]], "width_m": 20.0}
PLACED_TREE = {
    "asset": "Oak",
    "kind": "tree",
    "east_m": 300.0,
    "north_m": 300.0,
    "above_m": 0.0,
    "rotation": [0, 0, 0, 1],
    "scale": 1.0,
}


def make_hill(grid, east_m, north_m, radius_m, height_m):
    return (height_m * np.clip(1 - (get_distance_m(grid, east_m, north_m) / radius_m) ** 2, 0, 1) ** 2).astype("f4")


def get_distance_m(grid, east_m, north_m):
    x_m, z_m = grid.get_positions_m()
    return np.hypot(x_m - grid.size_m[0] / 2 - east_m, grid.size_m[1] / 2 - z_m - north_m)


def write_sculpt(path, grid, offset_m, z_transform=(1.0, 0.0)):
    path.write_bytes(encode_sculpt(Sculpt([SculptLayer(offset_m, grid.size_m)], z_transform)))
    return path


def save_world(world):
    world.save(file := io.BytesIO())
    return file.getvalue()


def freeze_recipe(world, directory):
    (directory / "World.npz").write_bytes(save_world(world))
    return world.recipe.changed({"edits.frozen": directory / "World.npz"})


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A world with one edit of each kind, which its recipe no longer gives, like that of an earlier generator."""
    directory, recipe = tmp_path_factory.mktemp("stored"), make_small_recipe(samples=129)
    grid = recipe.sample_grid
    write_sculpt(directory / "sculpt.tif", grid, make_hill(grid, 300, 300, 100, 20))
    (directory / "instances.json").write_text(json.dumps({"format": 2, "placed": [PLACED_TREE]}))
    Image.fromarray(np.pad(np.full((8, 8), 128, np.uint8), (4, 52))).save(directory / "clearing.png")
    files = {"edits.sculpt": "sculpt.tif", "edits.instances": "instances.json", "masks.clearing": "clearing.png"}
    world = generate(recipe.changed({**files, "landmarks": [MESA], "paths": [ROAD]}, directory))
    return replace(world, recipe=world.recipe.changed({"seed": 2}))


@pytest.fixture(scope="module")
def frozen_recipe(stored, tmp_path_factory):
    return freeze_recipe(stored, tmp_path_factory.mktemp("frozen"))


def test_frozen_world_is_the_stored_one_and_applies_no_edit_twice(stored, frozen_recipe):
    changes = {"look.haze": 0.1, "planet.radius_m": 9000, "grid.mesh_step": 4, "export.tiles": 2}
    world = generate(frozen_recipe.changed(changes))
    assert_same_arrays(world, stored)
    assert world.recipe == frozen_recipe.changed(changes)


def test_unfrozen_recipe_has_every_edit(stored, frozen_recipe):
    assert generate(frozen_recipe).recipe.changed({"edits.frozen": ""}) == stored.recipe


def test_export_of_frozen_world_reproduces_itself(stored, tmp_path):
    export(freeze_world(stored), tmp_path / "first")
    assert main(["generate", str(tmp_path / "first/Recipe.toml"), "--out", str(tmp_path / "second")]) == 0
    assert read_directory_files(tmp_path / "first") == read_directory_files(tmp_path / "second")


@pytest.mark.slow
def test_command_line_freezes_and_unfreezes(tmp_path, capsys):
    (tmp_path / "r.toml").write_text(make_small_recipe(samples=65).to_toml(), "utf-8")
    assert main(["generate", str(tmp_path / "r.toml"), "--freeze", "--out", str(tmp_path / "w")]) == 0
    arguments = ["generate", str(tmp_path / "w/Recipe.toml"), "--seed", "9", "--out", str(tmp_path / "other")]
    capsys.readouterr()
    assert main(arguments) == 2 and not (tmp_path / "other").exists()
    assert "seed (frozen at 1)" in (message := capsys.readouterr().err) and "--set edits.frozen=" in message
    assert main([*arguments, "--set", "edits.frozen="]) == 0


@pytest.mark.parametrize(
    "changes",
    [
        {"grid.samples": 65},
        {"scatter.trees.count": 1},
        {"colors.snow": [0, 0, 0]},
        {"landmarks": [MESA | {"east_m": 0}]},
        {"paths": []},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_ignored_change_is_an_error_that_names_the_setting(changes, frozen_recipe):
    with pytest.raises(InputError, match=f"ignores .*{next(iter(changes))}.*unfreeze"):
        generate(frozen_recipe.changed(changes))


@pytest.mark.slow
def test_input_files_are_compared_by_content_and_derived_settings_by_result(tmp_path):
    heights = np.add.outer(np.arange(33), np.arange(33)).astype(np.uint8)
    for name, pixels in (("a", heights), ("copy", heights), ("other", heights[::-1])):
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    recipe = make_small_recipe("heightmap", samples=0, heightmap__file=tmp_path / "a.png")
    frozen_path = freeze_recipe(stored := generate(recipe), tmp_path).edits.frozen
    recipe = recipe.changed({"edits.frozen": frozen_path})
    assert_same_arrays(generate(recipe.changed({"heightmap.file": tmp_path / "copy.png"})), stored)
    with pytest.raises(InputError, match=r"ignores the change to heightmap\.file\."):
        generate(recipe.changed({"heightmap.file": tmp_path / "other.png"}))


@pytest.mark.parametrize(
    ("entries", "expected"), [("ab", []), ("abca", [2, 3]), ("cab", [0]), ("ax", []), ("xbc", [2]), ("", [])]
)
def test_changed_frozen_entry_is_not_a_later_one(entries, expected):
    assert find_later_indices(entries, "ab") == expected


def test_stored_world_holds_its_frozen_base_once_also_when_frozen_again(stored):
    frozen = freeze_world(freeze_world(replace(stored, height_m=stored.height_m + 1)))
    edited = replace(frozen, height_m=frozen.height_m + make_hill(stored.grid, 0, 0, 100, 5))
    assert len(save_world(edited)) < 1.1 * len(save_world(stored))
    assert_same_arrays(World.load(io.BytesIO(save_world(edited))), edited)


@given(arrays(np.float32, (5, 7), elements=st.floats(width=32)), arrays(bool, (5, 7)), st.floats(width=32))
def test_array_patch_restores_every_bit(base, is_changed, value):
    array = np.where(is_changed, np.float32(value), base).T
    assert decode_patch(encode_patch(array, base.T), base.T).tobytes() == array.tobytes()


@pytest.mark.parametrize("kind", ["text", "array", "unrelated", "truncated", "compressed", "shape", "suffix"])
def test_invalid_frozen_file_is_one_error(kind, stored, tmp_path):
    path, content = tmp_path / ("w.json" if kind == "suffix" else "w.npz"), save_world(stored)
    with path.open("wb") as file:
        match kind:
            case "text":
                file.write(b"private")
            case "array":
                np.save(file, np.eye(3))
            case "unrelated":
                np.savez(file, private=np.eye(3))
            case "truncated":
                file.write(content[: len(content) // 2])
            case "compressed":
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                    archive.writestr("index.npy", zipfile.ZipFile(io.BytesIO(content)).read("index.npy"))
            case "shape":
                replace(stored, color=stored.color[1:]).save(file)
            case "suffix":
                file.write(content)
    with pytest.raises(InputError, match=rf"^edits\.frozen: .*{path.name}"):
        generate(Recipe().changed({"edits.frozen": path}))


def find_changed_samples(actual, expected):
    rasters = [(actual.height_m, expected.height_m), (actual.color.sum(axis=2), expected.color.sum(axis=2))]
    rasters += [(np.nan_to_num(actual.water_m), np.nan_to_num(expected.water_m))]
    rasters += [(values, expected.weights.get(name, 0)) for name, values in actual.weights.items()]
    rasters += [(values, expected.maps[name]) for name, values in actual.maps.items()]
    return np.logical_or.reduce([first != second for first, second in rasters])


def list_instances(world, is_selected):
    """Return the rows of the instances whose nearest sample `is_selected`."""
    instances = world.instances[is_selected[world.grid.find_nearest_samples(*world.instances.position_m[:, ::2].T)]]
    names = np.array(list(world.assets))[instances.asset]
    return sorted(zip(names, *instances.position_m.T, *instances.rotation.T, instances.scale, strict=True))


def to_east_north_m(world, x_m, z_m):
    return float(x_m - world.grid.size_m[0] / 2), float(world.grid.size_m[1] / 2 - z_m)


def find_dry_forest(world):
    """Return the east and north position of the tree that is farthest from any water."""
    is_tree = np.array([kind == "tree" for kind in world.assets.values()])[world.instances.asset]
    positions_m = world.instances.position_m[is_tree, ::2]
    positions_m = positions_m[world.grid.compute_border_distance_m(*positions_m.T) > 200]
    wet_m = np.vstack([*(river.points[:, ::2] for river in world.rivers), *(lake.outline for lake in world.lakes)])
    return to_east_north_m(world, *positions_m[KDTree(wet_m).query(positions_m)[0].argmax()])


@pytest.mark.parametrize("kind", ["sculpt", "modifier", "landmark", "path", "clearing"])
def test_later_edit_acts_and_changes_nothing_beyond_its_reach(kind, stored, frozen_recipe, pipeline, tmp_path):
    grid, (east_m, north_m) = stored.grid, find_dry_forest(stored)
    distance_m, hill_m = get_distance_m(grid, east_m, north_m), make_hill(grid, east_m, north_m, 100, 40)
    clearing = np.array(Image.open(stored.recipe.masks.clearing))
    is_cleared = get_distance_m(grid, east_m, north_m)[1::2, 1::2] < 80
    Image.fromarray(np.where(is_cleared, np.uint8(255), clearing)).save(tmp_path / "clearing.png")
    sculpt = write_sculpt(tmp_path / "sculpt.tif", grid, make_hill(grid, 300, 300, 100, 20) + hill_m)
    changes = {
        "sculpt": {"edits.sculpt": sculpt},
        "modifier": {"modifiers": [{"points_m": [[east_m, north_m]], "height_m": 40, "radius_m": 30, "falloff_m": 70}]},
        "landmark": {"landmarks": [MESA, {"kind": "volcano", "east_m": east_m, "north_m": north_m, "radius_m": 60}]},
        "path": {"paths": [ROAD, {"points_m": [[east_m - 40, north_m], [east_m + 40, north_m]], "width_m": 40}]},
        "clearing": {"masks.clearing": tmp_path / "clearing.png"},
    }
    world = pipeline.run(frozen_recipe.changed(changes[kind]))
    assert_world_invariants(world)
    is_far, is_center = distance_m > 120 + 8 * grid.cell_m, distance_m < 15
    assert not find_changed_samples(world, stored)[is_far].any()
    assert list_instances(world, is_far) == list_instances(stored, is_far)
    offset_m = world.height_m - stored.height_m
    match kind:
        case "sculpt":
            assert offset_m == pytest.approx(hill_m, abs=1e-3)
        case "modifier":
            assert offset_m[is_center] == pytest.approx(40, abs=1e-3)
        case "landmark":
            assert "Volcano" in world.biomes and offset_m[is_center].min() > 10
        case "path":
            assert (world.weights["Road"][is_center] == 255).all()
    if kind in ("path", "clearing"):
        assert list_instances(stored, is_center) and not list_instances(world, is_center)
    x_m, y_m, z_m = world.instances.position_m.T
    assert np.abs(y_m - grid.sample_bilinear(world.height_m, x_m, z_m)).max() < 2  # Rocks are sunk.


def test_slight_sculpt_keeps_the_stored_plants_and_the_frozen_road(stored, frozen_recipe, pipeline, tmp_path):
    grid = stored.grid
    offset_m = make_hill(grid, 300, 300, 100, 20) + make_hill(grid, -700, -700, 600, 0.5)
    world = pipeline.run(frozen_recipe.changed({"edits.sculpt": write_sculpt(tmp_path / "s.tif", grid, offset_m)}))
    positions_m, stored_m = ({*map(tuple, one.instances.position_m[:, ::2])} for one in (world, stored))
    assert len(positions_m ^ stored_m) < 0.05 * len(stored_m)
    assert ((world.weights["Road"] == 255) == (stored.weights["Road"] == 255)).mean() > 0.9995


def test_frozen_vertical_transform_is_applied_once(stored, tmp_path):
    def generate_transformed(recipe, z_transform):
        path = write_sculpt(tmp_path / "s.tif", stored.grid, make_hill(stored.grid, 300, 300, 100, 20), z_transform)
        return generate(recipe.changed({"edits.sculpt": path}))

    world = generate_transformed(freeze_recipe(stored, tmp_path), (2.0, 10.0))
    assert world.height_m == pytest.approx(2 * stored.height_m + 10, abs=1e-3)
    assert_same_arrays(generate_transformed(recipe := freeze_recipe(world, tmp_path), (2.0, 10.0)), world)
    assert generate_transformed(recipe, (1.0, 0.0)).height_m == pytest.approx(stored.height_m, abs=1e-3)


@pytest.mark.parametrize("fixture_name", ["world", "island"])
@given(st.integers(0, 10_000), st.floats(30, 400), st.floats(-60, 60))
def test_stored_water_stays_consistent_under_any_hill_or_hollow(fixture_name, request, index, radius_m, height_m):
    world = request.getfixturevalue(fixture_name)
    wet_m = np.vstack([*(river.points[:, ::2] for river in world.rivers), *(lake.outline for lake in world.lakes)])
    center_m = to_east_north_m(world, *wet_m[index * 7919 % len(wet_m)])
    edited = sculpt_stored_water(world, make_hill(world.grid, *center_m, radius_m, height_m))
    assert_hydrology_invariants(edited)
    assert not ((edited.water_m <= edited.height_m) & (edited.height_m != world.height_m)).any()
    is_corridor = find_changed_water(edited, world, 5 * world.grid.cell_m)
    is_far = get_distance_m(world.grid, *center_m) > radius_m + 5 * world.grid.cell_m
    assert not find_changed_samples(edited, world)[is_far & ~is_corridor].any()


def test_hollow_in_a_river_becomes_a_pool_and_a_hill_a_dam(world):
    grid = world.grid
    x_m, z_m = grid.get_positions_m()
    valley_m = (np.abs(z_m - 1024) * 0.2 + (2048 - x_m) * 0.01).astype(np.float32)
    points = np.column_stack([x_m[0], valley_m[128] + 1, np.full(257, 1024), np.full(257, 10)]).astype(float).round(3)
    water_m = np.where(z_m == 1024, valley_m + 1, np.nan).astype(np.float32)
    valley = replace(world, height_m=valley_m, water_m=water_m, rivers=[River(points, "edge")], lakes=[])
    pool, dam = (sculpt_stored_water(valley, make_hill(grid, 0, 0, 100, height_m)) for height_m in (-8, 6))
    assert (
        sorted(river.into for river in pool.rivers) == sorted(river.into for river in dam.rivers) == ["edge", "lake:0"]
    )
    assert (pool.height_m == valley_m + make_hill(grid, 0, 0, 100, -8))[:, 122:135].all()
    assert pool.water_m[130, 128] == pytest.approx(pool.lakes[0].level_m)
    assert dam.height_m[128, 128] > valley_m[128, 128] + 5 and dam.lakes[0].level_m > valley_m[128, 128] + 4
