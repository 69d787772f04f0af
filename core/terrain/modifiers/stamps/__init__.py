"""The built-in stamps: 16-bit images that `scripts/generate_stamps.py` writes."""

from functools import cache
from pathlib import Path

from ....numerics.array_types import FloatArray
from ....readers import read_mask

STAMP_DIRECTORY = Path(__file__).parent


@cache
def load_built_in_stamp(name: str) -> FloatArray:
    """Return the heights of the stamp `name`, from 0 to 1."""
    return read_mask(STAMP_DIRECTORY / f"{name}.png")
