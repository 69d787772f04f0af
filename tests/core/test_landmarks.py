"""Tests of landmark stamping."""

import numpy as np
import pytest
from helpers.assertions import assert_world_invariants
from helpers.locality import assert_edit_is_local, find_changed_road_points
from helpers.recipes import make_small_recipe
from landwright.core.pipeline.graph import Pipeline
from landwright.core.raster.grid import Grid
from landwright.core.terrain.modifiers.context import LandscapeParameters, ModifierContext
from msgspec import structs
from PIL import Image


@pytest.mark.parametrize("kind", ["volcano", "mesa", "peak", "crater", "site"])
def test_landmark_has_its_profile_and_a_local_effect(kind, world, pipeline):
    landmark_height_m = {"site": 0, "crater": 60}.get(kind, 150)
    landmark = {"kind": kind, "east_m": -512, "north_m": -400, "radius_m": 250, "height_m": landmark_height_m}
    stamped_world = pipeline.run(make_small_recipe(landmarks=[landmark]))
    z, x = np.indices(world.height_m.shape) * 8.0
    normalized_radius, height_m = np.hypot(x - 512, z - 1424) / 250, stamped_world.height_m
    base_m, peak_m = world.height_m[normalized_radius < 1].mean(), height_m[normalized_radius < 1].max()
    if kind == "site":
        assert np.ptp(height_m[normalized_radius < 1]) < 0.01
    elif kind == "crater":
        assert np.median(height_m[abs(normalized_radius - 0.68) < 0.03]) - height_m[
            normalized_radius < 0.1
        ].mean() == pytest.approx(60, rel=0.2)
    else:
        assert peak_m - base_m == pytest.approx(150, rel=0.12)
        assert (peak_m - height_m[normalized_radius < 0.04].min() > 12) == (kind == "volcano") or kind == "peak"
    assert stamped_world.biomes[int(stamped_world.maps["biome"][178, 73])] in (
        kind.title().replace("Site", "Default"),
        "Lava Flow",
    )
    assert np.mean(height_m[normalized_radius > 2] == world.height_m[normalized_radius > 2]) > 0.75
    assert_world_invariants(stamped_world)


def test_moving_a_landmark_reuses_cached_erosion():
    pipeline, progress_messages = Pipeline(), []
    pipeline.run(make_small_recipe(samples=65, landmarks=[{"east_m": 0}]))
    pipeline.run(
        make_small_recipe(samples=65, landmarks=[{"east_m": 100}]), lambda _, message: progress_messages.append(message)
    )
    assert progress_messages[0] == "Applying modifiers"


@pytest.mark.parametrize("kind", ["peak", "mesa"])
def test_a_low_landmark_on_the_summit_lowers_nothing(kind, world, pipeline):
    row, column = np.unravel_index(world.height_m.argmax(), world.height_m.shape)
    landmark = {"kind": kind, "east_m": 8 * int(column) - 1024, "north_m": 1024 - 8 * int(row), "height_m": 50}
    edited = pipeline.run(make_small_recipe(landmarks=[landmark]))
    assert (edited.height_m - world.height_m)[world.height_m > 0.8 * world.height_m.max()].min() > -1e-3
    assert kind != "peak" or edited.height_m.max() > world.height_m.max() + 35


@pytest.mark.slow
def test_moving_the_mesa_of_the_continent_is_local_and_a_painted_coast_holds(tmp_path):
    pipeline, recipe = Pipeline(), make_small_recipe("continent", 385)
    volcano, mesa = recipe.landmarks
    moved = recipe.changed({"landmarks": [volcano, structs.replace(mesa, east_m=mesa.east_m + 50)]})
    east_m, south_m = recipe.sample_grid.get_positions_m()
    distance_m = np.hypot(east_m - 8192 - mesa.east_m, 6144 - south_m - mesa.north_m)
    edited, world = pipeline.run(moved), pipeline.run(recipe)
    assert assert_edit_is_local(distance_m < 1.9 * mesa.radius_m + 50, edited, world) > 0.6
    # The detours around the volcano, and all else in the west, stay.
    assert (find_changed_road_points(edited, world)[:, 0] > 8192).all()
    assert len(world.settlements) == recipe.settlements.count

    Image.fromarray(np.pad(np.full((40, 24), 255, np.uint8), ((4, 4), (4, 36)))).save(path := tmp_path / "land.png")
    world = pipeline.run(recipe.changed({"masks.land": path, "settlements.count": 0, "grid.samples": 129}))
    assert (world.height_m[:, 65:] < 0).all() and "Volcano" in world.biomes


def test_a_site_in_the_desert_is_level_sand_without_instances():
    recipe = make_small_recipe("desert", 129, landmarks=[{"kind": "site", "radius_m": 200, "height_m": 0}])
    world = Pipeline(is_incremental=False).run(recipe)
    east_m, south_m = world.grid.get_positions_m()
    is_inside = np.hypot(east_m - 1536, south_m - 1536) < 200
    assert np.ptp(world.height_m[is_inside]) < 0.01 and "Site" not in world.biomes
    assert world.weights["Grass"][is_inside].mean() < 20
    assert np.hypot(*(world.instances.position_m[:, ::2] - 1536).T).min() > 200


def test_a_fill_on_the_fine_grid_reaches_that_of_the_coarse_grid_despite_a_notch():
    def fill_valley(cell_m, coarse_fill):
        grid = Grid(160 // cell_m + 1, 160 // cell_m + 1, float(cell_m))
        east_m, south_m = grid.get_positions_m()
        ground_m = (0.5 * np.abs(east_m - 84) - 0.01 * south_m + 30 * (south_m == 0)).astype(np.float32)
        dam_m = np.where((np.abs(south_m - 120) < 20) & (np.abs(east_m - 84) > 1), 15, -99).astype(np.float32)
        context = ModifierContext(
            None, LandscapeParameters(None, 1.0, None), grid, *[ground_m] * 2, {}, None, coarse_fill
        )
        return context.fill_dammed_valleys(np.maximum(ground_m, dam_m))[48 // cell_m, 84 // cell_m], context.fill

    assert fill_valley(2, None)[0] < 1
    coarse_level_m, coarse_fill = fill_valley(8, None)
    assert fill_valley(2, coarse_fill)[0] == pytest.approx(coarse_level_m, abs=0.1)
