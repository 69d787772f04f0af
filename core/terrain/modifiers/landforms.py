"""The height profile of each kind of landmark."""

from dataclasses import dataclass, field

import numpy as np

from ...config.sections.biomes import LAVA_FLOW_BIOME
from ...noise.fractal import FractalNoise, warp_positions
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import apply_gaussian_blur
from ...routing.flow_accumulation import accumulate_flow_mfd
from ...routing.priority_flood import fill_depressions, make_border_outlets
from .context import ModifierContext
from .effect import Field
from .kinds.flatten import build_level_effect

MAX_RADII = 1.9  # Radii from the center, beyond which no landmark changes the land.


@dataclass(frozen=True)
class LandformWindow:
    """The ground around one landmark."""

    context: ModifierContext
    x: FloatArray  # Radii east of the center.
    z: FloatArray  # Radii south of it.
    foot_m: float  # The height of the land around it.

    @property
    def seed(self) -> int:
        return self.context.modifier.seed

    @property
    def relief_m(self) -> float:
        return self.context.settings.height_m

    @property
    def cell_radii(self) -> float:
        """The cell size, in radii."""
        return self.context.grid.cell_m / self.context.settings.radius_m

    def compute_warped_radii(self, ragged: float, scale: float = 0.9, octaves: int = 4) -> FloatArray:
        """Radii from the center, for an outline that is no circle."""
        x, z = warp_positions(self.x, self.z, self.seed, scale, ragged * np.minimum(self.radii + 0.15, 1.0), octaves)
        return np.sqrt(x * x + z * z)

    @property
    def radii(self) -> FloatArray:
        return np.sqrt(self.x * self.x + self.z * self.z)

    def sample_noise(self, purpose: str, scale: float, octaves: int = 4, fractal: str = "fbm") -> FloatArray:
        noise = FractalNoise(derive_seed(self.seed, purpose), scale, octaves, fractal)
        return noise.evaluate_at(self.x, self.z, self.cell_radii)

    def sample_radial_noise(self, count: float, octaves: int = 3) -> FloatArray:
        """Noise that varies around the center and hardly along a radius."""
        x, z = warp_positions(
            self.x, self.z, derive_seed(self.seed, "spokes"), 0.3, 0.035 * np.minimum(self.radii + 0.2, 1.0), 2
        )
        length = np.sqrt(np.sqrt(x * x + z * z)) + 1e-3
        length *= np.sqrt(length) * np.sqrt(np.sqrt(length))
        return FractalNoise(derive_seed(self.seed, "spokes"), 6.3 / count, octaves).evaluate_at(x / length, z / length)

    def level_ground_m(self, fraction: FloatArray) -> FloatArray:
        return lerp(self.context.current_m, self.foot_m, fraction)

    def keep_above_ground_m(self, height_m: FloatArray) -> FloatArray:
        return np.maximum(height_m, self.context.current_m)

    def compute_erosion_m(self, surface_m: FloatArray, cells: float, depth: float) -> FloatArray:
        return self.context.compute_erosion_m(surface_m, self.context.settings.radius_m / cells, depth)


@dataclass(frozen=True)
class Landform:
    height_m: FloatArray
    biomes: dict[str, FloatArray]
    erosion_m: Field = 0.0  # Included in `height_m`.
    weights: dict[str, FloatArray] = field(default_factory=dict)


def _compute_lava_cover(window: LandformWindow, height_m: FloatArray, radii: FloatArray) -> FloatArray:
    """Flows run from vents below the rim down the gullies, and spread where the slope eases."""
    per_radius = 1.0 / window.cell_radii
    vents = smoothstep(window.sample_radial_noise(7.0, 1), 0.05, 0.3) * smoothstep(np.abs(radii - 0.26), 0.05, 0.02)
    load = accumulate_flow_mfd(fill_depressions(height_m, make_border_outlets(height_m)), vents) / (
        per_radius * per_radius * per_radius
    )
    narrow, wide = (apply_gaussian_blur(np.sqrt(load * per_radius), per_radius * sigma) for sigma in (0.008, 0.03))
    spread = lerp(narrow, wide, smoothstep(radii, 0.35, 0.85))
    spread *= (1.0 + 0.45 * window.sample_noise("lobes", 0.1)) * smoothstep(
        radii + 0.25 * window.sample_noise("reach", 0.7, 2), 1.0, 0.6
    )
    return smoothstep(spread * per_radius / (0.75 * per_radius + 25.0), 0.004, 0.006)


def build_volcano(window: LandformWindow) -> Landform:
    relief_m, radii, rim = window.relief_m, window.compute_warped_radii(0.09), 0.14
    down = np.clip((1.15 - np.maximum(radii, rim)) / (1.15 - rim), 0.0, 1.0)
    cone = (
        down
        * down
        * (0.75 + 0.25 * down)
        * (1.0 + 0.02 * window.sample_noise("rim", 0.4, 5) * smoothstep(radii, 0.6, rim))
    )
    flank = smoothstep(radii, rim, 0.3) * smoothstep(radii, 1.1, 0.5)
    cone += 0.025 * flank * (np.abs(window.sample_radial_noise(22.0)) - 0.35) + 0.15 * np.maximum(rim - radii, 0.0)
    height_m: FloatArray = window.level_ground_m(smoothstep(radii, 1.05, 0.35)) + relief_m * cone
    erosion_m = (
        window.compute_erosion_m(height_m, 50.0, 1.3) * smoothstep(radii, 1.1, 0.7) * smoothstep(radii, rim, 0.36)
    )
    height_m += erosion_m
    lava = _compute_lava_cover(window, height_m, radii)
    bowl = np.clip(1.0 - np.square(radii / rim), 0.0, 0.8)
    ash = smoothstep(
        radii + 0.14 * window.sample_radial_noise(16.0) + 0.12 * window.sample_noise("ash", 0.15), 0.82, 0.34
    )
    biomes = {"Volcano": ash, LAVA_FLOW_BIOME: np.maximum(lava, smoothstep(bowl, 0.6, 0.8))}
    height_m, bowl_m = window.keep_above_ground_m(height_m + 0.006 * relief_m * lava), 0.19 * relief_m * bowl
    # Ash fills the valleys that the cone dams.
    height_m = window.context.fill_dammed_valleys(height_m)
    return Landform(height_m - bowl_m, biomes, erosion_m, {"mound_m": bowl_m})


def build_mesa(window: LandformWindow) -> Landform:
    relief_m = window.relief_m
    foot = window.compute_warped_radii(0.2, 1.1, 2)
    radii = (
        foot
        + 0.04 * window.sample_noise("bays", 0.45, 1)
        + 0.04 * window.sample_noise("alcoves", 0.22, 3, "billow")
        + 0.012 * window.sample_noise("joints", 0.05, 2)
    )
    apron = np.clip((1.1 - lerp(foot, radii, smoothstep(foot, 0.95, 0.6))) / 0.45, 0.0, 1.0)
    height_m = window.level_ground_m(smoothstep(foot, 1.25, 0.7)) + relief_m * 0.5 * apron * (0.25 + 0.75 * apron)
    erosion_m = (
        window.compute_erosion_m(height_m, 70.0, 0.5) * smoothstep(foot, 1.15, 0.95) * smoothstep(radii, 0.62, 0.72)
    )
    height_m += erosion_m
    edge = max(0.012, 0.7 * window.cell_radii)
    # Each hard bed is a cliff with its own outline; the cap rock is the last and thickest.
    for number, (at, fraction) in enumerate(((0.74, 0.06), (0.665, 0.12), (0.61, 0.26))):
        bed = radii + 0.014 * window.sample_noise(f"bed {number}", 0.15, 3)
        height_m += relief_m * fraction * smoothstep(bed, at + edge, at - edge)
    remnant = radii + 0.3 * window.sample_noise("remnant", 0.7, 3)  # Of a higher bed.
    height_m += 0.09 * relief_m * smoothstep(remnant, 0.36, 0.28) * smoothstep(radii, 0.58, 0.5)
    height_m += 0.015 * relief_m * (0.6 - np.minimum(radii, 0.6)) / 0.6 * (1.0 + 0.3 * window.sample_noise("cap", 0.3))
    return Landform(
        window.keep_above_ground_m(height_m),
        {
            "Mesa": smoothstep(
                foot + 0.07 * window.sample_radial_noise(24.0) + 0.04 * window.sample_noise("skirt", 0.2), 1.2, 0.8
            )
        },
        erosion_m,
    )


def build_peak(window: LandformWindow) -> Landform:
    relief_m, radii = window.relief_m, window.compute_warped_radii(0.22)
    radii *= 1.0 + 0.4 * (np.abs(window.sample_radial_noise(2.5, 1)) - 0.3)  # Ridges between cirques.
    down = np.clip(1.0 - radii / 1.1, 0.0, 1.0)
    height_m = window.keep_above_ground_m(window.level_ground_m(smoothstep(radii, 0.9, 0.1))) + relief_m * down * (
        0.25 + 0.75 * down
    )
    erosion_m = (
        window.compute_erosion_m(height_m, 10.0, 1.1) * smoothstep(radii, 1.1, 0.7) * smoothstep(window.radii, 0.0, 0.2)
    )
    height_m += erosion_m
    return Landform(
        window.keep_above_ground_m(height_m),
        {"Peak": smoothstep(radii + 0.12 * window.sample_noise("scree", 0.2), 0.6, 0.42)},
        erosion_m,
    )


def build_crater(window: LandformWindow) -> Landform:
    relief_m, radii, rim = window.relief_m, window.compute_warped_radii(0.04, 0.6), 0.68
    blanket = np.clip((1.3 - np.maximum(radii, rim)) / (1.3 - rim), 0.0, 1.0)
    lip = blanket * blanket * blanket * (1.0 + 0.14 * window.sample_noise("rim", 0.35) * smoothstep(radii, 0.4, rim))
    height_m = window.level_ground_m(smoothstep(radii, 1.5, rim)) + relief_m * (
        0.4 * lip + 0.1 * np.maximum(rim - radii, 0.0)
    )
    erosion_m = (
        window.compute_erosion_m(height_m, 40.0, 0.8) * smoothstep(radii, 1.3, 1.0) * smoothstep(radii, rim, 0.8)
    )
    height_m += erosion_m
    wall = np.minimum(radii / rim, 1.0)
    bowl = (1.0 - wall * wall * wall) * (
        1.0 + 0.16 * np.abs(window.sample_radial_noise(30.0)) * smoothstep(wall, 0.5, 0.9)
    )
    rays = smoothstep(
        radii + 0.1 * window.sample_radial_noise(14.0) + 0.12 * window.sample_noise("rays", 0.25), 1.2, 0.72
    )
    bowl_m = relief_m * (bowl + 0.1 * np.maximum(rim - radii, 0.0))
    return Landform(height_m - bowl_m, {"Crater": rays}, erosion_m, {"mound_m": bowl_m})


def build_site(window: LandformWindow) -> Landform:
    effect = build_level_effect(window.context, window.foot_m + window.relief_m)
    lobes = smoothstep(window.sample_noise("outline", 1.3, 3), -0.7, 0.7)
    clearing = smoothstep(window.radii + 0.06 * window.sample_noise("clearing", 0.2) - 0.5 * lobes, 1.3, 1.1)
    height_m = window.context.current_m + effect.offset_m + effect.erosion_m
    return Landform(height_m, {"Site": clearing}, effect.erosion_m, effect.weights | {"clearing": clearing})
