"""The world resampled for drawing.

Map units run east and south from the north-west corner. The world's longer side has MAP_SPAN of them, so that a unit
is about one typographic point on A3 paper.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from contourpy import LineType, contour_generator
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from ..numerics.array_types import BoolArray, FloatArray
from ..numerics.hashing import derive_seed
from ..world import World
from .styles import MapStyle

MAP_SPAN = 1100.0
MIN_RASTER_SPAN_PX, MAX_RASTER_SPAN_PX = 400, 2200
SIMPLIFICATION_TOLERANCE = 0.08


def round_to_series(value: float) -> float:
    """Return the largest of 1, 2, 5, 10, 20 and so on, or of their fractions, that does not exceed `value`."""
    magnitude = 10.0 ** math.floor(math.log10(value))
    return magnitude * next((factor for factor in (5, 2) if factor * magnitude <= value), 1)


@dataclass(frozen=True, eq=False)
class MapSheet:
    world: World
    style: MapStyle

    @cached_property
    def units_per_m(self) -> float:
        return MAP_SPAN / self.world.grid.span_m

    @cached_property
    def size(self) -> tuple[float, float]:
        width_m, height_m = self.world.grid.size_m
        return width_m * self.units_per_m, height_m * self.units_per_m

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of the rasters. Their corner pixels lie on the map's corners."""
        span_px = min(max(3 * max(self.world.grid.shape), MIN_RASTER_SPAN_PX), MAX_RASTER_SPAN_PX)
        width_px, height_px = (max(round(side / MAP_SPAN * span_px), 2) for side in self.size)
        return height_px, width_px

    @cached_property
    def pixel_size(self) -> float:
        return MAP_SPAN / (max(self.shape) - 1)

    @cached_property
    def height_m(self) -> FloatArray:
        # The blur removes the grid pattern that interpolation leaves in the slopes.
        height_m = self.resample_raster(self.world.height_m, Image.Resampling.BICUBIC)
        return self.blur_raster(height_m, 0.25 * self.world.grid.cell_m * self.units_per_m)

    @cached_property
    def sea_depth_m(self) -> FloatArray:
        """Positive at sea only: also dry land below sea level is negative."""
        world = self.world
        if world.sea_level_m is None:
            return np.full(self.shape, -1.0, np.float32)
        depth_m = np.abs(world.height_m - world.sea_level_m) + 1e-3
        return self.resample_raster(np.where(np.abs(world.water_m - world.sea_level_m) < 1e-3, depth_m, -depth_m))

    @cached_property
    def is_water(self) -> BoolArray:
        return self.resample_raster(np.isfinite(self.world.water_m)) > 0.5

    @cached_property
    def land_range_m(self) -> tuple[float, float]:
        heights_m = self.height_m if self.is_water.all() else self.height_m[~self.is_water]
        return float(heights_m.min()), max(float(heights_m.max()), float(heights_m.min()) + 1.0)

    def make_rng(self, purpose: str) -> Generator:
        return np.random.default_rng(derive_seed(self.world.recipe.seed, f"map {purpose}"))

    def resample_raster(self, values: np.ndarray, method: Image.Resampling = Image.Resampling.BILINEAR) -> FloatArray:
        """Return a raster of the world's grid at `shape`."""
        # Pillow aligns the pixels' edges, so aligning the corner pixels' centers needs a margin.
        last_indices = np.subtract(values.shape[::-1], 1)
        half_steps = last_indices / np.subtract(self.shape[::-1], 1) / 2
        margin = int(half_steps.max()) + 2
        (left, top), (right, bottom) = margin + 0.5 - half_steps, margin + 0.5 + last_indices + half_steps
        image = Image.fromarray(np.pad(values.astype(np.float32), margin, mode="edge"))
        return np.asarray(image.resize(self.shape[::-1], method, (left, top, right, bottom)))

    def sample_layer(self, name: str) -> FloatArray:
        """Return the weight of the layer `name`, from 0 to 1."""
        weights = self.world.weights
        return self.resample_raster(weights[name]) / 255 if name in weights else np.zeros(self.shape, np.float32)

    def blur_raster(self, values: np.ndarray, sigma: float) -> FloatArray:
        """Approximate a Gaussian blur of `sigma` map units with two box filters."""
        blurred, size_px = values.astype(np.float32), 2 * round(1.22 * sigma / self.pixel_size) + 1
        for _ in range(2 if size_px > 1 else 0):
            blurred = ndimage.uniform_filter(blurred, size_px, mode="nearest")
        return blurred

    def sample_points(self, values: np.ndarray, points: FloatArray) -> np.ndarray:
        """Return the nearest pixel of `values` for each row of x and y."""
        indices = np.clip(np.rint(points[:, ::-1] / self.pixel_size), 0, np.subtract(self.shape, 1)).astype(int)
        return np.asarray(values[indices[:, 0], indices[:, 1]])

    def compute_inner_distance(self, mask: BoolArray) -> FloatArray:
        """Return each pixel's distance to the nearest one outside `mask`, in map units."""
        if mask.all():
            return np.full(self.shape, MAP_SPAN, np.float32)
        return np.asarray(ndimage.distance_transform_edt(mask) * self.pixel_size, np.float32)

    def make_jittered_points(self, spacing: float, jitter: float, purpose: str) -> FloatArray:
        """Return a hexagonal lattice over the map, from north to south. `jitter` is a fraction of `spacing`."""
        rows, columns = np.indices([int(side / spacing) + 1 for side in (self.size[1] / 0.866, self.size[0])])
        points = np.stack([columns + rows % 2 / 2, 0.866 * rows], axis=-1).reshape(-1, 2)
        points = spacing * (points + self.make_rng(purpose).uniform(-jitter, jitter, points.shape))
        return np.asarray(points[np.argsort(points[:, 1])])

    def trace_isolines(
        self, values: FloatArray, levels: list[float], min_length: float = 0.0
    ) -> list[list[FloatArray]]:
        """Return the simplified isolines of `values` at each of `levels`."""
        x, y = (np.linspace(0, side, count) for side, count in zip(self.size, self.shape[::-1], strict=True))
        generator = contour_generator(x, y, values, line_type=LineType.Separate)
        return [
            [
                shapely.get_coordinates(line.simplify(SIMPLIFICATION_TOLERANCE, preserve_topology=False))
                for line in map(shapely.LineString, generator.lines(level))
                if line.length > min_length
            ]
            for level in levels
        ]

    def trace_region(self, values: FloatArray, level: float, min_length: float = 0.0) -> list[FloatArray]:
        """Return the closed rings around `values > level`, for the even-odd rule. They close outside the map."""
        padded = np.pad(np.pad(values, 6, mode="edge"), 1, constant_values=level - 1)
        rings = contour_generator(z=padded, line_type=LineType.Separate).lines(level)
        pixel_sizes = np.divide(self.size, np.subtract(self.shape[::-1], 1))
        lines = (shapely.LineString((np.asarray(ring) - 7) * pixel_sizes) for ring in rings)
        return [
            shapely.get_coordinates(line.simplify(SIMPLIFICATION_TOLERANCE, preserve_topology=False))
            for line in lines
            if line.length > min_length
        ]
