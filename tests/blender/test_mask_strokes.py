"""A mask's brush works in solid shading, changes nothing without a stroke, and is local once a world exists."""

import numpy as np
import pytest
from helpers.layouts import record_sidebar


def paint_disc(image, center_m, radius_m, value, size_m=2048):
    pixels = np.empty((*image.size[:][::-1], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    north_m, east_m = ((np.indices(pixels.shape[:2]) + 0.5) / pixels.shape[0] - 0.5) * size_m
    pixels[np.hypot(east_m - center_m[0], north_m - center_m[1]) < radius_m, :3] = value
    image.pixels.foreach_set(pixels.ravel())


def read_recipe(scene):
    from landwright.addon.properties import recipe_binding

    return recipe_binding.read_recipe(scene)


def load_heights(scene):
    from landwright.scene.data import world_storage

    return world_storage.load_world(scene).height_m


@pytest.mark.parametrize("has_world", [True, False])
def test_a_brush_without_a_stroke_changes_nothing(blender, open_generated_scene, has_world):
    scene = open_generated_scene() if has_world else blender.context.scene
    blender.ops.landwright.add_modifier(kind="raise")
    expected, image_names = read_recipe(scene), set(blender.data.images.keys())
    for key in ("masks.mountains", "masks.land", "masks.clearing", "scatter.trees.mask"):
        blender.ops.landwright.paint(key=key)
    blender.ops.landwright.paint(key="modifiers.0.mask")
    blender.ops.landwright.stop_painting()
    assert read_recipe(scene) == expected and set(blender.data.images.keys()) == image_names
    assert scene.landwright.modifiers[0].handle


def test_generate_after_no_stroke_on_the_mountain_mask_keeps_the_heights(blender, generated_scene):
    expected_m = load_heights(generated_scene)
    blender.ops.landwright.paint(key="masks.mountains")
    blender.ops.landwright.generate()
    assert (load_heights(generated_scene) == expected_m).all() and not generated_scene.landwright.modifiers


def test_strokes_on_a_generated_world_use_one_modifier_until_the_base_is_rebuilt(blender, generated_scene, tmp_path):
    from landwright.scene.data import packed_inputs

    blender.ops.landwright.add_modifier(kind="raise")
    for center_m, value in (((-500, -500), 1.0), ((500, 500), 0.0)):
        blender.ops.landwright.paint(key="masks.mountains")
        assert any(
            widget.arguments == ("landwright.stop_painting",) for widget in record_sidebar("LANDWRIGHT_PT_paint")
        )
        paint_disc(generated_scene.tool_settings.image_paint.canvas, center_m, 100, value)
        blender.ops.landwright.stop_painting()
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    scene = blender.context.scene
    assert [modifier.kind for modifier in read_recipe(scene).modifiers] == ["mountains", "raise"]
    assert not read_recipe(scene).masks.mountains

    assert blender.ops.landwright.rebuild_base() == {"FINISHED"}
    mask = packed_inputs.read_gray_pixels(scene.landwright.masks.mountains_image)
    assert (mask[262, 262], mask[762, 762]) == (1, 0) and 0.05 < mask.mean() < 0.8
    assert [modifier.kind for modifier in read_recipe(scene).modifiers] == ["raise"]


def test_a_duplicate_has_a_separate_copy_of_unsaved_strokes(blender):
    from landwright.scene.data import packed_inputs

    entries = blender.context.scene.landwright.modifiers
    blender.ops.landwright.add_modifier(kind="raise")
    blender.ops.landwright.paint(key="modifiers.0.mask")
    paint_disc(entries[0].mask_image, (0, 0), 100, 1.0)
    blender.ops.landwright.duplicate_modifier()
    paint_disc(entries[0].mask_image, (0, 0), 200, 0.0)
    assert [packed_inputs.read_gray_pixels(entry.mask_image).max() for entry in entries] == [0, 1]


def test_painting_keeps_solid_shading_and_shows_the_concept_image_below_the_mask(blender):
    scene, area = blender.context.scene, next(area for area in blender.context.screen.areas if area.type == "VIEW_3D")
    scene.landwright.concept.image = blender.data.images.new("Concept", 8, 8)
    with blender.context.temp_override(area=area):
        blender.ops.landwright.paint(key="masks.land")
    shading = area.spaces.active.shading
    assert (shading.type, shading.color_type, blender.context.mode) == ("SOLID", "TEXTURE", "PAINT_TEXTURE")
    materials = [blender.data.objects[name].active_material for name in ("Canvas", "Canvas Underlay")]
    assert [material.node_tree.nodes.active.image.name for material in materials] == ["Land Mask", "Concept"]
    assert all(0 < material.diffuse_color[3] < 1 for material in materials)
    blender.ops.landwright.stop_painting()
    assert "Canvas Underlay" not in blender.data.objects


def test_moving_a_pass_with_the_mountain_brush_keeps_the_distant_land(blender, fine_scene):
    from landwright.scene.data import world_storage

    before = world_storage.load_world(fine_scene)
    blender.ops.landwright.paint(key="masks.mountains")
    for center_m, value in (((700, 700), 1.0), ((400, 700), 0.0)):
        paint_disc(fine_scene.tool_settings.image_paint.canvas, center_m, 100, value)
    blender.ops.landwright.generate()
    after, (south_m, east_m) = world_storage.load_world(fine_scene), np.indices((129, 129)) * 16.0 - 1024
    change_m = after.height_m - before.height_m
    distance_m = np.minimum(np.hypot(east_m - 700, south_m + 700), np.hypot(east_m - 400, south_m + 700))
    assert change_m[20, 108] > 10 and change_m[20, 89] < 0
    is_wet = ~np.isnan(before.water_m) | ~np.isnan(after.water_m)
    is_near_water = np.lib.stride_tricks.sliding_window_view(np.pad(is_wet, 4), (9, 9)).any(axis=(2, 3))
    assert not change_m[(distance_m > 100 + 8 * 16) & ~is_near_water].any()
