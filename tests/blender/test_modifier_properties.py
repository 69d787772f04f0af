"""Modifiers in the scene's properties."""

import pytest
from helpers.recipes import make_small_recipe
from landwright.core import InputError

MODIFIERS = [
    {"name": "Mesa", "points_m": [[-300.5, 20], [0, 123.456], [90, -7]], "closed": True, "height_m": 41.5},
    {"enabled": False, "strength": 0.3, "slope_max_deg": 25},
]


def test_modifiers_survive_saving_and_a_change_of_preset(blender, tmp_path):
    from landwright.addon import scene_inputs
    from landwright.addon.properties import recipe_binding

    recipe = make_small_recipe(samples=65, modifiers=MODIFIERS)
    recipe_binding.write_recipe(blender.context.scene, recipe)
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert scene_inputs.collect_recipe(blender.context.scene) == recipe
    blender.context.scene.landwright.preset = "hills"
    assert recipe_binding.read_recipe(blender.context.scene).modifiers == recipe.modifiers


def test_an_added_modifier_is_valid_and_malformed_elevations_name_their_setting(blender):
    from landwright.addon.properties import recipe_binding

    assert blender.ops.landwright.edit_list(key="modifiers") == {"FINISHED"}
    assert recipe_binding.read_recipe(blender.context.scene).modifiers[0].points_m == ((0, 0),)
    blender.ops.landwright.add_modifier(kind="river")
    blender.context.scene.landwright.modifiers[1].elevations_m = "30, 20, 5"
    assert recipe_binding.read_recipe(blender.context.scene).modifiers[1].elevations_m == (30, 20, 5)
    blender.context.scene.landwright.modifiers[1].elevations_m = "[1, 2"
    with pytest.raises(InputError, match=r"modifiers\[1\]\.elevations_m"):
        recipe_binding.read_recipe(blender.context.scene)
