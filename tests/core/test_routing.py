"""Tests of the kernels that route water and sediment: priority flood, flow accumulation and thermal erosion."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from landwright.core.routing.flow_accumulation import accumulate_flow_d8, accumulate_flow_mfd
from landwright.core.routing.priority_flood import UNREACHED, fill_depressions, make_border_outlets
from landwright.core.terrain.erosion.thermal import apply_thermal_erosion

HEIGHTFIELDS = arrays(np.float32, (9, 14), elements=st.floats(-500, 9000, width=32))


@given(HEIGHTFIELDS, st.floats(0, 1))
def test_flow_routing_drains_every_cell_and_conserves_area(height_m, relaxation):
    drainage = fill_depressions(height_m, make_border_outlets(height_m), lambda _: (relaxation, 3.0, 50.0))
    area, receiver = accumulate_flow_d8(drainage)
    assert (receiver[1:-1, 1:-1] >= 0).all()
    assert (drainage.height_m.ravel()[receiver] < drainage.height_m)[receiver >= 0].all()
    assert area[receiver < 0].sum() == height_m.size
    assert accumulate_flow_mfd(drainage)[receiver < 0].sum() == pytest.approx(height_m.size, rel=1e-4)


def test_priority_flood_fills_only_the_depression_to_its_spill_height():
    height_m = np.full((7, 7), 10, np.float32)
    height_m[2:5, 2:5], height_m[3, :2] = 1, (4, 6)
    filled_m = fill_depressions(height_m, make_border_outlets(height_m)).height_m
    assert filled_m == pytest.approx(np.where(height_m == 1, 6, height_m), abs=1e-3)


def test_full_relaxation_from_one_outlet_produces_an_isotropic_cone():
    outlet_m = np.full((81, 81), UNREACHED)
    outlet_m[40, 40] = 0
    distance = np.hypot(*(np.indices(outlet_m.shape) - 40)).astype(np.float32)
    cone_m = fill_depressions(distance, outlet_m, lambda _: (1.0, 1.0, 1e9)).height_m
    assert cone_m[distance > 20] == pytest.approx(distance[distance > 20], rel=0.025)


def test_thermal_erosion_conserves_volume_and_converges_to_the_talus_slope():
    height_m = np.zeros((41, 41), np.float32)
    height_m[20, 20] = 300
    eroded_m = apply_thermal_erosion(height_m, np.full_like(height_m, 0.7), 600)
    assert eroded_m.sum() == pytest.approx(300, rel=1e-4)
    assert np.abs(np.diff(eroded_m)).max() == pytest.approx(0.7, abs=0.02)
