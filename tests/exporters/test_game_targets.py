"""Each target has the levels of detail, colliders, textures, splines and markers in its own convention."""

import runpy
import sys
from dataclasses import replace
from unittest.mock import MagicMock

import numpy as np
import pytest
from helpers.export_readers import read_directory_files, read_json
from helpers.reference_importers import GlbReader, import_unity, read_pixels
from helpers.synthetic_worlds import make_synthetic_world
from landwright.core.exporters import write_export
from landwright.core.exporters.targets import unity
from landwright.core.geometry.mesh import Material, MeshPart
from landwright.core.raster.grid import Grid
from landwright.core.raster.image_encoding import encode_png
from landwright.core.world import Instances

MARKER_NAME = 'Pass "ö" @ $x %s'
ASSETS = {"Tree": "tree", "Bush": "bush", "Rock": "rock", "Well": "building"}


def make_tree_model():
    """Return a trunk and 400 leaf cards, which have a cut-out and a normal map."""
    texture = encode_png(np.full((2, 2, 4), 200, np.uint8))
    leaves = np.random.default_rng(1).normal((0, 6, 0), 1, (400, 1, 3)) + np.eye(3) / 4
    trunk = np.array([(0.3, 0, 0), (-0.2, 0, 0.3), (-0.2, 0, -0.3), (0, 8, 0)])[[(0, 3, 1), (1, 3, 2), (2, 3, 0)]]
    materials = Material("Bark"), Material("Leaf", color_png=texture, normal_png=texture, cutout=True, two_sided=True)
    return [
        MeshPart(
            points, 0 * points + (0, 1, 0), points[:, :2], np.arange(len(points)).reshape(-1, 3), material,
            np.tile([1.0, 0, 0, 1], (len(points), 1)),
        )
        for points, material in zip((trunk.reshape(-1, 3), leaves.reshape(-1, 3)), materials, strict=True)
    ]  # fmt: skip


@pytest.fixture(scope="module")
def world():
    settings = {"export__tiles": 2, "export__lods": 2, "models__style": "simple", "planet__radius_m": 1e7}
    world = make_synthetic_world(modifiers=[{"name": MARKER_NAME, "points_m": [[100, 0]]}], **settings)
    instances = replace(world.instances, asset=np.arange(len(world.instances)) % len(ASSETS))
    return replace(world, assets=ASSETS, instances=instances)


@pytest.fixture(scope="module")
def get_export(world, tmp_path_factory):
    """A function from a target to the directory of its export, and its Import.json."""
    root = tmp_path_factory.mktemp("games")

    def export_once(target):
        if not (root / target).exists():
            write_export(world, root / target, target, {"Tree": make_tree_model()})
        return root / target, read_json(root / target / "Import.json")

    return export_once


@pytest.mark.parametrize("target", ["generic", "unreal", "unity", "gltf", "usd"])
def test_each_layer_has_textures_and_the_level_is_in_the_frame_of_the_target(target, world, get_export):
    directory, metadata = get_export(target)
    assert [entry["layer"] for entry in metadata["ground_textures"]] == list(world.weights)
    for entry in metadata["ground_textures"]:
        assert entry["tile_size_m"] > 0 and all((directory / entry[key]).exists() for key in ("color", "normal"))
    assert all((directory / lod["file"]).exists() for asset in metadata["assets"] for lod in asset["lods"])
    level = read_json(directory / metadata["level"])
    east, up, south = 612, 10, 512
    expected = {"unreal": (100 * east, 100 * south, 100 * up), "unity": (east, up, -south)}.get(
        target, (east, up, south)
    )
    (marker,) = (marker for marker in level["markers"] if marker["name"] == MARKER_NAME)
    assert np.subtract(marker["position"], metadata["north_west"]) == pytest.approx(expected, abs=0.02)
    assert [spline["kind"] for spline in level["splines"]] == ["road", "river"]


@pytest.mark.parametrize("arguments", [[], ["curved"]])
def test_unreal_script_sets_collision_and_nanite_by_the_role_of_each_mesh(arguments, get_export, monkeypatch):
    """The engine is replaced by a recorder, so this checks the script's decisions, and not Unreal's API."""

    class Asset(MagicMock):
        pass

    def create_task():
        def get_objects():
            asset = assets[task.filename.removeprefix(f"{directory}/")] = Asset()
            asset.get_name.return_value = asset.get_path_name.return_value = task.filename.removeprefix(f"{directory}/")
            asset.get_bounds().sphere_radius = 500
            return [asset]

        return (task := MagicMock(get_objects=get_objects))

    def spawn_actor(*_):
        return (actor := MagicMock(set_actor_label=lambda label: actors.update({label: actor})))

    (directory, metadata), assets, actors = get_export("unreal"), {}, {}
    (directory / "Meshes.csv").unlink(missing_ok=True)
    unreal = MagicMock(StaticMesh=Asset, Texture2D=Asset, AssetImportTask=create_task, load_asset=assets.get)
    unreal.EditorAssetLibrary.does_asset_exist.return_value = False
    editor = unreal.get_editor_subsystem()
    editor.spawn_actor_from_class, editor.get_nanite_settings = spawn_actor, lambda mesh: mesh.nanite
    monkeypatch.setitem(sys.modules, "unreal", unreal)
    monkeypatch.setattr(sys, "argv", ["place_instances.py", *arguments])
    runpy.run_path(directory / "place_instances.py")

    meshes = {file: asset for file, asset in assets.items() if file.endswith(".glb")}
    assert all(((mesh,),) in editor.remove_collisions.call_args_list for mesh in meshes.values())
    nanite_files = {file for file, mesh in meshes.items() if mesh.nanite.enabled}
    assert nanite_files == ({"curved/Terrain.glb", "curved/Ocean.glb"} if arguments else set())
    calls = {
        label: actor.get_component_by_class().set_collision_profile_name.call_args for label, actor in actors.items()
    }
    structures = {"curved/Terrain.glb", "curved/Bridges.glb"} if arguments else {"roads/Bridges.glb"}
    assert {label for label, call in calls.items() if call == (("BlockAll",),)} == {"Tree", "Rock", "Well", *structures}
    for file in structures:
        exact_collision = {"collision_trace_flag": unreal.CollisionTraceFlag.CTF_USE_COMPLEX_AS_SIMPLE}
        meshes[file].get_editor_property().set_editor_properties.assert_called_with(exact_collision)
    assert editor.set_lod_from_static_mesh.call_count == sum(len(asset["lods"]) - 1 for asset in metadata["assets"])
    assert {MARKER_NAME, "Road 0", "River 0", "Player Start"} < set(actors)
    assert arguments or unreal.MaterialEditingLibrary.connect_material_property.call_count == 3
    assert "Weight Blending" in (directory / "README.txt").read_text("utf-8")


def test_unity_keeps_cutouts_and_normal_maps_at_every_level(get_export):
    directory, metadata = get_export("unity")
    for lod in metadata["assets"][0]["lods"]:
        bark, leaf = lod["materials"]
        assert leaf["cutout"] and not bark["cutout"] and not bark["normal"]
        assert read_pixels(directory / leaf["color"]).shape[2] == 4 and (directory / leaf["normal"]).exists()


def test_unity_merges_rare_layers_and_has_one_importer_for_all_worlds(world, get_export, tmp_path):
    weights = {name: np.full(world.grid.shape, 3 + index, np.uint8) for index, name in enumerate("ABCDEFGHI")}
    weights["Grass"] = 255 - sum(weights.values())
    instances = Instances(*(column[:0] for column in vars(world.instances).values()))
    write_export(replace(world, weights=weights, assets={}, instances=instances, roads=[]), tmp_path, "unity")
    metadata = read_json(tmp_path / "Import.json")
    assert [layer["name"] for layer in metadata["layers"]] == [*"CDEFGHI", "Grass"]
    assert set(metadata["merged_layers"]) == {"A", "B"} and len(import_unity(tmp_path).weights) == 8
    # Unity compiles no script below a directory whose name ends in a tilde.
    assert all(path.relative_to(tmp_path).parts[0] == "Packages~" for path in tmp_path.rglob("*.cs"))
    importer_files = read_directory_files(tmp_path / "Packages~")
    assert importer_files and importer_files == read_directory_files(get_export("unity")[0] / "Packages~")


@pytest.mark.parametrize(
    ("shape", "tile_counts", "expected"),
    [
        ((8193, 8193), (1, 1), ((2, 2), 4096)),
        ((7001, 3001), (1, 1), ((2, 1), 4096)),
        ((1025, 1025), (4, 4), ((4, 4), 256)),
    ],
)
def test_unity_adds_tiles_instead_of_dropping_samples(shape, tile_counts, expected):
    assert unity.choose_layout(Grid(*shape, 1.0), tile_counts) == expected


def list_glb_shapes(path):
    document = GlbReader(path).document
    return document, document.get("extensions", {}).get("OMI_physics_shape", {}).get("shapes", [])


def test_gltf_has_colliders_levels_and_markers_and_hides_its_table_from_godot(get_export):
    directory, metadata = get_export("gltf")
    document, shapes = list_glb_shapes(directory / "World.glb")
    solid_names = [document["meshes"][shape["trimesh"]["mesh"]]["name"] for shape in shapes]
    assert [name.partition("_")[0] for name in solid_names] == ["Terrain"] * 4 + ["Bridges"]
    assert {MARKER_NAME, "Road 0", "PlayerStart"} < set(GlbReader(directory / "World.glb").nodes)
    for asset, expected_shapes in zip(metadata["assets"], (["capsule"], [], ["convex"], ["box"]), strict=True):
        document, shapes = list_glb_shapes(directory / asset["prefab"])
        assert [shape["type"] for shape in shapes] == expected_shapes
        node = document["nodes"][document["scenes"][0]["nodes"][0]]
        assert len(node["extensions"]["MSFT_lod"]["ids"]) + 1 == len(asset["lods"])
        assert 1 > node["extras"]["MSFT_screencoverage"][0] > node["extras"]["MSFT_screencoverage"][1]
    start = GlbReader(directory / "Start.glb")
    for index, lod in enumerate(metadata["assets"][0]["lods"]):
        if node := start.nodes.get(f"Tree_LOD{index}"):
            positions = start.read_accessor(node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"])
            distances_m = np.linalg.norm(positions - start.nodes["PlayerStart"]["translation"], axis=1)
            assert index and metadata["assets"][0]["lods"][index - 1]["max_distance_m"] < distances_m.min()
            assert distances_m.max() <= lod["max_distance_m"]
    assert any(name.startswith("Tree_LOD") for name in start.nodes)
    assert all((path.parent / ".gdignore").exists() for path in directory.rglob("*.csv"))


@pytest.mark.blender
def test_usd_has_colliders_levels_curves_and_markers(get_export, blender):
    blender.utils.expose_bundled_modules()
    from pxr import Usd, UsdGeom, UsdShade

    directory, metadata = get_export("usd")
    stage = Usd.Stage.Open(str(directory / "World.usda"))
    prims = list(stage.Traverse())
    solid_prims = [prim for prim in prims if "PhysicsCollisionAPI" in prim.GetPrimTypeInfo().GetAppliedAPISchemas()]
    actual = {(prim.GetParent().GetName().partition("_")[0], prim.GetTypeName()) for prim in solid_prims}
    assert actual == {("Terrain", "Mesh"), ("Bridges", "Mesh"), ("Tree", "Capsule"), ("Rock", "Mesh"), ("Well", "Cube")}
    assert MARKER_NAME in [prim.GetMetadata("displayName") for prim in prims]
    assert UsdGeom.BasisCurves.Get(stage, "/World/Splines/Road_0").GetWidthsAttr().Get()[0] == 6
    assert stage.GetPrimAtPath("/World/Terrain/Terrain_x0_y0").GetAttribute("weights:Grass").Get().resolvedPath

    stage = Usd.Stage.Open(str(directory / "Start.usda"))
    instancer = UsdGeom.PointInstancer.Get(stage, "/World/Instances/Tree")
    assert min(instancer.GetProtoIndicesAttr().Get()) > 0
    for path, lod in zip(instancer.GetPrototypesRel().GetTargets(), metadata["assets"][0]["lods"], strict=True):
        mesh = UsdGeom.Mesh.Get(stage, path.AppendChild("Mesh0"))
        assert len(mesh.GetFaceVertexCountsAttr().Get()) == lod["triangles"]
        leaves = UsdShade.MaterialBindingAPI(mesh).GetMaterialBindSubsets()[1]
        assert UsdShade.MaterialBindingAPI(leaves).ComputeBoundMaterial()[0].GetPrim().GetChild("Normal")
