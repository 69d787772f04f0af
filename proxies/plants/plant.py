"""A grown plant, and its four levels of detail."""

from dataclasses import dataclass, replace

import numpy as np

from ..primitives import UP, normalize_vectors
from .leaves import TRIANGLE, Leaves, sample_systematically
from .mesh import PlantMesh, merge_plant_meshes
from .skeleton import Bark, Skeleton, build_wood_mesh
from .sprays import Spray, SprayPoses

LEVEL_COUNT = 4
SPRAY_LEVEL_COUNT = 2  # The finest levels repeat a mesh in each pose of the spray. The others sample its blades.


@dataclass(frozen=True)
class TriangleBudget:
    wood: tuple[int, int, int, int]  # By level of detail.
    blades: tuple[int, int]  # Of the two coarsest levels.


TREE_BUDGET = TriangleBudget((11_000, 2200, 480, 24), (1900, 170))
BUSH_BUDGET = TriangleBudget((2000, 400, 90, 6), (520, 36))
LEAFLESS_BUDGET = TriangleBudget((11_000, 4000, 1800, 170), (0, 0))


@dataclass(frozen=True)
class Plant:
    skeleton: Skeleton
    bark: Bark
    spray: Spray
    poses: SprayPoses
    budget: TriangleBudget

    def get_spray_mesh(self, level: int) -> PlantMesh:
        """Return the mesh that `level`, which is below SPRAY_LEVEL_COUNT, repeats in each of `poses`."""
        return self.spray.blades.build_mesh(TRIANGLE, self.spray.translucency) if level else self.spray.mesh

    def build_base_mesh(self, level: int) -> PlantMesh:
        """Return the level of detail `level`, without the copies of the spray's mesh."""
        wood = build_wood_mesh(self.skeleton, self.bark, level, self.budget.wood[level])
        if level < SPRAY_LEVEL_COUNT or not (count := self.budget.blades[level - SPRAY_LEVEL_COUNT]):
            return wood
        return merge_plant_meshes([wood, self._sample_blades(count).build_mesh(TRIANGLE, self.spray.translucency)])

    def build_mesh(self, level: int) -> PlantMesh:
        """Return the level of detail `level` as one mesh. Level 0 is the finest."""
        base = self.build_base_mesh(level)
        if level >= SPRAY_LEVEL_COUNT:
            return base
        return merge_plant_meshes([base, self.poses.copy_mesh(self.get_spray_mesh(level))])

    def _sample_blades(self, max_count: int) -> Leaves:
        """Return up to `max_count` blades with the area of all sprays. They are smaller where the crown is narrow."""
        poses, blades = self.poses, self.spray.blades
        blade_count, heights_m = len(blades.bases_m), poses.origins_m[:, 2]
        count = min(max_count, blade_count * len(heights_m))
        areas_m2 = blades.areas_m2.sum() * np.vecdot(poses.axes[:, 0], poses.axes[:, 0])
        bands = ((heights_m - heights_m.min()) / (np.ptp(heights_m) + 1.0) * 10).astype(int)
        radii_m = np.bincount(bands, np.hypot(*poses.origins_m.T[:2]))[bands] / np.bincount(bands)[bands]
        importance = 1.0 / (0.15 * radii_m.max() + radii_m)
        indices = sample_systematically(areas_m2 * importance, count)
        # A stride that is coprime to the blade count visits every blade, in an order that spreads them.
        local, axes = blades.select_rows(np.arange(count) * 37 % blade_count), poses.axes[indices]
        sampled = Leaves(
            poses.origins_m[indices] + np.vecmat(local.bases_m, axes),
            np.vecmat(local.axes_m, axes),
            np.vecmat(local.half_widths_m, axes),
            local.colors * poses.tints[indices],
        )
        if self.spray.aspect:
            # Blades that face out of the crown shade it as one volume, and leave fewer gaps.
            outward = normalize_vectors(sampled.bases_m - (np.quantile(heights_m, 0.25) - 0.01) * UP)
            normals = outward + 0.6 * normalize_vectors(np.cross(sampled.half_widths_m, sampled.axes_m))
            tangents = np.cross(normals, np.cross(sampled.axes_m, normals))
            sampled = replace(sampled, axes_m=tangents, half_widths_m=np.cross(tangents, normals))
        return sampled.resize_blades((areas_m2 * importance).sum() / count / importance[indices], self.spray.aspect)
