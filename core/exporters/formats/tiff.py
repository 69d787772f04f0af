"""Float32 TIFF and GeoTIFF encoding."""

import io

import numpy as np

from ...numerics.array_types import FloatArray


def encode_float_tiff(values: FloatArray, cell_m: float | None = None) -> bytes:
    """Encode `values` as a float32 TIFF. With `cell_m`, add GeoTIFF tags that give the pixel size in meters."""
    import tifffile

    # ModelPixelScaleTag, and a GeoKeyDirectoryTag whose model type is "projected".
    tags = [(33550, "d", 3, (cell_m, cell_m, 0.0)), (34735, "H", 8, (1, 1, 0, 1, 1024, 0, 1, 1))] if cell_m else []
    tifffile.imwrite(file := io.BytesIO(), values.astype(np.float32), compression="zlib", extratags=tags, metadata=None)
    return file.getvalue()
