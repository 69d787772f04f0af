"""Patches of a world and of its images."""

import io
import zlib
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from landwright.core import InputError, Recipe
from landwright.core.config.edit_scope import has_same_base_terrain
from landwright.core.patches.tile_checksums import TILE_SIZE, WorldChecksums, list_tile_windows
from landwright.core.patches.world_patch import WorldPatch, apply_stored_patch
from landwright.core.patches.world_rasters import get_rasters, replace_rasters
from landwright.core.raster.png_strips import encode_strip, join_png_chunks, list_png_chunks
from landwright.core.visualization.terrain_images import TerrainImageEncoder
from PIL import Image


def copy_rasters(world):
    return replace_rasters(world, {name: values.copy() for name, values in get_rasters(world).items()})


def replace_sample(world, name, row, column):
    """Return a copy of `world` with one other sample. A weight layer that it lacks is added."""
    if name not in get_rasters(world):
        world = replace(world, weights=world.weights | {name.partition("/")[2]: np.zeros(world.grid.shape, np.uint8)})
    values = get_rasters(world := copy_rasters(world))[name]
    values[row, column] = 1 if np.isnan(values[row, column]).any() else np.where(values[row, column] > 9, 1, 99)
    return world


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)))
def test_tile_windows_cover_each_selected_tile_once(is_selected):
    counts = np.zeros(np.multiply(is_selected.shape, TILE_SIZE), int)
    for window in list_tile_windows(is_selected):
        counts[window] += 1
    assert np.array_equal(counts[::TILE_SIZE, ::TILE_SIZE], is_selected)


@given(st.data(), st.sampled_from([(), (3,), (4,)]))
def test_a_png_file_with_a_replaced_strip_decodes_to_the_new_pixels(data, channels):
    old, new = (data.draw(arrays(np.uint8, (7, 5, *channels))) for _ in range(2))
    new[:3] = old[:3]
    old_chunks, chunks = (
        list_png_chunks([encode_strip(pixels[:3]), encode_strip(pixels[3:])]) for pixels in (old, new)
    )
    patch = [None if chunk == old_chunk else chunk for chunk, old_chunk in zip(chunks, old_chunks, strict=True)]
    content = join_png_chunks(patch, join_png_chunks(old_chunks))
    assert np.array_equal(Image.open(io.BytesIO(content)), new)
    zlib.decompress(b"".join(chunk[8:-4] for chunk in chunks[1:-1]))  # Unlike Pillow, it verifies the checksum.


# Rows at and next to the borders of tiles and strips.
CHANGES = st.tuples(
    st.sampled_from(["height_m", "water_m", "color", "weights/Rock", "weights/Road", "maps/flow"]),
    st.sampled_from([0, 62, 63, 64, 65, 128, 255, 256]),
    st.integers(0, 256),
)


@settings(max_examples=12)
@given(CHANGES, CHANGES)
def test_a_patch_turns_each_of_its_bases_into_the_new_world(world, first_change, second_change):
    bases, new_world = [world, replace_sample(world, *first_change)], replace_sample(world, *second_change)
    base_checksums, checksums = list(map(WorldChecksums.from_world, bases)), WorldChecksums.from_world(new_world)
    patch = WorldPatch.from_world(new_world, checksums, base_checksums)
    assert sum(part.values.nbytes for part in patch.rasters) < world.height_m.nbytes
    for base in bases:
        np.testing.assert_equal(asdict(apply_stored_patch(patch.to_bytes(), copy_rasters(base))), asdict(new_world))

    encoder = TerrainImageEncoder()
    files = {
        name: join_png_chunks(chunks) for name, chunks in encoder.encode_images(bases[1], base_checksums[1]).items()
    }
    for name, chunks in encoder.encode_images(new_world, checksums, base_checksums[1:]).items():
        files[name] = join_png_chunks(chunks, files[name])
    expected = TerrainImageEncoder().encode_images(new_world, checksums)
    assert files == {name: join_png_chunks(chunks) for name, chunks in expected.items()}


def test_a_damaged_patch_is_an_input_error(world):
    checksums = WorldChecksums.from_world(world)
    with pytest.raises(InputError, match="damaged"):
        apply_stored_patch(WorldPatch.from_world(world, checksums, [checksums]).to_bytes()[:-99], world)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"modifiers.hill.height_m": 9, "colors.snow": (1, 0, 0), "masks.rivers": "a.png"}, True),
        ({"masks.mountains": "a.png"}, False),
        ({"modifiers.hill.height_m": 9, "seed": 9}, False),
    ],
)
def test_only_global_settings_change_the_base_terrain(changes, expected):
    assert has_same_base_terrain(Recipe(), Recipe().changed(changes)) == expected
