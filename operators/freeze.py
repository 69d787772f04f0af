"""Operators that freeze and unfreeze the scene's world."""

from typing import Any

from bpy.types import Context, Event, Operator

from ..addon import frozen_world, session
from ..scene.data import world_storage


class LANDWRIGHT_OT_freeze(Operator):
    """Keep this world's ground, water, cover and plants as the base for all later edits, also after an upgrade"""

    bl_idname = "landwright.freeze"
    bl_label = "Freeze"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        is_frozen = frozen_world.is_frozen(context.scene)
        cls.poll_message_set("The world is frozen already" if is_frozen else "Generate a world first")
        return not (is_frozen or session.has_active_job()) and world_storage.is_complete(context.scene)

    def execute(self, context: Context) -> set[str]:
        frozen_world.set_frozen(context.scene, True)
        return {"FINISHED"}


class LANDWRIGHT_OT_unfreeze(Operator):
    """Let every setting act again. The next Generate makes the ground anew, and applies your edits to it"""

    bl_idname = "landwright.unfreeze"
    bl_label = "Unfreeze"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("The world is not frozen")
        return frozen_world.is_frozen(context.scene)

    def invoke(self, context: Context, event: Event) -> Any:
        message = "The next Generate may move the ground under your objects. Your edits are kept."
        return context.window_manager.invoke_confirm(
            self, event, title="Unfreeze the world?", message=message, confirm_text="Unfreeze", icon="WARNING"
        )

    def execute(self, context: Context) -> set[str]:
        frozen_world.set_frozen(context.scene, False)
        return {"FINISHED"}
