"""A square of ground that wraps around, on which objects are piled with a depth test."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..noise.spectral import synthesize_tileable_noise
from ..numerics.array_types import FloatArray, IntArray

SIZE_PX = 1024
type Color = Sequence[float]
# Takes the coordinates along and across an object, each from -1 to 1. Returns its height in meters, which is
# negative outside it, and its brightness.
type Shape = Callable[[FloatArray, FloatArray], tuple[FloatArray, FloatArray]]


class Canvas:
    def __init__(self, size_m: float, seed: int) -> None:
        self.size_m, self.pixel_m, self.rng = size_m, size_m / SIZE_PX, np.random.default_rng(seed)
        self.height_m, self.roughness = np.zeros((SIZE_PX, SIZE_PX)), np.full((SIZE_PX, SIZE_PX), 0.9)
        self.color = np.ones((SIZE_PX, SIZE_PX, 3))
        self.positions = np.moveaxis(np.indices((SIZE_PX, SIZE_PX)), 0, -1) / SIZE_PX  # South and east, in tiles.

    def make_noise(
        self, longest_m: float, shortest_m: float, falloff: float = 1.3, anisotropy: float = 0
    ) -> FloatArray:
        """Return noise of unit variance between two wavelengths. `anisotropy` stretches it from north to south."""
        seed, frequencies = int(self.rng.integers(2**31)), (self.size_m / longest_m, self.size_m / shortest_m)
        return synthesize_tileable_noise(SIZE_PX, seed, *frequencies, falloff, anisotropy)

    def make_cells(self, count: int, aspect: float, warp_m: float) -> tuple[IntArray, FloatArray, FloatArray]:
        """Return each pixel's Voronoi cell, its offset from that cell's center, and its distance from the border."""
        box_m = self.size_m * np.array([aspect, 1.0])
        warp = np.dstack([self.make_noise(60 * warp_m, warp_m, 1.9) for _ in range(2)]) * warp_m
        centers_m, positions_m = self.rng.random((count, 2)) * box_m, (self.positions * box_m + warp) % box_m
        distances_m, indices = KDTree(centers_m, boxsize=box_m).query(positions_m, 2)
        offsets_m = (positions_m - centers_m[indices[..., 0]] + box_m / 2) % box_m - box_m / 2
        return indices[..., 0], offsets_m / (aspect, 1.0), np.diff(distances_m)[..., 0] / 2

    def apply_blur(self, values: FloatArray, sigma_m: float) -> FloatArray:
        return np.asarray(ndimage.gaussian_filter(values, sigma_m / self.pixel_m, mode="wrap"))

    def blend_color(self, color: Color | FloatArray, weight: FloatArray | float) -> None:
        self.color += (np.asarray(color) - self.color) * np.asarray(weight)[..., None]

    def scale_brightness(self, log_factor: FloatArray) -> None:
        self.color *= np.exp(log_factor)[..., None]

    def darken_hollows(self, radius_m: float, depth_m: float) -> None:
        """Ground that is `depth_m` below its surroundings gets about half the light."""
        below_m = self.apply_blur(self.height_m, radius_m) - self.height_m
        self.scale_brightness(-0.7 * np.clip(below_m / depth_m, -0.25, 2.5))

    def scatter_objects(
        self, make_shape: Callable[["Canvas", float], Shape], count: int, lengths_m: tuple[float, float], aspect: float,
        colors: Sequence[Color], *, density: FloatArray | None = None, roughness: float = 0.8, lift_m: float = 0.0,
        angles: FloatArray | None = None,
    ) -> None:  # fmt: skip
        """Lay objects on the present ground, each up to `lift_m` above it. Small ones are the more frequent.

        `make_shape` takes the object's length. `density` is the probability that a candidate is kept.
        """
        rng, base_m = self.rng, self.apply_blur(self.height_m, lengths_m[0] / 2)
        for row, column in rng.integers(SIZE_PX, size=(count, 2)):
            if density is not None and rng.random() > density[row, column]:
                continue
            length_m = lengths_m[0] * (lengths_m[1] / lengths_m[0]) ** (rng.random() ** 2)
            angle = rng.uniform(0, 2 * np.pi) if angles is None else angles[row, column] + rng.normal(0, 0.5)
            half_length_px, cosine, sine = length_m / self.pixel_m / 2, np.cos(angle), np.sin(angle)
            half_width_px = half_length_px * aspect * rng.uniform(0.75, 1.25)
            radius_px = int(max(half_length_px, half_width_px) * 1.2) + 1
            south, east = np.ogrid[-radius_px : radius_px + 1, -radius_px : radius_px + 1]
            height_m, brightness = make_shape(self, length_m)(
                (east * cosine + south * sine) / half_length_px, (south * cosine - east * sine) / half_width_px
            )
            top_m, pixels = height_m + base_m[row, column] + rng.uniform(0, lift_m), (row + south, column + east)
            rows, columns = np.broadcast_arrays(*(index % SIZE_PX for index in pixels))
            is_visible = (height_m >= 0) & (top_m > self.height_m[rows, columns])
            visible = rows[is_visible], columns[is_visible]
            color = np.average(colors, axis=0, weights=rng.dirichlet([0.3] * len(colors))) * rng.lognormal(0, 0.2)
            self.height_m[visible], self.roughness[visible] = top_m[is_visible], roughness
            self.color[visible] = color * brightness[is_visible, None]
