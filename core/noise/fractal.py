"""Fractal sums of a noise basis, following Musgrave in "Texturing and Modeling" (3rd edition, 2003)."""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..numerics.jit import compile_kernel, f32
from ..numerics.parallel import map_row_blocks
from ..raster.grid import Grid
from .basis import NoiseBasis, sample_simplex_noise

# Cosine and sine of the rotation between octaves, which keeps their grids from aligning.
OCTAVE_ROTATION = 0.8, 0.6


@compile_kernel
def _accumulate_octave(
    xs: FloatArray, ys: FloatArray, cos: float, sin: float, output: FloatArray, signal: FloatArray, amplitude: float
) -> None:
    """Add `amplitude` * `signal` to `output`, and transform `xs` and `ys` in place to the next octave's coordinates.

    Both steps are in one kernel, because each call has to reacquire the GIL.
    """
    for i in range(xs.size):
        output[i] += f32(amplitude) * signal[i]
    for i in range(xs.size):
        xs[i], ys[i] = f32(cos) * xs[i] - f32(sin) * ys[i] + f32(17.3), f32(sin) * xs[i] + f32(cos) * ys[i] + f32(5.9)


@dataclass(frozen=True)
class FractalNoise:
    """A fractal noise field in world coordinates. With `fractal` = "fbm", values range from about -1 to 1."""

    seed: int
    scale_m: float
    octaves: int = 1
    fractal: str = "fbm"
    persistence: float = 0.5
    lacunarity: float = 2.0
    basis: NoiseBasis = sample_simplex_noise

    def evaluate_at(self, east_m: FloatArray, south_m: FloatArray, cell_m: float = 0.0) -> FloatArray:
        """Evaluate the field at arbitrary positions, skipping octaves that would alias at the spacing `cell_m`."""
        output = np.zeros(east_m.size, f32)
        weight: FloatArray | float = 1.0
        amplitude, scale_m = 1.0, self.scale_m
        x, y = (np.ravel(axis_m / scale_m).astype(f32, copy=False) for axis_m in (east_m, south_m))
        _accumulate_octave(x, y, *OCTAVE_ROTATION, output, x, 0.0)  # Amplitude 0: only transforms the coordinates.
        cos, sin = OCTAVE_ROTATION[0] * self.lacunarity, OCTAVE_ROTATION[1] * self.lacunarity
        for octave in range(self.octaves):
            if octave and scale_m < 2.0 * cell_m:
                break
            signal = self.basis(x, y, derive_seed(self.seed, f"octave {octave}"))
            if self.fractal == "billow":
                signal = 2.0 * np.abs(signal) - 0.7
            elif self.fractal == "ridged":
                signal = np.square(1.0 - np.abs(signal)) * weight
                weight = np.minimum(2.0 * signal, 1.0)
            elif self.fractal == "hybrid":
                signal, weight = signal * weight, np.clip((0.9 + 0.7 * signal) * weight, 0.15, 1.0)
            _accumulate_octave(x, y, cos, sin, output, signal, amplitude)
            amplitude *= self.persistence
            scale_m /= self.lacunarity
        return output.reshape(east_m.shape)

    def evaluate_on_grid(self, grid: Grid) -> FloatArray:
        """Evaluate the field at every sample of `grid`, including its margin."""
        return map_row_blocks(lambda rows: self.evaluate_at(*grid.get_positions_m(rows), grid.cell_m), grid.shape)


def warp_positions(
    east_m: FloatArray,
    south_m: FloatArray,
    seed: int,
    scale_m: float,
    amplitude_m: float | FloatArray,
    octaves: int = 1,
) -> tuple[FloatArray, FloatArray]:
    """Displace the positions by noise of feature size `scale_m` and magnitude `amplitude_m` (domain warping)."""
    east_noise, south_noise = (
        FractalNoise(derive_seed(seed, axis), scale_m, octaves, persistence=0.4).evaluate_at(east_m, south_m)
        for axis in ("east", "south")
    )
    return east_m + amplitude_m * east_noise, south_m + amplitude_m * south_noise
