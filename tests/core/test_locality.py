"""Bit-for-bit equalities of generated worlds, on small blocks, and the locality of edits."""

import numpy as np
import pytest
from helpers.assertions import assert_world_invariants
from helpers.locality import MIN_REACH_CELLS, MIN_REACH_M, assert_equal_outside, assert_equal_worlds
from helpers.recipes import make_small_recipe
from helpers.world_queries import find_dry_samples
from landwright.core import generate
from landwright.core.graph.equality import is_equal
from landwright.core.numerics import parallel
from landwright.core.pipeline.graph import Pipeline
from landwright.core.pipeline.region import crop_world, snap_region
from PIL import Image
from scipy.ndimage import distance_transform_edt

BLOCK_SIZE = 64
NO_INSTANCES = {f"scatter.{name}.count": 0 for name in ("trees", "bushes", "rocks")}
EDITS = {
    "modifiers": [{"points_m": [[-120, 0]], "radius_m": 10, "falloff_m": 50, "height_m": 12}],
    "paths": [{"points_m": [[-200, -150], [0, -60], [180, -120]]}],
}


def make_recipe(**overrides):
    """Return a recipe with one detail level, and 3 x 3 blocks on the world's grid."""
    return make_small_recipe(samples=193, grid__size_m=768, shape__relief_m=150, **overrides)


def generate_in_blocks(recipe, region_m=None):
    return Pipeline(is_incremental=False, block_size=BLOCK_SIZE).run(recipe, region_m=region_m)


@pytest.fixture(scope="module")
def edited_world():
    return generate_in_blocks(make_recipe(**EDITS))


@pytest.mark.parametrize("thread_count", [1, 5])
def test_the_thread_count_does_not_change_the_world(thread_count, edited_world, monkeypatch):
    monkeypatch.setattr(parallel, "get_thread_count", lambda: thread_count)
    assert_equal_worlds(generate_in_blocks(edited_world.recipe), edited_world)


@pytest.mark.parametrize("region_m", [(0, 0, 256, 256), (230, 301, 560, 768)])
def test_a_region_equals_that_window_of_the_full_world(region_m, edited_world):
    expected = crop_world(edited_world, snap_region(region_m, edited_world.grid))
    assert len(expected.instances)
    assert_equal_worlds(generate_in_blocks(edited_world.recipe, region_m), expected)


def test_a_region_without_instances_computes_only_nearby_blocks():
    pipeline = Pipeline(is_incremental=False, block_size=32)
    pipeline.run(make_recipe().changed(NO_INSTANCES), region_m=(0, 0, 40, 40))
    assert max(max(block) for _, block in pipeline.executor.computed_tasks if block) < 4  # Of 6 per side.


def test_an_incremental_update_equals_a_fresh_run(edited_world):
    pipeline = Pipeline(block_size=BLOCK_SIZE)
    unedited_world = pipeline.run(make_recipe())
    pipeline.run(make_recipe(modifiers=[EDITS["modifiers"][0] | {"points_m": [[100, 200]]}], cover__forest=0.2))
    assert_equal_worlds(pipeline.run(edited_world.recipe), edited_world)
    assert_equal_worlds(pipeline.run(make_recipe()), unedited_world)
    pipeline.run(make_recipe())
    assert not pipeline.executor.computed_tasks


def compute_distance_m(world, center_m):
    east_m, south_m = world.grid.get_positions_m()
    return np.hypot(east_m - center_m[0], south_m - center_m[1])


def add_raise(world, center_m, height_m, radius_m, falloff_m):
    """Return the recipe of `world` with a modifier at `center_m`, which counts from the north-west corner."""
    point_m = [center_m[0] - world.grid.size_m[0] / 2, world.grid.size_m[1] / 2 - center_m[1]]
    modifier = {"points_m": [point_m], "height_m": height_m, "radius_m": radius_m, "falloff_m": falloff_m}
    return world.recipe.changed({"modifiers": [modifier]})


@pytest.mark.parametrize(("preset", "height_m"), [("highlands", 40), ("hills", -15), ("desert", 25), ("volcano", 60)])
@pytest.mark.slow
def test_raise_on_dry_land_is_exact_and_local(preset, height_m):
    pipeline = Pipeline(block_size=BLOCK_SIZE)
    # On a landmark that has changed a river, a hill may change it again.
    unedited = pipeline.run(make_small_recipe(preset, 193, seed=4, landmarks=[]))
    cell_m = unedited.grid.cell_m
    center_m = [index * cell_m for index in find_dry_samples(unedited)[0][::-1]]
    edited = pipeline.run(add_raise(unedited, center_m, height_m, 2.5 * cell_m, 5 * cell_m))
    computed_blocks = {block for name, block in pipeline.executor.computed_tasks if block and name == "cover"}

    distance_m = compute_distance_m(unedited, center_m)
    assert (edited.height_m - unedited.height_m)[distance_m <= 2.5 * cell_m] == pytest.approx(height_m, abs=0.1)
    assert_equal_outside(distance_m <= 7.5 * cell_m + max(MIN_REACH_M, MIN_REACH_CELLS * cell_m), edited, unedited)
    assert 1 <= len(computed_blocks) <= 4 and all(
        not n.startswith("erode") for n, _ in pipeline.executor.computed_tasks
    )
    assert_equal_worlds(pipeline.run(unedited.recipe), unedited)


@pytest.mark.slow
def test_oblong_worlds_have_the_same_extent_and_water_at_two_resolutions():
    coarse, fine = (generate(make_small_recipe(samples=count, grid__aspect=1.3)) for count in (129, 257))
    assert coarse.grid.size_m == fine.grid.size_m and coarse.rivers
    assert [lake.level_m for lake in coarse.lakes] == [lake.level_m for lake in fine.lakes]
    assert [river.into for river in coarse.rivers] == [river.into for river in fine.rivers]


@pytest.mark.slow
def test_raise_on_a_river_changes_only_the_corridors_of_changed_rivers_and_lakes():
    pipeline = Pipeline(block_size=BLOCK_SIZE)
    unedited = pipeline.run(make_small_recipe("hills", 193, seed=4))
    cell_m, points = unedited.grid.cell_m, max((river.points for river in unedited.rivers), key=len)
    center_m = points[len(points) // 2, ::2].tolist()
    edited = pipeline.run(add_raise(unedited, center_m, 12, 20, 60))

    is_changed = np.nan_to_num(edited.water_m) != np.nan_to_num(unedited.water_m)
    old_points, new_points = ({tuple(p) for river in w.rivers for p in river.points} for w in (unedited, edited))
    for x_m, _, z_m, _ in old_points ^ new_points:
        is_changed[round(z_m / cell_m), round(x_m / cell_m)] = True
    is_exempt = distance_transform_edt(~is_changed) * cell_m <= MIN_REACH_M
    is_exempt |= compute_distance_m(unedited, center_m) <= 80 + MIN_REACH_M
    assert old_points != new_points and is_exempt.mean() < 0.3
    assert_equal_outside(is_exempt, edited, unedited)
    assert_world_invariants(edited)


def test_a_stroke_on_a_biome_mask_is_local(tmp_path):
    pipeline, pixels, worlds = Pipeline(block_size=BLOCK_SIZE), np.zeros((64, 64), np.uint8), []
    for index, (stroke, level) in enumerate([(np.s_[36:56, 30:56], 128), (np.s_[4:12, 4:12], 255)]):
        pixels[stroke] = level
        Image.fromarray(pixels).save(path := tmp_path / f"{index}.png")
        worlds.append(pipeline.run(make_recipe().changed({"biomes.desert.mask": str(path)})))
    assert not is_equal(worlds[0].weights, worlds[1].weights)
    assert_equal_outside(np.maximum(*worlds[0].grid.get_positions_m()) <= 144 + MIN_REACH_M, *worlds)
