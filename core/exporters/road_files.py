"""Roads.json and Settlements.json, which every target has if the world has roads or settlements."""

from itertools import product
from typing import Any

import numpy as np

from ..geometry.coordinate_systems import CoordinateSystem
from ..geometry.sphere_projection import SphereProjection
from ..numerics.array_types import FloatArray
from ..world import Building, Roadway, Settlement, World
from .formats.json_file import make_json_file
from .formats.lazy_files import LazyFiles


def make_road_files(world: World, frame: CoordinateSystem) -> LazyFiles:
    """Except in the generic target, the keys that start with `target_` are in `frame`, on the planet."""
    if not world.roads and not world.settlements:
        return {}
    projection = SphereProjection.from_world(world)

    is_building = np.array([kind == "building" for kind in world.assets.values()], bool)[world.instances.asset]
    occupied_cells = set(map(tuple, np.rint(world.instances.position_m[is_building, ::2] * 10).tolist()))

    def is_standing(building: Building) -> bool:
        """A building that the user has moved or deleted has no instance on its lot."""
        x, z = building.center_m * 10
        return any(cell in occupied_cells for cell in product(*((np.floor(value), np.ceil(value)) for value in (x, z))))

    def describe_points(key: str, points_m: FloatArray) -> dict[str, Any]:
        if world.recipe.export.target == "generic":
            return {key: points_m.tolist()}
        target_points = frame.transform_points(projection.project_points(points_m.reshape(-1, 3)))
        return {key: points_m.tolist(), f"target_{key}": target_points.reshape(points_m.shape).round(3).tolist()}

    def describe_road(road: Roadway) -> dict[str, Any]:
        return {
            "class": road.road_class,
            "name": road.name,
            "width": road.width_m,
            "from": road.start,
            "to": road.end,
            **describe_points("points", road.points),
            "spans": [{"kind": span.kind, "first": span.first, "last": span.last} for span in road.spans],
        }

    def describe_place(settlement: Settlement) -> dict[str, Any]:
        position = describe_points("position", np.array(settlement.position_m))
        return {"name": settlement.name, "kind": settlement.kind, **position, "radius": settlement.radius_m}

    def describe_settlement(settlement: Settlement) -> dict[str, Any]:
        return describe_place(settlement) | {
            "buildings": [
                {"asset": building.asset, "footprint": building.footprint.tolist(), "floor": building.floor_m}
                for building in settlement.buildings
                if is_standing(building)
            ],
            "square": settlement.square.tolist(),
            "fields": [field.tolist() for field in settlement.fields],
        }

    return {
        "roads/Roads.json": make_json_file(roads=list(map(describe_road, world.roads))),
        "settlements/Settlements.json": make_json_file(
            settlements=[describe_settlement(one) for one in world.settlements if one.kind != "site"],
            sites=[describe_place(one) for one in world.settlements if one.kind == "site"],
        ),
    }
