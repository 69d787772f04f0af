"""Tests of climate, biomes, dunes and land cover: plausibility, locality and independence of the resolution."""

import time
from dataclasses import replace

import numpy as np
import pytest
from helpers.assertions import assert_heights_match_relief, assert_world_invariants
from helpers.recipes import make_small_recipe
from helpers.world_queries import collect_instance_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core import Recipe, generate
from landwright.core.ecology.albedo import build_palette
from landwright.core.ecology.biome_weights import BiomeWeights
from landwright.core.ecology.cover_statistics import compute_cover_statistics, compute_overview
from landwright.core.ecology.regional_climate import compute_regional_climate
from landwright.core.ecology.scatter_density import DensityRule
from landwright.core.ecology.surface import SurfaceParameters, compute_surface, get_surface_halo
from landwright.core.graph.blocks import get_covering_window
from landwright.core.graph.rasters import crop_rasters
from landwright.core.hydrology.layers import WaterClass, WaterLayers
from landwright.core.raster.grid import Grid
from landwright.core.terrain.geology import Geology
from PIL import Image, ImageDraw
from scipy import ndimage

BIOME_RECIPE = Recipe().changed({"climate.biomes": True, "climate.latitude_c": 25, "scatter.bushes.water_max_m": 400})


def make_hills(grid, scale_m, relief_m, rill_depth_m=0.0):
    """Return the WaterLayers of sinusoidal hills, with lakes in the hollows and rills 1.6 m apart."""
    east_m, south_m = (axis_m.astype(float) for axis_m in grid.get_positions_m())
    height_m = relief_m * (0.5 + 0.5 * np.sin(22 * east_m / scale_m) * np.sin(17 * south_m / scale_m)) ** 1.5
    height_m = (height_m + rill_depth_m * np.sin(3.9 * east_m + np.sin(south_m))).astype(np.float32)
    is_wet = height_m < 0.02 * relief_m
    surface_m = np.where(is_wet, np.float32(0.02 * relief_m), np.float32(np.nan))
    water_class = np.where(is_wet, WaterClass.LAKE, WaterClass.DRY).astype(np.uint8)
    catchment_m2 = np.full(grid.shape, 30 * grid.cell_m, np.float32)
    return WaterLayers(grid, height_m, surface_m, water_class, is_wet.astype(np.uint16), catchment_m2)


def make_parameters(recipe, coarse):
    """Return the SurfaceParameters of the world whose coarse water is `coarse`."""
    scale_m, cover = coarse.grid.span_m, recipe.cover
    regional = compute_regional_climate(
        1, coarse, coarse.grid.size_m, scale_m, None, cover.moisture, cover.moisture_scale_m, recipe.climate
    )
    rules = {name: DensityRule.from_layer(name, layer) for name, layer in recipe.scatter_layers.items()}
    statistics = compute_cover_statistics(1, compute_overview(1, coarse, regional, recipe.biomes), cover)
    palette, geology = build_palette(recipe.colors, recipe.biomes, (), None), Geology(1, recipe.erosion, scale_m)
    return SurfaceParameters(1, cover, recipe.biomes, rules, geology, palette, regional, statistics)


def make_hill_parameters(recipe, scale_m, relief_m):
    return make_parameters(recipe, make_hills(Grid(129, 129, scale_m / 128), scale_m, relief_m))


def compute_rasters(parameters, water, block=None):
    """Return every raster of the surface of `block`, by name."""
    surface = compute_surface(
        parameters, block or water.grid, water, 0 * water.height_m, None, {}, None, None, None, None
    )
    rasters = surface.weights | surface.maps | surface.scatter_ground.densities
    return rasters | {"color": surface.color, "biome": surface.scatter_ground.biome_index}


def find_differences(first, second):
    """Return the mask of the samples at which any raster differs. An absent raster is zero."""
    masks = [np.atleast_3d(first.get(name, 0) != second.get(name, 0)).any(axis=2) for name in first | second]
    return np.any(masks, axis=0)


def get_land_fraction(world, layer):
    return world.weights[layer][np.isnan(world.water_m)].mean() / 255


@pytest.mark.parametrize(("scale_m", "cell_m"), [(2048, 0.5), (2048, 8), (2048, 12.5), (16_384, 2), (16_384, 64)])
def test_surface_of_a_block_equals_that_part_of_a_larger_block(scale_m, cell_m):
    parameters = make_hill_parameters(BIOME_RECIPE, scale_m, 0.15 * scale_m)
    halo = get_surface_halo(scale_m, parameters.density_rules, cell_m)
    water = make_hills(Grid(halo + 60, halo + 60, cell_m), scale_m, 0.15 * scale_m, 0.1)
    slices = np.s_[5:30, 20:50]
    block = water.grid.crop(*slices)
    window = crop_rasters(water, water.grid, get_covering_window(water.grid, block, halo))
    expected = {name: values[slices] for name, values in compute_rasters(parameters, water).items()}
    assert not find_differences(compute_rasters(parameters, window, block), expected).any()


@pytest.mark.parametrize(("scale_m", "cell_m"), [(2048, 2), (2048, 12.5), (16_384, 4), (16_384, 10.7), (16_384, 64)])
def test_edit_changes_the_surface_only_within_the_radius_left_to_it(scale_m, cell_m):
    parameters = make_hill_parameters(BIOME_RECIPE, scale_m, 0.15 * scale_m)
    water = make_hills(Grid(129, 129, cell_m), scale_m, 0.15 * scale_m)
    edited = replace(water, height_m=water.height_m.copy(), water_class=water.water_class.copy())
    edited.height_m[64, 64], edited.water_class[64, 64] = 5000, WaterClass.RIVER
    changed = np.argwhere(find_differences(compute_rasters(parameters, water), compute_rasters(parameters, edited)))
    assert 0 < np.abs(changed - 64).max() <= max(100 / cell_m, 8) - 5


def test_cover_has_the_same_coverage_and_no_speckle_on_a_finer_and_rougher_grid():
    parameters = make_hill_parameters(Recipe(), 2048, 230)
    coarse, fine = (
        compute_rasters(parameters, make_hills(Grid(count, count, cell_m), 2048, 230, rill_depth_m))
        for count, cell_m, rill_depth_m in ((101, 2.0, 0.0), (501, 0.4, 0.15))  # These rills have a slope of 0.6.
    )
    assert coarse["Rock"].mean() > 20 and coarse["Snow"].mean() > 20
    for layer in ("Rock", "Snow", "Grass", "ForestFloor"):
        assert np.abs(fine[layer][::5, ::5].astype(int) - coarse[layer]).mean() < 16, layer


def test_warm_plain_has_trees_and_no_snow():
    world = generate(make_small_recipe(samples=65, shape__relief_m=5))
    assert not world.weights["Snow"].any() and world.counts()["tree"] == 600


@pytest.mark.parametrize("size_m", [20_000, 200_000])
@pytest.mark.slow
@pytest.mark.extended
def test_wide_world_has_its_relief_trees_and_little_snow(size_m):
    world = generate(make_small_recipe(samples=65, grid__size_m=size_m))
    assert_heights_match_relief(world)
    assert get_land_fraction(world, "Snow") < 0.15 < get_land_fraction(world, "ForestFloor")
    assert world.counts()["tree"] == 600


@pytest.mark.parametrize("preset", ["highlands", "alpine", "continent"])
def test_mountain_preset_has_snow_above_its_forest(preset):
    world = generate(make_small_recipe(preset, 129))
    snow_m, forest_m = (world.height_m[world.weights[layer] > 127] for layer in ("Snow", "ForestFloor"))
    assert len(snow_m) > 10 and np.median(snow_m) > np.quantile(forest_m, 0.95)


def test_plateau_with_a_deep_gorge_is_mostly_below_the_lines():
    water = make_hills(Grid(129, 129, 16.0), 2048, 60)
    water.height_m[:, 60:64], water.water_class[:, 60:64] = -400, WaterClass.DRY
    rasters = compute_rasters(make_parameters(Recipe(), water), water)
    assert rasters["Snow"].mean() < 0.3 * 255 and rasters["tree"].any()


def test_snow_line_of_very_high_mountains_is_near_freezing():
    water = make_hills(Grid(129, 129, 1500.0), 192_000, 8000)
    rasters = compute_rasters(make_parameters(Recipe(), water), water)
    assert (rasters["Snow"][rasters["temperature_c"] < -9] > 127).mean() > 0.9
    assert rasters["temperature_c"][rasters["tree"] > 0].min() > -6


@pytest.mark.parametrize(("key", "layer", "sign"), [("snow_line", "Snow", -1), ("tree_line", "ForestFloor", 1)])
def test_line_setting_moves_its_layer_monotonically(key, layer, sign):
    water = make_hills(Grid(129, 129, 16.0), 2048, 200)
    recipes = (Recipe().changed({f"cover.{key}": line}) for line in (0.0, 0.3, 0.6, 1.5)[::sign])
    coverages = [compute_rasters(make_parameters(recipe, water), water)[layer].mean() for recipe in recipes]
    assert coverages[0] < 1 and (np.diff(coverages) > 0).all()


def test_flow_and_moisture_follow_a_painted_river(tmp_path, pipeline):
    image = Image.new("L", (256, 256))
    ImageDraw.Draw(image).line([(30, 60), (150, 90), (200, 200)], 255, 3)
    image.save(tmp_path / "river.png")
    dry, wet = (
        pipeline.run(make_small_recipe(water__rivers=0, water__lakes=0, masks__rivers=path))
        for path in ("", str(tmp_path / "river.png"))
    )
    is_river = np.isfinite(wet.water_m)
    for name, min_gain in (("flow", 0.3), ("moisture", 0.08)):
        assert np.median((wet.maps[name] - dry.maps[name])[is_river]) > min_gain, name


@pytest.mark.parametrize(("preset", "biome"), [("highlands", "desert"), ("desert", "marsh")])
def test_biome_stroke_changes_nothing_far_from_it(preset, biome, tmp_path, pipeline):
    recipe, worlds = make_small_recipe(preset, scatter__trees__count=600 * (preset != "desert")), []
    for discs in ([(20, 20, 90, 90)], [(20, 20, 90, 90), (150, 300, 210, 360)]):
        image = Image.new("L", (512, 512))
        for disc in discs:
            ImageDraw.Draw(image).ellipse(disc, 255)
        image.save(path := tmp_path / f"{len(discs)}.png")
        worlds.append(pipeline.run(recipe.changed({f"biomes.{biome}.mask": path})))
    before, after = ({"height": world.height_m, "color": world.color, **world.weights} for world in worlds)
    pixel_m, cell_m = worlds[0].grid.span_m / 512, worlds[0].grid.cell_m
    changed_m = np.argwhere(find_differences(before, after))[:, ::-1] * cell_m
    moved_m = [(row[1], row[3]) for row in collect_instance_rows(worlds[0]) ^ collect_instance_rows(worlds[1])]
    distances_m = np.hypot(*(np.array([*changed_m, *moved_m]) - np.multiply((180.5, 330.5), pixel_m)).T)
    assert len(changed_m) > 100 and distances_m.max() < 30.5 * pixel_m + 100
    assert_world_invariants(worlds[1])


def test_dunes_lie_across_the_wind_on_flat_desert(pipeline):
    flat, dunes = (
        pipeline.run(make_small_recipe("desert", climate__wind_deg=270, biomes__desert__dunes_m=height_m))
        for height_m in (0, 15)
    )
    offset_m, is_steep = dunes.height_m - flat.height_m, ndimage.minimum_filter(flat.maps["slope_deg"] > 25, 7)
    south_rise_m, east_rise_m = (np.abs(np.diff(offset_m, axis=axis)).mean() for axis in range(2))
    assert 10 < offset_m.max() < 25 and east_rise_m > 1.3 * south_rise_m and not offset_m[is_steep].any()


@settings(max_examples=20)
@given(st.integers(0, 2**31 - 1), st.integers(1, 64), st.integers(0, 9))
def test_biome_weights_sum_to_one_and_favor_the_nearest_climate(seed, climate_count, overlay_count):
    random = np.random.default_rng(seed)
    temperature_c, moisture = random.random((2, 9, 9), np.float32) * np.array([[[20]], [[1]]], np.float32)
    table = np.column_stack([np.arange(climate_count) + 1, random.random((climate_count, 2)) * (20, 1)])
    weights = BiomeWeights.create_default((9, 9))
    weights.assign_climates(temperature_c, moisture, np.full((9, 9), 30, np.float32), table)
    distances = np.hypot(temperature_c[..., None] - table[:, 1], 30 * (moisture[..., None] - table[:, 2]))
    assert (weights.select_biomes(moisture)[1] == distances.argmin(axis=2) + 1).all()
    for index in random.integers(1, 65, overlay_count):
        weights.composite_biome(int(index), random.uniform(-1, 1.2, (9, 9)))
    assert weights.weights.sum(axis=2) == pytest.approx(1, abs=1e-5)


def test_cost_of_biomes_does_not_grow_with_their_number():
    water = make_hills(Grid(257, 257, 8.0), 2048, 300)

    def measure_time_s(biome_count):
        biomes = [
            {"name": f"B{i}", "place": "climate", "temperature_c": 24 * i / biome_count, "moisture": 0.3 + i % 4 / 10}
            for i in range(biome_count)
        ]
        parameters, times_s = make_parameters(BIOME_RECIPE.changed({"biomes": biomes}), water), []
        for _ in range(4):
            start_s = time.thread_time()
            compute_rasters(parameters, water)
            times_s.append(time.thread_time() - start_s)
        return min(times_s)

    assert measure_time_s(64) < 3 * measure_time_s(4)
