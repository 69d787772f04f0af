"""Convert the scene's settings, images, curves and manual edits into inputs for the core."""

from pathlib import Path

import bpy

from ..core import InputError, Recipe
from ..core.config import file_references
from ..core.config.sections.roads import Road
from ..core.exporters.formats.tiff import encode_float_tiff
from ..core.frozen.settings import is_ignored, select_entries
from ..core.storage.world_format import FROZEN_KEY
from ..scene.data import input_lookup, packed_inputs
from ..scene.data.stored_names import STORED_WORLD_PATH
from ..scene.readback import mesh_to_heightmap
from . import frozen_world, modifier_stack, pending_edits
from .properties import control_objects, recipe_binding


def resolve_blender_path(path: str) -> Path:
    """Return the absolute form of a Blender `path`, in which the prefix `//` is the directory of the .blend file."""
    if not path.strip():
        raise InputError("The path is empty. Choose a file or directory.")
    if path.startswith("//") and not bpy.data.is_saved:
        raise InputError(
            f"{path} is relative to the .blend file, which is not saved yet. Save it, or use an absolute path."
        )
    return Path(bpy.path.abspath(path)).expanduser().absolute()


def collect_recipe(scene: bpy.types.Scene, *, is_unfrozen: bool = False) -> Recipe:
    """Return the scene's recipe in a form that the worker process can run.

    Images, the base mesh and pending mesh edits are written to temporary files, and curves become polylines.
    Changes that a frozen world ignores are left out, unless `is_unfrozen` asks for the recipe without that world.
    """
    bpy.context.view_layer.update()
    modifier_stack.sync_entries(scene)  # The keys of their masks must have the same indices as the recipe.
    settings = scene.landwright
    frozen = None if is_unfrozen else frozen_world.read_frozen_settings(scene, recipe_binding.read_recipe(scene))

    def resolve_input_path(key: str, path: str) -> str:
        if (frozen and is_ignored(key)) or (key == FROZEN_KEY and (is_unfrozen or path == STORED_WORLD_PATH)):
            return ""
        return path and str(input_lookup.find_input_file(scene, key, path) or resolve_blender_path(path))

    base_recipe: Recipe = file_references.map_file_settings(
        recipe_binding.read_recipe(scene, include_base_mesh=False), resolve_input_path
    )
    path_entries = [entry for entry in settings.paths if recipe_binding.read_entry(entry, Road) is not None]
    if frozen:
        base_recipe = select_entries(base_recipe, frozen.later_indices)
        path_entries = [path_entries[index] for index in frozen.later_indices["paths"]]
    overrides: dict[str, object] = {
        "paths": [
            (recipe_binding.read_entry(entry, Road) or {}) | {"points_m": points_m.tolist()}
            for entry in path_entries
            for points_m in control_objects.curve_to_polylines(entry.handle)
        ]
    }
    if not frozen and (mesh_object := settings.heightmap.mesh):
        content = encode_float_tiff(*mesh_to_heightmap.rasterize_blockout(mesh_object, base_recipe.grid.size_m))
        overrides["heightmap.file"] = packed_inputs.write_temporary_file("heightmap.file", "mesh.tif", content)
    recipe = base_recipe.changed(overrides)
    return pending_edits.add_pending_edits(scene, frozen_world.attach_frozen_base(scene, recipe) if frozen else recipe)
