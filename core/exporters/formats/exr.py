"""Writer for float32 OpenEXR images."""

import tempfile
from pathlib import Path

import numpy as np

from ...numerics.array_types import FloatArray


def encode_exr(values: FloatArray) -> bytes:
    """Return a lossless float32 EXR file with `values` in all three color channels, as Godot requires."""
    import OpenImageIO as oiio

    spec = oiio.ImageSpec(values.shape[1], values.shape[0], 3, "float")
    spec.attribute("compression", "zip:1")
    spec.attribute("DateTime", "2000:01:01 00:00:00")  # A constant timestamp keeps exports reproducible.
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "image.exr")
        output = oiio.ImageOutput.create(str(path))
        assert output
        pixels = np.repeat(values.astype(np.float32)[..., None], 3, axis=2)
        if not (output.open(str(path), spec) and output.write_image(pixels) and output.close()):
            raise OSError(output.geterror())
        return path.read_bytes()
