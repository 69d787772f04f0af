"""Input maps for water shaders: depth, shore distance and flow. Imports neither bpy nor numba.

2D vectors are complex numbers: east + south * 1j.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..numerics.array_math import bearing_to_vector, lerp, smoothstep
from ..numerics.array_types import BoolArray, FloatArray
from ..numerics.parallel import raise_if_cancelled
from ..world import River, World

SEA_DRIFT_M_S, LAKE_DRIFT_M_S = 1.0, 0.25
MAX_FLOW_M_S = 4.0
COAST_INFLUENCE_SPANS = 1 / 20  # The shore deflects the drift up to this distance, in world widths.


@dataclass(frozen=True)
class WaterMaps:
    """Maps that are indexed [row, column] like the world's, and are 0 on dry land."""

    depth_m: FloatArray
    shore_distance_m: FloatArray  # Distance to the nearest shore; at most the world's span.
    flow_m_s: FloatArray  # [row, column, (east, south)], with a magnitude of at most MAX_FLOW_M_S.
    whitewater: FloatArray  # The whitewater fraction of the surface, 0 to 1.
    salinity: FloatArray  # 1 at sea, falling to 0 upstream of river mouths.
    gradient: FloatArray  # Of a river's surface. It extends two samples beyond the banks.


def _compute_shore_vectors(water_mask: BoolArray, depth_m: FloatArray, height_m: FloatArray) -> np.ndarray:
    """Return the vector from each sample to the nearest shore point, in cells.

    This is the vector distance transform of Danielsson (1980, doi:10.1016/0146-664X(80)90054-4), propagated as a
    wavefront from the shores and only through `water_mask`.
    """
    unreached = 4 * max(water_mask.shape)
    vectors = np.where(water_mask, np.complex64(unreached), np.complex64(0))
    for vector_view, mask_view, depth_view_m, height_view_m, direction in (
        (vectors, water_mask, depth_m, height_m, 1j),
        (vectors[::-1], water_mask[::-1], depth_m[::-1], height_m[::-1], -1j),
        (vectors.T, water_mask.T, depth_m.T, height_m.T, 1),
        (vectors.T[::-1], water_mask.T[::-1], depth_m.T[::-1], height_m.T[::-1], -1),
    ):
        # The shore lies between two samples, where the terrain intersects the water surface.
        edge = np.nonzero(mask_view[1:] & ~mask_view[:-1])
        t = depth_view_m[1:][edge] / np.maximum(
            height_view_m[:-1][edge] - height_view_m[1:][edge], depth_view_m[1:][edge]
        )
        vector_view[1:][edge] = np.where(t < np.abs(vector_view[1:][edge]), -direction * t, vector_view[1:][edge])
    padded_vectors = np.pad(vectors, 1)
    flat_vectors, row_stride = padded_vectors.ravel(), padded_vectors.shape[1]
    squared_distances = np.square(flat_vectors.real) + np.square(flat_vectors.imag)
    front = np.flatnonzero(np.pad(water_mask, 1).ravel() & (squared_distances < unreached))
    while len(front):
        raise_if_cancelled()
        updated_indices, front_vectors = [], flat_vectors[front]
        for south, east in set(product((-1, 0, 1), repeat=2)) - {(0, 0)}:
            candidates = front_vectors - np.complex64(east + 1j * south)
            neighbors = front + (south * row_stride + east)
            squared_lengths = np.square(candidates.real) + np.square(candidates.imag)
            improved = np.flatnonzero(squared_lengths < squared_distances[neighbors] - 1e-3)
            updated_indices.append(neighbors := neighbors[improved])
            flat_vectors[neighbors], squared_distances[neighbors] = candidates[improved], squared_lengths[improved]
        front = np.sort(np.concatenate(updated_indices), kind="stable")
        front = front[np.diff(front, prepend=-1) > 0]
    return padded_vectors[1:-1, 1:-1]


def _compute_wind_drift(shore_vectors: np.ndarray, influence_cells: float, wind_deg: float) -> np.ndarray:
    """Return the downwind direction, with its shore-normal component faded out within `influence_cells` of a shore."""
    drift = np.complex64(-complex(*bearing_to_vector(wind_deg)))
    distance_cells = np.abs(shore_vectors)
    normal = shore_vectors / np.maximum(distance_cells, 1e-6)
    return np.asarray(drift - normal * (normal.conj() * drift).real * smoothstep(distance_cells, influence_cells, 0.0))


def _sample_river_channel(river: River, cell_m: float, lake_levels_m: list[float]) -> tuple[np.ndarray, ...]:
    """Return points that cover `river` between its banks, in cells, with the values of the maps at each.

    The flow slows at an end whose height is in `lake_levels_m`, and extends as a short plume into a lake or the sea.
    """
    raise_if_cancelled()
    x_m, y_m, z_m, width_m = river.points.T
    centerline_m = x_m + 1j * z_m
    arc_length_m = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(centerline_m)) + 1e-6)])
    plume_m = (3.0 * width_m[-1] + 3.0 * cell_m) * river.into.startswith(("lake", "sea"))
    stations_m = np.linspace(0.0, arc_length_m[-1] + plume_m, int(1.5 * (arc_length_m[-1] + plume_m) / cell_m) + 2)
    past_mouth_m = np.maximum(stations_m - arc_length_m[-1], 0.0)
    direction, slope, centerline_m, half_width_m = (
        np.interp(stations_m, arc_length_m, values)
        for values in (
            np.gradient(centerline_m, arc_length_m),
            -np.gradient(y_m, arc_length_m),
            centerline_m,
            0.5 * width_m + 2 * cell_m,
        )
    )
    direction /= np.abs(direction) + 1e-9
    centerline_m, half_width_m = centerline_m + direction * past_mouth_m, half_width_m + 0.3 * past_mouth_m
    # Speed increases with the square root of the slope (Manning), and is highest on the centerline.
    speed_m_s = np.minimum(0.6 + 7.0 * np.sqrt(np.maximum(slope, 0.0)), MAX_FLOW_M_S)
    for end_index, end_distance_m in ((0, stations_m), (-1, arc_length_m[-1] - stations_m)):
        if any(abs(y_m[end_index] - level_m) < 0.01 for level_m in lake_levels_m):
            speed_m_s = lerp(
                LAKE_DRIFT_M_S, speed_m_s, smoothstep(end_distance_m, 0.0, 3.5 * width_m[end_index] + 14.0 * cell_m)
            )
    lateral = np.linspace(-1.0, 1.0, int(3 * half_width_m.max() / cell_m) + 2)[:, None]
    points = (centerline_m + 1j * direction * half_width_m * lateral) / cell_m
    velocity_m_s = direction * speed_m_s * (1.0 - 0.5 * lateral * lateral)
    # A wide, deep river needs a steeper slope to form whitewater. The foam decays linearly downstream.
    decay = stations_m / (2.5 * width_m.mean() + 3.0 * cell_m)
    foam_source = smoothstep(slope / np.clip(half_width_m / 20.0, 1.0, 2.0), 0.04, 0.3) * (past_mouth_m == 0)
    whitewater = np.maximum.accumulate(foam_source + decay) - decay
    whitewater = whitewater * (1.0 - np.square(lateral) * smoothstep(past_mouth_m, 0.0, cell_m))
    salinity = smoothstep(arc_length_m[-1] - stations_m, 5.0 * width_m[-1] + 20.0 * cell_m, 0.0) * (river.into == "sea")
    gradient = np.maximum(slope, 0.0) * (past_mouth_m == 0)
    return tuple(values.ravel() for values in np.broadcast_arrays(points, velocity_m_s, whitewater, salinity, gradient))


def compute_water_maps(world: World, step: int = 1) -> WaterMaps:
    """Return the water maps at every `step`th sample of `world`."""
    height_m, surface_m = world.height_m[::step, ::step], world.water_m[::step, ::step]
    cell_m, span_m, water_mask = world.grid.cell_m * step, world.grid.span_m, surface_m > height_m
    depth_m = np.where(water_mask, surface_m - height_m, np.float32(0))
    shore_vectors = _compute_shore_vectors(water_mask, depth_m, height_m)
    sea_mask = water_mask & False if world.sea_level_m is None else surface_m <= world.sea_level_m + 1e-3
    flow_m_s, whitewater = np.zeros(water_mask.shape, np.complex64), np.zeros(water_mask.shape, np.float32)
    drift = _compute_wind_drift(
        shore_vectors[water_mask], COAST_INFLUENCE_SPANS * span_m / cell_m, world.recipe.climate.wind_deg
    )
    flow_m_s[water_mask] = drift * np.where(sea_mask[water_mask], SEA_DRIFT_M_S, LAKE_DRIFT_M_S)
    salinity, gradient = sea_mask.astype(np.float32), np.zeros(water_mask.shape, np.float32)
    if world.rivers:
        channels = (
            _sample_river_channel(river, cell_m, [lake.level_m for lake in world.lakes]) for river in world.rivers
        )
        points, velocity_m_s, *fractions = map(np.concatenate, zip(*channels, strict=True))
        indices = np.rint(points.imag).astype(int), np.rint(points.real).astype(int)
        cells, inverse, point_counts = np.unique(
            np.ravel_multi_index(indices, water_mask.shape, mode="clip"), return_inverse=True, return_counts=True
        )
        east_m_s, south_m_s, river_whitewater, river_salinity, gradient.flat[cells] = (
            np.bincount(inverse, values) / point_counts for values in (velocity_m_s.real, velocity_m_s.imag, *fractions)
        )
        flow_m_s.flat[cells] = east_m_s + 1j * south_m_s
        whitewater.flat[cells], salinity.flat[cells] = river_whitewater, river_salinity
    raise_if_cancelled()
    flow_m_s *= water_mask
    shore_distance_m = np.minimum(np.abs(shore_vectors) * np.float32(cell_m), np.float32(span_m))
    flow_components_m_s = np.stack([flow_m_s.real, flow_m_s.imag], axis=-1)
    return WaterMaps(depth_m, shore_distance_m, flow_components_m_s, whitewater * water_mask, salinity, gradient)
