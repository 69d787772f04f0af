"""The declaration of a modifier kind, and the discovery of the modules that declare one."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

KIND_PACKAGE = "..terrain.modifiers.kinds"
COMMON_KEYS = ("kind", "name", "enabled", "strength")
POINT_KEYS = ("points_m", "closed", "radius_m", "falloff_m")
LIMIT_KEYS = ("height_min_m", "height_max_m", "slope_min_deg", "slope_max_deg")
REGION_KEYS = (*POINT_KEYS, "mask", *LIMIT_KEYS)
NEUTRAL_GRAY = 128 / 255  # The value of a signed mask that has no effect.


@dataclass(frozen=True)
class ModifierKind:
    name: str
    description: str
    menu_order: int
    keys: tuple[str, ...]  # The settings of `Modifier` that it reads, beside COMMON_KEYS.
    initial_values: Mapping[str, Any] = field(default_factory=dict)  # Of an entry that is added in Blender.
    is_linear: bool = False  # It is drawn as a line.
    has_signed_mask: bool = False  # White adds, black removes, and NEUTRAL_GRAY has no effect.
    splits_mask: bool = False  # Each connected patch of its mask is a modifier of its own.
    # Takes a ModifierContext and returns an Effect. None if the kind does not act in the stack of heights.
    build_effect: Callable[[Any], Any] | None = None
    measures_ground: bool = False  # Its effect depends on the earlier modifiers, through `context.current_m`.
    get_padding_m: Callable[[Any], float] = lambda settings: 0.0  # How far beyond its region it reads the terrain.
    sources: tuple[str, ...] = ()  # Of `context.sources`. See `pipeline/modifier_sources.py`.


@cache
def load_modifier_kinds() -> dict[str, ModifierKind]:
    """Return the `KIND` of each module in KIND_PACKAGE, by name and in menu order."""
    package = importlib.import_module(KIND_PACKAGE, __package__)
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    kinds = [importlib.import_module(module.name).KIND for module in modules]
    return {kind.name: kind for kind in sorted(kinds, key=lambda kind: kind.menu_order)}
