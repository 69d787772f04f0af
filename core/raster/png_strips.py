"""8-bit PNG files whose strips of rows are compressed independently, so that one can be replaced without the others.

Each strip is one IDAT chunk that ends with a full flush (RFC 1950, RFC 1951).
"""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..numerics.array_types import IntArray

SIGNATURE = b"\x89PNG\r\n\x1a\n"
ZLIB_HEADER, FINAL_DEFLATE_BLOCK = b"\x78\x01", b"\x03\x00"
COLOR_TYPES = {1: 0, 3: 2, 4: 6}  # By channel count.
SUB_FILTER, ADLER_MODULUS = 1, 65521
CHUNK_OVERHEAD_BYTES = 12  # Length, type and CRC.


@dataclass(frozen=True, eq=False)
class PngStrip:
    chunk: bytes
    shape: tuple[int, ...]  # Rows, columns and channels.
    adler32: int  # Of the filtered rows.


def _make_chunk(chunk_type: bytes, data: bytes) -> bytes:
    return b"".join([len(data).to_bytes(4), chunk_type, data, zlib.crc32(data, zlib.crc32(chunk_type)).to_bytes(4)])


def encode_strip(pixels: IntArray) -> PngStrip:
    """Compress the gray, RGB or RGBA uint8 rows `pixels`."""
    pixels = np.atleast_3d(pixels)
    rows, channel_count = pixels.reshape(len(pixels), -1), pixels.shape[2]
    filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[:, 1 : 1 + channel_count] = SUB_FILTER, rows[:, :channel_count]
    np.subtract(rows[:, channel_count:], rows[:, :-channel_count], out=filtered[:, 1 + channel_count :])
    compressor = zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
    data = compressor.compress(filtered.data) + compressor.flush(zlib.Z_FULL_FLUSH)
    return PngStrip(_make_chunk(b"IDAT", data), pixels.shape, zlib.adler32(filtered.data))


def _combine_adler32(strips: Sequence[PngStrip]) -> int:
    low, high = 1, 0
    for strip in strips:
        row_count, column_count, channel_count = strip.shape
        byte_count = row_count * (1 + column_count * channel_count)
        high = (high + (strip.adler32 >> 16) + byte_count * (low - 1)) % ADLER_MODULUS
        low = (low + (strip.adler32 & 0xFFFF) - 1) % ADLER_MODULUS
    return high << 16 | low


def list_png_chunks(strips: Sequence[PngStrip]) -> list[bytes]:
    """Return the chunks of the file that has `strips`, from top to bottom."""
    (_, width, channel_count), height = strips[0].shape, sum(strip.shape[0] for strip in strips)
    return [
        _make_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, COLOR_TYPES[channel_count], 0, 0, 0)),
        _make_chunk(b"IDAT", ZLIB_HEADER),
        *(strip.chunk for strip in strips),
        _make_chunk(b"IDAT", FINAL_DEFLATE_BLOCK + _combine_adler32(strips).to_bytes(4)),
        _make_chunk(b"IEND", b""),
    ]


def join_png_chunks(chunks: Sequence[bytes | None], base_content: bytes = b"") -> bytes:
    """Return the file of `chunks`. In place of each None, it has the chunk of the same index in `base_content`."""
    parts: list[bytes | memoryview] = [SIGNATURE]
    start = len(SIGNATURE)
    for chunk in chunks:
        stop = start + int.from_bytes(base_content[start : start + 4]) + CHUNK_OVERHEAD_BYTES
        parts.append(memoryview(base_content)[start:stop] if chunk is None else chunk)
        start = stop
    return b"".join(parts)
