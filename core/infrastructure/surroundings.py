"""What the layout of one settlement depends on: its site, the ground and the roads around it, and its neighbors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..numerics.jit import compile_kernel, hash_coordinates
from .alignments import Alignment, find_runs
from .network_planning import NetworkPlan
from .parameters import RoadParameters
from .planning_surface import PlanningSurface, flatten_positions
from .sites import Site


@dataclass(frozen=True)
class SettlementStyle:
    radius_m: float  # Of the built area.
    farmland_radius_m: float
    square_radius_m: float
    max_street_count: int
    garden_m: tuple[float, float]  # Free ground beside a house, at the center and at the edge.
    inner_houses: tuple[str, ...]
    outer_houses: tuple[str, ...]
    landmarks: tuple[tuple[str, float], ...]  # The asset and its preferred distance from the center, in radii.


COTTAGES = ("House_Cottage_A", "House_Cottage_B", "House_Cottage_C", "House_Farm_A", "House_Farm_A", "Barn")
VILLAGE_HOUSES = ("House_Timber_A", "House_Timber_B", "House_Stone_A", "House_Cottage_B", "House_Cottage_C")
TOWN_HOUSES = ("House_Town_A", "House_Town_B", "House_Town_C", "House_Town_C", "House_Timber_B")
STYLES = {
    "hamlet": SettlementStyle(55.0, 180.0, 6.0, 2, (3.0, 6.0), COTTAGES, COTTAGES, (("Barn", 0.5),)),
    "village": SettlementStyle(
        110.0, 310.0, 12.0, 6, (1.0, 6.0), VILLAGE_HOUSES, COTTAGES, (("Church", 0.0), ("Inn", 0.0), ("Mill", 1.0))
    ),
    "town": SettlementStyle(
        175.0, 420.0, 18.0, 24, (0.1, 3.5), TOWN_HOUSES, VILLAGE_HOUSES + COTTAGES[:2],
        (("Church", 0.0), ("Inn", 0.0), ("Tower", 0.7), ("Mill", 1.0)),
    ),
    "castle": SettlementStyle(
        75.0, 170.0, 8.0, 0, (3.0, 7.0), VILLAGE_HOUSES, COTTAGES, (("Keep", 0.0), ("Tower", 0.9))
    ),
}  # fmt: skip
FARMLAND_OVERHANG_M = 90.0  # The farthest that a field extends beyond the farmland's radius.


# These are kernels because a layout makes hundreds of calls for a few points each.
@compile_kernel
def _measure_margins(
    x_m: FloatArray, z_m: FloatArray, width_m: float, depth_m: float, site_x_m: float, site_z_m: float,
    neighbors_m: FloatArray, margin_m: FloatArray,
) -> None:  # fmt: skip
    for i in range(len(x_m)):
        margin_m[i] = min(min(x_m[i], width_m - x_m[i]), min(z_m[i], depth_m - z_m[i]))
    for neighbor in range(len(neighbors_m)):
        east_m, south_m = neighbors_m[neighbor, 0] - site_x_m, neighbors_m[neighbor, 1] - site_z_m
        length_m = math.sqrt(east_m * east_m + south_m * south_m)
        for i in range(len(x_m)):
            along_m = ((x_m[i] - site_x_m) * east_m + (z_m[i] - site_z_m) * south_m) / length_m
            margin_m[i] = min(margin_m[i], 0.5 * length_m - along_m)


@compile_kernel
def _hash_positions(x_m: FloatArray, z_m: FloatArray, seed: int, values: FloatArray) -> None:
    for i in range(len(x_m)):
        values[i] = hash_coordinates(round(x_m[i] * 16.0), round(z_m[i] * 16.0), seed) * 2.0**-32


@dataclass(frozen=True, eq=False)
class Surroundings:
    seed: int
    site: Site  # Without its name.
    surface: PlanningSurface
    roads: list[Alignment]  # Their parts within `surface`.
    neighbors_m: FloatArray  # Rows of x and z.
    parameters: RoadParameters

    @property
    def style(self) -> SettlementStyle:
        return STYLES[self.site.kind]

    def compute_distance_m(self, x_m: FloatArray, z_m: FloatArray) -> FloatArray:
        """Return the distance from the center."""
        return np.asarray(np.sqrt(np.square(x_m - self.site.x_m) + np.square(z_m - self.site.z_m)))

    def compute_margin_m(self, x_m: FloatArray, z_m: FloatArray) -> FloatArray:
        """Return how far each position lies within the world, and within the site's Voronoi cell."""
        margin_m = np.empty(x_m.shape)
        _measure_margins(
            flatten_positions(x_m), flatten_positions(z_m), *self.parameters.size_m, self.site.x_m, self.site.z_m,
            self.neighbors_m, margin_m.ravel(),
        )  # fmt: skip
        return margin_m

    def hash_to_uniform(self, purpose: str, x_m: FloatArray, z_m: FloatArray) -> FloatArray:
        """Return values in [0, 1) that depend only on the seed, `purpose` and the position."""
        values = np.empty(x_m.shape)
        _hash_positions(flatten_positions(x_m), flatten_positions(z_m), derive_seed(self.seed, purpose), values.ravel())
        return values


def select_surroundings(
    seed: int, plan: NetworkPlan, site_index: int, surface: PlanningSurface, parameters: RoadParameters
) -> Surroundings | None:
    """Return None if `plan` has no such site. The result is equal after any edit that is farther away."""
    if site_index >= len(plan.sites):
        return None
    site = plan.sites[site_index]
    radius_m, center_m = STYLES[site.kind].farmland_radius_m + FARMLAND_OVERHANG_M, np.array([site.x_m, site.z_m])
    roads = [
        replace(edge.select_points(start, stop), rank=0, name="")
        for edge in plan.edges
        if (np.abs(edge.points[0, ::2] - center_m).max() < radius_m + 2.0 * len(edge.points) * parameters.spacing_m)
        for start, stop in find_runs(np.abs(edge.points[:, ::2] - center_m).max(axis=1) < radius_m)
        if stop - start > 1
    ]
    neighbors_m = np.array([(other.x_m, other.z_m) for other in plan.sites if other is not site]).reshape(-1, 2)
    is_near = np.square(neighbors_m - center_m).sum(axis=1) < (2.0 * radius_m) ** 2
    window = surface.crop_around(site.x_m, site.z_m, radius_m)
    return Surroundings(seed, replace(site, name=""), window, roads, neighbors_m[is_near], parameters)
