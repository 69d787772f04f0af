"""Export writes what the scene shows, and its recipe reproduces it."""

import time

import numpy as np
import pytest
from helpers.assertions import assert_world_invariants
from helpers.export_readers import read_directory_files
from helpers.scenes import SceneExport, get_terrain, read_shown_instances, read_shown_vertices
from landwright.core import Recipe, export
from scipy.spatial import KDTree


@pytest.fixture
def scene(generated_scene):
    return generated_scene


def assert_recipe_reproduces(directory, pipeline):
    world = pipeline.run(Recipe.load(directory / "Recipe.toml"))
    export(world, again := directory.with_name("again"))
    assert read_directory_files(again) == read_directory_files(directory)
    return world


def change_point_objects(bpy):
    objects = bpy.data.objects
    objects["Tree_Pine_A Points"].location = 30, -20, 5
    objects["Tree_Pine_B Points"].rotation_euler.z, objects["Tree_Pine_B Points"].scale = 0.4, (0.5, 0.5, 0.5)
    objects["Bush_A Points"].hide_set(True)
    objects.remove(objects["Bush_B Points"])
    bpy.context.scene.collection.objects.link(duplicate := objects["SM_Rock_00 Points"].copy())
    duplicate.location.x = 12
    objects["SM_Rock_01 Points"].modifiers.new("Displace", "DISPLACE").direction = "Z"
    objects["SM_Rock_01 Points"].modifiers.move(1, 0)


def test_moved_duplicated_hidden_and_deleted_point_objects_are_exported_as_shown(blender, scene, pipeline, tmp_path):
    from mathutils import Quaternion

    change_point_objects(blender)
    exported, shown = SceneExport(blender, tmp_path / "out"), read_shown_instances(blender)
    shown = shown[(np.abs(shown[:, :2, 3]) < 1024).all(axis=1)]
    distances_m, indices = KDTree(shown[:, :3, 3]).query(exported.positions_m)
    assert len(shown) == len(exported.names) and distances_m.max() < 0.01
    assert not {"Bush_A", "Bush_B"} & set(exported.names)
    for row, matrix in zip(exported.table, shown[indices], strict=True):
        x, y, z, w = row[3:7]
        assert np.array(Quaternion((w, x, -z, y)).to_matrix()) * row[-1] == pytest.approx(matrix[:3, :3], abs=2e-3)
    assert_recipe_reproduces(tmp_path / "out", pipeline)


def test_object_state_is_not_applied_twice_by_generate(blender, scene, tmp_path):
    change_point_objects(blender)
    get_terrain(scene).location.z = 7
    before = SceneExport(blender, tmp_path / "before")
    blender.ops.landwright.generate()
    blender.data.objects.remove(blender.data.objects["Bush_B Points"])  # Generate restores deleted objects.
    SceneExport(blender, tmp_path / "after")
    assert read_directory_files(tmp_path / "after") == read_directory_files(before.directory)


@pytest.mark.parametrize(("scale", "translation_m"), [(0.5, 0), (1.6, -40)])
def test_a_z_transform_of_the_terrain_is_exported_exactly(scale, translation_m, blender, scene, pipeline, tmp_path):
    before, terrain = SceneExport(blender, tmp_path / "before"), get_terrain(scene)
    terrain.scale.z, terrain.location.z = scale, translation_m
    exported = SceneExport(blender, tmp_path / "out")
    assert exported.height_m == pytest.approx(before.height_m * scale + translation_m, abs=0.02)
    assert (exported.positions_m[:, :2] == before.positions_m[:, :2]).all()
    assert_world_invariants(assert_recipe_reproduces(tmp_path / "out", pipeline))

    blender.ops.landwright.load_recipe(filepath=str(tmp_path / "out/Recipe.toml"))
    terrain.scale.z, terrain.location.z = 1, 0
    blender.ops.landwright.generate()
    (summit := max(terrain.data.vertices, key=lambda vertex: vertex.co.z)).co.z += 30
    assert SceneExport(blender, tmp_path / "out").sample_height_m(summit.co[:]) == pytest.approx(summit.co.z, abs=0.02)


def test_displaced_terrain_is_exported_as_shown_outside_the_river_beds(blender, scene, pipeline, tmp_path):
    modifier = (terrain := get_terrain(scene)).modifiers.new("Displace", "DISPLACE")
    modifier.texture, modifier.strength = blender.data.textures.new("Clouds", "CLOUDS"), 30
    modifier.direction, modifier.texture.noise_scale = "Z", 2
    exported, shown_m = SceneExport(blender, tmp_path / "out"), read_shown_vertices(blender, terrain)
    assert_world_invariants(world := assert_recipe_reproduces(tmp_path / "out", pipeline))
    differs = np.abs(exported.sample_height_m(shown_m) - shown_m[:, 2]) > 0.05
    river_points_m = np.vstack([river.points[:, [0, 2]] for river in world.rivers]) * (1, -1) + (-1024, 1024)
    is_near_river = KDTree(river_points_m).query(shown_m[:, :2])[0] < 2 * world.grid.cell_m
    assert is_near_river.mean() < 0.5 and not differs[~is_near_river].any()


def test_export_fits_the_world_to_a_sculpt_and_ignores_pending_settings(blender, scene, pipeline, tmp_path):
    for vertex in get_terrain(scene).data.vertices:
        vertex.co.z += 40 * max(1 - vertex.co.xy.length / 400, 0)
    scene.landwright.seed, seed = 99, scene.landwright.seed
    SceneExport(blender, tmp_path / "pending")
    assert_recipe_reproduces(tmp_path / "pending", pipeline)
    scene.landwright.seed = seed
    blender.ops.landwright.generate()
    SceneExport(blender, tmp_path / "generated")
    assert read_directory_files(tmp_path / "pending") == read_directory_files(tmp_path / "generated")


def test_a_transform_or_visibility_common_to_all_parts_changes_no_file(blender, scene, tmp_path):
    before = SceneExport(blender, tmp_path / "before")
    for entry in scene.objects:
        entry.location, entry.rotation_euler, entry.scale = (5, 6, 700), (0.2, 0, 1), (0.1, 0.1, 0.1)
    blender.context.view_layer.layer_collection.children["Landwright"].hide_viewport = True
    SceneExport(blender, tmp_path / "after")
    assert read_directory_files(tmp_path / "after") == read_directory_files(before.directory)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("Terrain", lambda entry: setattr(entry.scale, "x", 2), "grid.size_m"),
        ("Terrain", lambda entry: setattr(entry.rotation_euler, "x", 0.1), "tilted"),
        ("Bush_A Points", lambda entry: setattr(entry.scale, "z", 2), "Bush_A Points is stretched"),
        ("Bush_A Points", lambda entry: entry.modifiers.new("Mirror", "MIRROR"), "the modifier Mirror"),
        ("Rivers and Lakes", lambda entry: setattr(entry.location, "z", 2), "water.sea_level_m"),
        ("Rivers and Lakes", lambda entry: setattr(entry.data.vertices[0].co, "z", 2), "was edited"),
    ],
)
def test_a_scene_that_the_files_cannot_represent_is_refused(name, change, message, blender, scene, tmp_path):
    change(blender.data.objects[name])
    with pytest.raises(RuntimeError, match=message):
        blender.ops.landwright.export(directory=str(tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_canceling_an_export_keeps_the_previous_one(blender, scene, tmp_path):
    from landwright.addon import session
    from landwright.addon.export_job import ExportJob

    before = read_directory_files(SceneExport(blender, tmp_path / "out").directory)
    scene.landwright.export.tiles = 16
    job = ExportJob(scene, tmp_path / "out")
    while not session.get_worker().progress:
        assert job.run_time_slice()
        time.sleep(0.001)
    job.cancel()
    SceneExport(blender, tmp_path / "other")  # The worker takes it up once it has abandoned the first.
    assert read_directory_files(tmp_path / "out") == before and not job.is_finished


def test_models_chosen_in_the_modifiers_are_exported(blender, scene, tmp_path):
    from landwright.scene.nodes.modifier_inputs import set_modifier_input

    scene.collection.objects.link(duplicate := (original := blender.data.objects["Bush_A Points"]).copy())
    for points, add_model in (
        (original, blender.ops.mesh.primitive_cube_add),
        (duplicate, blender.ops.mesh.primitive_plane_add),
    ):
        add_model()
        set_modifier_input(points.modifiers[0], "Object", blender.context.object)
    scene.landwright.export.models = "yes"
    names = SceneExport(blender, tmp_path).names.tolist()
    assert names.count("Bush_A") == names.count("Bush_A Points_001") == len(original.data.vertices)
    for name, triangle_count in (("Bush_A", 12), ("Bush_A Points_001", 2)):
        blender.ops.import_scene.gltf(filepath=str(tmp_path / f"models/{name}.glb"))
        assert len(blender.context.selected_objects[0].data.polygons) == triangle_count
