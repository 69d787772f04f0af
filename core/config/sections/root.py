"""The top level of a recipe: its sections, and the values derived from several of them."""

from typing import Annotated

from msgspec import Meta

from ...raster.grid import Grid, find_nearest_divisor
from ...storage.recipe_format import RECIPE_FORMAT_VERSION
from ..fields import Section, define_field
from ..limits import MAX_ASPECT_ERROR, MAX_LANDMARKS, MAX_MODIFIERS, MAX_PATHS, MAX_SEED, MIN_ROW_CELLS
from .biomes import DEFAULT_BIOMES, Biome, ClimateSettings, ColorRamp
from .colors import ColorSettings
from .display import ModelSettings, PlanetSettings, WaveSettings
from .export import ExportSettings
from .grid import GridSettings
from .inputs import HeightmapSettings, ManualEditSettings, MaskSettings
from .land_cover import LandCoverSettings
from .landmarks import Landmark
from .modifiers import Modifier
from .printed_map import MapSettings
from .rendering import EnvironmentSettings, RenderSettings
from .roads import Road, RoadSettings
from .scatter import ScatterLayerSettings, ScatterSettings
from .settlements import SettlementSettings
from .terrain import ErosionSettings, MountainSettings, ShapeSettings
from .water import WaterSettings


class RecipeSettings(Section, frozen=True):
    """The fields of `Recipe`, which adds validation and serialization."""

    version: Annotated[
        int, define_field("Version", "Format of this recipe", RECIPE_FORMAT_VERSION, RECIPE_FORMAT_VERSION)
    ] = RECIPE_FORMAT_VERSION
    seed: Annotated[int, define_field("Seed", "Each number gives another world of the same kind", 0, MAX_SEED)] = 1
    grid: Annotated[GridSettings, define_field("Grid and Mesh", "Extent and resolution")] = GridSettings()
    heightmap: Annotated[
        HeightmapSettings, define_field("Import Heightmap", "An elevation file in place of the shape")
    ] = HeightmapSettings()
    masks: Annotated[MaskSettings, define_field("Masks", "What is painted stays")] = MaskSettings()
    landmarks: Annotated[
        tuple[Landmark, ...], Meta(max_length=MAX_LANDMARKS), define_field("Landmarks", "Landforms at chosen places")
    ] = ()
    modifiers: Annotated[
        tuple[Modifier, ...],
        Meta(max_length=MAX_MODIFIERS),
        define_field("Modifiers", "Local changes of the eroded land, applied in order"),
    ] = ()
    settlements: Annotated[SettlementSettings, define_field("Settlements", "Towns and villages, joined by roads")] = (
        SettlementSettings()
    )
    roads: Annotated[RoadSettings, define_field("Roads", "The limits of all roads and paths")] = RoadSettings()
    paths: Annotated[
        tuple[Road, ...],
        Meta(max_length=MAX_PATHS),
        define_field("Paths", "Graded, cleared and painted as the layer Road"),
    ] = ()
    edits: Annotated[
        ManualEditSettings, define_field("Manual Edits", "Sculpting, and instances moved or deleted in Blender")
    ] = ManualEditSettings()
    shape: Annotated[ShapeSettings, define_field("Base Shape", "The land before erosion")] = ShapeSettings()
    mountains: Annotated[MountainSettings, define_field("Mountains", "A range across the land")] = MountainSettings()
    erosion: Annotated[ErosionSettings, define_field("Erosion", "What time and rain do")] = ErosionSettings()
    water: Annotated[WaterSettings, define_field("Water", "Rivers, lakes and sea")] = WaterSettings()
    climate: Annotated[ClimateSettings, define_field("Climate", "Temperature and wind")] = ClimateSettings()
    biomes: Annotated[
        tuple[Biome, ...],
        Meta(min_length=1, max_length=64),
        define_field("Biomes", "Each has its own colors, ground and plants"),
    ] = DEFAULT_BIOMES
    ramps: Annotated[
        tuple[ColorRamp, ...],
        Meta(max_length=128),
        define_field("Color Ramps", "Color ramps for biomes, beside those of the library"),
    ] = ()
    cover: Annotated[LandCoverSettings, define_field("Ground Cover", "Forest, grass and snow")] = LandCoverSettings()
    scatter: Annotated[ScatterSettings, define_field("Scatter", "Trees, bushes and rocks")] = ScatterSettings()
    colors: Annotated[ColorSettings, define_field("Colors", "The terrain's color map")] = ColorSettings()
    planet: Annotated[PlanetSettings, define_field("Planet Curvature", "Curve the scene and the exported meshes")] = (
        PlanetSettings()
    )
    models: Annotated[ModelSettings, define_field("Models", "What stands for each asset in the scene")] = (
        ModelSettings()
    )
    waves: Annotated[WaveSettings, define_field("Water Surface", "The surface of the water")] = WaveSettings()
    look: Annotated[EnvironmentSettings, define_field("Sky and Lighting", "Sun, sky, haze and clouds")] = (
        EnvironmentSettings()
    )
    picture: Annotated[RenderSettings, define_field("Render", "The preview picture")] = RenderSettings()
    export: Annotated[ExportSettings, define_field("Export", "Tile layout and files")] = ExportSettings()
    map: Annotated[MapSettings, define_field("Map", "The printed map")] = MapSettings()

    @property
    def sample_grid(self) -> Grid:
        """The grid of height samples."""
        column_cells = self.grid.samples - 1
        # Round the north-south cell count to a number with many divisors, so that it can be tiled.
        multiple = column_cells // 64 if column_cells % (64 if self.grid.snap_aspect else 256) == 0 else 4
        row_cells = (
            column_cells
            if self.grid.aspect == 1
            else max(round(column_cells * self.grid.aspect / multiple), 2) * multiple
        )
        if self.grid.exact_aspect:
            exact_cells = max(column_cells * self.grid.aspect, MIN_ROW_CELLS)
            tolerance_cells = min(0.99, MAX_ASPECT_ERROR * exact_cells)
            candidates = (row_cells, 4 * round(exact_cells / 4), 2 * round(exact_cells / 2))
            row_cells = next((n for n in candidates if abs(n - exact_cells) <= tolerance_cells), round(exact_cells))
        return Grid(column_cells + 1, row_cells + 1, self.grid.size_m / column_cells)

    @property
    def landscape_scale_m(self) -> float:
        """The length with which landforms scale. Its limits keep the coarse grid between 257 and 1025 samples."""
        span_m = self.sample_grid.span_m
        return min(max(self.erosion.scale_m, span_m / 4), span_m)

    @property
    def tile_counts(self) -> tuple[int, int]:
        """The west-east and north-south height tile counts. Tiles are as square as the divisors allow."""
        tile_columns, grid = self.export.tiles, self.sample_grid
        return tile_columns, find_nearest_divisor(
            grid.rows - 1, tile_columns * (grid.rows - 1) / (grid.columns - 1), 512
        )

    @property
    def instance_tile_m(self) -> float:
        """The width of an instance tile, which defaults to that of a height tile."""
        return self.export.instance_tile_m or self.grid.size_m / self.export.tiles

    @property
    def scatter_layers(self) -> dict[str, ScatterLayerSettings]:
        """The scatter layers by name, in placement order. The three built-in layers are named by asset kind."""
        scatter = self.scatter
        extra_layers = {layer.name: layer for layer in scatter.extra}
        return {"tree": scatter.trees, "rock": scatter.rocks, "bush": scatter.bushes, **extra_layers}

    @property
    def scatter_kinds(self) -> dict[str, str]:
        """The asset kind of each of `scatter_layers`."""
        return {name: getattr(layer, "kind", name) for name, layer in self.scatter_layers.items()}

    def get_layer_keys(self, field_name: str) -> dict[str, str]:
        """Return the dotted key of `field_name` in each of `scatter_layers`, by layer name."""
        tables = ["trees", "rocks", "bushes", *(f"extra.{index}" for index in range(len(self.scatter.extra)))]
        return {name: f"scatter.{table}.{field_name}" for name, table in zip(self.scatter_layers, tables, strict=True)}

    @property
    def has_biomes(self) -> bool:
        """Whether the climate, a landmark or a mask can assign a biome."""
        return self.climate.biomes or bool(self.landmarks) or any(biome.mask for biome in self.biomes)
