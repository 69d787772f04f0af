"""Timers for a function call and for a process."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

SEEDS = (101, 102, 103)  # Never used for tuning.


def time_call(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def time_fastest_call(function: Callable[[], object]) -> float:
    """The fastest of four runs, of which the first warms up."""
    return min(time_call(function) for _ in range(4))


def compute_median_over_seeds(measure: Callable[[int], float]) -> float:
    return statistics.median(map(measure, SEEDS))


def time_command(*arguments: object, **environment: str) -> tuple[float, float]:
    """The seconds and the peak bytes of one `landwright` process, run in an empty directory."""
    command_line = [sys.executable, "-P", "-c", "from landwright.cli import run; run()", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as directory:
        # A child's peak memory starts from its parent's, so an intermediate small process measures it.
        line = subprocess.check_output(
            [sys.executable, __file__, *command_line], cwd=directory, env=os.environ | environment
        )
    time_s, peak = map(float, line.split())
    return time_s, peak * (1 if sys.platform == "darwin" else 1024)


if __name__ == "__main__":
    print(
        time_call(lambda: subprocess.run(sys.argv[1:], check=True, capture_output=True)),
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss,
    )
