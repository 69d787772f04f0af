"""The manifest of an export, Files.json: the files that it wrote, which the next export may therefore replace."""

from pathlib import Path, PureWindowsPath

import msgspec

from ..errors import InputError
from .formats.json_file import make_json_file

EXPORT_FORMAT_VERSION = 1
MANIFEST_NAME = "Files.json"

# SHA-256 digests by relative path. The digest is None if the manifest has none.
type Checksums = dict[str, str | None]


class Manifest(msgspec.Struct):
    files: list[str]
    convention: dict[str, str]
    sha256: dict[str, str] = {}  # Absent from the first release's exports.


class ManifestHeader(msgspec.Struct):
    """The part of a manifest that every format version has."""

    format: int


def is_contained_path(name: str) -> bool:
    """Return whether the path `name` stays inside the directory that it is relative to, on every platform."""
    return not PureWindowsPath(name).anchor and ".." not in PureWindowsPath(name).parts


def encode_manifest(checksums: Checksums) -> bytes:
    return make_json_file(format=EXPORT_FORMAT_VERSION, files=list(checksums), sha256=checksums)()


def read_manifest(directory: Path) -> Checksums:
    """Return the listed files, if any. A manifest is untrusted input, so paths outside `directory` are dropped."""
    manifest_path = directory / MANIFEST_NAME
    if not manifest_path.exists():
        return {}
    try:
        content = manifest_path.read_bytes()
        if (version := msgspec.json.decode(content, type=ManifestHeader).format) > EXPORT_FORMAT_VERSION:
            raise InputError(
                f"{directory} contains an export of format {version}. "
                "Update Landwright, or choose another output directory."
            )
        manifest = msgspec.json.decode(content, type=Manifest)
    except msgspec.MsgspecError:
        raise InputError(
            f"{manifest_path} is not a valid Landwright export manifest. Choose another output directory."
        ) from None
    return {name: manifest.sha256.get(name) for name in manifest.files if is_contained_path(name)}
