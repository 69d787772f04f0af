"""Tests of the generation pipeline: world invariants, stage caching and serialization."""

import hashlib
import io

import numpy as np
import pytest
from helpers.assertions import assert_world_invariants
from helpers.processes import run_python
from helpers.recipes import make_small_recipe
from helpers.world_queries import sample_world_raster
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from landwright.core import InputError, Recipe, World, generate
from landwright.core.config.recipe import list_presets
from landwright.core.config.schema import iter_leaf_settings
from landwright.core.pipeline.graph import Pipeline
from landwright.core.terrain.base_heightfield import BaseHeightFunction
from msgspec import inspect
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

# The settings that affect generation. The others configure exports and rendering, or have dedicated tests.
NUMERIC_SETTINGS = {
    key: setting.type_info
    for key, setting in iter_leaf_settings(Recipe)
    if key.startswith(("shape.", "mountains.", "erosion.", "water.", "cover.", "scatter.trees."))
    and getattr(setting.type_info, "ge", None) is not None
}
ENUM_SETTINGS = {
    key: setting.choices
    for key, setting in iter_leaf_settings(Recipe)
    if setting.choices and key.startswith(("shape", "colors"))
}
PRESETS = [name for name in list_presets() if name != "heightmap"]


def hash_world(world):
    """Return the SHA-256 digest of the heights, weights, colors and instances of `world`."""
    instances = world.instances
    arrays = (world.height_m, *world.weights.values(), world.color, *vars(instances).values())
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()


@pytest.mark.parametrize("preset_name", PRESETS)
@pytest.mark.parametrize("seed", [2, 3])
def test_preset_satisfies_world_invariants(preset_name, seed):
    has_trees = Recipe.preset(preset_name).scatter.trees.count > 0
    world = generate(make_small_recipe(preset_name, seed=seed, scatter__trees__count=600 * has_trees))
    assert_world_invariants(world)
    assert not world.notes


@pytest.fixture(scope="module")
def base_world():
    """A world in which every numeric setting has an effect."""
    recipe = make_small_recipe(
        samples=129,
        shape__basis="white",
        shape__terraces=3,
        shape__falloff="round",
        shape__falloff_width=0.2,
        water__sea=True,
        scatter__trees__noise=0.5,
    )
    return generate(
        recipe.changed({"water.sea_level_m": 20, "scatter.trees.scale_min": 0.01, "scatter.trees.scale_max": 100})
    )


@pytest.mark.parametrize("key", NUMERIC_SETTINGS)
@pytest.mark.slow
def test_numeric_setting_affects_output_and_satisfies_invariants_at_its_bounds(key, base_world, pipeline):
    minimum, maximum = NUMERIC_SETTINGS[key].ge, 50_000 if key.endswith("count") else NUMERIC_SETTINGS[key].le
    is_zero_sentinel = key.endswith(("octaves", "density_km2", "water_max_m"))
    values = (minimum, maximum, 1)[: 2 + is_zero_sentinel]
    worlds = [pipeline.run(base_world.recipe.changed({key: value})) for value in values]
    for world in worlds:
        assert_world_invariants(world)
    assert len({hash_world(world) for world in (*worlds, base_world)}) > 1


@settings(max_examples=60)
@given(
    st.sampled_from(PRESETS),
    st.fixed_dictionaries(
        {"seed": st.integers(0, 2**31 - 1), "grid.aspect": st.floats(0.125, 3), "grid.size_m": st.floats(64, 200_000)},
        optional={
            key: (st.integers if isinstance(kind, inspect.IntType) else st.floats)(kind.ge, kind.le)
            for key, kind in NUMERIC_SETTINGS.items()
            if not key.endswith(("count", "scale_min")) and key != "erosion.scale_m"
        }
        | {key: st.sampled_from(choices) for key, choices in ENUM_SETTINGS.items()},
    ),
    st.sampled_from([33, 65, 101]),
    st.sampled_from([1.0, 1.0, 1.0, 0.7]),
)
@pytest.mark.slow
@pytest.mark.extended
def test_any_valid_recipe_satisfies_world_invariants(preset, overrides, sample_count, scale_fraction):
    # The cost grows with the square of the span per landscape scale, whose limit the test of the bounds covers.
    span_m = overrides["grid.size_m"] * max(overrides["grid.aspect"], 1)
    scale_m = max(scale_fraction * span_m, NUMERIC_SETTINGS["erosion.scale_m"].ge)
    try:
        recipe = make_small_recipe(preset, sample_count).changed(overrides | {"erosion.scale_m": scale_m})
    except InputError:
        assume(False)
    assert_world_invariants(generate(recipe))


def test_terrain_spans_the_maximum_sea_level():
    world = generate(make_small_recipe("continent", 65, water__sea_level_m=9000))
    assert world.height_m.min() < world.sea_level_m < world.height_m.max()


def test_zero_erosion_modifies_only_river_channels():
    recipe = make_small_recipe(erosion__strength=0)
    world, base_height_m = (
        generate(recipe),
        BaseHeightFunction(recipe.seed, recipe.shape, recipe.mountains, recipe.sample_grid).compute_height_m(
            recipe.sample_grid
        ),
    )
    rows, columns = np.nonzero(world.height_m != base_height_m)
    centerline_tree = KDTree(np.concatenate([river.points[:, [0, 2]] for river in world.rivers]))
    assert (
        0 < centerline_tree.query(np.column_stack([columns, rows]) * world.grid.cell_m)[0].max() < 8 * world.grid.cell_m
    )


@pytest.mark.parametrize("falloff", ["square", "round"])
@pytest.mark.parametrize("strength", [0, 1])
def test_island_border_is_below_sea_level(falloff, strength):
    world = generate(
        make_small_recipe("island", 129, shape__falloff=falloff, shape__falloff_width=0.05, erosion__strength=strength)
    )
    assert (
        max(world.height_m[[0, -1]].max(), world.height_m[:, [0, -1]].max()) < world.sea_level_m < world.height_m.max()
    )


def test_instances_satisfy_count_spacing_water_and_orientation_constraints(world):
    assert world.counts() == {"tree": 600, "bush": 300, "rock": 200}
    instances, kinds = world.instances, np.array(list(world.assets.values()))[world.instances.asset]
    x, y, z = instances.position_m.T
    radius_m = np.array([world.recipe.scatter_layers[kind].radius_m for kind in kinds])
    for first, second in KDTree(np.column_stack([x, z])).query_pairs(5):
        assert np.hypot(x[first] - x[second], z[first] - z[second]) >= radius_m[first] + radius_m[second]
    assert not sample_world_raster(world, np.isfinite(world.water_m), x, z).any()
    assert y == pytest.approx(
        sample_world_raster(world, world.height_m, x, z) - 0.25 * instances.scale * (kinds == "rock"), abs=1e-3
    )
    up = Rotation.from_quat(instances.rotation).apply([0, 1, 0])
    normal = np.column_stack([sample_world_raster(world, world.normals[..., axis], x, z) for axis in range(3)])
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    is_steep_rock = (kinds == "rock") & (normal[:, 1] < 0.97)
    assert (up[kinds == "tree", 1] > 0.99999).all()
    assert np.median(np.arccos(up[is_steep_rock, 1]) / np.arccos(normal[is_steep_rock, 1])) == pytest.approx(
        0.7, abs=0.05
    )
    assert ((up * normal)[is_steep_rock][:, [0, 2]].sum(axis=1) > 0).all()


def test_infeasible_instance_count_is_reduced_and_reported():
    world = generate(make_small_recipe(samples=65, scatter__trees__count=20_000, scatter__trees__radius_m=20))
    assert 200 < world.counts()["tree"] < 20_000
    assert f"Only {world.counts()['tree']:,} of 20,000 tree" in world.notes[0]


def test_terrain_types_assign_color_by_height():
    terrain_types = [{"up_to": 1, "color": [0, 0, 1]}, {"up_to": 0.5, "color": [1, 0, 0]}]
    world = generate(make_small_recipe("classic", 65, colors__terrain_types=terrain_types))
    assert ((world.color[..., 0] == 1) == (world.height_m <= world.height_m.min() + np.ptp(world.height_m) / 2)).all()


def test_moisture_table_assigns_color_by_moisture():
    table_entries = [{"wet_to": 0.5, "color": [1, 0, 0]}, {"color": [0, 1, 0]}]
    world = generate(
        make_small_recipe(samples=65, colors__style="moisture_table", colors__moisture_table=table_entries)
    )
    is_unambiguous = np.isnan(world.water_m) & (np.abs(world.maps["moisture"] - 0.5) > 0.01)
    assert ((world.color[..., 1] == 1) == (world.maps["moisture"] > 0.5))[is_unambiguous].all()


def test_instance_count_change_reruns_only_the_scatter_stage():
    pipeline, progress_messages = Pipeline(), []
    pipeline.run(make_small_recipe(samples=65))
    recipe = make_small_recipe(samples=65, scatter__trees__count=50)
    incremental_world = pipeline.run(recipe, lambda _, message: progress_messages.append(message))
    assert set(progress_messages) == {"Placing trees, bushes and rocks"}
    assert hash_world(incremental_world) == hash_world(generate(recipe))


def test_world_archive_round_trips_and_rejects_truncation(world):
    world.save(buffer := io.BytesIO())
    loaded = World.load(io.BytesIO(buffer.getvalue()))
    assert hash_world(loaded) == hash_world(world) and loaded.recipe == world.recipe
    assert all(
        (actual.points == expected.points).all() for actual, expected in zip(loaded.rivers, world.rivers, strict=True)
    )
    with pytest.raises(InputError, match="damaged"):
        World.load(io.BytesIO(buffer.getvalue()[:5000]))


def test_core_does_not_import_bpy():
    code = """
import importlib, pkgutil, sys, landwright.core as core
for module in pkgutil.walk_packages(core.__path__, "landwright.core."):
    importlib.import_module(module.name)
print("bpy" in sys.modules)"""
    assert run_python(code).stdout == "False\n"
