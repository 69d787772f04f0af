"""The stored form of a world: an npz archive with a JSON index. See docs/stored-formats.md.

The field names of these records are the keys in users' files. Changing one requires a migration.
"""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import IO, Any

import msgspec
import numpy as np

from ..errors import InputError
from . import npz_archive
from .array_patches import decode_patch, encode_patch
from .migrations import migrate_document
from .recipe_format import RecipeDocument

type WorldDocument = dict[str, Any]
type Ring = list[tuple[float, float]]

FROZEN_KEY = "edits.frozen"


class RiverRecord(msgspec.Struct, kw_only=True):
    points: np.ndarray
    into: str


class LakeRecord(msgspec.Struct, kw_only=True):
    level_m: float
    outline: np.ndarray
    islands: list[np.ndarray]


class InstancesRecord(msgspec.Struct, kw_only=True):
    asset: np.ndarray
    position_m: np.ndarray
    rotation: np.ndarray
    scale: np.ndarray


class RoadRecord(msgspec.Struct, kw_only=True):
    road_class: str
    width_m: float
    start: str
    end: str
    points: np.ndarray
    spans: list[tuple[str, int, int]]  # Kind, first point and last point.
    name: str


class SettlementRecord(msgspec.Struct, kw_only=True):
    """Its polygons are JSON, because thousands of small archive entries are slow to read."""

    name: str
    kind: str
    position_m: tuple[float, float, float]
    radius_m: float
    buildings: list[tuple[str, Ring, float]]  # Asset, footprint and floor height.
    fields: list[Ring]
    square: Ring


class WorldRecord(msgspec.Struct, kw_only=True):
    recipe: RecipeDocument  # Has its own version and migrations.
    height_m: np.ndarray
    water_m: np.ndarray
    weights: dict[str, np.ndarray]
    color: np.ndarray
    maps: dict[str, np.ndarray]
    thumbnails: dict[str, np.ndarray]
    sea_level_m: float | None
    rivers: list[RiverRecord]
    lakes: list[LakeRecord]
    assets: dict[str, str]
    instances: InstancesRecord
    biomes: list[str]
    inputs: dict[str, np.ndarray]
    notes: list[str]
    stages_s: dict[str, float]
    roads: list[RoadRecord]
    settlements: list[SettlementRecord]


def _remove_absolute_paths(document: WorldDocument) -> WorldDocument:
    """Version 1 to 2: replace the absolute path in each file setting with `<setting key>/<file name>`."""
    for key in {embedded_path.partition("/")[0] for embedded_path in document["inputs"]}:
        *table_names, name = key.split(".")
        table = document["recipe"]
        for table_name in table_names:
            table = table[int(table_name) if isinstance(table, list) else table_name]
        table[name] = f"{key}/{PureWindowsPath(table[name]).name}"  # PureWindowsPath accepts both separators.
    return document


def _migrate_version_2(document: WorldDocument) -> WorldDocument:
    """Version 2 to 3, in which an array may be a patch. Version 2 has none."""
    return document


def _add_roads(document: WorldDocument) -> WorldDocument:
    """Version 3 to 4, which has roads and settlements."""
    return document | {"roads": [], "settlements": []}


WORLD_MIGRATIONS: list[Callable[[WorldDocument], WorldDocument]] = [
    _remove_absolute_paths,
    _migrate_version_2,
    _add_roads,
]
WORLD_FORMAT_VERSION = len(WORLD_MIGRATIONS) + 1


def _map_arrays(value: Any, base: Any, convert: Callable[[np.ndarray, np.ndarray | None], np.ndarray]) -> Any:
    """Apply `convert` to each array in `value`, and the array of the same key or index in `base`."""
    if isinstance(value, np.ndarray):
        return convert(value, base)
    if isinstance(value, msgspec.Struct) and base is not None:
        return type(value)(**_map_arrays(msgspec.structs.asdict(value), msgspec.structs.asdict(base), convert))
    if isinstance(value, dict) and isinstance(base, dict):
        return {key: _map_arrays(item, base.get(key), convert) for key, item in value.items()}
    if isinstance(value, list) and isinstance(base, list):
        return [_map_arrays(item, base[i] if i < len(base) else None, convert) for i, item in enumerate(value)]
    return value


def _convert_patches(
    record: WorldRecord, convert: Callable[[np.ndarray, np.ndarray | None], np.ndarray]
) -> WorldRecord:
    """Encode or decode the arrays of `record` as patches on the frozen world in its inputs, if it has one."""
    for path, content in record.inputs.items():
        if path.startswith(f"{FROZEN_KEY}/"):
            converted: WorldRecord = _map_arrays(record, read_world_record(io.BytesIO(content.data)), convert)
            return converted
    return record


def write_world_record(file: IO[bytes], record: WorldRecord) -> None:
    npz_archive.save_archive(file, {"format": WORLD_FORMAT_VERSION, "world": _convert_patches(record, encode_patch)})


@contextmanager
def report_damaged_world() -> Iterator[None]:
    """Convert the errors of reading an invalid archive to InputError."""
    try:
        yield
    except (
        LookupError, ValueError, TypeError, EOFError, MemoryError, RecursionError, zipfile.BadZipFile,
        msgspec.MsgspecError,
    ) as error:  # fmt: skip
        raise InputError(f"The stored world is damaged ({error}). Generate it again.") from None


def read_world_record(file: IO[bytes]) -> WorldRecord:
    """Read an archive of any supported version. Raises InputError if it is damaged or has a newer version."""
    with report_damaged_world():
        record = npz_archive.load_archive(
            file,
            WorldRecord,
            lambda index: migrate_document(index["world"], index["format"], WORLD_MIGRATIONS, "The stored world"),
        )
        return _convert_patches(record, decode_patch)
