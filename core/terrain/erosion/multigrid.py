"""The global levels of the multigrid, from the first layout of the ranges to the coarse grid.

Multigrid erosion: Tzathas et al. (2024), doi:10.1111/cgf.15033.
"""

from dataclasses import dataclass

import numpy as np

from ...noise.fractal import FractalNoise, warp_positions
from ...numerics.array_math import lerp, smoothstep
from ...numerics.array_types import FloatArray
from ...numerics.hashing import derive_seed
from ...raster.filters import compute_slope
from ...raster.grid import Grid
from ...raster.resampling import sample_bicubic
from .parameters import ErosionParameters

COARSE_CELL_COUNT = 256  # Cells of the coarse grid per landscape scale.
BUMP_SCALE_CELLS = 8.0
GENTLE_BUMP_FACTOR, FULL_BUMP_SLOPES = 0.6, (0.15, 0.45)
BUMP_FACTORS = 0.3, 1.7  # At erosion.ruggedness = 0 and 1.


@dataclass(frozen=True)
class MultigridLevel:
    cell_count: int  # Per landscape scale.
    pass_count: int
    relaxation: float  # The fraction by which a pass moves a cell toward equilibrium with its receivers.
    warp_cells: float  # Bends the valleys of the previous level, which would follow its grid.
    warp_scale_cells: float
    bump_cells: float  # The roughness that starts this level's valleys.
    margin_cells: int  # Simulated and then cropped, so that the fixed border leaves no rim.

    @property
    def is_last(self) -> bool:
        return self.cell_count == COARSE_CELL_COUNT

    def get_grid(self, world_grid: Grid, scale_m: float) -> Grid:
        cell_m = scale_m / self.cell_count
        return world_grid.with_cell_size(cell_m, self.margin_cells * cell_m)


MULTIGRID_LEVELS = (
    MultigridLevel(32, 6, 0.8, 0.0, 11.0, 0.0, 3),
    MultigridLevel(64, 8, 0.93, 1.0, 11.0, 0.8, 6),
    MultigridLevel(128, 5, 0.93, 1.2, 11.0, 0.7, 12),
    MultigridLevel(COARSE_CELL_COUNT, 3, 0.92, 1.7, 20.0, 0.5, 16),
)


@dataclass(frozen=True)
class LevelState:
    grid: Grid
    height_m: FloatArray
    regional_slope: FloatArray  # The slope of the uneroded shape. It stands for the uplift rate.


def refine_level(parameters: ErosionParameters, parent: LevelState, level: MultigridLevel, grid: Grid) -> LevelState:
    """Resample `parent` to `grid` through a warp, and roughen it in proportion to its slope."""
    cell_m, seed = grid.cell_m, derive_seed(parameters.seed, f"rung {level.cell_count}")
    slope = compute_slope(parent.height_m, parent.grid.cell_m)
    amplitude_m: FloatArray = slope * lerp(GENTLE_BUMP_FACTOR, 1.0, smoothstep(slope, *FULL_BUMP_SLOPES))
    amplitude_m *= level.bump_cells * cell_m * lerp(*BUMP_FACTORS, parameters.settings.ruggedness).item()
    positions_m = grid.get_positions_m()
    warped_m = warp_positions(*positions_m, seed, level.warp_scale_cells * cell_m, level.warp_cells * cell_m)
    height_m, amplitude_m, regional_slope = (
        sample_bicubic(values, parent.grid, *warped_m)
        for values in (parent.height_m, amplitude_m, parent.regional_slope)
    )
    bumps = FractalNoise(seed, BUMP_SCALE_CELLS * cell_m, 2).evaluate_at(*positions_m)
    return LevelState(grid, np.asarray(height_m + bumps * amplitude_m), regional_slope)
