"""Water settings: rivers, lakes, sea and coast."""

from typing import Annotated

from msgspec import Meta

from ..fields import Section, define_field, define_fraction, enable_when
from ..limits import MAX_LANDMARKS
from .roads import CoordinateM


class WaterSettings(Section, frozen=True):
    rivers: Annotated[
        float, define_fraction("River Density", "How far up the valleys the rivers reach. 0 makes none")
    ] = 0.5
    river_width_m: Annotated[
        float,
        define_field("River Width", "Width of a river that drains a square of half the landscape scale", 1, 500, "m"),
    ] = 15.0
    meander: Annotated[float, define_fraction("Meander", "How long the bends of rivers have grown on flat ground")] = (
        0.6
    )
    lakes: Annotated[float, define_fraction("Lake Amount", "Number and size of lakes. 0 makes none")] = 0.6
    sea: Annotated[bool, define_field("Sea", "Flood the land below the sea level")] = False
    sea_level_m: Annotated[
        float,
        define_field("Sea Level", "Height of the sea's surface. Only with a sea", -5000, 9000, "m"),
    ] = 0.0
    ocean: Annotated[
        float,
        define_field(
            "Ocean Area",
            "Part of the world that is ocean around a continent. 0 draws no continent",
            0,
            0.9,
            "share",
        ),
    ] = 0.0
    anchors_m: Annotated[
        tuple[tuple[CoordinateM, CoordinateM, Annotated[float, Meta(ge=1, le=1e6)]], ...],
        Meta(max_length=MAX_LANDMARKS),
        define_field(
            "Land Anchors", "East, north and radius of each disc that the continent keeps as lowland", unit="m"
        ),
        enable_when("with an ocean", lambda section: section.ocean),
    ] = ()
    coast: Annotated[
        float,
        define_fraction("Coastal Erosion", "How far waves have cut cliffs, beaches and a shelf. Only with a sea"),
    ] = 0.5
