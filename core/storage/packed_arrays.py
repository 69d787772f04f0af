"""Serialization as MessagePack, with each array as an extension value. For many small arrays it is quicker than npz."""

from typing import Any

import msgspec
import numpy as np

ARRAY_EXTENSION_CODE = 1


def _encode_array(array: np.ndarray) -> msgspec.msgpack.Ext:
    content = msgspec.msgpack.encode([array.dtype.str, array.shape, array.tobytes()])
    return msgspec.msgpack.Ext(ARRAY_EXTENSION_CODE, content)


def _decode_array(_: int, content: memoryview) -> np.ndarray:
    dtype, shape, data = msgspec.msgpack.decode(content, type=tuple[str, list[int], bytearray])
    return np.frombuffer(data, dtype).reshape(shape)  # It rejects arrays of objects, so no code can run.


def encode_document(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_encode_array)


def decode_document(content: bytes) -> Any:
    """Return plain values and arrays."""
    return msgspec.msgpack.decode(content, ext_hook=_decode_array)


def convert_document[T](document: Any, value_type: type[T]) -> T:
    """Convert the result of `decode_document`, or a part of it, to `value_type`."""
    return msgspec.convert(document, value_type, dec_hook=lambda _, array: array)
