"""The map thumbnails that the panel displays, stored as image previews."""

import bpy
import numpy as np

from ...core import World
from ...core.raster import image_encoding
from ...core.visualization import map_images
from ..data.registry import DataBlockRegistry

THUMBNAIL_NAMES = ("noise", "falloff", "moisture", "color")


def build_thumbnails(registry: DataBlockRegistry, world: World) -> None:
    """Pack each thumbnail of `world` into a hidden image, and set that image's preview."""
    for name, pixels in map_images.render_thumbnails(world).items():
        image = registry.pack_image(
            f"thumbnail {name}",
            f".Landwright {name.title()} Map",
            image_encoding.encode_png(pixels),
            f"Landwright {name} map.png",
        )
        set_preview_pixels(image.preview_ensure(), pixels)


def set_preview_pixels(preview: bpy.types.ImagePreview, pixels: np.ndarray) -> None:
    """Copy `pixels` (uint8 grayscale or RGB, top row first) into `preview`."""
    rgba = np.full((*pixels.shape[:2], 4), 255, np.uint8)
    rgba[..., :3] = np.atleast_3d(pixels)[::-1]
    preview.image_size = rgba.shape[1::-1]
    preview.image_pixels.foreach_set(rgba.view(np.int32).ravel())


def get_icon_ids(scene: bpy.types.Scene) -> dict[str, int]:
    """Return the icon ID of each thumbnail that exists in `scene`, by name."""
    images = {name: DataBlockRegistry(scene).get(f"thumbnail {name}") for name in THUMBNAIL_NAMES}
    return {name: image.preview.icon_id for name, image in images.items() if image and image.preview}
