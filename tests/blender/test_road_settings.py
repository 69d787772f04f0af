"""The settings of paths and settlements in Blender."""


def test_renamed_handles_name_their_site_and_path(blender):
    from helpers.recipes import make_small_recipe
    from landwright.addon.properties import recipe_binding
    from landwright.addon.scene_inputs import collect_recipe

    scene, path = blender.context.scene, {"points_m": [[0, 0], [200, 50]], "routed": True}
    recipe_binding.write_recipe(scene, make_small_recipe(landmarks=[{"kind": "site"}] * 2, paths=[path] * 2))
    scene.landwright.landmarks[0].handle.name, scene.landwright.paths[0].handle.name = "Camp", "Salt Road"
    recipe = collect_recipe(scene)
    assert [landmark.name for landmark in recipe.landmarks] == ["Camp", ""]
    assert [(path.name, path.routed) for path in recipe.paths] == [("Salt Road", True), ("", True)]


def test_preset_sets_the_settlement_count_and_keeps_the_sites(blender):
    from landwright.addon.properties.recipe_binding import read_recipe

    for _ in range(2):
        assert blender.ops.landwright.edit_list(key="settlements.sites") == {"FINISHED"}
    blender.context.scene.landwright.preset = "kingdom"
    settlements = read_recipe(blender.context.scene).settlements
    assert settlements.count == 12 and [site.name for site in settlements.sites] == ["", ""]
