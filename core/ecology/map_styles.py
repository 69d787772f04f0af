"""The color styles that use a discrete colormap. Exporters import this module, so it must not load numba."""

from ..config.sections.colors import ColorSettings
from ..numerics.array_types import BoolArray, FloatArray
from ..raster.colormaps import apply_height_colormap, apply_height_moisture_colormap
from .height_range import HeightRange


def compute_style_colors(
    style: str,
    colors: ColorSettings,
    height_range: HeightRange,
    height_m: FloatArray,
    is_wet: BoolArray,
    moisture: FloatArray,
) -> FloatArray:
    """Return linear RGB for the `style` "terrain_types" or "moisture_table"."""
    if style == "terrain_types":
        bands = [(entry.up_to, entry.color) for entry in colors.terrain_types]
        return apply_height_colormap(height_range.normalize_height(height_m), bands)
    zones = [(entry.up_to, entry.wet_to, entry.color) for entry in colors.moisture_table]
    altitude = height_range.compute_altitude(height_m)
    return apply_height_moisture_colormap(altitude, moisture, is_wet, zones, colors.water)
