"""Generation in Blender: properties, meshes, instances, and ownership of data-blocks."""

import numpy as np
import pytest
from helpers.export_readers import read_directory_files, read_instances
from helpers.processes import run_python
from helpers.recipes import make_small_recipe
from landwright.core import Recipe, export, generate
from landwright.core.config.recipe import list_presets
from landwright.core.config.schema import iter_leaf_settings
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

DATA_BLOCK_TYPES = (
    "objects",
    "meshes",
    "materials",
    "images",
    "node_groups",
    "collections",
    "worlds",
    "cameras",
    "lights",
)


def list_data_blocks(bpy):
    return {
        block_type: sorted(block.name for block in getattr(bpy.data, block_type)) for block_type in DATA_BLOCK_TYPES
    }


def get_status_text(bpy):
    from landwright.panels.status import get_status_messages

    return " ".join(text for text, _ in get_status_messages(bpy.context))


def test_every_setting_has_a_property_with_the_recipe_default(blender):
    from landwright.addon.properties import recipe_binding

    scene = blender.data.scenes.new("Fresh")
    assert recipe_binding.read_recipe(scene) == Recipe()
    assert all(scene.landwright.path_resolve(key) is not None for key, _ in iter_leaf_settings(Recipe))
    for name in list_presets():
        scene.landwright.preset = name
        assert recipe_binding.read_recipe(scene).has_same_world(Recipe.preset(name))


def test_operator_export_matches_python_export_after_reload(blender, tmp_path):
    blender.context.scene.landwright.shape.warp = 0.1234567
    assert blender.ops.landwright.generate() == {"FINISHED"}
    assert not get_status_text(blender)
    blender.ops.landwright.new_seed()
    blender.context.scene.landwright.export.tiles = 2
    blender.context.scene.unit_settings.scale_length = 0.01
    with pytest.raises(RuntimeError, match="not saved yet"):
        blender.ops.landwright.export(directory="//out")
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "w.blend"))
    assert "Settings have changed" in get_status_text(blender)
    blender.ops.landwright.export(directory="//out")
    export(generate(make_small_recipe(samples=129, shape__warp=0.1234567, export__tiles=2)), tmp_path / "python")
    assert read_directory_files(tmp_path / "out") == read_directory_files(tmp_path / "python")


def test_instance_transforms_match_exported_tables_without_add_on(blender, fine_scene, tmp_path):
    blender.context.scene.landwright.grid.aspect = 0.5
    blender.ops.landwright.generate()
    blender.ops.landwright.export(directory=str(tmp_path / "out"))
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    code = """
import sys, bpy, numpy as np
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
depsgraph = bpy.context.evaluated_depsgraph_get()
instances = [(i.object.name, np.array(i.matrix_world)) for i in depsgraph.object_instances if i.is_instance]
np.savez(sys.argv[2], names=[name for name, _ in instances], matrices=[matrix for _, matrix in instances])"""
    run_python(code, tmp_path / "w.blend", tmp_path / "evaluated.npz").check_returncode()
    evaluated, (names, table) = np.load(tmp_path / "evaluated.npz"), read_instances(tmp_path / "out")
    to_blender = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    distances_m, nearest_indices = KDTree(evaluated["matrices"][:, :3, 3]).query(
        (table[:, :3] - (1024, 0, 512)) @ to_blender.T
    )
    assert len(set(nearest_indices)) == len(evaluated["names"]) == 1100 and distances_m.max() < 1e-3
    assert (evaluated["names"][nearest_indices] == names).all()
    expected = to_blender @ Rotation.from_quat(table[:, 3:7]).as_matrix() @ to_blender.T * table[:, 10, None, None]
    assert np.abs(evaluated["matrices"][nearest_indices, :3, :3] - expected).max() < 1e-4


def test_terrain_mesh_uses_every_second_sample_with_north_along_y(blender, fine_scene):
    mesh, world = blender.data.objects["Terrain"].data, generate(make_small_recipe(samples=129))
    vertices = np.array([vertex.co for vertex in mesh.vertices]).reshape(65, 65, 3)
    assert (vertices[..., 2] == world.height_m[::2, ::2]).all() and tuple(vertices[0, 0, :2]) == (-1024, 1024)
    assert len(mesh.polygons) == 2 * 64 * 64 and all(face.normal.z > 0 for face in mesh.polygons)
    assert {*world.weights, *world.maps} <= set(mesh.attributes.keys())
    assert not mesh.validate()


def test_water_mesh_boundary_is_below_terrain(blender, fine_scene):
    # On a mesh with cells over 4 m, the river surface is projected onto the banks instead of ending below them.
    grid = blender.context.scene.landwright.grid
    grid.size_m, grid.samples = 1024, 513
    blender.ops.landwright.generate()
    mesh = blender.data.objects["Rivers and Lakes"].data
    face_counts = np.bincount([loop.edge_index for loop in mesh.loops])
    boundary_vertices = {index for edge in mesh.edges if face_counts[edge.index] == 1 for index in edge.vertices}
    inland_vertices = [
        index
        for index in boundary_vertices
        if max(abs(mesh.vertices[index].co.x), abs(mesh.vertices[index].co.y)) < 512
    ]
    assert inland_vertices and all(mesh.attributes["depth_m"].data[index].value < 0 for index in inland_vertices)


@pytest.mark.slow
@pytest.mark.extended
def test_regeneration_leaks_no_data_blocks_and_preserves_user_overrides(blender):
    blender.context.scene.landwright.grid.samples = 65
    blender.context.scene.landwright.picture.view = "aerial"  # Needs no search for a viewpoint.
    blender.ops.landwright.generate()
    data, initial_data_blocks = blender.data, list_data_blocks(blender)
    initial_pixels = data.images["Landwright Color"].pixels[:400]
    data.materials["Landwright Terrain"].node_tree.nodes.new("ShaderNodeValue").name = "Mine"
    data.objects["Landwright Camera"].location = 1, 2, 3
    data.lights["Landwright Sun"].energy = 1.5
    for seed in range(2, 22):
        blender.context.scene.landwright.seed = seed
        blender.ops.landwright.generate()
    assert list_data_blocks(blender) == initial_data_blocks
    assert data.images["Landwright Color"].pixels[:400] != initial_pixels
    assert "Mine" in data.objects["Terrain"].active_material.node_tree.nodes
    assert (
        tuple(data.objects["Landwright Camera"].location) == (1, 2, 3) and data.lights["Landwright Sun"].energy == 1.5
    )


@pytest.mark.slow
def test_generation_does_not_modify_user_data_blocks(blender):
    data, scene = blender.data, blender.context.scene
    scene.world = data.worlds.new("Landwright Sky")
    user_objects = [
        data.objects.new(name, data.meshes.new(name)) for name in ("Terrain", "Bush_A", "Landwright Camera")
    ]
    for obj in user_objects:
        scene.collection.objects.link(obj)
    blender.ops.landwright.generate()
    terrain_copy = data.objects["Terrain.001"].copy()
    scene.collection.objects.link(terrain_copy)
    heights_m = [vertex.co.z for vertex in terrain_copy.data.vertices]
    scene.landwright.seed = 8
    blender.ops.landwright.generate()
    assert [(obj.name, len(obj.data.vertices)) for obj in user_objects] == [
        ("Terrain", 0),
        ("Bush_A", 0),
        ("Landwright Camera", 0),
    ]
    assert [vertex.co.z for vertex in terrain_copy.data.vertices] == heights_m
    assert (
        data.worlds["Landwright Sky"].users and scene.world.name != "Landwright Sky" and scene.camera.type == "CAMERA"
    )


def test_generating_in_scene_copy_leaves_original_world_unchanged(blender, fine_scene, tmp_path):
    blender.ops.landwright.export(directory=str(tmp_path / "before"))
    scene_copy = blender.context.scene.copy()
    scene_copy.landwright.seed = 9
    with blender.context.temp_override(scene=scene_copy):
        blender.ops.landwright.generate()
    blender.ops.landwright.export(directory=str(tmp_path / "after"))
    assert read_directory_files(tmp_path / "before") == read_directory_files(tmp_path / "after")


def test_regeneration_restores_deleted_objects(blender, fine_scene):
    object_names = sorted(blender.context.scene.objects.keys())
    for name in ("Terrain", "Bush_A", "Bush_B Points", "Landwright Camera"):
        blender.data.objects.remove(blender.data.objects[name])
    blender.data.collections.remove(blender.data.collections["Landwright"])
    blender.ops.landwright.generate()
    assert sorted(blender.context.scene.objects.keys()) == object_names
    assert sum(instance.is_instance for instance in blender.context.evaluated_depsgraph_get().object_instances) == 1100


def test_invalid_setting_is_reported_and_previous_world_is_preserved(blender, fine_scene):
    mesh = blender.data.objects["Terrain"].data
    blender.context.scene.landwright.export.tiles = 5
    with pytest.raises(RuntimeError, match="nearest valid value is 4"):
        blender.ops.landwright.generate()
    assert "export.tiles = 5" in get_status_text(blender) and blender.data.objects["Terrain"].data == mesh


def test_recipe_round_trips_through_save_and_load_operators(blender, tmp_path):
    from landwright.addon.properties import recipe_binding

    scene = blender.context.scene
    scene.landwright.scatter.rocks.assets = 'Big, "Flat, wide"'
    blender.ops.landwright.edit_list(key="colors.terrain_types", remove=0)
    saved_recipe = recipe_binding.read_recipe(scene)
    assert saved_recipe.scatter.rocks.assets == ("Big", "Flat, wide") and len(saved_recipe.colors.terrain_types) == 6
    blender.ops.landwright.save_recipe(filepath=str(tmp_path / "r.toml"))
    scene.landwright.preset = "canyon"
    blender.ops.landwright.load_recipe(filepath=str(tmp_path / "r.toml"))
    assert recipe_binding.read_recipe(scene) == saved_recipe == Recipe.load(tmp_path / "r.toml")


@pytest.mark.render
def test_render_operator_uses_configured_resolution(blender, tmp_path):
    image_settings = blender.context.scene.landwright.picture
    image_settings.width, image_settings.height, image_settings.samples = 32, 18, 1
    blender.ops.landwright.generate()
    blender.ops.landwright.render()
    blender.data.images["Render Result"].save_render(str(tmp_path / "p.png"))
    assert tuple(blender.data.images.load(str(tmp_path / "p.png")).size) == (32, 18)
