"""The registry roles of the water objects. The inland water is one object, or one for each tile of a large world."""

from .registry import DataBlockRegistry

WATER_TILE_PREFIX = "water tile"


def list_inland_water_roles(registry: DataBlockRegistry) -> list[str]:
    return ["water"] * bool(registry.get("water")) + registry.list_roles(WATER_TILE_PREFIX)


def list_water_roles(registry: DataBlockRegistry) -> list[str]:
    """Return the roles of the inland water and the sea. An object may have been deleted."""
    return [*list_inland_water_roles(registry), "sea"]
