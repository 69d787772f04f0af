"""Tests of numeric conversions: quaternions to Euler angles, and float16 storage."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from landwright.core.geometry.quaternions import quaternions_to_euler_deg
from landwright.core.numerics.float16 import decode_float16, encode_float16
from scipy.spatial.transform import Rotation


@given(st.floats(-180, 180), st.sampled_from([-90, 90]) | st.floats(-180, 180), st.floats(-180, 180))
def test_quaternion_to_euler_conversion_preserves_the_rotation(x, y, z):
    rotation = Rotation.from_euler("xyz", [[x, y, z]], degrees=True)
    reconstructed = Rotation.from_euler("xyz", quaternions_to_euler_deg(rotation.as_quat()), degrees=True)
    assert (rotation.inv() * reconstructed).magnitude() < 1e-6
    yaw_quaternion = Rotation.from_euler("y", [[0.999 * y]], degrees=True).as_quat()
    assert quaternions_to_euler_deg(yaw_quaternion)[0] == pytest.approx([0, 0.999 * y, 0], abs=1e-6)


@given(st.lists(st.floats(-60_000, 60_000, width=32), min_size=1))
def test_float16_decoding_matches_numpy(numbers):
    values = np.array([numbers], np.float32)
    encoded = encode_float16(values)
    decoded = decode_float16(encoded)
    assert decoded == pytest.approx(values, rel=2**-11, abs=6.2e-5) and (decoded == encoded).all()
