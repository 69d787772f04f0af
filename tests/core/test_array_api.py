"""`erode_heightmap` and `generate(recipe, heightmap=array)`."""

import re

import numpy as np
import pytest
from helpers.processes import REPOSITORY_ROOT
from helpers.recipes import make_small_recipe
from hypothesis import given
from hypothesis import strategies as st
from landwright import core
from landwright.core import InputError, Recipe, erode_heightmap, export, generate


def make_hill_m(row_count=65, column_count=65):
    south, east = np.mgrid[-1 : 1 : row_count * 1j, -1 : 1 : column_count * 1j]
    return 200 * np.exp(-3 * (east * east + south * south)) * (1 + 0.3 * np.sin(5 * east))


@given(
    shape=st.tuples(st.integers(3, 90), st.integers(3, 90)),
    dtype=st.sampled_from(["f2", "f4", "f8", ">f4", "i2", "u2", "i8"]),
    cell_m=st.sampled_from([0.001, 0.3, 10, 1e5]),
    strength=st.floats(0, 2),
    seed=st.integers(0, 2**31 - 1),
)
def test_erosion_accounts_for_each_change_and_keeps_masked_samples(shape, dtype, cell_m, strength, seed):
    height_m, mask = make_hill_m(*shape).astype(dtype), np.random.default_rng(seed).choice([0, 0.5, 1], shape)
    height_m.flags.writeable = mask.flags.writeable = False
    original_m = height_m.copy()
    result = erode_heightmap(height_m, cell_m, strength=strength, mask=mask, seed=seed)
    np.testing.assert_array_equal(height_m, original_m)
    np.testing.assert_array_equal(result.height_m[mask == 0], height_m[mask == 0])
    np.testing.assert_allclose(result.height_m, height_m + (result.sediment_m - result.wear_m), atol=1e-3)
    for raster in result:
        assert raster.shape == shape and raster.flags.writeable and np.isfinite(raster).all()
        assert not np.shares_memory(raster, height_m)
    assert result.sediment_m.min() >= 0 and result.wear_m.min() >= 0
    assert result.flow.min() >= 0 and result.flow.max() <= 1


def test_erosion_depends_on_values_and_seed_but_not_on_container():
    height_m = make_hill_m(40, 70).round()
    expected_m = erode_heightmap(height_m, 10).height_m
    strided_m = np.repeat(height_m[::-1], 2, axis=1)[::-1, ::2]
    for values in (np.asfortranarray(height_m), strided_m, np.ma.array(height_m), height_m.astype(int).tolist()):
        np.testing.assert_array_equal(erode_heightmap(values, np.float64(10), seed=np.int64(1)).height_m, expected_m)
    assert not np.array_equal(erode_heightmap(height_m, 10, seed=2).height_m, expected_m)


def test_wear_grows_with_strength_and_sediment_lies_below_it():
    height_m = make_hill_m()
    results = [erode_heightmap(height_m, 10, strength=strength) for strength in (0, 0.5, 1, 2)]
    np.testing.assert_array_equal(results[0].height_m, height_m)
    assert (np.diff([result.wear_m.sum() for result in results]) > 0).all()
    assert np.average(height_m, weights=results[2].sediment_m) < np.average(height_m, weights=results[2].wear_m)


def test_flow_on_a_plane_grows_downhill_and_does_not_outline_the_border():
    flow = erode_heightmap(np.tile(np.arange(40.0, 0, -1), (30, 1)), 10, strength=0).flow
    assert (np.diff(flow[15, 1:-1]) > 0).all() and (flow[0] <= 1.01 * flow[15]).all()


def replace_sample(value):
    height_m = make_hill_m()
    height_m[4, 7] = value
    return height_m


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (replace_sample(np.nan), r"NaN or infinite at 1 of 4,225 samples, first at \[4, 7\]"),
        (replace_sample(-np.inf), "NaN or infinite"),
        (replace_sample(-3.4e38), "no-data"),
        (np.ma.masked_equal(replace_sample(-9999), -9999), r"masked at 1 of .* \[4, 7\]"),
        (np.zeros(9), r"2D array .* \(9,\)"),
        (np.zeros((9, 9, 3)), r"2D array .* \(9, 9, 3\)"),
        (np.zeros((2, 9)), "3 to 16,385 samples"),
        (np.zeros((0, 0)), "3 to 16,385 samples"),
        (np.zeros((9, 9), complex), "complex128"),
        (np.zeros((9, 9), bool), "bool"),
        ([[1, 2, 3], [1, 2]], "differ in length"),
        ("hill.png", "type str"),
    ],
)
def test_invalid_heights_raise_an_error_that_names_the_argument(values, message):
    with pytest.raises(InputError, match=f"^height_m .*{message}"):
        erode_heightmap(values, 10)
    with pytest.raises(InputError, match=f"^heightmap .*{message}"):
        generate(Recipe(), heightmap=values)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("cell_m", value) for value in (0, -1, np.nan, "2", (2, 2))),
        *(("strength", value) for value in (-0.1, 2.1, None)),
        *(("seed", value) for value in (-1, 1.5, True)),
        *(("mask", value) for value in (np.ones((9, 9)), np.full((65, 65), 255), np.full((65, 65), np.nan))),
    ],
)
def test_invalid_erosion_argument_raises_an_error_that_names_it(name, value):
    with pytest.raises(InputError, match=f"^{name} "):
        erode_heightmap(make_hill_m(), **{"cell_m": 10, name: value})


def test_generate_rejects_a_strip_and_a_frozen_world():
    with pytest.raises(InputError, match="at most 8 times"):
        generate(Recipe(), heightmap=make_hill_m(5, 65))
    with pytest.raises(InputError, match=r"edits\.frozen"):
        generate(Recipe().changed({"edits.frozen": "World.npz"}), heightmap=make_hill_m())


def test_array_from_0_to_1_is_in_meters():
    height_m = (make_hill_m(33, 49) / 300).astype(np.float32)
    world = generate(make_small_recipe("heightmap", 0, water__rivers=0, water__lakes=0), heightmap=height_m)
    np.testing.assert_array_equal(world.height_m, height_m)


def test_world_from_array_has_the_same_erosion_and_an_export_that_reproduces_it(tmp_path):
    height_m = make_hill_m(49, 65).astype(np.float32)
    world = generate(
        make_small_recipe(samples=65, grid__size_m=640, water__rivers=0, water__lakes=0), heightmap=height_m
    )
    np.testing.assert_array_equal(world.height_m, erode_heightmap(height_m, 10).height_m)
    paths = export(world, tmp_path / "first")
    export(generate(Recipe.load(tmp_path / "first/Recipe.toml")), tmp_path / "second")
    for path in paths:
        assert path.read_bytes() == (tmp_path / "second" / path.relative_to(tmp_path / "first")).read_bytes(), path


def test_reference_page_has_every_public_name_and_only_real_attributes(world):
    text = (REPOSITORY_ROOT / "docs/python.md").read_text("utf-8")
    assert all(f"`{name}" in text for name in core.__all__)
    table = text.partition("## World")[2].partition("\n## ")[0]
    assert all(hasattr(world, name) for name in re.findall(r"(?m)^\| `(\w+)", table))
