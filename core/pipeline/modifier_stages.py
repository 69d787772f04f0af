"""The stages of the landmarks and of `[[modifiers]]`, which apply to the ground that the water has shaped."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from ..config.sections.biomes import DEFAULT_BIOMES
from ..config.sections.modifiers import MODIFIER_KINDS
from ..graph import Features, GlobalStage, LocalStage, Raster, Stage, StageGraph, Window
from ..hydrology.layers import WaterLayers
from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from ..terrain.layers import TerrainLayers
from ..terrain.modifiers import stack
from ..terrain.modifiers.context import LandscapeParameters
from ..terrain.modifiers.effect import EditedTerrain
from ..terrain.modifiers.landmarks import list_landmark_notes, place_landmark
from ..terrain.modifiers.mask_patches import split_mask_patches
from ..terrain.modifiers.region import PlacedModifier, place_modifier
from ..terrain.modifiers.stamps import load_built_in_stamp
from .modifier_sources import SOURCE_DECLARATIONS
from .terrain_stages import TerrainStages
from .world_inputs import WorldInputs

SOURCE_PADDING = 2  # Samples, for the cubic interpolation.
SAMPLES_PER_COST = 10_000


@dataclass(frozen=True)
class ModifierStages:
    """Without modifiers, the optional stages are None. A local one gives None in a block that no modifier touches."""

    terrain: TerrainStages  # With the modifiers applied.
    fine_offset_m: LocalStage | None = None  # The change of the heights.
    coarse_patches: GlobalStage | None = None  # A list of EditedTerrain, in stack order.
    lock: LocalStage | None = None  # That weight of EditedTerrain.


def list_active_modifiers(inputs: WorldInputs) -> list[PlacedModifier]:
    """Return the landmarks, then the modifiers, that have an effect in the world."""
    recipe = inputs.recipe
    has_site_biome = any(biome.name == "Site" and biome not in DEFAULT_BIOMES for biome in recipe.biomes)
    modifiers = [place_landmark(landmark, recipe.seed, inputs.grid, has_site_biome) for landmark in recipe.landmarks]
    for index, settings in enumerate(recipe.modifiers):
        kind, mask, file_height_m = MODIFIER_KINDS[settings.kind], inputs.masks.get(f"modifiers.{index}.mask"), None
        if "file" in kind.keys:
            stamp = inputs.stamps.get(f"modifiers.{index}.file")
            file_height_m = stamp.values if stamp else load_built_in_stamp(settings.file)
        # A path changes with the directory of the recipe, which must not invalidate the cache.
        settings = structs.replace(settings, mask=settings.mask and "mask", file="")
        mask_values = mask.values if mask else None
        placed = place_modifier(settings, kind, recipe.seed, inputs.grid, mask_values, file_height_m)
        modifiers += split_mask_patches(placed) if placed and kind.splits_mask else [placed]
    return [modifier for modifier in modifiers if modifier]


def declare_modifiers(
    graph: StageGraph, inputs: WorldInputs, terrain: TerrainStages, coarse_water: GlobalStage, fine_water: LocalStage
) -> ModifierStages:
    """Apply the stack to the unedited `terrain` and its WaterLayers, on the coarse grid and on the world's."""
    grid, notes = inputs.grid, list_landmark_notes(inputs.recipe.landmarks, inputs.grid)
    terrain = replace(terrain, notes=graph.add_global("modifiers notes", list, notes))
    if not (modifiers := [modifier for modifier in list_active_modifiers(inputs) if modifier.kind.build_effect]):
        return ModifierStages(terrain)
    coarse_ground = graph.add_global("modifiers coarse ground", _make_ground, terrain.coarse, coarse_water)
    fine_ground = graph.add_local("modifiers ground", _make_ground, terrain.fine, fine_water, grid=grid, cost=0.05)
    source_names = dict.fromkeys(name for modifier in modifiers for name in modifier.kind.sources)
    sources = {name: stages for name in source_names if (stages := SOURCE_DECLARATIONS[name](graph, inputs, terrain))}
    coarse_patches, coarse_effects = _declare_patches(
        graph, inputs, "coarse", modifiers, coarse_ground, terrain.coarse_grid,
        {name: stages[0] for name, stages in sources.items()}, [None] * len(modifiers),
    )  # fmt: skip
    fine_patches, _ = _declare_patches(
        graph, inputs, "fine", modifiers, fine_ground, grid,
        {name: stages[1] for name, stages in sources.items()}, coarse_effects,
    )  # fmt: skip

    patches = Features(fine_patches, stack.get_patch_bounds)
    fine = graph.add_local("modifiers", _paste_patch_list, fine_ground, patches, grid=grid, is_sparse=True, cost=0.1)

    def declare_weight(name: str) -> LocalStage:
        return graph.add_local(f"modifiers {name}", _get_weight, fine, name, grid=grid, cost=0.0)

    edited_terrain = replace(
        terrain,
        fine=graph.add_local("modifiers layers", _update_layers, terrain.fine, fine_ground, fine, grid=grid, cost=0.0),
        landmark_biomes=graph.add_local(
            "modifiers biomes", _composite_biomes, terrain.landmark_biomes, fine, grid=grid, cost=0.0
        ),
        resurfaced=declare_weight("resurfaced"),
        clearing=declare_weight("clearing"),
        lock=declare_weight("lock"),
    )
    return ModifierStages(
        edited_terrain,
        fine_offset_m=graph.add_local("modifiers offset", _compute_offset_m, fine_ground, fine, grid=grid, cost=0.0),
        coarse_patches=coarse_patches,
        lock=declare_weight("lock"),
    )


def _declare_patches(
    graph: StageGraph, inputs: WorldInputs, grid_name: str, modifiers: list[PlacedModifier], ground: Stage, grid: Grid,
    sources: dict[str, Stage], coarse_effects: list[GlobalStage] | list[None],
) -> tuple[GlobalStage, list[GlobalStage]]:  # fmt: skip
    """Return the stage of the list of patches on `grid`, and the stage of each effect.

    A stage reads only the parts of the earlier patches in its window, so an edit recomputes only what it overlaps.
    """
    landscape = LandscapeParameters(inputs.recipe.erosion, inputs.recipe.landscape_scale_m, inputs.sea_level_m)
    patch_windows = [modifier.get_window(grid) for modifier in modifiers]
    starts = np.array([window.start_indices for window in patch_windows])
    stops = starts + [window.shape for window in patch_windows]
    effects: list[GlobalStage] = []
    patches: list[GlobalStage] = []
    for index, modifier in enumerate(modifiers):
        window = stack.get_input_window(modifier, grid)
        is_overlapping = (starts < np.add(window.start_indices, window.shape)) & (stops > window.start_indices)
        earlier = [Window(patches[i], region=window) for i in np.flatnonzero(is_overlapping[:index].all(axis=1))]
        # The cache finds a result by the name, which must survive a change of the list's order.
        name = f"{grid_name} {modifier.kind.name} {zlib.crc32(repr(modifier.settings).encode()):08x}"
        source_names, rasters = [source for source in modifier.kind.sources if source in sources], None
        if source_names:
            windows = (Window(sources[source], SOURCE_PADDING, window) for source in source_names)
            rasters = graph.add_global(f"modifiers sources {name}", _zip_rasters, source_names, *windows, cost=0.0)
        cost, unedited = window.rows * window.columns / SAMPLES_PER_COST, Window(ground, region=window)
        effect = graph.add_global(
            f"modifiers effect {name}", stack.build_effect, modifier, landscape, rasters or {}, coarse_effects[index],
            unedited, *(earlier if modifier.kind.measures_ground else ()), cost=cost,
        )  # fmt: skip
        patch = graph.add_global(
            f"modifiers patch {name}", stack.compute_patch, modifier, effect, patch_windows[index], unedited, *earlier,
            cost=0.1 * cost,
        )  # fmt: skip
        effects.append(effect)
        patches.append(patch)
    return graph.add_global(f"modifiers {grid_name} patches", _list_patches, *patches, cost=0.0), effects


def _make_ground(terrain: TerrainLayers, water: WaterLayers) -> EditedTerrain:
    return EditedTerrain.from_unedited(terrain.grid, water.height_m, terrain.sediment_m, terrain.wear_m)


def _zip_rasters(names: list[str], *rasters: Raster) -> dict[str, Raster]:
    return dict(zip(names, rasters, strict=True))


def _list_patches(*patches: EditedTerrain) -> list[EditedTerrain]:
    return list(patches)


def _paste_patch_list(ground: EditedTerrain, patches: list[EditedTerrain]) -> EditedTerrain:
    return stack.paste_patches(ground, *patches)


def _update_layers(layers: TerrainLayers, ground: EditedTerrain, edited: EditedTerrain | None) -> TerrainLayers:
    if not edited:
        return layers
    height_m = layers.height_m + (edited.height_m - ground.height_m)
    return replace(layers, height_m=height_m, sediment_m=edited.sediment_m, wear_m=edited.wear_m)


def _composite_biomes(
    stored: dict[str, FloatArray] | None, edited: EditedTerrain | None
) -> dict[str, FloatArray] | None:
    """Return the biomes of the landmarks, over those that a frozen world has `stored`."""
    later = edited.biomes if edited else {}
    if not (stored and later):
        return stored or later or None
    remainder = np.maximum(1.0 - sum(later.values()), 0.0)
    return {name: stored.get(name, 0.0) * remainder + later.get(name, 0.0) for name in stored | later}


def _get_weight(edited: EditedTerrain | None, name: str) -> FloatArray | None:
    return edited.weights.get(name) if edited else None


def _compute_offset_m(ground: EditedTerrain, edited: EditedTerrain | None) -> FloatArray | None:
    return edited.height_m - ground.height_m if edited else None
