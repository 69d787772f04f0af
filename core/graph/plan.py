"""The order in which stages run, and the blocks of each that the requested outputs need."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .inputs import TaskIndex, get_block_mapping
from .stages import LocalStage, Stage, StageGraph, get_source


@dataclass(frozen=True)
class Step:
    stage: Stage
    tasks: list[TaskIndex]
    expired_stages: list[Stage]  # Those whose results no later step reads.


def _sort_topologically(stages: Iterable[Stage], order: dict[Stage, None]) -> dict[Stage, None]:
    for stage in stages:
        if stage not in order:
            _sort_topologically(stage.sources, order)[stage] = None
    return order


def _move_trivial_stages(stages: Iterable[Stage]) -> list[Stage]:
    """Move each trivial stage to just after its last source, so that a source that only it reads expires early."""
    ranks: dict[Stage, tuple[int, int]] = {}
    for index, stage in enumerate(stages):
        is_movable = stage.is_trivial and stage.sources
        ranks[stage] = max(ranks[source][0] for source in stage.sources) if is_movable else index, index
    return sorted(ranks, key=ranks.__getitem__)


def make_plan(graph: StageGraph, output: Stage) -> list[Step]:
    """Return the steps that compute `output`, in order of declaration, with a stage's variants consecutive."""
    required = _sort_topologically([output], {})
    declared = (stage for variants in graph.variants.values() for stage in variants if stage in required)
    return plan_steps(_move_trivial_stages(_sort_topologically(declared, {})), {output: {None}})


def plan_steps(stages: list[Stage], tasks: dict[Stage, set[Any]]) -> list[Step]:
    """Return the steps of the sorted `stages` that compute `tasks`, and add to those the tasks that they read."""
    steps = []
    for stage in reversed(stages):
        if stage not in tasks:
            continue
        steps.append(Step(stage, sorted(tasks[stage]), [s for s in set(stage.sources) if s not in tasks]))
        has_all_blocks = isinstance(stage, LocalStage) and len(tasks[stage]) == stage.layout.block_count
        for stage_input in stage.all_inputs:
            source = get_source(stage_input)
            if isinstance(source, LocalStage):
                source_tasks = tasks.setdefault(source, set())
                if len(source_tasks) == source.layout.block_count:
                    continue
                if has_all_blocks:
                    source_tasks.update(source.layout.find_blocks(source.layout.grid))
                else:
                    mapping = get_block_mapping(stage, stage_input)
                    source_tasks.update(*(mapping[task].blocks for task in tasks[stage]))
            elif isinstance(source, Stage):
                tasks[source] = {None}
    return steps[::-1]
