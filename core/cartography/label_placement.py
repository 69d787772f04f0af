"""Greedy label placement: each label takes its best candidate position that overlaps nothing placed before it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

import numpy as np
import shapely
import shapely.affinity

from ..geometry.polyline import compute_arc_length_m, compute_tangents, resample_polyline, smooth_polyline
from ..numerics.array_types import FloatArray
from .svg import format_path
from .typography import BASELINE_OFFSET_EM, LINE_HEIGHT_EM, TextStyle, add_curved_text, add_text, measure_text

PADDING, BORDER_MARGIN = 1.2, 4.0
# Around a point, in order of preference. Y points south.
DIRECTIONS = ((1, 0), (0, -1), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, -1), (-1, 1))
MAX_CURVE_TURN_RAD = 1.1
LINE_WORK_COST = 3.0  # For each map unit of a road, a river or a shore under a label.

type TextLines = list[tuple[str, TextStyle]]


@dataclass(frozen=True)
class Label:
    lines: TextLines
    outline: shapely.Geometry
    center: tuple[float, float] = (0.0, 0.0)
    angle_deg: float = 0.0
    baseline: FloatArray | None = None  # Of a curved label.
    cost: float = 0.0  # Adds to that of the covered line work.


def _measure_lines(lines: TextLines) -> tuple[float, float]:
    return max(measure_text(*line) for line in lines), sum(LINE_HEIGHT_EM * style.size for _, style in lines)


def make_straight_label(lines: TextLines, x: float, y: float, *, angle_deg: float = 0.0) -> Label:
    half_width, half_height = (side / 2 + PADDING for side in _measure_lines(lines))
    box = shapely.box(x - half_width, y - half_height, x + half_width, y + half_height)
    return Label(lines, shapely.affinity.rotate(box, angle_deg) if angle_deg else box, (x, y), angle_deg)


def iter_point_labels(lines: TextLines, position: FloatArray, radii: Iterable[float]) -> Iterator[Label]:
    """Yield labels around `position`, at each of `radii` from it."""
    half_size = np.array(_measure_lines(lines)) / 2 + PADDING
    for radius in radii:
        for rank, direction in enumerate(DIRECTIONS):
            offset = direction * (half_size + (radius + 0.3) / math.hypot(*direction))
            yield replace(make_straight_label(lines, *(position + offset)), cost=1.5 * rank + 4.0 * radius)


def iter_curved_labels(text: str, style: TextStyle, line: FloatArray, clearance: float) -> Iterator[Label]:
    """Yield labels on both sides of the straighter parts of `line`, at least `clearance` from it."""
    channels, length = resample_polyline(list(line.T), 2.0), measure_text(text, style)
    points = np.column_stack(channels)
    # The text follows the valley rather than each meander.
    smoothed = np.column_stack([smooth_polyline(channel, 16) for channel in channels])
    arc_length = compute_arc_length_m(*smoothed.T)
    for start in np.flatnonzero(arc_length < arc_length[-1] - 1.2 * length)[::5].tolist():
        window = np.s_[start : int(np.searchsorted(arc_length, arc_length[start] + 1.2 * length)) + 1]
        order = 1 if smoothed[window][-1, 0] >= smoothed[start, 0] else -1  # Text runs from west to east.
        curve, course = smoothed[window][::order], points[window][::order]
        east, south = compute_tangents(*curve.T)
        turn_rad = float(np.abs(np.diff(np.unwrap(np.arctan2(south, east)))).sum())
        if turn_rad > MAX_CURVE_TURN_RAD:
            continue
        upward = np.column_stack([south, -east])
        for side in (1, -1):
            meander = max(float((side * np.vecdot(course - curve, upward)).max()), 0.0)
            middle = curve + side * upward * (meander + clearance + 0.5 * style.size)
            if shapely.LineString(middle).length > 1.08 * length:
                outline = shapely.LineString(middle).buffer(LINE_HEIGHT_EM * style.size / 2 + PADDING, cap_style="flat")
                cost = 14 * turn_rad + 2 * meander - 2 * side + 30 * abs(start / len(points) - 0.6)
                yield Label(
                    [(text, style)], outline, baseline=middle - upward * BASELINE_OFFSET_EM * style.size, cost=cost
                )


class LabelLayout:
    """The labels placed so far. They overlap neither each other nor a reserved area, and avoid `line_work`."""

    def __init__(self, size: tuple[float, float], line_work: list[shapely.Geometry]) -> None:
        self.labels: list[Label] = []
        self.occupied_areas: list[shapely.Geometry] = []
        self._bounds = shapely.box(BORDER_MARGIN, BORDER_MARGIN, size[0] - BORDER_MARGIN, size[1] - BORDER_MARGIN)
        self._line_work = shapely.STRtree(line_work)

    def is_free(self, area: shapely.Geometry) -> bool:
        return self._bounds.contains(area) and not np.any(shapely.intersects(self.occupied_areas, area))

    def measure_line_work(self, area: shapely.Geometry) -> float:
        """Return the length of the roads, rivers and shores in `area`."""
        lines = self._line_work.geometries[self._line_work.query(area, "intersects")]
        return float(shapely.length(shapely.intersection(area, lines)).sum())

    def place_label(self, candidates: Iterable[Label], max_line_work: float = math.inf) -> bool:
        """Add the cheapest free label among `candidates`, and return whether there was one."""
        best_label, best_cost = None, math.inf
        for label in sorted(candidates, key=lambda candidate: candidate.cost):
            if label.cost >= best_cost:
                break
            if self.is_free(label.outline) and (length := self.measure_line_work(label.outline)) <= max_line_work:
                best_label, best_cost = min(
                    (best_label, best_cost), (label, label.cost + LINE_WORK_COST * length), key=lambda pair: pair[1]
                )
        if best_label:
            self.labels.append(best_label)
            self.occupied_areas.append(best_label.outline)
        return best_label is not None


def draw_label(parent: Element, label: Label) -> None:
    if label.baseline is not None:
        add_curved_text(parent, *label.lines[0], format_path([label.baseline]))
        return
    x, y = label.center[0], label.center[1] - _measure_lines(label.lines)[1] / 2
    for text, style in label.lines:
        add_text(parent, text, style, x, y + LINE_HEIGHT_EM * style.size / 2, label.angle_deg)
        y += LINE_HEIGHT_EM * style.size
