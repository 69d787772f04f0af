"""Synthetic elevation rasters, written with GDAL."""

import numpy as np
import rasterio
from affine import Affine

UTM_TRANSFORM = Affine(10, 0, 500_000, 0, -10, 5_200_000)


def make_heights_m(row_count=33, column_count=49):
    """Return a smooth, asymmetric heightfield from about 100 to 900 m."""
    south, east = np.mgrid[0 : 1 : row_count * 1j, 0 : 1 : column_count * 1j]
    return (300 + 200 * np.sin(5 * east + 1) * np.cos(4 * south) + 300 * east + 100 * south).astype(np.float32)


def write_raster(path, values, transform=UTM_TRANSFORM, crs="EPSG:32632", driver="GTiff", **options):
    with rasterio.open(path, "w", driver, *values.shape[::-1], 1, crs, transform, values.dtype, **options) as dataset:
        dataset.write(values, 1)
    return path
