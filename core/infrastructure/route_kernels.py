"""The kernels of the route search.

A Dijkstra pass on a coarse grid estimates the cost to the nearest target. It guides an A* search whose state is a
continuous position, a heading and the road's height. Its steps turn and climb by limited amounts, so each route meets
the limits of radius and grade, and switchbacks arise where they are the cheapest way up.
"""

import heapq
import math
from typing import Any

import numpy as np

from ..numerics.array_types import FloatArray, IntArray
from ..numerics.jit import compile_inline, compile_kernel, u32
from .parameters import WATER_CLEARANCE_M
from .planning_surface import LOCKED, WET

HEADING_COUNT = 128
HEADINGS_PER_BIN = 8
BIN_STEPS = 0.7  # The states within a square of this many steps, and one bin of headings, compete.
OFFSET_BIN_M = 4.0  # States also compete only with those at a similar height above or below the ground.
UNREACHED_COST = 1e12
# Costs are in meters of level road.
WATER_COST = 18.0  # Per meter. It makes crossings short, and therefore square.
SIDE_SLOPE_COST = 2.0  # Per meter, times the squared slope of the ground.
GRADE_COST = 0.3  # Per meter at the steepest grade.
EARTHWORK_COST = 0.14  # Per meter, times the squared depth of cut or fill.
FILL_COST_FACTOR = 1.5
VIADUCT_COST = 40.0  # Per meter, plus its height. No fill costs more.
# Over water, or this far from the ground, a meter costs more with the length of the span so far.
MIN_SPAN_OFFSET_M, SPAN_COST_PER_M = 6.0, 0.12
# Per meter, times the slope and its square: what the estimate adds for side slopes, earthworks and bends.
ESTIMATED_SLOPE_COSTS = 1.2, 3.5
TURN_COST, SQUARED_TURN_COST = 0.3, 0.09  # Per heading unit, and per its square.
BORDER_COST, BORDER_M = 4.0, 90.0  # Per meter at the world's border, and the distance at which it ends.
MIN_JUNCTION_COSINE = 0.75  # Of the last turn, toward the road that is joined.
MAX_WATER_DEFICIT_M = 1.5  # The profile's fit can raise the road by this much.
MAX_ARRIVAL_ERROR_M = 12.0
CHECKED_ANCESTOR_COUNT = 64
X, Y, Z, COST, ESTIMATE, START_Y, SPAN = range(7)  # Columns of `states`.
HEADING, PARENT, CHECKPOINT, DEPTH, BIN, IS_DONE = range(6)  # Columns of `links`.
CHECKPOINT_INTERVAL = 8  # A state's checkpoint is its last ancestor whose depth is a multiple of this power of two.


@compile_kernel
def compute_cost_to_go(
    height_m: FloatArray, unit_cost: FloatArray, cell_m: float, grade: float, source_cost: FloatArray, slack: float,
    cost: FloatArray,
) -> None:  # fmt: skip
    """Spread the targets' `cost` in place, until it exceeds `slack` times that of the cheapest source."""
    row_count, column_count = cost.shape
    heap = [(0.0, 0)]
    heap.pop()
    for cell in range(cost.size):
        if cost[cell // column_count, cell % column_count] < UNREACHED_COST:
            heapq.heappush(heap, (cost[cell // column_count, cell % column_count], cell))
    max_cost = UNREACHED_COST
    while heap:
        cell_cost, cell = heapq.heappop(heap)
        row, column = cell // column_count, cell % column_count
        if cell_cost > max_cost:
            break
        if cell_cost > cost[row, column]:
            continue
        max_cost = min(max_cost, slack * (cell_cost + source_cost[row, column] + 8.0 * cell_m))
        for next_row in range(max(row - 1, 0), min(row + 2, row_count)):
            for next_column in range(max(column - 1, 0), min(column + 2, column_count)):
                length_m = cell_m * (1.0 if next_row == row or next_column == column else 1.4142)
                grade_length_m = (height_m[next_row, next_column] - height_m[row, column]) / grade
                length_m = math.sqrt(length_m * length_m + grade_length_m * grade_length_m)
                next_cost = cell_cost + 0.5 * length_m * (unit_cost[row, column] + unit_cost[next_row, next_column])
                if next_cost < cost[next_row, next_column]:
                    cost[next_row, next_column] = next_cost
                    heapq.heappush(heap, (next_cost, next_row * column_count + next_column))


@compile_kernel
def mark_nearest_points(
    points: FloatArray, start: int, stop: int, radius_m: float, cell_m: float, nearest: IntArray
) -> None:
    """Store in each cell of `nearest` the 1-based index of the closest of `points`, within `radius_m` of a new one."""
    for index in range(start, stop):
        x, z = points[index, X] / cell_m - 0.5, points[index, Z] / cell_m - 0.5
        radius = radius_m / cell_m
        for row in range(max(int(z - radius), 0), min(int(z + radius) + 2, nearest.shape[0])):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 2, nearest.shape[1])):
                other = nearest[row, column] - 1
                other_x, other_z = points[other, X] / cell_m - 0.5 - column, points[other, Z] / cell_m - 0.5 - row
                if other < 0 or (x - column) ** 2 + (z - row) ** 2 < other_x * other_x + other_z * other_z:
                    nearest[row, column] = index + 1


@compile_inline
def _locate_cell(values: Any, x: float, z: float) -> tuple[int, int]:
    return u32(min(int(z), values.shape[0] - 2)), u32(min(int(x), values.shape[1] - 2))


@compile_inline
def _sample_with_slope(values: Any, x: float, z: float) -> tuple[float, float]:
    """Return the bilinear value at the fractional column `x` and row `z`, and its squared change per cell."""
    row, column = _locate_cell(values, x, z)
    a, b = np.float64(values[row, column]), np.float64(values[row, column + 1])
    c, d = np.float64(values[row + 1, column]), np.float64(values[row + 1, column + 1])
    north, south = a + (b - a) * (x - column), c + (d - c) * (x - column)
    east_change = 0.5 * (b - a + d - c)
    return north + (south - north) * (z - row), east_change * east_change + (south - north) * (south - north)


@compile_inline
def _sample_flags(flags: Any, x: float, z: float) -> int:
    row, column = _locate_cell(flags, x, z)
    return int(flags[row, column] | flags[row, column + 1] | flags[row + 1, column] | flags[row + 1, column + 1])


@compile_inline
def _is_near_ancestor(states: Any, links: Any, state: int, separation_m: float, step_m: float) -> bool:
    ancestor, lag = u32(state), 0
    while lag < min(links[state, DEPTH] + 1, CHECKED_ANCESTOR_COUNT):
        east_m, south_m = states[ancestor, X] - states[state, X], states[ancestor, Z] - states[state, Z]
        distance_m2 = east_m * east_m + south_m * south_m
        if lag > 3 and distance_m2 < separation_m * separation_m:
            return True
        # Each step comes at most `step_m` nearer, so those up to the checkpoint need no test if it is far enough.
        step_count = ((links[ancestor, DEPTH] - 1) & (CHECKPOINT_INTERVAL - 1)) + 1
        if distance_m2 > (separation_m + (step_count - 1) * step_m) ** 2:
            ancestor, lag = u32(links[ancestor, CHECKPOINT]), lag + step_count
        else:
            ancestor, lag = u32(links[ancestor, PARENT]), lag + 1
    return False


@compile_inline
def _find_slot(table: Any, links: Any, key: int) -> int:
    """Return the slot of the hash table that holds the 1-based index of the state in bin `key`, or a free one."""
    first_slot = ((key >> 4) * 2654435761 >> 8) * 16 + (key & 15)  # The bins of one position are adjacent.
    for probe in range(len(table)):
        slot = (first_slot + 17 * probe) & (len(table) - 1)
        if table[slot] == 0 or links[table[slot] - 1, BIN] == key:
            return slot
    return 0


@compile_kernel
def search_route(
    height_m: FloatArray, water_level_m: FloatArray, flags: IntArray, cell_m: float,
    cost_to_go: FloatArray, coarse_cell_m: float,
    points: FloatArray, target_cost: FloatArray, nearest: IntArray, nearest_cell_m: float,
    directions: FloatArray, turns: IntArray, step_m: float, separation_m: float, grade: float, max_grade: float,
    end_east: float, end_south: float, greed: float, source_count: int, states: FloatArray, links: IntArray,
    table: IntArray,
) -> tuple[int, int]:  # fmt: skip
    """Return the last state of the cheapest route found and the index of the point that it joins, or -1 twice.

    The first `source_count` rows of `states` and `links` are the sources; the search fails when the rows run out.
    No route passes within `separation_m` of `points`. It may end at those whose `target_cost` is finite.
    Unless `end_east` and `end_south` are 0, it arrives in about the direction of that unit vector.
    `greed` weights `cost_to_go`. `table` is a zeroed hash table whose size is a power of two.
    """
    heap = [(0.0, 0)]
    heap.pop()
    for state in range(source_count):
        estimate = _sample_with_slope(cost_to_go, states[state, X] / coarse_cell_m, states[state, Z] / coarse_cell_m)[0]
        if estimate < 0.01 * UNREACHED_COST:
            heapq.heappush(heap, (states[state, COST] + greed * estimate, state))
    max_x_m, max_z_m = (height_m.shape[1] - 2) * cell_m, (height_m.shape[0] - 2) * cell_m
    min_junction_cosine = max(MIN_JUNCTION_COSINE, -directions[turns[-1], 1])  # Heading 0 is north.
    # Within half of the sharpest turn.
    min_end_cosine = math.sqrt(0.5 + 0.5 * min_junction_cosine) if end_east or end_south else 0.0
    state_count, best_state, best_point, best_cost = source_count, -1, -1, UNREACHED_COST
    while heap and state_count + len(turns) <= len(states):
        priority, state = heapq.heappop(heap)
        if priority >= best_cost:
            break
        if links[state, IS_DONE]:
            continue
        links[state, IS_DONE] = 1
        if _is_near_ancestor(states, links, state, 1.15 * separation_m, step_m):
            continue
        x_m, y_m, z_m = states[state, X], states[state, Y], states[state, Z]
        is_on_bridge = _sample_flags(flags, x_m / cell_m, z_m / cell_m) & WET
        for turn in turns:
            heading = (links[state, HEADING] + turn) % HEADING_COUNT
            east_m, south_m = step_m * directions[heading, 0], step_m * directions[heading, 1]
            next_x_m, next_z_m = x_m + east_m, z_m + south_m
            if (is_on_bridge and turn) or not (cell_m < next_x_m < max_x_m and cell_m < next_z_m < max_z_m):
                continue
            point = nearest[int(next_z_m / nearest_cell_m), int(next_x_m / nearest_cell_m)] - 1
            if point >= 0 and (points[point, X] - next_x_m) ** 2 + (points[point, Z] - next_z_m) ** 2 < separation_m**2:
                east_m, south_m = points[point, X] - x_m, points[point, Z] - z_m
                length_m, error_m = math.sqrt(east_m * east_m + south_m * south_m), abs(points[point, Y] - y_m)
                ahead_m = east_m * directions[links[state, HEADING], 0] + south_m * directions[links[state, HEADING], 1]
                max_rise_m = 0.9 * max_grade * (links[state, DEPTH] * step_m + 0.5 * separation_m)
                cost = states[state, COST] + length_m + greed * target_cost[point] + error_m * (2.0 + error_m) / grade
                cost += WATER_COST * length_m * is_on_bridge
                is_feasible = abs(points[point, Y] - states[state, START_Y]) <= max_rise_m
                is_feasible &= ahead_m >= min_junction_cosine * length_m and error_m <= MAX_ARRIVAL_ERROR_M
                is_feasible &= east_m * end_east + south_m * end_south >= min_end_cosine * length_m
                if is_feasible and cost < best_cost:
                    best_state, best_point, best_cost = state, point, cost
                continue

            column, row = next_x_m / cell_m, next_z_m / cell_m
            ground_m, slope_squared = _sample_with_slope(height_m, column, row)
            min_deck_m = np.float64(water_level_m[int(row + 0.5), int(column + 0.5)]) + WATER_CLEARANCE_M
            next_y_m = min(max(max(ground_m, min_deck_m), y_m - grade * step_m), y_m + grade * step_m)
            offset_m, wet_fraction = next_y_m - max(ground_m, min_deck_m), 0.0
            key = (int(next_z_m / (BIN_STEPS * step_m)) * 4096 + int(next_x_m / (BIN_STEPS * step_m))) * 16
            key += heading // HEADINGS_PER_BIN + (min(int(abs(offset_m) / OFFSET_BIN_M), 2) << 28)
            slot = _find_slot(table, links, key)
            rival = table[slot] - 1
            if rival >= 0 and links[rival, IS_DONE]:
                continue
            step_flags = 0
            for part in range(4):
                t = 0.25 * part / cell_m
                part_flags = _sample_flags(flags, column - t * east_m, row - t * south_m)
                step_flags, wet_fraction = step_flags | part_flags, wet_fraction + 0.25 * (part_flags & WET)
            if next_y_m < min_deck_m - MAX_WATER_DEFICIT_M or (step_flags & LOCKED and abs(offset_m) > 0.1):
                continue
            earthwork_cost = EARTHWORK_COST * offset_m * offset_m
            relative_grade = (next_y_m - y_m) / (grade * step_m)
            unit_cost = 1.0 + GRADE_COST * relative_grade * relative_grade + WATER_COST * wet_fraction
            border_m = min(min(next_x_m, max_x_m - next_x_m), min(next_z_m, max_z_m - next_z_m))
            unit_cost += BORDER_COST * max(1.0 - border_m / BORDER_M, 0.0)
            slope = math.sqrt(slope_squared) / cell_m
            unit_cost += SIDE_SLOPE_COST * slope * slope
            unit_cost += (
                min(FILL_COST_FACTOR * earthwork_cost, VIADUCT_COST + offset_m) if offset_m > 0 else earthwork_cost
            )
            span_m = states[state, SPAN] + step_m if wet_fraction > 0 or abs(offset_m) > MIN_SPAN_OFFSET_M else 0.0
            unit_cost += SPAN_COST_PER_M * span_m
            cost = states[state, COST] + step_m * unit_cost + abs(turn) * (TURN_COST + SQUARED_TURN_COST * abs(turn))
            estimate = _sample_with_slope(cost_to_go, next_x_m / coarse_cell_m, next_z_m / coarse_cell_m)[0]
            if estimate >= 0.01 * UNREACHED_COST:
                continue
            # The estimate assumes that the road is on the ground. A cut must not pass for a climb.
            grade_cost = 1.0 + GRADE_COST + slope * (ESTIMATED_SLOPE_COSTS[0] + ESTIMATED_SLOPE_COSTS[1] * slope)
            estimate = cost + greed * (estimate + abs(offset_m) / grade * grade_cost)

            if rival >= 0:
                if states[rival, ESTIMATE] <= estimate:
                    continue
                links[rival, IS_DONE] = 1
            new = state_count
            states[new, X], states[new, Y], states[new, Z] = next_x_m, next_y_m, next_z_m
            states[new, COST], states[new, ESTIMATE], states[new, START_Y] = cost, estimate, states[state, START_Y]
            states[new, SPAN] = span_m
            links[new, HEADING], links[new, PARENT], links[new, DEPTH] = heading, state, links[state, DEPTH] + 1
            links[new, CHECKPOINT] = links[state, CHECKPOINT] if links[state, DEPTH] % CHECKPOINT_INTERVAL else state
            links[new, BIN], links[new, IS_DONE] = key, 0
            state_count += 1
            table[slot] = state_count
            heapq.heappush(heap, (estimate, new))
    return best_state, best_point
