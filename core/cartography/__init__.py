"""The printed map: a World drawn as SVG, and optionally rasterized. Importing it loads SciPy and shapely."""

from pathlib import Path

from ..storage.backups import write_files_with_backup
from ..world import World
from .composition import compose_map
from .rasterization import rasterize_map
from .svg import serialize_document


def write_map(world: World, path: Path) -> list[str]:
    """Write the map of `world` to `path`, as PNG if that is its suffix and otherwise as SVG. Return notes for the user.

    A failure leaves an existing file unchanged, and an edited one is backed up.
    """
    document, notes = compose_map(world)
    is_png = path.suffix.lower() == ".png"
    content = rasterize_map(document, world.recipe.map.dpi) if is_png else serialize_document(document).encode()
    write_files_with_backup(path.parent, {path.name: content}, notes.append)
    return notes
