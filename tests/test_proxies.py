"""Procedural proxy meshes and their per-instance attributes."""

import numpy as np
import pytest
from landwright import proxies
from landwright.core.visualization import instance_attributes
from landwright.proxies import outcrops, rocks
from landwright.proxies.building_catalog import BUILDING_FOOTPRINTS_M, FOUNDATION_DEPTH_M, PROP_FOOTPRINTS_M
from landwright.proxies.primitives import normalize_vectors

# (asset name, kind, name of the expected generator function) -> (minimum height, maximum height)
HEIGHT_RANGES_M = {
    ("Tree_Pine_A", "tree", "make_pine"): (13, 20),
    ("SM_DouglasFir01", "tree", "make_pine"): (13, 20),
    ("Alpine_Fire_Oak", "tree", "make_broadleaf_tree"): (10, 15),
    ("Tree_Palm_B", "tree", "make_palm"): (9, 18),
    ("DEAD_PINE", "tree", "make_dead_tree"): (6, 14),
    ("Cactus_A", "tree", "make_columnar_cactus"): (4, 9),
    ("Cactus_A", "bush", "make_cactus"): (0.7, 2),
    ("Cactus_B", "bush", "make_cactus"): (4, 9),
    ("Reeds_B", "bush", "make_reeds"): (1.3, 3),
    ("Bush_Dry_A", "bush", "make_dry_bush"): (0.6, 1.6),
    ("Fern", "bush", "make_fan_plant"): (0.8, 2.2),
    ("树", "bush", "make_leafy_bush"): (1, 2.5),
    ("SM_Rock_00", "rock", "make_rock"): (0.7, 2),
}


@pytest.mark.parametrize(("name", "kind", "generator_name"), HEIGHT_RANGES_M)
def test_asset_name_selects_proxy_generator_with_realistic_height(name, kind, generator_name):
    proxy, (min_height_m, max_height_m) = proxies.make_proxy(name, kind), HEIGHT_RANGES_M[name, kind, generator_name]
    assert proxies.select_factory(name, kind).__name__ == generator_name
    assert min_height_m < proxy.vertices_m[:, 2].max() < max_height_m and proxy.vertices_m[:, 2].min() < -0.5
    assert np.isfinite(proxy.vertices_m).all() and ((proxy.colors > 0) & (proxy.colors < 1)).all()
    assert len(proxy.triangles) < 3200 and proxy.triangles.max() == len(proxy.vertices_m) - 1
    assert np.array_equal(proxy.vertices_m, proxies.make_proxy(name, kind).vertices_m)


def test_proxy_variants_differ_in_height():
    heights_m = sorted(proxies.make_proxy(f"Tree_Pine_{letter}", "tree").vertices_m[:, 2].max() for letter in "ABC")
    assert np.diff(heights_m).min() > 0.8


def test_only_high_altitude_instances_have_snow(world):
    snow_cover, height_m = instance_attributes.compute_snow_cover(world), world.instances.position_m[:, 1]
    assert snow_cover.max() > 0.3 and not snow_cover[height_m < 0.3 * world.height_m.max()].any()


@pytest.mark.parametrize("name", BUILDING_FOOTPRINTS_M | PROP_FOOTPRINTS_M)
def test_building_fits_its_footprint_and_has_a_foundation(name):
    proxy = proxies.make_proxy(name, "building")
    vertices_m, half_size_m = proxy.vertices_m, np.divide((BUILDING_FOOTPRINTS_M | PROP_FOOTPRINTS_M)[name], 2)
    extent_m = np.abs(vertices_m[vertices_m[:, 2] < 3, :2]).max(axis=0)
    assert (extent_m < half_size_m + 0.65).all() and (extent_m > half_size_m - 0.65).all()
    depth_m = FOUNDATION_DEPTH_M if name in (*BUILDING_FOOTPRINTS_M, "Hedge") else 0.0 if name == "Cart" else 0.5
    assert vertices_m[:, 2].min() < -0.9 * depth_m and len(proxy.triangles) < 6000
    assert ((proxy.colors > 0) & (proxy.colors < 1)).all() and np.isfinite(vertices_m).all()
    assert proxy.pattern is None if name == "Hedge" else np.isfinite(proxy.pattern).all()


@pytest.mark.parametrize("seed", range(5))
def test_boulder_is_smooth_light_and_seated_in_the_ground(seed):
    boulder = rocks.make_boulder(np.random.default_rng(seed), seed / 4)
    assert boulder.smooth and len(boulder.triangles) < 2500
    assert 0.7 < boulder.vertices_m[:, 2].max() < 2 and boulder.vertices_m[:, 2].min() < -0.5


def test_outcrops_have_ledges_and_overhangs_at_every_level_and_extend_into_the_cliff():
    models = outcrops.make_outcrops()
    for model in models:
        a, b, c = model.vertices_m[model.triangles].transpose(1, 0, 2)
        upward = normalize_vectors(np.cross(b - a, c - a))[(a + b + c)[:, 1] > 0, 2]
        assert upward.min() < -0.8 and upward.max() > 0.8 and model.vertices_m[:, 1].min() < -0.7
    counts = np.reshape([len(model.triangles) for model in models], (outcrops.LEVEL_COUNT, -1))
    assert (counts[1:] < counts[:-1] / 4).all()
