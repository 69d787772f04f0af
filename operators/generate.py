"""The operator that generates the scene's world."""

from bpy.types import Context, Event

from ..addon import session
from ..addon.generation_job import GenerationJob
from .base import JobOperatorMixin, enter_object_mode
from .mask_painting import stop_painting


class LANDWRIGHT_OT_generate(JobOperatorMixin):
    """Generate the world from these settings. Edited materials, camera and lights are preserved"""

    bl_idname = "landwright.generate"
    bl_label = "Generate"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, _: Context) -> bool:
        cls.poll_message_set("A world is being generated or exported")
        return not session.has_active_job()

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.execute(context)  # Defining it makes `options.is_invoke` true for the panel's button.

    def execute(self, context: Context) -> set[str]:
        def start_job() -> GenerationJob:
            enter_object_mode(context)
            context.scene.landwright.concept.show = False
            stop_painting(context)
            return GenerationJob(context.scene)

        return self._run_job(context, start_job)
