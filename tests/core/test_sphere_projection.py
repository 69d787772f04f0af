"""Tests of the sphere projection and of the terrain and ocean meshes that use it."""

from dataclasses import replace

import numpy as np
import pytest
from landwright.core.geometry import terrain_mesh, water_mesh
from landwright.core.geometry.sphere_projection import SphereProjection
from scipy.spatial.transform import Rotation

PROJECTION = SphereProjection(900.0, (1000.0, 500.0))
SPHERE_CENTER_M = np.array([1000.0, -900.0, 500.0])


def with_planet_settings(world, **planet_settings):
    return replace(world, recipe=world.recipe.changed({"planet": planet_settings}))


def make_random_points():
    """Return 200 unprojected points; the first is at the center of PROJECTION."""
    flat_m = np.random.default_rng(1).uniform((0, -50, 0), (2000, 400, 1000), (200, 3))
    flat_m[0] = 1000, 30, 500
    return flat_m


def compute_face_normals(points_m, triangles):
    """Return one normal per triangle, whose length is twice the triangle's area."""
    a, b, c = points_m[triangles].transpose(1, 0, 2)
    return np.cross(b - a, c - a)


def find_boundary_vertices(surface):
    """Return the indices of the vertices on edges that belong to exactly one triangle."""
    face_edges = np.sort(np.stack([surface.triangles, np.roll(surface.triangles, 1, axis=1)], axis=-1).reshape(-1, 2))
    edges, face_counts = np.unique(face_edges, axis=0, return_counts=True)
    return np.unique(edges[face_counts == 1])


def test_projection_preserves_height_distance_and_bearing():
    flat_m = make_random_points()
    offset_m, radial_m = flat_m[:, ::2] - PROJECTION.center_m, PROJECTION.project_points(flat_m) - SPHERE_CENTER_M
    radius_m = np.linalg.norm(radial_m, axis=1)
    assert np.allclose(radius_m, 900 + flat_m[:, 1])
    assert np.allclose(900 * np.arccos(radial_m[:, 1] / radius_m), np.linalg.norm(offset_m, axis=1))
    assert np.allclose(np.arctan2(*radial_m[:, ::2].T), np.arctan2(*offset_m.T))


@pytest.mark.parametrize("radius_m", [0, 900, 1e7])
def test_unprojection_inverts_projection(radius_m):
    projection, flat_m, rotations = (
        replace(PROJECTION, radius_m=radius_m),
        make_random_points(),
        Rotation.random(200, 2).as_quat(),
    )
    assert np.abs(projection.unproject_points(projection.project_points(flat_m)) - flat_m).max() < 1e-6
    assert np.allclose(
        projection.unproject_rotations(flat_m, projection.project_rotations(flat_m, rotations)), rotations
    )


def test_projected_rotations_and_normals_follow_the_surface():
    flat_m, rotations = make_random_points(), Rotation.random(200, 2)
    radial_m = PROJECTION.project_points(flat_m) - SPHERE_CENTER_M
    up_vectors = Rotation.from_quat(PROJECTION.project_rotations(flat_m, rotations.as_quat())).apply(
        rotations.inv().apply((0, 1, 0))
    )
    assert np.allclose(up_vectors, radial_m / np.linalg.norm(radial_m, axis=1, keepdims=True))
    normals = PROJECTION.project_normals(flat_m, rotations.apply((0, 1, 0)))
    for axis in ((1e-3, 0, 0), (0, 0, 1e-3)):
        tangent = PROJECTION.project_points(flat_m + rotations.apply(axis)) - PROJECTION.project_points(flat_m)
        assert np.abs((tangent * normals).sum(axis=1)).max() < 1e-8


def test_ocean_clipping_follows_the_coastline_without_cracks(island):
    clipped_mesh = terrain_mesh.build_terrain_mesh(with_planet_settings(island, cut_ocean=True), 2)
    assert (
        clipped_mesh.flat_m[find_boundary_vertices(clipped_mesh), 1] == island.sea_level_m
    ).all() and clipped_mesh.flat_m[:, 1].min() == island.sea_level_m
    areas_m2 = compute_face_normals(clipped_mesh.flat_m, clipped_mesh.triangles)[:, 1] / 2
    assert (areas_m2 >= -1e-3).all()
    full_mesh = terrain_mesh.build_terrain_mesh(island, 2)
    sampled_heights_m = full_mesh.flat_m[full_mesh.triangles, 1] @ np.random.default_rng(1).dirichlet((1, 1, 1), 200).T
    assert areas_m2.sum() == pytest.approx((sampled_heights_m > island.sea_level_m).mean() * 2048**2, rel=0.001)


def test_adjacent_mesh_windows_have_identical_seam_vertices(island):
    projected_world = with_planet_settings(island, radius_m=2000, cut_ocean=True)
    west, east = (
        terrain_mesh.build_terrain_mesh(projected_world, 3, np.s_[:, columns])
        for columns in (slice(0, 129), slice(128, 257))
    )
    seams = [{*map(tuple, tile.points_m[tile.flat_m[:, 0] == 1024])} for tile in (west, east)]
    assert seams[0] == seams[1] != set()


@pytest.mark.parametrize("radius_m", [1000, 6.4e6])
def test_ocean_mesh_is_a_hemisphere(island, radius_m):
    ocean = water_mesh.build_sea_mesh(with_planet_settings(island, radius_m=radius_m))
    normals = compute_face_normals(ocean.points_m, ocean.triangles)
    assert np.linalg.norm(normals, axis=1).sum() / 2 == pytest.approx(2 * np.pi * radius_m**2, rel=0.002)
    assert np.allclose(ocean.points_m[find_boundary_vertices(ocean), 1], -radius_m)
    assert ((normals * ocean.compute_normals()[ocean.triangles[:, 0]]).sum(axis=1) > 0).all()
