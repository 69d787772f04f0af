"""Traversal and validation of a recipe's file settings."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import PureWindowsPath
from typing import Any

import msgspec

from ..errors import InputError
from ..storage.world_format import FROZEN_KEY
from .fields import Section
from .file_types import EMBEDDABLE_SUFFIXES
from .schema import Setting, get_section_schema
from .sections.root import RecipeSettings


def is_elevation_key(key: str) -> bool:
    """Return whether the file setting `key` names an elevation input, which can have tiles and sidecar files."""
    return key.endswith(".file")


@cache
def _list_settings_with_files(section_type: type[Section]) -> list[tuple[str, Setting]]:
    """Return the file settings of `section_type`, and its tables that contain one."""
    return [
        (name, setting)
        for name, setting in get_section_schema(section_type).items()
        for table_type in [setting.section_class or setting.entry_class]
        if setting.is_file or (table_type and _list_settings_with_files(table_type))
    ]


def map_file_settings[S: Section](section: S, transform: Callable[[str, str], str], prefix: str = "") -> S:
    """Return a copy of `section` with each file setting, even an empty one, replaced by `transform(key, path)`.

    List entries in `key` are indexed from 0.
    """
    values: dict[str, Any] = {}
    for name, setting in _list_settings_with_files(section.__class__):
        value, key = getattr(section, name), prefix + name
        if setting.is_file and value not in setting.built_in_names:
            values[name] = transform(key, value)
        elif setting.section_class:
            values[name] = map_file_settings(value, transform, f"{key}.")
        elif setting.entry_class:
            values[name] = tuple(map_file_settings(entry, transform, f"{key}.{i}.") for i, entry in enumerate(value))
    return msgspec.structs.replace(section, **values)


def get_file_paths(recipe: RecipeSettings) -> dict[str, str]:
    """Return the non-empty file settings of `recipe`, by setting key."""
    paths_by_key: dict[str, str] = {}
    map_file_settings(recipe, lambda key, path: path and paths_by_key.setdefault(key, path))
    return paths_by_key


def validate_embedded_inputs(recipe: RecipeSettings, embedded_paths: Iterable[str]) -> None:
    """Raise InputError unless each of `embedded_paths` is `<file setting key>/<file name>` with a supported suffix.

    The name of an elevation tile is `<directory name>/<file name>`.
    Embedded inputs are written to disk on export, so this prevents path traversal and embedded scripts.
    """
    for embedded_path in embedded_paths:
        key, _, name = embedded_path.partition("/")
        parts = name.split("/", 1 if is_elevation_key(key) else 0)
        if (
            key not in get_file_paths(recipe)
            or any(PureWindowsPath(part).name != part or not part.strip(". ") for part in parts)
            or not name.lower().endswith(".npz" if key == FROZEN_KEY else EMBEDDABLE_SUFFIXES)
        ):
            expected = "an elevation file, an image or a .json file of instance edits"
            raise InputError(
                f"{key}: {name!r} does not name {'a stored world (.npz)' if key == FROZEN_KEY else expected}."
            )
