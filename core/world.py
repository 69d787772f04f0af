"""The generated world as plain arrays in meters, and its serialization.

Positions are in export coordinates: x east, y up, z south, with the origin at the north-west corner.
"""

from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import IO, Any

import numpy as np

from .config.file_references import map_file_settings, validate_embedded_inputs
from .config.recipe import Recipe
from .errors import InputError
from .numerics.array_math import degrees_to_slope
from .numerics.array_types import FloatArray, IntArray
from .numerics.parallel import for_each_row_block
from .raster.grid import Grid, find_nearest_divisor
from .raster.normals import compute_normal_rows
from .raster.stencils import compute_gradient_rows
from .storage import world_format
from .storage.world_format import InstancesRecord, LakeRecord, RiverRecord, RoadRecord, SettlementRecord, WorldRecord

ASSET_KINDS = ("tree", "rock", "bush")
MAX_WALKABLE_SLOPE_DEG = 30.0


@dataclass(frozen=True)
class River:
    points: FloatArray  # Rows of x, surface y, z and width, from source to mouth.
    into: str  # The outlet: "sea", "edge", "lake:N" or "river:N".


@dataclass(frozen=True)
class Lake:
    level_m: float
    outline: FloatArray  # Rows of x and z.
    islands: list[FloatArray]


@dataclass(frozen=True)
class Span:
    kind: str  # "bridge" or "ford".
    first: int  # Inclusive indices into the road's points. A bridge's abutments are at these two.
    last: int


@dataclass(frozen=True)
class Roadway:
    """One edge of the road network. Roads that meet have the same end point, under the same node name."""

    road_class: str  # "main", "lane", "trail", "street" (within a settlement) or "path" (an entry of `paths`).
    width_m: float
    start: str  # A settlement's name, or "junction:N".
    end: str
    points: FloatArray  # Rows of x, surface y and z.
    spans: list[Span]
    name: str = ""


@dataclass(frozen=True)
class Building:
    """The plan of a building. It is also a row of `World.instances`."""

    asset: str
    footprint: FloatArray  # Four rows of x and z. The first two are the front, which faces the street.
    floor_m: float

    @property
    def center_m(self) -> FloatArray:
        return np.asarray(0.5 * (self.footprint[0] + self.footprint[2]))


@dataclass(frozen=True)
class Settlement:
    name: str
    kind: str  # "hamlet", "village", "town", "castle", or "site" for a named landmark of that kind.
    position_m: tuple[float, float, float]  # The center: x, y and z.
    radius_m: float  # Contains the buildings.
    buildings: list[Building]
    fields: list[FloatArray]  # Polygons, as rows of x and z. Their hedges are rows of `World.instances`.
    square: FloatArray  # The paved center, as rows of x and z. It may have none.


@dataclass(frozen=True)
class Instances:
    """Scattered objects as parallel arrays, with one row per instance."""

    asset: IntArray  # Index into `World.assets`.
    position_m: FloatArray
    rotation: FloatArray  # Quaternions: x, y, z, w.
    scale: FloatArray

    def __len__(self) -> int:
        return len(self.asset)

    def __getitem__(self, rows: np.ndarray) -> "Instances":
        return Instances(*(column[rows] for column in vars(self).values()))

    def follow_ground(self, grid: Grid, offset_m: FloatArray) -> "Instances":
        """Return the instances moved vertically by the raster `offset_m`."""
        position_m = self.position_m.copy()
        rise_m = grid.sample_bilinear(offset_m, position_m[:, 0], position_m[:, 2])
        position_m[:, 1] = np.where(rise_m == 0, position_m[:, 1], (position_m[:, 1] + rise_m).round(3))
        return replace(self, position_m=position_m)

    @classmethod
    def concatenate(cls, batches: list["Instances"]) -> "Instances":
        return cls(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))


@dataclass(frozen=True, eq=False)
class World:
    """The result of generation. Rasters are indexed [row, column]; row 0 is the northernmost."""

    recipe: Recipe
    height_m: FloatArray
    water_m: FloatArray  # Height of the water surface; NaN on dry land.
    weights: dict[str, IntArray]  # uint8 layer weights that sum to 255 at every sample.
    color: FloatArray  # Linear albedo, [row, column, channel].
    maps: dict[str, FloatArray]
    thumbnails: dict[str, FloatArray]  # Low-resolution images of the base height field's components, 0 to 1.
    sea_level_m: float | None
    rivers: list[River]
    lakes: list[Lake]
    assets: dict[str, str]  # Asset kind by name: tree, bush, rock or building.
    instances: Instances
    biomes: list[str] = field(default_factory=list)  # Biome names, indexed by the values of maps["biome"].
    inputs: dict[str, IntArray] = field(default_factory=dict)  # Input file bytes, by `<setting key>/<relative path>`.
    notes: list[str] = field(default_factory=list)  # Import summaries, and warnings about unmet settings.
    stages_s: dict[str, float] = field(default_factory=dict)
    region: Grid | None = None  # The window of the recipe's grid that this world covers; None for all of it.
    roads: list[Roadway] = field(default_factory=list)
    settlements: list[Settlement] = field(default_factory=list)

    @property
    def grid(self) -> Grid:
        """The grid of the rasters. In a region, too, positions count from its north-west corner."""
        return replace(self.region, first_column=0, first_row=0) if self.region else self.recipe.sample_grid

    @property
    def origin_m(self) -> tuple[float, float]:
        """The x and z of the north-west corner in the whole world."""
        window = self.region or self.grid
        return window.first_column * window.cell_m, window.first_row * window.cell_m

    @property
    def tile_counts(self) -> tuple[int, int]:
        """The west-east and north-south height tile counts. A region's tiles are about as large as the world's."""
        if not self.region:
            return self.recipe.tile_counts
        tile_cells = (self.recipe.sample_grid.columns - 1) / self.recipe.export.tiles
        row_count, column_count = (
            find_nearest_divisor(sample_count - 1, (sample_count - 1) / tile_cells) for sample_count in self.grid.shape
        )
        return column_count, row_count

    @property
    def walkable_fraction(self) -> float:
        """The fraction of the dry land that is less steep than MAX_WALKABLE_SLOPE_DEG; 0 if there is no dry land."""

        def count_samples(rows: slice) -> None:
            south, east = compute_gradient_rows(self.height_m, cell_m, rows)
            is_dry = np.isnan(self.water_m[rows])
            counts.append((np.count_nonzero(is_dry & (south * south + east * east < max_slope**2)), is_dry.sum()))

        cell_m, max_slope = self.grid.cell_m, degrees_to_slope(MAX_WALKABLE_SLOPE_DEG)
        counts: list[tuple[Any, Any]] = []
        for_each_row_block(count_samples, self.height_m.shape)
        walkable_count, dry_count = np.sum(counts, axis=0).tolist()
        return float(walkable_count / max(dry_count, 1))

    @property
    def normals(self) -> FloatArray:
        """Unit normals, [row, column, (east, up, south)]."""
        return compute_normal_rows(self.height_m, self.grid.cell_m, slice(0, self.grid.rows))

    def counts(self) -> dict[str, int]:
        """Return the number of instances of each asset kind. Buildings are listed only if the world has some."""
        kinds = np.array(list(self.assets.values()), str)[self.instances.asset]
        return {kind: int((kinds == kind).sum()) for kind in dict.fromkeys([*ASSET_KINDS, *self.assets.values()])}

    def save(self, file: IO[bytes]) -> None:
        """Write the world to `file` as an npz archive. Each file setting is stored as its path within `inputs`."""
        if self.region:
            raise InputError("Cannot save a world that was generated for a region. Export it instead.")
        world_format.write_world_record(file, convert_to_record(self))

    @classmethod
    def load(cls, file: IO[bytes]) -> "World":
        """Read a world from `file`. Raises InputError if it is invalid or has a newer format version."""
        world = convert_from_record(world_format.read_world_record(file))
        validate_embedded_inputs(world.recipe, world.inputs)
        return world


# Both conversions name every field, so that a change to the classes above cannot alter the stored format.
def convert_to_record(world: World) -> WorldRecord:
    recipe = map_file_settings(world.recipe, lambda key, path: path and f"{key}/{PureWindowsPath(path).name}")
    instances = world.instances
    return WorldRecord(
        recipe=recipe.to_document(),
        height_m=world.height_m,
        water_m=world.water_m,
        weights=world.weights,
        color=world.color,
        maps=world.maps,
        thumbnails=world.thumbnails,
        sea_level_m=world.sea_level_m,
        rivers=[RiverRecord(points=river.points, into=river.into) for river in world.rivers],
        lakes=[LakeRecord(level_m=lake.level_m, outline=lake.outline, islands=lake.islands) for lake in world.lakes],
        assets=world.assets,
        instances=InstancesRecord(
            asset=instances.asset, position_m=instances.position_m, rotation=instances.rotation, scale=instances.scale
        ),
        biomes=world.biomes,
        inputs=world.inputs,
        notes=world.notes,
        stages_s=world.stages_s,
        roads=[
            RoadRecord(
                road_class=road.road_class, width_m=road.width_m, start=road.start, end=road.end, points=road.points,
                spans=[(span.kind, span.first, span.last) for span in road.spans], name=road.name,
            )
            for road in world.roads
        ],
        settlements=list(map(_convert_settlement_to_record, world.settlements)),
    )  # fmt: skip


def _convert_settlement_to_record(settlement: Settlement) -> SettlementRecord:
    return SettlementRecord(
        name=settlement.name,
        kind=settlement.kind,
        position_m=settlement.position_m,
        radius_m=settlement.radius_m,
        buildings=[(one.asset, one.footprint.tolist(), one.floor_m) for one in settlement.buildings],
        fields=[polygon.tolist() for polygon in settlement.fields],
        square=settlement.square.tolist(),
    )


def _convert_settlement_from_record(record: SettlementRecord) -> Settlement:
    return Settlement(
        name=record.name,
        kind=record.kind,
        position_m=record.position_m,
        radius_m=record.radius_m,
        buildings=[Building(asset, np.array(footprint), floor_m) for asset, footprint, floor_m in record.buildings],
        fields=[np.array(polygon) for polygon in record.fields],
        square=np.array(record.square).reshape(-1, 2),
    )


def convert_from_record(record: WorldRecord) -> World:
    instances = record.instances
    return World(
        recipe=Recipe.from_document(record.recipe),
        height_m=record.height_m,
        water_m=record.water_m,
        weights=record.weights,
        color=record.color,
        maps=record.maps,
        thumbnails=record.thumbnails,
        sea_level_m=record.sea_level_m,
        rivers=[River(points=river.points, into=river.into) for river in record.rivers],
        lakes=[Lake(level_m=lake.level_m, outline=lake.outline, islands=lake.islands) for lake in record.lakes],
        assets=record.assets,
        instances=Instances(
            asset=instances.asset, position_m=instances.position_m, rotation=instances.rotation, scale=instances.scale
        ),
        biomes=record.biomes,
        inputs=record.inputs,
        notes=record.notes,
        stages_s=record.stages_s,
        roads=[
            Roadway(
                road_class=road.road_class, width_m=road.width_m, start=road.start, end=road.end, points=road.points,
                spans=[Span(*span) for span in road.spans], name=road.name,
            )
            for road in record.roads
        ],
        settlements=list(map(_convert_settlement_from_record, record.settlements)),
    )  # fmt: skip
