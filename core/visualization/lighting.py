"""The sun and the colors of the air for each look, shared by the scene and the Godot project."""

import math
from dataclasses import dataclass

import numpy as np

from ..config.sections.rendering import OUTDOOR_SUN_ELEVATION_DEG
from ..world import World

type RgbColor = tuple[float, float, float]
ZENITH_OPTICAL_DEPTH = np.array([0.045, 0.095, 0.19])  # Clear air; red, green and blue.


@dataclass(frozen=True)
class LightingPreset:
    """The parameters for one value of `look.light`. `haze` multiplies `look.haze`, and `gray` is 1 for overcast."""

    sun_elevation_deg: float
    haze: float
    sun_diameter_deg: float = 1.0
    gray: float = 0.0


LIGHTING_PRESETS = {
    "outdoor": LightingPreset(OUTDOOR_SUN_ELEVATION_DEG, 1.0),
    "noon": LightingPreset(52.0, 0.8),
    "golden_hour": LightingPreset(10.0, 1.15),
    "overcast": LightingPreset(32.0, 2.2, sun_diameter_deg=30.0, gray=1.0),
}
# Interpolation keys by sun elevation. KEY_COLORS has the air color away from the sun ("air") and toward it ("glow"),
# the colors of the clouds' lit and shaded sides, and the gain of the sky texture.
KEY_ELEVATIONS_DEG = (1.0, 10.0, 21.0, 52.0)
KEY_SUN_STRENGTHS = (32.0, 24.0, 14.2, 8.6)  # Higher at dusk, to emulate a longer exposure.
KEY_COLORS = {
    "air": ((0.2, 0.2, 0.3), (0.5, 0.52, 0.62), (0.52, 0.68, 0.9), (0.52, 0.7, 0.98)),
    "glow": ((1.5, 0.55, 0.2), (2.0, 1.15, 0.55), (1.3, 1.2, 1.05), (0.9, 1.0, 1.1)),
    "cloud_light": ((1.2, 0.45, 0.25), (3.2, 1.8, 0.85), (4.6, 4.45, 4.05), (4.2, 4.2, 4.1)),
    "cloud_shade": ((0.13, 0.12, 0.2), (0.27, 0.26, 0.36), (0.38, 0.48, 0.66), (0.42, 0.5, 0.66)),
    "sky": ((0.25, 0.24, 0.28), (0.15, 0.155, 0.185), (0.076, 0.114, 0.168), (0.055, 0.078, 0.11)),
}
OVERCAST_COLORS = {
    "air": (0.4, 0.46, 0.54),
    "glow": (0.8, 0.82, 0.85),
    "cloud_light": (1.7, 1.72, 1.75),
    "cloud_shade": (0.17, 0.2, 0.26),
}


def compute_exposure(world: World) -> float:
    """Return a factor for the sun's strength that prevents overexposure of high-albedo terrain, such as desert."""
    subsample = np.s_[::16, ::16]
    land_albedo = world.color[subsample][np.isnan(world.water_m[subsample]), 1].astype(np.float32)
    return float(
        np.clip(0.11 / max(float(np.median(land_albedo)) if land_albedo.size else 0.0, 0.11), 0.25, 1.0) ** 0.6
    )


def compute_sun_strength(preset: LightingPreset, elevation_deg: float) -> float:
    return float(np.interp(elevation_deg, KEY_ELEVATIONS_DEG, KEY_SUN_STRENGTHS)) * (1.0 - 0.75 * preset.gray)


def compute_sun_color(preset: LightingPreset, elevation_deg: float) -> RgbColor:
    """Return the RGB transmittance of the atmosphere. The air mass formula is from Kasten and Young (1989)."""
    if preset.gray:
        return 1.0, 1.0, 1.0
    air_mass = 1 / (math.sin(math.radians(elevation_deg)) + 0.50572 * (elevation_deg + 6.07995) ** -1.6364)
    red, green, blue = np.exp(-ZENITH_OPTICAL_DEPTH * air_mass).tolist()
    return red, green, blue


def compute_sky_colors(preset: LightingPreset, elevation_deg: float) -> dict[str, list[float]]:
    """Return a linear color for each key of KEY_COLORS."""
    colors = {
        name: [float(np.interp(elevation_deg, KEY_ELEVATIONS_DEG, channel)) for channel in zip(*keys, strict=True)]
        for name, keys in KEY_COLORS.items()
    }
    return colors | {name: list(color) for name, color in OVERCAST_COLORS.items() if preset.gray}


def compute_extinction_per_m(haze: float, span_m: float) -> float:
    """Small worlds get denser haze than is physical, to keep the aerial perspective."""
    return float(0.235 * haze * (span_m / 2048) ** 0.33 / span_m)
