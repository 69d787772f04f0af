"""Groups a plan's local stages into passes over the world, so that few of their results need to be stored."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from .plan import Step
from .stages import LocalStage, Stage


@dataclass(frozen=True)
class Pass:
    steps: list[Step]
    outputs: list[Step]  # Those that a global stage or a later pass reads.
    expired_stages: list[Stage]  # The outputs of earlier passes that nothing reads after this one.


def iter_passes(steps: list[Step]) -> Iterator[Step | Pass]:
    """Yield the steps of the global stages, and passes of all local stages that can run before the next of those.

    A stage with an overlap ends a pass: it is too slow to compute again around each tile for the stages that follow.
    """
    readers: defaultdict[Stage, set[Stage]] = defaultdict(set)
    for step in steps:
        for source in step.stage.sources:
            readers[source].add(step.stage)
    completed, stored = set[Stage](), list[Stage]()
    while pending := [step for step in steps if step.stage not in completed]:
        for step in pending:
            if not isinstance(step.stage, LocalStage) and completed.issuperset(step.stage.sources):
                completed.add(step.stage)
                yield step
        ready, available = list[Step](), set(completed)
        for step in pending:
            if isinstance(stage := step.stage, LocalStage) and available.issuperset(stage.sources):
                ready.append(step)
                available |= set() if stage.layout.overlap else {stage}
        completed.update(step.stage for step in ready)
        # A resumed build runs the global stages again, so what they read never expires.
        expired = [
            stage
            for stage in stored
            if all(reader in completed and isinstance(reader, LocalStage) for reader in readers[stage])
        ]
        if outputs := [step for step in ready if not readers[step.stage] <= completed]:
            yield Pass(ready, outputs, expired)
            stored = [stage for stage in stored if stage not in expired] + [step.stage for step in outputs]
