"""The modal interaction that draws a point, a line or an outline on the terrain."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Context, Event, Operator, SpaceView3D
from bpy_extras import view3d_utils

from ..core.geometry.outlines import simplify_polyline
from ..core.numerics.array_types import FloatArray
from ..scene.viewport import line_drawing, terrain_surface
from .base import enter_object_mode, run_with_error_report

type Points = tuple[tuple[float, float], ...]

DRAG_THRESHOLD_PX = 8
SIMPLIFY_TOLERANCE = 0.012  # Relative to the stroke's extent. It leaves few enough points to edit by hand.
LINE_COLOR = (1.0, 0.62, 0.12, 1.0)
LINE_HINT = "Drag along the terrain, or click points and press Enter.   Backspace: remove a point.   Esc: cancel"
AREA_HINT = "Click the terrain for a disc, or drag around an area.   Esc: cancel"
NAVIGATION_EVENTS = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD", "MOUSEROTATE", "TIMER")


@dataclass
class Stroke:
    """Collects mouse input. A drag ends the stroke; clicks add points to a line, and one click is a whole area."""

    is_line: bool
    points_m: list[FloatArray] = field(default_factory=list)
    is_finished: bool = False
    _press_px: tuple[int, int] | None = None
    _drag_start_index: int | None = None

    def handle_press(self, position_px: tuple[int, int], point_m: FloatArray | None) -> None:
        """`point_m` is the position on the terrain, or None if the mouse is beside it."""
        if point_m is None:
            return
        if self.points_m and self._press_px is None and np.allclose(point_m, self.points_m[-1], atol=0.01):
            self.finish_stroke()  # The second press of a double click.
        else:
            self._press_px = position_px
            self.points_m.append(point_m)

    def handle_move(self, position_px: tuple[int, int], point_m: FloatArray | None) -> None:
        if self._press_px is None or point_m is None:
            return
        if self._drag_start_index is None and math.dist(position_px, self._press_px) > DRAG_THRESHOLD_PX:
            self._drag_start_index = len(self.points_m) - 1
        if self._drag_start_index is not None:
            self.points_m.append(point_m)

    def handle_release(self) -> None:
        if (start := self._drag_start_index) is not None:
            dragged_m = np.array(self.points_m[start:])
            self.points_m[start:] = simplify_polyline(dragged_m, SIMPLIFY_TOLERANCE * np.ptp(dragged_m, axis=0).max())
        if start is not None or not self.is_line:
            self.finish_stroke()
        self._press_px = self._drag_start_index = None

    def remove_last_point(self) -> None:
        if self._press_px is None:
            del self.points_m[-1:]

    def finish_stroke(self) -> None:
        """End the stroke, unless it has too few points."""
        self.is_finished = len(self.points_m) >= (2 if self.is_line else 1)


class TerrainDrawingMixin(Operator):
    """Lets the user draw in the 3D viewport, and passes the points to `apply_points`."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Drawing needs a 3D viewport")
        return context.area is not None and context.area.type == "VIEW_3D"

    def is_line(self, context: Context) -> bool:
        return True

    def apply_points(self, context: Context, points_m: Points) -> None:
        raise NotImplementedError

    def invoke(self, context: Context, _: Event) -> set[str]:
        enter_object_mode(context)
        self._area, self._stroke = context.area, Stroke(self.is_line(context))
        self._hover_m: FloatArray | None = None
        self._draw_handler = SpaceView3D.draw_handler_add(self._draw_stroke, (context.scene,), "WINDOW", "POST_VIEW")
        context.workspace.status_text_set(LINE_HINT if self._stroke.is_line else AREA_HINT)
        context.window.cursor_modal_set("PAINT_CROSS")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _draw_stroke(self, scene: Any) -> None:
        points_m = [*self._stroke.points_m, *([] if self._hover_m is None else [self._hover_m])]
        surface = terrain_surface.get_surface(scene)
        if len(points_m) > 1 and len(
            segments_m := line_drawing.subdivide_to_segments(np.array(points_m), surface.grid.cell_m)
        ):
            line_drawing.draw_lines(line_drawing.create_draped_batch(surface, segments_m), LINE_COLOR, 2.5)

    def _find_region(self, event: Event) -> Any:
        """Return the viewport region under the mouse, or None over a sidebar, a header or another editor."""
        regions = [
            region
            for region in self._area.regions
            if 0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height
        ]
        is_covered = any(region.type in ("UI", "HEADER") for region in regions)
        return None if is_covered else next((region for region in regions if region.type == "WINDOW"), None)

    def _pick_point(self, context: Context, event: Event) -> FloatArray | None:
        if not (region := self._find_region(event)):
            return None
        arguments = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
        ray = view3d_utils.region_2d_to_origin_3d(*arguments), view3d_utils.region_2d_to_vector_3d(*arguments)
        return terrain_surface.get_surface(context.scene).intersect_ray(*map(np.array, ray))

    def modal(self, context: Context, event: Event) -> set[str]:
        stroke, position_px, is_press = self._stroke, (event.mouse_x, event.mouse_y), event.value == "PRESS"
        if event.type in ("ESC", "RIGHTMOUSE") and is_press:
            self.cancel(context)
            return {"CANCELLED"}
        if event.type in ("RET", "NUMPAD_ENTER", "SPACE") and is_press:
            stroke.finish_stroke()
        elif event.type.startswith(NAVIGATION_EVENTS) or (event.type == "LEFTMOUSE" and event.alt):
            return {"PASS_THROUGH"}
        elif event.type == "BACK_SPACE" and is_press:
            stroke.remove_last_point()
        elif event.type in ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE"):
            self._hover_m = self._pick_point(context, event)
            stroke.handle_move(position_px, self._hover_m)
        elif event.type == "LEFTMOUSE" and is_press:
            stroke.handle_press(position_px, self._pick_point(context, event))
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            stroke.handle_release()
        if stroke.is_finished:
            self.cancel(context)
            points_m = tuple((round(float(east_m), 1), round(float(north_m), 1)) for east_m, north_m in stroke.points_m)
            return run_with_error_report(self, lambda: self.apply_points(context, points_m))
        if stroke.points_m or event.type == "BACK_SPACE":
            self._area.tag_redraw()
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        SpaceView3D.draw_handler_remove(self._draw_handler, "WINDOW")
        context.workspace.status_text_set(None)
        context.window.cursor_modal_restore()
        self._area.tag_redraw()
