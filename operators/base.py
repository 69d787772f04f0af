"""Error reporting, mode switching and the mixins that the operators have in common."""

from collections.abc import Callable

import bpy
from bpy.types import Context, Event, Operator

from ..addon import session
from ..addon.job import Job
from ..core import LandwrightError
from ..scene.data import world_storage


def run_with_error_report(operator: Operator, callback: Callable[[], set[str] | None]) -> set[str]:
    """Call `callback` and return its operator result, or FINISHED if it returns None.

    A `LandwrightError` is reported through `operator` and stored for the panel, and the result is CANCELLED.
    """
    session.state.error = ""
    try:
        return callback() or {"FINISHED"}
    except LandwrightError as error:
        session.state.error = str(error)
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def enter_object_mode(context: Context) -> None:
    """Switch to Object Mode, which also flushes pending edits to their mesh."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


class RequiresWorldMixin:
    """Disables an operator while the scene has no world, or while a job is replacing the world's objects."""

    @classmethod
    def poll(cls: type[Operator], context: Context) -> bool:
        is_building = session.has_active_job() and session.state.job.is_building
        cls.poll_message_set("The world is being built" if is_building else "Generate a world first")
        return world_storage.has_world(context.scene) and not is_building


class JobOperatorMixin(Operator):
    """Runs a `Job`: blocking when a script calls the operator, and with a progress bar and Esc from the panel."""

    def _run_job(self, context: Context, start_job: Callable[[], Job]) -> set[str]:
        def start_and_wait() -> set[str]:
            self._job = start_job()
            if bpy.app.background or not self.options.is_invoke:
                self._job.run_to_completion()
                return self._report_result()
            self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
            context.window_manager.modal_handler_add(self)
            session.redraw_sidebars()
            return {"RUNNING_MODAL"}

        self._timer = None
        return run_with_error_report(self, start_and_wait)

    def _report_result(self) -> set[str]:
        for note in self._job.notes:
            self.report({"INFO"}, note)
        # A build that was cut short has changed the scene, so it needs its undo step too.
        return {"FINISHED" if self._job.is_finished or self._job.is_building else "CANCELLED"}

    def modal(self, context: Context, event: Event) -> set[str]:
        def handle_event() -> set[str]:
            # Esc is ignored once a scene build starts, because the previous world is already partly replaced.
            if event.type == "ESC" and event.value == "PRESS" and not self._job.is_building:
                return {"CANCELLED"}
            return {"PASS_THROUGH"} if event.type != "TIMER" or self._job.run_time_slice() else self._report_result()

        worker = session.get_worker()
        previous_status, result = (worker.progress, worker.message), run_with_error_report(self, handle_event)
        if "PASS_THROUGH" not in result:
            self.cancel(context)
        if "PASS_THROUGH" not in result or (worker.progress, worker.message) != previous_status:
            session.redraw_sidebars()
        return result

    def cancel(self, context: Context) -> None:
        if getattr(self, "_timer", None):  # Blender also calls this when the file dialog is dismissed.
            context.window_manager.event_timer_remove(self._timer)
            self._job.cancel()
