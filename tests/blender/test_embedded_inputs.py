"""A .blend file holds the bytes of its input files, and no absolute path that the user did not type."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers.export_readers import read_directory_files
from helpers.recipes import make_small_recipe
from landwright.cli import main
from landwright.core.exporters.formats.tiff import encode_float_tiff
from landwright.core.worker.worker_backend import WorkerBackend
from PIL import Image

INPUT_NAMES = {
    "heightmap.file": "tiles/valley.tif",
    "masks.clearing": "mask.jpg",
    "scatter.trees.mask": "trees.png",
    "edits.sculpt": "offsets.tif",
    "waves.image": "ridges.png",
}


@pytest.fixture
def input_directory(tmp_path, world):
    """A directory with the files of INPUT_NAMES, and `r.toml`, which names them."""
    directory = tmp_path / "data"
    (directory / "tiles").mkdir(parents=True)
    (directory / "tiles/valley.tif").write_bytes(encode_float_tiff(world.height_m[::8, ::8], 32.0))
    (directory / "offsets.tif").write_bytes(encode_float_tiff(np.ones((33, 33), np.float32)))
    for name in ("mask.jpg", "trees.png", "ridges.png"):
        Image.linear_gradient("L").resize((16, 16)).save(directory / name)
    recipe = make_small_recipe(samples=33, picture__view="aerial").changed(INPUT_NAMES | {"heightmap.file": "tiles"})
    (directory / "r.toml").write_text(recipe.to_toml(), "utf-8")
    return directory


def generate_inputs(bpy):
    """Run Generate, and return the content of the world's input files by embedded path."""
    from landwright.scene.data import world_storage

    assert bpy.ops.landwright.generate() == {"FINISHED"}
    return {path: content.tobytes() for path, content in world_storage.load_world(bpy.context.scene).inputs.items()}


def read_inputs(directory):
    return {f"{key}/{name}": (directory / name).read_bytes() for key, name in INPUT_NAMES.items()}


def is_stale(bpy):
    from landwright.addon.properties import recipe_binding
    from landwright.scene.data import world_storage

    return world_storage.is_stale(bpy.context.scene, recipe_binding.read_recipe(bpy.context.scene))


def find_absolute_paths(bpy, content, tmp_path):
    return [path for path in (str(tmp_path), str(Path(bpy.app.tempdir))) if path.encode() in content]


@pytest.mark.parametrize("route", ["command", "operator"])
@pytest.mark.slow
def test_blend_file_rereads_changed_inputs_and_outlives_deleted_ones(
    route, blender, input_directory, tmp_path, request
):
    import zstandard
    from landwright.addon import session

    (blend_path := tmp_path / "out/a.blend").parent.mkdir()
    arguments = ["blend", str(input_directory / "r.toml"), "--out", str(blend_path)]
    if route == "operator":
        request.getfixturevalue("generated_scene")
        blender.ops.landwright.load_recipe(filepath=str(input_directory / "r.toml"))
        blender.ops.landwright.generate()
        blender.ops.wm.save_as_mainfile(filepath=str(blend_path), compress=True, copy=True)
        assert blender.context.scene.landwright.masks.clearing == str(input_directory / "mask.jpg")
        assert not is_stale(blender)
    else:
        assert main(arguments, WorkerBackend(session.get_worker())) == 0
    with blend_path.open("rb") as file:
        content = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()
    assert b"//../data/mask.jpg" in content and not find_absolute_paths(blender, content, tmp_path)

    blender.ops.wm.open_mainfile(filepath=str(blend_path))
    assert not is_stale(blender)
    for name in ("mask.jpg", "ridges.png"):
        Image.linear_gradient("L").resize((24, 24)).save(input_directory / name)
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "moved.blend"), compress=False)
    assert generate_inputs(blender) == (expected := read_inputs(input_directory))
    assert tuple(blender.data.images["Landwright Waves"].size) == (24, 24)

    blender.ops.wm.save_mainfile(compress=False)
    shutil.rmtree(input_directory)
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "moved.blend"))
    assert generate_inputs(blender) == expected
    blender.ops.wm.save_mainfile(compress=False)
    blender.ops.landwright.export(directory=str(tmp_path / "export"))
    for content in [(tmp_path / "moved.blend").read_bytes(), *read_directory_files(tmp_path / "export").values()]:
        assert not find_absolute_paths(blender, content, tmp_path)


def test_typed_path_stays_as_typed_and_outlives_its_file(blender, generated_scene, input_directory, tmp_path):
    from landwright.scene.data import world_storage
    from landwright.scene.data.registry import DataBlockRegistry

    settings = blender.context.scene.landwright
    settings.grid.samples, settings.masks.clearing = 33, str(input_directory / "mask.jpg")
    settings.scatter.trees.mask_image = blender.data.images.load(str(input_directory / "trees.png"))
    expected = generate_inputs(blender)
    settings.waves.image = str(input_directory / "ridges.png")  # After Generate, so the world does not embed it.
    wave_texture = blender.data.images["Landwright Waves"].packed_file.data
    world_storage.mark_stale(DataBlockRegistry(blender.context.scene))  # As a cancelled build does.
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), relative_remap=False)
    shutil.rmtree(input_directory)

    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    masks = blender.context.scene.landwright.masks
    assert masks.clearing == str(input_directory / "mask.jpg")
    assert generate_inputs(blender).items() > expected.items()
    assert blender.data.images["Landwright Waves"].packed_file.data == wave_texture
    masks.clearing = str(tmp_path / "mistyped/mask.jpg")
    with pytest.raises(RuntimeError, match="mistyped"):
        blender.ops.landwright.generate()


def test_path_of_a_replaced_recipe_is_not_saved(blender, generated_scene, input_directory, tmp_path):
    blender.ops.landwright.load_recipe(filepath=str(input_directory / "r.toml"))
    blender.ops.landwright.generate()
    (tmp_path / "empty.toml").touch()
    blender.ops.landwright.load_recipe(filepath=str(tmp_path / "empty.toml"))
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False)
    assert not find_absolute_paths(blender, (tmp_path / "a.blend").read_bytes(), tmp_path)


@pytest.mark.slow
def test_stamp_file_outlives_its_deletion_and_a_built_in_stamp_is_no_file(blender, input_directory):
    from landwright.addon.properties import recipe_binding

    content = (path := input_directory / "tiles/valley.tif").read_bytes()
    stamps = [{"kind": "stamp", "file": "dunes"}, {"kind": "stamp", "file": path}]
    recipe_binding.write_recipe(blender.context.scene, make_small_recipe("classic", 33, modifiers=stamps))
    assert generate_inputs(blender) == {"modifiers.1.file/valley.tif": content}
    path.unlink()
    blender.context.scene.landwright.modifiers.move(1, 0)
    assert generate_inputs(blender) == {"modifiers.0.file/valley.tif": content}
