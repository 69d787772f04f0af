"""Edits of the water alone, which take a fraction of the time of a whole world."""

from dataclasses import replace

import numpy as np
from landwright.core.frozen import stored_layers
from landwright.core.graph import Raster
from landwright.core.graph.equality import is_equal
from landwright.core.hydrology.editing.block_editing import apply_edits
from landwright.core.hydrology.editing.edited_water import edit_water
from landwright.core.hydrology.editing.water_index import WaterIndex
from landwright.core.hydrology.lake_outlines import collect_lake_patches, trace_lakes
from landwright.core.hydrology.parameters import HydrologyParameters
from landwright.core.hydrology.river_profiles import export_rivers
from scipy import ndimage


def sculpt_stored_water(world, offset_m):
    """Return `world` with the heights and the water that a frozen world gets from the sculpt `offset_m`."""
    recipe, grid, sculpt = world.recipe, world.grid, Raster(world.grid, offset_m.astype(np.float32))
    parameters = HydrologyParameters(recipe.seed, grid.size_m, recipe.landscape_scale_m, recipe.water, 1.0, None, False)
    water, dry_basins = stored_layers.classify_stored_water(world), stored_layers.find_dry_basins(world)
    network = stored_layers.build_network(world, water, dry_basins, parameters)
    edited = edit_water(WaterIndex(network), water, None, sculpt, [], parameters, grid.cell_m)
    if block := edited.select_block(grid):
        water = apply_edits(water, block, dry_basins, parameters, None, None, sculpt)
    lakes = trace_lakes(edited.lakes, [collect_lake_patches(water, grid)], grid, world.lakes, edited.intact_lake_ids)
    rivers = export_rivers(edited.rivers, 0.0)
    return replace(world, height_m=water.height_m, water_m=water.surface_m, rivers=rivers, lakes=lakes)


def find_changed_water(edited, unedited, radius_m):
    """Return the samples within `radius_m` of the rivers' points and the lakes that only one of the worlds has."""
    grid, is_changed = edited.grid, np.zeros(edited.grid.shape, bool)
    for world, other in ((edited, unedited), (unedited, edited)):
        other_points = {tuple(point) for river in other.rivers for point in river.points.tolist()}
        points = [
            point for river in world.rivers for point in river.points.tolist() if tuple(point) not in other_points
        ]
        is_changed[grid.find_nearest_samples(*np.reshape(points, (-1, 4))[:, ::2].T)] = True
        for lake in world.lakes:
            if not any(is_equal(lake, other_lake) for other_lake in other.lakes):
                is_changed |= world.water_m == np.float32(lake.level_m)
    return ndimage.distance_transform_edt(~is_changed) * grid.cell_m <= radius_m if is_changed.any() else is_changed
