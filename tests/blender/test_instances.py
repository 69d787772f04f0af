"""Instances, model overrides and the water material in Blender."""

import numpy as np
import pytest
from helpers.processes import run_python
from helpers.recipes import make_small_recipe
from helpers.scenes import build_world_in_scene
from landwright.core import InputError, generate
from landwright.core.geometry import terrain_mesh
from landwright.core.visualization.water_textures import make_wave_texture
from PIL import Image


def list_viewport_instances(bpy, asset=None):
    """Return (object name, world matrix) for each viewport instance of `asset`, or of all assets if it is None."""
    return [
        (instance.object.name, np.array(instance.matrix_world))
        for instance in bpy.context.evaluated_depsgraph_get().object_instances
        if instance.is_instance and instance.parent.get("asset") and asset in (None, instance.parent["asset"])
    ]


def create_triangle_object(bpy, name, collection):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0, 0, 0), (1, 0, 0), (0, 0, 1)], [], [(0, 1, 2)])
    collection.objects.link(obj := bpy.data.objects.new(name, mesh))
    return obj


def test_model_overrides_replace_proxies_and_persist_across_worlds(blender, generated_scene, world):
    scene = build_world_in_scene(blender, world)
    proxy_instances, override = list_viewport_instances(blender, "Bush_A"), scene.landwright_models["Bush_A"]
    override.object = custom_object = create_triangle_object(blender, "Mine", scene.collection)
    custom_object.location, custom_object.scale = (50, 0, 0), (2, 2, 2)
    build_world_in_scene(
        blender, generate(make_small_recipe(samples=33, picture__view="aerial", scatter__bushes__assets=["Other"]))
    )
    build_world_in_scene(blender, world)
    names, matrices = zip(*list_viewport_instances(blender, "Bush_A"), strict=True)
    assert set(names) == {"Mine"}
    assert np.allclose(matrices, [matrix @ np.diag([2, 2, 2, 1]) for _, matrix in proxy_instances], atol=1e-3)

    override = scene.landwright_models["Bush_A"]
    override.collection = custom_collection = blender.data.collections.new("Kit")
    create_triangle_object(blender, "One", custom_collection).location = create_triangle_object(
        blender, "Two", custom_collection
    ).location = (9, 0, 0)
    assert len(list_viewport_instances(blender, "Bush_A")) == 2 * len(proxy_instances)
    override.pick_one = True
    names, matrices = zip(*list_viewport_instances(blender, "Bush_A"), strict=True)
    assert set(names) == {"One", "Two"} and np.allclose(matrices, [matrix for _, matrix in proxy_instances], atol=1e-3)

    # This collection contains the instancer objects, so instancing it would be recursive.
    override.collection = blender.data.collections["Landwright"]
    override.object = None
    assert [name for name, _ in list_viewport_instances(blender, "Bush_A")] == ["Bush_A"] * len(proxy_instances)


def test_proxy_is_restored_when_custom_model_is_deleted(blender, generated_scene, world):
    scene = build_world_in_scene(blender, world)
    instance_count = len(list_viewport_instances(blender))
    scene.landwright_models["Bush_A"].collection = blender.data.collections.new("Kit")
    scene.landwright_models["Bush_B"].object = create_triangle_object(blender, "Mine", scene.collection)
    blender.data.batch_remove([blender.data.collections["Kit"], blender.data.objects["Mine"]])
    assert len(list_viewport_instances(blender)) == instance_count


@pytest.mark.slow
def test_viewport_shows_fraction_of_instances_and_render_shows_all_with_lod(blender, generated_scene, world):
    scene, face_counts_by_render = build_world_in_scene(blender, world), []

    class RecordingEngine(blender.types.RenderEngine):
        bl_idname = bl_label = "COUNTER"

        def render(self, depsgraph):
            meshes = (i.object.data for i in depsgraph.object_instances if i.is_instance and i.parent.get("asset"))
            face_counts_by_render.append([len(mesh.polygons) for mesh in meshes if any(mesh.materials)])

    scene.landwright.models.viewport_share = 0.5
    assert len(list_viewport_instances(blender)) == pytest.approx(550, abs=50)
    scene.landwright.models.viewport_limit = 110
    assert len(list_viewport_instances(blender)) == pytest.approx(110, abs=30)
    blender.utils.register_class(RecordingEngine)
    scene.render.engine, scene.render.resolution_percentage = "COUNTER", 1
    for detail in (0, 1, 100):
        scene.landwright.models.detail = detail
        blender.ops.render.render()
    blender.utils.unregister_class(RecordingEngine)
    assert [len(face_counts) for face_counts in face_counts_by_render] == [1100] * 3 and min(
        face_counts_by_render[1]
    ) > 0
    face_count_without_lod, face_count_default_lod, face_count_finest_lod = map(sum, face_counts_by_render)
    assert 3 * face_count_default_lod < face_count_without_lod < face_count_finest_lod


def test_snapped_trees_are_on_curved_mesh_and_radially_aligned(blender, generated_scene):
    from mathutils import Vector

    scene = build_world_in_scene(
        blender,
        generate(make_small_recipe(samples=129, picture__view="aerial", planet__radius_m=3000, models__settle=True)),
    )
    terrain_object, snapped = blender.data.objects["Terrain"], list_viewport_instances(blender, "Tree_Broadleaf_A")
    distances_m = [
        (terrain_object.closest_point_on_mesh(matrix[:3, 3])[1] - Vector(matrix[:3, 3])).length for _, matrix in snapped
    ]
    assert max(distances_m) < 0.2  # The sagitta of a 32 m mesh cell on this sphere.
    assert all(
        Vector(matrix[:3, 2]).angle(Vector(matrix[:3, 3]) + Vector((0, 0, 3000))) < 1e-3 for _, matrix in snapped
    )
    scene.landwright.models.settle = False
    displacements_m = [
        np.linalg.norm(a[1] - b[1])
        for a, b in zip(snapped, list_viewport_instances(blender, "Tree_Broadleaf_A"), strict=True)
    ]
    assert max(displacements_m) > 0.5


def test_mesh_height_matches_barycentric_interpolation(world):
    surface = terrain_mesh.build_terrain_mesh(world, 7)
    x, y, z = (surface.flat_m[surface.triangles].transpose(0, 2, 1) @ (0.5, 0.3, 0.2)).T
    assert np.abs(terrain_mesh.sample_mesh_height_m(world, 7, x, z) - y).max() < 1e-6


@pytest.mark.render
@pytest.mark.extended
def test_water_animation_follows_scene_time_without_add_on_or_scripts(blender, tmp_path):
    no_instances = {f"scatter__{kind}__count": 0 for kind in ("trees", "bushes", "rocks")}
    scene = build_world_in_scene(blender, generate(make_small_recipe("island", samples=65, **no_instances)))
    for obj in scene.objects:
        obj.hide_render = obj.type == "MESH" and obj.name != "Sea"
    scene.camera.location, scene.camera.rotation_euler = (0, -1500, 30), (1.2, 0, 0)
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", 32, 16
    scene.cycles.samples, scene.cycles.use_denoising = 2, False
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    code = """
import sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1] + "/w.blend", use_scripts=False)
scene = bpy.context.scene
for index, (frame, fps) in enumerate([(24, 24), (60, 24), (60, 60)]):
    scene.render.fps, scene.render.filepath = fps, f"{sys.argv[1]}/{index}.png"
    scene.frame_set(frame)
    bpy.ops.render.render(write_still=True)"""
    run_python(code, tmp_path).check_returncode()
    first, later, same_time = (np.asarray(Image.open(tmp_path / f"{index}.png"), float) for index in range(3))
    assert np.abs(first - later).mean() > 1 and np.abs(first - same_time).mean() < 0.05


def test_custom_wave_image_is_packed_and_missing_file_is_reported(blender, generated_scene, world, tmp_path):
    scene = build_world_in_scene(blender, world)
    ridges = 128 + 100 * np.sin(np.arange(64) * np.pi / 8)
    Image.fromarray(np.tile(ridges, (32, 1)).astype(np.uint8)).save(tmp_path / "ridges.png")
    scene.landwright.waves.image = str(tmp_path / "ridges.png")
    image = blender.data.images["Landwright Waves"]
    normal_east, normal_north, *_ = np.reshape(image.pixels, (32, 64, 4))[0].T
    assert (
        image.packed_file and normal_east[0] < 0.4 < 0.6 < normal_east[8] and np.allclose(normal_north, 0.5, atol=0.01)
    )
    (tmp_path / "normals.png").write_bytes(image.packed_file.data)
    assert make_wave_texture(tmp_path / "normals.png") == image.packed_file.data
    scene.landwright.waves.image = ""
    assert tuple(image.size) == (512, 512)
    with pytest.raises(InputError, match=r"waves\.image.*gone\.png"):
        make_wave_texture(tmp_path / "gone.png")
