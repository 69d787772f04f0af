"""A planned road in three dimensions, and the graph that such roads form where they share a point."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray, IntArray

ON_GROUND, ON_BRIDGE, IN_FORD = range(3)
SPAN_MARGIN_POINTS = 3
# Where two beds overlap, the road of the lower rank keeps its surface.
PATH_RANK, NETWORK_RANK, STREET_RANK, LOT_RANK = 0, 1000, 100_000, 200_000


@dataclass(frozen=True, eq=False)
class Alignment:
    road_class: str
    width_m: float
    rank: int
    points: FloatArray  # Rows of x, y and z, in whole millimeters.
    support: IntArray  # Of each point: ON_GROUND, ON_BRIDGE or IN_FORD. An abutment is ON_GROUND.
    name: str = ""

    def select_points(self, start: int, stop: int) -> "Alignment":
        return replace(self, points=self.points[start:stop], support=self.support[start:stop])

    @property
    def is_joinable(self) -> BoolArray:
        """Whether each point is far enough from a bridge or a ford for a junction."""
        return ~dilate_runs(self.support != ON_GROUND, SPAN_MARGIN_POINTS)

    @property
    def end_keys(self) -> list[int]:
        keys: list[int] = compute_point_keys(self.points[[0, -1]]).tolist()
        return keys


def compute_point_keys(points: FloatArray) -> IntArray:
    """Return an integer that identifies the horizontal position of each row of x, y and z."""
    x_mm, z_mm = np.rint(points[:, ::2] * 1000.0).astype(np.int64).T
    return np.asarray((x_mm << 32) + z_mm)


def compute_point_key(point: FloatArray) -> int:
    return int(compute_point_keys(point[None])[0])


def compute_distances_m(points: FloatArray, point: FloatArray) -> FloatArray:
    """Return the horizontal distances between rows of x, y and z."""
    return np.asarray(np.sqrt(np.square(points[..., 0] - point[..., 0]) + np.square(points[..., 2] - point[..., 2])))


def find_runs(mask: BoolArray) -> list[list[int]]:
    """Return the start and stop index of each run of true values."""
    padded = np.concatenate([[False], mask, [False]])
    runs: list[list[int]] = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()
    return runs


def dilate_runs(mask: BoolArray, margin: int) -> BoolArray:
    """Return `mask` with each run of true values extended by `margin` at both ends."""
    return np.convolve(mask, np.ones(2 * margin + 1, np.int64))[margin : margin + len(mask)] > 0


def split_at_nodes(alignments: list[Alignment], node_keys: list[int]) -> list[Alignment]:
    """Split `alignments` at each point that two of them share, and at `node_keys`."""
    if not alignments:
        return []
    keys = compute_point_keys(np.concatenate([alignment.points for alignment in alignments]))
    _, inverse, counts = np.unique(np.concatenate([keys, np.array(node_keys, np.int64)]), False, True, True)
    is_node, edges, offset = counts[inverse] > 1, [], 0
    for alignment in alignments:
        last = len(alignment.points) - 1
        cuts = [0, *(np.flatnonzero(is_node[offset + 1 : offset + last]) + 1).tolist(), last]
        edges += [alignment.select_points(start, stop + 1) for start, stop in pairwise(cuts)]
        offset += last + 1
    return edges
