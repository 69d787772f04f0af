"""The inputs of a frozen world: the stored world, and those edits of the recipe that it does not contain yet."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import structs

from ..config.file_references import map_file_settings
from ..config.outside_files import check_files_allowed
from ..config.recipe import Recipe
from ..ecology.instance_edits import reapply_instance_edits
from ..frozen import settings
from ..frozen.archive import load_frozen_world
from ..frozen.recipe_check import find_later_entries
from ..graph import Executor, StageGraph
from ..numerics.array_types import ArrayRef, FloatArray
from ..raster.grid import Grid
from ..raster.resampling import resize_to_grid
from ..readers import read_mask
from ..readers.instance_edits import InstanceEdits, read_instance_edits
from ..readers.sculpt_layers import Sculpt, read_sculpt
from ..storage.world_format import FROZEN_KEY
from ..terrain.modifiers.sculpt import sum_sculpt_layers
from ..world import World
from .input_files import InputFile, flatten_input_files, read_input_files
from .recipe_resolution import resolve_mesh_step, resolve_recipe
from .world_inputs import WorldInputs, declare_inputs


@dataclass(frozen=True, eq=False)
class FrozenBase:
    world: World  # Without the instances that were placed by hand, which the recipe places again.
    sculpt: Sculpt  # The sculpt that `world` contains.
    clearing: ArrayRef | None  # The clearing mask that it contains, at the resolution of its file.


@dataclass(frozen=True, eq=False)
class FrozenInputs:
    base: FrozenBase
    inputs: WorldInputs
    later_indices: dict[str, list[int]]  # Of the entries of the recipe's lists that `base` does not contain.
    sculpt_offset_m: FloatArray | None  # What the sculpt adds to the stored heights. None if nothing.
    clearing_change: FloatArray | None  # The absolute difference from the frozen clearing mask. None if zero.

    @property
    def has_surface_edits(self) -> bool:
        return any(self.later_indices.values()) or not (self.sculpt_offset_m is None and self.clearing_change is None)

    @property
    def later_inputs(self) -> WorldInputs:
        """The inputs with only the later landmarks, modifiers and paths, the frozen locks, and the stored sea."""
        later_indices = self.later_indices["modifiers"]
        modifier_indices = [
            index
            for index, modifier in enumerate(self.inputs.recipe.modifiers)
            if modifier.kind == "lock" and index not in later_indices
        ] + later_indices
        recipe = settings.select_entries(self.inputs.recipe, self.later_indices | {"modifiers": modifier_indices})
        sea_level_m = self.base.world.sea_level_m
        water = structs.replace(recipe.water, sea=sea_level_m is not None, sea_level_m=sea_level_m or 0.0)

        def renumber_rasters(rasters: dict[str, ArrayRef], name: str) -> dict[str, ArrayRef]:
            return {
                f"modifiers.{later_index}.{name}": raster
                for later_index, index in enumerate(modifier_indices)
                if (raster := rasters.get(f"modifiers.{index}.{name}"))
            }

        land = {key: mask for key, mask in self.inputs.masks.items() if key == "masks.land"}
        return replace(
            self.inputs,
            recipe=structs.replace(recipe, water=water),
            masks=renumber_rasters(self.inputs.masks, "mask") | land,
            stamps=renumber_rasters(self.inputs.stamps, "file"),
        )

    @property
    def z_transform(self) -> tuple[float, float]:
        """The scale and translation that follow those of the frozen sculpt."""
        (frozen_scale, frozen_m), (scale, translation_m) = self.base.sculpt.z_transform, self.inputs.sculpt.z_transform
        return scale / frozen_scale, translation_m - frozen_m * (scale / frozen_scale)


def read_frozen_inputs(reader: Executor, recipe: Recipe, base_reader: Executor) -> FrozenInputs:
    """Raises InputError if `recipe` changes a setting that its frozen world ignores."""
    check_files_allowed(recipe)
    files, graph = read_input_files(recipe), StageGraph()
    base: FrozenBase = base_reader.run(graph, graph.add_global("read frozen", _read_base, files[FROZEN_KEY]))
    later_indices = find_later_entries(recipe, flatten_input_files(files), base.world, resolve_recipe)
    effective_recipe = settings.reset_ignored_settings(recipe, base.world.recipe)
    paths = {key: str(file.path) for key, file in files.items()}
    recipe = resolve_mesh_step(map_file_settings(effective_recipe, lambda key, _: paths.get(key, "")))
    graph = StageGraph()
    # The stored heights replace the elevation file.
    unimported_recipe = structs.replace(recipe, heightmap=structs.replace(recipe.heightmap, file=""))
    inputs = reader.run(graph, declare_inputs(graph, unimported_recipe))
    grid, clearing = inputs.grid, inputs.masks.get("masks.clearing")
    return FrozenInputs(
        base,
        replace(inputs, recipe=recipe, files=files),
        later_indices,
        _compute_sculpt_difference(inputs.sculpt, base.sculpt, grid),
        _compare_clearings(clearing, base.clearing, grid),
    )


def _compute_sculpt_difference(sculpt: Sculpt, frozen_sculpt: Sculpt, grid: Grid) -> FloatArray | None:
    offset_m, frozen_m = (sum_sculpt_layers(one.layers, grid) if one.layers else 0.0 for one in (sculpt, frozen_sculpt))
    difference_m = np.asarray(offset_m - frozen_m, np.float32) * frozen_sculpt.z_transform[0]
    return difference_m if difference_m.any() else None


def _compare_clearings(mask: ArrayRef | None, frozen_mask: ArrayRef | None, grid: Grid) -> FloatArray | None:
    values, frozen_values = (resize_to_grid(one.values, grid, grid) if one else 0.0 for one in (mask, frozen_mask))
    difference = np.abs(np.asarray(values - frozen_values, np.float32))
    return difference if difference.any() else None


def _read_base(file: InputFile) -> FrozenBase:
    world = load_frozen_world(file.files[file.path.name], str(file.path))
    with tempfile.TemporaryDirectory() as directory:

        def extract_input(key: str) -> Path | None:
            for embedded_path, content in world.inputs.items():
                if embedded_path.startswith(f"{key}/"):
                    (path := Path(directory, Path(embedded_path).name)).write_bytes(content.data)
                    return path
            return None

        if path := extract_input("edits.instances"):
            edits = read_instance_edits(path, world.grid.size_m, world.assets)
            world = reapply_instance_edits(world, edits, InstanceEdits())
        sculpt = read_sculpt(path, world.grid.size_m) if (path := extract_input("edits.sculpt")) else Sculpt()
        return FrozenBase(
            world, sculpt, ArrayRef(read_mask(path)) if (path := extract_input("masks.clearing")) else None
        )
