"""The choice of a species for an asset, and its variants."""

from collections.abc import Callable
from functools import lru_cache

from numpy.random import Generator

from .. import ProxyFactory, bushes, cacti, get_shape_parameters, make_proxy, rocks, select_factory, split_words, trees
from ..buildings import farm
from ..primitives import Proxy
from . import broadleaves, conifers, rosettes, succulents
from .plant import Plant

# Takes a random generator, the slenderness and the crowding.
type Species = Callable[[Generator, float, float], Plant]

VARIANT_CROWDINGS = (0.35, 0.0, 1.0)  # The first variant is the one that the viewport shows and exports contain.
MODEL_LEVEL = 2  # The level of detail that they use.
SPECIES_BY_FACTORY: dict[ProxyFactory, Species] = {
    trees.make_broadleaf_tree: broadleaves.grow_broadleaf_tree,
    trees.make_pine: conifers.grow_conifer,
    trees.make_palm: rosettes.grow_palm,
    trees.make_dead_tree: broadleaves.grow_dead_tree,
    bushes.make_leafy_bush: broadleaves.grow_leafy_bush,
    bushes.make_dry_bush: broadleaves.grow_dry_bush,
    bushes.make_fan_plant: rosettes.grow_fern,
    bushes.make_reeds: rosettes.grow_reeds,
    farm.make_hedge: broadleaves.grow_hedge,
    cacti.make_columnar_cactus: succulents.grow_columnar_cactus,
    cacti.make_cactus: succulents.grow_cactus,
}
# Words that select a species which would otherwise depend on the slenderness.
NAMED_SPECIES: dict[Species, dict[str, Species]] = {
    broadleaves.grow_broadleaf_tree: {"oak": broadleaves.grow_oak, "birch": broadleaves.grow_birch},
    conifers.grow_conifer: {"spruce": conifers.grow_spruce, "fir": conifers.grow_spruce, "scots": conifers.grow_pine},
}


def select_species(name: str, kind: str) -> Species | None:
    """Return the species of the asset `name`, or None if it is not a plant."""
    if not (species := SPECIES_BY_FACTORY.get(select_factory(name, kind))):
        return None
    named_species = NAMED_SPECIES.get(species, {})
    return next((named_species[word] for word in split_words(name) if word in named_species), species)


@lru_cache(maxsize=128)
def grow_plant(name: str, kind: str, variant: int) -> Plant:
    """Return a variant of the asset `name`, which must have a species. Callers share it, and must not change it."""
    species = select_species(name, kind)
    assert species
    return species(*get_shape_parameters(name, variant), VARIANT_CROWDINGS[variant])


@lru_cache(maxsize=1024)
def is_grown(name: str, kind: str, style: str) -> bool:
    """Return whether the asset `name` is grown from a skeleton if `models.style` is `style`."""
    return style == "natural" and select_species(name, kind) is not None


@lru_cache(maxsize=128)
def make_model(name: str, kind: str, style: str) -> Proxy:
    """Return the model of any asset, for the viewport and for exports. Callers must not change it."""
    if (kind, style) == ("rock", "natural"):
        return rocks.make_boulder(*get_shape_parameters(name))
    return grow_plant(name, kind, 0).build_mesh(MODEL_LEVEL) if is_grown(name, kind, style) else make_proxy(name, kind)
