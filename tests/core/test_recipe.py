"""Tests of recipe serialization, overrides and validation."""

from operator import attrgetter

import msgspec
import numpy as np
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st
from landwright.core import InputError, Recipe
from landwright.core.config.recipe import list_presets
from landwright.core.config.schema import iter_leaf_settings
from landwright.core.config.toml_reader import parse_toml
from landwright.core.pipeline.recipe_resolution import make_preview_recipe


@pytest.mark.parametrize("preset_name", list_presets())
def test_recipe_round_trips_through_toml(preset_name, tmp_path):
    recipe = Recipe.preset(preset_name).changed({"scatter.rocks.assets": ['Stein "groß", \\ 1', "岩"]})
    (tmp_path / "r.toml").write_text(recipe.to_toml(), "utf-8")
    assert Recipe.load(tmp_path / "r.toml") == recipe


def test_partial_table_override_preserves_layer_defaults():
    bushes = Recipe().changed({"scatter": {"bushes": {"count": 5}}}).scatter.bushes
    assert (bushes.count, bushes.assets, bushes.tilt) == (5, ("Bush_A", "Bush_B"), 0.4)


@given(st.floats(1, 9000))
def test_float_settings_round_trip_through_float32(relief_m):
    recipe = Recipe().changed({"shape.relief_m": relief_m})
    assert Recipe().changed({"shape.relief_m": float(np.float32(recipe.shape.relief_m))}) == recipe


@pytest.mark.parametrize(
    ("overrides", "message_pattern"),
    [
        ({"grid.sample": 5}, "Did you mean grid.samples"),
        ({"tree_line": 0.5}, "Did you mean cover.tree_line"),
        ({"grid.samples": 100_000}, "nearest valid value is 65537"),
        ({"seed": 2**31}, "nearest valid value is 2147483647"),
        ({"erosion.strength": float("nan")}, "erosion.strength = nan"),
        ({"erosion.strength": "1,5"}, "is not a number from 0 to 2"),
        ({"export.tiles": 5}, "nearest valid value is 4"),
        ({"shape.basis": "perlim"}, "Did you mean perlin"),
        ({"grid": 3}, "grid is a table"),
        ({"grid.samples": 65_537, "grid.aspect": 2}, "nearest valid value is 1"),
        ({"scatter.trees.scale_min": 2}, "nearest valid value is 1.3"),
        ({"scatter.rocks.assets": []}, "scatter.rocks.assets is empty"),
        ({"scatter.rocks.assets": ["=SUM(A1)"]}, "may not start with"),
        ({"scatter.rocks.assets": ["Bush_A"]}, "is also in"),
        ({"colors.terrain_types": [{"color": [2, 0, 0]}]}, r"terrain_types\[0\].color"),
        ({"landmarks": [{}] * 257}, "^landmarks has 257 entries; the limit is 256.$"),
        ({"biomes": []}, "^biomes has 0 entries; the minimum is 1.$"),
        ({"paths": [{"points_m": [[0, 0]] * 40 + [[1, "x"]]}]}, r"^paths\[0\].points_m\[40\] = \[1, 'x'\] is not"),
    ],
)
def test_invalid_setting_error_names_the_cause(overrides, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        Recipe().changed(overrides)


def test_load_accepts_bom_crlf_mixed_case_and_integral_floats(tmp_path):
    (tmp_path / "r.toml").write_bytes(
        b'\xef\xbb\xbfSeed = 7\r\nVersion = 2\r\n[SHAPE]\r\nBasis = "Perlin"\r\noctaves = 4.0\r\n'
    )
    assert Recipe.load(tmp_path / "r.toml") == Recipe().changed(
        {"seed": 7, "shape.basis": "perlin", "shape.octaves": 4}
    )


@pytest.mark.parametrize(
    ("content", "message_pattern"),
    [
        ("seed = 1".encode("utf-16"), "not UTF-8"),
        (b"[erosion]\nstrength = 1,5", "line 2.*decimal point"),
        (b"version = 3\nnew = 1", "update Landwright"),
        (b"#" * 2_000_000, "too large"),
        (b"```toml\nseed = 1\n```", "line 1.*code fence"),
        (b"seed = 1\nseed = 2\n", "line 2.*only once"),
        ("[shape]\nbasis = \u201cperlin\u201d".encode(), "line 2.*straight quotes"),
        (b'[masks]\nland = "C:\\maps\\land.png"', "line 2.*single quotes"),
        (b'[masks]\nland = "maps\\new.png"', "masks.land.*single quotes"),
        (b"[water]\nsea = True", "line 2.*lowercase"),
    ],
    ids=["utf-16", "comma", "newer", "huge", "fence", "duplicate", "quotes", "backslash", "escape", "boolean"],
)
def test_invalid_recipe_file_error_names_the_file_and_cause(content, message_pattern, tmp_path):
    (tmp_path / "r.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"r.toml.*{message_pattern}"):
        Recipe.load(tmp_path / "r.toml")


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000", "\u200b"])
@pytest.mark.parametrize("newline", ["\n", "\r"])
def test_unicode_spaces_and_any_line_ending_give_the_same_recipe(space, newline, tmp_path):
    text = "# It's a recipe\nversion = 2\n seed = 7 \n[ shape ]\nbasis = 'perlin'\n".replace(" ", space).replace(
        "\n", newline
    )
    (tmp_path / "r.toml").write_bytes(text.encode())
    assert Recipe.load(tmp_path / "r.toml") == Recipe().changed({"seed": 7, "shape.basis": "perlin"})


@given(st.lists(st.text("\"'\\#\n\u00a0a"), min_size=5), st.booleans())
def test_unicode_spaces_inside_strings_are_preserved(strings, is_multiline):
    table = {"names": strings, "last": "\u00a0"}
    text = tomli_w.dumps(table, multiline_strings=is_multiline)
    assert parse_toml(text.replace(" ", "\u00a0")) == table


def test_every_list_limit_is_named_in_its_error():
    limits = {key: getattr(setting.type_info, "max_length", None) for key, setting in iter_leaf_settings(Recipe)}
    assert limits["landmarks"] and limits["scatter.trees.assets"]
    for key, limit in limits.items():
        if limit and isinstance(attrgetter(key)(Recipe()), str):
            with pytest.raises(InputError, match=f"^{key} = .* has {limit + 1} characters; the limit is {limit}.$"):
                Recipe().changed({key: "a" * (limit + 1)})
        elif limit:
            with pytest.raises(InputError, match=f"^{key} has {limit + 1} entries; the limit is {limit}.$"):
                Recipe().changed({key: [{}] * (limit + 1)})


def test_validation_rejects_an_invalid_directly_constructed_recipe():
    with pytest.raises(InputError, match="seed"):
        msgspec.structs.replace(Recipe(), seed=-1).as_validated()


@given(st.floats(0.125, 7))
def test_the_extent_is_independent_of_the_sample_count(aspect_ratio):
    recipes = [Recipe().changed({"grid.samples": n, "grid.aspect": aspect_ratio}) for n in (65, 129, 257, 769, 1025)]
    for recipe in (*recipes, *map(make_preview_recipe, recipes)):
        assert recipe.sample_grid.size_m == pytest.approx(recipes[0].sample_grid.size_m, rel=1e-12)


@given(st.sampled_from([129, 257, 505, 1001, 1025]), st.floats(0.125, 7))
def test_tile_count_divides_the_grid_at_any_aspect_ratio(sample_count, aspect_ratio):
    recipe = Recipe().changed({"grid.samples": sample_count, "grid.aspect": aspect_ratio})
    assert (recipe.sample_grid.rows - 1) % recipe.tile_counts[1] == 0
    assert abs((recipe.sample_grid.rows - 1) / (sample_count - 1) - aspect_ratio) < 0.02
