"""The comparison of a recipe with that of its frozen world."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any

from ..config.file_references import map_file_settings
from ..config.recipe import Recipe
from ..errors import InputError
from ..world import World
from . import settings
from .archive import UNFREEZE_HINT


def _replace_paths_by_digests(recipe: Recipe, inputs: Mapping[str, Any]) -> Recipe:
    """Make recipes comparable by the content of their files. `inputs` has it by `<setting key>/<relative path>`."""

    def compute_digest(key: str, path: str) -> str:
        if not path or key.startswith("edits."):
            return ""
        contents = (content for name, content in inputs.items() if name.startswith(f"{key}/"))
        return " ".join(sorted(hashlib.sha256(content).hexdigest() for content in contents))

    return map_file_settings(recipe, compute_digest)


def find_later_entries(
    recipe: Recipe, inputs: Mapping[str, bytes], frozen: World, resolve: Callable[[Recipe], Recipe]
) -> dict[str, list[int]]:
    """Return, for each of EXTENSIBLE_LISTS, the indices of the entries of `recipe` that `frozen` does not contain.

    Raises InputError if `recipe` changes a setting that `frozen` ignores. `resolve` fills in the settings that derive
    from others, as they are in the recipe of `frozen`.
    """
    frozen_recipe = _replace_paths_by_digests(frozen.recipe, frozen.inputs)
    comparable_recipe = _replace_paths_by_digests(recipe, inputs)
    if keys := list(settings.iter_ignored_changes(comparable_recipe, frozen_recipe)):
        resolved_recipe = _replace_paths_by_digests(resolve(recipe), inputs)
        if keys := [key for key in settings.iter_ignored_changes(resolved_recipe, frozen_recipe) if key in keys]:
            raise InputError(f"{settings.describe_ignored_changes(keys, frozen.recipe)} Undo it, or {UNFREEZE_HINT}.")
    return {
        name: settings.find_later_indices(getattr(comparable_recipe, name), getattr(frozen_recipe, name))
        for name in settings.EXTENSIBLE_LISTS
    }
