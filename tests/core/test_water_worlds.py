"""Tests of the rivers and lakes of whole worlds: elevation files, painted water, sculpts and extreme settings."""

import numpy as np
import pytest
from helpers.assertions import assert_hydrology_invariants
from helpers.elevation_files import write_raster
from helpers.recipes import make_small_recipe
from helpers.world_queries import sample_world_raster
from landwright.core.exporters.formats.tiff import encode_float_tiff
from PIL import Image, ImageDraw
from scipy import ndimage

SOUTH, EAST = np.mgrid[-1:1:97j, -1:1:97j]


def assert_water_fits_ground(world):
    """Assert that no river hangs above its bed, and that each outline is where the lake's level meets the ground."""
    assert_hydrology_invariants(world)
    for river in world.rivers:
        x_m, y_m, z_m, width_m = river.points.T
        assert np.mean(y_m - sample_world_raster(world, world.height_m, x_m, z_m) > 1 + width_m / 2) <= 0.1
    for lake in world.lakes:
        error_m = np.abs(sample_world_raster(world, world.height_m, *lake.outline.T) - lake.level_m)
        assert np.mean(error_m > 0.25 * world.grid.cell_m) <= 0.1


def make_rough_heights_m(relief_m):
    noise = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=SOUTH.shape), 3)
    heights = 4 * noise + 0.5 * np.abs(SOUTH) - 0.4 * EAST
    return (relief_m * (heights - heights.min()) / np.ptp(heights) + 50).astype(np.float32)


@pytest.fixture
def import_heights(pipeline, tmp_path):
    def generate_world(height_m, **overrides):
        path = write_raster(tmp_path / "dem.tif", height_m.astype(np.float32))
        return pipeline.run(make_small_recipe("heightmap", 0, heightmap__file=path, **overrides))

    return generate_world


def test_a_wide_basin_at_9000_m_is_level_with_its_outlet(import_heights):
    height_m = np.full(SOUTH.shape, 9000.0)
    height_m[1:-1, 1:-1] = 8997
    height_m[48, -1] = 8999
    world = import_heights(height_m)
    assert [lake.level_m for lake in world.lakes] == pytest.approx([8999], abs=0.03)
    assert np.isfinite(world.water_m[1:-1, 1:-1]).all()


@pytest.mark.parametrize("relief_m", [11, 700])
def test_rivers_cut_an_elevation_file_only_under_their_water(relief_m, import_heights):
    height_m = make_rough_heights_m(relief_m)
    world = import_heights(height_m)
    is_near_water = ndimage.binary_dilation(np.isfinite(world.water_m), np.ones((3, 3)))
    assert world.rivers and np.array_equal(world.height_m[~is_near_water], height_m[~is_near_water])
    local_relief_m = ndimage.maximum_filter(height_m, 11) - ndimage.minimum_filter(height_m, 11)
    assert (np.abs(world.height_m - height_m) < 0.2 + 0.35 * local_relief_m).all()
    assert_water_fits_ground(world)


@pytest.mark.parametrize("lakes", [0, 0.15])
@pytest.mark.parametrize("strength", [0, 1])
def test_closed_basins_of_an_elevation_file_stay(strength, lakes, import_heights):
    height_m = make_rough_heights_m(60) - 90 * np.maximum(1 - np.hypot(SOUTH, EAST) / 0.3, 0)
    world = import_heights(height_m, erosion__strength=strength, water__lakes=lakes)
    assert world.height_m[48, 48] < height_m[48, 48] + 15 and bool(world.lakes) == bool(lakes)
    assert_water_fits_ground(world)


@pytest.mark.parametrize("overrides", [{"grid__size_m": 500}, {"water__river_width_m": 500}], ids=["small", "wide"])
def test_water_fits_the_ground_at_extreme_settings(overrides, pipeline):
    assert_water_fits_ground(pipeline.run(make_small_recipe(**overrides)))


def test_the_river_graph_is_the_same_at_every_sample_count(world, pipeline):
    coarse = pipeline.run(make_small_recipe(samples=65))
    assert [lake.level_m for lake in coarse.lakes] == [lake.level_m for lake in world.lakes]
    for actual, expected in zip(coarse.rivers, world.rivers, strict=True):
        assert actual.into == expected.into and np.array_equal(actual.points[:, :3], expected.points[:, :3])
    assert_water_fits_ground(coarse)


def test_painted_water_fits_the_ground_and_the_flow_and_moisture_follow_it(world, pipeline, tmp_path):
    lakes, rivers = Image.new("L", (300, 300)), Image.new("L", (300, 300))
    ImageDraw.Draw(lakes).ellipse((190, 40, 240, 80), 255)
    ImageDraw.Draw(rivers).line([(40, 60), (130, 150), (250, 260)], 255, 3)
    lakes.save(tmp_path / "lakes.png"), rivers.save(tmp_path / "rivers.png")
    painted = pipeline.run(
        make_small_recipe(masks__lakes=tmp_path / "lakes.png", masks__rivers=tmp_path / "rivers.png")
    )
    assert_water_fits_ground(painted)
    is_stroke = ndimage.binary_dilation(np.asarray(rivers.resize(world.grid.shape)) > 50, iterations=3)
    is_new = is_stroke & np.isfinite(painted.water_m) & np.isnan(world.water_m)
    for name in ("flow", "moisture"):
        assert np.median((painted.maps[name] - world.maps[name])[is_new]) > 0.1, name


def test_the_flow_follows_a_sculpted_valley(import_heights, tmp_path):
    height_m = 100 - 20 * EAST + 3 * np.abs(SOUTH)
    offset_m = -12 * np.maximum(1 - np.abs(SOUTH + 0.5) / 0.15, 0)
    (tmp_path / "sculpt.tif").write_bytes(encode_float_tiff(offset_m.astype(np.float32)))
    plain, sculpted = (import_heights(height_m, **edits) for edits in ({}, {"edits__sculpt": tmp_path / "sculpt.tif"}))
    assert (sculpted.maps["flow"][24, 40:90] > plain.maps["flow"][24, 40:90] + 0.1).all()


@pytest.mark.parametrize(("height_m", "fraction"), [(-5, 0.7), (9, 0.3)])
def test_water_fits_a_sculpt_on_a_floodplain(height_m, fraction, world, pipeline, tmp_path):
    points = max((river.points for river in world.rivers), key=lambda points: np.median(points[:, 3]) * len(points))
    x_m, _, z_m, _ = points[int(fraction * len(points))]
    east_m, south_m = world.grid.get_positions_m()
    offset_m = height_m * np.clip(1.5 - np.hypot(east_m - x_m, south_m - z_m) / 40, 0, 1)
    (tmp_path / "sculpt.tif").write_bytes(encode_float_tiff(offset_m.astype(np.float32)))
    sculpted = pipeline.run(make_small_recipe(edits__sculpt=tmp_path / "sculpt.tif"))
    assert_water_fits_ground(sculpted)
    is_near_water = ndimage.binary_dilation(np.isfinite(sculpted.water_m), np.ones((3, 3)), 2)
    assert np.abs(sculpted.height_m - world.height_m - offset_m)[~is_near_water].max() < 1e-3
