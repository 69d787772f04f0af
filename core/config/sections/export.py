"""Export settings: the target, the tiling and the optional files."""

from typing import Annotated, Literal

from ..fields import Section, define_field, describe_choices, enable_when


class ExportMapSettings(Section, frozen=True):
    color: Annotated[bool, define_field("Color", "The ground's color, in sRGB")] = False
    normal: Annotated[bool, define_field("Normal", "The direction that the ground faces")] = False
    biome: Annotated[bool, define_field("Biome", "Each sample's biome as a number, with a legend")] = False
    density: Annotated[bool, define_field("Density", "Where each scatter layer grows")] = False
    water: Annotated[bool, define_field("Water", "Distance to the shore, depth and flow")] = False
    data: Annotated[
        bool, define_field("Data Maps", "Wear, sediment, slope, curvature, moisture, temperature and the like")
    ] = False
    styles: Annotated[bool, define_field("Flat Color Maps", "Colors by terrain type, and by the moisture table")] = (
        False
    )


class ExportSettings(Section, frozen=True):
    target: Annotated[
        Literal["generic", "unreal", "unity", "godot", "gltf", "usd"],
        define_field("Export Target", "The engine or format that the files are for"),
        describe_choices(
            generic="Tiles of heights, weights and instances, for any engine",
            unreal="A landscape of a legal size, and a script that places the instances",
            unity="Raw terrain tiles and splat maps, and a script that builds them",
            godot="A project that plays as it is, and maps and an import script for Terrain3D",
            gltf="Textured meshes with levels of detail, water and instances",
            usd="Textured meshes with levels of detail, water and point instancers",
        ),
    ] = "generic"
    tiles: Annotated[
        int, define_field("Tiles", "Tiles from west to east. Must divide the cells (samples less one)", 1, 64)
    ] = 4
    instance_tile_m: Annotated[
        float,
        define_field("Instance Tile", "Width of an instance table's tile. 0 matches the height tiles", 0, 200_000, "m"),
        enable_when("for the generic target", lambda section: section.target == "generic"),
    ] = 0.0
    models: Annotated[
        Literal["auto", "yes", "no"],
        define_field("Export Models", "Write a model file for each asset. Auto does so for every target but generic"),
    ] = "auto"
    lods: Annotated[
        int,
        define_field("LOD Count", "Meshes for each terrain tile, each half as fine", 1, 6),
        enable_when("for glTF and USD", lambda section: section.target in ("gltf", "usd")),
    ] = 4
    exr: Annotated[bool, define_field("EXR Heights", "Also write the heights in meters as float EXR")] = False
    r32: Annotated[
        bool, define_field("32-Bit Raw Heights", "Also write the heights in meters as raw 32-bit floats")
    ] = False
    geotiff: Annotated[
        bool,
        define_field(
            "GeoTIFF Heights", "Also write the heights in meters as a GeoTIFF, at the elevation file's location"
        ),
    ] = False
    fixed_range: Annotated[
        bool,
        define_field("Fixed Range", "Give 16-bit heights a range that several worlds can share, not this world's own"),
    ] = False
    range_low_m: Annotated[
        float,
        define_field("Height Min", "Height of black", -50_000, 50_000, "m"),
        enable_when("with a fixed range", lambda section: section.fixed_range),
    ] = -500.0
    range_high_m: Annotated[
        float,
        define_field("Height Max", "Height of white", -50_000, 50_000, "m"),
        enable_when("with a fixed range", lambda section: section.fixed_range),
    ] = 1500.0
    maps: Annotated[
        ExportMapSettings, define_field("Extra Maps", "Pictures to write besides those that the target needs")
    ] = ExportMapSettings()
