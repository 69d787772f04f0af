"""Settings of the terrain's color map."""

from typing import Annotated, Literal

from msgspec import Meta

from ..fields import Color, Section, define_field, define_fraction, define_linear_color


class HeightBand(Section, frozen=True):
    """An entry of `colors.terrain_types`."""

    name: Annotated[str, define_field("Name", "What this band is")] = "Type"
    up_to: Annotated[float, define_fraction("Max Height", "Top of this band, within the height range")] = 1.0
    color: Annotated[Color, define_linear_color("Color", "Color of this band")] = (0.5, 0.5, 0.5)


class MoistureZone(HeightBand, frozen=True):
    """An entry of `colors.moisture_table`."""

    wet_to: Annotated[float, define_fraction("Max Moisture", "Most moisture in this zone")] = 1.0


class ColorSettings(Section, frozen=True):
    style: Annotated[
        Literal["natural", "terrain_types", "moisture_table"],
        define_field("Color Mode", "Color by ground cover, by height alone, or by height and moisture"),
    ] = "natural"
    lush_grass: Annotated[Color, define_linear_color("Lush Grass", "Grass on moist ground")] = (0.075, 0.135, 0.026)
    dry_grass: Annotated[Color, define_linear_color("Dry Grass", "Grass on dry or high ground")] = (0.2, 0.185, 0.06)
    forest_floor: Annotated[Color, define_linear_color("Forest Floor", "Ground under trees")] = (0.04, 0.058, 0.018)
    sediment: Annotated[Color, define_linear_color("Sediment", "Scree, gravel and sand")] = (0.27, 0.24, 0.19)
    low_rock: Annotated[Color, define_linear_color("Low Rock", "Rock in the valleys")] = (0.11, 0.097, 0.082)
    high_rock: Annotated[Color, define_linear_color("High Rock", "Rock on the peaks")] = (0.19, 0.175, 0.165)
    snow: Annotated[Color, define_linear_color("Snow", "Snow")] = (0.82, 0.84, 0.88)
    water: Annotated[Color, define_linear_color("Water", "Deep water")] = (0.01, 0.045, 0.07)
    road: Annotated[Color, define_linear_color("Road", "The surface of paths")] = (0.25, 0.2, 0.135)
    terrain_types: Annotated[
        tuple[HeightBand, ...],
        Meta(min_length=1, max_length=64),
        define_field("Terrain Types", "Each sample takes the lowest band that reaches its height"),
    ] = (
        HeightBand(name="Deep Water", up_to=0.28, color=(0.02, 0.09, 0.35)),
        HeightBand(name="Water", up_to=0.38, color=(0.04, 0.19, 0.5)),
        HeightBand(name="Sand", up_to=0.42, color=(0.62, 0.55, 0.26)),
        HeightBand(name="Grass", up_to=0.56, color=(0.11, 0.3, 0.03)),
        HeightBand(name="Upland", up_to=0.68, color=(0.05, 0.16, 0.02)),
        HeightBand(name="Rock", up_to=0.86, color=(0.13, 0.095, 0.07)),
        HeightBand(name="Snow", up_to=1.0, color=(0.85, 0.85, 0.88)),
    )
    moisture_table: Annotated[
        tuple[MoistureZone, ...],
        Meta(min_length=1, max_length=64),
        define_field("Moisture Table", "Each dry sample takes the lowest, then driest zone that reaches it"),
    ] = (
        MoistureZone(name="Beach", up_to=0.02, color=(0.6, 0.5, 0.3)),
        MoistureZone(name="Desert", up_to=0.3, wet_to=0.3, color=(0.52, 0.4, 0.2)),
        MoistureZone(name="Grassland", up_to=0.3, wet_to=0.55, color=(0.24, 0.36, 0.08)),
        MoistureZone(name="Rain Forest", up_to=0.3, color=(0.04, 0.2, 0.06)),
        MoistureZone(name="Steppe", up_to=0.6, wet_to=0.35, color=(0.4, 0.38, 0.17)),
        MoistureZone(name="Woodland", up_to=0.6, wet_to=0.65, color=(0.13, 0.27, 0.08)),
        MoistureZone(name="Taiga", up_to=0.6, color=(0.06, 0.16, 0.09)),
        MoistureZone(name="Bare Rock", up_to=0.82, wet_to=0.45, color=(0.2, 0.19, 0.18)),
        MoistureZone(name="Tundra", up_to=0.82, color=(0.3, 0.33, 0.22)),
        MoistureZone(name="Snow", up_to=1.0, color=(0.85, 0.85, 0.88)),
    )
