"""Generate never destroys what the user has made."""

import numpy as np
import pytest
import tifffile
from helpers.export_readers import read_directory_files
from helpers.scenes import SceneExport, delete_points, get_terrain, list_point_objects, read_shown_vertices
from scipy.spatial import Delaunay

CLEARING_M, CLEARING_RADIUS_M = np.array([-300.0, -300.0]), 400.0


@pytest.fixture
def scene(generated_scene):
    return generated_scene


def find_vertex(mesh, x, y):
    return min(mesh.vertices, key=lambda vertex: (vertex.co.x - x) ** 2 + (vertex.co.y - y) ** 2)


def clear_area(scene, radius_m=CLEARING_RADIUS_M):
    def is_inside(vertex):
        return np.hypot(*(vertex.co.xy - type(vertex.co)(CLEARING_M))) < radius_m

    return sum(delete_points(points, is_inside) for points in list_point_objects(scene))


@pytest.mark.parametrize("change", ["samples", "count", "size", "seed"])
@pytest.mark.slow
def test_a_cleared_area_stays_clear(change, blender, scene, tmp_path):
    settings, before = scene.landwright, SceneExport(blender, tmp_path / "out")
    distances_m = np.hypot(*(before.positions_m[:, :2] - CLEARING_M).T)
    radius_m = np.sort(distances_m)[119:121].mean()  # Encloses 120 instances.
    assert (deleted_count := clear_area(scene, radius_m)) > 100
    blender.ops.landwright.generate()
    assert len(SceneExport(blender, tmp_path / "out").names) == len(before.names) - deleted_count
    group, name, value = {
        "samples": (settings.grid, "samples", 129),
        "count": (settings.scatter.trees, "count", 3000),
        "size": (settings.grid, "size_m", 2400),
        "seed": (settings, "seed", 5),
    }[change]
    setattr(group, name, value)
    blender.ops.landwright.generate()
    after = SceneExport(blender, tmp_path / "out")
    # Only the area between the deleted instances is known, not the circle that selected them.
    deleted_m = before.positions_m[distances_m < radius_m, :2]
    assert (Delaunay(deleted_m).find_simplex(after.positions_m[:, :2]) < 0).all()
    assert len(after.names) > 0.75 * (len(before.names) - deleted_count)


@pytest.mark.slow
def test_placed_instances_and_sculpts_keep_their_position_when_the_world_changes(blender, scene, tmp_path):
    settings, points = scene.landwright, blender.data.objects["Tree_Pine_A Points"]
    points.data.vertices[0].co.xy = 300, 300
    find_vertex(get_terrain(scene).data, 512, 512).co.z += 60
    settings.grid.size_m, settings.grid.samples = 4096, 129
    settings.scatter.trees.high_assets = "Spruce"
    blender.ops.landwright.generate()
    edited = SceneExport(blender, tmp_path / "out")
    assert edited.positions_m[edited.names == "Tree_Pine_A", :2].tolist() == [[300, 300]]
    settings.grid.size_m, settings.grid.samples = 512, 33  # Both are outside this world, and return afterward.
    blender.ops.landwright.generate()
    get_terrain(scene).data.vertices[0].co.z += 1
    settings.grid.size_m, settings.grid.samples = 4096, 129
    blender.ops.landwright.generate()
    restored = SceneExport(blender, tmp_path / "out")
    assert restored.count_instances_near((300, 300), 0.01) == 1
    blender.ops.landwright.discard_edits(kind="sculpt")
    plain_m = SceneExport(blender, tmp_path / "out").sample_height_m([512, 512])
    assert [*(entry.sample_height_m([512, 512]) - plain_m for entry in (edited, restored))] == pytest.approx(
        [60, 60], abs=0.1
    )


def test_an_unmoved_duplicate_counts_and_can_be_deleted_again(blender, scene, tmp_path):
    import bmesh

    before = SceneExport(blender, tmp_path / "before")
    points, mesh = blender.data.objects["Bush_A Points"], bmesh.new()
    mesh.from_mesh(points.data)
    bmesh.ops.duplicate(mesh, geom=list(mesh.verts)[:1])
    mesh.to_mesh(points.data)
    blender.ops.landwright.generate()
    assert len(SceneExport(blender, tmp_path / "out").names) == len(before.names) + 1
    last_index = len(points.data.vertices) - 1
    delete_points(points, lambda vertex: vertex.index == last_index)
    blender.ops.landwright.generate()
    assert (SceneExport(blender, tmp_path / "out").table == before.table).all()


def sculpt_shape_key(bpy, terrain, index):
    terrain.shape_key_add(name="Basis")
    key = terrain.shape_key_add(name="Hill")
    key.data[index].co.z += 100
    key.value = 0.5


def sculpt_multires(bpy, terrain, index):
    bpy.context.view_layer.objects.active = terrain
    terrain.modifiers.new("Multires", "MULTIRES").quality = 1  # At the default, each evaluation takes a second.
    bpy.ops.object.multires_subdivide(modifier="Multires")
    # Background mode has no brushes, so the displacement comes from Reshape.
    mesh = bpy.data.meshes.new_from_object(terrain.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    center = terrain.data.vertices[index].co.xy
    for vertex in mesh.vertices:
        vertex.co.z += 50 * ((vertex.co.xy - center).length < 70)
    bpy.context.scene.collection.objects.link(shape := bpy.data.objects.new("Shape", mesh))
    shape.select_set(True)
    bpy.ops.object.multires_reshape(modifier="Multires")
    bpy.data.objects.remove(shape)


@pytest.mark.parametrize("sculpt", [sculpt_shape_key, sculpt_multires])
@pytest.mark.slow
def test_the_evaluated_sculpt_is_exported_and_kept_once(sculpt, blender, scene, tmp_path):
    terrain, before = get_terrain(scene), SceneExport(blender, tmp_path / "out")
    summit = max(terrain.data.vertices, key=lambda vertex: vertex.co.z)  # No river adapts to a sculpt there.
    site_m = summit.co.xy[:]
    sculpt(blender, terrain, summit.index)
    for _ in range(3):
        after = SceneExport(blender, tmp_path / "out")
        assert after.sample_height_m(site_m) - before.sample_height_m(site_m) == pytest.approx(50, abs=0.1)
        assert np.count_nonzero(tifffile.imread(after.directory / "inputs/edits.sculpt/sculpt.tif")) < 60
        blender.ops.landwright.generate()
    shown_m = read_shown_vertices(blender, terrain)
    assert shown_m[:, 2] == pytest.approx(after.sample_height_m(shown_m), abs=0.02)
    if sculpt is sculpt_multires:
        assert blender.data.objects["Terrain Backup"].modifiers["Multires"].total_levels == 1
    else:
        terrain.data.shape_keys.key_blocks["Hill"].value = 0
        lowered_m = SceneExport(blender, tmp_path / "out").sample_height_m(site_m)
        assert lowered_m == pytest.approx(before.sample_height_m(site_m), abs=0.1)


@pytest.mark.slow
def test_user_layers_follow_the_new_mesh_and_are_backed_up_once_when_resampled(blender, scene):
    terrain, settings = get_terrain(scene), scene.landwright
    west = [vertex.index for vertex in terrain.data.vertices if vertex.co.x < -500]
    terrain.vertex_groups.new(name="West").add(west, 0.25, "REPLACE")
    paint = terrain.data.color_attributes.new("Paint", "BYTE_COLOR", "CORNER")
    for loop in terrain.data.loops:
        paint.data[loop.index].color = (1, 0, 0, 1) if loop.vertex_index in west else (0, 0, 1, 1)
    terrain.data.attributes.new("Zone", "INT", "POINT").data[west[0]].value = 7

    def assert_layers():
        mesh = terrain.data
        for x, weights, color in ((-900, [0.25], (1, 0, 0, 1)), (0, [], (0, 0, 1, 1))):
            vertex = find_vertex(mesh, x, 0)
            assert [entry.weight for entry in vertex.groups] == weights
            loop = next(loop for loop in mesh.loops if loop.vertex_index == vertex.index)
            assert mesh.color_attributes["Paint"].data[loop.index].color[:] == color
        assert terrain.vertex_groups.keys() == ["West"] and mesh.attributes["Zone"].data[0].value == 7

    for samples in (65, 129, 33, 65, 33):
        settings.seed, settings.grid.samples = settings.seed + 1, samples
        blender.ops.landwright.generate()
        assert_layers()
    backups = [entry for entry in scene.objects if "Backup" in entry.name]
    assert len(backups) == 1 and len(backups[0].data.vertices) == 33 * 33 and not backups[0].visible_get()


def test_geometry_that_a_recipe_cannot_hold_is_backed_up(blender, scene):
    delete_points(get_terrain(scene), lambda vertex: vertex.co.xy.length < 100)
    blender.data.objects["Rivers and Lakes"].data.vertices[0].co.z = 999
    blender.ops.landwright.generate()
    assert len(blender.data.objects["Terrain Backup"].data.vertices) < len(get_terrain(scene).data.vertices)
    assert blender.data.objects["Rivers and Lakes Backup"].data.vertices[0].co.z == 999


@pytest.mark.parametrize("copy_type", ["LINK_COPY", "FULL_COPY"])
@pytest.mark.parametrize("generate_in_original", [False, True])
@pytest.mark.slow
def test_each_copy_of_a_scene_keeps_its_edits(copy_type, generate_in_original, blender, scene, tmp_path):
    clear_area(scene)
    find_vertex(get_terrain(scene).data, 512, 512).co.z += 60
    get_terrain(scene).active_material.node_tree.nodes.new("NodeFrame").name = "Mine"
    blender.data.collections["Landwright"].objects.link(blender.data.objects.new("Hut", None))
    expected = read_directory_files(SceneExport(blender, tmp_path / "out").directory)
    blender.ops.scene.new(type=copy_type)
    first, second = (scene, blender.context.scene)[:: 1 if generate_in_original else -1]
    seed, first.landwright.seed = first.landwright.seed, 9
    for generated_scene, exported_scene in ((first, second), (first, first), (second, second)):
        blender.context.window.scene = generated_scene
        blender.ops.landwright.generate()
        blender.context.window.scene, first.landwright.seed = exported_scene, seed
        assert read_directory_files(SceneExport(blender, tmp_path / "out").directory) == expected

    def list_images(tree):
        groups = [node.node_tree for node in tree.nodes if node.type == "GROUP"]
        return {node.image for node in tree.nodes if node.type == "TEX_IMAGE"}.union(*map(list_images, groups))

    for entry in (first, second):
        blocks, tree = set(entry["landwright_blocks"].values()), get_terrain(entry).active_material.node_tree
        assert "Mine" in tree.nodes and list_images(tree) <= blocks and {entry.camera, entry.world} <= blocks
        assert sum(member.name.startswith(("Hut", "Terrain")) for member in entry.objects) == 2


def test_an_appended_scene_keeps_its_world_and_an_appended_collection_is_refused(blender, scene, tmp_path):
    clear_area(scene)
    scene.name = "Level"
    expected = read_directory_files(SceneExport(blender, tmp_path / "out").directory)
    blender.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "level.blend"))
    blender.ops.wm.read_homefile(use_empty=True)
    blender.ops.wm.append(directory=f"{path}/Collection/", filename="Landwright")
    with pytest.raises(RuntimeError, match="Append the scene"):
        blender.ops.landwright.generate()
    blender.ops.wm.read_homefile(use_empty=True)
    blender.ops.wm.append(directory=f"{path}/Scene/", filename="Level")
    blender.context.window.scene = blender.data.scenes["Level"]
    blender.ops.landwright.generate()
    assert read_directory_files(SceneExport(blender, tmp_path / "out").directory) == expected


def test_an_edited_proxy_keeps_its_colors_on_export_and_outlives_its_asset(blender, scene):
    from landwright.scene.data import world_storage
    from landwright.scene.readback.custom_models import collect_model_overrides

    blender.data.objects["Tree_Pine_A"].data.uv_layers.new()
    models = collect_model_overrides(scene, world_storage.load_world(scene))[1]
    assert list(models) == ["Tree_Pine_A"] and all(part.material.color_png for part in models["Tree_Pine_A"])
    scene.landwright.scatter.trees.high_assets = "Spruce"
    blender.ops.landwright.generate()
    assert "Tree_Pine_A" in blender.data.objects and "Tree_Pine_B" not in blender.data.objects


def test_a_hidden_blockout_counts_with_its_modifiers(blender):
    from landwright.scene.readback.mesh_to_heightmap import rasterize_blockout

    blender.ops.mesh.primitive_plane_add(size=100)
    (blockout := blender.context.object).modifiers.new("Displace", "DISPLACE").strength = 20
    blockout.hide_viewport = True
    assert rasterize_blockout(blockout, 100)[0] == pytest.approx(10)


def test_a_refused_generate_does_not_lose_later_edits(blender, scene, tmp_path):
    summit = max((terrain := get_terrain(scene)).data.vertices, key=lambda vertex: vertex.co.z)
    index, expected_m = summit.index, summit.co.z + 20
    summit.co.z += 10
    (tmp_path / "waves.png").write_bytes(b"damaged")
    scene.landwright.waves.image = str(tmp_path / "waves.png")
    with pytest.raises(RuntimeError, match=r"waves\.png"):
        blender.ops.landwright.generate()
    scene.landwright.waves.image = ""
    terrain.data.vertices[index].co.z += 10
    blender.ops.landwright.generate()
    assert max(vertex.co.z for vertex in terrain.data.vertices) == pytest.approx(expected_m, abs=0.01)


def test_set_origin_is_no_edit(blender, scene, tmp_path):
    find_vertex(blender.data.objects["Bush_A Points"].data, 0, 0).co.x += 5
    before, scene.cursor.location = SceneExport(blender, tmp_path / "before"), (-500, -300, 40)
    for entry in scene.objects:
        entry.select_set(entry.name.startswith(("Terrain", "Rivers", "Bush_A Points")))
    for finish in (lambda: None, blender.ops.landwright.generate):
        blender.ops.object.origin_set(type="ORIGIN_CURSOR")
        finish()
        after = SceneExport(blender, tmp_path / "after")
        assert (after.height_m == before.height_m).all() and after.table == pytest.approx(before.table, abs=2e-3)
    assert not any("Backup" in entry.name for entry in scene.objects)


def test_new_parts_follow_the_parent_and_a_removed_modifier_returns(blender, scene, tmp_path):
    scene.collection.objects.link(parent := blender.data.objects.new("Parent", None))
    for entry in blender.data.collections["Landwright"].objects:
        entry.parent = parent
    parent.location, parent.rotation_euler.z = (3000, 0, 100), 1
    (points := blender.data.objects["Bush_A Points"]).modifiers.clear()
    points.data.vertices[0].co.xy = 300, 300
    scene.landwright.scatter.trees.high_assets = "Spruce"
    blender.ops.landwright.generate()
    exported = SceneExport(blender, tmp_path / "out")
    assert len(exported.names) == 1100 and exported.count_instances_near((300, 300), 0.01) == 1
    assert blender.data.objects["Spruce Points"].parent == parent
