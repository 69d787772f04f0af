"""The fraction of the generator's CPU time that is serial: that of the main thread, which waits while blocks run.

Time that worker threads spend holding the GIL is not counted, so this is a lower bound.
"""

import time
from collections import Counter
from typing import Any
from unittest import mock

from landwright.core import Recipe, generate
from landwright.core.graph import Executor
from landwright.core.numerics.parallel import get_thread_count
from timing import SEEDS

LISTED_STAGE_COUNT = 5


def _measure_cpu_time_s(recipe: Recipe) -> tuple[float, float, dict[str, float]]:
    """Return the total and the serial CPU time, and the serial time by stage."""
    run_step = Executor._run_step
    serial_s_by_stage: dict[str, float] = {}

    def run_timed_step(executor: Executor, step: Any, *arguments: Any) -> Any:
        name, start_s = step.stage.name, time.thread_time()
        results = run_step(executor, step, *arguments)
        serial_s_by_stage[name] = serial_s_by_stage.get(name, 0.0) + time.thread_time() - start_s
        return results

    process_start_s, thread_start_s = time.process_time(), time.thread_time()
    with mock.patch.object(Executor, "_run_step", run_timed_step):
        generate(recipe)
    return time.process_time() - process_start_s, time.thread_time() - thread_start_s, serial_s_by_stage


def print_report(sample_counts: list[int]) -> None:
    if get_thread_count() < 2:
        raise SystemExit("This benchmark needs at least two cores.")
    generate(Recipe().changed({"grid.samples": 513}))  # Loads the kernels.
    print("| Samples | CPU time | Serial | Fraction | Most serial stages |\n|-|-|-|-|-|")
    for sample_count in sample_counts:
        total_s, serial_s, by_stage = _measure_cpu_time_s(
            Recipe().changed({"seed": SEEDS[0], "grid.samples": sample_count})
        )
        stages = ", ".join(f"{name} {s:.2f} s" for name, s in Counter(by_stage).most_common(LISTED_STAGE_COUNT))
        print(f"| {sample_count} | {total_s:.1f} s | {serial_s:.2f} s | {serial_s / total_s:.1%} | {stages} |")
