"""Blending of the surface that the generator computes for edited ground into a frozen world.

`before` and `after` are the generator's worlds on the stored ground, without and with the later edits. Neither has to
resemble the stored surface, which may come from an earlier generator. Where the two are equal, the stored values stay.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..config.sections.land_cover import ROAD_LAYER
from ..ecology.scatter import hash_positions
from ..numerics.array_math import smoothstep
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.hashing import derive_seed
from ..numerics.parallel import map_row_blocks
from ..raster.filters import dilate_3x3
from ..world import Instances, Roadway, Settlement, World


@dataclass(frozen=True)
class BlendParameters:
    """The smallest change of each kind at which the recomputed surface replaces the stored one entirely."""

    weight_fraction: float = 0.5
    slope_deg: float = 20.0
    relief_fraction: float = 0.15
    clearing_fraction: float = 0.1
    # Instances switch from stored to recomputed in squares of this size, so that the two rarely overlap.
    instance_tile_m: float = 8.0


PARAMETERS = BlendParameters()


def blend_surface(stored: World, before: World, after: World, clearing_change: FloatArray | None) -> World:
    """Return `stored` with the heights of `after` where they differ from `before`, and a surface that suits them."""
    # The two differ from the stored ground along its roads, which they grade again.
    height_m = np.where(
        before.height_m == stored.height_m, after.height_m, stored.height_m + (after.height_m - before.height_m)
    )
    replacement = _compute_replacement(before, after, clearing_change)
    biome, biome_names = _blend_biomes(stored, before, after, replacement)
    maps = {
        name: _blend_raster(values, before.maps[name], after.maps[name], replacement) if name in after.maps else values
        for name, values in stored.maps.items()
    }
    instances, assets = _blend_instances(stored, after, height_m, replacement)
    return replace(
        stored,
        height_m=height_m,
        water_m=after.water_m,
        rivers=after.rivers,
        lakes=after.lakes,
        roads=[_drape_road(road, stored, height_m) for road in after.roads],
        settlements=_move_settlements(stored, after, height_m - stored.height_m),
        weights=_blend_weights(stored, before, after, replacement),
        color=_blend_raster(stored.color, before.color, after.color, replacement[..., None]),
        maps=maps | {"biome": biome},
        biomes=biome_names,
        assets=assets,
        instances=instances,
        notes=stored.notes + [note for note in after.notes if note not in before.notes],
    )


def _drape_road(road: Roadway, stored: World, height_m: FloatArray) -> Roadway:
    """Return `road` on the ground `height_m`, where that differs from the stored one. Bridges stay."""
    points = road.points.copy()
    old_m, new_m = (stored.grid.sample_bilinear(values, *points.T[::2]) for values in (stored.height_m, height_m))
    is_moved = old_m != new_m
    for span in road.spans:
        is_moved[span.first + 1 : span.last] &= span.kind != "bridge"
    points[is_moved, 1] = new_m[is_moved].round(3)
    return replace(road, points=points)


def _move_settlements(stored: World, after: World, offset_m: FloatArray) -> list[Settlement]:
    """Return the stored settlements, moved with the ground as their instances are, and the later named sites."""

    def move_height(height_m: float, position_m: FloatArray) -> float:
        return round(height_m + float(stored.grid.sample_bilinear(offset_m, *position_m[:, None])[0]), 3)

    return [
        replace(
            settlement,
            position_m=(x_m, move_height(y_m, np.array([x_m, z_m])), z_m),
            buildings=[
                replace(building, floor_m=move_height(building.floor_m, building.center_m))
                for building in settlement.buildings
            ],
        )
        for settlement in stored.settlements
        for x_m, y_m, z_m in [settlement.position_m]
    ] + after.settlements[len(stored.settlements) :]


def _compute_replacement(before: World, after: World, clearing_change: FloatArray | None) -> FloatArray:
    """Return how far the recomputed surface replaces the stored one, from 0 to 1. A slight edit replaces little."""
    relief_m = max(float(np.ptp(before.height_m)), 1.0)

    def compute_rows(rows: slice) -> FloatArray:
        def get_change(old: np.ndarray | None, new: np.ndarray | None) -> FloatArray:
            old_rows, new_rows = (
                np.float32(0) if part is None else part[rows].astype(np.float32) for part in (old, new)
            )
            return np.asarray(np.abs(new_rows - old_rows))

        layer_changes = (
            get_change(before.weights.get(n), after.weights.get(n)) for n in before.weights | after.weights
        )
        changes = (
            sum(layer_changes) / (2 * 255 * PARAMETERS.weight_fraction),
            get_change(before.maps["slope_deg"], after.maps["slope_deg"]) / PARAMETERS.slope_deg,
            get_change(before.height_m, after.height_m) / (relief_m * PARAMETERS.relief_fraction),
        )
        return smoothstep(np.max(np.array(changes), axis=0), 0.0, 1.0)

    # No stored instance may remain in new water, on a new road or in a new clearing.
    is_replaced = np.isnan(before.water_m) != np.isnan(after.water_m)
    if ROAD_LAYER in after.weights:
        is_replaced |= after.weights[ROAD_LAYER] != before.weights.get(ROAD_LAYER, 0)
    replacement = np.maximum(map_row_blocks(compute_rows, after.height_m.shape), dilate_3x3(is_replaced))
    if clearing_change is not None:
        replacement = np.maximum(
            replacement, dilate_3x3(smoothstep(clearing_change, 0.0, PARAMETERS.clearing_fraction))
        )
    return np.asarray(replacement)


def _blend_values(stored: np.ndarray, before: np.ndarray, after: np.ndarray, replacement: FloatArray) -> FloatArray:
    """Add the edit's change to the stored values, and move them toward `after` by `replacement`."""
    stored, before, after = (values.astype(np.float32) for values in (stored, before, after))
    blended = stored + (after - before) + replacement * (before - stored)
    return np.asarray(np.clip(blended, np.minimum(stored, after), np.maximum(stored, after)))


def _blend_raster(stored: FloatArray, before: FloatArray, after: FloatArray, replacement: FloatArray) -> FloatArray:
    replacement = np.broadcast_to(replacement, stored.shape)
    is_changed, blended = (replacement > 0) | (before != after), stored.copy()
    blended[is_changed] = _blend_values(*(values[is_changed] for values in (stored, before, after, replacement)))
    return blended


def _blend_weights(stored: World, before: World, after: World, replacement: FloatArray) -> dict[str, IntArray]:
    is_changed, zeros = replacement > 0, np.zeros(replacement.shape, np.uint8)
    names = list(stored.weights | after.weights)
    layers = (
        np.array([world.weights.get(name, zeros)[is_changed] for name in names]) for world in (stored, before, after)
    )
    # Rounding the running sum makes each sample's weights add up to exactly 255.
    totals = np.cumsum(_blend_values(next(layers), next(layers), next(layers), replacement[is_changed]), axis=0)
    blended = np.diff(np.rint(totals / totals[-1] * 255), axis=0, prepend=0)
    weights = {}
    for name, values in zip(names, blended, strict=True):
        if name in stored.weights or values.any():
            weights[name] = stored.weights.get(name, zeros).copy()
            weights[name][is_changed] = values
    return weights


def _merge_names(stored_names: list[str], new_names: list[str], indices: IntArray) -> tuple[list[str], IntArray]:
    """Return `stored_names` plus the `new_names` that `indices` select, and `indices` into the result."""
    names = list(dict.fromkeys([*stored_names, *(new_names[index] for index in np.unique(indices))]))
    return names, np.array([names.index(name) if name in names else -1 for name in new_names], np.int32)[indices]


def _blend_biomes(stored: World, before: World, after: World, replacement: FloatArray) -> tuple[FloatArray, list[str]]:
    is_changed, biome = replacement > 0, stored.maps["biome"].copy()
    old_indices, new_indices = (world.maps["biome"][is_changed].astype(int) for world in (before, after))
    is_different = np.array(before.biomes)[old_indices] != np.array(after.biomes)[new_indices]
    is_changed[is_changed] = is_different
    names, biome[is_changed] = _merge_names(stored.biomes, after.biomes, new_indices[is_different])
    return biome, names


def _blend_instances(
    stored: World, after: World, height_m: FloatArray, replacement: FloatArray
) -> tuple[Instances, dict[str, str]]:
    grid, seed = stored.grid, derive_seed(stored.recipe.seed, "frozen instances")

    def find_replaced(instances: Instances) -> BoolArray:
        x_m, _, z_m = instances.position_m.T
        threshold = np.empty(len(instances))
        hash_positions(x_m // PARAMETERS.instance_tile_m, z_m // PARAMETERS.instance_tile_m, seed, threshold)
        return np.asarray(grid.sample_bilinear(replacement, x_m, z_m) > threshold)

    is_building = np.array([kind == "building" for kind in stored.assets.values()], bool)[stored.instances.asset]
    kept = stored.instances[is_building | ~find_replaced(stored.instances)]
    added = after.instances[find_replaced(after.instances)]
    names, indices = _merge_names(list(stored.assets), list(after.assets), added.asset)
    instances = Instances.concatenate(
        [kept.follow_ground(grid, height_m - stored.height_m), replace(added, asset=indices)]
    )
    return instances, {name: (after.assets | stored.assets)[name] for name in names}
