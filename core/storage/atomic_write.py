"""Atomic file writes and write-access checks, with errors that name the path."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError


@contextlib.contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an OSError raised in this context to an InputError that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror or error}.") from None


@contextlib.contextmanager
def _create_temporary_file(directory: Path) -> Iterator[Path]:
    """Yield the path of a new empty file in `directory`, and delete it on exit.

    `tempfile` is unsuitable: its files are owner-only, and on Windows it retries an unwritable directory indefinitely.
    """
    path = directory / f".landwright-{secrets.token_hex(6)}"
    path.touch(exist_ok=False)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def check_writable(directory: Path) -> None:
    """Raise InputError if `directory` cannot be created or written to, so that a command can fail before its work."""
    with (
        translate_write_errors(directory),
        _create_temporary_file(next(filter(os.path.lexists, (directory, *directory.absolute().parents)), directory)),
    ):
        pass


def write_file_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path`, creating parent directories. A failure leaves an existing file unchanged."""
    with translate_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _create_temporary_file(path.parent) as temporary_path:
            temporary_path.write_bytes(content)
            temporary_path.replace(path)
