"""Moisture, temperature and the other per-sample inputs of the vegetation models, in one block."""

from dataclasses import dataclass

import numpy as np

from ..hydrology.layers import WaterClass, WaterLayers
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import BoolArray, FloatArray
from ..raster.filters import dilate_3x3
from ..raster.grid import Grid
from ..raster.resampling import resample_rows
from ..raster.terrain_attributes import SMOOTHING_RADIUS, compute_terrain_attributes, get_attribute_halo
from ..raster.window_filters import blur_window, get_tap_radius
from .length_scales import get_detail_m, get_riparian_radius_m, get_shore_radius_m
from .regional_climate import ClimateModel, RegionalClimate, find_fresh_water

# In units of the landscape scale.
HALF_FLOW_SIZE = 0.04  # The side of the catchment whose flow is 0.5.
EDIT_HEIGHTS = 0.005, 0.015  # Between these height changes, the maps of the unedited terrain fade out.


@dataclass(frozen=True, eq=False)
class ClimateLayers:
    """The terrain and its climate at the samples of `grid`."""

    model: ClimateModel
    grid: Grid
    positions_m: tuple[FloatArray, FloatArray]  # East and south.
    height_m: FloatArray
    water_depth_m: FloatArray
    is_inland: BoolArray  # Dry, and not adjacent to water.
    slope: FloatArray  # Rise over run.
    northness: FloatArray  # -1 to 1; positive on north-facing slopes.
    curvature: FloatArray  # About 1 on sharp ridges, -1 in gullies.
    occlusion: FloatArray  # Sky visibility: 1 is unoccluded, 0 is fully occluded.
    altitude: FloatArray  # 0 on the lowest dry ground of the unedited terrain, 1 at its summit and above.
    shore_proximity: FloatArray  # About 0.5 at the edge of a wide water body, and falls to 0 within a few meters.
    flow: FloatArray  # Normalized drainage area: 0 on crests, approaching 1 in the main streams.
    moisture: FloatArray  # 0 to 1.
    temperature_c: FloatArray
    sea_proximity: FloatArray | None  # Positive near the sea.
    wetland_suitability: FloatArray | None  # Positive on wide, low, flat terrain near water.


def get_climate_halo(landscape_scale_m: float, cell_m: float) -> int:
    """Return the number of samples around a block that `compute_climate` reads."""
    radius_m = max(get_shore_radius_m(cell_m), get_riparian_radius_m(landscape_scale_m, cell_m))
    return max(get_attribute_halo(get_detail_m(landscape_scale_m), cell_m), get_tap_radius(radius_m, cell_m))


def normalize_catchment(catchment_m2: FloatArray, landscape_scale_m: float) -> FloatArray:
    """Return the flow, from 0 to 1."""
    size_m = np.sqrt(catchment_m2)
    return size_m / (size_m + HALF_FLOW_SIZE * landscape_scale_m)


def compute_climate(water: WaterLayers, block: Grid, regional: RegionalClimate) -> ClimateLayers:
    """Return the climate at the samples of `block`, which lies within the window of `water`."""
    model, window, interior = regional.model, water.grid, water.grid.get_slices(block)
    scale_m, has_biomes = model.landscape_scale_m, model.settings.biomes
    detail_m = get_detail_m(scale_m)

    def resample_map(values: FloatArray) -> FloatArray:
        return resample_rows(values, regional.grid, block, slice(None))

    height_m, is_wet = np.ascontiguousarray(water.height_m[interior]), water.water_class != WaterClass.DRY.value
    attributes = compute_terrain_attributes(water.height_m, window, block, detail_m)
    edit_weight = smoothstep(np.abs(height_m - resample_map(regional.height_m)), *(t * scale_m for t in EDIT_HEIGHTS))
    far_sky_view = lerp(resample_map(regional.sky_view), attributes.sky_view, edit_weight)
    # The area that drains through a strip `detail_m` wide does not depend on the cell size, as that of a cell does.
    strip_catchment_m2 = blur_window(water.catchment_m2, window, block, SMOOTHING_RADIUS * detail_m)
    flow = normalize_catchment(strip_catchment_m2 * max(detail_m / block.cell_m, 1.0), scale_m)

    # Beside rivers and lakes, even arid land is vegetated.
    fresh_water = blur_window(find_fresh_water(water), window, block, get_riparian_radius_m(scale_m, block.cell_m))
    if regional.fresh_water_proximity is not None:
        fresh_water = np.maximum(fresh_water, resample_map(regional.fresh_water_proximity) * (1.0 - edit_weight))
    moisture = (
        resample_map(regional.moisture) + (0.12 if has_biomes else 0.3) * flow + 0.1 * attributes.northness - 0.04
    )
    moisture += (0.3 if has_biomes else 0.03) * smoothstep(fresh_water, 0.0, 0.16)
    return ClimateLayers(
        model=model,
        grid=block,
        positions_m=block.get_positions_m(),
        height_m=height_m,
        water_depth_m=np.fmax(water.surface_m[interior] - height_m, 0.0),
        is_inland=~dilate_3x3(is_wet)[interior],
        slope=attributes.slope,
        northness=attributes.northness,
        curvature=attributes.curvature,
        occlusion=np.clip(np.minimum(attributes.sky_view, 0.5 * (attributes.sky_view + far_sky_view)), 0.0, 1.0),
        altitude=model.height_range.compute_altitude(height_m),
        shore_proximity=blur_window(is_wet, window, block, get_shore_radius_m(block.cell_m)),
        flow=flow,
        moisture=np.clip(moisture, 0.0, 1.0),
        temperature_c=model.compute_temperature_c(height_m, block, attributes.northness),
        sea_proximity=None if regional.sea_proximity is None else resample_map(regional.sea_proximity),
        wetland_suitability=(
            None
            if regional.wetland_suitability is None
            else resample_map(regional.wetland_suitability) - 2.0 * edit_weight
        ),
    )
