"""Replace an export in one transaction, without losing any file that the user added or edited.

The manifest is the first file to leave the output directory and the last to enter it, in a commit and in a rollback.
A directory with a manifest is therefore complete. Every step can be repeated after a kill.
"""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from ..errors import InputError
from ..numerics.parallel import ProgressCallback, get_thread_count, map_parallel
from ..pipeline.input_files import INPUT_DIRECTORY
from ..storage import backups
from ..storage.atomic_write import translate_write_errors
from ..storage.backups import BackupCallback
from ..storage.directory_lock import lock_directory
from .formats.lazy_files import LazyFiles, iter_parts
from .manifest import MANIFEST_NAME, Checksums, encode_manifest, is_contained_path, read_manifest

STAGING_NAME = ".landwright-staging"

# Receives the completed fraction (0 to 1) and a status message.


def _list_files(directory: Path) -> list[str]:
    """Return the relative paths of the files and links under `directory`, except the manifest."""
    paths = (path for path in directory.rglob("*") if path.is_symlink() or path.is_file())
    return sorted({path.relative_to(directory).as_posix() for path in paths} - {MANIFEST_NAME})


def _move_file(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


class DirectoryTransaction:
    """The steps of replacing the export in `output_directory`. The caller must hold the directory's lock."""

    def __init__(self, output_directory: Path) -> None:
        self._output = output_directory
        self._staging = output_directory / STAGING_NAME
        self._new = self._staging / "new"  # The files to install.
        self._old = self._staging / "old"  # The files that they replace. It exists once the commit has started.
        self._aborted = self._staging / "aborted"  # The new files, after a rollback.
        self._edited = self._staging / "edited"  # The backup, until it is complete.

    def _validate_directories(self, names: Iterable[str]) -> None:
        """Raise InputError if a working directory, or the parent of one of `names`, resolves to an outside path."""
        resolved_output = self._output.resolve()
        parents = {(self._output / name).parent for name in names}
        backup_root = self._output / backups.BACKUP_DIRECTORY_NAME
        for directory in (self._new, self._old, self._aborted, self._edited, backup_root, *parents):
            if not directory.resolve().is_relative_to(resolved_output):
                raise InputError(
                    f"{directory} is a link to a path outside the output directory. Choose another output directory."
                )

    def validate_files(self, files: LazyFiles) -> None:
        """Raise InputError if a path leaves the output directory, or if `files` would change an unlisted file."""
        previous_names = list(read_manifest(self._output))
        previous_by_casefold = {name.casefold(): name for name in previous_names}
        for name, encode_content in files.items():
            if not is_contained_path(name):
                raise InputError(f"The path {name!r} is outside the output directory.")
            if not os.path.lexists(path := self._output / name):
                continue
            # On a case-insensitive file system, a name that differs only in case is the listed file.
            previous_path = self._output / previous_by_casefold.get(name.casefold(), "")
            is_listed = previous_path.exists() and os.path.samestat(path.lstat(), previous_path.lstat())
            if not path.is_file() or not (is_listed or path.read_bytes() == b"".join(iter_parts(encode_content()))):
                raise InputError(
                    f"Cannot overwrite {path}: it is not a file listed in {self._output / MANIFEST_NAME}. "
                    "Move it, or choose another output directory."
                )
        self._validate_directories([*files, *previous_names])

    def write_staged_files(self, files: LazyFiles, on_progress: ProgressCallback | None) -> None:
        """Write `files` and their manifest to the staging directory."""

        def write_file(name: str) -> str:
            checksum = hashlib.sha256()
            with (self._new / name).open("wb") as file:
                for part in iter_parts(files[name]()):
                    file.write(part)
                    checksum.update(part)
            return checksum.hexdigest()

        for directory in {(self._new / name).parent for name in (*files, MANIFEST_NAME)}:
            directory.mkdir(parents=True, exist_ok=True)
        pool = ThreadPoolExecutor(get_thread_count())
        try:
            futures = {name: pool.submit(write_file, name) for name in files}
            for written_count, future in enumerate(as_completed(futures.values()), 1):
                future.result()
                if on_progress:
                    on_progress(written_count / len(files), "Writing files")
        finally:
            pool.shutdown(cancel_futures=True)
        checksums: Checksums = {name: future.result() for name, future in futures.items()}
        (self._new / MANIFEST_NAME).write_bytes(encode_manifest(checksums))

    def commit_files(self) -> None:
        """Exchange the previous export for the staged one, by renames only."""
        new_names = list(read_manifest(self._new))
        self._old.mkdir(exist_ok=True)
        for name in (MANIFEST_NAME, *read_manifest(self._output), *new_names):
            if (self._output / name).is_file():
                _move_file(self._output / name, self._old / name)
        for name in (*new_names, MANIFEST_NAME):
            _move_file(self._new / name, self._output / name)

    def finalize_files(self, on_backup: BackupCallback | None) -> None:
        """Roll back an incomplete commit, back up the edited files, and delete the staging directory."""
        self._validate_directories([])
        if self._old.is_dir():
            if (self._new / MANIFEST_NAME).exists():
                self._restore_previous_export()
            # Files are compared only after they have left the output directory, so that no late edit is missed.
            self._discard_files(self._old)
            self._discard_files(self._aborted)
        if edited_names := _list_files(self._edited):
            backup_directory = backups.find_unused_backup_directory(self._output)
            _move_file(self._edited, backup_directory)
            backups.report_backup(backup_directory, edited_names, on_backup)
        shutil.rmtree(self._staging, ignore_errors=True)  # A virus scanner may have locked a file.

    def _restore_previous_export(self) -> None:
        new_names, old_names = read_manifest(self._new), _list_files(self._old)
        self._validate_directories([*new_names, *old_names])
        for name in new_names:
            if not os.path.lexists(self._new / name) and (self._output / name).is_file():
                _move_file(self._output / name, self._new / name)
        for name in (*old_names, MANIFEST_NAME):
            # The user may have saved a file under this name since the kill.
            if os.path.lexists(self._old / name) and not os.path.lexists(self._output / name):
                _move_file(self._old / name, self._output / name)
        self._new.replace(self._aborted)

    def _discard_files(self, directory: Path) -> None:
        """Delete the unedited files of `directory`, and move the others to the pending backup."""
        original_checksums, current_checksums = read_manifest(directory), read_manifest(self._output)

        def is_unedited(name: str) -> bool:
            # An edit that the current export contains needs no backup, except in an input file: that may be the
            # user's only copy, and a later export would delete it as unedited.
            current_checksum = None if name.startswith(f"{INPUT_DIRECTORY}/") else current_checksums.get(name)
            path = directory / name
            return not path.is_symlink() and (
                backups.compute_file_checksum(path) in (original_checksums.get(name), current_checksum)
            )

        names = _list_files(directory)
        for name, can_delete in zip(names, map_parallel(is_unedited, names), strict=True):
            if can_delete:
                with contextlib.suppress(PermissionError):
                    (directory / name).unlink()
                continue
            # After a kill, both the old and the aborted file of one name can have edits.
            backup_path = self._edited / (name + backups.BACKUP_SUFFIX)
            while os.path.lexists(backup_path):
                backup_path = backup_path.with_name(backup_path.name + backups.BACKUP_SUFFIX)
            _move_file(directory / name, backup_path)
        self._validate_directories(original_checksums)
        for parent in sorted({parent for name in original_checksums for parent in Path(name).parents[:-1]})[::-1]:
            with contextlib.suppress(OSError):
                (self._output / parent).rmdir()  # Succeeds only if it contained nothing but stale files.


def replace_files(
    output_directory: Path,
    files: LazyFiles,
    on_progress: ProgressCallback | None = None,
    on_backup: BackupCallback | None = None,
) -> list[Path]:
    """Replace the previous export with `files` and a manifest, and return the written paths."""
    transaction = DirectoryTransaction(output_directory)
    with translate_write_errors(output_directory):
        output_directory.mkdir(parents=True, exist_ok=True)
        with lock_directory(output_directory):
            transaction.finalize_files(on_backup)  # That of a killed export.
            transaction.validate_files(files)
            try:
                transaction.write_staged_files(files, on_progress)
                transaction.commit_files()
            finally:
                transaction.finalize_files(on_backup)
    return [output_directory / name for name in (*files, MANIFEST_NAME)]
