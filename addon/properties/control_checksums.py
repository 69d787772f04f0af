"""Placeholders that stand for path curves and the blockout in a recipe that is read only to detect changes."""

import zlib
from collections.abc import Iterable
from typing import Any

import bpy
import msgspec
import numpy as np
from bpy.types import Depsgraph, Object, Scene, Spline

from ...core import InputError
from ...scene.data import world_storage
from ...scene.data.mesh_arrays import read_attribute
from .handle_parent import get_path_matrix

MAX_LITERAL_POINTS = 64  # A longer polyline would slow down the validation of the recipe on each redraw.
# The properties that affect a spline's tessellation.
SPLINE_PROPERTIES = ("type", "use_cyclic_u", "resolution_u", "order_u", "use_endpoint_u", "use_bezier_u")

_mesh_checksums: dict[tuple[int, str], int] = {}  # Of evaluated meshes, by the object's `session_uid` and mode.


def _compute_checksum(arrays: Iterable[np.ndarray]) -> int:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(array.tobytes(), checksum)
    return checksum


def _read_array(items: Any, name: str, width: int, dtype: type = np.float32) -> np.ndarray:
    values: np.ndarray = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def _read_control_points(spline: Spline, matrix: np.ndarray) -> np.ndarray:
    """Return (east, north, weight) of each control point and Bezier handle. Heights do not affect a path."""
    if spline.type == "BEZIER":
        arrays = [_read_array(spline.bezier_points, name, 3) for name in ("co", "handle_left", "handle_right")]
        points = np.insert(np.vstack(arrays), 3, 1.0, axis=1)
    else:
        points = _read_array(spline.points, "co", 4)
    return np.column_stack([points[:, :3] @ matrix[:2, :3].T + matrix[:2, 3], points[:, 3]]).astype(np.float32)


def get_curve_placeholder(curve_object: Object) -> list[Any] | None:
    """Return a value for `points_m` that changes whenever the curve does, or None if it has fewer than two points.

    A short, open polyline is returned as it is. For other curves, two points encode a checksum.
    """
    splines, matrix = curve_object.data.splines, np.array(get_path_matrix(curve_object))
    arrays = [_read_control_points(spline, matrix) for spline in splines]
    if (point_count := sum(map(len, arrays))) < 2:
        return None
    is_polyline = len(splines) == 1 and splines[0].type == "POLY" and not splines[0].use_cyclic_u
    if is_polyline and point_count <= MAX_LITERAL_POINTS:
        return list(arrays[0][:, :2].tolist())
    options = np.array([repr([getattr(spline, name) for name in SPLINE_PROPERTIES]) for spline in splines])
    return [(-1.0, -1.0), tuple(map(float, divmod(_compute_checksum([*arrays, options]), 1 << 16)))]


def get_blockout_placeholder(mesh_object: Object) -> str:
    """Return a value for `heightmap.file` that changes whenever the evaluated mesh or its transform does."""
    # Evaluate first, because that calls `invalidate_checksums` for pending changes.
    evaluated = mesh_object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    if (key := (mesh_object.session_uid, mesh_object.mode)) not in _mesh_checksums:
        mesh = evaluated.to_mesh()
        arrays = [read_attribute(mesh, "position", 3)]
        if mesh.loops:
            arrays.append(_read_array(mesh.attributes[".corner_vert"].data, "value", 1, np.int32))
        _mesh_checksums.clear()
        _mesh_checksums[key] = _compute_checksum(arrays)
        evaluated.to_mesh_clear()
    return f"Blockout {_mesh_checksums[key]:08x} {_compute_checksum([np.array(evaluated.matrix_world)]):08x}"


@bpy.app.handlers.persistent
def invalidate_checksums(_: Any = None, depsgraph: Depsgraph | None = None) -> None:
    """Discard the cached checksums of the objects whose geometry `depsgraph` has updated, or all if it is None."""
    if _mesh_checksums and depsgraph:
        updated_uids = {update.id.original.session_uid for update in depsgraph.updates if update.is_updated_geometry}
        if not any(uid in updated_uids for uid, _ in _mesh_checksums):
            return
    _mesh_checksums.clear()


def _get_format_1_points(curve_object: Object) -> np.ndarray:
    """Return the subsample of control points that stands for a curve in the stored recipe of a format 1 file."""
    points = []
    for spline in curve_object.data.splines:
        points += [point.co.xyz for point in spline.points]
        points += [position for point in spline.bezier_points for position in (point.co, point.handle_right)]
    return np.array([(curve_object.matrix_world @ point).xy for point in points[:: len(points) // 64 + 1]])


def migrate_placeholders(scene: Scene) -> None:
    """In the stored recipe of a format 1 file, replace the placeholders that still match by checksums."""
    settings = scene.landwright
    if not (settings.paths or settings.heightmap.mesh) or world_storage.has_control_checksums(scene):
        return
    try:
        recipe = world_storage.load_recipe(scene)
    except InputError:  # The panel reports it.
        return
    if recipe is None:
        return
    bpy.context.evaluated_depsgraph_get()  # Updates `matrix_world`, which files do not store.
    curves = [entry.handle for entry in settings.paths if entry.handle and scene in entry.handle.users_scene]
    roads = [msgspec.structs.asdict(road) for road in recipe.paths]
    for road, curve_object in zip(roads, filter(get_curve_placeholder, curves), strict=False):
        points_m = _get_format_1_points(curve_object)
        if len(points_m) == len(road["points_m"]) and np.allclose(points_m, road["points_m"]):
            road["points_m"] = get_curve_placeholder(curve_object)
    changes: dict[str, Any] = {"paths": roads}
    if (mesh_object := settings.heightmap.mesh) and recipe.heightmap.file == mesh_object.name:
        changes["heightmap.file"] = get_blockout_placeholder(mesh_object)
    world_storage.store_recipe(scene, recipe.changed(changes))
