"""The vertical profile of a road: the heights nearest to the ground that meet the grade limit, and its spans."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..geometry.polyline import compute_arc_length_m, smooth_polyline
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.jit import compile_kernel
from .alignments import IN_FORD, ON_BRIDGE, dilate_runs, find_runs
from .earthwork_optimization import minimize_earthwork
from .parameters import POSITION_DECIMALS, WATER_CLEARANCE_M, RoadParameters
from .planning_surface import LOCKED, WET, PlanningSurface

GRADE_WINDOW_M = 20.0  # A grade is measured over this length.
VERTICAL_CURVE_M = 12.0
MAX_FILL_M, MAX_ABUTMENT_FILL_M = 8.0, 3.5  # A higher fill becomes a bridge, which extends to where the fill is low.
MAX_APPROACH_SPAN_M = 16.0  # It extends at most this far.
PREFERRED_DECK_HEIGHT_M = 3.2  # Above the water: room for an arch.
HOLLOW_RADIUS_PER_EARTHWORK = 5.0
MIN_BRIDGE_GAP_M, MIN_BRIDGE_GAP_POINTS = 16.0, 3
MAX_FORD_DEPTH_M, MAX_BROOK_WIDTH_M = 0.7, 5.0
MAX_FORD_CELL_M = 8.0  # On a coarser grid, the beds on both sides would cover the ford.
GRADE_RELAXATION = 1.2
MAX_RELAXATION_COUNT = 60
HEIGHT_QUANTUM_M = 2.0**-12  # Running sums of its multiples are exact, so an edit leaves no error along the road.


@dataclass(frozen=True, eq=False)
class Profile:
    points: FloatArray  # Rows of x, y and z.
    support: IntArray
    max_grade: float
    max_cut_m: float


def measure_grades(points: FloatArray) -> FloatArray:
    """Return the absolute grade over the GRADE_WINDOW_M after each row of x, y and z."""
    x_m, y_m, z_m = points.T
    station_m = compute_arc_length_m(x_m, z_m)
    return np.asarray(np.abs(np.interp(station_m + GRADE_WINDOW_M, station_m, y_m) - y_m) / GRADE_WINDOW_M)


def _quantize_heights(values: FloatArray) -> FloatArray:
    return np.asarray(np.rint(values / HEIGHT_QUANTUM_M) * HEIGHT_QUANTUM_M)


@compile_kernel
def _raise_to_envelope(values: FloatArray, max_rise_m: FloatArray) -> None:
    for index in range(len(max_rise_m)):
        rise_m = np.rint(max_rise_m[index] / HEIGHT_QUANTUM_M) * HEIGHT_QUANTUM_M
        values[index + 1] = max(values[index + 1], values[index] - rise_m)
    for index in range(len(max_rise_m) - 1, -1, -1):
        rise_m = np.rint(max_rise_m[index] / HEIGHT_QUANTUM_M) * HEIGHT_QUANTUM_M
        values[index] = max(values[index], values[index + 1] - rise_m)


def _compute_upper_envelope(values: FloatArray, max_rise_m: FloatArray) -> FloatArray:
    """Return the lowest profile above `values` whose segments rise or fall by at most `max_rise_m`."""
    _raise_to_envelope(envelope := values.copy(), max_rise_m)
    return envelope


def _fit_heights(
    target_m: FloatArray, low_m: FloatArray, high_m: FloatArray, max_rise_m: FloatArray, smoothing_radius: float
) -> FloatArray:
    """Return heights near `target_m` within the bounds. `max_rise_m` is exceeded only where they require it."""
    for _ in range(MAX_RELAXATION_COUNT):
        floor_m, ceiling_m = _compute_upper_envelope(low_m, max_rise_m), -_compute_upper_envelope(-high_m, max_rise_m)
        if not (is_infeasible := floor_m > ceiling_m).any():
            break
        max_rise_m = max_rise_m * np.where(is_infeasible[:-1] | is_infeasible[1:], GRADE_RELAXATION, 1.0)
    height_m: FloatArray = np.empty(len(target_m))
    minimize_earthwork(target_m, _quantize_heights(max_rise_m), height_m)
    height_m = smooth_polyline(np.clip(height_m, floor_m, ceiling_m), smoothing_radius)
    return np.asarray(np.clip(_quantize_heights(height_m), floor_m, ceiling_m))


def _limit_fill_m(ground_m: FloatArray, max_earthwork_m: float, spacing_m: float) -> FloatArray:
    """Return the highest profile. It passes MAX_FILL_M only across a hollow, so that no viaduct runs up a hillside."""
    if not 0 < max_earthwork_m < np.inf:
        return ground_m + max_earthwork_m
    radius = int(HOLLOW_RADIUS_PER_EARTHWORK * max_earthwork_m / spacing_m)
    windows = partial(np.lib.stride_tricks.sliding_window_view, window_shape=2 * radius + 1)
    closed_m = windows(windows(np.pad(ground_m, 2 * radius, "edge")).max(axis=1)).min(axis=1)
    return np.asarray(np.maximum(ground_m + min(max_earthwork_m, 0.9 * MAX_FILL_M), closed_m))


def _find_fords(
    ground: FloatArray, is_wet: BoolArray, depth_m: FloatArray, surface: PlanningSurface, parameters: RoadParameters
) -> BoolArray:
    """Return the points of the shallow crossings whose ground, with its approaches, meets the grade limit."""
    is_ford, margin = np.zeros(len(ground), bool), int(0.5 * GRADE_WINDOW_M / parameters.spacing_m) + 1
    max_length_m = MAX_BROOK_WIDTH_M + 4.0 * surface.grid.cell_m
    for start, stop in find_runs(is_wet):
        reach = slice(max(start - margin, 0), stop + margin)
        is_ford[reach] |= (
            (stop - start) * parameters.spacing_m <= max_length_m
            and depth_m[start:stop].max() <= MAX_FORD_DEPTH_M
            and measure_grades(ground[reach]).max() <= parameters.max_grade
        )
    return is_ford


def _find_bridges(is_wet: BoolArray, fill_m: FloatArray, spacing_m: float) -> BoolArray:
    is_required = is_wet | (fill_m > MAX_FILL_M)
    is_bridge = np.zeros_like(is_wet)
    if not is_required.any():
        return is_bridge
    for start, stop in find_runs(is_required | (fill_m > MAX_ABUTMENT_FILL_M)):
        is_bridge[start:stop] = is_required[start:stop].any()
    is_bridge &= dilate_runs(is_required, int(MAX_APPROACH_SPAN_M / spacing_m))
    for start, stop in find_runs(~is_bridge):
        is_short = stop - start < max(MIN_BRIDGE_GAP_M / spacing_m, MIN_BRIDGE_GAP_POINTS)
        is_bridge[start:stop] = is_short and start > 0 and stop < len(is_wet)
    return is_bridge


def fit_profile(
    positions_m: FloatArray, pinned_m: FloatArray, surface: PlanningSurface, parameters: RoadParameters, *,
    can_ford: bool = False, max_earthwork_m: float = np.inf, smoothing_m: float = 0.0,
) -> Profile:  # fmt: skip
    """Return the profile along the rows of x and z `positions_m`. It has the heights `pinned_m` that are not NaN.

    The grade limit yields to those heights, to locked ground, to the water and to `max_earthwork_m`.
    """
    x_m, z_m = positions_m.T
    (ground_m, flags), level_m = surface.sample_ground(x_m, z_m), surface.sample_water_level_m(x_m, z_m)
    ground_m, is_wet, is_locked = _quantize_heights(ground_m), flags & WET > 0, flags & LOCKED > 0
    is_ford = np.zeros_like(is_wet)
    if can_ford and parameters.cell_m <= MAX_FORD_CELL_M:
        is_ford = _find_fords(np.column_stack([x_m, ground_m, z_m]), is_wet, level_m - ground_m, surface, parameters)
    is_draped = is_ford | (is_locked & ~is_wet)
    end_heights_m, pinned_m = pinned_m, np.where(np.isnan(pinned_m) & is_draped, ground_m, pinned_m)
    is_pinned = ~np.isnan(pinned_m)

    min_deck_m = _quantize_heights(level_m + WATER_CLEARANCE_M)
    water_floor_m = np.where(is_wet, min_deck_m, np.minimum(min_deck_m, ground_m))
    if is_wet.any():
        bank_m = np.minimum(_quantize_heights(surface.sample_bank_level_m(x_m, z_m)), ground_m)
        water_floor_m = np.where(is_wet, np.maximum(water_floor_m, bank_m), water_floor_m)
    step_m = np.diff(compute_arc_length_m(x_m, z_m))
    max_rise_m = parameters.design_grade * step_m
    low_m = np.maximum(water_floor_m, np.where(is_locked, ground_m, ground_m - max_earthwork_m))
    # A bridge may stand at any height, and its ramps need their fill.
    ramps_m = _compute_upper_envelope(np.where(is_ford, -np.inf, water_floor_m), max_rise_m)
    approaches_m = _compute_upper_envelope(np.where(is_pinned, pinned_m, -np.inf), max_rise_m)
    ramps_m = np.maximum(ramps_m, np.minimum(_quantize_heights(approaches_m) + 0.01, ground_m + max_earthwork_m))
    high_m = np.where(
        is_wet, np.inf, np.maximum(_limit_fill_m(ground_m, max_earthwork_m, parameters.spacing_m), ramps_m)
    )
    low_m, high_m = (_quantize_heights(np.where(is_pinned, pinned_m, bound_m)) for bound_m in (low_m, high_m))
    max_rise_m = np.fmax(max_rise_m, np.abs(np.diff(pinned_m)) + 2.0 * HEIGHT_QUANTUM_M)
    radius = max(VERTICAL_CURVE_M / parameters.spacing_m, 1.0)
    target_m = smooth_polyline(np.maximum(ground_m, min_deck_m), 1.0 + smoothing_m / parameters.spacing_m)
    if (is_bridged := is_wet & ~is_ford).any():
        decks_m = np.where(is_bridged, _quantize_heights(level_m + PREFERRED_DECK_HEIGHT_M), -np.inf)
        target_m = np.maximum(target_m, _compute_upper_envelope(decks_m, 0.8 * max_rise_m))
    y_m = _fit_heights(_quantize_heights(target_m), low_m, high_m, max_rise_m, radius)

    points = np.column_stack([x_m, np.where(is_pinned, pinned_m, y_m), z_m]).round(POSITION_DECIMALS)
    is_bridge = _find_bridges(is_bridged, y_m - ground_m, parameters.spacing_m)
    support = np.where(is_bridge, ON_BRIDGE, IN_FORD * is_ford).astype(np.uint8)
    profile = Profile(points, support, float(measure_grades(points).max()), float((ground_m - y_m).max()))
    if is_ford.any() and (profile.max_grade > parameters.max_grade or (is_ford & (pinned_m != ground_m)).any()):
        return fit_profile(positions_m, end_heights_m, surface, parameters)
    return profile


def pin_landings(positions_m: FloatArray, start_m: float, end_m: float, length_m: float) -> FloatArray:
    """Return `pinned_m` for a road that is level for `length_m` at each end. NaN leaves an end free."""
    station_m = compute_arc_length_m(*positions_m.T)
    length_m = min(length_m, 0.3 * station_m[-1])
    return np.where(station_m <= length_m, start_m, np.where(station_m[-1] - station_m <= length_m, end_m, np.nan))
