"""Find the file of a file setting: on disk if it is still there, otherwise among the bytes in the .blend file."""

import hashlib
import os
from pathlib import Path

from bpy.types import Scene

from ...core import InputError
from ...core.config.file_references import get_file_paths
from ...core.config.outside_files import format_blocked_message
from . import loaded_paths, packed_inputs, world_storage
from .registry import DataBlockRegistry
from .stored_names import SOURCE_PATH_KEY


def find_input_file(scene: Scene, key: str, path: str) -> Path | None:
    """Return the file to read for the setting `key`, whose value in `read_recipe` is `path`, or None if it has none.

    Raises InputError if the setting is blocked.
    """
    if image := packed_inputs.get_input_image(scene, key):
        image_path = packed_inputs.image_to_file(image, key)
        return image_path if os.path.exists(image_path) else _restore_stored_copy(scene, key, path) or image_path
    if not path:
        return None
    if (blocked_path := loaded_paths.get_blocked_paths(scene).get(key)) and blocked_path == path:
        raise InputError(format_blocked_message(key, blocked_path))
    if (absolute_path := loaded_paths.to_absolute_path(path)) and os.path.exists(absolute_path):
        return absolute_path
    return _restore_stored_copy(scene, key, path)


def _restore_stored_copy(scene: Scene, key: str, path: str) -> Path | None:
    """Write the bytes that the scene last read from `path` to a temporary file, and return it."""
    registry = DataBlockRegistry(scene)
    # Match by path, not by key: a mistyped path must fail, and removing a list entry renumbers the later keys.
    if stored_keys := [name for name, value in world_storage.get_source_paths(scene).items() if value == path]:
        world, stored_key = world_storage.load_world(scene), key if key in stored_keys else stored_keys[0]
        if stored_path := get_file_paths(world.recipe).get(stored_key):
            return packed_inputs.restore_input(world, stored_key, stored_path)
    # A wave image takes effect without Generate, so the world may lack it. Its texture is an equivalent normal map.
    if key == "waves.image" and is_wave_source(registry, path):
        return packed_inputs.image_to_file(registry.get("image Waves"), key)
    return None


def compute_path_digest(path: str) -> str:
    """Return a value that identifies `path` in the .blend file without revealing it."""
    return path and hashlib.sha256(os.fsencode(path)).hexdigest()


def is_wave_source(registry: DataBlockRegistry, path: str) -> bool:
    """Return whether the wave texture was made from `path`. Files with world format 1 store the path itself."""
    return (registry.get("image Waves") or {}).get(SOURCE_PATH_KEY) in (compute_path_digest(path), path)
