"""The fields around a settlement, with their hedges, hedgerow trees and haystacks."""

from typing import Any

import numpy as np

from ...proxies.building_catalog import HEDGE_ASSET, PROP_FOOTPRINTS_M
from ..numerics.array_types import FloatArray
from ..raster.filters import compute_slope, dilate_3x3
from .lots import Lots
from .parameters import POSITION_DECIMALS
from .planning_surface import LOCKED, WET
from .props import NO_PROPS, PLANTED_TREE, divide_outlines, find_outside, make_props, make_unaligned_props
from .route_finder import DIRECTIONS
from .surroundings import Surroundings

FIELD_SIZE_M = 52.0, 80.0
CORNER_JITTER = 0.42  # Of a field's size.
MAX_SLOPE = 0.36
SAMPLE_CELL_M = 8.0
BUILDING_CLEARANCE_M = 5.0  # Between a building and a field.
VERGE_M = 2.0  # Between a road's shoulder and a field.
MIN_HALF_WIDTH_M, MIN_AREA_M2 = 8.0, 800.0
OUTLINE_TOLERANCE_M = 1.5
SHARED_HEDGE_M = 3.0  # A field needs no hedge this near to an earlier field.
HEDGE_GAP_FRACTION, HEDGEROW_TREE_FRACTION, HAYFIELD_FRACTION = 0.07, 0.06, 0.15
HAYSTACK_HEADINGS = np.arange(6) * 49 % len(DIRECTIONS)  # The golden angle apart.
MITRE: dict[str, Any] = {"join_style": "mitre", "mitre_limit": 1.6}


def _make_parcels(surroundings: Surroundings) -> Any:
    """Return the cells of a jittered lattice, turned at random, whose centers are within the farmland."""
    import shapely

    site, radius_m = surroundings.site, surroundings.style.farmland_radius_m
    turn = surroundings.hash_to_uniform("field axis", np.array([site.x_m]), np.array([site.z_m]))[0]
    east, south = DIRECTIONS[int(turn * len(DIRECTIONS))]
    u_m, v_m = np.meshgrid(
        *(np.arange(-(count := int(radius_m / side_m) + 1), count + 1) * side_m for side_m in FIELD_SIZE_M)
    )
    u_m, v_m = (
        axis_m + CORNER_JITTER * side_m * (surroundings.hash_to_uniform(purpose, u_m + site.x_m, v_m + site.z_m) - 0.5)
        for axis_m, side_m, purpose in zip((u_m, v_m), FIELD_SIZE_M, ("field u", "field v"), strict=True)
    )
    lattice_m = np.stack([site.x_m + u_m * east - v_m * south, site.z_m + u_m * south + v_m * east], axis=-1)
    corners_m = np.stack([lattice_m[:-1, :-1], lattice_m[:-1, 1:], lattice_m[1:, 1:], lattice_m[1:, :-1]], axis=2)
    corners_m = corners_m.reshape(-1, 4, 2).round(POSITION_DECIMALS)
    x_m, z_m = (0.5 * (corners_m[:, 0] + corners_m[:, 2])).T
    max_distance_m = radius_m * (1.0 - 0.35 * surroundings.hash_to_uniform("field limit", x_m, z_m))
    return shapely.polygons(corners_m[surroundings.compute_distance_m(x_m, z_m) < max_distance_m])


def _trace_arable_land(surroundings: Surroundings) -> Any:
    """Return the polygons that are dry, gentle, the settlement's own and large enough for a field."""
    import contourpy
    import shapely

    surface = surroundings.surface
    stride = max(int(SAMPLE_CELL_M / surface.grid.cell_m), 1)
    x_m, z_m = (axis_m[::stride, ::stride].astype(np.float64) for axis_m in surface.grid.get_positions_m())
    slope = compute_slope(np.ascontiguousarray(surface.height_m[::stride, ::stride]), stride * surface.grid.cell_m)
    suitability = np.clip(1.0 - slope / MAX_SLOPE, -0.6, 0.6)
    suitability[1:-1] = (suitability[:-2] + suitability[1:-1] + suitability[2:]) / 3.0
    suitability[:, 1:-1] = (suitability[:, :-2] + suitability[:, 1:-1] + suitability[:, 2:]) / 3.0
    suitability[dilate_3x3(surface.flags & (WET | LOCKED) > 0)[::stride, ::stride]] = -0.6
    suitability = np.minimum(suitability, (surroundings.compute_margin_m(x_m, z_m) - 4.0) / (2.0 * SAMPLE_CELL_M))
    generator: Any = contourpy.contour_generator(x_m, z_m, suitability, fill_type="ChunkCombinedOffsetOffset")
    (points_m,), (ring_starts,), (polygon_starts,) = generator.filled(1e-4, np.inf)
    if points_m is None:
        return np.empty(0, object)
    parts = shapely.from_ragged_array(shapely.GeometryType.POLYGON, points_m, (ring_starts, polygon_starts))
    parts = parts[shapely.area(parts) > MIN_AREA_M2]
    is_invalid = ~shapely.is_valid(parts)
    parts[is_invalid] = shapely.buffer(parts[is_invalid], 0.0)
    return parts


def _select_large_parts(areas: Any) -> Any:
    """Return the polygons of `areas` that are large enough for a field. An overlay may add lines to its polygons."""
    import shapely

    parts = shapely.get_parts(areas)
    return parts[shapely.area(parts) > MIN_AREA_M2]


def remove_slivers(areas: Any) -> Any:
    """Return the simplified parts that remain of `areas` after a morphological opening."""
    import shapely

    # Buffering and simplifying depend on the first vertex, which an overlay chooses by remote geometry.
    parts = shapely.normalize(_select_large_parts(areas))
    cores, indices = shapely.get_parts(shapely.buffer(parts, -MIN_HALF_WIDTH_M, **MITRE), return_index=True)
    outlines = shapely.intersection(shapely.buffer(cores, MIN_HALF_WIDTH_M - 0.6, **MITRE), parts[indices])
    return shapely.simplify(shapely.normalize(shapely.get_parts(outlines)), OUTLINE_TOLERANCE_M)


def _cut_parcels(parcels: Any, farmland: Any) -> Any:
    """Return the overlap of each of `parcels` with each polygon of `farmland`."""
    import shapely

    shapely.prepare(farmland)
    land_indices, parcel_indices = shapely.STRtree(parcels).query(farmland, "intersects")
    order = np.lexsort((*shapely.bounds(farmland)[land_indices].T, parcel_indices))
    fields, land = parcels[parcel_indices[order]], farmland[land_indices[order]]
    is_cut = ~shapely.contains_properly(land, fields)
    fields[is_cut] = shapely.intersection(fields[is_cut], land[is_cut])
    return fields


def plan_fields(surroundings: Surroundings, roadways: Any, lots: Lots, yards: Any) -> list[FloatArray]:
    """Return the outline of each field as rows of x and z. `yards` is an array of polygons."""
    import shapely

    site, style = surroundings.site, surroundings.style
    core = shapely.Polygon(site.point[::2] + 0.55 * style.radius_m * DIRECTIONS[::8])
    # A building in a yard needs no clearance of its own.
    grounds = np.append(
        shapely.polygons(lots[find_outside(yards, lots.center_m)].compute_corners_m(BUILDING_CLEARANCE_M)), yards
    )
    shapely.prepare(core)
    built_area = shapely.union_all(
        [core, roadways.buffer(VERGE_M, **MITRE), *grounds[~shapely.contains(core, grounds)]]
    )
    farmland = _select_large_parts(shapely.difference(_trace_arable_land(surroundings), built_area))
    fields = _cut_parcels(_make_parcels(surroundings), farmland)
    outlines = remove_slivers(fields)
    is_field = (shapely.area(outlines) > MIN_AREA_M2) & (shapely.get_num_interior_rings(outlines) == 0)
    is_field[shapely.STRtree(shapely.polygons(lots.compute_corners_m())).query(outlines, "intersects")[0]] = False
    outlines = shapely.normalize(outlines[is_field])
    return [shapely.get_coordinates(outline)[:-1].round(2) for outline in outlines]


def _place_haystacks(surroundings: Surroundings, fields: Any) -> FloatArray:
    """Return a loose group of haystacks in the middle of some of the polygons `fields`."""
    import shapely

    centers_m = shapely.get_coordinates(shapely.centroid(fields)).round(1)
    is_hayfield = surroundings.hash_to_uniform("hayfields", *centers_m.T) < HAYFIELD_FRACTION
    positions_m = centers_m[is_hayfield, None] + np.arange(4.0, 20.0, 3.0)[:, None] * DIRECTIONS[HAYSTACK_HEADINGS]
    is_inside = shapely.contains_xy(shapely.buffer(fields[is_hayfield, None], -4.0), *positions_m.transpose(2, 0, 1))
    return make_unaligned_props(surroundings, "Haystack", positions_m[is_inside].round(2), (0.8, 1.15))


def furnish_fields(surroundings: Surroundings, fields: list[FloatArray], roadways: Any, yards: Any) -> FloatArray:
    """Return the props of `fields`."""
    import shapely

    if not fields:
        return NO_PROPS
    indices = np.repeat(np.arange(len(fields)), [len(field) for field in fields])
    polygons = shapely.polygons(shapely.linearrings(np.concatenate(fields), indices=indices))
    length_m = 0.95 * PROP_FOOTPRINTS_M[HEDGE_ASSET][0]
    centers_m, half_axes_m, _ = divide_outlines(polygons, length_m, SHARED_HEDGE_M)
    # Both the gaps and the height come in runs, as on a hedge that is laid a length at a time.
    run_x_m, run_z_m = np.floor(centers_m / (3.0 * length_m)).T
    gap, growth = (surroundings.hash_to_uniform(purpose, run_x_m, run_z_m) for purpose in ("hedge gaps", "hedge runs"))
    size, tree = (surroundings.hash_to_uniform(purpose, *centers_m.T) for purpose in ("hedge sizes", "hedge trees"))
    is_free = ~shapely.intersects_xy(roadways, *centers_m.T) & find_outside(yards, centers_m, 1.5)
    is_hedge = is_free & (gap > HEDGE_GAP_FRACTION)
    scale = 1.05 + 0.55 * growth * growth + 0.3 * size
    # The outlines run clockwise, so this is outward.
    outward = half_axes_m[:, ::-1] * (-1.0, 1.0)
    half_axes_m[size > 0.5] *= -1.0  # Reversed pieces hide the repetition.
    trees_m = (centers_m + 0.3 * outward)[is_free & (tree < 2.0 * HEDGEROW_TREE_FRACTION * growth)].round(2)
    trees_m = trees_m[find_outside(polygons, trees_m) & ~shapely.intersects_xy(roadways, *trees_m.T)]
    return np.concatenate(
        [
            make_props(HEDGE_ASSET, centers_m[is_hedge], half_axes_m[is_hedge], scale[is_hedge]),
            make_unaligned_props(surroundings, PLANTED_TREE, trees_m, (0.55, 1.15)),
            _place_haystacks(surroundings, polygons),
        ]
    )
