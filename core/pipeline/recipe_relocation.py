"""Preparation of a recipe for a new directory, from which it must load without `allow_outside_files`."""

import os
from pathlib import Path

from ..config.file_references import get_file_paths, map_file_settings
from ..config.outside_files import BlockedPath, find_outside_path, format_blocked_message
from ..config.recipe import Recipe
from ..errors import InputError
from . import input_files


def relocate_recipe(recipe: Recipe, recipe_path: Path) -> dict[str, bytes]:
    """Return the content of `recipe_path` and of the allowed inputs outside its directory, by relative path.

    Inputs inside the directory get relative paths. Blocked and missing inputs outside it keep absolute ones.
    """
    directory, input_directory = recipe_path.absolute().parent, f"{recipe_path.stem} {input_files.INPUT_DIRECTORY}"
    new_paths, copied_paths = {}, {}
    for key, path in get_file_paths(recipe).items():
        if not find_outside_path(path, directory):
            if isinstance(path, BlockedPath):  # Loading the new recipe would allow it.
                raise InputError(format_blocked_message(key, path))
            real_path = Path(os.path.realpath(Path(path).parent), Path(path).name)
            new_paths[key] = Path(os.path.relpath(real_path, os.path.realpath(directory))).as_posix()
        elif not isinstance(path, BlockedPath) and os.path.exists(path):
            copied_paths[key], new_paths[key] = path, f"{input_directory}/{key}/{Path(path).name}"
    copied_inputs = input_files.read_input_files(map_file_settings(recipe, lambda key, _: copied_paths.get(key, "")))
    files = {
        f"{input_directory}/{embedded_path}": content
        for embedded_path, content in input_files.flatten_input_files(copied_inputs).items()
    }
    relocated_recipe = map_file_settings(recipe, lambda key, path: new_paths.get(key, path))
    return files | {recipe_path.name: relocated_recipe.to_toml().encode()}
