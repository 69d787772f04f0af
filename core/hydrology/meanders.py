"""Meander migration after Howard and Knutson (1984), confined by the valley.

Each node moves toward the outside of its bend by width * (2.5 * upstream mean of c - c), where c is width * curvature.
"""

from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import FloatArray
from ..numerics.jit import compile_kernel

# Columns of the valley's axis. A node has the first three; its station is the fractional row of its projection.
# BIAS is the bend that the irregularities of the banks add. Without it, bends would drift off a short reach.
X, Z, STATION, WIDTH, FLOOR, MOBILITY, MAX_RISE, BIAS = range(8)
UPSTREAM_WEIGHT = 2.5
MEMORY_WIDTHS = 1.3  # The decay length of the upstream mean. Wavelengths are about 8 times as long.
NODE_SPACING_WIDTHS = 0.7
MIGRATION_RATE = 0.17  # In widths per step. It is stable below half the squared spacing.
STEPS_PER_EPOCH = 12
STEPS_PER_RESAMPLING = 4
MAX_BEND = 0.6  # Migration saturates in bends that are tighter than this width * curvature.
BELT_HALF_WIDTHS = 4.5
NECK_WIDTHS = 1.7
MIN_LOOP_NODES = 7
MAX_LOOP_NODES = 90


@dataclass(frozen=True, eq=False)
class MeanderHistory:
    epochs: list[FloatArray]  # The nodes after each epoch. The last are the river's.
    oxbows: list[FloatArray]  # The nodes of each loop that was cut off.


@compile_kernel
def _move_nodes(nodes: FloatArray, axis: FloatArray, ground_m: FloatArray, cell_m: float, output: FloatArray) -> int:
    """Move `nodes` by STEPS_PER_RESAMPLING steps, resample them to `output`, and return the number of its rows."""
    last, last_station = len(nodes) - 1, len(axis) - 1.001
    for _ in range(STEPS_PER_RESAMPLING):
        mean_bend, previous_x, previous_z = 0.0, nodes[0, X], nodes[0, Z]
        for i in range(1, last):
            x, z, row = nodes[i, X], nodes[i, Z], int(nodes[i, STATION])
            in_x, in_z, out_x, out_z = x - previous_x, z - previous_z, nodes[i + 1, X] - x, nodes[i + 1, Z] - z
            previous_x, previous_z, width_m = x, z, axis[row, WIDTH]
            in_m, out_m = np.sqrt(in_x * in_x + in_z * in_z) + 1e-9, np.sqrt(out_x * out_x + out_z * out_z) + 1e-9
            normal_x, normal_z = in_z + out_z, -in_x - out_x
            chord_m = np.sqrt(normal_x * normal_x + normal_z * normal_z) + 1e-9
            bend = width_m * 2.0 * (in_x * out_z - in_z * out_x) / (in_m * out_m * chord_m)
            bend = min(max(bend, -2.0), 2.0)
            mean_bend += (
                (min(max(bend, -MAX_BEND), MAX_BEND) - mean_bend) * in_m / (MEMORY_WIDTHS * width_m + 0.5 * in_m)
            )
            shift = (
                (UPSTREAM_WEIGHT * mean_bend - bend + axis[row, BIAS])
                * MIGRATION_RATE
                * axis[row, MOBILITY]
                * width_m
                / chord_m
            )
            # Resistance is that of the ground at the bank toward which the node moves.
            probe = (0.6 if shift > 0.0 else -0.6) * width_m / chord_m
            u = min(max((x + probe * normal_x) / cell_m, 0.0), ground_m.shape[1] - 1.001)
            v = min(max((z + probe * normal_z) / cell_m, 0.0), ground_m.shape[0] - 1.001)
            column, line = int(u), int(v)
            u, v = u - column, v - line
            north_m = ground_m[line, column] * (1.0 - u) + ground_m[line, column + 1] * u
            south_m = ground_m[line + 1, column] * (1.0 - u) + ground_m[line + 1, column + 1] * u
            rise = (north_m + (south_m - north_m) * v - axis[row, FLOOR]) / axis[row, MAX_RISE]
            offset_x, offset_z = x - axis[row, X], z - axis[row, Z]
            if shift * (offset_x * normal_x + offset_z * normal_z) > 0.0:
                belt_m = BELT_HALF_WIDTHS * width_m
                resistance = (offset_x * offset_x + offset_z * offset_z) / (belt_m * belt_m) + rise * rise * (
                    1.0 if rise > 0.0 else 4.0
                )
                shift /= 1.0 + resistance * resistance * resistance
            nodes[i, X], nodes[i, Z] = x + shift * normal_x, z + shift * normal_z
            axis_x, axis_z = axis[row + 1, X] - axis[row, X], axis[row + 1, Z] - axis[row, Z]
            along = (offset_x * axis_x + offset_z * axis_z) / (axis_x * axis_x + axis_z * axis_z + 1e-9)
            nodes[i, STATION] = min(max(row + min(max(along, -1.0), 2.0), 0.0), last_station)
    count, remaining = 0, 0.0  # In node spacings.
    for i in range(last):
        delta_x, delta_z = nodes[i + 1, X] - nodes[i, X], nodes[i + 1, Z] - nodes[i, Z]
        spacing_m = NODE_SPACING_WIDTHS * axis[int(nodes[i, STATION]), WIDTH]
        length = np.sqrt(delta_x * delta_x + delta_z * delta_z) / spacing_m
        while remaining < length and count < len(output) - 1:
            for k in range(3):
                output[count, k] = nodes[i, k] + (nodes[i + 1, k] - nodes[i, k]) * (remaining / length)
            count, remaining = count + 1, remaining + 1.0
        remaining -= length
    if remaining > 0.4 and count > 1:
        count -= 1
    for k in range(3):
        output[count, k] = nodes[last, k]
    return count + 1


@compile_kernel
def _find_neck(nodes: FloatArray, axis: FloatArray) -> tuple[int, int]:
    """Return the indices of the first two nodes that are neighbors across the neck of a loop, or (0, 0)."""
    for i in range(len(nodes)):
        neck_m = NECK_WIDTHS * axis[int(nodes[i, STATION]), WIDTH]
        j = min(i + MAX_LOOP_NODES, len(nodes) - 1)
        while j >= i + MIN_LOOP_NODES:
            delta_x, delta_z = nodes[j, X] - nodes[i, X], nodes[j, Z] - nodes[i, Z]
            necks = np.sqrt(delta_x * delta_x + delta_z * delta_z) / neck_m
            if necks < 1.0:
                return i, j
            j -= max(int(necks - 1.0), 1)  # Nodes are closer together than a neck is wide.
    return 0, 0


def simulate_meanders(
    nodes: FloatArray, axis: FloatArray, ground_m: FloatArray, cell_m: float, epoch_count: int
) -> MeanderHistory:
    """Let `nodes` migrate in the valley of `axis`. `ground_m` is the coarse raster that confines them."""
    history = MeanderHistory([], [])
    nodes = nodes.copy()
    for _ in range(epoch_count):
        for _ in range(STEPS_PER_EPOCH // STEPS_PER_RESAMPLING):
            output = np.empty((2 * len(nodes) + 2, 3))
            nodes = output[: _move_nodes(nodes, axis, ground_m, cell_m, output)]
            while (neck := _find_neck(nodes, axis))[1]:
                history.oxbows.append(nodes[neck[0] : neck[1] + 1].copy())
                middle = 0.5 * (nodes[neck[0]] + nodes[neck[1]])
                nodes = np.vstack([nodes[: neck[0] + 1], middle, nodes[neck[1] :]])
        history.epochs.append(nodes.copy())
    return history
