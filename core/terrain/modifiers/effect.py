"""What a modifier does to the terrain. Blender's process imports this module with the kinds."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...numerics.array_types import FloatArray
from ...raster.grid import Grid

type Field = FloatArray | float


@dataclass(frozen=True, eq=False)
class EditedTerrain:
    """The terrain after some of the stack, in a window. A weight that is absent is zero."""

    grid: Grid
    height_m: FloatArray
    sediment_m: FloatArray
    wear_m: FloatArray
    erosion_m: FloatArray  # The part of `height_m` that the erosion of modifiers has added.
    # "lock": no later process changes the height. "level": the height is prescribed. "clearing": no instances.
    # "resurfaced": the unedited surface is gone, and its dunes with it.
    # "mound_m": added only for routing, to keep the water out of a hollow.
    weights: dict[str, FloatArray] = field(default_factory=dict)
    biomes: dict[str, FloatArray] = field(default_factory=dict)

    @classmethod
    def from_unedited(
        cls, grid: Grid, height_m: FloatArray, sediment_m: FloatArray, wear_m: FloatArray
    ) -> "EditedTerrain":
        return cls(grid, height_m, sediment_m, wear_m, np.zeros_like(height_m))


@dataclass(frozen=True, eq=False)
class Effect:
    """The new height is `lerp(height, target_m, weight) + offset_m + erosion_m`. Outside the region, all are zero."""

    offset_m: Field = 0.0
    erosion_m: Field = 0.0
    # A function takes the terrain after the earlier modifiers. Their edits spread as far as it reads.
    target_m: Field | Callable[[EditedTerrain], FloatArray] | None = None
    weight: Field = 1.0
    is_erosion: bool = False  # The whole change counts as erosion, in the maps and for later modifiers.
    weights: dict[str, FloatArray] = field(default_factory=dict)  # For EditedTerrain.weights.
    biomes: dict[str, FloatArray] = field(default_factory=dict)
