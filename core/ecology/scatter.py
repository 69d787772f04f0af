"""Local stage: the position, asset, rotation and scale of each tree, bush and rock instance in one block."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..config.sections.biomes import Biome
from ..config.sections.scatter import ScatterLayerSettings
from ..noise.fractal import FractalNoise
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.hashing import derive_seed
from ..numerics.jit import compile_kernel, hash_coordinates
from ..raster.grid import Grid
from ..raster.poisson_disk import PointPattern
from ..world import Instances
from .regional_climate import ClimateModel
from .road_proximity import ROAD_CLEARANCE_M, to_road_distance_m
from .scatter_thresholds import find_candidates

STAND_SCALE = 1 / 12  # The size of the patches of high and low assets, in units of the landscape scale.
MASK_BLACK, MASK_WHITE = 0.02, 0.98  # Lossy compression moves black and white slightly away from 0 and 1.
NO_INSTANCES = Instances(np.empty(0, np.int32), np.empty((0, 3)), np.empty((0, 4)), np.empty(0))


@dataclass(frozen=True, eq=False)
class ScatterGround:
    """The rasters that the scatter reads, as float16 or uint8."""

    densities: dict[str, FloatArray]  # By layer name.
    slope: FloatArray
    curvature: FloatArray
    biome_index: IntArray  # As in BiomeLayers.


@dataclass(frozen=True, eq=False)
class ScatterParameters:
    """What is the same for every block."""

    seed: int
    layers: dict[str, ScatterLayerSettings]
    biomes: tuple[Biome, ...]
    model: ClimateModel
    patterns: dict[str, PointPattern | None]
    assets: dict[str, str]  # As in World.


@dataclass(frozen=True, eq=False)
class MaskWindow:
    """The pixels of a mask that cover a window. They are not resampled, so a fine mask keeps its detail."""

    values: FloatArray
    start_indices: tuple[int, ...]
    pixels_per_m: tuple[float, ...]  # South and east.

    def sample_nearest(self, x_m: FloatArray, z_m: FloatArray) -> FloatArray:
        rows, columns = (
            np.clip((axis_m * scale).astype(np.int64) - start, 0, count - 1)
            for axis_m, scale, start, count in zip(
                (z_m, x_m), self.pixels_per_m, self.start_indices, self.values.shape, strict=True
            )
        )
        return np.clip((self.values[rows, columns] - MASK_BLACK) / (MASK_WHITE - MASK_BLACK), 0.0, 1.0)


def crop_mask(world_size_m: tuple[float, float], mask: FloatArray, window: Grid) -> MaskWindow:
    """Return the part of `mask`, which covers the world, that covers `window`."""
    pixels_per_m = tuple(count / side_m for count, side_m in zip(mask.shape, world_size_m[::-1], strict=True))
    slices = tuple(
        slice(max(int(axis_m[0] * scale) - 1, 0), int(axis_m[-1] * scale) + 2)
        for axis_m, scale in zip(window.axes_m, pixels_per_m, strict=True)
    )
    return MaskWindow(mask[slices], tuple(axis.start for axis in slices), pixels_per_m)


@compile_kernel
def hash_positions(x_m: FloatArray, z_m: FloatArray, seed: int, output: FloatArray) -> None:
    for i in range(output.size):
        output[i] = hash_coordinates(int(x_m[i] * 1000.0 + 0.5), int(z_m[i] * 1000.0 + 0.5), seed) * 2.0**-32


class _Points:
    """The positions of one layer's instances, with the cells of `window` that contain them."""

    def __init__(self, seed: int, positions_m: FloatArray, window: Grid) -> None:
        self.seed, self.x_m, self.z_m = seed, positions_m[:, 0].copy(), positions_m[:, 1].copy()
        self.corners = [
            (row * window.shape[1] + column, weight)
            for row, column, weight in window.compute_bilinear_weights(self.x_m, self.z_m)
        ]

    def hash_to_uniform(self, purpose: str) -> FloatArray:
        """Return values in [0, 1) that depend only on the position, so removing a point changes no other."""
        output = np.empty(len(self.x_m))
        hash_positions(self.x_m, self.z_m, derive_seed(self.seed, purpose), output)
        return output

    def sample_raster(self, values: FloatArray) -> FloatArray:
        a, b, c, d = (values.take(indices) * weight for indices, weight in self.corners)
        return np.asarray(a + b + c + d)

    def draw_corner(self, values: IntArray, purpose: str) -> IntArray:
        """Return the value at one corner of each point's cell, drawn by its bilinear weight."""
        remainder, drawn_indices = self.hash_to_uniform(purpose), self.corners[0][0]
        for indices, weight in self.corners:
            drawn_indices = np.where(remainder >= 0, indices, drawn_indices)
            remainder -= weight
        return values.take(drawn_indices)


def list_assets(layers: dict[str, ScatterLayerSettings], kinds: dict[str, str], biomes: list[Biome]) -> dict[str, str]:
    """Return the kind of each asset of `layers`, whose kinds are `kinds`, and of `biomes`."""
    assets = {asset: kinds[name] for name, layer in layers.items() for asset in layer.assets + layer.high_assets}
    return assets | {asset: kind for biome in biomes for kind, names in biome.assets.items() for asset in names}


def _compute_rotations(points: _Points, height_m: FloatArray, cell_m: float, tilt: float) -> FloatArray:
    """Return xyzw quaternions: a yaw about the vertical, then the fraction `tilt` of the rotation to the normal."""
    half_yaw = np.pi * (points.hash_to_uniform("spin") - 0.5)
    yaw_y, yaw_w = np.sin(half_yaw), np.cos(half_yaw)
    if not tilt:
        return np.column_stack([np.zeros_like(yaw_y), yaw_y, np.zeros_like(yaw_y), yaw_w])
    gradient: Any = np.gradient(height_m, cell_m)
    slope_south, slope_east = map(points.sample_raster, gradient)
    slope = np.sqrt(slope_east * slope_east + slope_south * slope_south) + 1e-12
    half_angle = 0.5 * tilt * np.arctan(slope)
    axis_scale, tilt_w = np.sin(half_angle) / slope, np.cos(half_angle)
    tilt_x, tilt_z = -slope_south * axis_scale, slope_east * axis_scale
    return np.column_stack(
        [tilt_x * yaw_w - tilt_z * yaw_y, tilt_w * yaw_y, tilt_z * yaw_w + tilt_x * yaw_y, tilt_w * yaw_w]
    )


def _find_high_points(
    points: _Points, layer: ScatterLayerSettings, altitude: FloatArray, slope: FloatArray, landscape_scale_m: float
) -> BoolArray:
    """Return which points take one of `layer.high_assets`."""
    # Noise and slope offset the altitude, so that the boundary between the two asset lists is not a contour line.
    noise = FractalNoise(derive_seed(points.seed, "stands"), STAND_SCALE * landscape_scale_m, 2).evaluate_at(
        points.x_m, points.z_m
    )
    patches = 0.55 * smoothstep(noise, 0.1, 0.6)  # Some extend to the valley floor.
    offset = (altitude - layer.split) / layer.split_blend + 0.25 * noise + patches + 0.4 * np.minimum(slope, 1.0)
    return points.hash_to_uniform("zone") < smoothstep(offset, -0.5, 0.5)


def _select_assets(
    parameters: ScatterParameters, name: str, points: _Points, is_high: BoolArray | bool, biome_index: IntArray
) -> IntArray:
    """Return each point's index into `parameters.assets`. A biome's own assets replace those of the layer."""
    layer, asset_indices = parameters.layers[name], {asset: index for index, asset in enumerate(parameters.assets)}
    choices = [layer.assets, layer.high_assets, *(biome.assets.get(name, ()) for biome in parameters.biomes)]
    counts, choice = np.array([len(names) for names in choices]), np.where(is_high, 1, 0)
    if biome_index.any():
        point_biome = points.draw_corner(biome_index, "biome").astype(np.int64)
        choice = np.where((point_biome > 0) & (counts[point_biome + 1] > 0), point_biome + 1, choice)
    table = np.array([asset_indices.get(asset, -1) for names in choices for asset in names], np.int32)
    offsets = (points.hash_to_uniform("asset") * counts[choice]).astype(np.int64)
    return table[(counts.cumsum() - counts)[choice] + offsets]


def _make_instances(
    parameters: ScatterParameters,
    name: str,
    points: _Points,
    height_m: FloatArray,
    ground: ScatterGround,
    cell_m: float,
) -> Instances:
    layer, model = parameters.layers[name], parameters.model
    ground_m, t = points.sample_raster(height_m), points.hash_to_uniform("scale")
    is_high: BoolArray | bool = not layer.assets
    if layer.high_assets:
        altitude, slope = model.height_range.compute_altitude(ground_m), points.sample_raster(ground.slope)
        if layer.assets:
            is_high = _find_high_points(points, layer, altitude, slope, model.landscape_scale_m)
        # Instances are smaller at high altitude, and on crests and slopes.
        exposure = altitude + 0.4 * points.sample_raster(ground.curvature) + 0.25 * slope - layer.split
        t = np.sqrt(t) * lerp(1.0, 0.2, smoothstep(exposure, -0.36, 0.05))
    scale = lerp(layer.scale_min, layer.scale_max, t).round(4)
    return Instances(
        _select_assets(parameters, name, points, is_high, ground.biome_index),
        np.column_stack([points.x_m, (ground_m - layer.sink_m * scale).round(3), points.z_m]),
        _compute_rotations(points, height_m, cell_m, layer.tilt).round(6),
        scale,
    )


def scatter_instances(
    parameters: ScatterParameters,
    window: Grid,
    block: Grid,
    height_m: FloatArray,
    ground: ScatterGround,
    road_proximity_m: FloatArray | None,
    clearing: MaskWindow | None,
    layer_masks: dict[str, MaskWindow],
) -> Instances:
    """Return the instances in the cells of `block`. The rasters are on `window`.

    Each layer avoids the earlier ones. Masks and roads remove instances, and leave the others unchanged.
    """
    obstacles_m: FloatArray = np.empty((0, 3))
    batches, road_distance_m = [NO_INSTANCES], to_road_distance_m(road_proximity_m, window.cell_m)
    for name, layer in parameters.layers.items():
        if not (pattern := parameters.patterns.get(name)):
            continue
        candidates = find_candidates(pattern, layer.radius_m, ground.densities[name], window, block, obstacles_m)
        obstacles_m = np.concatenate([obstacles_m, candidates.disks_m])
        if not candidates.is_placed.any():
            continue
        points = _Points(derive_seed(parameters.seed, name), candidates.disks_m[candidates.is_placed], window)
        instances = _make_instances(parameters, name, points, height_m, ground, window.cell_m)
        probability: Any = 1.0
        if name in layer_masks:
            probability = layer_masks[name].sample_nearest(points.x_m, points.z_m)
        if clearing:
            probability = probability * (1.0 - clearing.sample_nearest(points.x_m, points.z_m))
        if road_distance_m is not None:
            probability = probability * (points.sample_raster(road_distance_m) > layer.radius_m + ROAD_CLEARANCE_M)
        is_thinned = np.any(probability < 1.0)
        batches.append(instances[points.hash_to_uniform("thinning") < probability] if is_thinned else instances)
    return Instances.concatenate(batches)
