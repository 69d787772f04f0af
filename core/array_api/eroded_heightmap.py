"""The result of `erode_heightmap`."""

from typing import NamedTuple

from ..numerics.array_types import FloatArray


class ErodedHeightmap(NamedTuple):
    """Rasters of the input's shape. `height_m` is the input plus `sediment_m` less `wear_m`."""

    height_m: FloatArray
    sediment_m: FloatArray  # Thickness of the deposits.
    wear_m: FloatArray  # Thickness that was removed from the input.
    flow: FloatArray  # The upstream area, from 0 on divides toward 1 in the largest rivers.
