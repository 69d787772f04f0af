"""What surrounds the map: the frame, the title, the scale bar, the legend and the paper's stains."""

import math
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from ..numerics.array_math import smoothstep
from ..raster.image_encoding import quantize_to_uint8
from .infrastructure import compute_parapet_lines, draw_road_lines, get_road_class
from .sheet import MapSheet, round_to_series
from .styles import MapStyle
from .svg import add_element, add_image, add_lines, add_polygons
from .symbols import SYMBOL_RADII, add_symbol
from .typography import TextStyle, add_text, measure_text

BAND_WIDTH = 4.5
COLUMN_WIDTH = 290.0  # Of the scale bar and of the legend.
LEGEND_ROW_COUNT = 4
STAIN_COLOR = (0.42, 0.25, 0.08)


def format_distance(distance_m: float) -> str:
    return f"{distance_m / 1000:g} km" if distance_m >= 1000 else f"{distance_m:g} m"


def _draw_coordinates(parent: Element, sheet: MapSheet, step: float) -> None:
    """Write the distances from the north-west corner, along the top and the left side."""
    style, offset = TextStyle(9.5, sheet.style.ink), -BAND_WIDTH - 13.0
    unit_m, unit = (1000, "km") if sheet.world.grid.span_m >= 2000 else (1, "m")
    for axis, side in enumerate(sheet.size):
        for distance in np.arange(step, side - 20.0, step).tolist():
            x, y = (offset, distance) if axis else (distance, offset)
            add_text(parent, f"{distance / sheet.units_per_m / unit_m:g} {unit}", style, x, y, -90.0 * axis)


def draw_frame(parent: Element, sheet: MapSheet) -> None:
    """Draw a neatline, a band that alternates at round distances, and an outer rule."""
    (width, height), ink, group = sheet.size, sheet.style.ink, add_element(parent, "g", id="frame")
    step = round_to_series(sheet.world.grid.span_m / 16) * sheet.units_per_m
    middle = BAND_WIDTH / 2
    sides = [[(0, y), (width, y)] for y in (-middle, height + middle)]
    sides += [[(x, 0), (x, height)] for x in (-middle, width + middle)]
    band_color = sheet.style.roof if sheet.style.is_antique else "#77726c"
    add_lines(group, sides, band_color, BAND_WIDTH, stroke_dasharray=step, stroke_linecap="butt", stroke_opacity=0.8)
    for offset, line_width in ((0.0, 0.8), (BAND_WIDTH, 0.6), (BAND_WIDTH + 4.5, 1.8)):
        ring = [
            (-offset, -offset),
            (width + offset, -offset),
            (width + offset, height + offset),
            (-offset, height + offset),
        ]
        add_polygons(group, [ring], "none", stroke=ink, stroke_width=line_width, stroke_linejoin="miter")
    if not sheet.style.is_antique:
        _draw_coordinates(group, sheet, 2 * step)


def draw_title(parent: Element, sheet: MapSheet, title: str, subtitle: str, x: float, max_width: float) -> None:
    group, ink = add_element(parent, "g", id="title"), sheet.style.ink
    for text, style, y in (
        (title, TextStyle(36.0, ink, tracking_em=0.1), -9.0),
        (subtitle, TextStyle(11.5, ink, "italic"), 24.0),
    ):
        scale = min(max_width / max(measure_text(text, style), 1.0), 1.0)
        add_text(group, text, replace(style, size=scale * style.size), x, y)


def draw_scale_bar(parent: Element, sheet: MapSheet) -> None:
    group, style = add_element(parent, "g", id="scale-bar"), sheet.style
    max_length_m = (COLUMN_WIDTH - 30) / sheet.units_per_m
    part_m = round_to_series(max_length_m / 3)
    part_count = min(int(max_length_m / part_m), 5)
    length_m = part_count * part_m
    step, unit_m = part_m * sheet.units_per_m, 1000 if length_m >= 2000 else 1
    for index in range(part_count + 1):
        text = f"{index * part_m / unit_m:g}"
        add_text(group, text, TextStyle(10.0, style.ink), index * step, -6.0)
        if index < part_count:
            fill = style.paper if index % 2 else style.ink
            add_element(
                group,
                "rect",
                x=index * step,
                y=3,
                width=step,
                height=4.5,
                fill=fill,
                stroke=style.ink,
                stroke_width=0.7,
            )
    unit = "kilometers" if unit_m == 1000 else "meters"
    add_text(group, unit, TextStyle(10.5, style.ink, "italic"), part_count * step / 2, 18.0)


def _draw_legend_sample(group: Element, style: MapStyle, name: str, x: float, y: float) -> None:
    line = np.array([(x - 9, y), (x + 9, y)])
    swatch = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    if name in style.roads:
        draw_road_lines(group, [(style.roads[name], [line])])
    elif name in SYMBOL_RADII:
        add_symbol(group, name, x, y, 0.65 if style.is_antique else 1.0)
    elif name == "bridge":
        add_lines(group, compute_parapet_lines(line[0] + (4, 0), line[1] - (4, 0), 2.0), style.ink, 0.7)
    elif name == "building":
        add_polygons(group, [swatch * (2.2, 1.6) + (x + offset, y) for offset in (-3.2, 3.2)], style.roof)
    elif name == "forest" and style.is_antique:
        add_symbol(group, "broadleaf", x - 3.5, y)
        add_symbol(group, "conifer", x + 3.5, y)
    else:
        fill, opacity = (style.forest, 0.6) if name == "forest" else (style.field, 1.0)
        outline = {"stroke": style.forest_ink, "stroke_width": 0.35}
        add_polygons(group, [swatch * (8, 4.5) + (x, y)], fill, fill_opacity=opacity, **outline)


def draw_legend(parent: Element, sheet: MapSheet, drawn_names: set[str], right: float) -> None:
    """List what the map shows, in columns that end at `right`. `drawn_names` adds to what the world's lists imply."""
    world, style, group = sheet.world, sheet.style, add_element(parent, "g", id="legend")
    used_names = drawn_names | {settlement.kind for settlement in world.settlements}
    used_names |= {"field" for settlement in world.settlements if settlement.fields}
    used_names |= {get_road_class(style, road) for road in world.roads}
    used_names |= {span.kind for road in world.roads for span in road.spans}
    all_names = (*SYMBOL_RADII, *reversed(style.roads), "bridge", "building", "field", "forest")
    names = [name for name in all_names if name in used_names]
    text_style, entry_width = TextStyle(10.5, style.ink, "italic"), COLUMN_WIDTH / 3.7
    for index, name in enumerate(names):
        column, row = divmod(index, LEGEND_ROW_COUNT)
        x = right - entry_width * (math.ceil(len(names) / LEGEND_ROW_COUNT) - column) + 24
        y = 17.0 * (row - (min(len(names), LEGEND_ROW_COUNT) - 1) / 2) + 6
        _draw_legend_sample(group, style, name, x, y)
        text = style.roads[name].label if name in style.roads else name.title()
        add_text(group, text, text_style, x + 14 + measure_text(text, text_style) / 2, y)


def draw_stains(parent: Element, sheet: MapSheet, page_size: tuple[float, float]) -> None:
    """Cover the page with translucent mottling that darkens toward its edges."""
    rng, size_px = sheet.make_rng("stains"), (round(0.6 * page_size[0]), round(0.6 * page_size[1]))
    noise = np.zeros(size_px[::-1], np.float32)
    for wavelength_px, amplitude in ((130, 1.0), (48, 0.7), (17, 0.45), (6, 0.3), (1.5, 0.35)):
        lattice = rng.standard_normal([int(side / wavelength_px) + 2 for side in noise.shape], np.float32)
        noise += amplitude * np.asarray(Image.fromarray(lattice).resize(size_px, Image.Resampling.BICUBIC))
    rows, columns = np.arange(size_px[1])[:, None], np.arange(size_px[0])[None]
    edge_px = np.minimum(np.minimum(rows, rows[::-1]), np.minimum(columns, columns[:, ::-1])) + 6.0 * noise
    opacity = 0.035 + 0.022 * noise + 0.17 * smoothstep(edge_px, 22.0, -14.0) + 0.07 * smoothstep(edge_px, 130.0, 0.0)
    pixels = np.dstack([np.broadcast_to(STAIN_COLOR, (*noise.shape, 3)), opacity])
    add_image(add_element(parent, "g", id="stains", pointer_events="none"), quantize_to_uint8(pixels), page_size)
