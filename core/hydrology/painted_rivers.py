"""Valleys under the strokes of masks.rivers, cut into the coarse terrain."""

import numpy as np

from ..noise.fractal import warp_positions
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.hashing import derive_seed
from ..raster.cone_envelope import compute_cone_envelope
from ..raster.distance_transform import compute_distance_transform
from ..raster.filters import apply_gaussian_blur, dilate, dilate_3x3
from ..raster.grid import Grid
from ..raster.labeling import get_bounding_window, label_components
from ..raster.resampling import resize_to_grid, sample_bicubic
from ..routing.flow_accumulation import accumulate_flow_d8
from ..routing.priority_flood import UNREACHED, fill_depressions, make_slope_rules
from ..terrain.erosion.height_field import erode_surface
from .drainage import Drainage, route_drainage
from .parameters import HydrologyParameters

MIN_GRADIENT = 0.0005
WALL_SLOPE = 0.6
WALL_REACH_UNITS = 256.0
WARP_SCALE_UNITS, WARP_AMPLITUDE_UNITS = 186.0, 18.0  # Strokes are bent, because no valley is straight.
FLOOR_DEPTH_UNITS = 1.0  # Below the lowest ground next to the stroke.
MIN_STROKE_CELL_COUNT = 5
MAX_BRANCH_COUNT = 64
MAX_RIM_CELLS = 12


def _compute_stroke_distance(stroke: BoolArray, cost: FloatArray, starts: list[int]) -> tuple[FloatArray, Drainage]:
    """Return each cell's distance along `stroke` from `starts` (-1 outside it), and the routes toward them."""
    outlet = np.full(stroke.shape, UNREACHED)
    outlet.flat[starts] = 0.0
    steps = np.where(stroke, cost, np.float32(50.0 * float(cost[stroke].max())))
    ceiling = np.full(stroke.shape, 2.0 * sum(stroke.shape), np.float32)
    front = fill_depressions(ceiling, outlet, make_slope_rules(np.ones_like(steps), steps))
    routes = Drainage(front.height_m, accumulate_flow_d8(front)[1].ravel(), front.order[:0])
    return np.where(stroke, front.height_m, -1.0).ravel(), routes


def _trace_branches(stroke: BoolArray, ground_m: FloatArray) -> list[list[int]]:
    """Return the centerlines of `stroke`, from each free end to the lowest one. The trunk comes first."""
    inset = np.maximum(compute_distance_transform(~stroke), 1.0)
    max_inset, uniform_cost = float(inset[stroke].max()), np.ones_like(inset)
    central_cost = np.minimum(np.square(max_inset / inset), 6.0)
    ends = [int(_compute_stroke_distance(stroke, uniform_cost, [int(stroke.argmax())])[0].argmax())]
    is_traced, routes = np.zeros(stroke.size, bool), _compute_stroke_distance(stroke, central_cost, ends)[1]
    is_traced[ends] = True
    while len(ends) < MAX_BRANCH_COUNT:
        distance = _compute_stroke_distance(stroke, uniform_cost, np.flatnonzero(is_traced).tolist())[0]
        if len(ends) > 1 and distance.max() < 3.0 * max_inset + 2.0:
            break
        ends.append(int(distance.argmax()))
        is_traced[routes.trace_downstream(ends[-1], is_traced)] = True
    mouth = min(ends, key=lambda end: ground_m.flat[end])
    distance, routes = _compute_stroke_distance(stroke, central_cost, [mouth])
    is_traced[:], branches = False, []
    for end in sorted(set(ends) - {mouth}, key=lambda end: (-distance[end], end)):
        branches.append(routes.trace_downstream(end, is_traced))
        is_traced[branches[-1]] = True
    return branches


def _trace_courses(strokes: BoolArray, height_m: FloatArray, is_sea: BoolArray) -> list[list[int]]:
    """Return chains of flat cell indices. Each trunk continues from its stroke to the sea or the border."""
    labels: IntArray = label_components(strokes & ~is_sea)
    indices, networks = np.arange(strokes.size).reshape(strokes.shape), []
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:] >= MIN_STROKE_CELL_COUNT) + 1:
        window = get_bounding_window(labels == label, 2)
        # An end at the sea is the mouth, however steep the coast is.
        ground_m = np.where(dilate(is_sea[window], 2), -1e6, height_m[window])
        if branches := _trace_branches(labels[window] == label, ground_m):
            networks.append([indices[window].ravel()[branch].tolist() for branch in branches])
    # With the strokes dammed, the route from a mouth cannot lead back up one.
    drainage = route_drainage(np.where(labels > 0, np.float32(float(height_m.max()) + 1.0), height_m), is_sea)
    for branches in networks:
        branches[0] += drainage.trace_downstream(branches[0][-1], is_sea)[1:]
    return [branch for branches in networks for branch in reversed(branches)]


def _compute_floor_m(
    courses: list[list[int]], height_m: FloatArray, is_sea: BoolArray, cell_m: float, parameters: HydrologyParameters
) -> FloatArray:
    """Return the descending valley floor at the cells of `courses`, and infinity elsewhere."""
    lowest_m = -dilate(-np.where(is_sea, np.inf, height_m), 3).ravel()
    lowest_m -= FLOOR_DEPTH_UNITS * parameters.unit_m
    floor_m = np.full(height_m.size, np.inf)
    for cells in courses * 2:  # Twice, because a river may run into another that has not been lowered yet.
        drop_m = MIN_GRADIENT * cell_m * np.arange(len(cells))
        profile_m = np.minimum.accumulate(np.minimum(lowest_m[cells], floor_m[cells]) + drop_m) - drop_m
        if parameters.sea_level_m is not None:
            profile_m = np.maximum(profile_m, parameters.sea_level_m + 0.05 + 0.2 * drop_m[::-1])
        floor_m[cells] = profile_m
    return np.where(is_sea, np.inf, floor_m.reshape(height_m.shape))


def cut_painted_valleys(
    height_m: FloatArray, grid: Grid, mask: FloatArray, parameters: HydrologyParameters
) -> tuple[FloatArray, BoolArray, list[list[int]]]:
    """Return the heights with the valleys cut, a mask of the courses, and the cells of each."""
    seed, unit_m, cell_m = parameters.seed, parameters.unit_m, grid.cell_m
    is_sea = (height_m < parameters.water.sea_level_m) & parameters.water.sea
    # A stroke that is thinner than the cells is faint after resampling.
    coverage = apply_gaussian_blur(resize_to_grid((mask > 0.4).astype(np.float32), grid, grid), 0.6)
    warped_m = warp_positions(
        *grid.get_positions_m(),
        derive_seed(seed, "strokes"),
        WARP_SCALE_UNITS * unit_m,
        WARP_AMPLITUDE_UNITS * unit_m,
        2,
    )
    courses = _trace_courses(dilate_3x3(sample_bicubic(coverage, grid, *warped_m) > 0.08), height_m, is_sea)
    floor_m = _compute_floor_m(courses, height_m, is_sea, cell_m, parameters)
    if not (is_course := np.isfinite(floor_m)).any():
        return height_m, is_course, []
    # The floor is three cells wide, so that the blur below removes the steps of the course and keeps its level.
    depth_m = np.maximum(height_m + dilate_3x3(-floor_m), 0.0).astype(np.float32)
    variation = parameters.sample_noise("gorges", 340.0 * unit_m, *grid.get_positions_m())
    reach_cells = WALL_REACH_UNITS * unit_m / cell_m
    rise_per_cell_m = WALL_SLOPE * cell_m * (1.0 + 0.45 * variation)
    cut_m = -compute_cone_envelope(-height_m, depth_m, rise_per_cell_m, np.full_like(height_m, reach_cells))
    cut_m = lerp(cut_m, apply_gaussian_blur(cut_m, 0.9), smoothstep(dilate_3x3(height_m - cut_m), 0.0, unit_m))
    cut_m = np.minimum(np.minimum(cut_m, height_m), floor_m).astype(np.float32)
    if parameters.geology:  # The walls get gullies.
        weight = smoothstep(height_m - cut_m, 0.0, 8.0 * unit_m)
        weight *= smoothstep(compute_distance_transform(is_course), 1.5, 0.16 * reach_cells + 2.0)
        window = get_bounding_window(is_course, int(reach_cells))
        window_grid = Grid(cut_m[window].shape[1], cut_m[window].shape[0], cell_m)
        first_cell_m = max(23.0 * unit_m, cell_m)
        cut_m[window] += weight[window] * erode_surface(
            derive_seed(seed, "walls"), cut_m[window], window_grid, first_cell_m, 1.1
        )
    # Where the stroke crosses another valley, a sill keeps the river from turning into it.
    sill_m = dilate(np.where(is_course, floor_m, -np.inf), 3) + FLOOR_DEPTH_UNITS * unit_m
    cut_m = np.where(dilate_3x3(is_course), cut_m, np.maximum(cut_m, np.minimum(height_m, sill_m))).astype(np.float32)
    return cut_m, is_course, courses


def list_sources(courses: list[list[int]], height_m: FloatArray, is_lake: BoolArray) -> list[int]:
    """Return the first cell of each course, and the first beyond each lake on it, which may drain elsewhere."""
    sources = [cells[0] for cells in courses]
    for cells in map(np.array, courses):
        is_inside = is_lake.ravel()[cells]
        for exit_index in np.flatnonzero(is_inside[:-1] & ~is_inside[1:]):
            below = cells[exit_index + 1 : exit_index + 1 + MAX_RIM_CELLS]
            sources.append(int(below[min(height_m.ravel()[below].argmax() + 2, len(below) - 1)]))
    return sources
