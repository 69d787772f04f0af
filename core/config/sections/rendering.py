"""Lighting, atmosphere and preview render settings. Changing them does not require regeneration."""

from typing import Annotated, Literal

from ..fields import Section, define_field, define_fraction, describe_choices

OUTDOOR_SUN_ELEVATION_DEG = 24.0  # Default sun elevation, which camera placement assumes.


class EnvironmentSettings(Section, frozen=True):
    light: Annotated[
        Literal["outdoor", "noon", "golden_hour", "overcast"],
        define_field("Lighting", "A low sun, a high one, the hour before sunset, or a gray day"),
    ] = "outdoor"
    sun_height_deg: Annotated[
        float, define_field("Sun Height", "Angle above the horizon. 0 takes the look's own", 0, 90, "degrees")
    ] = 0.0
    sun_bearing_deg: Annotated[
        float,
        define_field(
            "Sun Azimuth",
            "Compass direction of the sun; north is 360. 0 lights the view from the side",
            0,
            360,
            "degrees",
        ),
    ] = 0.0
    haze: Annotated[float, define_field("Haze", "Thickness of the air, relative to the look's own", 0, 10)] = 1.0
    clouds: Annotated[
        Literal["simple", "volumetric", "none"],
        define_field(
            "Clouds", "Simple clouds are drawn in the sky; volumetric ones can be flown through, and render slowly"
        ),
    ] = "simple"
    cloud_cover: Annotated[
        float, define_fraction("Cloud Cover", "How much of the sky is cloud. An overcast sky is full")
    ] = 0.35
    bloom: Annotated[float, define_fraction("Bloom", "Glow around the brightest parts of the preview")] = 0.2
    distant_land: Annotated[
        bool, define_field("Distant Terrain", "Continue the land to the horizon. Only the Godot project includes it")
    ] = True
    grass: Annotated[
        bool,
        define_field(
            "Undergrowth", "Grow grass, flowers, ferns, scrub and stones near the camera. Only Godot gets the grass"
        ),
    ] = True
    crags: Annotated[
        bool,
        define_field(
            "Cliff Detail", "Add blocks and ledges to cliffs, and scree below them, in renders. They are not exported"
        ),
    ] = True
    near_ground: Annotated[
        bool, define_field("Refine Ground", "Subdivide and displace the ground near the camera, in renders")
    ] = True


class RenderSettings(Section, frozen=True):
    view: Annotated[
        Literal["lowlands", "aerial", "ground", "map", "orbit"],
        define_field("Camera View", "Where the camera stands, until it is moved by hand"),
        describe_choices(
            lowlands="Above the low ground, toward the heights",
            aerial="From an airplane",
            ground="At eye level, in the grass",
            map="Straight down, north up",
            orbit="From far out, which shows a planet's curve",
        ),
    ] = "lowlands"
    engine: Annotated[Literal["cycles", "eevee"], define_field("Render Engine", "Renderer of the preview")] = "cycles"
    width: Annotated[int, define_field("Resolution X", "Width of the preview", 16, 16_384, "pixels")] = 1600
    height: Annotated[int, define_field("Resolution Y", "Height of the preview", 16, 16_384, "pixels")] = 900
    samples: Annotated[int, define_field("Samples", "More samples give less noise", 1, 4096)] = 6
