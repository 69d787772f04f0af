"""The local hydrology stage: the ground of one window, shaped by the rivers and lakes, and the water on it."""

from dataclasses import dataclass, replace

import numpy as np

from ..graph import Raster
from ..noise.fractal import FractalNoise
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed
from ..raster.grid import Grid
from ..raster.resampling import resample_rows
from ..terrain.layers import TerrainLayers
from . import channel_carving, standing_water
from .features import WaterFeatures
from .layers import WaterClass, WaterLayers
from .network import Hydrology
from .parameters import HydrologyParameters
from .rasterization import ChannelFields, rasterize_troughs

GULLY_WIDENING_STEPS = 1, 2  # In cells.
HALO = channel_carving.BED_FIT_HALO + 2 * sum(GULLY_WIDENING_STEPS)
LEVEL_TOLERANCE_M = 0.002  # A river that is no higher than a lake or the sea is part of it.
PLANED_DETAIL_UNITS = 0.25  # The most fine relief that remains where the ground was planed or filled.
# Bluffs and deltas are irregular by this fraction of the size of the features, which is in water.river_width_m.
ROUGHNESS, ROUGHNESS_WIDTHS = 0.04, 1.6
ROUGHNESS_RELIEF_UNITS = 0.05
GULLY_LENGTH_UNITS = 26.0  # A gully whose catchment is a square of this side is half graded to its river.
MAX_GULLY_SIDE_SLOPE = 0.4
GULLY_SIDE_UNITS = 3.5
MAX_GULLY_STRETCH = 4.0  # A notch reaches this many times as far up a gully as up a spur.


@dataclass(frozen=True, eq=False)
class CoarseGround:
    """What the global stage did to the coarse terrain."""

    grid: Grid
    original_m: FloatArray
    change_m: FloatArray  # Filled depressions, and painted valleys and basins.
    max_dry_catchment_m2: float

    @classmethod
    def from_hydrology(cls, hydrology: Hydrology, terrain: TerrainLayers) -> "CoarseGround":
        return cls(
            terrain.grid, terrain.height_m, hydrology.ground_m - terrain.height_m, hydrology.max_dry_catchment_m2
        )


def carve_terrain(
    terrain: TerrainLayers, features: WaterFeatures | None, coarse: CoarseGround, dry_basins: Raster | None,
    parameters: HydrologyParameters, is_coarse: bool = False,
) -> WaterLayers:  # fmt: skip
    """With `is_coarse`, the rivers get their valleys and beds but no banks, which the cells could not resolve."""
    grid, height_m = terrain.grid, terrain.height_m.copy()
    lakes = features.lakes if features else {}
    standing = standing_water.compute_standing_water(lakes, grid, parameters.sea_level_m, dry_basins)
    if features or coarse.change_m.any():
        detail_m = height_m - resample_rows(coarse.original_m, coarse.grid, grid, slice(None))
        planed_detail_m = detail_m / (1.0 + np.abs(detail_m) / (PLANED_DETAIL_UNITS * parameters.unit_m))
        if coarse.change_m.any():
            change_m = resample_rows(coarse.change_m, coarse.grid, grid, slice(None))
            weight = smoothstep(np.abs(change_m), 0.0, 4.0 * np.abs(detail_m) + 1e-3)
            height_m += change_m + (planed_detail_m - detail_m) * weight
        if features and parameters.geology:
            _carve_valleys(height_m, terrain, features, standing, planed_detail_m, parameters)
    if is_coarse:
        parameters = replace(parameters, geology=None)
    if features is None:
        return classify_water(height_m, grid, standing, None, terrain.catchment_m2, parameters)
    fields = channel_carving.compute_channel_fields(
        features.channels, grid, parameters, has_banks=bool(parameters.geology)
    )
    if parameters.geology:
        channel_carving.carve_channels(height_m, fields, standing.level_m, grid, parameters)
    else:
        channel_carving.carve_beds(height_m, fields)
    channel_carving.fit_beds(height_m, features.channels, grid, can_raise=True)
    standing_water.ensure_wet_lakes(height_m, lakes, grid)
    # The terrain's main stream has become the river, which may have left its line.
    catchment_m2 = terrain.catchment_m2.copy()
    is_main_stream = catchment_m2.ravel()[fields.cells] > coarse.max_dry_catchment_m2
    catchment_m2.ravel()[fields.cells[is_main_stream]] = grid.cell_m * grid.cell_m
    return classify_water(height_m, grid, standing, fields, catchment_m2, parameters)


def compute_roughness(grid: Grid, parameters: HydrologyParameters) -> tuple[FloatArray, FloatArray]:
    """Return noise from -1.2 to 1.2, and the positive shift by which it makes the edges of troughs irregular."""
    scale_m = max(ROUGHNESS_WIDTHS * parameters.water.river_width_m, 2.0 * grid.cell_m)
    noise = FractalNoise(derive_seed(parameters.seed, "bluff roughness"), scale_m, 3, persistence=0.55)
    roughness = np.clip(noise.evaluate_at(*grid.get_positions_m(), grid.cell_m), -1.2, 1.2)
    return roughness, (roughness + 1.2) * (ROUGHNESS * ROUGHNESS_WIDTHS * parameters.water.river_width_m)


def _carve_valleys(
    height_m: FloatArray, terrain: TerrainLayers, features: WaterFeatures, standing: standing_water.StandingWater,
    detail_m: FloatArray, parameters: HydrologyParameters,
) -> None:  # fmt: skip
    """Add the floodplains, notches, shores and deltas to `height_m` in place."""
    grid = terrain.grid
    roughness, shift_m = compute_roughness(grid, parameters)
    detail_m, unstretched = detail_m + roughness * (ROUGHNESS_RELIEF_UNITS * parameters.unit_m), np.ones_like(shift_m)
    standing_water.cut_benches(height_m, features.lakes, grid, parameters)
    planed_m = rasterize_troughs(features.floodplains, grid, height_m - detail_m, unstretched, shift_m)
    height_m -= planed_m
    # The gullies of planed ground are young, and therefore shallow.
    youth = 0.65 * smoothstep(planed_m, 0.0, 0.8 * parameters.unit_m)
    stretch = lerp(_compute_gully_stretch(terrain, parameters), MAX_GULLY_STRETCH, youth)
    notch_m = rasterize_troughs(features.notches, grid, height_m - detail_m, stretch, 2.0 * shift_m)
    for step in GULLY_WIDENING_STEPS:  # A narrow gully is shallow, because its sides would slump.
        rise_m = MAX_GULLY_SIDE_SLOPE * step * grid.cell_m
        for rows in (notch_m, notch_m.T):
            np.minimum(rows[step:-step], np.minimum(rows[: -2 * step], rows[2 * step :]) + rise_m, out=rows[step:-step])
    height_m -= notch_m
    standing_water.close_shores(height_m, features.lakes, grid, standing)
    if len(features.deltas):
        deposit_m = rasterize_troughs(features.deltas, grid, 0.6 * detail_m - height_m, unstretched, 1.5 * shift_m)
        deposit_m -= rasterize_troughs(features.distributaries, grid, height_m + deposit_m, unstretched, 0.4 * shift_m)
        np.add(height_m, np.maximum(deposit_m, 0.0), out=height_m, where=np.isfinite(standing.level_m))


def _compute_gully_stretch(terrain: TerrainLayers, parameters: HydrologyParameters) -> FloatArray:
    """Return a factor that falls from MAX_GULLY_STRETCH on spurs to 1 in gullies, up which incision spreads."""
    length_m = GULLY_LENGTH_UNITS * parameters.unit_m
    # Divergent flow spreads a catchment over more samples on a finer grid.
    half_m2 = length_m * length_m * min(terrain.grid.cell_m / (2.0 * parameters.unit_m), 1.0)
    gully = terrain.catchment_m2 / (terrain.catchment_m2 + half_m2)
    for step in GULLY_WIDENING_STEPS:  # Each gully gets the sides of a V.
        decay = 1.0 / (1.0 + step * terrain.grid.cell_m / (GULLY_SIDE_UNITS * parameters.unit_m))
        for rows in (gully, gully.T):
            np.maximum(rows[step:-step], decay * np.maximum(rows[: -2 * step], rows[2 * step :]), out=rows[step:-step])
    return 1.0 + (MAX_GULLY_STRETCH - 1.0) * np.square(1.0 - gully)


def classify_water(
    height_m: FloatArray, grid: Grid, standing: standing_water.StandingWater, fields: ChannelFields | None,
    catchment_m2: FloatArray, parameters: HydrologyParameters,
) -> WaterLayers:  # fmt: skip
    """Return the water on the finished ground `height_m`. `catchment_m2` is that of the ground outside the rivers."""
    is_standing = height_m < standing.level_m
    surface_m = np.where(is_standing, standing.level_m, np.float32(np.nan))
    water_class = np.where(standing.lake_id > 0, np.uint8(WaterClass.LAKE), np.uint8(WaterClass.SEA)) * is_standing
    if fields:
        level_m = fields.level_m.astype(np.float32)
        max_edge_m = channel_carving.EDGE_VARIATION * fields.half_width_m if parameters.geology else 0.0
        is_wet = (fields.edge_m < max_edge_m) & (height_m.ravel()[fields.cells] < level_m)
        catchment_m2 = catchment_m2.copy()
        catchment_m2.ravel()[fields.cells[is_wet]] = fields.catchment_m2[is_wet]
        is_wet &= ~(level_m <= surface_m.ravel()[fields.cells] + LEVEL_TOLERANCE_M)
        surface_m.ravel()[fields.cells[is_wet]] = level_m[is_wet]
        water_class.ravel()[fields.cells[is_wet]] = WaterClass.RIVER
    lake_id = standing.lake_id * (water_class == WaterClass.LAKE)
    return WaterLayers(grid, height_m, surface_m, water_class, lake_id, catchment_m2)
