"""The viewport's overlays: their settings, the data that they show, and the draw handler.

The settings belong to the window manager, so that they are neither part of the recipe nor of an undo step.
"""

import contextlib
import zlib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import bpy
import gpu
from bpy import props
from bpy.app.handlers import persistent

from ..core import InputError, World
from ..core.config.sections.land_cover import WEIGHT_LAYERS
from ..core.geometry.coordinate_systems import points_to_blender
from ..core.numerics.array_types import FloatArray
from ..core.raster.grid import Grid
from ..core.visualization import overlay_maps
from ..scene.data import world_storage
from ..scene.data.registry import DataBlockRegistry
from ..scene.viewport import overlay_drawing
from . import session

# In these modes the mesh or the paint overlay changes under the brush, and an overlay would hide that.
EDITING_MODES = ("SCULPT", "EDIT_MESH", "PAINT_TEXTURE", "PAINT_VERTEX", "PAINT_WEIGHT")
JOB_POLL_INTERVAL_S = 0.05


@dataclass(eq=False)
class OverlayData:
    """What the overlays need of a world, which is too large to keep."""

    grid: Grid
    is_curved: bool
    layer_names: tuple[str, ...]
    overlay_map: overlay_maps.OverlayMap
    contour_interval_m: float
    border_m: FloatArray  # In the terrain's coordinates.
    textures: dict[str, Any] = field(default_factory=dict)


@dataclass
class OverlayState:
    key: tuple[object, ...] = ()  # What `data` was made from.
    data: OverlayData | None = None
    batch: Any = None
    draw_handle: Any = None


state = OverlayState()


def _redraw_viewports(_: Any, context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _redraw_after_job() -> float | None:
    """A timer. A build stores its world last, which does not redraw the viewport."""
    if session.has_active_job():
        return JOB_POLL_INTERVAL_S
    _redraw_viewports(None, bpy.context)
    return None


@cache  # Blender does not copy the strings of dynamic items.
def _make_layer_items(names: tuple[str, ...]) -> list[tuple[str, str, str, int]]:
    return [(name, name, "", zlib.crc32(name.encode()) >> 8) for name in names]


def _list_layer_items(_: Any, __: Any) -> list[tuple[str, str, str, int]]:
    return _make_layer_items(state.data.layer_names if state.data else WEIGHT_LAYERS)


class LANDWRIGHT_PG_overlays(bpy.types.PropertyGroup):
    __annotations__ = {
        "map": props.EnumProperty(
            name="Color",
            description="The map that colors the terrain in the viewport",
            items=[
                ("NONE", "None", "The terrain's own colors"),
                ("SLOPE", "Slope", "Slope classes, and how much of the dry land is walkable"),
                ("FLOW", "Flow", "Where rain gathers and runs off"),
                ("WEIGHT", "Weight Layer", "One layer of the ground cover, as it is exported"),
            ],
            update=_redraw_viewports,
        ),
        "layer": props.EnumProperty(
            name="Layer",
            description="The weight layer to show",
            items=_list_layer_items,
            default=_make_layer_items(WEIGHT_LAYERS)[0][3],
            update=_redraw_viewports,
        ),
        "opacity": props.FloatProperty(
            name="Opacity",
            description="How far the map hides the terrain's own colors",
            default=1.0,
            min=0.0,
            max=1.0,
            subtype="FACTOR",
            update=_redraw_viewports,
        ),
        "show_contours": props.BoolProperty(
            name="Contours", description="Draw lines of equal height", update=_redraw_viewports
        ),
        "contour_interval_m": props.FloatProperty(
            name="Interval",
            description="Height between contours. 0 chooses it from the world's height range",
            min=0.0,
            max=5000.0,
            step=100,
            subtype="DISTANCE",
            update=_redraw_viewports,
        ),
        "show_border": props.BoolProperty(
            name="World Border",
            description="Outline the world. The distant terrain beyond it is not exported",
            update=_redraw_viewports,
        ),
    }

    @classmethod
    def register(cls) -> None:
        bpy.types.WindowManager.landwright_overlays = props.PointerProperty(type=cls, options={"SKIP_SAVE"})
        state.draw_handle = bpy.types.SpaceView3D.draw_handler_add(draw_overlays, (), "WINDOW", "POST_VIEW")

    @classmethod
    def unregister(cls) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(state.draw_handle, "WINDOW")
        release_data()
        overlay_drawing.release_shader()
        del bpy.types.WindowManager.landwright_overlays


def _make_overlay_data(world: World, map_name: str, layer_name: str) -> OverlayData:
    if map_name == "SLOPE":
        overlay_map = overlay_maps.make_slope_map(world)
    elif map_name == "FLOW":
        overlay_map = overlay_maps.make_flow_map(world)
    elif map_name == "WEIGHT":
        overlay_map = overlay_maps.make_weight_map(world, layer_name)
    else:
        overlay_map = overlay_maps.make_empty_map(world)
    return OverlayData(
        world.grid,
        bool(world.recipe.planet.radius_m),
        tuple(world.weights),
        overlay_map,
        overlay_maps.choose_contour_interval_m(world),
        points_to_blender(overlay_maps.trace_border_m(world), world.grid),
    )


def get_overlay_data(context: bpy.types.Context) -> OverlayData | None:
    """Return the data of the enabled overlays. It is None without any, or without a readable world."""
    scene, settings = context.scene, context.window_manager.landwright_overlays
    if settings.map == "NONE" and not (settings.show_contours or settings.show_border):
        release_data()
        return None
    if not world_storage.is_complete(scene):  # The legend keeps its height while a world is being built.
        if session.has_active_job() and not bpy.app.timers.is_registered(_redraw_after_job):
            bpy.app.timers.register(_redraw_after_job)
        return state.data if session.has_active_job() else None
    key = (scene.session_uid, revision := world_storage.get_revision(scene), settings.map, settings.layer)
    if key != state.key:
        state.batch = state.batch if key[:2] == state.key[:2] else None
        state.key, state.data, copy = key, None, session.state.live_world
        with contextlib.suppress(InputError):  # Generate and Export report a damaged world.
            world = copy.world if copy and copy.revision == revision else world_storage.load_world(scene)
            state.data = _make_overlay_data(world, *key[2:])
    return state.data


def get_hidden_reason(context: bpy.types.Context) -> str:
    """Return why the viewport of `context` shows no overlay, or ""."""
    registry, space = DataBlockRegistry(context.scene), context.space_data
    if not (world_storage.has_world(context.scene) and registry.is_linked("terrain")):
        return "Generate a world first"
    if context.mode in EDITING_MODES:
        return "Hidden while sculpting or painting"
    if space and not space.overlay.show_overlays:
        return "The viewport's overlays are off"
    return "" if registry.get("terrain").visible_get() else "The terrain is hidden"


def draw_overlays() -> None:
    context = bpy.context
    if not (data := get_overlay_data(context)) or get_hidden_reason(context):
        return
    settings = context.window_manager.landwright_overlays
    terrain = DataBlockRegistry(context.scene).get("terrain").evaluated_get(context.view_layer.depsgraph)
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(terrain.matrix_world)
        if (settings.map != "NONE" or settings.show_contours) and len(terrain.data.polygons):
            state.batch = state.batch or overlay_drawing.create_surface_batch(
                overlay_drawing.read_surface(terrain.data, data.grid, data.is_curved)
            )
            data.textures = data.textures or overlay_drawing.create_map_textures(data.overlay_map)
            interval_m = (settings.contour_interval_m or data.contour_interval_m) * settings.show_contours
            opacity = settings.opacity * (settings.map != "NONE")
            overlay_drawing.draw_surface(state.batch, data.textures, opacity, interval_m)
        if settings.show_border:
            overlay_drawing.draw_border(data.border_m)


@persistent
def release_data(*_: object) -> None:
    state.key, state.data, state.batch = (), None, None


@persistent
def invalidate_on_terrain_update(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """Read the mesh again after a sculpt or a modifier has changed it."""
    if state.batch:
        terrain = DataBlockRegistry(scene).get("terrain")
        if any(update.is_updated_geometry and update.id.original == terrain for update in depsgraph.updates):
            state.batch = None
