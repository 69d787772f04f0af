"""The plan of one settlement: its streets, square, lots, yards and fields."""

from dataclasses import dataclass, replace

import numpy as np

from ..graph.equality import is_equal
from ..numerics.array_types import FloatArray
from ..numerics.parallel import map_parallel
from .alignments import Alignment
from .farmland import furnish_fields, plan_fields
from .lots import Lots, plan_lots
from .network_planning import NetworkPlan
from .parameters import POSITION_DECIMALS, RoadParameters
from .planning_surface import PlanningSurface
from .route_finder import DIRECTIONS, find_headings
from .street_update import Baseline
from .streets import plan_streets, trim_streets
from .surroundings import Surroundings, select_surroundings
from .yards import plan_yards

VERGE_M = 1.0
MAX_SEGMENT_M = 32.0


@dataclass(frozen=True, eq=False)
class SettlementLayout:
    surroundings: Surroundings
    untrimmed_streets: list[Alignment]
    streets: list[Alignment]
    square_m: FloatArray  # Rows of x and z.
    lots: Lots
    fields: list[FloatArray]  # With the kitchen gardens.
    props: FloatArray  # The table of props.py.


def _simplify_centerline(points_m: FloatArray) -> FloatArray:
    """Keep the rows of x and z at which the line turns or enters another cell. Each depends only on its neighbors."""
    headings, cells = find_headings(*np.diff(points_m, axis=0).T), points_m // MAX_SEGMENT_M
    is_corner = (np.diff(headings) != 0) | (cells[1:-1] != cells[:-2]).any(axis=1)
    return np.asarray(points_m[np.concatenate([[True], is_corner, [True]])])


def plan_settlement(surroundings: Surroundings, baseline: Baseline | None = None) -> SettlementLayout:
    import shapely

    untrimmed = plan_streets(surroundings, baseline)
    roads = surroundings.roads + untrimmed
    lines = np.array([shapely.LineString(_simplify_centerline(road.points[:, ::2])) for road in roads], object)
    half_widths_m = np.array([0.5 * road.width_m + VERGE_M for road in roads])
    roadways = shapely.union_all(shapely.buffer(lines, half_widths_m, quad_segs=2))
    shapely.prepare(roadways)
    square_m = surroundings.site.point[::2] + surroundings.style.square_radius_m * DIRECTIONS[::8]
    shapely.prepare(pavement := shapely.union(roadways, shapely.Polygon(square_m)))
    lots = plan_lots(surroundings, roads, roadways, pavement, baseline.centers_m if baseline else {})
    streets = trim_streets(untrimmed, surroundings.roads, lots.center_m + lots.half_size_m[:, 1:] * lots.facing)
    yards = plan_yards(surroundings, lots, roadways, pavement)
    fields = plan_fields(surroundings, roadways, lots, yards.outlines)
    props = np.concatenate([yards.props, furnish_fields(surroundings, fields, roadways, yards.outlines)])
    return SettlementLayout(
        surroundings, untrimmed, streets, square_m.round(POSITION_DECIMALS), lots, fields + yards.gardens, props
    )


def plan_settlements(
    seed: int, plan: NetworkPlan, surface: PlanningSurface, parameters: RoadParameters
) -> list[SettlementLayout]:
    """Return the layouts of the unedited world."""

    def plan_site(index: int) -> SettlementLayout:
        surroundings = select_surroundings(seed, plan, index, surface, parameters)
        assert surroundings
        return plan_settlement(surroundings)

    return map_parallel(plan_site, range(len(plan.sites)))


def find_layout(surroundings: Surroundings | None, layouts: list[SettlementLayout]) -> SettlementLayout | None:
    """Return the one of `layouts` that has the position and the kind of that site, if any."""
    if surroundings is None:
        return None
    site = surroundings.site
    return next((layout for layout in layouts if replace(layout.surroundings.site, y_m=site.y_m) == site), None)


def update_layout(surroundings: Surroundings | None, unedited: SettlementLayout | None) -> SettlementLayout | None:
    if surroundings is None or (unedited and is_equal(surroundings, unedited.surroundings)):
        return unedited
    if unedited is None:
        return plan_settlement(surroundings)
    centers_m = dict(zip(unedited.lots.asset[::-1].tolist(), unedited.lots.center_m[::-1], strict=True))
    return plan_settlement(surroundings, Baseline(unedited.surroundings, unedited.untrimmed_streets, centers_m))
