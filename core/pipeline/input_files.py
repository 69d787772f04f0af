"""Reading of the input files that a recipe references, and bundling of them with the recipe."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from ..config.file_references import get_file_paths, is_elevation_key, map_file_settings, validate_embedded_inputs
from ..config.file_types import ELEVATION_SUFFIXES, SIDECAR_SUFFIXES
from ..config.recipe import Recipe
from ..errors import InputError
from ..numerics.array_types import IntArray
from ..readers import list_elevation_files, read_image_size

INPUT_DIRECTORY = "inputs"


@dataclass(frozen=True)
class InputFile:
    """A snapshot of an input file. Its content is part of the cache key of the stages that read it."""

    path: Path
    files: dict[str, bytes]  # Content by path relative to the parent of `path`, including tiles and sidecar files.

    @classmethod
    def from_path(cls, file_path: str, is_elevation: bool = False) -> "InputFile":
        path = Path(file_path)
        if path.name in ("", ".."):
            raise InputError(f"Cannot read {path}: the path must end in the name of a file or directory.")
        prefix = f"{path.name}/" if path.is_dir() else ""
        file_paths = list_elevation_files(path) if is_elevation else [path]
        try:
            return cls(path, {prefix + file.name: file.read_bytes() for file in file_paths})
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_input_files(recipe: Recipe) -> dict[str, InputFile]:
    """Read the input files of `recipe`, by setting key. Image headers are probed first, to reject oversized files."""
    for key, path in get_file_paths(recipe).items():
        if is_elevation_key(key):  # Its reader checks its size and its suffixes.
            continue
        if key not in ("edits.instances", "edits.frozen"):
            read_image_size(Path(path))
        validate_embedded_inputs(recipe, [f"{key}/{Path(path).name}"])
    files = {key: InputFile.from_path(path, is_elevation_key(key)) for key, path in get_file_paths(recipe).items()}
    validate_embedded_inputs(recipe, flatten_input_files(files))
    return files


def bundle_recipe(
    recipe: Recipe, embedded_inputs: dict[str, bytes], recipe_file_name: str, input_directory: str = INPUT_DIRECTORY
) -> dict[str, bytes]:
    """Return the content of the recipe file and its input files, by relative path.

    `embedded_inputs` is keyed by `<setting key>/<relative path>`. The recipe's paths are moved to `input_directory`.
    """
    relocated_recipe = map_file_settings(
        recipe, lambda key, path: path and f"{input_directory}/{key}/{Path(path).name}"
    )
    input_contents = {f"{input_directory}/{path}": content for path, content in sorted(embedded_inputs.items())}
    return input_contents | {recipe_file_name: relocated_recipe.to_toml().encode()}


def find_obsolete_inputs(directory: Path, bundled_paths: Collection[str]) -> list[str]:
    """Return the tiles and sidecar files of an earlier bundle in `directory` that would be read with the new ones."""
    obsolete_paths = set()
    for parent in {PurePosixPath(path).parent for path in bundled_paths}:
        if is_elevation_key(parent.parent.name):
            prefixes, suffixes = ("",), (*ELEVATION_SUFFIXES, *SIDECAR_SUFFIXES)
        elif is_elevation_key(parent.name):
            stems = (path.stem for path in map(PurePosixPath, bundled_paths) if path.parent == parent)
            prefixes, suffixes = (f"{min(stems, key=len).lower()}.",), SIDECAR_SUFFIXES
        else:
            continue
        for path in (directory / parent).glob("*"):
            if path.name.lower().startswith(prefixes) and path.name.lower().endswith(suffixes) and path.is_file():
                obsolete_paths.add(str(parent / path.name))
    return sorted(obsolete_paths.difference(bundled_paths))


def embed_input_files(input_files: dict[str, InputFile]) -> dict[str, IntArray]:
    """Return the value of `World.inputs` for `input_files`."""
    return {path: np.frombuffer(content, np.uint8) for path, content in flatten_input_files(input_files).items()}


def flatten_input_files(input_files: dict[str, InputFile]) -> dict[str, bytes]:
    """Return the content of `input_files` and their sidecar files, keyed by `<setting key>/<relative path>`."""
    return {
        f"{key}/{name}": content
        for key, input_file in input_files.items()
        for name, content in input_file.files.items()
    }
