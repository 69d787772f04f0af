"""The table of a settlement's small objects and planted trees, and the pieces of hedges and fences.

A row holds the x and z of two points on the object's X axis, with the object midway between them, then its index in
PROP_ASSETS and its scale.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...proxies.building_catalog import PROP_FOOTPRINTS_M
from ..numerics.array_types import FloatArray, IntArray
from .route_finder import DIRECTIONS
from .surroundings import Surroundings

PLANTED_TREE = "tree"  # Stands for one of `scatter.trees.assets`.
PROP_ASSETS = [*PROP_FOOTPRINTS_M, PLANTED_TREE]
UPRIGHT_ASSETS = (PLANTED_TREE, "Haystack", "Gravestone", "Stall")  # The others follow the slope along their X axis.
ASSET, SCALE = 4, 5
NO_PROPS: FloatArray = np.empty((0, 6))


def make_props(asset: str, centers_m: FloatArray, half_axes_m: FloatArray, scale: ArrayLike = 1.0) -> FloatArray:
    columns = np.broadcast_arrays(centers_m[:, 0], PROP_ASSETS.index(asset), scale)[1:]
    return np.column_stack([centers_m - half_axes_m, centers_m + half_axes_m, *columns]).round(2)


def make_unaligned_props(
    surroundings: Surroundings, asset: str, centers_m: FloatArray, scales: tuple[float, float]
) -> FloatArray:
    """Return props with a random heading, and a random scale between `scales`."""
    turn, size = (surroundings.hash_to_uniform(purpose, *centers_m.T) for purpose in ("prop turn", "prop size"))
    # The two points give the prop its height, so they are near enough to miss no ditch.
    half_axes_m = 0.05 * DIRECTIONS[(turn * len(DIRECTIONS)).astype(int)]
    return make_props(asset, centers_m, half_axes_m, scales[0] + (scales[1] - scales[0]) * size)


def find_outside(areas: Any, points_m: FloatArray, clearance_m: ArrayLike = 0.0) -> np.ndarray:
    """Return which of `points_m` are farther than `clearance_m` from all of `areas`."""
    import shapely

    is_outside = np.ones(len(points_m), bool)
    tree = shapely.STRtree(shapely.points(points_m))
    is_outside[tree.query(areas, "dwithin" if np.any(clearance_m) else "intersects", clearance_m)[1]] = False
    return is_outside


def divide_outlines(polygons: Any, length_m: float, shared_m: float) -> tuple[FloatArray, FloatArray, IntArray]:
    """Divide each side of `polygons` into equal pieces of about `length_m`.

    Return their centers, the vectors from those to their ends, and their polygons' indices. A piece within `shared_m`
    of an earlier polygon is left out, so that neighbors share one boundary.
    """
    import shapely

    corners_m, owners = shapely.get_coordinates(shapely.get_exterior_ring(polygons), return_index=True)
    corners_m = corners_m.round(2)
    sides_m = np.diff(corners_m, axis=0)
    counts = np.rint(np.sqrt(np.square(sides_m).sum(axis=1)) / length_m).astype(int) * (owners[1:] == owners[:-1])
    sides = np.repeat(np.arange(len(counts)), counts)
    half_axes_m, owners = 0.5 * sides_m[sides] / counts[sides, None], owners[sides]
    positions = np.arange(len(sides)) - (np.cumsum(counts) - counts)[sides]
    centers_m = (corners_m[sides] + (2 * positions[:, None] + 1) * half_axes_m).round(2)
    is_kept = np.ones(len(sides), bool)
    margins = shapely.buffer(polygons, shared_m, join_style="bevel")
    later, earlier = shapely.STRtree(margins).query(shapely.points(centers_m))
    later, earlier = later[earlier < owners[later]], earlier[earlier < owners[later]]
    shapely.prepare(margins)
    is_kept[later[shapely.contains_xy(margins[earlier], *centers_m[later].T)]] = False
    return centers_m[is_kept], half_axes_m[is_kept], owners[is_kept]
