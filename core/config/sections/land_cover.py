"""Land cover settings, and the names of the built-in weight layers."""

from typing import Annotated

from ..fields import Section, define_field, define_fraction

WEIGHT_LAYERS = (
    "Grass",
    "ForestFloor",
    "Sediment",
    "Rock",
    "Snow",
    "Water",
)  # Built-in weight layers; biomes may add more.
ROAD_LAYER = "Road"


class LandCoverSettings(Section, frozen=True):
    tree_line: Annotated[
        float,
        define_field("Tree Line", "Upper limit of the forest, within the mountains' height range", 0, 1.5, "share"),
    ] = 0.62
    snow_line: Annotated[
        float,
        define_field(
            "Snow Line",
            "Lower limit of the snow, within the mountains' height range. Warm plains have none",
            0,
            1.5,
            "share",
        ),
    ] = 0.63
    forest: Annotated[
        float,
        define_fraction("Forest Cover", "Part of the grassland that forest covers. It scales the biomes' forests too"),
    ] = 0.45
    patch_size_m: Annotated[float, define_field("Forest Scale", "Size of woods and clearings", 8, 50_000, "m")] = 320.0
    moisture: Annotated[float, define_fraction("Moisture", "From dry steppe to lush green")] = 0.55
    moisture_scale_m: Annotated[
        float, define_field("Moisture Scale", "Size of wet and dry regions", 16, 400_000, "m")
    ] = 700.0
