"""The modifier `lock`: heights that later modifiers, rivers and roads keep."""

from typing import TYPE_CHECKING

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext


def build_lock_effect(context: "ModifierContext") -> Effect:
    return Effect(weights={"lock": context.weight})


KIND = ModifierKind(
    "lock",
    "No later modifier, river or road changes these heights",
    menu_order=120,
    keys=REGION_KEYS,
    initial_values={"falloff_m": 40.0},
    build_effect=build_lock_effect,
)
