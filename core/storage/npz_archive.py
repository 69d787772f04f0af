"""Serialization of dataclasses as npz archives: numbered arrays, plus a JSON index that references them by name."""

from collections.abc import Callable
from typing import IO, Any

import msgspec
import numpy as np


def save_archive(file: IO[bytes], index: object) -> None:
    """Write `index` to `file` as JSON, storing each array in it as a separate archive entry."""
    arrays: dict[str, Any] = {}

    def register_array(array: np.ndarray) -> str:
        name = f"array_{len(arrays)}"
        arrays[name] = array
        return name

    np.savez(file, index=np.frombuffer(msgspec.json.encode(index, enc_hook=register_array), np.uint8), **arrays)


def load_archive[T](
    file: IO[bytes], value_type: type[T], select_value: Callable[[Any], Any] = lambda index: index
) -> T:
    """Read a `value_type` from `file`. `select_value` extracts it from the decoded JSON index.

    Pickling is disabled, so an archive cannot execute code.
    """
    with np.load(file, allow_pickle=False) as archive:
        if any(entry.compress_type for entry in archive.zip.infolist()):  # It could expand beyond any memory limit.
            raise ValueError("it has compressed entries")
        raw_value = select_value(msgspec.json.decode(archive["index"].tobytes()))
        return msgspec.convert(raw_value, value_type, dec_hook=lambda _, name: archive[name])
