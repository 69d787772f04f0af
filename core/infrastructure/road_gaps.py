"""Fits a road of the unedited world to the edited ground, and removes the stretches that need another course."""

from dataclasses import dataclass, replace

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray
from .alignments import IN_FORD, Alignment, dilate_runs, find_runs
from .parameters import RoadParameters
from .planning_surface import LOCKED, WET, PlanningSurface
from .road_profiles import GRADE_WINDOW_M, fit_profile, measure_grades, pin_landings

# A road keeps its course over ground that has changed by at most this much, and its profile beyond this distance.
MAX_REFIT_CHANGE_M, REFIT_MARGIN_M = 2.5, 24.0
MAX_LOCKED_OFFSET_M = 0.3
# A gap extends beyond the invalid stretch, so that the detour can leave the road at a small angle.
GAP_MARGIN_SEPARATIONS, GAP_MARGIN_FRACTION = 3.0, 0.35
MIN_STUB_SEPARATIONS = 1.5  # A shorter remainder at a node is removed too.


@dataclass(frozen=True, eq=False)
class Gap:
    """The points of `edge` between the indices `first` and `last` are removed. So is an end of `edge` among them."""

    edge: Alignment
    first: int
    last: int


def refit_edge(
    edge: Alignment, is_blocked: BoolArray, unedited: PlanningSurface, surface: PlanningSurface,
    parameters: RoadParameters, landings_m: FloatArray | float = np.nan,
) -> tuple[Alignment, BoolArray]:  # fmt: skip
    """Return `edge` on the edited `surface`, and which of its points are invalid. That includes `is_blocked`.

    `landings_m` has the new heights of the points at a junction that has moved, and NaN elsewhere.
    """
    x_m, y_m, z_m = edge.points.T
    (ground_m, flags), (unedited_m, unedited_flags) = (one.sample_ground(x_m, z_m) for one in (surface, unedited))
    level_change_m = surface.sample_water_level_m(x_m, z_m) - unedited.sample_water_level_m(x_m, z_m)
    change_m = np.maximum(np.abs(ground_m - unedited_m), np.abs(level_change_m))
    is_changed = (change_m > 0) | ((flags ^ unedited_flags) & (WET | LOCKED) > 0) | ~np.isnan(landings_m)
    if not is_changed.any():
        return edge, is_blocked
    is_free = dilate_runs(is_changed, int(REFIT_MARGIN_M / parameters.spacing_m))
    is_free &= np.isnan(pin_landings(edge.points[:, ::2], 0.0, 0.0, parameters.landing_m))
    is_invalid = is_blocked | (change_m > MAX_REFIT_CHANGE_M) | (is_free & (edge.support == IN_FORD))
    is_free &= ~is_invalid
    pinned_m = np.where(is_free, np.nan, np.where(np.isnan(landings_m), y_m, landings_m))
    profile = fit_profile(edge.points[:, ::2], pinned_m, surface, parameters)
    is_steep = measure_grades(profile.points) > parameters.max_grade
    is_invalid |= is_changed & dilate_runs(is_steep, int((GRADE_WINDOW_M + REFIT_MARGIN_M) / parameters.spacing_m) + 2)
    # Locked ground is not graded, so a pinned point that is off it would float or be buried.
    is_invalid |= (flags & (WET | LOCKED) == LOCKED) & (np.abs(profile.points[:, 1] - ground_m) > MAX_LOCKED_OFFSET_M)
    support = np.where(is_free | is_changed, profile.support, edge.support)
    return replace(edge, points=profile.points, support=support), is_invalid


def find_gaps(edge: Alignment, is_invalid: BoolArray, is_settled: BoolArray, parameters: RoadParameters) -> list[Gap]:
    """Return the gaps around the points that are invalid. They spare those that are in a settlement, if they can."""
    points_per_separation = parameters.separation_m / parameters.spacing_m
    min_margin = int(GAP_MARGIN_SEPARATIONS * points_per_separation)
    is_removed = dilate_runs(is_invalid, min_margin)
    for start, stop in find_runs(is_removed):
        margin = int(GAP_MARGIN_FRACTION * (stop - start - 2 * min_margin))
        for indices in (np.arange(start)[::-1], np.arange(stop, len(is_removed))):
            indices = indices[: max(margin, 0)]
            is_removed[indices[np.logical_and.accumulate(~is_settled[indices])]] = True
    # A road cannot be joined on a bridge or in a ford.
    for start, stop in find_runs(is_removed | ~edge.is_joinable):
        is_removed[start:stop] = is_removed[start:stop].any()
    for start, stop in find_runs(~is_removed):
        is_removed[start:stop] = stop - start < MIN_STUB_SEPARATIONS * points_per_separation
    last = len(is_removed) - 1
    return [Gap(edge, max(start - 1, 0), min(stop, last)) for start, stop in find_runs(is_removed)]


def list_stubs(edge: Alignment, gaps: list[Gap]) -> list[Alignment]:
    """Return the parts of `edge` outside its `gaps`."""
    bounds: IntArray = np.array([0, *(index for gap in gaps for index in (gap.first, gap.last)), len(edge.points) - 1])
    return [edge.select_points(first, last + 1) for first, last in bounds.reshape(-1, 2).tolist() if last > first]
