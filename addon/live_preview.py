"""Live mode: a timer that updates the scene after each settings change.

A local edit is patched in at once, at full resolution. Any other is previewed, and generated after a debounce delay.
"""

import contextlib
import math
import time
import traceback
from dataclasses import dataclass

import bpy

from ..core import LandwrightError, Recipe
from ..core.config.edit_scope import SURFACE_SECTIONS, has_same_base_terrain, is_equal_except
from ..core.visualization.preview import Preview
from ..scene.data import world_storage
from ..scene.data.registry import DataBlockRegistry
from ..scene.viewport import preview_mesh
from . import frozen_world, live_world, modifier_stack, scene_inputs, seed_browser, session, undo_guard
from .generation_job import GenerationJob
from .properties import control_checksums

POLL_INTERVAL_S, DEBOUNCE_S = 0.01, 0.4
RENDER_DATA_DELAY_S = 1.0  # The pause in editing after which the data that depends on the whole world is updated.


@dataclass
class LivePreviewState:
    last_recipe: Recipe | None = None
    last_change_s: float = -math.inf  # From `time.monotonic`.
    last_update_s: float = -math.inf  # When the last generation job ended.
    needs_preview: bool = False
    needs_generation: bool = False
    is_local_edit: bool = False  # Whether that generation reuses the base terrain in the worker's cache.
    is_preview_running: bool = False
    job: GenerationJob | None = None


state = LivePreviewState()


def _detect_recipe_change(scene: bpy.types.Scene) -> None:
    """If the scene's recipe differs from `state.last_recipe`, schedule the preview and generation that it needs."""
    recipe = frozen_world.read_effective_recipe(scene)
    if state.last_recipe and state.last_recipe.has_same_world(recipe):
        return
    previous_recipe, state.last_recipe, session.state.error = state.last_recipe, recipe, ""
    if world_storage.has_world(scene) and not world_storage.is_stale(scene, recipe):
        state.needs_preview = state.needs_generation = False  # The settings match the stored world again.
        if state.job is None:
            preview_mesh.hide_preview(DataBlockRegistry(scene))
            return
    state.is_local_edit = _is_local_edit(scene, recipe)
    if state.is_local_edit:
        state.needs_generation, state.needs_preview, state.last_change_s = True, False, time.monotonic()
        # A running patch is completed, so that a drag shows results. Only the latest recipe follows it.
        if state.job and not state.job.defers_render_data:
            _discard_generation()
        return
    has_terrain_changed = not previous_recipe or not is_equal_except(previous_recipe, recipe, SURFACE_SECTIONS)
    state.needs_generation, state.last_change_s = True, time.monotonic() - DEBOUNCE_S * (not has_terrain_changed)
    state.needs_preview |= has_terrain_changed or DataBlockRegistry(scene).is_linked("preview")
    state.needs_preview &= not recipe.edits.frozen  # A preview would show the unfrozen world.
    if has_terrain_changed:
        _discard_generation()


def _is_local_edit(scene: bpy.types.Scene, recipe: Recipe) -> bool:
    if state.is_preview_running or DataBlockRegistry(scene).is_linked("preview"):
        return False
    stored_recipe = live_world.is_worker_warm(scene) and world_storage.load_recipe(scene)
    return bool(stored_recipe and has_same_base_terrain(stored_recipe, recipe))


def _discard_generation() -> None:
    if state.job and not state.job.is_building:
        session.get_worker().discard_job()
        state.job.cancel()


def _update_jobs(scene: bpy.types.Scene) -> None:
    """Poll the preview and generation jobs, and start those that are due."""
    preview_worker = session.get_worker("preview")
    if session.state.is_dirty and not (state.job and state.job.is_building):  # Each of its steps sets the flag.
        session.state.is_dirty = False
        _detect_recipe_change(scene)
    if state.is_preview_running and (preview_result := preview_worker.poll_job(Preview.load)):
        state.is_preview_running = False
        if state.needs_generation or state.job:
            undo_guard.state.has_unrecorded_changes = True
            preview_mesh.show_preview(DataBlockRegistry(scene), preview_result)
    if state.needs_preview and not preview_worker.is_busy:
        state.needs_preview = False
        preview_worker.start_job(scene_inputs.collect_recipe(scene), "preview")
        state.is_preview_running = True
    if state.job:
        is_running = state.job.run_time_slice()
        undo_guard.state.has_unrecorded_changes |= state.job.is_building or not is_running
        if not is_running:
            state.job, state.last_update_s = None, time.monotonic()
    if session.has_active_job() or state.is_preview_running:
        return
    now_s = time.monotonic()
    if state.needs_generation and (state.is_local_edit or now_s - state.last_change_s >= DEBOUNCE_S):
        state.needs_generation = False
        state.job = GenerationJob(scene, is_live=True, defers_render_data=state.is_local_edit)
    elif now_s - state.last_update_s >= RENDER_DATA_DELAY_S and _can_update_render_data(scene):
        state.job = GenerationJob(scene, is_live=True)


def _can_update_render_data(scene: bpy.types.Scene) -> bool:
    is_blocked = state.needs_generation or session.state.error or _has_modal_operator("TRANSFORM_OT")
    return world_storage.is_render_data_stale(scene) and not is_blocked


def _has_modal_operator(prefix: str) -> bool:
    return any(
        operator.bl_idname.startswith(prefix)
        for window in bpy.context.window_manager.windows
        for operator in window.modal_operators
    )


def _is_user_editing() -> bool:
    """Return whether a mesh is being edited, so cannot be replaced, or a paint stroke has left a mask incomplete."""
    return _has_modal_operator("PAINT_OT") or bpy.context.mode in ("SCULPT", "EDIT_MESH")


@bpy.app.handlers.persistent
def sync_active_scene(*_: object) -> None:
    """If another scene or file has become active, discard the state of the previous one, and migrate the new one."""
    scene = bpy.context.scene
    if seed_browser.state.scene_uid not in (None, scene.session_uid):
        seed_browser.clear_thumbnails()
    if session.state.scene_uid != scene.session_uid:
        session.state.scene_uid = scene.session_uid
        stop_preview()
        control_checksums.invalidate_checksums()
        modifier_stack.sync_entries(scene)
        frozen_world.upgrade_scene(scene)
        control_checksums.migrate_placeholders(scene)


@bpy.app.handlers.persistent
def reset_on_load(*_: object) -> None:
    """Discard the state that belongs to the file that is being closed."""
    stop_preview()
    seed_browser.clear_thumbnails()
    session.state.scene_uid = None


def _run_background_tasks(scene: bpy.types.Scene) -> None:
    sync_active_scene()
    if session.state.was_tab_opened:
        session.get_worker().load_kernels()
    if scene.landwright.live and _is_user_editing():
        session.mark_dirty()
    elif scene.landwright.live:
        _update_jobs(scene)
    elif state.last_recipe:
        stop_preview()
        session.state.live_world = None
    if seed_browser.state.seeds:
        seed_browser.update_thumbnails()


def on_timer() -> float:
    """Update live mode and the seed browser. Return the delay until the next call, in seconds."""
    scene, previous_status = bpy.context.scene, _get_panel_status()
    try:
        _run_background_tasks(scene)
    except Exception as error:  # Blender unregisters a timer that raises.
        if not isinstance(error, LandwrightError):
            traceback.print_exc()
        session.state.error, state.needs_generation = str(error), False
        _cancel_jobs()
    if _get_panel_status() != previous_status:
        session.redraw_sidebars()
    return POLL_INTERVAL_S if scene.landwright.live or seed_browser.state.pending_seed is not None else 0.25


def _get_panel_status() -> tuple[object, ...]:
    """Return the values whose change requires a sidebar redraw."""
    seed_status = seed_browser.state.scene_uid, seed_browser.state.pending_seed
    return session.state.error, seed_status, state.job and session.get_worker().message


def _cancel_jobs() -> None:
    if state.job and state.job.is_building:  # The previous world is already partly replaced, so complete the build.
        with contextlib.suppress(LandwrightError):
            state.job.run_to_completion()
    else:
        _discard_generation()
    if state.is_preview_running:
        session.get_worker("preview").discard_job()
    for scene in bpy.data.scenes:
        preview_mesh.hide_preview(DataBlockRegistry(scene))
    state.job, state.is_preview_running = None, False


@bpy.app.handlers.persistent
def stop_preview(*_: object) -> None:
    """Cancel live mode's jobs and replace the preview with the generated world, so that no preview is ever saved."""
    _cancel_jobs()
    reset_state()
    session.mark_dirty()


def reset_state() -> None:
    vars(state).update(vars(LivePreviewState()))
