"""The file format of `edits.sculpt`.

Format 2 is a float TIFF with one page per layer and a JSON description on each. A sculpt at another resolution or
world size becomes a new layer, so earlier ones are never resampled. Format 1 is any other float image.
"""

import io
import zlib
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from ..numerics.array_types import FloatArray
from ..storage.migrations import migrate_document
from .base import MAX_FILE_SAMPLES, FileFormatError, convert_read_errors
from .masks import read_float_image

FORMAT_VERSION = 2
SOFTWARE_TAG = "Landwright sculpt"
MAX_OFFSET_M = 30_000
IDENTITY_Z_TRANSFORM = (1.0, 0.0)

type Length = Annotated[float, msgspec.Meta(gt=0, le=1e7)]


@dataclass(frozen=True, eq=False)
class SculptLayer:
    offset_m: FloatArray  # [row, column], north row first.
    size_m: tuple[float, float]  # Between the outermost samples. The layer is centered on the world's center.
    # False: hydrology flows around raised ground. True: the layer deforms the finished world, whose water is then
    # routed again.
    is_deformation: bool = False


@dataclass(frozen=True, eq=False)
class Sculpt:
    layers: list[SculptLayer] = field(default_factory=list)
    z_transform: tuple[float, float] = IDENTITY_Z_TRANSFORM  # Scale and translation, applied to the world last.

    def with_edits(self, layers: list[SculptLayer], z_transform: tuple[float, float]) -> "Sculpt":
        """Add `layers`, measured on the world that this sculpt gives, and then apply `z_transform`."""
        (scale, translation_m), (outer_scale, outer_translation_m) = self.z_transform, z_transform
        return Sculpt(
            self.layers + [replace(layer, offset_m=layer.offset_m / scale) for layer in layers if layer.offset_m.any()],
            (scale * outer_scale, translation_m * outer_scale + outer_translation_m),
        )


class _PageDescription(msgspec.Struct):
    z_transform: tuple[Annotated[float, msgspec.Meta(ge=1e-6, le=1e3)], Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]]
    size_m: tuple[Length, Length]
    is_deformation: bool


def _migrate_version_1(pages: list[dict[str, Any]], size_m: tuple[float, float]) -> list[dict[str, Any]]:
    return [page | {"size_m": size_m, "is_deformation": False, "z_transform": (1.0, 0.0)} for page in pages]


def _read_tiff_pages(path: Path) -> list[dict[str, Any]]:
    """Return each page's description with its "offset_m", or an empty list if the file is not a layered TIFF."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        if tiff.pages.first.software != SOFTWARE_TAG:
            return []
        if sum(page.size for page in tiff.pages) > MAX_FILE_SAMPLES**2:
            raise FileFormatError(f"its layers have more than {MAX_FILE_SAMPLES**2:,} samples together")
        pages: Any = tiff.pages
        return [msgspec.json.decode(page.description, type=dict) | {"offset_m": page.asarray()} for page in pages]


def read_sculpt(path: Path, size_m: tuple[float, float]) -> Sculpt:
    """Read a sculpt file of any format version. `size_m` is the extent of the world that a format 1 image covers."""
    with convert_read_errors(path):
        try:
            pages = _read_tiff_pages(path) if path.suffix.lower() in (".tif", ".tiff") else []
            pages = pages or [{"format": 1, "offset_m": read_float_image(path)}]
            migrations = [partial(_migrate_version_1, size_m=size_m)]
            pages = migrate_document(pages, pages[0].get("format"), migrations, str(path))
            descriptions = msgspec.convert(pages, list[_PageDescription])
        except (ValueError, KeyError, IndexError, zlib.error, msgspec.MsgspecError) as error:
            raise FileFormatError(f"it is damaged ({error})") from None
        if not all(page["offset_m"].ndim == 2 and (np.abs(page["offset_m"]) <= MAX_OFFSET_M).all() for page in pages):
            raise FileFormatError(f"height offsets must be a float image in meters, within {MAX_OFFSET_M:,} of 0")
    layers = [
        SculptLayer(page["offset_m"].astype(np.float32), description.size_m, description.is_deformation)
        for page, description in zip(pages, descriptions, strict=True)
    ]
    return Sculpt(layers, descriptions[0].z_transform)


def encode_sculpt(sculpt: Sculpt) -> bytes:
    """Return the file content for `sculpt`. Layers on the same samples are summed into one."""
    import tifffile

    merged: dict[object, SculptLayer] = {}
    for layer in sculpt.layers or [SculptLayer(np.zeros((2, 2)), (1.0, 1.0))]:  # A TIFF needs a page.
        key = layer.offset_m.shape, layer.size_m, layer.is_deformation
        merged[key] = replace(layer, offset_m=merged[key].offset_m + layer.offset_m) if key in merged else layer
    with tifffile.TiffWriter(file := io.BytesIO()) as tiff:
        for layer in merged.values():
            description = {
                "format": FORMAT_VERSION,
                "size_m": layer.size_m,
                "is_deformation": layer.is_deformation,
                "z_transform": sculpt.z_transform,
            }
            tiff.write(
                layer.offset_m.astype(np.float32),
                compression="zlib",
                description=msgspec.json.encode(description),
                software=SOFTWARE_TAG,
                metadata=None,
            )
    return file.getvalue()
