"""Blocking of the files that a loaded recipe names outside its own directory.

Exports and .blend files embed every input, so a recipe from someone else could otherwise copy a private file into them.
"""

import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from ..errors import InputError
from .file_references import get_file_paths
from .sections.root import RecipeSettings


class BlockedPath(str):
    """The value of a file setting that must not be read. Assigning the setting again replaces it with a plain str."""

    outside_path: str  # The file outside the recipe's directory that reading this path would reach.


def block_path(path: str, outside_path: str) -> BlockedPath:
    blocked_path = BlockedPath(path)
    blocked_path.outside_path = outside_path
    return blocked_path


def format_blocked_message(key: str, path: BlockedPath) -> str:
    reference = path if path == path.outside_path else f"{path}, which leads to {path.outside_path},"
    return (
        f"{key}: {reference} is outside the directory of its recipe, and would be copied into the output. "
        "To allow that, pass --allow-outside-files on the command line or allow_outside_files=True to Recipe.load, "
        "or press Allow Outside Files in Blender's Landwright panel."
    )


def get_blocked_paths(recipe: RecipeSettings) -> dict[str, BlockedPath]:
    """Return the blocked file settings of `recipe`, by setting key."""
    return {key: path for key, path in get_file_paths(recipe).items() if isinstance(path, BlockedPath)}


def check_files_allowed(recipe: RecipeSettings) -> None:
    """Raise InputError if `recipe` has a blocked file setting."""
    if blocked_paths := get_blocked_paths(recipe):
        (key, path), *other_items = blocked_paths.items()
        others = "".join(f" This also allows {name}: {other.outside_path}." for name, other in other_items)
        raise InputError(format_blocked_message(key, path) + others)


def find_outside_path(path: str, directory: Path) -> str | None:
    """Return a file outside `directory` that reading the input `path` could reach, or None.

    This follows symbolic links, and covers the input's sidecar files and, for a directory, everything under it.
    """
    # On Windows, merely resolving a UNC path sends the user's credentials to its host.
    if PureWindowsPath(path).drive.startswith("\\\\") and not Path(path).is_relative_to(directory):
        return path
    real_directory, visited_paths = os.path.realpath(directory), set[Path]()
    pending_paths = [*_iter_sidecar_candidates(Path(path)), Path(path)]
    while pending_paths:
        real_path = Path(os.path.realpath(pending_paths.pop()))
        if not real_path.is_relative_to(real_directory):
            return str(real_path)
        if real_path not in visited_paths:
            visited_paths.add(real_path)
            pending_paths += _list_directory(real_path)
    return None


def _iter_sidecar_candidates(path: Path) -> Iterator[Path]:
    """Yield the siblings that share the stem of `path`. A sidecar file replaces or extends the suffix."""
    prefix = path.stem.partition(".")[0].lower() + "."
    return (sibling for sibling in _list_directory(path.parent) if sibling.name.lower().startswith(prefix))


def _list_directory(path: Path) -> list[Path]:
    try:
        return list(path.iterdir())
    except OSError:  # It is a file, or the reader will report it.
        return []
