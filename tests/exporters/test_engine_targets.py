"""Tests that decode each engine target with its reference importer and compare it with the generic export."""

import ast
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from helpers import reference_importers
from helpers.export_readers import read_directory_files, read_heights, read_instances, read_json, stitch_tiles
from helpers.processes import run_python
from helpers.recipes import make_small_recipe
from helpers.reference_importers import GlbReader, read_exr_channel, read_pixels
from helpers.world_queries import sample_world_raster
from landwright.core import InputError, Recipe, export, generate
from landwright.core.config.schema import get_section_schema
from landwright.core.config.sections.export import ExportMapSettings
from landwright.core.exporters import TARGETS
from landwright.core.exporters.targets import godot, unreal
from landwright.core.raster.grid import Grid
from landwright.core.world import Instances
from landwright.proxies.plants.species import make_model
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

ENGINE_TARGETS = [target for target in TARGETS if target != "generic"]
USD_TARGET = pytest.param("usd", marks=pytest.mark.blender)  # The USD reference importer requires bpy.
ASSETS = {'Fels, "groß" %s': "rock", "../../Bush": "bush", "__\\__\\bush": "bush", "nul": "rock"}
EXTRA_LAYERS = ("Clay2", "../Red $and")


def with_overrides(world, **overrides):
    """Return `world` with a changed recipe, without regenerating. In `overrides` keys, `__` stands for a dot."""
    return replace(
        world, recipe=world.recipe.changed({key.replace("__", "."): value for key, value in overrides.items()})
    )


@pytest.fixture(scope="module")
def asymmetric_world():
    """A non-square world with a sea, rivers, names that need sanitizing, and instances rotated about all axes."""
    world = generate(make_small_recipe("island", samples=145, grid__aspect=0.7, export__tiles=3))
    rotations = Rotation.from_euler("xyz", [(25, 10, 90), (0, 130, 0), (-40, 200, 15)] * 4, degrees=True)
    instances = Instances(
        np.arange(12) % 4, world.instances.position_m[:12], rotations.as_quat(), np.linspace(0.5, 3, 12)
    )
    weights = dict(world.weights)
    for name, source in zip(EXTRA_LAYERS, ("Grass", "Water"), strict=True):
        weights[name] = (weights[source] * np.linspace(0, 0.9, 145)).astype(np.uint8)
        weights[source] = weights[source] - weights[name]
    return replace(world, assets=ASSETS, instances=instances, weights=weights)


@pytest.fixture(scope="module")
def export_root(asymmetric_world, tmp_path_factory):
    """A directory with one export of `asymmetric_world` per target, in a subdirectory named after the target."""
    root = tmp_path_factory.mktemp("targets")
    for target in TARGETS:
        export(asymmetric_world, root / target, target)
    return root


def project_onto_sphere(world, points):
    """Return the projected `points` and their tilt rotations.

    On a sphere of radius R, a point at height h and horizontal distance d from the world's center moves to
    radius R + h along the up axis tilted by d / R, and is then translated down by R.
    """
    radius_m, center = world.recipe.planet.radius_m, np.insert(np.divide(world.grid.size_m, 2), 1, 0)
    tilts = Rotation.from_rotvec(np.cross((0, 1, 0), points - center) / (radius_m or np.inf))
    if not radius_m:
        return points, tilts
    return tilts.apply((points + radius_m) * (0, 1, 0)) + center - (0, radius_m, 0), tilts


def assert_instance_transforms(imported, world, generic_directory, is_resampled=False):
    """Assert that each instance of the generic export appears in `imported`, with vertices within 3 mm.

    With `is_resampled`, it must be as far from the imported terrain as it is from the world's.
    """
    asset_names, rows = read_instances(generic_directory)
    if is_resampled:
        rows[:, 1] += imported.sample_terrain(rows[:, :3:2])
        rows[:, 1] -= sample_world_raster(world, world.height_m, rows[:, 0], rows[:, 2])
    assert Counter(name for name, _ in imported.posed_instances) == Counter(asset_names)
    positions, tilts = project_onto_sphere(world, rows[:, :3])
    for name, row, position, tilt in zip(asset_names, rows, positions, tilts, strict=True):
        proxy = make_model(str(name), ASSETS[name], "natural")
        x, north, up = proxy.vertices_m[np.unique(proxy.triangles)].T
        expected = (tilt * Rotation.from_quat(row[3:7])).apply(np.column_stack([x, up, -north]) * row[10:]) + position
        assert (
            min(
                KDTree(actual).query(expected)[0].max()
                for imported_name, actual in imported.posed_instances
                if imported_name == name
            )
            < 0.003
        )


@pytest.mark.parametrize("target", [USD_TARGET if target == "usd" else target for target in ENGINE_TARGETS])
def test_target_geometry_matches_the_generic_export(target, asymmetric_world, export_root):
    imported, generic_directory = reference_importers.IMPORTERS[target](export_root / target), export_root / "generic"
    (x, y, z), height_m = imported.terrain_points.T, read_heights(generic_directory)[1]
    assert (
        np.abs(y - sample_world_raster(asymmetric_world, height_m, x, z)).max() < 1.2 * np.ptp(height_m) / 65535 + 0.002
    )
    assert (x.min(), z.min()) == pytest.approx((0, 0), abs=1e-3)
    extent_excess = np.array([x.max(), z.max()]) / asymmetric_world.grid.size_m - 1
    assert -1e-6 < extent_excess.min() < 1e-6 and extent_excess.max() < (
        0.06 if target in ("unreal", "godot") else 1e-6
    )
    assert_instance_transforms(imported, asymmetric_world, generic_directory, target in ("unreal", "unity"))

    x, y, z = imported.water_points.T
    level_m = asymmetric_world.water_m[tuple(np.rint(np.array([z, x]) / asymmetric_world.grid.cell_m).astype(int))]
    assert np.isfinite(level_m).mean() > 0.15 and np.nanmax(np.abs(y - level_m)) < 0.002
    assert read_json(export_root / target / "Import.json")["sea_level_m"] == asymmetric_world.sea_level_m


@pytest.mark.parametrize("target", ["unreal", "unity", "godot"])
def test_target_weights_match_the_generic_export(target, asymmetric_world, export_root):
    layers, generic_directory = (
        reference_importers.IMPORTERS[target](export_root / target).weights,
        export_root / "generic",
    )
    (x, _, z), actual = layers[0].T, np.array([layer[:, 1] for layer in layers])
    stems = read_json(generic_directory / "World.json")["layers"]
    expected = np.array(
        [
            sample_world_raster(asymmetric_world, stitch_tiles(generic_directory, f"weight/{stem}"), x, z)
            for stem in stems
        ]
    )
    assert len(actual) == len(asymmetric_world.weights) and (actual.sum(axis=0) == 255).all()
    if target != "godot":
        assert np.abs(actual - expected).max() < 1.01
        return
    # Terrain3D stores only the two largest weights, and preserves their ratio.
    retained = np.where(actual > 0, expected, 0)
    assert (retained.sum(axis=0) > np.sort(expected, axis=0)[-2:].sum(axis=0) - 4).all()
    assert np.abs(actual - 255 * retained / retained.sum(axis=0)).max() < 4


@pytest.mark.parametrize("target", ["gltf", USD_TARGET, "unreal"])
def test_meshes_are_projected_onto_the_sphere_and_exclude_the_sea_floor(
    target, asymmetric_world, export_root, tmp_path
):
    world = with_overrides(asymmetric_world, planet__radius_m=3000, planet__cut_ocean=True)
    export(world, tmp_path, target)
    imported = (
        reference_importers.import_unreal(tmp_path, True)
        if target == "unreal"
        else reference_importers.IMPORTERS[target](tmp_path)
    )
    assert_instance_transforms(imported, world, export_root / "generic")
    flat_points = reference_importers.import_gltf(export_root / "gltf").terrain_points
    land_points = flat_points[flat_points[:, 1] > world.sea_level_m]
    assert (
        len(land_points) < len(flat_points)
        and KDTree(imported.terrain_points).query(project_onto_sphere(world, land_points)[0])[0].max() < 0.003
    )
    sphere_center = np.insert(np.divide(world.grid.size_m, 2), 1, -3000)
    assert np.linalg.norm(imported.terrain_points - sphere_center, axis=1).min() == pytest.approx(
        3000 + world.sea_level_m, abs=0.01
    )
    if target == "unreal":
        for file in ("Height.png", "instances/Instances.csv", "water/Ocean.glb"):
            assert (tmp_path / file).read_bytes() == (export_root / "unreal" / file).read_bytes()


@pytest.mark.parametrize(("mesh_step", "cut_ocean"), [(1, False), (5, False), (2, True)])
def test_mixed_lod_tiles_have_no_cracks(mesh_step, cut_ocean, asymmetric_world, tmp_path):
    export(with_overrides(asymmetric_world, grid__mesh_step=mesh_step, planet__cut_ocean=cut_ocean), tmp_path, "gltf")
    metadata = read_json(tmp_path / "Import.json")
    levels = [GlbReader(tmp_path / file) for file in metadata["levels"]]
    tile_names = [name for name in levels[0].nodes if name.startswith("Terrain_")]
    triangle_counts = [
        sum(len(level.read_triangles(name)) for name in tile_names if name in level.nodes) for level in levels
    ]
    assert triangle_counts == sorted(triangle_counts, reverse=True) and triangle_counts[-1] < triangle_counts[0] / 3
    for level_indices in np.random.default_rng(1).integers(len(levels), size=(6, len(tile_names))):
        selected_tiles = [
            (levels[level_index], name)
            for level_index, name in zip(level_indices, tile_names, strict=True)
            if name in levels[level_index].nodes
        ]
        corners = np.concatenate(
            [level.read_attribute(name)[level.read_triangles(name)] for level, name in selected_tiles]
        )
        points, vertex_indices = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
        vertex_indices = vertex_indices.reshape(-1, 3)
        edges = np.sort(np.stack([vertex_indices, np.roll(vertex_indices, 1, axis=1)], axis=-1)).reshape(-1, 2)
        edges, face_counts = np.unique(edges, axis=0, return_counts=True)
        boundary_edges = points[edges[face_counts == 1]]
        on_border = (
            np.isclose(np.abs(boundary_edges[..., ::2]), np.divide(metadata["size_m"], 2)).all(axis=1).any(axis=1)
        )
        assert (on_border | (cut_ocean & (boundary_edges[..., 1] == asymmetric_world.sea_level_m).all(axis=1))).all()
        a, b, c = corners.astype(float).swapaxes(0, 1)
        assert np.cross(b - a, c - a)[:, 1].min() > -1e-3


def test_tile_textures_reproduce_color_and_full_resolution_normals(asymmetric_world, export_root, tmp_path):
    export(with_overrides(asymmetric_world, export__maps__color=True), tmp_path)
    glb, tile_name = GlbReader(export_root / "gltf/World.glb"), "Terrain_x1_y1"
    points, normal, tangent, uv = (
        glb.read_attribute(tile_name, key) for key in ("POSITION", "NORMAL", "TANGENT", "TEXCOORD_0")
    )
    origin = read_json(export_root / "gltf/Import.json")["north_west"]
    columns, _, rows = np.rint((points - origin) / asymmetric_world.grid.cell_m).astype(int).T

    def sample_texture(texture):
        image = glb.read_texture(texture).astype(float)
        texel_coordinates = (uv * image.shape[1::-1] - 0.5).T[::-1]
        return np.stack(
            [map_coordinates(image[..., channel], texel_coordinates, order=1, mode="nearest") for channel in range(3)],
            axis=-1,
        )

    color = sample_texture(glb.get_material(tile_name)["pbrMetallicRoughness"]["baseColorTexture"])
    assert color == pytest.approx(stitch_tiles(tmp_path, "maps/Color")[rows, columns], abs=0.01)
    x, y, z = (sample_texture(glb.get_material(tile_name)["normalTexture"]) / 127.5 - 1).T[..., None]
    mapped_normal = x * tangent[:, :3] + y * np.cross(normal, tangent[:, :3]) * tangent[:, 3:] + z * normal
    assert (
        np.abs(mapped_normal - asymmetric_world.normals[rows, columns]).max()
        < 0.01
        < np.abs(mapped_normal - normal).max()
    )


@pytest.mark.parametrize("target", TARGETS)
def test_user_defined_names_are_sanitized_in_paths_and_absent_from_scripts(target, export_root):
    assert sorted(path.name for path in export_root.iterdir()) == sorted(TARGETS)
    exported_files = read_directory_files(export_root / target)
    assert sorted(exported_files) == sorted([*read_json(export_root / target / "Files.json")["files"], "Files.json"])
    assert len({name.lower() for name in exported_files}) == len(exported_files) and {
        "Import.json",
        "README.txt",
    } < set(exported_files)
    world_files = [name for name in exported_files if not name.startswith("Packages~/")]
    assert all(re.fullmatch(r"(play/)?(\w+/)?[\w .-]+", name) and "/nul." not in name for name in world_files)
    for name, content in exported_files.items():
        if name.endswith((".py", ".cs", ".gd")):
            assert b"Fels" not in content and b"Clay2" not in content
    if target == "unreal":
        ast.parse(exported_files["place_instances.py"])
        assert not any(re.search(r"[xyuv]\d", name) for name in exported_files if name.endswith(".png"))


@pytest.mark.parametrize(
    ("target", "keys"),
    [
        ("unreal", ("location_cm", "dialog_location_cm", "scale")),
        ("unity", ("terrain_size_m",)),
        ("godot", ("import_position", "import_position_m")),
    ],
)
def test_readme_lists_the_import_parameters(target, keys, export_root):
    metadata, text = (
        read_json(export_root / target / "Import.json"),
        (export_root / target / "README.txt").read_text("utf-8"),
    )
    vectors = [
        [float(component) for component in vector_text.split(",")]
        for vector_text in re.findall(r"(?:-?[\d.]+, )+-?\d+(?:\.\d+)?", text)
    ]
    assert all(pytest.approx(metadata[key], abs=1e-6) in vectors for key in keys)


def test_power_of_two_grids_map_to_recommended_unreal_landscape_sizes():
    sizes = [unreal.choose_layout(Grid(2**exponent + 1, 2**exponent + 1, 2.0)).cell_counts for exponent in range(7, 14)]
    assert sizes == [(size - 1, size - 1) for size in (127, 253, 505, 1009, 2017, 4033, 8129)]


@pytest.mark.parametrize("size_m", [64, 2048, 200_000])
@pytest.mark.parametrize(("column_count", "row_count"), [(33, 33), (33, 257), (1001, 613), (8193, 1025), (7001, 8193)])
def test_engine_layouts_are_valid_for_any_grid_size(column_count, row_count, size_m):
    grid = Grid(column_count, row_count, size_m / (column_count - 1))
    layout = unreal.choose_layout(grid)
    assert 0.7 < layout.compute_cell_size_m(grid) / grid.cell_m < 1.3
    coverage = np.multiply(layout.cell_counts, layout.compute_cell_size_m(grid)) / grid.size_m
    assert coverage.min() == pytest.approx(1) and coverage.max() < 1.07
    region_size, godot_grid = godot.choose_layout(grid)
    assert (
        0.25 <= godot_grid.cell_m <= 100
        and max(godot_grid.shape) < 32 * region_size
        and not any(length % region_size for length in godot_grid.shape)
    )
    padding_cells = np.subtract(godot_grid.size_m, grid.size_m) / godot_grid.cell_m
    assert ((padding_cells > -1e-6) & (padding_cells < region_size)).all()
    assert godot_grid.cell_m == grid.cell_m or not 0.25 <= grid.cell_m <= 100


@pytest.mark.parametrize("target", ["generic", "unreal", "unity"])
def test_fixed_range_quantizes_absolute_heights_and_rejects_overflow(target, asymmetric_world, tmp_path):
    world = replace(asymmetric_world, height_m=np.full_like(asymmetric_world.height_m, 100))
    world = with_overrides(world, export__fixed_range=True, export__range_low_m=-100, export__range_high_m=900)
    export(with_overrides(world, export__models="no"), tmp_path, target)
    path = next(path for path in tmp_path.rglob("Height*") if path.suffix in (".png", ".raw"))
    assert ((read_pixels(path) if path.suffix == ".png" else np.fromfile(path, "<u2")) == 13107).all()
    assert not (tmp_path / "models").exists()
    with pytest.raises(InputError, match=r"range_high_m = 50 .* needs 100 to 101 m"):
        export(with_overrides(world, export__range_high_m=50), tmp_path, target)


def test_float_height_exports_are_lossless(asymmetric_world, tmp_path):
    export(with_overrides(asymmetric_world, export__exr=True, export__r32=True), tmp_path)
    assert (read_exr_channel(tmp_path / "height/Height_full.exr") == asymmetric_world.height_m).all()
    assert (np.fromfile(tmp_path / "height/Height_full.r32", "<f4") == asymmetric_world.height_m.ravel()).all()
    assert (read_exr_channel(tmp_path / "height/Height_x1_y0.exr")[0] == asymmetric_world.height_m[0, 48:97]).all()


@pytest.mark.parametrize("target", ENGINE_TARGETS)
def test_export_without_instances_is_reproducible_from_its_recipe(target, pipeline, tmp_path):
    zero_counts = {f"scatter__{layer}__count": 0 for layer in ("trees", "bushes", "rocks")}
    recipe = make_small_recipe(samples=33, export__tiles=2, export__models="no", export__exr=True, **zero_counts)
    export(pipeline.run(recipe), tmp_path / "a", target)
    export(generate(Recipe.load(tmp_path / "a/Recipe.toml")), tmp_path / "b")
    assert read_directory_files(tmp_path / "a") == read_directory_files(tmp_path / "b")
    assert (tmp_path / "a/instances/Instances.csv").read_text().count("\n") == 1


def test_export_to_another_target_replaces_the_previous_files(asymmetric_world, export_root, tmp_path):
    export(asymmetric_world, tmp_path, "unity")
    export(asymmetric_world, tmp_path, "godot")
    assert read_directory_files(tmp_path) == read_directory_files(export_root / "godot")


def test_exporters_do_not_import_numba_or_bpy(asymmetric_world, tmp_path):
    all_maps = dict.fromkeys(get_section_schema(ExportMapSettings), True)
    with (tmp_path / "world.npz").open("wb") as file:
        with_overrides(asymmetric_world, export__maps=all_maps, export__tiles=1, planet__radius_m=3000).save(file)
    code = f"""
import sys
from landwright.core import World, export
world = World.load(open(sys.argv[1], "rb"))
for target in {TARGETS}:
    export(world, sys.argv[2], target)
print(sorted({{"numba", "bpy"}} & set(sys.modules)))"""
    assert run_python(code, tmp_path / "world.npz", tmp_path / "out").stdout == "[]\n"
