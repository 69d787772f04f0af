"""The levels of detail, colliders, ground textures, splines, markers and player start that all targets share."""

import io
from dataclasses import replace

import numpy as np
import pytest
from helpers.synthetic_worlds import PLAIN_M, RIVER_X_M, ROAD_Z_M, SIZE_M, make_synthetic_world
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core.exporters.asset_models import make_asset_model, make_generated_asset_model
from landwright.core.exporters.ground_layers import make_ground_layers
from landwright.core.exporters.level_features import make_level_features
from landwright.core.geometry.mesh import Material, MeshPart
from landwright.core.geometry.mesh_topology import JoinedMesh
from landwright.core.raster.image_encoding import encode_png, srgb_to_linear
from landwright.core.world import Instances
from landwright.proxies.building_catalog import BUILDING_FOOTPRINTS_M
from PIL import Image


def is_blocked(asset, point):
    return any((box.low_m <= point).all() and (point <= box.high_m).all() for box in asset.colliders)


def make_soup(corners, material):
    points = corners.reshape(-1, 3)
    normals = np.tile([0.0, 1, 0], (len(points), 1))
    return MeshPart(points, normals, points[:, :2], np.arange(len(points)).reshape(-1, 3), material)


@pytest.mark.parametrize(
    ("name", "kind", "style"),
    [
        ("Tree_Pine_A", "tree", "natural"),
        ("Tree_Broadleaf_A", "tree", "simple"),
        ("Bush_A", "bush", "natural"),
        ("Rock_A", "rock", "natural"),
        ("House_Farm_A", "building", "natural"),
    ],
)
def test_levels_have_fewer_triangles_at_greater_distances_and_the_same_bounds(name, kind, style):
    asset = make_generated_asset_model(name, kind, style)
    assert len(asset.levels) >= 3
    assert (np.diff([level.triangle_count for level in asset.levels]) < 0).all()
    assert (np.diff([level.max_distance_m for level in asset.levels]) > 0).all()
    expected = JoinedMesh(asset.main_model).points_m
    for level in asset.levels:
        actual = JoinedMesh(level.model).points_m
        assert np.abs(actual.max(axis=0) - expected.max(axis=0)).max() < 0.3 * asset.size_m
        assert np.abs(actual.min(axis=0) - expected.min(axis=0))[::2].max() < 0.3 * asset.size_m


def test_default_instance_counts_on_a_quarter_of_the_area_stay_within_the_triangle_budget():
    rng, triangle_count = np.random.default_rng(3), 0
    for name, kind, count in (("Tree_Broadleaf_A", "tree", 15_000), ("Bush_A", "bush", 8000), ("Rock_A", "rock", 2500)):
        positions_m = rng.uniform(-512, 512, (count, 3)) * (1, 0, 1)
        instances = Instances(np.zeros(count, int), positions_m, np.zeros((count, 4)), np.ones(count))
        asset = make_generated_asset_model(name, kind, "natural")
        counts = np.array([*(level.triangle_count for level in asset.levels), 0])
        triangle_count += counts[asset.select_levels(instances, np.array([0, 1.7, 0]))].sum()
    assert 1_000_000 < triangle_count < 4_000_000


def test_simplified_foliage_keeps_its_area_and_its_cutout():
    rng = np.random.default_rng(1)
    texture = encode_png(np.full((1024, 1024, 4), 200, np.uint8))
    material = Material("Leaf", color_png=texture, normal_png=texture, cutout=True, repeats=True)
    corners = rng.uniform((-4, 3, -4), (4, 12, 4), (4000, 1, 3)) + rng.normal(0, 0.1, (4000, 3, 3))
    levels = make_asset_model([make_soup(corners, material)], "tree").levels
    areas = [np.linalg.norm(JoinedMesh(level.model).area_vectors_m2, axis=1).sum() for level in levels]
    assert levels[-1].triangle_count <= 50 and areas == pytest.approx([areas[0]] * 4, rel=0.2)
    (part,) = levels[-1].model
    assert part.material.cutout and part.material.normal_png
    assert Image.open(io.BytesIO(part.material.color_png)).size == (128, 128)


@settings(max_examples=25, deadline=None)
@given(
    st.sampled_from(["tree", "bush", "rock", "building"]),
    st.sampled_from([1, 2, 300]),
    st.tuples(*[st.sampled_from([0.0, 1e-3, 1.0, 50.0])] * 3),
    st.sampled_from([-100.0, 0.0, 100.0]),
)
def test_any_triangle_soup_gets_valid_levels_and_colliders(kind, triangle_count, extent, offset):
    corners = np.random.default_rng(2).random((triangle_count, 3, 3)) * extent + offset
    asset = make_asset_model([make_soup(corners, Material("Any"))], kind)
    assert asset.main_model[0].points_m.shape == (3 * triangle_count, 3)
    assert all(level.triangle_count and np.isfinite(level.model[0].points_m).all() for level in asset.levels)
    assert all((collider.size_m > 0).all() for collider in asset.colliders)


def test_trees_collide_by_the_trunk_and_small_plants_not_at_all():
    for style in ("natural", "simple"):
        (trunk,) = make_generated_asset_model("Tree_Broadleaf_A", "tree", style).colliders
        assert trunk.shape == "capsule" and 0.15 < trunk.size_m[0] < 1.2 and np.abs(trunk.center_m[::2]).max() < 0.5
        assert trunk.low_m[1] < 0 and trunk.high_m[1] > 3
    assert not make_generated_asset_model("Bush_A", "bush", "natural").colliders
    assert not make_generated_asset_model("Reeds", "tree", "natural").colliders


def test_building_boxes_cover_the_walls_and_leave_eaves_and_courtyards_free():
    house = make_generated_asset_model("House_Cottage_A", "building", "natural")
    half_width_m = BUILDING_FOOTPRINTS_M["House_Cottage_A"][0] / 2
    assert all(is_blocked(house, (half_width_m - 0.2, y_m, 0)) for y_m in (-2, 1, 2.5))
    assert not is_blocked(house, (half_width_m + 0.4, 1, 0))
    keep = make_generated_asset_model("Keep", "building", "natural")
    assert is_blocked(keep, (18.5, 1, 8)) and not is_blocked(keep, (8, 1, 10))


def test_ground_layers_have_the_mean_color_of_their_ground():
    world = make_synthetic_world()
    color = np.where(world.weights["ForestFloor"][..., None] > 0, (0.2, 0.1, 0.05), 0.1)
    layers = make_ground_layers(replace(world, color=color, weights=world.weights | {"Clay": world.weights["Rock"]}))
    assert [layer.name for layer in layers] == [*world.weights, "Clay"]
    assert layers[1].mean_color == (0.2, 0.1, 0.05)
    for layer in layers:
        assert srgb_to_linear(layer.color[::3, ::3]).mean(axis=(0, 1)) == pytest.approx(layer.mean_color, rel=0.08)


def test_splines_and_markers_follow_the_world():
    modifiers = [
        {"name": "Westby", "points_m": [[-300, -50], [-100, -50]], "radius_m": 20},
        {"name": "Disabled", "enabled": False},
        {"name": "Outside", "points_m": [[5000, 0]]},
        {},
        {"name": "Painted", "mask": "mask.png"},
    ]
    mask = np.zeros((16, 16), np.uint8)
    mask[7:9, 11:13] = 255
    world = make_synthetic_world(modifiers=modifiers)
    inputs = {"modifiers.4.mask/mask.png": np.frombuffer(encode_png(mask), np.uint8)}
    features = make_level_features(replace(world, inputs=inputs))
    road, river = features.splines
    assert (road.kind, road.widths_m.tolist()) == ("road", [6, 6])
    assert road.points_m.tolist() == [[200, PLAIN_M, ROAD_Z_M], [800, PLAIN_M, ROAD_Z_M]]
    assert (river.kind, river.widths_m.tolist()) == ("river", [4, 40]) and (river.points_m[:, 0] == RIVER_X_M).all()
    markers = {marker.name: marker for marker in features.markers}
    assert list(markers) == ["Westby", "Eastby", "Westby_2", "Painted"]
    assert markers["Westby_2"].position_m == pytest.approx((SIZE_M / 2 - 200, PLAIN_M, SIZE_M / 2 + 50))
    assert markers["Westby_2"].radius_m == 120
    assert markers["Painted"].position_m[::2] == pytest.approx((0.75 * SIZE_M, 0.5 * SIZE_M))


@pytest.mark.parametrize("has_settlements", [False, True])
def test_player_start_is_dry_level_and_clear_of_instances(has_settlements):
    world = make_synthetic_world()
    world = world if has_settlements else replace(world, roads=[], settlements=[])
    world = replace(world, assets=world.assets | {"Keep": "building"})
    for asset_index, min_distance_m in ((0, 3), (1, 31)):
        position_m = make_level_features(world).player_start.position_m
        obstacle = Instances(np.array([asset_index]), position_m[None], np.array([[0.0, 0, 0, 1]]), np.ones(1))
        world = replace(world, instances=Instances.concatenate([world.instances, obstacle]))
        start = make_level_features(world).player_start
        assert np.linalg.norm(start.position_m - position_m) > min_distance_m
        assert start.position_m[1] == pytest.approx(PLAIN_M) and abs(start.position_m[0] - RIVER_X_M) > 20
        assert np.linalg.norm(start.forward[::2]) == pytest.approx(1)
        assert not has_settlements or start.position_m[2] == ROAD_Z_M
