"""Detection of the sea in an elevation file."""

from dataclasses import dataclass, replace

import numpy as np

from ..config.sections.inputs import HeightmapSettings
from ..numerics.array_types import ArrayRef, BoolArray
from ..raster.filters import apply_gaussian_blur, dilate_3x3
from ..raster.grid import Grid
from ..raster.labeling import label_components
from ..raster.resampling import resize_to_grid
from ..readers import Elevation

MIN_DRY_LAND_HEIGHT_M = -450.0  # The shore of the Dead Sea is at about -440 m, and falling.
MIN_SEA_FRACTION = 0.001
# A sea that is stored as a plane gets a floor, so shallow that the file's height range hardly changes.
FLOOR_DEPTH_PER_RELIEF = 0.0075
MIN_FLOOR_DEPTH_M = 0.25
SHELF_WIDTH_CELLS = 4.0
SHORE_DEPTH_FRACTION = 0.3


@dataclass(frozen=True, eq=False)
class ImportedSea:
    elevation: Elevation  # With a floor under a planar sea.
    is_detected: bool = False  # Whether the file has a sea at 0 m although water.sea is off.
    dry_basins: ArrayRef | None = None  # Above 0.5 on the grid where land below 0 m stays dry.
    notes: tuple[str, ...] = ()


def find_imported_sea(
    elevation: Elevation, settings: HeightmapSettings, sea_level_m: float | None, grid: Grid
) -> ImportedSea:
    """Find the sea that touches the file's border. `sea_level_m` is None unless water.sea is on."""
    if sea_level_m is None and not (settings.detect_sea and elevation.has_sea_level_datum):
        return ImportedSea(elevation)
    height_m = elevation.height_m
    level_m = np.float32((sea_level_m or 0.0) / (settings.scale if elevation.size_m else 1.0))
    if (min_height_m := height_m.min()) > level_m:
        return ImportedSea(elevation)
    is_at_level = height_m == level_m
    # A contour of whole meters also lies at the level, but only a plane has samples whose neighbors all do.
    is_sea = _select_border_regions(is_at_level, ~dilate_3x3(~is_at_level))
    if is_sea.any():
        depth_m = max(FLOOR_DEPTH_PER_RELIEF * float(height_m.max() - level_m), MIN_FLOOR_DEPTH_M)
        openness = 2 * apply_gaussian_blur(is_sea.astype(np.float32), SHELF_WIDTH_CELLS) - 1
        floor_m = level_m - depth_m * np.clip(openness, SHORE_DEPTH_FRACTION, 1.0)
        elevation = replace(elevation, height_m=np.where(is_sea, floor_m, height_m))
    if sea_level_m is not None:
        return ImportedSea(elevation)
    if min_height_m < MIN_DRY_LAND_HEIGHT_M:
        is_sea |= _select_border_regions(height_m <= 0, height_m < MIN_DRY_LAND_HEIGHT_M)
    dry_basins = None
    if (is_dry_basin := (height_m < 0) & ~is_sea).any():
        coverage = (dilate_3x3(is_dry_basin) & ~is_sea).astype(np.float32)
        dry_basins = ArrayRef(resize_to_grid(coverage, grid, grid, align_corners=True))
    if not is_sea.any():
        return ImportedSea(elevation, dry_basins=dry_basins)
    note = f"{is_sea.mean():.0%} of the file is sea, at 0 m. To keep it dry, turn off heightmap.detect_sea."
    return ImportedSea(elevation, True, dry_basins, (note,))


def _select_border_regions(mask: BoolArray, is_evidence: BoolArray) -> BoolArray:
    """Return the components of `mask` that touch the border and contain enough of `is_evidence`."""
    labels = label_components(mask)
    is_selected = np.zeros(labels.max() + 1, bool)
    is_selected[labels[[0, -1]]] = is_selected[labels[:, [0, -1]]] = True
    evidence_counts = np.bincount(labels[is_evidence & mask], minlength=len(is_selected))
    is_selected &= evidence_counts > 0
    return (is_selected & (evidence_counts[is_selected].sum() >= MIN_SEA_FRACTION * mask.size))[labels]
