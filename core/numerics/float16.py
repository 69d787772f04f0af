"""Conversion to and from float16, in which maps are stored to halve their memory use."""

import numpy as np

from .array_types import FloatArray, IntArray
from .jit import compile_kernel, u32

# NumPy's float16 conversion is a scalar loop. These kernels flush magnitudes below 6e-5 to 0, so they vectorize.
# Both constants are float32 bit patterns.
EXPONENT_BIAS_DIFFERENCE, MIN_NORMAL_BITS = 0x38000000, 0x38800000


@compile_kernel
def _encode_float16(float32_bits: IntArray, float16_bits: IntArray) -> None:
    for i in range(float32_bits.size):
        magnitude = u32(u32(float32_bits[i] & u32(0x7FFFFFFF)) + u32(0x1000))
        bits = u32(
            min(u32(u32(magnitude - u32(EXPONENT_BIAS_DIFFERENCE)) >> u32(13)), u32(0x7BFF))
            | u32(u32(float32_bits[i] >> u32(16)) & u32(0x8000))
        )
        float16_bits[i] = bits if magnitude >= u32(MIN_NORMAL_BITS) else u32(0)


@compile_kernel
def _decode_float16(float16_bits: IntArray, float32_bits: IntArray) -> None:
    for i in range(float32_bits.size):
        magnitude = u32(float16_bits[i] & u32(0x7FFF))
        float32_bits[i] = (
            u32(
                u32(u32(magnitude << u32(13)) + u32(EXPONENT_BIAS_DIFFERENCE))
                | u32(u32(float16_bits[i] & u32(0x8000)) << u32(16))
            )
            if magnitude
            else u32(0)
        )


def encode_float16(values: FloatArray) -> FloatArray:
    """Return `values` as float16."""
    output = np.empty(values.shape, np.float16)
    _encode_float16(np.ascontiguousarray(values, np.float32).view(np.uint32).ravel(), output.view(np.uint16).ravel())
    return output


def decode_float16(values: FloatArray) -> FloatArray:
    """Return the float16 array `values` as float32."""
    output = np.empty(values.shape, np.float32)
    _decode_float16(np.ascontiguousarray(values).view(np.uint16).ravel(), output.view(np.uint32).ravel())
    return output
