"""Tests that generation conforms to user inputs: masks, heightmaps, images and sculpt edits."""

import numpy as np
import pytest
from helpers.assertions import assert_hydrology_invariants, assert_world_invariants
from helpers.export_readers import read_directory_files
from helpers.images import make_concept_image
from helpers.recipes import make_small_recipe
from helpers.world_queries import collect_instance_rows, sample_world_raster
from landwright.core import InputError, Recipe, export, generate
from landwright.core.config import color_ramps
from landwright.core.exporters.formats.tiff import encode_float_tiff
from landwright.core.readers.color_segmentation import segment_by_color
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree


def write_mask(path, size=(300, 200), ellipses=(), polyline=None, gray_level=255):
    """Write a grayscale mask and return its path. Coordinates are fractions of the image `size`."""
    image = Image.new("L", size)
    for bounding_box in ellipses:
        ImageDraw.Draw(image).ellipse(tuple(np.tile(size, 2) * bounding_box), gray_level)
    if polyline:
        ImageDraw.Draw(image).line([tuple(point) for point in np.multiply(polyline, size)], gray_level, 3)
    image.save(path)
    return str(path)


def read_resized_mask(path, world):
    """Return the image at `path` as a boolean mask at the resolution of `world`."""
    return np.asarray(Image.open(path).resize(world.height_m.shape[::-1], Image.Resampling.BILINEAR)) > 127


@pytest.mark.parametrize(("preset", "seed"), [("highlands", 4), ("hills", 5), ("continent", 6), ("classic", 7)])
def test_world_conforms_to_land_lake_and_mountain_masks(preset, seed, tmp_path):
    land_path = write_mask(tmp_path / "land.png", ellipses=[(0.1, 0.1, 0.75, 0.7), (0.4, 0.4, 0.92, 0.9)])
    mountains_path = write_mask(tmp_path / "hills.png", (64, 64), [(0.2, 0.2, 0.5, 0.42)])
    lakes_path = write_mask(tmp_path / "lakes.png", (900, 700), [(0.42, 0.33, 0.52, 0.42), (0.65, 0.65, 0.75, 0.72)])
    world = generate(
        make_small_recipe(
            preset, seed=seed, landmarks=[], masks={"land": land_path, "mountains": mountains_path, "lakes": lakes_path}
        )
    )
    actual_land, expected_land = world.height_m >= world.sea_level_m, read_resized_mask(land_path, world)
    assert (actual_land & expected_land).sum() / (actual_land | expected_land).sum() >= 0.95
    assert read_resized_mask(mountains_path, world).flat[world.height_m.argmax()]
    for label in range(1, 3):
        level_m = world.water_m[ndimage.label(read_resized_mask(lakes_path, world))[0] == label]
        assert np.mean(level_m == np.nanmedian(level_m)) >= 0.9 and np.nanmin(level_m) > world.sea_level_m
    assert_world_invariants(world)


def test_mountain_mask_value_scales_peak_height(tmp_path):
    peak_heights_m = [
        generate(
            make_small_recipe(
                samples=129,
                masks__mountains=write_mask(tmp_path / "m.png", ellipses=[(0.2, 0.3, 0.8, 0.7)], gray_level=gray_level),
            )
        ).height_m.max()
        for gray_level in (255, 128)
    ]
    relief_m = Recipe().shape.relief_m
    assert peak_heights_m == pytest.approx([relief_m, relief_m / 2], rel=0.15)


@pytest.mark.parametrize("strength", [0, 1])
@pytest.mark.parametrize("polyline", [[(0.1, 0.2), (0.6, 0.35), (0.8, 0.8)], [(0.15, 0.85), (0.5, 0.6), (0.6, 0.92)]])
def test_river_follows_its_mask_through_higher_terrain(polyline, strength, tmp_path, pipeline):
    path = write_mask(tmp_path / "r.png", polyline=polyline)
    world = pipeline.run(make_small_recipe(masks__rivers=path, water__rivers=0, erosion__strength=strength))
    stroke_m = np.argwhere(read_resized_mask(path, world))[:, ::-1] * world.grid.cell_m
    distances_m = KDTree(np.concatenate([river.points[:, [0, 2]] for river in world.rivers])).query(stroke_m)[0]
    assert np.quantile(distances_m, 0.95) < 0.025 * world.grid.span_m
    assert_world_invariants(world)


def test_clearing_mask_removes_only_the_instances_inside_it(world, tmp_path, pipeline):
    path = write_mask(tmp_path / "c.png", (2048, 2048), [(0.3, 0.3, 0.6, 0.6)])
    cleared, clearing_mask = pipeline.run(make_small_recipe(masks__clearing=path)), np.asarray(Image.open(path)) > 0
    masked_rows = {row for row in collect_instance_rows(world) if clearing_mask[int(row[3]), int(row[1])]}
    assert masked_rows and collect_instance_rows(cleared) == collect_instance_rows(world) - masked_rows
    assert not cleared.weights["ForestFloor"][
        ndimage.binary_erosion(read_resized_mask(path, world), iterations=2)
    ].any()


def test_density_mask_reduces_only_its_scatter_layer(world, tmp_path, pipeline):
    Image.new("L", (5, 9), 128).save(tmp_path / "d.png")
    thinned = pipeline.run(make_small_recipe(scatter__trees__mask=tmp_path / "d.png"))
    assert collect_instance_rows(thinned) < collect_instance_rows(world) and thinned.counts() == pytest.approx(
        world.counts() | {"tree": 300}, abs=40
    )
    assert thinned.counts()["bush"] == 300


def test_extra_scatter_layer_satisfies_its_constraints(world, pipeline):
    limits = {"slope_max_deg": 15, "height_max_m": 60, "water_min_m": 20, "water_max_m": 150}
    layer = {"name": "Ferns", "assets": ["Fern"], "count": 100_000, "density_km2": 2000, **limits}
    extended_world = pipeline.run(make_small_recipe(scatter__extra=[layer]))
    x, y, z = np.array([row[1:4] for row in collect_instance_rows(extended_world) - collect_instance_rows(world)]).T
    suitable_area_km2 = extended_world.maps["Ferns_density"].sum(dtype=float) * 64e-6
    assert len(x) == pytest.approx(2000 * suitable_area_km2, rel=0.02) and len(x) > 20 and y.max() <= 60
    water_distance_m = sample_world_raster(
        extended_world, ndimage.distance_transform_edt(np.isnan(extended_world.water_m)) * 8, x, z
    )
    assert (
        water_distance_m.min() >= 20
        and water_distance_m.max() <= 150
        and sample_world_raster(extended_world, extended_world.maps["slope_deg"], x, z).max() < 15.1
    )


def test_biome_mask_applies_its_weight_layer_assets_and_colors(tmp_path, pipeline):
    path = write_mask(tmp_path / "b.png", ellipses=[(0.0, 0.5, 0.5, 1.0)])
    blue_ramps = [{"name": "Dunes", "stops": [[0, 0, 0, 1]]}]
    world = pipeline.run(make_small_recipe(biomes__desert__mask=path, ramps=blue_ramps, scatter__bushes__count=3000))
    interior = ndimage.binary_erosion(read_resized_mask(path, world), iterations=8) & np.isnan(world.water_m)
    assert world.biomes == ["Default", "Desert"] and world.maps["biome"][interior].all()
    assert np.median(world.weights["Sand"][interior]) > 240 and np.median(world.color[interior][:, 2]) > 0.8
    cactus_positions_m = np.array([row[1:4] for row in collect_instance_rows(world) if row[0].startswith("Cactus")])
    assert sample_world_raster(
        world,
        ndimage.binary_dilation(read_resized_mask(path, world), iterations=8),
        cactus_positions_m[:, 0],
        cactus_positions_m[:, 2],
    ).all()
    assert_world_invariants(world)


def test_climate_depends_on_latitude_height_and_wind(pipeline):
    def generate_moisture(wind_deg):
        return pipeline.run(make_small_recipe(samples=129, climate={"biomes": True, "wind_deg": wind_deg})).maps[
            "moisture"
        ]

    # The mountain range is in the northeast, so a wind_deg of 45 puts the southwest in its rain shadow.
    assert generate_moisture(45)[64:, :64].mean() < generate_moisture(225)[64:, :64].mean() - 0.05
    world = pipeline.run(make_small_recipe("continent", seed=8))
    rows_by_biome = {name: np.nonzero(world.maps["biome"] == index)[0] for index, name in enumerate(world.biomes)}
    assert rows_by_biome["Snowland"].mean() < rows_by_biome["Grassland"].mean() < rows_by_biome["Desert"].mean()
    assert (
        all(len(rows_by_biome[name]) for name in ("Marsh", "Beach", "Tundra", "Steppe", "Volcano", "Mesa"))
        and world.lakes
    )


def test_imported_heightmap_is_preserved_unless_erosion_is_enabled(tmp_path):
    z, x = np.mgrid[-1:1:97j, -1:1:129j]
    height_m = (1500 + 400 * np.exp(-4 * (x - 0.3) ** 2 - 6 * z * z) + 20 * x).astype(np.float32)
    (tmp_path / "dem.tif").write_bytes(encode_float_tiff(height_m, 30.0))
    scatter_counts = {"scatter.trees.count": 500, "scatter.bushes.count": 0, "scatter.rocks.count": 0}
    recipe = Recipe.preset("heightmap").changed({"heightmap.file": tmp_path / "dem.tif", **scatter_counts})
    world = generate(recipe)
    assert world.grid.size_m == (3840, 2880) and "in meters" in world.notes[0] and world.counts()["tree"] == 500
    near_water = ndimage.binary_dilation(np.isfinite(world.water_m), iterations=8)
    assert (world.height_m == height_m)[~near_water].all()
    assert_world_invariants(world)
    eroded = generate(recipe.changed({"erosion.strength": 1, "grid.samples": 257}))
    difference_m = eroded.height_m[::2, ::2] - height_m
    assert difference_m.std() > 2 and np.abs(ndimage.gaussian_filter(difference_m, 10)).max() < 20
    assert_world_invariants(eroded)


def test_export_bundles_input_files(tmp_path):
    (tmp_path / "in").mkdir()
    write_mask(tmp_path / "in/Küste.png", ellipses=[(0.1, 0.1, 0.9, 0.8)])
    (tmp_path / "r.toml").write_text("[grid]\nsamples = 65\n[masks]\nland = 'in\\Küste.png'", "utf-8")
    export(generate(Recipe.load(tmp_path / "r.toml")), tmp_path / "a")
    (tmp_path / "in/Küste.png").unlink()
    export(generate(Recipe.load(tmp_path / "a/Recipe.toml")), tmp_path / "b")
    assert read_directory_files(tmp_path / "a") == read_directory_files(tmp_path / "b")
    assert str(tmp_path) not in (tmp_path / "a/Recipe.toml").read_text("utf-8")


@pytest.mark.parametrize(
    "key", ["heightmap.file", "masks.clearing", "biomes.marsh.mask", "edits.sculpt", "edits.instances"]
)
def test_truncated_input_file_is_rejected_by_name_before_generation(key, tmp_path):
    path, progress_messages = tmp_path / "broken.png", []
    write_mask(path, ellipses=[(0, 0, 1, 1)])
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=r"broken\.png"):
        generate(
            make_small_recipe(samples=33).changed({key: path}), lambda _, message: progress_messages.append(message)
        )
    assert set(progress_messages) <= {"Reading files"}


@pytest.mark.parametrize(
    ("overrides", "message_pattern"),
    [
        ({"biomes.desrt.forest": 0.1}, "Did you mean desert"),
        ({"biomes.desert.ground_ramp": "dune"}, "Did you mean dunes"),
        ({"biomes.desert.layer": "../Sand"}, "letters and digits"),
        ({"biomes.desert.layer": "SAND"}, "is taken"),
        ({"scatter.extra": [{"name": "a/b"}]}, "only letters"),
        ({"paths": [{"points_m": [[0, 0]]}]}, "two points"),
        ({"landmarks": [{}] * 257}, "256"),
        ({"planet.radius_m": 100}, "nearest valid value is 922"),
        ({"grid.samples": 0}, "heightmap.file is not set"),
    ],
)
def test_invalid_feature_setting_error_names_the_cause(overrides, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        generate(Recipe().changed(overrides))


def test_color_segmentation_ignores_text_and_outlines():
    image, ground_truth, colors = make_concept_image()
    masks = segment_by_color(np.asarray(image) / 255, colors, 0.15)
    for name, minimum_iou in (("land", 0.96), ("desert", 0.85), ("forest", 0.85), ("mountains", 0.8), ("lakes", 0.7)):
        actual, expected = masks[name] > 0.5, np.asarray(ground_truth[name].resize(masks[name].shape[::-1])) > 127
        assert (actual & expected).sum() / (actual | expected).sum() > minimum_iou, name
    assert ndimage.label(masks["land"] > 0.5)[1] == 2


def test_color_ramp_from_photo_is_sorted_by_luminance():
    photo = np.zeros((40, 40, 3))
    photo[:20], photo[20:] = (1.0, 1.0, 0.5), (0.0, 0.0, 0.5)
    stops = color_ramps.extract_photo_ramp("sky", photo).stops
    assert stops[0] == (0, 0, 0, 0.214) and stops[-1] == (1, 1, 1, 0.214)


@pytest.mark.parametrize("row_offset", [0, 3])
@pytest.mark.parametrize("river_index", range(3))
def test_river_carving_preserves_a_sculpted_hill(river_index, row_offset, world, tmp_path, pipeline):
    points = world.rivers[river_index].points
    column, _, row, _ = np.rint(points[len(points) // 2] / world.grid.cell_m).astype(int)
    rows, columns = np.indices(world.height_m.shape)
    hill_m = 25 * np.maximum(1 - np.hypot(rows - row - row_offset, columns - column) / 3, 0)
    (tmp_path / "hill.tif").write_bytes(encode_float_tiff(hill_m.astype(np.float32)))
    sculpted = pipeline.run(make_small_recipe(edits__sculpt=str(tmp_path / "hill.tif")))
    assert (sculpted.height_m - world.height_m)[row + row_offset, column] > 24
    assert_hydrology_invariants(sculpted)
