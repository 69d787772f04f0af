"""The file format of `edits.instances`. The field names of these structs are its JSON keys."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ..config.fields import Name
from ..config.limits import MAX_INSTANCES
from ..config.validation import validate_asset_name
from ..errors import InputError
from ..storage.migrations import migrate_document
from .base import convert_read_errors

FORMAT_VERSION = 2
POINT_RADIUS_M = 0.0005  # Clears one position only, because positions are multiples of a millimeter.

type Kind = Literal["tree", "bush", "rock", "building"]
type BoundedFloat = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
type Disc = tuple[BoundedFloat, BoundedFloat, Annotated[float, msgspec.Meta(ge=0, le=1e6)]]


class PlacedInstance(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    asset: Name
    kind: Kind | None  # None if format 1 did not tell; the instance then appears only in a world that has its asset.
    east_m: BoundedFloat
    north_m: BoundedFloat
    above_m: BoundedFloat  # Relative to the terrain, so that the instance follows changes in height.
    rotation: tuple[BoundedFloat, BoundedFloat, BoundedFloat, BoundedFloat]
    scale: BoundedFloat


class InstanceEdits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Positions are east and north of the world's center. The first two fields affect scattered instances only."""

    format: int = FORMAT_VERSION
    cleared: dict[Kind, tuple[Disc, ...]] = {}  # East, north and radius in meters.
    excluded_assets: tuple[Name, ...] = ()
    placed: Annotated[tuple[PlacedInstance, ...], msgspec.Meta(max_length=MAX_INSTANCES)] = ()


class _PlacedInstanceV1(msgspec.Struct, forbid_unknown_fields=True):
    asset: str
    x: float
    z: float
    above_m: float
    rotation: Any
    scale: float


class _InstanceEditsV1(msgspec.Struct, forbid_unknown_fields=True):
    """Positions are x and z from the north-west corner."""

    format: int = 1
    removed: list[tuple[float, float]] = []
    placed: list[_PlacedInstanceV1] = []


def _migrate_version_1(document: Any, size_m: tuple[float, float], assets: dict[str, str]) -> dict[str, Any]:
    edits = msgspec.convert(document, _InstanceEditsV1)
    discs = [(round(x - size_m[0] / 2, 6), round(size_m[1] / 2 - z, 6), POINT_RADIUS_M) for x, z in edits.removed]
    placed = [
        {
            "asset": entry.asset,
            "kind": assets.get(entry.asset),
            "east_m": round(entry.x - size_m[0] / 2, 6),
            "north_m": round(size_m[1] / 2 - entry.z, 6),
            "above_m": entry.above_m,
            "rotation": entry.rotation,
            "scale": entry.scale,
        }
        for entry in edits.placed
    ]
    return {"format": 2, "cleared": dict.fromkeys(("tree", "bush", "rock"), discs) if discs else {}, "placed": placed}


def read_instance_edits(path: Path, size_m: tuple[float, float], assets: dict[str, str]) -> InstanceEdits:
    """Parse an edit file of any format version, and raise InputError for any other JSON.

    `size_m` and `assets` (kinds by name) describe the world that a format 1 file refers to.
    """
    with convert_read_errors(path):
        content = path.read_bytes()
    try:
        document = msgspec.json.decode(content.decode("utf-8-sig"), type=dict[str, Any])
        migrations = [partial(_migrate_version_1, size_m=size_m, assets=assets)]
        document = migrate_document(document, document.get("format", 1), migrations, str(path))
        edits = msgspec.convert(document, InstanceEdits)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"edits.instances: {path} is not a file of instance edits: {error}.") from None
    for asset in {entry.asset for entry in edits.placed}:
        validate_asset_name(str(path), asset)
    return edits
