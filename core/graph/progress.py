"""Progress reports that derive from the plan."""

import math
from collections.abc import Mapping

from ..numerics.parallel import ProgressCallback
from .blocks import BLOCK_SIZE
from .plan import Step
from .stages import LocalStage, Stage

COMPILE_MESSAGE = "Compiling (first run only)"


def _estimate_task_cost(stage: Stage) -> float:
    """Return the mean cost of a task of `stage`."""
    if not isinstance(stage, LocalStage):
        return stage.cost
    return stage.cost * math.prod(stage.layout.grid.shape) / stage.layout.block_count / BLOCK_SIZE**2


class ProgressReporter:
    """Calls `callback` with the completed fraction of the cost of `steps`, and the message of the stage's group."""

    def __init__(self, steps: list[Step], messages: Mapping[str, str], callback: ProgressCallback | None) -> None:
        self._messages, self._callback = messages, callback
        self._total_cost = sum(_estimate_task_cost(step.stage) * len(step.tasks) for step in steps) or 1.0
        self._completed_cost = 0.0
        self._last_report: tuple[float, str] | None = None

    def count_tasks(self, step: Step, task_count: float) -> None:
        self._completed_cost += _estimate_task_cost(step.stage) * task_count

    def report_stage(self, stage: Stage) -> None:
        """Report the progress, unless `stage` is trivial or its group has no message."""
        if stage.group in self._messages and not stage.is_trivial:
            self._emit_report(self._messages[stage.group])

    def report_compilation(self) -> None:
        self._emit_report(COMPILE_MESSAGE)

    def _emit_report(self, message: str) -> None:
        report = min(round(self._completed_cost / self._total_cost, 2), 1.0), message
        if self._callback and report != self._last_report:
            self._last_report = report
            self._callback(*report)
