"""The settings of a modifier: a change of the heights within a region."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from ..fields import (
    Name,
    Section,
    allow_built_in_names,
    define_field,
    define_file_path,
    define_fraction,
    define_mask_path,
    describe_choices,
    enable_when,
)
from ..limits import MAX_MODIFIER_POINTS
from ..modifier_kinds import COMMON_KEYS, load_modifier_kinds
from .roads import CoordinateM

MODIFIER_KINDS = load_modifier_kinds()
BUILT_IN_STAMPS = ("peak", "butte", "crater", "dunes")
WITHOUT_MASK = enable_when("without a mask", lambda section: not section.mask)

if TYPE_CHECKING:
    KindName = str
else:
    KindName = Literal[*MODIFIER_KINDS]
type ElevationM = Annotated[float, Meta(ge=-20_000, le=30_000)]


class Modifier(Section, frozen=True):
    """An entry of `modifiers`."""

    kind: Annotated[
        KindName,
        define_field("Kind", "What it does"),
        describe_choices(**{name: kind.description for name, kind in MODIFIER_KINDS.items()}),
    ] = "raise"
    name: Annotated[Name, define_field("Name", "Shown in the list, and used in keys")] = "Modifier"
    enabled: Annotated[bool, define_field("Enabled", "Turn it off to see the world without it")] = True
    strength: Annotated[float, define_fraction("Strength", "Scales its effect")] = 1.0
    height_m: Annotated[
        float,
        define_field("Height", "Added to the ground. A negative value lowers it", -9000, 9000, "m"),
    ] = 30.0
    elevation_m: Annotated[
        ElevationM | None, define_field("Elevation", "Absolute height. Without it, the ground decides", unit="m")
    ] = None
    depth_m: Annotated[float, define_field("Depth", "Below the highest ground on the line", 0, 9000, "m")] = 30.0
    file: Annotated[
        str,
        define_file_path("File", f"An elevation file, or one of {', '.join(BUILT_IN_STAMPS)}"),
        allow_built_in_names(*BUILT_IN_STAMPS),
    ] = "peak"
    rotation_deg: Annotated[float, define_field("Rotation", "Counterclockwise from above", -360, 360, "degrees")] = 0.0
    blend: Annotated[
        Literal["add", "max", "replace"],
        define_field("Blend", "How the stamp meets the ground"),
        describe_choices(
            add="On top of the ground's relief",
            max="Only where it is higher than the ground",
            replace="In place of the ground",
        ),
    ] = "add"
    step_m: Annotated[float, define_field("Step", "Height of a step", 0.1, 2000, "m")] = 12.0
    scale_m: Annotated[float, define_field("Scale", "Width of the largest features", 1, 100_000, "m")] = 40.0
    width_m: Annotated[float, define_field("Width", "Width of the water", 0.5, 2000, "m")] = 8.0
    elevations_m: Annotated[
        tuple[ElevationM, ...],
        Meta(max_length=MAX_MODIFIER_POINTS),
        define_field("Elevations", "Height of the water at each point. Without them, the ground decides", unit="m"),
    ] = ()
    invert: Annotated[bool, define_field("Invert", "Remove mountains or land, instead of adding them")] = False
    points_m: Annotated[
        tuple[tuple[CoordinateM, CoordinateM], ...],
        Meta(min_length=1, max_length=MAX_MODIFIER_POINTS),
        define_field("Points", "East and north of the world's center. One is a disc, and several are a line", unit="m"),
        WITHOUT_MASK,
    ] = ((0.0, 0.0),)
    closed: Annotated[bool, define_field("Closed", "The points enclose a polygon"), WITHOUT_MASK] = False
    radius_m: Annotated[
        float, define_field("Radius", "Distance from the points with the full effect", 0, 100_000, "m"), WITHOUT_MASK
    ] = 50.0
    falloff_m: Annotated[
        float,
        define_field("Falloff", "Distance beyond the radius within which the effect ends", 0, 100_000, "m"),
        WITHOUT_MASK,
    ] = 150.0
    mask: Annotated[str, define_mask_path("Mask", "The region as an image: white has the full effect")] = ""
    height_min_m: Annotated[float, define_field("Height Min", "Lowest ground", -20_000, 30_000, "m")] = -20_000.0
    height_max_m: Annotated[float, define_field("Height Max", "Highest ground", -20_000, 30_000, "m")] = 30_000.0
    slope_min_deg: Annotated[float, define_field("Slope Min", "Gentlest ground", 0, 90, "degrees")] = 0.0
    slope_max_deg: Annotated[float, define_field("Slope Max", "Steepest ground", 0, 90, "degrees")] = 90.0

    @classmethod
    def list_unused_keys(cls, values: Any) -> list[str]:
        used_keys = (*COMMON_KEYS, *kind.keys) if (kind := MODIFIER_KINDS.get(values.kind)) else cls.__struct_fields__
        return [key for key in cls.__struct_fields__ if key not in used_keys]


DEFAULT_MODIFIER = Modifier()
