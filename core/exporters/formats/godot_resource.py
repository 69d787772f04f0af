"""Writer for Godot's binary resource files (.res), which load without an import step and go into a game's build."""

import struct
import zlib
from collections.abc import Mapping

import numpy as np

ENGINE_VERSION, FORMAT_VERSION = (4, 4), 5
RESERVED_FIELD_COUNT = 11
DEFLATE_MODE, BLOCK_SIZE = 1, 1 << 18
# Type tags, from Godot's core/io/resource_format_binary.cpp.
BOOL, INT, STRING, DICTIONARY, ARRAY, BYTE_ARRAY, INT32_ARRAY, DOUBLE = 2, 3, 5, 26, 30, 31, 32, 41
FLOAT_ARRAYS_BY_ROW_SHAPE = {(): 33, (2,): 37, (3,): 35, (4,): 36}  # Of floats, Vector2, Vector3 and Color.


def _encode_string(text: str) -> bytes:
    content = text.encode() + b"\0"
    return struct.pack("<I", len(content)) + content


def _encode_variant(value: object) -> list[bytes]:
    match value:
        case bool():
            return [struct.pack("<II", BOOL, value)]
        case int():
            return [struct.pack("<Ii", INT, value)]
        case float():
            return [struct.pack("<Id", DOUBLE, value)]
        case str():
            return [struct.pack("<I", STRING), _encode_string(value)]
        case bytes():
            return [struct.pack("<II", BYTE_ARRAY, len(value)), value, bytes(-len(value) % 4)]
        case np.ndarray() if value.dtype.kind == "f":
            tag = FLOAT_ARRAYS_BY_ROW_SHAPE[value.shape[1:]]
            return [struct.pack("<II", tag, len(value)), value.astype("<f4", copy=False).tobytes()]
        case np.ndarray():
            return [struct.pack("<II", INT32_ARRAY, value.size), value.astype("<i4", copy=False).tobytes()]
        case Mapping():
            chunks = [chunk for item in value.items() for element in item for chunk in _encode_variant(element)]
            return [struct.pack("<II", DICTIONARY, len(value)), *chunks]
        case list() | tuple():
            return [struct.pack("<II", ARRAY, len(value)), *(chunk for one in value for chunk in _encode_variant(one))]
    raise TypeError(f"Cannot encode a value of type {type(value).__name__} as a Godot Variant.")


def _compress_file(content: bytes) -> bytes:
    """Return the container that Godot's FileAccessCompressed reads. Its last block may be empty."""
    view = memoryview(content)
    blocks = [zlib.compress(view[start : start + BLOCK_SIZE], 1) for start in range(0, len(content) + 1, BLOCK_SIZE)]
    header = struct.pack(f"<4s{3 + len(blocks)}I", b"RSCC", DEFLATE_MODE, BLOCK_SIZE, len(content), *map(len, blocks))
    return b"".join([header, *blocks, b"RSCC"])


def encode_resource(metadata: Mapping[str, object]) -> bytes:
    """Return a plain Resource. A script reads each entry of `metadata` with `get_meta(key)`."""
    header = b"".join(
        [
            struct.pack("<5I", 0, 0, *ENGINE_VERSION, FORMAT_VERSION),  # Little-endian, 32-bit reals.
            _encode_string("Resource"),
            bytes(8 + 4 + 8 + 4 * RESERVED_FIELD_COUNT),  # No import metadata, flags or UID.
            struct.pack("<I", len(metadata)),
            *(_encode_string(f"metadata/{key}") for key in metadata),
            struct.pack("<II", 0, 1),  # The counts of external and internal resources.
            _encode_string("local://main"),
        ]
    )
    chunks = [header, struct.pack("<Q", len(header) + 8), _encode_string("Resource"), struct.pack("<I", len(metadata))]
    for name_index, value in enumerate(metadata.values()):
        chunks += [struct.pack("<I", name_index), *_encode_variant(value)]
    return _compress_file(b"".join([*chunks, b"RSRC"]))
