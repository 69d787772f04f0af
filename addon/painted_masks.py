"""The images that a mask's brush paints on.

The land and mountain masks shape the whole base terrain. So once a world exists, their brushes paint the signed mask
of a modifier instead, until `rebuild_base_mask` merges it into the base mask.
"""

from typing import Any

import numpy as np
from bpy.types import Image, Scene

from ..core import World, readers
from ..core.config.modifier_kinds import NEUTRAL_GRAY
from ..core.config.sections.modifiers import MODIFIER_KINDS
from ..core.numerics.array_math import lerp
from ..core.numerics.array_types import FloatArray
from ..core.raster import image_encoding
from ..core.raster.grid import Grid
from ..scene.data import input_lookup, packed_inputs, world_storage
from ..scene.data.stored_names import BLANK_VALUE_KEY, IS_STROKE_LAYER_KEY
from . import frozen_world, modifier_stack, scene_inputs
from .properties import recipe_binding

MASK_SIZE_PX = 1024  # Along the longer side.
STROKE_KINDS = {"masks.land": "land", "masks.mountains": "mountains"}
STROKE_NAMES = {"land": "Land Strokes", "mountains": "Mountain Strokes"}
STROKE_RELIEF_FRACTION = 0.7  # The height of a white stroke on the mountain mask, relative to `shape.relief_m`.


def pack_mask(scene: Scene, key: str, mask: FloatArray) -> Image:
    """Store `mask` (0 to 1) as a packed PNG image, assign it to the setting `key`, and return the image."""
    group, name = packed_inputs.resolve_setting_key(scene, key)
    label = name if name != "mask" else group.name or key.split(".")[-2]
    return packed_inputs.pack_input(
        scene, key, f"{label.title()} Mask", image_encoding.encode_png(image_encoding.quantize_to_uint8(mask)), ".png"
    )


def _read_mask(scene: Scene, key: str) -> FloatArray | None:
    """Return the content of the image or file of the setting `key`, or None if it has neither."""
    path = getattr(*packed_inputs.resolve_setting_key(scene, key))
    if not (path or packed_inputs.get_input_image(scene, key)):
        return None
    return readers.read_mask(input_lookup.find_input_file(scene, key, path) or scene_inputs.resolve_blender_path(path))


def _pack_blank_mask(scene: Scene, key: str, grid: Grid) -> Image:
    group, _ = packed_inputs.resolve_setting_key(scene, key)
    is_signed = key.startswith("modifiers.") and MODIFIER_KINDS[group.kind].has_signed_mask
    value = NEUTRAL_GRAY if is_signed else float(key.startswith("scatter."))
    column_count, row_count = (round(MASK_SIZE_PX * side_m / grid.span_m) for side_m in grid.size_m)
    image = pack_mask(scene, key, np.full((row_count, column_count), value, np.float32))
    image[BLANK_VALUE_KEY] = value
    return image


def is_stroke_layer(entry: Any) -> bool:
    """Return whether the modifier `entry` holds strokes that can be merged into the land or mountain mask."""
    return entry.kind in STROKE_NAMES and bool(entry.mask_image or entry.mask)


def _find_stroke_index(scene: Scene, kind: str) -> int | None:
    """Return the index of the first stroke layer of `kind` on which a new stroke would have an effect."""
    entries = scene.landwright.modifiers
    indices = [i for i, entry in enumerate(entries) if entry.kind == kind and entry.enabled and is_stroke_layer(entry)]
    if indices and (frozen := frozen_world.read_frozen_settings(scene, recipe_binding.read_recipe(scene))):
        indices = [index for index in indices if index in frozen.later_indices["modifiers"]]
    return next(iter(indices), None)


def find_paint_image(scene: Scene, key: str) -> Image | None:
    """Return the image that the brush of the mask setting `key` paints on, if it exists already."""
    if key not in STROKE_KINDS or not world_storage.has_world(scene):
        return packed_inputs.get_input_image(scene, key)
    entries = scene.landwright.modifiers
    images = [entry.mask_image for entry in entries if entry.kind == STROKE_KINDS[key] and entry.mask_image]
    return next((image for image in images if image == scene.tool_settings.image_paint.canvas), None)


def _add_stroke_layer(scene: Scene, kind: str, grid: Grid) -> Image:
    settings = scene.landwright
    values = {"height_m": round(STROKE_RELIEF_FRACTION * settings.shape.relief_m)} if kind == "mountains" else {}
    modifier_stack.add_modifier(scene, modifier_stack.create_modifier(scene, kind, name=STROKE_NAMES[kind], **values))
    image = _pack_blank_mask(scene, f"modifiers.{len(settings.modifiers) - 1}.mask", grid)
    image[IS_STROKE_LAYER_KEY] = True
    if not frozen_world.is_frozen(scene):  # It stands for the base terrain, so the other modifiers act on it.
        settings.modifiers.move(len(settings.modifiers) - 1, 0)
        settings.active_modifier_index = 0
    return image


def ensure_paint_image(scene: Scene, key: str, grid: Grid) -> Image:
    """Return the image that the brush of the mask setting `key` paints on, creating it if needed."""
    if key in STROKE_KINDS and world_storage.has_world(scene):
        if (index := _find_stroke_index(scene, STROKE_KINDS[key])) is None:
            return _add_stroke_layer(scene, STROKE_KINDS[key], grid)
        key, scene.landwright.active_modifier_index = f"modifiers.{index}.mask", index
    if image := packed_inputs.get_input_image(scene, key):
        return image
    mask = _read_mask(scene, key)
    return _pack_blank_mask(scene, key, grid) if mask is None else pack_mask(scene, key, mask)


def discard_blank_masks(scene: Scene, active_image: Image | None = None) -> None:
    """Remove each mask, except `active_image`, that a brush created and that has no stroke."""
    for group, name in reversed(packed_inputs.list_mask_settings(scene)):
        image = getattr(group, f"{name}_image")
        if not image or image == active_image or BLANK_VALUE_KEY not in image:
            continue
        if np.abs(packed_inputs.read_gray_pixels(image) - image.pop(BLANK_VALUE_KEY)).max(initial=0.0) < 0.5 / 255:
            is_layer = IS_STROKE_LAYER_KEY in image
            if scene.tool_settings.image_paint.canvas == image:
                scene.tool_settings.image_paint.canvas = None
            packed_inputs.release_image(group, name, discard=True)
            if is_layer and group in (entries := scene.landwright.modifiers[:]):
                modifier_stack.remove_modifier(scene, entries.index(group))
    modifier_stack.sync_entries(scene)


def _resize_nearest(mask: FloatArray, shape: tuple[int, ...]) -> FloatArray:
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int) for new, old in zip(shape, mask.shape, strict=True)
    )
    return np.asarray(mask[rows[:, None], columns])


def _estimate_base_mask(world: World, kind: str, shape: tuple[int, ...]) -> FloatArray:
    """Return the land or mountain mask that resembles `world` most."""
    axes = zip(shape[::-1], world.grid.size_m, strict=True)
    x, z = np.meshgrid(*((np.arange(pixel_count) + 0.5) / pixel_count * side_m for pixel_count, side_m in axes))
    height_m = world.grid.sample_bilinear(world.height_m, x, z)
    base_level_m = float(height_m.min()) - 1.0 if world.sea_level_m is None else world.sea_level_m
    if kind == "land":
        return (height_m >= base_level_m).astype(np.float32)
    relief_m = max(float(height_m.max()) - base_level_m, 1.0)
    return np.clip(1.25 * (height_m - base_level_m) / relief_m - 0.1, 0.0, 1.0)


def rebuild_base_mask(scene: Scene, index: int) -> None:
    """Merge the stroke layer `modifiers[index]` into the land or mountain mask, and remove the layer."""
    entry = scene.landwright.modifiers[index]
    strokes, base = _read_mask(scene, f"modifiers.{index}.mask"), _read_mask(scene, key := f"masks.{entry.kind}")
    assert strokes is not None
    if base is None:
        base = _estimate_base_mask(world_storage.load_world(scene), entry.kind, strokes.shape)
    shape = max(base.shape, strokes.shape)
    sign = (_resize_nearest(strokes, shape) - NEUTRAL_GRAY) * (-1 if entry.invert else 1)
    weight = np.minimum(np.abs(sign) / (1 - NEUTRAL_GRAY), 1.0) * entry.strength
    pack_mask(scene, key, lerp(_resize_nearest(base, shape), (sign > 0).astype(np.float32), weight))
    modifier_stack.remove_modifier(scene, index)
