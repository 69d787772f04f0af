"""The recipe with the decoded content of its input files. They are read first, so that a damaged one costs no time."""

from dataclasses import dataclass, field, replace

from msgspec import structs

from .. import readers
from ..config.file_references import is_elevation_key
from ..config.recipe import Recipe
from ..config.sections.inputs import HeightmapSettings
from ..config.sections.water import WaterSettings
from ..graph import GlobalStage, StageGraph
from ..infrastructure.built_features import BuiltFeatures
from ..numerics.array_types import ArrayRef
from ..raster.grid import Grid
from ..readers.instance_edits import InstanceEdits, read_instance_edits
from ..readers.sculpt_layers import Sculpt, read_sculpt
from ..terrain.imported_sea import ImportedSea, find_imported_sea
from .input_files import InputFile, read_input_files


@dataclass(frozen=True, eq=False)
class WorldInputs:
    recipe: Recipe  # Resolved.
    files: dict[str, InputFile]  # By setting key.
    masks: dict[str, ArrayRef]  # By setting key, at the resolution of their files.
    stamps: dict[str, ArrayRef]  # The heights of the modifiers' files, by setting key.
    imported: ImportedSea | None  # The elevation file.
    sculpt: Sculpt
    instance_edits: InstanceEdits
    region: Grid | None = None  # The window of the grid that is requested; None for all of it.
    # Of a frozen world: its roads and settlements, and how many of the recipe's first paths they include.
    stored_features: BuiltFeatures = field(default_factory=BuiltFeatures)
    stored_path_count: int = 0

    @property
    def grid(self) -> Grid:
        return self.recipe.sample_grid

    @property
    def water(self) -> WaterSettings:
        """The water settings, with the sea that was detected in the elevation file."""
        if self.imported and self.imported.is_detected:
            return structs.replace(self.recipe.water, sea=True, sea_level_m=0.0)
        return self.recipe.water

    @property
    def sea_level_m(self) -> float | None:
        return self.water.sea_level_m if self.water.sea else None

    @property
    def notes(self) -> list[str]:
        if not self.imported:
            return []
        file_name = self.files["heightmap.file"].path.name
        return [f"{file_name}: {self.imported.elevation.import_summary}", *self.imported.notes]

    def without_edits(self) -> "WorldInputs":
        """Return the inputs of the unedited world, from which statistics and instance thresholds are taken."""
        settlements = structs.replace(self.recipe.settlements, sites=())
        recipe = structs.replace(self.recipe, landmarks=(), modifiers=(), paths=(), settlements=settlements)
        return replace(
            self, recipe=recipe, sculpt=Sculpt(), instance_edits=InstanceEdits(), stored_features=BuiltFeatures()
        )


def declare_inputs(graph: StageGraph, recipe: Recipe) -> GlobalStage:
    """Declare the stages that decode the input files. The result of the returned one is a WorldInputs."""
    files, grid = read_input_files(recipe), recipe.sample_grid
    masks = {
        key: graph.add_global(f"read {key}", _read_mask, file)
        for key, file in files.items()
        if key.startswith("masks.") or key.endswith(".mask")
    }
    stamps = {
        key: graph.add_global(f"read {key}", _read_stamp, file)
        for key, file in files.items()
        if is_elevation_key(key) and key != "heightmap.file"
    }
    sculpt = graph.add_global("read sculpt", _read_sculpt, files.get("edits.sculpt"), grid)
    edits = graph.add_global("read edits", _read_instance_edits, files.get("edits.instances"), grid)
    imported = None
    if file := files.get("heightmap.file"):
        elevation = graph.add_global("read heightmap", _read_elevation, file, recipe.heightmap)
        sea_level_m = recipe.water.sea_level_m if recipe.water.sea else None
        imported = graph.add_global("read sea", find_imported_sea, elevation, recipe.heightmap, sea_level_m, grid)

    def collect_inputs(
        imported: ImportedSea | None, sculpt: Sculpt, edits: InstanceEdits, *rasters: ArrayRef
    ) -> WorldInputs:
        mask_values, stamp_values = rasters[: len(mask_keys)], rasters[len(mask_keys) :]
        return WorldInputs(
            recipe, files, dict(zip(mask_keys, mask_values, strict=True)),
            dict(zip(stamp_keys, stamp_values, strict=True)), imported, sculpt, edits,
        )  # fmt: skip

    mask_keys, stamp_keys = list(masks), list(stamps)
    return graph.add_global("read", collect_inputs, imported, sculpt, edits, *masks.values(), *stamps.values())


def _read_stamp(file: InputFile) -> ArrayRef:
    return ArrayRef(_read_elevation(file, HeightmapSettings()).height_m)


def _read_mask(file: InputFile) -> ArrayRef:
    return ArrayRef(readers.read_mask(file.path))


def _read_elevation(file: InputFile, heightmap: HeightmapSettings) -> readers.Elevation:
    return readers.read_elevation(
        file.path, heightmap.range_m, heightmap.byte_order, heightmap.raw_columns, heightmap.encoding
    )


def _read_sculpt(file: InputFile | None, grid: Grid) -> Sculpt:
    return read_sculpt(file.path, grid.size_m) if file else Sculpt()


def _read_instance_edits(file: InputFile | None, grid: Grid) -> InstanceEdits:
    return read_instance_edits(file.path, grid.size_m, {}) if file else InstanceEdits()
