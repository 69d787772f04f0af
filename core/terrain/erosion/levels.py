"""The description of a local level of the multigrid."""

from dataclasses import dataclass

from ...raster.grid import Grid

FULL_SHARPNESS_INTENSITY = 0.3


@dataclass(frozen=True)
class DetailLevel:
    index: int
    grid: Grid
    intensity: float  # Scales the depth of the level's forms.
    pass_count: int
    keeps_rivers: bool = False  # Rivers keep the profile of the coarse grid, on which hydrology has routed them.
    is_last: bool = False  # Adds the forms that are too small for a finer level to inherit.
    # Resampling rounds the foot of each generated hillside, so the floor is planed into it, up to a sharp break.
    # On a given height field, that would cut a ring around every smooth hill.
    planes_floors: bool = False
    hummock_factor: float = 1.0
    rockfall: float = 0.0  # Scales the talus.

    @property
    def sharpness(self) -> float:
        """Scales the breaks of slope, which even a level of shallow forms restores in full."""
        return min(self.intensity / FULL_SHARPNESS_INTENSITY, 1.0)
