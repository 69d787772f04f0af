"""The enclosed yard of each building, with its kitchen garden, fruit trees and small objects, and the market stalls."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...proxies.building_catalog import HEDGE_ASSET, PROP_FOOTPRINTS_M
from ..numerics.array_types import BoolArray, FloatArray
from .lots import CORNER_SIGNS, SQUARE_DIRECTIONS, Lots
from .planning_surface import LOCKED, WET
from .props import NO_PROPS, PLANTED_TREE, divide_outlines, find_outside, make_props, make_unaligned_props
from .surroundings import Surroundings

UNENCLOSED_ASSETS = ("Keep", "Tower", "Mill", "Well")
YARD_DEPTHS_M = 4.0, 9.0, 15.0, 21.0  # Behind the building. A yard has the greatest that the ground allows.
SIDE_YARD_M, FRONT_INSET_M = 6.5, 0.5
MAX_YARD_SLOPE = 0.4
PIECE_LENGTH_M = 2.8
GARDEN_DEPTHS_M = 2.0, 9.5  # From the back wall to the near and the far edge.
GARDEN_FRACTION, TREE_FRACTION = 0.8, 0.55
MIN_MARKET_RADIUS_M = 10.0


@dataclass(frozen=True, eq=False)
class Yards:
    outlines: Any  # An array of polygons.
    gardens: list[FloatArray]  # Rows of x and z.
    props: FloatArray


def _locate_points(lots: Lots, along_m: Any, forward_m: Any) -> FloatArray:
    """Return positions indexed [building, point, (x, z)], from offsets along the street and toward it."""
    along_m, forward_m = (np.asarray(offset_m)[..., None] for offset_m in (along_m, forward_m))
    along, facing = lots.along[:, None], lots.facing[:, None]
    return np.asarray((lots.center_m[:, None] + along_m * along + forward_m * facing).round(2))


def _locate_back_rectangles(lots: Lots, half_width_m: FloatArray, near_m: float, far_m: float) -> FloatArray:
    behind_m = lots.half_size_m[:, 1:] + np.where(CORNER_SIGNS[:, 1] > 0, near_m, far_m)
    return _locate_points(lots, half_width_m * CORNER_SIGNS[:, 0], -behind_m)


def _find_usable(surroundings: Surroundings, corners_m: FloatArray, pavement: Any) -> BoolArray:
    """Return which rectangles are dry, gentle, off the pavement and on the settlement's own land."""
    import shapely

    x_m, z_m = corners_m[..., 0], corners_m[..., 1]
    height_m, flags = surroundings.surface.sample_ground(x_m, z_m)
    diagonal_m = np.sqrt(np.square(corners_m[:, 2] - corners_m[:, 0]).sum(axis=1))
    is_usable = ((flags & (WET | LOCKED) == 0) & (surroundings.compute_margin_m(x_m, z_m) > 1.0)).all(axis=1)
    is_usable &= np.ptp(height_m, axis=1) < MAX_YARD_SLOPE * diagonal_m
    return np.asarray(is_usable & ~shapely.intersects(pavement, shapely.linearrings(corners_m)))


def _make_outlines(surroundings: Surroundings, lots: Lots, cells: Any, pavement: Any) -> Any:
    """Return the ground beside and behind each building, within its Voronoi cell."""
    import shapely

    half_width_m, half_depth_m = lots.half_size_m[:, :1], lots.half_size_m[:, 1:]
    depth_m = np.ones_like(half_depth_m)
    preferred_m = YARD_DEPTHS_M[-2] + 12.0 * (surroundings.hash_to_uniform("yard depth", *lots.center_m.T) - 0.25)
    for candidate_m in YARD_DEPTHS_M:
        is_usable = _find_usable(
            surroundings, _locate_back_rectangles(lots, half_width_m + 2.0, 0.0, candidate_m), pavement
        )
        depth_m[is_usable & (candidate_m <= preferred_m)] = candidate_m
    outer_m, front_m, back_m = half_width_m + SIDE_YARD_M, half_depth_m - FRONT_INSET_M, -half_depth_m - depth_m
    along_m = np.hstack([-outer_m, -half_width_m, half_width_m, outer_m, outer_m, -outer_m])
    forward_m = np.hstack([front_m, front_m, front_m, front_m, back_m, back_m])
    # The corners at the side walls make the fences end there. They are off the line, so that clipping keeps them.
    forward_m[:, 1:3] -= 0.1
    outlines = shapely.intersection(shapely.polygons(_locate_points(lots, along_m, forward_m)), cells)
    return shapely.normalize(outlines)


def _make_enclosures(surroundings: Surroundings, lots: Lots, outlines: Any, footprints: Any) -> FloatArray:
    centers_m, half_axes_m, owners = divide_outlines(outlines, PIECE_LENGTH_M, 1.2)
    is_kept = find_outside(footprints, centers_m) & ~surroundings.surface.has_flag(WET | LOCKED, *centers_m.T)
    is_kept &= surroundings.compute_margin_m(*centers_m.T) > PIECE_LENGTH_M
    choice = surroundings.hash_to_uniform("enclosure", *lots.center_m.T)
    assets = np.array(["Fence", "Fence", "Wall", "Wall", HEDGE_ASSET])[(5 * choice).astype(int)]
    assets = np.where(lots.asset == "Church", "Wall", assets)[owners]
    length_m = 2.0 * np.sqrt(np.square(half_axes_m).sum(axis=1)).clip(min=0.4 * PIECE_LENGTH_M)
    return np.concatenate(
        [
            make_props(asset, centers_m[rows], half_axes_m[rows], length_m[rows] / PROP_FOOTPRINTS_M[asset][0])
            for asset in ("Fence", "Wall", HEDGE_ASSET)
            for rows in [is_kept & (assets == asset)]
        ]
    )


def _select_positions(
    surroundings: Surroundings, positions_m: FloatArray, outlines: Any, fraction: float, clearance_m: float
) -> BoolArray:
    """Select at random among `positions_m`, indexed [building, point, (x, z)], those well inside their yard."""
    import shapely

    x_m, z_m = positions_m[..., 0], positions_m[..., 1]
    is_selected = surroundings.hash_to_uniform("yard props", x_m, z_m) < fraction
    is_selected &= ~surroundings.surface.has_flag(WET | LOCKED, x_m, z_m)
    for east_m, south_m in (0.7 * clearance_m * CORNER_SIGNS).tolist():
        is_selected &= shapely.contains_xy(outlines[:, None], x_m + east_m, z_m + south_m)
    return np.asarray(is_selected)


def _place_yard_props(surroundings: Surroundings, lots: Lots, outlines: Any, obstacles: Any) -> FloatArray:
    """Return the trees, woodpiles, carts and gravestones."""
    half_width_m, half_depth_m = lots.half_size_m[:, :1], lots.half_size_m[:, 1:]
    side = np.where(surroundings.hash_to_uniform("yard side", *lots.center_m.T) < 0.5, -1.0, 1.0)[:, None]
    is_church = (lots.asset == "Church")[:, None]
    graves_along_m, graves_behind_m = (axis.ravel() for axis in np.meshgrid(np.arange(-6, 7) * 1.9, [3.0, 5.8, 8.6]))
    trees_along_m = side * (half_width_m * (0.5, -0.7, 0.0, 1.0, -1.0) + (0.0, 0.0, 0.0, 4.2, -3.6))
    trees_behind_m = half_depth_m + np.array([12.3, 13.0, 18.0, -1.0, 5.0])
    batches = []
    for asset, along_m, behind_m, fraction, clearance_m, axis in (
        (PLANTED_TREE, trees_along_m, trees_behind_m, TREE_FRACTION, 1.2, None),
        ("Woodpile", -side * (half_width_m + 0.7), 0.0 * half_depth_m, 0.7 * ~is_church, 0.3, lots.facing),
        ("Cart", side * (half_width_m + 2.0), 2.8 - half_depth_m, 0.3 * ~is_church, 1.2, lots.facing),
        ("Gravestone", graves_along_m, half_depth_m + graves_behind_m, 0.7 * is_church, 0.8, lots.along),
    ):
        rows = np.flatnonzero(np.broadcast_to(fraction, is_church.shape))
        positions_m = _locate_points(lots, along_m, -behind_m)[rows]
        is_selected = _select_positions(surroundings, positions_m, outlines[rows], np.max(fraction), clearance_m)
        centers_m, owners = positions_m[is_selected], rows[np.nonzero(is_selected)[0]]
        is_clear = find_outside(obstacles, centers_m, clearance_m - 0.3)
        if axis is None:
            batches.append(make_unaligned_props(surroundings, asset, centers_m[is_clear], (0.38, 0.7)))
        else:
            batches.append(make_props(asset, centers_m[is_clear], axis[owners[is_clear]]))
    return np.concatenate(batches)


def _place_stalls(surroundings: Surroundings, obstacles: Any) -> FloatArray:
    """Return market stalls around the edge of the square, facing its center."""
    if (radius_m := surroundings.style.square_radius_m) < MIN_MARKET_RADIUS_M:
        return NO_PROPS
    outward = SQUARE_DIRECTIONS[::2]
    centers_m = (surroundings.site.point[::2] + 0.8 * radius_m * outward).round(2)
    is_kept = find_outside(obstacles, centers_m, 2.0) & ~surroundings.surface.has_flag(WET | LOCKED, *centers_m.T)
    is_kept &= surroundings.hash_to_uniform("stalls", *centers_m.T) < radius_m / 24.0
    return make_props("Stall", centers_m[is_kept], outward[is_kept, ::-1] * (-1.0, 1.0))


def plan_yards(surroundings: Surroundings, all_lots: Lots, roadways: Any, pavement: Any) -> Yards:
    """`pavement` is the area of `roadways` and of the square."""
    import shapely

    footprints = shapely.polygons(all_lots.compute_corners_m(0.3))
    stalls = _place_stalls(surroundings, np.append(footprints, roadways))
    if not (is_enclosed := ~np.isin(all_lots.asset, UNENCLOSED_ASSETS)).any():
        return Yards(footprints[:0], [], stalls)
    # Four remote sites close every cell.
    sites_m = np.concatenate([all_lots.center_m, surroundings.site.point[::2] + 5000.0 * CORNER_SIGNS])
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(sites_m), ordered=True))[:-4]
    lots = all_lots[is_enclosed]
    outlines = _make_outlines(surroundings, lots, cells[is_enclosed], pavement)
    is_polygon = shapely.get_type_id(outlines) == shapely.GeometryType.POLYGON
    lots, outlines = lots[is_polygon], outlines[is_polygon]
    shapely.prepare(outlines)

    corners_m = _locate_back_rectangles(lots, lots.half_size_m[:, :1], *GARDEN_DEPTHS_M)
    has_garden = (surroundings.hash_to_uniform("gardens", *lots.center_m.T) < GARDEN_FRACTION) & (
        lots.asset != "Church"
    )
    has_garden &= _find_usable(surroundings, corners_m, pavement)
    gardens = shapely.intersection(shapely.polygons(corners_m[has_garden]), outlines[has_garden])
    gardens = gardens[(shapely.area(gardens) > 25.0) & (shapely.get_type_id(gardens) == shapely.GeometryType.POLYGON)]
    gardens = shapely.normalize(np.delete(gardens, shapely.STRtree(footprints).query(gardens, "intersects")[0]))

    enclosures = _make_enclosures(surroundings, lots, outlines, footprints)
    props = np.vstack([enclosures, _place_yard_props(surroundings, lots, outlines, np.append(footprints, gardens))])
    props = props[~shapely.intersects_xy(pavement, *(0.5 * (props[:, :2] + props[:, 2:4])).T)]
    return Yards(outlines, [shapely.get_coordinates(one)[:-1].round(2) for one in gardens], np.vstack([props, stalls]))
