"""Clips roads and settlements to a region of the world. Positions in the results count from its corner."""

from dataclasses import replace

import numpy as np

from ..geometry.clipping import clip_polygon, clip_polyline
from ..numerics.array_types import FloatArray
from ..world import Roadway, Settlement, Span
from .parameters import POSITION_DECIMALS

BORDER_NODE = "edge"


def clip_roads(roads: list[Roadway], origin_m: tuple[float, float], size_m: tuple[float, float]) -> list[Roadway]:
    """Return one road for each part inside the region. An end on its border is named BORDER_NODE."""
    parts = []
    for road in roads:
        last = len(road.points) - 1
        indexed: FloatArray = np.column_stack([road.points - (origin_m[0], 0.0, origin_m[1]), np.arange(last + 1.0)])
        for part in clip_polyline(indexed, size_m, (0, 2)):
            indices = part[:, 3]
            spans = [
                Span(span.kind, int(inside[0]), int(inside[-1]))
                for span in road.spans
                if len(inside := np.flatnonzero((indices >= span.first) & (indices <= span.last))) > 1
            ]
            start, end = (
                road.start if indices[0] == 0 else BORDER_NODE,
                road.end if indices[-1] == last else BORDER_NODE,
            )
            parts.append(replace(road, start=start, end=end, points=part[:, :3].round(POSITION_DECIMALS), spans=spans))
    return parts


def clip_settlements(
    settlements: list[Settlement], origin_m: tuple[float, float], size_m: tuple[float, float]
) -> list[Settlement]:
    """Return the settlements that have their center, a building or a field in the region, with those parts."""

    def shift_points(points_m: FloatArray) -> FloatArray:
        return np.asarray((points_m - origin_m).round(POSITION_DECIMALS))

    def is_inside(position_m: FloatArray) -> bool:
        return bool(((position_m >= 0) & (position_m < size_m)).all())

    def clip_ring(ring_m: FloatArray) -> FloatArray:
        return clip_polygon(shift_points(ring_m), size_m).round(POSITION_DECIMALS)

    parts = []
    for settlement in settlements:
        center_m = shift_points(np.array(settlement.position_m[::2]))
        buildings = [replace(one, footprint=shift_points(one.footprint)) for one in settlement.buildings]
        buildings = [building for building in buildings if is_inside(building.center_m)]
        fields = [ring_m for ring_m in map(clip_ring, settlement.fields) if len(ring_m) > 2]
        if buildings or fields or is_inside(center_m):
            position_m = float(center_m[0]), settlement.position_m[1], float(center_m[1])
            square = clip_ring(settlement.square)
            parts.append(replace(settlement, position_m=position_m, buildings=buildings, fields=fields, square=square))
    return parts
