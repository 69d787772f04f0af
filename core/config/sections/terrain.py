"""Terrain settings: base shape, mountain range and erosion."""

from typing import Annotated, Literal

from ..fields import Section, define_field, define_fraction, describe_choices, enable_when


class ShapeSettings(Section, frozen=True):
    relief_m: Annotated[float, define_field("Height", "Height from the lowest ground to the summit", 1, 9000, "m")] = (
        365.0
    )
    base_m: Annotated[float, define_field("Base Height", "Height of the lowest ground", -5000, 9000, "m")] = 0.0
    basis: Annotated[
        Literal["simplex", "opensimplex", "perlin", "value", "white"],
        define_field("Noise Basis", "The noise that each octave is made of"),
        describe_choices(
            simplex="Even in all directions, and the fastest",
            opensimplex="Softer and rounder, from the library of that name",
            perlin="The classic, with a trace of its grid",
            value="Smoothed random heights, a little blocky",
            white="Random heights, blurred",
        ),
    ] = "simplex"
    fractal: Annotated[
        Literal["hybrid", "fbm", "ridged", "billow"],
        define_field(
            "Fractal Type", "How octaves add up: smooth lows and rough highs, evenly, as crests, or as mounds"
        ),
    ] = "hybrid"
    scale_m: Annotated[float, define_field("Noise Scale", "Size of the largest hills", 16, 400_000, "m")] = 1100.0
    octaves: Annotated[
        int, define_field("Octaves", "Layers of ever finer noise. 0 takes as many as the resolution holds", 0, 16)
    ] = 8
    lacunarity: Annotated[float, define_field("Lacunarity", "How much finer each octave is", 1.5, 3.5)] = 2.0
    persistence: Annotated[float, define_field("Persistence", "How much height each octave keeps", 0.1, 0.8)] = 0.5
    offset_east_m: Annotated[float, define_field("Offset East", "Look further east in the noise", -1e5, 1e5, "m")] = 0.0
    offset_north_m: Annotated[
        float, define_field("Offset North", "Look further north in the noise", -1e5, 1e5, "m")
    ] = 0.0
    warp: Annotated[float, define_fraction("Distortion", "Bend and fold the noise")] = 0.3
    smoothing: Annotated[
        float,
        define_field("Smoothing", "Radius over which white noise is averaged, relative to the scale", 0.02, 1),
        enable_when("with white noise", lambda section: section.basis == "white"),
    ] = 0.2
    curve: Annotated[
        float, define_field("Height Curve", "Above 0 widens the lowlands, below 0 widens the highlands", -1, 1)
    ] = 0.0
    terraces: Annotated[int, define_field("Terraces", "Number of steps in the land. 0 makes none", 0, 32)] = 0
    terrace_sharpness: Annotated[
        float,
        define_fraction("Sharpness", "How flat the terraces are between their steps"),
        enable_when("with terraces", lambda section: section.terraces),
    ] = 0.7
    falloff: Annotated[
        Literal["none", "square", "round"],
        define_field("Edge Falloff", "Sink the land toward the border, to make an island"),
    ] = "none"
    falloff_width: Annotated[
        float,
        define_field("Falloff Width", "How far toward the center the falloff reaches", 0.05, 1, "share"),
        enable_when("with a falloff", lambda section: section.falloff != "none"),
    ] = 0.6


class MountainSettings(Section, frozen=True):
    amount: Annotated[float, define_fraction("Amount", "The range's part of the relief. 0 leaves only the noise")] = (
        0.86
    )
    bearing_deg: Annotated[
        float, define_field("Direction", "Compass direction from the center to the range", 0, 360, "degrees")
    ] = 45.0
    distance: Annotated[
        float, define_field("Distance", "From the center to the crest, in world widths", 0, 0.7, "share")
    ] = 0.28
    width: Annotated[float, define_field("Width", "From foot to foot, in world widths", 0.2, 4)] = 0.8
    massif: Annotated[
        float, define_fraction("Massif", "How far one group of peaks stands above the rest. 0 makes an even crest")
    ] = 0.72
    chains: Annotated[
        float, define_fraction("Chains", "Part of the land that winding ranges cover. 0 makes one straight range")
    ] = 0.0
    variety: Annotated[
        float,
        define_fraction("Randomness", "How far the seed turns, bends and moves the range, and adds an outlying one"),
    ] = 0.7
    follow_offset: Annotated[bool, define_field("Follow Offset", "Move the range with the shape's offset")] = True
    peak_spacing_m: Annotated[float, define_field("Peak Spacing", "Distance between main peaks", 32, 200_000, "m")] = (
        900.0
    )


class ErosionSettings(Section, frozen=True):
    strength: Annotated[
        float, define_field("Strength", "Scale all erosion. 0 changes only river beds and lake floors", 0, 2)
    ] = 1.0
    scale_m: Annotated[
        float,
        define_field(
            "Feature Scale",
            "Width of the largest catchments, which sizes valleys, fans and lakes. "
            "It is held between a quarter of the world's longer side and all of it",
            4, 1_600_000, "m",
        ),
    ] = 2048.0  # fmt: skip
    age_myr: Annotated[
        float,
        define_field(
            "Age", "Young land has gorges between plateaus; old land is all valleys", 0.1, 20, "million years"
        ),
    ] = 5.0
    plateau: Annotated[
        float,
        define_field(
            "Plateau Uplift", "How far the land is lifted above its main river, which cuts a canyon", 0, 0.95, "share"
        ),
    ] = 0.0
    ruggedness: Annotated[float, define_fraction("Ruggedness", "Amount of crags, notches and gullies")] = 0.5
    rugged_fraction: Annotated[
        float,
        define_fraction("Rugged Area", "Part of the land that is as steep as its rock allows. The rest is foothills"),
    ] = 0.1
    rock_hardness: Annotated[float, define_fraction("Hardness", "Hard rock stands in cliffs; soft rock slumps")] = 0.42
    rainfall_mm: Annotated[
        float, define_field("Rainfall", "More rain cuts more valleys and feeds wider rivers", 100, 4000, "mm a year")
    ] = 1000.0
    glaciation: Annotated[
        float, define_fraction("Glaciation", "How far down the valleys ice has cut troughs and cirques")
    ] = 0.0
    talus_deg: Annotated[float, define_field("Talus Angle", "Steepest slope of loose rock", 20, 50, "degrees")] = 38.0
    sediment: Annotated[float, define_fraction("Sediment", "Amount of fans, scree and valley fill")] = 0.5
    river_grading: Annotated[
        float, define_fraction("Downcutting", "How far large rivers cut ahead of the slopes, to a concave profile")
    ] = 1.0
    grain: Annotated[
        float, define_fraction("Anisotropy", "How far ridges follow the strike of the beds, with one flank steeper")
    ] = 0.7
    strata: Annotated[float, define_fraction("Strata", "How far hard and soft beds step the slopes")] = 0.3
    strata_m: Annotated[float, define_field("Strata Size", "Height of one hard and one soft bed", 4, 1000, "m")] = 38.0
