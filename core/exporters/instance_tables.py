"""Instance transforms as CSV tables."""

import csv
import io
import math
from dataclasses import replace
from functools import partial

import numpy as np

from ..geometry.coordinate_systems import CoordinateSystem
from ..geometry.quaternions import quaternions_to_euler_deg
from ..geometry.sphere_projection import SphereProjection
from ..numerics.array_types import FloatArray, IntArray
from ..world import Instances, World
from .formats.json_file import make_json_file
from .formats.lazy_files import LazyFiles
from .formats.text import ROWS_PER_BATCH

COLUMNS = ["asset", "px", "py", "pz", "qx", "qy", "qz", "qw", "rx", "ry", "rz", "sx", "sy", "sz"]
POSE_FORMAT = ",%.3f" * 3 + ",%.6f" * 4  # Position and quaternion.


def _escape_csv_field(text: str) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="").writerow([text])
    return buffer.getvalue()


def _encode_csv(
    world: World, columns: list[str], row_format: str, asset_indices: IntArray, values: FloatArray
) -> bytes:
    """Return a header and, for each row of `values`, the asset's name followed by `row_format % row`."""
    asset_formats = [_escape_csv_field(name).replace("%", "%%") + row_format for name in world.assets]
    chunks = [(",".join(columns) + "\n").encode()]
    for start in range(0, len(asset_indices), ROWS_PER_BATCH):
        batch = slice(start, start + ROWS_PER_BATCH)
        # Adding zero converts -0.0 to 0.0.
        batch_values = tuple((values[batch] + 0.0).ravel().tolist())
        batch_format = "".join([asset_formats[index] for index in asset_indices[batch].tolist()])
        chunks.append((batch_format % batch_values).encode())
    return b"".join(chunks)


def _encode_tile_table(world: World, indices: IntArray) -> bytes:
    instances = world.instances
    rotation, scale = instances.rotation[indices], instances.scale[indices]
    values = np.column_stack(
        [instances.position_m[indices], rotation, quaternions_to_euler_deg(rotation).round(4), *[scale] * 3]
    )
    return _encode_csv(world, COLUMNS, POSE_FORMAT + ",%.4f" * 6 + "\n", instances.asset[indices], values)


def _transform_instances(world: World, frame: CoordinateSystem) -> Instances:
    """Return the instances projected onto the planet, in the axes and units of `frame`."""
    instances, projection = world.instances, SphereProjection.from_world(world)
    return replace(
        instances,
        position_m=frame.transform_points(projection.project_points(instances.position_m)),
        rotation=frame.transform_rotations(projection.project_rotations(instances.position_m, instances.rotation)),
    )


def group_instances_by_asset(world: World, frame: CoordinateSystem) -> dict[str, Instances]:
    """Return each asset's instances, projected onto the planet, in the axes and units of `frame`."""
    instances = _transform_instances(world, frame)
    masks = {name: instances.asset == index for index, name in enumerate(world.assets)}
    return {
        name: Instances(
            instances.asset[mask], instances.position_m[mask], instances.rotation[mask], instances.scale[mask]
        )
        for name, mask in masks.items()
    }


def encode_engine_table(world: World, frame: CoordinateSystem) -> bytes:
    """Return all instances as one CSV table. It omits Euler angles, because engines differ in rotation order."""
    instances = _transform_instances(world, frame)
    values = np.column_stack([instances.position_m, instances.rotation, *[instances.scale] * 3])
    return _encode_csv(world, COLUMNS[:8] + COLUMNS[11:], POSE_FORMAT + ",%.4f" * 3 + "\n", instances.asset, values)


def make_tiled_table_files(world: World) -> LazyFiles:
    """Return one CSV table for each instance tile, and their JSON index."""
    tile_size_m = world.recipe.instance_tile_m
    tile_count_x, tile_count_y = (math.ceil(side_m / tile_size_m - 1e-9) for side_m in world.grid.size_m)
    tx, ty = (world.instances.position_m[:, [0, 2]] // tile_size_m).astype(np.int64).T
    tile_indices = np.minimum(ty, tile_count_y - 1) * tile_count_x + np.minimum(tx, tile_count_x - 1)
    instance_counts = np.bincount(tile_indices, minlength=tile_count_x * tile_count_y)
    indices_by_tile = np.split(np.argsort(tile_indices, kind="stable"), np.cumsum(instance_counts)[:-1])
    output_files: LazyFiles = {}
    entries = []
    for tile_index, instance_indices in enumerate(indices_by_tile):
        y, x = divmod(tile_index, tile_count_x)
        name = f"Instances_x{x}_y{y}.csv"
        output_files[f"instances/{name}"] = partial(_encode_tile_table, world, instance_indices)
        entries.append({"file": name, "tile": [x, y], "count": len(instance_indices)})
    index_json = make_json_file(columns=COLUMNS, count=len(world.instances), tile_size=tile_size_m, files=entries)
    return output_files | {"instances/Instances_index.json": index_json}
