"""Compatibility with stored files, validation of untrusted files, and input size limits."""

import io
import json
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers.assertions import assert_same_arrays
from helpers.export_readers import read_directory_files, read_heights, read_instances, read_json
from helpers.processes import REPOSITORY_ROOT, run_landwright, run_python
from helpers.recipes import make_small_recipe
from helpers.scenes import SceneExport
from landwright.cli import main
from landwright.core import InputError, Recipe, World, export, generate
from landwright.core.config.file_references import get_file_paths
from landwright.core.storage import world_format
from PIL import Image

# Never regenerate these files: they represent what users have saved in format version 1.
FIXTURE_DIRECTORY = REPOSITORY_ROOT / "tests/format-1"


def test_format_1_recipe_loads_with_all_values():
    def has_values(actual, expected):
        if isinstance(expected, dict):
            return all(has_values(actual[key], value) for key, value in expected.items())
        return (
            all(map(has_values, actual, expected)) and len(actual) == len(expected)
            if isinstance(expected, list)
            else actual == expected
        )

    recipe = Recipe.load(FIXTURE_DIRECTORY / "recipe.toml")
    assert has_values(
        tomllib.loads(recipe.to_toml()),
        tomllib.loads((FIXTURE_DIRECTORY / "recipe.toml").read_text("utf-8")) | {"version": 2},
    )
    # A path removes the instances on it.
    assert generate(recipe.changed({"paths": [], "landmarks": []})).counts() == {"tree": 40, "bush": 20, "rock": 10}


@pytest.mark.slow
def test_format_1_blend_file_loads_exports_and_regenerates(blender, tmp_path):
    from landwright.panels.status import get_status_messages

    blender.ops.wm.open_mainfile(filepath=str(FIXTURE_DIRECTORY / "world.blend"))
    settings, expected = blender.context.scene.landwright, np.load(FIXTURE_DIRECTORY / "exported.npz")
    assert not get_status_messages(blender.context) and (settings.preset, settings.seed) == ("hills", 7)
    assert settings.landmarks[0].kind == "volcano" and settings.masks.clearing_image.packed_file
    blender.ops.landwright.export(directory=str(tmp_path / "out"))
    names, table = read_instances(tmp_path / "out")
    assert (read_heights(tmp_path / "out")[0] == expected["heights"]).all()
    assert (names == expected["names"]).all() and table == pytest.approx(expected["table"], abs=2e-3)
    assert blender.ops.landwright.generate() == {"FINISHED"}
    SceneExport(blender, tmp_path / "regenerated")
    assert (read_heights(tmp_path / "regenerated")[0] == expected["heights"]).all()
    assert main(["generate", str(tmp_path / "out/Recipe.toml"), "--out", str(tmp_path / "reproduced")]) == 0
    assert read_directory_files(tmp_path / "out") == read_directory_files(tmp_path / "reproduced")


@pytest.mark.parametrize("file_name", ["world.blend", "controls.blend"])
@pytest.mark.slow
def test_format_1_blend_file_opens_frozen_and_generates_its_stored_arrays(file_name, blender):
    from landwright.panels.status import get_status_messages
    from landwright.scene.data.world_storage import load_world

    blender.ops.wm.open_mainfile(filepath=str(FIXTURE_DIRECTORY / file_name))
    stored, messages = load_world(blender.context.scene), get_status_messages(blender.context)
    blender.ops.landwright.unfreeze()
    assert "Settings have changed" in str(get_status_messages(blender.context))
    blender.ops.landwright.freeze()
    for _ in range(2):
        assert blender.ops.landwright.generate() == {"FINISHED"}
        assert_same_arrays(load_world(blender.context.scene), stored)
        assert get_status_messages(blender.context) == messages


def test_format_1_blend_file_opens_with_masks_edits_and_custom_model(blender):
    from landwright.addon import scene_inputs
    from landwright.panels.status import get_status_messages
    from landwright.scene.data import mesh_checksums, packed_inputs, world_storage
    from landwright.scene.data.registry import DataBlockRegistry

    blender.ops.wm.open_mainfile(filepath=str(FIXTURE_DIRECTORY / "edited.blend"))
    scene = blender.context.scene
    world = world_storage.load_world(scene)
    assert not get_status_messages(blender.context)
    assert scene.landwright_models["SM_Rock_00"].object.name == "Wedge"

    stored_paths = get_file_paths(world.recipe)
    assert set(stored_paths) == {"masks.lakes", "masks.clearing", "edits.sculpt", "edits.instances"}
    restored_paths = get_file_paths(packed_inputs.restore_recipe(world))
    for key, path in stored_paths.items():
        expected = packed_inputs.get_input_image(scene, key).packed_file.data
        assert world.inputs[path].tobytes() == Path(restored_paths[key]).read_bytes() == expected

    # The pending edits are detected, and are added to the stored ones.
    collected_paths = get_file_paths(scene_inputs.collect_recipe(scene))
    for kind, object_name in (("sculpt", "Terrain"), ("instances", "Tree_Broadleaf_B Points")):
        assert mesh_checksums.list_edited_objects(DataBlockRegistry(scene), kind) == [scene.objects[object_name]]
        assert Path(collected_paths[f"edits.{kind}"]).read_bytes() != Path(restored_paths[f"edits.{kind}"]).read_bytes()


def test_newer_world_or_export_format_is_rejected(world, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(world_format, "WORLD_FORMAT_VERSION", 99)
        world.save(file := io.BytesIO())
    with pytest.raises(InputError, match="format version 99; update"):
        World.load(io.BytesIO(file.getvalue()))
    (tmp_path / "Files.json").write_text(json.dumps({"format": 2, "parts": {}}))
    with pytest.raises(InputError, match=r"format 2\. Update"):
        export(world, tmp_path)
    assert list(read_directory_files(tmp_path)) == ["Files.json"]


@pytest.mark.parametrize(
    "input_path", ["masks.land/../../a.png", "masks.land/..\\a.png", "masks.land/a.py", "../a.png"]
)
def test_stored_world_with_unsafe_input_path_is_rejected(input_path, world):
    recipe = world.recipe.changed({"masks.land": "land.png"})
    replace(world, recipe=recipe, inputs={input_path: np.zeros(3, np.uint8)}).save(file := io.BytesIO())
    with pytest.raises(InputError, match="does not name"):
        World.load(io.BytesIO(file.getvalue()))


def test_layer_name_length_is_limited_in_utf_8_bytes():
    with pytest.raises(InputError, match="over 55 bytes"):
        make_small_recipe(scatter__extra=[{"name": "森" * 19}])


def test_recipe_command_prints_utf_8_regardless_of_console_encoding():
    result = run_landwright("recipe", "--set", "scatter.rocks.assets=岩", PYTHONIOENCODING="cp1252")
    assert '"岩"' in result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
@pytest.mark.parametrize(
    ("assignment", "expected_message"),
    [
        ("grid.samples=100001", "nearest valid value is 65537"),
        ("grid.samples=8193", "GB of memory"),
        ("scatter.trees.count=5000000", "limit is 5000000"),
        ("landmarks=[" + "{}," * 1000 + "]", "landmarks"),
        ("masks.land=huge.png", "huge.png"),
        ("heightmap.file=huge.asc", "huge.asc"),
    ],
    ids=["samples", "memory", "instances", "landmarks", "image", "grid"],
)
@pytest.mark.slow
def test_input_exceeding_limit_is_rejected_before_allocation(assignment, expected_message, tmp_path):
    Image.new("1", (20_000, 2000)).save(tmp_path / "huge.png")
    (tmp_path / "huge.asc").write_text("ncols 90000\nnrows 90000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3")
    code = f"""
import os, resource
resource.setrlimit(resource.RLIMIT_AS, (1500 << 20,) * 2)
os.chdir({str(tmp_path)!r})
from landwright.cli import run
run()"""
    result = run_python(code, "generate", "--out", "w", "--set", assignment, OPENBLAS_NUM_THREADS="1")
    assert result.returncode == 2 and expected_message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.slow
def test_edited_format_1_blend_file_exports_as_before_and_keeps_its_edits_in_a_wider_world(blender, tmp_path):
    blender.ops.wm.open_mainfile(filepath=str(FIXTURE_DIRECTORY / "edited.blend"))
    settings, expected = blender.context.scene.landwright, np.load(FIXTURE_DIRECTORY / "edited_exported.npz")
    exported = SceneExport(blender, tmp_path / "out")
    assert exported.height_m == pytest.approx(expected["heights_m"], abs=0.01)
    # The scatter is fitted to the file's pending sculpt, which moves a few instances.
    unmoved = {*map(tuple, exported.table[:, [0, 2]])} & {*map(tuple, expected["table"][:, [0, 2]])}
    assert len(exported.names) == len(expected["names"]) and len(unmoved) > 0.95 * len(exported.names)
    placed = read_json(tmp_path / "out/inputs/edits.instances/instances.json")["placed"]
    assert len(placed) == 2

    blender.ops.landwright.generate()
    assert (SceneExport(blender, tmp_path / "out").height_m == exported.height_m).all()

    settings.grid.size_m *= 2
    blender.ops.landwright.unfreeze()
    blender.ops.landwright.generate()
    wider = SceneExport(blender, tmp_path / "out")
    assert wider.size_m[0] == 2 * exported.size_m[0]
    assert [wider.count_instances_near((entry["east_m"], entry["north_m"]), 0.01) for entry in placed] == [1, 1]
