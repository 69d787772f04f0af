"""Register the add-on's classes, handlers and timer with Blender."""

import bpy

from .. import operators, panels
from . import (
    live_preview,
    live_world,
    modifier_outlines,
    modifier_stack,
    overlays,
    relative_paths,
    seed_browser,
    session,
    undo_guard,
)
from .properties import control_checksums, groups, model_overrides, presets, update_callbacks

PROPERTY_CLASSES = groups.create_property_groups(update_callbacks.on_setting_changed, presets.apply_preset)
CLASSES = (
    *PROPERTY_CLASSES,
    model_overrides.LANDWRIGHT_PG_model,
    overlays.LANDWRIGHT_PG_overlays,
    *operators.CLASSES,
    *panels.CLASSES,
)
HANDLERS = (
    ("load_pre", session.reset_on_load),
    ("load_pre", live_preview.reset_on_load),
    ("load_pre", overlays.release_data),
    ("undo_post", overlays.release_data),
    ("redo_post", overlays.release_data),
    ("depsgraph_update_post", overlays.invalidate_on_terrain_update),
    ("load_post", live_preview.sync_active_scene),
    ("load_post", modifier_stack.sync_after_restore),
    ("load_post", modifier_outlines.invalidate_batches),
    ("save_pre", session.prepare_for_save),
    ("save_pre", live_preview.stop_preview),
    ("save_pre", live_world.finish_live_updates),
    ("save_pre", relative_paths.rewrite_paths_before_save),
    ("save_post", relative_paths.restore_paths_after_save),
    ("save_post_fail", relative_paths.restore_paths_after_save),
    ("undo_pre", session.cancel_build_on_undo),
    ("redo_pre", session.cancel_build_on_undo),
    ("undo_pre", undo_guard.prepare_restore),
    ("redo_pre", undo_guard.prepare_restore),
    ("undo_post", undo_guard.finish_restore),
    ("redo_post", undo_guard.finish_restore),
    ("load_pre", undo_guard.reset_state),
    ("undo_post", live_preview.stop_preview),
    ("redo_post", live_preview.stop_preview),
    ("depsgraph_update_post", session.mark_dirty),
    ("depsgraph_update_post", control_checksums.invalidate_checksums),
    ("depsgraph_update_post", modifier_stack.sync_after_update),
    ("undo_post", modifier_stack.sync_after_restore),
    ("redo_post", modifier_stack.sync_after_restore),
    ("depsgraph_update_post", modifier_outlines.invalidate_batches),
    ("undo_post", modifier_outlines.invalidate_batches),
    ("redo_post", modifier_outlines.invalidate_batches),
    ("frame_change_post", control_checksums.invalidate_checksums),
    ("undo_post", control_checksums.invalidate_checksums),
    ("redo_post", control_checksums.invalidate_checksums),
)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.landwright = bpy.props.PointerProperty(type=PROPERTY_CLASSES[-1])
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    bpy.app.timers.register(live_preview.on_timer, first_interval=0.25, persistent=True)
    modifier_outlines.add_draw_handlers()


def unregister() -> None:
    if bpy.app.timers.is_registered(live_preview.on_timer):
        bpy.app.timers.unregister(live_preview.on_timer)
    for event, handler in HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    modifier_outlines.remove_draw_handlers()
    live_preview.reset_state()
    undo_guard.reset_state()
    seed_browser.reset_state()
    control_checksums.invalidate_checksums()
    session.close_session()
    del bpy.types.Scene.landwright
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
