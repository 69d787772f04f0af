"""Tells the changes of a recipe that leave most of the world's blocks as they are from those that do not."""

import msgspec

from .file_references import map_file_settings
from .recipe import Recipe

LOCAL_SECTIONS = ("modifiers", "landmarks", "paths", "edits", "settlements", "roads")
SURFACE_SECTIONS = ("scatter", "colors", "ramps")  # These reuse the terrain and the water everywhere.
GLOBAL_FILE_KEYS = ("heightmap.file", "masks.land", "masks.mountains")  # They shape the base terrain.


def is_equal_except(old: Recipe, new: Recipe, sections: tuple[str, ...]) -> bool:
    """Return whether `new` would give the world of `old` if it had the same `sections`."""
    values = {name: getattr(new, name) for name in sections if hasattr(new, name)}
    return msgspec.structs.replace(old, **values).has_same_world(new)


def has_same_base_terrain(old: Recipe, new: Recipe) -> bool:
    """Return whether `new` reuses the eroded terrain and the statistics of `old`."""
    if bool(old.edits.frozen) != bool(new.edits.frozen):
        return bool(new.edits.frozen)  # Freezing keeps the world.
    if is_equal_except(old, new, LOCAL_SECTIONS + SURFACE_SECTIONS):
        return True
    old, new = (
        map_file_settings(recipe, lambda key, path: path if key in GLOBAL_FILE_KEYS else "") for recipe in (old, new)
    )
    return is_equal_except(old, new, LOCAL_SECTIONS + SURFACE_SECTIONS)
