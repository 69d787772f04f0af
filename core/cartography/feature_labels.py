"""Choose the features that get a label, name them, and submit their labels in order of importance."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import shapely
from scipy import ndimage

from ..numerics.array_types import BoolArray, FloatArray
from ..world import River, World
from .feature_names import FeatureNames, get_region_name
from .infrastructure import project_settlement
from .label_placement import Label, LabelLayout, TextLines, iter_curved_labels, iter_point_labels, make_straight_label
from .relief import CONTOUR_LABEL_COLOR, INDEX_CONTOUR_PERIOD, Contours
from .sheet import MapSheet
from .symbols import get_symbol_radius
from .typography import TextStyle
from .waters import project_river

SETTLEMENT_TEXT_SIZES = {"town": 16.5, "castle": 13.5, "village": 13.5, "hamlet": 11.5, "site": 11.5}
MAX_PEAK_COUNT, MAX_LAKE_COUNT, MAX_RIVER_COUNT, MAX_FOREST_COUNT = 9, 8, 8, 3
MAX_CANDIDATE_COUNT = 24  # Of each kind.
PEAK_ISOLATION = 60.0  # No higher ground lies within this many map units.
MIN_MOUNTAIN_HEIGHT_M = 180.0  # Above the lowest land.
MIN_NAMED_LAKE_AREA = 90.0
OUTLET_DISTANCE_CELLS = 3.0
MAX_RIVER_LABEL_LINE_WORK = 10.0  # A river's name may touch a road or a shore, but not cross it.
WATER_COST = 120.0  # Of a settlement's name that lies wholly on water.
CONTOUR_LABEL_SPACING = 120.0


def _penalize_water(sheet: MapSheet, labels: Iterator[Label]) -> Iterator[Label]:
    for label in labels:
        points = np.vstack([shapely.get_coordinates(label.outline), label.center])
        yield replace(label, cost=label.cost + WATER_COST * float(sheet.sample_points(sheet.is_water, points).mean()))


def label_settlements(layout: LabelLayout, sheet: MapSheet) -> list[str]:
    """Place the settlements' names, and return those for which there is no room."""
    omitted_names = []
    for settlement in sorted(sheet.world.settlements, key=lambda one: -SETTLEMENT_TEXT_SIZES[one.kind]):
        position, radius = project_settlement(sheet, settlement), get_symbol_radius(sheet.style, settlement.kind)
        max_radius = max(settlement.radius_m * sheet.units_per_m, radius) + 14.0
        radii, size = np.linspace(radius, max_radius, 8).tolist(), SETTLEMENT_TEXT_SIZES[settlement.kind]
        styles = [TextStyle(scale * size, sheet.style.ink, halo=sheet.style.paper) for scale in (1.0, 0.8, 0.6)]
        if not any(
            layout.place_label(_penalize_water(sheet, iter_point_labels([(settlement.name, style)], position, radii)))
            for style in styles
        ):
            omitted_names.append(settlement.name)
    return omitted_names


def _find_peaks(sheet: MapSheet) -> list[tuple[FloatArray, float]]:
    """Return the position and the elevation of the isolated summits, most notable first."""
    height_m, (low_m, high_m) = sheet.height_m, sheet.land_range_m
    window_px = 2 * round(PEAK_ISOLATION / sheet.pixel_size) + 1
    relief_m = height_m - np.maximum(ndimage.minimum_filter(height_m, window_px), low_m)
    is_summit = (height_m == ndimage.maximum_filter(height_m, window_px)) & ~sheet.is_water
    rows, columns = np.nonzero(is_summit & (relief_m > 0.14 * (high_m - low_m)))
    peaks, world = list[tuple[FloatArray, float]](), sheet.world
    for index in np.argsort(-(height_m + relief_m)[rows, columns], kind="stable")[:200]:
        position = np.array([columns[index], rows[index]]) * sheet.pixel_size
        if all(math.dist(position, other[0]) > PEAK_ISOLATION for other in peaks):
            # The resampled raster overshoots or misses the summit's own sample.
            radius_m = 2 * max(world.grid.cell_m, sheet.pixel_size / sheet.units_per_m)
            x_m, z_m = position / sheet.units_per_m
            window, _ = world.grid.get_window(x_m, z_m, radius_m)
            peaks.append((position, float(world.height_m[window].max())))
    return peaks[:MAX_CANDIDATE_COUNT]


def label_peaks(layout: LabelLayout, sheet: MapSheet) -> list[FloatArray]:
    """Place the names and elevations of the summits, and return the positions for their symbols."""
    style, radius = (
        TextStyle(11.5, sheet.style.ink, "italic", halo=sheet.style.paper),
        get_symbol_radius(sheet.style, "peak"),
    )
    positions: list[FloatArray] = []
    names = FeatureNames(sheet, "peak")
    for position, elevation_m in _find_peaks(sheet):
        stem, symbol = names.take_name(position), shapely.Point(position).buffer(radius)
        if stem and len(positions) < MAX_PEAK_COUNT and layout.is_free(symbol.buffer(3.0)):
            name = f"Mount {stem}" if elevation_m > sheet.land_range_m[0] + MIN_MOUNTAIN_HEIGHT_M else f"{stem} Hill"
            lines = [(name, style), (f"{elevation_m:,.0f} m", replace(style, size=8.5, slant="normal"))]
            # The slopes south-east of a summit are in shadow.
            labels = (
                replace(label, cost=label.cost + 6.0 * float(np.sign(np.round(label.center - position)).sum()))
                for label in iter_point_labels(lines, position, [radius])
            )
            if layout.place_label(labels):
                layout.occupied_areas.append(symbol)
                positions.append(position)
    return positions


def _iter_area_labels(sheet: MapSheet, lines: TextLines, mask: BoolArray, depth: FloatArray) -> Iterator[Label]:
    """Yield labels that lie within `mask`. Those where `depth` is greatest are cheapest."""
    points = sheet.make_jittered_points(9.0, 0.0, "labels")
    depths = sheet.sample_points(depth, points) * sheet.sample_points(mask, points)
    half_size = np.array(make_straight_label(lines, 0, 0).outline.bounds[2:])
    is_inside = depths > 0
    for offset in np.stack(np.meshgrid(np.linspace(-1, 1, 9), [-1, 1]), axis=-1).reshape(-1, 2):
        is_inside &= sheet.sample_points(mask, points + offset * half_size)
    for index in sorted(np.flatnonzero(is_inside), key=lambda index: -depths[index])[:400:2]:
        yield replace(make_straight_label(lines, *points[index]), cost=-float(depths[index]))


def _compute_depth(sheet: MapSheet, mask: BoolArray) -> FloatArray:
    """Return the distance to the edge of `mask` or of the map."""
    return sheet.compute_inner_distance(np.pad(mask[1:-1, 1:-1], 1))


def label_sea(layout: LabelLayout, sheet: MapSheet) -> None:
    if (is_sea := sheet.sea_depth_m > 0).any():
        name, depth = get_region_name(sheet, "sea"), _compute_depth(sheet, is_sea)
        for size, texts in ((20, [f"SEA OF {name}"]), (17, ["SEA OF", name]), (11, [name, "BAY"])):
            style = TextStyle(size, sheet.style.water_ink, "italic", tracking_em=0.3)
            if layout.place_label(_iter_area_labels(sheet, [(text, style) for text in texts], depth > 5, depth)):
                return


def label_lakes(layout: LabelLayout, sheet: MapSheet) -> None:
    lakes = [shapely.Polygon(lake.outline * sheet.units_per_m).buffer(0) for lake in sheet.world.lakes]
    style = TextStyle(11.0, sheet.style.water_ink, "italic", 0.03, sheet.style.paper)
    names = FeatureNames(sheet, "lake")
    for lake in sorted(lakes, key=lambda lake: -lake.area)[:MAX_LAKE_COUNT]:
        if lake.area > MIN_NAMED_LAKE_AREA and (name := names.take_name(lake.centroid.coords[0])):
            center = np.array(shapely.maximum_inscribed_circle(lake, 0.5).coords[0])
            inner_style = replace(style, halo=sheet.style.water)
            inner_labels = (
                make_straight_label([(text, inner_style) for text in texts], *center)
                for texts in ([f"Lake {name}"], ["Lake", name])
            )
            if not layout.place_label(label for label in inner_labels if lake.contains(label.outline)):
                radii = np.linspace(0.4, 1.2, 5) * math.sqrt(lake.area)
                layout.place_label(iter_point_labels([("Lake", style), (name, style)], center, radii))


def _trace_headwater(world: World, river: River) -> River:
    """Return the river that `river` continues, through the lakes above it: at each, the widest inflow."""
    for _ in world.lakes:
        source = shapely.Point(river.points[0, [0, 2]])
        inflows = [
            other
            for index, lake in enumerate(world.lakes)
            if shapely.Polygon(lake.outline).distance(source) < OUTLET_DISTANCE_CELLS * world.grid.cell_m
            for other in world.rivers
            if other.into == f"lake:{index}" and other.points[-1, 1] >= river.points[0, 1] - 0.5 and other is not river
        ]
        if not inflows:
            break
        river = max(inflows, key=lambda inflow: inflow.points[-1, 3])
    return river


def label_rivers(layout: LabelLayout, sheet: MapSheet) -> None:
    style, label_count = TextStyle(10.5, sheet.style.water_ink, "italic", 0.06, sheet.style.paper), 0
    courses = sorted(((one, *project_river(sheet, one)) for one in sheet.world.rivers), key=lambda one: -one[2].sum())
    is_open_water, take_name = (
        sheet.blur_raster(sheet.is_water, 2.0) > 0.6,
        cache(FeatureNames(sheet, "river").take_name),
    )
    for river, centerline, width in courses[:MAX_CANDIDATE_COUNT]:
        if label_count < MAX_RIVER_COUNT and (
            name := take_name(tuple(_trace_headwater(sheet.world, river).points[0, [0, 2]] * sheet.units_per_m))
        ):
            labels = iter_curved_labels(f"River {name}", style, centerline, float(width.max()) / 2 + 1.5)
            labels = (one for one in labels if not sheet.sample_points(is_open_water, np.asarray(one.baseline)).any())
            label_count += layout.place_label(labels, MAX_RIVER_LABEL_LINE_WORK)


def label_forests(layout: LabelLayout, sheet: MapSheet, forest_weight: FloatArray) -> None:
    is_forest = sheet.blur_raster(forest_weight, 6.0) > 0.5
    components, depth = ndimage.label(is_forest)[0], _compute_depth(sheet, is_forest)
    style = TextStyle(11.5, sheet.style.forest_ink, "italic", 0.14, sheet.style.paper)
    names = FeatureNames(sheet, "forest")
    for component in np.argsort(-np.bincount(components.ravel())[1:])[:MAX_FOREST_COUNT] + 1:
        is_inside = components == component
        if name := names.take_name(np.argwhere(is_inside).mean(axis=0)[::-1] * sheet.pixel_size):
            layout.place_label(_iter_area_labels(sheet, [(name, style), ("Forest", style)], is_inside, depth))


def label_contours(layout: LabelLayout, sheet: MapSheet, contours: Contours) -> None:
    """Place elevations on straight parts of the index contours."""
    style, centers = TextStyle(9.0, CONTOUR_LABEL_COLOR, "italic", halo="#f3efdc"), list[FloatArray]()
    for multiple, lines in contours.lines.items():
        for line in map(shapely.LineString, lines if multiple % INDEX_CONTOUR_PERIOD == 0 else []):
            for distance in np.arange(25.0, line.length - 25.0, 20.0):
                points = shapely.get_coordinates(line.interpolate([distance - 10, distance, distance + 10]))
                (east, south), center = points[2] - points[0], points[1]
                is_apart = all(math.dist(center, other) > CONTOUR_LABEL_SPACING for other in centers)
                if (
                    is_apart
                    and math.hypot(east, south) > 19.2
                    and not sheet.sample_points(sheet.is_water, points).any()
                ):
                    angle_deg = (math.degrees(math.atan2(south, east)) + 90) % 180 - 90
                    label = make_straight_label(
                        [(f"{multiple * contours.interval_m:g}", style)], *center, angle_deg=angle_deg
                    )
                    if not layout.measure_line_work(label.outline) and layout.place_label([label]):
                        centers.append(center)
