"""The region of a modifier entry: the values that were last assigned, combined with the state of its handle.

An empty is a disc: its location is the point, its size scales the radius and the falloff, and its Z rotation is
`rotation_deg`. A curve holds the points and `closed`. A handle's float32 values cannot hold a recipe's exactly, so a
stored value takes precedence while the handle matches it.
"""

import contextlib
import json
import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.config.limits import MAX_MODIFIER_POINTS, MAX_MODIFIERS
from ...core.config.sections.modifiers import DEFAULT_MODIFIER
from ...core.geometry.polyline import compute_arc_length_m
from ...core.numerics.array_types import FloatArray
from ...scene.data.mesh_arrays import read_array
from ...scene.data.stored_names import STORED_REGION_KEY
from .handle_parent import is_world_frame

MIN_CIRCLE_FALLOFF_RATIO, MIN_CIRCLE_RADIUS_M = 0.2, 0.01
POSITION_TOLERANCE_M, RELATIVE_TOLERANCE = 0.002, 2e-6


class Region(NamedTuple):
    points_m: tuple[tuple[float, float], ...] = DEFAULT_MODIFIER.points_m
    closed: bool = DEFAULT_MODIFIER.closed
    radius_m: float = DEFAULT_MODIFIER.radius_m
    falloff_m: float = DEFAULT_MODIFIER.falloff_m
    rotation_deg: float = DEFAULT_MODIFIER.rotation_deg
    elevations_m: str = "[]"  # JSON, as typed.

    @property
    def circle_radius_m(self) -> float:
        """The size of a disc's empty, which must stay large enough to select."""
        return max(self.radius_m, MIN_CIRCLE_FALLOFF_RATIO * self.falloff_m, MIN_CIRCLE_RADIUS_M)


def get_parent_matrix(scene: Scene, handle: Object) -> Matrix:
    """Return the transform of the parents of `handle` below the terrain or its parent.

    `matrix_world` would be out of date before the next evaluation, and is never computed for a disabled object.
    """
    if is_world_frame(scene, handle.parent):
        return Matrix()
    return get_parent_matrix(scene, handle.parent) @ handle.parent.matrix_basis @ handle.matrix_parent_inverse


def _read_curve_points(handle: Object) -> np.ndarray:
    """Return the local positions along all splines of the curve `handle`, in order."""
    curve = handle.data
    if len(splines := curve.splines) == 1 and splines[0].type == "POLY":
        return read_array(splines[0].points, "co", 4)[:, :3]
    if curve.bevel_depth or curve.extrude or curve.bevel_object:  # Its mesh is a surface, not a line.
        points = (point for spline in curve.splines for point in (*spline.points, *spline.bezier_points))
        return np.array([point.co[:3] for point in points], np.float32)
    mesh = handle.to_mesh()
    positions = read_array(mesh.vertices, "co", 3) if mesh else np.empty((0, 3), np.float32)
    handle.to_mesh_clear()
    return positions


def _resample_elevations(stored: Region, points_m: FloatArray) -> str:
    """Return one elevation for each of `points_m`. A point that `stored` has too keeps its elevation."""
    with contextlib.suppress(ValueError, TypeError):  # Validation reports malformed text.
        elevations_m, stored_m = np.array(json.loads(stored.elevations_m), float), np.array(stored.points_m)
        if elevations_m.shape == (len(stored_m),):
            arc_m, stored_arc_m = compute_arc_length_m(*points_m.T), compute_arc_length_m(*stored_m.T)
            indices, stored_indices = np.nonzero(np.abs(points_m[:, None] - stored_m).max(axis=-1) < 0.02)
            if len(indices) < 2:
                known = stored_arc_m * arc_m[-1] / max(stored_arc_m[-1], 1e-9), elevations_m
            else:
                known = arc_m[indices], elevations_m[stored_indices]
            return json.dumps(np.interp(arc_m, *known).round(2).tolist())
    return stored.elevations_m


def replace_points(stored: Region, points_m: FloatArray) -> Region:
    if len(points_m) > MAX_MODIFIER_POINTS:
        points_m = points_m[np.linspace(0, len(points_m) - 1, MAX_MODIFIER_POINTS).round().astype(int)]
    rounded_m = points_m.round(2)
    if len(points_m) == len(stored_m := np.array(stored.points_m)):
        tolerance_m = POSITION_TOLERANCE_M + RELATIVE_TOLERANCE * np.abs(stored_m).max()
        rounded_m = np.where(np.abs(points_m - stored_m) <= tolerance_m, stored_m, rounded_m)
    else:
        stored = stored._replace(elevations_m=_resample_elevations(stored, points_m))
    return stored._replace(points_m=tuple(map(tuple, rounded_m.tolist())))


def _apply_disc(stored: Region, matrix: FloatArray, display_size: float) -> Region:
    region = replace_points(stored, matrix[None, :2, 3])
    # The circle lies in the empty's XZ plane. Apply Scale moves the scale into the display size.
    factor = float(np.linalg.norm(matrix[:3, [0, 2]], axis=0).mean()) * display_size / stored.circle_radius_m
    if abs(factor - 1) > RELATIVE_TOLERANCE:
        radius_m = stored.radius_m if stored.radius_m + stored.falloff_m else MIN_CIRCLE_RADIUS_M
        region = region._replace(radius_m=round(radius_m * factor, 2), falloff_m=round(stored.falloff_m * factor, 2))
    rotation_deg = math.degrees(math.atan2(matrix[1, 0], matrix[0, 0]))
    if abs(math.remainder(rotation_deg - stored.rotation_deg, 360)) > 1e-3:
        region = region._replace(rotation_deg=round(rotation_deg, 2))
    return region._replace(closed=False)


@lru_cache(maxsize=4 * MAX_MODIFIERS)
def _resolve_region(stored_json: str, matrix: Matrix | None, shape: Any) -> Region:
    """`shape` is an empty's display size, or a curve's (local positions as bytes, whether it is cyclic)."""
    stored = Region(**json.loads(stored_json))
    stored = stored._replace(points_m=tuple((east_m, north_m) for east_m, north_m in stored.points_m))
    if matrix is None:
        return stored
    transform = np.array(matrix, float)
    if isinstance(shape, float):
        return _apply_disc(stored, transform, shape)
    if not len(positions := np.frombuffer(shape[0], np.float32).reshape(-1, 3)):
        return stored
    region = replace_points(stored, positions @ transform[:2, :3].T + transform[:2, 3])
    return region._replace(closed=shape[1] and len(positions) >= 3)


def read_region(entry: Any) -> Region:
    """Return the region of the modifier `entry`, fast enough for every entry on every redraw."""
    stored_json = entry.get(STORED_REGION_KEY, "{}")
    if not (handle := entry.handle):
        return _resolve_region(stored_json, None, None)
    matrix = handle.matrix_basis.copy()
    if handle.parent:
        matrix = get_parent_matrix(entry.id_data, handle) @ matrix
    shape = handle.empty_display_size
    if handle.type == "CURVE":
        shape = _read_curve_points(handle).tobytes(), any(spline.use_cyclic_u for spline in handle.data.splines)
    return _resolve_region(stored_json, matrix.freeze(), shape)


def store_region(entry: Any, region: Region) -> None:
    entry[STORED_REGION_KEY] = json.dumps(region._asdict())
