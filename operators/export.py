"""The operators that export the scene's world and draw its map."""

from bpy.props import StringProperty
from bpy.types import Context, Event

from ..addon import scene_inputs, session
from ..addon.export_job import ExportJob, MapJob
from ..scene.data import world_storage
from .base import JobOperatorMixin


class ExportOperatorMixin(JobOperatorMixin):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set(
            "A world is being generated or exported" if session.has_active_job() else "Generate a world first"
        )
        return world_storage.has_world(context.scene) and not session.has_active_job()


class LANDWRIGHT_OT_export(ExportOperatorMixin):
    """Export the world that the scene shows to a directory, for the target engine or format"""

    bl_idname = "landwright.export"
    bl_label = "Export"

    directory: StringProperty(name="Directory", subtype="DIR_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"})  # type: ignore[valid-type]
    filename: StringProperty(name="New Directory", subtype="FILE_NAME", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    def invoke(self, context: Context, _: Event) -> set[str]:
        # Without a default subdirectory, confirming the dialog would write directly into the home directory.
        self.filename = f"{context.scene.landwright.preset}_{context.scene.landwright.export.target}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        def start_job() -> ExportJob:
            return ExportJob(context.scene, scene_inputs.resolve_blender_path(self.directory) / self.filename)

        return self._run_job(context, start_job)


class LANDWRIGHT_OT_export_map(ExportOperatorMixin):
    """Draw a labeled map of the world that the scene shows. End the file name in .png or .svg"""

    bl_idname = "landwright.export_map"
    bl_label = "Export Map"

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"})  # type: ignore[valid-type]
    filter_glob: StringProperty(default="*.png;*.svg", options={"HIDDEN"})  # type: ignore[valid-type]

    def invoke(self, context: Context, _: Event) -> set[str]:
        self.filepath = self.filepath or f"{context.scene.landwright.preset}_map.png"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        return self._run_job(context, lambda: MapJob(context.scene, scene_inputs.resolve_blender_path(self.filepath)))
