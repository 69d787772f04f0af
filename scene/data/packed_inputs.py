"""Recipe inputs that are packed into the .blend file as images: painted masks and manual edits."""

import hashlib
import re
import zlib
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Scene

from ...core import InputError, Recipe, World
from ...core.config.file_references import map_file_settings
from ...core.config.schema import get_section_schema
from ...core.config.sections.inputs import MaskSettings
from ...core.numerics.array_types import FloatArray
from ...core.storage.atomic_write import write_file_atomically
from .registry import DataBlockRegistry
from .stored_names import CONTENT_CHECKSUM_KEY

SUFFIX_BY_FORMAT = {"OPEN_EXR": ".exr", "TIFF": ".tif", "JPEG": ".jpg", "TARGA": ".tga", "WEBP": ".webp"}
EDIT_FILE_NAMES = {"edits.sculpt": "sculpt.tif", "edits.instances": "instances.json"}


def resolve_setting_key(scene: Scene, key: str) -> tuple[Any, str]:
    """Return the property group and the property name of the dotted setting `key`. List indices are zero-based."""
    group_path, _, name = key.rpartition(".")
    return scene.landwright.path_resolve(re.sub(r"\.(\d+)", r"[\1]", group_path)), name


def get_input_image(scene: Scene, key: str) -> Image | None:
    """Return the image assigned to the file setting `key`, or None."""
    try:
        group, name = resolve_setting_key(scene, key)
    except ValueError:  # The key indexes an empty collection, which represents the default list.
        return None
    return getattr(group, f"{name}_image", None)


def list_mask_settings(scene: Scene) -> list[tuple[Any, str]]:
    """Return the property group and property name of the terrain, biome, modifier and scatter mask settings."""
    settings, scatter = scene.landwright, scene.landwright.scatter
    groups = (*settings.biomes, *settings.modifiers, scatter.trees, scatter.bushes, scatter.rocks, *scatter.extra)
    return [(settings.masks, name) for name in get_section_schema(MaskSettings)] + [(group, "mask") for group in groups]


def list_mask_images(scene: Scene) -> list[Image]:
    """Return the images assigned to the settings of `list_mask_settings`."""
    return [image for group, name in list_mask_settings(scene) if (image := getattr(group, f"{name}_image"))]


def read_gray_pixels(image: Image) -> FloatArray:
    """Return the brightest color channel of `image`, including unsaved strokes. Row 0 is the bottom."""
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return np.asarray(np.maximum.reduce([pixels[..., channel] for channel in range(min(image.channels, 3))]))


def get_image_fingerprint(image: Image) -> str:
    """Return a string that changes when the pixels of `image` change, without reading them."""
    return f"{image.name} {image.packed_file.size if image.packed_file else image.filepath}{'*' * image.is_dirty}"


def pack_unsaved_pixels(image: Image) -> None:
    """Pack `image` if it has unsaved pixels, which Blender would otherwise discard when it saves the file."""
    if image.is_dirty or (image.source == "GENERATED" and not image.packed_file):
        image.pack()


def _write_temporary_files(key: str, files: Mapping[str, bytes]) -> Path:
    """Write `files`, by relative path, under Blender's temporary directory, and return their common directory.

    The directory is content-addressed and its files are never overwritten, because a worker may be reading them.
    """
    digest = hashlib.sha256()
    for relative_path, content in sorted(files.items()):
        digest.update(f"{relative_path}\0{len(content)}\0".encode())
        digest.update(content)
    directory = Path(bpy.app.tempdir, "landwright", digest.hexdigest()[:16], key)
    for relative_path, content in files.items():
        if not (directory / relative_path).exists():
            write_file_atomically(directory / relative_path, content)
    return directory


def write_temporary_file(key: str, file_name: str, content: bytes) -> Path:
    """Write `content` under Blender's temporary directory, which is deleted on exit, and return the path."""
    return _write_temporary_files(key, {file_name: content}) / file_name


def restore_input(world: World, key: str, path: str) -> Path:
    """Write the files that `world` embeds for the setting `key` to a temporary directory, and return the new `path`."""
    files = {
        embedded_path.removeprefix(f"{key}/"): content.tobytes()
        for embedded_path, content in world.inputs.items()
        if embedded_path.startswith(f"{key}/")
    }
    return _write_temporary_files(key, files) / PureWindowsPath(path).name


def restore_recipe(world: World) -> Recipe:
    """Return a runnable recipe of the stored `world`: its file settings name temporary copies of `world.inputs`."""
    recipe: Recipe = map_file_settings(world.recipe, lambda key, path: path and str(restore_input(world, key, path)))
    return recipe


def image_to_file(image: Image, key: str) -> Path:
    """Return the path of a file with the content of `image`: its source file, or a temporary file if it is packed."""
    try:
        pack_unsaved_pixels(image)
    except RuntimeError as error:
        raise InputError(f"{key}: cannot read the image {image.name}. {error}") from None
    if not image.packed_file:
        return Path(bpy.path.abspath(image.filepath, library=image.library))
    file_name = EDIT_FILE_NAMES.get(key) or key.rpartition(".")[2] + SUFFIX_BY_FORMAT.get(image.file_format, ".png")
    return write_temporary_file(key, file_name, image.packed_file.data)


def release_image(group: Any, name: str, discard: bool = False) -> None:
    """Unassign the image of the setting `name`, and remove the image if it has no other users.

    An image that contains the user's work is kept with a fake user instead, unless `discard` is true.
    """
    if image := getattr(group, f"{name}_image"):
        setattr(group, f"{name}_image", None)
        is_unmodified = (
            image.packed_file
            and not image.is_dirty
            and image.get(CONTENT_CHECKSUM_KEY) == _compute_checksum(image.packed_file.data)
        )
        if not (is_unmodified or discard):
            image.name = image.name.lstrip(".")
            pack_unsaved_pixels(image)
            image.use_fake_user = True
        elif not image.users:
            bpy.data.images.remove(image)


def _compute_checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def pack_input(scene: Scene, key: str, image_name: str, content: bytes, suffix: str) -> Image:
    """Pack `content` into a new image and assign it to the setting `key`, replacing the previous image or path."""
    group, name = resolve_setting_key(scene, key)
    release_image(
        group, name, discard=key in EDIT_FILE_NAMES
    )  # Edit files are cumulative, so the old one is redundant.
    image = DataBlockRegistry.set_image_content(
        bpy.data.images.new(image_name, 1, 1), content, image_name.lstrip(".") + suffix
    )
    if key not in EDIT_FILE_NAMES:
        image[CONTENT_CHECKSUM_KEY] = _compute_checksum(content)
    setattr(group, f"{name}_image", image)
    setattr(group, name, "")
    return image
