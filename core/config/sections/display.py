"""Settings for the world's representation in the scene: planet curvature, waves and models."""

from typing import Annotated, Literal

from ..fields import Section, define_field, define_file_path, define_fraction, describe_choices
from ..limits import MAX_INSTANCES


class PlanetSettings(Section, frozen=True):
    radius_m: Annotated[
        float, define_field("Radius", "Bend the world onto a sphere. 0 leaves it flat", 0, 1e7, "m")
    ] = 0.0
    cut_ocean: Annotated[bool, define_field("Remove Sea Floor", "Leave the sea floor out of the terrain's mesh")] = (
        False
    )


class WaveSettings(Section, frozen=True):
    strength: Annotated[float, define_field("Wave Strength", "From a mirror at 0 to a rough sea", 0, 3)] = 1.0
    size: Annotated[float, define_field("Wave Scale", "Scale the waves, the surf and the foam", 0.1, 20)] = 1.0
    speed: Annotated[
        float, define_field("Speed", "How fast the water moves as the frames pass. 0 holds it still", 0, 10)
    ] = 1.0
    foam: Annotated[float, define_fraction("Foam", "Amount of foam on shores, crests and rapids")] = 0.5
    clarity: Annotated[float, define_field("Clarity", "Clear water shows its bed to a greater depth", 0.05, 10)] = 1.0
    variation: Annotated[float, define_fraction("Variation", "Calm and rough patches, which break up the pattern")] = (
        0.6
    )
    image: Annotated[
        str,
        define_file_path(
            "Wave Texture", "A tiling image in place of the built-in waves: gray heights, or an OpenGL normal map"
        ),
    ] = ""


class ModelSettings(Section, frozen=True):
    style: Annotated[
        Literal["natural", "simple"],
        define_field("Plant Style", "The form of the trees and bushes, in the scene and in exports"),
        describe_choices(
            natural="Grown from skeletons, with bark and true leaves near the camera",
            simple="Stacked cones and clusters of leaves",
        ),
    ] = "natural"
    viewport_share: Annotated[
        float, define_fraction("Viewport Ratio", "Part of the instances in view. Renders show all")
    ] = 1.0
    viewport_limit: Annotated[
        int, define_field("Viewport Limit", "About the most instances in view. Renders show all", 0, MAX_INSTANCES)
    ] = 50_000
    detail: Annotated[
        float,
        define_field(
            "LOD Distance", "Renders simplify distant proxies. Raise this for long lenses; 0 keeps all whole", 0, 100
        ),
    ] = 1.0
    variety: Annotated[
        float, define_fraction("Color Variation", "How far the proxies' colors vary by instance and by place")
    ] = 0.5
    snow: Annotated[float, define_fraction("Snow", "Snow on the proxies that stand near the snow line")] = 0.7
    settle: Annotated[
        bool,
        define_field(
            "Snap to Mesh", "Stand the models on the scene's coarser mesh, not at the heights that are exported"
        ),
    ] = False
