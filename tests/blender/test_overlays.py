"""The overlays follow the world, and change nothing in the file. Drawing them needs a window."""

import numpy as np
import pytest
from helpers.layouts import record_sidebar


@pytest.fixture
def overlay_settings(blender, generated_scene):
    return blender.context.window_manager.landwright_overlays


def get_overlay_map(blender):
    from landwright.addon import overlays

    return overlays.get_overlay_data(blender.context).overlay_map


def test_overlays_change_no_data_block_recipe_or_edit_state(blender, generated_scene, overlay_settings):
    from landwright.addon.properties.recipe_binding import read_recipe
    from landwright.scene.data.mesh_checksums import compute_checksums
    from landwright.scene.data.registry import DataBlockRegistry

    def read_state():
        names = sorted(data_block.name for data_block in blender.data.user_map())
        return names, read_recipe(generated_scene), compute_checksums(DataBlockRegistry(generated_scene))

    expected_state = read_state()
    overlay_settings.show_contours = overlay_settings.show_border = True
    for overlay_settings.map in ("SLOPE", "FLOW", "WEIGHT"):
        assert get_overlay_map(blender).summary in [widget.text for widget in record_sidebar("LANDWRIGHT_PT_overlays")]
    assert read_state() == expected_state


def test_overlay_follows_generate_and_offers_new_layers(blender, generated_scene, overlay_settings):
    from landwright.scene.data.world_storage import load_world

    overlay_settings.map, overlay_settings.layer = "WEIGHT", "Rock"
    previous_map = get_overlay_map(blender)
    assert get_overlay_map(blender) is previous_map
    generated_scene.landwright.preset = "desert"
    generated_scene.landwright.grid.samples = 65
    blender.ops.landwright.generate()
    assert get_overlay_map(blender) is not previous_map
    for overlay_settings.layer, weight in load_world(generated_scene).weights.items():
        np.testing.assert_allclose(get_overlay_map(blender).values * 255, weight, atol=1e-3)


def test_surface_maps_each_vertex_to_its_sample(blender, generated_scene):
    from landwright.scene.data.world_storage import load_world
    from landwright.scene.viewport.overlay_drawing import read_surface

    world, mesh = load_world(generated_scene), blender.data.objects["Terrain"].data
    for is_curved in (False, True):
        surface = read_surface(mesh, world.grid, is_curved)
        u, v, height_m = surface.vertex_attributes["map_position"].T
        rows, columns = (
            np.rint(t * (count - 1)).astype(int) for t, count in zip((v, u), world.grid.shape, strict=True)
        )
        np.testing.assert_allclose(height_m, world.height_m[rows, columns], atol=1e-3)
        assert len(surface.triangles) == len(mesh.polygons)
