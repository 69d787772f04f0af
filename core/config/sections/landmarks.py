"""The settings of a landmark: a landform at a specified position."""

from typing import Annotated, Literal

from ..fields import OptionalName, Section, define_field


class Landmark(Section, frozen=True):
    """An entry of `landmarks`."""

    kind: Annotated[
        Literal["volcano", "mesa", "peak", "crater", "site"],
        define_field("Type", "The landform; a site is level ground"),
    ] = "volcano"
    east_m: Annotated[float, define_field("East", "Position east of the world's center", -1e6, 1e6, "m")] = 0.0
    north_m: Annotated[float, define_field("North", "Position north of the world's center", -1e6, 1e6, "m")] = 0.0
    radius_m: Annotated[
        float, define_field("Radius", "From its center to its foot, or to a site's edge", 4, 100_000, "m")
    ] = 400.0
    height_m: Annotated[
        float, define_field("Height", "Above the land around it. For a crater, from floor to rim", 0, 9000, "m")
    ] = 200.0
    name: Annotated[OptionalName, define_field("Name", "A named site is listed in the export's Settlements.json")] = ""
