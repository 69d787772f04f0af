"""Reads the point objects back as instance edits.

Edits of a generated mesh are stored by Generate. The state of the objects (transform, visibility, modifiers,
duplicates) stays on them, and counts on export.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Modifier, Object
from mathutils import Matrix
from msgspec import structs

from ...core import InputError, World
from ...core.ecology.cleared_areas import compute_cleared_discs
from ...core.ecology.instance_edits import list_active_placements, to_east_north_m
from ...core.geometry.coordinate_systems import (
    directions_from_blender,
    points_from_blender,
    points_to_blender,
    rotations_to_blender,
)
from ...core.geometry.quaternions import compose_quaternions
from ...core.geometry.sphere_projection import SphereProjection
from ...core.numerics.array_types import BoolArray, FloatArray, IntArray
from ...core.readers.instance_edits import InstanceEdits, PlacedInstance
from ..data.mesh_checksums import list_editable_objects, list_edited_objects, read_transforms
from ..data.mesh_evaluation import evaluate_mesh
from ..data.registry import DataBlockRegistry
from ..data.stored_names import ASSET_KIND_KEY, ASSET_NAME_KEY
from .instancers import list_instancers
from .placement import WorldPlacement, find_uniform_scale, is_identity

TRANSFORM_COLUMN_COUNT = 8  # Position (3), quaternion (w, x, y, z) and scale, in Blender's axes.
MIN_EXCLUDED_COUNT = 20  # Deleting all instances of a rarer asset may be part of clearing an area.


def _read_point_transforms(points: Object, modifiers: Sequence[Modifier] = ()) -> FloatArray | None:
    """Return one row per vertex, or None if the mesh was replaced by one without the instance attributes."""
    with evaluate_mesh(points, modifiers) as mesh:
        if not len(mesh.vertices):
            return np.empty((0, TRANSFORM_COLUMN_COUNT), np.float32)
        transforms = read_transforms(mesh)
    return transforms if transforms.shape[1] == TRANSFORM_COLUMN_COUNT else None


def _find_unmatched_rows(rows: FloatArray, other_rows: FloatArray) -> BoolArray:
    """Return which `rows` have no equal in `other_rows`. Each of those matches once, so an unmoved duplicate counts."""
    # Rows are compared as 32-byte keys. Adding 0.0 normalizes -0.0.
    keys, other_keys = ((values + 0.0).view("V32").ravel() for values in (rows, other_rows))
    order, other_keys = np.argsort(keys, kind="stable"), np.sort(other_keys)
    keys = keys[order]
    occurrence = np.arange(len(keys)) - np.searchsorted(keys, keys)
    is_unmatched = np.empty(len(keys), bool)
    is_unmatched[order] = occurrence >= np.searchsorted(other_keys, keys, "right") - np.searchsorted(other_keys, keys)
    return is_unmatched


def _transforms_to_placements(
    transforms: FloatArray, points: Object, world: World, height_m: FloatArray
) -> list[PlacedInstance]:
    projection, transforms = SphereProjection.from_world(world), transforms[transforms[:, 7] > 0]
    flat_m = projection.unproject_points(points_from_blender(transforms[:, :3], world.grid)).round(3)
    rotations = np.column_stack([directions_from_blender(transforms[:, 4:7]), transforms[:, 3]]).astype(float)
    above_m = flat_m[:, 1] - world.grid.sample_bilinear(height_m, flat_m[:, 0], flat_m[:, 2])
    asset = points[ASSET_NAME_KEY]
    kind: Any = world.assets.get(asset) or points.get(ASSET_KIND_KEY)
    return [
        PlacedInstance(asset, kind, east_m, north_m, round(offset_m, 4), tuple(rotation), round(scale, 4))
        for (east_m, north_m), offset_m, rotation, scale in zip(
            to_east_north_m(flat_m, world.grid).tolist(),
            above_m.tolist(),
            projection.unproject_rotations(flat_m, rotations).round(6).tolist(),
            transforms[:, 7].tolist(),
            strict=True,
        )
    ]


def compute_generated_transforms(world: World, asset: str) -> tuple[IntArray, FloatArray]:
    """Return the indices of the instances of `asset`, and the rows that its point mesh was built with."""
    indices = np.flatnonzero(world.instances.asset == list(world.assets).index(asset))
    instances, projection = world.instances[indices], SphereProjection.from_world(world)
    return indices, np.column_stack([
        points_to_blender(projection.project_points(instances.position_m), world.grid),
        rotations_to_blender(projection.project_rotations(instances.position_m, instances.rotation)),
        instances.scale,
    ]).astype(np.float32)  # fmt: skip


def add_mesh_edits(
    edits: InstanceEdits, registry: DataBlockRegistry, world: World, world_edits: InstanceEdits, height_m: FloatArray
) -> InstanceEdits:
    """Return `edits` with the vertices that were moved, added or deleted since `world` was generated.

    `world_edits` are those that `world` already contains. `height_m` includes any new sculpting.
    """
    instances = world.instances
    is_deleted, added, emptied_assets = np.zeros(len(instances), bool), [], []
    for points in list_edited_objects(registry, "instances"):
        is_point_list = points.get(ASSET_NAME_KEY) in world.assets and not points.data.polygons
        if not is_point_list or (current := _read_point_transforms(points)) is None:
            continue
        indices, generated = compute_generated_transforms(world, points[ASSET_NAME_KEY])
        is_deleted[indices] = _find_unmatched_rows(generated, current)
        added += _transforms_to_placements(current[_find_unmatched_rows(current, generated)], points, world, height_m)
        if len(indices) >= MIN_EXCLUDED_COUNT and not len(current):
            emptied_assets.append(points[ASSET_NAME_KEY])

    placements = list_active_placements(world_edits, world.assets, world.grid)
    scattered_count = len(instances) - len(placements)
    deleted_placements = Counter(placements[index] for index in np.flatnonzero(is_deleted[scattered_count:]))
    retained = []
    for entry in edits.placed:
        deleted_placements[entry] -= 1
        if deleted_placements[entry] < 0:
            retained.append(entry)

    # Deleting all of an asset's points is about the asset, and clears no area.
    is_scattered = ~np.isin(np.array(list(world.assets), str), emptied_assets)[instances.asset]
    is_scattered[scattered_count:] = False
    cleared: dict[Any, Any] = dict(edits.cleared)
    if is_deleted[is_scattered].any():
        for kind, discs in compute_cleared_discs(
            to_east_north_m(instances.position_m[is_scattered], world.grid),
            np.array(list(world.assets.values()))[instances.asset[is_scattered]],
            is_deleted[is_scattered],
        ).items():
            cleared[kind] = (*cleared.get(kind, ()), *map(tuple, discs.tolist()))
    excluded_assets = tuple(dict.fromkeys([*edits.excluded_assets, *emptied_assets]))
    return InstanceEdits(cleared=cleared, excluded_assets=excluded_assets, placed=(*retained, *added))


def _transform_points(transforms: FloatArray, matrix: FloatArray, name: str) -> FloatArray:
    if (scale := find_uniform_scale(matrix)) is None:
        raise InputError(
            f"{name} is stretched or mirrored, but an exported instance has a single scale. "
            "Apply or clear that scale (Ctrl A or Alt S)."
        )
    w, *vector_part = Matrix(matrix[:3, :3] / scale).to_quaternion()
    rotations = compose_quaternions(np.array([[*vector_part, w]]), transforms[:, [4, 5, 6, 3]])
    positions_m = transforms[:, :3] @ matrix[:3, :3].T + matrix[:3, 3]
    return np.column_stack([positions_m, rotations[:, [3, 0, 1, 2]], transforms[:, 7] * scale])


def add_object_state(
    edits: InstanceEdits, placement: WorldPlacement, world: World, height_m: FloatArray
) -> tuple[InstanceEdits, list[str]]:
    """Return `edits` changed to give the instances that the scene shows, and the assets that it shows none of."""
    generated_objects = list_editable_objects(placement.registry, "instances")
    unchanged_assets, added = set(), []
    for instancer in list_instancers(placement.registry):
        points = instancer.points
        if not (instancer.modifier.show_viewport and placement.is_exported(points)):
            continue
        modifiers = [modifier for modifier in points.modifiers if modifier.show_viewport]
        if modifiers[-1] != instancer.modifier:
            raise InputError(
                f"{points.name}: the modifier {modifiers[-1].name} changes the instanced models, which cannot be "
                "exported. Move it above Landwright Scatter, or turn it off."
            )
        matrix = placement.get_matrix(points)
        if (transforms := _read_point_transforms(points, modifiers[:-1])) is None:
            continue
        if points in generated_objects and len(modifiers) == 1 and is_identity(matrix):
            unchanged_assets.add(points[ASSET_NAME_KEY])
        else:
            transforms = _transform_points(transforms, matrix, points.name)
            placements = _transforms_to_placements(transforms, points, world, height_m)
            added += [structs.replace(entry, asset=instancer.asset) for entry in placements]
    changed_assets = [name for name in world.assets if name not in unchanged_assets]
    retained = (entry for entry in edits.placed if entry.asset not in changed_assets)
    excluded_assets = tuple(dict.fromkeys([*edits.excluded_assets, *changed_assets]))
    placed_assets = {entry.asset for entry in added}
    return (
        structs.replace(edits, excluded_assets=excluded_assets, placed=(*retained, *added)),
        [name for name in changed_assets if name not in placed_assets],
    )
