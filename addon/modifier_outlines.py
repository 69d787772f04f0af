"""Draws the regions of the modifiers on the terrain: a line for each, and the radius and falloff of the active one."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Image, Object, Scene, SpaceView3D
from mathutils import Vector

from ..core.config.limits import MAX_MODIFIERS
from ..core.config.modifier_kinds import NEUTRAL_GRAY
from ..core.config.sections.modifiers import MODIFIER_KINDS
from ..core.geometry.outlines import trace_contour, trace_offset_outline
from ..core.numerics.array_types import FloatArray
from ..scene.data import packed_inputs
from ..scene.viewport import line_drawing, terrain_surface
from ..scene.viewport.terrain_surface import TerrainSurface
from .properties import modifier_handles
from .properties.modifier_regions import Region, read_region

type Style = tuple[line_drawing.Color, float]  # The color, and the width in pixels.

ACTIVE_STYLE: Style = ((1.0, 0.62, 0.12, 1.0), 2.5)
FALLOFF_STYLE: Style = ((1.0, 0.8, 0.45, 0.8), 1.2)
ENABLED_STYLE: Style = ((1.0, 1.0, 1.0, 0.75), 1.2)
DISABLED_STYLE: Style = ((0.45, 0.45, 0.45, 0.5), 1.0)
MIN_RADIUS_CELLS = 3  # The outline of a smaller radius would merge with the line.
MAX_LABEL_COUNT = 24  # With more modifiers, only the active one is labeled.
CIRCLE_SEGMENTS, MAX_MASK_CELLS, MASK_THRESHOLD = 48, 256, 0.1


@dataclass
class OutlineState:
    draw_handlers: list[Any] = field(default_factory=list)
    batches: dict[int, list[tuple[Any, Style]]] = field(default_factory=dict)  # By the scene's `session_uid`.
    mask_contours: dict[tuple[int, str, str], FloatArray] = field(default_factory=dict)


state = OutlineState()


@lru_cache(maxsize=2 * MAX_MODIFIERS)
def _trace_center_line(region: Region, step_m: float) -> FloatArray:
    """Return the segments of a line or polygon, or of a disc's circle at its radius."""
    points_m = np.array(region.points_m + region.points_m[:1] * region.closed)
    if len(points_m) == 1:
        angles_rad = np.linspace(0.0, 2 * np.pi, CIRCLE_SEGMENTS + 1)
        points_m = points_m + max(region.radius_m, step_m) * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    return line_drawing.subdivide_to_segments(points_m, step_m)


@lru_cache(maxsize=4)
def _trace_offset(region: Region, offset_m: float) -> FloatArray:
    return trace_offset_outline(np.array(region.points_m), region.closed, offset_m)


def _trace_mask(image: Image, kind: str) -> FloatArray:
    """Return the outline of the painted part of `image`, in fractions of the world's extent from the south-west."""
    if (key := (image.session_uid, packed_inputs.get_image_fingerprint(image), kind)) not in state.mask_contours:
        if not all(image.size):  # Its file is missing.
            return np.empty((0, 2, 2))
        step = max(image.size) // MAX_MASK_CELLS or 1
        weight = packed_inputs.read_gray_pixels(image)[::step, ::step]
        if MODIFIER_KINDS[kind].has_signed_mask:
            weight = 2 * np.abs(weight - NEUTRAL_GRAY)
        state.mask_contours = {key: (trace_contour(np.pad(weight, 1), MASK_THRESHOLD) - 1) / weight.shape[::-1]}
    return state.mask_contours[key]


def _get_style(entry: Any, is_active: bool) -> Style:
    if is_active and entry.handle.select_get():
        return ACTIVE_STYLE
    return ENABLED_STYLE if entry.enabled else DISABLED_STYLE


def trace_outlines(scene: Scene, surface: TerrainSurface) -> dict[Style, FloatArray]:
    """Return the segments to draw, as (east, north) with shape (segments, 2, 2), by style."""
    segments: dict[Style, list[FloatArray]] = {
        s: [] for s in (DISABLED_STYLE, ENABLED_STYLE, FALLOFF_STYLE, ACTIVE_STYLE)
    }
    for index, entry in enumerate(scene.landwright.modifiers):
        is_active = index == scene.landwright.active_modifier_index
        if entry.handle and entry.handle.visible_get():
            region, style = read_region(entry), _get_style(entry, is_active)
            segments[style].append(_trace_center_line(region, surface.grid.cell_m))
            if style == ACTIVE_STYLE:
                offsets_m = [region.radius_m + region.falloff_m]
                if len(region.points_m) > 1 and region.radius_m > MIN_RADIUS_CELLS * surface.grid.cell_m:
                    offsets_m.append(region.radius_m)
                segments[FALLOFF_STYLE] += [_trace_offset(region, offset_m) for offset_m in offsets_m]
        elif is_active and entry.mask_image and not entry.handle:
            segments[ACTIVE_STYLE].append(
                surface.corner_m + _trace_mask(entry.mask_image, entry.kind) * surface.grid.size_m
            )
    return {style: np.concatenate(parts) for style, parts in segments.items() if sum(map(len, parts))}


def _is_overlay_shown(context: Context) -> bool:
    overlay = context.space_data.overlay
    is_enabled = overlay.show_overlays and overlay.show_extras and context.mode in ("OBJECT", "EDIT_CURVE")
    return bool(is_enabled and context.scene.landwright.modifiers)


def _get_label_position(handle: Object) -> Vector:
    """Return a point early on a line, since its middle and its ends tend to lie on other handles. Else the origin."""
    spline = next(iter(handle.data.splines), None) if handle.type == "CURVE" else None
    points = spline and not spline.use_cyclic_u and (spline.points or spline.bezier_points)
    return handle.matrix_world @ (points[len(points) // 4].co.xyz if points else Vector())


def _draw_labels() -> None:
    if not _is_overlay_shown(context := bpy.context):
        return
    settings = context.scene.landwright
    active_entry = modifier_handles.get_active_entry(settings)
    for entry in settings.modifiers if len(settings.modifiers) <= MAX_LABEL_COUNT else filter(None, [active_entry]):
        if (handle := entry.handle) and handle.visible_get():
            color, _ = _get_style(entry, entry == active_entry)
            line_drawing.draw_label(context, _get_label_position(handle), entry.name, color)


def _draw_outlines() -> None:
    if not _is_overlay_shown(bpy.context):
        return
    scene = bpy.context.scene
    if scene.session_uid not in state.batches:
        surface = terrain_surface.get_surface(scene)
        state.batches[scene.session_uid] = [
            (line_drawing.create_draped_batch(surface, segments_m), style)
            for style, segments_m in trace_outlines(scene, surface).items()
        ]
    for batch, style in state.batches[scene.session_uid]:
        line_drawing.draw_lines(batch, *style)


@bpy.app.handlers.persistent
def invalidate_batches(*_: object) -> None:
    state.batches.clear()


def add_draw_handlers() -> None:
    for callback, draw_type in ((_draw_outlines, "POST_VIEW"), (_draw_labels, "POST_PIXEL")):
        state.draw_handlers.append(SpaceView3D.draw_handler_add(callback, (), "WINDOW", draw_type))


def remove_draw_handlers() -> None:
    for draw_handler in state.draw_handlers:
        SpaceView3D.draw_handler_remove(draw_handler, "WINDOW")
    vars(state).update(vars(OutlineState()))
