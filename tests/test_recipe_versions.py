"""Version 1 recipes: their detection, their migration, and the worlds that they give."""

import tomllib

import msgspec
import numpy as np
import pytest
from helpers.processes import REPOSITORY_ROOT
from landwright.cli import main
from landwright.core import Recipe, generate
from landwright.core.config.recipe import PRESET_DIRECTORY, list_presets
from landwright.core.storage import recipe_version_1

FIXTURE_DIRECTORY = REPOSITORY_ROOT / "tests/format-1"
VERSION_1_DEFAULTS = Recipe().changed(recipe_version_1.DEFAULTS)


def load_text(text, directory):
    (directory / "r.toml").write_text(text)
    return Recipe.load(directory / "r.toml")


def load_over_preset(text, preset_name, directory, *options):
    (directory / "r.toml").write_text(text)
    arguments = [directory / "r.toml", "--preset", preset_name, "--out", directory / "full.toml", *options]
    assert main(["recipe", *map(str, arguments)]) == 0
    return Recipe.load(directory / "full.toml")


@pytest.mark.parametrize(
    ("text", "expected_version"),
    [
        ("", 1),
        ("SEED = 3\n'Grid.Samples' = 65\nlandmarks = []", 1),
        ("[biomes.desert]\nforest = 0.5\n[scatter.extra.reeds]\ncount = 0", 1),
        ("[[landmarks]]\nkind = 'mesa'\n[[paths]]\npoints_m = [[0, 0], [9, 9]]", 1),
        ("version = 1\nexport.geotiff = true", 1),
        ("seed = 3\n[[modifiers]]\nkind = 'ridge'", 1),
        ("version = 2", 2),
        ("[export]\nGeoTIFF = false", 2),
        ("'heightmap.detect_sea' = true", 2),
    ],
)
def test_recipe_without_version_is_version_1_unless_it_has_a_newer_key(text, expected_version, tmp_path):
    recipe, expected = load_text(text, tmp_path), VERSION_1_DEFAULTS if expected_version == 1 else Recipe()
    assert (recipe.version, recipe.erosion, recipe.mountains) == (2, expected.erosion, expected.mountains)


def test_complete_version_1_recipe_without_version_is_recognized(tmp_path):
    text = (FIXTURE_DIRECTORY / "recipe.toml").read_text("utf-8").replace("version = 1", "")
    assert load_text(text, tmp_path) == Recipe.load(FIXTURE_DIRECTORY / "recipe.toml")


@pytest.mark.parametrize("text", ["[shape]\nrelief_m = 77", "'shape.relief_m' = 77", "SHAPE.Relief_M = 77"])
def test_migration_keeps_explicit_values_and_is_applied_once(text, tmp_path):
    recipe = load_text(text, tmp_path)
    assert recipe == VERSION_1_DEFAULTS.changed({"shape.relief_m": 77}) == load_text(recipe.to_toml(), tmp_path)


def test_version_1_recipe_overrides_the_preset_of_version_1(tmp_path):
    recipe = load_over_preset("shape.warp = 0.1", "Alpine", tmp_path, "--set", "grid.size_m=9000")
    assert recipe.shape == msgspec.structs.replace(
        VERSION_1_DEFAULTS.shape, relief_m=900, base_m=900, scale_m=2400, warp=0.1
    )
    assert recipe.landscape_scale_m == 9000 and recipe.colors == Recipe.preset("alpine").colors
    assert load_over_preset("version = 2", "alpine", tmp_path) == Recipe.preset("alpine")


@pytest.mark.parametrize("preset_name", list_presets())
def test_presets_state_the_current_version(preset_name):
    assert tomllib.loads((PRESET_DIRECTORY / f"{preset_name}.toml").read_text("utf-8"))["version"] == Recipe().version


def compute_correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_format_1_recipe_keeps_its_terrain():
    expected = np.load(FIXTURE_DIRECTORY / "preset_heights.npz")["recipe.toml"]
    assert compute_correlation(generate(Recipe.load(FIXTURE_DIRECTORY / "recipe.toml")).height_m, expected) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("preset_name", ["highlands", *sorted(recipe_version_1.PRESETS.keys() - {"heightmap"})])
def test_version_1_recipe_keeps_its_ranges_and_coasts(preset_name, tmp_path):
    """preset_heights.npz has every fourth sample of this recipe's heights in the last release of version 1."""
    counts = "".join(f"scatter.{name}.count = 0\n" for name in ("trees", "bushes", "rocks"))
    world = generate(load_over_preset(f"seed = 11\ngrid.samples = 129\n{counts}", preset_name, tmp_path))
    expected = np.load(FIXTURE_DIRECTORY / "preset_heights.npz")[preset_name]
    assert compute_correlation(world.height_m[::4, ::4], expected) >= 0.9


def test_unset_properties_of_a_version_1_blend_file_take_version_1_values(blender, tmp_path):
    from landwright.addon.properties.recipe_binding import read_recipe

    blender.ops.wm.open_mainfile(filepath=str(FIXTURE_DIRECTORY / "world.blend"))
    assert blender.context.scene.landwright.version == 2
    assert read_recipe(blender.context.scene).erosion.scale_m == VERSION_1_DEFAULTS.erosion.scale_m


@pytest.mark.parametrize("is_version_1", [False, True])
def test_blend_file_without_a_world_keeps_its_version(is_version_1, blender, tmp_path):
    from landwright.addon.properties.recipe_binding import read_recipe

    blender.ops.wm.read_homefile(use_empty=True)
    blender.context.scene.landwright.seed = 5
    if is_version_1:
        blender.context.scene.landwright.property_unset("version")
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    expected = VERSION_1_DEFAULTS if is_version_1 else Recipe()
    assert read_recipe(blender.context.scene) == expected.changed({"seed": 5})
