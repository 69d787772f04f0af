"""Starts global stages early, so that their serial time overlaps with the blocks of a local stage."""

from collections.abc import Callable, Container
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from .plan import Step
from .stages import GlobalStage, Stage


def start_ready_stages(
    pool: ThreadPoolExecutor,
    later_steps: list[Step],
    completed_stages: Container[Stage],
    make_call: Callable[[Stage], Callable[[], Any]],
    futures: dict[Stage, Future[Any]],
) -> None:
    """Add to `futures` each global stage of `later_steps` that reads only completed global stages."""
    for stage in (step.stage for step in later_steps):
        if (
            isinstance(stage, GlobalStage)
            and stage not in futures
            and all(isinstance(source, GlobalStage) and source in completed_stages for source in stage.sources)
        ):
            futures[stage] = pool.submit(make_call(stage))
