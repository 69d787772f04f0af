"""The settings of the printed map."""

from typing import Annotated, Literal

from msgspec import Meta

from ..fields import MAX_NAME_LENGTH, Section, define_field, describe_choices, enable_when


class MapSettings(Section, frozen=True):
    style: Annotated[
        Literal["parchment", "topographic"],
        define_field("Style", "How the map is drawn"),
        describe_choices(
            parchment="Ink and washes on old paper, with hachures and pictorial symbols",
            topographic="Elevation tints, contour lines and classified roads",
        ),
    ] = "parchment"
    title: Annotated[
        str, Meta(max_length=MAX_NAME_LENGTH), define_field("Title", "Printed under the map. Empty generates a name")
    ] = ""
    grid: Annotated[Literal["none", "square", "hex"], define_field("Grid", "Lines over the map, for play")] = "none"
    grid_m: Annotated[
        float,
        define_field("Grid Spacing", "Between the centers of neighboring cells. 0 suits the world", 0, 200_000, "m"),
        enable_when("with a grid", lambda section: section.grid != "none"),
    ] = 0.0
    size_mm: Annotated[
        float, define_field("Print Size", "The longer side of the sheet, in millimeters. A3 is 420", 50, 1200)
    ] = 420.0
    dpi: Annotated[int, define_field("Resolution", "Pixels per inch of a PNG", 30, 600)] = 300
