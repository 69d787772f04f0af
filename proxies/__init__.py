"""Procedural placeholder meshes for plants, rocks and buildings: meters, Z up, base at the origin. Does not use bpy."""

import re
import zlib
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from . import bushes, cacti, rocks, trees
from .buildings import church, farm, fortifications, houses, props
from .primitives import Proxy

# Takes a random generator and the slenderness, from 0 (broad) to 1 (slender).
type ProxyFactory = Callable[[Generator, float], Proxy]

# For each asset kind, the first pattern that matches the start of a word in the asset name applies. "" is the default.
FACTORIES: dict[str, dict[str, ProxyFactory]] = {
    "tree": {
        "dead|snag|dry": trees.make_dead_tree,
        "palm|coconut": trees.make_palm,
        "cact|saguaro": cacti.make_columnar_cactus,
        "reed|cattail|rush": bushes.make_reeds,
        r"pine|firs?\b|spruce|conifer|larch|cedar": trees.make_pine,
        "": trees.make_broadleaf_tree,
    },
    "bush": {
        "dead|dry": bushes.make_dry_bush,
        "palm|fern": bushes.make_fan_plant,
        "saguaro": cacti.make_columnar_cactus,
        "cact": cacti.make_cactus,
        "reed|cattail|rush": bushes.make_reeds,
        "": bushes.make_leafy_bush,
    },
    "rock": {"": rocks.make_rock},
    "building": {
        **{name.lower().replace("_", " ") + r"\b": partial(houses.make_house, name) for name in houses.HOUSE_DESIGNS},
        "barn": farm.make_barn,
        "mill|windmill": farm.make_mill,
        "well": farm.make_well,
        "hedge": farm.make_hedge,
        r"fence\b": props.make_fence,
        r"^wall\b": props.make_wall,
        "parapet": props.make_parapet,
        "woodpile": props.make_woodpile,
        r"cart\b": props.make_cart,
        r"stall\b": props.make_stall,
        "gravestone": props.make_gravestone,
        "haystack": props.make_haystack,
        "church|chapel": church.make_church,
        "tower": fortifications.make_tower,
        "keep|castle": fortifications.make_keep,
        "": partial(houses.make_house, "House_Cottage_A"),
    },
}


def split_words(name: str) -> list[str]:
    """Return the words of the asset `name`, which is in snake case or camel case, in lowercase."""
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def select_factory(name: str, kind: str) -> ProxyFactory:
    """Return the entry of `FACTORIES[kind]` that matches the asset `name`."""
    words = " ".join(split_words(name))
    return next(
        factory for pattern, factory in FACTORIES[kind].items() if not pattern or re.search(rf"\b({pattern})", words)
    )


def get_shape_parameters(name: str, variant: int = 0) -> tuple[Generator, float]:
    """Return the random generator and the slenderness of the asset `name`, so that each asset has a distinct shape.

    The last character of `name` sets the slenderness, in golden-ratio steps so that A, B and C differ clearly.
    """
    seed = zlib.crc32(f"{name}/{variant}".encode()) >> 1  # Part of every model's shape.
    return np.random.default_rng(seed), ord(name[-1]) * 0.618034 % 1.0


def make_proxy(name: str, kind: str) -> Proxy:
    """Return the simple proxy for an asset."""
    return select_factory(name, kind)(*get_shape_parameters(name))
