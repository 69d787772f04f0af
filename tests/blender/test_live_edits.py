"""Local edits in live mode, which reach the scene as patches."""

import io
from dataclasses import asdict, replace

import numpy as np
import pytest
from helpers.export_readers import read_directory_files
from helpers.processes import wait_until
from helpers.scenes import delete_points, get_terrain, list_point_objects
from landwright.core.config.sections.modifiers import Modifier
from PIL import Image


@pytest.fixture
def live_scene(blender, open_generated_scene):
    """A scene with Live on, whose world the worker process has generated."""
    scene = open_generated_scene("live", samples=257, grid__size_m=1024)
    scene.landwright.live = True
    assert blender.ops.landwright.generate() == {"FINISHED"}
    return scene


def add_hill(scene, east_m, north_m, height_m=30.0):
    from landwright.addon.properties import recipe_binding

    name = f"Hill {len(scene.landwright.modifiers)}"
    hill = Modifier(name=name, points_m=((east_m, north_m),), radius_m=20.0, falloff_m=40.0, height_m=height_m)
    return recipe_binding.add_entry(scene.landwright.modifiers, hill)


def wait_for_update(blender, should_wait_for_render_data=False):
    from landwright.addon import live_preview, session
    from landwright.scene.data import world_storage

    def is_updated():
        assert "Preview" not in blender.data.objects and not session.state.error
        is_pending = session.state.is_dirty or live_preview.state.needs_generation or session.has_active_job()
        return not (
            is_pending or (should_wait_for_render_data and world_storage.is_render_data_stale(blender.context.scene))
        )

    session.mark_dirty()
    wait_until(is_updated, live_preview)


def read_mesh(mesh):
    """Return every attribute and the normals. Edges are listed by corner, because their order is arbitrary."""
    from landwright.scene.data.mesh_arrays import read_array, read_attribute_rows

    values = {
        attribute.name: read_attribute_rows(mesh, attribute.name, np.arange(len(attribute.data)))
        for attribute in mesh.attributes
        if attribute.data_type != "BOOLEAN" and len(attribute.data)
    }
    if ".corner_edge" in values:
        values["edges"] = np.sort(values.pop(".edge_verts"))[values.pop(".corner_edge").ravel()]
    return values | {"normals": read_array(mesh.vertex_normals, "vector", 3)}


def read_scene(scene):
    from landwright.scene.data import world_storage

    scene.view_layers[0].update()  # Drivers set some of the uniforms.
    world = replace(world_storage.load_world(scene), stages_s={}, recipe=None)
    contents = {"world": asdict(world), "camera": np.array(scene.camera.matrix_basis)}
    contents |= {
        key: np.array(value)
        for key, value in scene.items()
        if key.startswith("landwright_") and not hasattr(value, "keys")
    }
    for role, block in scene["landwright_blocks"].items():
        if role.startswith(("image ", "thumbnail ")):
            contents[role] = np.array(Image.open(io.BytesIO(block.packed_file.data)))
        elif getattr(block, "type", None) == "MESH":
            contents[role] = read_mesh(block.data)
    return contents


def assert_equals_fresh_generation(blender):
    """Compare the scene with one whose meshes and images are all built again, by a new worker cache."""
    from landwright.addon import scene_inputs
    from landwright.addon.properties import recipe_binding
    from landwright.core import generate
    from landwright.core.visualization.scene_payload import ScenePayload
    from landwright.scene import builder
    from landwright.scene.data import world_storage

    scene = blender.context.scene
    assert not world_storage.is_stale(scene, recipe_binding.read_recipe(scene))
    actual, recipe = read_scene(scene), scene_inputs.collect_recipe(scene)
    for mesh in blender.data.meshes:
        for key in ("land", "landwright_source"):
            mesh.pop(key, None)
    builder.build_scene(scene, ScenePayload.from_world(generate(recipe)))
    np.testing.assert_equal(actual, read_scene(scene))


def test_scene_after_live_edits_equals_a_fresh_generation(blender, live_scene, monkeypatch, tmp_path):
    from landwright.scene.data import mesh_arrays, world_storage

    monkeypatch.setattr(world_storage, "MAX_PATCH_COUNT", 2)
    mesh, archive_bytes = get_terrain(live_scene).data, live_scene["landwright_blocks"]["world"].packed_file.size
    mesh.attributes.new("painted", "FLOAT", "POINT").data[7].value = 0.5
    edits = [
        lambda: add_hill(live_scene, -400, 390),
        lambda: add_hill(live_scene, 500, -380, -15.0),  # Across the border.
        lambda: monkeypatch.setattr(mesh_arrays, "MIN_ITEM_ACCESS_RATIO", 0),
        lambda: setattr(live_scene.landwright.modifiers[0], "height_m", 55.0),
        lambda: monkeypatch.setattr(mesh_arrays, "MIN_ITEM_ACCESS_RATIO", 500),
        lambda: setattr(live_scene.landwright.colors, "lush_grass", (0.3, 0.0, 0.0)),
        lambda: setattr(live_scene.landwright.modifiers[1], "enabled", False),
    ]
    for edit in edits:
        edit()
        wait_for_update(blender)
        assert get_terrain(live_scene).data == mesh and len(mesh.vertex_normals)  # Fills Blender's caches.
        assert 0 < live_scene["landwright_blocks"]["patch 0"].packed_file.size < archive_bytes / 2
    wait_for_update(blender, should_wait_for_render_data=True)
    assert len([role for role in live_scene["landwright_blocks"].keys() if role.startswith("patch")]) <= 3  # noqa: SIM118
    assert mesh.attributes["painted"].data[7].value == 0.5
    blender.ops.landwright.export(directory=str(tmp_path / "live"))
    assert_equals_fresh_generation(blender)
    blender.ops.landwright.export(directory=str(tmp_path / "fresh"))
    assert read_directory_files(tmp_path / "live") == read_directory_files(tmp_path / "fresh")


def test_live_mode_shows_new_settlements_and_their_roads(blender, live_scene):
    live_scene.landwright.settlements.count = 2
    wait_for_update(blender, should_wait_for_render_data=True)
    assert len(live_scene["landwright_blocks"]["roads"].data.polygons)
    assert_equals_fresh_generation(blender)


def test_live_edit_keeps_hand_edits_and_saving_completes_it(blender, live_scene, tmp_path):
    add_hill(live_scene, -400, 390)
    wait_for_update(blender)
    vertex = next(entry for entry in get_terrain(live_scene).data.vertices if entry.co.xy[:] == (-400, 392))
    index, sculpted_m = vertex.index, vertex.co.z + 20
    vertex.co.z = sculpted_m
    is_in_clearing = lambda entry: entry.co.x > 0  # noqa: E731
    assert sum(delete_points(points, is_in_clearing) for points in list_point_objects(live_scene))
    add_hill(live_scene, -400, -390)
    wait_for_update(blender)
    assert get_terrain(live_scene).data.vertices[index].co.z == pytest.approx(sculpted_m, abs=0.05)
    assert not any(is_in_clearing(entry) for points in list_point_objects(live_scene) for entry in points.data.vertices)

    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    blender.ops.wm.open_mainfile(filepath=str(tmp_path / "w.blend"))
    assert not any("Patch" in image.name for image in blender.data.images)
    assert_equals_fresh_generation(blender)


def test_undo_restores_the_scene_and_later_edits_patch_it(blender, live_scene):
    def read_shown_pixels():
        return np.array(blender.context.scene["landwright_blocks"]["image Normal"].pixels[:])

    expected, expected_pixels = read_scene(live_scene), read_shown_pixels()
    blender.ops.ed.undo_push()
    add_hill(live_scene, -400, 390)
    wait_for_update(blender)
    blender.ops.ed.undo_push()
    assert not np.array_equal(read_shown_pixels(), expected_pixels)
    blender.ops.ed.undo()
    np.testing.assert_equal(read_scene(blender.context.scene), expected)
    assert np.array_equal(read_shown_pixels(), expected_pixels)
    add_hill(blender.context.scene, 400, 390)
    wait_for_update(blender, should_wait_for_render_data=True)
    assert "patch 0" in blender.context.scene["landwright_blocks"]
    assert_equals_fresh_generation(blender)


def test_undo_and_redo_of_an_edit_whose_update_came_after_its_undo_step(blender, live_scene):
    from landwright.scene.data import world_storage

    blender.ops.ed.undo_push()
    add_hill(live_scene, 400, 390)
    wait_for_update(blender, should_wait_for_render_data=True)
    expected_m, modifier_count = world_storage.load_world(live_scene).height_m, len(live_scene.landwright.modifiers)
    blender.ops.ed.undo_push()
    add_hill(live_scene, -300, 200)
    blender.ops.ed.undo_push()  # An operator stores its step before live mode starts the update.
    wait_for_update(blender)
    edited_m, preferences = world_storage.load_world(live_scene).height_m, blender.context.preferences
    blender.ops.ed.undo()
    assert len(blender.context.scene.landwright.modifiers) == modifier_count
    wait_for_update(blender)
    assert np.array_equal(world_storage.load_world(blender.context.scene).height_m, expected_m)
    blender.ops.ed.redo()
    wait_for_update(blender, should_wait_for_render_data=True)
    assert np.array_equal(world_storage.load_world(blender.context.scene).height_m, edited_m)
    assert not (preferences.experimental.use_undo_legacy or preferences.view.show_developer_ui)
    assert_equals_fresh_generation(blender)


def test_live_mode_replaces_a_stored_world_whose_patch_was_freed(blender, live_scene):
    from landwright.addon import live_preview
    from landwright.addon.properties import recipe_binding
    from landwright.scene.data import world_storage

    add_hill(live_scene, -400, 390)
    wait_for_update(blender, should_wait_for_render_data=True)
    blender.data.images.remove(live_scene["landwright_blocks"].pop("patch 0"))  # As an undo does.
    add_hill(live_scene, 400, 390)
    wait_until(lambda: not world_storage.is_stale(live_scene, recipe_binding.read_recipe(live_scene)), live_preview)
    assert_equals_fresh_generation(blender)


def test_a_drag_completes_the_running_patch_and_skips_to_the_latest_value(blender, live_scene):
    from landwright.addon import live_preview, live_world
    from landwright.scene.data import world_storage

    hill = add_hill(live_scene, -400, 390, 10.0)
    wait_until(lambda: live_preview.state.job, live_preview)
    first_job, shown_heights_m = live_preview.state.job, []
    for hill.height_m in (20.0, 30.0, 40.0):
        live_preview._detect_recipe_change(live_scene)

    def record_shown_height():
        shown_heights_m.extend(entry.height_m for entry in world_storage.load_recipe(live_scene).modifiers)
        return 40.0 in shown_heights_m

    wait_until(record_shown_height, live_preview)
    assert first_job.is_finished and set(shown_heights_m) == {10.0, 40.0}

    assert live_world.make_patch_request(live_scene, False)
    live_scene["landwright_blocks"]["image Normal"]["revision"] = "that of another undo step"
    assert live_world.make_patch_request(live_scene, False) is None


def test_tiled_water_equals_the_single_mesh_and_an_edit_replaces_only_its_tiles(blender, live_scene, monkeypatch):
    from landwright.core.visualization import water_tiles

    def list_water_objects():
        return [entry for entry in live_scene.objects if entry.name.startswith("Rivers and Lakes")]

    def read_triangles_m():
        meshes = [read_mesh(entry.data) for entry in list_water_objects()]
        return np.unique(np.vstack([mesh["position"][mesh[".corner_vert"]].reshape(-1, 9) for mesh in meshes]), axis=0)

    expected_m, (single_object,) = read_triangles_m(), list_water_objects()
    single_object.data.materials[0] = material = blender.data.materials.new("Mine")
    monkeypatch.setattr(water_tiles, "MAX_UNTILED_CELLS", 64)
    monkeypatch.setattr(water_tiles, "MIN_TILE_CELLS", 32)
    assert blender.ops.landwright.generate() == {"FINISHED"}
    assert np.array_equal(read_triangles_m(), expected_m) and not live_scene["landwright_blocks"].get("water")
    assert all(entry.data.materials[:] == [material] for entry in list_water_objects())

    previous_uids = {entry.data.session_uid for entry in list_water_objects()}
    add_hill(live_scene, *expected_m[0, :2].tolist(), -10.0)
    wait_for_update(blender, should_wait_for_render_data=True)
    uids = {entry.data.session_uid for entry in list_water_objects()}
    assert uids & previous_uids and uids - previous_uids
    assert_equals_fresh_generation(blender)


def test_overlay_follows_a_live_edit(blender, live_scene):
    from landwright.addon import overlays
    from landwright.core.visualization.overlay_maps import make_slope_map
    from landwright.scene.data.world_storage import load_world

    blender.context.window_manager.landwright_overlays.map = "SLOPE"
    previous_values = overlays.get_overlay_data(blender.context).overlay_map.values
    add_hill(live_scene, 0.0, 0.0)
    wait_for_update(blender)
    values = overlays.get_overlay_data(blender.context).overlay_map.values
    np.testing.assert_array_equal(values, make_slope_map(load_world(live_scene)).values)
    assert (values != previous_values).any()


def test_a_frozen_world_on_a_planet_is_patched(blender, fine_scene):
    settings = fine_scene.landwright
    settings.live, settings.planet.radius_m = True, 9000.0
    assert blender.ops.landwright.generate() == blender.ops.landwright.freeze() == {"FINISHED"}
    mesh = get_terrain(fine_scene).data
    for east_m in (-800, -700):
        add_hill(fine_scene, east_m, 800)
        wait_for_update(blender)
    wait_for_update(blender, should_wait_for_render_data=True)
    assert get_terrain(fine_scene).data == mesh and "patch 1" in fine_scene["landwright_blocks"]
    assert_equals_fresh_generation(blender)
