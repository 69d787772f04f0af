"""Tests of the GIS formats, units, encodings and tile sets that elevation files come in."""

import select
import socket
import zipfile

import numpy as np
import pytest
import rasterio
import tifffile
from affine import Affine
from helpers.elevation_files import UTM_TRANSFORM, make_heights_m, write_raster
from helpers.processes import run_python
from hypothesis import given, settings
from hypothesis import strategies as st
from landwright.core import InputError
from landwright.core.exporters.formats.tiff import encode_float_tiff
from landwright.core.readers import RasterHeader, list_elevation_files, read_elevation, read_elevation_header
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from rasterio import warp
from rasterio.crs import CRS

RANGE_M = (0.0, 1000.0)
HEIGHTS_M = make_heights_m()
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def assert_reads_as_heights(path, size_m=(480, 320), atol=1e-3, **options):
    elevation = read_elevation(path, RANGE_M, **options)
    assert_allclose(elevation.height_m, HEIGHTS_M, atol=atol)
    assert elevation.size_m == read_elevation_header(path, options.get("raw_columns", 0)).size_m
    assert elevation.size_m == (size_m and pytest.approx(size_m, rel=1e-4))
    return elevation


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("a.tif", {"compress": method}) for method in ("zstd", "lerc", "lzma")),
        ("a.tif", {"bigtiff": "yes"}),
        ("a.bil", {"driver": "EHdr"}),
        ("a.bil", {"driver": "ENVI"}),
        ("a.flt", {"driver": "EHdr"}),
        ("a.asc", {"driver": "AAIGrid"}),
        ("a.xyz", {"driver": "XYZ"}),
    ],
)
def test_gis_format_is_read_from_disk_and_from_an_archive(tmp_path, name, options):
    assert_reads_as_heights(write_raster(tmp_path / name, HEIGHTS_M, **options))
    paths = list(tmp_path.iterdir())
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in paths:
            archive.write(path, f"dem/{path.name}")
    assert_reads_as_heights(tmp_path / "b.zip")


def test_dted_and_oblong_srtm_tiles_span_one_degree(tmp_path):
    stored = make_heights_m(121, 61).astype(np.int16)
    transform = Affine(1 / 60, 0, 10 - 1 / 120, 0, -1 / 120, 61 + 1 / 240)
    write_raster(tmp_path / "a.dt0", stored, transform, "EPSG:4326", driver="DTED")
    stored.astype(">i2").tofile(tmp_path / "N60E010.hgt")
    for name in ("a.dt0", "N60E010.hgt"):
        elevation = read_elevation(tmp_path / name, RANGE_M)
        assert_array_equal(elevation.height_m, stored)
        assert_allclose(elevation.size_m, (54955, 111421), rtol=1e-4)


def test_blockout_geotiff_is_in_meters_and_not_on_earth(tmp_path):
    for cell_m in (0.02, 1.0, 10.0):
        (tmp_path / "a.tif").write_bytes(encode_float_tiff(HEIGHTS_M, cell_m))
        assert not assert_reads_as_heights(tmp_path / "a.tif", (48 * cell_m, 32 * cell_m)).has_sea_level_datum


@pytest.mark.parametrize(
    ("crs", "band_unit", "unit_m"),
    [
        ("EPSG:26915+6360", None, 1200 / 3937),
        ("EPSG:32632+5715", None, -1),
        ("EPSG:32632", "Feet", 0.3048),
        ("EPSG:32632", "centimetres", 0.01),
    ],
)
def test_declared_height_unit_is_converted(tmp_path, crs, band_unit, unit_m):
    with rasterio.open(write_raster(tmp_path / "a.tif", HEIGHTS_M / unit_m, crs=crs), "r+") as dataset:
        dataset.units = (band_unit,)
    assert_reads_as_heights(tmp_path / "a.tif")


@pytest.mark.parametrize(("z_units", "unit_m"), [("FEET", 0.3048), ("METERS", 1)])
def test_keyword_projection_file_declares_units(tmp_path, z_units, unit_m):
    write_raster(tmp_path / "a.asc", HEIGHTS_M / unit_m, Affine(10, 0, 2e6, 0, -10, 7e5), None, driver="AAIGrid")
    (tmp_path / "a.prj").write_text(
        f"Projection STATEPLANE\nFipszone 3200\nDatum NAD83\nUnits FEET\nZunits {z_units}\nParameters\n"
    )
    assert_reads_as_heights(tmp_path / "a.asc", (146.304, 97.536))


@pytest.mark.parametrize("crs", ["EPSG:3395", "EPSG:4087", "EPSG:3413", "EPSG:6933", "ESRI:54008", "EPSG:4326"])
def test_projected_cone_is_circular_on_the_ground(tmp_path, crs):
    local_crs = "+proj=aeqd +lat_0=55 +lon_0=40 +datum=WGS84"
    (x,), (y,) = warp.transform(local_crs, crs, [0], [0])
    cell = 0.0005 if crs == "EPSG:4326" else 40
    transform = Affine(cell, 0, x - 40.5 * cell, 0, -cell, y + 40.5 * cell)
    rows, columns = np.indices((81, 81)).reshape(2, -1) + 0.5
    distance_m = np.hypot(*warp.transform(crs, local_crs, *(transform @ (columns, rows)))).reshape(81, 81)
    elevation = read_elevation(write_raster(tmp_path / "a.tif", distance_m, transform, crs), RANGE_M)
    shape = elevation.height_m.shape
    south_m, east_m = np.meshgrid(
        *(
            np.linspace(-side_m / 2, side_m / 2, count)
            for side_m, count in zip(elevation.size_m[::-1], shape, strict=True)
        ),
        indexing="ij",
    )
    radius_m = np.hypot(east_m, south_m)
    assert np.abs(elevation.height_m - radius_m)[radius_m < 700].max() < 20


@pytest.mark.parametrize(
    ("crs", "transform", "size_m", "is_on_earth"),
    [
        ("+proj=longlat +R=3396190", Affine(0.001, 0, 137, 0, -0.001, 0.016), (2845.18, 1896.79), False),
        (None, Affine(0.001, 0, 10, 0, -0.001, 60.0165), (2678.4, 3565.2), True),
        (None, Affine(0.25, 0, 10, 0, -0.25, 60), (12, 8), False),
        ("EPSG:4326", Affine(10, 0, -10805, 0, -10, 195595), (480, 320), False),
    ],
    ids=["mars", "degrees", "local", "wrong-crs"],
)
def test_map_unit_is_inferred(tmp_path, crs, transform, size_m, is_on_earth):
    path = write_raster(tmp_path / "a.tif", HEIGHTS_M, transform, crs)
    assert assert_reads_as_heights(path, size_m).has_sea_level_datum == is_on_earth


@pytest.mark.parametrize(("name", "world_file_name"), [("a.tif", "a.tfw"), ("a.png", "A.PGW")])
def test_world_file_gives_the_cell_size(tmp_path, name, world_file_name):
    Image.fromarray(np.rint(HEIGHTS_M).astype(np.uint16)).save(tmp_path / name)
    (tmp_path / world_file_name).write_text("10\r\n0\r\n0\r\n-10\r\n500005\r\n5199995\r\n")
    assert_reads_as_heights(tmp_path / name, atol=0.5)


@pytest.mark.parametrize("method", ["internal mask", "mask file", "aux.xml", "sparse"])
def test_declared_voids_are_filled(tmp_path, method):
    is_void, path = np.zeros(HEIGHTS_M.shape, bool), tmp_path / "a.tif"
    is_void[16:32, 16:32] = True
    options = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True, "nodata": 0}
    write_raster(path, np.where(is_void, 0, HEIGHTS_M), **options if method == "sparse" else {})
    if "mask" in method:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=method == "internal mask"), rasterio.open(path, "r+") as dataset:
            dataset.write_mask(~is_void)
    elif method == "aux.xml":
        (tmp_path / "a.tif.aux.xml").write_text(
            '<PAMDataset><PAMRasterBand band="1"><NoDataValue>0</NoDataValue></PAMRasterBand></PAMDataset>'
        )
    assert assert_reads_as_heights(path, atol=60).void_count == 256
    assert set(list_elevation_files(path)) == set(tmp_path.iterdir())


def pack_rgb(heights_m, encoding):
    packed = np.rint((heights_m + 10_000) * 10 if encoding == "terrain_rgb" else (heights_m + 32_768) * 256).astype(int)
    return Image.fromarray(np.dstack([packed >> 16, packed >> 8 & 255, packed & 255]).astype(np.uint8))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(["terrain_rgb", "terrarium"]), st.integers(-3000, 4000), st.floats(0.01, 4), st.booleans())
def test_rgb_encoding_is_detected(tmp_path_factory, encoding, offset_m, relief_scale, is_rounded):
    expected_m = (HEIGHTS_M.astype(np.float64) * relief_scale + offset_m).round(0 if is_rounded else 3)
    pack_rgb(expected_m, encoding).save(path := tmp_path_factory.mktemp("rgb") / "a.png")
    assert_allclose(read_elevation(path, RANGE_M).height_m, expected_m, atol=0.051)


def test_encoding_setting_overrides_detection(tmp_path):
    pack_rgb(HEIGHTS_M - 20_000, "terrarium").save(path := tmp_path / "a.png")
    with pytest.raises(InputError, match=r'heightmap\.encoding to "terrain_rgb" or "terrarium"'):
        read_elevation(path, RANGE_M)
    assert_allclose(read_elevation(path, RANGE_M, encoding="terrarium").height_m, HEIGHTS_M - 20_000, atol=0.01)
    assert "brightest channel" in read_elevation(path, RANGE_M, encoding="gray").import_summary
    Image.fromarray(np.dstack([100 + HEIGHTS_M / 20, HEIGHTS_M / 4, HEIGHTS_M / 8]).astype(np.uint8)).save(path)
    assert "brightest channel" in read_elevation(path, RANGE_M).import_summary


@pytest.mark.parametrize(("name", "factor"), [("a.png", 1), ("a.png", 8), ("a.tif", 30)])
def test_narrow_16_bit_image_error_names_a_working_range(name, factor, tmp_path):
    levels = np.rint(HEIGHTS_M * factor).astype(np.uint16)
    path = write_raster(tmp_path / name, levels) if name == "a.tif" else tmp_path / name
    if not path.exists():
        Image.fromarray(levels).save(path)
    with pytest.raises(InputError, match=r"narrow range.*heightmap\.range_m = \[0, 65535\]"):
        read_elevation(path, (0.0, 300.0))
    assert_allclose(read_elevation(path, (0, 65535)).height_m, levels, atol=0.01)


@pytest.mark.parametrize(("shape", "raw_columns"), [((64, 64), 0), ((64, 64), 64), ((40, 56), 56), ((33, 33), 0)])
@pytest.mark.parametrize(
    ("suffix", "dtype", "white"),
    [(".raw", "u1", 255), (".raw", "<u2", 65535), (".raw", "<f4", 1), (".r32", "<f4", 1), (".r32", "<f4", 1000)],
)
def test_raw_sample_type_is_detected(tmp_path, shape, raw_columns, suffix, dtype, white):
    (make_heights_m(*shape) / 1000 * white).astype(dtype).tofile(path := tmp_path / f"a{suffix}")
    assert_allclose(read_elevation(path, RANGE_M, raw_columns=raw_columns).height_m, make_heights_m(*shape), atol=6)


def test_float_raw_reader_detects_the_wrong_byte_order(tmp_path):
    HEIGHTS_M.astype(">f4").tofile(path := tmp_path / "a.r32")
    assert_reads_as_heights(path, None, byte_order="big", raw_columns=49)
    with pytest.raises(InputError, match='byte_order to "big"'):
        read_elevation(path, RANGE_M, raw_columns=49)


def test_numpy_reader_accepts_only_2d_numbers(tmp_path):
    for stored in (HEIGHTS_M, np.asfortranarray(HEIGHTS_M, ">f8"), HEIGHTS_M[..., None] / 1000):
        np.save(path := tmp_path / "a.npy", stored)
        assert_reads_as_heights(path, None)
    np.save(path, HEIGHTS_M.astype(object))
    with pytest.raises(InputError, match="2D array of numbers"):
        read_elevation_header(path)


XYZ_TEXT = "0 2.5 1.5\n2.5 2.5 2\n5 2.5 3\n0 0 4\n2.5 0 5\n5 0 1006.25\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + XYZ_TEXT.replace("\n", "\r\n\r\n"),
        "Survey 2024, sheet 3\nX,Y,Z\n" + XYZ_TEXT.replace(" ", ",") + ",,\n",
        XYZ_TEXT.replace(" ", ";").replace(".", ","),
        XYZ_TEXT.replace(".", ","),
        "".join(reversed(XYZ_TEXT.replace(" ", "\t").splitlines(keepends=True))),
        "id,Height,Northing,Easting\n"
        + "".join('7,"{2}","{1}","{0}"\n'.format(*line.split()) for line in XYZ_TEXT.splitlines()),
    ],
)
def test_xyz_reader_accepts_syntax_variants(tmp_path, text):
    (path := tmp_path / "a.xyz").write_bytes(text.encode())
    assert read_elevation_header(path) == RasterHeader(3, 2, (5, 2.5))
    assert read_elevation(path, RANGE_M).height_m.tolist() == [[1.5, 2, 3], [4, 5, 1006.25]]


@pytest.mark.parametrize(
    ("text", "message_pattern"),
    [
        (XYZ_TEXT.replace("1006.25", "1,006"), "line 6.*thousands"),
        (XYZ_TEXT.replace("1.5", "n/a"), "line 1 is neither"),
        (XYZ_TEXT.replace("0 0 4", "#REF! 0 4"), "line 4 has '#REF!'"),
        (XYZ_TEXT.replace(" 4", ""), "line 4 has 2 values"),
        (XYZ_TEXT.replace("\n", " 9\n"), "header line"),
        (XYZ_TEXT + "0 0 9\n", "several heights"),
        ("".join(f"{x:.3f} {y:.3f} 1\n" for x, y in np.random.default_rng(1).random((99, 2))), "regular grid"),
    ],
)
def test_malformed_xyz_error_names_the_cause(tmp_path, text, message_pattern):
    (tmp_path / "a.xyz").write_text(text)
    with pytest.raises(InputError, match=message_pattern):
        read_elevation(tmp_path / "a.xyz", RANGE_M)


@pytest.mark.parametrize("overlap", [0, 1])
@pytest.mark.parametrize("layout", ["height_x{x}_y{y}.png", "Height_y{flipped_y}_x{x}.r16", "{flipped_y}{x}.tif"])
def test_tile_directory_is_one_raster(tmp_path, layout, overlap):
    expected_m = make_heights_m(32 + overlap, 48 + overlap)
    for y, x in np.ndindex(2, 3):
        tile_m = expected_m[16 * y : 16 * y + 16 + overlap, 16 * x : 16 * x + 16 + overlap]
        path, stored = tmp_path / layout.format(x=x, y=y, flipped_y=1 - y), np.rint(tile_m * 65.535).astype("<u2")
        if path.suffix == ".tif":
            write_raster(path, tile_m, UTM_TRANSFORM @ Affine.translation(16 * x, 16 * y))
        else:
            Image.fromarray(stored).save(path) if path.suffix == ".png" else stored.tofile(path)
    tile_paths = set(tmp_path.iterdir())
    Image.new("RGB", (8, 8)).save(tmp_path / "preview.jpg")
    assert set(list_elevation_files(tmp_path)) == tile_paths
    assert_allclose(read_elevation(tmp_path, RANGE_M).height_m, expected_m, atol=0.01)


@pytest.mark.parametrize(
    ("transform", "crs", "message_pattern"),
    [
        (Affine.translation(60, 0), "EPSG:32632", "not joined"),
        (Affine.translation(49, 0), "EPSG:32633", "CRS"),
        (Affine.translation(49, 0) @ Affine.scale(2), "EPSG:32632", "cell size"),
        (Affine.identity(), "EPSG:32632", "same area"),
    ],
)
def test_mismatched_tiles_are_rejected(tmp_path, transform, crs, message_pattern):
    write_raster(tmp_path / "a.tif", HEIGHTS_M)
    write_raster(tmp_path / "b.tif", HEIGHTS_M, UTM_TRANSFORM @ transform, crs)
    with pytest.raises(InputError, match=message_pattern):
        read_elevation_header(tmp_path)


def test_missing_indexed_tile_is_named(tmp_path):
    for name in ("x0_y0", "x1_y0", "x1_y1"):
        np.save(tmp_path / f"a_{name}.npy", HEIGHTS_M)
    with pytest.raises(InputError, match="x0_y1 is missing"):
        read_elevation_header(tmp_path)


def test_size_limit_applies_to_mosaics_archives_and_blocks(tmp_path):
    profile = {"count": 1, "dtype": "float32", "tiled": True, "sparse_ok": True, "crs": "EPSG:32632"}
    (tmp_path / "tiles").mkdir()
    for index in range(2):
        transform = UTM_TRANSFORM @ Affine.translation(9000 * index, 0)
        rasterio.open(tmp_path / f"tiles/{index}.tif", "w", "GTiff", 9000, 9000, transform=transform, **profile).close()
    with pytest.raises(InputError, match="18,000 x 9,000"):
        read_elevation(tmp_path / "tiles", RANGE_M)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("N10E010.hgt", bytes(8))
        archive.infolist()[0].file_size = 2 * 50_000**2
    with pytest.raises(InputError, match="expands to 5,000,000,000 bytes"):
        read_elevation(tmp_path / "a.zip", RANGE_M)
    profile |= {"blockxsize": 16384, "blockysize": 16384, "compress": "deflate", "transform": UTM_TRANSFORM}
    rasterio.open(tmp_path / "b.tif", "w", "GTiff", 16, 16, **profile).close()
    with pytest.raises(InputError, match="blocks"):
        read_elevation(tmp_path / "b.tif", RANGE_M)


def test_file_cannot_make_gdal_open_another_file(tmp_path):
    private_path = write_raster(tmp_path / "private.tif", HEIGHTS_M)
    virtual_raster = (
        '<VRTDataset rasterXSize="49" rasterYSize="33"><VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
        f"<SourceFilename>{private_path}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    overview_item = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{private_path}</MDI></Metadata>'
    (directory := tmp_path / "input").mkdir()
    (directory / "a.hdr").write_text("nrows 2\nncols 9999\n")
    for suffix in (".tif", ".png", ".bil", ".dt1", ".asc", ".vrt"):
        (directory / f"a{suffix}").write_text(virtual_raster)
        with pytest.raises(InputError):
            read_elevation(directory / f"a{suffix}", RANGE_M)
    path = write_raster(directory / "b.tif", HEIGHTS_M)
    with pytest.raises(InputError, match="no such file"):
        read_elevation(type(path)(f"/vsisubfile/0,{path}"), RANGE_M)
    for suffix in (".tif.ovr", ".tfw", ".prj"):
        (directory / f"b{suffix}").write_text(virtual_raster)
    assert list_elevation_files(path) == [path]
    assert_reads_as_heights(path)
    (directory / "b.tif.msk").write_text(virtual_raster)
    with pytest.raises(InputError, match=r"b\.tif\.msk"):
        read_elevation(path, RANGE_M)
    (directory / "b.tif.aux.xml").write_text(f"<PAMDataset>{overview_item}</PAMDataset>")
    with pytest.raises(InputError, match="OVERVIEW_FILE"):
        read_elevation(path, RANGE_M)
    item = f'<GDALMetadata><Item name="overview_file" domain="overviews">{private_path}</Item></GDALMetadata>'
    tifffile.imwrite(directory / "c.tif", HEIGHTS_M, extratags=[(42112, "s", 0, item)])
    with pytest.raises(InputError, match="OVERVIEW_FILE"):
        read_elevation(directory / "c.tif", RANGE_M)


def test_sidecar_link_to_another_directory_is_rejected(tmp_path):
    (tmp_path / "input").mkdir()
    (tmp_path / "private.txt").write_text("private")
    path = write_raster(tmp_path / "input/a.tif", HEIGHTS_M)
    try:
        (tmp_path / "input/a.tif.aux.xml").symlink_to(tmp_path / "private.txt")
    except OSError:
        pytest.skip("Windows restricts symbolic links.")
    with pytest.raises(InputError, match="outside its directory"):
        list_elevation_files(path)


@pytest.mark.parametrize("sidecar_name", ["a.prj", "a.tif.aux.xml"])
def test_crs_cannot_make_gdal_use_the_network(tmp_path, sidecar_name):
    paths = [tmp_path / name / "a.tif" for name in ("url", "grid", "init")]
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        wkt = CRS.from_epsg(3395).to_wkt().rpartition(",AUTHORITY")[0] + ',EXTENSION["PROJ4","+proj=merc {}"]]'
        texts = (f"{url}/crs", wkt.format(f"+nadgrids={url}/a.tif +geoidgrids=b.tif"), wkt.format(f"+init={url}:1"))
        for path, text in zip(paths, texts, strict=True):
            path.parent.mkdir()
            write_raster(path, HEIGHTS_M, crs=None)
            content = text if sidecar_name == "a.prj" else f"<PAMDataset><SRS>{text}</SRS></PAMDataset>"
            path.with_name(sidecar_name).write_text(content)
        code = f"""
import contextlib, pathlib
from landwright.core import InputError, readers
for path in {list(map(str, paths))}:
    with contextlib.suppress(InputError):
        readers.read_elevation(pathlib.Path(path), (0, 1))"""
        assert run_python(code, PROJ_NETWORK="ON", PROJ_NETWORK_ENDPOINT=url).returncode == 0
        assert not select.select([server], [], [], 0)[0]


def test_corrupt_archive_member_is_rejected(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write_raster(tmp_path / "a.tif", make_heights_m(200, 200)), "a.tif")
        archive.infolist()[0].CRC ^= 1
    with pytest.raises(InputError, match=r"a\.zip.*corrupt"):
        read_elevation(tmp_path / "a.zip", RANGE_M)
