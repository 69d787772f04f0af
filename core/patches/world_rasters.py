"""The full-resolution rasters of a World, each under one name."""

from dataclasses import replace
from typing import Any

from ..world import World

SINGLE_RASTER_FIELDS, RASTER_DICT_FIELDS = ("height_m", "water_m", "color"), ("weights", "maps")


def get_rasters(world: World) -> dict[str, Any]:
    """Return the rasters by name: that of a field, such as "height_m", or one such as "weights/Grass"."""
    return {field: getattr(world, field) for field in SINGLE_RASTER_FIELDS} | {
        f"{field}/{key}": values for field in RASTER_DICT_FIELDS for key, values in getattr(world, field).items()
    }


def replace_rasters(world: World, rasters: dict[str, Any]) -> World:
    """Return `world` with `rasters`, which has the same names as `get_rasters(world)`."""
    values: dict[str, Any] = {field: rasters[field] for field in SINGLE_RASTER_FIELDS} | {
        field: {key: rasters[f"{field}/{key}"] for key in getattr(world, field)} for field in RASTER_DICT_FIELDS
    }
    return replace(world, **values)
