"""Runs a stage graph: stage by stage, with the blocks of a local stage on all cores."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from ..numerics.allocator import release_free_memory
from ..numerics.jit import on_compile
from ..numerics.parallel import POOL_THREAD_PREFIX, ProgressCallback, get_thread_count, iter_parallel
from .cache import StageRecord, TaskCache
from .inputs import StageResults, TaskIndex, get_source_value
from .lookahead import start_ready_stages
from .plan import Step, make_plan
from .progress import ProgressReporter
from .stages import GlobalStage, Stage, StageGraph
from .tasks import run_task

type Results = dict[Stage, StageResults]

MIN_RELEASED_BLOCK_COUNT = 50  # The memory of fewer blocks is not worth the page faults of acquiring it again.


class Executor:
    """With `is_incremental`, a run reuses the previous run's results; otherwise it frees each after its last use."""

    def __init__(self, messages: Mapping[str, str] | None = None, *, is_incremental: bool = False) -> None:
        self._messages, self._is_incremental = messages or {}, is_incremental
        self._cache = TaskCache()
        self.durations_s: dict[str, float] = {}  # Of the last run, by stage group.
        self.computed_tasks: list[tuple[str, TaskIndex]] = []  # Of the last run: those not cached or skipped.

    def run(self, graph: StageGraph, output: GlobalStage, on_progress: ProgressCallback | None = None) -> Any:
        """Return the result of `output`, computing only the stages and blocks that it needs."""
        results: Results = {}
        self.run_steps(make_plan(graph, output), results, on_progress)
        return results[output][None]

    def run_steps(self, steps: list[Step], results: Results, on_progress: ProgressCallback | None = None) -> None:
        """Add the results of `steps` to `results`, which must have those of all other stages that they read."""
        progress = ProgressReporter(steps, self._messages, on_progress)
        variant_counts = Counter(step.stage.name for step in steps)
        completed_counts: Counter[str] = Counter()
        self.durations_s, self.computed_tasks = {}, []
        # A stage with variants, or in an incremental run, may turn out to be cached.
        can_look_ahead = not self._is_incremental and get_thread_count() > 1
        futures: dict[Stage, Future[Any]] = {}

        def make_call(stage: Stage) -> Callable[[], Any]:
            record = _make_record(stage, results)
            return lambda: run_task(record, [], None)[0].result

        with on_compile(progress.report_compilation), ThreadPoolExecutor(1, POOL_THREAD_PREFIX) as pool:
            for index, step in enumerate(steps):
                stage, start_s = step.stage, time.perf_counter()
                if can_look_ahead and len(step.tasks) > 1:
                    uncached_steps = [later for later in steps[index:] if variant_counts[later.stage.name] == 1]
                    start_ready_stages(pool, uncached_steps, results, make_call, futures)
                if stage in futures:
                    progress.report_stage(stage)
                    results[stage] = {None: futures.pop(stage).result()}
                    self.computed_tasks.append((stage.name, None))
                    progress.count_tasks(step, 1)
                else:
                    results[stage] = self._run_step(step, completed_counts[stage.name], results, progress)
                completed_counts[stage.name] += 1
                if not self._is_incremental:
                    if completed_counts[stage.name] == variant_counts[stage.name]:
                        self._cache.remove_stage(stage.name)
                    if sum(len(results.pop(expired)) for expired in step.expired_stages) >= MIN_RELEASED_BLOCK_COUNT:
                        release_free_memory()
                self.durations_s[stage.group] = self.durations_s.get(stage.group, 0.0) + time.perf_counter() - start_s
        if self._is_incremental:
            self._cache.remove_other_variants(variant_counts)

    def _run_step(self, step: Step, variant: int, results: Results, progress: ProgressReporter) -> StageResults:
        stage, pending = step.stage, step.tasks
        record, earlier_records = _make_record(stage, results), self._cache.list_records(stage.name, variant)
        for earlier in earlier_records:
            if pending:
                record.entries |= {
                    task: earlier.entries[task] for task in earlier.find_unaffected_tasks(record, pending)
                }
                pending = [task for task in pending if task not in record.entries]
        self._cache.set_record(variant, record)  # If the run is canceled, the completed tasks stay cached.
        progress.count_tasks(step, len(record.entries))
        if pending:
            progress.report_stage(stage)
        map_tasks = iter_parallel if stage.cost else map  # Without array work, threads only contend for the GIL.
        outcomes = map_tasks(partial(run_task, record, earlier_records), pending)
        for (entry, was_computed), task in zip(outcomes, pending, strict=True):
            record.entries[task] = entry
            progress.count_tasks(step, 1)
            if was_computed:
                self.computed_tasks.append((stage.name, task))
                progress.report_stage(stage)
        record.results = {task: entry.result for task, entry in record.entries.items()}
        for earlier in earlier_records[:1]:
            if _has_same_results(earlier.results, record.results):
                record.results = earlier.results
        return record.results


def _make_record(stage: Stage, results: Results) -> StageRecord:
    return StageRecord(stage, [get_source_value(stage_input, results) for stage_input in stage.all_inputs])


def _has_same_results(old: StageResults, new: StageResults) -> bool:
    return old.keys() == new.keys() and all(old[task] is result for task, result in new.items())
