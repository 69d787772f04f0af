"""Array type aliases, and a wrapper that compares arrays by identity."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class ArrayRef:
    """An array wrapper that compares by identity, as the arguments of a cached stage must."""

    values: FloatArray
