"""The plan of a river: from a chain of coarse cells to a smooth, meandering line."""

from dataclasses import dataclass

import numpy as np

from ..geometry.polyline import (
    compute_arc_length_m,
    compute_differences,
    compute_tangents,
    resample_polyline,
    smooth_polyline,
    subdivide_polyline,
)
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray, IntArray
from ..raster.grid import Grid
from ..terrain.geology import Geology
from . import meanders
from .parameters import HydrologyParameters
from .stream_network import FlowField, StreamSegment

OPEN_WATER_DEPTH_UNITS = 0.7  # A channel continues through the shallows of a lake or the sea to this depth,
MAX_SHALLOW_CELLS = 40  # but no farther than this.
MAX_EPOCH_COUNT = 22  # At water.meander = 1.
MEANDER_GRADIENTS = 0.07, 0.016  # Of the valley: meanders start at the first, and are free below the second.
MIN_MOBILITY = 0.12
PERTURBATION_WIDTHS = 1.3
BIAS_BEND = 0.3
MAX_RISE_UNITS = 1.0  # Ground this far above the valley floor, plus MAX_RISE_WIDTHS, halves the migration.
MAX_RISE_WIDTHS = 0.12
MIN_MEANDER_WIDTH_UNITS = 6.5
WAVELENGTH_VARIATION = 0.55
# Boulders, slumps and joints deflect a river. These are (feature size, amplitude), in water.river_width_m.
KINKS = (3.6, 0.24), (1.3, 0.075)
SADDLE_CELLS = 0.4  # The least height of a saddle that a river without erosion avoids.
BARRIER_HEIGHT_M = 1e3


@dataclass(frozen=True, eq=False)
class Course:
    """A centerline. A station is a fractional index into `cells`, and never decreases downstream."""

    cells: IntArray
    x_m: FloatArray
    z_m: FloatArray
    stations: FloatArray
    history: meanders.MeanderHistory  # Its stations also index `cells`.


@dataclass(frozen=True, eq=False)
class CourseBuilder:
    parameters: HydrologyParameters
    grid: Grid
    flow: FlowField
    depth_m: FloatArray  # Of the lakes and the sea. Negative on land.

    def get_catchment_m2(self, cells: IntArray, stream: StreamSegment) -> FloatArray:
        """Return the catchment at each of `cells`, without what the outlet receives from elsewhere."""
        catchment_m2 = self.flow.catchment_m2.ravel()
        return np.clip(catchment_m2[cells], catchment_m2[stream.cells[0]], catchment_m2[stream.cells[-2]])

    def list_cells(self, stream: StreamSegment) -> IntArray:
        """Return the cells of `stream`, continued to open water at both ends."""
        head = self._trace_shallows(stream.cells[0], is_upstream=True) if stream.source_lake >= 0 else []
        tail = self._trace_shallows(stream.cells[-1], is_upstream=False) if stream.outlet in ("sea", "lake") else []
        return np.array([*reversed(head), *stream.cells, *tail])

    def _trace_shallows(self, cell: int, *, is_upstream: bool) -> list[int]:
        """Return the cells from the shore at `cell` to open water, or to the deepest one that is on the way."""
        flow, depth_m, width, cells = self.flow, self.depth_m.ravel(), self.grid.columns, [cell]
        offsets = np.array([-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1])
        open_depth_m = OPEN_WATER_DEPTH_UNITS * self.parameters.unit_m
        while len(cells) <= MAX_SHALLOW_CELLS and depth_m[cell] < open_depth_m and not flow.is_edge.flat[cell]:
            neighbors = cell + offsets
            neighbors = neighbors[flow.lake_id.ravel()[neighbors] == flow.lake_id.flat[cell]]
            if is_upstream:  # The main donors follow the deepest line.
                neighbors = neighbors[flow.drainage.receiver[neighbors] == cell]
            neighbors = (
                neighbors[[neighbor not in cells for neighbor in neighbors.tolist()]] if len(neighbors) else neighbors
            )
            if not len(neighbors):
                break
            cell = int(neighbors[(flow.catchment_m2 if is_upstream else self.depth_m).ravel()[neighbors].argmax()])
            if not is_upstream and depth_m[cell] < depth_m[cells[-1]]:
                break
            cells.append(cell)
        return cells[1 : int(depth_m[cells].argmax()) + 1]

    def build_axis(self, cells: IntArray, stream: StreamSegment, radius: int) -> tuple[FloatArray, FloatArray]:
        """Return the x and z of `cells`, smoothed over `radius` cells. A river that leaves ends on the border."""
        z_m, x_m = (index * self.grid.cell_m for index in np.divmod(cells, self.grid.columns))
        if stream.outlet == "edge":
            x_m[-1], z_m[-1] = self.parameters.project_to_border(x_m[-1], z_m[-1])
        return smooth_polyline(x_m, radius), smooth_polyline(z_m, radius)

    def build_course(self, stream: StreamSegment, barrier_m: FloatArray) -> Course:
        """`barrier_m` is the ground, raised by BARRIER_HEIGHT_M wherever a meander must not go."""
        parameters, cells = self.parameters, self.list_cells(stream)
        nodes = np.column_stack(
            [*self.build_axis(cells, stream, 1 if parameters.geology else 0), np.arange(len(cells), dtype=np.float64)]
        )
        history = meanders.MeanderHistory([], [])
        if parameters.geology and (epoch_count := round(MAX_EPOCH_COUNT * parameters.water.meander)) and len(cells) > 6:
            axis = self._describe_valley(cells, stream, parameters.geology)
            start = self._make_initial_nodes(axis)
            if axis[:, meanders.MOBILITY].max() < 2.0 * MIN_MOBILITY:  # A torrent barely moves.
                epoch_count = 1
            history = meanders.simulate_meanders(start, axis, barrier_m, self.grid.cell_m, epoch_count)
            nodes = self._add_kinks(subdivide_polyline(history.epochs[-1], 2), axis)
        else:
            nodes = subdivide_polyline(nodes, 2) if parameters.geology else self._avoid_saddles(nodes, cells)
        x_m, z_m, stations = resample_polyline(list(nodes.T), parameters.point_spacing_m)
        return Course(cells, x_m, z_m, make_monotonic(stations), history)

    def _avoid_saddles(self, nodes: FloatArray, cells: IntArray) -> FloatArray:
        """Return `nodes`, smoothed. A diagonal step through a high saddle goes around by its lower side instead."""
        spill_m, cell_m = self.flow.drainage.spill_m, self.grid.cell_m
        rows, columns = np.divmod(cells, self.grid.columns)
        first_m, second_m = spill_m[rows[:-1], columns[1:]], spill_m[rows[1:], columns[:-1]]
        steps = np.flatnonzero(np.maximum(first_m, second_m) - spill_m[rows, columns][:-1] > SADDLE_CELLS * cell_m)
        is_first = (first_m < second_m)[steps]
        corners = np.column_stack([columns[steps + is_first] * cell_m, rows[steps + ~is_first] * cell_m, steps + 0.5])
        nodes = np.insert(nodes, steps + 1, corners, axis=0)
        if len(steps):  # More nodes keep the rounded corners tight.
            indices = np.arange(len(nodes))
            halves = np.union1d(indices, (steps + np.arange(len(steps)))[:, None] + [-0.3, 0.3, 0.7, 1.3, 1.7, 2.3])
            nodes = np.column_stack(
                [np.interp(halves[(halves >= 0) & (halves <= indices[-1])], indices, a) for a in nodes.T]
            )
        return subdivide_polyline(nodes, 2)

    def _add_kinks(self, nodes: FloatArray, axis: FloatArray) -> FloatArray:
        """Return `nodes`, displaced sideways. A river ignores obstacles that are smaller than its width."""
        parameters, (x_m, z_m, stations) = self.parameters, nodes.T
        reference_m = max(parameters.water.river_width_m, 2.0 * MIN_MEANDER_WIDTH_UNITS * parameters.unit_m)
        sizes_m, amplitudes_m = reference_m * np.array(KINKS).T
        width_m = np.interp(stations, axis[:, meanders.STATION], axis[:, meanders.WIDTH])
        noises = parameters.sample_noises("kinks", tuple(sizes_m), x_m, z_m)
        large_m, small_m = noises * amplitudes_m[:, None] * smoothstep(width_m / sizes_m[:, None], 0.9, 0.25)
        shift_m = (large_m + small_m) * min(2.0 * parameters.water.meander, 1.0)
        shift_m *= smoothstep(np.minimum(stations, stations[-1] - stations), 0.0, 4.0)
        east, south = compute_tangents(x_m, z_m)
        return np.column_stack([x_m + shift_m * south, z_m - shift_m * east, stations])

    def _describe_valley(self, cells: IntArray, stream: StreamSegment, geology: Geology) -> FloatArray:
        parameters, cell_m = self.parameters, self.grid.cell_m
        x_m, z_m = self.build_axis(cells, stream, 1)
        width_m = smooth_polyline(parameters.compute_width_m(self.get_catchment_m2(cells, stream)), 4)
        width_m = np.maximum(width_m, MIN_MEANDER_WIDTH_UNITS * parameters.unit_m)
        floor_m = np.minimum.accumulate(self.flow.drainage.spill_m.ravel()[cells].astype(np.float64))
        arc_m = compute_arc_length_m(x_m, z_m)
        gradient = -compute_differences(smooth_polyline(floor_m, 3)) / np.maximum(
            compute_differences(arc_m), 0.5 * cell_m
        )
        scales_m = 170.0 * parameters.unit_m, 230.0 * parameters.unit_m, 5.0 * parameters.water.river_width_m
        strength, wavelength, obstacles = parameters.sample_noises("valley", scales_m, x_m, z_m, 2)
        # Loops in soft ground alternate with straight reaches in hard rock.
        erodibility = np.clip(0.7 - 0.6 * strength - 0.45 * geology.compute_hardness(x_m, z_m), 0.0, 1.0)
        mobility = lerp(MIN_MOBILITY, 1.0, smoothstep(gradient, *MEANDER_GRADIENTS) * erodibility)
        mobility *= smoothstep(np.minimum(arc_m, arc_m[-1] - arc_m), 0.0, 2.0 * cell_m + width_m)
        mobility *= smooth_polyline((self.depth_m.ravel()[cells] <= 0.0).astype(np.float64), 1)
        # Wavelengths vary along the river.
        width_m *= 1.15 + WAVELENGTH_VARIATION * np.maximum(wavelength, -0.7)
        max_rise_m = MAX_RISE_UNITS * parameters.unit_m + MAX_RISE_WIDTHS * width_m
        bias = BIAS_BEND * obstacles
        return np.column_stack([x_m, z_m, np.arange(len(cells)), width_m, floor_m, mobility, max_rise_m, bias])

    def _make_initial_nodes(self, axis: FloatArray) -> FloatArray:
        """Return nodes near `axis`. The displacements are hashed from the position, and seed the first bends."""
        spacing_m = 0.5 * float(axis[:, meanders.WIDTH].min())
        x_m, z_m, stations, width_m, _, mobility, *_ = resample_polyline(list(axis.T), spacing_m)
        scale_m = 8.0 * max(self.parameters.water.river_width_m, MIN_MEANDER_WIDTH_UNITS * self.parameters.unit_m)
        amplitude_m = PERTURBATION_WIDTHS * width_m * mobility * min(2.0 * self.parameters.water.meander, 1.0)
        east, south = self.parameters.sample_noises("bends", (scale_m, scale_m), x_m, z_m, 2)
        x_m, z_m, stations = (
            x_m + amplitude_m * east,
            z_m + amplitude_m * south,
            np.minimum(stations, len(axis) - 1.001),
        )
        # Thinned to the spacing at which the migration is stable.
        spacings = np.concatenate([[0.0], np.cumsum(spacing_m / (meanders.NODE_SPACING_WIDTHS * width_m[1:]))])
        targets = np.linspace(0.0, spacings[-1], max(int(spacings[-1]), 1) + 1)
        return np.column_stack([np.interp(targets, spacings, values) for values in (x_m, z_m, stations)])


def make_monotonic(stations: FloatArray) -> FloatArray:
    """Return non-decreasing stations. A loop that runs up the valley is spread over its neighbors' stations."""
    return smooth_polyline(0.5 * (np.maximum.accumulate(stations) + np.minimum.accumulate(stations[::-1])[::-1]), 4)
