"""Build a World as Blender data. Only built-in nodes are used, so the file renders without the add-on."""

from collections.abc import Callable, Iterator
from typing import Any

import bpy

from ..core import World
from ..core.config.sections.rendering import EnvironmentSettings, RenderSettings
from ..core.visualization.camera_placement import CameraPose
from ..core.visualization.render_data import RenderData
from ..core.visualization.scene_payload import ScenePayload
from .data import world_storage
from .data.registry import DataBlockRegistry
from .environment import camera, clouds, sky
from .nodes.tree_definitions import upgrade_trees
from .nodes.uniforms import get_uniform
from .objects import details, distant_terrain, infrastructure, instances, render_ground, terrain, water
from .viewport import framing, thumbnails


def _apply_look_settings(registry: DataBlockRegistry, look_settings: EnvironmentSettings, force: bool = True) -> None:
    sky.apply_settings(registry, look_settings, force)
    clouds.apply_settings(registry, look_settings)
    distant_terrain.apply_settings(registry, look_settings)
    details.apply_settings(registry, look_settings)
    render_ground.apply_settings(registry, look_settings, force)


def set_up_view(
    registry: DataBlockRegistry,
    world: World,
    picture_settings: RenderSettings,
    look_settings: EnvironmentSettings,
    pose: CameraPose | None = None,
) -> None:
    """Place the camera and apply `look_settings`, preserving the properties that the user has overridden."""
    camera.build_camera(registry, world, picture_settings, pose)
    _apply_look_settings(registry, look_settings, force=False)


def _apply_picture_settings(registry: DataBlockRegistry, picture_settings: RenderSettings) -> None:
    if picture_settings.view != get_uniform(registry.scene, "view"):
        set_up_view(
            registry, world_storage.load_world(registry.scene), picture_settings, registry.scene.landwright.look
        )


# Recipe sections that need no regeneration, and the function that applies each one to the scene.
SECTION_APPLIERS: dict[str, Callable[[DataBlockRegistry, Any], None]] = {
    "look": _apply_look_settings,
    "picture": _apply_picture_settings,
    "waves": water.apply_settings,
    "models": instances.apply_settings,
}


def _pack_water_images(registry: DataBlockRegistry, render_data: RenderData) -> None:
    for name, content in render_data.water_images.items():
        terrain.pack_map_image(registry, name, content)


def _iter_view_steps(registry: DataBlockRegistry, world: World, render_data: RenderData) -> Iterator[None]:
    yield from distant_terrain.iter_build_steps(registry, world, render_data)
    set_up_view(registry, world, world.recipe.picture, world.recipe.look, render_data.camera_pose)
    yield


def build_render_data(scene: bpy.types.Scene, world: World, render_data: RenderData) -> None:
    """Complete a scene that was built from a payload without `render_data`."""
    registry = DataBlockRegistry(scene)
    registry.attach_to_scene()
    _pack_water_images(registry, render_data)
    for _ in _iter_view_steps(registry, world, render_data):
        pass
    world_storage.store_render_data_checksum(registry, render_data.checksums)


def iter_scene_build_steps(
    scene: bpy.types.Scene, payload: ScenePayload, on_start: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Replace or patch the generated geometry and maps, and create any missing data-blocks.

    Yields after each short step, so that the caller can keep the UI responsive. `on_start` is called once no input can
    be rejected any more and the scene shares no data-block with its copies, before the old world is replaced.
    """
    registry, world = DataBlockRegistry(scene), payload.world
    render_data, is_patch = payload.content.render_data, payload.changed_windows is not None
    is_first_build = not registry.is_linked("terrain")
    registry.attach_to_scene()
    water.apply_world_settings(registry, world)  # First, so that an invalid waves.image leaves the old world intact.
    on_start()
    world_storage.mark_stale(registry)
    upgrade_trees(registry, "shader")  # Shared groups first, because any new material links to them.
    yield from terrain.iter_build_steps(registry, payload)
    if render_data:
        _pack_water_images(registry, render_data)
    yield from water.iter_build_steps(registry, payload)
    infrastructure.build_infrastructure(registry, world)
    yield
    instances.build_instances(registry, world, keeps_current=is_patch)
    yield
    sky.build_sky(registry, world)
    upgrade_trees(registry)  # The other trees reference the images and the sun, which now exist.
    yield
    if world.rivers:
        water.add_river_detail(registry)
        yield
    details.build_details(registry, world)
    if render_data:
        yield from _iter_view_steps(registry, world, render_data)
    thumbnails.build_thumbnails(registry, world)
    framing.frame_world(registry, world, is_first_build)
    world_storage.save_world(registry, payload)


def build_scene(scene: bpy.types.Scene, payload: ScenePayload) -> None:
    """Run all build steps synchronously."""
    for _ in iter_scene_build_steps(scene, payload):
        pass
