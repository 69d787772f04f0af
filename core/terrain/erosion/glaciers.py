"""Glacial erosion: troughs and cirques, as wide as the ice flux makes the glacier."""

from dataclasses import dataclass

import numpy as np

from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...raster.cone_envelope import compute_corridor_cover
from ...raster.filters import apply_gaussian_blur
from ...raster.grid import Grid
from ...routing.flow_accumulation import accumulate_flow_d8
from ...routing.priority_flood import DrainageSurface
from .parameters import ErosionParameters


@dataclass(frozen=True)
class GlacierParameters:
    """Lengths are those of the reference landscape. Ice flux is in m2 of ground with full accumulation."""

    equilibrium_altitudes: tuple[float, float] = (0.8, 0.28)  # At erosion.glaciation = 0 and 1.
    accumulation_altitude_range: float = 0.2  # Accumulation is full this far above the equilibrium line.
    max_ablation: float = 0.35  # Relative to full accumulation.
    cirque_fluxes_m2: tuple[float, float] = (1500.0, 6000.0)  # Over this range, a snowfield becomes a glacier.
    half_width_m: float = 7.8  # Times the fourth root of the flux.
    floor_slope: float = 0.03
    wall_slope_factor: float = 1.5  # At the edge of a trough, relative to the hillslope.
    headwall_steepening: float = 0.5
    channel_ablation_factor: float = 8.0  # A glacier is this many times as wide as the cells that route it.
    edge_cover: float = 0.2
    headwall_width_cells: float = 2.0
    headwall_covers: tuple[float, float] = (0.35, 0.1)


GLACIERS = GlacierParameters()


def compute_ice_cover(parameters: ErosionParameters, grid: Grid, drainage: DrainageSurface) -> FloatArray:
    """Return 1 on the axis of each glacier, falling linearly to 0 at its edge."""
    p, glaciation = GLACIERS, parameters.settings.glaciation
    if not glaciation:
        return np.zeros(grid.shape, np.float32)
    above_line = parameters.compute_altitude(drainage.height_m) - float(lerp(*p.equilibrium_altitudes, glaciation))
    mass_balance = np.clip(above_line / p.accumulation_altitude_range, -p.max_ablation, 1.0)
    cell_m = grid.cell_m / parameters.length_factor
    # Ablation on an ice-free hillside cannot remove ice from the glacier below it, so only channels ablate.
    is_channel = accumulate_flow_d8(drainage, cell_m * cell_m)[0] > p.cirque_fluxes_m2[1]
    mass_balance = np.where(
        is_channel, np.minimum(mass_balance, p.channel_ablation_factor * mass_balance), np.maximum(mass_balance, 0.0)
    )
    flux_m2 = np.maximum(accumulate_flow_d8(drainage, mass_balance * (cell_m * cell_m))[0], 0.0)
    half_width_m = p.half_width_m * np.sqrt(np.sqrt(flux_m2)) * smoothstep(flux_m2, *p.cirque_fluxes_m2)
    return apply_gaussian_blur(compute_corridor_cover(half_width_m / cell_m), 0.8)


def apply_trough_profile(slope: FloatArray, hillslope: FloatArray, ice_cover: FloatArray) -> FloatArray:
    """Return the equilibrium `slope` with U-shaped cross sections under the ice, and steeper walls above it."""
    p = GLACIERS
    trough_slope = p.floor_slope + p.wall_slope_factor * hillslope * np.square(1.0 - ice_cover)
    slope = lerp(slope, np.minimum(slope, trough_slope), smoothstep(ice_cover, 0.0, p.edge_cover))
    headwall = smoothstep(apply_gaussian_blur(ice_cover, p.headwall_width_cells), 0.0, p.edge_cover) * smoothstep(
        ice_cover, *p.headwall_covers
    )
    return slope * (1.0 + p.headwall_steepening * headwall)
