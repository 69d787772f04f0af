"""Conversion of a raster's map coordinates to meters on the ground."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from affine import Affine

from .base import FileFormatError
from .raster_source import RasterSource

MAX_CELL_DEG = 0.1  # Without a CRS, a smaller cell at a valid longitude and latitude may be in degrees.
MAX_UNCORRECTED_SCALE_ERROR = 0.01  # Survey projections such as UTM keep their nominal cell size.
MAX_UNCORRECTED_SHEAR = 0.03
EARTH_RADIUS_RANGE_M = (6.3e6, 6.4e6)
# The PROJ parameters that define a projection. None of them names a file.
SAFE_PARAMETER_PATTERN = re.compile(
    r"(o_)?(proj|lat_\w+|lon_\w+)|[xyk]_0|lonc|alpha|gamma|no_uoff|zone|south|units|to_meter|axis|sweep|ellps|rf|[Rabfhkmn]"
)
ELLIPSOID_PARAMETERS = ("ellps", "R", "a", "b", "rf", "f")


@dataclass(frozen=True)
class GroundGeometry:
    """The shape of a raster's cells on the ground, measured at its center."""

    cell_m: tuple[float, float]  # Along a row, and perpendicular to it.
    crs: Any = None  # The declared or inferred CRS, if the coordinates are valid in it.
    shear: float = 0.0  # The offset along the row from one row to the next, in cells.
    map_unit_m: float = 1.0
    is_on_earth: bool = False
    notes: tuple[str, ...] = ()


def measure_ground_geometry(source: RasterSource) -> GroundGeometry | None:
    """Return the ground geometry of `source`, or None if it has no transform."""
    if (transform := source.transform) is None:
        return None
    cell_size = _compute_length(transform.a, transform.d), _compute_length(transform.b, transform.e)
    if not all(0 < side < 1e9 for side in cell_size) or not all(map(math.isfinite, transform)):
        raise FileFormatError(f"its cell size of {cell_size[0]:g} x {cell_size[1]:g} is impossible")
    geometry, crs = GroundGeometry(cell_size), source.crs
    center = transform @ (source.column_count / 2, source.row_count / 2)
    if crs is None and _is_in_degrees(source, cell_size, center):
        from rasterio.crs import CRS

        crs = CRS.from_epsg(4326)
    if crs is not None and crs.is_geographic:
        degree_transform = Affine.scale(round(math.degrees(crs.units_factor[1]), 12)) @ transform
        longitude, latitude = degree_transform @ (source.column_count / 2, source.row_count / 2)
        if abs(longitude) > 540 or abs(latitude) + abs(degree_transform.e) * (source.row_count - 2) / 2 > 90:
            geometry = replace(geometry, notes=("cells read in meters, as its CRS in degrees cannot be right",))
        elif measured := _measure_cell(source, degree_transform, crs):
            geometry = replace(measured, notes=("cells converted from degrees",))
        else:
            raise FileFormatError("its geographic CRS has no usable ellipsoid")
    elif crs is not None:
        geometry = _measure_projected_cell(source, transform, crs, cell_size)
    if transform.b or transform.d:
        geometry = replace(geometry, notes=(*geometry.notes, "the grid is rotated from north and stays so"))
    return geometry


def _is_in_degrees(source: RasterSource, cell_size: tuple[float, float], center: tuple[float, float]) -> bool:
    """Tell degrees from a close-range survey in local meters, whose cells are whole millimeters."""
    cell = cell_size[0]
    is_local_survey = cell >= 0.01 and math.isclose(cell, round(cell, 3)) and cell * source.column_count > 4
    return cell < MAX_CELL_DEG and abs(center[0]) <= 360 and abs(center[1]) < 90 and not is_local_survey


def _measure_projected_cell(
    source: RasterSource, transform: Affine, crs: Any, cell_size: tuple[float, float]
) -> GroundGeometry:
    unit_name, unit_m = crs.units_factor
    nominal_cell_m = cell_size[0] * unit_m, cell_size[1] * unit_m
    notes: tuple[str, ...] = (f"cells converted from the unit {unit_name}",) if unit_m != 1 else ()
    geometry = (crs.is_projected and _measure_cell(source, transform, crs)) or GroundGeometry(nominal_cell_m, crs)
    if geometry.shear or np.abs(np.divide(geometry.cell_m, nominal_cell_m) - 1).max() > MAX_UNCORRECTED_SCALE_ERROR:
        return replace(geometry, map_unit_m=unit_m, notes=(*notes, "the projection's distortion removed"))
    return replace(geometry, cell_m=nominal_cell_m, map_unit_m=unit_m, notes=notes)


def _measure_cell(source: RasterSource, transform: Affine, crs: Any) -> GroundGeometry | None:
    """Measure the center cell in geocentric coordinates. Return None if PROJ cannot invert `crs` there."""
    from rasterio import Env, warp
    from rasterio.crs import CRS

    from .gdal_dataset import GDAL_ERRORS

    column, row = source.column_count / 2, source.row_count / 2
    x, y = transform @ (column + np.array([-0.5, 0.5, 0, 0]), row + np.array([0, 0, -0.5, 0.5]))
    try:
        with Env():
            # Without a datum or a grid, PROJ has no reason to open a file or the network.
            parameters = {
                name: value for name, value in crs.to_dict().items() if SAFE_PARAMETER_PATTERN.fullmatch(name)
            }
            if not parameters.keys() & ELLIPSOID_PARAMETERS:
                parameters["ellps"] = "WGS84"
            ellipsoid = {name: value for name, value in parameters.items() if name in ELLIPSOID_PARAMETERS}
            geocentric_crs = CRS.from_dict(proj="geocent", **ellipsoid)
            points_m = np.array(warp.transform(CRS.from_dict(parameters), geocentric_crs, x, y, np.zeros(4))).T
    except GDAL_ERRORS:
        return None
    column_step_m, row_step_m = points_m[1] - points_m[0], points_m[3] - points_m[2]
    if not (np.isfinite(points_m).all() and column_step_m.any()):
        return None
    shear = float(row_step_m @ column_step_m / (column_step_m @ column_step_m))
    steps_m = column_step_m, row_step_m - shear * column_step_m
    # Rounded, because math libraries differ in the last bits.
    width_m, depth_m = (float(f"{np.linalg.norm(step_m):.6g}") for step_m in steps_m)
    return GroundGeometry(
        (width_m, depth_m),
        crs,
        round(shear, 4) if abs(shear) * width_m > MAX_UNCORRECTED_SHEAR * depth_m else 0.0,
        is_on_earth=bool(EARTH_RADIUS_RANGE_M[0] < np.linalg.norm(points_m[0]) < EARTH_RADIUS_RANGE_M[1]),
    )


def _compute_length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)  # hypot differs between math libraries.
