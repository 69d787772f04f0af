"""Segmentation of a concept image into masks, by the colors that the user picks."""

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from ..numerics.array_types import BoolArray, FloatArray
from ..raster.inpainting import fill_voids

WORKING_SIZE_PX = 768  # Length of the longer side during segmentation.
HISTOGRAM_BINS = 12  # Per channel.
MAX_LAKE_FRACTION = 0.012  # Of the image area. A larger inland water body is classified as sea.
MAX_SPECKLE_FRACTION = 0.0003  # Of the image area. Smaller islands and lakes are removed.
type Color = tuple[float, float, float]


def _apply_gaussian_blur(values: BoolArray | FloatArray, sigma_px: float) -> FloatArray:
    return np.asarray(ndimage.gaussian_filter(values, sigma_px, output=np.float32, mode="nearest"))


def _compute_color_distance(pixels: FloatArray, color: Color) -> FloatArray:
    """Return each pixel's distance to `color`. Brightness is down-weighted: shading changes it more than hue."""
    difference = pixels - np.array(color, np.float32)
    return np.asarray(np.linalg.norm(difference - 0.55 * difference.mean(axis=-1, keepdims=True), axis=-1))


def _detect_fill_colors(image: Image.Image) -> BoolArray:
    """Return a mask of the pixels whose color fills a wide area somewhere. Line work and lettering never do."""
    filtered = np.asarray(image.reduce(3).filter(ImageFilter.MedianFilter(11)))
    filtered_bins = filtered.reshape(-1, 3).astype(int) * HISTOGRAM_BINS // 256
    histogram = np.zeros((HISTOGRAM_BINS,) * 3)
    np.add.at(histogram, tuple(filtered_bins.T), 1.0 / len(filtered_bins))
    is_fill_bin = ndimage.maximum_filter(histogram > 0.001, size=3)
    bins = np.asarray(image).astype(int) * HISTOGRAM_BINS // 256
    return np.asarray(is_fill_bin[tuple(np.moveaxis(bins, -1, 0))])


def _compute_component_areas(mask: BoolArray) -> FloatArray:
    """Return the area of each pixel's connected component as a fraction of the image, or 0 outside `mask`."""
    labels, _ = ndimage.label(mask)
    return np.asarray(np.bincount(labels.ravel())[labels] / mask.size * mask)


def segment_by_color(srgb: FloatArray, colors: dict[str, Color], tolerance: float) -> dict[str, FloatArray]:
    """Return a mask (0 to 1) for each key of `colors`. The key `sea` yields the masks `land` and `lakes` instead.

    A pixel is assigned to the nearest color, if its distance is below `tolerance`.
    """
    image = Image.fromarray(np.rint(255.0 * srgb).astype(np.uint8))
    scale = WORKING_SIZE_PX / max(image.size)
    image = image.resize([max(round(side * scale), 8) for side in image.size], Image.Resampling.BOX)  # type: ignore[arg-type]
    pixels = np.asarray(image, np.float32) / 255.0
    distances = np.array([_compute_color_distance(pixels, color) for color in colors.values()])
    class_indices = np.where(distances.min(axis=0) < tolerance, distances.argmin(axis=0), -1)
    class_masks = {name: class_indices == index for index, name in enumerate(colors)}
    masks: dict[str, FloatArray] = {}
    land = np.ones(class_indices.shape, bool)
    if "sea" in class_masks:
        sea = class_masks.pop("sea")
        # A stroke's anti-aliased edge can match any color, so it is inpainted together with the stroke.
        is_ambiguous = (_apply_gaussian_blur(~_detect_fill_colors(image) & ~sea, 1.0) > 0.1) & ~sea
        if not is_ambiguous.all():
            land = _apply_gaussian_blur(fill_voids(np.where(is_ambiguous, np.nan, ~sea).astype(np.float32)), 2.0) > 0.5
        # Keep only land near a region that is wider than a stroke: white lettering can match the snow color.
        land &= _apply_gaussian_blur(_apply_gaussian_blur(land, 5.0) > 0.8, 7.0) > 0.04
        land &= _compute_component_areas(land) > MAX_SPECKLE_FRACTION
        water_areas = _compute_component_areas(~land)
        # Padding with water enlarges exactly the components that touch the border.
        padded_areas = _compute_component_areas(np.pad(~land, 1, constant_values=True))[1:-1, 1:-1]
        lakes = ~land & (water_areas < MAX_LAKE_FRACTION) & (padded_areas <= water_areas)
        land |= lakes
        masks |= {
            "land": _apply_gaussian_blur(land, 0.8),
            "lakes": _apply_gaussian_blur(lakes & (water_areas > MAX_SPECKLE_FRACTION), 0.8),
        }
    for name, class_mask in class_masks.items():
        # Mountains and forests are often drawn as scattered symbols.
        min_coverage = 0.3 if name in ("mountains", "forest") else 0.45
        masks[name] = _apply_gaussian_blur((_apply_gaussian_blur(class_mask & land, 6.0) > min_coverage) & land, 1.5)
    return masks
