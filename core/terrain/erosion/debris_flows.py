"""Debris flows: particles that scour couloirs above a critical slope, and build talus cones below it."""

import numpy as np

from ...numerics.array_types import FloatArray
from ...numerics.jit import compile_kernel, f32, hash_coordinates, u32
from ...raster.grid import Grid

MAX_STEP_COUNT = 20  # One cell each. It must not exceed the halo of a block by much.
INERTIA = f32(0.5)
MAX_DEFLECTION = f32(0.35)  # The tangent of the random turn in one step, which spreads a deposit into a cone.
SETTLING_RATE = f32(0.4)  # The fraction of the load that settles per step, per unit of relative slope deficit.
MAX_SETTLING_FRACTION = f32(0.2)
MAX_DEPOSIT_SLOPE_FRACTION = f32(0.15)  # Limits a deposit, so that it does not dam the flow.
SCOUR_THRESHOLD_FRACTION, MAX_SCOUR_SLOPE = f32(0.6), f32(0.6)
MIN_LOAD_CELLS = f32(1e-4)


@compile_kernel
def _run_particles(
    z: FloatArray,
    release: FloatArray,
    erodibility: FloatArray,
    critical_slopes: FloatArray,
    first_row: int,
    first_column: int,
    seed: int,
) -> float:
    """Erode `z`, which is in units of the slope times one cell, in place. Return the load that did not settle."""
    row_count, column_count = z.shape
    one, exported_load = f32(1), 0.0
    # At most one particle starts in each square of 2 x 2 cells.
    for start_row in range(first_row & 1, row_count - 2, 2):
        for start_column in range(first_column & 1, column_count - 2, 2):
            bits = hash_coordinates(start_column + first_column, start_row + first_row, seed)
            if f32(bits & 255) >= f32(256) * release[start_row, start_column]:
                continue
            x = f32(start_column) + f32((bits >> 8) & 255) * f32(2 / 256)
            y = f32(start_row) + f32((bits >> 16) & 255) * f32(2 / 256)
            velocity_x, velocity_y, load = f32(0), f32(0), f32(0)
            for _ in range(MAX_STEP_COUNT):
                north, west = u32(y), u32(x)
                south, east, u, v = u32(north + 1), u32(west + 1), x - f32(west), y - f32(north)
                gradient_x = (z[north, east] - z[north, west]) * (one - v) + (z[south, east] - z[south, west]) * v
                gradient_y = (z[south, west] - z[north, west]) * (one - u) + (z[south, east] - z[north, east]) * u
                inverse_slope = one / (np.sqrt(gradient_x * gradient_x + gradient_y * gradient_y) + f32(1e-6))
                bits = u32(bits * u32(1664525) + u32(1013904223))
                deflection = (f32(bits >> 8) * f32(2.0**-23) - one) * MAX_DEFLECTION
                velocity_x = velocity_x * INERTIA - (gradient_x + deflection * gradient_y) * inverse_slope
                velocity_y = velocity_y * INERTIA - (gradient_y - deflection * gradient_x) * inverse_slope
                inverse_speed = one / (np.sqrt(velocity_x * velocity_x + velocity_y * velocity_y) + f32(1e-6))
                step_x, step_y = velocity_x * inverse_speed, velocity_y * inverse_speed
                slope, critical_slope = -(gradient_x * step_x + gradient_y * step_y), critical_slopes[north, west]
                deficit = critical_slope - slope
                if deficit < 0:
                    excess = min(slope - SCOUR_THRESHOLD_FRACTION * critical_slope, MAX_SCOUR_SLOPE)
                    change = -erodibility[north, west] * excess
                else:
                    settling_fraction = min(SETTLING_RATE * deficit / critical_slope, MAX_SETTLING_FRACTION)
                    change = min(load * settling_fraction, MAX_DEPOSIT_SLOPE_FRACTION * deficit)
                load -= change
                z[north, west] += change * (one - v) * (one - u)
                z[north, east] += change * (one - v) * u
                z[south, west] += change * v * (one - u)
                z[south, east] += change * v * u
                x, y = x + step_x, y + step_y
                is_outside = x < 0 or y < 0 or x >= column_count - 1 or y >= row_count - 1
                if is_outside or (deficit >= 0 and load < MIN_LOAD_CELLS):
                    break
            exported_load += load
    return exported_load


def simulate_debris_flows(
    seed: int,
    grid: Grid,
    height_m: FloatArray,
    release: FloatArray,
    erodibility: FloatArray,
    critical_slope: FloatArray,
) -> tuple[FloatArray, float]:
    """Return the change of `height_m`, and the volume in m3 that is left to the streams. Their sum is zero.

    `release` is the probability that a cell starts a flow, and `erodibility` the cells that one scours per unit slope.
    """
    start = (height_m - float(height_m.min())) / grid.cell_m
    z = start.copy()
    exported_load = _run_particles(z, release, erodibility, critical_slope, *grid.start_indices, seed)
    return (z - start) * grid.cell_m, exported_load * grid.cell_m * grid.cell_m * grid.cell_m
