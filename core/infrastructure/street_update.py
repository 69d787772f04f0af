"""Adapts the streets of an unedited settlement to the edits, so that those that no edit touches stay as they are."""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray
from .alignments import ON_GROUND, Alignment, compute_point_keys
from .planning_surface import LOCKED, WET
from .road_gaps import MAX_REFIT_CHANGE_M, refit_edge
from .road_profiles import pin_landings
from .surroundings import Surroundings

MIN_ROAD_GAP_M = 12.0  # Between a street and a new road, or the land of a new neighbor.
MIN_POINT_COUNT = 6


@dataclass(frozen=True, eq=False)
class Baseline:
    """The settlement at the same position in the unedited world."""

    surroundings: Surroundings
    streets: list[Alignment]  # Before they are trimmed.
    centers_m: dict[str, FloatArray]  # The x and z of the first building of each asset.


def _list_points(surroundings: Surroundings, streets: list[Alignment]) -> FloatArray:
    return np.vstack([surroundings.site.point, *(road.points for road in surroundings.roads + streets)])


def _find_new(points: FloatArray, old_points: FloatArray) -> BoolArray:
    return np.isin(compute_point_keys(points), compute_point_keys(old_points), invert=True)


def _refit_street(
    street: Alignment, points: FloatArray, new_points: FloatArray, surroundings: Surroundings, unedited: Surroundings
) -> Alignment | None:
    """Return `street` up to its first invalid point. It joins `points`, and must not pass `new_points`."""
    surface, parameters, (x_m, y_m, z_m) = surroundings.surface, surroundings.parameters, street.points.T
    keys = compute_point_keys(points)
    start_m, end_m = (np.append(points[keys == key, 1], np.nan)[0] for key in street.end_keys)
    if np.isnan(start_m):
        return None
    gaps_m2 = np.square(x_m[:, None] - new_points[:, 0]) + np.square(z_m[:, None] - new_points[:, 2])
    is_blocked = (gaps_m2 < MIN_ROAD_GAP_M**2).any(axis=1)
    is_blocked |= surroundings.compute_margin_m(x_m, z_m) < np.minimum(
        unedited.compute_margin_m(x_m, z_m), MIN_ROAD_GAP_M
    )
    is_blocked |= surface.has_flag(WET | LOCKED, x_m, z_m) & ~unedited.surface.has_flag(WET | LOCKED, x_m, z_m)
    start_m, end_m = (new_m if new_m != old_m else np.nan for new_m, old_m in ((start_m, y_m[0]), (end_m, y_m[-1])))
    landings_m = pin_landings(street.points[:, ::2], start_m, end_m, parameters.landing_m)
    street, is_invalid = refit_edge(street, is_blocked, unedited.surface, surface, parameters, landings_m)
    point_count = int(np.append(is_invalid | (street.support != ON_GROUND), True).argmax())
    return street.select_points(0, point_count) if point_count >= min(MIN_POINT_COUNT, len(x_m)) else None


def restore_streets(surroundings: Surroundings, baseline: Baseline) -> list[Alignment]:
    """Return the valid parts of the streets of `baseline`."""
    road_points, streets = _list_points(surroundings, []), list[Alignment]()
    new_points = road_points[_find_new(road_points, _list_points(baseline.surroundings, []))]
    for street in baseline.streets:
        points = _list_points(surroundings, streets)
        if refitted := _refit_street(street, points, new_points, surroundings, baseline.surroundings):
            streets.append(refitted)
    return streets


def find_edited_starts(
    first_points: FloatArray, second_points: FloatArray, surroundings: Surroundings, baseline: Baseline
) -> BoolArray:
    """Return at which of these pairs of vertices an edit has made room for a street that `baseline` lacks."""
    new_m, old_m = (one.surface.sample_height_m(*second_points.T[::2]) for one in (surroundings, baseline.surroundings))
    is_new = _find_new(first_points, _list_points(baseline.surroundings, baseline.streets))
    return np.asarray(is_new | (np.abs(new_m - old_m) > MAX_REFIT_CHANGE_M))
