"""Operations on arrays of quaternions in (x, y, z, w) order."""

import numpy as np

from ..numerics.array_types import FloatArray


def quaternions_to_euler_deg(quaternions: FloatArray) -> FloatArray:
    """Return the Euler angles about x, y and z in degrees, for R = Rz Ry Rx. A pure yaw gives (0, yaw, 0).

    The x angle is extracted after undoing the z rotation, which remains exact at a yaw of 90 degrees
    (Day 2012, "Extracting Euler angles from a rotation matrix").
    """
    x, y, z, w = (quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)).T
    m00, m01, m02 = 1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)
    m10, m11, m12 = 2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)
    # Of the two solutions, select the one whose z angle is between -90 and 90 degrees.
    sign = np.where(m00 < 0, -1.0, 1.0)
    z_angle_rad = np.arctan2(sign * m10, sign * m00)
    cos_z, sin_z = np.cos(z_angle_rad), np.sin(z_angle_rad)
    y_angle_rad = np.arctan2(-2 * (x * z - y * w), cos_z * m00 + sin_z * m10)
    x_angle_rad = np.arctan2(sin_z * m02 - cos_z * m12, cos_z * m11 - sin_z * m01)
    return np.asarray(np.degrees(np.column_stack([x_angle_rad, y_angle_rad, z_angle_rad])))


CONJUGATE_SIGNS = np.array([-1.0, -1.0, -1.0, 1.0])


def rotate_by_quaternions(quaternions: FloatArray, vectors: FloatArray) -> FloatArray:
    """Rotate `vectors` by the unit `quaternions`."""
    vector_part, w = quaternions[..., :3], quaternions[..., 3:]
    return np.asarray(vectors + 2.0 * np.cross(vector_part, np.cross(vector_part, vectors) + w * vectors))


def compose_quaternions(second: FloatArray, first: FloatArray) -> FloatArray:
    """Return the Hamilton product `second` * `first`: the rotation `first`, followed by `second`."""
    a, b, a_w, b_w = second[..., :3], first[..., :3], second[..., 3:], first[..., 3:]
    w = a_w * b_w - (a * b).sum(axis=-1, keepdims=True)
    return np.concatenate([a_w * b + b_w * a + np.cross(a, b), w], axis=-1)
