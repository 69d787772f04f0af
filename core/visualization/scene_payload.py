"""A world and the derived data that the scene needs, computed outside Blender's UI thread."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..patches.tile_checksums import RasterWindow, WorldChecksums
from ..patches.world_patch import WorldPatch
from ..patches.world_rasters import get_rasters
from ..storage.packed_arrays import convert_document, decode_document, encode_document
from ..world import World
from . import water_tiles
from .render_data import RenderData, SceneChecksums
from .terrain_images import ImageChunks, TerrainImageEncoder

WORLD_FILE, CONTENT_FILE = "world", "content"
MAX_REVISION_COUNT = 256  # That a patch can start from. Each takes a few bytes per tile.
MAX_PATCH_FRACTION = 0.5  # Of the rasters' bytes. If more has changed, the whole world is sent.


@dataclass(frozen=True)
class PatchRequest:
    base_revisions: list[str]  # The patch must apply to each of these. The first is the one that the scene shows.
    includes_render_data: bool


@dataclass(frozen=True)
class SceneContent:
    checksums: SceneChecksums
    bases: list[SceneChecksums]  # The states that the payload is a patch of, in the request's order; else none.
    render_data: RenderData | None  # Only a patch can lack it.
    water_checksums: list[np.ndarray]  # The tile checksums of `water_tiles.SOURCE_RASTERS`.


@dataclass(frozen=True)
class ScenePayload:
    """The input of a scene build, which the worker process passes to Blender through a directory."""

    world: World
    world_archive: bytes  # The serialized World or WorldPatch, as a .blend file stores it.
    images: dict[str, ImageChunks]  # By name. A patch has only those that it changes.
    content: SceneContent
    changed_windows: dict[str, list[RasterWindow]] | None = None  # By raster name, if this is a patch.

    @classmethod
    def from_world(cls, world: World) -> "ScenePayload":
        return PayloadBuilder().build_payload(world, WorldChecksums.from_world(world))

    def save(self, directory: Path) -> None:
        (directory / WORLD_FILE).write_bytes(self.world_archive)
        (directory / CONTENT_FILE).write_bytes(encode_document([self.content, self.images]))

    @classmethod
    def load(cls, get_base_world: Callable[[], World], directory: Path) -> "ScenePayload":
        """If the payload is a patch, it is applied in place to the result of `get_base_world`."""
        world_archive = (directory / WORLD_FILE).read_bytes()
        content_document, images = decode_document((directory / CONTENT_FILE).read_bytes())
        content = convert_document(content_document, SceneContent)
        if not content.bases:
            return cls(World.load(io.BytesIO(world_archive)), world_archive, images, content)
        patch = WorldPatch.from_bytes(world_archive)
        return cls(patch.apply_to(get_base_world()), world_archive, images, content, patch.windows_by_raster)


class PayloadBuilder:
    """Reuses the work of earlier payloads, and remembers their revisions, so that the next one can be a patch."""

    def __init__(self) -> None:
        self._revisions: dict[str, tuple[WorldChecksums, SceneChecksums]] = {}
        self._image_encoder = TerrainImageEncoder()
        self._render_data: RenderData | None = None

    def build_payload(
        self, world: World, checksums: WorldChecksums, request: PatchRequest | None = None
    ) -> ScenePayload:
        """Return a patch if `request` asks for one, and if it is possible and small enough; else the whole world."""
        revisions = request.base_revisions if request else []
        patch = self._make_patch(world, checksums, revisions)
        bases = [self._revisions[revision] for revision in revisions] if patch else []
        scene_checksums, render_data = SceneChecksums.from_world(world, checksums), None
        if not (patch and request) or request.includes_render_data:
            render_data = self._render_data = RenderData.from_world(world, scene_checksums, self._render_data)
        images = self._image_encoder.encode_images(world, checksums, [base for base, _ in bases[:1]])
        self._revisions.pop(checksums.revision, None)
        self._revisions[checksums.revision] = checksums, scene_checksums
        if len(self._revisions) > MAX_REVISION_COUNT:
            del self._revisions[next(revision for revision in self._revisions if revision not in revisions)]
        water_checksums = [checksums.tiles[name] for name in water_tiles.SOURCE_RASTERS]
        content = SceneContent(scene_checksums, [base for _, base in bases], render_data, water_checksums)
        if patch:
            return ScenePayload(world, patch.to_bytes(), images, content, patch.windows_by_raster)
        world.save(file := io.BytesIO())
        return ScenePayload(world, file.getvalue(), images, content)

    def _make_patch(self, world: World, checksums: WorldChecksums, revisions: Sequence[str]) -> WorldPatch | None:
        bases = [self._revisions[revision][0] for revision in revisions if revision in self._revisions]
        if not bases or len(bases) < len(revisions) or any(base.geometry != checksums.geometry for base in bases):
            return None
        patch = WorldPatch.from_world(world, checksums, bases)
        world_bytes = sum(values.nbytes for values in get_rasters(world).values())
        return patch if sum(part.values.nbytes for part in patch.rasters) <= MAX_PATCH_FRACTION * world_bytes else None
