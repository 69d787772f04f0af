"""The automatic settlements of the scene's world, stored so that the panel need not load the world."""

import msgspec
from bpy.types import Scene

from ...core import World
from ...core.config.sections.settlements import SettlementSite
from ...core.infrastructure.toponyms import SETTLEMENT_NAME_PURPOSE, make_names
from .stored_names import SETTLEMENTS_KEY


def store_automatic_sites(scene: Scene, world: World) -> None:
    """Store the settlements that `settlements.count` has placed, and that still have their generated names."""
    names = make_names(world.recipe.seed, SETTLEMENT_NAME_PURPOSE, world.recipe.settlements.count)
    width_m, depth_m = world.grid.size_m
    rows = [
        (one.name, one.kind, float(one.position_m[0] - width_m / 2), float(depth_m / 2 - one.position_m[2]))
        for one in world.settlements
        if one.name in names and one.kind != "site"
    ]
    scene[SETTLEMENTS_KEY] = msgspec.json.encode(rows).decode()


def list_automatic_sites(scene: Scene) -> list[SettlementSite]:
    """Return the stored settlements to which no entry of the scene's `settlements.sites` refers, by name."""
    edited_names = {(entry.replaces or entry.name).lower() for entry in scene.landwright.settlements.sites}
    return [
        SettlementSite(name=name, kind=kind, east_m=east_m, north_m=north_m)
        for name, kind, east_m, north_m in sorted(msgspec.json.decode(scene.get(SETTLEMENTS_KEY, "[]")))
        if name.lower() not in edited_names
    ]
