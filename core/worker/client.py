"""Client of the worker process: launches it, and submits, polls and cancels jobs. Uses no threads."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from ..config.outside_files import check_files_allowed
from ..config.recipe import Recipe
from ..errors import LandwrightError
from ..geometry.mesh import Models
from ..numerics.cache_paths import BYTECODE_DIRECTORY_NAME
from ..numerics.parallel import ProgressCallback
from ..visualization.scene_payload import PatchRequest
from ..world import World
from . import protocol

POLL_INTERVAL_S = 0.015  # While a caller blocks on a job. Faster polling takes CPU time from the worker.


class WorkerClient:
    """A child process that persists between jobs and runs one job at a time."""

    def __init__(self, python_args: Sequence[str] = (), cache_directory: str | None = None) -> None:
        self._command = [sys.executable, *python_args]
        self._environment = dict(os.environ)
        if cache_directory:
            self._command += ["-X", f"pycache_prefix={Path(cache_directory, BYTECODE_DIRECTORY_NAME)}"]
            self._environment["NUMBA_CACHE_DIR"] = cache_directory
        self._process: subprocess.Popen[bytes] | None = None
        self._temporary_directory = Path()
        self.is_busy, self._job_count = False, 0
        self.progress, self.message = 0.0, ""
        self.known_revisions: set[str] = set()  # Of the scene payloads that the running process has built.

    def start_job(
        self,
        recipe: Recipe,
        kind: protocol.JobKind = "scene",
        region_m: tuple[float, ...] | None = None,
        patch: PatchRequest | None = None,
    ) -> None:
        """Submit a job for `recipe`, discarding any running job. With `patch`, a scene's payload may be a patch."""
        check_files_allowed(recipe)  # The worker process receives the paths as plain text.
        self._submit_request({"kind": kind, "recipe": recipe.to_document(), "region_m": region_m, "patch": patch})

    def start_export(self, world: World, models: Models, output_directory: Path) -> None:
        """Submit the export of `world` for its `export.target`, with `models` in place of those assets' proxies."""

        def write_inputs() -> None:
            protocol.save_world_result(self._job_directory, world)
            protocol.save_models(self._job_directory, models)

        self._submit_request({"kind": "export", "output_directory": str(output_directory.absolute())}, write_inputs)

    def start_map(self, world: World, path: Path) -> None:
        """Submit drawing the map of `world` to the file `path`."""
        request: dict[str, object] = {"kind": "map", "path": str(path.absolute())}
        self._submit_request(request, lambda: protocol.save_world_result(self._job_directory, world))

    def _submit_request(self, request: dict[str, object], write_inputs: Callable[[], None] = lambda: None) -> None:
        self.discard_job()
        if self._process and self._process.poll() is not None:
            self.stop_process()
        self._job_count += 1
        try:
            if self._process is None:
                self._start_process()
            self._job_directory.mkdir()
            (self._job_directory / protocol.EVENTS_FILE).touch()
            write_inputs()
            (self._job_directory / protocol.REQUEST_FILE).write_bytes(msgspec.json.encode(request))
        except OSError as error:
            self.stop_process()
            raise LandwrightError(f"Cannot start the worker process: {error}.") from None
        self.is_busy, self.progress, self.message = True, 0.0, "Starting"
        # Send only the path: a full pipe would block Blender until the worker reads from it.
        self._send_message(str(self._job_directory))

    def load_kernels(self) -> None:
        """Submit a small job that loads or compiles the kernels, unless a job has already been submitted."""
        if not self._job_count:
            with contextlib.suppress(LandwrightError):  # The first real job reports the same error.
                self.start_job(Recipe().changed({"grid.samples": 65, "scatter.trees.count": 10}))

    def discard_job(self) -> None:
        """Discard the running job. The process aborts it at the next cancellation check, and keeps its stage cache."""
        if self.is_busy:
            shutil.rmtree(self._job_directory, ignore_errors=True)
            self.is_busy = False

    def poll_job[Result](self, load_result: Callable[[Path], Result]) -> Result | None:
        """Return `load_result(job_directory)` if the job has finished, or None while it runs.

        Raises LandwrightError if the job failed or the process exited.
        """
        assert self._process and self.is_busy
        exit_status = self._process.poll()
        try:
            # Text after the last newline is a partially written event. Each event supersedes the earlier ones.
            for line in (self._job_directory / protocol.EVENTS_FILE).read_text("ascii").split("\n")[-2:-1]:
                event = json.loads(line)
                if "progress" in event:
                    self.progress, self.message = event["progress"], event["message"]
                    continue
                result = None if "error" in event else load_result(self._job_directory)
                self.is_busy = False
                shutil.rmtree(self._job_directory, ignore_errors=True)
                if result is None:
                    raise LandwrightError(event["error"])
                return result
            if exit_status is None:
                return None
            log_tail = (self._temporary_directory / "log").read_text("utf-8", "replace").strip().splitlines()[-1:]
            failure = f"exited with status {exit_status}. {''.join(log_tail) or 'It may have run out of memory.'}"
        except OSError as error:
            failure = f"has missing or unreadable temporary files: {error}."
        self.stop_process()
        raise LandwrightError(f"The worker process {failure}")

    def wait_for_job[Result](
        self, load_result: Callable[[Path], Result], on_progress: ProgressCallback | None = None
    ) -> Result:
        """Block until the submitted job finishes. `on_progress` receives the progress and the message."""
        try:
            while (result := self.poll_job(load_result)) is None:
                if on_progress:
                    on_progress(self.progress, self.message)
                time.sleep(POLL_INTERVAL_S)
        finally:
            self.cancel_job()
        return result

    def cancel_job(self) -> None:
        """Abort the running job immediately. A kernel cannot be interrupted, so this kills the process."""
        if self.is_busy:
            self.stop_process()

    def stop_process(self) -> None:
        """Kill the process, if any, and delete its temporary directory."""
        if self._process:
            self._process.kill()
            with contextlib.suppress(OSError):
                self._process.communicate()
            shutil.rmtree(self._temporary_directory, ignore_errors=True)
        self._process, self.is_busy, self.known_revisions = None, False, set()

    @property
    def _job_directory(self) -> Path:
        return self._temporary_directory / f"job {self._job_count}"

    def _start_process(self) -> None:
        self._temporary_directory = Path(tempfile.mkdtemp(prefix="landwright-"))
        with (self._temporary_directory / "log").open("wb") as log_file:
            self._process = subprocess.Popen(
                [*self._command, "-P", str(Path(__file__).with_name("server.py"))],
                stdin=subprocess.PIPE,
                stdout=log_file,
                stderr=log_file,
                env=self._environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        self._send_message([os.path.abspath(entry) for entry in sys.path])

    def _send_message(self, message: object) -> None:
        assert self._process and self._process.stdin
        with contextlib.suppress(OSError):  # `poll_job` reports a process that has exited.
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()
