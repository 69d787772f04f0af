"""Settings for segmenting a concept image. They are stored in the .blend file; only the masks enter the recipe."""

from typing import Annotated, Any

from ...core.config.fields import Color, Section, define_field, define_fraction

# The biome whose mask each picked color produces. `sea` produces the masks `land` and `lakes`.
BIOME_BY_CLASS = {"desert": "Desert", "snow": "Snowland", "forest": "Broadleaf Forest", "marsh": "Marsh"}
SEGMENTATION_CLASSES = ("sea", "mountains", *BIOME_BY_CLASS)


def _define_picked_color(label: str) -> Any:
    return define_field(label, "Its color in the image", unit="sRGB")


def _define_color_toggle(label: str) -> Any:
    return define_field(label, "Trace this color")


class ConceptSettings(Section, frozen=True):
    show: Annotated[
        bool, define_field("Show", "Lay the image over the terrain. While painting it shows in any case")
    ] = False
    opacity: Annotated[float, define_fraction("Opacity", "How strongly the image shows over the terrain")] = 0.7
    tolerance: Annotated[
        float, define_field("Tolerance", "How far a color may be from the picked one", 0.02, 0.5, "share")
    ] = 0.15
    sea: Annotated[Color, _define_picked_color("Sea")] = (0.4, 0.6, 0.7)
    mountains: Annotated[Color, _define_picked_color("Mountains")] = (0.5, 0.42, 0.36)
    desert: Annotated[Color, _define_picked_color("Desert")] = (0.9, 0.76, 0.45)
    snow: Annotated[Color, _define_picked_color("Snow")] = (0.96, 0.96, 0.96)
    forest: Annotated[Color, _define_picked_color("Forest")] = (0.25, 0.42, 0.22)
    marsh: Annotated[Color, _define_picked_color("Marsh")] = (0.42, 0.5, 0.4)
    use_sea: Annotated[bool, _define_color_toggle("Sea")] = True
    use_mountains: Annotated[bool, _define_color_toggle("Mountains")] = False
    use_desert: Annotated[bool, _define_color_toggle("Desert")] = False
    use_snow: Annotated[bool, _define_color_toggle("Snow")] = False
    use_forest: Annotated[bool, _define_color_toggle("Forest")] = False
    use_marsh: Annotated[bool, _define_color_toggle("Marsh")] = False
