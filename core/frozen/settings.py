"""Which settings act on a frozen world, and which it ignores. Blender's process imports this module."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from msgspec import structs

from ..config.fields import Section
from ..config.recipe import PRESENTATION_SECTIONS, Recipe
from ..config.schema import get_section_schema, iter_leaf_settings
from ..config.toml_writer import format_toml_value

ACTIVE_KEYS = (*PRESENTATION_SECTIONS, "planet", "grid.mesh_step", "grid.max_vertices", "edits", "masks.clearing")
# A frozen world takes new entries in these lists. It ignores changes to the entries that it contains.
EXTENSIBLE_LISTS = ("landmarks", "modifiers", "paths")


def is_ignored(key: str) -> bool:
    """Return whether a frozen world ignores the dotted setting `key` or, for a table, any of its settings."""
    return not f"{key}.".startswith(tuple(f"{prefix}." for prefix in (*ACTIVE_KEYS, *EXTENSIBLE_LISTS)))


def find_later_indices(entries: Sequence[Section], frozen_entries: Sequence[Section]) -> list[int]:
    """Return the indices of the `entries` that were added after freezing.

    For each frozen entry that is missing, one unknown entry counts as its changed version, so that moving a frozen
    landmark does not raise a second one.
    """
    unmatched_counts, indices = Counter(frozen_entries), []
    for index, entry in enumerate(entries):
        unmatched_counts[entry] -= 1
        if unmatched_counts[entry] < 0:
            indices.append(index)
    return indices[(+unmatched_counts).total() :]


def select_entries(recipe: Recipe, indices_by_list: Mapping[str, Sequence[int]]) -> Recipe:
    """Return `recipe` with only the entries at the given indices in each named list."""
    lists = {name: tuple(getattr(recipe, name)[i] for i in indices) for name, indices in indices_by_list.items()}
    return structs.replace(recipe, **lists)


def reset_ignored_settings[S: Section](section: S, frozen_section: S, prefix: str = "") -> S:
    """Return `section` with each setting that a frozen world ignores taken from `frozen_section`."""
    values: dict[str, Any] = {}
    for name, setting in get_section_schema(section.__class__).items():
        value, frozen_value = getattr(section, name), getattr(frozen_section, name)
        if setting.section_class:
            values[name] = reset_ignored_settings(value, frozen_value, f"{prefix}{name}.")
        elif is_ignored(prefix + name):
            values[name] = frozen_value
    return structs.replace(section, **values)


def extend_frozen_recipe(frozen_recipe: Recipe, later_recipe: Recipe) -> Recipe:
    """Return `frozen_recipe` with the active settings of `later_recipe`, whose lists have only the later entries."""
    lists = {name: getattr(frozen_recipe, name) + getattr(later_recipe, name) for name in EXTENSIBLE_LISTS}
    return structs.replace(reset_ignored_settings(later_recipe, frozen_recipe), **lists)


def iter_ignored_changes(recipe: Recipe, frozen_recipe: Recipe) -> Iterator[str]:
    """Yield the keys in which `recipe` asks for a change that a world frozen with `frozen_recipe` ignores."""
    for key, _ in iter_leaf_settings(Recipe):
        value, frozen_value = map(attrgetter(key), (recipe, frozen_recipe))
        if value != frozen_value and (
            Counter(frozen_value) - Counter(value) if key in EXTENSIBLE_LISTS else is_ignored(key)
        ):
            yield key


def describe_ignored_changes(keys: Sequence[str], frozen_recipe: Recipe) -> str:
    """Return a sentence that names the first of `keys`, each with its frozen value if that is short."""
    settings, names = dict(iter_leaf_settings(Recipe)), []
    for key in keys[:3]:
        if key in EXTENSIBLE_LISTS:
            names.append(f"the {key} that it contains")
        elif settings[key].entry_class or settings[key].is_file or settings[key].is_string_list:
            names.append(key)
        else:
            names.append(f"{key} (frozen at {format_toml_value(attrgetter(key)(frozen_recipe))})")
    remainder = f" and {len(keys) - 3} more" if len(keys) > 3 else ""
    return f"The frozen world ignores the change to {', '.join(names)}{remainder}."
