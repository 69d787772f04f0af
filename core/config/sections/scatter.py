"""Scatter settings: the layers of trees, bushes and rocks."""

from typing import Annotated, Literal

from msgspec import Meta

from ..fields import AssetNames, Name, Section, define_field, define_fraction, define_mask_path, enable_when
from ..limits import MAX_INSTANCE_RADIUS_M, MAX_INSTANCES


class ScatterLayerSettings(Section, frozen=True):
    """The placement parameters of one scatter layer."""

    count: Annotated[
        int, define_field("Count", "How many to place. With a density, the most to place", 0, MAX_INSTANCES)
    ] = 0
    density_km2: Annotated[
        float,
        define_field("Density", "How many on a square kilometer that suits them fully. 0 places the count", 0, 1e6),
    ] = 0.0
    mask: Annotated[str, define_mask_path("Density Mask", "Black removes these, and gray thins them out")] = ""
    assets: Annotated[AssetNames, define_field("Assets", "Names of the models")] = ()
    high_assets: Annotated[AssetNames, define_field("High Assets", "Names of the models above the altitude split")] = ()
    split: Annotated[
        float,
        define_fraction("Altitude Split", "Where high assets take over, within the height range"),
        enable_when("with high assets", lambda section: section.high_assets),
    ] = 0.42
    split_blend: Annotated[
        float,
        define_field("Split Blend", "Height of the zone where both kinds mix", 0.01, 1, "share"),
        enable_when("with high assets", lambda section: section.high_assets),
    ] = 0.4
    tilt: Annotated[float, define_fraction("Align to Slope", "0 stands upright; 1 stands square to the slope")] = 0.0
    scale_min: Annotated[
        float,
        define_field(
            "Scale Min", "Smallest size. With high assets, those on high ground and crests are smallest", 0.01, 100
        ),
    ] = 1.0
    scale_max: Annotated[float, define_field("Scale Max", "Largest size", 0.01, 100)] = 1.0
    sink_m: Annotated[float, define_field("Sink Depth", "Depth in the ground at scale 1", 0, 1, "m")] = 0.0
    radius_m: Annotated[
        float,
        define_field("Spacing Radius", "Ground that each keeps clear of all others", 0.05, MAX_INSTANCE_RADIUS_M, "m"),
    ] = 1.0
    threshold: Annotated[
        float, define_fraction("Threshold", "Place none where the ground suits them less than this")
    ] = 0.0
    noise: Annotated[float, define_fraction("Clumping", "Gather them in clumps")] = 0.0
    noise_scale_m: Annotated[
        float,
        define_field("Clump Scale", "Size of the clumps", 2, 50_000, "m"),
        enable_when("with clumping", lambda section: section.noise),
    ] = 80.0
    slope_min_deg: Annotated[float, define_field("Slope Min", "Gentlest ground", 0, 90, "degrees")] = 0.0
    slope_max_deg: Annotated[float, define_field("Slope Max", "Steepest ground", 0, 90, "degrees")] = 90.0
    height_min_m: Annotated[float, define_field("Height Min", "Lowest ground", -20_000, 30_000, "m")] = -20_000.0
    height_max_m: Annotated[float, define_field("Height Max", "Highest ground", -20_000, 30_000, "m")] = 30_000.0
    water_min_m: Annotated[float, define_field("Water Dist. Min", "Least distance to water", 0, 200_000, "m")] = 0.0
    water_max_m: Annotated[
        float, define_field("Water Dist. Max", "Greatest distance to water. 0 is any", 0, 200_000, "m")
    ] = 0.0


class ExtraLayerSettings(ScatterLayerSettings, frozen=True):
    """An entry of `scatter.extra`."""

    name: Annotated[Name, define_field("Name", "Names its density map, and seeds its points")] = "Layer"
    kind: Annotated[
        Literal["tree", "bush", "rock"], define_field("Type", "Which ground suits it, and its stand-in")
    ] = "bush"


class ScatterSettings(Section, frozen=True):
    trees: Annotated[ScatterLayerSettings, define_field("Trees", "Forest and lone trees")] = ScatterLayerSettings(
        count=15_000,
        assets=("Tree_Broadleaf_A", "Tree_Broadleaf_B"),
        high_assets=("Tree_Pine_A", "Tree_Pine_B", "Tree_Pine_C"),
        scale_min=0.5,
        scale_max=1.3,
        radius_m=1.5,
    )
    bushes: Annotated[ScatterLayerSettings, define_field("Bushes", "Along forest edges and banks")] = (
        ScatterLayerSettings(
            count=8000, assets=("Bush_A", "Bush_B"), tilt=0.4, scale_min=0.6, scale_max=1.4, radius_m=0.8
        )
    )
    rocks: Annotated[ScatterLayerSettings, define_field("Rocks", "On scree and below crags")] = ScatterLayerSettings(
        count=2500,
        assets=("SM_Rock_00", "SM_Rock_01", "SM_Rock_02", "SM_Rock_03"),
        tilt=0.7,
        scale_min=0.5,
        scale_max=2.1,
        sink_m=0.25,
    )
    extra: Annotated[
        tuple[ExtraLayerSettings, ...], Meta(max_length=32), define_field("Custom Layers", "Placed after those three")
    ] = ()
