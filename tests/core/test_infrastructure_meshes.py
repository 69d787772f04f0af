"""The meshes of road surfaces, fields and bridges."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from helpers.synthetic_worlds import BRIDGE_X_M, PLAIN_M, RIVER_LEVEL_M, ROAD_Z_M, make_synthetic_world
from landwright.core.geometry import draping, ground_surfaces
from landwright.core.geometry.bridge_mesh import build_bridge_mesh
from landwright.core.geometry.sphere_projection import SphereProjection


def compute_face_normals(corners_m):
    """Return normals whose length is the triangle's area."""
    return np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0]) / 2


def find_vertical_hits_m(mesh, x_m, z_m):
    """Return the sorted heights at which a vertical line meets `mesh`, and whether each face looks up."""
    corners_m = mesh.vertices_m[mesh.triangles]
    is_hit = shapely.contains_xy(shapely.polygons(corners_m[..., ::2]), x_m, z_m)
    heights_m = corners_m[is_hit, :, 1].mean(axis=1)
    order = np.argsort(heights_m)
    return heights_m[order], compute_face_normals(corners_m[is_hit])[order, 1] > 0


@pytest.mark.parametrize("plan_patches", [ground_surfaces.plan_road_patches, ground_surfaces.plan_field_patches])
def test_draped_surface_faces_up_and_stays_above_rough_terrain(plan_patches):
    world, rng = make_synthetic_world(grid__mesh_step=1), np.random.default_rng(3)
    world = replace(world, height_m=world.height_m + rng.uniform(-3, 3, world.grid.shape).astype(np.float32))
    surface, attributes = draping.merge_patches(world, [factory() for factory in plan_patches(world).values()])
    corners_m = surface.flat_m[surface.triangles]
    points_m = (rng.dirichlet([1, 1, 1], len(corners_m))[..., None] * corners_m).sum(axis=1)
    clearance_m = points_m[:, 1] - draping.sample_ground_m(world, points_m[:, ::2])
    assert (clearance_m > 0).mean() > 0.995 and clearance_m.min() > -0.1
    assert (compute_face_normals(corners_m)[:, 1] > -1e-9).all()
    assert all(len(values) == len(surface.flat_m) for values in attributes.values())


def test_road_surface_stays_on_the_deck_of_a_bridge():
    world = make_synthetic_world()
    flat_m = next(iter(ground_surfaces.plan_road_patches(world).values()))().flat_m
    on_bridge_m = flat_m[(flat_m[:, 0] > BRIDGE_X_M[0]) & (flat_m[:, 0] < BRIDGE_X_M[1])]
    assert on_bridge_m[:, 1] == pytest.approx(PLAIN_M + 0.07, abs=0.05)
    assert np.abs(on_bridge_m[:, 2] - ROAD_Z_M).max() == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("order", [1, -1])
def test_draped_polygon_covers_a_concave_outline(order):
    outline_m = np.array([(100, 500), (190, 520), (180, 560), (140, 550), (130, 600), (85, 590)], float)[::order]
    patch, polygon = draping.drape_polygon(make_synthetic_world(), outline_m, 0.1), shapely.Polygon(outline_m)
    assert shapely.distance(polygon, shapely.points(patch.flat_m[:, ::2])).max() < 1e-6
    assert compute_face_normals(patch.flat_m[patch.triangles])[:, 1].sum() == pytest.approx(polygon.area, rel=0.02)


def test_bridge_has_a_deck_parapets_open_arches_and_piers_in_the_bed():
    mesh = build_bridge_mesh(make_synthetic_world())
    stations_m = np.arange(BRIDGE_X_M[0] - 1.9, BRIDGE_X_M[1] + 2, 1.0)
    hits = [find_vertical_hits_m(mesh, x_m, ROAD_Z_M + 0.37) for x_m in stations_m]
    assert all(heights_m[-1] == pytest.approx(PLAIN_M) and is_upward[-1] for heights_m, is_upward in hits)
    assert np.mean([heights_m[0] > RIVER_LEVEL_M + 1 for heights_m, _ in hits]) > 0.6
    x_m, y_m, _ = mesh.vertices_m.T
    assert y_m[np.abs(x_m - np.mean(BRIDGE_X_M)) < 10].min() < 2  # The river bed.
    assert all(y_m[np.abs(x_m - end_m) < 2].min() < PLAIN_M - 2 for end_m in BRIDGE_X_M)
    for side in (-1, 1):
        assert 0.8 < find_vertical_hits_m(mesh, 501.3, ROAD_Z_M + 3.2 * side)[0][-1] - PLAIN_M < 1.3


def test_bridge_follows_a_planet_and_a_ford_has_none():
    world, planet = make_synthetic_world(), make_synthetic_world(planet__radius_m=2000)
    flat_m, curved_m = build_bridge_mesh(world).vertices_m, build_bridge_mesh(planet).vertices_m
    assert np.abs(curved_m - flat_m).max() > 1
    assert SphereProjection.from_world(planet).unproject_points(curved_m) == pytest.approx(flat_m, abs=1e-3)
    (road,) = world.roads
    assert build_bridge_mesh(replace(world, roads=[replace(road, spans=[replace(road.spans[0], kind="ford")])])) is None
