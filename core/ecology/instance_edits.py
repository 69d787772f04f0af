"""Applies manual instance edits to a scatter result."""

from dataclasses import replace

import numpy as np

from ..numerics.array_types import BoolArray, FloatArray
from ..raster.grid import Grid
from ..readers.instance_edits import InstanceEdits, PlacedInstance
from ..world import Instances, World


def to_east_north_m(position_m: FloatArray, grid: Grid) -> FloatArray:
    """Convert rows of export coordinates to rows of east and north from the world's center."""
    width_m, depth_m = grid.size_m
    return np.column_stack([position_m[:, 0] - width_m / 2, depth_m / 2 - position_m[:, 2]]).round(6)


def _get_export_position_m(entry: PlacedInstance, grid: Grid) -> tuple[float, float]:
    width_m, depth_m = grid.size_m
    return round(entry.east_m + width_m / 2, 3), round(depth_m / 2 - entry.north_m, 3)


def list_active_placements(edits: InstanceEdits, assets: dict[str, str], grid: Grid) -> list[PlacedInstance]:
    """Return the placed instances that a world contains, as its last rows. The others stay in the edit file."""
    width_m, depth_m = grid.size_m
    return [
        entry
        for entry in edits.placed
        for x_m, z_m in [_get_export_position_m(entry, grid)]
        if (entry.kind or entry.asset in assets) and 0 <= x_m < width_m and 0 <= z_m < depth_m
    ]


def _find_cleared(edits: InstanceEdits, instances: Instances, assets: dict[str, str], grid: Grid) -> BoolArray:
    is_cleared = np.array([name in edits.excluded_assets for name in assets], bool)[instances.asset]
    for kind, discs in edits.cleared.items():
        indices = np.flatnonzero(np.array([other == kind for other in assets.values()], bool)[instances.asset])
        if discs and len(indices):
            from scipy.spatial import KDTree  # Deferred, because most worlds have no edits.

            tree, disc_rows = KDTree(to_east_north_m(instances.position_m[indices], grid)), np.array(discs)
            for hits in tree.query_ball_point(disc_rows[:, :2], disc_rows[:, 2]):
                is_cleared[indices[hits]] = True
    return np.asarray(is_cleared)


def apply_instance_edits(
    edits: InstanceEdits,
    instances: Instances,
    assets: dict[str, str],
    height_m: FloatArray,
    grid: Grid,
    region: Grid | None = None,
) -> tuple[Instances, dict[str, str]]:
    """Return the scattered `instances` with `edits` applied, and `assets` with those that only placed ones use.

    `height_m` covers `region`, or else all of `grid`.
    """
    if edits.cleared or edits.excluded_assets:
        instances = instances[~_find_cleared(edits, instances, assets, grid)]
    if not (placements := list_active_placements(edits, assets, grid)):
        return instances, assets
    assets = assets | {entry.asset: entry.kind for entry in placements if entry.kind and entry.asset not in assets}
    asset_indices = {name: index for index, name in enumerate(assets)}
    x_m, z_m, above_m, scale = np.array(
        [(*_get_export_position_m(entry, grid), entry.above_m, entry.scale) for entry in placements]
    ).T
    rotation = np.array([entry.rotation for entry in placements])
    rotation[~rotation.any(axis=1), 3] = 1.0  # A zero quaternion becomes the identity.
    placed_instances = Instances(
        np.array([asset_indices[entry.asset] for entry in placements], np.int32),
        np.column_stack([x_m, ((region or grid).sample_bilinear(height_m, x_m, z_m) + above_m).round(3), z_m]),
        (rotation / np.linalg.norm(rotation, axis=1, keepdims=True)).round(6),
        scale,
    )
    return Instances.concatenate([instances, placed_instances]), assets


def reapply_instance_edits(world: World, world_edits: InstanceEdits, edits: InstanceEdits) -> World:
    """Return `world`, which contains `world_edits`, as generated with `edits`. They must clear at least as much."""
    placements = list_active_placements(world_edits, world.assets, world.grid)
    scattered = world.instances[np.arange(len(world.instances) - len(placements))]
    recipe_assets = {
        name for layer in world.recipe.scatter_layers.values() for name in layer.assets + layer.high_assets
    }
    recipe_assets |= {name for biome in world.recipe.biomes for names in biome.assets.values() for name in names}
    recipe_assets |= {building.asset for settlement in world.settlements for building in settlement.buildings}
    recipe_assets |= {list(world.assets)[index] for index in np.unique(scattered.asset)}
    added_assets = {entry.asset for entry in placements} - recipe_assets  # They come last, so no index changes.
    assets = {name: kind for name, kind in world.assets.items() if name not in added_assets}
    instances, assets = apply_instance_edits(edits, scattered, assets, world.height_m, world.grid)
    return replace(world, instances=instances, assets=assets)
