"""Climate settings, color ramps and biomes, with the default biome table."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from ..fields import AssetNames, Name, Section, UnitFloat, define_field, define_fraction, define_mask_path, enable_when

LAVA_FLOW_BIOME = "Lava Flow"  # Biome of a volcano's lava. Otherwise a landmark uses the biome named after its kind.


def _define_ramp_weight(label: str, attribute: str) -> Any:
    return define_field(label, f"How far {attribute} moves the color up its ramp", -1, 1, "share")


class ClimateSettings(Section, frozen=True):
    biomes: Annotated[
        bool, define_field("Climate Biomes", "Let the climate place biomes. Painted ones appear in any case")
    ] = False
    temperature_c: Annotated[
        float,
        define_field("Temp.", "Yearly mean on the lowest ground, midway from north to south", -30, 40, "°C"),
    ] = 12.0
    latitude_c: Annotated[
        float, define_field("Gradient", "How much colder the north edge is than the south edge", -60, 60, "°C")
    ] = 0.0
    lapse_c: Annotated[float, define_field("Lapse Rate", "How much colder it is a kilometer higher", 0, 60, "°C")] = 6.5
    wind_deg: Annotated[
        float, define_field("Wind From", "Compass direction that the wind comes from", 0, 360, "degrees")
    ] = 270.0
    rain_shadow: Annotated[
        float,
        define_fraction("Rain Shadow", "How dry the land behind mountains is"),
        enable_when("with biomes", lambda section: section.biomes),
    ] = 0.5


class ColorRamp(Section, frozen=True):
    """An entry of `ramps`."""

    name: Annotated[Name, define_field("Name", "What biomes call it. It replaces a library ramp of this name")] = "ramp"
    stops: Annotated[
        tuple[tuple[UnitFloat, UnitFloat, UnitFloat, UnitFloat], ...],
        Meta(min_length=1, max_length=32),
        define_field("Stops", "Position, then linear red, green and blue"),
    ] = ((0.0, 0.05, 0.05, 0.05), (1.0, 0.5, 0.5, 0.5))


class Biome(Section, frozen=True):
    """An entry of `biomes`."""

    name: Annotated[Name, define_field("Name", "Its name in the biome map")] = "Biome"
    mask: Annotated[str, define_mask_path("Mask", "White puts this biome there, whatever the climate")] = ""
    place: Annotated[
        Literal["climate", "wetland", "shore", "painted"],
        define_field(
            "Placement", "Where the climate is nearest to its own, on wet flats, by the sea, or only where painted"
        ),
    ] = "painted"
    temperature_c: Annotated[
        float,
        define_field("Temp.", "The yearly mean temperature that suits it", -30, 40, "°C"),
        enable_when("when placed by the climate", lambda section: section.place != "painted"),
    ] = 12.0
    moisture: Annotated[float, define_fraction("Moisture", "The moisture that suits it")] = 0.5
    ground_ramp: Annotated[Name, define_field("Ground Ramp", "Colors of its open ground", unit="ramp")] = "meadow"
    rock_ramp: Annotated[Name, define_field("Rock Ramp", "Colors of its rock and scree", unit="ramp")] = "granite"
    by_height: Annotated[float, _define_ramp_weight("By Height", "height")] = 0.3
    by_slope: Annotated[float, _define_ramp_weight("By Slope", "steepness")] = 0.15
    by_curvature: Annotated[float, _define_ramp_weight("By Curvature", "a crest")] = 0.3
    by_occlusion: Annotated[float, _define_ramp_weight("By Occlusion", "an open sky")] = 0.2
    by_flow: Annotated[float, _define_ramp_weight("By Flow", "running water")] = -0.4
    layer: Annotated[
        str,
        Meta(max_length=40),
        define_field("Weight Layer", "The weight layer of its open ground, such as Sand. Empty is Grass"),
    ] = ""
    bare: Annotated[float, define_fraction("Rock Exposure", "How readily its slopes show rock")] = 0.0
    dunes_m: Annotated[float, define_field("Dune Height", "Height of the dunes on its flat ground", 0, 200, "m")] = 0.0
    forest: Annotated[float, define_fraction("Forest Cover", "Part of it that forest covers")] = 0.2
    bush_cover: Annotated[float, define_field("Bush Density", "Density of bushes; 1 is usual", 0, 10)] = 1.0
    rock_cover: Annotated[float, define_field("Rock Density", "Density of rocks; 1 is usual", 0, 10)] = 1.0
    trees: Annotated[AssetNames, define_field("Trees", "Its own trees, in place of the layer's")] = ()
    bushes: Annotated[AssetNames, define_field("Bushes", "Its own bushes, in place of the layer's")] = ()
    rocks: Annotated[AssetNames, define_field("Rocks", "Its own rocks, in place of the layer's")] = ()

    @property
    def assets(self) -> dict[str, tuple[str, ...]]:
        """The biome's asset names, by asset kind."""
        return {"tree": self.trees, "bush": self.bushes, "rock": self.rocks}


PINE_ASSETS = ("Tree_Pine_A", "Tree_Pine_B", "Tree_Pine_C")
BROADLEAF_ASSETS = ("Tree_Broadleaf_A", "Tree_Broadleaf_B")
DRY_BUSH_ASSETS = ("Bush_Dry_A",)
# Temperature and moisture values follow Whittaker's diagram ("Communities and Ecosystems", 1975).
# fmt: off
DEFAULT_BIOMES = (
    Biome(name="Grassland", place="climate", temperature_c=13.0, moisture=0.45, forest=0.22,
          trees=BROADLEAF_ASSETS),
    Biome(name="Broadleaf Forest", place="climate", temperature_c=14.0, moisture=0.68, ground_ramp="woodland",
          forest=0.6, trees=BROADLEAF_ASSETS),
    Biome(name="Conifer Forest", place="climate", temperature_c=5.5, moisture=0.58, ground_ramp="taiga", forest=0.6,
          trees=PINE_ASSETS),
    Biome(name="Tundra", place="climate", temperature_c=0.5, ground_ramp="tundra", bare=0.45, forest=0.04,
          bush_cover=0.3, rock_cover=2.0, trees=PINE_ASSETS),
    Biome(name="Snowland", place="climate", temperature_c=-2.5, ground_ramp="tundra", layer="Snow", bare=1.0,
          forest=0.0, bush_cover=0.0, trees=PINE_ASSETS),
    Biome(name="Desert", place="climate", temperature_c=23.0, moisture=0.08, ground_ramp="dunes",
          rock_ramp="sandstone", layer="Sand", bare=1.0, dunes_m=16.0, forest=0.0, bush_cover=0.25,
          trees=("Tree_Palm_A", "Tree_Palm_B"), bushes=("Cactus_A", "Cactus_B", "Bush_Dry_A")),
    Biome(name="Steppe", place="climate", temperature_c=17.0, moisture=0.26, ground_ramp="steppe",
          rock_ramp="sandstone", bare=0.4, forest=0.03, bushes=DRY_BUSH_ASSETS),
    Biome(name="Marsh", place="wetland", moisture=0.6, ground_ramp="marsh", by_height=0.0, by_curvature=1.0,
          layer="Mud", forest=0.2, bush_cover=4.0, rock_cover=0.0, trees=("Tree_Dead_A", *BROADLEAF_ASSETS),
          bushes=("Reeds_A", "Reeds_B")),
    Biome(name="Beach", place="shore", ground_ramp="beach", layer="Sand", forest=0.0, bush_cover=0.1),
    Biome(name="Volcano", ground_ramp="ash", rock_ramp="ash", by_height=0.6, layer="Sediment", bare=0.3, forest=0.0,
          bush_cover=0.05),
    Biome(name=LAVA_FLOW_BIOME, ground_ramp="basalt", rock_ramp="basalt", layer="Lava", forest=0.0, bush_cover=0.0,
          rock_cover=3.0),
    Biome(name="Mesa", ground_ramp="red earth", rock_ramp="red rock", bare=1.0, forest=0.0, bush_cover=0.6,
          rock_cover=2.0, bushes=DRY_BUSH_ASSETS),
    Biome(name="Peak", ground_ramp="tundra", rock_ramp="limestone", bare=1.0, forest=0.0, bush_cover=0.1),
    Biome(name="Crater", ground_ramp="ejecta", rock_ramp="ejecta", layer="Sediment", bare=0.8, forest=0.0,
          bush_cover=0.1, rock_cover=3.0),
    Biome(name="Site", by_flow=0.0, forest=0.0, bush_cover=0.0, rock_cover=0.0),
)
