"""Version checks and stepwise upgrades for the documents that users store."""

from collections.abc import Callable, Sequence

from ..errors import InputError


def migrate_document[Document](
    document: Document, version: object, migrations: Sequence[Callable[[Document], Document]], name: str
) -> Document:
    """Upgrade `document` from format `version` to the current one, which is `len(migrations) + 1`.

    `migrations[n - 1]` converts version n to n + 1. It works on plain data, never on the current classes, so that it
    stays valid when those change. `name` is the subject of the error message.
    """
    current_version = len(migrations) + 1
    if type(version) is not int or version < 1:
        raise InputError(f"{name} has the invalid format version {version!r:.40}.")
    if version > current_version:
        raise InputError(f"{name} has format version {version}; update Landwright, which reads {current_version}.")
    for migrate in migrations[version - 1 :]:
        document = migrate(document)
    return document
