"""Save the paths that recipes assigned relative to the .blend file, which must not reveal the user's directories."""

import contextlib
import os
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import bpy
from bpy.app.handlers import persistent
from bpy.types import Scene

from ..scene.data import loaded_paths, world_storage
from .properties import recipe_binding


class PathChange(NamedTuple):
    group: Any
    name: str
    old_path: str
    absolute_path: Path


_changes_by_scene: dict[Scene, list[PathChange]] = {}  # Non-empty only during a save.


def _format_relative_path(path: Path, blend_path: Path, is_embedded: bool) -> str:
    """Return `path` in Blender's `//` form. If that contains the full path, an embedded file keeps its name only."""
    blend_directory = os.path.realpath(blend_path.parent)
    with contextlib.suppress(ValueError):  # The paths are on different Windows drives.
        if not is_embedded or os.path.commonpath([path, blend_directory]) != path.anchor:
            return "//" + Path(os.path.relpath(path, blend_directory)).as_posix()
    return f"//{path.name}" if is_embedded else str(path)


def _assign_paths(scene: Scene, assignments: list[tuple[Any, str, str]]) -> None:
    """Apply each (group, name, path), and rename the same paths in the stored world's settings so it stays current."""
    new_paths = {getattr(group, name): path for group, name, path in assignments}
    with recipe_binding.suppress_updates():
        for group, name, path in assignments:
            setattr(group, name, path)
    current_paths = {getattr(group, name) for _, group, name in loaded_paths.iter_file_settings(scene.landwright)}

    def rename_path(path: str) -> str:
        is_obsolete = os.path.isabs(path) and not path.startswith("//") and path not in current_paths
        return new_paths.get(path, PureWindowsPath(path).name if is_obsolete else path)

    world_storage.rename_source_paths(scene, rename_path)


def make_paths_relative(scene: Scene, blend_path: Path) -> list[PathChange]:
    """Rewrite the loaded paths of `scene` relative to `blend_path`, and return what is needed to undo that."""
    changes, assignments = [], []
    embedded_paths = world_storage.get_source_paths(scene).values()
    for _, group, name in loaded_paths.iter_file_settings(scene.landwright):
        old_path = getattr(group, name)
        if loaded_paths.is_loaded(group, name) and (path := loaded_paths.to_absolute_path(old_path)):
            if not loaded_paths.is_blocked(group, name):  # Otherwise it must not be accessed.
                path = Path(os.path.realpath(path.parent), path.name)  # `..` after a link cannot be removed textually.
            changes.append(PathChange(group, name, old_path, path))
            assignments.append((group, name, _format_relative_path(path, blend_path, old_path in embedded_paths)))
    _assign_paths(scene, assignments)
    return changes


@persistent
def rewrite_paths_before_save(blend_path: str, *_: object) -> None:
    for scene in bpy.data.scenes:
        if blend_path and scene.is_editable:  # The path is empty for the startup file.
            _changes_by_scene[scene] = make_paths_relative(scene, Path(blend_path))


@persistent
def restore_paths_after_save(*_: object) -> None:
    """Make the paths valid for the open file again, which after Save Copy or a failure is not the saved one."""

    def select_path(change: PathChange) -> str:
        old_path = loaded_paths.to_absolute_path(change.old_path)
        is_valid = old_path and os.path.normpath(old_path) == os.path.normpath(change.absolute_path)
        return change.old_path if is_valid else str(change.absolute_path)

    while _changes_by_scene:
        scene, changes = _changes_by_scene.popitem()
        _assign_paths(scene, [(change.group, change.name, select_path(change)) for change in changes])
