"""The registry of the data-blocks that the add-on has created.

The scene stores a pointer to each data-block under a key called its role. Names and tags cannot identify
them: a user's object may have the same name, and a duplicate of a generated object inherits its tags.
"""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import ID, Collection, Image, Mesh, Object, Scene

from .mesh_replacement import has_geometry_edits, replace_mesh
from .scene_copies import copy_shared_blocks
from .stored_names import REGISTRY_KEY, SOURCE_CHECKSUM_KEY

# Moved vertices need no backup in these roles: they become edits in the recipe, or follow the world.
MOVABLE_VERTEX_ROLES = ("terrain", "points ", "preview", "canvas")


class DataBlockRegistry:
    """A view of the registry of `scene`. It has no other state, so instances are cheap to create."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def get(self, role: str) -> Any:
        """Return the data-block of `role`, or None."""
        return self.scene.get(REGISTRY_KEY, {}).get(role)

    def list_roles(self, prefix: str) -> list[str]:
        """Return the registered roles that start with `prefix`."""
        return [role for role in self.scene.get(REGISTRY_KEY, {}).keys() if role.startswith(prefix)]  # noqa: SIM118

    def is_linked(self, role: str) -> bool:
        """Return whether the object of `role` exists and is linked to the scene."""
        scene_object = self.get(role)
        # `users_scene` is slow, and only needed if a linked object has the same name.
        return scene_object is not None and (
            self.scene.objects.get(scene_object.name) == scene_object or self.scene in scene_object.users_scene
        )

    def get_or_create(self, role: str, factory: Callable[[], ID]) -> Any:
        """Return the data-block of `role`, calling `factory` only if it is missing, so that user edits persist."""
        if self.get(role) is None:
            self.scene[REGISTRY_KEY][role] = factory()
        return self.get(role)

    def attach_to_scene(self) -> None:
        """Create and link the add-on's collection, and stop sharing data-blocks with copies of the scene."""
        if REGISTRY_KEY not in self.scene:
            self.scene[REGISTRY_KEY] = {}
        copy_shared_blocks(self.scene)
        self.get_or_create("collection", lambda: bpy.data.collections.new("Landwright"))
        if self.collection not in self.scene.collection.children_recursive:
            self.scene.collection.children.link(self.collection)

    @property
    def collection(self) -> Collection:
        """The collection that contains the generated objects."""
        return self.get("collection")

    def ensure_object(
        self, role: str, name: str, data_factory: Callable[[], ID], parent: Collection | None = None
    ) -> Object:
        """Return the object of `role`, creating it if needed.

        An object that is new, or that the user has deleted, is linked to `parent` or else to `self.collection`.
        """
        scene_object = self.get_or_create(role, lambda: bpy.data.objects.new(name, data_factory()))
        if not self.is_linked(role):
            (parent or self.collection).objects.link(scene_object)
        return scene_object

    def set_object_mesh(
        self, role: str, name: str, mesh: Mesh, material_factory: Callable[[], ID] | None = None
    ) -> Object:
        """Assign `mesh` to the object of `role`, preserving its materials, modifiers, transform and user layers.

        `material_factory` is called only if the mesh would otherwise have no material.
        """
        scene_object = self.ensure_object(role, name, lambda: mesh)
        self._replace_mesh(role, mesh)
        mesh.name = name
        if material_factory and not mesh.materials:
            mesh.materials.append(material_factory())
        return scene_object

    def is_built_from(self, role: str, source_checksum: str) -> bool:
        """Return whether the object of `role` is linked, and its mesh has `source_checksum` and no geometry edits."""
        return (
            self.is_linked(role)
            and self.get(role).data.get(SOURCE_CHECKSUM_KEY) == source_checksum
            and not has_geometry_edits(self.get(role).data, role.startswith(MOVABLE_VERTEX_ROLES))
        )

    def pack_image(self, role: str, name: str, content: bytes, file_name: str) -> Image:
        """Pack `content` into the image of `role`. The data-block is reused, so node references stay valid."""
        return self.set_image_content(
            self.get_or_create(role, lambda: bpy.data.images.new(name, 1, 1)), content, file_name
        )

    @staticmethod
    def set_image_content(image: Image, content: bytes, file_name: str) -> Image:
        """Replace the packed file of `image` with `content`, and invalidate the cached pixels."""
        image.pack(data=content, data_len=len(content))
        image.filepath_raw = f"//{file_name}"
        image.source = "FILE"
        image.buffers_free()
        image.gl_free()
        image.update_tag()
        return image

    def remove_object(self, role: str) -> None:
        """Unregister `role` and remove its object, and also the object's mesh if that has no other users."""
        if self.get(role):
            self._replace_mesh(role, None)
        self.scene[REGISTRY_KEY].pop(role, None)

    def list_backups(self) -> list[Object]:
        """Return the objects that keep edits which could not be transferred to a new mesh."""
        return list(self.get("backups").objects) if self.get("backups") else []

    def _replace_mesh(self, role: str, mesh: Mesh | None) -> None:
        replace_mesh(self.get(role), mesh, role.startswith(MOVABLE_VERTEX_ROLES), self._ensure_backup_collection)

    def _ensure_backup_collection(self) -> Collection:
        backups = self.get_or_create("backups", lambda: bpy.data.collections.new("Landwright Backups"))
        if backups not in self.scene.collection.children_recursive:
            backups.hide_viewport = backups.hide_render = True
            self.collection.children.link(backups)
        return backups
