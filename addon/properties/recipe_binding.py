"""Convert between a Recipe and the Blender property groups at `scene.landwright`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from operator import attrgetter
from typing import Any

import bpy
from msgspec import inspect

from ...core import Recipe
from ...core.config.overrides import apply_overrides
from ...core.config.schema import get_section_schema
from ...core.config.sections.landmarks import Landmark
from ...core.config.sections.modifiers import DEFAULT_MODIFIER, Modifier
from ...core.config.sections.settlements import SettlementSite
from ...scene.data import loaded_paths, packed_inputs
from . import control_checksums, control_objects
from .control_objects import HANDLE_BINDINGS
from .groups import is_stored_in_handle, join_names, split_names
from .modifier_handles import list_deleted_flags
from .modifier_regions import Region, read_region
from .settlement_handles import sync_site_handles

_suppression_stack: list[None] = []  # One item per active `suppress_updates` block.
_recipe_cache: list[Any] = []  # The values and the result of the last `read_recipe`.
_modifier_cache: dict[tuple[Any, ...], Modifier] = {}  # The entries of the last read, by their raw values.


def _parse_json(text: str) -> Any:
    """Return the value of `text`, or `text` itself if it is not JSON, so that validation names its setting."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _read_group(group: Any, section_type: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    unused_keys = section_type.list_unused_keys(group)
    for name, setting in get_section_schema(section_type).items():
        is_unset = setting.is_optional and not getattr(group, f"use_{name}")
        if is_stored_in_handle(section_type, setting) or is_unset or name in unused_keys:
            continue
        value = getattr(group, name)
        if setting.section_class:
            values[name] = _read_group(value, setting.section_class)
        elif setting.is_string_list:
            values[name] = split_names(value)
        elif setting.is_tuple_list or setting.is_number_list:
            values[name] = _parse_json(value)
        elif setting.entry_class is Modifier:
            values[name] = _read_modifiers(value)
        elif setting.entry_class:
            if len(value):  # A CollectionProperty has no default, so an empty one represents the default list.
                values[name] = [
                    entry_values
                    for entry in value
                    if (entry_values := read_entry(entry, setting.entry_class)) is not None
                ]
        elif image := getattr(group, f"{name}_image", None):
            values[name] = packed_inputs.get_image_fingerprint(image)
        else:
            values[name] = tuple(value) if isinstance(setting.type_info, inspect.TupleType) else value
    return values


@cache
def list_stored_properties(entry_type: Any) -> tuple[str, ...]:
    """Return the properties of the modifier group `entry_type` that are neither in its region nor data-blocks."""
    return tuple(name for name in entry_type.__annotations__ if name not in (*Region._fields, "handle", "mask_image"))


def _read_modifiers(entries: Any) -> list[Modifier]:
    """Return the validated modifiers. Only changed entries are validated again, as that takes 1 ms for each."""
    modifiers: list[tuple[tuple[Any, ...], Modifier]] = []
    for index, (entry, is_deleted) in enumerate(zip(entries, list_deleted_flags(entries), strict=True)):
        if not is_deleted:
            fingerprint = entry.mask_image and packed_inputs.get_image_fingerprint(entry.mask_image)
            key = attrgetter(*list_stored_properties(entry.__class__))(entry), read_region(entry), fingerprint
            modifier = _modifier_cache.get(key) or apply_overrides(
                DEFAULT_MODIFIER, read_entry(entry, Modifier), f"modifiers[{index}]."
            )
            modifiers.append((key, _modifier_cache.setdefault(key, modifier)))
    _modifier_cache.clear()
    _modifier_cache.update(modifiers)
    return [modifier for _, modifier in modifiers]


def read_entry(entry: Any, section_type: Any) -> dict[str, Any] | None:
    """Return the values of the list item `entry` by setting name, or None if its handle has been deleted."""
    handle_values = HANDLE_BINDINGS[section_type].read(entry) if section_type in HANDLE_BINDINGS else {}
    return None if handle_values is None else _read_group(entry, section_type) | handle_values


def read_recipe(scene: bpy.types.Scene, include_base_mesh: bool = True) -> Recipe:
    """Return the scene's settings, fast enough to call on every redraw.

    Images, curves and (with `include_base_mesh`) the base mesh are represented only by placeholders for change
    detection. `collect_recipe` reads their content.
    """
    values = _read_group(scene.landwright, Recipe)
    del values["version"]  # It is 1 until `upgrade_settings` has run.
    if include_base_mesh and (mesh_object := scene.landwright.heightmap.mesh):
        values["heightmap"]["file"] = control_checksums.get_blockout_placeholder(mesh_object)
    if not _recipe_cache or _recipe_cache[0] != values:
        _recipe_cache[:] = values, Recipe().changed(values)
    recipe: Recipe = _recipe_cache[1]
    return recipe


def read_section(scene: bpy.types.Scene, name: str) -> Any:
    """Return the recipe section `name`, without validating the other sections."""
    defaults = getattr(Recipe(), name)
    return apply_overrides(defaults, _read_group(getattr(scene.landwright, name), type(defaults)), f"{name}.")


@contextmanager
def suppress_updates() -> Iterator[None]:
    """Keep the update callbacks from treating assignments as the user's."""
    _suppression_stack.append(None)
    try:
        yield
    finally:
        _suppression_stack.pop()


def is_update_suppressed() -> bool:
    """Return whether a bulk write is in progress, during which update callbacks must not modify the scene."""
    return bool(_suppression_stack)


def make_unique_name(name: str, entries: Any) -> str:
    """Return the first of `name`, "`name` 2", "`name` 3", ... that no entry uses, ignoring case."""
    used_names = {entry.name.lower() for entry in entries}
    return next(candidate for n in count(1) if (candidate := name + f" {n}" * (n > 1)).lower() not in used_names)


def add_entry(entries: Any, value: Any) -> Any:
    """Append the section instance `value` to the collection `entries`, create its handle, and return the new item."""
    write_section(entry := entries.add(), value)
    if type(value) in HANDLE_BINDINGS:
        HANDLE_BINDINGS[type(value)].write(entry, value)
    return entry


def remove_entry(entries: Any, index: int) -> None:
    """Remove `entries[index]`, and release its handle and mask image."""
    entry = entries[index]
    control_objects.remove_handle(entry)
    if hasattr(entry, "mask_image"):
        packed_inputs.release_image(entry, "mask")
    entries.remove(index)


def write_entries(entries: Any, values: tuple[Any, ...], keep_masks: bool) -> None:
    """Replace the items of `entries` with `values`. With `keep_masks`, items that have a mask are kept, by name."""
    masked_entries = [
        entry for entry in entries if keep_masks and hasattr(entry, "mask") and (entry.mask or entry.mask_image)
    ]
    preserved_names = {entry.name for entry in masked_entries}
    for index in reversed(range(len(entries))):
        if entries[index].name not in preserved_names:
            remove_entry(entries, index)
    for index, value in enumerate(values):
        if getattr(value, "name", None) in preserved_names:
            write_section(entries[current_index := entries.find(value.name)], value, keep_masks)
        else:
            add_entry(entries, value)
            current_index = len(entries) - 1
        entries.move(current_index, index)


def write_section(group: Any, section: Any, keep_masks: bool = False) -> None:
    """Copy `section` into the property group `group`, recursively. With `keep_masks`, file settings are skipped."""
    with suppress_updates():
        for name, setting in get_section_schema(section.__class__).items():
            value = getattr(section, name)
            if setting.section_class:
                write_section(getattr(group, name), value, keep_masks)
            elif setting.entry_class:
                write_entries(getattr(group, name), value, keep_masks)
            elif not (is_stored_in_handle(type(section), setting) or (keep_masks and setting.is_file)):
                if hasattr(group, f"{name}_image"):
                    packed_inputs.release_image(group, name)
                if setting.is_optional:
                    setattr(group, f"use_{name}", value is not None)
                    value = value or 0.0
                if setting.is_string_list or setting.is_tuple_list or setting.is_number_list:
                    value = join_names(value) if setting.is_string_list else json.dumps(value)
                setattr(group, name, value)
                if setting.is_file:
                    loaded_paths.mark_loaded(group, name, value)


def write_recipe(scene: bpy.types.Scene, recipe: Recipe) -> None:
    """Replace the scene's settings with `recipe`, and clear the base mesh."""
    scene.landwright.heightmap.mesh = None
    write_section(scene.landwright, recipe)


def ensure_default_entries(group: Any, defaults: Any, name: str) -> Any:
    """Return the collection `name` of `group`, first filling it from `defaults` if it is empty."""
    if not len(entries := getattr(group, name)):
        write_entries(entries, getattr(defaults, name), False)
    return entries


def persist_defaults(group: Any, defaults: Any) -> None:
    """Store every setting explicitly, so that the file generates the same world if a release changes a default."""
    with suppress_updates():
        for name, setting in get_section_schema(defaults.__class__).items():
            if setting.section_class:
                persist_defaults(getattr(group, name), getattr(defaults, name))
            elif setting.entry_class:
                for entry in ensure_default_entries(group, defaults, name):
                    persist_defaults(entry, setting.entry_class())
            elif not is_stored_in_handle(type(defaults), setting) and not group.is_property_set(name):
                setattr(group, name, getattr(group, name))
        if isinstance(defaults, Recipe):
            _sync_landmark_handles(group.landmarks)
            _remove_deleted_entries(group.settlements.sites, SettlementSite)
            sync_site_handles(group.settlements.sites)


def _remove_deleted_entries(entries: Any, section_type: type) -> None:
    for index in reversed(range(len(entries))):
        if HANDLE_BINDINGS[section_type].read(entries[index]) is None:
            remove_entry(entries, index)


def _sync_landmark_handles(entries: Any) -> None:
    """Remove the landmarks whose empty was deleted, and create an empty for those that a script added."""
    _remove_deleted_entries(entries, Landmark)
    for index, entry in enumerate(entries):
        if not entry.handle:
            landmark = apply_overrides(Landmark(), read_entry(entry, Landmark), f"landmarks[{index}].")
            HANDLE_BINDINGS[Landmark].write(entry, landmark)
