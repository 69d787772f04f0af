"""The retaining walls, with parapets, along roads above a steep drop."""

from dataclasses import replace

import numpy as np

from ...proxies.building_catalog import PROP_FOOTPRINTS_M
from ..numerics.array_types import FloatArray
from ..world import Instances
from .alignments import NETWORK_RANK, STREET_RANK, Alignment, find_runs
from .ground_fitting import ASSET_NAMES, FittedFeatures, compute_rotations
from .parameters import POSITION_DECIMALS
from .planning_surface import PlanningSurface
from .props import find_outside

PARAPET_ASSET = "Parapet"
DROP_DISTANCE_M, MIN_DROP_M = 7.0, 2.2  # The natural ground is this much lower, this far from the edge of the road.
EDGE_OFFSET_M = 0.5
MIN_RUN_COUNT = 5  # Of segments.
JUNCTION_POINT_COUNT = 3
BUILDING_CLEARANCE_M = 4.0


def _trace_pieces(edge: Alignment, surface: PlanningSurface, side: float) -> FloatArray:
    """Return the ends of the pieces on one side of `edge`, indexed [piece, end, (x, y, z)]."""
    tangents = np.gradient(edge.points, axis=0) * (1.0, 0.0, 1.0)
    lengths_m = np.sqrt(np.square(tangents).sum(axis=1, keepdims=True))
    outward = side * tangents[:, ::-1] * (1.0, 0.0, -1.0) / np.maximum(lengths_m, 1e-9)
    x_m, y_m, z_m = (edge.points + (0.5 * edge.width_m + DROP_DISTANCE_M) * outward).T
    is_steep = edge.is_joinable & (y_m - surface.sample_height_m(x_m, z_m) > MIN_DROP_M)
    is_steep[:JUNCTION_POINT_COUNT] = is_steep[-JUNCTION_POINT_COUNT:] = False
    line_m = edge.points + (0.5 * edge.width_m + EDGE_OFFSET_M) * outward
    runs_m = [line_m[start:stop] for start, stop in find_runs(is_steep) if stop - start > MIN_RUN_COUNT]
    return np.concatenate([np.empty((0, 2, 3)), *(np.stack([run_m[:-1], run_m[1:]], axis=1) for run_m in runs_m)])


def _divide_pieces(pieces_m: FloatArray) -> FloatArray:
    """Return equal parts of each piece, none much longer than the model."""
    axes_m = pieces_m[:, 1] - pieces_m[:, 0]
    counts = np.ceil(np.sqrt(np.square(axes_m).sum(axis=1)) / PROP_FOOTPRINTS_M[PARAPET_ASSET][0]).astype(int)
    rows = np.repeat(np.arange(len(counts)), counts)
    steps = (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows])[:, None] + (0, 1)
    return np.asarray(pieces_m[rows, :1] + (steps / counts[rows, None])[..., None] * axes_m[rows, None])


def add_parapets(features: FittedFeatures, edges: list[Alignment], surface: PlanningSurface) -> FittedFeatures:
    """Return `features` with parapets on the main roads and lanes among `edges`. `surface` is the ungraded ground."""
    import shapely

    pieces_m = [
        _trace_pieces(edge, surface, side)
        for edge in edges
        if NETWORK_RANK <= edge.rank < STREET_RANK and edge.road_class != "trail"
        for side in (-1.0, 1.0)
    ]
    ends_m = _divide_pieces(np.concatenate([np.empty((0, 2, 3)), *pieces_m]))
    centers_m = (0.5 * (ends_m[:, 0] + ends_m[:, 1])).round(POSITION_DECIMALS)
    is_kept = ((centers_m[:, ::2] > 0.0) & (centers_m[:, ::2] < surface.grid.size_m)).all(axis=1)
    lines = [shapely.LineString(edge.points[:, ::2]) for edge in edges]
    clearances_m = [0.5 * edge.width_m + 0.2 * EDGE_OFFSET_M for edge in edges]
    buildings = [one.footprint for settlement in features.settlements for one in settlement.buildings]
    obstacles = np.append(np.array(lines, object), shapely.polygons(np.reshape(buildings, (-1, 4, 2))))
    is_kept &= find_outside(obstacles, centers_m[:, ::2], clearances_m + [BUILDING_CLEARANCE_M] * len(buildings))
    assets = np.full(len(ends_m), ASSET_NAMES.index(PARAPET_ASSET), np.int32)
    parapets = Instances(assets, centers_m, compute_rotations(ends_m[:, 1] - ends_m[:, 0]), np.ones(len(assets)))
    return replace(features, instances=Instances.concatenate([features.instances, parapets[is_kept]]))
