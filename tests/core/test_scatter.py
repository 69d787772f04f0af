"""Tests of point sampling and of the scatter's counts, spacing and locality."""

import numpy as np
import pytest
from helpers.recipes import make_small_recipe
from helpers.world_queries import collect_instance_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core import generate
from landwright.core.ecology.scatter_thresholds import LayerTarget, find_candidates, solve_scatter_layers
from landwright.core.raster.grid import Grid
from landwright.core.raster.poisson_disk import PointPattern, find_points_in_cells, sample_poisson_disk
from scipy.spatial import KDTree

SEEDS = st.integers(0, 2**31 - 1)


def place_layers(seed, targets, density, grid, solutions=None):
    """Return the solutions, and the rows of x, z and radius of each layer, for `grid` as one block."""
    solutions = solutions or solve_scatter_layers(seed, targets, dict.fromkeys(targets, density), grid)
    obstacles_m, disks_m = np.empty((0, 3)), {}
    for name, target in targets.items():
        candidates = find_candidates(solutions[name].pattern, target.radius_m, density, grid, grid, obstacles_m)
        obstacles_m = np.concatenate([obstacles_m, candidates.disks_m])
        disks_m[name] = candidates.disks_m[candidates.is_placed]
    return solutions, disks_m


@settings(max_examples=25)
@given(SEEDS, st.integers(50, 900))
def test_poisson_disk_sampling_satisfies_count_spacing_and_obstacle_constraints(seed, point_count):
    density = np.ones((101, 101), np.float16)
    density[:, 60:] = 0
    targets = {"boulder": LayerTarget(1, 0.0, 20.0), "grass": LayerTarget(point_count, 0.0, 0.5)}
    _, disks_m = place_layers(seed, targets, density, Grid(101, 101, 2.0))
    (boulder_m,), points_m = disks_m["boulder"][:, :2], disks_m["grass"][:, :2]
    assert len(points_m) == point_count and points_m[:, 0].max() < 118
    assert np.hypot(*(points_m - boulder_m).T).min() >= 20.5
    assert KDTree(points_m).query(points_m, 2)[0][:, 1].min() > 0.45 * np.sqrt(118 * 200 / point_count)


@settings(max_examples=15)
@given(SEEDS, st.floats(0.3, 9), st.lists(st.floats(0.05, 3), min_size=3, max_size=3))
def test_layers_meet_their_counts_without_overlap_across_blocks(seed, cell_m, radii_cells):
    grid, density = Grid(600, 340, cell_m), (np.random.default_rng(seed).random((340, 600)) * 3).astype(np.float16)
    targets = {str(index): LayerTarget(700, 0.0, radius * cell_m) for index, radius in enumerate(radii_cells)}
    disks_m = np.concatenate(list(place_layers(seed, targets, density, grid)[1].values()))
    first, second = KDTree(disks_m[:, :2]).query_pairs(6 * cell_m, output_type="ndarray").T
    assert len(disks_m) == 2100
    assert (np.hypot(*(disks_m[first] - disks_m[second])[:, :2].T) >= disks_m[first, 2] + disks_m[second, 2]).all()


@settings(max_examples=25)
@given(SEEDS, st.floats(0.25, 200), st.integers(0, 60), st.integers(0, 60))
def test_points_of_a_window_equal_those_of_the_full_grid(seed, cell_m, row, column):
    grid, density = Grid(90, 90, cell_m), np.random.default_rng(seed).random((90, 90)).astype(np.float16)
    pattern, slices = PointPattern(seed, int(300 * cell_m), 6000.0), np.s_[row : row + 30, column : column + 30]
    points_m = sample_poisson_disk(pattern, density, grid)
    is_inside = find_points_in_cells(points_m, grid.crop(slice(row, row + 29), slice(column, column + 29)))
    window_points_m = sample_poisson_disk(pattern, density[slices], grid.crop(*slices))
    assert is_inside.any() and sorted(window_points_m.tolist()) == sorted(points_m[is_inside].tolist())


def test_point_count_is_proportional_to_density():
    density = np.repeat(np.array([0.05, 0.25, 1.0], np.float16), 200)[None].repeat(200, 0)
    _, disks_m = place_layers(1, {"tree": LayerTarget(26_000, 0.0, 0.2)}, density, Grid(600, 200, 2.0))
    assert np.bincount((disks_m["tree"][:, 0] // 400).astype(int)) == pytest.approx([1000, 5000, 20_000], rel=0.06)


def test_reported_capacity_is_the_largest_count_that_is_met():
    density = (np.random.default_rng(1).random((65, 65)) ** 6).astype(np.float16)

    def place_trees(count):
        solutions, disks_m = place_layers(1, {"tree": LayerTarget(count, 0.0, 1.5)}, density, Grid(65, 65, 4.0))
        return len(disks_m["tree"]), solutions["tree"].note

    capacity, note = place_trees(1_000_000)
    assert note == f"Only {capacity:,} of 1,000,000 tree instances fit."
    assert place_trees(capacity + 1)[0] == capacity
    assert [place_trees(count) for count in (capacity, capacity // 2)] == [(capacity, ""), (capacity // 2, "")]


def test_dense_forest_meets_its_count(pipeline):
    world = pipeline.run(make_small_recipe(scatter__trees__count=70_000))
    assert world.counts()["tree"] == 70_000 and not world.notes


def test_count_increase_keeps_the_existing_instances(world, pipeline):
    larger_world = pipeline.run(make_small_recipe(scatter__bushes__count=310))
    assert collect_instance_rows(world) < collect_instance_rows(larger_world)


@pytest.mark.parametrize(("edited_columns", "expected_count"), [(10, 250), (30, 750), (200, 500)])
def test_edit_changes_the_count_locally_unless_it_multiplies_the_suitable_area(edited_columns, expected_count):
    grid, targets = Grid(201, 201, 8.0), {"tree": LayerTarget(500, 0.0, 1.5)}
    unedited, edited = ((np.indices(grid.shape)[1] <= count).astype(np.float16) for count in (20, edited_columns))
    solutions = solve_scatter_layers(1, targets, {"tree": unedited}, grid)
    solutions = solve_scatter_layers(1, targets, {"tree": edited}, grid, solutions)
    assert len(place_layers(1, targets, edited, grid, solutions)[1]["tree"]) == pytest.approx(expected_count, rel=0.1)


def test_small_suitable_area_of_a_wide_world_is_filled():
    density = np.zeros((1025, 1025), np.float16)
    density[500:502, 500:503] = 1
    _, disks_m = place_layers(1, {"moss": LayerTarget(200_000, 0.0, 0.05)}, density, Grid(1025, 1025, 195.3125))
    assert len(disks_m["moss"]) == 200_000


def test_world_without_suitable_ground_reports_that_nothing_fits():
    world = generate(make_small_recipe(samples=33, scatter__trees__height_min_m=20_000))
    assert world.counts()["tree"] == 0 and world.notes == ["Only 0 of 600 tree instances fit."]
