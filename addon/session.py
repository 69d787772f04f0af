"""Process-wide state that is never saved: the workers, the active generation job and the last error."""

import atexit
import sys
from dataclasses import dataclass, field
from typing import Any

import bpy
import bpy.utils.previews
from bpy.app.handlers import persistent

from ..core import World
from ..core.numerics.cache_paths import get_cache_directory
from ..core.worker.client import WorkerClient
from ..scene.data import packed_inputs

ROOT_PACKAGE = __name__.removesuffix(".addon.session")


@dataclass(frozen=True)
class WorldCopy:
    revision: str
    world: World  # Only its rasters and inputs are known to be those of `revision`.


@dataclass
class SessionState:
    workers: dict[str, WorkerClient] = field(default_factory=dict)
    job: Any = None  # The active `Job`, or None.
    error: str = ""
    live_world: WorldCopy | None = None  # Live mode applies patches to it, instead of loading the stored world.
    is_dirty: bool = True  # Whether the settings may have changed since live mode last read them.
    scene_uid: int | None = None  # The `session_uid` of the scene that live mode and the seed browser last saw.
    was_tab_opened: bool = False  # Opening the sidebar tab predicts a generation, so it triggers the worker's warm-up.
    icons: dict[str, Any] = field(default_factory=dict)


state = SessionState()


def _get_worker_cache_directory() -> str | None:
    if not ROOT_PACKAGE.startswith("bl_ext."):
        return None
    if sys.platform == "win32":  # Cache paths under the extension's user directory would exceed MAX_PATH.
        return str(get_cache_directory())
    return str(bpy.utils.extension_path_user(ROOT_PACKAGE, path="cache", create=True))


def get_worker(role: str = "world") -> WorkerClient:
    """Return the worker for `role` ("world" or "preview"), creating it on first use.

    Previews use a separate worker, so that they neither wait for a generation job nor evict its cache.
    """
    if role not in state.workers:
        state.workers[role] = WorkerClient(bpy.app.python_args, _get_worker_cache_directory())
        atexit.register(state.workers[role].stop_process)
    return state.workers[role]


def has_active_job() -> bool:
    return state.job is not None


def get_icons(name: str) -> Any:
    """Return the preview collection `name`, creating it on first use."""
    if name not in state.icons:
        state.icons[name] = bpy.utils.previews.new()
    return state.icons[name]


def redraw_sidebars() -> None:
    """Tag only the sidebars for redraw, because redrawing a large world would take CPU time from the worker."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region.type == "UI":
                    region.tag_redraw()


@persistent
def reset_on_load(*_: object) -> None:
    """Clear the state and cancel the job, which belong to the file that is being closed."""
    state.error, state.live_world = "", None
    if state.job:
        state.job.cancel()


@persistent
def cancel_build_on_undo(*_: object) -> None:
    """Cancel a scene build in progress, because undo and redo free the data-blocks that it references."""
    if state.job and state.job.is_building:
        state.job.cancel()


@persistent
def mark_dirty(*_: object) -> None:
    """Make live mode read the settings again."""
    state.is_dirty = True


@persistent
def prepare_for_save(*_: object) -> None:
    """Complete a scene build in progress, and pack the painted masks."""
    if state.job and state.job.is_building:
        state.job.run_to_completion()
    for scene in bpy.data.scenes:
        for image in packed_inputs.list_mask_images(scene):
            packed_inputs.pack_unsaved_pixels(image)


def close_session() -> None:
    """Stop the workers, free the icons and reset the state."""
    for worker_client in state.workers.values():
        worker_client.stop_process()
    for collection in state.icons.values():
        bpy.utils.previews.remove(collection)
    vars(state).update(vars(SessionState()))
