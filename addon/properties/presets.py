"""Replace the scene's settings with those of a preset or a recipe."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import bpy
import msgspec

from ...core import Recipe
from ...core.config.color_ramps import RAMP_LIBRARY
from ...core.config.recipe import list_presets
from ...core.config.schema import get_section_schema
from ...core.config.sections.landmarks import Landmark
from ...scene.data import packed_inputs
from .groups import split_names
from .recipe_binding import add_entry, read_entry, remove_entry, write_entries, write_recipe, write_section
from .update_callbacks import apply_render_changes

# Sections that hold user-authored data, which a preset does not overwrite.
PRESERVED_SECTIONS = (
    "masks",
    "edits",
    "paths",
    "ramps",
    "landmarks",
    "modifiers",
    "planet",
    "picture",
    "export",
    "map",
)


@cache
def _load_presets() -> tuple[Recipe, ...]:
    return tuple(map(Recipe.preset, list_presets()))


def _iter_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | msgspec.Struct):
        for item in value if isinstance(value, tuple) else msgspec.structs.astuple(value):
            yield from _iter_strings(item)


@cache
def _get_built_in_names() -> frozenset[str]:
    """Return the names of the library's ramps, and of the assets, biomes and layers of all presets."""
    return frozenset((*RAMP_LIBRARY, *_iter_strings(_load_presets())))


def _merge_user_entries(entries: Any, values: tuple[Any, ...], entry_class: Any) -> tuple[Any, ...]:
    """Return a preset's biomes or scatter layers `values`, followed by those that the user has added to `entries`."""
    merged_values = [
        _merge_user_input(entries[value.name], value) if value.name in entries else value for value in values
    ]
    added_entries = [entry for entry in entries if entry.name not in _get_built_in_names()]
    return (*merged_values, *(entry_class(**read_entry(entry, entry_class) or {}) for entry in added_entries))


def _merge_user_input(group: Any, section: Any) -> Any:
    """Return a preset's `section` with the user's own assets, ramps, biomes and layers from `group`."""
    changes = {}
    for name, setting in get_section_schema(section.__class__).items():
        current_value, preset_value = getattr(group, name), getattr(section, name)
        if setting.section_class:
            changes[name] = _merge_user_input(current_value, preset_value)
        elif setting.entry_class and "mask" in get_section_schema(setting.entry_class):
            changes[name] = _merge_user_entries(current_value, preset_value, setting.entry_class)
        elif setting.is_string_list and not _get_built_in_names().issuperset(split_names(current_value)):
            changes[name] = tuple(split_names(current_value))
        elif setting.unit == "ramp" and current_value not in _get_built_in_names():
            changes[name] = current_value
    return msgspec.structs.replace(section, **changes)


@cache
def get_preset_landmarks() -> tuple[Landmark, ...]:
    return tuple(landmark for preset in _load_presets() for landmark in preset.landmarks)


def _list_user_landmarks(entries: Any) -> list[int]:
    """Return the indices of the landmarks that the user has added or changed."""
    built_in_values = [msgspec.structs.asdict(landmark) for landmark in get_preset_landmarks()]
    return [index for index, entry in enumerate(entries) if read_entry(entry, Landmark) not in (None, *built_in_values)]


def apply_preset(settings: Any, _: bpy.types.Context) -> None:
    """Load the preset `settings.preset`, preserving the seed and whatever the user has supplied, drawn or named."""
    scene, preset = settings.id_data, _merge_user_input(settings, Recipe.preset(settings.preset))
    preset_values = {
        name: getattr(preset, name) for name in get_section_schema(Recipe) if name not in (*PRESERVED_SECTIONS, "seed")
    }
    if settings.concept.image or packed_inputs.list_mask_images(scene):  # Another aspect would distort the images.
        preset_values["grid"] = msgspec.structs.replace(preset.grid, aspect=settings.grid.aspect)
    del preset_values["settlements"]  # Its sites are the user's.
    if settings.heightmap.mesh or settings.heightmap.file or not preset.grid.samples:
        del preset_values["heightmap"]
    with apply_render_changes(scene):
        settings.settlements.count = preset.settlements.count
        for name, value in preset_values.items():
            if isinstance(value, tuple):
                write_entries(getattr(settings, name), value, keep_masks=True)
            elif isinstance(value, msgspec.Struct):
                write_section(getattr(settings, name), value, keep_masks=True)
    user_indices = _list_user_landmarks(settings.landmarks)
    for index in reversed(range(len(settings.landmarks))):
        if index not in user_indices:
            remove_entry(settings.landmarks, index)
    for landmark in preset.landmarks:
        add_entry(settings.landmarks, landmark)


def apply_recipe(scene: bpy.types.Scene, recipe: Recipe) -> list[str]:
    """Replace all settings with `recipe`, and return the kinds of user-authored input that this has replaced."""
    settings = scene.landwright
    user_input = {
        "blockout": settings.heightmap.mesh,
        "painted masks": packed_inputs.list_mask_images(scene),
        "hand edits": any(packed_inputs.get_input_image(scene, key) for key in packed_inputs.EDIT_FILE_NAMES),
        "frozen world": settings.edits.frozen,
        "paths": settings.paths,
        "settlements": settings.settlements.sites,
        "landmarks": _list_user_landmarks(settings.landmarks),
        "modifiers": settings.modifiers,
        "color ramps": settings.ramps,
    }
    replaced_kinds = [kind for kind, value in user_input.items() if value]
    with apply_render_changes(scene):
        write_recipe(scene, recipe)
    return replaced_kinds
