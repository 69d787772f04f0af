"""Operations on the scene's list of modifiers, and the handlers that keep it in step with the handles."""

import re
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ..core import InputError
from ..core.config.fields import MAX_NAME_LENGTH
from ..core.config.limits import MAX_MODIFIERS
from ..core.config.sections.modifiers import MODIFIER_KINDS, Modifier
from ..scene.data import packed_inputs
from ..scene.data.registry import DataBlockRegistry
from ..scene.data.stored_names import HANDLE_COLLECTION_KEY, SYNCED_NAME_KEY
from ..scene.viewport import terrain_surface
from . import session
from .properties import modifier_handles, recipe_binding
from .properties.modifier_regions import read_region

REFERENCE_SPAN_M = 2000.0  # The initial values of the kinds suit a world of at least this extent.


def _check_capacity(scene: Scene) -> None:
    if len(scene.landwright.modifiers) >= MAX_MODIFIERS:
        raise InputError(f"modifiers has {MAX_MODIFIERS} entries, which is the limit. Remove one first.")


def create_modifier(scene: Scene, kind: str, **values: Any) -> Modifier:
    """Return a modifier with the initial values of `kind` and an unused name, overridden by `values`."""
    factor = min(terrain_surface.get_surface(scene).grid.span_m / REFERENCE_SPAN_M, 1.0)
    initial = Modifier(kind=kind, **MODIFIER_KINDS[kind].initial_values)
    lengths: dict[str, Any] = {
        key: max(round(length_m * factor), 1.0) if (length_m := getattr(initial, key)) > 0 else length_m
        for key in ("height_m", "depth_m", "radius_m", "falloff_m")
        if key in MODIFIER_KINDS[kind].keys
    }
    name = recipe_binding.make_unique_name(values.pop("name", kind.title()), scene.landwright.modifiers)
    return Modifier(kind=kind, name=name, **dict(MODIFIER_KINDS[kind].initial_values) | lengths | values)


def add_modifier(scene: Scene, modifier: Modifier) -> Any:
    """Append `modifier`, make it the active entry, and return the entry."""
    _check_capacity(scene)
    settings = scene.landwright
    entry = recipe_binding.add_entry(settings.modifiers, modifier)
    if modifier.elevation_m is None and entry.handle:  # Ticking its checkbox then starts from the ground's height.
        entry.elevation_m = round(entry.handle.location.z)
    settings.active_modifier_index = len(settings.modifiers) - 1
    session.mark_dirty()
    return entry


def _copy_handle(scene: Scene, handle: Object) -> Object:
    handle_copy = handle.copy()
    handle_copy.data = handle.data and handle.data.copy()
    modifier_handles.ensure_collection(scene).objects.link(handle_copy)
    return handle_copy


def duplicate_modifier(scene: Scene, index: int, handle: Object | None = None) -> None:
    """Insert a copy after the entry `index`. Its handle is `handle`, or else a copy of the original's."""
    _check_capacity(scene)
    entries = scene.landwright.modifiers
    name = recipe_binding.make_unique_name(re.sub(r" \d+$", "", entries[index].name)[: MAX_NAME_LENGTH - 4], entries)
    entry, source = entries.add(), entries[index]  # Adding invalidates earlier references to entries.
    with recipe_binding.suppress_updates():
        for key in recipe_binding.list_stored_properties(entry.__class__):
            setattr(entry, key, getattr(source, key))
        for key, value in source.items():  # The stored region, and whether its files are blocked.
            entry[key] = value
        entry.name = name
    if source.mask_image:
        packed_inputs.pack_unsaved_pixels(source.mask_image)
        entry.mask_image = source.mask_image.copy()
    if source.handle:
        modifier_handles.attach_handle(entry, handle or _copy_handle(scene, source.handle))
    entries.move(len(entries) - 1, index + 1)
    session.mark_dirty()


def remove_modifier(scene: Scene, index: int) -> None:
    """Remove the entry `index`. The active entry stays active, or else its successor becomes so."""
    settings = scene.landwright
    recipe_binding.remove_entry(settings.modifiers, index)
    active_index = settings.active_modifier_index - (index < settings.active_modifier_index)
    with recipe_binding.suppress_updates():
        settings.active_modifier_index = max(min(active_index, len(settings.modifiers) - 1), 0)
    session.mark_dirty()


def snap_handles(scene: Scene) -> None:
    """Put all handles on the terrain, after it has changed."""
    terrain_surface.invalidate_surface()
    if handles := [entry.handle for entry in scene.landwright.modifiers if entry.handle]:
        modifier_handles.snap_to_terrain(scene, handles)


def _copy_shared_handles(scene: Scene) -> None:
    """Give `scene` its own handles if it is a linked copy, so that an edit in one scene leaves the other alone."""
    shared_collection = scene.get(HANDLE_COLLECTION_KEY)
    others = [other for other in bpy.data.scenes if other != scene]
    if not shared_collection or all(other.get(HANDLE_COLLECTION_KEY) != shared_collection for other in others):
        return
    entries = [entry for entry in scene.landwright.modifiers if modifier_handles.is_handle_linked(entry)]
    originals = {entry.handle for entry in entries}
    del scene[HANDLE_COLLECTION_KEY]
    for entry in entries:
        modifier_handles.attach_handle(entry, _copy_handle(scene, entry.handle))
    if shared_collection in scene.collection.children[:]:
        for member in set(shared_collection.objects) - originals:
            modifier_handles.ensure_collection(scene).objects.link(member)
        scene.collection.children.unlink(shared_collection)


def _add_duplicate_entries(scene: Scene, candidates: Iterable[Object]) -> None:
    """Add an entry for each of `candidates` that is a duplicate of a handle, and so carries that handle's name."""
    entries = scene.landwright.modifiers
    duplicates = [candidate for candidate in candidates if candidate.get(SYNCED_NAME_KEY) not in (None, candidate.name)]
    for duplicate in duplicates:
        handles = [entry.handle for entry in entries]
        names = [handle and handle.get(SYNCED_NAME_KEY) for handle in handles]
        if duplicate not in handles and duplicate[SYNCED_NAME_KEY] in names:
            duplicate_modifier(scene, names.index(duplicate[SYNCED_NAME_KEY]), duplicate)


def _sync_entry(entry: Any) -> None:
    handle = entry.handle
    if bool(handle) == modifier_handles.has_mask(entry):  # A mask was set or cleared, or a script added the entry.
        modifier_handles.set_region(entry, read_region(entry))
    elif handle and (handle.name, entry.name) != (handle.get(SYNCED_NAME_KEY), entry.get(SYNCED_NAME_KEY)):
        # Copying or appending a scene adds a suffix such as .001, which is no renaming.
        stems = {re.sub(r"\.\d+$", "", name) for name in (handle.name, handle.get(SYNCED_NAME_KEY, ""))}
        if len(stems) > 1 or not entry.name:
            entry.name = handle.name[:MAX_NAME_LENGTH]
        modifier_handles.rename_handle(entry)


def sync_entries(scene: Scene, changed_objects: Iterable[Object] = ()) -> None:
    """Follow the deletion, duplication, renaming and selection of handles."""
    settings, entries = scene.landwright, scene.landwright.modifiers
    if not (entries and scene.is_editable):
        return
    _copy_shared_handles(scene)
    try:
        _add_duplicate_entries(scene, changed_objects)
    except InputError as error:
        session.state.error = str(error)
    for index, is_deleted in reversed(list(enumerate(modifier_handles.list_deleted_flags(entries)))):
        if is_deleted:
            remove_modifier(scene, index)
        else:
            _sync_entry(entries[index])
    active_object = bpy.context.view_layer.objects.active if scene == bpy.context.scene else None
    if active_object and active_object.select_get() and SYNCED_NAME_KEY in active_object:
        active_index = next((index for index, entry in enumerate(entries) if entry.handle == active_object), None)
        if active_index not in (None, settings.active_modifier_index):
            settings.active_modifier_index = active_index


@persistent
def sync_after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    """Update the entries from the objects that `depsgraph` has evaluated, and keep moved handles on the ground."""
    if depsgraph.mode != "VIEWPORT":
        return
    updates = [update for update in depsgraph.updates if isinstance(update.id, Object)]
    objects = [update.id.original for update in updates]
    moved_objects = {
        update.id.original for update in updates if update.is_updated_geometry or update.is_updated_transform
    }
    if DataBlockRegistry(scene).get("terrain") in moved_objects:
        terrain_surface.invalidate_surface()
    sync_entries(scene, objects)
    if handles := [entry.handle for entry in scene.landwright.modifiers if entry.handle in moved_objects]:
        modifier_handles.snap_to_terrain(scene, handles)


@persistent
def sync_after_restore(*_: object) -> None:
    """Follow an undo, a redo or a file load. An undo step is stored before `sync_after_update` sees its change."""
    terrain_surface.invalidate_surface()
    sync_entries(bpy.context.scene, bpy.context.scene.objects)
