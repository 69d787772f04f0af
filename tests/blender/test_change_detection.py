"""Detection of changes to path curves and the blockout, and the input that presets and recipes preserve."""

import pytest
from helpers.processes import REPOSITORY_ROOT


def is_stale(blender):
    from landwright.panels.status import get_status_messages

    blender.context.view_layer.update()
    return any("Settings have changed" in text for text, _ in get_status_messages(blender.context))


@pytest.fixture
def objects(blender):
    """The objects of an unfrozen format 1 file with a blockout, a Bezier path and a path of 200 points."""
    blender.ops.wm.open_mainfile(filepath=str(REPOSITORY_ROOT / "tests/format-1/controls.blend"))
    blender.ops.landwright.unfreeze()
    del blender.context.scene["landwright_blocks"]["world"]["irreproducible"]  # It would make the world stale.
    return blender.data.objects


def test_each_change_to_curves_and_blockout_is_detected(blender, objects, tmp_path):
    assert not is_stale(blender)
    polyline, blockout = objects["Long"].data.splines[0], objects["Blockout"]
    for owner, name, value in (
        (objects["Bezier"].data.splines[0], "resolution_u", 2),
        (polyline.points[101].co, "y", 100.0),
        (polyline, "use_cyclic_u", True),
        (objects["Long"].location, "x", 1.0),
        (blockout.data.vertices[3].co, "z", 7.0),
        (blockout.modifiers[0], "levels", 2),
        (blockout.scale, "z", 2.0),
    ):
        previous_value = getattr(owner, name)
        setattr(owner, name, value)
        assert is_stale(blender), name
        setattr(owner, name, previous_value)
        assert not is_stale(blender), name
    blockout.name = "Renamed"
    blockout.hide_set(True)
    assert not is_stale(blender)
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "w.blend"))
    assert not is_stale(blender)
    point = blender.data.objects["Bezier"].data.splines[0].bezier_points[1]
    point.handle_left_type = point.handle_right_type = "FREE"
    point.handle_left.y += 50
    assert is_stale(blender)


def test_live_mode_schedules_generation_after_blockout_edit(blender, objects):
    from landwright.addon import live_preview

    blender.context.scene.landwright.live = True
    live_preview.on_timer()
    assert not live_preview.state.needs_generation
    objects["Blockout"].data.vertices[-1].co.z += 300
    objects["Blockout"].data.update()
    blender.context.view_layer.update()
    live_preview.on_timer()
    assert live_preview.state.needs_generation


def test_path_is_read_from_curve_in_edit_mode(blender, objects):
    from landwright.addon.properties.control_objects import curve_to_polylines

    blender.context.view_layer.objects.active = objects["Long"]
    blender.ops.object.mode_set(mode="EDIT")
    objects["Long"].data.splines[0].points[101].co.y = 100.0
    assert is_stale(blender) and curve_to_polylines(objects["Long"])[0][101, 1] == 100.0


def test_presets_preserve_user_input(blender, objects):
    from landwright.addon.properties import recipe_binding
    from landwright.core.config.recipe import list_presets
    from landwright.core.config.sections.biomes import ColorRamp

    settings = blender.context.scene.landwright
    settings.heightmap.file, settings.heightmap.scale, settings.waves.image = "/dem.tif", 2.0, "/waves.png"
    recipe_binding.add_entry(settings.ramps, ColorRamp(name="my ramp"))
    settings.scatter.rocks.assets, settings.biomes["Desert"].rock_ramp = "Menhir", "my ramp"
    for key in ("biomes", "scatter.extra"):
        blender.ops.landwright.edit_list(key=key)
    settings.scatter.extra[0].count, settings.scatter.extra[0].assets = 17, "Fern"
    expected = recipe_binding.read_recipe(blender.context.scene)
    for name in list_presets():
        settings.preset = name
        recipe = recipe_binding.read_recipe(blender.context.scene)
        assert settings.heightmap.mesh == objects["Blockout"] and settings.heightmap.file == "/dem.tif"
        assert (recipe.heightmap, recipe.paths, recipe.waves.image) == (
            expected.heightmap,
            expected.paths,
            "/waves.png",
        )
        assert recipe.scatter.rocks.assets == ("Menhir",) and settings.biomes["Desert"].rock_ramp == "my ramp"
        assert (recipe.biomes[-1], recipe.scatter.extra[-1]) == (expected.biomes[-1], expected.scatter.extra[0])


def test_loading_recipe_reports_replaced_input_and_keeps_objects(blender, objects):
    from landwright.addon.properties import presets
    from landwright.core import Recipe

    assert presets.apply_recipe(blender.context.scene, Recipe()) == ["blockout", "paths"]
    assert {"Blockout", "Bezier", "Long"} <= set(blender.context.scene.objects.keys())
    assert presets.apply_recipe(blender.context.scene, Recipe()) == []


def test_preset_does_not_allow_blocked_path(blender, tmp_path):
    from landwright.scene.data import loaded_paths

    (tmp_path / "recipe.toml").write_text('[waves]\nimage = "../photo.png"')
    blender.ops.landwright.load_recipe(filepath=str(tmp_path / "recipe.toml"))
    blender.context.scene.landwright.preset = "hills"
    assert list(loaded_paths.get_blocked_paths(blender.context.scene)) == ["waves.image"]
