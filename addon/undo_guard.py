"""Makes undo and redo safe after live mode has changed data-blocks outside any operator.

Undo keeps each data-block that is the same in both steps, with any later change, and frees those made since. A kept
one would then point to freed memory. So after such a change, Blender is made to read every data-block from the step.
An undo step of its own would be safe too, but would discard the steps that can be redone.
"""

from dataclasses import dataclass

import bpy
from bpy.app.handlers import persistent

from ..scene.data.registry import DataBlockRegistry


@dataclass
class UndoGuardState:
    has_unrecorded_changes: bool = False
    saved_preferences: tuple[bool, bool, bool] | None = None  # During an undo or a redo.
    was_object_mode: bool = False


state = UndoGuardState()


def _swap_preferences(shows_developer_ui: bool, uses_legacy_undo: bool, is_dirty: bool) -> tuple[bool, bool, bool]:
    """Set the preferences, and return their previous values. Blender ignores the second without the first."""
    preferences = bpy.context.preferences
    previous = preferences.view.show_developer_ui, preferences.experimental.use_undo_legacy, preferences.is_dirty
    preferences.view.show_developer_ui, preferences.experimental.use_undo_legacy = shows_developer_ui, uses_legacy_undo
    preferences.is_dirty = is_dirty
    return previous


@persistent
def prepare_restore(*_: object) -> None:
    if state.has_unrecorded_changes and not state.saved_preferences:
        state.saved_preferences, state.was_object_mode = _swap_preferences(True, True, False), _is_object_mode()


@persistent
def finish_restore(*_: object) -> None:
    if state.saved_preferences:
        _swap_preferences(*state.saved_preferences)
        _free_image_buffers()
        # A step of another mode may hold only the edited object.
        state.has_unrecorded_changes, state.saved_preferences = not (state.was_object_mode and _is_object_mode()), None


def _free_image_buffers() -> None:
    """Blender keeps the decoded pixels of an image, although it has restored the packed file."""
    for registry in map(DataBlockRegistry, bpy.data.scenes):
        for image in filter(None, map(registry.get, registry.list_roles("image "))):
            if not image.is_dirty:
                image.buffers_free()
                image.gl_free()


def _is_object_mode() -> bool:
    return bool(bpy.context.mode == "OBJECT")


@persistent
def reset_state(*_: object) -> None:
    state.has_unrecorded_changes = False
