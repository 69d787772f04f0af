"""Sets the buildings and props on the graded ground, and measures the roads' grades on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...proxies.building_catalog import BUILDING_FOOTPRINTS_M
from ..hydrology.layers import WaterClass, WaterLayers
from ..numerics.array_types import FloatArray
from ..raster.grid import Grid
from ..world import Instances, Roadway, Settlement, World
from .alignments import NETWORK_RANK, ON_BRIDGE, PATH_RANK, Alignment, dilate_runs
from .built_features import BuiltFeatures
from .parameters import POSITION_DECIMALS, RoadParameters
from .props import ASSET, PLANTED_TREE, PROP_ASSETS, SCALE, UPRIGHT_ASSETS
from .road_profiles import measure_grades
from .user_paths import describe_path

HALO = 1
MAX_CORNER_OFFSET_M = 1.35  # From a floor to the ground.
GRADE_TOLERANCE = 0.02
MAX_DECK_DEPTH_M = 0.45
PROP_SINK_M, MAX_PROP_SLOPE = 0.05, 0.55
ASSET_NAMES = [*PROP_ASSETS, *BUILDING_FOOTPRINTS_M]


@dataclass(frozen=True, eq=False)
class FittedFeatures:
    roads: list[Roadway]
    settlements: list[Settlement]
    instances: Instances  # Its assets index ASSET_NAMES.
    notes: list[str]


def list_probes(features: BuiltFeatures, props: FloatArray) -> FloatArray:
    """Return the rows of x and z at which `fit_features` needs the ground, in the order that it reads them."""
    parts = [props[:, :ASSET].reshape(-1, 2), *(road.points[:, ::2] for road in features.roads)]
    for settlement in features.settlements:
        parts += [np.array([settlement.position_m[::2]]), *(building.footprint for building in settlement.buildings)]
    return np.concatenate(parts)


def select_probes(probes_m: FloatArray, window: Grid) -> FloatArray | None:
    """Return those of `probes_m` that lie within a cell of `window`, or None if there are none."""
    for column, axis_m in zip((1, 0), window.axes_m, strict=True):
        values_m = probes_m[:, column]
        probes_m = probes_m[(values_m >= axis_m[0] - window.cell_m) & (values_m <= axis_m[-1] + window.cell_m)]
    return probes_m if len(probes_m) else None


def sample_probes(water: WaterLayers, block: Grid, grid: Grid, probes_m: FloatArray) -> FloatArray:
    """Return rows of x, ground height, z and wetness, for the probes whose nearest sample of `grid` is in `block`."""
    rows, columns = (
        index - start for index, start in zip(grid.find_nearest_samples(*probes_m.T), block.start_indices, strict=True)
    )
    x_m, z_m = probes_m[(rows >= 0) & (rows < block.rows) & (columns >= 0) & (columns < block.columns)].T
    height_m, wetness = (
        water.grid.sample_bilinear(values, x_m, z_m) for values in (water.height_m, water.water_class != WaterClass.DRY)
    )
    return np.column_stack([x_m, height_m, z_m, wetness])


def compute_rotations(along: FloatArray) -> FloatArray:
    """Return the xyzw quaternions that turn +x to each row of x, y and z: a pitch about z, then a yaw about y."""
    east, up, south = along.T
    run = np.sqrt(east * east + south * south)

    def halve_angle(cosine: FloatArray, sine: FloatArray) -> tuple[FloatArray, FloatArray]:
        cosine = cosine.clip(-1.0, 1.0)
        return np.sqrt(0.5 + 0.5 * cosine), np.copysign(np.sqrt(0.5 - 0.5 * cosine), sine)

    (yaw_w, yaw_y), (pitch_w, pitch_z) = (
        halve_angle(east / run, -south),
        halve_angle(run / np.sqrt(run * run + up * up), up),
    )
    return np.column_stack([yaw_y * pitch_z, yaw_y * pitch_w, yaw_w * pitch_z, yaw_w * pitch_w]).round(6)


def _make_prop_instances(props: FloatArray, samples: FloatArray) -> Instances:
    """`samples` has the ground and the wetness at both ends of each prop. Those on wet or steep ground are dropped."""
    ends = np.insert(props[:, :ASSET].reshape(-1, 2, 2), 1, samples[:, 0].reshape(-1, 2) - PROP_SINK_M, axis=2)
    along, assets = ends[:, 1] - ends[:, 0], props[:, ASSET].astype(np.int32)
    is_sound = np.square(along[:, 1]) < MAX_PROP_SLOPE**2 * np.square(along[:, ::2]).sum(axis=1)
    along[np.isin(assets, list(map(ASSET_NAMES.index, UPRIGHT_ASSETS))), 1] = 0.0
    positions_m = (0.5 * (ends[:, 0] + ends[:, 1])).round(POSITION_DECIMALS)
    instances = Instances(assets, positions_m, compute_rotations(along), props[:, SCALE])
    return instances[is_sound & ~samples[:, 1].reshape(-1, 2).any(axis=1)]


def _fit_settlement(settlement: Settlement, samples: FloatArray) -> Settlement:
    """Set each floor by the ground at its corners, and drop the buildings for which that is uneven or wet."""
    ground_m, wetness = samples[1:].reshape(-1, 4, 2).transpose(2, 0, 1)
    floor_m = np.minimum(ground_m.max(axis=1), ground_m.min(axis=1) + MAX_CORNER_OFFSET_M).round(POSITION_DECIMALS)
    is_sound = (ground_m.max(axis=1) - floor_m <= MAX_CORNER_OFFSET_M) & ~wetness.any(axis=1)
    buildings = [replace(settlement.buildings[i], floor_m=float(floor_m[i])) for i in np.flatnonzero(is_sound)]
    x_m, _, z_m = settlement.position_m
    return replace(
        settlement, position_m=(x_m, round(float(samples[0, 0]), POSITION_DECIMALS), z_m), buildings=buildings
    )


def _make_building_instances(settlements: list[Settlement]) -> Instances:
    buildings = [building for settlement in settlements for building in settlement.buildings]
    floors_m = np.array([building.floor_m for building in buildings])
    corners = np.insert(np.array([one.footprint for one in buildings]).reshape(-1, 4, 2), 1, floors_m[:, None], axis=2)
    assets = np.array([ASSET_NAMES.index(building.asset) for building in buildings], np.int32)
    positions_m = (0.5 * (corners[:, 0] + corners[:, 2])).round(POSITION_DECIMALS)
    return Instances(assets, positions_m, compute_rotations(corners[:, 1] - corners[:, 0]), np.ones(len(assets)))


def raise_buried_decks(edge: Alignment, ground_m: FloatArray) -> Alignment:
    """Return `edge` with its bridges on the ground where that is higher, as a coarse grid makes it in a dip."""
    is_buried = dilate_runs(edge.support == ON_BRIDGE, 1) & (ground_m > edge.points[:, 1] + MAX_DECK_DEPTH_M)
    is_buried[[0, -1]] = False  # Other roads share these points.
    points = edge.points.copy()
    points[is_buried, 1] = ground_m[is_buried].round(POSITION_DECIMALS)
    return replace(edge, points=points)


def _list_grade_notes(edges: list[Alignment], grounds_m: Sequence[FloatArray], parameters: RoadParameters) -> list[str]:
    """Name the steepest place of each path, and of each other road, that exceeds the limit."""
    steepest: dict[int, tuple[float, str]] = {}  # By rank.
    for edge, ground_m in zip(edges, grounds_m, strict=True):
        points = edge.points.copy()
        points[:, 1] = np.where(dilate_runs(edge.support == ON_BRIDGE, 1), points[:, 1], ground_m)
        grades = measure_grades(points)
        if edge.rank >= PATH_RANK and (grade := float(grades.max())) > parameters.max_grade + GRADE_TOLERANCE:
            is_path, (x_m, _, z_m) = edge.rank < NETWORK_RANK, points[grades.argmax()]
            note = (
                f"{describe_path(edge.rank - PATH_RANK, edge.name) if is_path else 'A road'} has a grade of "
                f"{grade:.0%} at {parameters.format_position(x_m, z_m)}, "
                f"above roads.max_grade = {parameters.max_grade:g}."
            ) + " Move it, raise its grading, or set routed = true." * is_path
            steepest[edge.rank] = max(steepest.get(edge.rank, (0.0, "")), (grade, note))
    return [note for _, note in steepest.values()]


def fit_features(
    features: BuiltFeatures, edges: list[Alignment], props: FloatArray, probes_m: FloatArray,
    block_samples: list[FloatArray | None], stored_count: int, parameters: RoadParameters,
) -> FittedFeatures:  # fmt: skip
    """The first `stored_count` settlements are those of a frozen world, which has their instances already."""
    # The blocks return positions, not indices, so that an edit elsewhere leaves their arguments equal.
    rows = np.concatenate([np.empty((0, 4)), *(part for part in block_samples if part is not None)])
    samples = np.empty((len(probes_m), 2))
    samples[np.lexsort(probes_m.T)] = rows[np.lexsort(rows.T[::2]), 1::2]
    counts = [2 * len(props), *(len(road.points) for road in features.roads)]
    counts += [1 + 4 * len(settlement.buildings) for settlement in features.settlements]
    prop_samples, *parts = np.split(samples, np.cumsum(counts)[:-1])
    road_samples, settlement_samples = parts[: len(edges)], parts[len(edges) :]
    settlements = list(map(_fit_settlement, features.settlements[stored_count:], settlement_samples[stored_count:]))
    grounds_m = [values[:, 0] for values in road_samples]
    edges = list(map(raise_buried_decks, edges, grounds_m))
    return FittedFeatures(
        [replace(road, points=edge.points) for road, edge in zip(features.roads, edges, strict=True)],
        features.settlements[:stored_count] + settlements,
        Instances.concatenate([_make_building_instances(settlements), _make_prop_instances(props, prop_samples)]),
        _list_grade_notes(edges, grounds_m, parameters),
    )


def add_features(world: World, features: FittedFeatures) -> World:
    """Return `world` with `features`. The planted trees are of its lowland species, if it has any trees."""
    built, trees = features.instances, world.recipe.scatter.trees
    is_tree = built.asset == ASSET_NAMES.index(PLANTED_TREE)
    assets = world.assets | {ASSET_NAMES[index]: "building" for index in np.unique(built.asset[~is_tree])}
    names = list(assets)
    indices = np.array([names.index(name) if name in assets else -1 for name in ASSET_NAMES], np.int32)[built.asset]
    tree_indices = np.array([names.index(name) for name in trees.assets if trees.count] or [-1])
    indices[is_tree] = tree_indices[np.rint(100.0 * built.scale[is_tree]).astype(int) % len(tree_indices)]
    return replace(
        world,
        roads=features.roads,
        settlements=features.settlements,
        assets=assets,
        instances=Instances.concatenate([world.instances, replace(built, asset=indices)[indices >= 0]]),
        notes=world.notes + features.notes,
    )
