"""Freezing in a .blend file, where the stored world is the frozen base or embeds it, so that it is stored once."""

from dataclasses import dataclass

import bpy

from ..core import InputError, Recipe, World
from ..core.frozen import settings as frozen_settings
from ..core.frozen.archive import freeze_world, load_frozen_world
from ..core.storage.world_format import FROZEN_KEY
from ..scene.data import packed_inputs, world_storage
from ..scene.data.stored_names import STORED_WORLD_PATH
from .properties import presets, recipe_binding, version_upgrade


@dataclass(frozen=True)
class FrozenSettings:
    """The panel's settings as they act on the scene's frozen world. Recipes are in the form of `read_recipe`."""

    frozen_recipe: Recipe
    later_indices: dict[str, list[int]]  # Of the panel's entries that were added after freezing, by list.
    effective_recipe: Recipe
    ignored_keys: list[str]

    @property
    def frozen_entry_counts(self) -> dict[str, int]:
        return {name: len(getattr(self.frozen_recipe, name)) for name in self.later_indices}


def is_frozen(scene: bpy.types.Scene) -> bool:
    """Return whether the scene's base is a frozen world: its stored one, or a file that a recipe names."""
    path = scene.landwright.edits.frozen
    return world_storage.has_world(scene) if path == STORED_WORLD_PATH else bool(path)


def is_stored_world_frozen(scene: bpy.types.Scene) -> bool:
    return scene.landwright.edits.frozen == STORED_WORLD_PATH and world_storage.has_world(scene)


def set_frozen(scene: bpy.types.Scene, is_enabled: bool) -> None:
    """Freeze or unfreeze. The recipe holds every edit in both states, so that neither changes anything else."""
    scene.landwright.edits.frozen = STORED_WORLD_PATH if is_enabled else ""


def upgrade_scene(scene: bpy.types.Scene) -> None:
    """Migrate a scene of recipe version 1, and freeze its world, which no later generator can reproduce."""
    if scene.is_editable and version_upgrade.has_version_1_settings(scene):
        version_upgrade.upgrade_settings(scene)
        if world_storage.has_world(scene):
            world_storage.mark_irreproducible(scene)
            set_frozen(scene, True)


def read_frozen_settings(scene: bpy.types.Scene, recipe: Recipe) -> FrozenSettings | None:
    """Compare the panel's `recipe` with the frozen one. Return None unless the scene's stored world is frozen."""
    if not is_stored_world_frozen(scene):
        return None
    stored_recipe = world_storage.load_recipe(scene) or recipe
    frozen_indices = {name: range(count) for name, count in world_storage.get_frozen_entry_counts(scene).items()}
    frozen_recipe = frozen_settings.select_entries(stored_recipe, frozen_indices)
    later_indices = {
        name: frozen_settings.find_later_indices(getattr(recipe, name), getattr(frozen_recipe, name))
        for name in frozen_settings.EXTENSIBLE_LISTS
    }
    # Choosing a preset adds its landmarks, which belong to the terrain that the frozen world ignores.
    later_indices["landmarks"] = [
        index for index in later_indices["landmarks"] if recipe.landmarks[index] not in presets.get_preset_landmarks()
    ]
    later_recipe = frozen_settings.select_entries(recipe, later_indices)
    return FrozenSettings(
        frozen_recipe,
        later_indices,
        frozen_settings.extend_frozen_recipe(frozen_recipe, later_recipe),
        list(frozen_settings.iter_ignored_changes(recipe, frozen_recipe)),
    )


def read_effective_recipe(scene: bpy.types.Scene) -> Recipe:
    """Return `read_recipe` without the changes that a frozen world ignores."""
    recipe = recipe_binding.read_recipe(scene)
    return frozen.effective_recipe if (frozen := read_frozen_settings(scene, recipe)) else recipe


def describe_ignored_changes(frozen: FrozenSettings | None) -> list[str]:
    """Return the message for the changes that the frozen world ignores, or no message."""
    if not (frozen and frozen.ignored_keys):
        return []
    description = frozen_settings.describe_ignored_changes(frozen.ignored_keys, frozen.frozen_recipe)
    return [f"{description} Unfreeze to apply it."]


def load_world_with_base(scene: bpy.types.Scene) -> World:
    """Return the stored world. If it is frozen or irreproducible, its inputs include its frozen base."""
    world = world_storage.load_world(scene)
    needs_base = is_stored_world_frozen(scene) or world_storage.is_irreproducible(scene)
    return freeze_world(world) if needs_base and not world_storage.get_frozen_entry_counts(scene) else world


def attach_frozen_base(scene: bpy.types.Scene, later_recipe: Recipe) -> Recipe:
    """Return the frozen world's runnable recipe, with the active settings and the entries of `later_recipe`."""
    try:
        world = load_world_with_base(scene)
    except InputError as error:
        raise InputError(str(error).replace("Generate it again.", "Unfreeze it, and generate it again.")) from None
    path = packed_inputs.restore_input(world, FROZEN_KEY, world.recipe.edits.frozen)
    frozen_recipe = packed_inputs.restore_recipe(load_frozen_world(path.read_bytes(), "the stored world"))
    return frozen_settings.extend_frozen_recipe(frozen_recipe, later_recipe).changed({FROZEN_KEY: path})
