"""The physical lengths of the local stages, and the limit that keeps the effect of an edit local."""

from ..raster.window_filters import RADIUS_PER_SIGMA

EDIT_RADIUS_M = 100.0  # An edit changes nothing beyond this distance or eight cells, whichever is more.
RESERVED_CELLS = 5  # Of those, for the stages before the climate and for the scatter after it.
RESERVED_M = 5.0  # For the radii of instances.
MIN_RADIUS_CELLS = 3.9  # Such a kernel reads the remaining three cells.

DETAIL_PER_LANDSCAPE = 1 / 1024
MIN_DETAIL_M, MAX_DETAIL_M = 1.0, 6.0
SHORE_SIGMA_M, MIN_SHORE_SIGMA_CELLS = 3.5, 0.8
RIPARIAN_PER_LANDSCAPE = 1 / 108
MIN_PATCH_CELLS = 6  # Smaller patches of forest or moisture would be speckle.


def get_max_radius_m(cell_m: float) -> float:
    """Return the largest radius of a filter on the edited terrain."""
    return max(EDIT_RADIUS_M - RESERVED_M - RESERVED_CELLS * cell_m, MIN_RADIUS_CELLS * cell_m)


def get_detail_m(landscape_scale_m: float) -> float:
    """Return the size of the smallest relief that the land cover responds to."""
    return min(max(DETAIL_PER_LANDSCAPE * landscape_scale_m, MIN_DETAIL_M), MAX_DETAIL_M)


def get_shore_radius_m(cell_m: float) -> float:
    """Return the width of the gravel and the bushes along a shore."""
    return RADIUS_PER_SIGMA * max(SHORE_SIGMA_M, MIN_SHORE_SIGMA_CELLS * cell_m)


def get_riparian_radius_m(landscape_scale_m: float, cell_m: float) -> float:
    """Return the width of the moist ground beside fresh water, as far as it follows edits."""
    return min(max(RIPARIAN_PER_LANDSCAPE * landscape_scale_m, MIN_RADIUS_CELLS * cell_m), get_max_radius_m(cell_m))
