"""Progress messages with the remaining time."""

import statistics
import time
from collections import deque
from collections.abc import Callable

from ..pipeline.resource_estimate import format_duration

MEASURED_REPORT_COUNT = 12


class TimeEstimator:
    """A ProgressCallback. It takes the median rate of the last steps, so skipped tiles do not count."""

    def __init__(self, print_message: Callable[[str], None]) -> None:
        self._print_message = print_message
        self._last_report = 0.0, time.monotonic()
        self._paces_s: deque[float] = deque(maxlen=MEASURED_REPORT_COUNT)  # For the whole build, at each step's rate.

    def __call__(self, fraction: float, message: str) -> None:
        (last_fraction, last_time_s), time_s = self._last_report, time.monotonic()
        if fraction > last_fraction:
            self._last_report = fraction, time_s
            self._paces_s.append((time_s - last_time_s) / (fraction - last_fraction))
        message += f": {fraction:.0%}"
        if len(self._paces_s) > 2 and fraction < 1.0:
            message += f", about {format_duration(statistics.median(self._paces_s) * (1.0 - fraction))} left"
        self._print_message(message)
