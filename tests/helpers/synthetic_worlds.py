"""A small world with known geometry: a peak, a lake, a river, a sea, and a road that bridges the river."""

import numpy as np
from helpers.recipes import make_small_recipe
from landwright.core.world import Building, Instances, Lake, River, Roadway, Settlement, Span, World

SIZE_M, SAMPLE_COUNT = 1024.0, 65
PLAIN_M, RIVER_X_M, RIVER_LEVEL_M, ROAD_Z_M = 10.0, 512.0, 4.0, 608.0
PEAK_POSITION_M, PEAK_HEIGHT_M = (256.0, 256.0), 210.0
BRIDGE_X_M = (480.0, 544.0)


def make_settlement(name, x_m, z_m, kind="village"):
    corners = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)], float)
    house = Building("House_Cottage_A", corners * (4, 3) + (x_m, z_m - 20), PLAIN_M)
    field, square = corners * (30, 20) + (x_m, z_m + 60), corners * 10 + (x_m, z_m)
    return Settlement(name, kind, (x_m, PLAIN_M, z_m), 30.0, [house], [field], square)


def make_synthetic_world(**overrides):
    """Return the world, for a recipe with `overrides`. The river runs south along x = RIVER_X_M, into the sea."""
    recipe = make_small_recipe(samples=SAMPLE_COUNT, grid__size_m=SIZE_M, **overrides)
    z_m, x_m = np.indices((SAMPLE_COUNT, SAMPLE_COUNT), np.float32) * SIZE_M / (SAMPLE_COUNT - 1)
    peak_distance_m = np.hypot(x_m - PEAK_POSITION_M[0], z_m - PEAK_POSITION_M[1])
    height_m = np.maximum(PEAK_HEIGHT_M - peak_distance_m, PLAIN_M)
    is_river, is_sea, is_lake = np.abs(x_m - RIVER_X_M) < 20, z_m > 850, np.hypot(x_m - 800, z_m - 200) < 90
    height_m = np.select([is_sea, is_river | is_lake], [-5, 2], height_m).astype(np.float32)
    water_m = np.select([is_sea, is_river | is_lake], [0, RIVER_LEVEL_M], np.nan).astype(np.float32)
    is_water, is_forest = np.isfinite(water_m), np.hypot(x_m - 780, z_m - 430) < 110
    layers = {"Grass": ~is_water & ~is_forest, "ForestFloor": is_forest, "Water": is_water}
    layers |= dict.fromkeys(("Sediment", "Rock", "Snow"), np.zeros_like(is_water))
    tree_positions_m = np.column_stack([x_m[is_forest], height_m[is_forest], z_m[is_forest]]).astype(float)
    tree_count, angles = len(tree_positions_m), np.linspace(0, 2 * np.pi, 40)
    road_x_m = np.arange(200.0, 804.0, 4.0)
    road_points = np.column_stack([road_x_m, np.full((len(road_x_m), 2), (PLAIN_M, ROAD_Z_M))])
    bridge = Span("bridge", *np.searchsorted(road_x_m, BRIDGE_X_M).tolist())
    return World(
        recipe=recipe,
        height_m=height_m,
        water_m=water_m,
        weights={name: mask.astype(np.uint8) * 255 for name, mask in layers.items()},
        color=np.full((*height_m.shape, 3), 0.1, np.float32),
        maps={name: np.ones_like(height_m) for name in ("occlusion", "moisture")},
        thumbnails={},
        sea_level_m=0.0,
        rivers=[River(np.linspace((RIVER_X_M, RIVER_LEVEL_M, 0, 4), (RIVER_X_M, RIVER_LEVEL_M, 860, 40), 80), "sea")],
        lakes=[Lake(RIVER_LEVEL_M, np.column_stack([800 + 90 * np.cos(angles), 200 + 90 * np.sin(angles)]), [])],
        assets={"Tree_Pine_A": "tree"},
        instances=Instances(
            np.zeros(tree_count, int), tree_positions_m, np.tile([0.0, 0, 0, 1], (tree_count, 1)), np.ones(tree_count)
        ),
        roads=[Roadway("main", 6.0, "Westby", "Eastby", road_points, [bridge])],
        settlements=[make_settlement("Westby", 200.0, ROAD_Z_M), make_settlement("Eastby", 800.0, ROAD_Z_M, "town")],
    )
