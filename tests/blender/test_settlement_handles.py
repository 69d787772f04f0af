"""Adding, naming, moving and deleting settlements in the panel and through their handles."""

from dataclasses import replace

import pytest
from helpers.synthetic_worlds import make_settlement, make_synthetic_world
from landwright.core import Recipe
from landwright.core.infrastructure.toponyms import SETTLEMENT_NAME_PURPOSE, make_names


def read_sites(scene):
    from landwright.addon.properties import recipe_binding

    return recipe_binding.read_recipe(scene).settlements.sites


def test_added_settlement_follows_its_handle_and_survives_a_preset(blender):
    from landwright.addon.properties import recipe_binding

    scene = blender.context.scene
    scene.cursor.location = (120, -40, 0)
    assert blender.ops.landwright.add_settlement(kind="castle") == {"FINISHED"}
    assert [(site.name, site.kind, site.east_m, site.north_m) for site in read_sites(scene)] == [
        ("", "castle", 120, -40)
    ]
    handle = blender.context.object
    handle.location.x, handle.name = 300, "Drachenfels"
    scene.landwright.preset = "kingdom"
    assert [(site.name, site.east_m) for site in read_sites(scene)] == [("Drachenfels", 300)]
    assert scene.landwright.settlements.count > 0
    scene.landwright.settlements.sites[0].name = "Eyrie"
    assert read_sites(scene)[0].name == "Eyrie"
    blender.data.objects.remove(handle)
    assert read_sites(scene) == ()
    recipe_binding.persist_defaults(scene.landwright, Recipe())  # As each generation does.
    assert not scene.landwright.settlements.sites


def test_automatic_settlements_can_be_moved_renamed_deleted_and_restored(blender):
    from landwright.scene.data import settlement_index

    scene, world = blender.context.scene, make_synthetic_world(settlements__count=3)
    names = make_names(world.recipe.seed, SETTLEMENT_NAME_PURPOSE, 3)
    settlements = [make_settlement(name, 612.0, 412.0, "town") for name in (*names, "The user's own")]
    settlement_index.store_automatic_sites(scene, replace(world, settlements=settlements))
    for name, action in zip(names, ("place", "rename", "delete"), strict=True):
        assert blender.ops.landwright.edit_settlement(name=name, action=action, new_name="Київ") == {"FINISHED"}
    moved, renamed, deleted = read_sites(scene)
    assert (moved.name, moved.kind, moved.east_m, moved.north_m) == (names[0], "town", 100, 100)
    assert (renamed.action, renamed.name, renamed.replaces) == ("rename", "Київ", names[1])
    assert (deleted.action, deleted.replaces) == ("delete", names[2])
    assert settlement_index.list_automatic_sites(scene) == [] and len(scene.objects) == 1
    with pytest.raises(RuntimeError, match="no unedited automatic settlement"):
        blender.ops.landwright.edit_settlement(name=names[0], action="delete")
    blender.data.objects.remove(scene.objects[names[0]])
    assert read_sites(scene)[0].action == "delete"
    blender.ops.landwright.edit_list(key="settlements.sites", remove=0)
    assert [site.name for site in settlement_index.list_automatic_sites(scene)] == [names[0]]
