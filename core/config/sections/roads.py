"""The settings of roads: their limits, and the polyline, width and grading of a path."""

from typing import Annotated

from msgspec import Meta

from ..fields import OptionalName, Section, define_field, define_fraction, enable_when
from ..limits import MAX_PATH_POINTS

type CoordinateM = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Road(Section, frozen=True):
    """An entry of `paths`."""

    points_m: Annotated[
        tuple[tuple[CoordinateM, CoordinateM], ...],
        Meta(max_length=MAX_PATH_POINTS),
        define_field("Points", "East and north of the world's center, joined by straight lines", unit="m"),
    ] = ()
    width_m: Annotated[float, define_field("Width", "Width of the surface", 0.5, 500, "m")] = 6.0
    grading: Annotated[
        float,
        define_fraction("Grading", "0 follows every bump; 1 cuts up to 24 m deep and bridges hollows"),
        enable_when("when not routed", lambda section: not section.routed),
    ] = 0.5
    routed: Annotated[bool, define_field("Routed", "Find a way through the points, within the limits of roads")] = False
    name: Annotated[OptionalName, define_field("Name", "Exported with its centerline")] = ""


class RoadSettings(Section, frozen=True):
    max_grade: Annotated[float, define_field("Max Grade", "The steepest climb, as rise over run", 0.03, 1)] = 0.1
    min_radius_m: Annotated[float, define_field("Min Radius", "The tightest bend of a routed road", 8, 100, "m")] = 12.0
