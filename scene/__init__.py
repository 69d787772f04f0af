"""Build a World as Blender data. Only built-in nodes are used, so the file renders without the add-on."""

from collections.abc import Callable, Iterator
from typing import Any

import bpy

from ..core import World
from ..core.delivery import Delivery
from ..core.settings.look import Look, Picture
from ..core.views import Shot
from . import (
    camera,
    clouds,
    distance,
    instances,
    near_details,
    picture,
    sky,
    storage,
    terrain,
    thumbnails,
    viewport,
    water,
)
from .owned import Owned


def _apply_look_settings(registry: Owned, look_settings: Look, force: bool = True) -> None:
    sky.restyle(registry, look_settings, force)
    clouds.restyle(registry, look_settings)
    distance.restyle(registry, look_settings)
    near_details.restyle(registry, look_settings)
    picture.restyle(registry.scene, look_settings)


def stage(
    registry: Owned, world: World, picture_settings: Picture, look_settings: Look, pose: Shot | None = None
) -> None:
    """Place the camera and apply `look_settings`, preserving the properties that the user has overridden."""
    camera.build(registry, world, picture_settings, pose)
    _apply_look_settings(registry, look_settings, force=False)


def _apply_picture_settings(registry: Owned, picture_settings: Picture) -> None:
    if picture_settings.view != registry.scene.get("landwright_view"):
        stage(registry, storage.load(registry.scene), picture_settings, registry.scene.landwright.look)


# Recipe sections that need no regeneration, and the function that applies each one to the scene.
RESTYLE: dict[str, Callable[[Owned, Any], None]] = {
    "look": _apply_look_settings,
    "picture": _apply_picture_settings,
    "waves": water.restyle,
    "models": instances.restyle,
}


def steps(scene: bpy.types.Scene, payload: Delivery) -> Iterator[None]:
    """Replace the generated geometry and maps, and create any missing data-blocks.

    Yields after each short step, so that the caller can keep the UI responsive.
    """
    registry, world = Owned(scene), payload.world
    is_first_build = not registry.shows("terrain")
    registry.attach()
    water.restyle(registry, world.recipe.waves)  # First, so that an invalid waves.image leaves the old world intact.
    is_terrain_current = terrain.is_current(registry, payload)
    storage.mark_unfinished(registry)
    yield from terrain.steps(registry, payload, is_terrain_current)
    water.build(registry, world)
    yield
    instances.build(registry, world)
    yield
    sky.build(registry, world)
    yield
    yield from distance.steps(registry, payload, is_terrain_current)
    near_details.build(registry)
    stage(registry, world, world.recipe.picture, world.recipe.look, payload.scenery.shot)
    yield
    thumbnails.build(registry, world)
    viewport.show(registry, world, is_first_build)
    storage.save(registry, payload)


def build(scene: bpy.types.Scene, payload: Delivery) -> None:
    """Run all build steps synchronously."""
    for _ in steps(scene, payload):
        pass
