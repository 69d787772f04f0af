"""Geometry Nodes fields that turn a sloping river into level pools, rock ledges and free-falling sheets."""

import math

from ..data.registry import DataBlockRegistry
from .expressions import SocketExpression
from .node_builder import NodeBuilder
from .tree_definitions import define_node_group

# The height of a step, and the gradients between which it fades in.
CASCADE, WATERFALL = (0.7, (0.035, 0.08)), (2.3, (0.25, 0.33))
LIP_SPEED_M_S, GRAVITY_M_S2 = 1.4, 9.81
LIP_DEPTH_M = 0.25  # Of the water over a ledge.
PROFILE_INPUTS = dict.fromkeys(("Level", "Depth", "Gradient", "Bend", "Chute"), "Float")
PROFILE_OUTPUTS = dict.fromkeys(("Water", "Ledge", "Aeration", "Sheet", "Run"), "Float")


def _compute_step_profile(inputs: SocketExpression, height_m: float) -> list[SocketExpression]:
    """Return the values of PROFILE_OUTPUTS for a lip at each multiple of `height_m`."""
    shift_m = inputs["Bend"] * inputs["Gradient"].apply_math("MINIMUM", 0.3)  # Else each lip is a contour line.
    phase = ((inputs["Level"] + shift_m) / -height_m).apply_math("FRACT")
    run_m = phase * height_m / inputs["Gradient"].apply_math("MAXIMUM", 0.03)  # From the lip upstream.
    # The sheet is a parabola that lands this far from its lip.
    range_m = LIP_SPEED_M_S * math.sqrt(2.0 * height_m / GRAVITY_M_S2)
    upper_pool_m, fall = (phase + 0.5) * height_m + shift_m, run_m.map_range(0.0, range_m)
    decay = ((run_m - range_m).apply_math("MAXIMUM", 0.0) / -(1.2 * height_m + 0.6)).apply_math("EXPONENT")
    return [
        upper_pool_m - fall * fall * height_m,
        upper_pool_m - run_m.smoothstep(0.0, 0.45 * range_m) * height_m,
        fall.smoothstep(0.0, 0.8) * decay * phase.smoothstep(1.0, 0.7),
        fall.smoothstep(0.0, 0.15) * run_m.smoothstep(1.1 * range_m, 0.9 * range_m),
        fall * range_m,
    ]


@define_node_group("River Steps", PROFILE_INPUTS, PROFILE_OUTPUTS, tree_type="GeometryNodeTree")
def get_steps_group(_: DataBlockRegistry, builder: NodeBuilder, inputs: SocketExpression) -> list[SocketExpression]:
    """Water and Ledge are heights above the smooth surface. Bend and Run are distances along the river"""
    gradient, depth_m = inputs["Gradient"], inputs["Depth"]
    cascade_weight, waterfall_weight = (gradient.smoothstep(*gradients) for _, gradients in (CASCADE, WATERFALL))
    water_m, ledge_m, aeration, sheet, run_m = (
        waterfall_weight.map_range(0.0, 1.0, small * cascade_weight, large)
        for small, large in zip(*(_compute_step_profile(inputs, step[0]) for step in (CASCADE, WATERFALL)), strict=True)
    )
    # The current crosses a ledge in chutes. Between them the sheet is thin, or the rock emerges.
    chute = inputs["Chute"]
    aeration *= chute.map_range(0.0, 1.0, 0.6, 1.15)
    ledge_m += ledge_m.smoothstep(0.0, 0.25) * chute.smoothstep(0.4, 0.0, 0.0, 0.45)
    # A pool stays above its bed, and meets the shoreline.
    wet_depth_m = depth_m.apply_math("MAXIMUM", 0.0)
    water_m = water_m.apply_math("MINIMUM", 3.0 * wet_depth_m).apply_math("MAXIMUM", -0.6 * wet_depth_m)
    # Rock supports each raised pool, and rises above it beside the banks. Elsewhere it stays under the bed.
    burial_m = (wet_depth_m + 0.6) * ledge_m.smoothstep(0.22, 0.0)
    ledge_m += depth_m.smoothstep(0.45, 0.05, 0.0, 0.3) - LIP_DEPTH_M - burial_m
    return [water_m, ledge_m.apply_math("MINIMUM", 1.4 * depth_m + 0.3), aeration, sheet, run_m]
