"""Scales and translates a finished world vertically, as a transform of its terrain object in Z does."""

from dataclasses import replace

import numpy as np

from ..numerics.array_types import FloatArray
from ..world import River, Settlement, World


def transform_heights(world: World, scale: float, translation_m: float) -> World:
    """Return `world` with each height h at `scale` * h + `translation_m`. Nothing moves horizontally.

    `scale` must be positive, so that water still runs downhill. Instances keep their offset from the ground.
    """

    def transform_column(rows: FloatArray) -> FloatArray:
        return np.column_stack([rows[:, 0], (rows[:, 1] * scale + translation_m).round(3), rows[:, 2:]])

    def transform_settlement(settlement: Settlement) -> Settlement:
        x_m, y_m, z_m = settlement.position_m
        return replace(
            settlement,
            position_m=(x_m, round(y_m * scale + translation_m, 3), z_m),
            buildings=[
                replace(one, floor_m=round(one.floor_m * scale + translation_m, 3)) for one in settlement.buildings
            ],
        )

    height_m = world.height_m * scale + translation_m
    slope = np.tan(np.radians(np.minimum(world.maps["slope_deg"], 89.9), dtype=np.float32))
    return replace(
        world,
        height_m=height_m,
        water_m=world.water_m * scale + translation_m,
        maps=world.maps | {"slope_deg": np.degrees(np.arctan(slope * scale)).astype(np.float16)},
        sea_level_m=None if world.sea_level_m is None else world.sea_level_m * scale + translation_m,
        rivers=[River(transform_column(river.points), river.into) for river in world.rivers],
        lakes=[replace(lake, level_m=lake.level_m * scale + translation_m) for lake in world.lakes],
        roads=[replace(road, points=transform_column(road.points)) for road in world.roads],
        settlements=list(map(transform_settlement, world.settlements)),
        instances=world.instances.follow_ground(world.region or world.grid, height_m - world.height_m),
    )
