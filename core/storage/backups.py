"""Backups of the files that a write would replace, and that the user may have edited."""

import contextlib
import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..numerics.cache_paths import get_cache_directory
from .atomic_write import translate_write_errors, write_file_atomically

BACKUP_DIRECTORY_NAME = "landwright-backups"
BACKUP_SUFFIX = ".bak"  # Engines select an importer by suffix, so they skip these files.
MAX_REPORTED_NAMES = 3

# Receives a message for the user that names the backup directory.
type BackupCallback = Callable[[str], None]


def compute_file_checksum(path: Path) -> str:
    """Return the SHA-256 digest of `path` in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_unused_backup_directory(directory: Path) -> Path:
    """Return the path of the next numbered backup of `directory`, without creating it."""
    backup_root = directory / BACKUP_DIRECTORY_NAME
    numbers = [int(path.name) for path in backup_root.glob("*") if path.name.isdecimal()]
    return backup_root / str(max(numbers, default=0) + 1)


def report_backup(backup_directory: Path, names: Sequence[str], on_backup: BackupCallback | None) -> None:
    """Pass a message to `on_backup`. Without a callback, log a warning, which Python prints to stderr by default."""
    listing = ", ".join(names[:MAX_REPORTED_NAMES])
    if len(names) > MAX_REPORTED_NAMES:
        listing += f" and {len(names) - MAX_REPORTED_NAMES} more"
    (on_backup or logging.getLogger(__name__).warning)(
        f"Backed up the replaced files that may contain edits to {backup_directory}: {listing}"
    )


def _get_checksum_record_path(path: Path) -> Path:
    return get_cache_directory() / "checksums" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _read_checksum_record(path: Path) -> bytes:
    try:
        return _get_checksum_record_path(path).read_bytes()
    except OSError:
        return b""


def write_files_with_backup(
    directory: Path,
    files: Mapping[str, bytes],
    on_backup: BackupCallback | None = None,
    obsolete_names: Sequence[str] = (),
) -> None:
    """Write `files`, by path relative to `directory`, after backing up each edited file that they would replace.

    The files `obsolete_names` are deleted, likewise after a backup if they were edited.
    These files have no manifest, so their checksums are recorded in the cache. A file without a record is backed up.
    """
    with translate_write_errors(directory):
        existing = {
            name: compute_file_checksum(directory / name)
            for name in (*files, *obsolete_names)
            if (directory / name).is_file()
        }
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        changed_names = [name for name in files if existing.get(name) != checksums[name]]
        edited_names = [
            name
            for name in (*changed_names, *obsolete_names)
            if name in existing and existing[name].encode() != _read_checksum_record(directory / name)
        ]
        if edited_names:
            (backup_directory := find_unused_backup_directory(directory)).mkdir(parents=True)
            for name in edited_names:
                (backup_directory / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(directory / name, backup_directory / (name + BACKUP_SUFFIX))
            report_backup(backup_directory, [name + BACKUP_SUFFIX for name in edited_names], on_backup)
        for name in obsolete_names:
            (directory / name).unlink()
    for name in changed_names:
        write_file_atomically(directory / name, files[name])
        with contextlib.suppress(OSError):  # A read-only cache only causes redundant backups.
            (record_path := _get_checksum_record_path(directory / name)).parent.mkdir(parents=True, exist_ok=True)
            record_path.write_bytes(checksums[name].encode())
