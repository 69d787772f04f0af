"""Mask painting, landmarks, roads and manual edits, driven through the operators."""

import numpy as np
import pytest
from helpers.export_readers import read_directory_files, read_heights, read_instances
from helpers.images import make_concept_image
from helpers.recipes import make_small_recipe
from helpers.world_queries import find_dry_samples
from landwright.core import Recipe, export, generate
from scipy.spatial import KDTree


def export_heights_and_instances(bpy, directory):
    bpy.ops.landwright.export(directory=str(directory))
    return read_heights(directory)[1], read_instances(directory)[1]


def save_and_reload(bpy, directory):
    """Save and reopen the .blend file, and return the reloaded scene's settings."""
    bpy.ops.wm.save_as_mainfile(filepath=str(directory / "w.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(directory / "w.blend"))
    return bpy.context.scene.landwright


def is_world_stale(bpy):
    from landwright.panels.status import get_status_messages

    return any("have changed" in text for text, _ in get_status_messages(bpy.context))


@pytest.mark.slow
def test_world_from_concept_image_exports_reproducible_recipe(blender, fine_scene, pipeline, tmp_path):
    ops, settings = blender.ops.landwright, blender.context.scene.landwright
    source_image, _, colors = make_concept_image()
    source_image.save(tmp_path / "map.jpg", quality=90)
    ops.open_concept(filepath=str(tmp_path / "map.jpg"))
    (tmp_path / "map.jpg").unlink()
    for name, color in colors.items():
        setattr(settings.concept, name, color)
    ops.trace()
    ops.add_landmark(kind="volcano")
    ops.generate()
    assert settings.grid.aspect == 0.625 and not is_world_stale(blender)

    ops.paint(key="masks.land")
    mask_image = settings.masks.land_image
    pixels = np.array(mask_image.pixels).reshape(mask_image.size[1], mask_image.size[0], 4)
    pixels[:120, :150] = 1.0  # The southwest corner.
    mask_image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    blender.data.objects["Volcano"].location.xy = 400, -150
    assert blender.context.mode == "PAINT_TEXTURE" and is_world_stale(blender)
    settings = save_and_reload(blender, tmp_path)
    settings.preset = "hills"
    settings.grid.samples, settings.grid.size_m = 129, 2048
    ops.generate()
    height_m, _ = export_heights_and_instances(blender, tmp_path / "a")
    assert height_m[-5, 5] > 0 > height_m[5, 5] and "Canvas" not in blender.data.objects
    recipe = Recipe.load(tmp_path / "a/Recipe.toml")
    assert recipe.landmarks[0].east_m == 400 and [biome.name for biome in recipe.biomes] == [
        biome.name for biome in Recipe().biomes
    ]
    ops.save_recipe(filepath=str(tmp_path / "saved/r.toml"))
    for index, loaded_recipe in enumerate((recipe, Recipe.load(tmp_path / "saved/r.toml"))):
        export(world := pipeline.run(loaded_recipe), tmp_path / str(index))
        assert (
            read_directory_files(tmp_path / str(index)) == read_directory_files(tmp_path / "a")
            and "Desert" in world.biomes
        )


def test_landmarks_track_control_objects_and_survive_preset_change(blender):
    from landwright.addon.properties import recipe_binding

    scene = blender.context.scene
    scene.landwright.preset = "continent"
    blender.data.objects["Mesa"].scale *= 2
    scene.landwright.landmarks[1].east_m = 50
    scene.landwright.preset = "hills"
    assert [
        (landmark.kind, landmark.east_m, landmark.radius_m) for landmark in recipe_binding.read_recipe(scene).landmarks
    ] == [("mesa", 50, 1600)]
    assert scene.objects.keys() == ["Mesa"]
    blender.data.objects.remove(blender.data.objects["Mesa"])
    assert not recipe_binding.read_recipe(scene).landmarks


@pytest.mark.parametrize("radius_m", [0, 3000])
@pytest.mark.slow
def test_sculpt_and_instance_edits_are_exported_and_survive_regeneration(
    radius_m, blender, fine_scene, pipeline, tmp_path
):
    world = pipeline.run(make_small_recipe(samples=129))
    rows, columns = np.transpose(find_dry_samples(world, count=2, step=2))
    sculpt_tree = KDTree(world.grid.cell_m * np.column_stack([columns, rows]))
    pines_m = world.instances.position_m[world.instances.asset == list(world.assets).index("Tree_Pine_A"), ::2]
    moved_index, deleted_index = np.flatnonzero((sculpt_tree.query(pines_m)[0] > 250) & (pines_m[:, 0] < 1900))[:2]
    blender.context.scene.landwright.planet.radius_m = radius_m
    blender.ops.landwright.generate()
    height_before_m, instances_before = export_heights_and_instances(blender, tmp_path / "before")
    vertices = blender.data.objects["Terrain"].data.vertices
    for index, offset_m in zip(rows // 2 * 65 + columns // 2, (25, -15), strict=True):
        point = vertices[index].co
        up = (point + type(point)((0, 0, radius_m))).normalized() if radius_m else type(point)((0, 0, 1))
        vertices[index].co += offset_m * up
    points_object = blender.data.objects["Tree_Pine_A Points"]
    points_object.data.vertices[moved_index].co.x += 40
    blender.ops.landwright.hand_edit(kind="instances")
    import bmesh

    mesh = bmesh.from_edit_mesh(points_object.data)
    mesh.verts.remove(list(mesh.verts)[deleted_index])

    height_after_m, instances_after = export_heights_and_instances(blender, tmp_path / "after")
    height_delta_m = height_after_m - height_before_m
    assert height_delta_m[rows, columns] == pytest.approx([25, -15], abs=0.05)
    assert (np.abs(height_delta_m) > 0.05).sum() == 18
    # A sculpt of 3 x 3 samples may change the scatter within 8 cells of it.
    instances_before, instances_after = (
        table[sculpt_tree.query(table[:, [0, 2]])[0] > 10 * 16] for table in (instances_before, instances_after)
    )
    distances_m = KDTree(instances_before[:, [0, 2]]).query(instances_after[:, [0, 2]])[0]
    assert len(instances_after) == len(instances_before) - 1 and (distances_m > 0).sum() == 1

    for _ in range(2):
        blender.ops.landwright.generate()
        save_and_reload(blender, tmp_path)
    height_regenerated_m, instances_regenerated = export_heights_and_instances(blender, tmp_path / "kept")
    assert (height_regenerated_m - height_before_m)[rows, columns] == pytest.approx(
        [25, -15], abs=0.05
    ) and not is_world_stale(blender)
    assert instances_after[distances_m > 0][0, [0, 2]].tolist() in instances_regenerated[:, [0, 2]].tolist()
    assert np.mean(KDTree(instances_before[:, [0, 2]]).query(instances_regenerated[:, [0, 2]])[0] == 0) > 0.9
    export(generate(Recipe.load(tmp_path / "kept/Recipe.toml")), tmp_path / "again")
    assert read_directory_files(tmp_path / "again") == read_directory_files(tmp_path / "kept")
    for kind in ("sculpt", "instances"):
        blender.ops.landwright.discard_edits(kind=kind)
    export_heights_and_instances(blender, tmp_path / "kept")
    assert read_directory_files(tmp_path / "kept") == read_directory_files(tmp_path / "before")


def test_mesh_becomes_base_heightmap_and_curve_becomes_road(blender, fine_scene, tmp_path):
    blender.ops.mesh.primitive_cone_add(radius1=1, depth=0.4, location=(0, 0, 0.2))
    blender.context.scene.landwright.heightmap.mesh = blender.context.object
    blender.ops.curve.primitive_bezier_circle_add(radius=700)
    blender.context.object.data.bevel_depth = 50
    blender.ops.landwright.add_path()
    blender.ops.landwright.generate()
    height_m, _ = export_heights_and_instances(blender, tmp_path)
    assert height_m[64, 64] == pytest.approx(410, rel=0.15) and (tmp_path / "weight/Road_x0_y1.png").exists()
    road = Recipe.load(tmp_path / "Recipe.toml").paths[0]
    assert np.hypot(*np.transpose(road.points_m)) == pytest.approx(700, abs=2) and road.points_m[0] == road.points_m[-1]
    assert len(blender.data.curves) == 1


def test_ramps_round_trip_through_color_ramp_nodes(blender, tmp_path):
    from landwright.addon.properties import recipe_binding
    from landwright.addon.properties.control_objects import get_ramp_node
    from landwright.core.config import color_ramps

    scene = blender.context.scene
    blender.ops.landwright.edit_ramp(ramp="dunes")
    assert recipe_binding.read_recipe(scene).ramps == (color_ramps.find_ramp("dunes", ()),)
    get_ramp_node(scene.landwright.ramps[0]).color_ramp.elements[0].color = 1, 0, 0, 1
    make_concept_image()[0].save(tmp_path / "Photo.png")
    blender.ops.landwright.ramp_from_photo(filepath=str(tmp_path / "Photo.png"))
    blender.ops.landwright.edit_list(key="scatter.extra")
    recipe = recipe_binding.read_recipe(scene)
    assert recipe.ramps[0].stops[0] == (0, 1, 0, 0) and recipe.ramps[1].name == "Photo" and recipe.scatter.extra
    recipe_binding.write_recipe(scene, recipe)
    assert recipe_binding.read_recipe(scene) == recipe and len(blender.data.node_groups) == 2


@pytest.mark.parametrize("offset_m", [0.0, 2016.0, 199_968.0])
def test_rays_hit_the_corners_of_a_small_patch_far_from_the_origin(blender, offset_m):
    from landwright.scene.readback.mesh_to_heightmap import cast_vertical_rays

    vertices = np.array([[0, 0, 1], [32, 0, 2], [0, 32, 3], [32, 32, 30]]) + np.array([offset_m, offset_m, 0])
    height_m = cast_vertical_rays(vertices, np.array([[0, 1, 2], [1, 3, 2]]), vertices[:, :2])
    assert height_m == pytest.approx(vertices[:, 2], abs=1e-3)
