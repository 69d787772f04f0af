"""Distant terrain: the world mirrored at its borders, with domain warping to hide the repetition.

It is therefore continuous at the border, has the same landforms, and reuses the world's maps.
"""

import math
import random
from dataclasses import dataclass

import numpy as np

from ..geometry.sphere_projection import SphereProjection
from ..geometry.terrain_mesh import SurfaceMesh, clip_ocean, get_mesh_sample_indices
from ..numerics.array_math import smoothstep
from ..numerics.array_types import FloatArray, IntArray
from ..numerics.hashing import derive_seed
from ..world import World

DISTANT_TERRAIN_RADIUS_SPANS = 24.0  # The haze is opaque at this distance.
NEAR_RING_SEGMENT_COUNT, FAR_RING_SEGMENT_COUNT = 256, 128  # Along one side of a ring.
TREE_DISTANCE_SPANS = 0.7
MAX_TREE_COUNT = 40_000


def wrap_mirrored(positions_m: FloatArray, size_m: FloatArray | float) -> FloatArray:
    """Map `positions_m` into the range 0 to `size_m` by mirrored repetition."""
    return np.asarray(np.abs(positions_m - 2 * size_m * np.rint(positions_m / (2 * size_m))))


@dataclass(frozen=True)
class DistantTerrain:
    """The mesh of the distant terrain."""

    planar_positions_m: FloatArray  # Vertex positions before the sphere projection.
    triangles: IntArray
    source_positions_m: FloatArray  # The (east, south) position in the world that each vertex samples.
    source_jacobians: FloatArray  # Derivatives of `source_m`, indexed [vertex, source axis, position axis].


@dataclass(frozen=True)
class DistantTrees:
    """The trees on the distant terrain."""

    source_indices: IntArray  # The index of the world instance that each tree copies.
    planar_positions_m: FloatArray  # Positions before the sphere projection.


@dataclass(frozen=True)
class TerrainExtension:
    """Extends the terrain of `world` beyond its border. `positions_m` are rows of east and south."""

    world: World

    @property
    def _border_heights_m(self) -> FloatArray:
        height_m = self.world.height_m
        return np.concatenate([height_m[0], height_m[-1], height_m[:, 0], height_m[:, -1]])

    @property
    def is_required(self) -> bool:
        """False for an island, which the sea surrounds."""
        sea_level_m = self.world.sea_level_m
        return sea_level_m is None or bool((self._border_heights_m > sea_level_m).mean() > 0.02)

    def _map_to_source(self, positions_m: FloatArray) -> FloatArray:
        """Return the position in the world that each position samples. Inside the world, this is the identity."""
        grid, positions_m = self.world.grid, np.ascontiguousarray(positions_m.T)
        size_m, (east, south) = np.array(grid.size_m)[:, None], (positions_m / grid.span_m).astype(np.float32)
        outside_spans = np.hypot(*((positions_m - np.clip(positions_m, 0, size_m)) / grid.span_m).astype(np.float32))
        rng = random.Random(derive_seed(self.world.recipe.seed, "surroundings"))
        offset_spans = np.zeros(positions_m.shape, np.float32)
        for wavelength, max_amplitude in ((0.45, 0.014), (1.3, 0.07), (4.7, 0.28)):
            base_angle = rng.uniform(0, math.tau)
            amplitude = max_amplitude * outside_spans / (outside_spans + 0.2 * wavelength)
            for angle in (base_angle, base_angle + 1.1, base_angle + 2.0):
                cos, sin = math.cos(angle), math.sin(angle)
                wave = amplitude * np.sin(
                    (east * cos + south * sin) * (math.tau / wavelength) + rng.uniform(0, math.tau)
                )
                # A transverse wave shears the terrain without compressing it.
                offset_spans[0] -= sin * wave
                offset_spans[1] += cos * wave
        return wrap_mirrored(positions_m + offset_spans * grid.span_m, size_m).T

    def sample_height_m(self, positions_m: FloatArray) -> FloatArray:
        """Return the heights at `positions_m`.

        Heights above the border's maximum are attenuated, most for an isolated peak, whose copies would be obvious.
        """
        grid, max_border_m, world_height_m = self.world.grid, self._border_heights_m.max(), self.world.height_m
        attenuation = np.interp(
            (max_border_m - world_height_m.min()) / (np.ptp(world_height_m) + 1e-6), (0.25, 0.5), (0.8, 0.25)
        )
        height_m = grid.sample_bilinear(self.world.height_m, *self._map_to_source(positions_m).T)
        # Mirroring a slope that rises to the border would create a spike, so a parabola rounds it off.
        clamped_m = np.clip(positions_m, 0, grid.size_m)
        drop_m = np.square(positions_m - clamped_m).sum(axis=1) / (grid.span_m / 30)
        height_m = np.maximum(height_m, grid.sample_bilinear(self.world.height_m, *clamped_m.T) - drop_m)
        return np.asarray(height_m - attenuation * np.maximum(height_m - max_border_m, 0.0))

    def _build_rings(self) -> list[tuple[FloatArray, FloatArray]]:
        """Return the vertex rings from the border outward, as (perimeter parameters from 0 to 4, positions)."""
        grid, radius_m = self.world.grid, self.world.recipe.planet.radius_m
        size_m, half_span_m = np.array(grid.size_m), grid.span_m / 2
        rows, columns = (
            indices.ravel() / indices.max()
            for indices in get_mesh_sample_indices(grid, self.world.recipe.grid.mesh_step)
        )
        sides = [columns, rows, 1 - columns[::-1], 1 - rows[::-1]]  # The first ring is the terrain mesh's border.
        max_segment_count = min(NEAR_RING_SEGMENT_COUNT, max(len(rows), len(columns)) - 1)
        max_offset_m = min(DISTANT_TERRAIN_RADIUS_SPANS * grid.span_m, (2.0 * radius_m or math.inf) - half_span_m)
        rings: list[tuple[FloatArray, FloatArray]] = []
        offset_m = 0.0
        while offset_m < max_offset_m or len(rings) < 2:
            parameters = np.concatenate([side_index + side[:-1] for side_index, side in enumerate(sides)])
            square = np.column_stack(
                [np.interp(parameters, range(5), corners) for corners in ([-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1])]
            )
            # Distant rings become circles, which converge evenly on a sphere.
            roundness = float(smoothstep(np.array(offset_m), 0.0, max(max_offset_m, half_span_m)))
            outward = square / np.linalg.norm(square, axis=1, keepdims=True) ** roundness
            rings.append((parameters, (square + 1) * size_m / 2 + outward * offset_m))
            ring_scale = 1 + offset_m / half_span_m
            segment_count = max(
                round(max_segment_count / ring_scale),
                max_segment_count * FAR_RING_SEGMENT_COUNT // NEAR_RING_SEGMENT_COUNT,
            )
            offset_m += min(2 * half_span_m * ring_scale**1.25 / segment_count, radius_m / 50 or math.inf)
            sides = [np.linspace(0, 1, segment_count + 1)] * 4
        return rings

    def build_surface(self) -> SurfaceMesh:
        """Return the triangle mesh around the world. `planet.cut_ocean` removes the part below sea level."""
        ring_parameters, ring_positions_m = zip(*self._build_rings(), strict=True)
        ring_starts = np.cumsum([0, *map(len, ring_parameters)])
        triangles = np.concatenate(
            [
                _stitch_rings(ring_parameters[i], ring_parameters[i + 1]) + ring_starts[i]
                for i in range(len(ring_parameters) - 1)
            ]
        )
        positions_m, world = np.concatenate(ring_positions_m), self.world
        vertices_m = np.insert(positions_m, 1, self.sample_height_m(positions_m), axis=1).astype(np.float32)
        return clip_ocean(world, SurfaceMesh(vertices_m, triangles, world.grid, SphereProjection.from_world(world)))

    def build_terrain(self) -> DistantTerrain:
        """Return the mesh, with the source coordinates that its material needs."""
        surface = self.build_surface()
        positions_m = surface.flat_m[:, ::2].astype(np.float64)
        source_m = self._map_to_source(positions_m)
        jacobians = self._compute_jacobians(positions_m, source_m)
        return DistantTerrain(
            surface.flat_m, surface.triangles, source_m.astype(np.float32), jacobians.astype(np.float32)
        )

    def _compute_jacobians(self, positions_m: FloatArray, source_m: FloatArray) -> FloatArray:
        """Return finite differences of `_map_to_source`, indexed [position, source axis, position axis]."""
        steps_m, outward = np.eye(2) * self.world.grid.cell_m, np.where(positions_m > 1e-3, 1.0, -1.0)
        differences_m = [
            (self._map_to_source(positions_m + outward * step_m) - source_m) * outward[:, [axis]]
            for axis, step_m in enumerate(steps_m)
        ]
        return np.stack(differences_m, axis=-1) / self.world.grid.cell_m

    def scatter_trees(self) -> DistantTrees:
        """Return trees with the density of their source positions, which falls to 0 at TREE_DISTANCE_SPANS."""
        world, grid = self.world, self.world.grid
        kinds = np.array(list(world.assets.values()), str)[world.instances.asset]
        tree_indices, bin_m = np.flatnonzero(kinds == "tree"), grid.span_m / 192

        def get_bin_indices(positions_m: FloatArray) -> IntArray:
            return np.asarray((positions_m / bin_m).astype(np.int64) @ (1, 193))

        bins = get_bin_indices(world.instances.position_m[tree_indices][:, ::2])
        tree_counts, tree_by_bin = np.bincount(bins, minlength=193**2), np.zeros(193**2, np.int64)
        tree_by_bin[bins] = tree_indices
        rng, size_m = np.random.default_rng(derive_seed(world.recipe.seed, "distant trees")), np.array(grid.size_m)
        margin_m, candidate_count = TREE_DISTANCE_SPANS * grid.span_m, min(20 * len(tree_indices), 8 * MAX_TREE_COUNT)
        positions_m = rng.uniform(-margin_m, size_m + margin_m, (candidate_count, 2))
        outside_m = -grid.compute_border_distance_m(*positions_m.T)
        positions_m = positions_m[
            (outside_m > 0) & (rng.random(candidate_count) < smoothstep(outside_m, margin_m, 0.2 * margin_m))
        ]
        bins = get_bin_indices(self._map_to_source(positions_m))
        bins_per_candidate = np.prod(size_m + 2 * margin_m) / bin_m**2 / max(candidate_count, 1)
        accepted = np.flatnonzero(rng.random(len(bins)) < tree_counts[bins] * bins_per_candidate)[:MAX_TREE_COUNT]
        return DistantTrees(
            tree_by_bin[bins[accepted]],
            np.insert(positions_m[accepted], 1, self.sample_height_m(positions_m[accepted]), axis=1),
        )


def _stitch_rings(inner: FloatArray, outer: FloatArray) -> IntArray:
    """Triangulate between two rings of perimeter parameters. The vertices of `inner` are numbered first.

    Each triangle advances by one vertex on one of the rings.
    """
    advances_outer = np.argsort(np.concatenate([inner[1:], [4], outer[1:], [4]]), kind="stable") >= len(inner)
    inner_index, outer_index = np.cumsum(~advances_outer), np.cumsum(advances_outer)
    leading_edge = inner_index % len(inner), outer_index % len(outer) + len(inner)
    trailing_vertex = np.where(
        advances_outer, (outer_index - 1) % len(outer) + len(inner), (inner_index - 1) % len(inner)
    )
    return np.column_stack([trailing_vertex, *leading_edge]).astype(np.int32)
