"""Helpers that sample the rasters and list the instances of a World."""

import numpy as np
from scipy import ndimage
from scipy.ndimage import map_coordinates


def sample_world_raster(world, values, x, z):
    """Bilinearly sample the raster `values` at `x` and `z`, in meters from the northwest corner of `world`."""
    cell_m = world.grid.cell_m
    return map_coordinates(values.astype(float), [z / cell_m, x / cell_m], order=1, mode="nearest")


def collect_instance_rows(world):
    """Return a set with one (asset name, x, y, z, qx, qy, qz, qw, scale) tuple per instance."""
    names = np.array(list(world.assets))[world.instances.asset]
    table = np.column_stack([world.instances.position_m, world.instances.rotation, world.instances.scale])
    return {(name, *row) for name, row in zip(names, table.tolist(), strict=True)}


def find_dry_samples(world, count=1, step=1, min_spacing_cells=20):
    """Return the (row, column) of `count` samples far from water and the border. Both are multiples of `step`."""
    distance = ndimage.distance_transform_edt(np.pad(np.isnan(world.water_m), 1))[1:-1:step, 1:-1:step]
    rows, columns = step * np.indices(distance.shape)
    samples = []
    for _ in range(count):
        row, column = (int(indices.flat[distance.argmax()]) for indices in (rows, columns))
        distance[np.hypot(rows - row, columns - column) < min_spacing_cells] = 0
        samples.append((row, column))
    return samples
