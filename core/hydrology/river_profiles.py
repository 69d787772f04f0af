"""The long profile of a river: its level, which only falls, and its width, depth and banks at each point."""

from dataclasses import dataclass

import numpy as np

from ..geometry.polyline import (
    compute_arc_length_m,
    compute_differences,
    compute_remaining_length_m,
    compute_tangents,
    smooth_polyline,
)
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray, IntArray
from ..raster.grid import Grid
from ..world import River
from .features import HALF_WIDTH, LEVEL, X, Z, stack_columns
from .lakes import LakeBasin
from .parameters import HydrologyParameters
from .river_courses import Course
from .stream_network import StreamSegment

# Heights in meters per square root of the width in meters.
DEPTH_COEFFICIENT = 0.26
INCISION_COEFFICIENT = 0.48  # Of the water's surface below the valley floor.
ENTRENCHMENTS = 0.6, 2.2  # The range of the factor by which hard rock and old fills change that incision.
MAX_MOUTH_ENTRENCHMENT, MAX_MOUTH_INCISION_M = 1.3, 3.0
STEEP_INCISION_CELLS = 1.0  # Times the gradient: the coarse grid does not resolve the bottom of a steep valley.
GORGE_COEFFICIENT = 0.7  # The further incision of a confined reach in the hardest rock.
UNERODED_INCISION_DEPTHS = 0.3
MAX_DEPTH_PER_RELIEF = 0.12  # Without erosion, relative to the relief within RELIEF_RADIUS_CELLS.
RELIEF_RADIUS_CELLS = 4.0
MIN_DEPTH_M = 0.15
SOURCE_LENGTH_UNITS = 200.0  # A river widens from SOURCE_WIDTH_FRACTION over this length.
SOURCE_WIDTH_FRACTION = 0.2
GORGE_GRADIENTS = 0.02, 0.12  # The bed is alluvial below the first, and bedrock above the second.
GORGE_NARROWING = 0.5  # In the hardest rock, or between the steepest walls.
CONFINING_SLOPES = 0.1, 0.6  # Of the valley's sides, within CONFINING_WIDTHS of the centerline.
CONFINING_WIDTHS = 2.0
REACH_WIDTH_VARIATION, LOCAL_WIDTH_VARIATION, BEND_WIDENING = 0.3, 0.22, 0.2
RIFFLE_SHIFT = 0.14  # The profile is displaced along the course by this fraction of the riffles' spacing.
BANK_SLOPES = 0.6, 1.5  # In alluvium, and in the hardest rock.
TIGHT_BEND_WIDTHS = 3.0  # The radius of curvature at which the banks are fully asymmetric.
MIN_WATERFALL_GRADIENT = 0.05
WATERFALL_COEFFICIENT = 1.3  # The greatest drop, per square root of the width.
POOL_WIDTHS = 3.5  # The length of the gentle reach below a waterfall.
POOL_GRADIENT_FRACTION = 0.2
POOL_WIDENING, POOL_DEEPENING = 0.55, 1.0
LAKE_SILL_CELLS = 1.5  # An outflow keeps the lake's level this far beyond its basin.
MAX_SILL_DEPTHS = 4.0
OPEN_WATER_DEPTH_M, OPEN_WATER_DEPTH_HALF_WIDTHS = 0.8, 0.8  # A river ends where the water is deeper than their sum.
MOUTH_WIDTHS = 6.0  # The length over which the level meets that of the outlet.


@dataclass(frozen=True, eq=False)
class Channel:
    points: FloatArray  # Rows with the columns of a channel table.
    stations: FloatArray  # Of the course, for each point.
    into: str  # As in River.
    bounds_m: FloatArray  # West, north, east and south, including the width.


def make_channel_points(
    x_m: FloatArray, z_m: FloatArray, level_m: FloatArray, width_m: FloatArray, parameters: HydrologyParameters
) -> FloatArray:
    """Return the table of a channel that is known only by these values."""
    depth_m = np.maximum(DEPTH_COEFFICIENT * np.sqrt(width_m), MIN_DEPTH_M)
    catchment_m2 = parameters.compute_catchment_m2(width_m)
    return stack_columns(
        x_m, z_m, 1.7 * width_m, 0.5 * width_m, level_m, depth_m, catchment_m2, BANK_SLOPES[0], 0.0, 0.0
    )


def export_rivers(rivers: list[tuple[FloatArray, str]], min_width_m: float) -> list[River]:
    """Convert channel tables with their `River.into`. The grid cannot show a channel below `min_width_m`."""
    return [
        River(
            np.column_stack([points[:, [X, LEVEL, Z]], np.maximum(2.0 * points[:, HALF_WIDTH], round(min_width_m, 3))]),
            into,
        )
        for points, into in rivers
    ]


@dataclass(frozen=True, eq=False)
class ProfileBuilder:
    parameters: HydrologyParameters
    grid: Grid
    ground_m: FloatArray
    surface_m: FloatArray  # The ground with its depressions filled, or the sea.
    lake_id: IntArray
    lakes: list[LakeBasin]

    def build_channel(
        self, stream: StreamSegment, course: Course, catchment_m2: FloatArray, channels: list[Channel]
    ) -> Channel:
        """`catchment_m2` is that of the course's cells. `channels` are those built before, with the one it joins."""
        parameters, spacing_m = self.parameters, self.parameters.point_spacing_m
        catchment_m2 = np.interp(course.stations, np.arange(len(catchment_m2)), smooth_polyline(catchment_m2, 1))
        width_m = parameters.compute_width_m(catchment_m2)
        x_m, z_m, junction = self._find_junction(stream, course, width_m, channels)
        rows = np.minimum(np.arange(len(x_m)), len(width_m) - 1)
        width_m, catchment_m2, arc_m = width_m[rows], catchment_m2[rows], compute_arc_length_m(x_m, z_m)
        ground_m, side_slope = self._sample_valley_floor(x_m, z_m, width_m)
        gradient = compute_differences(smooth_polyline(ground_m, 8)) / -spacing_m
        # A lake's outflow starts at full width, and at the lake's level.
        growth = smoothstep(arc_m, 0.0, SOURCE_LENGTH_UNITS * parameters.unit_m)
        if stream.source_lake < 0:
            width_m = width_m * lerp(SOURCE_WIDTH_FRACTION, 1.0, growth)
        depth_m = self._compute_depth_m(x_m, z_m, width_m) * lerp(0.4 if stream.source_lake < 0 else 1.0, 1.0, growth)
        incision_m, rock = UNERODED_INCISION_DEPTHS * depth_m, np.zeros_like(x_m)
        reference_m = parameters.water.river_width_m
        riffle_m = max(2.0 * reference_m, 8.0 * spacing_m)
        scales_m = 330.0 * parameters.unit_m, 9.0 * reference_m, riffle_m
        fill_noise, reach_noise, riffle_noise = parameters.sample_noises("reaches", scales_m, x_m, z_m, 2).clip(-1, 1)
        if geology := parameters.geology:
            hardness, steepness = geology.compute_hardness(x_m, z_m), smoothstep(gradient, *GORGE_GRADIENTS)
            confinement = np.maximum(steepness, smoothstep(side_slope, *CONFINING_SLOPES))
            rock = np.maximum(confinement * (0.65 + 0.35 * hardness), smoothstep(hardness, 0.3, 1.0))
            entrenchment = lerp(*ENTRENCHMENTS, growth * smoothstep(hardness + fill_noise, -0.9, 1.1))
            incision_m = INCISION_COEFFICIENT * np.sqrt(width_m) * entrenchment
            incision_m += (
                STEEP_INCISION_CELLS * self.grid.cell_m * gradient
                + GORGE_COEFFICIENT * np.sqrt(width_m) * rock * growth
            )
            incision_m *= lerp(0.15, 1.0, np.sqrt(growth))
            # The mouth is the base level, below which only the plain incision reaches.
            mouth_m = min(INCISION_COEFFICIENT * np.sqrt(width_m[-1]) * MAX_MOUTH_ENTRENCHMENT, MAX_MOUTH_INCISION_M)
            incision_m = np.minimum(incision_m, ground_m - ground_m[-1] + mouth_m)
        level_m = np.minimum.accumulate(ground_m - incision_m)
        if geology:  # The drop concentrates in riffles and steps.
            shift_m = RIFFLE_SHIFT * riffle_m * riffle_noise * (1.0 - 0.5 * steepness)
            level_m = np.interp(arc_m + shift_m, arc_m, smooth_polyline(level_m, 2))
        level_m, pool = self._add_waterfalls(x_m, z_m, level_m, width_m, gradient)
        level_m, into = self._fit_outlet_levels(stream, x_m, z_m, level_m, width_m, junction, channels)

        bend_x, bend_z = _compute_bends(x_m, z_m, width_m, spacing_m)
        bend = np.sqrt(bend_x * bend_x + bend_z * bend_z)
        half_width_m = 0.5 * width_m * (1.0 - GORGE_NARROWING * rock) * (1.0 + POOL_WIDENING * pool)
        half_width_m *= (1.0 + REACH_WIDTH_VARIATION * reach_noise) * (1.0 + LOCAL_WIDTH_VARIATION * riffle_noise)
        reach_m = 1.7 * width_m
        if geology:  # Pools lie in the bends and narrows, and riffles between them.
            half_width_m *= 1.0 + BEND_WIDENING * bend
            depth_m = depth_m * (0.7 + 0.5 * bend - 0.3 * riffle_noise + POOL_DEEPENING * pool)
            reach_m = 1.9 * half_width_m + 2.0 * parameters.unit_m + 0.9 * incision_m
        points = np.column_stack(
            [x_m, z_m, reach_m, half_width_m, level_m, depth_m, catchment_m2, lerp(*BANK_SLOPES, rock), bend_x, bend_z]
        ).round(3)
        kept = self._trim_open_water(points, stream, into)
        margin_m = float(width_m.max())
        bounds_m = np.array([x_m.min() - margin_m, z_m.min() - margin_m, x_m.max() + margin_m, z_m.max() + margin_m])
        return Channel(points[kept], course.stations[rows][kept], into, bounds_m)

    def _trim_open_water(self, points: FloatArray, stream: StreamSegment, into: str) -> slice:
        """Return the rows of `points` without those at either end that lie over deep water at the end's level."""
        ground_m = self.grid.sample_bilinear(self.ground_m, points[:, X], points[:, Z])
        max_depth_m = OPEN_WATER_DEPTH_M + OPEN_WATER_DEPTH_HALF_WIDTHS * points[:, HALF_WIDTH]
        if into.startswith(("sea", "lake")):  # Down a steep shore, the level follows the ground.
            shore = slice(len(points) - int((points[:, LEVEL] - ground_m > max_depth_m)[::-1].argmin()), None)
            points[shore, LEVEL] = np.maximum(np.minimum.accumulate(ground_m[shore]).round(3), points[-1, LEVEL])
        is_deep = points[:, LEVEL] - ground_m > max_depth_m
        if np.count_nonzero(~is_deep) < 2:
            return slice(None)
        first = int(is_deep.argmin()) if stream.source_lake >= 0 else 0
        stop = len(points) - (int(is_deep[::-1].argmin()) if into.startswith(("sea", "lake")) else 0)
        points[first, LEVEL], points[stop - 1, LEVEL] = points[0, LEVEL], points[-1, LEVEL]
        return slice(first, stop)

    def _sample_valley_floor(
        self, x_m: FloatArray, z_m: FloatArray, width_m: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the floor and the mean slope of the valley's sides.

        The floor is the running minimum of the ground at the centerline and at both banks, which then need no levee.
        """
        east, south = compute_tangents(x_m, z_m)
        offsets_m = np.array([[-0.6], [0.0], [0.6], [-CONFINING_WIDTHS], [CONFINING_WIDTHS]]) * width_m
        ground_m = self.grid.sample_bilinear(self.surface_m, x_m + offsets_m * south, z_m - offsets_m * east)
        floor_m = np.minimum.accumulate(ground_m[:3].min(axis=0))
        return floor_m, smooth_polyline((0.5 * (ground_m[3] + ground_m[4]) - floor_m) / offsets_m[4], 3)

    def _compute_depth_m(self, x_m: FloatArray, z_m: FloatArray, width_m: FloatArray) -> FloatArray:
        depth_m = DEPTH_COEFFICIENT * np.sqrt(width_m)
        if self.parameters.geology is None:
            east, south = (
                RELIEF_RADIUS_CELLS * self.grid.cell_m * np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])[..., None]
            )
            relief_m = np.ptp(self.grid.sample_bilinear(self.surface_m, x_m + east, z_m + south), axis=0)
            depth_m = np.minimum(depth_m, MAX_DEPTH_PER_RELIEF * smooth_polyline(relief_m, 4))
        return np.maximum(depth_m, MIN_DEPTH_M)

    def _add_waterfalls(
        self, x_m: FloatArray, z_m: FloatArray, level_m: FloatArray, width_m: FloatArray, gradient: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the level with the soft rock below each hard bed cut away, and the weight of the plunge pools."""
        pool, spacing_m = np.zeros_like(level_m), self.parameters.point_spacing_m
        if (geology := self.parameters.geology) is None:
            return level_m, pool
        is_hard = geology.compute_bed_hardness(x_m, z_m, level_m) > 0.0
        level_m, end = level_m.copy(), 0
        for lip in np.flatnonzero(is_hard[:-1] & ~is_hard[1:] & (gradient[1:] > MIN_WATERFALL_GRADIENT)).tolist():
            if lip < end:
                continue
            below_m = level_m[lip : lip + 2 + int(POOL_WIDTHS * width_m[lip] / spacing_m)]
            end = lip + int((below_m >= below_m[0] - WATERFALL_COEFFICIENT * np.sqrt(width_m[lip])).sum())
            level_m[lip + 1 : end] = lerp(level_m[end - 1], level_m[lip + 1 : end], POOL_GRADIENT_FRACTION)
            pool[lip + 1 : end] = smoothstep(
                np.arange(end - lip - 1) * spacing_m, 2.2 * width_m[lip], 0.4 * width_m[lip]
            )
        # A width that changed abruptly would make the nearest segment jump across the fall.
        return smooth_polyline(level_m, 1), smooth_polyline(pool, 1.0 + 0.45 * float(width_m.max()) / spacing_m)

    def _find_junction(
        self, stream: StreamSegment, course: Course, width_m: FloatArray, channels: list[Channel]
    ) -> tuple[FloatArray, FloatArray, tuple[int, int] | None]:
        """Return the centerline up to the first channel that it touches, and the indices of that channel and point."""
        east_m, south_m = self.parameters.size_m
        x_m, z_m = course.x_m.clip(0.0, east_m), course.z_m.clip(0.0, south_m)
        trunk_index = stream.outlet_index if stream.outlet == "river" else -1
        contact = self._find_contact(x_m, z_m, width_m, channels, trunk_index)
        if contact is None and trunk_index >= 0:  # The trunk has migrated away, so the mouth follows it.
            offsets_m = channels[trunk_index].points[:, [X, Z]] - (x_m[-1], z_m[-1])
            gaps_m = np.sqrt(np.square(offsets_m[:, 0]) + np.square(offsets_m[:, 1]))
            point, remaining_m = int(gaps_m.argmin()), compute_remaining_length_m(x_m, z_m)
            weight = np.square(np.maximum(1.0 - remaining_m / (min(3.0 * gaps_m[point], remaining_m[0]) + 1e-9), 0.0))
            x_m, z_m = x_m + weight * offsets_m[point, 0], z_m + weight * offsets_m[point, 1]
            contact = self._find_contact(x_m, z_m, width_m, channels, trunk_index) or (len(x_m) - 1, trunk_index, point)
        if contact is None:
            return x_m, z_m, None
        last, index, point = contact
        end_x_m, end_z_m = channels[index].points[point, [X, Z]]
        count = 2 + int((abs(end_x_m - x_m[last]) + abs(end_z_m - z_m[last])) / self.parameters.point_spacing_m)
        return (
            np.concatenate([x_m[:last], np.linspace(x_m[last], end_x_m, count)]),
            np.concatenate([z_m[:last], np.linspace(z_m[last], end_z_m, count)]),
            (index, point),
        )

    def _find_contact(
        self, x_m: FloatArray, z_m: FloatArray, width_m: FloatArray, channels: list[Channel], trunk_index: int
    ) -> tuple[int, int, int] | None:
        """Return the first point that touches the trunk or a lower channel, that channel's index, and its point."""
        contacts, margin_m = [], float(width_m.max())
        low_x_m, low_z_m, high_x_m, high_z_m = x_m.min(), z_m.min(), x_m.max(), z_m.max()
        for index, channel in enumerate(channels):
            west_m, north_m, east_m, south_m = channel.bounds_m.tolist()
            if max(west_m - high_x_m, north_m - high_z_m, low_x_m - east_m, low_z_m - south_m) > margin_m:
                continue
            points, reach_m = channel.points, margin_m + channel.points[:, HALF_WIDTH]
            others = np.flatnonzero(
                (np.maximum(low_x_m - points[:, X], points[:, X] - high_x_m) < reach_m)
                & (np.maximum(low_z_m - points[:, Z], points[:, Z] - high_z_m) < reach_m)
            )
            points = points[others]
            gaps_m = np.sqrt(np.square(x_m[1:, None] - points[:, X]) + np.square(z_m[1:, None] - points[:, Z]))
            rows, columns = np.nonzero(gaps_m < 0.6 * width_m[1:, None] + points[:, HALF_WIDTH])
            if index != trunk_index:  # Channels that meet in a lake or in the sea do not join.
                ground_m = self.grid.sample_bilinear(self.surface_m, x_m[rows + 1], z_m[rows + 1])
                rows = rows[points[columns, LEVEL] < ground_m - MIN_DEPTH_M]
            if len(rows):
                contacts.append((int(rows[0]) + 1, index, int(others[gaps_m[rows[0]].argmin()])))
        return min(contacts, default=None)

    def _fit_outlet_levels(
        self, stream: StreamSegment, x_m: FloatArray, z_m: FloatArray, level_m: FloatArray, width_m: FloatArray,
        junction: tuple[int, int] | None, channels: list[Channel],
    ) -> tuple[FloatArray, str]:  # fmt: skip
        """Return the level, fitted to the lake that the river drains and to its outlet, and the name of that outlet."""
        remaining_m, sea_level_m = compute_remaining_length_m(x_m, z_m), self.parameters.sea_level_m
        base_m, into = -np.inf if sea_level_m is None else sea_level_m, stream.outlet
        if junction:
            base_m, into = channels[junction[0]].points[junction[1], LEVEL], f"river:{junction[0]}"
        elif stream.outlet == "lake":
            base_m, into = self.lakes[stream.outlet_index].level_m, f"lake:{stream.outlet_index}"
        elif stream.outlet == "sea":
            base_m = self.parameters.water.sea_level_m
        elif self.surface_m[self.grid.find_nearest_samples(x_m[-1], z_m[-1])] < base_m:
            base_m = -np.inf  # Dry land below the sea level.
        if stream.source_lake >= 0:
            lake_m = self.lakes[stream.source_lake].level_m
            arc_m, is_inside = remaining_m[0] - remaining_m, self.lake_id[self.grid.find_nearest_samples(x_m, z_m)] > 0
            sill_m = min(arc_m[is_inside.argmin()] + LAKE_SILL_CELLS * self.grid.cell_m, 0.6 * remaining_m[0])
            weight = smoothstep(arc_m, sill_m + self.grid.cell_m + 2.0 * width_m[0], sill_m)
            if self.parameters.geology is None:  # The ground of an elevation file is not raised to hold the sill.
                weight *= level_m > lake_m - MAX_SILL_DEPTHS * DEPTH_COEFFICIENT * np.sqrt(width_m)
                weight[0] = 1.0
            level_m = np.minimum(lerp(level_m, lake_m, weight), lake_m)
        if into == "sea" and self.parameters.geology:
            level_m = _grade_to_sea(level_m, remaining_m, base_m, float(width_m[-1]))
        if into != "edge":
            length_m = min(MOUTH_WIDTHS * width_m[-1] + 2.0 * self.grid.cell_m, remaining_m[0] + 1e-6)
            level_m = level_m - max(level_m[-1] - base_m, 0.0) * smoothstep(remaining_m, length_m, 0.0)
        return np.maximum(np.minimum.accumulate(level_m), base_m), into


def _compute_bends(
    x_m: FloatArray, z_m: FloatArray, width_m: FloatArray, spacing_m: float
) -> tuple[FloatArray, FloatArray]:
    """Return the vector toward the center of curvature. Its length saturates at 1."""
    east, south = (
        smooth_polyline(compute_differences(tangent) / spacing_m, 3) * (TIGHT_BEND_WIDTHS * 1.5 * width_m)
        for tangent in compute_tangents(x_m, z_m)
    )
    length = np.sqrt(1.0 + east * east + south * south)
    return east / length, south / length


def _grade_to_sea(level_m: FloatArray, remaining_m: FloatArray, sea_level_m: float, width_m: float) -> FloatArray:
    """Return the level of a river that has cut through a high coast, in proportion to the `width_m` of its mouth."""
    widths = remaining_m / width_m
    concave_m = width_m * widths * (0.02 + 0.002 * widths * widths)
    linear_m = (level_m[0] - sea_level_m) * remaining_m / (remaining_m[0] + 1e-9)  # The source keeps its level.
    return np.clip(sea_level_m + np.maximum(concave_m, linear_m), level_m - 0.15 * width_m, level_m)
