"""Tests of the laws of the erosion processes, on synthetic inputs."""

import numpy as np
import pytest
from helpers.assertions import assert_heights_match_relief
from helpers.recipes import make_small_recipe
from landwright.core import generate
from landwright.core.config.sections.terrain import ErosionSettings
from landwright.core.graph import Raster
from landwright.core.noise.fractal import FractalNoise
from landwright.core.raster.filters import equalize_directions
from landwright.core.raster.grid import Grid
from landwright.core.routing.flow_accumulation import accumulate_flow_mfd
from landwright.core.routing.priority_flood import UNREACHED, fill_depressions, make_border_outlets, make_slope_rules
from landwright.core.terrain.constraints import build_guides
from landwright.core.terrain.erosion.debris_flows import simulate_debris_flows
from landwright.core.terrain.erosion.deposition import compute_fan_thickness_m
from landwright.core.terrain.erosion.detail import erode_window
from landwright.core.terrain.erosion.glaciers import compute_ice_cover
from landwright.core.terrain.erosion.height_field import erode_height_field, make_surface_parameters
from landwright.core.terrain.erosion.levels import DetailLevel
from landwright.core.terrain.erosion.multigrid import MULTIGRID_LEVELS, LevelState
from landwright.core.terrain.erosion.parameters import ErosionParameters
from landwright.core.terrain.erosion.stream_power import (
    IncisionResult,
    SlopeCoefficients,
    compute_equilibrium_slope,
    incise_valleys,
)
from landwright.core.terrain.erosion.talus import compute_rockfall_m
from landwright.core.terrain.erosion.valley_floors import compute_floor_cover
from landwright.core.terrain.geology import Geology
from landwright.core.terrain.layers import TerrainLayers
from scipy import ndimage

GRID = Grid(97, 97, 8.0)
EAST_M, SOUTH_M = GRID.get_positions_m()
RADIUS_M = np.hypot(EAST_M - 384, SOUTH_M - 384)
SEEDS = pytest.mark.parametrize("seed", range(3))


def make_parameters(seed=1, **settings):
    return ErosionParameters(seed, ErosionSettings(**settings), 2048.0, 0.0, 450.0)


def make_mountain_m(seed):
    """Return a rough cone of 45 degrees on a plain."""
    return np.maximum(240 - RADIUS_M, 0) + 3 * FractalNoise(seed, 90.0, 2).evaluate_on_grid(GRID)


def make_valley_m(gradient):
    """Return a V-shaped valley that descends to the south."""
    return 0.5 * np.abs(EAST_M - 384) + gradient * (768 - SOUTH_M)


def route_flow(height_m):
    return fill_depressions(height_m, make_border_outlets(height_m))


@SEEDS
def test_stream_power_gives_channels_a_slope_area_exponent_of_one_half(seed):
    start_m, ones = make_mountain_m(seed), np.ones(GRID.shape, np.float32)
    coefficients = SlopeCoefficients(3 * ones, 10 * ones, 0 * ones, 0 * ones, 9 * ones, 0 * ones)
    drainage = route_flow(start_m)
    for _ in range(20):
        area_m2 = accumulate_flow_mfd(drainage, 64.0)
        rules = make_slope_rules(ones, 8 * compute_equilibrium_slope(coefficients, area_m2, area_m2 / 8))
        drainage = fill_depressions(start_m, make_border_outlets(0 * ones), rules)
    height_m = drainage.height_m
    slope = (height_m - ndimage.minimum_filter(height_m, 3))[2:-2, 2:-2] / 8
    area_m2 = accumulate_flow_mfd(drainage, 64.0)[2:-2, 2:-2]
    is_channel = area_m2 > 1000
    assert np.polyfit(np.log(area_m2[is_channel]), np.log(slope[is_channel]), 1)[0] == pytest.approx(-0.5, abs=0.08)


@pytest.mark.parametrize("direction", [(1, 0), (1, 1)], ids=["axial", "diagonal"])
def test_the_walls_of_a_channel_are_planes_of_the_target_slope(direction):
    rows, columns = np.mgrid[-12:13, -12:13]
    distance = np.abs(rows * direction[0] - columns * direction[1]) / np.hypot(*direction)
    outlet_m, ones = np.where(distance == 0, 0, UNREACHED).astype(np.float32), np.ones(rows.shape, np.float32)
    height_m = fill_depressions(40 * ones, outlet_m, make_slope_rules(ones, ones)).height_m
    assert height_m[6:-6, 6:-6] == pytest.approx(distance[6:-6, 6:-6], abs=1e-3)


def test_equalized_directions_keep_planes_and_axial_ripples_and_lose_the_checkerboard():
    rows, columns = np.mgrid[:9, :9].astype(np.float32)
    kept = 2 * rows - columns + (-1) ** rows
    assert np.array_equal(equalize_directions(kept + (-1) ** (rows + columns), 0.0)[1:-1, 1:-1], kept[1:-1, 1:-1])


def test_soil_creep_rounds_crests_and_bare_rock_keeps_the_threshold_slope():
    run_m, ones = np.array([2.0, 10.0, 200.0]), np.ones(3)
    rock, soil = (
        compute_equilibrium_slope(SlopeCoefficients(ones, 1e6 * ones, 0 * ones, cover * ones, ones, ones), run_m, run_m)
        for cover in (0, 1)
    )
    assert rock == pytest.approx(1) and soil[0] < 0.4 and (np.diff(soil) > 0).all()


@SEEDS
@pytest.mark.parametrize("settings", [{"ruggedness": 0, "strata": 0}, {}], ids=["smooth", "crags"])
def test_water_runs_downhill_after_a_global_and_after_a_local_level(settings, seed):
    parameters, start_m = make_parameters(seed, **settings), make_mountain_m(seed)
    state = LevelState(GRID, start_m, np.full(GRID.shape, 0.4, np.float32))
    coarse_m = incise_valleys(parameters, state, MULTIGRID_LEVELS[-1]).height_m
    window, dry = Grid(150, 150, 4.0, 0, 20, 20), Raster(GRID, np.zeros(GRID.shape, np.float32))
    level = DetailLevel(0, window, 1.0, 1, keeps_rivers=True, planes_floors=True, rockfall=1.0)
    fine_m = erode_window(parameters, level, window, TerrainLayers.from_heights(GRID, coarse_m), None, dry).height_m
    assert (route_flow(coarse_m).height_m - coarse_m).max() < 0.02
    assert (route_flow(fine_m).height_m - fine_m).max() < 0.02


@SEEDS
def test_debris_flows_conserve_mass_and_move_it_from_steep_to_gentle_ground(seed):
    height_m, ones = make_mountain_m(seed), np.ones(GRID.shape, np.float32)
    change_m, exported_m3 = simulate_debris_flows(seed, GRID, height_m, ones, 0.02 * ones, 0.6 * ones)
    eroded_m3 = -float(change_m.clip(max=0).sum()) * 64
    assert eroded_m3 > 1000 and change_m.sum() * 64 + exported_m3 == pytest.approx(0, abs=0.002 * eroded_m3)
    assert change_m[RADIUS_M < 200].mean() < 0 < change_m[(RADIUS_M > 240) & (RADIUS_M < 300)].mean()


@SEEDS
def test_rockfall_conserves_mass_and_buries_the_hollows_below_crags(seed):
    ribs_m = 4 * FractalNoise(seed, 40.0).evaluate_on_grid(GRID)
    height_m = 0.65 * np.maximum(230 - RADIUS_M, 0) + 0.9 * np.maximum(110 - RADIUS_M, 0) + ribs_m
    change_m = compute_rockfall_m(make_parameters(seed), TerrainLayers.from_heights(GRID, height_m))
    deposit_m = change_m.clip(0)
    assert deposit_m.sum() > 100 and change_m.sum() == pytest.approx(0, abs=0.01 * float(deposit_m.sum()))
    assert np.average(height_m, weights=deposit_m) < np.average(height_m, weights=deposit_m - change_m)
    assert np.average(ribs_m, weights=deposit_m) < -0.5 and deposit_m[RADIUS_M > 300].max() < 1e-6


def test_a_finer_level_sharpens_the_break_of_slope_between_a_floor_and_its_hillside():
    across_m = np.abs(EAST_M - 384)
    height_m = 0.6 * np.maximum(64 - np.abs(across_m - 144), 0) + 0.05 * across_m + 0.03 * (768 - SOUTH_M)
    parent = TerrainLayers.from_heights(GRID, ndimage.gaussian_filter(height_m, 1.2, mode="nearest"))
    window, dry = Grid(150, 150, 4.0, 0, 20, 20), Raster(GRID, np.zeros(GRID.shape, np.float32))

    def measure_foot_curvature(intensity):
        level = DetailLevel(0, window, intensity, 1, planes_floors=True)
        fine_m = erode_window(make_parameters(ruggedness=0, strata=0), level, window, parent, None, dry).height_m
        return np.median(np.diff(fine_m[20:130, 86:106], 2).max(axis=1))

    assert measure_foot_curvature(0.5) > 1.4 * measure_foot_curvature(0.001)


def test_fans_hold_no_more_than_was_eroded():
    parameters, height_m = (
        make_parameters(sediment=1.0),
        np.maximum(make_valley_m(0.25) - 100, 0) + 0.01 * (768 - SOUTH_M),
    )
    state = LevelState(GRID, height_m, np.full(GRID.shape, 0.1, np.float32))
    incision = incise_valleys(parameters, state, MULTIGRID_LEVELS[-1])
    volumes = [
        compute_fan_thickness_m(parameters, incision, np.full(GRID.shape, wear_m, np.float32), 8.0).mean()
        for wear_m in (0.0, 0.12, 100.0)
    ]
    assert volumes[0] == 0 and 0 < volumes[1] <= 0.12 and volumes[1] <= volumes[2]


def test_a_fan_on_the_lip_of_a_hanging_valley_does_not_bury_the_plain_below():
    height_m = np.minimum(make_valley_m(0.05), 100) + 150 * np.clip((460 - SOUTH_M) / 120, 0, 1)
    height_m = np.where(SOUTH_M < 460, height_m, 0.05 * (768 - SOUTH_M))
    catchment_m2 = np.where((EAST_M == 384) & (SOUTH_M > 280) & (SOUTH_M < 340), 2e5, 64).astype(np.float32)
    incision = IncisionResult(height_m, catchment_m2, np.full_like(height_m, 0.04), np.zeros_like(height_m))
    thickness_m = compute_fan_thickness_m(make_parameters(sediment=1.0), incision, 0 * height_m + 100, 8.0)
    assert thickness_m.max() > 1 and thickness_m[SOUTH_M > 560].max() < 1


def test_valley_floors_widen_downstream_and_not_in_steep_or_hard_reaches():
    drainage, ones = route_flow(make_valley_m(0.05)), np.ones(GRID.shape, np.float32)

    def measure_widths(steepness_m, hardness):
        return compute_floor_cover(make_parameters(), GRID, drainage, steepness_m * ones, hardness * ones).sum(axis=1)

    widths = measure_widths(3, 0)
    assert widths[60:90].mean() > 1.3 * widths[5:25].mean() > 0
    assert measure_widths(3, 1).sum() < 0.6 * widths.sum() and not measure_widths(300, 0).any()


def test_glaciers_need_high_ground_and_reach_further_with_glaciation():
    def measure_ice(glaciation, lift_m):
        drainage = route_flow(make_valley_m(0.3) + lift_m)
        return compute_ice_cover(make_parameters(glaciation=glaciation), GRID, drainage).sum()

    assert measure_ice(0.0, 0) == measure_ice(0.3, -300) == 0 < measure_ice(0.3, 0) < measure_ice(1.0, 0)


def test_a_glacier_turns_a_v_shaped_valley_into_a_trough():
    state = LevelState(GRID, 1.6 * make_valley_m(0.1) + 200, np.full(GRID.shape, 0.6, np.float32))

    def measure_floor_width(glaciation):
        parameters = make_parameters(glaciation=glaciation, rugged_fraction=1.0, sediment=0.0)
        height_m = incise_valleys(parameters, state, MULTIGRID_LEVELS[-1]).height_m[30:70]
        return (height_m < height_m.min(axis=1, keepdims=True) + 15).sum(axis=1).mean()

    assert measure_floor_width(1.0) > 1.5 * measure_floor_width(0.0)


@SEEDS
def test_beds_share_one_strike_and_dip(seed):
    geology, grid = Geology(seed, ErosionSettings(), 2048.0), Grid(65, 65, 32.0)
    south, east = np.gradient(geology.compute_bedding_height_m(*grid.get_positions_m(), np.zeros(grid.shape)), 32.0)
    alignment = (east * geology.dip_direction[0] + south * geology.dip_direction[1]) / np.hypot(east, south)
    assert alignment.min() > 0.9 and np.hypot(east, south).mean() == pytest.approx(geology.dip, rel=0.15)


@SEEDS
def test_eroding_a_height_field_moves_mass_downhill_and_the_maps_show_where(seed):
    height_m = make_mountain_m(seed)
    parameters = make_surface_parameters(seed, ErosionSettings(), height_m, 16.0)
    terrain = erode_height_field(parameters, height_m, GRID, 16.0, 1.0)
    sediment_m, wear_m = terrain.sediment_m, terrain.wear_m
    assert terrain.height_m == pytest.approx(height_m - wear_m + sediment_m, abs=1e-3)
    assert min(sediment_m.min(), wear_m.min()) >= 0 and 0 < sediment_m.sum() < wear_m.sum()
    assert np.average(height_m, weights=sediment_m) < np.average(height_m, weights=wear_m) - 20
    assert np.mean(terrain.height_m > height_m + 0.01) < 0.2


def test_a_hill_too_gentle_for_debris_flows_sheds_alluvium_at_its_foot():
    height_m = (50 * np.exp(-np.square(RADIUS_M / 170))).astype(np.float32)
    terrain = erode_height_field(make_surface_parameters(1, ErosionSettings(), height_m, 8.0), height_m, GRID, 8.0, 1.0)
    assert 0.1 < terrain.sediment_m.sum() / terrain.wear_m.sum() < 1
    assert np.average(RADIUS_M, weights=terrain.sediment_m) > np.average(RADIUS_M, weights=terrain.wear_m) + 20


def test_erosion_keeps_masked_ground_level_ground_and_closed_basins():
    height_m = np.minimum(0.5 * RADIUS_M, 150).astype(np.float32)
    parameters, mask = make_surface_parameters(1, ErosionSettings(), height_m, 16.0), (EAST_M > 300).astype(np.float32)
    eroded_m = erode_height_field(parameters, height_m, GRID, 16.0, 1.0, mask).height_m
    assert np.array_equal(eroded_m[mask == 0], height_m[mask == 0]) and (height_m - eroded_m).max() > 2
    assert eroded_m.min() < 10
    level_m = np.full(GRID.shape, 150, np.float32)
    assert erode_height_field(parameters, level_m, GRID, 16.0, 1.0).height_m == pytest.approx(150, abs=0.01)


def test_offset_moves_the_range():
    first_m, moved_m = (
        generate(make_small_recipe(samples=65, shape__offset_east_m=offset_m, erosion__strength=0)).height_m
        for offset_m in (0, 512)
    )
    assert np.corrcoef(first_m[:, 16:].ravel(), moved_m[:, :-16].ravel())[0, 1] > 0.99


@pytest.mark.parametrize("ocean", [0.002, 0.01, 0.1])
def test_a_small_ocean_covers_its_fraction(ocean):
    for seed in range(6):
        coast = build_guides(seed, GRID, None, None, ocean, 0.0, [], (0.0, 0.0)).coast
        assert np.mean(coast.evaluate_on_grid(coast.grid) < 0) == pytest.approx(ocean, rel=0.35)


def test_terraces_survive_erosion():
    world = generate(make_small_recipe(samples=129, shape__terraces=8))
    phase = world.height_m / (world.recipe.shape.relief_m / 8) % 1
    assert np.mean(np.abs(phase - 0.5) > 0.4) > 0.6  # Without terraces, about 0.2.


def test_smallest_world_stays_between_base_and_summit():
    assert_heights_match_relief(generate(make_small_recipe(samples=129, grid__size_m=64)))
