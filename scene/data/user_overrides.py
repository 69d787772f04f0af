"""Data-block properties that follow the settings until the user overrides them."""

from typing import Any

import numpy as np
from bpy.types import ID

from .stored_names import GENERATED_VALUES_KEY


def is_close(first: Any, second: Any) -> bool:
    """Return whether two property values are equal, within the precision of float32."""
    return bool(first == second if isinstance(first, str) else np.allclose(first, second))


def is_overridden(data_block: ID, *names: str) -> bool:
    """Return whether `data_block` is animated, or any property in `names` differs from its last generated value."""
    generated = data_block.get(GENERATED_VALUES_KEY, {})
    return bool(data_block.animation_data) or any(
        name in generated and not is_close(generated[name], getattr(data_block, name)) for name in names
    )


def set_unless_overridden(data_block: ID, force: bool = False, **values: Any) -> None:
    """Assign `values` to `data_block`, skipping properties that the user has overridden or animated.

    With `force=True`, also overwrite those whose generated value differs from the previous call's.
    """
    if GENERATED_VALUES_KEY not in data_block:
        data_block[GENERATED_VALUES_KEY] = {}
    for name, value in values.items():
        if name not in data_block[GENERATED_VALUES_KEY] or not is_close(data_block[GENERATED_VALUES_KEY][name], value):
            if force or not is_overridden(data_block, name):
                setattr(data_block, name, value)
            data_block[GENERATED_VALUES_KEY][name] = value
