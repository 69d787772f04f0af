"""A loaded recipe uses a file outside its directory only if the user allows it."""

import os

import pytest
from helpers.processes import REPOSITORY_ROOT
from helpers.recipes import make_small_recipe
from landwright.cli import main
from landwright.core import InputError, Recipe, generate
from landwright.core.config.file_references import get_file_paths, map_file_settings
from landwright.core.config.outside_files import get_blocked_paths
from PIL import Image

SMALL_RECIPE = make_small_recipe(samples=33)
FILE_KEYS = list(get_file_paths(map_file_settings(SMALL_RECIPE, lambda key, path: "a.png")))
requires_links = pytest.mark.skipif(os.name == "nt", reason="Symbolic links require a privilege on Windows.")


@pytest.fixture
def recipe_path(tmp_path, monkeypatch):
    """The path `shared/r.toml` in a home directory that contains `photo.png`."""
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    Image.new("L", (8, 8), 99).save(tmp_path / "photo.png")
    (tmp_path / "shared").mkdir()
    return tmp_path / "shared/r.toml"


def write_recipe(recipe_path, key, path):
    recipe = map_file_settings(SMALL_RECIPE, lambda other_key, _: str(path) if other_key == key else "")
    recipe_path.write_text(recipe.to_toml(), "utf-8")
    return recipe_path


@pytest.mark.parametrize("key", [key for key in FILE_KEYS if "biomes" not in key or key == "biomes.1.mask"])
def test_outside_file_loads_but_is_rejected_by_generate(key, recipe_path):
    recipe = Recipe.load(write_recipe(recipe_path, key, "../photo.png"))
    assert get_file_paths(recipe) == {key: str(recipe_path.parent / "../photo.png")}
    recipe = recipe.changed({"seed": 2, "biomes": {recipe.biomes[1].name: {"dunes_m": 1}}}).as_validated()
    with pytest.raises(InputError, match=rf"{key}: .*photo\.png.*--allow-outside-files.*allow_outside_files=True"):
        generate(recipe)


@pytest.mark.parametrize("path", ["~/photo.png", "{home}/photo.png", "..\\photo.png", "../shared-2/photo.png"])
def test_every_spelling_of_an_outside_path_is_blocked(path, recipe_path, tmp_path):
    assert get_blocked_paths(Recipe.load(write_recipe(recipe_path, "waves.image", path.format(home=tmp_path))))


def test_unc_path_is_blocked_without_being_resolved(recipe_path, monkeypatch):
    write_recipe(recipe_path, "waves.image", "\\\\server.invalid\\share\\photo.png")
    with monkeypatch.context() as patch:
        patch.delattr(os.path, "realpath")
        patch.delattr(os, "scandir")
        recipe = Recipe.load(recipe_path)
    assert get_blocked_paths(recipe)


@requires_links
@pytest.mark.parametrize(
    ("path", "link_path", "target"),
    [
        ("a.png", "a.png", "photo.png"),
        ("home/photo.png", "home", "."),
        ("a.asc", "a.PRJ", "photo.png"),
        ("a.tif", "a.tif.aux.xml", "photo.png"),
        ("tiles", "tiles/north/a.png", "photo.png"),
    ],
)
def test_link_out_of_the_directory_is_blocked(path, link_path, target, recipe_path, tmp_path):
    (recipe_path.parent / link_path).parent.mkdir(parents=True, exist_ok=True)
    (recipe_path.parent / link_path).symlink_to(tmp_path / target)
    with pytest.raises(InputError, match=r"heightmap\.file: .*photo\.png, is outside"):
        generate(Recipe.load(write_recipe(recipe_path, "heightmap.file", path)))


@requires_links
def test_links_within_the_directory_and_to_it_are_allowed(recipe_path, tmp_path):
    (recipe_path.parent / "tiles").mkdir()
    (recipe_path.parent / "tiles/cycle").symlink_to(".")
    (tmp_path / "alias").symlink_to("shared")
    write_recipe(recipe_path, "heightmap.file", recipe_path.parent / "tiles")
    assert not get_blocked_paths(Recipe.load(tmp_path / "alias/r.toml"))


def test_null_character_in_a_path_is_rejected_by_key(recipe_path):
    with pytest.raises(InputError, match=r"masks\.land.*control character"):
        Recipe.load(write_recipe(recipe_path, "masks.land", "a\0.png"))


def test_python_api_allows_by_argument_or_by_assigning_the_path(recipe_path):
    recipe = Recipe.load(write_recipe(recipe_path, "waves.image", "../photo.png"))
    assert get_blocked_paths(recipe.with_toml_file(recipe_path))
    retyped_recipe = recipe.changed({"waves.image": recipe.waves.image})
    for allowed_recipe in (retyped_recipe, Recipe.load(recipe_path, allow_outside_files=True)):
        assert list(generate(allowed_recipe).inputs) == ["waves.image/photo.png"]


@pytest.mark.parametrize(
    ("command", "output_name"), [("generate", "out"), ("blend", "a.blend"), ("render", "a.png"), ("seeds", "a.png")]
)
def test_command_rejects_an_outside_file(command, output_name, recipe_path, tmp_path, capsys):
    assert main([command, str(write_recipe(recipe_path, "waves.image", "../photo.png")), "--out", output_name]) == 2
    assert "waves.image" in (message := capsys.readouterr().err) and message.count("\n") == 1
    assert not (tmp_path / output_name).exists()


@pytest.mark.parametrize("option", ["--allow-outside-files", "--set=waves.image=shared/../photo.png"])
def test_command_allows_by_option_or_by_assigning_the_path(option, recipe_path, tmp_path):
    assert main(["generate", str(write_recipe(recipe_path, "waves.image", "../photo.png")), option, "--out=out"]) == 0
    assert (tmp_path / "out/inputs/waves.image/photo.png").exists()


def test_recipe_command_writes_a_recipe_that_needs_no_permission(recipe_path, tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "shared/mask.png")
    assert (
        main(["recipe", "--set=waves.image=photo.png", "--set=masks.lakes=shared/mask.png", "--out=shared/r.toml"]) == 0
    )
    recipe = Recipe.load(recipe_path)
    assert not get_blocked_paths(recipe) and str(tmp_path) not in recipe_path.read_text("utf-8")
    assert recipe.masks.lakes == str(tmp_path / "shared/mask.png")
    assert (tmp_path / recipe.waves.image).read_bytes() == (tmp_path / "photo.png").read_bytes()


def test_recipe_command_keeps_an_outside_file_blocked(recipe_path, tmp_path):
    write_recipe(recipe_path, "waves.image", "../photo.png")
    assert main(["recipe", "shared/r.toml", "--out=shared/copy.toml"]) == 0
    assert get_blocked_paths(Recipe.load("shared/copy.toml")) and not list(tmp_path.glob("shared/**/*.png"))
    assert main(["recipe", "shared/r.toml", "--out=parent.toml"]) == 2  # That directory contains the file.


def test_blender_blocks_an_outside_file_until_the_user_allows_it(blender, recipe_path, tmp_path):
    from landwright.panels.status import get_status_messages

    operators = blender.ops.landwright
    operators.load_recipe(filepath=str(write_recipe(recipe_path, "masks.clearing", "../photo.png")))
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    [(message, _)] = get_status_messages(blender.context)
    assert "masks.clearing" in message and "photo.png" in message and "Allow Outside Files" in message

    def save_recipe():
        return operators.save_recipe(filepath=str(tmp_path / "saved/r.toml"))

    for call_operator in (operators.generate, save_recipe, lambda: operators.paint(key="masks.clearing")):
        with pytest.raises(RuntimeError, match="Allow Outside Files"):
            call_operator()
    assert not (tmp_path / "saved").exists()
    operators.allow_outside_files()
    assert not get_status_messages(blender.context) and save_recipe() == {"FINISHED"}

    operators.load_recipe(filepath=str(recipe_path), allow_outside_files=True)
    assert save_recipe() == {"FINISHED"}
    operators.load_recipe(filepath=str(recipe_path))
    assert get_status_messages(blender.context)
    masks = blender.context.scene.landwright.masks
    masks.clearing = masks.clearing
    assert save_recipe() == {"FINISHED"}


def test_changing_a_wave_setting_does_not_pack_a_blocked_image(blender, recipe_path):
    blender.ops.wm.open_mainfile(filepath=str(REPOSITORY_ROOT / "tests/format-1/world.blend"))
    blender.ops.landwright.load_recipe(filepath=str(write_recipe(recipe_path, "waves.image", "../photo.png")))
    blender.context.scene.landwright.waves.strength = 0.5
    assert tuple(blender.data.images["Landwright Waves"].size) == (512, 512)
