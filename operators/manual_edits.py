"""Operators that start and discard manual edits of the terrain and the instances."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Operator

from ..core import InputError
from ..scene.data import mesh_checksums, packed_inputs
from ..scene.data.registry import DataBlockRegistry
from .base import RequiresWorldMixin, enter_object_mode, run_with_error_report

EDIT_KIND_ITEMS = [("sculpt", "Sculpting", ""), ("instances", "Instances", "")]


class LANDWRIGHT_OT_hand_edit(RequiresWorldMixin, Operator):
    """Sculpt the terrain, or move (G), duplicate (Shift D) and delete (X) the instance points"""

    bl_idname = "landwright.hand_edit"
    bl_label = "Edit by Hand"

    kind: EnumProperty(items=EDIT_KIND_ITEMS)  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[str]:
        def start_editing() -> None:
            enter_object_mode(context)
            editable_objects = [
                obj
                for obj in mesh_checksums.list_editable_objects(DataBlockRegistry(context.scene), self.kind)
                if obj.visible_get()
            ]
            if not editable_objects:
                raise InputError("The objects to edit are hidden or deleted. Unhide them, or generate again.")
            for obj in context.view_layer.objects:
                obj.select_set(obj in editable_objects)
            context.view_layer.objects.active = editable_objects[0]
            bpy.ops.object.mode_set(mode="SCULPT" if self.kind == "sculpt" else "EDIT")
            if self.kind == "instances":
                bpy.ops.mesh.select_mode(type="VERT")
                bpy.ops.mesh.select_all(action="DESELECT")

        return run_with_error_report(self, start_editing)


class LANDWRIGHT_OT_discard_edits(Operator):
    """Discard these edits and regenerate the world"""

    bl_idname = "landwright.discard_edits"
    bl_label = "Discard Edits"
    bl_options = {"UNDO"}

    kind: EnumProperty(items=EDIT_KIND_ITEMS)  # type: ignore[valid-type]

    @classmethod
    def poll(cls, _: Context) -> bool:
        return bool(bpy.ops.landwright.generate.poll())

    def execute(self, context: Context) -> set[str]:
        enter_object_mode(context)
        edit_settings = context.scene.landwright.edits
        packed_inputs.release_image(edit_settings, self.kind, discard=True)
        setattr(edit_settings, self.kind, "")
        registry = DataBlockRegistry(context.scene)
        registry.attach_to_scene()  # A copy of the scene keeps its edits.
        mesh_checksums.clear_checksums(registry, self.kind)
        for mesh_object in mesh_checksums.list_editable_objects(registry, self.kind):
            for key_block in mesh_object.data.shape_keys.key_blocks if mesh_object.data.shape_keys else ():
                key_block.value = 0.0
        bpy.ops.landwright.generate("EXEC_DEFAULT" if bpy.app.background else "INVOKE_DEFAULT")
        return {"FINISHED"}
