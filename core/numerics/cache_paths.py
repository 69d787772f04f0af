"""The location of per-user caches. Does not import numba, so Blender's process can use it."""

from pathlib import Path

from platformdirs import user_cache_dir

BYTECODE_DIRECTORY_NAME = "pyc"


def get_cache_directory() -> Path:
    """Return the root of all caches. It must be short: a bytecode path repeats the source file's whole path."""
    return Path(user_cache_dir("landwright", appauthor=False, opinion=False))
