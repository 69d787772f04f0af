"""Depression filling and slope-constrained surface reconstruction, by a front that propagates from the outlets.

With relaxation 0 the algorithm is a priority flood (Barnes et al. 2014, doi:10.1016/j.cageo.2013.04.024).
With relaxation 1 it solves |grad z| = slope by fast marching (Tsitsiklis 1995, doi:10.1109/9.412624),
whose solutions are planar hillslopes that meet in sharp ridges. It uses a bucket queue
(Yatziv et al. 2006, doi:10.1016/j.jcp.2005.08.005), so a pass takes linear time.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.jit import compile_inline, compile_kernel, f32, u32
from ..numerics.parallel import for_each_row_block

UNREACHED = f32(1e18)  # Its square is still finite in float32.
SQRT_2 = f32(1.41421356)
# Fields of the per-cell record. They are interleaved so that a cell access touches one cache line instead of six.
INITIAL_HEIGHT, RELAXATION, TARGET_RISE, MAX_RISE = range(4)
UNLIMITED_RISE_M = 1e9
MIN_RELATIVE_RISE = 4e-7  # The smallest rise that survives float32 rounding.
type SlopeRules = Callable[[slice], tuple[FloatArray | float, FloatArray | float, FloatArray | float]]


@dataclass(frozen=True)
class DrainageSurface:
    """A depression-free surface and its topological order."""

    padded_height_m: FloatArray  # Has a one-cell border of UNREACHED.
    order: IntArray  # Flat indices into `padded_height_m`. Every cell except an outlet follows a lower neighbor.

    @property
    def height_m(self) -> FloatArray:
        return self.padded_height_m[1:-1, 1:-1]


@compile_inline
def _solve_facet(cardinal: float, diagonal: float, rise: float) -> float:
    """Return the minimum height at `rise` per cell above the edge between a `cardinal` and a `diagonal` neighbor."""
    drop = min(max(cardinal - diagonal, f32(0)), rise * f32(0.70710678))
    return min(
        cardinal + np.sqrt(rise * rise - drop * drop) if cardinal - diagonal <= drop else UNREACHED,
        diagonal + SQRT_2 * rise,
    )


@compile_inline
def _solve_corner(row_neighbor: float, column_neighbor: float, rise: float) -> float:
    """Return the height at `rise` per cell above the edge between two cardinal neighbors.

    That edge is the axis of a diagonal channel. Without it, the channel would lie in a beaded slot 0.3 cells deep.
    """
    drop = min(abs(row_neighbor - column_neighbor), rise)
    return min(row_neighbor, column_neighbor) + f32(0.5) * (drop + np.sqrt(f32(2) * rise * rise - drop * drop))


@compile_inline
def _solve_eikonal(cardinals: tuple[float, ...], diagonals: tuple[float, ...], rise: float) -> float:
    """Return the minimum height at `rise` per cell above any edge between two neighbors."""
    north_south = min(_solve_facet(cardinals[0], diagonals[0], rise), _solve_facet(cardinals[1], diagonals[1], rise))
    west_east = min(_solve_facet(cardinals[2], diagonals[2], rise), _solve_facet(cardinals[3], diagonals[3], rise))
    corner = _solve_corner(min(cardinals[0], cardinals[1]), min(cardinals[2], cardinals[3]), rise)
    return min(min(north_south, west_east), corner)


@compile_kernel
def _propagate_front(
    records: FloatArray,
    tentative_height: FloatArray,
    width: int,
    min_height_m: float,
    buckets_per_m: float,
    min_rise_m: float,
    buckets: IntArray,
    nodes: IntArray,
    z: FloatArray,
    order: IntArray,
) -> int:
    """Fill `z` with the final heights and `order` with the visit order, and return the number of visited cells.

    `tentative_height` is initially the boundary height at outlets, UNREACHED at other cells, and -UNREACHED, which
    marks a closed cell, on the border. Each bucket is a linked list: a row of `buckets` is (head, tail), a row of
    `nodes` is (cell, next), and node 0 is null.
    """
    min_height, bucket_scale, min_rise = f32(min_height_m), f32(buckets_per_m), f32(min_rise_m)
    last_bucket = buckets.shape[0] - 1
    offsets = (-width, -1, 1, width, -width - 1, -width + 1, width - 1, width + 1)
    node_count, free_node, visited_count, bucket, scanned_count = 1, 0, 0, 0, 0
    height = f32(0)
    while True:
        # Outlets and neighbors are both enqueued by the loop below, so the insertion code is not duplicated.
        if scanned_count < tentative_height.size:
            cell, candidate_count = scanned_count, 1
            scanned_count += 1
            if abs(tentative_height[cell]) == UNREACHED:
                continue
        else:
            while bucket <= last_bucket and buckets[bucket, 0] == 0:
                bucket += 1
            if bucket > last_bucket:
                return visited_count
            node = u32(buckets[bucket, 0])
            cell, candidate_count = nodes[node, 0], 8
            buckets[bucket, 0], nodes[node, 1], free_node = nodes[node, 1], free_node, node
            if tentative_height[u32(cell)] == -UNREACHED:
                continue
            initial_height, relaxation = records[u32(cell), INITIAL_HEIGHT], records[u32(cell), RELAXATION]
            height = tentative_height[u32(cell)]
            if relaxation > 0:
                north_west, north_east = z[u32(cell - width - 1)], z[u32(cell - width + 1)]
                south_west, south_east = z[u32(cell + width - 1)], z[u32(cell + width + 1)]
                cardinals = z[u32(cell - width)], z[u32(cell + width)], z[u32(cell - 1)], z[u32(cell + 1)]
                diagonals = (
                    min(north_west, north_east), min(south_west, south_east),
                    min(north_west, south_west), min(north_east, south_east),
                )  # fmt: skip
                min_neighbor_height = min(
                    min(min(cardinals[0], cardinals[1]), min(cardinals[2], cardinals[3])),
                    min(diagonals[0], diagonals[1]),
                )
                if min_neighbor_height < height:
                    relaxed_height = initial_height + relaxation * (
                        _solve_eikonal(cardinals, diagonals, records[u32(cell), TARGET_RISE]) - initial_height
                    )
                    if relaxed_height - min_neighbor_height > records[u32(cell), MAX_RISE]:
                        relaxed_height = min(
                            relaxed_height, _solve_eikonal(cardinals, diagonals, records[u32(cell), MAX_RISE])
                        )
                    height = min(height, max(relaxed_height, min_neighbor_height + min_rise))
            z[u32(cell)], tentative_height[u32(cell)], order[visited_count] = height, -UNREACHED, cell
            visited_count += 1
        for k in range(candidate_count):
            candidate = u32(cell + offsets[k] if candidate_count == 8 else cell)
            candidate_height = tentative_height[candidate]
            if candidate_height == -UNREACHED:
                continue
            if candidate_count == 8:
                distance = f32(1) if k < 4 else SQRT_2
                initial_height = records[candidate, INITIAL_HEIGHT]
                candidate_height = initial_height + records[candidate, RELAXATION] * (
                    height + distance * records[candidate, TARGET_RISE] - initial_height
                )
                candidate_height = max(
                    min(candidate_height, height + distance * records[candidate, MAX_RISE]),
                    height + distance * min_rise,
                )
                if candidate_height >= tentative_height[candidate]:
                    continue
                tentative_height[candidate] = candidate_height
            target_bucket = u32(min(max(int((candidate_height - min_height) * bucket_scale), bucket), last_bucket))
            if free_node:
                node, free_node = u32(free_node), nodes[u32(free_node), 1]
            else:
                node, node_count = u32(node_count), node_count + 1
            nodes[node, 0], nodes[node, 1] = candidate, 0
            if buckets[target_bucket, 0]:
                nodes[u32(buckets[target_bucket, 1]), 1] = node
            else:
                buckets[target_bucket, 0] = node
            buckets[target_bucket, 1] = node


def fill_depressions(height_m: FloatArray, outlet_m: FloatArray, rules: SlopeRules | None = None) -> DrainageSurface:
    """Return a depression-free version of `height_m` and its topological order.

    `outlet_m` is the boundary height at each outlet, and UNREACHED elsewhere. Without `rules` this is a priority flood.
    `rules(rows)` returns `relaxation` (0 to 1), `target_rise_m` and `max_rise_m` for each cell of a row block.
    A cell moves by the fraction `relaxation` toward `target_rise_m` above its downslope neighbors, and ends at most
    `max_rise_m` above them. The front is single-threaded, and requires fewer than 2^31 cells.
    """
    row_count, column_count = height_m.shape
    records = np.zeros((row_count + 2, column_count + 2, 4), f32)

    def fill_records(rows: slice) -> None:
        fields = (
            enumerate((height_m[rows], *rules(rows)))
            if rules
            else ((INITIAL_HEIGHT, height_m[rows]), (MAX_RISE, UNLIMITED_RISE_M))
        )
        for field, values in fields:
            records[1:-1, 1:-1][rows, :, field] = values

    for_each_row_block(fill_records, height_m.shape)
    tentative_height_m = np.pad(outlet_m, 1, constant_values=-UNREACHED)
    min_height_m, max_height_m = min(float(height_m.min()), float(outlet_m.min())), float(height_m.max())
    height_range_m = 1.5 * (max_height_m - min_height_m) + 1.0
    min_rise_m = MIN_RELATIVE_RISE * (abs(min_height_m) + height_range_m)
    buckets = np.zeros((min(16 * tentative_height_m.size, 1 << 17), 2), np.int32)
    # Sized for the worst-case number of insertions. Nodes are reused, so only the front's pages are ever touched.
    nodes = np.empty((5 * tentative_height_m.size + 1, 2), np.int32)
    padded_height_m, order = np.full(tentative_height_m.shape, UNREACHED), np.empty(height_m.size, np.int32)
    visited_count = _propagate_front(
        records.reshape(-1, 4),
        tentative_height_m.ravel(),
        column_count + 2,
        min_height_m,
        len(buckets) / height_range_m,
        min_rise_m,
        buckets,
        nodes,
        padded_height_m.ravel(),
        order,
    )
    return DrainageSurface(padded_height_m, order[:visited_count])


def make_slope_rules(
    relaxation: FloatArray, target_rise_m: FloatArray, max_rise_m: FloatArray | None = None
) -> SlopeRules:
    """Return slope rules that read rasters."""
    return lambda rows: (
        relaxation[rows], target_rise_m[rows], UNLIMITED_RISE_M if max_rise_m is None else max_rise_m[rows],
    )  # fmt: skip


def make_border_outlets(height_m: FloatArray) -> FloatArray:
    """Return an `outlet_m` raster in which every border cell is an outlet at its `height_m`."""
    outlet_m = np.array(height_m, f32)
    outlet_m[1:-1, 1:-1] = UNREACHED
    return outlet_m
