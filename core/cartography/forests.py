"""The extent of the forests, and their tree symbols."""

from xml.etree.ElementTree import Element

import numpy as np
import shapely
from scipy.spatial import KDTree

from ... import proxies
from ..numerics.array_types import FloatArray
from .sheet import MapSheet
from .svg import add_element, add_polygons
from .symbols import add_symbol

TREE_SPACING, TREE_RADIUS = 7.4, 3.8
SYMBOLS_BY_FACTORY: dict[proxies.ProxyFactory, str] = {
    proxies.trees.make_pine: "conifer",
    proxies.trees.make_palm: "palm",
}


def _list_trees(sheet: MapSheet) -> tuple[FloatArray, np.ndarray]:
    """Return the position and the symbol name of each tree instance."""
    instances = sheet.world.instances
    asset_symbols = [
        SYMBOLS_BY_FACTORY.get(proxies.select_factory(name, kind), "broadleaf") if kind == "tree" else ""
        for name, kind in sheet.world.assets.items()
    ]
    symbols = np.array(asset_symbols, str)[instances.asset]
    return instances.position_m[symbols != "", ::2] * sheet.units_per_m, symbols[symbols != ""]


def compute_forest_weight(sheet: MapSheet) -> FloatArray:
    """Return a raster that exceeds 0.5 in forest: where forest floor lies, and trees stand near."""
    positions, _ = _list_trees(sheet)
    bounds = [(0, side) for side in sheet.size[::-1]]
    tree_counts = np.histogram2d(positions[:, 1], positions[:, 0], sheet.shape, bounds)[0]
    has_trees = sheet.blur_raster(tree_counts, max(4.0, 6.0 * sheet.units_per_m)) > 1e-6
    return sheet.blur_raster(np.minimum(1.5 * sheet.sample_layer("ForestFloor"), has_trees & ~sheet.is_water), 2.0)


def draw_forest_edges(parent: Element, sheet: MapSheet, forest_weight: FloatArray) -> None:
    rings, color = sheet.trace_region(forest_weight, 0.5, min_length=12.0), sheet.style.forest_ink
    add_polygons(parent, rings, "none", id="forests", stroke=color, stroke_width=0.3, stroke_opacity=0.45)


def draw_trees(parent: Element, sheet: MapSheet, forest_weight: FloatArray, obstacles: list[shapely.Geometry]) -> None:
    """Fill the forests with symbols of the local species, clear of water and of `obstacles`."""
    points = sheet.make_jittered_points(TREE_SPACING, 0.27, "trees")
    is_dry = sheet.sample_points(sheet.blur_raster(sheet.is_water, 2.0), points) < 0.1
    points = points[is_dry & (sheet.sample_points(forest_weight, points) > 0.5)]
    blocked_indices = shapely.STRtree(shapely.points(points)).query(
        np.array(obstacles, object), "dwithin", TREE_RADIUS
    )[1]
    points, group = np.delete(points, blocked_indices, axis=0), add_element(parent, "g", id="forests")
    if len(points):
        positions, symbols = _list_trees(sheet)
        scales = sheet.make_rng("tree sizes").uniform(0.85, 1.15, len(points))
        for (x, y), symbol, scale in zip(points, symbols[KDTree(positions).query(points)[1]], scales, strict=True):
            add_symbol(group, symbol, x, y, scale)
