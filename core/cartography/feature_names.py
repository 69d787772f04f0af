"""The generated names on a map. Each follows from the seed and a position, so that an edit renames nothing distant."""

import numpy as np
from numpy.typing import ArrayLike

from ..infrastructure.toponyms import make_names
from .sheet import MAP_SPAN, MapSheet

CELLS_PER_SIDE = 10  # Each style has over 100 names for each kind of feature.


class FeatureNames:
    """The names for one kind of feature: one for each cell of a fixed grid over the map."""

    def __init__(self, sheet: MapSheet, feature_kind: str) -> None:
        self._names = dict(enumerate(make_names(sheet.world.recipe.seed, feature_kind, CELLS_PER_SIDE**2)))

    def take_name(self, position: ArrayLike) -> str | None:
        """Return the name of the cell at `position`, or None if a more notable feature in that cell has taken it."""
        column, row = np.clip(np.multiply(position, CELLS_PER_SIDE / MAP_SPAN).astype(int), 0, CELLS_PER_SIDE - 1)
        return self._names.pop(int(row * CELLS_PER_SIDE + column), None)


def get_region_name(sheet: MapSheet, purpose: str) -> str:
    """Return the name of the whole land or of its sea, in capitals. No settlement has it."""
    used_names = {settlement.name for settlement in sheet.world.settlements}
    names = make_names(sheet.world.recipe.seed, purpose, len(used_names) + 1)
    return next(name for name in names if name not in used_names).upper()
