"""Noise that tiles, synthesized from its spectrum. It is for textures: the FFT may round differently elsewhere."""

import numpy as np

from ..numerics.array_types import FloatArray


def synthesize_tileable_noise(
    size_px: int, seed: int, min_frequency: float, max_frequency: float, falloff: float, anisotropy: float = 0.0
) -> FloatArray:
    """Return a square of noise with unit variance.

    Frequencies are in cycles per tile. `anisotropy` attenuates the waves that do not travel along the east axis.
    """
    east, south = np.meshgrid(np.arange(size_px // 2 + 1), np.fft.fftfreq(size_px, 1 / size_px))
    frequency = np.maximum(np.hypot(east, south), 0.1)
    amplitude = frequency**-falloff * np.exp(
        -((min_frequency / frequency) ** 2) - (frequency / max_frequency) ** 2 - anisotropy * (south / frequency) ** 2
    )
    noise = np.fft.irfft2(amplitude * np.exp(2j * np.pi * np.random.default_rng(seed).random(frequency.shape)))
    return np.asarray(noise / noise.std())
