"""What a level has besides geometry: splines, named markers and the player start, and their file Level.json."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..config.sections.modifiers import DEFAULT_MODIFIER, MODIFIER_KINDS, Modifier
from ..geometry.coordinate_systems import CoordinateSystem
from ..geometry.outlines import simplify_polyline
from ..geometry.sphere_projection import SphereProjection
from ..numerics.array_types import FloatArray
from ..readers.masks import read_mask
from ..world import World
from .exported_ground import GroundSpacing, sample_ground_m
from .formats.json_file import make_json_file
from .name_sanitization import make_unique_names
from .player_start import PlayerStart, choose_player_start

LEVEL_PATH = "Level.json"
SPLINE_TOLERANCES_M = {"road": 0.05, "river": 0.25}  # Of the straight segments between the points.
MIN_MASK_WEIGHT = 0.02


@dataclass(frozen=True)
class Spline:
    name: str
    kind: str  # "road" or "river".
    points_m: FloatArray  # On the road's or the water's surface. A river runs from its source to its mouth.
    widths_m: FloatArray


@dataclass(frozen=True)
class Marker:
    name: str
    kind: str  # A settlement's kind, or "modifier".
    position_m: FloatArray
    radius_m: float


@dataclass(frozen=True)
class LevelFeatures:
    """Positions are in export coordinates, on the planet. Names are unique within each list."""

    splines: list[Spline]
    markers: list[Marker]
    player_start: PlayerStart


def _make_names_unique[Feature: (Spline, Marker)](features: list[Feature]) -> list[Feature]:
    names = make_unique_names(map(str, range(len(features))), lambda index: features[int(index)].name)
    return [replace(feature, name=name) for feature, name in zip(features, names.values(), strict=True)]


def _iter_splines(world: World, projection: SphereProjection) -> Iterator[Spline]:
    sources = [
        (road.name or f"Road {index}", "road", np.pad(road.points, ((0, 0), (0, 1)), constant_values=road.width_m))
        for index, road in enumerate(world.roads)
    ]
    sources += [(f"River {index}", "river", river.points) for index, river in enumerate(world.rivers)]
    for name, kind, rows in sources:
        if len(rows) > 1:
            projected = np.column_stack([projection.project_points(rows[:, :3].astype(float)), rows[:, 3]])
            simplified = simplify_polyline(projected, SPLINE_TOLERANCES_M[kind])
            yield Spline(name, kind, simplified[:, :3], simplified[:, 3])


def _list_mask_points_m(world: World, index: int, modifier: Modifier) -> FloatArray:
    """Return the east and north of the pixels that a modifier's mask affects."""
    for key, content in world.inputs.items():
        if key.startswith(f"modifiers.{index}.mask/"):
            with tempfile.TemporaryDirectory() as directory:
                (path := Path(directory, "mask" + Path(key).suffix)).write_bytes(content.tobytes())
                mask = read_mask(path)
            neutral = 0.5 if MODIFIER_KINDS[modifier.kind].has_signed_mask else 0.0
            pixels = np.argwhere(np.abs(mask - neutral) > MIN_MASK_WEIGHT)
            fractions = ((pixels + 0.5) / mask.shape - 0.5)[:, ::-1] * (1, -1)
            return np.asarray(fractions * world.recipe.sample_grid.size_m)
    return np.zeros((0, 2))


def _iter_markers(world: World, spacing_m: GroundSpacing) -> Iterator[Marker]:
    def make_marker(name: str, kind: str, x_m: float, z_m: float, radius_m: float) -> Marker:
        (y_m,) = sample_ground_m(world, spacing_m, np.array([x_m]), np.array([z_m]))
        return Marker(name, kind, np.array([x_m, y_m, z_m]), radius_m)

    for settlement in world.settlements:
        yield make_marker(settlement.name, settlement.kind, *settlement.position_m[::2], radius_m=settlement.radius_m)
    center_m = np.divide(world.recipe.sample_grid.size_m, 2) - world.origin_m
    for index, modifier in enumerate(world.recipe.modifiers):
        if not modifier.enabled or modifier.name == DEFAULT_MODIFIER.name:
            continue
        points_m = _list_mask_points_m(world, index, modifier) if modifier.mask else np.array(modifier.points_m)
        if len(points_m):
            mean_m = points_m.mean(axis=0)
            radius_m = float(np.hypot(*(points_m - mean_m).T).max()) + (0.0 if modifier.mask else modifier.radius_m)
            x_m, z_m = center_m + mean_m * (1, -1)
            if world.grid.compute_border_distance_m(x_m, z_m) >= 0:
                yield make_marker(modifier.name, "modifier", x_m, z_m, radius_m)


def make_level_features(world: World, spacing_m: GroundSpacing = None) -> LevelFeatures:
    """Return the features of `world`. The markers and the player start are on the exported ground."""
    projection, start = SphereProjection.from_world(world), choose_player_start(world, spacing_m)
    markers = [
        replace(marker, position_m=projection.project_points(marker.position_m[None])[0])
        for marker in _iter_markers(world, spacing_m)
    ]
    return LevelFeatures(
        _make_names_unique(list(_iter_splines(world, projection))),
        _make_names_unique(markers),
        PlayerStart(
            projection.project_points(start.position_m[None])[0],
            projection.project_directions(start.position_m[None], start.forward[None])[0],
        ),
    )


def make_level_json(features: LevelFeatures, frame: CoordinateSystem) -> Callable[[], bytes]:
    """Return Level.json, in the axes and units of `frame`. It nests no arrays, which Unity's JSON reader rejects."""

    def convert_points(points_m: FloatArray) -> list[float]:
        return list(frame.transform_points(points_m).round(3).tolist())

    def describe_spline(spline: Spline) -> dict[str, object]:
        rows = zip(
            convert_points(spline.points_m), (spline.widths_m * frame.units_per_m).round(3).tolist(), strict=True
        )
        points = [{"position": position, "width": width} for position, width in rows]
        return {"name": spline.name, "kind": spline.kind, "points": points}

    def describe_marker(marker: Marker) -> dict[str, object]:
        position, radius = convert_points(marker.position_m), round(marker.radius_m * frame.units_per_m, 3)
        return {"name": marker.name, "kind": marker.kind, "position": position, "radius": radius}

    start = features.player_start
    forward = (frame.transform_vectors(start.forward) / frame.units_per_m).round(6).tolist()
    return make_json_file(
        convention=frame.convention,
        splines=list(map(describe_spline, features.splines)),
        markers=list(map(describe_marker, features.markers)),
        player_start={"position": convert_points(start.position_m), "forward": forward},
    )
