"""Create, update, select and remove the viewport objects of modifier entries. An entry with a mask has none."""

import math
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Object, Scene
from mathutils import Euler, Matrix

from ...core.config.sections.modifiers import MODIFIER_KINDS, Modifier
from ...core.numerics.array_types import FloatArray
from ...scene.data.mesh_arrays import read_array
from ...scene.data.stored_names import HANDLE_COLLECTION_KEY, HAS_HANDLE_KEY, SYNCED_NAME_KEY
from ...scene.viewport import terrain_surface
from .. import session
from .handle_parent import attach_to_terrain
from .modifier_regions import Region, get_parent_matrix, read_region, store_region

SNAP_TOLERANCE_M = 0.05


def is_handle_linked(entry: Any) -> bool:
    return entry.handle is not None and entry.id_data.objects.get(entry.handle.name) == entry.handle


def is_handle_deleted(entry: Any) -> bool:
    return HAS_HANDLE_KEY in entry and not is_handle_linked(entry)


def list_deleted_flags(entries: Any) -> list[bool]:
    """Return `is_handle_deleted` for each of `entries`. A lookup in a scene's objects takes linear time."""
    scene_objects = set(entries.id_data.objects)
    return [HAS_HANDLE_KEY in entry and entry.handle not in scene_objects for entry in entries]


def has_mask(entry: Any) -> bool:
    return bool(entry.mask_image or entry.mask) and "mask" in MODIFIER_KINDS[entry.kind].keys


def ensure_collection(scene: Scene) -> Collection:
    """Return the collection of the scene's handles, creating and linking it if needed."""
    if not (collection := scene.get(HANDLE_COLLECTION_KEY)):
        collection = scene[HANDLE_COLLECTION_KEY] = bpy.data.collections.new("Landwright Modifiers")
        collection.hide_render = True
    if collection not in scene.collection.children_recursive:
        scene.collection.children.link(collection)
    return collection


def create_poly_curve(name: str, points_m: FloatArray, is_closed: bool = False) -> bpy.types.Curve:
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions, spline = "3D", curve.splines.new("POLY")
    spline.points.add(len(points_m) - 1)
    spline.points.foreach_set("co", [value for point in points_m for value in (*point, 0.0, 1.0)])
    spline.use_cyclic_u = is_closed
    return curve


def attach_handle(entry: Any, handle: Object) -> None:
    """Make `handle` the handle of `entry`, and give it the entry's name."""
    entry.handle, entry[HAS_HANDLE_KEY] = handle, True
    rename_handle(entry)


def rename_handle(entry: Any) -> None:
    """Record both names, which differ if another object has the entry's, so that a later change of either shows."""
    entry.handle.name = entry[SYNCED_NAME_KEY] = entry.name
    entry.handle[SYNCED_NAME_KEY] = entry.handle.name


def _set_disc_transform(entry: Any, region: Region) -> None:
    handle, parent_matrix = entry.handle, get_parent_matrix(entry.id_data, entry.handle)
    location = (*region.points_m[0], (parent_matrix @ handle.location).z)
    rotation = Euler((math.pi / 2, 0.0, math.radians(region.rotation_deg)))
    handle.empty_display_size = 1.0
    handle.matrix_basis = parent_matrix.inverted_safe() @ Matrix.LocRotScale(
        location, rotation, (region.circle_radius_m,) * 3
    )


def set_region(entry: Any, region: Region) -> None:
    """Replace the region and the handle of `entry`."""
    scene, points_m = entry.id_data, np.array(region.points_m)
    remove_handle(entry)
    store_region(entry, region)
    if has_mask(entry):
        return
    center_m = points_m.mean(axis=0).round()
    curve = create_poly_curve(entry.name, points_m - center_m, region.closed) if len(points_m) > 1 else None
    handle = bpy.data.objects.new(entry.name, curve)
    handle.show_in_front = handle.hide_render = True
    handle.location.xy, handle.lock_location, handle.lock_rotation = center_m, (False, False, True), (True, True, False)
    attach_to_terrain(scene, [handle])
    ensure_collection(scene).objects.link(handle)
    attach_handle(entry, handle)
    if not curve:
        handle.empty_display_type = "CIRCLE"
        _set_disc_transform(entry, region)
    snap_to_terrain(scene, [handle])


def remove_handle(entry: Any) -> None:
    """Remove the handle of `entry`, unless another scene uses it. The entry keeps its region."""
    scene, handle = entry.id_data, entry.handle
    store_region(entry, read_region(entry))
    entry.handle = None
    entry.pop(HAS_HANDLE_KEY, None)
    if handle and set(handle.users_scene) <= {scene}:
        curve = handle.data
        bpy.data.objects.remove(handle)
        if curve and not curve.users:
            bpy.data.curves.remove(curve)


def read_modifier(entry: Any) -> dict[str, Any] | None:
    return None if is_handle_deleted(entry) else {"points_m": read_region(entry).points_m}


def write_modifier(entry: Any, modifier: Modifier) -> None:
    set_region(entry, read_region(entry)._replace(points_m=modifier.points_m))


def make_region_accessors(name: str) -> dict[str, Any]:
    """Return the `get` and `set` callbacks of the property for the field `name` of `Region`."""

    def set_value(entry: Any, value: Any) -> None:
        if name == "elevations_m" and not value.lstrip().startswith("["):  # The brackets need not be typed.
            value = f"[{value}]"
        store_region(entry, region := read_region(entry)._replace(**{name: value}))
        if entry.handle and entry.handle.type == "EMPTY":
            _set_disc_transform(entry, region)
        elif entry.handle and name == "closed":
            for spline in entry.handle.data.splines:
                spline.use_cyclic_u = value
        session.mark_dirty()

    def get_value(entry: Any) -> Any:
        return getattr(read_region(entry), name)

    return {
        "get": get_value,
        "set": lambda entry, value: None if value == get_value(entry) else set_value(entry, value),
    }


def snap_to_terrain(scene: Scene, handles: Iterable[Object]) -> None:
    """Move the origins of `handles`, and the points of upright poly splines, vertically onto the terrain."""
    surface, splines, spline_positions_m = terrain_surface.get_surface(scene), [], []
    handles = [
        handle
        for handle in handles
        if handle.mode == "OBJECT" and not handle.animation_data and get_parent_matrix(scene, handle).is_identity
    ]
    origins_m = np.array([handle.location[:2] for handle in handles]).reshape(-1, 2)
    for handle, height_m in zip(handles, surface.sample_height_m(origins_m).tolist(), strict=True):
        if abs(height_m - handle.location.z) > SNAP_TOLERANCE_M:
            handle.location.z = height_m
        matrix = handle.matrix_basis
        if handle.type == "CURVE" and handle.data.users == 1 and matrix.col[2].xy.length < 1e-6 < abs(matrix[2][2]):
            for spline in handle.data.splines:
                points = read_array(spline.points, "co", 4)
                splines.append((spline, points, matrix[2][2]))
                spline_positions_m.append(points[:, :3] @ np.array(matrix.to_3x3()).T + matrix.translation[:])
    if not splines:
        return
    positions_m = np.vstack(spline_positions_m)  # One call samples all splines in the time of one.
    all_offsets_m = surface.sample_height_m(positions_m[:, :2]) - positions_m[:, 2]
    split_indices = np.cumsum(list(map(len, spline_positions_m)))[:-1]
    for (spline, points, z_scale), offsets_m in zip(splines, np.split(all_offsets_m, split_indices), strict=True):
        if np.abs(offsets_m).max(initial=0.0) > SNAP_TOLERANCE_M:
            points[:, 2] += offsets_m / z_scale
            spline.points.foreach_set("co", points.ravel())
            spline.id_data.update_tag()


def select_object(context: Context, handle: Object | None) -> None:
    """Make `handle` the only selected object and the active one. A hidden handle counts as None."""
    context.view_layer.update()  # Otherwise a new object has no base.
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    is_selectable = handle is not None and handle.visible_get()
    context.view_layer.objects.active = handle if is_selectable else None
    if handle and is_selectable:
        handle.select_set(True)


def get_active_entry(settings: Any) -> Any:
    """Return the entry that is highlighted in the list, or None."""
    entries, index = settings.modifiers, settings.active_modifier_index
    return entries[index] if 0 <= index < len(entries) else None


def select_active_handle(settings: Any, context: Context) -> None:
    """Select the handle of the active entry, unless it is selected already or another task's mode is active."""
    entry, active_object = get_active_entry(settings), context.view_layer.objects.active
    if settings.id_data != context.scene or not entry:
        return
    if entry.handle and entry.handle == active_object and active_object.select_get():
        return
    if context.mode == "EDIT_CURVE":
        bpy.ops.object.mode_set(mode="OBJECT")
    if context.mode == "OBJECT":
        select_object(context, entry.handle)
