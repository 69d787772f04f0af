"""The transforms and the visibility of the generated objects, relative to the world that they form."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Collection, Object
from mathutils import Matrix

from ...core import InputError, World
from ...core.numerics.array_types import FloatArray
from ...core.readers.sculpt_layers import IDENTITY_Z_TRANSFORM
from ..data.mesh_checksums import list_editable_objects
from ..data.mesh_replacement import has_geometry_edits
from ..data.registry import DataBlockRegistry
from ..data.stored_names import HIDDEN_BY_PREVIEW_KEY, RENDER_GROUND_ROLE
from ..data.water_objects import list_water_roles

LINEAR_TOLERANCE, TRANSLATION_TOLERANCE_M = 1e-5, 1e-3


def is_identity(matrix: FloatArray) -> bool:
    error = np.abs(matrix - np.eye(4))
    return bool(error[:, :3].max() < LINEAR_TOLERANCE and error[:, 3].max() < TRANSLATION_TOLERANCE_M)


def find_uniform_scale(matrix: FloatArray) -> float | None:
    """Return the scale of `matrix`, or None if it stretches, shears or mirrors."""
    scale = float(np.cbrt(np.linalg.det(linear := matrix[:3, :3])))
    return scale if scale > 0 and np.allclose(linear.T @ linear / scale**2, np.eye(3), atol=1e-4) else None


def _get_relative_matrix(frame: FloatArray, scene_object: Object) -> FloatArray:
    return np.asarray(np.linalg.pinv(frame) @ np.array(scene_object.matrix_world))


def _is_rendered_below(collection: Collection, scene_object: Object) -> bool:
    return collection in scene_object.users_collection or any(
        not child.hide_render and _is_rendered_below(child, scene_object) for child in collection.children
    )


def _is_shown(registry: DataBlockRegistry, scene_object: Object) -> bool:
    """An object that is hidden in either the viewport or renders does not count."""
    is_in_viewport = scene_object.visible_get() or HIDDEN_BY_PREVIEW_KEY in scene_object
    is_replaced = scene_object == registry.get("terrain") and registry.is_linked(RENDER_GROUND_ROLE)
    is_enabled = not scene_object.hide_render or (is_replaced and not registry.get(RENDER_GROUND_ROLE).hide_render)
    is_rendered = is_enabled and _is_rendered_below(registry.scene.collection, scene_object)
    return bool(is_rendered and is_in_viewport)


@dataclass(frozen=True)
class WorldPlacement:
    registry: DataBlockRegistry
    frame: FloatArray  # From the world's own coordinates to the scene's.
    terrain_z_transform: tuple[float, float]  # Scale and translation.
    is_all_hidden: bool  # Then visibility says nothing about which parts the user wants.

    @classmethod
    def from_registry(cls, registry: DataBlockRegistry) -> "WorldPlacement":
        """The frame is the terrain's parent, or a transform that all parts have in common.

        Raises InputError for a transform that a heightmap cannot represent.
        """
        terrain = next(iter(list_editable_objects(registry, "sculpt")), None)
        parts = [registry.get(role) for role in ("terrain", *list_water_roles(registry)) if registry.is_linked(role)]
        parts += list_editable_objects(registry, "instances")
        is_all_hidden = not any(_is_shown(registry, part) for part in parts)
        reference = next(iter(parts), None)
        frame = np.array(reference.matrix_world) if reference else np.eye(4)
        other_parts = (part for part in parts if part.matrix_world != parts[0].matrix_world)  # Spares an inversion.
        if find_uniform_scale(frame) and all(is_identity(_get_relative_matrix(frame, part)) for part in other_parts):
            return cls(registry, frame, IDENTITY_Z_TRANSFORM, is_all_hidden)
        parent = reference and reference.parent
        frame = np.array(parent.matrix_world @ reference.matrix_parent_inverse) if parent and reference else np.eye(4)
        if not terrain:
            return cls(registry, frame, IDENTITY_Z_TRANSFORM, is_all_hidden)
        # Moving the terrain horizontally or turning it about Z moves the frame; only Z changes the heights.
        horizontal = _get_relative_matrix(frame, terrain)
        z_transform = round(float(horizontal[2, 2]), 6), round(float(horizontal[2, 3]), 4)
        horizontal[2, 2:] = 1.0, 0.0
        if abs((find_uniform_scale(horizontal) or 0.0) - 1.0) > LINEAR_TOLERANCE:
            raise InputError(
                f"{terrain.name} is tilted, or scaled in X or Y, which a heightmap cannot represent. "
                "Clear that transform (Alt R, Alt S), and set grid.size_m to resize the world."
            )
        return cls(registry, frame @ horizontal, z_transform, is_all_hidden)

    def get_matrix(self, scene_object: Object) -> FloatArray:
        """Return the object's transform in the world's own coordinates."""
        return _get_relative_matrix(self.frame, scene_object)

    def attach_object(self, scene_object: Object) -> None:
        """Give a new part of the world the parent and the transform that the others have in common."""
        if terrain := self.registry.get("terrain"):
            scene_object.parent, scene_object.matrix_parent_inverse = terrain.parent, terrain.matrix_parent_inverse
        scene_object.matrix_world = Matrix(self.frame)

    def is_exported(self, scene_object: Object) -> bool:
        if self.is_all_hidden:
            return scene_object not in self.registry.list_backups()
        return _is_shown(self.registry, scene_object)

    def _has_terrain_transform(self, scene_object: Object) -> bool:
        terrain = self.registry.get("terrain")
        return bool(terrain) and is_identity(_get_relative_matrix(np.array(terrain.matrix_world), scene_object))

    def can_water_follow(self, world: World) -> bool:
        """Return whether applying `terrain_z_transform` to every height of `world` gives what the scene shows."""
        (scale, translation_m), sea = self.terrain_z_transform, self.registry.get("sea")
        if scale <= 0 or world.recipe.planet.radius_m:
            return False
        if not sea or world.sea_level_m is None or self._has_terrain_transform(sea):
            return True
        return abs(world.sea_level_m * (scale - 1) + translation_m) < TRANSLATION_TOLERANCE_M

    def check_water(self) -> None:
        """Raise InputError if visible water is not where the terrain and the settings put it."""
        for water in filter(None, map(self.registry.get, list_water_roles(self.registry))):
            if not _is_shown(self.registry, water):
                continue
            if not (self._has_terrain_transform(water) or is_identity(self.get_matrix(water))):
                raise InputError(
                    f"{water.name} and the terrain have different transforms, but water is exported in its bed. "
                    "Clear them (Alt G, Alt R, Alt S); water.sea_level_m sets the height of the sea."
                )
            if has_geometry_edits(water.data, are_vertices_movable=False):
                raise InputError(
                    f"The mesh of {water.name} was edited, but water is exported in its bed. Generate again, "
                    "which keeps that mesh as a backup; masks.lakes and masks.rivers move the water."
                )
