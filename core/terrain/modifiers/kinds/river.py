"""The modifier `river`. It cuts its valley after the stack, in `hydrology/editing/drawn_rivers.py`."""

from ....config.modifier_kinds import ModifierKind

KIND = ModifierKind(
    "river",
    "A river along the line. A drop is a waterfall",
    menu_order=110,
    keys=("points_m", "radius_m", "falloff_m", "width_m", "elevations_m"),
    initial_values={"radius_m": 10.0, "falloff_m": 60.0},
    is_linear=True,
)
