"""Tests of the ground layers' PBR sets."""

import numpy as np
import pytest
from landwright.core.ground_textures import ATLAS_NAMES, GROUND_TEXTURES, PADDING_PX, TILE_SIZE_PX, get_atlas_path
from PIL import Image


def read_tiles(name):
    atlas = np.asarray(Image.open(get_atlas_path(name)), np.float32) / 255
    return atlas.reshape(len(GROUND_TEXTURES), -1, TILE_SIZE_PX, 3)[:, PADDING_PX:-PADDING_PX]


@pytest.mark.parametrize("name", ATLAS_NAMES)
def test_each_tile_wraps_without_a_seam(name):
    for tile in read_tiles(name):
        for axis in (0, 1):
            steps = np.abs(tile - np.roll(tile, 1, axis)).mean(axis=(1 - axis, 2))
            assert steps[0] < 1.25 * steps[1:].max()


def test_each_color_has_its_stated_mean():
    linear = ((read_tiles("Color")[:, ::4, ::4] + 0.055) / 1.055) ** 2.4
    expected = np.array([texture.mean_color for texture in GROUND_TEXTURES.values()])
    assert linear.mean(axis=(1, 2)) == pytest.approx(expected, rel=0.05)


def test_normals_point_down_the_heights_with_green_toward_the_top():
    for normal, surface in zip(read_tiles("Normal"), read_tiles("Surface"), strict=True):
        south, east = np.gradient(surface[..., 0])
        assert np.mean((normal[..., 0] - 0.5) * east) < 0 < np.mean((normal[..., 1] - 0.5) * south)
