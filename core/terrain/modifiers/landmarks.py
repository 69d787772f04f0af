"""Landmarks as entries of the modifier stack, which they begin."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...config.modifier_kinds import ModifierKind
from ...config.sections.landmarks import Landmark
from ...config.sections.modifiers import Modifier
from ...numerics.array_math import lerp, smoothstep
from ...numerics.hashing import derive_seed
from ...raster.grid import Grid
from . import landforms
from .context import ModifierContext
from .effect import Effect
from .landforms import MAX_RADII, Landform, LandformWindow
from .region import PlacedModifier, place_modifier

LANDFORM_BUILDERS: dict[str, Callable[[LandformWindow], Landform]] = {
    "volcano": landforms.build_volcano,
    "mesa": landforms.build_mesa,
    "peak": landforms.build_peak,
    "crater": landforms.build_crater,
    "site": landforms.build_site,
}
MIN_RADIUS_CELLS = 0.75
MIN_SITE_HEIGHT_M, MIN_FREEBOARD_M = 2.0, 0.05  # Above sea level.
COAST_RADII, SHORE_SLOPE = 0.3, 1.5  # A landmark ends this far inside a painted coast, or at this slope.


def _build_landmark_effect(has_site_biome: bool, context: ModifierContext) -> Effect:
    kind, radius_m, ground_m = context.modifier.kind.name, context.settings.radius_m, context.current_m
    x, z = (
        (axis_m - center_m) / radius_m
        for axis_m, center_m in zip(context.grid.get_positions_m(), context.modifier.points_m[0].tolist(), strict=True)
    )
    foot_m, sea_level_m = (
        context.compute_mean(ground_m, smoothstep(x * x + z * z, 1.3, 0.6)),
        context.landscape.sea_level_m,
    )
    if sea_level_m is not None and kind == "site":
        foot_m = max(foot_m, sea_level_m + MIN_SITE_HEIGHT_M)
    window = LandformWindow(context, x, z, foot_m)
    landform = LANDFORM_BUILDERS[kind](window)
    height_m, fade = landform.height_m, smoothstep(window.radii, MAX_RADII, 1.6)
    if sea_level_m is not None:
        height_m = np.maximum(height_m, np.minimum(ground_m, sea_level_m + MIN_FREEBOARD_M))
    if (inland_m := context.sources.get("painted_coast")) is not None:
        shore_m = max(COAST_RADII * radius_m, context.grid.cell_m)
        fade *= smoothstep(inland_m, 0.0, min(shore_m, context.settings.height_m / SHORE_SLOPE + context.grid.cell_m))
    weights = {"resurfaced": smoothstep(window.radii, 1.3, 0.9)} | landform.weights
    return Effect(
        offset_m=lerp(0.0, height_m - landform.erosion_m - ground_m, fade),
        erosion_m=landform.erosion_m * fade,
        weights={name: values * fade for name, values in weights.items()},
        biomes={name: values * fade for name, values in landform.biomes.items() if name != "Site" or has_site_biome},
    )


def place_landmark(landmark: Landmark, seed: int, grid: Grid, has_site_biome: bool = False) -> PlacedModifier | None:
    """Return `landmark` as a modifier, or None if it is outside `grid` or smaller than its cells.

    A site takes the biome "Site" only with `has_site_biome`, and otherwise that of the land around it.
    """
    if landmark.radius_m < MIN_RADIUS_CELLS * grid.cell_m:
        return None
    settings = Modifier(
        points_m=((landmark.east_m, landmark.north_m),), radius_m=landmark.radius_m,
        falloff_m=(MAX_RADII - 1.0) * landmark.radius_m, height_m=landmark.height_m,
    )  # fmt: skip
    kind = ModifierKind(
        landmark.kind, "", 0, (), build_effect=partial(_build_landmark_effect, has_site_biome), measures_ground=True,
        sources=("painted_coast",),
    )  # fmt: skip
    # By position, so that adding or removing one landmark does not reshape another.
    return place_modifier(settings, kind, derive_seed(seed, f"{landmark.kind} {settings.points_m}"), grid)


def list_landmark_notes(landmarks: tuple[Landmark, ...], grid: Grid) -> list[str]:
    return [
        f"Landmark {number} ({landmark.kind}) is outside the world, or smaller than its cells."
        for number, landmark in enumerate(landmarks, 1)
        if not place_landmark(landmark, 0, grid)
    ]
