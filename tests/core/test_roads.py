"""Tests of the route search and of the recipe's paths."""

import re

import numpy as np
import pytest
from helpers.assertions import assert_world_invariants
from helpers.road_assertions import (
    assert_road_invariants,
    find_span_points,
    list_reachable_nodes,
    measure_max_grade,
    measure_min_radius_m,
)
from helpers.synthetic_terrain import make_terrain_recipe
from helpers.world_queries import collect_instance_rows
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from landwright.core import generate
from landwright.core.infrastructure.alignments import IN_FORD, ON_BRIDGE, Alignment
from landwright.core.infrastructure.capsules import grade_to_capsules, make_capsules
from landwright.core.infrastructure.earthwork_optimization import (
    CUT_BREAKPOINTS_M,
    FILL_BREAKPOINTS_M,
    minimize_earthwork,
)
from landwright.core.infrastructure.ground_fitting import raise_buried_decks
from landwright.core.infrastructure.network_planning import plan_network
from landwright.core.infrastructure.parameters import RoadParameters
from landwright.core.infrastructure.planning_surface import LOCKED, NO_WATER_M, WET, PlanningSurface
from landwright.core.infrastructure.road_network import RoadNetwork
from landwright.core.infrastructure.road_profiles import measure_grades
from landwright.core.infrastructure.route_finder import RouteFinder
from landwright.core.infrastructure.route_kernels import UNREACHED_COST
from landwright.core.infrastructure.sites import Site
from landwright.core.raster.grid import Grid
from shapely import LineString

GRID = Grid(201, 201, 4.0)
X_M, Z_M = GRID.get_positions_m()
STRAIGHT_PATH = {"points_m": [[-330, 0], [330, 0]]}


def plan_road(height_m, start_m, end_m, *, flags=0, level_m=NO_WATER_M, kind="village", max_grade=0.1, radius_m=12.0):
    """Return the plan of two sites."""
    rasters = (np.broadcast_to(*pair).copy() for pair in ((height_m, GRID.shape), (level_m, GRID.shape)))
    surface = PlanningSurface(
        GRID, *(values.astype(np.float32) for values in rasters), np.broadcast_to(flags, GRID.shape).astype(np.uint8)
    )
    parameters = RoadParameters(max_grade, radius_m, GRID.cell_m, GRID.size_m)
    return plan_network([Site("A", kind, *start_m), Site("B", kind, *end_m)], surface, parameters, None)


@settings(max_examples=8, phases=[Phase.generate])
@given(
    slope=st.floats(0, 0.4), max_grade=st.sampled_from([0.06, 0.1, 0.2]), radius_m=st.sampled_from([8.0, 12.0, 30.0])
)
def test_route_up_a_hillside_meets_the_limits_of_grade_and_radius(slope, max_grade, radius_m):
    height_m = slope * X_M + 2 * np.sin(Z_M / 30)
    (edge,) = plan_road(height_m, (250.0, 400.0), (500.0, 400.0), max_grade=max_grade, radius_m=radius_m).edges
    assert measure_grades(edge.points).max() <= max_grade
    assert measure_min_radius_m(edge.points) >= 0.95 * radius_m
    assert LineString(edge.points[:, ::2]).is_simple
    assert np.median(np.abs(edge.points[:, 1] - GRID.sample_bilinear(height_m, *edge.points.T[::2]))) < 2


def test_route_takes_the_pass_through_a_ridge():
    height_m = 80 * np.exp(-np.square((X_M - 400) / 70)) * (1 - np.exp(-np.square((Z_M - 600) / 90)))
    (edge,) = plan_road(height_m, (150.0, 300.0), (650.0, 300.0)).edges
    assert edge.points[:, 1].max() < 15


def test_route_goes_around_a_bay_that_a_long_bridge_could_cross():
    is_bay = (np.abs(X_M - 400) < 150) & (Z_M > 110)
    (edge,) = plan_road(2.0 - 4 * is_bay, (200.0, 680.0), (600.0, 680.0), flags=WET * is_bay, level_m=0.0).edges
    assert not edge.support.any()


@settings(max_examples=10)
@given(seed=st.integers(0, 2**16), max_rise_m=st.floats(0.1, 2.0))
def test_profile_has_less_earthwork_than_other_feasible_ones(seed, max_rise_m):
    random = np.random.default_rng(seed)
    ground_m, height_m = random.normal(0, 2, 40).cumsum(), np.empty(40)
    minimize_earthwork(ground_m, np.full(39, max_rise_m), height_m)

    def compute_cost(heights_m):
        offsets_m = (heights_m - ground_m)[:, None]
        return (np.maximum(offsets_m - FILL_BREAKPOINTS_M, 0) + np.maximum(-offsets_m - CUT_BREAKPOINTS_M, 0)).sum()

    assert np.abs(np.diff(height_m)).max() <= max_rise_m + 1e-9
    for _ in range(50):
        rises_m = (np.diff(height_m) + random.normal(0, 0.03, 39)).clip(-max_rise_m, max_rise_m)
        other_m = height_m[0] + random.normal(0, 0.1) + np.append(0, rises_m.cumsum())
        assert compute_cost(other_m) >= compute_cost(height_m) - 1e-9


def test_ground_between_the_legs_of_a_switchback_on_a_cliff_meets_both_beds():
    starts_m, ends_m = np.array([[100.0, 100.0], [100.0, 124.0]]), np.array([[700.0, 690.0], [700.0, 714.0]])
    beds = make_capsules(starts_m, ends_m, GRID.cell_m, [0.0, 60.0], [0.0, 60.0], 0, True)
    height_m = np.full(GRID.shape, 30.0, np.float32)
    grade_to_capsules(beds, 0, 0, GRID.cell_m, 40.0, np.full((7, *GRID.shape), np.inf), height_m)
    for start_m, end_m, expected_m in zip(starts_m, ends_m, (0, 60), strict=True):
        assert GRID.sample_bilinear(height_m, *np.linspace(start_m, end_m, 500).T) == pytest.approx(expected_m, abs=0.2)


def test_deck_is_raised_only_where_the_ground_buries_it():
    points = np.column_stack([np.arange(7.0), np.zeros((7, 2))])
    edge = Alignment("lane", 4.0, 0, points, np.array([0, 0, 0, ON_BRIDGE, 0, 0, 0]))
    raised = raise_buried_decks(edge, np.array([1, 1, 1, -5, 0.1, 1, 1]))
    assert raised.points[:, 1].tolist() == [0, 0, 1, 0, 0, 0, 0]


def test_route_crosses_a_river_square_and_above_its_water():
    is_river = np.abs(X_M - 400) < 25
    (edge,) = plan_road(2.0 - 4 * is_river, (250.0, 150.0), (550.0, 650.0), flags=WET * is_river, level_m=0.0).edges
    bridge = edge.points[edge.support == ON_BRIDGE]
    east_m, _, south_m = np.abs(bridge[-1] - bridge[0])
    assert east_m > 45 and south_m < np.tan(np.radians(15)) * east_m and (bridge[:, 1] >= 1).all()


@pytest.mark.parametrize(("kind", "expected_support"), [("hamlet", IN_FORD), ("village", ON_BRIDGE)])
def test_only_a_trail_fords_a_brook(kind, expected_support):
    height_m, flags = 0.3 - 0.5 * (X_M == 400), WET * (np.abs(X_M - 400) < 5)
    level_m = np.where(np.abs(X_M - 400) < 17, 0.0, NO_WATER_M)
    (edge,) = plan_road(height_m, (250.0, 400.0), (550.0, 400.0), flags=flags, level_m=level_m, kind=kind).edges
    assert edge.support.max() == expected_support


def test_unreachable_site_is_named_with_its_position():
    is_cliff = np.abs(X_M - 400) < 30
    plan = plan_road(np.clip(X_M - 380, 0, 40), (250.0, 400.0), (550.0, 400.0), flags=LOCKED * is_cliff)
    assert not plan.edges and len(plan.notes) == 1
    assert re.search(r"max_grade = 0.1 reaches (A, at east -150|B, at east 150) m, north 0 m", plan.notes[0])


def test_path_grades_terrain_removes_instances_and_sets_its_weight_layer(tmp_path):
    recipe = make_terrain_recipe(tmp_path, lambda east, north: 30 + 0.3 * north + 2 * np.sin(east / 9))
    world, road_world = generate(recipe), generate(recipe.changed({"paths": [STRAIGHT_PATH | {"width_m": 20}]}))
    before_m, after_m = (variant.height_m[64, 20:110] for variant in (world, road_world))
    assert np.abs(np.diff(after_m, 2)).mean() < 0.5 * np.abs(np.diff(before_m, 2)).mean()
    assert np.ptp(road_world.height_m[63:66, 20:110], axis=0).max() < 0.01
    assert (road_world.weights["Road"][64, 20:110] == 255).all() and not road_world.weights["Road"][70].any()
    assert not [row for row in collect_instance_rows(road_world) if abs(row[3] - 384) < 10 and 54 < row[1] < 714]
    assert_world_invariants(road_world)
    assert_road_invariants(road_world)


def test_path_bridges_a_bay_and_leaves_its_water(tmp_path):
    recipe = make_terrain_recipe(tmp_path, lambda east, north: np.clip(0.2 * (np.abs(east) - 70), -6, 6))
    world, road_world = generate(recipe), generate(recipe.changed({"paths": [STRAIGHT_PATH]}))
    (road,) = road_world.roads
    assert find_span_points(road, "bridge")[np.abs(road.points[:, 0] - 384) < 70].all() and len(road.spans) == 1
    assert np.array_equal(world.water_m, road_world.water_m, equal_nan=True)
    assert_road_invariants(road_world)


def compute_summit_m(east_m, north_m):
    return 10 + 150 * np.exp(-(np.square(east_m) + np.square(north_m)) / 120**2)


def test_path_over_a_summit_has_a_limited_cut_and_a_note_that_names_the_steepest_position(tmp_path):
    recipe = make_terrain_recipe(tmp_path, compute_summit_m)
    world = generate(recipe.changed({"paths": [STRAIGHT_PATH | {"grading": 1, "name": "High Road"}]}))
    assert (generate(recipe).height_m - world.height_m).max() < 26 and not world.roads[0].spans
    (note,) = (note for note in world.notes if note.startswith("paths"))
    grade, east_m = re.match(
        r"paths\[0\] \(High Road\) has a grade of (\d+)% at east (-?\d+) m, north 0 m", note
    ).groups()
    assert int(grade) == pytest.approx(100 * measure_max_grade(world, world.roads[0]), abs=1)
    assert 20 < abs(int(east_m)) < 170


def test_routed_path_passes_its_waypoints_within_the_grade_limit(tmp_path):
    points_m = [[-330, 0], [0, -170], [330, 0]]
    world = generate(make_terrain_recipe(tmp_path, compute_summit_m, paths=[{"points_m": points_m, "routed": True}]))
    (road,) = world.roads
    for east_m, north_m in points_m:
        assert np.hypot(*(road.points[:, ::2] - (384 + east_m, 384 - north_m)).T).min() < 6
    assert_road_invariants(world)


def test_paths_that_cross_or_meet_have_a_junction(tmp_path):
    paths = [STRAIGHT_PATH, {"points_m": [[-100, -300], [20, 300]]}, {"points_m": [[200, 300], [201, 2]]}]
    world = generate(make_terrain_recipe(tmp_path, lambda east, north: 60 + 0.06 * east + 0.05 * north, paths=paths))
    assert len(world.roads) == 6 and len(list_reachable_nodes(world, world.roads[0].start)) == 7
    assert_road_invariants(world)


def test_path_that_ends_on_a_named_site_leaves_it_level(tmp_path):
    site = {"kind": "site", "radius_m": 60, "height_m": 8, "east_m": 200, "name": "Camp"}
    recipe = make_terrain_recipe(tmp_path, lambda east, north: 60 + 0.05 * east, landmarks=[site])
    world = generate(recipe.changed({"paths": [{"points_m": [[-330, 0], [200, 0]], "grading": 1}]}))
    east_m, south_m = world.grid.get_positions_m()
    site_m = world.height_m[np.hypot(east_m - 584, south_m - 384) < 60]
    assert np.ptp(site_m) < 0.01
    assert [(one.name, one.kind) for one in world.settlements] == [("Camp", "site")]
    assert world.settlements[0].position_m == pytest.approx((584, site_m[0], 384), abs=0.01)
    assert_road_invariants(world)


def test_path_is_clipped_to_the_world(tmp_path):
    paths = [{"points_m": [[-900, 0], [900, 0]]}, {"points_m": [[900, 900], [950, 900]]}, {"points_m": [[5, 90]] * 2}]
    (road,) = generate(make_terrain_recipe(tmp_path, lambda east, north: 60 + 0.05 * east, paths=paths)).roads
    assert road.points[[0, -1], 0].tolist() == [0, 768]


def test_route_takes_another_junction_if_the_cheapest_is_too_far_below_a_bridge():
    is_wet = np.abs(X_M - 455) < 15
    level_m = np.where(is_wet, -0.2, NO_WATER_M).astype(np.float32)
    surface = PlanningSurface(GRID, np.zeros(GRID.shape, np.float32), level_m, (WET * is_wet).astype(np.uint8))
    network = RoadNetwork(parameters := RoadParameters(0.1, 12.0, GRID.cell_m, GRID.size_m))
    for point in ((100.0, 0.0, 400.0), (500.0, -3.0, 400.0), (600.0, 0.0, 550.0)):
        network.add_node(np.array(point))
    source_costs, target_costs = np.array([[0.0, UNREACHED_COST, UNREACHED_COST], [UNREACHED_COST, 0.0, 200.0]])
    road = RouteFinder(surface, parameters).find_road(network, source_costs, target_costs, can_ford=False)
    assert road.max_grade <= 0.1
