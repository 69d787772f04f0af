"""Long work that proceeds in time slices, so that the UI stays responsive. One job is active at a time."""

import time
from abc import ABC, abstractmethod

import bpy

from ..core.worker.client import POLL_INTERVAL_S
from . import frozen_world, session


class Job(ABC):
    """While it waits for the worker, a job references no data-block, because undo invalidates all such references."""

    def __init__(self, scene: bpy.types.Scene) -> None:
        """Start the job."""
        self._scene_uid, self.notes, self.is_finished = scene.session_uid, list[str](), False
        frozen_world.upgrade_scene(scene)  # A script may have appended it.
        self._submit_first_request(scene)
        session.state.job = self

    @abstractmethod
    def _submit_first_request(self, scene: bpy.types.Scene) -> None: ...

    @abstractmethod
    def _run_step(self, scene: bpy.types.Scene) -> bool:
        """Do a short piece of work, and return whether more remains."""

    def _stop_worker_job(self) -> None:
        session.get_worker().cancel_job()

    @property
    def is_building(self) -> bool:
        """Whether the job is replacing the scene's world, so that canceling would leave it incomplete."""
        return False

    def run_time_slice(self) -> bool:
        """Advance the job, and return whether work remains."""
        scene = next((candidate for candidate in bpy.data.scenes if candidate.session_uid == self._scene_uid), None)
        if scene is None or session.state.job is not self:
            self.cancel()
            return False
        try:
            if self._run_step(scene):
                return True
        except Exception:
            self.cancel()
            raise
        session.state.job, self.is_finished = None, True
        return False

    def run_to_completion(self) -> None:
        """Block until the job has finished."""
        try:
            while self.run_time_slice():
                time.sleep(0.0 if self.is_building else POLL_INTERVAL_S)
        finally:
            self.cancel()

    def cancel(self) -> None:
        """Stop the job. Does nothing unless it is the session's active job."""
        if session.state.job is self:
            session.state.job = None
            self._stop_worker_job()
