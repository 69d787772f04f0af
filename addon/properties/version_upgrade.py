"""Upgrade of the panel's settings in a .blend file that was saved with recipe version 1."""

import json
from typing import Any

import bpy

from ...core import Recipe
from ...core.config.schema import iter_leaf_settings
from ...core.config.sections.landmarks import Landmark
from ...core.storage import recipe_version_1
from ...core.storage.recipe_format import RECIPE_FORMAT_VERSION
from ...scene.data.stored_names import UPGRADE_HANDLE_NAME_KEY
from .recipe_binding import read_entry, suppress_updates


def _resolve_key(settings: Any, key: str) -> tuple[Any, str]:
    """Return the property group that holds the setting `key`, and the property's name."""
    table, _, name = key.rpartition(".")
    return settings.path_resolve(table) if table else settings, name


def _is_assigned(settings: Any, key: str) -> bool:
    group, name = _resolve_key(settings, key)
    return bool(group.is_property_set(name))


def has_version_1_settings(scene: bpy.types.Scene) -> bool:
    """Version 1 stored `version` at Generate. Later versions store it at the first change of any setting."""
    settings = scene.landwright
    if settings.is_property_set("version"):
        return bool(settings.version == 1)
    return any(_is_assigned(settings, key) for key, setting in iter_leaf_settings(Recipe) if not setting.entry_class)


def record_version(scene: bpy.types.Scene) -> None:
    """Mark settings that have no version as current, so that they are not taken for version 1 after a reload."""
    if not scene.landwright.is_property_set("version"):
        scene.landwright.version = RECIPE_FORMAT_VERSION


def upgrade_settings(scene: bpy.types.Scene) -> None:
    """Give each unset property its version 1 value, because it would otherwise fall back to the current default."""
    with suppress_updates():
        for key, value in recipe_version_1.DEFAULTS.items():
            if not _is_assigned(scene.landwright, key):
                setattr(*_resolve_key(scene.landwright, key), value)
        # Entries had no names in version 1. Taking those of their handles would make the stored world stale.
        for entry in (*scene.landwright.landmarks, *scene.landwright.paths):
            if entry.handle:
                entry[UPGRADE_HANDLE_NAME_KEY] = entry.handle.name
        landmarks = [read_entry(entry, Landmark) for entry in scene.landwright.landmarks]
        scene.landwright.water.anchors_m = json.dumps(recipe_version_1.list_anchors_m(landmarks))
        scene.landwright.version = RECIPE_FORMAT_VERSION
