"""Fields, roads, bridges and settlements."""

from xml.etree.ElementTree import Element

import numpy as np
import shapely
from scipy.spatial.transform import Rotation

from ...proxies.building_catalog import BUILDING_FOOTPRINTS_M, PROP_FOOTPRINTS_M
from ..numerics.array_types import FloatArray
from ..world import Roadway, Settlement
from .sheet import SIMPLIFICATION_TOLERANCE, MapSheet
from .styles import MapStyle, RoadStyle
from .svg import add_element, add_lines, add_polygons
from .symbols import PICTORIAL_SCALE, add_symbol, get_symbol_radius

CASING_WIDTH = 0.5
MIN_BRIDGE_LENGTH, MIN_FIELD_SIZE = 5.0, 5.0
MIN_BAILEY_AREA_M2 = 1500.0  # A larger footprint is drawn as a walled court.
DEFAULT_FOOTPRINT_M = 8.0, 6.0  # Of a building asset that the user has named.


def has_town_plans(sheet: MapSheet) -> bool:
    return sheet.units_per_m >= sheet.style.min_plan_units_per_m


def get_road_class(style: MapStyle, road: Roadway) -> str:
    return road.road_class if road.road_class in style.roads else "lane"


def project_road(sheet: MapSheet, road: Roadway) -> shapely.LineString:
    return shapely.LineString(road.points[:, ::2] * sheet.units_per_m).simplify(SIMPLIFICATION_TOLERANCE)


def project_settlement(sheet: MapSheet, settlement: Settlement) -> FloatArray:
    return np.array(settlement.position_m[::2]) * sheet.units_per_m


def project_buildings(sheet: MapSheet) -> FloatArray:
    """Return the footprints to draw, indexed [building, corner, (x, y)].

    They are those of the instances, which include the user's deletions, moves and additions.
    """
    world = sheet.world
    sizes_m = np.array(
        [
            BUILDING_FOOTPRINTS_M.get(name, DEFAULT_FOOTPRINT_M)
            if kind == "building" and name not in PROP_FOOTPRINTS_M and has_town_plans(sheet)
            else (0.0, 0.0)
            for name, kind in world.assets.items()
        ]
    ).reshape(-1, 2)
    buildings = world.instances[sizes_m[world.instances.asset, 0] > 0]
    half_sizes_m = 0.5 * sizes_m[buildings.asset] * buildings.scale[:, None]
    axes = Rotation.from_quat(buildings.rotation).as_matrix()[:, ::2, ::2]
    offsets_m = (half_sizes_m[:, None] * [(-1, 1), (1, 1), (1, -1), (-1, -1)]) @ axes.swapaxes(1, 2)
    return np.asarray((buildings.position_m[:, None, ::2] + offsets_m) * sheet.units_per_m)


def list_built_areas(sheet: MapSheet, footprints: FloatArray) -> list[shapely.Geometry]:
    """Return the areas that the settlements' symbols and the drawn buildings cover."""
    symbols = [
        shapely.Point(project_settlement(sheet, settlement)).buffer(get_symbol_radius(sheet.style, settlement.kind))
        for settlement in sheet.world.settlements
    ]
    buildings = shapely.union_all(shapely.polygons(footprints))
    shapely.prepare(buildings)
    return [*symbols, buildings]


def draw_road_lines(parent: Element, lines_by_style: list[tuple[RoadStyle, list[FloatArray]]]) -> None:
    """Draw every casing and then every fill, so that roads merge at junctions."""
    for road_style, lines in lines_by_style:
        if road_style.casing:
            add_lines(parent, lines, road_style.casing, road_style.width + 2 * CASING_WIDTH)
    for road_style, lines in lines_by_style:
        add_lines(parent, lines, road_style.color, road_style.width, stroke_dasharray=road_style.dashes)


def compute_parapet_lines(start: FloatArray, end: FloatArray, half_width: float) -> list[FloatArray]:
    """Return the two parapets, with splayed ends."""
    length = float(np.linalg.norm(end - start))
    along, half_length = (end - start) / max(length, 1e-9), max(length, MIN_BRIDGE_LENGTH) / 2
    profile = np.array([(-half_length - 1.3, 1.3), (-half_length, 0), (half_length, 0), (half_length + 1.3, 1.3)])
    profile[:, 1] += half_width
    return [(start + end) / 2 + profile @ [along, sign * along[::-1] * (-1, 1)] for sign in (-1, 1)]


def draw_fields(parent: Element, sheet: MapSheet) -> None:
    fields = [polygon * sheet.units_per_m for settlement in sheet.world.settlements for polygon in settlement.fields]
    fields = [field for field in fields if np.ptp(field, axis=0).max() > MIN_FIELD_SIZE]
    group = add_element(parent, "g", id="fields", stroke=sheet.style.forest_ink, stroke_width=0.35, stroke_opacity=0.6)
    for index, opacity in enumerate((0.3, 0.55, 0.8)):
        add_polygons(group, fields[index::3], sheet.style.field, fill_opacity=opacity)


def draw_roads(parent: Element, sheet: MapSheet) -> None:
    style, group = sheet.style, add_element(parent, "g", id="roads")
    lines: dict[str, list[FloatArray]] = {road_class: [] for road_class in style.roads}
    parapets = []
    for road in sheet.world.roads:
        if road.road_class != "street" or has_town_plans(sheet):
            road_class = get_road_class(style, road)
            lines[road_class].append(shapely.get_coordinates(project_road(sheet, road)))
            for span in road.spans:
                if span.kind == "bridge":
                    start, end = road.points[[span.first, span.last], ::2] * sheet.units_per_m
                    parapets += compute_parapet_lines(start, end, style.roads[road_class].width / 2 + 1.1)
    draw_road_lines(group, [(style.roads[road_class], class_lines) for road_class, class_lines in lines.items()])
    add_lines(group, parapets, style.ink, 0.7)


def draw_settlements(parent: Element, sheet: MapSheet, footprints: FloatArray) -> None:
    group, settlements = add_element(parent, "g", id="settlements"), sheet.world.settlements
    is_bailey = shapely.area(shapely.polygons(footprints)) > MIN_BAILEY_AREA_M2 * sheet.units_per_m**2
    add_polygons(group, footprints[~is_bailey], sheet.style.roof, stroke=sheet.style.ink, stroke_width=0.25)
    add_polygons(group, footprints[is_bailey], sheet.style.paper, stroke=sheet.style.roof, stroke_width=1.3)
    for settlement in sorted(settlements, key=lambda settlement: settlement.position_m[2]):
        x, y = project_settlement(sheet, settlement)
        add_symbol(group, settlement.kind, x, y, PICTORIAL_SCALE if sheet.style.is_antique else 1.0)
