"""The file of `edits.frozen`: a stored world that is the base of another. Blender's process imports this module."""

import io
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..storage.world_format import FROZEN_KEY
from ..world import World

FROZEN_FILE_NAME = "World.npz"
UNFREEZE_HINT = "unfreeze the world (--set edits.frozen= or, in Blender, Unfreeze)"


def _detach_frozen_base(world: World) -> World:
    """Return `world` without its own frozen base. Its arrays and its recipe already include that base's edits."""
    inputs = {path: content for path, content in world.inputs.items() if not path.startswith(f"{FROZEN_KEY}/")}
    return replace(world, recipe=world.recipe.changed({FROZEN_KEY: ""}), inputs=inputs, stages_s={})


def freeze_world(world: World) -> World:
    """Return `world` with itself as its frozen base, so that the recipe of its export gives it in any version."""
    base = _detach_frozen_base(world)
    base.save(file := io.BytesIO())
    path = f"{FROZEN_KEY}/{FROZEN_FILE_NAME}"
    inputs = base.inputs | {path: np.frombuffer(file.getvalue(), np.uint8)}
    return replace(world, recipe=world.recipe.changed({FROZEN_KEY: path}), inputs=inputs)


def load_frozen_world(content: bytes, name: str) -> World:
    """Decode `content`, the file `name`. Raises InputError unless it is a world whose arrays match its grid."""
    try:
        world = _detach_frozen_base(World.load(io.BytesIO(content)))
        _validate_arrays(world)
    except InputError as error:
        reason = str(error).removesuffix(" Generate it again.")
        raise InputError(
            f"{FROZEN_KEY}: cannot use {name}. {reason} Choose another file, or {UNFREEZE_HINT}."
        ) from None
    return world


def _validate_arrays(world: World) -> None:
    shape, instances = world.grid.shape if world.recipe.grid.samples else (), world.instances
    count = instances.asset.size
    expected_layouts = [
        *((raster, shape, "f") for raster in (world.height_m, world.water_m, *world.maps.values())),
        *((weight, shape, "u") for weight in world.weights.values()),
        *((river.points, (*river.points.shape[:1], 4), "f") for river in world.rivers),
        (world.color, (*shape, 3), "f"),
        (instances.asset, (count,), "i"),
        (instances.position_m, (count, 3), "f"),
        (instances.rotation, (count, 4), "f"),
        (instances.scale, (count,), "f"),
    ]
    if not (
        world.weights
        and all((array.shape, array.dtype.kind) == (size, kind) for array, size, kind in expected_layouts)
        and np.isfinite(world.height_m).all()
        and np.isin(instances.asset, range(len(world.assets))).all()
    ):
        raise InputError("Its arrays do not match its grid and its assets.")
