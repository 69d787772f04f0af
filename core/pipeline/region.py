"""A region: a window of the world that is generated and exported alone."""

import math
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..geometry.clipping import clip_polygon, clip_polyline, compute_polygon_area
from ..infrastructure.region_clipping import clip_roads, clip_settlements
from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from ..world import Instances, Lake, River, World

MIN_REGION_CELLS = 2  # Per side.
MIN_LAKE_AREA_M2 = 1e-3
POSITION_DECIMALS = 3  # As in the exported files.


def snap_region(region_m: tuple[float, ...] | None, grid: Grid) -> Grid | None:
    """Return the smallest window of `grid` that contains `region_m`: west, north, east and south."""
    if region_m is None:
        return None
    text = ",".join(f"{bound_m:g}" for bound_m in region_m)
    if len(region_m) != 4 or not (region_m[0] < region_m[2] and region_m[1] < region_m[3]):
        raise InputError(f"The region {text} must be WEST,NORTH,EAST,SOUTH, with WEST < EAST and NORTH < SOUTH.")
    (west_m, north_m, east_m, south_m), (width_m, depth_m) = region_m, grid.size_m
    if min(west_m, north_m) < 0 or max(east_m - width_m, south_m - depth_m) > 1e-5 * grid.span_m:
        raise InputError(
            f"The region {text} must lie within the world, 0,0,{width_m:g},{depth_m:g}, "
            "in meters from its north-west corner."
        )
    window = grid.crop(
        *(
            slice(math.floor(start_m / grid.cell_m + 1e-6), math.ceil(stop_m / grid.cell_m - 1e-6) + 1)
            for start_m, stop_m in ((north_m, south_m), (west_m, east_m))
        )
    )
    if min(window.shape) <= MIN_REGION_CELLS:
        raise InputError(f"The region {text} must be at least {MIN_REGION_CELLS * grid.cell_m:g} m wide and deep.")
    return window


def crop_world(world: World, region: Grid) -> World:
    """Return the part of `world` in `region`, with positions from its corner.

    If `world.region` is set, the rasters are cropped already, but the positions are still the whole world's.
    """
    if not world.region:
        slices = world.grid.get_slices(region)
        world = replace(
            world,
            region=region,
            **{name: getattr(world, name)[slices] for name in ("height_m", "water_m", "color")},
            weights={name: values[slices] for name, values in world.weights.items()},
            maps={name: values[slices] for name, values in world.maps.items()},
        )
    origin_m, size_m = world.origin_m, world.grid.size_m
    lakes = {index: part for index, lake in enumerate(world.lakes) if (part := _clip_lake(lake, origin_m, size_m))}
    return replace(
        world,
        rivers=_clip_rivers(world.rivers, list(lakes), origin_m, size_m),
        lakes=list(lakes.values()),
        roads=clip_roads(world.roads, origin_m, size_m),
        settlements=clip_settlements(world.settlements, origin_m, size_m),
        instances=_clip_instances(world.instances, origin_m, size_m),
    )


def _clip_instances(instances: Instances, origin_m: tuple[float, float], size_m: tuple[float, float]) -> Instances:
    position_m = instances.position_m.copy()
    position_m[:, ::2] = (position_m[:, ::2] - origin_m).round(POSITION_DECIMALS)
    is_inside = ((position_m[:, ::2] >= 0) & (position_m[:, ::2] < size_m)).all(axis=1)
    return replace(instances, position_m=position_m)[is_inside]


def _clip_lake(lake: Lake, origin_m: tuple[float, float], size_m: tuple[float, float]) -> Lake | None:
    # Rounded up, so that a point on the border is still on it in the exported file.
    width_m, depth_m = (math.ceil(side_m * 10**POSITION_DECIMALS - 1e-6) / 10**POSITION_DECIMALS for side_m in size_m)
    outline, *islands = (clip_polygon(ring - origin_m, (width_m, depth_m)) for ring in (lake.outline, *lake.islands))
    islands = [island for island in islands if compute_polygon_area(island) > MIN_LAKE_AREA_M2]
    area_m2 = compute_polygon_area(outline) - sum(map(compute_polygon_area, islands))
    return Lake(lake.level_m, outline, islands) if area_m2 > MIN_LAKE_AREA_M2 else None


def _clip_rivers(
    rivers: list[River], lake_indices: list[int], origin_m: tuple[float, float], size_m: tuple[float, float]
) -> list[River]:
    """Return one river for each reach inside the region. `lake_indices` are those of the lakes that remain."""
    shifted = [river.points - (origin_m[0], 0, origin_m[1], 0) for river in rivers]
    reaches = [(index, part) for index, points in enumerate(shifted) for part in clip_polyline(points, size_m, (0, 2))]

    def find_outlet(index: int, mouth: FloatArray) -> str:
        kind, _, target = rivers[index].into.partition(":")
        if not np.array_equal(mouth, shifted[index][-1]):
            return "edge"
        if kind == "lake":
            return f"lake:{lake_indices.index(int(target))}" if int(target) in lake_indices else "edge"
        if kind != "river":
            return kind
        distances_m2 = {
            reach_index: np.square(points - mouth)[:, ::2].sum(axis=1).min()
            for reach_index, (source_index, points) in enumerate(reaches)
            if source_index == int(target)
        }
        return f"river:{min(distances_m2, key=distances_m2.__getitem__)}" if distances_m2 else "edge"

    return [River(points.round(POSITION_DECIMALS), find_outlet(index, points[-1])) for index, points in reaches]
