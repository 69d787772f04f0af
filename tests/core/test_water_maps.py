"""Tests of the water maps, river mouths and draped water meshes."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.recipes import make_small_recipe
from helpers.world_queries import sample_world_raster
from landwright.core import generate
from landwright.core.geometry import terrain_mesh, water_mesh
from landwright.core.visualization import water_tiles
from landwright.core.visualization.water_maps import MAX_FLOW_M_S, compute_water_maps
from scipy.ndimage import distance_transform_edt


def test_shore_distance_is_euclidean_and_sea_flow_is_tangent_to_the_coast(island):
    maps, water_mask, cell_m = compute_water_maps(island), np.isfinite(island.water_m), island.grid.cell_m
    assert np.abs(maps.shore_distance_m - cell_m * distance_transform_edt(water_mask)).max() <= 1.01 * cell_m
    assert np.array_equal(maps.depth_m, np.nan_to_num(island.water_m - island.height_m))
    assert not maps.flow_m_s[~water_mask].any() and np.linalg.norm(maps.flow_m_s, axis=-1).max() <= MAX_FLOW_M_S
    gradient_south, gradient_east = np.gradient(maps.shore_distance_m, cell_m)
    onshore_speed_m_s = np.abs(gradient_east * maps.flow_m_s[..., 0] + gradient_south * maps.flow_m_s[..., 1])
    is_near_shore = (
        (island.water_m == island.sea_level_m) & (maps.shore_distance_m > cell_m) & (maps.shore_distance_m < 3 * cell_m)
    )
    assert onshore_speed_m_s[is_near_shore].mean() < 0.3 * onshore_speed_m_s[maps.shore_distance_m > 120].mean()


def test_river_flow_points_downstream_and_rapids_follow_slope(world):
    maps = compute_water_maps(world)
    points = np.concatenate([river.points[:-1] for river in world.rivers])
    segments = np.concatenate([np.diff(river.points, axis=0) for river in world.rivers])
    x, z, run_m = points[:, 0], points[:, 2], np.hypot(segments[:, 0], segments[:, 2])
    downstream_flow = sum(
        sample_world_raster(world, maps.flow_m_s[..., axis], x, z) * segments[:, 2 * axis] for axis in (0, 1)
    )
    assert (downstream_flow > 0).mean() > 0.98
    rapids, slope = sample_world_raster(world, maps.whitewater, x, z), -segments[:, 1] / run_m
    assert rapids[slope > 0.2].mean() > 0.4 > 0.05 > rapids[slope < 0.01].mean()
    assert np.corrcoef(sample_world_raster(world, maps.gradient, x, z), slope)[0, 1] > 0.8


def test_river_speed_drops_at_lakes_and_salinity_rises_toward_the_sea(world, island):
    speed_m_s = np.linalg.norm(compute_water_maps(world).flow_m_s, axis=-1)
    x, _, z, _ = np.array([river.points[-1] for river in world.rivers if river.into.startswith("lake")]).T
    assert sample_world_raster(world, speed_m_s, x, z).mean() < 0.4
    salinity = compute_water_maps(island).salinity
    centerline = max((river.points for river in island.rivers if river.into == "sea"), key=len)
    salinity_profile = sample_world_raster(island, salinity, centerline[:, 0], centerline[:, 2])
    assert salinity_profile[0] == 0 and salinity_profile[-1] > 0.9 and np.abs(np.diff(salinity_profile)).max() < 0.3


def test_wide_river_descends_to_sea_level_before_a_high_coast():
    world = generate(make_small_recipe("continent", samples=513, seed=46))
    high_rivers = [river.points for river in world.rivers if river.into == "sea" and river.points[:, 1].max() > 20]
    x, y, z, width_m = max(high_rivers, key=lambda points: points[-1, 3]).T
    is_near_mouth = np.hypot(x - x[-1], z - z[-1]) < width_m[-1]
    assert y[is_near_mouth].max() < 0.06 * width_m[-1]


def test_draped_rivers_stay_above_the_terrain_mesh_and_lakes_stay_level(world):
    undraped, draped = water_mesh.build_inland_water_mesh(world), water_mesh.build_draped_water_mesh(world, 4)
    (x, y, z), water_m = draped.flat_m.T, world.water_m[draped.nearest_samples]
    is_lake = np.isin(water_m, np.float32([lake.level_m for lake in world.lakes]))
    is_river, mesh_m = np.isfinite(water_m) & ~is_lake, terrain_mesh.sample_mesh_height_m(world, 4, x, z)
    assert (undraped.flat_m[is_river, 1] < mesh_m[is_river]).any() and (y[is_river] >= mesh_m[is_river]).all()
    assert (y[is_lake] == water_m[is_lake]).mean() > 0.9


@pytest.mark.parametrize("mesh_step", [1, 4])
def test_water_tiles_partition_the_triangles_of_the_single_mesh(world, monkeypatch, mesh_step):
    def list_triangles_m():
        meshes = filter(None, (tile.build_mesh(world) for tile in water_tiles.list_water_tiles(world)))
        return sorted(row.tobytes() for mesh in meshes for row in mesh.flat_m[mesh.triangles])

    world = replace(world, recipe=world.recipe.changed({"grid.mesh_step": mesh_step}))
    expected = list_triangles_m()
    monkeypatch.setattr(water_tiles, "MAX_UNTILED_CELLS", 16)
    monkeypatch.setattr(water_tiles, "MIN_TILE_CELLS", 16)
    assert len(water_tiles.list_water_tiles(world)) > 4 and list_triangles_m() == expected
