"""Tests of the elevation, mask and image readers, on synthetic files."""

import random
import struct
import subprocess
import sys
import zlib

import numpy as np
import OpenImageIO as oiio
import pytest
import tifffile
from landwright.core import InputError
from landwright.core.readers import RasterHeader, read_color_image, read_elevation, read_elevation_header, read_mask
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from rasterio.crs import CRS

RANGE_M = (100.0, 600.0)
ASCII_GRID = "ncols 3\nnrows 2\nxllcorner 5000\nyllcorner 7000\ncellsize 2.5\nNODATA_value -1\n1.5 2 3\n4 5 1006.25\n"


def make_heightfield(row_count=40, column_count=56):
    """Return a smooth, asymmetric heightfield with values from about 0.1 to 0.9."""
    south, east = np.mgrid[0 : 1 : row_count * 1j, 0 : 1 : column_count * 1j]
    return 0.3 + 0.2 * np.sin(5 * east + 1) * np.cos(4 * south) + 0.3 * east + 0.1 * south


def make_quantized_heightfield(*shape, dtype=np.uint16):
    """Return `make_heightfield(*shape)` scaled so that 1 maps to the maximum of the integer `dtype`."""
    return np.rint(make_heightfield(*shape) * np.iinfo(dtype).max).astype(dtype)


def read_heights_m(path, **options):
    return read_elevation(path, RANGE_M, **options).height_m


def write_file(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content.tobytes())
    return path


def write_png(path, pixels):
    """Encode a PNG directly, because Pillow cannot write 16-bit color. Readers must ignore its gAMA chunk."""
    row_count, column_count, channel_count = np.atleast_3d(pixels).shape
    scanlines = b"".join(b"\0" + row.astype(pixels.dtype.newbyteorder(">")).tobytes() for row in pixels)
    header = struct.pack(">IIBB3x", column_count, row_count, 8 * pixels.itemsize, (0, 4, 2, 6)[channel_count - 1])
    chunks = (b"IHDR" + header, b"gAMA" + struct.pack(">I", 45455), b"IDAT" + zlib.compress(scanlines), b"IEND")
    body = b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    return path


def write_image(path, pixels, channel_names=None, attributes=None):
    """Write a floating-point image with OpenImageIO, in the format that the suffix of `path` selects."""
    pixels = np.ascontiguousarray(np.atleast_3d(pixels))
    spec = oiio.ImageSpec(*pixels.shape[1::-1], pixels.shape[2], "half" if pixels.dtype == np.float16 else "float")
    if channel_names:
        spec.channelnames = channel_names
    for name, value in (attributes or {}).items():
        spec.attribute(name, value)
    output = oiio.ImageOutput.create(str(path))
    assert output.open(str(path), spec) and output.write_image(pixels) and output.close()
    return path


def write_geotiff(path, values, cell_size=(30, 30), origin_y=0, geo_keys=None, ascii_tags=None, **options):
    """Write a GeoTIFF. `geo_keys` maps GeoKey IDs to values, and `ascii_tags` maps TIFF tag codes to strings."""
    geo_keys = sorted(({1024: 1} | (geo_keys or {})).items())
    key_directory = [1, 1, 0, len(geo_keys), *(word for key, value in geo_keys for word in (key, 0, 1, value))]
    tags = [
        (33550, "d", 3, (*cell_size, 0)),
        (33922, "d", 6, (0, 0, 0, 10, origin_y, 0)),
        (34735, "H", len(key_directory), key_directory),
    ]
    tags += [(code, "s", 0, text) for code, text in (ascii_tags or {}).items()]
    tifffile.imwrite(path, values, extratags=tags, **options)
    return path


@pytest.mark.parametrize("channels", ["g", "ga", "ggg", "ggga"])
def test_16_bit_png_preserves_bit_depth(tmp_path, channels):
    gray = make_quantized_heightfield()
    path = write_png(
        tmp_path / "Höhe 山.PNG", np.dstack([gray if channel == "g" else gray | 65535 for channel in channels])
    )
    assert read_elevation_header(path) == RasterHeader(56, 40, None)
    assert read_heights_m(path).dtype == np.float32
    assert_allclose(read_heights_m(path), 100 + gray / 65535 * 500, atol=1e-3)


@pytest.mark.parametrize("bit_depth_scale", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize("level_count", [12, 100])
def test_8_bit_heights_are_dequantized(tmp_path, level_count, bit_depth_scale):
    expected_m = 20 + level_count * make_heightfield(300, 400)
    quantized = np.rint(expected_m).astype(bit_depth_scale.dtype)
    actual_m = read_elevation(write_png(tmp_path / "a.png", quantized * bit_depth_scale), (0, 255)).height_m
    assert np.abs(actual_m - quantized).max() <= 0.501
    slope_errors = [np.abs(np.diff(surface - expected_m)).mean() for surface in (actual_m, quantized)]
    assert slope_errors[0] < 0.15 * slope_errors[1]
    assert np.abs(np.diff(actual_m - expected_m)).max() < 0.25


def test_jpeg_reader_applies_exif_orientation(tmp_path):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        Image.fromarray(make_quantized_heightfield(dtype=np.uint8)).save(
            path := tmp_path / f"{orientation}.jpg", exif=exif
        )
        with Image.open(path) as image:
            expected = np.asarray(ImageOps.exif_transpose(image)) / 255
        assert (read_elevation_header(path).row_count, read_elevation_header(path).column_count) == expected.shape
        assert_allclose(read_heights_m(path), 100 + 500 * expected, atol=4)


@pytest.mark.parametrize("channel_names", ["Y", "RGB", "RGBA"])
@pytest.mark.parametrize("in_meters", [False, True])
def test_exr_values_are_detected_as_normalized_or_meters(tmp_path, channel_names, in_meters):
    stored = (make_heightfield() * 900 - 300 if in_meters else make_heightfield() * 1.3).astype(np.float32)
    pixels = np.dstack([np.ones_like(stored) if name == "A" else stored for name in channel_names])
    elevation = read_elevation(write_image(tmp_path / "a.exr", pixels, tuple(channel_names)), RANGE_M)
    assert ("in meters" in elevation.import_summary) == in_meters
    assert_allclose(elevation.height_m, stored if in_meters else 100 + 500 * stored, atol=1e-3)


@pytest.mark.parametrize("dtype", ["i2", "u2", "i4", "u4", "f4", "f8", ">i2"])
def test_geotiff_values_are_meters_for_each_dtype(tmp_path, dtype):
    stored = (make_heightfield() * 3000 - 500 * ("u" not in dtype)).astype(dtype)
    path = write_geotiff(tmp_path / "a.tif", stored, (30, 20), tile=(16, 16), compression="zlib")
    assert read_elevation_header(path).size_m == (55 * 30, 39 * 20)
    assert_array_equal(read_heights_m(path), stored.astype(np.float32))


def test_tiff_reader_decodes_lzw_with_the_floating_point_predictor(tmp_path):
    stored = (make_heightfield() * 3000).astype(np.float32)
    path = write_image(tmp_path / "a.tif", stored, attributes={"compression": "lzw"})
    with tifffile.TiffFile(path) as tiff:
        assert (tiff.pages.first.compression, tiff.pages.first.predictor) == (5, 3)
    assert_array_equal(read_heights_m(path), stored)


def test_normalized_uint16_geotiff_is_scaled_to_the_height_range(tmp_path):
    assert_allclose(
        read_heights_m(write_geotiff(tmp_path / "a.tif", make_quantized_heightfield())),
        100 + 500 * make_heightfield(),
        atol=0.01,
    )


@pytest.mark.parametrize(
    ("geo_keys", "cell_size", "origin_y", "cell_m", "height_unit_m"),
    [
        ({1024: 2}, 0.001, 60.02, (55.8, 111.412), 1),
        ({3076: 9002}, 10, 0, (3.048, 3.048), 0.3048),
        ({3076: 9002, 4099: 9001}, 10, 0, (3.048, 3.048), 1),
        ({4099: 9002}, 10, 0, (10, 10), 0.3048),
        ({3072: 3857}, 10, 8399938, (5, 5), 1),
    ],
)
def test_geotiff_units_are_converted_to_meters(tmp_path, geo_keys, cell_size, origin_y, cell_m, height_unit_m):
    elevation = read_elevation(
        write_geotiff(tmp_path / "a.tif", make_heightfield() * 900, (cell_size, cell_size), origin_y, geo_keys), RANGE_M
    )
    assert_allclose(elevation.size_m, np.multiply(cell_m, (55, 39)), rtol=1e-4)
    assert_allclose(elevation.height_m, make_heightfield() * 900 * height_unit_m, rtol=1e-6)


def test_geotiff_reader_applies_scale_offset_and_south_up_row_order(tmp_path):
    gdal_metadata = (
        '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item>'
        '<Item name="OFFSET" sample="0" role="offset">-50</Item></GDALMetadata>'
    )
    path = write_geotiff(tmp_path / "a.tif", make_quantized_heightfield(), (30, -30), ascii_tags={42112: gdal_metadata})
    assert_allclose(read_heights_m(path), make_quantized_heightfield()[::-1] * 0.1 - 50, atol=1e-3)


def test_geotiff_extent_is_read_from_the_transformation_matrix(tmp_path):
    matrix = (5, 0, 0, 100, 0, -4, 0, 200, 0, 0, 0, 0, 0, 0, 0, 1)
    tifffile.imwrite(path := tmp_path / "a.tif", make_heightfield(), extratags=[(34264, "d", 16, matrix)])
    assert read_elevation_header(path) == RasterHeader(56, 40, (275, 156))


@pytest.mark.parametrize(
    ("nodata_value", "is_declared"),
    [
        *((value, has_tag) for value in (-9999, -32768, 32767, -3.4e38, np.nan) for has_tag in (False, True)),
        (-1.1, True),
        (0, True),
    ],
)
def test_nodata_samples_are_inpainted_and_counted(tmp_path, nodata_value, is_declared):
    expected_m = (1000 + 300 * make_heightfield(120, 150)).astype(np.float32)
    nodata_mask = np.zeros(expected_m.shape, bool)
    nodata_mask[30:70, 50:100] = nodata_mask[100:, :25] = nodata_mask[5, 7] = True
    ascii_tags = {42113: str(nodata_value)} if is_declared else {}
    path = write_geotiff(
        tmp_path / "a.tif", np.where(nodata_mask, np.float32(nodata_value), expected_m), ascii_tags=ascii_tags
    )
    elevation = read_elevation(path, RANGE_M)
    assert elevation.void_count == nodata_mask.sum() and "2,501 voids" in elevation.import_summary
    assert_array_equal(elevation.height_m[~nodata_mask], expected_m[~nodata_mask])
    assert np.abs(elevation.height_m - expected_m).max() < 25
    for axis in (0, 1):
        assert np.abs(np.diff(elevation.height_m, axis=axis)).max() < 2 * np.abs(np.diff(expected_m, axis=axis)).max()


def test_nodata_samples_do_not_affect_unit_detection(tmp_path):
    stored = make_heightfield().astype(np.float16)
    stored[3, 4] = -9999
    assert_allclose(read_heights_m(write_image(tmp_path / "a.exr", stored)), 100 + 500 * make_heightfield(), atol=1)


@pytest.mark.parametrize(
    ("byte_order", "wrong_byte_order", "dtype"), [("little", "big", "<u2"), ("big", "little", ">u2")]
)
@pytest.mark.parametrize("divisor", [1, 100])
def test_raw_reader_detects_the_wrong_byte_order(tmp_path, byte_order, wrong_byte_order, dtype, divisor):
    stored = make_quantized_heightfield(129, 129) // divisor
    path = write_file(tmp_path / "a.r16", stored.astype(dtype))
    assert_allclose(read_heights_m(path, byte_order=byte_order), 100 + stored / 65535 * 500, atol=1e-3)
    with pytest.raises(InputError, match=f'heightmap.byte_order to "{byte_order}"'):
        read_heights_m(path, byte_order=wrong_byte_order)


def test_raw_reader_validates_dimensions_and_rejects_noise(tmp_path):
    path = write_file(tmp_path / "a.raw", make_quantized_heightfield())
    assert read_elevation_header(path, 56) == RasterHeader(56, 40, None)
    assert_allclose(read_heights_m(path, raw_columns=56), 100 + 500 * make_heightfield(), atol=0.01)
    for column_count in (0, 57):
        with pytest.raises(InputError, match="raw_columns"):
            read_elevation_header(path, column_count)
    assert np.ptp(read_heights_m(write_file(path, np.full((33, 33), 700, "<u2")))) == 0
    with pytest.raises(InputError, match="noise with either"):
        read_heights_m(write_file(path, np.random.default_rng(1).integers(0, 65536, (33, 33), "<u2")))


def test_srtm_reader_fills_nodata_and_derives_extent_from_the_file_name(tmp_path):
    stored = (make_heightfield(121, 121) * 2000).astype(">i2")
    stored[9, 9] = -32768
    elevation = read_elevation(write_file(tmp_path / "s61w072.hgt", stored), RANGE_M)
    assert elevation.void_count == 1
    assert_allclose(elevation.height_m, make_heightfield(121, 121) * 2000, atol=2)
    assert_allclose(elevation.size_m, (54955, 111421), rtol=1e-4)
    assert read_elevation_header(write_file(tmp_path / "renamed.hgt", stored)).size_m is None


@pytest.mark.parametrize(
    "text",
    [
        ASCII_GRID,
        "\ufeff" + ASCII_GRID.replace("\n", "\r\n"),
        ASCII_GRID.upper().replace(" ", " \t"),
        ASCII_GRID.replace(".", ","),
        ASCII_GRID.replace("\n", "\n\n"),
        ASCII_GRID.replace("2 3\n", "2\n3 ").rstrip(),
        ASCII_GRID.replace("cellsize 2.5", "dx 2.5\ndy 2.5").replace("corner", "center"),
    ],
)
def test_ascii_grid_reader_accepts_syntax_variants(tmp_path, text):
    assert read_elevation_header(path := write_file(tmp_path / "a.asc", text)) == RasterHeader(3, 2, (5, 2.5))
    assert read_heights_m(path).tolist() == [[1.5, 2, 3], [4, 5, 1006.25]]


@pytest.mark.parametrize(
    ("text", "message_pattern"),
    [
        (ASCII_GRID.replace("1006.25", "1,006.25"), "line 8.*thousands"),
        (ASCII_GRID.replace("1006.25", "1,006"), "line 8.*thousands"),
        (ASCII_GRID.replace("1006.25", "1,006").replace("1.5", "1"), "line 8.*thousands"),
        (ASCII_GRID.replace("1.5 2 3", "1.5,2,3"), "line 7.*spaces"),
        (ASCII_GRID.replace(" 1006.25", ""), "5 of the 3 x 2"),
        (ASCII_GRID + "7\n", "line 9 goes past"),
        (ASCII_GRID.replace("2.5", "0"), "cell size"),
        (ASCII_GRID.replace("ncols 3", "ncols 16386"), "16,385"),
        (ASCII_GRID.partition("1.5")[0] + "-1 " * 6, "no data"),
        ("1 2 3\n", "ncols"),
    ],
)
def test_malformed_ascii_grid_error_names_the_cause(tmp_path, text, message_pattern):
    with pytest.raises(InputError, match=rf"a\.asc.*{message_pattern}"):
        read_heights_m(write_file(tmp_path / "a.asc", text))


def test_ascii_grid_units_are_converted_to_meters(tmp_path):
    path = write_file(
        tmp_path / "a.asc", ASCII_GRID.replace("5000", "10").replace("7000", "60").replace("2.5", "0.001")
    )
    assert_allclose(read_elevation_header(path).size_m, (111.6, 111.412), rtol=1e-4)
    write_file(tmp_path / "a.prj", CRS.from_epsg(2222).to_wkt(version="WKT1_ESRI"))
    elevation = read_elevation(write_file(path, ASCII_GRID), RANGE_M)
    assert_allclose((*elevation.size_m, elevation.height_m[0, 1]), (1.524, 0.762, 0.6096), rtol=1e-6)


@pytest.mark.parametrize("channels", ["g", "ggg", "gggw", "gkk", "gkkw", "wg", "wwwg", "palette"])
def test_grayscale_channel_layouts_decode_identically(tmp_path, channels):
    gray = make_quantized_heightfield(dtype=np.uint8)
    path = tmp_path / "a.png"
    if channels == "palette":
        image = Image.fromarray(255 - gray)
        image.putpalette([255 - index for index in range(256) for _ in "rgb"])
        image.save(path)
    else:
        pixels = np.dstack([{"g": gray, "w": gray | 255, "k": gray & 0}[name] for name in channels])
        write_png(path, pixels)
    assert read_mask(path).dtype == np.float32
    assert_allclose(read_mask(path), gray / 255, atol=1e-6)
    assert_array_equal(read_heights_m(path), read_heights_m(write_png(tmp_path / "plain.png", gray)))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".tga", ".webp", ".exr"])
def test_alpha_is_applied_exactly_once(tmp_path, suffix):
    pixels, path = np.tile(np.uint8([255, 102, 0, 51]), (3, 5, 1)), tmp_path / f"a{suffix}"
    if suffix == ".exr":
        write_image(path, np.tile(np.float32([0.2, 0.08, 0, 0.2]), (3, 5, 1)))
    else:
        Image.fromarray(pixels).save(path, lossless=True)
    assert_allclose(read_mask(path), np.full((3, 5), 0.2), atol=1e-6)
    assert_allclose(read_color_image(path), np.tile([1, 0.88, 0.8], (3, 5, 1)), atol=1e-6)


def test_1_bit_image_is_expanded_to_rgb(tmp_path):
    Image.fromarray(make_heightfield() > 0.5).save(path := tmp_path / "a.png")
    assert_array_equal(read_color_image(path), np.dstack([make_heightfield() > 0.5] * 3))


def test_unreadable_file_error_names_the_file(tmp_path):
    (tmp_path / "folder.png").mkdir()
    for name, text in {"empty.tif": "", "a.docx": "text", "text.png": "text"}.items():
        write_file(tmp_path / name, text)
    write_png(tmp_path / "wide.png", np.zeros((2, 16386), np.uint8))
    for path in (tmp_path / "missing.png", *tmp_path.iterdir()):
        for reader in (read_elevation_header, read_heights_m, read_mask, read_color_image):
            with pytest.raises(InputError, match=path.name):
                reader(path)


@pytest.fixture(params=["png", "jpg", "tif", "exr", "r16", "hgt", "asc"])
def input_path(request, tmp_path):
    """The path of a small valid elevation file, parametrized over the file formats."""
    path = tmp_path / f"N10E010.{request.param}"
    {
        "png": lambda: write_png(path, make_quantized_heightfield()),
        "jpg": lambda: Image.fromarray(make_quantized_heightfield(dtype=np.uint8)).save(path),
        "tif": lambda: write_geotiff(
            path, make_quantized_heightfield(12, 12) / 50, (0.01, 0.01), 45, {1024: 2}, {42113: "-1"}
        ),
        "exr": lambda: write_image(path, make_heightfield().astype(np.float32)),
        "r16": lambda: write_file(path, make_quantized_heightfield(33, 33)),
        "hgt": lambda: write_file(path, (make_quantized_heightfield(33, 33) // 20).astype(">i2")),
        "asc": lambda: write_file(path, ASCII_GRID),
    }[request.param]()
    return path


def test_truncated_file_is_rejected(input_path):
    input_path.write_bytes(input_path.read_bytes()[: input_path.stat().st_size * 4 // 5])
    with pytest.raises(InputError, match=input_path.name):
        (read_heights_m if input_path.suffix in (".exr", ".asc") else read_elevation_header)(input_path)


def test_corrupted_file_is_rejected_or_decodes_to_finite_values(input_path):
    original, rng = input_path.read_bytes(), random.Random(7)
    for _ in range(100):
        data = bytearray(original)
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(min(len(data), rng.choice([400, 10**6])))] = rng.randrange(256)
        input_path.write_bytes(data[: rng.randrange(len(data))] if rng.random() < 0.2 else data)
        for reader in (read_heights_m, read_mask, read_color_image):
            try:
                assert np.isfinite(reader(input_path)).all()
            except InputError as error:
                assert input_path.name in str(error)


def test_readers_package_imports_native_libraries_lazily():
    libraries = {"OpenImageIO", "rasterio", "tifffile", "numba", "bpy"}
    code = f"import sys, landwright.core.readers; print({libraries} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True).strip() == "set()"
