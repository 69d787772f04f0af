"""The modifier `raise`: a constant offset, with eroded flanks."""

from typing import TYPE_CHECKING

from ....config.modifier_kinds import REGION_KEYS, ModifierKind
from ..effect import Effect

if TYPE_CHECKING:
    from ..context import ModifierContext


def build_raise_effect(context: "ModifierContext") -> Effect:
    offset_m = context.settings.height_m * context.weight
    return Effect(offset_m, context.erode_flanks(offset_m))


KIND = ModifierKind(
    "raise",
    "Move the ground up or down, and keep its relief",
    menu_order=10,
    keys=(*REGION_KEYS, "height_m"),
    build_effect=build_raise_effect,
)
