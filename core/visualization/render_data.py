"""The data of the scene that depends on the whole world. Live mode computes it once the user pauses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..numerics.parallel import map_parallel, raise_if_cancelled
from ..patches.tile_checksums import WorldChecksums, compute_digest
from ..world import World
from . import camera_placement, water_textures
from .distant_terrain import DistantTerrain, DistantTrees, TerrainExtension


@dataclass(frozen=True)
class SceneChecksums:
    """Data with an unchanged checksum is reused."""

    revision: str  # `WorldChecksums.revision`.
    land: str
    instances: str
    camera: str

    @classmethod
    def from_world(cls, world: World, checksums: WorldChecksums) -> "SceneChecksums":
        recipe, tiles = world.recipe, {name: table for name, table in checksums.tiles.items() if name != "color"}
        land = compute_digest(tiles.values(), list(tiles), checksums.geometry, recipe.climate)
        instances = compute_digest(vars(world.instances).values(), land, world.assets)
        # Only a camera at ground level can intersect a new instance.
        camera = compute_digest([], instances if recipe.picture.view == "ground" else land, recipe.picture)
        return cls(checksums.revision, land, instances, camera)

    @property
    def render_data(self) -> str:
        """Covers all inputs of RenderData."""
        return self.instances + self.camera


@dataclass(frozen=True)
class RenderData:
    """Data that the scene displays and that exports do not contain."""

    checksums: SceneChecksums
    camera_pose: camera_placement.CameraPose
    distant_terrain: DistantTerrain | None
    distant_trees: DistantTrees | None
    water_images: dict[str, bytes]  # PNG data by image name.

    @classmethod
    def from_world(cls, world: World, checksums: SceneChecksums, previous: "RenderData | None" = None) -> "RenderData":
        """Reuse the parts of `previous` whose checksums are unchanged."""
        extension, picture = TerrainExtension(world), world.recipe.picture
        # For each field, the checksum that covers its inputs, and its function.
        tasks: dict[str, tuple[str, Callable[[], Any]]] = {
            "distant_terrain": ("land", lambda: extension.build_terrain() if extension.is_required else None),
            "camera_pose": (
                "camera",
                lambda: camera_placement.compute_camera_pose(world, picture.view, picture.height / picture.width),
            ),
            "water_images": ("land", lambda: water_textures.encode_water_maps(world)),
            "distant_trees": ("instances", lambda: extension.scatter_trees() if extension.is_required else None),
        }

        def compute_field(field: str) -> Any:
            raise_if_cancelled()
            key, compute = tasks[field]
            is_current = previous and getattr(previous.checksums, key) == getattr(checksums, key)
            return getattr(previous, field) if is_current else compute()

        return cls(checksums, **dict(zip(tasks, map_parallel(compute_field, tasks), strict=True)))
