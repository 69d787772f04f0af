"""The worker process, which runs the numba kernels on behalf of Blender. The `client` module launches it.

The first line on stdin is the parent's `sys.path`. Each further line is the path of a job directory that
contains one request, and receives the job's events and results.
The process exits when stdin closes.
"""

import contextlib
import importlib.util
import json
import shutil
import sys
import traceback
from pathlib import Path
from typing import Any


def _import_package(search_path: list[str]) -> None:
    """Set `sys.path` to the parent's `search_path`, which includes the bundled wheels, and import `landwright`."""
    sys.path[:] = search_path
    spec = importlib.util.spec_from_file_location("landwright", Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules["landwright"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)


class JobCancelledError(Exception):
    """The client deleted the job's request file, and no longer needs the result."""


def _serve_requests() -> None:
    from landwright.core import LandwrightError
    from landwright.core.numerics.allocator import retain_free_memory
    from landwright.core.numerics.parallel import cancellation_checks
    from landwright.core.worker.handlers import JobHandler
    from landwright.core.worker.protocol import EVENTS_FILE, REQUEST_FILE

    retain_free_memory()
    handler, job_directory = JobHandler(), None
    for line in sys.stdin:
        job_directory = Path(json.loads(line))

        def check_cancelled(job_directory: Path = job_directory) -> None:
            if not (job_directory / REQUEST_FILE).exists():
                raise JobCancelledError

        def emit_event(job_directory: Path = job_directory, **event: Any) -> None:
            with (
                contextlib.suppress(FileNotFoundError),
                (job_directory / EVENTS_FILE).open("a", encoding="ascii") as file,
            ):
                file.write(json.dumps(event) + "\n")

        def report_progress(progress: float, message: str) -> None:
            check_cancelled()
            emit_event(progress=progress, message=message)

        try:
            check_cancelled()
            cancellation_checks[:] = [check_cancelled]
            handler.run_request(json.loads((job_directory / REQUEST_FILE).read_bytes()), job_directory, report_progress)
            emit_event(done=True)
        except JobCancelledError:
            pass
        except LandwrightError as error:
            emit_event(error=str(error))
        except Exception as error:  # Report every failure, or the client would poll indefinitely.
            traceback.print_exc()
            emit_event(error=f"The job failed: {type(error).__name__}: {error}")
    if job_directory:  # Blender was killed; on a normal exit the client deletes the temporary directory.
        shutil.rmtree(job_directory.parent, ignore_errors=True)


if __name__ == "__main__":
    _import_package(json.loads(sys.stdin.readline()))
    _serve_requests()
