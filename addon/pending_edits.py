"""Turns the user's changes to the generated objects into the recipe's edit files."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy
import msgspec
import numpy as np

from ..core import InputError, Recipe, World
from ..core.ecology.instance_edits import reapply_instance_edits
from ..core.numerics.array_types import FloatArray
from ..core.readers.instance_edits import InstanceEdits, read_instance_edits
from ..core.readers.sculpt_layers import IDENTITY_Z_TRANSFORM, Sculpt, SculptLayer, encode_sculpt, read_sculpt
from ..scene.data import mesh_checksums, packed_inputs, world_storage
from ..scene.data.packed_inputs import EDIT_FILE_NAMES
from ..scene.data.registry import DataBlockRegistry
from ..scene.data.stored_names import IS_WORLD_RELATIVE_KEY
from ..scene.readback import instance_points, origins, sculpting
from ..scene.readback.placement import WorldPlacement
from . import frozen_world

SCULPT_KEY, INSTANCES_KEY = "edits.sculpt", "edits.instances"
PENDING_SUFFIX = ".new"  # Of the temporary directory of an edit file that the .blend file does not hold yet.


def _read_instance_edits(path: str, world: World) -> InstanceEdits:
    return read_instance_edits(Path(path), world.grid.size_m, world.assets) if path else InstanceEdits()


def _read_world_edits(world: World) -> InstanceEdits:
    path = world.recipe.edits.instances
    return _read_instance_edits(path and str(packed_inputs.restore_input(world, INSTANCES_KEY, path)), world)


def _read_sculpt_offsets(registry: DataBlockRegistry, world: World) -> FloatArray:
    for terrain in mesh_checksums.list_edited_objects(registry, "sculpt"):
        return sculpting.read_sculpt_offsets(terrain, world)
    return np.zeros(world.grid.shape, np.float32)


def _encode_sculpt(
    path: str, world: World, layers: list[SculptLayer], z_transform: tuple[float, float] = IDENTITY_Z_TRANSFORM
) -> bytes:
    sculpt = read_sculpt(Path(path), world.grid.size_m) if path else Sculpt()
    return encode_sculpt(sculpt.with_edits(layers, z_transform))


def _write_edit_files(contents: dict[str, bytes]) -> dict[str, Path]:
    return {
        key: packed_inputs.write_temporary_file(key + PENDING_SUFFIX, EDIT_FILE_NAMES[key], content)
        for key, content in contents.items()
    }


def add_pending_edits(scene: bpy.types.Scene, recipe: Recipe) -> Recipe:
    """Return `recipe` with the mesh edits made since the last generation added to its edit files."""
    registry = DataBlockRegistry(scene)
    # Format 1 files are relative to the world's corners, so they are migrated before its size can change.
    outdated_keys = [
        key
        for key in EDIT_FILE_NAMES
        if (image := packed_inputs.get_input_image(scene, key)) and IS_WORLD_RELATIVE_KEY not in image
    ]
    changed_objects = origins.list_changed_objects(registry)
    if not (world_storage.has_world(scene) and (changed_objects or outdated_keys)):
        return recipe
    world, contents = world_storage.load_world(scene), {}
    origins.reset_origins(changed_objects, world)
    sculpt_m = _read_sculpt_offsets(registry, world)
    if sculpt_m.any() or SCULPT_KEY in outdated_keys:
        contents[SCULPT_KEY] = _encode_sculpt(recipe.edits.sculpt, world, [SculptLayer(sculpt_m, world.grid.size_m)])
    previous_edits = _read_instance_edits(recipe.edits.instances, world)
    edits = instance_points.add_mesh_edits(
        previous_edits, registry, world, _read_world_edits(world), world.height_m + sculpt_m
    )
    if edits != previous_edits or INSTANCES_KEY in outdated_keys:
        contents[INSTANCES_KEY] = msgspec.json.encode(edits)
    return recipe.changed(_write_edit_files(contents))


def pack_pending_edits(scene: bpy.types.Scene, recipe: Recipe) -> None:
    """Pack the files from `add_pending_edits` into the .blend file, before their meshes are replaced."""
    for key, path in ((SCULPT_KEY, Path(recipe.edits.sculpt)), (INSTANCES_KEY, Path(recipe.edits.instances))):
        if path.parent.name == key + PENDING_SUFFIX:
            image_name = f".Landwright {path.stem.title()}"
            image = packed_inputs.pack_input(scene, key, image_name, path.read_bytes(), path.suffix)
            image[IS_WORLD_RELATIVE_KEY] = True
            mesh_checksums.clear_checksums(DataBlockRegistry(scene), key.removeprefix("edits."))


@dataclass(frozen=True)
class ShownWorld:
    """The world that the scene shows. Changed heights need a new generation, from the stored settings."""

    world_or_recipe: World | Recipe
    notes: list[str] = field(default_factory=list)


def read_shown_world(scene: bpy.types.Scene) -> ShownWorld:
    """Combine the stored world with the mesh edits and the state of its objects."""
    registry, world = DataBlockRegistry(scene), frozen_world.load_world_with_base(scene)
    if not world_storage.is_complete(scene):
        raise InputError("The last Generate was interrupted, so the scene mixes two worlds. Generate again.")
    bpy.ops.ed.flush_edits()  # Sculpt Mode holds Multiresolution and dynamic topology edits outside the mesh.
    origins.reset_origins(origins.list_changed_objects(registry), world)
    placement = WorldPlacement.from_registry(registry)
    placement.check_water()
    sculpt_m = _read_sculpt_offsets(registry, world)
    deformation_m = np.zeros_like(sculpt_m)
    # Where the water cannot follow the transform exactly, the transform counts as a deformation.
    if placement.can_water_follow(world):
        exact_transform, remaining_transform = placement.terrain_z_transform, IDENTITY_Z_TRANSFORM
    else:
        exact_transform, remaining_transform = IDENTITY_Z_TRANSFORM, placement.terrain_z_transform
    for terrain in mesh_checksums.list_editable_objects(registry, "sculpt"):
        deformation_m = sculpting.read_deformation_offsets(terrain, world, sculpt_m, remaining_transform)

    world_edits, height_m = _read_world_edits(world), world.height_m + sculpt_m
    edits = instance_points.add_mesh_edits(world_edits, registry, world, world_edits, height_m)
    height_m = (height_m + deformation_m) * exact_transform[0] + exact_transform[1]
    edits, absent_assets = instance_points.add_object_state(edits, placement, world, height_m)
    notes = [f"Left out, because hidden or deleted: {', '.join(absent_assets)}"] if absent_assets else []
    contents = {INSTANCES_KEY: msgspec.json.encode(edits)} if edits != world_edits else {}

    if sculpt_m.any() or deformation_m.any() or exact_transform != IDENTITY_Z_TRANSFORM:
        recipe, size_m = packed_inputs.restore_recipe(world), world.grid.size_m
        layers = [SculptLayer(sculpt_m, size_m), SculptLayer(deformation_m, size_m, is_deformation=True)]
        contents[SCULPT_KEY] = _encode_sculpt(recipe.edits.sculpt, world, layers, exact_transform)
        return ShownWorld(recipe.changed(_write_edit_files(contents)), notes)
    if contents:
        file_name = EDIT_FILE_NAMES[INSTANCES_KEY]
        inputs = {path: data for path, data in world.inputs.items() if not path.startswith(f"{INSTANCES_KEY}/")}
        world = replace(
            reapply_instance_edits(world, world_edits, edits),
            recipe=world.recipe.changed({INSTANCES_KEY: file_name}),
            inputs=inputs | {f"{INSTANCES_KEY}/{file_name}": np.frombuffer(contents[INSTANCES_KEY], np.uint8)},
        )
    return ShownWorld(world, notes)
