"""Tests of the noise basis functions and the automatic octave count."""

from functools import partial

import numpy as np
import pytest
from landwright.core.noise import basis
from landwright.core.noise.opensimplex_basis import sample_opensimplex_noise
from landwright.core.raster.grid import Grid
from landwright.core.terrain.base_heightfield import get_automatic_octaves


@pytest.mark.parametrize(
    "basis_function",
    [
        basis.sample_simplex_noise,
        basis.sample_perlin_noise,
        basis.sample_value_noise,
        sample_opensimplex_noise,
        partial(basis.sample_white_noise, radius=0.2),
    ],
)
def test_noise_basis_is_continuous_zero_mean_and_seed_dependent(basis_function):
    x, y = (axis - 15 for axis in Grid(600, 600, 0.05).get_positions_m())
    values = basis_function(x, y, 1)
    assert abs(values.mean()) < 0.08 and 0.25 < values.std() < 0.8
    assert np.abs(basis_function(x + 0.001, y + 0.001, 1) - values).max() < 0.02
    assert abs(np.corrcoef(values.ravel(), basis_function(x, y, 2).ravel())[0, 1]) < 0.15


def test_opensimplex_matches_the_reference_library():
    import opensimplex as library

    x, y = np.float32([[0.25, 7.5]]), np.float32([[-3.0, 1.75]])
    expected = [library.OpenSimplex(5).noise2(float(a), float(b)) for a, b in zip(x[0], y[0], strict=True)]
    assert sample_opensimplex_noise(x, y, 5)[0] == pytest.approx(expected, abs=1e-6)


def test_automatic_octave_count_scales_with_resolution():
    assert [get_automatic_octaves(sample_count) for sample_count in (257, 2048, 2049)] == [8, 11, 11]
