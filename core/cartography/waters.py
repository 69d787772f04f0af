"""The sea, the lakes and the rivers."""

from xml.etree.ElementTree import Element

import numpy as np

from ..geometry.polyline import compute_arc_length_m, compute_tangents, resample_polyline, smooth_polyline
from ..numerics.array_types import FloatArray
from ..world import River
from .sheet import MapSheet
from .svg import add_element, add_lines, add_polygons

SHORE_WIDTH = 0.55
RIPPLE_DISTANCES = (2.2, 4.8, 8.0, 12.0, 17.0, 23.5)
DEPTH_FRACTIONS = (0.06, 0.2, 0.42, 0.7)


def project_river(sheet: MapSheet, river: River) -> tuple[FloatArray, FloatArray]:
    """Return the centerline and the drawn width at each point. Narrow rivers are exaggerated, so that they widen."""
    x, y, width = resample_polyline(list(river.points[:, [0, 2, 3]].T.astype(float) * sheet.units_per_m), 1.0)
    max_width = sheet.units_per_m * max(float(other.points[:, 3].max()) for other in sheet.world.rivers)
    drawn_width = smooth_polyline(np.maximum(width, 3.8 * width / max(max_width, 1e-9)), 3)
    return np.column_stack([x, y]), drawn_width


def _compute_river_outline(sheet: MapSheet, river: River) -> FloatArray:
    centerline, width = project_river(sheet, river)
    east, south = compute_tangents(*centerline.T)
    # The shoreline stroke adds to the width, so a brook is that stroke alone.
    taper = np.minimum(compute_arc_length_m(*centerline.T) / 6.0, 1.0)
    offsets = np.column_stack([-south, east]) * (taper * np.maximum(width / 2 - SHORE_WIDTH, 0.01))[:, None]
    return np.concatenate([centerline + offsets, (centerline - offsets)[::-1]])


def _draw_ripples(parent: Element, sheet: MapSheet) -> None:
    """Draw a darker wash and fading lines that follow the shore."""
    distance = sheet.blur_raster(sheet.compute_inner_distance(sheet.is_water), 1.0)
    for level in (6.0, 14.0, 26.0, 44.0):
        rings = sheet.trace_region(distance, level)
        add_polygons(parent, rings, sheet.style.paper, fill_opacity=0.13, fill_rule="evenodd")
    for index, lines in enumerate(sheet.trace_isolines(distance, list(RIPPLE_DISTANCES), min_length=14.0)):
        add_lines(parent, lines, sheet.style.shore, 0.42 - 0.03 * index, stroke_opacity=0.62 - 0.09 * index)


def _draw_depth_tints(parent: Element, sheet: MapSheet) -> None:
    if (max_depth_m := float(sheet.sea_depth_m.max())) > 0:
        depth_m = sheet.blur_raster(sheet.sea_depth_m, 2.0)
        for fraction in DEPTH_FRACTIONS:
            rings = sheet.trace_region(depth_m, fraction * max_depth_m, min_length=25.0)
            outline = {"stroke": sheet.style.shore, "stroke_width": 0.3, "stroke_opacity": 0.3}
            add_polygons(parent, rings, "#4f9fd6", fill_opacity=0.1, fill_rule="evenodd", **outline)


def draw_waters(parent: Element, sheet: MapSheet) -> None:
    """Draw every shoreline and then every surface, so that no line crosses a confluence or a mouth."""
    world, style, group = sheet.world, sheet.style, add_element(parent, "g", id="waters")
    sea_rings = sheet.trace_region(sheet.sea_depth_m, 0.0, min_length=4.0)
    lake_rings = [ring * sheet.units_per_m for lake in world.lakes for ring in (lake.outline, *lake.islands)]
    river_rings = [_compute_river_outline(sheet, river) for river in world.rivers]
    add_polygons(
        group, sea_rings, "none", stroke=style.shore, stroke_width=(3.4 if style.is_antique else 2) * SHORE_WIDTH
    )
    add_polygons(group, lake_rings, "none", stroke=style.shore, stroke_width=2.4 * SHORE_WIDTH)
    add_polygons(group, river_rings, "none", stroke=style.shore, stroke_width=2 * SHORE_WIDTH)
    for rings, fill_rule in ((river_rings, "nonzero"), (lake_rings, "evenodd"), (sea_rings, "evenodd")):
        add_polygons(group, rings, style.water, fill_rule=fill_rule)
    if style.is_antique:
        _draw_ripples(group, sheet)
    else:
        _draw_depth_tints(group, sheet)
