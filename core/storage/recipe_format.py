"""The stored form of a recipe: a table of plain values by setting name. See docs/stored-formats.md."""

from collections.abc import Callable, Iterator
from typing import Any

from ..errors import InputError
from . import recipe_version_1
from .migrations import migrate_document

type RecipeDocument = dict[str, Any]


def _write_version_1_defaults(document: RecipeDocument) -> RecipeDocument:
    """Version 1 to 2. Keys are applied in order, so the document's own values override the defaults before them."""
    return recipe_version_1.DEFAULTS | document


RECIPE_MIGRATIONS: list[Callable[[RecipeDocument], RecipeDocument]] = [_write_version_1_defaults]
RECIPE_FORMAT_VERSION = len(RECIPE_MIGRATIONS) + 1


def migrate_recipe(document: object, preset_name: str = "") -> RecipeDocument:
    """Return `document` in the current format, without its `version` key.

    A missing `version` means 1, unless the document has a key outside `modifiers` that version 1 lacks.
    `preset_name` is the preset that the document overrides.
    """
    if not isinstance(document, dict):
        raise InputError(f"A recipe is a table of settings, not {document!r:.80}.")
    settings = dict(document)
    version: Any = None
    for key in document:
        # As for every setting, the key is case-insensitive and an integer may be written as a float.
        if key.strip().lower() == "version":
            version = settings.pop(key)
            version = int(version) if isinstance(version, float) and version.is_integer() else version
    if version is None:
        # Adding a modifier must not change the rest of the world.
        paths = (path for path in _iter_keys(settings) if path[:1] != ("modifiers",))
        version = 1 if all(map(_is_version_1_key, paths)) else 2
    if version == 1 and "landmarks" in settings and ("water", "ocean") in _iter_keys(settings):
        settings["water.anchors_m"] = recipe_version_1.list_anchors_m(settings["landmarks"])
    if version == 1:
        settings = recipe_version_1.PRESETS.get(preset_name.lower(), {}) | settings
    return migrate_document(settings, version, RECIPE_MIGRATIONS, "The recipe")


def _iter_keys(value: object, prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yield the lowercase path of each value in `value`. The entries of an array share the array's path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _iter_keys(item, (*prefix, *key.strip().lower().split(".")))
    elif isinstance(value, list) and value:
        for item in value:
            yield from _iter_keys(item, prefix)
    else:
        yield prefix


def _is_version_1_key(path: tuple[str, ...]) -> bool:
    keys_by_table = recipe_version_1.KEYS_BY_TABLE
    if ".".join(path) in keys_by_table:  # An empty array of tables.
        return True
    if (keys := keys_by_table.get(".".join(path[:-1]))) is None:
        keys = keys_by_table.get(".".join(path[:-2]), "")  # An entry addressed by name, as in `biomes.desert.forest`.
        return "name" in keys.split() and path[-1] in keys.split()
    return path[-1] in keys.split()
