"""The valley that a river has cut: its meander belt, terraces, abandoned channels and the notch of its incision."""

import numpy as np

from ..geometry.polyline import compute_arc_length_m, compute_differences, compute_tangents, smooth_polyline
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray, IntArray
from ..raster.grid import Grid
from . import meanders
from .features import BANK_SLOPE, HALF_WIDTH, LEVEL, MAX_CUT, TROUGH_COLUMN_COUNT, X, Z, make_segments, stack_columns
from .parameters import HydrologyParameters
from .river_profiles import BANK_SLOPES, Channel

POINT_STRIDE = 3  # The valley is described at every third point of the channel.
BANK_HEIGHT_COEFFICIENT = 0.2  # The floodplain's height above the water in meters, per square root of the width.
FLOODPLAIN_GRADIENTS = 0.16, 0.05  # A floor starts at the first, and is fully developed below the second.
BELT_GRADIENT = 0.06  # Above this, a river has no meander belt.
# The age of each earlier course that is drawn, as a fraction of the history, and its height as one of the incision.
BELT_COURSES = (1.0, 0.62), (0.8, 0.56), (0.62, 0.3), (0.46, 0.2), (0.3, 0.1), (0.15, 0.06), (0.0, 0.0)
BELT_RADIUS_WIDTHS = 0.85
SCROLL_HEIGHT = 0.35  # In bank heights.
BLUFF_WIDTHS, BLUFF_UNITS = 0.8, 7.0  # Their sum is the greatest width of a bluff.
BLUFF_SLOPE = 0.55
# Each terrace's height as a fraction of the incision, and its mean width as a fraction of the valley floor.
TERRACES = (0.58, 0.62), (0.14, 0.3)
FLOOR_WIDTHS, FLOOR_UNITS = 3.0, 14.0  # Their sum is the greatest width of the floor on each side.
FLOOR_SAMPLE_COUNT = 6
NOTCH_CUTS, NOTCH_UNITS = 8.0, 34.0  # Their sum is how far incision spreads up a gully.
NOTCH_FRACTION = 0.6  # Of the incision.
NOTCH_SLOPE = 0.02
MAX_NOTCH_REACH_UNITS = 75.0


def _select_rows(row_count: int, stride: int) -> IntArray:
    return np.append(np.arange(0, row_count - 1, stride), row_count - 1)


class ValleyBuilder:
    """Builds tables of troughs along one channel. `surface_m` is the coarse ground, with its depressions filled."""

    def __init__(self, parameters: HydrologyParameters, grid: Grid, surface_m: FloatArray, channel: Channel) -> None:
        rows = _select_rows(len(channel.points), POINT_STRIDE)
        self.parameters, self.grid, self.surface_m = parameters, grid, surface_m
        self.points, self.stations = channel.points[rows], channel.stations[rows]
        self.level_m = smooth_polyline(self.points[:, LEVEL], 2)
        self.gradient = compute_differences(smooth_polyline(self.level_m, 3)) / (
            -POINT_STRIDE * parameters.point_spacing_m
        )
        self.width_m = 2.0 * smooth_polyline(self.points[:, HALF_WIDTH], 4)
        self.bank_m = BANK_HEIGHT_COEFFICIENT * np.sqrt(self.width_m)
        ground_m = grid.sample_bilinear(surface_m, self.points[:, X], self.points[:, Z])
        self.cut_m = np.maximum(ground_m - self.points[:, LEVEL], 0.0)
        # The least cut nearby is the incision of the floor. The rest is that of the spurs into which bends have moved.
        padded_m = np.concatenate([self.cut_m[:1].repeat(4), self.cut_m, self.cut_m[-1:].repeat(4)])
        min_cut_m = np.minimum(np.minimum(padded_m[:-8], padded_m[8:]), self.cut_m)
        self.incision_m = np.maximum(smooth_polyline(min_cut_m, 4) - self.bank_m, 0.0)

    def build_notch(self) -> FloatArray:
        """Return the troughs that lower the slopes beside the channel as a whole, by the depth of its incision."""
        unit_m, (x_m, z_m, half_width_m) = self.parameters.unit_m, self.points[:, [X, Z, HALF_WIDTH]].T
        rock = (self.points[:, BANK_SLOPE] - BANK_SLOPES[0]) / (BANK_SLOPES[1] - BANK_SLOPES[0])
        # The rest of the incision is an inner gorge, which is deepest in the narrows.
        fraction = np.clip(NOTCH_FRACTION + 1.2 * (2.0 * half_width_m / self.width_m - 1.0), 0.3, 0.9)
        cut_m = np.minimum(smooth_polyline(self.cut_m, 1), 1.5 * (self.incision_m + self.bank_m)) * fraction
        radius_m = half_width_m * lerp(2.5, 1.0, rock)
        reach_m = radius_m + np.minimum(NOTCH_CUTS * cut_m + NOTCH_UNITS * unit_m, MAX_NOTCH_REACH_UNITS * unit_m)
        floor_m = self.points[:, LEVEL] + 0.6 * self.bank_m
        slope = NOTCH_SLOPE + 0.3 * self.gradient.clip(0.0)
        points = stack_columns(x_m, z_m, reach_m, radius_m, floor_m, 0.0, slope, cut_m)
        return make_segments(points[_select_rows(len(points), 2)])

    def build_terraces(self) -> FloatArray:
        """Return the floors that the river has planed between its valley's sides, and a channel that it has left."""
        development = smoothstep(self.gradient, *FLOODPLAIN_GRADIENTS)
        if len(self.points) < 4 or not development.any():
            return np.empty((0, 2, TROUGH_COLUMN_COUNT))
        x_m, z_m = (smooth_polyline(self.points[:, column], 3) for column in (X, Z))
        arc_m = compute_arc_length_m(x_m, z_m)  # A river cannot swing at its source or its mouth.
        development *= smoothstep(np.minimum(arc_m, arc_m[-1] - arc_m + 2.0 * self.width_m), 0.0, 8.0 * self.width_m)
        east, south = compute_tangents(x_m, z_m)
        left_m, right_m = self._measure_floor_m(x_m, z_m, east, south) * development
        reference_m = max(self.parameters.water.river_width_m, 8.0 * self.parameters.unit_m)
        scales_m = tuple(reference_m * np.array([8.0, 8.0, 5.5, 5.5, 7.0]))
        noises = self.parameters.sample_noises("terraces", scales_m, x_m, z_m, 2)
        heights, widths = np.array(TERRACES).T[..., None]
        # Each bank has retreated by its own amount, so the terraces are unpaired.
        lefts_m, rights_m = (
            floor_m * np.clip(widths * (1.0 + 1.3 * side_noises), 0.0, 1.0)
            for floor_m, side_noises in ((left_m, noises[0:4:2]), (right_m, noises[1:4:2]))
        )
        branch_m = 0.8 * np.where(noises[4] > 0.0, left_m, right_m) * noises[4].clip(-1.0, 1.0)
        offset_m = np.vstack([0.5 * (lefts_m - rights_m), branch_m])
        radius_m = np.vstack([0.5 * (lefts_m + rights_m), 0.2 * self.width_m]) + 0.1 * self.width_m
        height_m = np.vstack([self.bank_m + heights * self.incision_m, 0.4 * self.bank_m + 0.1 * self.incision_m])
        camber_m = 0.3 * self.bank_m + 0.6 * self.gradient.clip(0.0) * radius_m  # Flat discs would leave steps.
        troughs = self._make_troughs(
            x_m + offset_m * south, z_m - offset_m * east, radius_m, self.level_m + height_m, camber_m,
            self.width_m, development * (3.0 * self.incision_m + 6.0 * self.bank_m),
        )  # fmt: skip
        return np.asarray(troughs[troughs[..., MAX_CUT].any(axis=1)])

    def _measure_floor_m(self, x_m: FloatArray, z_m: FloatArray, east: FloatArray, south: FloatArray) -> FloatArray:
        """Return the width of the low ground to the left and to the right of the line with these tangents."""
        step_m = (FLOOR_WIDTHS * self.width_m + FLOOR_UNITS * self.parameters.unit_m) / FLOOR_SAMPLE_COUNT
        offset_m = np.arange(1.0, FLOOR_SAMPLE_COUNT + 1)[:, None, None] * np.array([[1.0], [-1.0]]) * step_m
        rise_m = self.grid.sample_bilinear(self.surface_m, x_m + offset_m * south, z_m - offset_m * east) - self.level_m
        limit_m = self.incision_m + self.bank_m
        is_low = smoothstep(rise_m, 1.5 * limit_m + 8.0 * self.bank_m, limit_m)
        return np.asarray(np.add.accumulate(np.minimum.accumulate(is_low))[-1] * step_m)

    def build_meander_belt(self, history: meanders.MeanderHistory) -> FloatArray:
        """Return one line of troughs for each of BELT_COURSES and each oxbow: scroll bars, scars and bluffs."""
        if not history.epochs or self.gradient.min() >= BELT_GRADIENT:
            return np.empty((0, 2, TROUGH_COLUMN_COUNT))
        lines = [history.epochs[round((1.0 - age) * (len(history.epochs) - 1))] for age, _ in BELT_COURSES]
        lines += history.oxbows
        line_indices = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
        x_m, z_m, stations = np.concatenate(lines).T
        level_m, gradient, width_m, bank_m, incision_m = (
            np.interp(stations, self.stations, values)
            for values in (self.level_m, self.gradient, self.width_m, self.bank_m, self.incision_m)
        )
        is_oxbow, development = (
            line_indices >= len(BELT_COURSES),
            smoothstep(gradient, BELT_GRADIENT, 0.4 * BELT_GRADIENT),
        )
        height = np.array([height for _, height in BELT_COURSES] + [0.0] * len(history.oxbows))[line_indices]
        floor_m = level_m + np.where(is_oxbow, 0.15, 0.8) * bank_m + height * (incision_m + bank_m)
        radius_m = width_m * np.where(is_oxbow, 0.45, BELT_RADIUS_WIDTHS)
        troughs = self._make_troughs(
            x_m, z_m, radius_m, floor_m, SCROLL_HEIGHT * bank_m, width_m, development * width_m
        )
        is_drawn = (development > 0.0) & (stations < self.stations[-1])
        return np.asarray(troughs[(np.diff(line_indices) == 0) & is_drawn[1:]])

    def _make_troughs(
        self, x_m: FloatArray, z_m: FloatArray, radius_m: FloatArray, floor_m: FloatArray, camber_m: FloatArray,
        width_m: FloatArray, max_cut_m: FloatArray,
    ) -> FloatArray:  # fmt: skip
        """Return the segments of a floor between bluffs."""
        reach_m = radius_m + BLUFF_WIDTHS * width_m + BLUFF_UNITS * self.parameters.unit_m
        return make_segments(stack_columns(x_m, z_m, reach_m, radius_m, floor_m, camber_m, BLUFF_SLOPE, max_cut_m))
