"""The results of blocks on disk: a Zarr array for each stage, with one chunk for each block."""

import io
import pickle
import shutil
import threading
import warnings
from collections import OrderedDict
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numcodecs import Blosc

from ..errors import LandwrightError
from .blocks import BlockIndex

MAX_CACHED_BYTES = 1 << 28  # Three rows of blocks of the widest world's heights.
CORE_PACKAGE = __name__.rsplit(".", 2)[0] + "."
CODEC = Blosc("zstd", 1, Blosc.SHUFFLE)


class _BlockPickler(pickle.Pickler):
    """Compresses each array alone, so that its bytes are shuffled by the size of its elements."""

    def persistent_id(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray | np.generic):
            return None
        content = CODEC.encode(np.ascontiguousarray(value)) if value.size else b""
        return value.dtype.str, value.shape, isinstance(value, np.generic), content


class _BlockUnpickler(pickle.Unpickler):
    """Accepts only arrays and this package's dataclasses, because an output directory may come from someone else."""

    byte_count = 0

    def find_class(self, module_name: str, name: str) -> Any:
        if module_name.startswith(CORE_PACKAGE) and is_dataclass(value := super().find_class(module_name, name)):
            return value
        raise pickle.UnpicklingError(f"{module_name}.{name} is not the type of a block's result")

    def persistent_load(self, identifier: Any) -> Any:
        dtype, shape, is_scalar, content = identifier
        values = np.empty(shape, dtype)
        if values.dtype.hasobject:
            raise pickle.UnpicklingError("an array holds objects")
        if values.size:
            CODEC.decode(content, values.reshape(-1))
        self.byte_count += values.nbytes
        return values[()] if is_scalar else values


class BlockStore:
    """Threads and processes may share it. A block is written atomically, and one that was never written is None."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._arrays: dict[str, Any] = {}
        self._cache: OrderedDict[tuple[str, BlockIndex], tuple[Any, int]] = OrderedDict()
        self._cached_bytes, self._lock = 0, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return BlockStore, (self.directory,)

    def ensure_array(self, name: str, shape: tuple[int, int]) -> None:
        group = zarr.open_group(self.directory)
        if name not in group:
            with warnings.catch_warnings(action="ignore"):  # Zarr 3 has no final specification of this data type.
                group.create_array(name, shape=shape, chunks=(1, 1), dtype="variable_length_bytes", compressors=None)

    def delete_array(self, name: str) -> None:
        shutil.rmtree(self.directory / name, ignore_errors=True)

    def _get_array(self, name: str) -> Any:
        if name not in self._arrays:
            self._arrays[name] = zarr.open_array(self.directory / name, mode="r+")
        return self._arrays[name]

    def write_block(self, name: str, index: BlockIndex, result: Any) -> None:
        if result is not None:
            _BlockPickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(result)
            self._get_array(name).set_block_selection(index, np.array([[file.getvalue()]], object))

    def _decode_block(self, name: str, index: BlockIndex) -> tuple[Any, int]:
        """Return the result and the size of its arrays."""
        try:
            if not (content := self._get_array(name).get_block_selection(index).item()):
                return None, 0
            unpickler = _BlockUnpickler(io.BytesIO(content))
            return unpickler.load(), unpickler.byte_count
        except (pickle.UnpicklingError, EOFError, RuntimeError, ValueError) as error:
            raise LandwrightError(f"{self.directory} is damaged ({error}). Delete it, and build again.") from None

    def read_block(self, name: str, index: BlockIndex) -> Any:
        return self._decode_block(name, index)[0]

    def read_cached_block(self, name: str, index: BlockIndex) -> Any:
        """Like `read_block`, for an array that is complete. The caller must not modify the result."""
        with self._lock:
            if entry := self._cache.get(key := (name, index)):
                self._cache.move_to_end(key)
                return entry[0]
        entry = self._decode_block(name, index)
        with self._lock:
            if self._cache.setdefault(key, entry) is entry:
                self._cached_bytes += entry[1]
            while self._cached_bytes > MAX_CACHED_BYTES:
                self._cached_bytes -= self._cache.popitem(last=False)[1][1]
        return entry[0]
