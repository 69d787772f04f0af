"""The empties through which the user moves the entries of `settlements.sites`."""

from typing import Any

import bpy

from ...core.config.sections.settlements import SettlementSite
from ...scene.data.stored_names import HAS_HANDLE_KEY, SYNCED_NAME_KEY
from . import modifier_handles
from .handle_parent import attach_to_terrain

HANDLE_RADII_M = {"hamlet": 40.0, "village": 80.0, "town": 120.0, "castle": 50.0}


def _get_name(entry: Any) -> str:
    """Return the name of `entry`, or that of its handle if the user has renamed the handle since they were synced."""
    handle = entry.handle
    is_renamed = handle and handle.name != handle.get(SYNCED_NAME_KEY) and entry.name == entry.get(SYNCED_NAME_KEY)
    return str(handle.name if is_renamed else entry.name)


def read_site(entry: Any) -> dict[str, Any] | None:
    """Deleting a handle deletes its settlement, even if that was an automatic one."""
    if modifier_handles.is_handle_deleted(entry):
        return {"action": "delete", "name": ""} if entry.replaces else None
    return {"name": _get_name(entry)}


def _sync_handle(entry: Any) -> None:
    if entry.action == "place" and HAS_HANDLE_KEY not in entry:
        handle = bpy.data.objects.new("Settlement", None)
        handle.location.xy, handle.empty_display_type = (entry.east_m, entry.north_m), "SPHERE"
        handle.show_in_front = handle.show_name = handle.hide_render = True
        handle.lock_rotation = handle.lock_scale = (True, True, True)
        modifier_handles.ensure_collection(entry.id_data).objects.link(handle)
        attach_to_terrain(entry.id_data, [handle])
        entry.handle, entry[HAS_HANDLE_KEY] = handle, True
    if modifier_handles.is_handle_linked(entry):
        if entry.name != (name := _get_name(entry)):
            entry.name = name
        entry[SYNCED_NAME_KEY], entry.handle.name = name, name or entry.replaces or entry.kind.title()
        entry.handle[SYNCED_NAME_KEY], entry.handle.empty_display_size = entry.handle.name, HANDLE_RADII_M[entry.kind]


def write_site(entry: Any, _: SettlementSite) -> None:
    _sync_handle(entry)


def sync_site_handles(entries: Any) -> None:
    """Create the missing handles, and give each handle and its entry the same name."""
    for entry in entries:
        _sync_handle(entry)
