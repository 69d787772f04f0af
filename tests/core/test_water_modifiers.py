"""Tests of the modifiers `lake` and `river`, and of rivers that meet other edits, in a synthetic valley."""

import numpy as np
import pytest
from helpers.assertions import assert_hydrology_invariants
from helpers.edited_water import find_changed_water
from helpers.elevation_files import write_raster
from helpers.recipes import make_small_recipe
from helpers.world_queries import sample_world_raster
from landwright.core.geometry import water_mesh
from landwright.core.geometry.terrain_mesh import sample_mesh_height_m
from landwright.core.pipeline.graph import Pipeline
from PIL import Image

NO_INSTANCES = {f"scatter__{name}__count": 0 for name in ("trees", "bushes", "rocks")}
SOUTH_M, EAST_M = np.mgrid[-480:480:97j, -480:480:97j]
LAKE = {"kind": "lake", "name": "Tarn", "points_m": [[-200, 250]], "radius_m": 50, "falloff_m": 90}
LINE_M = [[250, 400], [250, 260], [250, 240], [250, 100]]
RIVER = {"kind": "river", "name": "Beck", "points_m": LINE_M, "width_m": 14, "radius_m": 10, "falloff_m": 50}


@pytest.fixture(scope="module", params=["imported", "frozen"])
def edit_valley(request, tmp_path_factory):
    """Return a function that applies modifiers to a valley whose river runs east along the middle."""
    directory, pipeline = tmp_path_factory.mktemp("valley"), Pipeline()
    path = write_raster(directory / "dem.tif", (100 - 0.01 * EAST_M + 0.08 * np.abs(SOUTH_M)).astype(np.float32))
    recipe = make_small_recipe("heightmap", 0, heightmap__file=path, water__rivers=0.3, **NO_INSTANCES)
    if request.param == "frozen":
        with (directory / "world.npz").open("wb") as file:
            pipeline.run(recipe).save(file)
        recipe = recipe.changed({"edits.frozen": directory / "world.npz"})

    def apply_modifiers(*modifiers):
        assert_hydrology_invariants(world := pipeline.run(recipe.changed({"modifiers": list(modifiers)})))
        return world

    return apply_modifiers


def get_distance_m(east_m, north_m):
    return np.hypot(EAST_M - east_m, SOUTH_M + north_m)


def find_drawn_river(world):
    return min(world.rivers, key=lambda river: np.hypot(*(river.points[0, ::2] - (730, 80))))


@pytest.mark.parametrize("elevation", [{}, {"elevation_m": 121.5}], ids=["automatic", "given"])
def test_a_lake_covers_its_radius_and_its_shore_holds_it(elevation, edit_valley):
    unedited, world = edit_valley(), edit_valley(LAKE | elevation)
    (lake,), distance_m = world.lakes, get_distance_m(-200, 250)
    assert lake.level_m == elevation.get("elevation_m", pytest.approx(120, abs=4))
    assert (world.water_m[distance_m < 40] == np.float32(lake.level_m)).all()
    assert np.abs(sample_world_raster(world, world.height_m, *lake.outline.T) - lake.level_m).max() < 0.01
    assert np.array_equal(world.height_m[distance_m > 140], unedited.height_m[distance_m > 140])


def test_a_lake_on_a_river_has_an_inflow_and_an_outflow(edit_valley):
    world = edit_valley(LAKE | {"points_m": [[150, 0]]})
    outflow = next(river for river in world.rivers if river.points[-1, 0] > 950)
    assert outflow.points[0, 1] == world.lakes[0].level_m and "lake:0" in [river.into for river in world.rivers]


def test_a_lake_across_the_border_keeps_its_water(edit_valley):
    world = edit_valley(LAKE | {"points_m": [[-200, 460]], "radius_m": 90})
    assert (world.water_m[get_distance_m(-200, 410) < 20] == np.float32(world.lakes[0].level_m)).all()


def test_each_patch_of_a_painted_lake_is_filled_to_its_own_level(edit_valley, tmp_path):
    distances_m = get_distance_m(-200, 250), get_distance_m(250, -250)
    Image.fromarray((distances_m[0] < 140) | (distances_m[1] < 110)).convert("L").save(tmp_path / "lake.png")
    world = edit_valley({"kind": "lake", "mask": str(tmp_path / "lake.png")})
    (north_m,), (south_m,) = (np.unique(world.water_m[d < r]) for d, r in zip(distances_m, (80, 50), strict=True))
    assert north_m > south_m + 1 and {north_m, south_m} == {np.float32(lake.level_m) for lake in world.lakes}


@pytest.mark.slow
def test_a_lake_on_a_steep_river_has_an_outflow(pipeline):
    recipe = make_small_recipe("highlands", 129, **NO_INSTANCES)
    unedited = pipeline.run(recipe)
    for river in sorted(unedited.rivers, key=lambda river: -np.ptp(river.points[:, 1]))[:4]:
        x_m, _, z_m, _ = river.points[len(river.points) // 2].tolist()
        world = pipeline.run(recipe.changed({"modifiers": [LAKE | {"points_m": [[x_m - 1024, 1024 - z_m]]}]}))
        index = min(
            range(len(world.lakes)), key=lambda i: np.hypot(*(world.lakes[i].outline.mean(axis=0) - (x_m, z_m)))
        )
        assert f"lake:{index}" in [other.into for other in world.rivers]
        assert any(other.points[0, 1] == world.lakes[index].level_m > other.points[-1, 1] for other in world.rivers)


@pytest.mark.parametrize("step", [1, -1], ids=["downhill", "uphill"])
def test_a_drawn_river_follows_its_line_downhill_and_continues_to_an_outlet(step, edit_valley):
    unedited, world = edit_valley(), edit_valley(RIVER | {"points_m": LINE_M[::step]})
    x_m, _, z_m, width_m = (river := find_drawn_river(world)).points.T
    assert np.abs(x_m[z_m < 370] - 730).max() < 7 and width_m[z_m < 370] == pytest.approx(14, rel=0.16)
    assert river.into.startswith("river") and np.isfinite(world.water_m[10:38, 72:75]).any(axis=1).all()
    is_far = ~find_changed_water(world, unedited, 80)
    assert np.array_equal(world.height_m[is_far], unedited.height_m[is_far])


def test_a_drawn_river_meets_its_elevations_and_a_drop_is_a_waterfall(edit_valley):
    _, level_m, z_m, _ = find_drawn_river(edit_valley(RIVER | {"elevations_m": [126, 122, 110, 104]})).points.T
    assert np.interp([150, 212, 248, 310], z_m, level_m) == pytest.approx([124, 122.2, 109.7, 107], abs=0.3)


def test_a_drawn_river_goes_around_locked_ground(edit_valley):
    lock = {"kind": "lock", "name": "Lock", "points_m": [[250, 250]], "radius_m": 40, "falloff_m": 10}
    is_locked, world = get_distance_m(250, 250) <= 40, edit_valley(lock, RIVER)
    assert np.array_equal(world.height_m[is_locked], edit_valley().height_m[is_locked])
    assert np.isnan(world.water_m[is_locked]).all() and find_drawn_river(world).points[-1, 2] > 380


def test_a_river_goes_around_flattened_ground(edit_valley):
    world = edit_valley(
        {"kind": "flatten", "points_m": [[150, 0]], "radius_m": 30, "falloff_m": 20, "elevation_m": 102}
    )
    is_level = get_distance_m(150, 0) <= 30
    assert world.height_m[is_level] == pytest.approx(102, abs=0.1) and np.isnan(world.water_m[is_level]).all()


def test_ground_that_is_lowered_across_a_river_becomes_a_pool(edit_valley):
    lowering = {"points_m": [[150, 0]], "radius_m": 60, "falloff_m": 20, "height_m": -4}
    unedited, world = edit_valley(), edit_valley(lowering)
    assert len(world.lakes) == 1 and world.lakes[0].level_m <= unedited.water_m[48, 63]
    assert (world.height_m - unedited.height_m)[get_distance_m(150, 0) < 55] == pytest.approx(-4, abs=0.1)
    assert np.array_equal(world.water_m[:, 80:], unedited.water_m[:, 80:], equal_nan=True)


def test_a_lake_and_a_river_without_a_place_are_reported(edit_valley):
    lock = {"kind": "lock", "name": "Lock", "points_m": [[0, 250]], "radius_m": 400}
    notes = " ".join(edit_valley(lock, LAKE, RIVER).notes)
    assert '"Tarn" is dry' in notes and '"Beck" has no line' in notes


def test_rivers_stay_above_a_mesh_of_step_4_on_cells_of_4_m(pipeline):
    world = pipeline.run(make_small_recipe(samples=193, grid__size_m=768, shape__relief_m=150, **NO_INSTANCES))
    assert world.rivers and water_mesh.needs_draping(world.grid, 4)
    mesh = water_mesh.build_draped_water_mesh(world, 4)
    (x_m, y_m, z_m), water_m = mesh.flat_m.T, world.water_m[mesh.nearest_samples]
    is_river = np.isfinite(water_m) & ~np.isin(water_m, np.float32([lake.level_m for lake in world.lakes]))
    assert (y_m >= sample_mesh_height_m(world, 4, x_m, z_m))[is_river].all()
