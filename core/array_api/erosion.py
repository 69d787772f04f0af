"""Erosion of an array of heights, without a recipe or a world."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..config.limits import MAX_SEED
from ..config.schema import get_section_schema
from ..config.sections.terrain import ErosionSettings
from ..ecology.climate import normalize_catchment
from ..errors import InputError
from ..raster.grid import Grid
from ..terrain.fine_terrain import add_catchment
from ..terrain.imported_heightfield import erode_imported_terrain
from .eroded_heightmap import ErodedHeightmap
from .validation import read_height_array, read_mask_array

CELL_LIMITS_M = 0.001, 100_000.0


def _validate_number(value: Any, name: str, number_type: type, minimum: float, maximum: float) -> None:
    if isinstance(value, bool) or not (isinstance(value, number_type) and minimum <= value <= maximum):  # type: ignore[operator]
        expected = "an integer" if number_type is Integral else "a number"
        raise InputError(f"{name} = {value!r:.60} must be {expected} from {minimum:.10g} to {maximum:.10g}.")


def erode_array(
    height_m: ArrayLike, cell_m: float, strength: float, mask: ArrayLike | None, seed: int
) -> ErodedHeightmap:
    source_m = read_height_array(height_m, "height_m")
    weight = None if mask is None else read_mask_array(mask, "mask", source_m.shape)
    _validate_number(cell_m, "cell_m", Real, *CELL_LIMITS_M)
    _validate_number(strength, "strength", Real, 0, get_section_schema(ErosionSettings)["strength"].type_info.le)
    _validate_number(seed, "seed", Integral, 0, MAX_SEED)
    grid = Grid(source_m.shape[1], source_m.shape[0], float(cell_m))
    terrain = erode_imported_terrain(
        int(seed), ErosionSettings(strength=float(strength)), np.array(source_m, np.float32, order="C"), grid, weight
    )
    # The border's samples are outlets, which pass their water along it.
    catchment_m2 = np.pad(add_catchment(terrain).catchment_m2[1:-1, 1:-1], 1, "edge")
    flow = normalize_catchment(catchment_m2, grid.span_m)
    # The change is added at the input's precision, so that an unchanged sample keeps every bit.
    change_m = terrain.sediment_m - terrain.wear_m
    eroded_m = np.ascontiguousarray(np.where(change_m == 0, source_m, source_m + change_m))
    return ErodedHeightmap(eroded_m, terrain.sediment_m.copy(), terrain.wear_m.copy(), flow)
