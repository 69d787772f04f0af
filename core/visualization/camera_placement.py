"""Automatic camera placement for each view, computed from the terrain.

The lowlands and ground views score hundreds of candidate viewpoints and select the best. Positions are in the export
frame, and `aspect_ratio` is the image height divided by its width.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.sphere_projection import SphereProjection
from ..numerics.array_types import FloatArray, IntArray
from ..raster.normals import UP
from ..world import World
from .viewpoint_scoring import (
    SENSOR_SIZE_MM,
    SIDE_LIGHT_DEG,
    SKY_FRACTION,
    OverviewMap,
    VisibilitySamples,
    get_side_light_bearings_deg,
    heading_to_vector,
)

REFINED_CANDIDATE_COUNT = 48  # The best candidates are scored again, with more rays and with shadows.
BATCH_SIZE = 96  # Candidates scored at once: few enough that their samples fit in the CPU cache.
MAX_VIEWPOINT_COUNT, MAX_LAKE_COUNT = 240, 4
EYE_HEIGHT_M = 2.2
INSTANCE_CLEARANCE_M = 8.0  # Around a camera at ground level.


@dataclass(frozen=True)
class CameraPose:
    """The position, orientation and lens of a camera, and the sun bearing that suits it."""

    position_m: FloatArray
    target_m: FloatArray
    focus_m: FloatArray  # The subject, which cloud shadows should avoid.
    up: FloatArray
    lens_mm: float = 32.0
    orthographic_size_m: float = 0.0  # The longer side of an orthographic view; 0 for a perspective view.
    sun_bearing_deg: float = 315.0  # Compass bearing. The default is the cartographic convention, northwest.


def _select_best_pose(
    overview: OverviewMap,
    viewpoints_m: FloatArray,
    score_bias: FloatArray,
    lens_mm: float,
    near_m: float,
    aspect_ratio: float,
) -> CameraPose:
    """Return the highest-scoring pose at `viewpoints_m`, pitched so that the sky fills SKY_FRACTION of the image."""
    # The targets are the summit, the high ground and the low ground. The last gives the view along a canyon.
    lowland_cells = np.argwhere(overview.surface_m <= overview.min_height_m + 0.1 * overview.relief_m)
    lowland_centroid_m = lowland_cells[:, ::-1].mean(axis=0) * overview.cell_m
    heading_offsets_rad = np.radians([-9.0, 9.0, -36.0, -12.0, 0.0, 12.0, 36.0, 0.0])
    targets_m = np.stack(
        np.broadcast_arrays(
            *[overview.find_dominant_summits(viewpoints_m)] * 2, *[overview.highland_centroid_m] * 5, lowland_centroid_m
        ),
        axis=1,
    )
    east_m, south_m = (targets_m - viewpoints_m[:, None, ::2]).reshape(-1, 2).T
    headings_rad = np.arctan2(east_m, -south_m) + np.tile(heading_offsets_rad, len(viewpoints_m))
    viewpoints_m = np.repeat(viewpoints_m, len(heading_offsets_rad), axis=0)
    score_bias = np.repeat(score_bias, len(heading_offsets_rad))
    coarse_scores = np.concatenate(
        [
            VisibilitySamples(overview, viewpoints_m[batch], headings_rad[batch], lens_mm, near_m, 1).compute_scores()
            for batch in (np.s_[start : start + BATCH_SIZE] for start in range(0, len(viewpoints_m), BATCH_SIZE))
        ]
    )
    refined_indices = np.argsort(-coarse_scores - score_bias, kind="stable")[:REFINED_CANDIDATE_COUNT]
    viewpoints_m, headings_rad = viewpoints_m[refined_indices], headings_rad[refined_indices]
    samples = VisibilitySamples(overview, viewpoints_m, headings_rad, lens_mm, near_m, oversampling=3)
    sun_bearings_deg, shadow_cost = samples.select_sun_bearings()
    best_index = int(
        np.argmax(samples.compute_scores() - (3.0 + 8.0 * shadow_cost) * shadow_cost + score_bias[refined_indices])
    )
    lens_mm *= samples.compute_zoom(best_index)
    pitch_rad = math.atan(samples.max_elevation[best_index]) - math.atan(
        (0.5 - SKY_FRACTION) * SENSOR_SIZE_MM * min(aspect_ratio, 1.0) / lens_mm
    )
    forward = np.insert(heading_to_vector(headings_rad[best_index]), 1, math.tan(pitch_rad))
    target_m = viewpoints_m[best_index] + forward * min(0.01 * overview.span_m, 20.0)
    return CameraPose(
        viewpoints_m[best_index],
        target_m,
        samples.find_central_peak(best_index),
        UP,
        lens_mm,
        sun_bearing_deg=float(sun_bearings_deg[best_index]),
    )


def _find_lake_viewpoints(overview: OverviewMap, camera_height_m: float) -> FloatArray:
    """Return 2D positions from which an entire lake is in the lower part of the image, with high ground behind it."""
    position_groups_m = [np.empty((0, 2))]
    for lake in overview.world.lakes[:MAX_LAKE_COUNT]:
        center_m = lake.outline.mean(axis=0)
        east_m, south_m = center_m - overview.highland_centroid_m
        for direction in heading_to_vector(math.atan2(east_m, -south_m) + np.radians([-45.0, -15.0, 15.0, 45.0])):
            shore_distance_m = ((lake.outline - center_m) @ direction).max()
            position_groups_m.append(
                center_m + direction * (shore_distance_m + camera_height_m * np.array([[4.5], [6.0], [7.0], [8.5]]))
            )
    positions_m = np.concatenate(position_groups_m)
    return positions_m[overview.world.grid.compute_border_distance_m(*positions_m.T) > 0]


def _compute_lowlands_pose(overview: OverviewMap, aspect_ratio: float) -> CameraPose:
    """Return a pose above the treetops of low ground or above the sea."""
    camera_height_m = max(57.0 * (overview.span_m / 2048) ** 0.82, overview.max_tree_height_m + 25.0)
    positions_m = np.concatenate(
        [overview.make_position_grid(17, 0.03), _find_lake_viewpoints(overview, camera_height_m)]
    )
    offshore_m = np.concatenate([overview.make_position_grid(7, -0.12), overview.make_position_grid(7, -0.3)])
    offshore_m = offshore_m[overview.world.grid.compute_border_distance_m(*offshore_m.T) < 0]
    border_m = np.clip(offshore_m, 0, overview.size_m)
    is_over_sea = (
        overview.sea_mask[overview.get_cell_indices(border_m)]
        & overview.sea_mask[overview.get_cell_indices(offshore_m)]
    )
    fresh_water_m = np.argwhere(overview.water_mask & ~overview.sea_mask)[:, ::-1] * overview.cell_m
    positions_m = np.concatenate([positions_m, offshore_m[is_over_sea], fresh_water_m[:: len(fresh_water_m) // 40 + 1]])
    # Fewer viewpoints are needed at sea.
    positions_m = positions_m[
        ~overview.sea_mask[overview.get_cell_indices(positions_m)] | (np.arange(len(positions_m)) % 4 != 1)
    ]
    neighborhood_m = (
        positions_m[:, None]
        + np.insert(heading_to_vector(np.arange(8) * math.tau / 8), 0, 0, axis=0) * 0.02 * overview.span_m
    )
    surface_m = overview.surface_m[overview.get_cell_indices(neighborhood_m)].max(axis=1)
    # The viewpoints cycle through three heights. The higher ones see over forest and down onto water.
    viewpoints_m = np.insert(
        positions_m, 1, surface_m + camera_height_m * (1.0 + 0.4 * (np.arange(len(surface_m)) % 3)), axis=1
    )
    score_bias = -4.0 * (surface_m - overview.min_height_m) / overview.relief_m
    indices = np.argsort(-score_bias, kind="stable")[:MAX_VIEWPOINT_COUNT]
    return _select_best_pose(
        overview, viewpoints_m[indices], score_bias[indices], 30.0, 0.015 * overview.span_m, aspect_ratio
    )


def _find_clear_positions(positions_m: FloatArray, obstacles_m: FloatArray) -> IntArray:
    """Return the indices of the 2D `positions_m` that are clear of `obstacles_m`, or else of the farthest from them."""
    # Reject positions with an obstacle in the same or an adjacent spatial hash bin.
    bin_keys, obstacle_keys = ((points_m // INSTANCE_CLEARANCE_M) @ (1, 1e6) for points_m in (positions_m, obstacles_m))
    key_offsets = np.add.outer([-1, 0, 1], [-1e6, 0, 1e6]).ravel()
    is_clear = ~np.isin(bin_keys[:, None] + key_offsets, obstacle_keys).any(axis=1)
    if not is_clear.any():
        from scipy.spatial import KDTree

        distance_m = KDTree(obstacles_m).query(positions_m)[0]
        is_clear = distance_m >= min(INSTANCE_CLEARANCE_M, 0.9 * distance_m.max())
    return np.flatnonzero(is_clear)


def _compute_ground_pose(overview: OverviewMap, aspect_ratio: float) -> CameraPose:
    """Return a pose at eye height on low, level, open ground."""
    world = overview.world
    grid = world.grid
    # Snap to mesh vertices, where the mesh and the heightmap have the same height.
    vertex_spacing_m = grid.cell_m * world.recipe.grid.mesh_step
    positions_m = np.minimum(
        np.rint(overview.make_position_grid(48, 0.04) / vertex_spacing_m) * vertex_spacing_m, overview.size_m
    )
    cells = overview.get_cell_indices(positions_m)
    neighbors = overview.get_cell_indices(
        positions_m[:, None] + heading_to_vector(np.arange(8) * math.tau / 8) * max(14.0, overview.cell_m)
    )
    suitability = (
        overview.grass[cells]
        - 6.0 * np.maximum(overview.slope[cells] - 0.15, 0)
        - 2.0 * overview.forest_mask[neighbors].mean(axis=1)
    )
    suitability += 0.5 * overview.water_mask[neighbors].any(axis=1) - 9.0 * overview.water_mask[cells]
    suitability -= 10.0 * (overview.surface_m[cells] - overview.min_height_m) / overview.relief_m
    indices = _find_clear_positions(positions_m, world.instances.position_m[:, ::2])
    indices = indices[np.argsort(-suitability[indices], kind="stable")[:MAX_VIEWPOINT_COUNT]]
    positions_m = positions_m[indices]
    surface_m = np.fmax(*(grid.sample_bilinear(values, *positions_m.T) for values in (world.height_m, world.water_m)))
    viewpoints_m = np.insert(positions_m, 1, surface_m + EYE_HEIGHT_M, axis=1)
    score_bias = np.minimum(suitability[indices], 0.8)
    return _select_best_pose(overview, viewpoints_m, score_bias, 28.0, max(10.0, 0.7 * overview.cell_m), aspect_ratio)


def _compute_aerial_pose(overview: OverviewMap, aspect_ratio: float) -> CameraPose:
    """Return a pose above the low side of the land, at a distance proportional to the land's extent."""
    land_positions_m = np.argwhere(~overview.sea_mask | overview.sea_mask.all())[:, ::-1] * overview.cell_m
    center_m = land_positions_m.mean(axis=0)
    # The side of a square with the same standard deviation.
    extent_m = float(np.clip(3.46 * land_positions_m.std(axis=0).max(), 0.2 * overview.span_m, overview.span_m))
    offset_m = overview.highland_centroid_m - center_m
    forward = (
        offset_m / length_m
        if (length_m := np.linalg.norm(offset_m)) > 0.02 * extent_m
        else heading_to_vector(np.radians(45.0))
    )
    height_m = max(
        overview.min_height_m + 0.27 * extent_m, overview.max_height_m + overview.max_tree_height_m + 0.05 * extent_m
    )
    position_m = np.insert(center_m - 0.76 * extent_m * forward, 1, height_m)
    pitch_rad = math.atan(0.36 * SENSOR_SIZE_MM * min(aspect_ratio, 1.0) / 26.0)
    target_m = position_m + 0.3 * extent_m * np.insert(forward, 1, -math.tan(pitch_rad))
    sun_bearing_deg = float(get_side_light_bearings_deg(math.atan2(forward[0], -forward[1]))[0])
    return CameraPose(
        position_m,
        target_m,
        overview.get_surface_point(overview.highland_centroid_m),
        UP,
        26.0,
        sun_bearing_deg=sun_bearing_deg,
    )


def _compute_map_pose(overview: OverviewMap, aspect_ratio: float) -> CameraPose:
    """Return a top-down orthographic pose with north up."""
    center_m, (width_m, depth_m) = overview.get_surface_point(overview.size_m / 2), overview.size_m
    position_m = center_m + UP * (overview.relief_m + overview.max_tree_height_m + 0.2 * overview.span_m)
    longer_side_m = max(width_m, depth_m / aspect_ratio) * max(aspect_ratio, 1.0)
    return CameraPose(
        position_m, center_m, center_m, np.array([0.0, 0.0, -1.0]), orthographic_size_m=float(longer_side_m)
    )


def _compute_orbit_pose(overview: OverviewMap, aspect_ratio: float) -> CameraPose:
    """Return a pose to the south that frames the world and the horizon. It is already projected onto the planet."""
    projection = SphereProjection.from_world(overview.world)
    span_m, radius_m, center_m = overview.span_m, projection.radius_m, overview.get_surface_point(overview.size_m / 2)
    south_offset_m = min(1.5 * span_m, 0.3 * radius_m or math.inf)
    position_m = np.array(
        [center_m[0], overview.max_height_m + overview.max_tree_height_m + 1.1 * span_m, center_m[2] + south_offset_m]
    )
    position_m, near_edge_m = projection.project_points(
        np.array([position_m, [center_m[0], overview.min_height_m, center_m[2] + 0.5 * span_m]])
    )
    horizon_rad = 0.0
    if radius_m:
        _, rise_m, run_m = position_m - (0, -radius_m, center_m[2])
        angular_radius_sine = min((radius_m + overview.min_height_m) / math.hypot(rise_m, run_m), 1.0)
        horizon_rad = math.asin(angular_radius_sine) - math.atan2(rise_m, run_m)
    bottom_rad = math.atan2(near_edge_m[1] - position_m[1], position_m[2] - near_edge_m[2])
    top_rad = horizon_rad + 0.22 * (horizon_rad - bottom_rad)
    pitch_rad = (top_rad + bottom_rad) / 2
    lens_mm = SENSOR_SIZE_MM * min(aspect_ratio, 1.0) / 2 / math.tan((top_rad - bottom_rad) / 2)
    forward, up = np.array(
        [[0, math.sin(pitch_rad), -math.cos(pitch_rad)], [0, math.cos(pitch_rad), math.sin(pitch_rad)]]
    )
    return CameraPose(
        position_m, position_m + forward * span_m, center_m, up, lens_mm, sun_bearing_deg=360.0 - SIDE_LIGHT_DEG
    )


VIEWS = {
    "lowlands": _compute_lowlands_pose,
    "aerial": _compute_aerial_pose,
    "ground": _compute_ground_pose,
    "map": _compute_map_pose,
    "orbit": _compute_orbit_pose,
}


def compute_camera_pose(world: World, view: str, aspect_ratio: float = 9 / 16) -> CameraPose:
    """Return the camera pose for `view`, a key of VIEWS, projected onto the planet."""
    projection = SphereProjection.from_world(world)
    pose: CameraPose = VIEWS[view](OverviewMap(world), aspect_ratio)
    if view == "orbit":
        return pose
    position_m, target_m, focus_m = projection.project_points(np.array([pose.position_m, pose.target_m, pose.focus_m]))
    up = projection.project_directions(pose.position_m, pose.up)
    return replace(pose, position_m=position_m, target_m=target_m, focus_m=focus_m, up=up)
