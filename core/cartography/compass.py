"""The compass rose."""

from xml.etree.ElementTree import Element

import numpy as np
import shapely

from ..numerics.array_types import FloatArray
from .label_placement import LabelLayout
from .sheet import MapSheet
from .styles import MapStyle
from .svg import add_element, add_lines, add_polygons
from .typography import TextStyle, add_text

RING_RADIUS = 0.74  # In radii.
LETTER_DISTANCE = 1.2  # From the center to the N, in radii.


def find_compass_position(layout: LabelLayout, sheet: MapSheet, radius: float) -> FloatArray | None:
    """Reserve and return a position near a corner where the compass covers little, preferably at sea."""
    extent = (LETTER_DISTANCE + 0.25) * radius
    points = sheet.make_jittered_points(18.0, 0.0, "compass")
    corner_distances = np.linalg.norm(np.minimum(points, sheet.size - points) - extent - 14, axis=1)
    low_m, high_m = sheet.land_range_m
    clutter = np.where(sheet.sea_depth_m > 0, 0.0, 1.0 + 2.0 * (sheet.height_m - low_m) / (high_m - low_m))
    costs = corner_distances + 350 * sheet.sample_points(sheet.blur_raster(clutter, 0.6 * extent), points)
    discs = [(shapely.Point(points[index]).buffer(extent, 4), costs[index]) for index in np.argsort(costs)[:600]]
    free_discs = [(disc, cost) for disc, cost in discs if layout.is_free(disc)][:120]
    if not free_discs:
        return None
    disc, _ = min(free_discs, key=lambda item: item[1] + 4.0 * layout.measure_line_work(item[0]))
    layout.occupied_areas.append(disc)
    return np.array(disc.centroid.coords[0])


def draw_compass(parent: Element, style: MapStyle, x: float, y: float, *, radius: float) -> None:
    group = add_element(parent, "g", id="compass", transform=f"translate({x:.1f} {y:.1f})")
    ring = {"fill": style.paper, "fill_opacity": 0.8, "stroke": style.ink}
    add_element(group, "circle", r=RING_RADIUS * radius, stroke_width=0.8, **ring)
    add_element(group, "circle", r=0.66 * radius, stroke_width=0.4, **ring)
    angles = np.radians(np.arange(64) * 360 / 64)
    directions = np.column_stack([np.sin(angles), -np.cos(angles)]) * radius
    add_lines(group, np.stack([0.66 * directions, RING_RADIUS * directions], axis=1), style.ink, 0.35)
    # The first index into `directions`, the step, the length, the half width and the color of each set of points.
    point_sets = [(4, 8, 0.58, 0.07, style.shore), (8, 16, 0.76, 0.11, style.roof), (0, 16, 1.0, 0.13, style.ink)]
    for first, step, length, half_width, color in point_sets[0 if style.is_antique else 2 :]:
        for side, fill in ((1, color), (-1, style.paper)):
            halves = [
                [(0, 0), length * tip, half_width * (tip + side * tip[::-1] * (-1, 1))]
                for tip in directions[first::step]
            ]
            add_polygons(group, halves, fill, stroke=style.ink, stroke_width=0.5)
    add_text(group, "N", TextStyle(0.22 * radius + 5, style.ink, halo=style.paper), 0.0, -LETTER_DISTANCE * radius)
