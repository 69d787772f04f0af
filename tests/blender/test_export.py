"""Export from a Blender scene: custom models, and Blender's importers as independent readers."""

import numpy as np
import pytest
from helpers import reference_importers
from helpers.export_readers import read_directory_files, read_json
from helpers.reference_importers import GlbReader
from scipy.spatial import KDTree

ROCK_ASSET = "SM_Rock_00"


@pytest.fixture
def scene(open_generated_scene, request):
    """Return a scene with 40 rocks. The parameter is the sample count."""
    samples = getattr(request, "param", 129)
    counts = {"scatter__trees__count": 0, "scatter__bushes__count": 0, "scatter__rocks__count": 40}
    return open_generated_scene(f"rocks{samples}", samples=samples, export__target="gltf", export__tiles=2, **counts)


def create_asymmetric_model(bpy, name, size):
    """Return an irregular tetrahedron with a translation, a rotation, a non-uniform scale and a modifier."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0, 0, 0), (size, 0, 0), (0, 2, 0), (0, 0, 5)], [], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])
    model = bpy.data.objects.new(name, mesh)
    model.location, model.rotation_euler, model.scale = (7, 8, 9), (0.4, 0.2, 1.5), (1, 2, 0.5)
    model.modifiers.new("Array", "ARRAY")
    return model


def collect_instance_vertices(bpy, predicate):
    """Return the world-space vertices (x east, y up, z south) of the instances that satisfy `predicate`."""
    vertex_arrays = []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.is_instance and instance.object.type == "MESH" and predicate(instance):
            matrix, mesh = np.array(instance.matrix_world), instance.object.data
            vertices = np.empty((len(mesh.vertices), 3), np.float32)
            mesh.vertices.foreach_get("co", vertices.ravel())
            vertex_arrays.append(vertices @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(vertex_arrays)[:, [0, 2, 1]] * (1, 1, -1)


def assert_same_points(first, second):
    assert max(KDTree(first).query(second)[0].max(), KDTree(second).query(first)[0].max()) < 0.005


def capture_scene_state(bpy):
    names_by_type = {
        block_type: getattr(bpy.data, block_type).keys()
        for block_type in ("objects", "meshes", "scenes", "node_groups", "images")
    }
    return names_by_type, bpy.context.selected_objects, bpy.context.active_object


@pytest.mark.parametrize(
    ("override_mode", "target", "scene"),
    # Each engine takes its sample count without resampling, which would move the instances.
    [("object", "unity", 129), ("collection", "usd", 129), ("pick one", "unreal", 127), ("edited proxy", "gltf", 129)],
    indirect=["scene"],
)
def test_exported_custom_model_vertices_match_scene(override_mode, target, blender, scene, tmp_path):
    override, collection = scene.landwright_models[ROCK_ASSET], blender.data.collections.new("Mine")
    scene.collection.children.link(collection)
    for name, size in (("Mine 10", 1), ("Mine 2", 3), ("mine 3", 6)):
        collection.objects.link(create_asymmetric_model(blender, name, size))
    if override_mode == "object":
        override.object = collection.objects[0]
    elif override_mode == "edited proxy":
        blender.data.objects[ROCK_ASSET].data.vertices[0].co.x += 9
    else:
        collection.instance_offset = (5, 5, 5)
        override.collection, override.pick_one = collection, override_mode == "pick one"
    scene.landwright.export.target = target
    initial_state = capture_scene_state(blender)
    assert blender.ops.landwright.export(directory=str(tmp_path)) == {"FINISHED"}
    assert capture_scene_state(blender) == initial_state
    exported_vertices = [
        points
        for name, points in reference_importers.IMPORTERS[target](tmp_path).posed_instances
        if name.startswith(ROCK_ASSET)
    ]
    width_m, depth_m = read_json(tmp_path / "Import.json")["size_m"]
    scene_vertices = collect_instance_vertices(
        blender, lambda instance: instance.parent.original.get("asset") == ROCK_ASSET
    )
    assert_same_points(np.concatenate(exported_vertices) - (width_m / 2, 0, depth_m / 2), scene_vertices)


def test_model_texture_and_alpha_mask_are_exported_from_edit_mode(blender, scene, tmp_path):
    image, material = blender.data.images.new("Leaf", 2, 2, alpha=True), blender.data.materials.new("Leaf")
    image.pixels = [1, 0, 0, 1] * 2 + [0, 0.2, 1, 0] * 2  # Bottom row first.
    tree = material.node_tree
    texture, shader = tree.nodes.new("ShaderNodeTexImage"), tree.nodes["Principled BSDF"]
    texture.image = image
    tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    tree.links.new(texture.outputs["Alpha"], shader.inputs["Alpha"])
    model = create_asymmetric_model(blender, "Mine", 1)
    model.data.materials.append(material)
    model.data.uv_layers.new().uv.foreach_set("vector", [0.25, 0.25] * 12)
    scene.landwright_models[ROCK_ASSET].object = model
    scene.collection.objects.link(model)
    model.modifiers.clear()
    blender.context.view_layer.objects.active = model
    blender.ops.object.mode_set(mode="EDIT")
    blender.ops.landwright.export(directory=str(tmp_path))
    glb_file = GlbReader(tmp_path / f"models/{ROCK_ASSET}.glb")
    pixels = glb_file.read_texture(glb_file.get_material(ROCK_ASSET)["pbrMetallicRoughness"]["baseColorTexture"])
    assert glb_file.get_material(ROCK_ASSET)["alphaMode"] == "MASK" and pixels[0, 0].tolist() == [0, 51, 255, 0]
    u, v = (2 * glb_file.read_attribute(ROCK_ASSET, "TEXCOORD_0")).astype(int).T
    assert (pixels[v, u] == (255, 0, 0, 255)).all()


def test_export_is_independent_of_unit_scale_and_parent_transform(blender, scene, tmp_path):
    scene.landwright_models[ROCK_ASSET].object = create_asymmetric_model(blender, "Mine", 1)
    blender.ops.landwright.export(directory=str(tmp_path / "a"))
    parent = blender.data.objects.new("Parent", None)
    for obj in list(scene.objects):
        obj.parent = obj.parent or parent
    scene.collection.objects.link(parent)
    parent.location, scene.unit_settings.scale_length = (100, -40, 7), 0.01
    scene.view_settings.view_transform = "Standard"
    blender.ops.landwright.export(directory=str(tmp_path / "b"))
    assert read_directory_files(tmp_path / "a") == read_directory_files(tmp_path / "b")


def test_usd_import_reproduces_instance_vertices(blender, scene, tmp_path):
    scene.landwright.export.target = "usd"
    blender.ops.landwright.export(directory=str(tmp_path))
    original_vertices = collect_instance_vertices(blender, lambda instance: "asset" in instance.parent.original)
    blender.ops.wm.read_homefile(use_empty=True)
    blender.ops.wm.usd_import(filepath=str(tmp_path / "World.usda"))
    assert_same_points(collect_instance_vertices(blender, lambda _: True), original_vertices)
