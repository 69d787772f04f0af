"""The settlements' centers: the automatic ones with the user's changes, on dry ground."""

from dataclasses import dataclass, replace

import numpy as np

from ..config.schema import format_suggestion
from ..config.sections.settlements import SettlementSettings
from ..numerics.array_types import FloatArray
from ..raster.distance_transform import compute_distance_transform
from .parameters import POSITION_DECIMALS, WATER_CLEARANCE_M, RoadParameters
from .planning_surface import WET, PlanningSurface
from .toponyms import SETTLEMENT_NAME_PURPOSE, make_names

MAX_SHIFT_M = 250.0  # From a wet position to dry ground.
MAX_SHIFT_CELLS = 12.0
DRY_RADIUS_M, DRY_RADIUS_CELLS = 19.0, 1.5
LOT_RING_CELLS, MAX_LOT_RING_M = 4.0, 44.0  # On a coarser grid, the first houses stand farther from the center.


@dataclass(frozen=True)
class Site:
    name: str
    kind: str
    x_m: float
    z_m: float
    y_m: float = 0.0  # Set by `place_site`.

    @property
    def point(self) -> FloatArray:
        return np.array([self.x_m, self.y_m, self.z_m])


def apply_site_entries(
    seed: int, automatic_sites: list[Site], settings: SettlementSettings, parameters: RoadParameters
) -> tuple[list[Site], list[str]]:
    """Return the sites after `settlements.sites`, and notes on the entries that have no effect."""
    entries, automatic_count = settings.sites, settings.count
    sites: dict[object, Site] = {site.name.lower(): site for site in automatic_sites}
    user_names = {entry.name.lower() for entry in entries}
    names = make_names(seed, SETTLEMENT_NAME_PURPOSE, automatic_count + 2 * len(entries))[automatic_count:]
    spare_names, notes = (name for name in names if name.lower() not in user_names), []
    if len(automatic_sites) < automatic_count:
        notes.append(f"settlements.count = {automatic_count}: the land has room for only {len(automatic_sites)}.")
    for index, entry in enumerate(entries):
        key, spare_name = (entry.replaces or entry.name).lower(), next(spare_names)
        original = sites.get(key)
        if original is None and (entry.replaces or entry.action != "place"):
            missing_name = entry.replaces or entry.name
            suggestion = format_suggestion(missing_name, [site.name for site in automatic_sites])
            notes.append(f"settlements.sites[{index}]: no automatic settlement is named {missing_name!r}.{suggestion}")
        name = entry.name or (original.name if original else spare_name)
        x_m, z_m = parameters.to_export_position_m(entry.east_m, entry.north_m)
        if entry.action == "place" and not (0 < x_m < parameters.size_m[0] and 0 < z_m < parameters.size_m[1]):
            notes.append(f"settlements.sites[{index}]: {name} is outside the world, and is omitted.")
        elif entry.action == "place":
            sites[key if original else index] = Site(name, entry.kind, x_m, z_m)
        elif original and entry.action == "rename":
            sites[key] = replace(original, name=name)
        elif original:
            del sites[key]
    # An automatic settlement yields its name to an entry that replaces another one.
    return [
        replace(site, name=f"Old {site.name}") if site in automatic_sites and _is_name_taken(site, sites) else site
        for site in sites.values()
    ], notes


def _is_name_taken(site: Site, sites: dict[object, Site]) -> bool:
    return any(other is not site and other.name.lower() == site.name.lower() for other in sites.values())


def place_site(site: Site, surface: PlanningSurface, parameters: RoadParameters) -> Site | None:
    """Return `site` with its height, at the nearest position where roads can meet, or None if there is none."""
    lot_ring_m = min(LOT_RING_CELLS * parameters.cell_m, MAX_LOT_RING_M)
    dry_radius_m = max(DRY_RADIUS_M, DRY_RADIUS_CELLS * parameters.cell_m, lot_ring_m)
    max_shift_m = max(MAX_SHIFT_M, MAX_SHIFT_CELLS * parameters.cell_m)
    window = surface.crop_around(site.x_m, site.z_m, max_shift_m + 2.0 * dry_radius_m)
    east_m, south_m = (axis_m.astype(np.float64) for axis_m in window.grid.get_positions_m())
    is_usable = compute_distance_transform(window.flags & WET > 0) * window.grid.cell_m > dry_radius_m
    is_usable &= surface.grid.compute_border_distance_m(east_m, south_m) > dry_radius_m
    x_m, z_m = np.array([site.x_m]), np.array([site.z_m])
    if not is_usable[window.grid.find_nearest_samples(x_m, z_m)][0]:
        distance_m2 = np.where(is_usable, np.square(east_m - x_m) + np.square(south_m - z_m), np.inf)
        if distance_m2.min() > (max_shift_m + dry_radius_m) ** 2:
            return None
        x_m, z_m = (axis_m.ravel()[[distance_m2.argmin()]].round(POSITION_DECIMALS) for axis_m in (east_m, south_m))
    y_m = max(surface.sample_height_m(x_m, z_m)[0], surface.sample_water_level_m(x_m, z_m)[0] + WATER_CLEARANCE_M)
    return replace(site, x_m=float(x_m[0]), z_m=float(z_m[0]), y_m=round(float(y_m), POSITION_DECIMALS))
