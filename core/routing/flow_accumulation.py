"""Flow accumulation on a depression-free surface: multiple flow direction (MFD) and steepest descent (D8)."""

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.jit import compile_kernel, f32, u32
from ..numerics.parallel import for_each_row_block
from .priority_flood import UNREACHED, DrainageSurface

# A diagonal neighbor receives less flow than a cardinal one (Quinn et al. 1991, doi:10.1002/hyp.3360050106).
# A much larger weight biases valleys toward the diagonals; a much smaller one aligns low-gradient streams with rows.
DIAGONAL_FLOW_WEIGHT = f32(0.35)
NO_LOSS = np.empty(0, f32)


@compile_kernel
def _accumulate_flow(
    z: FloatArray, order: IntArray, width: int, use_d8: bool, area: FloatArray, receiver: IntArray, loss: FloatArray
) -> None:
    """Accumulate `area` downstream in reverse `order`. Overwrites `z`, and fills `receiver` only if `use_d8`.

    Unless `loss` is empty, a cell passes on that much less than it has.
    """
    offsets = (-width, -1, 1, width, -width - 1, -width + 1, width - 1, width + 1)
    weights = np.empty(8, f32)
    for i in range(order.size - 1, -1, -1):
        cell = order[i]
        height, z[u32(cell)] = z[u32(cell)], UNREACHED  # Prevents flow back into a processed cell.
        max_slope, steepest_neighbor = f32(0), cell
        for k in range(8):
            slope = max(height - z[u32(cell + offsets[k])], f32(0)) * (f32(1) if k < 4 else f32(0.70710678))
            weights[k] = slope
            steepest_neighbor = cell + offsets[k] if slope > max_slope else steepest_neighbor
            max_slope = max(max_slope, slope)
        if max_slope < f32(1e-30):  # The reciprocal of a smaller slope could overflow.
            continue
        if use_d8:
            receiver[u32(cell)] = steepest_neighbor
            area[u32(steepest_neighbor)] += area[u32(cell)]
            continue
        weight_sum, inverse_max_slope = f32(0), f32(1) / max_slope
        for k in range(8):
            weight = weights[k] * inverse_max_slope
            weight *= weight
            weights[k] = weight * weight * (f32(1) if k < 4 else DIAGONAL_FLOW_WEIGHT)
            weight_sum += weights[k]
        outflow = max(area[u32(cell)] - loss[u32(cell)], f32(0)) if loss.size else area[u32(cell)]
        area_per_weight = outflow / weight_sum
        for k in range(8):
            area[u32(cell + offsets[k])] += area_per_weight * weights[k]


def accumulate_flow_mfd(
    drainage: DrainageSurface, runoff: FloatArray | float = 1.0, loss: FloatArray | None = None
) -> FloatArray:
    """Return the sum of `runoff` over each cell's upstream area; by default, that area in cells.

    Each cell retains up to its `loss`, which does not count downstream of it.
    Flow is divided among all lower neighbors in proportion to slope^4: Holmgren (1994), doi:10.1002/hyp.3360080405.
    """
    area = np.zeros(drainage.padded_height_m.shape, f32)
    area[1:-1, 1:-1] = runoff
    _accumulate_flow(
        drainage.padded_height_m.flatten(),
        drainage.order,
        area.shape[1],
        False,
        area.ravel(),
        np.empty(0, np.int32),
        NO_LOSS if loss is None else np.pad(loss.astype(f32), 1).ravel(),
    )
    return area[1:-1, 1:-1]


def accumulate_flow_d8(drainage: DrainageSurface, runoff: FloatArray | float = 1.0) -> tuple[FloatArray, IntArray]:
    """Return each cell's accumulated `runoff` under steepest descent, and its receiver's flat index (-1 at outlets)."""
    area = np.zeros(drainage.padded_height_m.shape, f32)
    area[1:-1, 1:-1] = runoff
    width = area.shape[1]
    receiver = np.full(area.shape, -1, np.int32)
    _accumulate_flow(
        drainage.padded_height_m.flatten(), drainage.order, width, True, area.ravel(), receiver.ravel(), NO_LOSS
    )
    padded_index, unpadded_index = receiver[1:-1, 1:-1], np.empty(drainage.height_m.shape, np.int32)

    def convert_indices(rows: slice) -> None:
        np.maximum(padded_index[rows] - 2 * (padded_index[rows] // width) - (width - 1), -1, out=unpadded_index[rows])

    for_each_row_block(convert_indices, unpadded_index.shape)
    return area[1:-1, 1:-1], unpadded_index
