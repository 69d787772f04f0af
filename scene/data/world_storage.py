"""Store the World archive in the .blend file, packed into hidden images, which the undo system does not copy.

Live mode appends patches to the archive, each in an image of its own. They are merged into it before a file is saved.
"""

import contextlib
import io
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import bpy
import msgspec

from ...core import InputError, Recipe, World
from ...core.config.file_references import get_file_paths, map_file_settings
from ...core.patches.world_patch import apply_stored_patch
from ...core.visualization.render_data import SceneChecksums
from ...core.visualization.scene_payload import ScenePayload
from . import mesh_checksums
from .registry import DataBlockRegistry
from .stored_names import (
    BASE_REVISION_KEY,
    FROZEN_ENTRY_COUNTS_KEY,
    HAS_CONTROL_CHECKSUMS_KEY,
    IS_IRREPRODUCIBLE_KEY,
    IS_PARTLY_BUILT_KEY,
    IS_RENDER_DATA_STALE_KEY,
    NOTES_KEY,
    PART_COUNT_KEY,
    PATCH_COUNT_KEY,
    RECIPE_KEY,
    REGISTRY_KEY,
    RENDER_DATA_CHECKSUM_KEY,
    REVISION_KEY,
    STORED_WORLD_PATH,
)

PART_BYTES = 1 << 30  # A packed file must be smaller than 2 GB, so the archive is split into parts.
MAX_PATCH_COUNT, MAX_PATCH_BYTES = 32, 200e6  # Beyond the first patch, which may hold many edits.


def _get_part_role(part_index: int) -> str:
    return f"world {part_index}" if part_index else "world"


def mark_stale(registry: DataBlockRegistry) -> None:
    """Mark the stored world as stale until `save_world`, because a partly built scene does not match it."""
    if image := registry.get("world"):
        image[IS_PARTLY_BUILT_KEY] = True


def _get_patch_role(patch_index: int) -> str:
    return f"patch {patch_index}"


def _remove_images(registry: DataBlockRegistry, roles: list[str]) -> None:
    bpy.data.batch_remove([image for role in roles if (image := registry.scene[REGISTRY_KEY].pop(role))])


def _store_archive(registry: DataBlockRegistry, world_archive: bytes, revision: str) -> None:
    offsets = range(0, len(world_archive), PART_BYTES)
    for part_index, offset in enumerate(offsets):
        name = "Landwright World" + f" {part_index}" * bool(part_index)
        registry.pack_image(
            _get_part_role(part_index), f".{name}", world_archive[offset : offset + PART_BYTES], f"{name}.npz"
        )
    _remove_images(registry, registry.list_roles("world ")[len(offsets) - 1 :] + registry.list_roles("patch "))
    image = registry.get("world")
    image[PART_COUNT_KEY], image[PATCH_COUNT_KEY], image[BASE_REVISION_KEY] = len(offsets), 0, revision


def _store_patch(registry: DataBlockRegistry, payload: ScenePayload) -> None:
    image = registry.get("world")
    if any(base.revision == image[BASE_REVISION_KEY] for base in payload.content.bases):  # It supersedes the others.
        _remove_images(registry, registry.list_roles("patch "))
        image[PATCH_COUNT_KEY] = 0
    name = f"Landwright Patch {image[PATCH_COUNT_KEY]}"
    registry.pack_image(_get_patch_role(image[PATCH_COUNT_KEY]), f".{name}", payload.world_archive, f"{name}.bin")
    image[PATCH_COUNT_KEY] += 1


def _list_patch_images(scene: bpy.types.Scene) -> list[bpy.types.Image]:
    registry = DataBlockRegistry(scene)
    patch_count = (registry.get("world") or {}).get(PATCH_COUNT_KEY, 0)
    return [registry.get(_get_patch_role(index)) for index in range(patch_count)]


def has_patches(scene: bpy.types.Scene) -> bool:
    return bool(_list_patch_images(scene))


def _has_lost_patch(scene: bpy.types.Scene) -> bool:
    """Undo frees the patches made since its step, but keeps the archive's image if no step recorded a change to it."""
    return None in _list_patch_images(scene)


def get_revision(scene: bpy.types.Scene) -> str:
    """Return the `WorldChecksums.revision` of the stored world, or "" if it is unknown."""
    if _has_lost_patch(scene):
        return ""
    return str((DataBlockRegistry(scene).get("world") or {}).get(REVISION_KEY, ""))


def list_patch_bases(scene: bpy.types.Scene) -> list[str]:
    """Return the revisions that the next patch must apply to. That of the archive makes it replace the others."""
    later_sizes = [image.packed_file.size for image in _list_patch_images(scene)[1:] if image and image.packed_file]
    should_merge = len(later_sizes) >= MAX_PATCH_COUNT or sum(later_sizes) > MAX_PATCH_BYTES
    return [get_revision(scene), *[DataBlockRegistry(scene).get("world")[BASE_REVISION_KEY]] * should_merge]


def merge_patches(registry: DataBlockRegistry, world: World) -> None:
    """Replace the archive and its patches with one archive of `world`, which is the result of `load_world`."""
    world.save(file := io.BytesIO())
    _store_archive(registry, file.getvalue(), get_revision(registry.scene))


def store_render_data_checksum(registry: DataBlockRegistry, checksums: SceneChecksums) -> None:
    """Record that the scene has the render data of the world with `checksums`."""
    registry.get("world")[RENDER_DATA_CHECKSUM_KEY] = checksums.render_data
    registry.get("world")[IS_RENDER_DATA_STALE_KEY] = False


def is_render_data_stale(scene: bpy.types.Scene) -> bool:
    """Return whether live mode has yet to update the camera, the distant terrain and the water's maps."""
    return bool((DataBlockRegistry(scene).get("world") or {}).get(IS_RENDER_DATA_STALE_KEY))


def save_world(registry: DataBlockRegistry, payload: ScenePayload) -> None:
    """Store `payload.world_archive` in the scene, and record the meshes as unedited."""
    checksums = payload.content.checksums
    if payload.content.bases:
        _store_patch(registry, payload)
    else:
        _store_archive(registry, payload.world_archive, checksums.revision)
    if payload.content.render_data:
        store_render_data_checksum(registry, checksums)
    image = registry.get("world")
    image[REVISION_KEY] = checksums.revision
    image[IS_RENDER_DATA_STALE_KEY] = image[RENDER_DATA_CHECKSUM_KEY] != checksums.render_data
    for key in (IS_PARTLY_BUILT_KEY, IS_IRREPRODUCIBLE_KEY, FROZEN_ENTRY_COUNTS_KEY):
        image.pop(key, None)
    # The panel reads the notes and the recipe on every redraw, so they are also stored outside the archive.
    image[NOTES_KEY] = "\n".join(payload.world.notes)
    store_recipe(registry.scene, payload.world.recipe)
    mesh_checksums.store_checksums(registry)


def store_recipe(scene: bpy.types.Scene, recipe: Recipe) -> None:
    """Record `recipe` as the panel settings that produced the stored world, for `is_stale`."""
    image = DataBlockRegistry(scene).get("world")
    image[RECIPE_KEY] = msgspec.json.encode(recipe.to_document()).decode()
    image[HAS_CONTROL_CHECKSUMS_KEY] = True


def mark_irreproducible(scene: bpy.types.Scene) -> None:
    """Record, until `save_world`, that the current generator does not give the stored world from its recipe."""
    DataBlockRegistry(scene).get("world")[IS_IRREPRODUCIBLE_KEY] = True


def is_irreproducible(scene: bpy.types.Scene) -> bool:
    return IS_IRREPRODUCIBLE_KEY in DataBlockRegistry(scene).get("world")


def store_frozen_entry_counts(scene: bpy.types.Scene, counts_by_list: dict[str, int]) -> None:
    """Record that the stored world embeds a frozen base, which contains so many of each list's first entries."""
    DataBlockRegistry(scene).get("world")[FROZEN_ENTRY_COUNTS_KEY] = counts_by_list


def get_frozen_entry_counts(scene: bpy.types.Scene) -> dict[str, int]:
    """Return the value of `store_frozen_entry_counts`, or an empty dict if the stored world is its own base."""
    return dict(DataBlockRegistry(scene).get("world").get(FROZEN_ENTRY_COUNTS_KEY, {}))


def has_control_checksums(scene: bpy.types.Scene) -> bool:
    """Return whether the stored recipe represents curves and the blockout by checksums, which format 1 does not."""
    return has_world(scene) and HAS_CONTROL_CHECKSUMS_KEY in DataBlockRegistry(scene).get("world")


def has_world(scene: bpy.types.Scene) -> bool:
    return DataBlockRegistry(scene).get("world") is not None


def is_complete(scene: bpy.types.Scene) -> bool:
    """Return whether the last scene build ran to its end."""
    image = DataBlockRegistry(scene).get("world")
    return bool(image and image[RECIPE_KEY] and IS_PARTLY_BUILT_KEY not in image)


def load_world(scene: bpy.types.Scene) -> World:
    """Return the stored world as it was generated. `read_shown_world` also applies later manual edits."""
    if (image := DataBlockRegistry(scene).get("world")) is None:
        raise InputError("This scene has no Landwright world. Generate one first.")
    parts = [DataBlockRegistry(scene).get(_get_part_role(index)) for index in range(image[PART_COUNT_KEY])]
    world = World.load(io.BytesIO(b"".join(map(_read_part, parts))))
    for patch_image in _list_patch_images(scene):
        world = apply_stored_patch(_read_part(patch_image), world)
    return world


def _read_part(image: bpy.types.Image | None) -> bytes:
    if image is None:
        raise InputError("An image that held a part of the stored world was deleted. Generate it again.")
    try:
        # File > External Data > Unpack moves the archive to a file next to the .blend file.
        return bytes(
            image.packed_file.data if image.packed_file else Path(bpy.path.abspath(image.filepath)).read_bytes()
        )
    except OSError:
        raise InputError(f"The world was unpacked to {image.filepath}, which is missing. Generate it again.") from None


@lru_cache(maxsize=4)
def _decode_recipe(recipe_json: str) -> Recipe:
    try:
        return Recipe.from_document(msgspec.json.decode(recipe_json))
    except msgspec.DecodeError as error:
        raise InputError(f"The recipe of the stored world is damaged ({error}). Generate it again.") from None


def is_stale(scene: bpy.types.Scene, recipe: Recipe) -> bool:
    """Return whether the scene has a world that is partly built, or that differs from what `recipe` generates."""
    if not has_world(scene):
        return False
    if _has_lost_patch(scene):
        return True
    if IS_PARTLY_BUILT_KEY in DataBlockRegistry(scene).get("world") or is_render_data_stale(scene):
        return True
    if not (stored_recipe := load_recipe(scene)):
        return True
    if recipe.edits.frozen == STORED_WORLD_PATH:  # Freezing alone changes nothing.
        recipe = msgspec.structs.replace(
            recipe, edits=msgspec.structs.replace(recipe.edits, frozen=stored_recipe.edits.frozen)
        )
    elif is_irreproducible(scene):
        return True
    return not stored_recipe.has_same_world(recipe)


def load_recipe(scene: bpy.types.Scene) -> Recipe | None:
    """Return the recipe of `store_recipe`, or None. With world format 1, a partly built world has none."""
    recipe_json = (DataBlockRegistry(scene).get("world") or {}).get(RECIPE_KEY)
    return _decode_recipe(recipe_json) if recipe_json else None


def get_source_paths(scene: bpy.types.Scene) -> dict[str, str]:
    """Return the panel's file settings from which the stored world's inputs were read, by setting key."""
    with contextlib.suppress(InputError):  # An unreadable recipe must not prevent saving or generating.
        if recipe := load_recipe(scene):
            return get_file_paths(recipe)
    return {}


def rename_source_paths(scene: bpy.types.Scene, rename_path: Callable[[str], str]) -> None:
    """Replace each path of `get_source_paths` with `rename_path(path)`."""
    if any(rename_path(path) != path for path in get_source_paths(scene).values()) and (recipe := load_recipe(scene)):
        store_recipe(scene, map_file_settings(recipe, lambda _, path: path and rename_path(path)))


def get_notes(scene: bpy.types.Scene) -> list[str]:
    """Return `World.notes` of the stored world without loading the archive."""
    return DataBlockRegistry(scene).get("world")[NOTES_KEY].splitlines() if has_world(scene) else []
