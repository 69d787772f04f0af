"""Sanitize user-defined names for use as file names and identifiers."""

import re
import unicodedata
from collections.abc import Callable, Iterable

MAX_STEM_BYTES = 100
WINDOWS_RESERVED_NAMES = re.compile(r"(con|prn|aux|nul|com\w|lpt\w)", re.IGNORECASE)


def make_unique_names(names: Iterable[str], sanitize: Callable[[str], str]) -> dict[str, str]:
    """Map each name to `sanitize(name)`, with a numeric suffix where two would collide case-insensitively."""
    stems: dict[str, str] = {}
    used_stems: set[str] = set()
    # Names that are already valid come first, so that they stay unchanged.
    for name in sorted(names := list(names), key=lambda name: sanitize(name) != name):
        stem, suffix_number = sanitize(name), 1
        while stem.casefold() in used_stems:
            suffix_number += 1
            stem = f"{sanitize(name)}_{suffix_number}"
        used_stems.add(stem.casefold())
        stems[name] = stem
    return {name: stems[name] for name in names}


def sanitize_file_stem(name: str) -> str:
    """Replace all but Unicode letters, digits, spaces and hyphens with underscores, which prevents path traversal."""
    stem = re.sub(r"[^\w -]", "_", unicodedata.normalize("NFC", name))
    stem = stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").strip()
    return f"{stem}_" if not stem or WINDOWS_RESERVED_NAMES.fullmatch(stem) else stem


def sanitize_stem_without_spaces(name: str) -> str:
    """Return a file stem without spaces: OBJ splits names at spaces, and Unreal's content paths forbid them."""
    return sanitize_file_stem(name).replace(" ", "_")


def sanitize_identifier(name: str) -> str:
    """Return a name of ASCII letters, digits and underscores that does not start with a digit."""
    return re.sub(r"[^A-Za-z0-9]|^(?=\d)", "_", sanitize_file_stem(name))
