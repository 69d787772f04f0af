"""The global hydrology stage: the sea, the lakes and the river graph of the coarse terrain."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..graph import Raster
from ..numerics.array_types import ArrayRef, BoolArray, FloatArray, IntArray
from ..raster.filters import dilate_3x3
from ..raster.grid import Grid
from ..terrain.layers import TerrainLayers
from .deltas import build_delta
from .drainage import Drainage, route_drainage
from .features import CHANNEL_COLUMN_COUNT, TROUGH_COLUMN_COUNT, WaterFeatures, join_segments, make_segments
from .floodplains import ValleyBuilder
from .lakes import Depressions, LakeBasin, build_lakes, grade_fills
from .painted_lakes import carve_painted_basins
from .painted_rivers import cut_painted_valleys, list_sources
from .parameters import HydrologyParameters
from .river_courses import BARRIER_HEIGHT_M, CourseBuilder
from .river_profiles import Channel, ProfileBuilder
from .standing_water import sample_dry_basins
from .stream_network import SOURCE_CATCHMENT_FRACTION, FlowField, trace_streams

EDGE_CELLS = 2
MIN_RIVER_LENGTH_UNITS = 80.0
PAINTED_CATCHMENT_FRACTION = 0.03  # Of the squared landscape scale: what a painted river drains at its source.
# A depression that is not filled becomes a lake if a river crosses it, from this depth and area.
MIN_POOL_DEPTH_M = 1.0
MIN_POOL_CELL_COUNT = 4
# An elevation file shows false dams wherever a gorge is narrower than its cells. A river cuts through those that are
# lower than this fraction of the gorge's walls within this radius.
MAX_BREACH_FRACTION, WALL_RADIUS_CELLS = 0.35, 5
MAX_CUT_CELLS = 0.2  # A dam that is higher than this, and than water.river_width_m, holds a lake.


@dataclass(frozen=True, eq=False)
class RoutingTerrain:
    """The coarse terrain with the user's constraints."""

    grid: Grid
    height_m: FloatArray  # With the painted valleys and basins.
    is_dry_basin: BoolArray  # Land below the sea level that holds neither sea nor a lake.
    is_painted_lake: BoolArray
    painted_sources: list[int]  # Flat indices.


def prepare_terrain(
    terrain: TerrainLayers, river_mask: ArrayRef | None, lake_mask: ArrayRef | None, dry_basins: Raster | None,
    parameters: HydrologyParameters,
) -> RoutingTerrain:  # fmt: skip
    grid, height_m = terrain.grid, terrain.height_m
    is_course, is_lake, is_dry_basin = np.zeros((3, *grid.shape), bool)
    courses: list[list[int]] = []
    if river_mask:
        height_m, is_course, courses = cut_painted_valleys(height_m, grid, river_mask.values, parameters)
    if lake_mask:
        height_m, is_lake = carve_painted_basins(height_m, grid, lake_mask.values, is_course, parameters)
    if dry_basins:
        is_dry_basin = sample_dry_basins(dry_basins, grid)
    return RoutingTerrain(grid, height_m, is_dry_basin, is_lake, list_sources(courses, height_m, is_lake))


@dataclass(frozen=True, eq=False)
class Hydrology:
    terrain: RoutingTerrain
    ground_m: FloatArray  # With the depressions filled that are to drain.
    flow: FlowField  # The sea mask, the lake ids and the catchments.
    min_catchment_m2: float  # Of a river.
    channels: list[Channel]
    features: WaterFeatures

    @property
    def max_dry_catchment_m2(self) -> float:
        """The catchment at which a stream becomes the source of a river."""
        return SOURCE_CATCHMENT_FRACTION * self.min_catchment_m2

    @property
    def rivers(self) -> list[tuple[FloatArray, str]]:
        """The channel table and the `River.into` of each river."""
        return [(channel.points, channel.into) for channel in self.channels]


def compute_hydrology(terrain: RoutingTerrain, parameters: HydrologyParameters) -> Hydrology:
    grid, is_sea = terrain.grid, _find_sea(terrain, terrain.height_m, parameters)
    min_catchment_m2 = parameters.compute_min_catchment_m2(np.count_nonzero(~is_sea) / is_sea.size)
    flow = _route_flow(terrain, terrain.height_m, is_sea, parameters)
    depressions = Depressions.from_depth(flow.drainage.spill_m - terrain.height_m)
    is_lake = depressions.select_large(flow.catchment_m2, grid.cell_m, parameters)
    is_sink = depressions.select_overlapping(terrain.is_dry_basin)
    breach_m: FloatArray | float = 0.0
    if not parameters.fills_depressions:
        breach_m = _compute_max_breach_m(terrain.height_m, flow.drainage.spill_m)
        breach_m = np.minimum(breach_m, max(MAX_CUT_CELLS * grid.cell_m, parameters.water.river_width_m))
        is_pool = _select_pools(depressions, flow, min_catchment_m2, breach_m)
        is_lake, is_sink = (is_lake | is_pool, is_sink) if parameters.water.lakes else (is_lake, is_sink | is_pool)
    is_lake = (is_lake & ~is_sink) | depressions.select_overlapping(terrain.is_painted_lake)
    flow, lakes = _add_lakes(flow, depressions, is_lake, is_sink & ~is_lake, terrain, parameters)
    is_filled = (flow.lake_id == 0) & parameters.fills_depressions
    ground_m = np.where(is_filled, flow.drainage.spill_m, terrain.height_m)
    grade_fills(ground_m, is_filled & (depressions.labels > 0), flow.catchment_m2, grid.cell_m)
    return _add_rivers(terrain, ground_m, breach_m, flow, lakes, min_catchment_m2, parameters)


def _find_sea(terrain: RoutingTerrain, height_m: FloatArray, parameters: HydrologyParameters) -> BoolArray:
    return np.asarray((height_m < parameters.water.sea_level_m) & ~terrain.is_dry_basin & parameters.water.sea)


def _compute_catchment_m2(drainage: Drainage, terrain: RoutingTerrain, parameters: HydrologyParameters) -> FloatArray:
    cell_area_m2, runoff = terrain.grid.cell_m * terrain.grid.cell_m, np.ones(terrain.grid.shape)
    source_m2 = PAINTED_CATCHMENT_FRACTION * parameters.scale_m * parameters.scale_m
    runoff.flat[terrain.painted_sources] = round(source_m2 / cell_area_m2)
    return drainage.compute_upstream_sum(runoff) * cell_area_m2


def _route_flow(
    terrain: RoutingTerrain, height_m: FloatArray, is_sea: BoolArray, parameters: HydrologyParameters
) -> FlowField:
    drainage = route_drainage(height_m, is_sea)
    is_source, is_sink = np.zeros((2, *height_m.shape), bool)
    is_source.flat[terrain.painted_sources] = True
    is_edge = np.pad(is_sink[EDGE_CELLS:-EDGE_CELLS, EDGE_CELLS:-EDGE_CELLS], EDGE_CELLS, constant_values=True)
    is_painted = drainage.compute_upstream_sum(is_source) > 0 if terrain.painted_sources else is_source
    catchment_m2 = _compute_catchment_m2(drainage, terrain, parameters)
    return FlowField(drainage, catchment_m2, np.zeros(height_m.shape, np.uint16), is_sea, is_edge, is_painted, is_sink)


def _compute_max_breach_m(height_m: FloatArray, spill_m: FloatArray) -> FloatArray:
    for _ in range(WALL_RADIUS_CELLS):
        height_m = dilate_3x3(height_m)
    return MAX_BREACH_FRACTION * np.maximum(height_m - spill_m, 0.0)


def _select_pools(
    depressions: Depressions, flow: FlowField, min_catchment_m2: float, breach_m: FloatArray | float
) -> BoolArray:
    """Return whether each depression dams a river."""
    is_channel = flow.is_painted | (flow.catchment_m2 >= math.sqrt(SOURCE_CATCHMENT_FRACTION) * min_catchment_m2)
    is_deep = depressions.select_overlapping(depressions.depth_m > breach_m + MIN_POOL_DEPTH_M)
    is_large = depressions.cell_counts >= MIN_POOL_CELL_COUNT
    is_large |= depressions.select_overlapping(depressions.depth_m > 2.0 * breach_m + 10.0 * MIN_POOL_DEPTH_M)
    return depressions.select_overlapping(is_channel) & is_deep & is_large


def _add_lakes(
    flow: FlowField, depressions: Depressions, is_lake: BoolArray, is_sink: BoolArray, terrain: RoutingTerrain,
    parameters: HydrologyParameters,
) -> tuple[FlowField, list[LakeBasin]]:  # fmt: skip
    """`is_lake` and `is_sink` select depressions. Nothing flows out of a sink."""
    lake_id, lakes = build_lakes(depressions, is_lake, flow.drainage.spill_m, terrain.grid, parameters)
    flow = replace(flow, lake_id=lake_id, is_sink=is_sink[depressions.labels])
    if is_sink.any():
        receiver: IntArray = np.where(flow.is_sink.ravel(), -1, flow.drainage.receiver)
        drainage = replace(flow.drainage, receiver=receiver)
        flow = replace(flow, drainage=drainage, catchment_m2=_compute_catchment_m2(drainage, terrain, parameters))
    return flow, lakes


def _add_rivers(
    terrain: RoutingTerrain, ground_m: FloatArray, breach_m: FloatArray | float, flow: FlowField,
    lakes: list[LakeBasin], min_catchment_m2: float, parameters: HydrologyParameters,
) -> Hydrology:  # fmt: skip
    """`breach_m` is how far below its spill height a river may cross a depression."""
    grid = terrain.grid
    surface_m = flow.drainage.spill_m
    # Half of a false dam is cut, and the other half stays as a deep reach.
    surface_m = surface_m - np.minimum(breach_m, 0.5 * (surface_m - ground_m)) * (flow.lake_id == 0)
    surface_m = np.maximum(np.where(flow.is_sea, np.float32(parameters.water.sea_level_m), surface_m), ground_m)
    is_standing = flow.is_sea | (flow.lake_id > 0)
    levels_m = np.array([parameters.water.sea_level_m, *(lake.level_m for lake in lakes)], np.float32)
    depth_m = np.where(is_standing, levels_m[flow.lake_id] - ground_m, np.float32(-np.inf)).clip(-1.0)
    barrier_m = ground_m + np.float32(BARRIER_HEIGHT_M) * (is_standing | flow.is_edge)
    course_builder = CourseBuilder(parameters, grid, flow, depth_m)
    profile_builder = ProfileBuilder(parameters, grid, ground_m, surface_m, flow.lake_id, lakes)
    streams = trace_streams(flow, min_catchment_m2, MIN_RIVER_LENGTH_UNITS * parameters.unit_m / grid.cell_m)
    channels: list[Channel] = []
    floodplains: list[FloatArray] = []
    notches: list[FloatArray] = []
    lobes: list[FloatArray] = []
    distributaries: list[FloatArray] = []
    for stream in streams:
        course = course_builder.build_course(stream, barrier_m)
        catchment_m2 = course_builder.get_catchment_m2(course.cells, stream)
        channels.append(channel := profile_builder.build_channel(stream, course, catchment_m2, channels))
        if parameters.geology is None:
            continue
        valley = ValleyBuilder(parameters, grid, surface_m, channel)
        floodplains += [valley.build_meander_belt(course.history), valley.build_terraces()]
        notches.append(valley.build_notch())
        if channel.into.startswith(("sea", "lake")):
            area_m2 = lakes[stream.outlet_index].area_m2 if stream.outlet == "lake" else math.inf
            delta = build_delta(channel, grid, depth_m, area_m2, parameters)
            lobes, distributaries = lobes + delta[0], distributaries + delta[1]
    features = WaterFeatures(
        join_segments([make_segments(channel.points) for channel in channels], CHANNEL_COLUMN_COUNT),
        join_segments(floodplains, TROUGH_COLUMN_COUNT),
        join_segments(notches, TROUGH_COLUMN_COUNT),
        join_segments(lobes, TROUGH_COLUMN_COUNT),
        join_segments(distributaries, TROUGH_COLUMN_COUNT),
        dict(enumerate(lakes, 1)),
    )
    return Hydrology(terrain, ground_m, flow, min_catchment_m2, channels, features)
