"""The parts of the panels that show a frozen world."""

import contextlib
from typing import Any

from bpy.types import Context, UILayout

from ..addon import frozen_world
from ..addon.properties.recipe_binding import read_entry, read_recipe
from ..core import InputError
from ..core.frozen.settings import EXTENSIBLE_LISTS
from .base import draw_caption


def list_frozen_entries(context: Context, key: str, entry_class: Any) -> list[Any]:
    """Return the entries of the list setting `key` that the scene's frozen world contains or ignores."""
    scene = context.scene
    if key not in EXTENSIBLE_LISTS or not frozen_world.is_stored_world_frozen(scene):
        return []
    entries = [entry for entry in getattr(scene.landwright, key) if read_entry(entry, entry_class) is not None]
    with contextlib.suppress(InputError):  # The main panel reports it.
        if frozen := frozen_world.read_frozen_settings(scene, read_recipe(scene)):
            return [entry for index, entry in enumerate(entries) if index not in frozen.later_indices[key]]
    return []


def draw_frozen_notice(layout: UILayout, context: Context, text: str) -> None:
    """On a frozen world, draw `text` as the reason why settings have no effect."""
    if frozen_world.is_frozen(context.scene):
        draw_caption(layout, text, "FREEZE")
