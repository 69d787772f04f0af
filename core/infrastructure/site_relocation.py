"""Moves the automatic settlements that a landmark covers to the nearest gentle ground beside it."""

from dataclasses import replace

import numpy as np

from ..config.sections.landmarks import Landmark
from ..numerics.array_types import BoolArray, FloatArray
from ..raster.distance_transform import compute_distance_transform
from ..raster.filters import apply_gaussian_blur, compute_slope
from .parameters import POSITION_DECIMALS, RoadParameters
from .planning_surface import WET, PlanningSurface
from .site_selection import GENTLE_SLOPES, MIN_SPACING_M, SITE_RADIUS_M
from .sites import Site

CLEARANCE_RADII = 1.3  # From the center of a landmark: its foot is gentle there.
SEARCH_MARGIN_M = 600.0
SLOPE_COST_M = 6000.0  # The distance that a slope of 1 is worth.

type Disc = tuple[float, float, float]  # x, z and the radius, in meters.


def _find_covered(discs: list[Disc], x_m: FloatArray, z_m: FloatArray) -> BoolArray:
    is_covered = np.zeros(x_m.shape, bool)
    for center_x_m, center_z_m, radius_m in discs:
        is_covered |= np.square(x_m - center_x_m) + np.square(z_m - center_z_m) < radius_m * radius_m
    return is_covered


def _find_nearby_site(site: Site, radius_m: float, excluded: list[Disc], surface: PlanningSurface) -> Site | None:
    window = surface.crop_around(site.x_m, site.z_m, radius_m)
    cell_m, (x_m, z_m) = window.grid.cell_m, (axis_m.astype(np.float64) for axis_m in window.grid.get_positions_m())
    is_usable = compute_distance_transform(window.flags & WET > 0) * cell_m > SITE_RADIUS_M
    is_usable &= (surface.grid.compute_border_distance_m(x_m, z_m) > SITE_RADIUS_M) & ~_find_covered(excluded, x_m, z_m)
    if not is_usable.any():
        return None
    slope = apply_gaussian_blur(compute_slope(window.height_m, cell_m), max(SITE_RADIUS_M / cell_m, 1.0))
    cost_m = np.sqrt(np.square(x_m - site.x_m) + np.square(z_m - site.z_m))
    cost_m += SLOPE_COST_M * np.maximum(slope - GENTLE_SLOPES[0], 0.0)
    best = np.where(is_usable, cost_m, np.inf).argmin()
    new_x_m, new_z_m = (round(float(axis_m.flat[best]), POSITION_DECIMALS) for axis_m in (x_m, z_m))
    return replace(site, x_m=new_x_m, z_m=new_z_m)


def relocate_sites(
    entries: tuple[list[Site], list[str]], automatic_sites: list[Site], landmarks: tuple[Landmark, ...],
    unedited_surface: PlanningSurface, parameters: RoadParameters,
) -> tuple[list[Site], list[str]]:  # fmt: skip
    """Return the sites and notes `entries` after the moves. They depend on no other edit."""
    discs = {
        index: (*parameters.to_export_position_m(landmark.east_m, landmark.north_m), landmark.radius_m)
        for index, landmark in enumerate(landmarks)
        if landmark.kind != "site"
    }
    clearances = [(x_m, z_m, CLEARANCE_RADII * radius_m + SITE_RADIUS_M) for x_m, z_m, radius_m in discs.values()]
    spacing_m = max(MIN_SPACING_M, 1.5 * parameters.min_site_distance_m)
    automatic_positions_m = {(site.x_m, site.z_m) for site in automatic_sites}
    sites, notes = list[Site | None](entries[0]), list(entries[1])
    for index, site in enumerate(entries[0]):
        covering = [key for key, disc in discs.items() if _find_covered([disc], *site.point[::2, None])[0]]
        if not covering or (site.x_m, site.z_m) not in automatic_positions_m:
            continue
        excluded = clearances + [(other.x_m, other.z_m, spacing_m) for other in sites if other and other is not site]
        radius_m = CLEARANCE_RADII * max(discs[key][2] for key in covering) + SEARCH_MARGIN_M
        sites[index] = _find_nearby_site(site, radius_m, excluded, unedited_surface)
        if sites[index] is None:
            notes.append(
                f"{site.name} is omitted: landmarks[{covering[0]}] covers it, at "
                f"{parameters.format_position(site.x_m, site.z_m)}, and there is no dry ground beside that."
            )
    return [site for site in sites if site], notes
