"""The rasters that describe a terrain, on the coarse grid or in a window of a finer one."""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray
from ..raster.grid import Grid


@dataclass(frozen=True, eq=False)
class TerrainLayers:
    grid: Grid
    height_m: FloatArray
    sediment_m: FloatArray  # Thickness of the deposits on the bedrock.
    wear_m: FloatArray  # Thickness that erosion has removed.
    catchment_m2: FloatArray  # Upstream area.

    @classmethod
    def from_heights(cls, grid: Grid, height_m: FloatArray) -> "TerrainLayers":
        """Return an uneroded terrain, whose other rasters are zero."""
        zeros = np.zeros(grid.shape, np.float32)
        return cls(grid, height_m, zeros, zeros, zeros)
