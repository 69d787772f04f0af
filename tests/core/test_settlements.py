"""Tests of the settlements and their road network."""

import json
import math

import numpy as np
import pytest
import shapely
from helpers.assertions import assert_same_arrays, assert_world_invariants
from helpers.locality import assert_edit_is_local, find_changed_road_points
from helpers.road_assertions import assert_road_invariants, list_reachable_nodes, measure_min_radius_m
from helpers.synthetic_terrain import make_terrain_recipe
from landwright.core import InputError, Recipe, export, freeze_world, generate
from landwright.core.graph.equality import is_equal
from landwright.core.infrastructure.alignments import NETWORK_RANK, Alignment
from landwright.core.infrastructure.farmland import remove_slivers
from landwright.core.infrastructure.ground_fitting import FittedFeatures
from landwright.core.infrastructure.parapets import add_parapets
from landwright.core.infrastructure.planning_surface import PlanningSurface
from landwright.core.infrastructure.streets import trim_streets
from landwright.core.infrastructure.toponyms import make_names
from landwright.core.pipeline.graph import Pipeline
from landwright.core.pipeline.region import crop_world, snap_region
from landwright.core.raster.grid import Grid
from landwright.core.world import Instances
from landwright.proxies.building_catalog import PROP_FOOTPRINTS_M
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

SIZE_M = 1536
EDIT_RADIUS_M = 60


def compute_hills_m(east_m, north_m):
    """Return gentle hills, with a bay in the south."""
    bay_m = 70 * np.exp(-np.square(east_m / 130) - np.square((north_m + 768) / 350))
    return 30 + 0.02 * north_m + 9 * np.sin(east_m / 130) * np.cos(north_m / 170) - bay_m


@pytest.fixture(scope="module")
def town_pipeline():
    return Pipeline(block_size=64)


@pytest.fixture(scope="module")
def settled(tmp_path_factory, town_pipeline):
    directory = tmp_path_factory.mktemp("settled")
    return town_pipeline.run(make_terrain_recipe(directory, compute_hills_m, SIZE_M, 193, settlements__count=5))


def to_east_north_m(x_m, z_m):
    return [float(x_m - SIZE_M / 2), float(SIZE_M / 2 - z_m)]


def assert_connected(world):
    names = {settlement.name for settlement in world.settlements}
    assert names <= list_reachable_nodes(world, min(names))


def test_network_joins_every_settlement_and_meets_the_limits(settled):
    assert [one.kind for one in settled.settlements] == ["town", "village", "hamlet", "village", "castle"]
    assert {"Church", "Inn", "Keep", "Mill", "Well", "Hedge"} <= set(settled.assets)
    assert all(len(one.buildings) > 4 and one.fields for one in settled.settlements)
    assert_connected(settled)
    assert_road_invariants(settled)
    assert_world_invariants(settled)


def test_roads_meet_only_at_their_nodes(settled):
    lines = np.array([shapely.LineString(road.points[1:-1, ::2]) for road in settled.roads if len(road.points) > 3])
    first, second = shapely.STRtree(lines).query(lines, "intersects")
    assert (first == second).all()


def test_buildings_are_instances_that_face_a_street_and_overlap_nothing(settled):
    buildings = [building for one in settled.settlements for building in one.buildings]
    rows = KDTree(settled.instances.position_m[:, ::2]).query([one.center_m for one in buildings])[1]
    instances = settled.instances[rows]
    assert np.array(list(settled.assets))[instances.asset].tolist() == [one.asset for one in buildings]
    assert instances.position_m[:, 1].tolist() == [one.floor_m for one in buildings]
    doors_m = np.array([one.footprint[:2].mean(axis=0) for one in buildings])
    facing = doors_m - instances.position_m[:, ::2]
    expected = facing / np.hypot(*facing.T)[:, None]
    assert Rotation.from_quat(instances.rotation).apply([0, 0, 1])[:, ::2] == pytest.approx(expected, abs=2e-3)

    streets = [shapely.LineString(road.points[:, ::2]).buffer(road.width_m / 2) for road in settled.roads]
    pavement = shapely.union_all([*streets, *(shapely.Polygon(one.square) for one in settled.settlements)])
    assert shapely.distance(pavement, shapely.points(doors_m)).max() < 6
    fields = [shapely.Polygon(field) for one in settled.settlements for field in one.fields]
    areas = [*(shapely.Polygon(one.footprint) for one in buildings), *fields, shapely.union_all(streets)]
    assert shapely.union_all(areas).area == pytest.approx(shapely.area(areas).sum(), rel=2e-3)
    is_plant = np.array([kind != "building" for kind in settled.assets.values()])[settled.instances.asset]
    assert not shapely.contains_xy(shapely.union_all(areas), *settled.instances.position_m[is_plant].T[::2]).any()


def test_yards_and_fields_have_props_that_avoid_buildings_and_roads(settled):
    assets = np.array(list(settled.assets))[settled.instances.asset]
    assert {"Fence", "Wall", "Woodpile", "Cart", "Stall", "Haystack"} <= set(assets)
    buildings = [building for one in settled.settlements for building in one.buildings]
    streets = [shapely.LineString(road.points[:, ::2]).buffer(road.width_m / 2) for road in settled.roads]
    obstacles = shapely.union_all([*streets, *(shapely.Polygon(one.footprint) for one in buildings)])
    x_m, y_m, z_m = settled.instances.position_m[np.isin(assets, list(PROP_FOOTPRINTS_M)) & (assets != "Parapet")].T
    assert not shapely.contains_xy(obstacles, x_m, z_m).any()
    assert np.abs(y_m - settled.grid.sample_bilinear(settled.height_m, x_m, z_m)).max() < 0.5
    gardens = [field for one in settled.settlements for field in one.fields if shapely.Polygon(field).area < 200]
    assert len(gardens) > 0.2 * len(buildings)


def test_parapet_stands_on_the_downhill_edge_of_a_road():
    grid = Grid(33, 33, 8.0)
    height_m = (0.6 * grid.get_positions_m()[1] + np.zeros(grid.shape)).astype(np.float32)  # It falls to the north.
    surface = PlanningSurface(grid, height_m, height_m - 100, np.zeros(grid.shape, np.uint8))
    points = np.linspace((20.0, 60, 100), (220, 60, 100), 51)
    road = Alignment("main", 6.0, NETWORK_RANK, points, np.zeros(51, np.uint8))
    no_instances = Instances(np.empty(0, np.int32), np.empty((0, 3)), np.empty((0, 4)), np.empty(0))
    positions_m = add_parapets(FittedFeatures([], [], no_instances, []), [road], surface).instances.position_m
    assert positions_m[:, 1:] == pytest.approx(np.tile((60, 96.5), (len(positions_m), 1)))
    assert np.ptp(positions_m[:, 0]) > 160 and np.diff(positions_m[:, 0]).max() < PROP_FOOTPRINTS_M["Parapet"][0]


def test_narrow_parcel_with_a_stray_line_gives_no_field():
    strip = shapely.GeometryCollection([shapely.box(0, 0, 100, 10), shapely.LineString([(100, 0), (120, 0)])])
    areas_m2 = shapely.area(remove_slivers(np.array([strip, shapely.box(0, 20, 50, 70)])))
    assert areas_m2[areas_m2 > 0] == pytest.approx([48.8**2])


def test_streets_end_near_their_last_door():
    def make_street(start_m, end_m):
        points = np.insert(np.linspace(start_m, end_m, 26), 1, 0.0, axis=1)
        return Alignment("street", 3.5, 0, points, np.zeros(26, np.uint8))

    trunk, branch, empty = (
        make_street((0, 0), (100, 0)),
        make_street((40, 0), (40, 100)),
        make_street((80, 0), (80, 100)),
    )
    streets = trim_streets([trunk, branch, empty], [], np.array([(44.0, 96.0)]))
    assert [street.points[-1, ::2].tolist() for street in streets] == [[52, 0], [40, 100]]


def test_entries_add_rename_move_and_delete_settlements(settled, town_pipeline):
    town, village, hamlet, other_village, castle = settled.settlements
    east_m, north_m = to_east_north_m(*hamlet.position_m[::2])
    new_east_m, new_north_m = to_east_north_m(*other_village.position_m[::2])
    sites = [
        {"name": "Ñandú 城", "action": "rename", "replaces": village.name},
        {"name": hamlet.name, "kind": "hamlet", "east_m": east_m + 30, "north_m": north_m},
        {"name": other_village.name, "action": "delete"},
        {"kind": "hamlet", "east_m": new_east_m, "north_m": new_north_m + 40},
        {"name": "Atlantis", "action": "delete"},
        {"name": "Far", "east_m": 5000},
    ]
    world = town_pipeline.run(settled.recipe.changed({"settlements.sites": sites}))
    *kept, added = world.settlements
    assert [one.name for one in kept] == [town.name, "Ñandú 城", hamlet.name, castle.name]
    assert kept[1].position_m == village.position_m and added.name not in ("", other_village.name)
    assert kept[2].position_m[0] == pytest.approx(hamlet.position_m[0] + 30, abs=0.01)
    assert [note[:20] for note in world.notes if note not in settled.notes] == [
        f"settlements.sites[{i}]" for i in (4, 5)
    ]
    assert_connected(world)
    assert_road_invariants(world)


@pytest.mark.parametrize(
    ("sites", "expected"),
    [
        ([{"name": "A"}, {"name": "a"}], "is taken"),
        ([{"name": "A", "action": "rename"}], r"sites\[0\].*replaces"),
        ([{"action": "delete"}], r"sites\[0\].*requires the name"),
        ([{"name": "junction:1"}], "junction"),
    ],
)
def test_invalid_site_is_rejected(sites, expected):
    with pytest.raises(InputError, match=expected):
        Recipe().changed({"settlements.sites": sites})


def find_remote_road_point(world):
    """Return the x and z of the point of a road that is farthest from every settlement."""
    points_m = np.concatenate([road.points[:, ::2] for road in world.roads])
    return points_m[KDTree([one.position_m[::2] for one in world.settlements]).query(points_m)[0].argmax()]


def add_raise(world, center_m, height_m):
    modifier = {"points_m": [to_east_north_m(*center_m)], "height_m": height_m, "radius_m": 15, "falloff_m": 25}
    return world.recipe.changed({"modifiers": [modifier]})


@pytest.mark.parametrize("location", ["road", "town"])
def test_slight_edit_changes_nothing_beyond_its_reach(location, settled, town_pipeline):
    center_m = find_remote_road_point(settled) if location == "road" else settled.settlements[0].buildings[-1].center_m
    world = town_pipeline.run(add_raise(settled, center_m, 1.0))
    east_m, south_m = world.grid.get_positions_m()
    is_far = np.hypot(east_m - center_m[0], south_m - center_m[1]) > 140
    assert not np.array_equal(world.height_m, settled.height_m)
    assert np.array_equal(world.height_m[is_far], settled.height_m[is_far])
    assert np.array_equal(world.weights["Road"][is_far], settled.weights["Road"][is_far])
    actual, expected = (
        sorted(map(tuple, positions_m[np.hypot(*(positions_m[:, ::2] - center_m).T) > 140]))
        for positions_m in (world.instances.position_m, settled.instances.position_m)
    )
    assert actual == expected
    assert_road_invariants(world)


def test_hill_on_a_road_gets_a_smooth_detour(settled, town_pipeline):
    center_m = find_remote_road_point(settled)
    world = town_pipeline.run(add_raise(settled, center_m, 40))
    assert [one.position_m for one in world.settlements] == [one.position_m for one in settled.settlements]
    assert np.hypot(*(find_changed_road_points(world, settled) - center_m).T).max() < 140
    assert KDTree(np.concatenate([road.points[:, ::2] for road in world.roads])).query(center_m)[0] > 20
    lines = shapely.line_merge(shapely.MultiLineString([road.points[:, ::2] for road in world.roads]))
    detour = min(lines.geoms, key=shapely.Point(center_m).distance)
    assert measure_min_radius_m(np.insert(shapely.get_coordinates(detour), 1, 0, axis=1)) > 0.95 * 12
    assert_connected(world)
    assert_road_invariants(world)
    assert_same_arrays(world, Pipeline(is_incremental=False, block_size=64).run(world.recipe))


def make_edit(kind, east_m, north_m):
    """Return the overrides of an edit that has no effect beyond EDIT_RADIUS_M."""
    region = {"points_m": [[east_m, north_m]], "radius_m": 25, "falloff_m": EDIT_RADIUS_M - 25}
    return {
        "hill": {"modifiers": [region | {"height_m": 30}]},
        "hollow": {"modifiers": [region | {"height_m": -4}]},
        "lock": {"modifiers": [region | {"kind": "lock"}]},
        "mesa": {"landmarks": [{"kind": "mesa", "east_m": east_m, "north_m": north_m, "radius_m": 30, "height_m": 25}]},
        "path": {"paths": [{"points_m": [[east_m - 40, north_m - 35], [east_m + 40, north_m + 35]]}]},
    }[kind]


@pytest.mark.parametrize("kind", ["hill", "hollow", "lock", "mesa", "path"])
@pytest.mark.parametrize("seed", range(2))
def test_edit_on_a_road_changes_the_network_only_near_it(kind, seed, settled, town_pipeline):
    points_m = np.concatenate([road.points[:, ::2] for road in settled.roads if road.road_class != "street"])
    center_m = np.random.default_rng([seed, *kind.encode()]).choice(points_m)
    world = town_pipeline.run(settled.recipe.changed(make_edit(kind, *to_east_north_m(*center_m))))
    east_m, south_m = world.grid.get_positions_m()
    distance_m = np.hypot(east_m - center_m[0], south_m - center_m[1])
    assert np.hypot(*(find_changed_road_points(world, settled) - center_m).T).max(initial=0) < EDIT_RADIUS_M + 200
    assert assert_edit_is_local(distance_m < EDIT_RADIUS_M, world, settled) > 0.7
    assert [one.name for one in world.settlements] == [one.name for one in settled.settlements]
    assert_connected(world)
    assert_road_invariants(world)


def test_landmark_moves_the_settlement_that_it_covers(settled, town_pipeline):
    hamlet = settled.settlements[2]
    east_m, north_m = to_east_north_m(*hamlet.position_m[::2])
    volcano = {"kind": "volcano", "east_m": east_m, "north_m": north_m, "radius_m": 90, "height_m": 60}
    world = town_pipeline.run(settled.recipe.changed({"landmarks": [volcano]}))
    shifts_m = [
        math.dist(new.position_m, old.position_m)
        for new, old in zip(world.settlements, settled.settlements, strict=True)
    ]
    assert 90 < shifts_m.pop(2) < 400 and not any(shifts_m)
    assert world.settlements[2].name == hamlet.name and world.settlements[2].buildings
    assert_connected(world)
    assert_road_invariants(world)

    world = town_pipeline.run(settled.recipe.changed({"landmarks": [volcano | {"radius_m": 1500}]}))
    assert any(note.startswith(f"{hamlet.name} is omitted: landmarks[0] covers it, at east") for note in world.notes)


def test_region_has_that_window_of_the_roads_and_settlements(settled, town_pipeline):
    x_m, _, z_m = settled.settlements[0].position_m
    region_m = (x_m, max(z_m - 200, 0), min(x_m + 300, SIZE_M), min(z_m + 200, SIZE_M))
    region = town_pipeline.run(settled.recipe, region_m=region_m)
    expected = crop_world(settled, snap_region(region_m, settled.grid))
    assert all(
        is_equal(getattr(region, name), getattr(expected, name)) for name in ("roads", "settlements", "instances")
    )
    assert "edge" in {node for road in region.roads for node in (road.start, road.end)}
    assert all(
        ((road.points[:, ::2] >= 0) & (road.points[:, ::2] <= region.grid.size_m)).all() for road in region.roads
    )


def test_frozen_world_keeps_its_settlements_and_joins_a_later_path(settled, tmp_path):
    export(freeze_world(settled), tmp_path)
    east_m, north_m = to_east_north_m(*find_remote_road_point(settled))
    path = {"points_m": [[east_m, north_m], [east_m + 60, north_m + 45]], "name": "Spur"}
    world = generate(Recipe.load(tmp_path / "Recipe.toml").changed({"paths": [path]}))
    assert is_equal(world.settlements, settled.settlements)
    assert world.counts()["building"] == settled.counts()["building"]
    spur = next(road for road in world.roads if road.name == "Spur")
    assert settled.settlements[0].name in list_reachable_nodes(world, spur.end)
    assert_road_invariants(world)


def test_moved_building_leaves_its_lot_and_survives_freezing(settled, town_pipeline, tmp_path):
    building = settled.settlements[0].buildings[0]
    east_m, north_m = to_east_north_m(*building.center_m)
    placed = {"asset": building.asset, "kind": "building", "east_m": 0, "north_m": 0, "above_m": 0, "scale": 1}
    edits = {
        "format": 2,
        "cleared": {"building": [[east_m, north_m, 1]]},
        "placed": [placed | {"rotation": [0, 0, 0, 1]}],
    }
    (tmp_path / "edits.json").write_text(json.dumps(edits))
    world = town_pipeline.run(settled.recipe.changed({"edits.instances": tmp_path / "edits.json"}))
    export(freeze_world(world), tmp_path / "out")
    exported = json.loads((tmp_path / "out/settlements/Settlements.json").read_text("utf-8"))["settlements"][0]
    assert len(exported["buildings"]) == len(settled.settlements[0].buildings) - 1
    assert world.counts() == settled.counts()
    assert_same_arrays(generate(Recipe.load(tmp_path / "out/Recipe.toml")), world)


def test_lock_keeps_its_heights_under_a_settlement(tmp_path):
    lock = {"kind": "lock", "points_m": [[0, 60]], "radius_m": 40, "falloff_m": 0}
    sites = [{"east_m": -100, "north_m": 60}, {"east_m": 200, "north_m": 60}]
    recipe = make_terrain_recipe(tmp_path, compute_hills_m, modifiers=[lock])
    world = generate(recipe.changed({"settlements.sites": sites}))
    east_m, south_m = world.grid.get_positions_m()
    is_locked = np.hypot(east_m - 384, south_m - 324) < 39
    assert np.array_equal(world.height_m[is_locked], generate(recipe).height_m[is_locked])
    assert_connected(world)
    assert_road_invariants(world)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_path_and_modifier_keep_the_heights_of_an_earlier_lock(is_frozen, tmp_path):
    lock = {"kind": "lock", "points_m": [[0, 60]], "radius_m": 40, "falloff_m": 0}
    world = generate(recipe := make_terrain_recipe(tmp_path, compute_hills_m, modifiers=[lock]))
    if is_frozen:
        export(freeze_world(world), tmp_path / "out")
        recipe = Recipe.load(tmp_path / "out/Recipe.toml")
    mound = {"points_m": [[0, 120]], "height_m": 3, "radius_m": 40}
    path = {"points_m": [[-300, 60], [300, 60]], "grading": 1}
    edited = generate(recipe.changed({"modifiers": [lock, mound], "paths": [path]}))
    east_m, south_m = world.grid.get_positions_m()
    distance_m, is_changed = np.hypot(east_m - 384, south_m - 324), edited.height_m != world.height_m
    assert not is_changed[distance_m < 39].any() and is_changed[distance_m < 60].any()


def test_lock_on_an_automatic_road_has_the_heights_without_it(settled, town_pipeline):
    center_m = find_remote_road_point(settled)
    recipe = settled.recipe.changed(make_edit("lock", *to_east_north_m(*center_m)))
    east_m, south_m = settled.grid.get_positions_m()
    is_locked = np.hypot(east_m - center_m[0], south_m - center_m[1]) < 25
    actual_m = town_pipeline.run(recipe).height_m[is_locked]
    expected_m = town_pipeline.run(recipe.changed({"settlements.count": 0})).height_m[is_locked]
    assert np.array_equal(actual_m, expected_m) and not np.array_equal(settled.height_m[is_locked], expected_m)


def test_settlement_without_room_for_a_building_is_named_with_its_position(tmp_path):
    lock = {"kind": "lock", "points_m": [[0, 60]], "radius_m": 200}
    sites = [{"name": "Empty", "kind": "hamlet", "north_m": 60}]
    world = generate(make_terrain_recipe(tmp_path, compute_hills_m, modifiers=[lock], settlements__sites=sites))
    assert any(note.startswith("Empty has no buildings: the ground at east 0 m, north 60 m") for note in world.notes)


def test_world_without_settlements_declares_no_road_stage(world):
    assert "roads" not in world.stages_s and not world.roads and "Road" not in world.weights


@pytest.mark.parametrize("seed", range(6))
def test_generated_names_are_distinct_and_stable(seed):
    names = make_names(seed, "settlements", 800)
    assert len({name.lower() for name in names}) == 800 and names[:12] == make_names(seed, "settlements", 12)
