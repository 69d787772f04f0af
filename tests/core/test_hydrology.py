"""Tests of the laws of rivers and lakes, on synthetic terrain."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core.config.sections.terrain import ErosionSettings
from landwright.core.config.sections.water import WaterSettings
from landwright.core.graph.equality import is_equal
from landwright.core.graph.rasters import Raster, crop_rasters
from landwright.core.hydrology import features, surfaces
from landwright.core.hydrology.drainage import route_drainage
from landwright.core.hydrology.editing.edited_water import edit_water
from landwright.core.hydrology.editing.water_index import WaterIndex
from landwright.core.hydrology.editing.water_network import WaterNetwork
from landwright.core.hydrology.layers import WaterClass
from landwright.core.hydrology.network import compute_hydrology, prepare_terrain
from landwright.core.hydrology.parameters import HydrologyParameters
from landwright.core.hydrology.rasterization import rasterize_channels
from landwright.core.hydrology.river_profiles import export_rivers
from landwright.core.raster.grid import Grid
from landwright.core.terrain.geology import Geology
from landwright.core.terrain.layers import TerrainLayers
from scipy import ndimage
from scipy.spatial.distance import pdist, squareform

COARSE_GRID = Grid(129, 129, 8.0)
FINE_GRID = Grid(513, 513, 2.0)


def make_valley(gradient=0.006, wall_slope=0.012, basin_m=0.0, base_m=100.0):
    """Return the height function of a valley that descends eastward along z = 512, with a basin at x = 640."""

    def compute_height_m(x_m, z_m):
        basin = np.maximum(1 - ((x_m - 640) / 130) ** 2 - ((z_m - 512) / 110) ** 2, 0)
        floor_m = base_m + gradient * (1024 - x_m) - basin_m * basin
        return floor_m + wall_slope * np.abs(z_m - 512) + 2e-4 * (z_m - 512) ** 2

    return compute_height_m


def sample_terrain(compute_height_m, grid):
    return TerrainLayers.from_heights(grid, compute_height_m(*grid.get_positions_m()).astype(np.float32))


def solve_hydrology(compute_height_m, seed=1, **water):
    geology = Geology(seed, ErosionSettings(), 2048.0)
    parameters = HydrologyParameters(seed, COARSE_GRID.size_m, 2048.0, WaterSettings(**water), 1.0, geology, True)
    terrain = prepare_terrain(sample_terrain(compute_height_m, COARSE_GRID), None, None, None, parameters)
    return compute_hydrology(terrain, parameters), parameters


def carve_window(compute_height_m, hydrology, parameters, window=FINE_GRID):
    coarse = surfaces.CoarseGround.from_hydrology(hydrology, sample_terrain(compute_height_m, COARSE_GRID))
    selected = hydrology.features.select_window(window)
    return surfaces.carve_terrain(sample_terrain(compute_height_m, window), selected, coarse, None, parameters)


def list_rivers(hydrology, min_width_m=0.0):
    return export_rivers(hydrology.rivers, min_width_m)


def get_longest_river(hydrology):
    return max((river.points for river in list_rivers(hydrology)), key=len)


def measure_sinuosity(points):
    return np.hypot(*np.diff(points[:, [0, 2]], axis=0).T).sum() / np.hypot(*(points[-1] - points[0])[[0, 2]])


@settings(max_examples=20)
@given(seed=st.integers(0, 999), base_m=st.sampled_from([0, 9000]))
def test_every_cell_drains_downhill_and_the_outlets_receive_all_runoff(seed, base_m):
    height_m = (base_m + np.random.default_rng(seed).integers(0, 9, (12, 17))).astype(np.float32)
    drainage = route_drainage(height_m, np.zeros(height_m.shape, bool))
    receiver, spill_m = drainage.receiver, drainage.spill_m
    assert (spill_m.ravel()[receiver] <= spill_m.ravel())[receiver >= 0].all()
    assert drainage.compute_upstream_sum(np.ones(height_m.shape)).ravel()[receiver < 0].sum() == height_m.size
    expected_m = np.pad(np.full((10, 15), np.inf), 1) + height_m
    for _ in range(height_m.size):  # The least surface above the ground that has no depression.
        expected_m = np.maximum(height_m, ndimage.minimum_filter(expected_m, 3))
    assert spill_m == pytest.approx(expected_m, abs=1e-5)


@settings(max_examples=8)
@given(seed=st.integers(0, 999), gradient=st.sampled_from([0.002, 0.03, 0.3]))
def test_water_runs_downhill_above_its_bed(seed, gradient):
    valley = make_valley(gradient, wall_slope=2 * gradient)
    hydrology, parameters = solve_hydrology(valley, seed)
    water = carve_window(valley, hydrology, parameters, grid := Grid(257, 257, 4.0))
    for river in list_rivers(hydrology, grid.cell_m):
        x_m, y_m, z_m, width_m = river.points.T
        depth_m = y_m - grid.sample_bilinear(water.height_m, x_m, z_m)
        assert (np.diff(y_m) <= 0).all() and (depth_m > 0).all() and np.mean(depth_m > 1 + width_m / 2) < 0.1
    assert ndimage.label(water.water_class == WaterClass.RIVER, np.ones((3, 3)))[1] <= len(hydrology.channels)


def test_discharge_adds_at_a_confluence():
    def compute_height_m(x_m, z_m):  # Two valleys that join at x = 600.
        return 0.08 * (1024 - x_m) + 0.4 * np.abs(np.abs(z_m - 512) - 0.5 * np.maximum(600 - x_m, 0))

    trunk, tributary = solve_hydrology(compute_height_m, rivers=0.3)[0].channels[:2]
    assert tributary.into == "river:0"
    (junction,) = np.flatnonzero((trunk.points[:, :2] == tributary.points[-1, :2]).all(axis=1))
    above_m2, below_m2 = trunk.points[[junction - 15, junction + 25], features.CATCHMENT]
    assert below_m2 == pytest.approx(above_m2 + tributary.points[-15, features.CATCHMENT], rel=0.2)
    assert tributary.points[-1, features.LEVEL] == trunk.points[junction, features.LEVEL]


@pytest.mark.parametrize("seed", range(4))
def test_meanders_grow_and_never_cross(seed):
    rivers = [get_longest_river(solve_hydrology(make_valley(), seed, meander=amount)[0]) for amount in (0, 0.15, 1)]
    straight, young, old = map(measure_sinuosity, rivers)
    assert straight < 1.02 < young < old and old > 1.3
    points = rivers[-1]
    separation_m = 2.0 * squareform(pdist(np.arange(len(points))[:, None]))
    gap_m = squareform(pdist(points[:, [0, 2]]))
    assert (gap_m > 0.5 * points[:, 3])[separation_m > 6 * points[:, 3].max()].all()


def test_valley_walls_confine_meanders():
    open_m, confined_m = (
        np.abs(get_longest_river(solve_hydrology(make_valley(wall_slope=slope))[0])[:, 2] - 512).max()
        for slope in (0.012, 0.5)
    )
    assert confined_m < 15 < 30 < open_m


def test_bends_are_deeper_on_the_outside():
    hydrology, parameters = solve_hydrology(valley := make_valley(), river_width_m=22.0)
    height_m = carve_window(valley, hydrology, parameters).height_m
    points = hydrology.channels[0].points
    points = points[np.hypot(points[:, features.BEND_X], points[:, features.BEND_Z]) > 0.6]
    offset_m = 0.8 * points[:, [features.BEND_X, features.BEND_Z]] * points[:, [features.HALF_WIDTH]]
    inner_m, outer_m = (FINE_GRID.sample_bilinear(height_m, *(points[:, :2] + s * offset_m).T) for s in (1, -1))
    assert np.mean(inner_m > outer_m + 0.1) > 0.9


def test_a_confined_river_is_narrower_and_its_width_varies():
    open_m, confined_m = (
        get_longest_river(solve_hydrology(make_valley(wall_slope=slope), meander=0.0)[0])[-250:, 3]
        for slope in (0.012, 0.8)
    )
    assert confined_m.mean() < 0.85 * open_m.mean() and open_m.max() > 1.5 * open_m.min()


def test_incision_spreads_up_a_gully():
    hydrology, parameters = solve_hydrology(valley := make_valley(gradient=0.2, wall_slope=0.5), meander=0.0)
    terrain, (x_m, z_m) = sample_terrain(valley, FINE_GRID), FINE_GRID.get_positions_m()
    is_gully, is_slope = x_m % 64 == 0, np.abs(np.abs(z_m - 512) - 22) < 3
    terrain = replace(terrain, catchment_m2=np.where(is_gully, np.float32(5000), np.float32(4)))
    coarse = surfaces.CoarseGround.from_hydrology(hydrology, sample_terrain(valley, COARSE_GRID))
    cut_m = terrain.height_m - surfaces.carve_terrain(terrain, hydrology.features, coarse, None, parameters).height_m
    assert np.median(cut_m[is_gully & is_slope]) > 0.5 > 0.1 > np.median(cut_m[(x_m % 64 == 32) & is_slope])


def test_waterfalls_lie_at_the_downstream_edge_of_hard_beds():
    hydrology, parameters = solve_hydrology(make_valley(gradient=0.15, wall_slope=0.4))
    x_m, y_m, z_m, _ = get_longest_river(hydrology).T
    lips = np.flatnonzero(-np.diff(y_m) > 2.5 * 0.15 * parameters.point_spacing_m)
    lips = lips[(lips > 10) & (lips < len(y_m) - 10)]
    above, below = (parameters.geology.compute_bed_hardness(x_m, z_m, y_m)[lips + step] for step in (-5, 8))
    assert len(lips) and np.mean(above > below) > 0.8


@pytest.mark.parametrize("base_m", [0, 9000])
def test_a_lake_is_level_with_its_outlet_and_its_shores_hold_it(base_m):
    hydrology, parameters = solve_hydrology(valley := make_valley(basin_m=9, base_m=base_m))
    (lake,), rivers = hydrology.features.lakes.values(), list_rivers(hydrology)
    spill_m = valley(np.arange(640, 1024, 8.0), 512).max()
    assert spill_m - 0.5 < lake.level_m < spill_m
    outflow = next(river for river in rivers if river.into == "edge")
    assert outflow.points[0, 1] == lake.level_m
    assert {river.points[-1, 1] for river in rivers if river.into == "lake:0"} == {lake.level_m}
    water = carve_window(valley, hydrology, parameters)
    is_shore = ndimage.binary_dilation(water.lake_id == 1) & (water.water_class == WaterClass.DRY)
    assert np.mean(water.height_m[is_shore] >= np.float32(lake.level_m) - 0.01) > 0.99


def test_a_river_builds_a_delta_in_a_lake():
    hydrology, parameters = solve_hydrology(valley := make_valley(basin_m=4))
    deposit_m = carve_window(valley, hydrology, parameters).height_m - sample_terrain(valley, FINE_GRID).height_m
    x_m, z_m = FINE_GRID.get_positions_m()
    is_inflow_side, is_center = (np.hypot(x_m - center_m, z_m - 512) < 40 for center_m in (545, 660))
    assert deposit_m[is_inflow_side].max() > 0.8 > np.abs(deposit_m[is_center]).max()


def test_a_depression_without_a_lake_is_filled():
    hydrology, parameters = solve_hydrology(valley := make_valley(basin_m=9), lakes=0.0)
    water = carve_window(valley, hydrology, parameters)
    spill_m = route_drainage(water.height_m, water.water_class != WaterClass.DRY).spill_m
    assert not hydrology.features.lakes and (spill_m - water.height_m).max() < 0.9


def test_carving_has_no_cracks():
    """The largest step between neighbors shrinks with the cell size, which a discontinuity would not."""
    hydrology, parameters = solve_hydrology(valley := make_valley(gradient=0.02))
    for cell_m in (0.5, 0.125):
        count = round(64 / cell_m)
        window = Grid(count, count, cell_m, 0, 6 * count, round(480 / cell_m))
        water = carve_window(valley, hydrology, parameters, window)
        assert (water.water_class == WaterClass.RIVER).any()
        assert max(np.abs(np.diff(water.height_m, axis=axis)).max() for axis in (0, 1)) < 3 * cell_m


def test_a_carved_window_equals_that_part_of_the_full_grid():
    hydrology, parameters = solve_hydrology(valley := make_valley(gradient=0.02, basin_m=6))
    full = carve_window(valley, hydrology, parameters)
    window = FINE_GRID.crop(np.s_[200:270], np.s_[150:330])
    block = window.crop(*[np.s_[surfaces.HALO : -surfaces.HALO]] * 2)
    actual, expected = (
        crop_rasters(carve_window(valley, hydrology, parameters, window), window, block),
        crop_rasters(full, FINE_GRID, block),
    )
    assert np.array_equal(actual.height_m, expected.height_m)
    assert np.array_equal(actual.water_class, expected.water_class)


def make_two_valleys(x_m, z_m):
    return make_valley(wall_slope=0.03, basin_m=9)(x_m, 512 + np.abs(z_m - 512) - 256)


def make_cone_m(x_m, z_m, height_m, radius_m=40):
    east_m, south_m = COARSE_GRID.get_positions_m()
    return (height_m * np.maximum(1 - np.hypot(east_m - x_m, south_m - z_m) / radius_m, 0)).astype(np.float32)


def apply_offset(compute_height_m, hydrology, parameters, offset_m):
    terrain = sample_terrain(compute_height_m, COARSE_GRID)
    ground = surfaces.CoarseGround.from_hydrology(hydrology, terrain)
    coarse = surfaces.carve_terrain(terrain, hydrology.features, ground, None, parameters, is_coarse=True)
    network = WaterNetwork.from_water(
        coarse, hydrology.rivers, hydrology.features.lakes, hydrology.terrain.is_dry_basin
    )
    sculpt = Raster(COARSE_GRID, offset_m)
    return edit_water(WaterIndex(network), coarse, None, sculpt, [], parameters, FINE_GRID.cell_m)


def list_river_bytes(hydrology, is_north):
    rivers = list_rivers(hydrology)
    return {river.points.tobytes() for river in rivers if (river.points[0, 2] < 512) == is_north}


@pytest.mark.parametrize("height_m", [-300, 900])
def test_an_edit_changes_only_the_rivers_that_it_touches(height_m):
    hydrology, parameters = solve_hydrology(make_two_valleys)
    divide_m = make_cone_m(300, 512, height_m)
    edited = apply_offset(make_two_valleys, hydrology, parameters, divide_m)
    assert is_equal(edited.rivers, hydrology.rivers) and is_equal(edited.lakes, hydrology.features.lakes)
    points = next(r.points for r in list_rivers(hydrology) if r.into == "edge" and r.points[0, 2] < 512)
    x_m, _, z_m, _ = points[len(points) // 2]
    edited = apply_offset(make_two_valleys, hydrology, parameters, divide_m + make_cone_m(x_m, z_m, height_m))
    assert list_river_bytes(edited, False) == list_river_bytes(hydrology, False)
    assert list_river_bytes(edited, True) != list_river_bytes(hydrology, True)


def test_the_id_of_a_new_lake_does_not_depend_on_the_edits_of_other_rivers():
    hydrology, parameters = solve_hydrology(make_two_valleys)
    east_m, south_m = COARSE_GRID.get_positions_m()
    dams_m = [(20.0 * (np.abs(east_m - 700) < 12) * side).astype(np.float32) for side in (south_m < 512, south_m > 512)]
    north_ids, south_ids, all_ids = (
        set(apply_offset(make_two_valleys, hydrology, parameters, dam_m).lakes) for dam_m in (*dams_m, sum(dams_m))
    )
    assert north_ids != south_ids and all_ids == north_ids | south_ids


def test_a_dam_makes_a_lake_and_the_river_below_keeps_its_bends():
    hydrology, parameters = solve_hydrology(valley := make_valley(wall_slope=0.03))
    dam_m = (6.0 * (np.abs(COARSE_GRID.get_positions_m()[0] - 400) < 12)).astype(np.float32)
    edited = apply_offset(valley, hydrology, parameters, dam_m)
    before, after = get_longest_river(hydrology), next(r.points for r in list_rivers(edited) if r.points[-1, 0] > 1000)
    after = after[(after[:, 0] > 520) & (after[:, 0] < 950)]
    gaps_m = np.hypot(after[:, None, 0] - before[:, 0], after[:, None, 2] - before[:, 2]).min(axis=1)
    assert len(edited.lakes) == 1 and gaps_m.max() < 3


def test_width_follows_the_catchment_area_and_not_the_extent():
    parameters = solve_hydrology(make_valley())[1]
    wider = replace(parameters, size_m=(8192.0, 8192.0))
    assert wider.compute_width_m(np.array([1, 4]) * 1024.0**2) == pytest.approx([15, 30])
    assert wider.compute_min_catchment_m2(1.0) == parameters.compute_min_catchment_m2(1.0)


def test_water_level_is_continuous_across_a_steep_channel_that_widens():
    points = np.zeros((21, features.CHANNEL_COLUMN_COUNT))
    x_m = points[:, features.X] = np.arange(21) * 2.0
    points[:, features.Z], points[:, features.REACH] = 20.0, 30.0
    points[:, features.HALF_WIDTH], points[:, features.LEVEL] = 3.0 + 0.3 * x_m, -x_m
    grid = Grid(161, 161, 0.25)
    fields = rasterize_channels(features.make_segments(points), grid, 0.2)
    level_m = np.full(grid.shape, np.nan)
    level_m.flat[fields.cells] = fields.level_m
    assert -np.diff(level_m[60:101, 40:120], axis=1) == pytest.approx(0.25, abs=0.01)
