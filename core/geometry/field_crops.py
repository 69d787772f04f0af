"""What grows in each field. No numba, because the scene reads it too."""

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.hashing import derive_seed

# Linear albedo, opacity and the contrast of the rows: two grains, hay, plowed soil, a green crop, and three pastures.
CROPS = np.array(
    [
        (0.28, 0.2, 0.045, 0.9, 0.45), (0.24, 0.19, 0.05, 0.85, 0.45), (0.23, 0.215, 0.06, 0.7, 0.2),
        (0.125, 0.082, 0.043, 0.9, 1.0), (0.1, 0.15, 0.035, 0.7, 0.8), (0.14, 0.18, 0.045, 0.5, 0.0),
        (0.1, 0.16, 0.035, 0.4, 0.0), (0.18, 0.19, 0.05, 0.55, 0.0),
    ],
    np.float32,
)  # fmt: skip
OPACITY, ROW_CONTRAST = 3, 4


def select_crop(seed: int, field: FloatArray) -> int:
    """Return the index into CROPS for the outline `field`."""
    return derive_seed(derive_seed(seed, f"{field[0, 0]:.0f} {field[0, 1]:.0f}"), "crop") % len(CROPS)
