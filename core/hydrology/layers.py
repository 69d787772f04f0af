"""The rasters that describe the water, on the coarse grid or in a window of a finer one."""

from dataclasses import dataclass
from enum import IntEnum

from ..numerics.array_types import FloatArray, IntArray
from ..raster.grid import Grid


class WaterClass(IntEnum):
    DRY = 0
    SEA = 1
    LAKE = 2
    RIVER = 3


@dataclass(frozen=True, eq=False)
class WaterLayers:
    grid: Grid
    height_m: FloatArray  # The ground, with its beds and banks.
    surface_m: FloatArray  # NaN on dry land.
    water_class: IntArray  # uint8 values of WaterClass.
    lake_id: IntArray  # uint16: the id of the lake, or 0. Without edits, ids count from 1.
    catchment_m2: FloatArray  # Upstream area on the final ground, including that of the rivers.
