"""Tests of raster kernels: filters, labeling, resampling, normals, distance transforms and Poisson disk sampling."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from landwright.core.raster import normals, resampling
from landwright.core.raster.cone_envelope import compute_cone_envelope
from landwright.core.raster.distance_transform import compute_distance_transform
from landwright.core.raster.filters import apply_gaussian_blur
from landwright.core.raster.grid import Grid
from landwright.core.raster.image_encoding import encode_normal_map
from landwright.core.raster.interpolation import interpolate_to_grid, resample_bilinear
from landwright.core.raster.labeling import label_components
from landwright.core.raster.resampling import resample_raster
from landwright.core.raster.stencils import BINOMIAL_WIDTHS, apply_box_blur, compute_local_mean
from scipy import ndimage


def test_cone_envelope_of_a_point_deposit_is_isotropic():
    zeros = np.zeros((61, 61), np.float32)
    depth_m = zeros.copy()
    depth_m[30, 30] = 10
    expected_m = np.maximum(10 - 0.5 * np.hypot(*(np.indices(zeros.shape) - 30)), 0)
    assert compute_cone_envelope(zeros, depth_m, zeros + 0.5, zeros + 1e9) == pytest.approx(expected_m, abs=1e-4)


@pytest.mark.parametrize("sigma", [1.5, 4, 9])
def test_blur_approximates_a_gaussian_filter(sigma):
    values = np.zeros((90, 120), np.float32)
    values[30:50, 40:90] = 1
    assert np.abs(apply_gaussian_blur(values, sigma) - ndimage.gaussian_filter(values, sigma)).max() < 0.04


@given(arrays(bool, (8, 11)))
def test_connected_component_labels_match_scipy(mask):
    assert (label_components(mask) == ndimage.label(mask, np.ones((3, 3)))[0]).all()


def test_resampling_preserves_a_linear_function():
    coarse_grid, fine_grid = Grid(9, 5, 8.0, 2), Grid(33, 17, 2.0)
    planes = [2 * east - south for east, south in (coarse_grid.get_positions_m(), fine_grid.get_positions_m())]
    assert resample_raster(planes[0], coarse_grid, fine_grid) == pytest.approx(planes[1], abs=1e-3)


@given(st.floats(0.1, 9), st.integers(0, 3))
def test_resampling_equals_point_sampling_on_the_target_grid(cell_m, margin):
    source_grid, values = (
        Grid(20, 31, 2.0, margin),
        np.random.default_rng(1).random((31 + 2 * margin, 20 + 2 * margin), "f4"),
    )
    target_grid = source_grid.with_cell_size(cell_m, 5.0)
    assert (
        resampling.resample_raster(values, source_grid, target_grid)
        == resampling.sample_bicubic(values, source_grid, *target_grid.get_positions_m())
    ).all()


def test_distance_transform_matches_scipy():
    mask = np.random.default_rng(1).random((70, 45)) < 0.01
    assert compute_distance_transform(mask) == pytest.approx(ndimage.distance_transform_edt(~mask), abs=1e-4)


@pytest.mark.parametrize("shape", [(1, 2), (9, 14), (9, 14, 3)])
@pytest.mark.parametrize(
    ("widths", "kernel"), [(BINOMIAL_WIDTHS, [1, 2, 1]), ((2, 4), [1, 2, 2, 2, 1]), ((3, 3, 3), [1, 3, 6, 7, 6, 3, 1])]
)
def test_box_blur_equals_convolution_with_its_kernel(shape, widths, kernel):
    expected = values = np.random.default_rng(1).random(shape, "f4")
    for axis in (0, 1):
        expected = ndimage.convolve1d(expected, np.divide(kernel, sum(kernel)), axis, mode="nearest")
    actual = apply_box_blur(values, widths)
    assert actual.dtype == np.float32 and actual == pytest.approx(expected, abs=1e-6)


def test_each_box_blur_pass_replicates_the_edges():
    expected = values = np.random.default_rng(1).random((9, 14), "f4")
    for _ in range(3):
        expected = ndimage.uniform_filter(expected, 3, mode="nearest")
    assert apply_box_blur(values, (3,), pass_count=3) == pytest.approx(expected, abs=1e-6)


def test_local_mean_ignores_samples_of_zero_weight():
    weights = np.zeros((5, 20), np.float32)
    weights[:, :5] = 1
    mean = compute_local_mean(np.where(weights, 0.25, 100.0), weights, default=0.75, default_weight=1e-9)
    assert mean[:, :9] == pytest.approx(0.25, abs=1e-5) and mean[:, 9:] == pytest.approx(0.75)


@given(st.integers(0, 2**31 - 1))
def test_bilinear_resampling_equals_point_sampling(seed):
    rng = np.random.default_rng(seed)
    values = rng.random((7, 12), "f4")
    rows, columns = (np.append(np.sort(rng.uniform(0, last, 5)), last) for last in (6, 11))
    expected = ndimage.map_coordinates(values, np.meshgrid(rows, columns, indexing="ij"), order=1)
    assert resample_bilinear(values, rows, columns) == pytest.approx(expected, abs=1e-6)
    assert Grid(12, 7, 1.0).sample_bilinear(values, *np.meshgrid(columns, rows)) == pytest.approx(expected, abs=1e-6)


def test_interpolation_from_unevenly_spaced_samples_preserves_a_linear_function():
    grid, rows, columns = Grid(11, 6, 1.0), np.array([0, 4, 5]), np.array([0, 4, 8, 10])
    east_m, south_m = grid.get_positions_m()
    plane = 2 * east_m - south_m
    assert interpolate_to_grid(plane[np.ix_(rows, columns)], rows, columns, grid) == pytest.approx(plane, abs=1e-5)


@given(st.floats(-3, 3), st.floats(-3, 3), st.integers(1, 4))
def test_all_normals_of_a_plane_equal_its_analytic_normal(slope_east, slope_south, radius):
    grid = Grid(7, 5, 2.0)
    east_m, south_m = grid.get_positions_m()
    height_m = slope_east * east_m + slope_south * south_m
    expected = np.array([-slope_east, 1, -slope_south]) / np.linalg.norm([slope_east, 1, slope_south])
    gradients = normals.sample_gradients(height_m, grid.cell_m, *np.indices(grid.shape), radius)
    vertices_m = np.dstack([east_m, height_m, south_m]).reshape(-1, 3)
    for actual in (
        normals.compute_normal_rows(height_m, grid.cell_m, slice(1, 5)),
        normals.gradients_to_normals(*gradients),
        normals.compute_corner_normals(vertices_m, np.array([[0, 7, 1], [1, 7, 8]]), smooth=True),
    ):
        assert np.abs(actual - expected).max() < 1e-5
    assert np.abs(normals.gradients_to_tangents(gradients[1]) @ expected).max() < 1e-5
    assert encode_normal_map(expected[None])[0] / 127.5 - 1 == pytest.approx(
        expected[[0, 2, 1]] * (1, -1, 1), abs=0.004
    )


def test_kernels_run_without_loading_scipy_which_remains_importable():
    code = """
import sys, numpy
import landwright.cli, landwright.core.pipeline.graph
from landwright.core.raster.labeling import label_components
label_components(numpy.ones((3, 3), bool))
print([name for name in sys.modules if name.startswith("scipy")])
import scipy.linalg
"""
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("pixel_count", [40, 100, 700])
@pytest.mark.parametrize("stroke_value", [1.0, -3.0])
def test_a_stroke_changes_only_nearby_samples_of_a_resized_image(stroke_value, pixel_count, align_corners):
    grid, tenth = Grid(129, 129, 8.0), pixel_count // 10
    image = np.zeros((pixel_count, pixel_count), np.float32)
    image[5 * tenth : 8 * tenth, 2 * tenth : 8 * tenth] = 0.5
    before = resampling.resize_to_grid(image, grid, grid, align_corners)
    stroke = np.random.default_rng(1).random((tenth, tenth)) ** 8
    image[tenth : 2 * tenth, tenth : 2 * tenth] = stroke_value * stroke
    after = resampling.resize_to_grid(image, grid, grid, align_corners)
    assert (before.min(), before.max()) == (0.0, 0.5)
    changed_indices = np.argwhere(before != after)
    assert changed_indices.min() >= 8 and changed_indices.max() <= 30


def test_a_resized_heightmap_keeps_summits_between_its_samples():
    height_m = np.tile(np.float32([0, 6, 6, 0, 9]), (5, 1))
    resized_m = resampling.resize_heightmap(height_m, Grid(9, 9, 1.0))
    assert np.array_equal(resized_m[::2, ::2], height_m) and (resized_m[:, 3] > 6).all() and resized_m.min() == 0
