"""The state of the file settings that came from a recipe, as opposed to those that the user typed in the panel.

A loaded path may be blocked, and is saved relative to the .blend file. Assigning the setting makes it a typed path.
"""

import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy
from bpy.types import Scene

from ...core import Recipe
from ...core.config.outside_files import BlockedPath, block_path
from ...core.config.schema import get_section_schema
from .stored_names import BLOCKED_PATH_PREFIX, LOADED_PATH_PREFIX


def iter_file_settings(group: Any, section_type: Any = Recipe, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """Yield the dotted key, property group and property name of each non-empty file setting under `group`."""
    for name, setting in get_section_schema(section_type).items():
        if setting.is_file and getattr(group, name) not in ("", *setting.built_in_names):
            yield prefix + name, group, name
        elif setting.section_class:
            yield from iter_file_settings(getattr(group, name), setting.section_class, f"{prefix}{name}.")
        elif setting.entry_class:
            for index, entry in enumerate(getattr(group, name)):
                yield from iter_file_settings(entry, setting.entry_class, f"{prefix}{name}.{index}.")


def mark_loaded(group: Any, name: str, path: str) -> None:
    """Record that a recipe assigned `path` to the file setting `name`."""
    mark_typed(group, name)
    if path:
        group[LOADED_PATH_PREFIX + name] = True
    if isinstance(path, BlockedPath):
        outside_name, input_name = (PureWindowsPath(value).name for value in (path.outside_path, path))
        group[BLOCKED_PATH_PREFIX + name] = outside_name if outside_name != input_name else ""


def mark_typed(group: Any, name: str) -> None:
    """Record that the user assigned the setting `name`, which allows it."""
    for prefix in (LOADED_PATH_PREFIX, BLOCKED_PATH_PREFIX):
        group.pop(prefix + name, None)


def is_loaded(group: Any, name: str) -> bool:
    return LOADED_PATH_PREFIX + name in group


def is_blocked(group: Any, name: str) -> bool:
    return BLOCKED_PATH_PREFIX + name in group


def get_blocked_paths(scene: Scene) -> dict[str, BlockedPath]:
    """Return the blocked file settings of `scene`, by setting key."""
    return {
        key: block_path(getattr(group, name), group[BLOCKED_PATH_PREFIX + name] or getattr(group, name))
        for key, group, name in iter_file_settings(scene.landwright)
        if is_blocked(group, name)
    }


def allow_blocked_paths(scene: Scene) -> None:
    for _, group, name in iter_file_settings(scene.landwright):
        group.pop(BLOCKED_PATH_PREFIX + name, None)


def to_absolute_path(path: str) -> Path | None:
    """Return the absolute form of a Blender `path`, or None if it is relative to a .blend file that is not saved."""
    if path.startswith("//") and not bpy.data.is_saved:
        return None
    return Path(os.path.expanduser(bpy.path.abspath(path))).absolute()
