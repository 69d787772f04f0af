"""The rasters of a stored world as the layers that the generator's stages read."""

import numpy as np

from ..config.sections.biomes import Biome
from ..graph import Raster
from ..hydrology.editing.water_network import WaterNetwork
from ..hydrology.lakes import get_basin_window, make_basin
from ..hydrology.layers import WaterClass, WaterLayers
from ..hydrology.parameters import HydrologyParameters
from ..hydrology.river_profiles import make_channel_points
from ..hydrology.standing_water import sample_dry_basins
from ..numerics.array_types import FloatArray
from ..raster.filters import apply_gaussian_blur, dilate_3x3
from ..terrain.layers import TerrainLayers
from ..world import World

# An archive has no water classes, so they are recovered from levels, which a vertical transform may have rounded.
LEVEL_TOLERANCE_M = 0.005
BIOME_BLUR_CELLS, BIOME_HALO = 1.5, 6


def get_terrain_layers(world: World) -> TerrainLayers:
    """Return the stored terrain, whose catchment areas are zero."""
    sediment_m, wear_m = (world.maps[name].astype(np.float32) for name in ("sediment_m", "wear_m"))
    return TerrainLayers(world.grid, world.height_m, sediment_m, wear_m, np.zeros(world.grid.shape, np.float32))


def classify_stored_water(world: World) -> WaterLayers:
    """Return the stored water, whose catchment areas are zero."""
    grid, surface_m = world.grid, world.water_m
    water_class, lake_id = np.isfinite(surface_m) * np.uint8(WaterClass.RIVER), np.zeros(grid.shape, np.uint16)
    if world.sea_level_m is not None:
        water_class[np.abs(surface_m - world.sea_level_m) < LEVEL_TOLERANCE_M] = WaterClass.SEA
    for number, lake in enumerate(world.lakes, 1):
        first, last = (np.rint(select(lake.outline, 0)[::-1] / grid.cell_m).astype(int) for select in (np.min, np.max))
        slices = tuple(slice(max(start, 0), stop + 1) for start, stop in zip(first, last, strict=True))
        is_lake = np.abs(surface_m[slices] - lake.level_m) < LEVEL_TOLERANCE_M
        water_class[slices][is_lake], lake_id[slices][is_lake] = WaterClass.LAKE, number
    return WaterLayers(grid, world.height_m, surface_m, water_class, lake_id, np.zeros(grid.shape, np.float32))


def downsample_water(water: WaterLayers, coarse: TerrainLayers) -> WaterLayers:
    """Return `water` on the grid of `coarse`."""
    nearest = water.grid.find_nearest_samples(*coarse.grid.get_positions_m())
    return WaterLayers(
        coarse.grid, coarse.height_m, water.surface_m[nearest], water.water_class[nearest], water.lake_id[nearest],
        coarse.catchment_m2,
    )  # fmt: skip


def find_dry_basins(world: World) -> Raster | None:
    """Return 1 at and next to the land below the sea level that the sea does not cover, or None if there is none."""
    if world.sea_level_m is None:
        return None
    is_sea = np.abs(world.water_m - world.sea_level_m) < LEVEL_TOLERANCE_M
    is_basin = (world.height_m < world.sea_level_m - 2 * LEVEL_TOLERANCE_M) & ~dilate_3x3(is_sea)
    return Raster(world.grid, dilate_3x3(is_basin).astype(np.float32)) if is_basin.any() else None


def build_network(
    world: World, coarse: WaterLayers, dry_basins: Raster | None, parameters: HydrologyParameters
) -> WaterNetwork:
    """Return the stored rivers and lakes. `coarse` is the result of `downsample_water`."""
    grid, basins = coarse.grid, {}
    for lake_id, lake in enumerate(world.lakes, 1):
        shore_rows, shore_columns = grid.find_nearest_samples(*lake.outline.T)
        window = get_basin_window(shore_rows * grid.columns + shore_columns, grid)[0]
        slices = grid.get_slices(window)
        is_inside = coarse.lake_id[slices] == lake_id
        height_m = np.where(is_inside | ~is_inside.any(), coarse.height_m[slices], np.inf)
        row, column = np.add(np.unravel_index(height_m.argmin(), window.shape), window.start_indices).tolist()
        basins[lake_id] = make_basin(lake.level_m, is_inside, window, (row, column))
    rivers = [
        (make_channel_points(x_m, z_m, level_m, width_m, parameters), river.into)
        for river in world.rivers
        for x_m, level_m, z_m, width_m in [river.points.T]
    ]
    is_dry_basin = sample_dry_basins(dry_basins, grid) if dry_basins else np.zeros(grid.shape, bool)
    return WaterNetwork.from_water(coarse, rivers, basins, is_dry_basin)


def compute_landmark_biomes(
    biome_index: FloatArray, names: list[str], biomes: tuple[Biome, ...]
) -> dict[str, FloatArray]:
    """Return the weights of the biomes that neither the climate nor a mask assigns, from a window of the biome map."""
    landmark_names = {biome.name for biome in biomes if biome.place == "painted" and not biome.mask}
    return {
        names[index]: apply_gaussian_blur(biome_index == index, BIOME_BLUR_CELLS)
        for index in np.unique(biome_index).astype(int).tolist()
        if names[index] in landmark_names
    }
