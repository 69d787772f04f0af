"""What live mode needs to update a scene by patches: a copy of its world in memory, and the revisions to patch."""

import contextlib
from dataclasses import replace

import bpy
import msgspec
from bpy.app.handlers import persistent

from ..core import LandwrightError, World
from ..core.patches.tile_checksums import WorldChecksums
from ..core.visualization.render_data import RenderData, SceneChecksums
from ..core.visualization.scene_payload import PatchRequest
from ..scene import builder
from ..scene.data import world_storage
from ..scene.data.registry import DataBlockRegistry
from ..scene.objects import terrain
from . import session
from .properties import recipe_binding


def is_worker_warm(scene: bpy.types.Scene) -> bool:
    """Return whether the worker process has generated the scene's world, so that it can send patches for it."""
    return world_storage.get_revision(scene) in session.get_worker().known_revisions


def make_patch_request(scene: bpy.types.Scene, includes_render_data: bool) -> PatchRequest | None:
    """Return the request for a patch of the scene and of the copy in memory, or None if that is not possible."""
    has_intact_images = terrain.are_images_intact(DataBlockRegistry(scene), world_storage.get_revision(scene))
    if not (is_worker_warm(scene) and world_storage.is_complete(scene) and has_intact_images):
        return None
    revisions = world_storage.list_patch_bases(scene)
    if (copy := session.state.live_world) and copy.revision in session.get_worker().known_revisions:
        return PatchRequest([*revisions, copy.revision], includes_render_data)  # After undo, the copy is newer.
    session.state.live_world = None
    return PatchRequest(revisions, includes_render_data)


def load_world_copy(scene: bpy.types.Scene) -> None:
    """Read the stored world into memory, unless a copy is there already."""
    if session.state.live_world is None:
        set_world_copy(world_storage.get_revision(scene), world_storage.load_world(scene))


def set_world_copy(revision: str, world: World) -> None:
    session.state.live_world = session.WorldCopy(revision, world)


def pop_world_copy() -> World:
    """Return the copy's world, for a patch to modify."""
    copy, session.state.live_world = session.state.live_world, None
    assert copy
    return copy.world


@persistent
def finish_live_updates(*_: object) -> None:
    """Before saving, build the render data that live mode has deferred, and merge the patches into one archive."""
    for scene in bpy.data.scenes:
        if scene.is_editable and world_storage.has_patches(scene):
            # The patches are valid in a saved file too, so a failure must not keep it from being saved.
            with contextlib.suppress(LandwrightError):
                _finish_scene(scene)


def _finish_scene(scene: bpy.types.Scene) -> None:
    registry, world = DataBlockRegistry(scene), world_storage.load_world(scene)
    world_storage.merge_patches(registry, world)
    if world_storage.is_render_data_stale(scene) and world_storage.is_complete(scene):
        sections = {name: recipe_binding.read_section(scene, name) for name in ("picture", "look")}
        world = replace(world, recipe=msgspec.structs.replace(world.recipe, **sections))
        checksums = SceneChecksums.from_world(world, WorldChecksums.from_world(world))
        builder.build_render_data(scene, world, RenderData.from_world(world, checksums))
