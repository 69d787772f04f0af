"""Divides a painted modifier into one for each patch of its mask."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from ...errors import InputError
from ...raster.labeling import get_bounding_window, label_components
from .region import PlacedModifier, compute_bounds

MIN_PATCH_WEIGHT = 0.3
MIN_PATCH_AREA_M2 = 400.0  # The shore of a smaller lake leaves no room for water.
MAX_PATCH_COUNT = 100


def split_mask_patches(modifier: PlacedModifier) -> list[PlacedModifier]:
    """Return a modifier for each connected patch of the mask that is large enough, or `modifier` if there is none."""
    if (mask := modifier.mask) is None:
        return [modifier]
    labels, grid = label_components(mask > MIN_PATCH_WEIGHT), modifier.world_grid
    areas_m2 = np.bincount(labels.ravel())[1:] * np.prod(grid.size_m) / mask.size
    if len(large_labels := np.flatnonzero(areas_m2 >= MIN_PATCH_AREA_M2) + 1) > MAX_PATCH_COUNT:
        raise InputError(
            f'The mask of the {modifier.kind.name} "{modifier.settings.name}" has {len(large_labels)} separate '
            f"patches; the limit is {MAX_PATCH_COUNT}."
        )
    patches = []
    for label in large_labels:
        rows, columns = get_bounding_window(is_inside := labels == label, 0)
        patch = np.zeros(mask.shape, mask.dtype)  # Only the pages that are written take memory.
        patch[rows, columns] = mask[rows, columns] * is_inside[rows, columns]
        # The settings name a modifier's stages.
        settings = structs.replace(modifier.settings, mask=f"patch {rows.start} {columns.start}")
        if bounds := compute_bounds(settings, patch, grid):
            patches.append(replace(modifier, settings=settings, bounds=bounds, mask=patch))
    return patches or [modifier]
