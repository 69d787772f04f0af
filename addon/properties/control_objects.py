"""Handles: data-blocks through which the user edits a list entry.

A landmark's handle is an empty, a road's is a curve, and a color ramp's is a node tree. A modifier's are in
`modifier_handles`, and a settlement's in `settlement_handles`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Node, Object

from ...core import World
from ...core.config.fields import MAX_NAME_LENGTH
from ...core.config.limits import MAX_PATH_POINTS
from ...core.config.sections.biomes import ColorRamp
from ...core.config.sections.landmarks import Landmark
from ...core.config.sections.modifiers import Modifier
from ...core.config.sections.roads import Road
from ...core.config.sections.settlements import SettlementSite
from ...core.numerics.array_types import FloatArray
from ...scene.data.stored_names import FALLBACK_VALUE_PREFIX, HAS_HANDLE_KEY, STORED_REGION_KEY, UPGRADE_HANDLE_NAME_KEY
from . import modifier_handles, settlement_handles
from .control_checksums import get_curve_placeholder
from .handle_parent import attach_to_terrain, get_path_matrix
from .modifier_handles import is_handle_linked

DEFAULT_HANDLE_NAME = re.compile(r"(Volcano|Mesa|Peak|Crater|Site|Empty|(B[eé]zier|Nurbs)?(Path|Curve|Circle))(\.\d+)?")
# Landmark settings that are stored in the empty's transform: the vector property and its component indices.
LANDMARK_TRANSFORM_FIELDS = {
    "east_m": ("location", [0]),
    "north_m": ("location", [1]),
    "radius_m": ("scale", [0, 1, 2]),
}


@dataclass(frozen=True)
class HandleBinding:
    """Binds a type of list entry to the data-block in its `handle` property, whose values take precedence."""

    pointer_options: dict[str, Any]  # Keyword arguments of the PointerProperty.
    read: Callable[[Any], dict[str, Any] | None]  # Returns None if the user has deleted the handle.
    write: Callable[[Any, Any], None]


def _create_handle_object(entry: Any, name: str, data: Any) -> None:
    entry.handle = bpy.data.objects.new(name, data)
    entry.handle.show_in_front = True
    entry.id_data.collection.objects.link(entry.handle)
    entry[HAS_HANDLE_KEY] = True


def _read_name(entry: Any) -> dict[str, Any]:
    """An entry without a name takes that of its handle, if the user has renamed it."""
    if entry.name or not entry.handle or DEFAULT_HANDLE_NAME.fullmatch(entry.handle.name):
        return {}
    if entry.handle.name == entry.get(UPGRADE_HANDLE_NAME_KEY):
        return {}
    return {"name": entry.handle.name[:MAX_NAME_LENGTH]}


def _read_landmark(entry: Any) -> dict[str, Any] | None:
    return None if modifier_handles.is_handle_deleted(entry) else _read_name(entry)


def _write_landmark(entry: Any, landmark: Landmark) -> None:
    if not is_handle_linked(entry):
        _create_handle_object(entry, landmark.kind.title(), None)
        entry.handle.empty_display_type, entry.handle.show_name = "CIRCLE", True
        entry.handle.rotation_euler.x, entry.handle.lock_rotation = np.pi / 2, (True, True, True)
        attach_to_terrain(entry.id_data, [entry.handle])
    for name in LANDMARK_TRANSFORM_FIELDS:
        setattr(entry, name, getattr(landmark, name))


def make_transform_accessors(name: str, default: float) -> dict[str, Any]:
    """Return the `get` and `set` callbacks that store the landmark setting `name` in the empty's transform."""
    vector_name, axes = LANDMARK_TRANSFORM_FIELDS[name]

    def get_value(entry: Any) -> float:
        value = (
            getattr(entry.handle, vector_name)[axes[0]]
            if entry.handle
            else entry.get(FALLBACK_VALUE_PREFIX + name, default)
        )
        return float(abs(value) if vector_name == "scale" else value)

    def set_value(entry: Any, value: float) -> None:
        entry[FALLBACK_VALUE_PREFIX + name] = value
        for axis in axes if entry.handle else ():
            getattr(entry.handle, vector_name)[axis] = value

    return {"get": get_value, "set": set_value}


def snap_landmarks_to_terrain(entries: Any, world: World) -> None:
    """Move each landmark's empty vertically onto the terrain."""
    width_m, depth_m = world.grid.size_m
    for empty in (entry.handle for entry in entries if is_handle_linked(entry)):
        x, z = np.array([[empty.location.x + width_m / 2], [depth_m / 2 - empty.location.y]])
        empty.location.z = float(world.grid.sample_bilinear(world.height_m, x, z)[0])


def _read_road(entry: Any) -> dict[str, Any] | None:
    """Read only a placeholder for the points, which is fast and sufficient for change detection."""
    points_m = is_handle_linked(entry) and get_curve_placeholder(entry.handle)
    return {"points_m": points_m} | _read_name(entry) if points_m else None


def _write_road(entry: Any, road: Road) -> None:
    _create_handle_object(entry, "Path", modifier_handles.create_poly_curve("Path", np.array(road.points_m)))
    attach_to_terrain(entry.id_data, [entry.handle])


def curve_to_polylines(curve_object: Object) -> list[FloatArray]:
    """Return each spline as Blender tessellates it without bevel: at most MAX_PATH_POINTS rows of (east, north)."""
    curve_object.update_from_editmode()
    temporary_object = bpy.data.objects.new("Landwright Line", curve := curve_object.data.copy())
    try:
        curve.dimensions, curve.bevel_depth, curve.extrude, curve.offset, curve.bevel_object = "3D", 0.0, 0.0, 0.0, None
        mesh, matrix = temporary_object.to_mesh(), get_path_matrix(curve_object)
        points = np.array([(matrix @ vertex.co).xy for vertex in mesh.vertices]).reshape(-1, 2)
        polylines: list[list[int]] = []
        for start, end in (edge.vertices[:] for edge in mesh.edges):
            if not polylines or polylines[-1][-1] != start:
                polylines.append([start])
            polylines[-1].append(end)
    finally:
        bpy.data.objects.remove(temporary_object)
        bpy.data.curves.remove(curve)
    return [points[[*indices[: -1 : len(indices) // (MAX_PATH_POINTS - 1) + 1], indices[-1]]] for indices in polylines]


def get_ramp_node(entry: Any) -> Node | None:
    """Return the Color Ramp node in the handle of `entry`, or None."""
    return next((node for node in entry.handle.nodes if node.type == "VALTORGB"), None) if entry.handle else None


def _read_ramp(entry: Any) -> dict[str, Any] | None:
    if (node := get_ramp_node(entry)) is None:
        return {}
    color_ramp = node.color_ramp
    stops = [(element.position, *element.color[:3]) for element in color_ramp.elements]
    if (color_ramp.color_mode, color_ramp.interpolation) != ("RGB", "LINEAR"):
        stops = [(step / 31, *color_ramp.evaluate(step / 31)[:3]) for step in range(32)]
    return {"stops": np.clip(stops, 0.0, 1.0).tolist()}


def _write_ramp(entry: Any, ramp: ColorRamp) -> None:
    entry.handle = bpy.data.node_groups.new(".Landwright Ramp", "ShaderNodeTree")
    elements = entry.handle.nodes.new("ShaderNodeValToRGB").color_ramp.elements
    elements.remove(elements[1])
    for index, (position, *color) in enumerate(sorted(ramp.stops)):
        element = elements.new(position) if index else elements[0]
        element.position, element.color = position, (*color, 1.0)


def remove_handle(entry: Any) -> None:
    """Remove or unlink the handle of `entry` before the entry is deleted. The curve of a path is kept."""
    handle = getattr(entry, "handle", None)
    if STORED_REGION_KEY in entry:
        modifier_handles.remove_handle(entry)
    elif isinstance(handle, Object) and handle.type == "EMPTY" and set(handle.users_scene) <= {entry.id_data}:
        bpy.data.objects.remove(handle)
    elif isinstance(handle, Object) and handle.type == "EMPTY" and handle.name in entry.id_data.collection.objects:
        entry.id_data.collection.objects.unlink(handle)
    elif isinstance(handle, bpy.types.NodeTree) and handle.users == 1:
        bpy.data.node_groups.remove(handle)


HANDLE_BINDINGS: dict[type, HandleBinding] = {
    Landmark: HandleBinding({"type": Object, "name": "Empty"}, _read_landmark, _write_landmark),
    Road: HandleBinding(
        {"type": Object, "name": "Curve", "poll": lambda _, candidate: candidate.type == "CURVE"},
        _read_road,
        _write_road,
    ),
    Modifier: HandleBinding(
        {"type": Object, "name": "Handle"}, modifier_handles.read_modifier, modifier_handles.write_modifier
    ),
    SettlementSite: HandleBinding(
        {"type": Object, "name": "Empty"}, settlement_handles.read_site, settlement_handles.write_site
    ),
    ColorRamp: HandleBinding({"type": bpy.types.NodeTree, "name": "Ramp"}, _read_ramp, _write_ramp),
}
