"""The heights along a road that need the least earthwork under a grade limit."""

import heapq

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.jit import compile_kernel

# The marginal cost of a cut or a fill rises by one unit at each of these depths, so the cost is nearly quadratic.
# A high fill costs more than a cut of that depth, because it becomes a viaduct.
CUT_BREAKPOINTS_M = np.array([0.0, 0.0, 0.0, 0.0, 1.5, 3.0, 4.5, 6.0, 7.5, 9.0, 11.0, 13.0, 15.0])
FILL_BREAKPOINTS_M = np.array([0.0, 0.0, 0.0, 0.0, 1.5, 3.0, 4.0, 5.0, 6.0, 6.0, 7.0, 7.0, 7.0])


@compile_kernel
def minimize_earthwork(ground_m: FloatArray, max_rise_m: FloatArray, height_m: FloatArray) -> None:
    """Write to `height_m` the cheapest profile whose segments rise or fall by at most `max_rise_m`.

    Dynamic programming: the cost up to a point is a convex, piecewise linear function of that point's height.
    Two heaps hold its breakpoints below and above its minimum, and each segment moves them apart by its `max_rise_m`.
    """
    negated_lower_m, upper_m, shift_m = [np.inf], [np.inf], 0.0
    for index in range(len(ground_m)):
        for part in range(len(CUT_BREAKPOINTS_M)):
            fill_m, cut_m = ground_m[index] + FILL_BREAKPOINTS_M[part], ground_m[index] - CUT_BREAKPOINTS_M[part]
            heapq.heappush(upper_m, -heapq.heappushpop(negated_lower_m, -fill_m - shift_m) - 2.0 * shift_m)
            heapq.heappush(negated_lower_m, -heapq.heappushpop(upper_m, cut_m - shift_m) - 2.0 * shift_m)
        height_m[index] = 0.5 * (upper_m[0] - negated_lower_m[0])
        if index < len(max_rise_m):
            shift_m += max_rise_m[index]
    for index in range(len(ground_m) - 2, -1, -1):
        next_m, rise_m = height_m[index + 1], max_rise_m[index]
        height_m[index] = min(max(height_m[index], next_m - rise_m), next_m + rise_m)
