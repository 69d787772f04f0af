"""The small models of the forest floor, the banks and the meadows. Each stands on a plane through its origin."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..ground_cover import sample_disk
from ..primitives import UP, FloatArray, angle_to_direction, make_octasphere, normalize_vectors
from .broadleaves import BUSH_BARK
from .crowns import Crown, grow_crown
from .leaves import ARCHED, DIAMOND, OVATE, TRIANGLE, Leaves
from .mesh import PlantMesh, merge_plant_meshes
from .plant import BUSH_BUDGET
from .rosettes import arrange_fronds, arrange_stalks
from .skeleton import Bark, Skeleton, build_wood_mesh
from .sprays import make_frond, make_leaf_spray, make_reed_stalk, vary_color

LOG_LENGTH_M = 4.4
MOSS_COLOR, STEM_COLOR, STRAW_COLOR = (0.06, 0.095, 0.016), (0.075, 0.115, 0.03), (0.16, 0.13, 0.06)
ROTTEN_BARK = Bark((0.1, 0.075, 0.05), (0.11, 0.09, 0.07), (0.085, 0.062, 0.04), 0.1, side_counts=(12, 8, 6, 3))


def _sample_directions(rng: Generator, count: int) -> FloatArray:
    return angle_to_direction(rng.uniform(0, 2 * np.pi, count))


def _make_stems(rng: Generator, bases_m: FloatArray, tips_m: FloatArray, color: ArrayLike) -> PlantMesh:
    """Return one narrow triangle for each stem."""
    normals = _sample_directions(rng, len(tips_m))
    return Leaves.from_normals(bases_m, 1.04 * (tips_m - bases_m), normals, 0.0045, color).build_mesh(TRIANGLE, 0.5)


def _make_whorls(
    rng: Generator, centers_m: FloatArray, count: int, radius_m: float, aspect: float, color: ArrayLike
) -> Leaves:
    """Return `count` leaves or petals around each of `centers_m`, in a slightly tilted plane."""
    normals = normalize_vectors(rng.normal(UP, 0.3, (len(centers_m), 1, 3)))
    outward = angle_to_direction(np.arange(count) * 2 * np.pi / count + rng.uniform(0, 7, (len(centers_m), 1)))
    radii_m = radius_m * rng.uniform(0.7, 1.2, (len(centers_m), 1, 1))
    axes_m = (normalize_vectors(np.cross(normals, outward)) + 0.15 * normals) * radii_m
    colors = vary_color(rng, color, (len(centers_m), 1), 0.1)
    return Leaves.from_normals(centers_m[:, None], axes_m, normals, aspect * radii_m, colors)


def _make_blades(
    rng: Generator, bases_m: FloatArray, length_m: float, half_width_m: float, spread: float, color: ArrayLike
) -> PlantMesh:
    """Return arching grass blades that lean by up to `spread`."""
    count = len(bases_m)
    outward = normalize_vectors(_sample_directions(rng, count) + 4.0 * bases_m * (1, 1, 0))
    axes_m = normalize_vectors(UP + outward * rng.uniform(0.1, spread, (count, 1))) * rng.uniform(0.5, 1.0, (count, 1))
    colors = vary_color(rng, color, (count,), 0.18)
    return Leaves.from_normals(bases_m - 0.03 * UP, length_m * axes_m, UP, half_width_m, colors).build_mesh(ARCHED, 0.8)


def _make_lumps(rng: Generator, centers_m: FloatArray, sizes_m: FloatArray, colors: FloatArray) -> PlantMesh:
    """Return irregular ellipsoids with the semi-axes `sizes_m`, which are darker toward the ground."""
    sphere, triangles = make_octasphere(1)
    count, outward = len(centers_m), _sample_directions(rng, len(centers_m))
    axes_m = np.stack([outward, np.cross(UP, outward), np.broadcast_to(UP, outward.shape)], axis=1) * sizes_m[..., None]
    vertices_m = (centers_m[:, None] + rng.normal(sphere, 0.09, (count, *sphere.shape)) @ axes_m).reshape(-1, 3)
    return PlantMesh(
        vertices_m,
        (np.arange(count)[:, None, None] * len(sphere) + triangles).reshape(-1, 3),
        (colors[:, None] * (0.75 + 0.3 * sphere[:, 2:])).reshape(-1, 3),
        np.zeros(len(vertices_m)),
        uv=vertices_m[:, :2],
        bark=np.zeros_like(vertices_m),
    )


def _make_fallen_wood(rng: Generator, length_m: float, radius_m: float, limb_count: int, limb_m: float) -> PlantMesh:
    """Return a stem along X with broken ends and side branches, lying partly below the ground."""
    t = np.r_[0.03, np.linspace(0, 1, 10), 0.97]
    path_m = np.column_stack([length_m * (t - 0.5), 0.03 * length_m * np.sin(5 * t + rng.uniform(0, 7)), 0 * t])
    path_m += 0.5 * radius_m * UP
    radii_m = radius_m * (1.1 - 0.4 * t) * np.r_[0.01, rng.uniform(0.92, 1.05, 10), 0.01]
    directions = normalize_vectors(rng.uniform((0.4, -1.2, 0.0), (1.0, 1.2, 0.07 / limb_m), (limb_count, 1, 3)))
    limbs_m = path_m[rng.integers(3, 10, limb_count), None] + directions * np.linspace(0, limb_m, 4)[:, None]
    limbs = Skeleton.from_paths(rng.normal(limbs_m, 0.025 * limb_m), radius_m * np.array([0.45, 0.35, 0.25, 0.03]))
    bark = replace(
        ROTTEN_BARK, cross_section=lambda angle_rad, *_: (1 + 0.06 * np.sin(3 * angle_rad), 1 + 0 * angle_rad)
    )
    return build_wood_mesh(Skeleton.concatenate([Skeleton.from_paths(path_m, radii_m), limbs]), bark, 0, 1000)


def make_log(rng: Generator) -> PlantMesh:
    """Return a fallen trunk with moss on its upper side."""
    log = _make_fallen_wood(rng, LOG_LENGTH_M, 0.22, 5, 0.7)
    x_m, _, z_m = log.vertices_m.T
    moss = np.clip((z_m - 0.2 + 0.07 * np.sin(2.5 * x_m)) / 0.07, 0, 1)
    bases_m = rng.normal(rng.choice(log.vertices_m[moss > 0.9], 500), (0.16, 0.025, 0.003)) - 0.02 * UP
    mossy_log = replace(log, colors=log.colors + moss[:, None] * (MOSS_COLOR - log.colors))
    return merge_plant_meshes([mossy_log, _make_moss_shoots(rng, bases_m)])


def _make_moss_shoots(rng: Generator, bases_m: FloatArray) -> PlantMesh:
    count = len(bases_m)
    axes_m, colors = rng.normal(0.04 * UP, 0.012, (count, 3)), vary_color(rng, MOSS_COLOR, (count,), 0.25) * 1.3
    return Leaves.from_normals(bases_m, axes_m, _sample_directions(rng, count), 0.011, colors).build_mesh(TRIANGLE, 0.5)


def make_moss(rng: Generator) -> PlantMesh:
    centers_m, sizes_m = sample_disk(rng, 9, 0.4), rng.uniform((0.13, 0.12, 0.04), (0.28, 0.2, 0.09), (9, 3))
    indices = np.arange(900) % 9
    directions = normalize_vectors(np.abs(rng.normal(size=(900, 1))) * UP + _sample_directions(rng, 900))
    shoots = _make_moss_shoots(rng, centers_m[indices] + 0.85 * directions * sizes_m[indices][:, [1, 1, 2]])
    return merge_plant_meshes([_make_lumps(rng, centers_m, sizes_m, vary_color(rng, MOSS_COLOR, (9,))), shoots])


def make_litter(rng: Generator) -> PlantMesh:
    """Return dead leaves and a twig."""
    count = 130
    leaves = Leaves.from_normals(
        sample_disk(rng, count, 0.65) + UP * rng.uniform(0.005, 0.03, (count, 1)),
        rng.normal(_sample_directions(rng, count), 0.15) * rng.uniform(0.05, 0.095, (count, 1)),
        rng.normal(UP, 0.35, (count, 3)),
        rng.uniform(0.016, 0.028, (count, 1)),
        vary_color(rng, (0.11, 0.078, 0.044), (count,), 0.2),
    )
    return merge_plant_meshes([leaves.build_mesh(OVATE, 0.0), _make_fallen_wood(rng, 0.6, 0.008, 2, 0.2)])


def make_needle_litter(rng: Generator) -> PlantMesh:
    """Return a mat of dead needles, with cones and a twig."""
    count, cone_count = 1500, 3
    needles = Leaves.from_normals(
        sample_disk(rng, count, 0.7) + UP * rng.uniform(0.004, 0.025, (count, 1)),
        rng.normal(_sample_directions(rng, count), 0.08) * rng.uniform(0.08, 0.15, (count, 1)),
        rng.normal(UP, 0.2, (count, 3)),
        0.006,
        vary_color(rng, (0.1, 0.066, 0.036), (count,), 0.25),
    )
    cone_sizes_m, cone_colors = (
        np.tile((0.05, 0.022, 0.022), (cone_count, 1)),
        np.tile((0.06, 0.04, 0.025), (cone_count, 1)),
    )
    cones = _make_lumps(rng, sample_disk(rng, cone_count, 0.6) + 0.03 * UP, cone_sizes_m, cone_colors)
    return merge_plant_meshes([needles.build_mesh(TRIANGLE, 0.0), cones, _make_fallen_wood(rng, 0.6, 0.008, 2, 0.2)])


def make_herbs(rng: Generator) -> PlantMesh:
    """Return a carpet of low plants with whorls of broad leaves."""
    bases_m = sample_disk(rng, 26, 0.5)
    tips_m = bases_m + rng.uniform((-0.04, -0.04, 0.06), (0.04, 0.04, 0.26), bases_m.shape)
    leaves = _make_whorls(rng, tips_m, 5, 0.07, 0.3, (0.058, 0.1, 0.03)).build_mesh(OVATE)
    return merge_plant_meshes([_make_stems(rng, bases_m - 0.03 * UP, tips_m, STEM_COLOR), leaves])


def make_fern(rng: Generator) -> PlantMesh:
    frond = make_frond(rng, 20, 0.17, 0.1, (0.075, 0.125, 0.035))
    return arrange_fronds(rng, -0.03 * UP, 1.0, 11, 38).copy_mesh(frond.mesh)


def make_sapling(rng: Generator) -> PlantMesh:
    crown = Crown(1.8, 0.55, 0.4, 0.016, 6, 8, (0.1, 0.08), 2, 2, min_fork_m=0.3, crookedness=0.15)
    spray = make_leaf_spray(rng, 0.36, 12, 0.095, (0.08, 0.14, 0.028))
    return grow_crown(rng, crown, BUSH_BARK, spray, BUSH_BUDGET).build_mesh(0)


def make_reeds(rng: Generator) -> PlantMesh:
    stalk = make_reed_stalk(rng, (0.085, 0.125, 0.035), (0.13, 0.09, 0.06))
    return arrange_stalks(rng, 30, 0.7, 1.3).copy_mesh(stalk.mesh)


def make_sedge(rng: Generator) -> PlantMesh:
    green = _make_blades(rng, sample_disk(rng, 90, 0.14), 0.75, 0.005, 0.9, (0.055, 0.1, 0.03))
    return merge_plant_meshes([green, _make_blades(rng, sample_disk(rng, 25, 0.16), 0.5, 0.005, 2.0, STRAW_COLOR)])


def make_pebbles(color: ArrayLike, rng: Generator) -> PlantMesh:
    count = 36
    sizes_m = (0.028 + 0.1 * rng.uniform(size=(count, 1)) ** 4) * rng.uniform((1, 0.7, 0.4), (1.4, 1, 0.7), (count, 3))
    colors = vary_color(rng, color, (count,), 0.06) * rng.uniform(0.55, 1.4, (count, 1))
    return _make_lumps(rng, sample_disk(rng, count, 0.55) + 0.2 * sizes_m * UP, sizes_m, colors)


def make_tall_grass(rng: Generator) -> PlantMesh:
    """Return a tussock with flowering stems."""
    count = 22
    bases_m = sample_disk(rng, count, 0.3)
    axes_m = rng.normal(UP + 0.6 * bases_m, 0.1) * rng.uniform(0.4, 0.75, (count, 1))
    spikelets = Leaves.from_normals(
        (bases_m + axes_m * rng.uniform(0.85, 1.0, (4, count, 1))),
        rng.normal(0.07 * normalize_vectors(axes_m), 0.012, (4, count, 3)),
        rng.normal(size=(4, count, 3)),
        0.0045,
        vary_color(rng, STRAW_COLOR, (count,)),
    )
    stems = _make_stems(rng, bases_m - 0.03 * UP, bases_m + axes_m, (0.09, 0.11, 0.035))
    blades = _make_blades(rng, sample_disk(rng, 45, 0.2), 0.55, 0.004, 0.8, (0.062, 0.1, 0.032))
    return merge_plant_meshes([stems, spikelets.build_mesh(DIAMOND, 0.6), blades])


def make_flowers(
    color: ArrayLike, eye_color: ArrayLike, petal_count: int, radius_m: float, rng: Generator
) -> PlantMesh:
    bases_m = sample_disk(rng, 13, 0.45)
    heads_m = bases_m + rng.uniform((-0.08, -0.08, 0.3), (0.08, 0.08, 0.6), bases_m.shape)
    petals = _make_whorls(rng, heads_m, petal_count, radius_m, 2.6 / petal_count, color)
    eyes = _make_whorls(rng, heads_m + 0.2 * radius_m * UP, 4, 0.35 * radius_m, 0.7, eye_color)
    leaves = _make_whorls(rng, 0.55 * bases_m + 0.45 * heads_m, 3, 0.07, 0.16, STEM_COLOR)
    stems = _make_stems(rng, bases_m - 0.03 * UP, heads_m, STEM_COLOR)
    return merge_plant_meshes([stems, Leaves.concatenate([petals, eyes, leaves]).build_mesh(DIAMOND, 0.4)])


FACTORIES: dict[str, Callable[[Generator], PlantMesh]] = {
    "log": make_log,
    "branch": lambda rng: _make_fallen_wood(rng, 1.8, 0.03, 5, 0.6),
    "sapling": make_sapling,
    "fern": make_fern,
    "reeds": make_reeds,
    "wet pebbles": partial(make_pebbles, (0.062, 0.057, 0.046)),
    "pebbles": partial(make_pebbles, (0.12, 0.11, 0.092)),
    "sedge": make_sedge,
    "moss": make_moss,
    "herbs": make_herbs,
    "needles": make_needle_litter,
    "litter": make_litter,
    "daisies": partial(make_flowers, (0.6, 0.6, 0.56), (0.55, 0.36, 0.02), 9, 0.032),
    "buttercups": partial(make_flowers, (0.55, 0.4, 0.015), (0.4, 0.3, 0.02), 5, 0.023),
    "cranesbills": partial(make_flowers, (0.2, 0.09, 0.38), (0.3, 0.2, 0.35), 5, 0.028),
    "tall grass": make_tall_grass,
}


def _darken_lower_leaves(mesh: PlantMesh) -> PlantMesh:
    """Bake the occlusion inside a plant, which the estimated light of the canopy lacks."""
    relative_height = np.clip(mesh.vertices_m[:, 2] / (0.7 * mesh.vertices_m[:, 2].max()), 0.0, 1.0)
    brightness = np.where(mesh.foliage > 0, 0.4 + 0.6 * relative_height, 1.0)
    return replace(mesh, colors=mesh.colors * brightness[:, None])


@cache
def make_understory_models() -> list[PlantMesh]:
    """Return a mesh for each entry of FACTORIES. Callers must not change them."""
    return [
        _darken_lower_leaves(factory(np.random.default_rng(index))) for index, factory in enumerate(FACTORIES.values())
    ]
