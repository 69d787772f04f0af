"""Helpers that run subprocesses and wait for background jobs."""

import os
import subprocess
import sys
import time
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]


def run_python(code, *arguments, **environment):
    """Run `code` in a new interpreter, with `environment` added to its variables, and capture the output."""
    command = [sys.executable, "-P", "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment, timeout=1500)


def run_landwright(*arguments, **environment):
    """Run the command-line interface in a subprocess and capture the output."""
    return run_python("from landwright.cli import run; run()", *arguments, **environment)


def wait_until(predicate, live_module):
    """Call `live_module.on_timer()` until `predicate()` is true. Fail after a timeout of 180 seconds."""
    deadline = time.monotonic() + 180
    while not predicate():
        assert time.monotonic() < deadline
        live_module.on_timer()
        time.sleep(0.015)
