"""Lay out the page, and draw the map's layers in order."""

from xml.etree.ElementTree import Element

import shapely

from ..world import World
from . import compass, feature_labels, forests, grid_overlay, infrastructure, marginalia, relief, waters
from .feature_names import get_region_name
from .label_placement import LabelLayout, draw_label
from .sheet import MapSheet
from .styles import STYLES
from .svg import NAMESPACES, add_element
from .symbols import add_symbol, define_symbols, get_symbol_radius
from .typography import FONT_FAMILY, add_font_faces

MARGIN, FOOTER_HEIGHT, MIN_CONTENT_WIDTH = 42.0, 88.0, 860.0
COMPASS_RADIUS, FOOTER_COMPASS_RADIUS = 46.0, 22.0
TEXT_INSET = 1.5  # Tree symbols may enter a label's outline by this much.
MAX_LISTED_NAME_COUNT = 5


def _list_line_work(sheet: MapSheet) -> list[shapely.Geometry]:
    """Return the roads, rivers and shores, which labels and tree symbols avoid."""
    lines = [waters.project_river(sheet, river)[0] for river in sheet.world.rivers]
    lines += [lake.outline * sheet.units_per_m for lake in sheet.world.lakes]
    lines += sheet.trace_isolines(sheet.sea_depth_m, [0.0], min_length=4.0)[0]
    return [*map(shapely.LineString, lines), *(infrastructure.project_road(sheet, road) for road in sheet.world.roads)]


def _create_document(sheet: MapSheet, page_size: tuple[float, float]) -> Element:
    width_mm, height_mm = (side / max(page_size) * sheet.world.recipe.map.size_mm for side in page_size)
    attributes = {"width": f"{width_mm:.2f}mm", "height": f"{height_mm:.2f}mm"}
    attributes |= {"viewBox": f"0 0 {page_size[0]:.2f} {page_size[1]:.2f}", "font-family": f"{FONT_FAMILY}, serif"}
    attributes |= {"font-weight": "500", "stroke-linejoin": "round", "stroke-linecap": "round"}
    document = Element("svg", NAMESPACES | attributes)
    definitions = add_element(document, "defs")
    add_font_faces(definitions)
    define_symbols(definitions, sheet.style)
    add_element(add_element(definitions, "clipPath", id="neatline"), "rect", width=sheet.size[0], height=sheet.size[1])
    add_element(document, "rect", width="100%", height="100%", fill=sheet.style.paper)
    return document


def compose_map(world: World) -> tuple[Element, list[str]]:
    """Return the SVG document of the map that `world.recipe.map` describes, and notes for the user."""
    settings = world.recipe.map
    sheet, captions = (
        MapSheet(world, STYLES[settings.style]),
        [" by ".join(_format_side(side_m) for side_m in world.grid.size_m)],
    )
    if settings.grid != "none":
        captions.append(f"{settings.grid} grid of {marginalia.format_distance(grid_overlay.get_grid_spacing_m(sheet))}")
    forest_weight, line_work = forests.compute_forest_weight(sheet), _list_line_work(sheet)
    contours = None if sheet.style.is_antique else relief.trace_contours(sheet)

    layout = LabelLayout(sheet.size, line_work)
    footprints = infrastructure.project_buildings(sheet)
    built_areas = infrastructure.list_built_areas(sheet, footprints)
    layout.occupied_areas += built_areas
    omitted_names = feature_labels.label_settlements(layout, sheet)
    peak_positions = feature_labels.label_peaks(layout, sheet)
    compass_position = compass.find_compass_position(layout, sheet, COMPASS_RADIUS) if sheet.style.is_antique else None
    feature_labels.label_sea(layout, sheet)
    feature_labels.label_lakes(layout, sheet)
    feature_labels.label_rivers(layout, sheet)
    feature_labels.label_forests(layout, sheet, forest_weight)
    if contours:
        feature_labels.label_contours(layout, sheet, contours)
        captions.append(f"contours every {contours.interval_m:g} m")

    content_width = max(sheet.size[0], MIN_CONTENT_WIDTH)
    page_size = (content_width + 2 * MARGIN, sheet.size[1] + FOOTER_HEIGHT + 2 * MARGIN)
    document = _create_document(sheet, page_size)
    body = add_element(
        document, "g", id="map", transform=f"translate({(page_size[0] - sheet.size[0]) / 2:.2f} {MARGIN})"
    )
    layers = add_element(body, "g", clip_path="url(#neatline)")
    relief.draw_shaded_relief(layers, sheet, forest_weight)
    infrastructure.draw_fields(layers, sheet)
    if contours:
        forests.draw_forest_edges(layers, sheet, forest_weight)
        relief.draw_contours(layers, contours)
    else:
        relief.draw_hachures(layers, sheet, forest_weight)
    waters.draw_waters(layers, sheet)
    if sheet.style.is_antique:
        obstacles = [label.outline.buffer(-TEXT_INSET) for label in layout.labels]
        obstacles += [
            shapely.Point(position).buffer(get_symbol_radius(sheet.style, "peak")) for position in peak_positions
        ]
        if compass_position is not None:
            obstacles.append(shapely.Point(compass_position).buffer(compass.RING_RADIUS * COMPASS_RADIUS))
        forests.draw_trees(layers, sheet, forest_weight, line_work + built_areas + obstacles)
    infrastructure.draw_roads(layers, sheet)
    if settings.grid != "none":
        grid_overlay.draw_grid(layers, sheet)
    infrastructure.draw_settlements(layers, sheet, footprints)
    peak_group, label_group = (add_element(layers, "g", id=name) for name in ("peaks", "labels"))
    for position in peak_positions:
        add_symbol(peak_group, "peak", *position)
    for label in layout.labels:
        draw_label(label_group, label)
    marginalia.draw_frame(body, sheet)

    footer = add_element(
        document, "g", transform=f"translate({MARGIN} {page_size[1] - MARGIN - FOOTER_HEIGHT / 2 + 12:.2f})"
    )
    title_width = content_width - 2 * marginalia.COLUMN_WIDTH
    if compass_position is None:
        title_width -= 4 * FOOTER_COMPASS_RADIUS
        x = marginalia.COLUMN_WIDTH + FOOTER_COMPASS_RADIUS - 4
        compass.draw_compass(footer, sheet.style, x, 8.0, radius=FOOTER_COMPASS_RADIUS)
    else:
        compass.draw_compass(body, sheet.style, *compass_position, radius=COMPASS_RADIUS)
    title = settings.title or get_region_name(sheet, "title")
    marginalia.draw_title(footer, sheet, title, "  ·  ".join(captions), content_width / 2, title_width)
    marginalia.draw_scale_bar(footer, sheet)
    has_feature = {"peak": peak_positions, "forest": (forest_weight > 0.5).any(), "building": len(footprints)}
    marginalia.draw_legend(footer, sheet, {name for name, is_drawn in has_feature.items() if is_drawn}, content_width)
    if sheet.style.is_antique:
        marginalia.draw_stains(document, sheet, page_size)
    return document, _describe_omitted_names(omitted_names)


def _format_side(side_m: float) -> str:
    return marginalia.format_distance(float(f"{side_m:.3g}"))


def _describe_omitted_names(names: list[str]) -> list[str]:
    listing = ", ".join(names[:MAX_LISTED_NAME_COUNT]) + (", ..." if len(names) > MAX_LISTED_NAME_COUNT else "")
    return [f"The map has no room for the names of {len(names)} settlements: {listing}"] if names else []
