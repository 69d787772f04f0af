"""The terrain that extends the world beyond its border."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.recipes import make_small_recipe
from landwright.core import generate
from landwright.core.geometry import terrain_mesh
from landwright.core.visualization.distant_terrain import TerrainExtension
from scipy.spatial import KDTree


def test_distant_terrain_has_no_spike_at_highest_corner(world):
    sloped_world = replace(world, height_m=np.indices(world.height_m.shape, np.float32).sum(axis=0) * 8)
    corner_m, outside_m = TerrainExtension(sloped_world).sample_height_m(np.array([[2048.0, 2048.0], [2056.0, 2056.0]]))
    assert corner_m == 4096 and 0 < corner_m - outside_m < 3


@pytest.mark.parametrize(("border_m", "expected_peak_m"), [(0, 80), (240, 360)])
def test_distant_terrain_limits_mirrored_peak_by_border_height(world, border_m, expected_peak_m):
    height_m = np.zeros_like(world.height_m)
    height_m[0, :9], height_m[100:150, 100:150] = border_m, 400
    outside_positions_m = np.mgrid[2100:4096:40, 0:2048:40].reshape(2, -1).T.astype(float)
    assert TerrainExtension(replace(world, height_m=height_m)).sample_height_m(
        outside_positions_m
    ).max() == pytest.approx(expected_peak_m, abs=1)


def test_distant_terrain_matches_border_and_has_no_holes():
    world = generate(make_small_recipe(samples=129, grid__aspect=0.5, grid__mesh_step=3))
    distant_surface, terrain_surface = (
        TerrainExtension(world).build_surface(),
        terrain_mesh.build_terrain_mesh(world, 3),
    )
    border_m = terrain_surface.flat_m[world.grid.compute_border_distance_m(*terrain_surface.flat_m[:, ::2].T) == 0]
    assert KDTree(distant_surface.flat_m).query(border_m)[0].max() < 0.01
    edges = np.sort(distant_surface.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    edges, face_counts = np.unique(edges, axis=0, return_counts=True)
    border_distance_m = world.grid.compute_border_distance_m(
        *distant_surface.flat_m[edges[face_counts == 1].ravel(), ::2].T
    )
    assert ((np.abs(border_distance_m) < 0.01) | (border_distance_m < -10 * world.grid.span_m)).all()
    a, b, c = distant_surface.flat_m[distant_surface.triangles.T].astype(np.float64)
    assert (np.cross(b - a, c - a)[:, 1] > 0).all()
