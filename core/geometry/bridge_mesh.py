"""Masonry arch bridges over the roads' spans: deck, parapets, arches, piers and abutments. No bpy, no numba."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...proxies.buildings.mesh_builder import MeshBuilder
from ...proxies.buildings.surfaces import Surface
from ...proxies.primitives import Proxy
from ..numerics.array_types import FloatArray
from ..world import Roadway, Span, World
from .coordinate_systems import directions_from_blender
from .polyline import compute_arc_length_m, compute_tangents
from .sphere_projection import SphereProjection

DECK_SURFACE = Surface((0.2, 0.175, 0.135), (0.3, 0.2), 0.6)
WALL_SURFACE = Surface((0.22, 0.19, 0.135), (0.48, 0.2), 1.0, is_coursed=False)
TRIM_SURFACE = Surface((0.23, 0.205, 0.15), (0.6, 0.9), 0.9)  # Copings and posts.
VOUSSOIR_SURFACE = Surface((0.27, 0.235, 0.165), (0.7, 0.7), 0.35, is_coursed=False)
PARAPET_WIDTH_M, PARAPET_HEIGHT_M = 0.45, 0.8
CROWN_DEPTH_M, ARCH_RING_DEPTH_M = 0.55, 0.5
ABUTMENT_LENGTH_M = 2.5  # On the road's side of each end of the span.
FOOTING_DEPTH_M = 3.0  # Below the ground, because the terrain mesh is coarser than the height field.
MIN_ARCH_SPAN_M, MAX_ARCH_SPAN_M = 6.0, 24.0
ARCH_SEGMENT_COUNT = 15
MIN_ARCH_CLEARANCE_FRACTION = 0.6  # Of the greatest clearance. Over higher dry ground, the bridge is solid.
PIER_BRIGHTNESS, PLINTH_BRIGHTNESS = 0.7, 0.3
PLINTH_HEIGHT_M, PLINTH_WIDENING = 0.45, 0.08
WING_LENGTH_M, WING_SPLAY_M = 3.2, 1.3


class _BridgeFrame:
    """Coordinates along a road: the station from its start, and the offset to its left."""

    def __init__(self, world: World, road: Roadway) -> None:
        self._world, self._points_m = world, road.points.astype(float)
        self.stations_m = compute_arc_length_m(self._points_m[:, 0], self._points_m[:, 2])
        self._tangents = compute_tangents(self._points_m[:, 0], self._points_m[:, 2])
        self.half_width_m = road.width_m / 2 + PARAPET_WIDTH_M

    def get_deck_m(self, station_m: float) -> float:
        return float(np.interp(station_m, self.stations_m, self._points_m[:, 1]))

    def locate_point(self, station_m: float, left_m: float, height_m: float) -> FloatArray:
        """Return the position in the mesh builder's axes. Beyond its ends, the road continues straight."""
        channels = (self._points_m[:, 0], self._points_m[:, 2], *self._tangents)
        x_m, z_m, east, south = (float(np.interp(station_m, self.stations_m, channel)) for channel in channels)
        excess_m = station_m - min(max(station_m, 0.0), float(self.stations_m[-1]))
        return np.array([x_m + south * left_m + east * excess_m, east * left_m - south * excess_m - z_m, height_m])

    def sample_levels_m(self, station_m: float) -> tuple[float, float]:
        """Return the lowest ground across the bridge, and the level of the water or else of that ground."""
        corners_m = np.array([self.locate_point(station_m, side * self.half_width_m, 0.0) for side in (-1.3, 0, 1.3)])
        samples = self._world.grid.find_nearest_samples(corners_m[:, 0], -corners_m[:, 1])
        ground_m = self._world.height_m[samples]
        return float(ground_m.min()), float(np.fmax(ground_m, self._world.water_m[samples]).min())


def _add_sweep(
    builder: MeshBuilder,
    frame: _BridgeFrame,
    profile_m: list[tuple[float, float, float]],
    left_m: tuple[float, float],
    surface: Surface,
) -> None:
    """Add a closed solid between two offsets. Each row of `profile_m` is a station, a bottom and a top."""
    rings_m = [
        [frame.locate_point(station_m, left_m[i], heights_m[j]) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))]
        for station_m, *heights_m in profile_m
    ]
    builder.add_loft(rings_m, surface)
    builder.add_polygon(rings_m[0][::-1], surface)


def _add_pier(builder: MeshBuilder, frame: _BridgeFrame, start_m: float, end_m: float) -> None:
    """Add a pier with a pointed cutwater on each side, under a pyramidal cap."""
    station_m, half_width_m = (start_m + end_m) / 2, frame.half_width_m
    (ground_m, water_m), deck_m = frame.sample_levels_m(station_m), frame.get_deck_m(station_m)
    shoulder_m = min(water_m + 0.55 * (deck_m - water_m), deck_m - 0.7)
    rings_m = []
    for height_m, nose_m in (
        (min(ground_m, shoulder_m) - FOOTING_DEPTH_M, 1.0),
        (shoulder_m, 1.0),
        (shoulder_m + 0.7, 0.0),
    ):
        side_m, tip_m = half_width_m + 0.1 * nose_m - 0.02, half_width_m + nose_m * 0.8 * (end_m - start_m)
        half_m = (end_m - start_m) / 2 + 0.12
        corners_m = [
            (half_m, -side_m),
            (half_m, side_m),
            (0, tip_m),
            (-half_m, side_m),
            (-half_m, -side_m),
            (0, -tip_m),
        ]
        rings_m.append([frame.locate_point(station_m + along_m, left_m, height_m) for along_m, left_m in corners_m])
    builder.add_loft(rings_m, WALL_SURFACE, PIER_BRIGHTNESS)
    if water_m > ground_m:  # A plinth, darkened by floods.
        footing_m = np.array(rings_m[0])
        plinth_m = footing_m + PLINTH_WIDENING * (footing_m - footing_m.mean(axis=0))
        top_m = plinth_m * (1, 1, 0) + (0, 0, min(water_m + PLINTH_HEIGHT_M, shoulder_m))
        builder.add_loft([list(plinth_m), list(top_m)], WALL_SURFACE, PLINTH_BRIGHTNESS)


def _add_arch(builder: MeshBuilder, frame: _BridgeFrame, start_m: float, end_m: float) -> list[tuple[float, float]]:
    """Add the ring of an elliptical arch, and return the stations and heights of its underside."""
    middle_m, half_span_m = (start_m + end_m) / 2, (end_m - start_m) / 2
    clearance_m = frame.get_deck_m(middle_m) - CROWN_DEPTH_M - frame.sample_levels_m(middle_m)[1]
    rise_m = min(max(clearance_m - 0.15, 0.8), half_span_m)

    def trace_ellipse(margin_m: float) -> list[tuple[float, float]]:
        angles = np.linspace(0, np.pi, ARCH_SEGMENT_COUNT + 1)
        stations_m = (middle_m - (half_span_m + margin_m) * np.cos(angles)).tolist()
        drops_m = CROWN_DEPTH_M + rise_m - (rise_m + margin_m) * np.sin(angles)
        return [(one, frame.get_deck_m(one) - drop_m) for one, drop_m in zip(stations_m, drops_m, strict=True)]

    inner_m, outer_m = trace_ellipse(-0.04), trace_ellipse(ARCH_RING_DEPTH_M - 0.1)
    for index in range(ARCH_SEGMENT_COUNT):
        outline_m = [inner_m[index], outer_m[index], outer_m[index + 1], inner_m[index + 1]]
        side_m = frame.half_width_m + 0.05 + 0.035 * (index % 2)
        rings_m = [[frame.locate_point(one, left_m, y_m) for one, y_m in outline_m] for left_m in (-side_m, side_m)]
        brightness = 0.75 + 0.45 * (0.618 * index % 1.0)
        builder.add_loft(rings_m, VOUSSOIR_SURFACE, brightness)
        builder.add_polygon(rings_m[0][::-1], VOUSSOIR_SURFACE, brightness)
    return trace_ellipse(0.0)


def _add_wing_wall(builder: MeshBuilder, frame: _BridgeFrame, station_m: float, direction: int, side: int) -> None:
    """Add a wall that splays out and down from the end of a parapet, and retains the approach."""
    rings_m = []
    for fraction in (0.0, 0.5, 1.0):
        along_m, inner_m = station_m + direction * fraction * WING_LENGTH_M, frame.half_width_m - PARAPET_WIDTH_M
        inner_m += WING_SPLAY_M * fraction * fraction
        top_m = frame.get_deck_m(along_m) + PARAPET_HEIGHT_M * (1.0 - 0.8 * fraction)
        bottom_m = min(frame.sample_levels_m(along_m)[0], top_m) - FOOTING_DEPTH_M
        corners_m = [(0.0, bottom_m), (PARAPET_WIDTH_M + 0.3, bottom_m), (PARAPET_WIDTH_M, top_m), (0.0, top_m)]
        ring_m = [frame.locate_point(along_m, side * (inner_m + out_m), y_m) for out_m, y_m in corners_m]
        rings_m.append(ring_m[:: side * direction])
    builder.add_loft(rings_m, WALL_SURFACE)


def _find_arched_interval_m(frame: _BridgeFrame, start_m: float, end_m: float) -> tuple[float, float, float]:
    """Return the first and last station between which the bridge has arches, and its greatest clearance."""
    stations_m = np.linspace(start_m, end_m, int((end_m - start_m) / 2.0) + 2)
    ground_m, level_m = np.array([frame.sample_levels_m(one) for one in stations_m]).T
    clearance_m = np.array([frame.get_deck_m(one) for one in stations_m]) - level_m
    is_open = (level_m > ground_m) | (clearance_m >= min(MIN_ARCH_CLEARANCE_FRACTION * clearance_m.max(), 2.5))
    is_open[clearance_m.argmax()] = True
    first_m, last_m = stations_m[is_open][[0, -1]].tolist()
    margin_m = max(0.7 * clearance_m.max(), 2.0)  # The haunch of an outer arch stands on the bank.
    return max(first_m - margin_m, start_m), min(last_m + margin_m, end_m), float(clearance_m.max())


def _add_parapets(builder: MeshBuilder, frame: _BridgeFrame, stations_m: list[float]) -> None:
    """Add on each side a wall with a string course and a coping, between two end posts."""

    def add_band(
        side: int, along_m: list[float], height_m: tuple[float, float], margin_m: float, surface: Surface
    ) -> None:
        offsets_m = side * (frame.half_width_m - PARAPET_WIDTH_M - margin_m), side * (frame.half_width_m + margin_m)
        profile_m = [(one, frame.get_deck_m(one) + height_m[0], frame.get_deck_m(one) + height_m[1]) for one in along_m]
        _add_sweep(builder, frame, profile_m, (min(offsets_m), max(offsets_m)), surface)

    for side in (-1, 1):
        add_band(side, stations_m, (-0.12, 0.03), 0.1, TRIM_SURFACE)
        add_band(side, stations_m, (0.03, PARAPET_HEIGHT_M), 0.0, WALL_SURFACE)
        add_band(side, stations_m, (PARAPET_HEIGHT_M, PARAPET_HEIGHT_M + 0.13), 0.05, TRIM_SURFACE)
        for end_m, direction in ((stations_m[0], -1), (stations_m[-1], 1)):
            _add_wing_wall(builder, frame, end_m, direction, side)
            post_height_m = (-FOOTING_DEPTH_M, PARAPET_HEIGHT_M + 0.28)
            add_band(side, [end_m - 0.3, end_m + 0.3], post_height_m, 0.11, TRIM_SURFACE)


def _add_bridge(builder: MeshBuilder, frame: _BridgeFrame, span: Span) -> None:
    start_m, end_m = frame.stations_m[[span.first, span.last]].tolist()
    outer_ends_m = (start_m - ABUTMENT_LENGTH_M, end_m + ABUTMENT_LENGTH_M)
    stations_m = [outer_ends_m[0], *np.unique(frame.stations_m[span.first : span.last + 1]).tolist(), outer_ends_m[1]]
    start_m, end_m, clearance_m = _find_arched_interval_m(frame, start_m, end_m)
    arch_count = max(round((end_m - start_m) / min(max(2.6 * clearance_m, MIN_ARCH_SPAN_M), MAX_ARCH_SPAN_M)), 1)
    pier_half_m = 0.075 * (end_m - start_m) / arch_count
    supports_m = np.linspace(start_m, end_m, arch_count + 1).tolist()
    soffit_m = []
    for first_m, second_m in pairwise(supports_m):
        soffit_m += _add_arch(builder, frame, first_m + pier_half_m, second_m - pier_half_m)
    for support_m in supports_m[1:-1]:
        _add_pier(builder, frame, support_m - pier_half_m, support_m + pier_half_m)
    body_m = [(station_m, height_m, frame.get_deck_m(station_m) - 0.1) for station_m, height_m in soffit_m]
    _add_sweep(builder, frame, body_m, (-frame.half_width_m, frame.half_width_m), WALL_SURFACE)
    for outer_m, (inner_m, spring_m) in zip(outer_ends_m, (soffit_m[0], soffit_m[-1]), strict=True):
        footing_m = (
            min(spring_m, frame.sample_levels_m(outer_m)[0], frame.sample_levels_m(inner_m)[0]) - FOOTING_DEPTH_M
        )
        low_m, high_m = sorted((outer_m, inner_m))
        along_m = [low_m, *(one for one in stations_m if low_m + 0.1 < one < high_m - 0.1), high_m]
        abutment_m = [(one, footing_m, frame.get_deck_m(one) - 0.11) for one in along_m]
        _add_sweep(builder, frame, abutment_m, (-frame.half_width_m - 0.02, frame.half_width_m + 0.02), WALL_SURFACE)
    deck_m = [(one, frame.get_deck_m(one) - 0.2, frame.get_deck_m(one)) for one in stations_m]
    _add_sweep(builder, frame, deck_m, (0.1 - frame.half_width_m, frame.half_width_m - 0.1), DECK_SURFACE)
    _add_parapets(builder, frame, stations_m)


def build_bridge_mesh(world: World) -> Proxy | None:
    """Return all bridges in export coordinates, projected onto the planet, or None if there are none."""
    spans = [
        (road, span) for road in world.roads for span in road.spans if span.kind == "bridge" and span.last > span.first
    ]
    if not spans:
        return None
    builder = MeshBuilder()
    for road, span in spans:
        _add_bridge(builder, _BridgeFrame(world, road), span)
    mesh = builder.build_proxy()
    flat_m = directions_from_blender(mesh.vertices_m)
    return replace(mesh, vertices_m=SphereProjection.from_world(world).project_points(flat_m))
