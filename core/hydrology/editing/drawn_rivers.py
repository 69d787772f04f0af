"""The modifier `river`: a channel along a drawn line, with the valley and the embankments that its levels need."""

import math
from dataclasses import dataclass

import numpy as np

from ...config.sections.modifiers import Modifier
from ...geometry.polyline import compute_arc_length_m, compute_tangents, resample_polyline, smooth_polyline
from ...numerics.array_math import smoothstep
from ...numerics.array_types import FloatArray
from ...raster.grid import Grid
from ..features import HALF_WIDTH, LEVEL, X, Z, make_segments, select_segments, stack_columns
from ..rasterization import rasterize_troughs
from ..river_profiles import make_channel_points
from .rerouting import NetworkEditor
from .spill_search import BestFirstSearch
from .water_network import Reach

INCISION_COEFFICIENT = 0.45  # In meters per square root of the width, as is the next.
BANK_HEIGHT_COEFFICIENT = 0.18
CORNER_WIDTHS = 1.5  # The radius over which the line's corners are rounded.
WANDER_WIDTHS, WIDTH_VARIATION, VALLEY_VARIATION = 0.35, 0.15, 0.45
WALL_SLOPE, EMBANKMENT_SLOPE = 0.2, 0.35
MAX_EARTHWORK_M = 1e5
VALLEY_STRIDE = 2


@dataclass(frozen=True, eq=False)
class Earthworks:
    """Tables of troughs."""

    valleys: FloatArray
    embankments: FloatArray  # With negated heights.

    def select_window(self, window: Grid) -> "Earthworks":
        return Earthworks(select_segments(self.valleys, window), select_segments(self.embankments, window))

    def compute_offset_m(self, grid: Grid, ground_m: FloatArray, shift_m: FloatArray) -> FloatArray:
        ground_m, unstretched = ground_m.astype(np.float32), np.ones_like(shift_m)
        fill_m = rasterize_troughs(self.embankments, grid, -ground_m, unstretched, shift_m)
        return fill_m - rasterize_troughs(self.valleys, grid, ground_m + fill_m, unstretched, shift_m)


def add_drawn_river(
    editor: NetworkEditor, settings: Modifier, line_m: FloatArray, min_width_m: float
) -> Earthworks | None:
    """Add the river along `line_m`, rows of x and z, and continue it to an outlet. Return None if it has no course."""
    network, width_m = editor.network, max(settings.width_m * settings.strength, min_width_m)
    if (points := _plan_course(editor, line_m, settings.elevations_m, width_m)) is None:
        return None
    points = _fit_levels(editor, points, has_elevations=bool(settings.elevations_m))
    spill = editor.find_spill(None, points[-1], float(points[-1, LEVEL]))
    course = editor.trace_course(spill, points[-1])
    points[:, LEVEL] = np.maximum(points[:, LEVEL], course[0, LEVEL])
    points = np.vstack([points, course[1:]])
    points[:, LEVEL] = np.minimum.accumulate(points[:, LEVEL])

    earthworks, grid = _build_earthworks(editor, settings, points), network.grid
    offset_m = earthworks.compute_offset_m(grid, _get_surface_m(editor), np.zeros(grid.shape, np.float32))
    offset_m *= ~editor.get_barrier(0.0, has_level=False)
    editor.apply_offset(offset_m.astype(np.float64), [])
    # The valley may have moved the outlet, which the fitting then finds again.
    outlet = spill.outlet
    editor.add_river(Reach(points, "river" if outlet.reach else outlet.kind, outlet.lake_id))
    editor.fit_rivers()
    return earthworks


def _get_surface_m(editor: NetworkEditor) -> FloatArray:
    """Return the coarse ground, or the level of the lake or the sea on it."""
    network, sea_level_m = editor.network, editor.parameters.sea_level_m
    surface_m = network.ground_m.copy()
    if sea_level_m is not None:
        np.maximum(surface_m, sea_level_m, out=surface_m, where=~network.is_dry_basin)
    for lake_id, lake in network.lakes.items():
        surface_m.ravel()[network.find_lake_cells(lake_id)] = lake.level_m
    return surface_m


def _plan_course(
    editor: NetworkEditor, line_m: FloatArray, elevations_m: tuple[float, ...], width_m: float
) -> FloatArray | None:
    """Return the points of the channel, whose levels are `elevations_m`, or 0 without them."""
    parameters, spacing_m = editor.parameters, editor.parameters.point_spacing_m
    x_m, z_m, level_m = resample_polyline([*line_m.T, np.array(elevations_m or [0.0] * len(line_m))], spacing_m)
    east_m, south_m = parameters.size_m
    if len(inside := np.flatnonzero((x_m >= 0) & (x_m <= east_m) & (z_m >= 0) & (z_m <= south_m))) < 3:
        return None
    x_m, z_m, level_m = (values[inside[0] : inside[-1] + 1] for values in (x_m, z_m, level_m))
    x_m, z_m = (smooth_polyline(values, CORNER_WIDTHS * width_m / spacing_m) for values in (x_m, z_m))
    scale_m, arc_m = max(width_m, 2.0 * spacing_m), compute_arc_length_m(x_m, z_m)
    wander, variation = parameters.sample_noises("drawn river", (9.0 * scale_m, 5.0 * scale_m), x_m, z_m, 2).clip(-1, 1)
    shift_m = WANDER_WIDTHS * width_m * wander * smoothstep(np.minimum(arc_m, arc_m[-1] - arc_m), 0.0, 3.0 * scale_m)
    east, south = compute_tangents(x_m, z_m)
    x_m, z_m = (x_m + shift_m * south).clip(0.0, east_m), (z_m - shift_m * east).clip(0.0, south_m)
    rows = _avoid_locked_ground(editor, np.column_stack([x_m, z_m, level_m, variation]), width_m)
    if len(rows) < 3:
        return None
    x_m, z_m, level_m, variation = resample_polyline(list(rows.T), spacing_m)
    return make_channel_points(x_m, z_m, level_m, width_m * (1.0 + WIDTH_VARIATION * variation), parameters).round(3)


def _avoid_locked_ground(editor: NetworkEditor, rows: FloatArray, width_m: float) -> FloatArray:
    """Return `rows` of x, z and attributes, with a detour in place of each run on locked ground."""
    network, grid = editor.network, editor.network.grid
    is_blocked = editor.get_barrier(0.6 * width_m, has_level=False, margin_cells=1)
    cells = network.find_cells(rows)
    if not is_blocked.ravel()[cells].any():
        return rows
    is_blocked = np.pad(is_blocked[1:-1, 1:-1], 1, constant_values=True)
    free = np.flatnonzero(~is_blocked.ravel()[cells])
    runs = np.split(free, np.flatnonzero(np.diff(free) > 1) + 1)
    parts, start = [rows[runs[0]]], runs[0][-1:]
    for run in runs[1:]:
        goal = int(cells[run[0]])
        goal_row, goal_column = divmod(goal, grid.columns)

        def get_squared_distance(cell: int, row: int = goal_row, column: int = goal_column) -> float | None:
            south, east = cell // grid.columns - row, cell % grid.columns - column
            return None if is_blocked.item(cell) else float(south * south + east * east)

        search = BestFirstSearch(int(cells[start[0]]), grid.columns, get_squared_distance)
        if goal not in search:
            break
        z_m, x_m = (
            smooth_polyline(index * grid.cell_m, 1) for index in np.divmod(search.trace_path(goal), grid.columns)
        )
        detour = np.linspace(rows[start[0]], rows[run[0]], len(x_m))
        detour[:, 0], detour[:, 1] = x_m, z_m
        parts, start = [*parts, detour[1:-1], rows[run]], run[-1:]
    return np.vstack(parts)


def _fit_levels(editor: NetworkEditor, points: FloatArray, *, has_elevations: bool) -> FloatArray:
    """Return `points` from the higher end to the lower one, with a level that only falls."""
    network, parameters, level_m = editor.network, editor.parameters, points[:, LEVEL]
    surface_m, cells = _get_surface_m(editor), network.find_cells(points)
    is_standing = (surface_m != network.ground_m).ravel()[cells]
    if not has_elevations:
        x_m, z_m, half_width_m = points[:, [X, Z, HALF_WIDTH]].T
        east, south = compute_tangents(x_m, z_m)
        sides_m = np.array([[-1.5], [0.0], [1.5]]) * half_width_m
        ground_m = network.grid.sample_bilinear(surface_m, x_m + sides_m * south, z_m - sides_m * east).min(axis=0)
        # The river meets other water at its level.
        is_wet = is_standing | np.isin(network.reach_id.ravel()[cells], list(network.reaches))
        radius = math.ceil(2.0 * network.grid.cell_m / parameters.point_spacing_m)
        dryness = smoothstep(smooth_polyline(is_wet.astype(np.float64), radius), 0.1, 0.0)
        level_m = ground_m - INCISION_COEFFICIENT * np.sqrt(2.0 * half_width_m) * dryness
        level_m = np.where(is_wet, surface_m.ravel()[cells], level_m)
    step = 1 if level_m[0] >= level_m[-1] else -1
    points = points[::step].copy()
    level_m = np.where(is_standing, np.minimum(level_m, surface_m.ravel()[cells]), level_m)
    points[:, LEVEL] = np.minimum.accumulate(level_m[::step]).round(3)
    if parameters.sea_level_m is not None:
        is_dry_basin = network.is_dry_basin.ravel()[network.find_cells(points)].any()
        points[:, LEVEL] = np.maximum(points[:, LEVEL], -np.inf if is_dry_basin else parameters.sea_level_m)
    return points


def _build_earthworks(editor: NetworkEditor, settings: Modifier, points: FloatArray) -> Earthworks:
    parameters = editor.parameters
    points = np.vstack([points[:-1:VALLEY_STRIDE], points[-1]])
    x_m, z_m, half_width_m, level_m = points[:, [X, Z, HALF_WIDTH, LEVEL]].T
    scale_m = max(settings.radius_m + settings.falloff_m, 4.0 * parameters.point_spacing_m)
    noises = parameters.sample_noises("drawn valley", (1.3 * scale_m, 0.9 * scale_m), x_m, z_m, 2)
    floor, walls = 1.0 - VALLEY_VARIATION * smoothstep(noises, -0.8, 0.8)
    radius_m = 1.1 * half_width_m + np.maximum(settings.radius_m - half_width_m, 0.0) * floor
    reach_m = radius_m + max(settings.falloff_m, 0.1) * walls
    bank_m = BANK_HEIGHT_COEFFICIENT * np.sqrt(2.0 * half_width_m)
    floor_m = level_m + bank_m
    valleys = stack_columns(x_m, z_m, reach_m, radius_m, floor_m, bank_m, WALL_SLOPE, MAX_EARTHWORK_M)
    radius_m = np.maximum(radius_m, 1.5 * half_width_m + 2.0 * parameters.unit_m)
    embankments = stack_columns(
        x_m, z_m, np.maximum(reach_m, 2.0 * radius_m), radius_m, -floor_m, 0.0, EMBANKMENT_SLOPE, MAX_EARTHWORK_M
    )
    is_raised = level_m > editor.network.grid.sample_bilinear(_get_surface_m(editor), x_m, z_m) + 0.3 * bank_m
    return Earthworks(make_segments(valleys), make_segments(embankments)[is_raised[1:] & bool(settings.elevations_m)])
