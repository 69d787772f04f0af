"""The `opensimplex` library as a noise basis. A separate module, so that its slow import happens only on demand."""

from functools import lru_cache

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.jit import compile_kernel, redirect_kernel_cache
from .basis import make_noise_basis

with redirect_kernel_cache():
    # The public array API accepts only rectilinear grids, so it cannot evaluate warped coordinates.
    from opensimplex.internals import _init, _noise2


@compile_kernel
def _fill_opensimplex(xs: FloatArray, ys: FloatArray, permutation: IntArray, output: FloatArray) -> None:
    for i in range(output.size):
        output[i] = _noise2(np.float64(xs[i]), np.float64(ys[i]), permutation)


@lru_cache(maxsize=64)
def _build_permutation(seed: int) -> IntArray:
    return np.asarray(_init(seed)[0])


sample_opensimplex_noise = make_noise_basis(
    lambda xs, ys, seed, output: _fill_opensimplex(xs, ys, _build_permutation(seed), output)
)
