"""Cancellation of a generation job, and user changes to the scene while a job runs."""

import time
from types import SimpleNamespace

import pytest
from helpers.export_readers import read_directory_files, read_heights
from helpers.processes import wait_until


def wait_until_building(job):
    while not job.is_building:
        job.run_time_slice()
        time.sleep(0.005)


def raise_terrain_vertex(bpy):
    bpy.data.objects["Terrain"].data.vertices[12 * 65 + 30].co.z += 25


def export_vertex_height_m(bpy, directory):
    """Export the world, and return the height of the sample that `raise_terrain_vertex` moves."""
    bpy.ops.landwright.export(directory=str(directory))
    return read_heights(directory)[1][24, 60]


def test_escape_cancels_job_and_preserves_previous_world(blender, fine_scene):
    from landwright.addon import session
    from landwright.addon.generation_job import GenerationJob
    from landwright.operators.generate import LANDWRIGHT_OT_generate as Generate

    mesh = blender.data.objects["Terrain"].data
    blender.context.scene.landwright.grid.samples = 2049
    # Background mode dispatches no events, so the operator's methods are called directly with stub events.
    operator = SimpleNamespace(
        _job=GenerationJob(blender.context.scene), _timer=blender.context.window_manager.event_timer_add(1)
    )
    process = session.get_worker()._process
    operator.cancel = lambda context: Generate.cancel(operator, context)
    assert Generate.modal(operator, blender.context, SimpleNamespace(type="TIMER")) == {"PASS_THROUGH"}
    assert Generate.modal(operator, blender.context, SimpleNamespace(type="ESC", value="PRESS")) == {"CANCELLED"}
    assert process.poll() is not None and not session.has_active_job() and blender.data.objects["Terrain"].data == mesh


@pytest.mark.parametrize("is_building", [False, True])
@pytest.mark.slow
def test_undo_deletion_or_file_load_during_job_leaves_session_idle(is_building, blender, fine_scene, tmp_path):
    from landwright.addon import session
    from landwright.addon.generation_job import GenerationJob

    def push_and_undo():
        blender.ops.ed.undo_push()
        blender.ops.ed.undo()

    blender.ops.landwright.export(directory=str(tmp_path / "before"))
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "w.blend"))
    blender.ops.ed.undo_push()
    for interrupt_job in (
        push_and_undo,
        lambda: blender.data.objects.remove(blender.data.objects["Terrain"]),
        lambda: blender.ops.wm.open_mainfile(filepath=str(tmp_path / "w.blend")),
    ):
        job = GenerationJob(blender.context.scene)
        if is_building:
            wait_until_building(job)
            next(job._steps)
        interrupt_job()
        job.run_to_completion()
        assert not session.has_active_job() and blender.ops.landwright.generate() == {"FINISHED"}
    blender.ops.landwright.export(directory=str(tmp_path / "after"))
    assert read_directory_files(tmp_path / "before") == read_directory_files(tmp_path / "after")


def test_sculpt_edits_survive_canceled_build_and_recipe_load(blender, fine_scene, tmp_path):
    from landwright.addon.generation_job import GenerationJob

    blender.ops.landwright.save_recipe(filepath=str(tmp_path / "r.toml"))
    initial_height_m = export_vertex_height_m(blender, tmp_path / "out")
    raise_terrain_vertex(blender)
    wait_until_building(job := GenerationJob(blender.context.scene))
    for _ in range(4):
        next(job._steps)
    job.cancel()
    blender.ops.landwright.load_recipe(filepath=str(tmp_path / "r.toml"))
    unassigned_image = blender.data.images["Landwright Sculpt"]
    assert unassigned_image.use_fake_user
    blender.context.scene.landwright.edits.sculpt_image = unassigned_image
    blender.ops.landwright.generate()
    assert export_vertex_height_m(blender, tmp_path / "out") == pytest.approx(initial_height_m + 25, abs=0.05)


@pytest.mark.slow
def test_live_mode_recovers_from_invalid_setting_with_collection_excluded(blender, fine_scene):
    from landwright.addon import live_preview, session
    from landwright.addon.properties import recipe_binding
    from landwright.scene.data import world_storage

    scene = blender.context.scene
    blender.context.view_layer.layer_collection.children["Landwright"].exclude = True
    scene.landwright.live, scene.landwright.seed = True, 3
    wait_until(lambda: live_preview.state.job, live_preview)
    scene.landwright.export.tiles = 5
    wait_until(lambda: session.state.error, live_preview)
    assert "export.tiles" in session.state.error and not session.has_active_job()
    scene.landwright.export.tiles, scene.landwright.seed = 4, 4
    wait_until(lambda: not world_storage.is_stale(scene, recipe_binding.read_recipe(scene)), live_preview)
    assert not session.state.error and "Preview" not in blender.data.objects


def test_export_is_independent_of_node_names_and_view_transform(blender, fine_scene, tmp_path):
    """The bpy module includes no translations, so a localized Blender is simulated by renaming default-named nodes."""
    from landwright.scene.environment import render_settings

    scene = blender.context.scene
    blender.ops.landwright.export(directory=str(tmp_path / "before"))
    node_tree_owners = (*blender.data.materials, *blender.data.worlds)
    for tree in (*blender.data.node_groups, *(owner.node_tree for owner in node_tree_owners)):
        for node in tree.nodes:
            if node.name.partition(".")[0] == node.bl_label:
                node.name = "ノード"
    scene.view_settings.view_transform, scene.landwright.look.light = "Standard", "noon"
    blender.ops.landwright.generate()
    scene.landwright.look.light = "outdoor"
    blender.ops.landwright.generate()
    render_settings.configure_render(scene, scene.landwright.picture, scene.landwright.look)
    blender.ops.landwright.export(directory=str(tmp_path / "after"))
    assert read_directory_files(tmp_path / "before") == read_directory_files(tmp_path / "after")
