"""The type in which formats and targets declare their files."""

from collections.abc import Callable, Iterator

# Maps each path, relative to the output directory, to a function that returns the file's content, whole or in parts.
type LazyFiles = dict[str, Callable[[], bytes | Iterator[bytes]]]


def iter_parts(content: bytes | Iterator[bytes]) -> Iterator[bytes]:
    return iter([content]) if isinstance(content, bytes) else content
