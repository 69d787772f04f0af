"""The buildings of a settlement, on level lots that face a street or the square.

Houses are packed by geometry alone, and then those on unsuitable ground are dropped. So a change of the ground
affects no house but those on it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...proxies.building_catalog import BUILDING_FOOTPRINTS_M
from ..geometry.polyline import compute_tangents
from ..numerics.array_math import lerp, smoothstep
from ..numerics.array_types import BoolArray, FloatArray, IntArray
from ..numerics.jit import compile_kernel
from .alignments import Alignment
from .parameters import MIN_POINT_SPACING_M, POSITION_DECIMALS
from .planning_surface import LOCKED, WET
from .route_finder import DIRECTIONS
from .surroundings import Surroundings

SETBACKS_M = 1.8, 4.0  # From the edge of the street, at the center and at the edge of a settlement.
MAX_FLOOR_STEP_M = 0.9  # From the street.
MAX_EARTHWORK_M = 4.5
MAX_LOT_DEPTH_M = 60.0
MAX_ROAD_STEP_M = 1.6  # Between a floor and a road that passes its corner.
INNER_RADIUS_FRACTION = 0.55
MIN_REPEAT_DISTANCE = 2.7  # Between two houses of one design, in half lengths of a lot.
LANDMARK_GARDEN_M = {"Church": 3.0, "Mill": 6.0, "Keep": 4.0}
GATE_SETBACK_M = 1.2  # The keep's gate opens onto the pavement.
LANDMARK_SEARCH_RADIUS_M, LANDMARK_FRONTAGE_FRACTION = 40.0, 0.15  # Beyond it, this fraction is tried.
SQUARE_DIRECTIONS = DIRECTIONS[::4]
CORNER_SIGNS = np.array([(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)])  # Along the street, and toward it.


@dataclass(frozen=True, eq=False)
class Lots:
    """Parallel arrays, with one row per building."""

    asset: np.ndarray
    center_m: FloatArray  # x and z.
    facing: FloatArray  # The unit vector toward the street.
    half_size_m: FloatArray  # Along the street, and across it.
    floor_m: FloatArray

    def __getitem__(self, rows: Any) -> "Lots":
        return Lots(*(column[rows] for column in vars(self).values()))

    @property
    def along(self) -> FloatArray:
        """The unit vector along the street, which is the model's X axis."""
        return np.asarray(self.facing[:, ::-1] * (1.0, -1.0))

    def compute_corners_m(self, padding_m: FloatArray | float = 0.0) -> FloatArray:
        """Return the footprints, indexed [building, corner, (x, z)]. The front corners come first."""
        offsets_m = (self.half_size_m + np.reshape(padding_m, (-1, 1)))[:, None] * CORNER_SIGNS
        along, facing = self.along[:, None], self.facing[:, None]
        corners_m = self.center_m[:, None] + offsets_m[..., :1] * along + offsets_m[..., 1:] * facing
        return np.asarray(corners_m.round(POSITION_DECIMALS))

    def compute_axes_m(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the two ends and the radius of the capsule that each footprint encloses."""
        radius_m = self.half_size_m.min(axis=1)
        corners_m = self.compute_corners_m(-radius_m)
        return corners_m[:, 0], corners_m[:, 2], radius_m


@dataclass(frozen=True, eq=False)
class _Frontages:
    position_m: FloatArray  # x and z, on the edge of a street.
    outward: FloatArray  # The unit vector away from it.
    street_m: FloatArray  # Its height.
    relative_distance: FloatArray  # From the center, in radii. Ascending.


def _list_frontages(surroundings: Surroundings, roads: list[Alignment]) -> _Frontages:
    site, style = surroundings.site, surroundings.style
    square_m = site.point[::2] + style.square_radius_m * SQUARE_DIRECTIONS
    rows = [np.column_stack([square_m, SQUARE_DIRECTIONS, np.full(len(square_m), site.y_m)])]
    division_count = round(2.0 * surroundings.parameters.spacing_m / MIN_POINT_SPACING_M)
    for road in roads:
        indices = np.arange(len(road.points))
        stations = np.arange(indices[-1] * division_count + 1) / division_count
        x_m, y_m, z_m, joinable = (
            np.interp(stations, indices, column) for column in (*road.points.T, road.is_joinable)
        )
        east, south = compute_tangents(x_m, z_m)
        is_selected = (joinable == 1) & (surroundings.compute_distance_m(x_m, z_m) < style.radius_m)
        for outward in (np.column_stack([-south, east]), np.column_stack([south, -east])):
            edge_m = np.column_stack([x_m, z_m]) + 0.5 * road.width_m * outward
            rows.append(np.column_stack([edge_m, outward, y_m])[is_selected])
    table = np.concatenate(rows)
    relative_distance = (surroundings.compute_distance_m(table[:, 0], table[:, 1]) / style.radius_m).round(6)
    table = table[order := np.argsort(relative_distance, kind="stable")]
    return _Frontages(table[:, :2], table[:, 2:4], table[:, 4], relative_distance[order])


@compile_kernel
def _pack_rectangles(
    center_m: FloatArray, facing: FloatArray, half_size_m: FloatArray, designs: IntArray, candidates: IntArray,
    is_packed: BoolArray,
) -> None:  # fmt: skip
    """Set `is_packed` for each of `candidates` that overlaps none packed before it (separating axis test).

    Nor may it be next to one of the same design.
    """
    packed, packed_count = np.empty_like(candidates), 0
    for new in candidates:
        is_free = True
        for old in packed[:packed_count]:
            east_m, south_m = center_m[new, 0] - center_m[old, 0], center_m[new, 1] - center_m[old, 1]
            cosine = abs(facing[new, 0] * facing[old, 0] + facing[new, 1] * facing[old, 1])
            sine = abs(facing[new, 0] * facing[old, 1] - facing[new, 1] * facing[old, 0])
            is_free = False
            for first, other in ((new, old), (old, new)):
                along_m = abs(east_m * facing[first, 1] - south_m * facing[first, 0]) - half_size_m[first, 0]
                across_m = abs(east_m * facing[first, 0] + south_m * facing[first, 1]) - half_size_m[first, 1]
                is_free |= along_m > half_size_m[other, 0] * cosine + half_size_m[other, 1] * sine
                is_free |= across_m > half_size_m[other, 0] * sine + half_size_m[other, 1] * cosine
            min_distance_m = MIN_REPEAT_DISTANCE * max(half_size_m[new, 0], half_size_m[new, 1])
            is_free &= designs[new] != designs[old] or east_m * east_m + south_m * south_m > min_distance_m**2
            if not is_free:
                break
        if is_free:
            packed[packed_count], is_packed[new] = new, True
            packed_count += 1


class _LotPlanner:
    def __init__(self, surroundings: Surroundings, roads: list[Alignment], pavement: Any) -> None:
        self._surroundings, self._pavement = surroundings, pavement
        self.frontages = _list_frontages(surroundings, roads)
        is_sampled = (
            surroundings.hash_to_uniform("landmarks", *self.frontages.position_m.T) < LANDMARK_FRONTAGE_FRACTION
        )
        is_sampled |= self.frontages.relative_distance * surroundings.style.radius_m < LANDMARK_SEARCH_RADIUS_M
        self._landmark_frontages = _Frontages(*(column[is_sampled] for column in vars(self.frontages).values()))
        points = np.concatenate([np.empty((0, 3)), *(road.points for road in roads)])
        max_distance_m = surroundings.style.radius_m + MAX_LOT_DEPTH_M + surroundings.parameters.landing_m
        self._road_points = points[surroundings.compute_distance_m(*points.T[::2]) < max_distance_m]

    def make_lots(
        self, frontages: _Frontages, names: tuple[str, ...], choices: IntArray, setback_m: FloatArray | float
    ) -> Lots:
        """Return a candidate at each of `frontages`. `choices` has the index of its asset in `names`."""
        assets = np.array(names)[choices]
        half_size_m = 0.5 * np.array([BUILDING_FOOTPRINTS_M[name] for name in names])[choices]
        center_m = frontages.position_m + (half_size_m[:, 1] + setback_m)[:, None] * frontages.outward
        offset_m = self._surroundings.surface.sample_height_m(*center_m.T) - frontages.street_m
        floor_m = frontages.street_m + offset_m.clip(-MAX_FLOOR_STEP_M, MAX_FLOOR_STEP_M)
        return Lots(assets, center_m.round(POSITION_DECIMALS), -frontages.outward, half_size_m, floor_m.round(2))

    def find_unobstructed(self, lots: Lots) -> BoolArray:
        """Return which `lots` are off the pavement, and on the settlement's own land."""
        import shapely

        corners_m = lots.compute_corners_m()
        is_inside = (self._surroundings.compute_margin_m(corners_m[..., 0], corners_m[..., 1]) > 2.0).all(axis=1)
        return np.asarray(is_inside & ~shapely.intersects(self._pavement, shapely.linearrings(corners_m)))

    def measure_earthwork_m(self, lots: Lots) -> FloatArray:
        """Return the deepest cut or fill of each lot; infinity if it is wet or locked."""
        corners_m, surface = lots.compute_corners_m(), self._surroundings.surface
        outline_m = np.concatenate([corners_m, 0.5 * (corners_m + np.roll(corners_m, 1, axis=1))], axis=1)
        samples_m = np.concatenate([outline_m, 0.5 * (outline_m + lots.center_m[:, None])], axis=1)
        x_m, z_m, floor_m = samples_m[..., 0], samples_m[..., 1], lots.floor_m[:, None]
        is_unusable = surface.has_flag(WET | LOCKED, x_m, z_m) | (surface.sample_water_level_m(x_m, z_m) > floor_m)
        return np.asarray(
            np.where(is_unusable, np.inf, np.abs(surface.sample_height_m(x_m, z_m) - floor_m)).max(axis=1)
        )

    def find_level_with_roads(self, lots: Lots) -> BoolArray:
        """Return which `lots` have no corner on the bed of a road at another height."""
        if not len(points := self._road_points):
            return np.ones(len(lots.asset), bool)
        corners_m, parameters = lots.compute_corners_m()[:, :, None], self._surroundings.parameters
        gaps_m2 = np.square(corners_m[..., 0] - points[:, 0]) + np.square(corners_m[..., 1] - points[:, 2])
        is_on_bed = gaps_m2.min(axis=2) < parameters.landing_m**2
        steps_m = np.abs(points[gaps_m2.argmin(axis=2), 1] - lots.floor_m[:, None])
        return np.asarray(~(is_on_bed & (steps_m > MAX_ROAD_STEP_M)).any(axis=1))

    def pack_houses(self) -> Lots:
        surroundings, distance = self._surroundings, self.frontages.relative_distance
        style, (x_m, z_m) = surroundings.style, self.frontages.position_m.T
        choice, zone, setback, vacancy = (
            surroundings.hash_to_uniform(f"house {purpose}", x_m, z_m)
            for purpose in ("asset", "zone", "setback", "vacancy")
        )
        inner, outer = ((choice * len(names)).astype(int) for names in (style.inner_houses, style.outer_houses))
        choices = np.where(
            distance + 0.3 * (zone - 0.5) < INNER_RADIUS_FRACTION, inner, len(style.inner_houses) + outer
        )
        rurality = smoothstep(distance, 0.3, 1.0)
        names = style.inner_houses + style.outer_houses
        lots = self.make_lots(self.frontages, names, choices, lerp(*SETBACKS_M, rurality * setback))
        indices = np.flatnonzero(self.find_unobstructed(lots))
        margin_m = 0.5 + lerp(*style.garden_m, rurality) * (0.4 + 0.6 * zone)
        is_packed = np.zeros(len(distance), bool)
        designs = np.unique(names, return_inverse=True)[1][choices]
        _pack_rectangles(lots.center_m, lots.facing, lots.half_size_m + margin_m[:, None], designs, indices, is_packed)
        houses = lots[is_packed & (vacancy > 0.55 * rurality * rurality)]
        return houses[(self.measure_earthwork_m(houses) < MAX_EARTHWORK_M) & self.find_level_with_roads(houses)]

    def place_landmark(self, asset: str, preferred_distance: float, earlier: Lots, former_m: FloatArray | None) -> Lots:
        """Return the best lot for `asset` that is clear of `earlier`, or no lot. With `former_m`, the nearest to it."""
        distance = self._landmark_frontages.relative_distance
        setback_m = GATE_SETBACK_M if asset == "Keep" else SETBACKS_M[0] + 0.5 * LANDMARK_GARDEN_M.get(asset, 0.0)
        lots = self.make_lots(self._landmark_frontages, (asset,), np.zeros(len(distance), int), setback_m)
        earthwork_m, size_m = self.measure_earthwork_m(lots), max(BUILDING_FOOTPRINTS_M[asset])
        cost = earthwork_m / size_m + 0.6 * np.abs(distance - preferred_distance)
        order = np.argsort(cost if former_m is None else np.square(lots.center_m - former_m).sum(axis=1), kind="stable")
        lots = lots[order[earthwork_m[order] < max(MAX_EARTHWORK_M, 0.45 * size_m)]]
        for start in range(0, len(lots.asset), 32):
            batch = lots[start : start + 32]
            batch = batch[
                self.find_unobstructed(batch) & _find_clear(batch, earlier) & self.find_level_with_roads(batch)
            ]
            if len(batch.asset):
                return batch[:1]
        return lots[:0]


def _find_clear(lots: Lots, landmarks: Lots) -> BoolArray:
    """Return which `lots` keep their distance from `landmarks`."""
    import shapely

    gardens_m = np.array([1.5 + LANDMARK_GARDEN_M.get(asset, 0.0) for asset in landmarks.asset.tolist()])
    grounds = shapely.polygons(landmarks.compute_corners_m(gardens_m))
    is_clear = np.ones(len(lots.asset), bool)
    if len(grounds):
        is_clear[shapely.STRtree(shapely.polygons(lots.compute_corners_m())).query(grounds, "intersects")[1]] = False
    return is_clear


def _concatenate_lots(*batches: Lots) -> Lots:
    return Lots(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))


def _place_well(surroundings: Surroundings, roadways: Any) -> Lots:
    """Return a well on the square, as far from the roads as it can be, or no lot."""
    import shapely

    center_m = (surroundings.site.point[::2] + 0.55 * surroundings.style.square_radius_m * SQUARE_DIRECTIONS).round(
        POSITION_DECIMALS
    )
    gaps_m = np.nan_to_num(shapely.distance(roadways, shapely.points(center_m)), nan=np.inf).round(POSITION_DECIMALS)
    half_size_m = 0.5 * np.array([BUILDING_FOOTPRINTS_M["Well"]])
    best = [int(gaps_m.argmax())]
    well = Lots(
        np.array(["Well"]), center_m[best], -SQUARE_DIRECTIONS[best], half_size_m, np.array([surroundings.site.y_m])
    )
    return well[gaps_m[best] > 1.2 * half_size_m.max()]


def plan_lots(
    surroundings: Surroundings, roads: list[Alignment], roadways: Any, pavement: Any, former_m: dict[str, FloatArray]
) -> Lots:
    """`roadways` is the area of `roads`, with their verges. `pavement` adds the square.

    `former_m` has the positions of the landmarks in the unedited world, by asset.
    """
    planner = _LotPlanner(surroundings, roads, pavement)
    houses = planner.pack_houses()
    landmarks = houses[:0]
    for asset, preferred_distance in surroundings.style.landmarks:
        landmark = planner.place_landmark(asset, preferred_distance, landmarks, former_m.get(asset))
        landmarks = _concatenate_lots(landmarks, landmark)
    return _concatenate_lots(landmarks, _place_well(surroundings, roadways), houses[_find_clear(houses, landmarks)])
