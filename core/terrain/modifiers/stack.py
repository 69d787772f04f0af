"""The modifier stack. Each modifier builds an effect, and then a patch: the terrain in a window around its region."""

from dataclasses import dataclass, replace

import numpy as np

from ...graph import Bounds, Raster
from ...graph.rasters import crop_rasters
from ...numerics.array_math import smoothstep
from ...numerics.array_types import FloatArray
from ...raster.grid import Grid
from ...raster.resampling import resample_raster
from .context import STROKE_RADIUS_M, LandscapeParameters, ModifierContext, ValleyFill
from .effect import EditedTerrain, Effect, Field
from .region import PlacedModifier, compute_limit_weight

SCOURED_DEPTH_M = 1.0  # Erosion of this depth leaves no older sediment.

ROUTING_WEIGHTS = "level", "mound_m"  # They end with the surface that they describe.


@dataclass(frozen=True, eq=False)
class BuiltEffect:
    effect: Effect
    erosion: Raster | None  # ModifierContext.erosion.
    fill: ValleyFill | None = None


def get_input_window(modifier: PlacedModifier, grid: Grid) -> Grid:
    """Return the part of `grid` that the effect is built on, which leaves room for its filters."""
    padding_m = modifier.kind.get_padding_m(modifier.settings)
    return modifier.get_window(grid, padding_m + (0.0 if modifier.mask is None else 2.0 * STROKE_RADIUS_M))


def get_patch_bounds(patch: EditedTerrain) -> Bounds:
    grid = patch.grid
    west_m, north_m = grid.first_column * grid.cell_m, grid.first_row * grid.cell_m
    return west_m, north_m, west_m + grid.size_m[0], north_m + grid.size_m[1]


def paste_patches(terrain: EditedTerrain, *patches: EditedTerrain) -> EditedTerrain:
    """Return a copy of the unedited `terrain` with `patches` written over it in order."""
    if not patches:
        return terrain
    grid = terrain.grid
    rasters = {name: values.copy() for name, values in vars(terrain).items() if isinstance(values, np.ndarray)}
    weights: dict[str, FloatArray] = {}
    biomes: dict[str, FloatArray] = {}
    for patch in patches:
        if shared := grid.intersect(patch.grid):
            target, source = grid.get_slices(shared), patch.grid.get_slices(shared)
            # A patch has every key of the earlier patches that it overlaps.
            for outputs, inputs in ((weights, patch.weights), (biomes, patch.biomes)):
                for name, values in inputs.items():
                    if name not in outputs:
                        outputs[name] = np.zeros(grid.shape, np.float32)
                    outputs[name][target] = values[source]
            for name, values in rasters.items():
                values[target] = getattr(patch, name)[source]
    return EditedTerrain(grid, **rasters, weights=weights, biomes=biomes)


def build_effect(
    modifier: PlacedModifier, landscape: LandscapeParameters, sources: dict[str, Raster], coarse: BuiltEffect | None,
    unedited: EditedTerrain, *earlier_patches: EditedTerrain,
) -> BuiltEffect:  # fmt: skip
    """Return the effect in the window of `unedited`. `coarse` is the result on the coarse grid."""
    assert modifier.kind.build_effect
    grid = unedited.grid
    context = ModifierContext(
        modifier, landscape, grid, unedited.height_m, paste_patches(unedited, *earlier_patches).height_m,
        {name: resample_raster(raster.values, raster.grid, grid) for name, raster in sources.items()},
        coarse.erosion if coarse else None, coarse.fill if coarse else None,
    )  # fmt: skip
    return BuiltEffect(modifier.kind.build_effect(context), context.erosion, context.fill)


def _composite_weights(
    lower: dict[str, FloatArray], upper: dict[str, FloatArray], transmittance: Field, strength: FloatArray
) -> dict[str, FloatArray]:
    weights = {name: values * transmittance for name, values in lower.items()}
    return weights | {name: np.maximum(weights.get(name, 0.0), values * strength) for name, values in upper.items()}


def compute_patch(
    modifier: PlacedModifier, built: BuiltEffect, window: Grid, unedited: EditedTerrain, *earlier_patches: EditedTerrain
) -> EditedTerrain:
    """Return the terrain after `modifier` in `window`, which lies within that of `unedited`."""
    effect, settings, terrain = built.effect, modifier.settings, paste_patches(unedited, *earlier_patches)
    strength = settings.strength * compute_limit_weight(settings, terrain.height_m, terrain.grid)
    strength *= 1.0 - terrain.weights.get("lock", 0.0)
    change_m = effect.offset_m + effect.erosion_m
    if effect.target_m is not None:
        target_m = effect.target_m(terrain) if callable(effect.target_m) else effect.target_m
        change_m = change_m + (target_m - terrain.height_m) * effect.weight
    change_m = change_m * strength
    erosion_m = change_m if effect.is_erosion else effect.erosion_m * strength

    retained = 1.0 - effect.weights.get("resurfaced", 0.0) * strength
    sediment_m = terrain.sediment_m * retained * smoothstep(np.abs(erosion_m), SCOURED_DEPTH_M, 0.0)
    weights = _composite_weights(terrain.weights, effect.weights, 1.0, strength)
    for name in ROUTING_WEIGHTS:
        if name in terrain.weights and name not in effect.weights:
            weights[name] = weights[name] * retained
    patch = replace(
        terrain,
        height_m=terrain.height_m + change_m,
        sediment_m=sediment_m,
        wear_m=terrain.wear_m + np.maximum(-erosion_m, 0.0),
        erosion_m=terrain.erosion_m * retained + erosion_m,
        weights=weights,
        biomes=_composite_weights(terrain.biomes, effect.biomes, retained if effect.biomes else 1.0, strength),
    )
    cropped: EditedTerrain = crop_rasters(patch, patch.grid, window, copy=True)
    return cropped
