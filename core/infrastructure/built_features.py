"""Converts the plans to the roads and settlements of a World."""

from dataclasses import dataclass, field

import numpy as np

from ..config.sections.landmarks import Landmark
from ..numerics.array_types import IntArray
from ..world import Building, Roadway, Settlement, Span
from .alignments import (
    IN_FORD,
    ON_BRIDGE,
    ON_GROUND,
    PATH_RANK,
    Alignment,
    compute_point_keys,
    find_runs,
    split_at_nodes,
)  # fmt: skip
from .network_planning import NetworkPlan
from .parameters import RoadParameters
from .settlement_layout import SettlementLayout
from .surroundings import STYLES

JUNCTION_PREFIX = "junction:"
SPAN_KINDS = {ON_BRIDGE: "bridge", IN_FORD: "ford"}


@dataclass(frozen=True, eq=False)
class BuiltFeatures:
    roads: list[Roadway] = field(default_factory=list)
    settlements: list[Settlement] = field(default_factory=list)


def convert_to_alignment(road: Roadway) -> Alignment:
    """Return a frozen world's `road`, whose surface no later path changes."""
    support = np.full(len(road.points), ON_GROUND, np.uint8)
    for span in road.spans:
        support[span.first + 1 : span.last] = ON_BRIDGE if span.kind == "bridge" else IN_FORD
    return Alignment(road.road_class, road.width_m, PATH_RANK - 1, road.points, support, road.name)


def _list_spans(support: IntArray) -> list[Span]:
    return sorted(
        (
            Span(kind, max(start - 1, 0), min(stop, len(support) - 1))
            for value, kind in SPAN_KINDS.items()
            for start, stop in find_runs(support == value)
        ),
        key=lambda span: span.first,
    )


def list_edges(stored: BuiltFeatures, plan: NetworkPlan, layouts: list[SettlementLayout]) -> list[Alignment]:
    """Return all roads and streets, split at their junctions and at the settlements."""
    alignments = [*map(convert_to_alignment, stored.roads), *plan.edges]
    alignments += [street for layout in layouts for street in layout.streets]
    centers = np.array([site.point for site in plan.sites]).reshape(-1, 3)
    return split_at_nodes(alignments, compute_point_keys(centers).tolist())


def describe_features(
    stored: BuiltFeatures,
    plan: NetworkPlan,
    layouts: list[SettlementLayout],
    edges: list[Alignment],
    named_sites: list[Settlement],
) -> BuiltFeatures:
    """Return the features as planned, before `fit_features` sets them on the graded ground."""
    settlements = list(stored.settlements)
    for site, layout in zip(plan.sites, layouts, strict=True):
        corners_m, lots = layout.lots.compute_corners_m(), layout.lots
        extent_m = np.sqrt(np.square(corners_m - site.point[::2]).sum(axis=2).max(initial=0.0))
        radius_m = float(np.ceil(max(extent_m, 2.0 * STYLES[site.kind].square_radius_m)))
        buildings = list(map(Building, lots.asset.tolist(), corners_m, lots.floor_m.tolist()))
        position_m = site.x_m, site.y_m, site.z_m
        settlements.append(
            Settlement(site.name, site.kind, position_m, radius_m, buildings, layout.fields, layout.square_m)
        )
    centers = np.array([settlement.position_m for settlement in settlements]).reshape(-1, 3)
    names = {
        key: settlement.name
        for key, settlement in zip(compute_point_keys(centers).tolist(), settlements, strict=True)
        if settlement.kind != "site"
    }
    settlement_count, roads = len(names), []
    for edge in edges:
        start, end = (
            names.setdefault(key, f"{JUNCTION_PREFIX}{len(names) - settlement_count}") for key in edge.end_keys
        )
        roads.append(
            Roadway(edge.road_class, edge.width_m, start, end, edge.points, _list_spans(edge.support), edge.name)
        )
    return BuiltFeatures(roads, settlements + named_sites)


def list_named_sites(
    landmarks: tuple[Landmark, ...], stored: BuiltFeatures, parameters: RoadParameters
) -> list[Settlement]:
    """Return the named landmarks of the kind "site" within the world that `stored` lacks, with no height yet."""
    stored_names = {"", *(settlement.name for settlement in stored.settlements)}
    return [
        Settlement(landmark.name, "site", (x_m, 0.0, z_m), landmark.radius_m, [], [], np.empty((0, 2)))
        for landmark in landmarks
        for x_m, z_m in [parameters.to_export_position_m(landmark.east_m, landmark.north_m)]
        if landmark.kind == "site"
        and landmark.name not in stored_names
        and 0 <= x_m <= parameters.size_m[0]
        and 0 <= z_m <= parameters.size_m[1]
    ]
