"""The heights as a GeoTIFF, at the location of the elevation file that the world was generated from."""

import tempfile
from functools import partial
from pathlib import Path

from affine import Affine

from ..readers import RasterHeader, read_elevation_header
from ..readers.height_units import get_height_unit_m
from ..world import World
from .formats.lazy_files import LazyFiles
from .formats.tiff import encode_float_tiff

GEOTIFF_PATH = "height/Height_full.tif"
HEIGHTMAP_KEY = "heightmap.file"


def make_geotiff_files(world: World) -> LazyFiles:
    return {GEOTIFF_PATH: partial(_encode_geotiff, world)} if world.recipe.export.geotiff else {}


def _read_input_header(world: World) -> RasterHeader:
    """Read the header from `world.inputs`, because the original file may be gone."""
    settings = world.recipe.heightmap
    with tempfile.TemporaryDirectory() as temporary_directory:
        for relative_path, content in world.inputs.items():
            if relative_path.startswith(f"{HEIGHTMAP_KEY}/"):
                path = Path(temporary_directory, relative_path)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.data)
        path = Path(temporary_directory, HEIGHTMAP_KEY, Path(settings.file).name)
        return read_elevation_header(path, settings.raw_columns, settings.byte_order)


def _encode_geotiff(world: World) -> bytes:
    grid, header = world.grid, _read_input_header(world) if world.recipe.heightmap.file else None
    if header is None or header.transform is None:
        return encode_float_tiff(world.height_m, grid.cell_m)
    from rasterio.crs import CRS
    from rasterio.io import MemoryFile

    # The centers of the corner samples coincide with those of the input.
    full_grid, window = world.recipe.sample_grid, world.region or grid
    to_input = Affine.scale(
        (header.column_count - 1) / (full_grid.columns - 1), (header.row_count - 1) / (full_grid.rows - 1)
    ) @ Affine.translation(window.first_column, window.first_row)
    transform = header.transform @ Affine.translation(0.5, 0.5) @ to_input @ Affine.translation(-0.5, -0.5)
    crs = header.crs or CRS.from_wkt('LOCAL_CS["unnamed",UNIT["metre",1]]')
    # A vertical CRS in feet, or of depths, would contradict the samples.
    if get_height_unit_m(None, crs) not in (None, 1):
        definition = crs.to_dict(projjson=True)
        crs = CRS.from_dict(definition.get("components", [definition])[0])
    profile = {"width": grid.columns, "height": grid.rows, "count": 1, "dtype": "float32"}
    with MemoryFile() as file:
        with file.open("GTiff", crs=crs, transform=transform, compress="deflate", predictor=3, **profile) as dataset:
            dataset.write(world.height_m / world.recipe.heightmap.scale, 1)
            dataset.units = ("metre",)
        return bytes(file.read())
