"""Whether a setting acts on the scene's world, and with which value. Quick enough for each field of each redraw."""

import math
from typing import Any, cast

import bpy

from ..core import InputError, Recipe
from ..core.config.derived_settings import derive_shape_overrides
from ..core.config.file_types import NORMALIZED_HEIGHTS_TEXT
from ..core.config.inactive_settings import get_inactive_reason
from ..core.config.schema import Setting
from ..core.frozen.settings import is_ignored
from ..scene.data import world_storage
from ..scene.nodes.uniforms import get_uniform
from ..scene.readback.mesh_to_heightmap import MIN_UNSCALED_WIDTH_M
from . import frozen_world

FROZEN_REASON = "The world is frozen"


class _SettingsView:
    """A property group as a recipe section: a file setting is also set by its image, or by the blockout mesh.

    Unlike `read_recipe`, it reads only what is asked for, and works while a setting is invalid.
    """

    has_biomes = Recipe.has_biomes

    def __init__(self, group: Any) -> None:
        self._group = group

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._group, name)
        if isinstance(value, bpy.types.PropertyGroup):
            return _SettingsView(value)
        if isinstance(value, bpy.types.bpy_prop_collection):
            return [_SettingsView(entry) for entry in value]
        if value == "":
            data_block = getattr(self._group, "mesh" if name == "file" else f"{name}_image", None)
            return "data-block.tif" if data_block else ""
        return value


def _get_blockout_reason(mesh_object: bpy.types.Object, key: str) -> str:
    if key == "grid.size_m":
        return "Set by the blockout mesh" if mesh_object.dimensions.x >= MIN_UNSCALED_WIDTH_M else ""
    return "" if key == "heightmap.scale" else "Not with a blockout mesh"


def _get_elevation_file_reason(scene: bpy.types.Scene, key: str) -> str:
    """Only the worker reads the file, so its units and size are inferred from the world that it last gave."""
    settings = scene.landwright.heightmap
    try:
        recipe = world_storage.load_recipe(scene)
    except InputError:
        return ""
    if not recipe or (recipe.heightmap.file, recipe.heightmap.encoding) != (settings.file, settings.encoding):
        return ""
    is_normalized = any(NORMALIZED_HEIGHTS_TEXT in note for note in world_storage.get_notes(scene))
    width_m = get_uniform(scene, "cell_m", 0.0) * (round(1 / get_uniform(scene, "pixel", [1.0])[0]) - 1)
    has_extent = not math.isclose(width_m, recipe.grid.size_m, rel_tol=1e-5)
    reasons = {
        "grid.size_m": "Set by the heightmap" * has_extent,
        "heightmap.scale": "The file has no size of its own" * (is_normalized and not has_extent),
        "heightmap.range_m": "The file is in meters" * (not is_normalized),
    }
    return reasons.get(key, "")


def _get_import_reason(scene: bpy.types.Scene, key: str) -> str:
    """Return why the content of the blockout mesh or the elevation file makes `key` inactive, or ""."""
    settings = scene.landwright.heightmap
    if not ((settings.mesh or settings.file) and key.startswith(("heightmap.", "grid.size_m"))):
        return ""
    return _get_blockout_reason(settings.mesh, key) if settings.mesh else _get_elevation_file_reason(scene, key)


def get_setting_reason(scene: bpy.types.Scene, group: Any, setting: Setting, key: str) -> str:
    """Return why the setting `key` of the property group `group` has no effect, or "" if it has one."""
    if is_ignored(key) and frozen_world.is_frozen(scene):
        return FROZEN_REASON
    if reason := get_inactive_reason(cast(Recipe, _SettingsView(scene.landwright)), key) or _get_import_reason(
        scene, key
    ):
        return reason
    return "" if setting.is_enabled(_SettingsView(group)) else f"Only {setting.enable_condition}"


def get_overriding_value(scene: bpy.types.Scene, key: str) -> Any:
    """Return the value that the generator uses for `key` if that is not the property's, else None."""
    value = derive_shape_overrides(cast(Recipe, _SettingsView(scene.landwright))).get(key)
    return None if value is None or value == scene.landwright.path_resolve(key) else value
