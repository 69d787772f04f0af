"""One generation job, from the settings to the built scene, in time slices that keep the UI responsive."""

import contextlib
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bpy
import msgspec

from ..core import InputError, Recipe
from ..core.visualization.scene_payload import ScenePayload
from ..scene.builder import iter_scene_build_steps
from ..scene.data import mesh_checksums, world_storage
from ..scene.data.registry import DataBlockRegistry
from ..scene.data.stored_names import GENERATED_ATTRIBUTES_KEY, MESH_CHECKSUM_KEY, TERRAIN_CHECKSUM_KEY
from ..scene.readback.placement import WorldPlacement
from ..scene.viewport import paint_overlay, preview_mesh
from . import frozen_world, live_world, modifier_stack, pending_edits, scene_inputs, session
from .job import Job
from .properties import control_objects, handle_parent, recipe_binding

TIME_SLICE_S = 0.04
# After each slice, Blender evaluates and uploads what has changed, which takes longer than a patch's few steps.
PATCH_TIME_SLICE_S = 0.3
PART_ROLE_PREFIXES = ("terrain", "water", "sea", "points ", "distant", "roads", "fields", "bridges")


class GenerationJob(Job):
    """Generates a world in the worker process, then builds it into the scene.

    With `is_live`, only the changes are sent and built where possible. `defers_render_data` then leaves the data that
    depends on the whole world to a later job.
    """

    _steps: Iterator[None] | None = None

    def __init__(self, scene: bpy.types.Scene, *, is_live: bool = False, defers_render_data: bool = False) -> None:
        self._is_live, self.defers_render_data = is_live, defers_render_data
        super().__init__(scene)

    def _submit_first_request(self, scene: bpy.types.Scene) -> None:
        _reject_appended_world(scene)
        self._submit_recipe(scene)

    def _submit_recipe(self, scene: bpy.types.Scene) -> None:
        recipe_binding.persist_defaults(scene.landwright, Recipe())
        if scene.landwright.edits.frozen and not frozen_world.is_frozen(scene):  # Its stored world was deleted.
            frozen_world.set_frozen(scene, False)
        self._recipe, self._panel_recipe = scene_inputs.collect_recipe(scene), recipe_binding.read_recipe(scene)
        self._frozen = frozen_world.read_frozen_settings(scene, self._panel_recipe)
        self._mesh_checksums = mesh_checksums.compute_checksums(DataBlockRegistry(scene))
        patch = live_world.make_patch_request(scene, not self.defers_render_data) if self._is_live else None
        session.get_worker().start_job(self._recipe, patch=patch)
        if patch:
            live_world.load_world_copy(scene)  # While the worker is busy.

    def _load_payload(self, scene: bpy.types.Scene, directory: Path) -> ScenePayload:
        payload = ScenePayload.load(live_world.pop_world_copy, directory)
        session.get_worker().known_revisions.add(revision := payload.content.checksums.revision)
        if scene.landwright.live:
            live_world.set_world_copy(revision, payload.world)
        return payload

    @property
    def is_building(self) -> bool:
        return self._steps is not None

    def _run_step(self, scene: bpy.types.Scene) -> bool:
        start_time_s = time.perf_counter()
        if self._steps is None:
            if payload := session.get_worker().poll_job(partial(self._load_payload, scene)):
                _ensure_object_mode(scene)
                # Building now would overwrite any mesh edits made since the job started.
                if mesh_checksums.compute_checksums(DataBlockRegistry(scene)) != self._mesh_checksums:
                    self._submit_recipe(scene)
                else:
                    self._steps = self._iter_build_steps(scene, payload)
                    self._time_slice_s = TIME_SLICE_S if payload.content.render_data else PATCH_TIME_SLICE_S
            return True
        _ensure_object_mode(scene)
        return any(time.perf_counter() - start_time_s > self._time_slice_s for _ in self._steps)

    def _iter_build_steps(self, scene: bpy.types.Scene, payload: ScenePayload) -> Iterator[None]:
        registry, world = DataBlockRegistry(scene), payload.world
        previous_backups, previous_roles = registry.list_backups(), _list_part_roles(registry)
        placement = None
        with contextlib.suppress(InputError):  # Export reports an unusable transform.
            placement = WorldPlacement.from_registry(registry)

        def store_edits() -> None:
            pending_edits.pack_pending_edits(scene, self._recipe)
            _record_generated_attributes(registry)

        yield from iter_scene_build_steps(scene, payload, store_edits)
        if placement and previous_roles:
            for role in _list_part_roles(registry) - previous_roles:
                placement.attach_object(registry.get(role))
        self._store_panel_recipe(scene)
        entries = [*scene.landwright.landmarks, *scene.landwright.settlements.sites]
        control_objects.snap_landmarks_to_terrain(entries, world)
        handles = (entry.handle for entry in (*entries, *scene.landwright.modifiers))
        handle_parent.attach_to_terrain(scene, filter(None, handles))
        modifier_stack.snap_handles(scene)
        preview_mesh.hide_preview(registry)
        paint_overlay.update_for_world(registry, world)
        backups = [backup.name for backup in registry.list_backups() if backup not in previous_backups]
        self.notes = world.notes + [f"Kept your edited mesh as {name}, in Landwright Backups" for name in backups]
        self.notes += frozen_world.describe_ignored_changes(self._frozen)

    def _store_panel_recipe(self, scene: bpy.types.Scene) -> None:
        recipe = self._frozen.effective_recipe if self._frozen else self._panel_recipe
        # The build has packed the pending edits into new images.
        edits = msgspec.structs.replace(recipe_binding.read_section(scene, "edits"), frozen=recipe.edits.frozen)
        world_storage.store_recipe(scene, msgspec.structs.replace(recipe, edits=edits))
        if self._frozen:
            world_storage.store_frozen_entry_counts(scene, self._frozen.frozen_entry_counts)


def _list_part_roles(registry: DataBlockRegistry) -> set[str]:
    """Return the roles of the objects whose geometry is in the world's coordinates."""
    return {
        role
        for role in registry.list_roles("")
        if role.startswith(PART_ROLE_PREFIXES) and isinstance(registry.get(role), bpy.types.Object)
    }


def _reject_appended_world(scene: bpy.types.Scene) -> None:
    """An appended collection has the objects of a world, but its settings and its data belong to its scene."""
    if world_storage.has_world(scene):
        return
    registered_terrains = {DataBlockRegistry(other).get("terrain") for other in bpy.data.scenes}
    for candidate in scene.objects:
        is_terrain = (
            candidate.type == "MESH" and TERRAIN_CHECKSUM_KEY in candidate.data and MESH_CHECKSUM_KEY in candidate.data
        )
        if (
            is_terrain
            and candidate.visible_get()
            and candidate not in (*registered_terrains, scene.landwright.heightmap.mesh)
        ):
            raise InputError(
                f"{candidate.name} is a Landwright terrain without its settings and edits, which its scene holds. "
                "Append the scene instead (File > Append > Scene), or hide it to generate a second world."
            )


def _record_generated_attributes(registry: DataBlockRegistry) -> None:
    """Migrate a terrain mesh of format 1, which does not say which of its attributes are generated."""
    terrain = registry.get("terrain")
    if terrain and GENERATED_ATTRIBUTES_KEY not in terrain.data and world_storage.has_world(registry.scene):
        with contextlib.suppress(InputError):  # Generating again is the remedy for a damaged world.
            world = world_storage.load_world(registry.scene)
            terrain.data[GENERATED_ATTRIBUTES_KEY] = "\n".join([*world.weights, *world.maps])


def _ensure_object_mode(scene: bpy.types.Scene) -> None:
    """Switch to Object Mode if a generated mesh is being edited, because it cannot be replaced in another mode."""
    active_object = bpy.context.view_layer.objects.active
    mesh_objects = [
        mesh_object
        for kind in mesh_checksums.ROLE_PREFIXES
        for mesh_object in mesh_checksums.list_editable_objects(DataBlockRegistry(scene), kind)
    ]
    if active_object and any(mesh_object.mode != "OBJECT" for mesh_object in mesh_objects):
        bpy.ops.object.mode_set(mode="OBJECT")
