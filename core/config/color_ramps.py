"""Color ramps: the built-in library, lookup tables, and extraction from photos."""

import numpy as np

from ..numerics.array_types import FloatArray
from .sections.biomes import ColorRamp

PHOTO_STOP_COUNT = 8
LUMINANCE_WEIGHTS = (0.2126, 0.7152, 0.0722)  # Rec. 709.
# Evenly spaced sRGB albedos, from moist depressions to dry ridges.
RAMP_LIBRARY = {
    "meadow": "3a4c24 4a5c2c 5e6a36 747440 87804e",
    "woodland": "2c401e 3a4f24 495e2c 5a6834 6e7240",
    "taiga": "2a3b22 374c28 485a30 5f683c 777450",
    "jungle": "22381a 2c4a1e 3a5a24 4c6a2c 667a3a",
    "autumn": "3e3a1c 5c4a1e 7d5522 96672a a5843c",
    "heath": "37402a 4c4c34 5f4f44 75585a 897468",
    "tundra": "3e482a 505632 625f3c 6e6646 787058",
    "steppe": "505a2c 686736 7c7240 8a7c4a 948658",
    "savanna": "5a5e2c 817436 a08640 b5964e c0a66a",
    "marsh": "1f2c28 2c3a28 44522a 5f6a34 7d7d44",
    "dunes": "8c6c42 a07e4c b08c56 bc9a64 c6a878",
    "beach": "7c6e54 988866 ae9c78 bead8a cabd9e",
    "salt": "9a9184 b5ad9f cbc5b8 dcd8ce e6e4de",
    "red earth": "5c4a38 745a42 846a4c 907858 9c8a68",
    "ash": "383630 46423a 545044 625c4c 726852",
    "ejecta": "544a40 6c6052 857765 9c8e7a b2a691",
    "basalt": "22221f 2b2a26 34332d 3e3b34 49453b",
    "granite": "3c3b37 4c4a45 5a5852 686660 787670",
    "limestone": "55534f 6f6c66 88847c 9f9b91 b5b1a7",
    "sandstone": "423828 584a34 6c5a40 806e4e 928260",
    "red rock": "4e3526 6c4733 845a40 987252 ac9270",
}


def _srgb_to_linear(srgb: FloatArray) -> FloatArray:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def _create_uniform_ramp(name: str, srgb: FloatArray) -> ColorRamp:
    """Return a ramp with one evenly spaced stop per row of `srgb`."""
    stops = np.column_stack([np.linspace(0, 1, len(srgb)), _srgb_to_linear(srgb)]).round(4)
    return ColorRamp(name=name, stops=tuple(map(tuple, stops.tolist())))


def find_ramp(name: str, custom_ramps: tuple[ColorRamp, ...]) -> ColorRamp | None:
    """Look up `name`, ignoring case, in `custom_ramps` and then in RAMP_LIBRARY. Return None if it is in neither."""
    name = name.lower()
    custom_ramp = next((candidate for candidate in custom_ramps if candidate.name.lower() == name), None)
    if custom_ramp or name not in RAMP_LIBRARY:
        return custom_ramp
    return _create_uniform_ramp(name, np.frombuffer(bytes.fromhex(RAMP_LIBRARY[name]), np.uint8).reshape(-1, 3) / 255)


def build_lookup_table(color_ramp: ColorRamp) -> FloatArray:
    """Return `color_ramp` as a [channel, 256] lookup table of linear colors."""
    positions, *channels = np.array(sorted(color_ramp.stops)).T
    return np.array([np.interp(np.linspace(0, 1, 256), positions, channel) for channel in channels], np.float32)


def extract_photo_ramp(name: str, srgb: FloatArray) -> ColorRamp:
    """Return a ramp of the median colors of equal luminance quantiles, from dark to light.

    The darkest and the brightest 4% of the pixels are excluded.
    """
    stride = max(srgb.shape[0] * srgb.shape[1] // 100_000, 1)
    pixels = srgb.reshape(-1, 3)[::stride].astype(np.float64)
    sorted_pixels = pixels[np.argsort(pixels @ LUMINANCE_WEIGHTS, kind="stable")]
    subsample = sorted_pixels[(np.linspace(0.04, 0.96, 500 * PHOTO_STOP_COUNT) * len(sorted_pixels)).astype(int)]
    return _create_uniform_ramp(name, np.median(subsample.reshape(PHOTO_STOP_COUNT, -1, 3), axis=1))
