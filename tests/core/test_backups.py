"""Tests of the backups made by the commands that write single files."""

import pytest
from helpers.export_readers import read_directory_files
from landwright.cli import main
from landwright.core.storage import backups
from PIL import Image


@pytest.fixture
def output_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "get_cache_directory", lambda: tmp_path / "cache")
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["recipe"], "a.toml"),
        (["seeds", "--count", "1"], "a.png"),
        pytest.param(
            ["blend", "--set", "picture.view=aerial"], "a.blend", marks=(pytest.mark.blender, pytest.mark.slow)
        ),
    ],
)
def test_command_backs_up_an_edited_file_but_not_unedited_output(command, name, output_directory, caplog):
    path = output_directory / name
    path.write_bytes(b"edited")
    for seed in "12":
        assert main([*command, "--set", "grid.samples=33", "--seed", seed, "--out", str(path)]) == 0
    assert read_directory_files(output_directory / "landwright-backups") == {f"1/{name}.bak": b"edited"}
    assert str(output_directory / "landwright-backups" / "1") in caplog.text


def test_save_recipe_backs_up_an_edited_input_file(blender, output_directory, tmp_path):
    from landwright.addon.properties import recipe_binding
    from landwright.core import Recipe

    Image.new("L", (8, 8), 255).save(tmp_path / "mask.png")
    recipe_binding.write_recipe(blender.context.scene, Recipe().changed({"masks.clearing": tmp_path / "mask.png"}))
    blender.ops.landwright.save_recipe(filepath=str(output_directory / "a.toml"))
    (mask_path,) = output_directory.rglob("*.png")
    mask_path.write_bytes(b"edited")
    blender.context.scene.landwright.seed = 2
    blender.ops.landwright.save_recipe(filepath=str(output_directory / "a.toml"))
    assert list(read_directory_files(output_directory / "landwright-backups").values()) == [b"edited"]
