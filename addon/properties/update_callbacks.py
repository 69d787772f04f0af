"""Update callbacks that apply setting changes to the scene without regeneration."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...core import LandwrightError, Recipe
from ...scene.builder import SECTION_APPLIERS
from ...scene.data import loaded_paths, world_storage
from ...scene.data.registry import DataBlockRegistry
from ...scene.environment import bloom, render_settings
from ...scene.viewport import paint_overlay
from .. import session
from .concept_settings import SEGMENTATION_CLASSES
from .modifier_handles import select_active_handle
from .recipe_binding import is_update_suppressed, read_section
from .version_upgrade import record_version

RENDER_SETTING_KEYS = ("look.bloom", *(f"picture.{name}" for name in render_settings.PATHS_BY_SETTING))


def update_concept_overlay(scene: bpy.types.Scene) -> None:
    """Update the paint overlay from the `concept` settings, creating the overlay if needed."""
    registry, concept = DataBlockRegistry(scene), scene.landwright.concept
    if concept.image and concept.show and not registry.is_linked("canvas"):
        world = world_storage.load_world(scene) if world_storage.has_world(scene) else None
        paint_overlay.build_overlay(registry, world.grid if world else create_paint_grid(scene), world)
    mask = paint_overlay.get_active_mask(registry)
    paint_overlay.show_images(registry, mask, concept.image if concept.show or mask else None, concept.opacity)


def create_paint_grid(scene: bpy.types.Scene) -> Any:
    """Return a grid with the extent in the scene's settings and the default resolution, for painting."""
    grid_settings = scene.landwright.grid
    return Recipe().changed({"grid.size_m": grid_settings.size_m, "grid.aspect": grid_settings.aspect}).sample_grid


def _apply_render_setting(scene: bpy.types.Scene, key: str) -> None:
    """If a render property follows the changed setting `key`, assign it, replacing any override by the user."""
    if key == "look.bloom":
        bloom.apply_changed_strength(scene, scene.landwright.look.bloom)
    elif key in RENDER_SETTING_KEYS:
        render_settings.apply_changed_setting(scene, read_section(scene, "picture"), key.removeprefix("picture."))


@contextmanager
def apply_render_changes(scene: bpy.types.Scene) -> Iterator[None]:
    """After a bulk write, which suppresses update callbacks, apply the render settings that it has changed."""
    previous_values = {key: scene.landwright.path_resolve(key) for key in RENDER_SETTING_KEYS}
    yield
    for key, previous_value in previous_values.items():
        if scene.landwright.path_resolve(key) != previous_value:
            _apply_render_setting(scene, key)


def on_setting_changed(group: Any, key: str) -> None:
    """Mark the settings as dirty, and apply the setting `key` immediately if it needs no regeneration."""
    scene, (section_name, _, name) = group.id_data, key.partition(".")
    session.mark_dirty()
    record_version(scene)
    if is_update_suppressed():
        return
    session.state.error = ""  # This change may have fixed the error.
    loaded_paths.mark_typed(group, key.rpartition(".")[2])
    _apply_render_setting(scene, key)
    if section_name in SECTION_APPLIERS and world_storage.has_world(scene):
        try:
            SECTION_APPLIERS[section_name](DataBlockRegistry(scene), read_section(scene, section_name))
        except LandwrightError as error:
            session.state.error = str(error)
    elif key == "active_modifier_index":
        select_active_handle(group, bpy.context)
    elif section_name == "concept" and name in SEGMENTATION_CLASSES:
        setattr(group, f"use_{name}", True)
    elif key in ("concept.show", "concept.opacity", "concept.image"):
        update_concept_overlay(scene)
