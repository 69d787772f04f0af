"""Tests of worlds from elevation files: their extent, their sea, and their exported inputs and GeoTIFF."""

import io
import shutil

import numpy as np
import pytest
import rasterio
from affine import Affine
from helpers.elevation_files import UTM_TRANSFORM, make_heights_m, write_raster
from helpers.export_readers import read_directory_files
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core import InputError, Recipe, World, export, generate
from landwright.core.config.file_references import validate_embedded_inputs
from landwright.core.geometry.water_mesh import build_sea_mesh
from landwright.core.pipeline.recipe_resolution import resolve_recipe
from landwright.core.readers import read_elevation
from numpy.testing import assert_allclose, assert_array_equal


def make_recipe(path, **overrides):
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    return Recipe.preset("heightmap").changed({"heightmap.file": path, **overrides})


def make_coast_m():
    """Return a sea at exactly 0 m in the west, and land with a basin below 0 m in the east."""
    rows, columns = np.indices((65, 97))
    basin_m = 90 * np.maximum(1 - np.hypot(rows - 32, columns - 70) / 20, 0)
    return (np.clip(4.0 * (columns - 30), 0, 50) - basin_m).astype(np.float32)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(20, 150), st.integers(20, 150), st.sampled_from([0, 257, 1025]))
def test_world_has_the_extent_of_its_file(tmp_path_factory, column_count, row_count, samples):
    path = write_raster(tmp_path_factory.mktemp("extent") / "a.tif", make_heights_m(row_count, column_count))
    recipe = resolve_recipe(make_recipe(path, grid__samples=samples))
    errors_m = np.subtract(recipe.sample_grid.size_m, (10 * column_count - 10, 10 * row_count - 10))
    assert np.abs(errors_m).max() < recipe.sample_grid.cell_m
    assert samples or abs(errors_m[1]) < 0.1 * (row_count - 1)
    assert resolve_recipe(recipe) == recipe


def test_only_an_imported_world_may_be_narrower_than_64_m(tmp_path):
    height_m = 210 + make_heights_m() / 200
    world = generate(make_recipe(write_raster(tmp_path / "a.tif", height_m, UTM_TRANSFORM @ Affine.scale(0.05))))
    assert world.grid.size_m == (24, 16)
    assert_array_equal(world.height_m, height_m)
    with pytest.raises(InputError, match="nearest valid value is 64"):
        generate(Recipe().changed({"grid.size_m": 24}))


def test_plane_at_zero_becomes_sea_and_a_basin_stays_dry(tmp_path):
    height_m = make_coast_m()
    world = generate(make_recipe(write_raster(tmp_path / "a.tif", height_m)))
    assert world.sea_level_m == 0 and "heightmap.detect_sea" in world.notes[1]
    assert (world.water_m[:, :30] == 0).all() and world.height_m[:, :25].min() > -1
    assert np.isnan(world.water_m[height_m < 0]).mean() > 0.8
    is_tree = np.array(list(world.assets.values()))[world.instances.asset] == "tree"
    assert world.instances.position_m[is_tree, 0].min() > 295
    mesh = build_sea_mesh(world)
    centers_m = mesh.flat_m[mesh.triangles].mean(axis=1)[:, ::2]
    assert np.hypot(*(centers_m - (700, 320)).T).min() > 70 and np.hypot(*(centers_m - (200, 320)).T).min() < 10


@pytest.mark.parametrize(
    ("crs", "overrides", "has_sea"),
    [
        ("EPSG:32632", {"heightmap__detect_sea": False}, False),
        (None, {}, False),
        (None, {"water__sea": True}, True),
        ("+proj=eqc +lat_ts=87 +R=3396190", {"heightmap__scale": 0.5}, False),
    ],
)
def test_sea_requires_earth_or_the_sea_setting(tmp_path, crs, overrides, has_sea):
    transform = Affine(10, 0, 1000, 0, -10, 5_150_000)
    world = generate(make_recipe(write_raster(tmp_path / "a.tif", make_coast_m(), transform, crs), **overrides))
    assert (world.sea_level_m is not None) == (world.water_m[:, :20] == 0).all() == has_sea


@pytest.mark.parametrize(("offset_m", "is_sea_floor"), [(-1000, True), (-450, False)])
def test_only_land_deeper_than_any_dry_land_is_sea_floor(tmp_path, offset_m, is_sea_floor):
    world = generate(make_recipe(write_raster(tmp_path / "a.tif", make_heights_m() + offset_m)))
    assert (world.water_m == 0).all() == (world.sea_level_m == 0) == is_sea_floor
    assert not (is_sea_floor and (world.rivers or world.counts()["tree"]))


def test_stored_world_exports_its_tiles_and_a_located_geotiff(tmp_path):
    (tile_directory := tmp_path / "tiles").mkdir()
    height_m = make_heights_m(50, 70)
    for index in range(2):
        transform = UTM_TRANSFORM @ Affine.translation(35 * index, 0)
        write_raster(tile_directory / f"{index}.bil", np.hsplit(height_m, 2)[index], transform, driver="EHdr")
    (tile_directory / "notes.json").write_text("{}")
    generate(make_recipe(tile_directory, export__geotiff=True)).save(file := io.BytesIO())
    shutil.rmtree(tile_directory)
    world = World.load(io.BytesIO(file.getvalue()))
    assert {f"heightmap.file/tiles/1{suffix}" for suffix in (".bil", ".hdr", ".prj")} < world.inputs.keys()
    assert not any("notes" in path for path in world.inputs)
    export(world, tmp_path / "a")
    export(generate(Recipe.load(tmp_path / "a/Recipe.toml")), tmp_path / "b")
    assert read_directory_files(tmp_path / "a") == read_directory_files(tmp_path / "b")
    with rasterio.open(tmp_path / "a/height/Height_full.tif") as dataset:
        assert dataset.crs.to_epsg() == 32632
        assert_array_equal(dataset.read(1), world.height_m)
        corners = dataset.xy(0, 0), dataset.xy(dataset.height - 1, dataset.width - 1)
        assert_allclose(corners, [(500_005, 5_199_995), (500_695, 5_199_505)], rtol=0, atol=1e-6)


@pytest.mark.parametrize("crs", ["EPSG:2264+6360", "EPSG:32632+5715", None, "no file"])
def test_exported_geotiff_reads_back_in_meters(tmp_path, crs):
    if crs == "no file":
        recipe = Recipe().changed({"grid.samples": 33, "scatter.trees.count": 0})
    else:
        recipe = make_recipe(write_raster(tmp_path / "a.tif", make_heights_m(), crs=crs))
    export(world := generate(recipe.changed({"export.geotiff": True})), tmp_path / "a")
    elevation = read_elevation(tmp_path / "a/height/Height_full.tif", (0, 1))
    assert_array_equal(elevation.height_m, world.height_m)
    assert_allclose(elevation.size_m, world.grid.size_m, rtol=0.006)


@pytest.mark.parametrize("name", ["../a.tif", "a/../b.tif", ".. /a.tif", "/a.tif", "C:/a.tif", "a\\b/c.tif", "a/b.py"])
def test_embedded_tile_path_cannot_escape(name):
    with pytest.raises(InputError, match="does not name"):
        validate_embedded_inputs(make_recipe("tiles"), [f"heightmap.file/{name}"])


@pytest.mark.parametrize("is_directory", [False, True])
def test_saved_recipe_drops_obsolete_tiles_and_sidecars(blender, tmp_path, is_directory):
    (tile_directory := tmp_path / "tiles").mkdir()
    for index in range(2):
        transform = UTM_TRANSFORM @ Affine.translation(49 * index, 0)
        write_raster(tile_directory / f"{index}.asc", make_heights_m(), transform, driver="AAIGrid")
    if is_directory:
        blender.ops.landwright.choose_tile_directory(directory=f"{tile_directory}/")
    else:
        blender.context.scene.landwright.heightmap.file = str(tile_directory / "0.asc")
    blender.ops.landwright.save_recipe(filepath=str(recipe_path := tmp_path / "saved/a.toml"))
    assert resolve_recipe(Recipe.load(recipe_path)).grid.size_m == (970 if is_directory else 480)
    for name in ("0.prj", "1.prj", "1.asc"):
        (tile_directory / name).unlink()
    blender.ops.landwright.save_recipe(filepath=str(recipe_path))
    assert [path.name for path in (tmp_path / "saved/a inputs").rglob("[01].*")] == ["0.asc"]
