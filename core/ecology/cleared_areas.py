"""Infers the area that the user has cleared from the instances that were deleted, so that it stays clear.

The area is a union of discs that contain no remaining instance. The circumcircles of a Delaunay triangulation are such
discs, and they cover the gaps between deleted neighbors at any density.
"""

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray
from ..readers.instance_edits import POINT_RADIUS_M
from ..world import ASSET_KINDS

NEIGHBOR_COUNT = 12  # Enough to include the Delaunay neighbors of a deleted instance.
MAX_BORDER_RADIUS_RATIO = 3.0  # To the median edge. A larger disc at the border lies in a natural gap.
BUILDING_RADIUS_M = 1.0
MARGIN_M = 0.002  # Between a disc and a remaining instance, for the rounding of positions.


def _compute_circumcircles(corners_m: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the centers and radii for triangles of shape (n, 3, 2). They are not finite for a degenerate one."""
    a, b = (corners_m[:, index] - corners_m[:, 0] for index in (1, 2))
    numerator = (a * a).sum(axis=1)[:, None] * b - (b * b).sum(axis=1)[:, None] * a
    with np.errstate(divide="ignore", invalid="ignore"):
        offset_m = numerator[:, ::-1] * (1, -1) / (2 * (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]))[:, None]
    return corners_m[:, 0] + offset_m, np.hypot(*offset_m.T)


def _find_gap_discs(points_m: FloatArray, is_deleted: BoolArray) -> FloatArray:
    """Return the circumcircles of the triangles with two or three deleted corners, as rows of center and radius."""
    from scipy.spatial import Delaunay, KDTree

    if is_deleted.sum() < 2 or len(points_m) < 4:
        return np.empty((0, 3))
    nearby = np.unique(KDTree(points_m).query(points_m[is_deleted], min(NEIGHBOR_COUNT, len(points_m)))[1])
    triangles = nearby[Delaunay(points_m[nearby], qhull_options="QJ").simplices]
    corners_m, deleted_counts = points_m[triangles], is_deleted[triangles].sum(axis=1)
    centers_m, radii_m = _compute_circumcircles(corners_m)
    edges_m = np.linalg.norm(corners_m - np.roll(corners_m, 1, axis=1), axis=2)
    is_selected = (deleted_counts >= 2) & (radii_m <= MAX_BORDER_RADIUS_RATIO * (edge_m := np.median(edges_m)))
    # Of a natural gap, only the parts next to its two deleted corners count.
    gaps, corners = np.nonzero(
        ((deleted_counts == 2) & ~is_selected & np.isfinite(radii_m))[:, None] & is_deleted[triangles]
    )
    inset_m = (centers_m[gaps] - corners_m[gaps, corners]) * (edge_m / radii_m[gaps, None])
    corner_discs = np.insert(corners_m[gaps, corners] + inset_m, 2, edge_m, axis=1)
    # Any gap between three deleted instances counts. A sliver's circumcircle is far larger than the sliver, so the
    # disc around its centroid is used.
    is_sliver = (deleted_counts == 3) & ~(radii_m <= edges_m.max(axis=1))
    centers_m[is_sliver] = corners_m[is_sliver].mean(axis=1)
    radii_m[is_sliver] = np.linalg.norm(corners_m - centers_m[:, None], axis=2)[is_sliver].max(axis=1)
    return np.vstack([np.column_stack([centers_m, radii_m])[is_selected | (deleted_counts == 3)], corner_discs])


def compute_cleared_discs(points_m: FloatArray, kinds: np.ndarray, is_deleted: BoolArray) -> dict[str, FloatArray]:
    """Return rows of east, north and radius by kind.

    `points_m` has the east and north position of every scattered instance, and `kinds` its kind.
    """
    from scipy.spatial import KDTree

    # A building is deleted alone: the gaps around it are no cleared area.
    deleted_buildings_m, is_natural = points_m[is_deleted & (kinds == "building")], kinds != "building"
    points_m, kinds, is_deleted = points_m[is_natural], kinds[is_natural], is_deleted[is_natural]
    deleted_kinds = sorted(set(kinds[is_deleted].tolist()))
    # A sparse kind alone outlines the area poorly, so the other kinds that were deleted with it contribute.
    is_involved = np.isin(kinds, deleted_kinds)
    common_discs = _find_gap_discs(points_m[is_involved], is_deleted[is_involved] & (len(deleted_kinds) > 1))
    discs_by_kind = {}
    if len(deleted_buildings_m):
        discs_by_kind["building"] = np.insert(deleted_buildings_m, 2, BUILDING_RADIUS_M, axis=1)
    for kind in ASSET_KINDS:
        kind_points_m, is_kind_deleted = points_m[kinds == kind], is_deleted[kinds == kind]
        if kind not in deleted_kinds:
            # The area had none of this kind to delete, unless some remain in it.
            if (
                len(common_discs)
                and (KDTree(kind_points_m).query(common_discs[:, :2])[0] > common_discs[:, 2] + MARGIN_M).all()
            ):
                discs_by_kind[kind] = common_discs.round(3)
            continue
        deleted_m = kind_points_m[is_kind_deleted]
        spacing_m = np.nan_to_num(KDTree(kind_points_m).query(deleted_m, [2])[0][:, 0], posinf=0.0)
        point_discs = np.column_stack([deleted_m, np.maximum((spacing_m / 2 - MARGIN_M).round(3), POINT_RADIUS_M)])
        gap_discs = np.vstack([common_discs, _find_gap_discs(kind_points_m, is_kind_deleted)]).round(3)
        clearance_m = KDTree(kind_points_m[~is_kind_deleted]).query(gap_discs[:, :2])[0]
        gap_discs[:, 2] = np.minimum(gap_discs[:, 2], clearance_m - MARGIN_M).round(3)
        discs_by_kind[kind] = np.vstack([point_discs, gap_discs[gap_discs[:, 2] > 0]])
    return discs_by_kind
