"""An exclusive lock on an output directory, which the operating system releases if its holder is killed."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError

LOCK_FILE_NAME = ".landwright-lock"


@contextlib.contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Hold the lock on `directory` in this context. Raise InputError at once if another process or thread holds it."""
    import filelock  # Deferred, because it is slow to import and only exports need it.

    lock = filelock.FileLock(directory / LOCK_FILE_NAME, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another export is writing to {directory}. Wait until it finishes, or choose another output directory."
        ) from None
    try:
        yield
    finally:
        # Unlinking before the release has no race: filelock rejects a lock on an inode that has no links.
        # On Windows, filelock deletes the file itself.
        if os.name == "posix":
            with contextlib.suppress(OSError):
                (directory / LOCK_FILE_NAME).unlink()
        lock.release()
